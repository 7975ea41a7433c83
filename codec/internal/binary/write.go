package binary

import (
	"bytes"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/scrimwire/scrimwire/codec/format"
)

// writer writes one message. To extend a message it writes it anew, and takes the earlier occurrences from the old
// one. Up to the group the two differ only in their counts and lengths, so it reads the old one as it goes.
type writer struct {
	record *format.Record
	group  *Part
	// start is where the message or the current occurrence starts.
	start int
	// tooLong says that a count or a length could not hold its value.
	tooLong bool

	// old is the rest of the message that is being extended, less what follows its group. It is nil once that is copied.
	old []byte
	// count is how many occurrences the group has.
	count uint64
	// groupEnd is where what follows the group's occurrences starts.
	groupEnd int
}

// Append implements [format.Template]. It writes nothing if a length can't hold the message.
func (t *Template) Append(dst []byte, r *format.Record) []byte {
	w := writer{record: r, group: t.group, start: len(dst), count: 1}
	if r.Empty {
		w.count = 0
	}
	message := w.parts(dst, t.Parts)
	if w.tooLong {
		return message[:len(dst)]
	}
	return message
}

// Extend implements [format.Template]. It writes a message of one occurrence first, to learn how much follows the group.
func (t *Template) Extend(message []byte, r *format.Record) []byte {
	end := len(message)
	w := writer{record: r, group: t.group, start: end, count: 1}
	buffer := w.parts(message, t.Parts)
	tail := len(buffer) - w.groupEnd
	if t.group.Kind == Nested && !t.group.Size.Open() { // its own size tells where it ends
		tail = 0
	}
	if w.tooLong || w.groupEnd == 0 || tail > end {
		return buffer[:end]
	}
	w = writer{record: r, group: t.group, start: end, count: 1, old: buffer[:end-tail]}
	buffer = w.parts(buffer[:end], t.Parts)
	if w.tooLong {
		return buffer[:end]
	}
	return append(buffer[:0], buffer[end:]...)
}

// takeOld passes a number of the old message, and returns it.
func (w *writer) takeOld(n *Number) uint64 {
	bits, next := n.read(w.old, 0)
	if next > 0 {
		w.old = w.old[next:]
	}
	return bits
}

func (w *writer) parts(dst []byte, parts []*Part) []byte {
	for i, p := range parts {
		if p.Field != nil && p.Field.Optional && !slices.ContainsFunc(parts[i:], w.has) {
			break
		}
		before := len(dst)
		switch p.Kind {
		case Literal:
			dst = append(dst, p.Bytes...)
		case Scalar, Bits:
			dst = w.scalar(dst, p)
			continue
		case String, Nested:
			dst = w.sized(dst, p)
		case Repeat:
			dst = w.repeat(dst, p)
		case If:
			dst = w.parts(dst, p.branch(w.bits(dst, p.Condition.Part)))
			continue
		case Length:
			dst = w.length(dst, p)
			continue
		}
		w.old = w.old[min(len(w.old), len(dst)-before):]
	}
	return dst
}

func (w *writer) has(p *Part) bool { return w.record.Has(p.Field.Slot) || p.Field.Default != nil }

func (w *writer) scalar(dst []byte, p *Part) []byte {
	var old, bits uint64
	if w.old != nil {
		old = w.takeOld(p.Number)
	}
	if p.Kind == Scalar {
		w.countFrom(p, old)
		return p.Number.append(dst, w.bits(dst, p))
	}
	for _, inner := range p.Body {
		mask := uint64(math.MaxUint64) >> (64 - inner.Number.Bits)
		w.countFrom(inner, old>>inner.Shift&mask)
		bits |= w.bits(dst, inner) & mask << inner.Shift
	}
	return p.Number.append(dst, p.Number.widest().cut(bits))
}

// countFrom takes the number of occurrences from a Scalar of the old message, if that is the group's count.
func (w *writer) countFrom(p *Part, old uint64) {
	if w.old != nil && p.Measures == w.group {
		w.count = old + 1
	}
}

// bits returns a Scalar's number on the wire. It may use the room after dst.
func (w *writer) bits(dst []byte, p *Part) uint64 {
	r, f := w.record, p.Field
	switch {
	case p.Measures != nil && p.Measures.Kind == Repeat:
		return w.fit(w.occurrences(p.Measures), p.Number)
	case p.Measures != nil:
		_, units := w.content(dst, p.Measures)
		w.tooLong = w.tooLong || w.old != nil && p.Measures == w.group // it can't be known before the group is reached
		return w.fit(uint64(units), p.Number)
	case r.Has(f.Slot) && !r.IsText(f.Slot):
		return p.bitsOf(r.Values[f.Slot])
	case r.Has(f.Slot):
		v, _ := f.Parse(r.Text(f.Slot))
		return p.bitsOf(v)
	case f.Default != nil:
		v, _ := f.Parse(f.Default)
		return p.bitsOf(v)
	}
	return p.bitsOf(format.Value{})
}

// bitsOf returns the number that stands for a value on the wire. A coordinate or a fraction that is out of range
// stops at its end. Any other whole number keeps its low bits, as a counter does.
func (p *Part) bitsOf(v format.Value) uint64 {
	f := p.Field
	number := v.Number
	if math.IsNaN(number) {
		number = 0
	}
	switch {
	case f.Type == format.Bool && number != 0:
		return 1
	case f.Type == format.Bool:
		return 0
	case f.Type == format.Enumerated && number >= 0 && number < float64(len(p.enum.numbers)):
		return p.enum.numbers[int(number)]
	case f.Type == format.Enumerated:
		return uint64(v.Whole)
	case p.Number.Coding == Float:
		return p.Number.floatBits(max(f.Low, min(number, f.High)))
	case v.Form == format.Whole && !f.Fractional():
		return p.Number.widest().cut(uint64(v.Whole))
	}
	steps := math.Round((number - p.Offset) * p.Steps)
	switch low, high := p.Number.limits(); {
	case steps <= float64(low):
		return uint64(low)
	case steps >= float64(high):
		return high
	case steps < 0:
		return uint64(int64(steps))
	}
	return uint64(steps)
}

// fit returns a count or a length, and notes if its number can't hold it.
func (w *writer) fit(size uint64, n *Number) uint64 {
	if _, high := n.limits(); size > high {
		w.tooLong = true
	}
	return size
}

// occurrences returns how many a Repeat gets. Only the first group has any.
func (w *writer) occurrences(p *Part) uint64 {
	if p != w.group {
		return 0
	}
	return w.count
}

func (w *writer) repeat(dst []byte, p *Part) []byte {
	if p.Size.Fixed > 0 {
		return w.array(dst, p)
	}
	extends := p == w.group && w.old != nil
	if prefix := p.Size.Prefix; prefix != nil {
		if extends {
			w.count = w.takeOld(prefix) + 1
		}
		dst = prefix.append(dst, w.fit(w.occurrences(p), prefix))
	}
	if extends {
		dst, w.old = append(dst, w.old...), nil
	}
	if w.occurrences(p) > 0 {
		outerStart := w.start
		w.start = len(dst)
		dst = w.parts(dst, p.Body)
		w.start, w.groupEnd = outerStart, len(dst)
	}
	return append(dst, p.Size.Until...)
}

// array writes a Repeat with a fixed count, in which zeros fill the free places. A further occurrence takes the
// first of those, if all places are of one size.
func (w *writer) array(dst []byte, p *Part) []byte {
	taken := 0
	if p == w.group && w.old != nil {
		taken = max(1, (len(bytes.TrimRight(w.old, "\x00"))+p.minBytes-1)/p.minBytes)
		if taken >= p.Size.Fixed || len(w.old) != p.Size.Fixed*p.minBytes {
			w.tooLong = true
			return dst
		}
		dst, w.old = append(dst, w.old[:taken*p.minBytes]...), nil
	}
	if w.occurrences(p) > 0 {
		outerStart := w.start
		w.start = len(dst)
		dst = w.parts(dst, p.Body)
		w.start, taken = outerStart, taken+1
	}
	dst = append(dst, make([]byte, (p.Size.Fixed-taken)*p.minBytes)...)
	if p == w.group {
		w.groupEnd = len(dst)
	}
	return dst
}

func (w *writer) length(dst []byte, p *Part) []byte {
	if w.old != nil {
		w.takeOld(p.Number)
	}
	at := len(dst)
	dst = w.parts(append(dst, make([]byte, p.Number.Size())...), p.Body)
	size := len(dst) - at - p.Number.Size()
	if p.Whole {
		size = len(dst) - w.start
	}
	return w.putPrefix(dst, at, p.Number, size-int(p.Offset))
}

// putPrefix writes a size at a position, where room has been left if its number has a fixed size.
func (w *writer) putPrefix(dst []byte, at int, n *Number, size int) []byte {
	var room [16]byte
	prefix := n.append(room[:0], w.fit(uint64(size), n))
	if n.Size() == 0 {
		dst = append(dst, prefix...)
		copy(dst[at+len(prefix):], dst[at:])
		if w.groupEnd > at {
			w.groupEnd += len(prefix)
		}
	}
	copy(dst[at:], prefix)
	return dst
}

// sized writes a String or a Nested, with its prefix and its padding.
func (w *writer) sized(dst []byte, p *Part) []byte {
	size, at := &p.Size, len(dst)
	if size.Prefix != nil {
		dst = append(dst, make([]byte, size.Prefix.Size())...)
	}
	start := len(dst)
	dst, units := w.content(dst, p)
	dst = append(dst, make([]byte, size.padding(len(dst)-start))...)
	if size.Prefix != nil {
		dst = w.putPrefix(dst, at, size.Prefix, units)
	}
	return dst
}

// content writes what the size of a String or a Nested counts, and returns that size.
func (w *writer) content(dst []byte, p *Part) (_ []byte, units int) {
	size, start := &p.Size, len(dst)
	switch {
	case p.Chars != nil:
		return w.characters(dst, p)
	case p.Kind == String:
		dst = w.string(dst, p)
	case p == w.group:
		dst = w.innerGroup(dst, p)
	default:
		dst = p.Inner.Append(dst, w.record, false)
	}
	dst = append(dst, size.Until...)
	units = max(size.Fixed, (len(dst)-start+size.Unit-1)/size.Unit)
	w.tooLong = w.tooLong || size.Fixed > 0 && units > size.Fixed
	return append(dst, make([]byte, start+units*size.Unit-len(dst))...), units
}

// innerGroup writes the inner template that has the message's first group.
func (w *writer) innerGroup(dst []byte, p *Part) []byte {
	if w.old == nil || p.Size.From != nil {
		dst = p.Inner.Template.Append(dst, w.record)
		w.groupEnd = len(dst)
		return dst
	}
	var old matcher
	start, end, _ := old.span(p, w.old, 0)
	at := len(dst)
	dst, w.old = append(dst, w.old[start:end]...), nil
	return p.Inner.Extend(dst, at, w.record)
}

// text returns what a String is to hold. A number is spelled in the room that is given.
func (w *writer) text(room []byte, f *format.Field) []byte {
	r := w.record
	switch v := &r.Values[f.Slot]; {
	case !r.Has(f.Slot):
		return f.Default
	case r.IsText(f.Slot):
		return r.Text(f.Slot)
	case v.Form == format.Decimal:
		return strconv.AppendFloat(room, v.Number, 'g', -1, 64)
	default:
		return strconv.AppendInt(room, v.Whole, 10)
	}
}

// string writes text or bytes, cut to what the field holds. A NUL that would end it becomes "_".
func (w *writer) string(dst []byte, p *Part) []byte {
	var room [32]byte
	f, start := p.Field, len(dst)
	text := w.text(room[:0], f)
	if f.Hex && format.IsHex(text) {
		dst, _ = hex.AppendDecode(dst, text)
	} else {
		dst = append(dst, text...)
	}
	if f.MaxBytes > 0 && len(dst)-start > f.MaxBytes {
		end := start + f.MaxBytes
		for !f.Hex && end > start && !utf8.RuneStart(dst[end]) {
			end--
		}
		dst = dst[:end]
	}
	for p.Size.Until != nil || p.Size.Fixed > 0 && !f.Hex {
		nul := bytes.IndexByte(dst[start:], 0)
		if nul < 0 {
			break
		}
		start += nul
		dst[start] = '_'
	}
	return dst
}

// characters is content for text whose characters are numbers. It spells the text after dst first.
func (w *writer) characters(dst []byte, p *Part) (_ []byte, count int) {
	n, size, start := p.Chars, &p.Size, len(dst)
	dst = w.string(dst, p)
	text, maxCount := dst[start:], math.MaxInt
	if size.Counted() {
		maxCount = size.capacity() - len(size.Until)
	}
	for at := 0; at < len(text) && count < maxCount; count++ {
		character, width := rune(text[at]), 1
		if n.Size() == 2 {
			character, width = utf8.DecodeRune(text[at:])
		} else if n.Coding == Signed && n.Bits == 8 {
			character = rune(int8(character)) // as C's char is
		}
		at += width
		if high, low := utf16.EncodeRune(character); high != utf8.RuneError {
			if count+1 == maxCount {
				break
			}
			dst, character = n.append(dst, uint64(high)), low
			count++
		}
		dst = n.append(dst, uint64(character))
	}
	for total := max(size.Fixed, count+len(size.Until)); count < total; count++ {
		dst = n.append(dst, 0)
	}
	return append(dst[:start], dst[start+len(text):]...), count
}
