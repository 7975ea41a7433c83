// Package replay is the last stage of learning. It checks a dialect as a user would, with no help from the stages that
// made it: the swarm's own bots play against the server's side of the capture, each in the place of one real client.
package replay

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel/plain"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/bot"
)

// Bots take the place of this many clients, for this long each.
const maxPlayers, maxTime = 4, time.Minute

// crowd is how many bots the suggested swarm has. A small world can tell only so many apart by position.
const crowd = 10

// Input is a dialect and the capture that it came from.
type Input struct {
	Dialect  *codec.Dialect
	Messages []*model.Message
	Players  []Player
	// Rate is how many updates a second bots send, or 0 for the usual.
	Rate float64
}

// Player is a real client, and what its bot must be told to pass for it.
type Player struct {
	Client  int
	Address netip.AddrPort
	// Chosen holds, by field, what the client chose for itself. Given holds what the server gave it, which the bot must find out.
	Chosen, Given map[string]string
	// Join is its handshake, if that is not the dialect's.
	Join []codec.Step
}

// Result is what the replay showed.
type Result struct {
	Join, Movement model.Answer
	Traffic        []model.Likeness
	// Decoded is how many of the capture's Messages the dialect decodes. Fault tells of the first that it does not.
	Decoded, Messages int
	Fault             string
	// Lost is the share of each side's messages that it does not decode.
	Lost [2]float64
}

// Check plays the bots.
func Check(in Input) (Result, error) {
	var out Result
	out.decodeAll(in.Dialect, in.Messages)
	conversations := map[int][]*model.Message{}
	for _, own := range tally.Partition(in.Messages, model.ByClient) {
		conversations[own[0].Client] = own
	}
	var games []*game
	for i, p := range tally.First(tally.Filter(in.Players, func(p Player) bool { return conversations[p.Client] != nil }), maxPlayers) {
		g, err := play(in, i, p, conversations[p.Client])
		if err != nil {
			return out, err
		}
		games = append(games, g)
	}
	out.Join, out.Movement, out.Traffic = judgeJoin(in.Dialect, games), judgeMovement(in.Dialect, games), compare(in.Dialect, games)
	return out, nil
}

func (out *Result) decodeAll(d *codec.Dialect, messages []*model.Message) {
	scanners := [2]*codec.Scanner{d.NewScanner(model.FromClient), d.NewScanner(model.FromServer)}
	var all, lost [2]int
	for _, m := range messages {
		s, whole := scanners[m.From], true
		for s.Reset(m.Data); s.Next(); out.Messages++ {
			whole = whole && s.Record() != nil
			if s.Record() != nil {
				out.Decoded++
			} else if out.Fault == "" {
				out.Fault = fmt.Sprintf("frame %d, from the %s", m.Frame, m.From)
			}
		}
		all[m.From], lost[m.From] = all[m.From]+1, lost[m.From]+tally.One(!whole)
	}
	for from := range all {
		out.Lost[from] = float64(lost[from]) / float64(max(all[from], 1))
	}
}

// game is one bot's replay of one client's conversation. It is the bot's meter.
type game struct {
	Player
	bot *bot.Client
	// now is the time in the capture, and length how long the bot played.
	now    time.Time
	length time.Duration
	joined bool
	// greeting is the server's first message, if that came before the client had said much.
	greeting []byte
	// real and own count what the client sent, and what the bot did.
	real, own side
	saw       []sighting
	moved     map[proto.Vec]bool
}

// sighting is a position at some time.
type sighting struct {
	at    time.Time
	id    int64
	place proto.Vec
}

// side is what one end sent.
type side struct {
	reader *proto.Reader
	// counts and bytes are by message.
	counts, bytes []int
	reports       []sighting
	// values holds the last that it sent in some fields.
	values map[string]string
	// steady holds the first bytes of each binary message, with -1 for those that changed.
	steady map[*codec.Message][]int
}

func newSide(d *codec.Dialect) side {
	return side{proto.Bind(d).NewReader(model.FromClient), make([]int, len(d.Messages)), make([]int, len(d.Messages)), nil, map[string]string{}, map[*codec.Message][]int{}}
}

func (s *side) add(at time.Time, data []byte, watched map[string]string) {
	line := -1
	for s.reader.Reset(data); s.reader.Next(); {
		record := s.reader.Record()
		if record == nil || s.reader.Line() == line {
			continue
		}
		line = s.reader.Line()
		s.counts[record.Template.Message.Index]++
		s.bytes[record.Template.Message.Index] += len(s.reader.Wire())
		if s.reader.Binary() {
			s.noteBytes(record.Template.Message, s.reader.Wire())
		}
		for name := range watched {
			if f := record.Template.Field(name); f != nil && record.Has(f.Slot) {
				s.values[name] = fmt.Sprint(string(record.Text(f.Slot)), " ", record.Int(f.Slot))
			}
		}
		if m := s.reader.Message(); m.Type == proto.MsgUpdate && m.HasPos {
			s.reports = append(s.reports, sighting{at: at, place: m.Pos})
		}
	}
}

func (s *side) noteBytes(m *codec.Message, data []byte) {
	const compared = 64
	if s.steady[m] == nil {
		s.steady[m] = tally.Map(tally.First(data, compared), func(c byte) int { return int(c) })
	}
	for at, c := range s.steady[m] {
		if at >= len(data) || int(data[at]) != c {
			s.steady[m][at] = -1
		}
	}
}

func (g *game) Saw(id int64, at proto.Vec) { g.saw = append(g.saw, sighting{g.now, id, at}) }
func (g *game) Moved(at proto.Vec)         { g.moved[at] = true }
func (g *game) Note(m bot.Milestone)       { g.joined = g.joined || m == bot.HandshakeDone }
func (*game) Replied(time.Duration)        {}
func (*game) Undecodable([]byte, error)    {}

// play gives a bot what the server said to a client, at the times that it did. The messages are out of their transports already.
func play(in Input, index int, p Player, messages []*model.Message) (*game, error) {
	d := *in.Dialect
	d.Connections = slices.Repeat([]codec.Connection{{Name: "udp", Channel: plain.Kind{}, Plain: plain.Kind{}}}, len(d.Connections))
	if p.Join != nil {
		d.Join = p.Join
	}
	start, interval := messages[0].At, time.Duration(float64(time.Second)/min(cmp.Or(in.Rate, 20), 1000))
	group, err := bot.NewGroup(bot.Config{Dialect: &d, Epoch: start, Interval: interval, Crowd: crowd})
	if err != nil {
		return nil, err
	}
	patrol, err := bot.NewBehaviour("patrol")
	if err != nil {
		return nil, err
	}
	g := &game{Player: p, real: newSide(&d), own: newSide(&d), moved: map[proto.Vec]bool{}}
	send := func(data []byte) { g.own.add(g.now, data, p.Given) }
	g.bot = group.NewClient(bot.Options{Index: index, Seed: uint64(index), Name: p.Chosen["name"], Values: p.Chosen, SendSecond: send, Behaviour: patrol, Meter: g})
	g.bot.SetAddress(p.Address)
	if first := tally.Find(tally.First(messages, 3), func(m *model.Message) bool { return m.From == model.FromServer }); first != nil {
		g.greeting = first.Data
	}
	var tick time.Duration
	for _, m := range messages {
		now := m.At.Sub(start)
		if now > maxTime {
			break
		}
		for ; tick <= now; tick += interval {
			g.now = start.Add(tick)
			g.bot.Tick(tick, send)
		}
		g.now = m.At
		if m.From == model.FromClient {
			g.real.add(m.At, m.Data, p.Given)
			g.length = now
		} else if len(g.saw) < 1e5 {
			g.bot.Receive(now, m.Data, send)
		}
	}
	g.bot.Leave(tick, send)
	return g, nil
}
