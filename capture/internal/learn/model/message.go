// Package model is what the stages of learning hand each other: messages, and layouts of them as tables of values.
//
// The layout stages of text, JSON and binary all make the same [Layout]. A stage after them sees columns of values, and
// pieces of a template that it puts together without reading them.
package model

import (
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
)

// The two directions.
const (
	FromClient = codec.FromClient
	FromServer = codec.FromServer
)

// MaxClients is how many clients are studied.
const MaxClients = 32

// Format is how a message is written. A later one can hold the earlier ones.
type Format uint8

// The formats.
const (
	JSON Format = iota
	Text
	Binary
)

func (f Format) String() string { return [...]string{"json", "text", "binary"}[f] }

// Message is one payload, or one message of it once the format is known.
type Message struct {
	// Order is its place among all messages. Frame is the one that ended it.
	Order, Frame int
	At           time.Time
	From         codec.Direction
	// Client numbers the player whose conversation it is in, from 0.
	Client int
	Route  channel.Route
	// Data is what was sent.
	Data []byte
	// Padded says that Data is a buffer of fixed size, whose text ends at a NUL.
	Padded bool

	// The format stage sets the rest. Text is what follows the Header bytes, with secrets swapped for stand-ins.
	Format Format
	Header int
	Text   string
}

// ByClient parts messages by conversation.
func ByClient(m *Message) int { return m.Client }

// ByOrder compares two messages' places.
func ByOrder(a, b *Message) int { return a.Order - b.Order }

// Note is something that a person should look at. It may hold text from the wire.
type Note struct {
	Text string
	// Doubt says what it may keep bots from doing.
	Doubt Doubt
}

// Doubt is an answer that a note keeps from being yes.
type Doubt uint8

// The doubts.
const (
	NoDoubt Doubt = iota
	JoinDoubt
	MovementDoubt
)
