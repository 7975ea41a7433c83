package binary

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// maxStudied bounds the bytes of a layout that are cut into numbers. The rest are one field.
const maxStudied = 256

// segmenter cuts the rows of one table into columns, from the left.
type segmenter struct {
	*reader
	table *model.Table
	// rows holds what is left of each row, and taken counts the bytes before that in the first.
	rows  [][]byte
	taken int
	tags  []int
	cost  float64
	// measured says that a length has been found.
	measured bool
	// unsure says that no size proved one of its lists.
	unsure bool
	// padded says that the rows were of one size, though a list in them is not.
	padded bool
	// varies says that it has met a list or a string with a prefix, and fixedBytes is how many bytes come before that.
	varies     bool
	fixedBytes int
}

// element is something of a variable size. take adds it to the layout, once all before it has been taken.
type element func()

func (s *segmenter) shortest() int {
	return len(slices.MinFunc(s.rows, func(a, b []byte) int { return len(a) - len(b) }))
}

func (s *segmenter) sameSize() bool {
	return tally.All(s.rows, func(row []byte) bool { return len(row) == len(s.rows[0]) })
}

// advance takes from each row as many bytes as a function says.
func (s *segmenter) advance(size func(row []byte) int) {
	s.taken += size(s.rows[0])
	for i, row := range s.rows {
		s.rows[i] = row[size(row):]
	}
}

// noteVariable says that the next bytes are of a variable size.
func (s *segmenter) noteVariable() {
	if !s.varies {
		s.varies, s.fixedBytes = true, s.taken
	}
}

// run reports whether it could explain every size. With open it takes what it can't for bytes, as it does after a list of the server's.
func (s *segmenter) run(open bool) bool {
	if len(s.tags) > 0 && s.tags[0] == 0 && s.tagSize > 1 && s.shortest() >= s.tagSize {
		s.numbers(s.tagSize)
	}
	for len(s.table.Layout.Parts) < maxStudied && !s.padded {
		at, take := s.nextElement()
		if take == nil {
			break
		}
		s.numbers(at)
		take()
	}
	open = open || len(s.table.Layout.Tables) > 1 && s.table.Layout.From() == model.FromServer
	switch {
	case s.sameSize():
		s.numbers(s.shortest())
	case open:
		last := slices.Max(append([]int{-1}, s.tags...))
		s.numbers(min(s.shortest(), max(0, last+1-s.taken)))
		s.cost += 8 * float64(len(s.rows[0]))
		s.addBytes("bytes", func(row []byte) int { return len(row) })
	default:
		return false
	}
	return true
}

// nextElement returns the first thing of a variable size, and its place. What stands in the entries of a list does not count.
func (s *segmenter) nextElement() (at int, take element) {
	head, uncounted, sure := s.uncountedList()
	for at := range min(s.shortest(), maxStudied) {
		if take := s.elementAt(at, sure && at >= head); take != nil {
			return s.narrowest(at, take)
		}
		if sure && at >= head+maxGap {
			break
		}
	}
	s.unsure = s.unsure || uncounted != nil && !sure && !s.varies && len(s.tags) == 0 && head == 0
	return head, uncounted
}

// narrowest leaves an element's first bytes to the number before it, if that is the better for them.
// The zeros that start a big-endian count may end a float, and so may a letter before some text.
func (s *segmenter) narrowest(at int, take element) (int, element) {
	mayEndNumber := func(at int) bool {
		return tally.All(s.rows, func(row []byte) bool { return row[at] == 0 && s.bigEndian || row[at] >= ' ' && row[at] < 0x7f })
	}
	cut := func(size int) ([]number, float64) {
		return s.cut(s.rows, s.table.Rows, size, tally.Map(s.tags, func(tag int) int { return tag - s.taken }))
	}
	best := at
	for next := at + 1; at > 0 && next < min(at+4, s.shortest()) && mayEndNumber(next-1); next++ {
		fields, cost := cut(next)
		if _, minCost := cut(best); cost >= minCost || s.rows[0][next-1] != 0 && fields[len(fields)-1].kind != 'f' {
			continue
		}
		if other := s.elementAt(next, false); other != nil {
			best, take = next, other
		}
	}
	return best, take
}

// header cuts the bytes before each message's text.
func (s *segmenter) header() {
	size := s.table.Rows[0].Header
	for at := range size {
		if take := s.lengthAt(at, true); take != nil {
			s.numbers(at)
			take()
			break
		}
	}
	s.numbers(max(0, min(size-s.taken, s.shortest())))
}

func (s *segmenter) elementAt(at int, listsOnly bool) element {
	if slices.ContainsFunc(s.tags, func(tag int) bool { return tag == s.taken+at }) {
		return nil
	}
	if slices.ContainsFunc(s.tags, func(tag int) bool { return tag > s.taken+at }) { // only a length comes before a tag
		return s.lengthAt(at, false)
	}
	list, sure := s.listAt(at)
	switch text := s.prefixedAt(at); {
	case sure:
		return list
	case listsOnly && text == nil:
		return nil
	case listsOnly && !s.explainsSizes(at):
		return nil
	case text != nil:
		return text
	}
	if take := s.lengthAt(at, false); take != nil {
		return take
	} else if list != nil {
		return list
	}
	return s.textAt(at)
}

// explainsSizes reports whether the rows are of one size but for the string at a place.
func (s *segmenter) explainsSizes(at int) bool {
	p, _ := s.stringAt(s.rows, at)
	_, share := tally.Commonest(s.rows, func(row []byte) int { _, size := p.read(row[at:]); return len(row) - size })
	return share == 1 && !s.sameSize()
}

// integers returns the types that a count or a prefix may have in the byte order.
func (s *segmenter) integers() []model.Integer {
	return tally.Filter(model.Integers, func(t model.Integer) bool { return t.Size < 2 || t.BigEndian == s.bigEndian })
}

// lengthAt finds a number that gives the size of the rest. With one size throughout, it must give that exactly.
func (s *segmenter) lengthAt(at int, inHeader bool) element {
	if s.measured || s.table.IsList() || s.taken+at > maxTagOffset {
		return nil
	}
	for _, integer := range model.Integers {
		// more is by how much it passes the size of the rest.
		more := func(row []byte) int {
			value, width := integer.Read(row[at:])
			if width == 0 || value > 1<<24 {
				return 1 << 24
			}
			return int(value) - (len(row) - at - width)
		}
		extra, whole := more(s.rows[0]), s.taken+at+integer.Size
		overlaps := slices.ContainsFunc(s.tags, func(tag int) bool { return tag >= s.taken+at && tag < whole })
		if overlaps || extra < -maxTagOffset || extra > maxTagOffset || !tally.All(s.rows, func(row []byte) bool { return more(row) == extra }) {
			continue
		}
		if exact := extra == 0 || extra == whole && integer.Size > 0; s.sameSize() && (!exact || len(s.rows[0]) == at+integer.Size || !inHeader && (len(s.rows[0])-at < 8 && integer.Size < 2 || s.taken+at > 8)) {
			continue
		}
		// A number that never changes may be the size by chance, unless the side's other messages have theirs there.
		if !inHeader && s.sameSize() && tally.Share(tally.Sample(s.side, 100), func(m *model.Message) bool {
			return s.taken+at < len(m.Data) && more(m.Data[s.taken:]) != extra
		}) > 0.1 {
			continue
		}
		// A string that ends the message has a prefix, which may be read as a length from a few bytes before it.
		if !inHeader && extra != 0 && slices.ContainsFunc([]int{1, 2, 3}, func(gap int) bool { return s.prefixedAt(at+gap) != nil }) {
			continue
		}
		of := "rest"
		if extra == whole && integer.Size > 0 {
			of = "all"
		} else if extra != 0 {
			of = fmt.Sprint("rest offset=", -extra)
		}
		return func() {
			s.table.Layout.Write(fmt.Sprintf("{length:%s of=%s} ", integer.Name(), of), "")
			s.measured = true
			s.advance(func(row []byte) int { _, width := integer.Read(row); return width })
		}
	}
	return nil
}

func isPrintable(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}

// prefixed is a string after its length. ended says that the length counts a NUL at its end.
type prefixed struct {
	model.Integer
	ended bool
}

// read returns the text that starts data, and the bytes that it takes, which are 0 if it is none.
func (p prefixed) read(data []byte) (text []byte, size int) {
	length, width := p.Read(data)
	if width == 0 || length > uint64(len(data)-width) {
		return nil, 0
	}
	text, size = data[width:width+int(length)], width+int(length)
	if p.ended {
		var found bool
		text, found = bytes.CutSuffix(text, []byte{0})
		if !found {
			return nil, 0
		}
	}
	return text, size * tally.One(isPrintable(text))
}

// startsWord reports whether data starts with two small letters or digits. A string that they often follow was cut short.
func startsWord(data []byte) bool {
	return len(data) >= 2 && tally.All(data[:2], isWordByte)
}

func isWordByte(c byte) bool { return c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '-' }

// stringAt returns the kind of prefixed string that every row has at a place. Short ones may be there by chance.
func (s *segmenter) stringAt(rows [][]byte, at int) (prefixed, bool) {
	for _, integer := range s.integers() {
		for _, p := range []prefixed{{integer, false}, {integer, true}} {
			longest, cutShort := 0, 0
			if tally.All(rows, func(row []byte) bool {
				text, size := p.read(row[min(at, len(row)):])
				longest, cutShort = max(longest, len(text)), cutShort+tally.One(size > 0 && startsWord(row[at+size:]))
				return size > 0
			}) && longest >= 3 && cutShort*5 < len(rows)*2 {
				return p, true
			}
		}
	}
	return prefixed{}, false
}

func (s *segmenter) prefixedAt(at int) element {
	p, found := s.stringAt(s.rows, at)
	if !found {
		return nil
	}
	return func() {
		s.noteVariable()
		length := s.typeName(p.Name())
		if p.ended {
			length += "+nul"
		}
		s.addText("text len="+length, p.read)
	}
}

// textAt finds text with no prefix: to the end, to a NUL, or in a field of a fixed size.
func (s *segmenter) textAt(at int) element {
	const minFixed = 8
	run := func(row []byte) []byte {
		end := slices.IndexFunc(row, func(c byte) bool { return c < ' ' || c == 0x7f })
		if end >= 0 {
			row = row[:end]
		}
		for !utf8.Valid(row) && len(row) > 0 && len(row) < maxStudied {
			row = row[:len(row)-1]
		}
		return row
	}
	shortest, longest, toEnd, toNUL := maxStudied, 0, true, true
	// The free places of an array have no text.
	used := tally.Filter(s.rows, func(row []byte) bool {
		return !s.table.IsList() || len(row) < at+minFixed || len(bytes.Trim(row[at:at+minFixed], "\x00")) > 0
	})
	for _, row := range used {
		text := run(row[at:])
		// The top of a float is printable too, but seldom a word.
		if len(text) < 2 || !isPrintable(text) || len(text) <= 4 && text[0] == '@' {
			return nil
		}
		shortest, longest = min(shortest, len(text)), max(longest, len(text))
		toEnd, toNUL = toEnd && at+len(text) == len(row), toNUL && byteAt(row, at+len(text)) == 0
	}
	width := longest
	// In rows of several sizes, a field is of a fixed size only if zeros fill it.
	filled := max(longest, shortest+4)
	isFixed := s.sameSize() || tally.All(s.rows, func(row []byte) bool {
		return at+filled <= len(row) && len(bytes.TrimRight(row[at:at+filled], "\x00")) == len(run(row[at:]))
	})
	for toNUL && isFixed && tally.All(s.rows, func(row []byte) bool { return byteAt(row, at+width) == 0 }) {
		width++
	}
	if toNUL && width > longest+1 {
		width = s.textWidth(at, longest+1, width)
	}
	fixed := func(width int) element {
		return func() {
			s.addText(fmt.Sprint("text len=", width), func(row []byte) ([]byte, int) { return run(row[:width]), width })
		}
	}
	switch {
	case longest < 3 || s.sameSize() && longest <= 4 && len(s.rows) > 20 && !toEnd:
	case len(used) < len(s.rows) && (!toNUL || !isFixed || width <= shortest+1):
	case toEnd && s.table.IsList():
		return fixed(shortest)
	case toEnd:
		return func() { s.addText("text", func(row []byte) ([]byte, int) { return row, len(row) }) }
	case toNUL && isFixed && width > shortest+1:
		return fixed(width)
	case toNUL:
		return func() {
			s.addText("text len=nul", func(row []byte) ([]byte, int) { return run(row), len(run(row)) + 1 })
		}
	case shortest >= minFixed:
		return fixed(shortest)
	}
	return nil
}

// textWidth returns the size of a field of text that zeros fill. The number after it may start with zeros too.
func (s *segmenter) textWidth(at, low, high int) (best int) {
	const compared = 24
	end, minCost := min(s.shortest()-at, high+compared), math.Inf(1)
	if end == high {
		return high
	}
	for width := high; width >= max(low, high-8); width-- {
		_, cost := s.cut(tally.Map(s.rows, func(row []byte) []byte { return row[at+width:] }), s.table.Rows, end-width, nil)
		cost += 2 * float64(tally.One(width%4 != 0)+tally.One(width%8 != 0 && width%10 != 0))
		if cost < minCost {
			best, minCost = width, cost
		}
	}
	return best
}

func (s *segmenter) addText(kind string, read func(row []byte) (text []byte, size int)) {
	values := tally.Map(s.rows, func(row []byte) model.Value {
		text, _ := read(row)
		return model.Value{Text: string(text)}
	})
	s.add(model.Column{Type: kind, Values: values})
	s.cost += fieldCost
	s.advance(func(row []byte) int { _, size := read(row); return size })
}

func (s *segmenter) addBytes(kind string, size func(row []byte) int) {
	s.add(model.Column{Type: kind, Values: tally.Map(s.rows, func(row []byte) model.Value { return model.Value{Text: hex.EncodeToString(row[:size(row)])} })})
	s.advance(size)
}

func (s *segmenter) add(c model.Column) {
	c.Run = c.Type
	s.table.Add(c)
	s.table.Layout.Write(" ", " ")
}
