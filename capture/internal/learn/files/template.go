package files

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/session"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// formatOf returns the format of a layout's message, which must hold both sides' layouts.
func (d draft) formatOf(l *model.Layout) model.Format {
	for other, m := range d.messages {
		if other.Format == model.Binary && m.name == d.messages[l].name {
			return model.Binary
		}
	}
	return d.text
}

// template writes a layout in a format that can hold it. A list of the server's in which nothing has a role is one field, where it can be.
func (d draft) template(l *model.Layout, format model.Format) string {
	var text strings.Builder
	var skipped *model.Table
	parts := d.withoutBlob(l)
	for _, part := range parts {
		switch list := part.List; {
		case list != nil && l.From() == model.FromServer && !d.matters(list):
			if list != skipped {
				fmt.Fprintf(&text, "{%s_list%d%s}", strings.TrimLeft(cmp.Or(model.Identifier(list.Key), "a"), "0123456789"), slices.Index(l.Tables, list),
					strings.Repeat("?", tally.One(list.Key != "" && d.isKnownByTag(l))))
			}
			skipped = list
		case part.Column != nil:
			text.WriteString(d.field(part.Column))
		default:
			text.WriteString(part.Template)
		}
	}
	if len(parts) < len(l.Parts) {
		text.WriteString("{rest:bytes}")
	}
	template := text.String()
	if l.Format == model.Binary {
		template = strings.TrimSpace(template)
	}
	if l.Format != format {
		return "{" + l.Format.String() + "}" + template + "{end}"
	}
	return template
}

// withoutBlob returns a layout's parts, less a long run of fields with no role at the end of a binary message of the server's.
// Those are most likely a map or padding, whose fields were found by chance and would not fit another game.
func (d draft) withoutBlob(l *model.Layout) []model.Part {
	const maxFields = 16
	if l.Format != model.Binary || l.From() != model.FromServer || l.Messages[0].Header > 0 || !d.endsPackets(l) {
		return l.Parts
	}
	kept, inList, listMatters := 0, false, false
	for i, part := range l.Parts {
		c := part.Column
		matters := c != nil && (!d.Plan.Fields.Free(c) || c.Literal != "" && c.Index < 4 || c.Tag)
		switch {
		case strings.HasPrefix(part.Template, "{repeat"):
			inList, listMatters = true, false
		case part.Template == "{end} ":
			inList, kept = false, max(kept, (i+1)*tally.One(listMatters))
		case inList:
			listMatters = listMatters || matters
		case matters:
			kept = i + 2 // and the space after it
		}
	}
	kept = min(kept, len(l.Parts))
	if kept == 0 || tally.Count(l.Parts[kept:], func(p model.Part) bool { return p.Column != nil }) <= maxFields {
		return l.Parts
	}
	return l.Parts[:kept]
}

// endsPackets reports whether nothing follows a layout's messages in their payloads.
func (d draft) endsPackets(l *model.Layout) bool {
	t := d.Transports[l.Messages[0].Route.Via]
	return !t.Unframed && (t.Kind != "udp" || tally.All(tally.Sample(l.Messages, 100), func(m *model.Message) bool {
		return m.Order+1 == len(d.Syntax.All) || d.Syntax.All[m.Order+1].Frame != m.Frame
	}))
}

// matters reports whether a list has a role, or is the only one of a message that is no UPDATE.
func (d draft) matters(list *model.Table) bool {
	if d.Roles.IsEcho(list.Layout) {
		return slices.ContainsFunc(d.Roles.Echoes, func(e roles.Echo) bool { return e.Position.Table() == list })
	}
	return slices.ContainsFunc(d.Roles.Variables, func(v *roles.Variable) bool { return v.Giver != nil && v.Giver.Table == list })
}

func (d draft) field(c *model.Column) string {
	name, kind := d.fields[c].Name, d.kindOf(c)
	if name == "" {
		return c.Literal
	}
	if kind != "" {
		name += ":" + kind
	}
	optional := c.Optional || c.Loose && c.Key != "" && name != "health" && d.Plan.Fields.Free(c) && d.isKnownByTag(c.Layout())
	return "{" + name + strings.Repeat("?", tally.One(optional)) + "}"
}

// isKnownByTag reports whether a layout is JSON of the server's that its tag alone tells from the others. Its members
// with no role may then be missing or null, as they often are in a state of the game that the capture lacks.
func (d draft) isKnownByTag(l *model.Layout) bool {
	return l.From() == model.FromServer && l.Format == model.JSON &&
		slices.ContainsFunc(l.Outer().Columns, func(c *model.Column) bool { return c.Tag && c.Literal != "" }) &&
		!slices.ContainsFunc(d.Layouts.All, func(o *model.Layout) bool {
			return o != l && o.From() == l.From() && strings.HasPrefix(o.Tag+"_", l.Tag+"_")
		})
}

// kindOf returns the type to write after a field's name, or "" where the name implies it.
func (d draft) kindOf(c *model.Column) string {
	field, fits := d.fields[c], c.Whole && max(c.High, -c.Low) < 1e18
	allWhole := func(names ...string) string {
		if tally.All(c.Table.Columns, func(o *model.Column) bool { return o.Whole || !slices.Contains(names, d.fields[o].Name) }) {
			return "int"
		}
		return ""
	}
	switch {
	case field.Steps > 0:
		return fmt.Sprint(c.Type, " steps=", field.Steps)
	case field.Name == roles.GivenPort && c.Type != "":
		return strings.Replace(c.Type, "i16", "u16", 1)
	case c.Type != "" && c.Type != field.Name:
		return c.Type
	}
	switch field.Name {
	case "x", "y", "z":
		return allWhole("x", "y", "z")
	case "yaw":
		return allWhole("x", "y", "z", "yaw")
	case "dx", "dy", "dz":
		return allWhole("dx", "dy", "dz")
	case "qx", "qy", "qz", "qw", "name", "health", "rest":
		return ""
	case "unix_s":
		return strings.Repeat("int", tally.One(fits))
	case "uid", roles.OwnUID, "local", "nonce", "seq", "unix_ms":
		if fits {
			return ""
		} else if c.Numeric && !c.Whole && (!strings.HasSuffix(field.Name, "uid") || c.Low == math.Trunc(c.Low)) {
			return "float"
		}
		return "text"
	}
	switch {
	case c.Loose || strings.HasPrefix(field.Name, "token") || strings.HasPrefix(field.Name, "echo") || field.Name == session.RoomCode:
		return ""
	case fits && (!c.Constant() || c.Low != 0): // a lone 0 may be a fraction at rest
		return "int"
	case c.Numeric && max(c.High, -c.Low) < 1e18:
		return "float"
	}
	return ""
}

// compile returns a dialect of one template, or why there can be none. Only the handshake may have a field with no literal.
func (d draft) compile(l *model.Layout, template string) (*codec.Dialect, error) {
	w := &writer{}
	w.line("version: 1")
	d.templates = nil
	d.writeWireSettings(w, d.formatOf(l))
	w.line("messages: {TRIAL: {server: %s%s}}", quote(template), d.via(l, ", via: %s"))
	if d.inHandshake(l) {
		w.line("join: [{expect: TRIAL}]")
	}
	return codec.Parse(yamlfile.File{Text: []byte(w.String())})
}

func (d draft) inHandshake(l *model.Layout) bool {
	return slices.ContainsFunc(d.Plan.Join, func(s session.Step) bool { return s.Send == l || s.Expect == l })
}

// via names a layout's connection in a format, unless that is the first.
func (d draft) via(l *model.Layout, format string) string {
	if via := l.Messages[0].Route.Via; via > 0 {
		return fmt.Sprintf(format, d.Transports[via].Kind)
	}
	return ""
}

// compileAll returns the templates that the language can say, and notes on the others.
func (d draft) compileAll() (templates map[*model.Layout]string, notes []model.Note) {
	const maxNotes = 5
	templates = map[*model.Layout]string{}
	for _, l := range d.Layouts.All {
		template := d.template(l, d.formatOf(l))
		_, err := d.compile(l, template)
		same := tally.All(l.Messages, func(m *model.Message) bool { return bytes.Equal(m.Data, l.Messages[0].Data) })
		if err != nil && same && l.Format == model.Binary && !slices.ContainsFunc(l.Columns(), func(c *model.Column) bool { return d.fields[c].Secret || d.Hide(c.First()) != c.First() }) {
			template = fmt.Sprintf("% x", l.Messages[0].Data)
			_, err = d.compile(l, template)
		}
		if err == nil {
			templates[l] = template
		} else if len(notes) < maxNotes {
			note := model.Note{Text: fmt.Sprintf("No template could be made for the %s's %q (frame %d).", l.From(), d.example(l), l.Messages[0].Frame)}
			if d.inHandshake(l) {
				note.Doubt = model.JoinDoubt
			}
			notes = append(notes, note)
		}
	}
	return templates, notes
}
