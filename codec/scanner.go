package codec

import (
	"fmt"
	"slices"

	"github.com/scrimwire/scrimwire/codec/format"
	"github.com/scrimwire/scrimwire/codec/internal/text"
)

// Scanner reads the messages of one datagram after another, for one direction.
// What it returns points into the datagram and into the scanner, and holds until
// the next call of Next. It is not safe for concurrent use.
type Scanner struct {
	reader    format.Reader
	points    format.PointReader // nil unless the reader is one
	templates []*Template
	cursor    format.Cursor
	record    Record
	// loaded counts the occurrences of the current message that Next has given.
	loaded int
	// place is the uid's slot, if some message numbers its occurrences.
	place   Slot
	err     Error
	dialect *Dialect
}

// NewScanner returns a scanner of the messages that one side sends.
func (d *Dialect) NewScanner(from Direction) *Scanner {
	s := &Scanner{dialect: d, templates: d.ranked[from], record: *d.NewRecord()}
	s.cursor.Record, s.cursor.Fault.Cause = &s.record.Record, format.NoMatch
	s.reader = d.newReader[from](&s.cursor)
	if from == FromServer && slices.ContainsFunc(d.Messages, func(m *Message) bool { return m.FirstUID != nil }) {
		s.place = d.Slot("uid")
	} else {
		s.points, _ = s.reader.(format.PointReader)
	}
	return s
}

// Reset starts on a datagram. Every datagram yields at least one message or error.
func (s *Scanner) Reset(datagram []byte) {
	c := &s.cursor
	c.Payload, c.Rest, c.Single, c.Line, c.Occurrences = datagram, datagram, false, -1, 0
	c.Leftovers = nil
}

// ResetSingle starts on a datagram that may hold only one message, so that a
// separator in it is part of a field.
func (s *Scanner) ResetSingle(datagram []byte) {
	s.Reset(datagram)
	s.cursor.Single = true
}

// ResetRest starts on what follows a channel's header in a datagram, which may be no message at all.
func (s *Scanner) ResetRest(payload []byte) {
	s.Reset(payload)
	s.cursor.Line = 0
}

// Next moves to the next message, which either decoded ([Scanner.Record]) or did
// not ([Scanner.Err]). Each occurrence of a group is a message.
func (s *Scanner) Next() bool {
	c := &s.cursor
	if s.loaded >= c.Occurrences {
		if len(c.Rest) == 0 && c.Line >= 0 {
			return false
		}
		c.Line++
		c.Occurrences, s.loaded = 0, 0
		if !s.reader.Read() {
			return s.onlyBlanks()
		}
		if c.Fault.Cause == 0 {
			s.record.Template = s.templates[c.Template]
		}
	}
	if c.Occurrences > 0 {
		s.reader.Load(s.loaded)
		if s.place != NoSlot && s.record.Template.Message.FirstUID != nil {
			s.record.SetInt(s.place, *s.record.Template.Message.FirstUID+int64(s.loaded))
		}
		s.loaded++
	}
	s.record.Last = s.loaded > 0 && s.loaded == c.Occurrences
	return true
}

// Points appends all the occurrences of the current message's group as one batch, and Next then goes on after them.
// It reports false, and changes nothing, unless the first is current and the format has them in rows of one size. It is not for users.
func (s *Scanner) Points(dst []format.Point, slots *format.PointSlots) (_ []format.Point, ok bool) {
	if s.points != nil && s.loaded == 1 {
		dst, ok = s.points.Points(dst, slots)
	}
	if ok {
		s.loaded = s.cursor.Occurrences
	}
	return dst, ok
}

// onlyBlanks ends a datagram. It reports whether that held no message at all, which is an error.
func (s *Scanner) onlyBlanks() bool {
	c := &s.cursor
	if c.Line > 0 {
		c.Line--
		return false
	}
	c.Text, c.Wire, c.Fault = c.Payload, nil, format.Fault{Cause: format.NoMatch, Text: c.Payload}
	return true
}

// Record returns the current message, or nil if it did not decode.
func (s *Scanner) Record() *Record {
	if s.cursor.Fault.Cause != 0 {
		return nil
	}
	return &s.record
}

// Err returns why the current message did not decode, or nil if it did.
func (s *Scanner) Err() *Error {
	if s.cursor.Fault.Cause == 0 {
		return nil
	}
	s.err = Error{Fault: s.cursor.Fault}
	if s.err.Field != nil || s.err.Near {
		nearest := s.templates[s.cursor.Template]
		s.err.Message, s.err.template = nearest.Message, nearest.Source
	}
	return &s.err
}

// Text returns the whole text of the current message, without its line end.
func (s *Scanner) Text() []byte { return s.cursor.Text }

// Size returns the current message's bytes on the wire. Where its group occurs several times, the first has them all.
func (s *Scanner) Size() int {
	switch {
	case s.loaded > 1:
		return 0
	case s.cursor.Wire != nil:
		return len(s.cursor.Wire)
	}
	return len(s.cursor.Text)
}

// Shown returns the current message for a person to read: its text, or its bytes in hex if it is binary.
func (s *Scanner) Shown() string {
	if s.cursor.Hex {
		return fmt.Sprintf("% x", s.cursor.Text)
	}
	return string(s.cursor.Text)
}

// Binary reports whether the current message is binary, so that [Scanner.Text] is no text.
func (s *Scanner) Binary() bool { return s.cursor.Hex }

// Wire returns the current message in wire bytes, without its line end.
func (s *Scanner) Wire() []byte {
	if s.cursor.Wire != nil {
		return s.cursor.Wire
	}
	return s.cursor.Text
}

// HasExtra reports whether the current message decoded with further fields after its template's last. It is not for users.
func (s *Scanner) HasExtra() bool {
	if s.Record() == nil {
		return false
	}
	t, isText := s.record.Template.Layout.(*text.Template)
	return isText && t.HasExtra(&s.cursor)
}

// Rest returns the wire bytes after the current message.
func (s *Scanner) Rest() []byte { return s.cursor.Rest }

// Line returns the place of the current message in its datagram, from 0. The
// occurrences of a group share one.
func (s *Scanner) Line() int { return s.cursor.Line }

// Padding returns how many NUL characters end the datagram.
func (s *Scanner) Padding() int { return s.dialect.Format.Padding(s.cursor.Payload) }

// Leftovers returns what the datagram holds after a NUL that ends its text, which is not read. It is known once Next has returned false.
func (s *Scanner) Leftovers() []byte { return s.cursor.Leftovers }
