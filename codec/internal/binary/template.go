// Package binary is the format of messages that are bytes in a fixed order, as .NET's BinaryWriter and Python's
// struct write them. A template is a list of parts, and each part shows by itself how many bytes it takes.
package binary

import (
	"errors"
	"fmt"
	"slices"

	"github.com/scrimwire/scrimwire/codec/format"
)

// Template is a [format.Template] of bytes.
type Template struct {
	Parts []*Part

	shape format.Shape
	// group is the part that Append writes once and Extend adds to: the first Repeat, or Nested with a group.
	group *Part
	// row is set if that is the only one, and can be read the quick way.
	row *row
	// framed says that the template has a Length outside its groups and conditions.
	framed bool
}

// MinBytes returns the least that one occurrence of a Repeat takes.
func (p *Part) MinBytes() int { return p.minBytes }

// Kind tells what a part is, and which of its members are set.
type Kind uint8

// The kinds of part.
const (
	Literal Kind = iota // Bytes
	Scalar              // Field, Number, Steps, Offset and Measures: a number, a boolean or an enum
	String              // Field, Size and Chars: text, or bytes if the field is Hex
	Nested              // Inner and Size
	Repeat              // Body and Size, which counts occurrences
	If                  // Condition, Body and Else
	Length              // Number, Offset, Whole and Body, which is all that follows it in its template or block
	Bits                // Number and Body, whose parts are Scalars with a Shift
)

// Part is one piece of a template.
type Part struct {
	Kind   Kind
	Bytes  []byte
	Field  *format.Field
	Number *Number
	// A Scalar's value is its number divided by Steps, plus Offset. A Length is its number plus Offset.
	Steps, Offset float64
	// Shift is how many bits of its Bits lie below a Scalar.
	Shift int
	// Measures is the later part whose size or count this Scalar gives, or nil. It is worked out on writing.
	Measures *Part
	Size     Size
	// Chars is the type of each character of text, or nil for plain UTF-8. One of 16 bits is UTF-16; any other holds a byte of UTF-8.
	Chars     *Number
	Inner     *format.Inner
	Condition Condition
	// Whole says that a Length also counts itself and all before it, in its message or occurrence.
	Whole      bool
	Body, Else []*Part

	// fields lists those of a Repeat, and minBytes is the least that one occurrence takes.
	fields   []*format.Field
	minBytes int
	// enum holds the numbers of an enum's values.
	enum *enum
}

// Size is how the end of a part is found. With nothing set, the part takes all that is left.
type Size struct {
	// Prefix is a number before the part, and From an earlier Scalar, that gives its size.
	Prefix *Number
	From   *Part
	// Fixed is a size that never changes. Text is filled up with NULs.
	Fixed int
	// Unit is how many bytes each unit of those sizes stands for. With Chars, they count characters.
	Unit int
	// Until holds the bytes that end the part. After a Prefix or From, they end text and are counted.
	Until []byte
	// Pad says that zeros follow, up to a multiple of so many bytes.
	Pad int
}

// Counted reports whether a number gives the size.
func (s *Size) Counted() bool { return s.Prefix != nil || s.From != nil || s.Fixed > 0 }

// Open reports whether the part takes all that is left.
func (s *Size) Open() bool { return !s.Counted() && s.Until == nil }

// Condition holds if an earlier Scalar's whole number, with only the bits of Mask, is Value; or, with Not, if it is not.
// An enum counts as its number on the wire.
type Condition struct {
	Part        *Part
	Mask, Value uint64
	Not         bool
}

func (c *Condition) holds(bits uint64) bool { return bits&c.Mask == c.Value != c.Not }

// enum holds the wire numbers of an enum's values, and the way back.
type enum struct {
	numbers []uint64
	indexes map[uint64]int
}

// Finish implements [format.Template].
func (t *Template) Finish() (format.Shape, error) {
	open, err := t.finish(t.Parts, nil)
	if err != nil {
		return t.shape, err
	}
	if len(t.Parts) > 0 && t.Parts[0].Kind == Literal {
		t.shape.Tag = t.Parts[0].Bytes
	}
	t.framed = slices.ContainsFunc(t.Parts, func(p *Part) bool { return p.Kind == Length })
	t.shape.Open = open
	t.shape.Sized = minBytes(t.Parts) > 0 || t.row != nil && t.row.size > 1
	if t.shape.LiteralBytes == 0 && !t.shape.Sized && (len(t.shape.Fields) != 1 || t.shape.Repeats) {
		return t.shape, format.ErrNoLiteral
	}
	return t.shape, nil
}

// finish adds parts to the template's shape, and reports whether they take all that is left. group is the one that they are in, if any.
func (t *Template) finish(parts []*Part, group *Part) (open bool, err error) {
	optional := false
	for _, p := range parts {
		isOptional := p.Field != nil && p.Field.Optional
		switch {
		case open:
			return false, errors.New(`nothing can follow what takes all that is left; give that a "len=" or a "count="`)
		case optional && !isOptional:
			return false, errors.New("a field may be missing only at the end; make what follows it optional too")
		}
		optional = isOptional
		open, err = t.finishPart(p, group)
		if err != nil {
			return false, err
		}
	}
	return open || optional, nil
}

func (t *Template) finishPart(p, group *Part) (open bool, err error) {
	switch p.Kind {
	case Literal:
		t.shape.LiteralBytes += len(p.Bytes)
	case Scalar, String:
		p.Field.Repeated = group != nil
		t.shape.Fields = append(t.shape.Fields, p.Field)
		return p.Kind == String && p.Size.Open(), nil
	case Nested:
		if err := p.Inner.Finish(&t.shape, group != nil); err != nil {
			return false, err
		}
		if p.Inner.Repeats {
			t.noteGroup(p)
		}
		return p.Size.Open() && p.Inner.Open, nil
	case Repeat:
		return p.Size.Open(), t.finishGroup(p, group)
	case If:
		open, err = t.finish(p.Body, group)
		if err != nil {
			return false, err
		}
		otherOpen, err := t.finish(p.Else, group)
		return open || otherOpen, err
	case Length, Bits:
		_, err = t.finish(p.Body, group)
	}
	return false, err
}

func (t *Template) finishGroup(p, outer *Part) error {
	if outer != nil {
		return fmt.Errorf(`%w; take the inner list as bytes, as in {items:bytes len=u8 unit=4}`, format.ErrNestedGroup)
	}
	first := len(t.shape.Fields)
	open, err := t.finish(p.Body, p)
	if err != nil {
		return err
	}
	p.fields, p.minBytes = slices.Clone(t.shape.Fields[first:]), minBytes(p.Body)
	if open || p.minBytes == 0 || len(p.fields) == 0 {
		return errors.New("each occurrence of a {repeat} needs a field, at least one byte, and an end that can be told")
	}
	if p.Size.Fixed*p.minBytes > maxFixedBytes {
		return fmt.Errorf("a {repeat} with a fixed count takes at most %d bytes", maxFixedBytes)
	}
	for _, field := range p.fields {
		field.Repeated = true
	}
	t.shape.Repeats = true
	t.noteGroup(p)
	return nil
}

func (t *Template) noteGroup(p *Part) {
	t.row = nil
	if t.group == nil {
		t.group, t.row = p, rowOf(p)
	}
}

// minBytes returns the least that some parts take.
func minBytes(parts []*Part) int {
	total := 0
	for _, p := range parts {
		switch {
		case p.Field != nil && p.Field.Optional:
		case p.Kind == If:
			total += min(minBytes(p.Body), minBytes(p.Else))
		case p.Kind == Length:
			total += max(1, p.Number.Size()) + minBytes(p.Body)
		case p.Number != nil:
			total += max(1, p.Number.Size())
		case p.Size.Prefix != nil:
			total += max(1, p.Size.Prefix.Size())
		case p.Kind == Repeat && p.Size.Fixed > 0:
			total += p.Size.Fixed * minBytes(p.Body)
		case p.Size.Counted():
			total += p.Size.Fixed * p.Size.Unit
		case p.Kind == Nested && p.Size.Open():
			total += min(1, p.Inner.LiteralBytes)
		default:
			total += len(p.Bytes) + len(p.Size.Until)
		}
	}
	return total
}
