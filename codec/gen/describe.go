package gen

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/format"
	"github.com/scrimwire/scrimwire/codec/internal/binary"
	"github.com/scrimwire/scrimwire/codec/internal/json"
	"github.com/scrimwire/scrimwire/codec/internal/text"
)

// describer turns one compiled template into parts. Only it, and the search for tags, know the formats' own types.
type describer struct {
	*model
	// slots gives each field's place among the members of its struct.
	slots map[codec.Slot]int
	// scalars holds the binary numbers so far, which a size or a condition may refer to.
	scalars map[*binary.Part]*part
	groups  int
	// inCondition counts the {if}s around the current part, and conditional holds the fields that were in one.
	inCondition int
	conditional map[codec.Slot]bool
	err         error
}

func (m *model) newDescriber(members []*member) *describer {
	d := &describer{model: m, slots: map[codec.Slot]int{}, scalars: map[*binary.Part]*part{}, conditional: map[codec.Slot]bool{}}
	for i, field := range members {
		d.slots[field.Slot] = i
	}
	return d
}

// conditionalFields returns the fields that a message may lack though they are not optional: those in an {if}, and
// those in one of several groups.
func conditionalFields(t *codec.Template) map[codec.Slot]bool {
	d := (&model{table: newTable()}).newDescriber(nil)
	d.template(t.Layout, nil)
	for _, f := range t.Uses() {
		d.conditional[f.Slot] = d.conditional[f.Slot] || f.Repeated && d.groups > 1
	}
	return d.conditional
}

var fieldTypes = map[format.Type]string{
	codec.Text: "Text", codec.Int: "Int", codec.Float: "Float", codec.Bool: "Bool", codec.Byte: "Byte", codec.Enumerated: "Enum",
}

// kindOf returns the kind of part that a whole template is, or "" for a format that no code is generated for.
func kindOf(layout format.Template) string {
	switch layout.(type) {
	case *text.Template:
		return "Text"
	case *json.Template:
		return "Json"
	case *binary.Template:
		return "Binary"
	}
	return ""
}

// formatKind is kindOf for a format.
func formatKind(f format.Format) string {
	switch f.(type) {
	case *json.Format:
		return "Json"
	case *binary.Format:
		return "Binary"
	}
	return "Text"
}

// delimiterOf returns the wire bytes between the messages of a template's format.
func delimiterOf(layout format.Template) string {
	switch t := layout.(type) {
	case *text.Template:
		return string(t.Format().Separator())
	case *json.Template:
		return string(t.Format().Separator())
	}
	return ""
}

func (d *describer) template(layout format.Template, more attributes) *part {
	var own attributes
	switch t := layout.(type) {
	case *text.Template:
		own = d.sequence(&t.Sequence)
		if run := t.CommaRun; run != nil {
			first := slices.IndexFunc(t.Parts, func(p text.Part) bool { return p.Field == run.First })
			own["Run"], own["RunFields"], own["RunCommas"] = own["Body"].([]*part)[first], run.Fields, run.Commas
		}
		groups := d.groups
		own["Extra"], own["Delimiter"], own["Inner"] = t.Extra, t.Format().Delimiter, d.inner(t.Structure)
		d.groups = groups // those of the structure are the same ones again
	case *json.Template:
		own = attributes{"Inner": d.node(t.Root, nil), "Delimiter": string(t.Format().Delimiter)}
	case *binary.Template:
		own = attributes{"Body": d.binaryParts(t.Parts)}
	}
	return d.add(kindOf(layout), own, more)
}

func (d *describer) inner(in *format.Inner) *part {
	if in == nil {
		return nil
	}
	return d.template(in.Template, attributes{"Open": in.Open})
}

func (d *describer) field(f *format.Field) attributes {
	d.conditional[f.Slot] = d.conditional[f.Slot] || d.inCondition > 0
	return attributes{
		"Name": label(f.Name), "Slot": d.slots[f.Slot], "Type": symbol{"FieldType", fieldTypes[f.Type]}, "Enum": d.enumParts[f.Enum],
		"Optional": f.Optional, "Position": f.Position, "Repeated": f.Repeated, "Hex": f.Hex, "MaxBytes": f.MaxBytes,
	}
}

// group marks the first group of a template, which is the only one that is written.
func (d *describer) group() attributes {
	d.groups++
	return attributes{"First": d.groups == 1}
}

func (d *describer) sequence(s *text.Sequence) attributes {
	var body []*part
	for _, p := range s.Parts {
		lead := attributes{"Lead": p.Lead, "Kept": p.Lead[:p.Keep]}
		switch f := p.Field; {
		case f == nil:
			body = append(body, d.add("Group", lead, d.group(), d.sequence(&p.Group.Sequence), attributes{"Sep": p.Group.Sep, "Until": p.Group.Until}))
		case f.Inner != nil:
			body = append(body, d.add("Nested", lead, attributes{"Inner": d.inner(f.Inner)}))
		default:
			spelling := attributes{"Ends": f.Ends, "Quoted": f.Quoted, "Decimals": f.Decimals, "DecimalComma": f.DecimalComma}
			body = append(body, d.add("Field", lead, d.field(&f.Field), spelling))
		}
	}
	return attributes{"Body": body, "Tail": s.Tail, "Trailing": s.Trailing}
}

func (d *describer) node(n *json.Node, key *part) *part {
	own := attributes{"Key": key, "Quoted": n.Quoted}
	switch n.Kind {
	case json.Literal:
		own["Lead"], own["Content"] = n.Source, n.Text
		if number, err := strconv.ParseFloat(n.Source, 64); err == nil && math.Abs(number) < 1<<53 {
			own["Type"], own["Offset"] = symbol{"FieldType", "Float"}, number
		}
		return d.add("Literal", own)
	case json.Value:
		return d.add("Field", own, d.field(n.Field), attributes{"Decimals": n.Field.Decimals})
	case json.Nested:
		return d.add("Nested", own, attributes{"Inner": d.inner(n.Inner)})
	case json.Object, json.Array:
	}
	own["Optional"] = n.MayLack
	body := d.jsonMembers(n.Members[:n.GroupAt])
	if n.Group != nil {
		own["Group"], own["GroupAt"] = d.add("Group", d.group(), attributes{"Body": d.jsonMembers(n.Group)}), n.GroupAt
	}
	own["Body"] = append(body, d.jsonMembers(n.Members[n.GroupAt:])...)
	if n.Kind == json.Object {
		return d.add("Object", own)
	}
	return d.add("Array", own)
}

func (d *describer) jsonMembers(members []json.Member) []*part {
	var parts []*part
	for _, m := range members {
		var key *part
		if m.Key != nil {
			key = d.node(m.Key, nil)
		}
		parts = append(parts, d.node(m.Value, key))
	}
	return parts
}

func (d *describer) binaryParts(sources []*binary.Part) []*part {
	parts := make([]*part, len(sources))
	for i, p := range sources {
		parts[i] = d.binaryPart(p)
	}
	return parts
}

func (d *describer) binaryPart(p *binary.Part) *part {
	s := &p.Size
	own := attributes{
		"Number": d.number(p.Number), "Offset": p.Offset, "Chars": d.number(p.Chars),
		"Prefix": d.number(s.Prefix), "From": d.scalars[s.From], "Fixed": s.Fixed, "Unit": s.Unit, "Until": string(s.Until), "Pad": s.Pad,
	}
	switch p.Kind {
	case binary.Literal:
		return d.add("Literal", attributes{"Lead": string(p.Bytes)})
	case binary.Scalar:
		d.scalars[p] = d.add("Scalar", own, d.field(p.Field), attributes{"Steps": p.Steps, "Shift": p.Shift})
		return d.scalars[p]
	case binary.String:
		return d.add("String", own, d.field(p.Field))
	case binary.Nested:
		return d.add("Nested", own, attributes{"Inner": d.inner(p.Inner)})
	case binary.Repeat:
		own["Unit"] = max(1, min(s.Fixed, 1)*p.MinBytes()) // the bytes of an array's free place
		return d.add("Group", own, d.group(), attributes{"Body": d.binaryParts(p.Body)})
	case binary.If:
		c := p.Condition
		d.inCondition++
		defer func() { d.inCondition-- }()
		return d.add("If", attributes{
			"Tested": d.scalars[c.Part], "Mask": int64(c.Mask), "Wanted": int64(c.Value), "Not": c.Not,
			"Body": d.binaryParts(p.Body), "Else": d.binaryParts(p.Else),
		})
	case binary.Length:
		return d.add("Length", own, attributes{"Whole": p.Whole, "Body": d.binaryParts(p.Body)})
	case binary.Bits:
		return d.add("Bits", own, attributes{"Body": d.binaryParts(p.Body)})
	}
	d.err = fmt.Errorf("has a kind of part (%d) that no code is generated for", p.Kind)
	return nil
}

var codings = [...]string{binary.Unsigned: "Unsigned", binary.Signed: "Signed", binary.Float: "Float", binary.Varint: "Varint", binary.Zigzag: "Zigzag"}

// number returns the part for a type of number, which all its uses share.
func (d *describer) number(n *binary.Number) *part {
	if n == nil {
		return nil
	}
	var escapes []*part
	var marks []byte
	key := fmt.Sprint(n.Coding, n.Bits, n.BigEndian)
	for _, escape := range n.Escapes {
		wider := d.number(escape.Number)
		escapes = append(escapes, wider)
		marks = append(marks, escape.Mark)
		key = fmt.Sprint(key, "/", escape.Mark, wider.Index)
	}
	if d.numbers[key] == nil {
		d.numbers[key] = d.add(codings[n.Coding], attributes{"Bits": n.Bits, "BigEndian": n.BigEndian, "Body": escapes, "Marks": string(marks)})
	}
	return d.numbers[key]
}
