package binary

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/codec/format"
)

// parser reads the text of one template into parts.
type parser struct {
	format  *Format
	text    string
	declare format.Declare
	// earlier lists the Scalars that a condition or a size may name.
	earlier []*Part
	// closer is the directive that ended the last block: "end" or "else".
	closer string
	// bits is the {bits} that is being read, or nil.
	bits *Part
}

// block reads parts up to the end of the text or, if an opener is given, up to its {end} or {else}.
func (p *parser) block(opener string) ([]*Part, error) {
	var parts []*Part
	for {
		literal, after, found := strings.Cut(p.text, "{")
		data, err := parseHex(literal)
		if err != nil {
			return nil, err
		}
		if len(data) > 0 {
			parts = append(parts, &Part{Kind: Literal, Bytes: data})
		}
		if !found && opener != "" {
			return nil, fmt.Errorf("{%s} has no {end}", opener)
		}
		if !found {
			return parts, nil
		}
		directive, rest, closed := strings.Cut(after, "}")
		if !closed || strings.Contains(directive, "{") {
			return nil, errors.New(`a "{" is never closed`)
		}
		p.text, directive = rest, strings.Join(strings.Fields(directive), " ")
		if directive == "end" && opener != "" || directive == "else" && opener == "if" {
			p.closer = directive
			return parts, nil
		}
		part, err := p.directive(directive)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		if part.Kind == Length {
			part.Body, err = p.block(opener)
			limitStrings(part)
			return parts, err
		}
	}
}

func parseHex(text string) ([]byte, error) {
	var data []byte
	for word := range strings.FieldsSeq(text) {
		decoded, err := hex.DecodeString(strings.TrimPrefix(word, "0x"))
		if err != nil {
			return nil, fmt.Errorf(`%q is not hex; write two digits a byte, as in "01 ff", and put text in {text}…{end}`, word)
		}
		data = append(data, decoded...)
	}
	return data, nil
}

// directive reads what stands in braces, with its block if it has one.
func (p *parser) directive(directive string) (*Part, error) {
	if strings.Contains(directive, ":") {
		part, err := p.field(directive)
		if err != nil {
			return nil, fmt.Errorf("{%s}: %w", directive, err)
		}
		return part, nil
	}
	word, rest, _ := strings.Cut(directive, " ")
	switch {
	case word == "end" || word == "else":
		return nil, fmt.Errorf("{%s} has nothing before it to close", word)
	case word == "if":
		return p.conditional(rest)
	case word != "repeat" && word != "bits" && p.format.inner[word] == nil:
		return nil, fmt.Errorf("{%s} needs a type, as in {%s:u16} or {%[2]s:text len=u8}", directive, word)
	}
	o, err := parseOptions(rest)
	part := new(Part)
	switch {
	case err != nil:
	case word == "repeat":
		err = p.repeat(part, o)
	case word == "bits":
		err = p.bitFields(part, o)
	default:
		part.Kind = Nested
		err = cmp.Or(p.size(part, o), o.done("len and pad"))
		if err == nil {
			part.Inner, p.text, err = p.format.inner.Parse(word, p.text, p.declare)
			return part, err
		}
	}
	if err != nil {
		return nil, fmt.Errorf("{%s}: %w", directive, err)
	}
	return part, nil
}

func (p *parser) repeat(part *Part, o options) error {
	part.Kind, part.Size.Unit = Repeat, 1
	count, until := o.take("count"), o.take("until")
	var err error
	switch {
	case count != "" && until != "":
		err = errors.New("give count or until, not both")
	case count != "" && count[0] >= '0' && count[0] <= '9':
		part.Size.Fixed, err = options{"count": count}.takeSize("count")
	case count != "":
		err = p.counter(part, count)
	case until != "":
		part.Size.Until, err = parseHex(until)
	}
	if err := cmp.Or(err, o.done("count and until")); err != nil {
		return err
	}
	outside := len(p.earlier)
	part.Body, err = p.block("repeat")
	p.earlier = p.earlier[:outside]
	return err
}

// counter sets what gives a part's size: an earlier field of that name, or else a prefix of that type.
func (p *parser) counter(part *Part, name string) error {
	from := p.named(name)
	if from == nil {
		n, err := p.format.wholeNumber(name)
		if err != nil {
			return fmt.Errorf("%w, or the name of an earlier field", err)
		}
		part.Size.Prefix = n
		return nil
	}
	if from.Measures != nil || !from.Field.Numeric() || from.Field.Type == format.Float {
		return fmt.Errorf("{%s} must be a plain whole number that gives no other size", name)
	}
	part.Size.From, from.Measures = from, part
	return nil
}

// named returns the last earlier Scalar of a name, or nil.
func (p *parser) named(name string) *Part {
	for _, part := range slices.Backward(p.earlier) {
		if strings.EqualFold(part.Field.Name, name) {
			return part
		}
	}
	return nil
}

var condition = regexp.MustCompile(`^(\w+) ?(?:& ?(\w+))? ?(?:([=!])= ?(-?\w+))?$`)

func (p *parser) conditional(text string) (*Part, error) {
	words := condition.FindStringSubmatch(text)
	if words == nil {
		return nil, fmt.Errorf("{if %s} is no condition; write {if alive}, {if flags & 4}, {if kind == 2} or {if kind != 2}", text)
	}
	c := Condition{Part: p.named(words[1]), Mask: math.MaxUint64, Not: words[3] != "="}
	if c.Part == nil || c.Part.Field.Type == format.Float {
		return nil, fmt.Errorf("{if %s}: %s is no earlier whole number, boolean or enum", text, words[1])
	}
	var maskErr, valueErr error
	if words[2] != "" {
		c.Mask, maskErr = parseBits(words[2])
	}
	if words[4] != "" {
		c.Value, valueErr = c.Part.constant(words[4])
	}
	if err := cmp.Or(maskErr, valueErr); err != nil {
		return nil, fmt.Errorf("{if %s}: %w", text, err)
	}
	part := &Part{Kind: If, Condition: c}
	var err error
	part.Body, err = p.block("if")
	if err == nil && p.closer == "else" {
		part.Else, err = p.block("else")
	}
	return part, err
}

// constant returns the wire number of a value that a condition compares a Scalar with.
func (p *Part) constant(text string) (uint64, error) {
	if v, cause := p.Field.Parse([]byte(text)); cause == 0 {
		return p.bitsOf(v), nil
	}
	return parseBits(text)
}

// parseBits reads a whole number in decimal, or in hex after "0x".
func parseBits(text string) (uint64, error) {
	digits, negative := strings.CutPrefix(text, "-")
	digits, isHex := strings.CutPrefix(strings.ToLower(digits), "0x")
	base := 10
	if isHex {
		base = 16
	}
	bits, err := strconv.ParseUint(digits, base, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	if negative {
		bits = -bits
	}
	return bits, nil
}

// bitFields reads the fields that share one number.
func (p *parser) bitFields(part *Part, o options) error {
	as, first := o.take("as"), cmp.Or(o.take("first"), "low")
	if as == "" || first != "low" && first != "high" || p.bits != nil {
		return errors.New("write {bits as=u8}, or {bits as=u8 first=high}, and only fields in it")
	}
	n, err := p.format.wholeNumber(as)
	if err := cmp.Or(err, o.done("as and first")); err != nil {
		return err
	}
	part.Kind, part.Number, p.bits = Bits, n, part
	part.Body, err = p.block("bits")
	p.bits = nil
	used, width := 0, n.widest().Bits
	for _, inner := range part.Body {
		if inner.Kind != Scalar || inner.Field.Optional {
			return errors.New("it may hold only numbers, booleans and enums, none of them optional")
		}
		inner.Shift = used
		used += inner.Number.Bits
		if first == "high" {
			inner.Shift = width - used
		}
	}
	if used > width {
		return fmt.Errorf("its fields take %d bits, and it has %d", used, width)
	}
	return err
}
