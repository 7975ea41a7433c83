// Package decode turns UDP datagrams and TCP streams into a game's messages.
//
// A capture does not say which port is the game's, nor which end is the server. So the first packets are held back
// while each is tried both ways, and are decoded once one port has the evidence.
package decode

import (
	"errors"
	"net/netip"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/packet"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// ErrCut is the Err of text that the capture kept only a part of. It is not decoded, since a cut number still reads as one.
var ErrCut = errors.New("cut by the capture's snap length")

// Message is one message of a packet: a datagram, or the bytes of a TCP segment that complete it. It, and all that it points to, is overwritten by the next.
type Message struct {
	*packet.Datagram
	Elapsed        time.Duration // since the capture's first packet of the dialect's protocols
	From           codec.Direction
	Client, Server netip.AddrPort
	Index          int    // its place in the datagram, from 0
	Text           []byte // the whole message, which the occurrences of a group share
	Binary         bool   // Text is no text
	Stream         bool   // it came over TCP
	// Gap says that the capture lacks the bytes of the stream before its packet, and Snapped that the snap length cut that.
	Gap, Snapped bool
	// Data is the channel's payload that it is in, with no header, mask or compression. StartsData marks the first message of that.
	Data       []byte
	StartsData bool

	// Record holds the fields. It is nil if the message did not decode, and then Err says why, mostly as a *codec.Error.
	Record *codec.Record
	Err    error

	Numbered  bool // its channel numbers packets, and so delivers a reliable message once
	Resend    bool // it is reliable, and the capture has shown it before
	Unordered bool // it is reliable, and the capture has not shown all that come before it, or has shown a later one
	Repeat    bool // it is a later occurrence of a group, in the same Text
	Padding   int  // NUL characters at the end of its datagram
	// Leftovers is what its packet holds after a NUL that ends the text. It may be known only after the last message.
	Leftovers []byte

	// Seq is the number of its packet if that is Numbered. It starts again where Session changes.
	Seq, Session int64

	// HasChannels says that its transport gives it a Channel, and may send it as Reliable.
	HasChannels, Reliable bool
	Channel               uint8
	// FromOtherAddress says that the server sent it from another address than its client sends to.
	FromOtherAddress bool

	slots *slots
}

type slots struct {
	dialect         *codec.Dialect
	x, y, z, player codec.Slot
}

func slotsOf(d *codec.Dialect) *slots {
	s := &slots{dialect: d, x: d.Slot("x"), y: d.Slot("y"), z: d.Slot("z"), player: d.Slot("uid")}
	if update := d.Message("UPDATE").Template(codec.FromServer); s.player == codec.NoSlot ||
		update.Field("uid") == nil && update.Field("name") != nil {
		s.player = d.Slot("name")
	}
	return s
}

// Type returns the message's name in the dialect, or "" if it did not decode.
func (m *Message) Type() string {
	if m.Record == nil {
		return ""
	}
	return m.Record.Template.Message.Name
}

// Subject returns whom the message is about: its uid, or its name in a game that knows players by name. It may be empty.
func (m *Message) Subject() []byte {
	if m.Record == nil {
		return nil
	}
	return m.Record.Text(m.slots.player)
}

// Position returns the message's x, y and z in metres on Unity's axes, where a 2D game's y is Z.
func (m *Message) Position() (at proto.Vec, ok bool) {
	r, s := m.Record, m.slots
	if r == nil || !r.Has(s.x) {
		return proto.Vec{}, false
	}
	x, y, z := r.Float(s.x), r.Float(s.y), r.Float(s.z)
	switch s.dialect.Axes {
	case codec.Unreal:
		x, y, z = y, z, x
	case codec.Plane:
		y, z = 0, y+z
	case codec.Unity:
	}
	return proto.Vec{X: x, Y: y, Z: z}.Scale(1 / s.dialect.Scale), true
}
