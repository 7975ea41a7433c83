package json

import (
	"math"
	"strconv"

	"github.com/scrimwire/scrimwire/codec/format"
)

// differs is the position that a step returns for a message that is not the template's.
// Any other negative one is where the syntax broke, inverted.
const differs = math.MinInt

// matcher tries one template on a message. It goes on after a field that is wrong, because
// a literal further on may still show that this is another message altogether.
type matcher struct {
	cursor *format.Cursor
	record *format.Record
	data   []byte
	// fault is the first field that was wrong or missing.
	fault format.Fault
	// found counts the members and elements that the message has, as a measure of how near the template is.
	found   int
	scratch []byte
}

// NewMatcher implements [format.Nestable].
func (*Format) NewMatcher(c *format.Cursor) format.Matcher {
	return &matcher{cursor: c, record: c.Record}
}

// Match implements [format.Matcher].
func (m *matcher) Match(t format.Template, data []byte) int {
	end := m.match(t.(*Template), data)
	if m.fault.Cause != 0 {
		m.cursor.Fault = m.fault
		return 0
	}
	m.cursor.Fault.Cause = 0
	return end
}

// skipBlanks passes white space and NULs.
func skipBlanks(data []byte, at int) int {
	for at < len(data) && (data[at] == 0 || isSpace(data[at])) {
		at++
	}
	return at
}

// match fills the record from a template and returns the end of the value, or sets the fault.
func (m *matcher) match(t *Template, data []byte) int {
	c := m.cursor
	m.record.Clear()
	c.List.Clear()
	m.record.Source, m.data, m.fault.Cause, m.found = data, data, 0, 0
	end := m.value(t.Root, skipSpace(data, 0))
	switch {
	case end == differs || end >= 0 && m.fault.Cause == format.MissingField && m.found == 0:
		m.fault = format.Fault{Cause: format.NoMatch, Text: data}
	case end < 0:
		m.fault = syntaxFault(data, ^end)
	case m.fault.Cause == 0:
		c.Occurrences = c.List.Len()
		m.record.Empty = t.shape.Repeats && c.Occurrences == 0
	}
	return end
}

func syntaxFault(data []byte, at int) format.Fault {
	if at == len(data) {
		return format.Fault{Cause: format.TooShort, Text: data, Offset: at}
	}
	return format.Fault{Cause: format.NotJSON, Text: data, Offset: at}
}

// Load implements [format.Reader].
func (m *matcher) Load(occurrence int) { m.cursor.List.Load(m.record, occurrence) }

func (m *matcher) fail(cause format.Cause, f *format.Field, text []byte, at int) {
	if m.fault.Cause == 0 {
		m.fault = format.Fault{Cause: cause, Field: f, Text: text, Offset: at}
	}
}

// lacks notes that the message has no such value, and reports whether it may still be the template's.
func (m *matcher) lacks(n *Node, at int) bool {
	if n.required != nil && !n.fixed {
		m.fail(format.MissingField, n.required, nil, at)
		return true
	}
	return n.optional() || n.MayLack
}

func (m *matcher) value(n *Node, at int) int {
	switch opener := peek(m.data, at); {
	case n.Kind == Value:
		return m.field(n, at)
	case n.Kind == Object && opener == '{':
		return m.object(n, at)
	case n.Kind == Array && opener == '[':
		return m.array(n, at)
	case n.Kind == Nested && opener == '"':
		return m.nested(n, at)
	case n.Kind == Literal:
		return m.literal(n, at)
	}
	end := skipValue(m.data, at, 0)
	if end < 0 {
		return end
	}
	// Go writes an empty list as null, and Lua can't tell an empty list from an empty table.
	text := format.View(m.data[at:end])
	if n.Group != nil && len(n.Members) == 0 && (text == "null" || text == "[]" || text == "{}") {
		return end
	}
	if text == "null" && m.lacks(n, at) {
		return end
	}
	return differs
}

// content returns the text of the string between two positions. It holds until the next call.
func (m *matcher) content(start, end int, escaped bool) []byte {
	if !escaped {
		return m.data[start+1 : end-1]
	}
	m.scratch = unescape(m.scratch[:0], m.data[start+1:end-1])
	return m.scratch
}

func (m *matcher) literal(n *Node, at int) int {
	if n.Quoted && peek(m.data, at) == '"' {
		end, escaped := skipString(m.data, at)
		if end >= 0 && string(m.content(at, end, escaped)) != n.Text {
			return differs
		}
		return end
	}
	end := skipValue(m.data, at, 0)
	if end >= 0 && string(m.data[at:end]) != n.Source && !sameNumber(format.View(m.data[at:end]), n.Source) {
		return differs
	}
	return end
}

// sameNumber reports whether two values are one number in different spellings, such as 1 and 1.0.
func sameNumber(a, b string) bool {
	if !isDigit(a[len(a)-1]) || !isDigit(b[len(b)-1]) {
		return false
	}
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return x == y && math.Abs(x) < 1<<53
}

func (m *matcher) nested(n *Node, at int) int {
	end, escaped := skipString(m.data, at)
	if end < 0 {
		return end
	}
	text := m.content(at, end, escaped)
	size, fault := m.cursor.ReadInner(n.Inner, text)
	switch {
	case fault != nil && fault.Field != nil:
		m.fail(fault.Cause, fault.Field, m.data[at:end], at)
	case fault != nil || skipBlanks(text, size) < len(text):
		return differs
	}
	return end
}

func (m *matcher) object(n *Node, at int) int {
	var seen [maxMembers / 64]uint64
	data, members, count := m.data, n.Members, 0
	at, more := enter(data, at, '}')
	for i := 0; more; at, more = next(data, at, '}') {
		// The member is most often the one that comes next in the template, and spelled the same.
		if i < len(members) && members[i].lead != "" && hasAt(data, at, members[i].lead) {
			at = skipSpace(data, at+len(members[i].lead))
		} else {
			var place int
			place, at = m.key(n, at, &seen)
			if at < 0 {
				return at
			}
			if place < 0 {
				at = m.other(n, at)
				continue
			}
			i = place
		}
		if bit := uint64(1) << (i % 64); seen[i/64]&bit == 0 {
			seen[i/64] |= bit
			count++
		}
		at = m.value(members[i].Value, at)
		i++
	}
	m.found += count
	for i := 0; at >= 0 && count < len(members) && i < len(members); i++ {
		if seen[i/64]>>(i%64)&1 == 0 && !m.lacks(members[i].Value, at) {
			return differs
		}
	}
	return at
}

func hasAt(data []byte, at int, text string) bool {
	return len(data)-at >= len(text) && string(data[at:at+len(text)]) == text
}

// key reads a key and its colon. It returns the place of the member that it belongs to, or -1 for any other.
func (m *matcher) key(n *Node, at int, seen *[maxMembers / 64]uint64) (place, next int) {
	end, escaped := skipString(m.data, at)
	if end < 0 {
		return -1, end
	}
	key, free := m.content(at, end, escaped), -1
	for i := range n.Members {
		switch member := &n.Members[i]; {
		case member.lead != "" && member.Key.Text == string(key):
			return i, skipColon(m.data, end)
		case member.lead == "" && free < 0 && seen[i/64]>>(i%64)&1 == 0:
			free = i
		}
	}
	if free >= 0 {
		end = m.value(n.Members[free].Key, at)
	} else if n.Group != nil {
		end = m.value(n.Group[0].Key, at)
	}
	return free, skipColon(m.data, end)
}

// other reads the value of a member that the template does not name: an occurrence of the group, or else nothing of ours.
func (m *matcher) other(n *Node, at int) int {
	if n.Group == nil {
		return skipValue(m.data, at, 0)
	}
	at = m.value(n.Group[0].Value, at)
	m.cursor.List.Add(m.record, n.fields)
	return at
}

func (m *matcher) array(n *Node, at int) int {
	at, more := enter(m.data, at, ']')
	at, more = m.elements(n.Members, at, more)
	for more {
		if n.Group == nil {
			at, more = next(m.data, skipValue(m.data, at, 0), ']')
			continue
		}
		if n.row != nil {
			if end := m.row(n.row, at); end > 0 {
				at, more = next(m.data, end, ']')
				continue
			}
		}
		at, more = m.elements(n.Group, at, true)
		m.cursor.List.Add(m.record, n.fields)
	}
	return at
}

// elements reads the next elements of an array. more says whether the array has any left.
func (m *matcher) elements(members []Member, at int, more bool) (int, bool) {
	for i := range members {
		switch {
		case more:
			m.found++
			at, more = next(m.data, m.value(members[i].Value, at), ']')
		case at >= 0 && !m.lacks(members[i].Value, at):
			return differs, false
		}
	}
	return at, more
}
