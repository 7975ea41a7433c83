// Package mover turns a bot's goal into its next report, and follows where the server then puts it.
// There is a kind of mover for each way that games report movement: positions, deltas, keys that walk, and keys that change a course.
//
// A client runs ahead of the server. Its player moves at once, and comes back
// a round trip later in the server's UPDATE. So each kind must tell an old echo from a correction.
package mover

import (
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

// Mover moves one bot's [Body].
type Mover interface {
	// Advance moves the body for some time toward its goal.
	Advance(elapsed time.Duration)
	// Report sends a tick's messages. While input is not enabled, the player must not move.
	Report(now time.Duration, inputEnabled bool)
	// Seen takes the server's position for the player.
	Seen(now time.Duration, at proto.Vec)
	// Restart says that the server has put the player somewhere new, or has just let it in.
	Restart(now time.Duration)
	// Anchored reports whether the body is where the server will have the player.
	Anchored() bool
}

// Session is what a mover needs of a bot's session.
type Session interface {
	Compose(definition *codec.Message) *proto.Message
	Send(m *proto.Message, given ...proto.Value)
	Random() float64
}

// New returns the mover that suits a dialect, and its body. Index numbers the bot, from 0.
func (s *Space) New(memory *Memory, index int, session Session, m meter.Meter) (Mover, *Body) {
	body := Body{Space: s, session: session, meter: m, Mark: int64(index % max(s.config.Crowd, 1)), Rotation: proto.Quat{W: 1}}
	switch {
	case s.keyboard != nil && !s.keyboard.walks():
		c := &course{Body: body}
		return c, &c.Body
	case s.keyboard != nil:
		k := &keys{Body: body}
		return k, &k.Body
	case s.sendsDeltas:
		d := newDeltas(body)
		return d, &d.Body
	}
	memory.usual = positions{Body: body}
	return &memory.usual, &memory.usual.Body
}

// Memory is room for the usual mover. Any other has memory of its own.
type Memory struct{ usual positions }
