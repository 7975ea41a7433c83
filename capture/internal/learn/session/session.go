// Package session is the sixth stage of learning. It finds what clients do and when: how they join, what they send while
// they play and how often, what they answer, and how they leave. It goes by the order and the times of the messages alone.
package session

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/framing"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// maxSteps bounds each list of steps.
const maxSteps = 32

// Input is a reading of the layouts, and what else the clients did.
type Input struct {
	Layouts []*model.Layout
	Roles   roles.Roles
	// Connected says that the transport has an opening of its own, and that the capture shows it.
	Connected bool
	// ReadsStream says that the server does not take a read for a message: a delimiter ends each, or they come in pieces.
	ReadsStream bool
	// Start is when the capture begins.
	Start      time.Time
	Transports []framing.Transport
	Requests   []framing.Request
	// GivenPorts holds, by client, the port that the server opened for it.
	GivenPorts map[int]uint16
}

// Plan is what bots do.
type Plan struct {
	// Fields is that of the roles, and what the session adds.
	Fields                  roles.Fields
	Join, Periodic, Replies []Step
	Bye                     *model.Layout
	// Script is nil if Join says it all.
	Script *Script
	// Rate is how many updates a second a client sends, or 0.
	Rate float64
	// TakesTurns says that bots have one message under way at most over TCP. Answered holds those whose answer they wait for.
	TakesTurns bool
	Answered   map[*model.Layout]bool
	// Joiners are the clients whose joining the capture shows.
	Joiners []int
	LeftOut []string
	Notes   []model.Note
}

// Step is a step of the handshake, a periodic message, or a reply that is sent when the server says Expect.
type Step struct {
	Send, Expect *model.Layout
	// Retries says that clients were seen to repeat it, and Lobby that what it expects may be long in coming.
	Retries, Lobby bool
	// Pause is how long a bot waits after a step that expects nothing.
	Every, Pause time.Duration
}

// Sends reports whether bots send a layout by the plan.
func (p Plan) Sends(l *model.Layout) bool {
	steps := slices.Concat(p.Join, p.Periodic, p.Replies)
	if p.Script != nil {
		steps = append(steps, p.Script.Guest...)
	}
	return l == p.Bye || sends(steps, l)
}

func sends(steps []Step, l *model.Layout) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Send == l })
}

func expects(steps []Step, l *model.Layout) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Expect == l })
}

// timeline is the layouts, with each client's span.
type timeline struct {
	roles.Roles
	sent, said []*model.Layout
	// first and last are each client's own. firstOf holds a layout's first in each conversation.
	first, last map[int]*model.Message
	firstOf     map[*model.Layout]map[int]*model.Message
}

func newTimeline(in Input) timeline {
	t := timeline{
		in.Roles, model.Side(in.Layouts, model.FromClient), model.Side(in.Layouts, model.FromServer),
		map[int]*model.Message{}, map[int]*model.Message{}, map[*model.Layout]map[int]*model.Message{},
	}
	for _, l := range in.Layouts {
		t.firstOf[l] = map[int]*model.Message{}
		for _, own := range l.ByClient() {
			first, last, client := own[0], own[len(own)-1], own[0].Client
			t.firstOf[l][client] = first
			if l.From() == model.FromClient && (t.first[client] == nil || first.Order < t.first[client].Order) {
				t.first[client] = first
			}
			if l.From() == model.FromClient && (t.last[client] == nil || last.Order > t.last[client].Order) {
				t.last[client] = last
			}
		}
	}
	return t
}

// Find works out the plan.
func Find(in Input) Plan {
	t := newTimeline(in)
	p := Plan{Fields: maps.Clone(in.Roles.Fields), Rate: t.rate()}
	p.Bye = tally.Find(model.ByFrequency(t.sent), t.isGoodbye)
	p.findTurns(in, t)
	p.Replies = t.findReplies(p.Fields)
	beats := t.findBeats(p.Replies)
	h := t.findHandshake(in, slices.Concat(beats, p.Replies), p)
	p.Join, p.Joiners = h.steps, h.joiners
	if !h.shown {
		p.note(model.JoinDoubt, "The capture shows no handshake, so bots just start to send. If the game has one, capture again from before a client joins.")
	}
	p.findScript(in, h)
	p.nameOwnToken(in)
	p.nameGivenConstants(t)
	p.Periodic = t.withOccasional(beats, p, h)
	for _, s := range p.Periodic {
		if s.Expect != nil {
			nameNonce(s, p.Fields)
		}
	}
	t.nameSpawnPoint(p)
	if l := tally.Find(t.sent, func(l *model.Layout) bool { return h.isSkipped(l, p) }); l != nil {
		p.note(model.JoinDoubt, "Some clients send a message before they play that others don't (frame %d), so bots don't either. If the server waits for it, add it to \"join\".", l.Messages[0].Frame)
	}
	p.checkOwnValues(in)
	p.checkHandshakeValues(h)
	return p
}

func (p *Plan) note(doubt model.Doubt, format string, args ...any) {
	if note := (model.Note{Text: fmt.Sprintf(format, args...), Doubt: doubt}); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

var farewell = regexp.MustCompile(`(?i)bye|quit|leave|disconnect|exit|logout|close`)

// isLast reports whether a layout is what its senders say last, and only then.
func (t timeline) isLast(l *model.Layout) bool {
	return !t.Moves(l) && tally.All(l.ByClient(), func(own []*model.Message) bool {
		return t.last[own[0].Client].At.Sub(own[0].At) <= 100*time.Millisecond && own[0] != t.first[own[0].Client]
	})
}

func (t timeline) isGoodbye(l *model.Layout) bool {
	return t.isLast(l) && (len(l.ByClient()) > 1 || farewell.MatchString(l.Tag))
}

// rate returns how often a client moves, less its pauses.
func (t timeline) rate() float64 {
	var usual time.Duration
	if l := t.Update(); l != nil {
		usual, _ = beatOf(l)
	} else if t.Keys != nil && !t.Keys.Once {
		usual = t.Keys.Interval
	}
	if usual <= 0 {
		return 0
	}
	return tally.Significant(1/usual.Seconds(), 2)
}

// nameSpawnPoint names the position in a handshake's answer from which the client then starts.
func (t timeline) nameSpawnPoint(p Plan) {
	for _, s := range p.Join {
		if t.Position == nil || s.Expect == nil || t.IsEcho(s.Expect) {
			continue
		}
		firsts := s.Expect.Select(func(m *model.Message) bool { return t.firstOf[s.Expect][m.Client] == m })
		near := t.Near(firsts)
		if near != nil && tally.All(near, func(c *model.Column) bool { return p.Fields.Free(s.Expect.Outer().Columns[c.Index]) }) {
			for i, c := range near {
				p.Fields.Call(s.Expect.Outer().Columns[c.Index], "xyz"[i:i+1], "where the player starts")
			}
			return
		}
	}
}

// checkOwnValues names what each client sends of its own, and that bots can't know.
func (p *Plan) checkOwnValues(in Input) {
	for _, l := range model.Side(in.Layouts, model.FromClient) {
		if !p.Sends(l) && !in.Roles.Moves(l) {
			continue
		}
		for _, c := range l.Columns() {
			switch field := p.Fields[c]; {
			case p.Script.Fills(field.Name):
			case field.Secret:
				p.note(model.JoinDoubt, "{%s} looks like a password or a token, so the capture's is left out, and bots send a dummy. "+
					`Give real ones with "swarm --data FILE", in a column called %[1]s. If it is no secret, put it under "values".`, field.Name)
			case field.Name == "signature":
				p.note(model.JoinDoubt, `Clients sign their messages. Put the game's secret in "key" under "signing", and see that "keyed" and each "signs" are as the game has them.`)
			}
		}
	}
	for _, v := range in.Roles.Variables {
		if len(v.Columns) == 1 && !slices.Contains(in.Layouts, v.Columns[0].Layout()) { // the transport's own notes tell of its opening
			continue
		}
		if v.Name == "uid" && v.Giver == nil && !p.Script.Fills("uid") && isSmallID(v.Columns[0]) {
			p.note(model.JoinDoubt, "Clients pick a small {uid} of their own, such as %s, and bots pick large ones. If the server needs small ones, give them with --data.", v.Example())
		}
		if v.IsOwnToken() && !p.Fields[v.Columns[0]].Secret && !p.Script.Fills(v.Name) {
			// One that goes with each move may be how the server knows the player, and one in the handshake may answer a challenge.
			checked := slices.ContainsFunc(v.Columns, func(c *model.Column) bool { return in.Roles.Moves(c.Layout()) || sends(p.Join, c.Layout()) })
			p.note(model.JoinDoubt*model.Doubt(tally.One(checked)), "Each client sends a {%s} of its own, such as %q, and all bots send one value. "+
				"If they must differ, give them with --data. If clients work it out, as the answer to a challenge, a script must.", v.Name, model.Excerpt(v.Example()))
		}
	}
}

// checkHandshakeValues doubts a value of no known meaning that each client joins with, and that differs between them.
func (p *Plan) checkHandshakeValues(h handshake) {
	for _, l := range h.sent {
		if !sends(p.Join, l) && !sends(p.Replies, l) || h.Moves(l) {
			continue
		}
		for _, c := range l.Outer().Columns {
			if !p.Fields.Free(c) || !roles.MayBeOwn(c) {
				continue
			}
			if values := h.lastWhileJoining(c, sends(p.Join, l)); model.AreDistinct(values) {
				p.note(model.JoinDoubt, "Each client joins with a value of its own that nothing in the capture predicts (field %d of the message in frame %d), and all bots send one value. "+
					"If they must differ, give them with --data. If clients work it out, as the answer to a challenge, a script must.", c.Index+1, l.Messages[0].Frame)
				break
			}
		}
	}
}

// isSmallID reports whether a column's ids look like seats, or have a type too narrow for those that bots pick.
func isSmallID(c *model.Column) bool {
	return c.Numeric && (c.Whole || c.Type != "") && (c.High < 100 || strings.HasSuffix(c.Type, "8") || strings.Contains(c.Type, "16"))
}
