package codec

import (
	"bytes"
	"slices"

	"github.com/scrimwire/scrimwire/codec/channel"
)

// Framing is a dialect's format as a channel sees it: a [channel.Format]. It is not safe for concurrent use, and not for users.
type Framing struct {
	// HeadersRead and HeadersWritten count the channel's headers, which are messages too.
	HeadersRead, HeadersWritten uint64

	from    Direction
	scanner *Scanner
	header  *header // the last that was asked for, which the connections of a capture share
}

// NewFraming returns the framing of an end that reads what one side sends, and writes what the other does.
func (d *Dialect) NewFraming(reads Direction) *Framing {
	return &Framing{from: reads, scanner: d.NewScanner(reads)}
}

// Separator implements [channel.Format].
func (f *Framing) Separator() []byte { return f.scanner.dialect.Separator() }

// Cut implements [channel.Format].
func (f *Framing) Cut(data []byte) (size int, whole bool) {
	f.scanner.cursor.Lost = false
	return f.scanner.reader.Cut(data)
}

// Header implements [channel.Format].
func (f *Framing) Header(message string, fields ...string) channel.Header {
	d := f.scanner.dialect
	if f.header == nil || f.header.message != d.Message(message) {
		f.header = &header{framing: f, message: d.Message(message), record: d.NewRecord()}
		for _, field := range fields {
			f.header.slots = append(f.header.slots, d.Slot(field))
		}
	}
	return f.header
}

// StartsWithHeader reports whether data starts with the tag of the header that a channel has asked for.
func (f *Framing) StartsWithHeader(data []byte) bool {
	if f.header == nil {
		return false
	}
	template := f.header.message.Template(f.from)
	return template != nil && len(template.Tag()) > 0 && bytes.HasPrefix(data, template.Tag())
}

// MayRunOn reports whether bytes that directly follow such a message could be taken for a part of it. It is not for users.
func (t *Template) MayRunOn() bool {
	return t.Open() || len(t.Message.format.Separator()) > 0 || slices.ContainsFunc(t.Fields, func(f *Field) bool { return f.Optional })
}

type header struct {
	framing *Framing
	message *Message
	slots   []Slot
	record  *Record
}

func (h *header) Read(data []byte, values []int64) (rest []byte, ok bool, err error) {
	s := h.framing.scanner
	s.Reset(data)
	s.Next()
	record := s.Record()
	if record == nil {
		return data, false, s.Err()
	}
	if record.Template.Message != h.message {
		return data, false, nil
	}
	for i, slot := range h.slots {
		values[i] = record.Int(slot)
	}
	h.framing.HeadersRead++
	return s.Rest(), true, nil
}

func (h *header) Append(dst []byte, values []int64) []byte {
	for i, slot := range h.slots {
		h.record.SetInt(slot, values[i])
	}
	h.framing.HeadersWritten++
	return h.message.Template(1-h.framing.from).Append(dst, h.record)
}
