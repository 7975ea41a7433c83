// Package codec reads and writes the messages of a game, as a dialect
// file describes them.
//
// A dialect is compiled once: each field name becomes a [Slot], and its
// format compiles each template. After that a [Scanner] reads datagrams into a reused
// [Record], and [Template.Append] writes a record to a buffer, with no
// allocation and no look-up by name. Package codec/proto gives records their meaning.
package codec

import (
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/format"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// Direction tells who sends a message.
type Direction uint8

// The two directions.
const (
	FromClient Direction = iota
	FromServer
)

// String returns "client" or "server".
func (d Direction) String() string {
	if d == FromClient {
		return "client"
	}
	return "server"
}

// Axes is the coordinate system of positions on the wire.
type Axes string

// The coordinate systems.
const (
	Unity  Axes = "unity"  // y up
	Unreal Axes = "unreal" // z up
	Plane  Axes = "plane"  // a 2D game's x and y
)

// Dialect is one game's wire format, compiled. It is safe for concurrent use,
// and must not be changed.
type Dialect struct {
	Name string
	// Port is the server's usual port, or 0.
	Port int
	// AnyPort says that the server may answer from any of its ports. A step with a port of its own sets it.
	AnyPort bool
	// OwnPorts says that no two clients may have one port, since the server may tell them apart by that alone.
	OwnPorts bool
	// ClientPorts lists the ports that the server sends to on a client's machine, if not to the one that it hears from.
	ClientPorts []int
	Axes        Axes
	// Scale is wire units a metre.
	Scale float64
	// Precision is how coarsely the server repeats a position, in wire units.
	Precision float64
	// Bounds holds the lowest and the highest corner of the world, as the wire's
	// x, y and z, or is nil.
	Bounds *[2][3]float64
	// Start is where players start, as the wire's x, y and z, or is nil.
	Start *[3]float64
	// Format reads and writes the messages that have none of their own. It is not for users.
	Format format.Format
	// Enums and Messages are in file order.
	Enums    []*Enum
	Messages []*Message
	// Fields holds every field's name, by slot.
	Fields []string
	// Values holds, by field name, what is written where a record has nothing.
	Values map[string]string
	// Connections holds the one or two that a client has.
	Connections []Connection
	// Join is the handshake, and Periodic the heartbeats and polls.
	Join, Periodic []Step
	// Replies lists what a client sends whenever the server sends a step's Expect.
	Replies []Step
	// FireRate is how many shots a second built-in bots fire. With nil they shoot as chances come.
	FireRate *float64
	// Keys is nil unless clients send keys in place of an UPDATE.
	Keys *Keys
	// Source is the file that the dialect was compiled from.
	Source yamlfile.File

	slots map[string]Slot
	// formats holds one of each kind in FormatKinds.
	formats []format.Format
	// ranked lists each direction's templates, best first, and newReader makes readers of them.
	ranked    [2][]*Template
	newReader [2]func(*format.Cursor) format.Reader
	// reserved holds every character that ends a text field somewhere.
	reserved string
}

// Message is one type of message.
type Message struct {
	Name string
	// Index is the message's place in [Dialect.Messages].
	Index int
	// Route is how the message travels.
	channel.Route
	// Header marks a channel's header, which is no part of the game.
	Header bool
	// Bots is false for a message that bots must not send.
	Bots bool
	// Error marks a message by which the server refuses something or reports a fault.
	Error bool
	// Templates holds the message's forms by [Direction]. Writers use the first.
	Templates [2][]*Template
	// FirstUID is set if the entries of the server's list go by their places. It is the uid of the first.
	FirstUID *int64

	format format.Format
	signed *signed // nil unless clients sign it
}

// Step is one step of the handshake, one periodic message, or one reply.
type Step struct {
	// Send and Expect are the request and its reply; either may be nil.
	Send, Expect *Message
	// Retries is how often a handshake step is repeated, after Timeout each.
	Retries int
	Timeout time.Duration
	// Pause is how long a handshake waits after a step that expects nothing.
	Pause time.Duration
	// Every is the interval of a periodic message.
	Every time.Duration
	// DuringJoin starts a periodic message with the handshake, and not after it.
	DuringJoin bool
	// Port is the server's port for a handshake step's request, or 0 for that of the game.
	Port int
	// UIDLast says that the client is the last entry of the expected list. UIDField is a field that holds its uid in place of {uid}.
	UIDLast  bool
	UIDField Slot
}

// Slot returns the slot of a field, or [NoSlot] if no template has it.
func (d *Dialect) Slot(field string) Slot {
	return d.slots[field]
}

// Message returns the message of that name, in any letter case, or nil.
func (d *Dialect) Message(name string) *Message {
	for _, message := range d.Messages {
		if strings.EqualFold(message.Name, name) {
			return message
		}
	}
	return nil
}

// Template returns the form that a direction writes. It is nil if that side
// never sends the message, or if m is nil.
func (m *Message) Template(from Direction) *Template {
	if m == nil || len(m.Templates[from]) == 0 {
		return nil
	}
	return m.Templates[from][0]
}
