package session

import (
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// Plan is what a dialect asks of its sessions, worked out once. A plan and its sessions belong to one goroutine.
type Plan struct {
	*conn.Group
	dialect  *codec.Dialect
	interval time.Duration
	epochMS  int64
	traits   []traits // by message
	// periodicDuringJoin says that some periodic message does not wait for the handshake's end.
	periodicDuringJoin bool
	// movesInTurn says that UPDATE waits until the message before it is answered.
	movesInTurn bool

	// Scratch space, valid within one call of a session.
	message        proto.Message
	values, echoed []proto.Value
}

// traits is what a session needs to know of a message.
type traits struct {
	kind proto.Type
	// numbered is set if the client's form has a seq, and awaited if a periodic step expects the message.
	numbered, awaited bool
	// namesPort is set if the server gives the port of a connection in it.
	namesPort bool
	// heard is the slot of {latest_heard}, if the server's form has that.
	heard codec.Slot
	// replies lists what is sent whenever the server sends the message.
	replies []*codec.Message
}

// NewPlan returns the plan of sessions that tick at an interval. Epoch is the wall clock at time 0, and may be zero.
func NewPlan(d *codec.Dialect, interval time.Duration, epoch time.Time) *Plan {
	p := &Plan{Group: conn.NewGroup(d), dialect: d, interval: interval, traits: make([]traits, len(d.Messages))}
	if !epoch.IsZero() {
		p.epochMS = epoch.UnixMilli()
	}
	p.movesInTurn = d.TakesTurns(d.Message("UPDATE"))
	_, presetHealth := d.Values["health"]
	p.message = proto.Message{Gameplay: proto.Gameplay{Ready: 1, Health: proto.MaxHealth, HasHealth: !presetHealth}}
	for i, m := range d.Messages {
		p.traits[i] = traits{kind: p.Wire.TypeOf(m), numbered: m.Template(codec.FromClient).Field("seq") != nil}
		if m.Error {
			p.NeedRecord(m)
		}
		for _, t := range m.Templates[codec.FromServer] {
			if field := t.Field("latest_heard"); field != nil {
				p.traits[i].heard = field.Slot
				p.NeedRecord(m)
			}
		}
	}
	for _, step := range d.Join {
		if step.Expect != nil {
			p.traits[step.Expect.Index].namesPort = slices.ContainsFunc(d.Connections, func(c codec.Connection) bool { return c.PortField != codec.NoSlot })
		}
	}
	for _, step := range d.Replies {
		when := &p.traits[step.Expect.Index]
		when.replies = append(when.replies, step.Send)
		p.NeedRecord(step.Expect)
	}
	for _, step := range d.Periodic {
		p.periodicDuringJoin = p.periodicDuringJoin || step.DuringJoin
		if d.TimesPoll(step) {
			p.traits[step.Expect.Index].awaited = true
			p.NeedRecord(step.Expect)
		}
	}
	return p
}

// Sendable returns the dialect's message of a type, if bots may send it.
func (p *Plan) Sendable(t proto.Type) *codec.Message {
	if template := p.Wire.Template(t, codec.FromClient); template != nil && template.Message.Bots {
		return template.Message
	}
	return nil
}
