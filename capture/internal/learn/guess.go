package learn

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/files"
	"github.com/scrimwire/scrimwire/capture/internal/learn/framing"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/replay"
	"github.com/scrimwire/scrimwire/capture/internal/learn/session"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/capture/internal/learn/traffic"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// Guess is one reading of a capture: its files, and what the replay showed of them.
type Guess struct {
	// Dialect lacks its closing comments, which are for whoever has the last word on it.
	Dialect, Script string
	Port            uint16
	Clients         int
	// Rate is how many updates a second a client sends, and Party how many share a room. Either may be 0.
	Rate  float64
	Party int
	replay.Result
	// Checks lists what a person should look at, and LeftOut the traffic that was not learned from.
	Checks, LeftOut []string

	// works says that bots joined and saw each other move, whatever doubts remain.
	works bool
}

// newGuess writes the files, and checks them.
func newGuess(found files.Input, payloads framing.Payloads) (*Guess, error) {
	written, err := files.Write(found)
	if err != nil {
		return nil, err
	}
	dialect, err := codec.Parse(yamlfile.File{Name: "the learned dialect", Text: []byte(written.Dialect)})
	if err != nil {
		return nil, err
	}
	result, err := replay.Check(replay.Input{
		Dialect: dialect, Messages: recut(dialect, found), Players: players(found, written, dialect), Rate: found.Plan.Rate,
	})
	if err != nil {
		return nil, err
	}
	g := &Guess{
		Dialect: written.Dialect, Script: written.Script, Port: found.Game.Port, Clients: len(found.Game.Clients), Rate: found.Plan.Rate, Result: result,
		LeftOut: tally.Map(slices.Concat(found.Game.LeftOut, payloads.LeftOut, found.Syntax.LeftOut, found.Layouts.LeftOut, found.Plan.LeftOut), found.Hide),
		works:   result.Join.Verdict == model.Yes && result.Movement.Verdict == model.Yes,
	}
	notes := slices.Concat(found.Game.Notes, payloads.Notes, found.Syntax.Notes, found.Layouts.Notes, found.Roles.Notes, found.Plan.Notes, written.Notes)
	if lost := result.Messages - result.Decoded; lost > 0 {
		note := model.Note{Text: fmt.Sprintf("%d messages do not decode. The first is %s.", lost, result.Fault)}
		// A swarm fails if it can't read a tenth of what it hears, and may hear more of one kind than clients did.
		// But the server may only have passed on what bots would not send.
		if lost*2 > result.Messages || result.Lost[model.FromServer] > 0.03+result.Lost[model.FromClient] {
			note.Doubt = model.MovementDoubt
		}
		notes = append(notes, note)
	}
	for _, same := range tally.Partition(notes, func(note model.Note) model.Note { return note }) {
		note := same[0]
		g.Checks = append(g.Checks, hideQuoted(note.Text, found))
		g.doubt(note.Doubt, fmt.Sprint("see check ", len(g.Checks)))
	}
	if script := found.Plan.Script; script != nil {
		g.Party = script.Party
		g.doubt(model.JoinDoubt, "only a live server can run the script")
	}
	return g, nil
}

// hideQuoted takes secrets out of what a note quotes.
func hideQuoted(note string, found files.Input) string {
	parts := strings.Split(note, `"`)
	for i := 1; i < len(parts); i += 2 {
		parts[i] = found.Hide(parts[i])
	}
	return strings.Join(parts, `"`)
}

// doubt takes back a yes. The replay can't show what a server would make of a value that it never got.
func (g *Guess) doubt(doubt model.Doubt, why string) {
	answer := map[model.Doubt]*model.Answer{model.JoinDoubt: &g.Join, model.MovementDoubt: &g.Movement}[doubt]
	if answer != nil && answer.Verdict == model.Yes {
		*answer = model.Answer{Verdict: model.NotShown, Why: why}
	}
}

// recut returns the messages to replay. Those of plain TCP are cut anew, by the dialect's own channel, so that its framing is checked too.
func recut(d *codec.Dialect, found files.Input) []*model.Message {
	if found.Game.Links[0].Kind != traffic.TCP {
		return found.Syntax.All
	}
	messages := tally.Filter(found.Syntax.All, func(m *model.Message) bool { return m.Route.Via > 0 })
	for _, packets := range tally.Partition(found.Game.Links[0].Packets, func(p traffic.Packet) int { return p.Conversation.ID }) {
		observer := d.Connections[0].Channel.NewObserver(d.NewFraming(model.FromClient), d.NewFraming(model.FromServer))
		for _, p := range packets {
			if p.Gap {
				_, _ = observer.Read(p.From == model.FromServer, nil) // the next read says what could not be read
			}
			payloads, err := observer.Read(p.From == model.FromServer, p.Payload)
			for _, payload := range payloads {
				messages = append(messages, &model.Message{Frame: p.Frame, At: p.Time, From: p.From, Client: p.Client, Data: slices.Clone(payload.Data)})
			}
			if err != nil && !p.Gap { // it counts as a message that does not decode
				messages = append(messages, &model.Message{Frame: p.Frame, At: p.Time, From: p.From, Client: p.Client})
			}
		}
	}
	slices.SortStableFunc(messages, func(a, b *model.Message) int { return a.At.Compare(b.At) })
	return messages
}

// players returns the clients that bots can stand in for: those who join in the capture, or else all.
func players(found files.Input, written files.Files, d *codec.Dialect) (all []replay.Player) {
	for client, address := range tally.First(found.Game.Clients, model.MaxClients) {
		if len(found.Plan.Joiners) > 0 && !slices.Contains(found.Plan.Joiners, client) {
			continue
		}
		p := replay.Player{Client: client, Address: address, Chosen: map[string]string{}, Given: map[string]string{}}
		for _, v := range found.Roles.Variables {
			switch value, has := v.Values[client]; {
			case !has || v.Name == "":
			case v.Giver != nil:
				p.Given[v.Name] = value
			default:
				p.Chosen[v.Name] = value
			}
		}
		if script := found.Plan.Script; script != nil && script.Guest != nil && !slices.Contains(script.Hosts, client) {
			p.Join = tally.Map(script.Guest, func(s session.Step) codec.Step {
				return codec.Step{Send: d.Message(written.Names[s.Send]), Expect: d.Message(written.Names[s.Expect]), Timeout: time.Minute}
			})
		}
		all = append(all, p)
	}
	return all
}
