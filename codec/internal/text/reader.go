package text

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/scrimwire/scrimwire/codec/format"
)

// byteOrderMark is what .NET's StreamWriter puts before its text.
const byteOrderMark = "\uFEFF"

// reader cuts a payload into lines, and hands each to its matcher.
type reader struct {
	matcher
	format        *Format
	decoded, wire []byte
	sorter        sorter
	sortedText    []byte
	jsonText      []byte
	// nests says that a template holds {json}. openings are the literals that start a message wherever they stand.
	nests    bool
	openings func() []string
}

// Readers implements [format.Format].
func (f *Format) Readers(templates []format.Template) func(*format.Cursor) format.Reader {
	own := make([]*Template, len(templates))
	for i, template := range templates {
		own[i] = new(*template.(*Template)) // a copy, since its place differs from one list to another
		own[i].index = i
	}
	candidates := format.ByByte(own, (*Template).firstBytes)
	nests, openings := slices.ContainsFunc(own, (*Template).Nests), sync.OnceValue(func() []string { return openingsOf(own) })
	return func(c *format.Cursor) format.Reader {
		return &reader{matcher: matcher{cursor: c, record: c.Record, candidates: &candidates}, format: f, nests: nests, openings: openings}
	}
}

// Read implements [format.Reader].
func (r *reader) Read() bool {
	c := r.cursor
	data := c.Rest
	if c.Line == 0 && len(data) >= 4 && (data[0] == 0 || data[1] == 0 || data[0] >= 0xFE) && r.format.decode == nil && looksUTF16(data) {
		r.refuse(format.LooksUTF16)
		return true
	}
	if c.Line == 0 && r.format.endsAtNUL {
		if at := bytes.IndexByte(c.Rest, 0); at > 0 && len(trimNULs(c.Rest)) > at {
			c.Rest, c.Leftovers = c.Rest[:at], c.Rest[at+1:]
		}
	}
	text := r.nextLine()
	if text == nil {
		return false
	}
	c.Text = text
	matched := r.match(text) || r.matchRespelled(text)
	if !matched && c.Line == 0 && c.Fault.Cause == format.NoMatch {
		r.diagnose()
	}
	return true
}

// matchRespelled tries a message that matched nothing again: with its members sorted, and as Python's values.
func (r *reader) matchRespelled(text []byte) bool {
	if r.format.anyOrder && r.match(r.sorted(text)) {
		return true
	}
	if !r.nests {
		return false
	}
	r.jsonText = AppendPython(r.jsonText[:0], text)
	return len(r.jsonText) > 0 && !bytes.Equal(r.jsonText, text) && r.match(r.jsonText)
}

// nextLine takes the next message from the cursor and returns its text, or nil if only blank ones are left.
func (r *reader) nextLine() []byte {
	c, f := r.cursor, r.format
	for len(c.Rest) > 0 {
		line, at := c.Rest, -1
		if !c.Single {
			at = f.indexSeparator(line)
		}
		c.Rest = nil
		if at >= 0 {
			line, c.Rest = line[:at], line[at+len(f.separator):]
		}
		if f.decode != nil {
			r.decoded = f.decode(r.decoded[:0], line)
			line = r.decoded
		}
		if c.Line == 0 && strings.HasPrefix(format.View(line), byteOrderMark) {
			line = line[len(byteOrderMark):]
		}
		for end := len(line); end > 0; end-- {
			last := line[end-1]
			if last > '\r' || last != '\r' && last != '\n' && last != 0 {
				if f.decode != nil {
					r.wire = f.Encoding.append(r.wire[:0], line[:end])
					c.Wire = r.wire
				}
				return line[:end]
			}
		}
	}
	return nil
}

// indexSeparator returns where the first delimiter is in wire bytes, or -1.
func (f *Format) indexSeparator(data []byte) int {
	if len(f.separator) == 1 {
		return bytes.IndexByte(data, f.separator[0])
	}
	for from := 0; len(f.separator) > 0; {
		at := bytes.Index(data[from:], f.separator)
		if at < 0 {
			break
		}
		// In UTF-16, bytes at an odd place are the halves of two other characters.
		if f.Encoding != UTF16LE || (from+at)%2 == 0 {
			return from + at
		}
		from += at + 1
	}
	return -1
}

// Cut implements [format.Reader].
func (r *reader) Cut(data []byte) (size int, whole bool) {
	if at := r.format.indexSeparator(data); at >= 0 {
		return at + len(r.format.separator), true
	}
	return len(data), false
}

// diagnose looks for a reason in the whole payload why its first message matches nothing.
func (r *reader) diagnose() {
	c := r.cursor
	before, rest := *c, c.Rest
	if r.format.decode != nil {
		r.sortedText = r.format.decode(r.sortedText[:0], rest)
		rest = r.sortedText
	} else if len(c.Text) > 2 {
		r.decoded = fromUnrealBytes(r.decoded[:0], c.Payload)
		c.Rest = r.decoded
		if line := r.nextLine(); line != nil && r.match(line) {
			r.refuse(format.LooksShifted)
			return
		}
	}
	*c = before
	c.Fault.Text = c.Text
	if looksBinary(c.Text) || looksBinary(trimNULs(rest)) || c.Leftovers != nil && looksBinary(trimNULs(c.Payload)) {
		r.refuse(format.Binary)
	}
}

// refuse reports the whole payload as one message that did not decode.
func (r *reader) refuse(cause format.Cause) {
	c := r.cursor
	c.Text, c.Wire, c.Rest, c.Occurrences = c.Payload, nil, nil, 0
	c.Leftovers = nil
	c.Fault = format.Fault{Cause: cause, Text: c.Payload}
}
