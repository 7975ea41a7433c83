package codec

import "github.com/scrimwire/scrimwire/codec/format"

// Record holds the fields of one message. A scanned record points into its
// datagram, and is overwritten by the next message.
type Record struct {
	// Template is the form that matched.
	Template *Template
	// Record has the fields, and the methods that get and set them.
	format.Record
	// Last marks the last occurrence of a group.
	Last bool

	signing *signing // nil until it is first signed
}

// NewRecord returns an empty record, to fill and write.
func (d *Dialect) NewRecord() *Record { return &Record{Record: format.NewRecord(len(d.Fields))} }

// Error is a message that did not decode.
type Error struct {
	format.Fault
	// Message is set where the cause concerns one field, or where some template came near to a binary message.
	Message *Message

	template string
}

// Error names the field and the cause, with wire text quoted and cut short.
func (e *Error) Error() string {
	if e.Message == nil {
		return e.Explain("", "")
	}
	return e.Explain(e.Message.Name, e.template)
}

// The types that a dialect shares with its format.
type (
	// Slot is the place of a field in every record of its dialect.
	Slot = format.Slot
	// Field is a value in a template.
	Field = format.Field
	// Enum is a named set of values.
	Enum = format.Enum
)

// NoSlot stands for a field that a dialect lacks.
const NoSlot = format.NoSlot

// The types of a field.
const (
	Text       = format.Text
	Int        = format.Int
	Float      = format.Float
	Bool       = format.Bool
	Byte       = format.Byte
	Enumerated = format.Enumerated
)
