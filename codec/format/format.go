// Package format is the layer between payloads and records. Each kind of format is a package of its own, which
// knows no game's names, ports or handshakes. It is not for users, who reach its types through package codec.
package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoLiteral refuses a template that would match anything.
var ErrNoLiteral = errors.New(`a template needs some literal text, such as its tag; only a number or a step of "join" may be one bare field`)

// ErrNoField refuses braces that hold no field.
var ErrNoField = errors.New("is no field; write {name} or {name:type}")

// ErrNestedGroup refuses a group in a group.
var ErrNestedGroup = errors.New("a {repeat} can't stand inside another")

// Format is a kind of format, as one dialect has set it up. Once the dialect is loaded, it is safe for concurrent use.
type Format interface {
	// Parse compiles a template.
	Parse(source string, declare Declare) (Template, error)
	// Readers returns a maker of readers that try these templates, of which the first that fits wins.
	Readers(templates []Template) func(*Cursor) Reader
	// Separator returns the bytes that stand between two messages of one payload.
	Separator() []byte
	// Padding returns how many NUL characters end a payload and mean nothing.
	Padding(payload []byte) int
	// Typed returns the wire bytes of text that a person typed.
	Typed(text string) []byte
	// Describe lists the format and its settings, in a few words each.
	Describe() []string
}

// Declare returns a field of a name and a type. The type may be empty.
type Declare func(name, typeName string) (Field, error)

// Field declares what stands in braces as "name" or "name:type", either with a "?" if it is optional.
func (declare Declare) Field(directive string) (Field, error) {
	name, typeName, typed := strings.Cut(strings.Replace(directive, "?", "", 1), ":")
	name, typeName = strings.TrimSpace(name), strings.TrimSpace(typeName)
	if !IsName(name) || typed && typeName == "" {
		return Field{}, fmt.Errorf("{%s} %w", directive, ErrNoField)
	}
	field, err := declare(name, typeName)
	field.Optional = strings.Contains(directive, "?")
	return field, err
}

// Template is one form of a message.
type Template interface {
	// Finish is called once, after every template of the dialect is parsed. It refuses one that could not be read back.
	Finish() (Shape, error)
	// Append writes a record to dst as one message, in wire bytes.
	Append(dst []byte, r *Record) []byte
	// Extend adds a record as one more occurrence of the first group, to a message that Append wrote.
	// It returns the message as it was if its count or its length can hold no more.
	Extend(message []byte, r *Record) []byte
}

// TextChecker is a Template that can't write every text as it is.
type TextChecker interface {
	// CheckText says why a field would change a text, as in `has ";", which would end the field`. It never quotes the whole text.
	CheckText(slot Slot, text string) error
}

// Shape is what a dialect needs to know of a template.
type Shape struct {
	// Fields lists each place where a field stands, in order.
	Fields []*Field
	// Repeats says that the template has a group.
	Repeats bool
	// LiteralBytes ranks templates that match the same bytes: the most wins.
	LiteralBytes int
	// Sized says that a message is known by its size, even if it has no literal.
	Sized bool
	// Open says that a message does not show where it ends, so that something around it must.
	Open bool
	// Tag holds the wire bytes that every such message starts with.
	Tag []byte
	// Reserved holds the characters that would end a text field.
	Reserved string
}

// Reader reads the messages that one side sends, at its cursor. It belongs to one goroutine.
type Reader interface {
	// Read takes one message from the cursor's Rest, and fills the cursor. It returns false if only blanks were left.
	Read() bool
	// Load puts one occurrence of the message's groups in the record, beside the fields outside them.
	Load(occurrence int)
	// Cut returns how many bytes the first message of data takes, with whatever ends it.
	// If data does not show where the message ends, it returns all of data, and whole is false.
	// It may set the cursor's Fault for a message that will not decode, and then sets Lost if no more bytes could show its end.
	Cut(data []byte) (size int, whole bool)
}

// Point is a few numbers of one occurrence of a group: what [Record.Int] gives for one slot, and [Record.Float] for three.
type Point struct {
	ID      int64
	Numbers [3]float64
}

// PointSlots names the fields of a [Point].
type PointSlots struct {
	ID      Slot
	Numbers [3]Slot
}

// PointReader is a Reader that can give some messages' occurrences as one batch, which is quicker than loading each.
type PointReader interface {
	// Points appends a point for each occurrence of the message that was read last, or reports false and appends none.
	Points(dst []Point, slots *PointSlots) ([]Point, bool)
}

// Cursor is a reader's place in a payload, and the message that it read last.
type Cursor struct {
	// Payload is all the bytes, and Rest those not yet read.
	Payload, Rest []byte
	// Leftovers is what followed the NUL that ended the payload's text, if that is more than NULs.
	// A sender that sends its whole buffer leaves the end of an earlier message there.
	Leftovers []byte
	// Single says that the payload may hold only one message.
	Single bool
	// Line is the place of the message in the payload, from 0.
	Line int

	// Text is the message as it is shown. Wire is its bytes on the wire, or nil if those are the same.
	Text, Wire []byte
	// Hex says that Text is binary.
	Hex bool
	// Extra says that the template ended before the message did. A format's shortcut need not set it.
	Extra bool
	// Template is the place, among the reader's, of the template that matched or that came nearest.
	Template int
	// Fault has no Cause if the message decoded.
	Fault  Fault
	Record *Record
	// Occurrences counts those of the message's groups.
	Occurrences int
	// List is where a reader may keep them.
	List List
	// Lost is set by [Reader.Cut].
	Lost bool

	inner []*innerReader
}

// ByByte files items under the values that one byte of a message may have for them. With nil it may have any.
func ByByte[T any](items []T, values func(T) []byte) (filed [256][]T) {
	var anywhere []T
	for _, item := range items {
		own := values(item)
		for _, value := range own {
			if filed[value] == nil {
				filed[value] = slices.Clone(anywhere)
			}
			filed[value] = append(filed[value], item)
		}
		if own != nil {
			continue
		}
		anywhere = append(anywhere, item)
		for value := range filed {
			if filed[value] != nil {
				filed[value] = append(filed[value], item)
			}
		}
	}
	for value := range filed {
		if filed[value] == nil {
			filed[value] = anywhere
		}
	}
	return filed
}
