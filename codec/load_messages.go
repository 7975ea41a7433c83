package codec

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/scrimwire/scrimwire/codec/format"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// form is a parsed template that waits for its layout, with its place in the file.
type form struct {
	*Template
	node *yamlfile.Node
}

func (d *Dialect) loadMessages(node *yamlfile.Node) []form {
	var forms []form
	for _, entry := range node.Entries() {
		if len(d.Messages) == maxMessages {
			entry.Key.Failf("there are more than %d messages", maxMessages)
			return nil
		}
		forms = append(forms, d.loadMessage(entry)...)
	}
	if len(d.Messages) == 0 {
		node.Failf("messages: there are none")
	}
	for _, f := range forms {
		if node.Err() == nil {
			d.finish(f)
		}
	}
	if node.Err() == nil {
		d.index()
	}
	return forms
}

// checkBare refuses a template with no literal outside the handshake: it would pass junk as a message. A lone number would not.
func (d *Dialect) checkBare(forms []form) {
	for _, f := range forms {
		joins := func(step Step) bool { return step.Send == f.Message || step.Expect == f.Message }
		isNumber := len(f.Fields) == 1 && f.Fields[0].Numeric()
		if f.LiteralBytes == 0 && !f.shape.Sized && !isNumber && !slices.ContainsFunc(d.Join, joins) {
			f.node.Failf("%s: %v", f.Message.Name, format.ErrNoLiteral)
		}
	}
}

func (d *Dialect) loadMessage(entry yamlfile.Entry) []form {
	message := &Message{Name: entry.Key.Text(), Index: len(d.Messages), Bots: true, format: d.Format}
	if upper := strings.ToUpper(message.Name); slices.Contains(knownMessages, upper) {
		message.Name = upper
	}
	if message.Name == "" || strings.ContainsFunc(message.Name, unicode.IsControl) {
		entry.Key.Failf("%q is no name for a message", message.Name)
	}
	d.Messages = append(d.Messages, message)

	sides := [2]*yamlfile.Node{entry.Value, entry.Value}
	if node := entry.Value; node.IsMap() {
		message.Route = d.loadRoute(node, "client", "server", "both", "bots", "signs", "error", "format", "first_uid")
		message.format = d.namedFormat(node.Get("format"))
		message.Bots = !node.Get("bots").Exists() || node.Get("bots").Bool()
		sides = [2]*yamlfile.Node{node.Get("client"), node.Get("server")}
		if both := node.Get("both"); both.Exists() {
			if sides[FromClient].Exists() || sides[FromServer].Exists() {
				both.Failf(`%s: give "both", or "client" and "server"`, message.Name)
			}
			sides = [2]*yamlfile.Node{both, both}
		}
		if first := node.Get("first_uid"); first.Exists() {
			message.FirstUID = new(int64(first.Int()))
		}
		message.Error = node.Get("error").Bool()
		if message.Error && !sides[FromServer].Exists() {
			node.Get("error").Failf(`%s: an error is something that the server says, and there is no "server" template`, message.Name)
		}
	}
	// A text frame must be UTF-8, so a binary message needs the other kind.
	if message.InHex() && d.Connections[message.Via].Name == kindWebSocket {
		message.Binary = !entry.Value.IsMap() || !entry.Value.Get("binary").Exists() || message.Binary
	}
	var forms []form
	for from, side := range sides {
		for _, node := range alternatives(side) {
			if t := d.loadTemplate(message, node); t != nil {
				t.Index = len(message.Templates[from])
				message.Templates[from] = append(message.Templates[from], t)
				forms = append(forms, form{t, node})
			}
		}
	}
	if len(forms) == 0 {
		entry.Key.Failf(`%s has no template; give it text in quotes, or "client" and "server"`, message.Name)
	}
	return forms
}

// alternatives returns the one template, or the several, that a direction gives.
func alternatives(side *yamlfile.Node) []*yamlfile.Node {
	switch {
	case !side.Exists():
		return nil
	case !side.IsList():
		return []*yamlfile.Node{side}
	}
	items := side.Items()
	if len(items) > maxForms {
		items[maxForms].Failf("a direction has more than %d templates", maxForms)
		return nil
	}
	return items
}

// templateSource returns the text of a template, and refuses one that is too long.
func templateSource(message *Message, node *yamlfile.Node) string {
	if len(node.Text()) > maxTemplateBytes {
		node.Failf("%s: the template is longer than %d bytes", message.Name, maxTemplateBytes)
	}
	return node.Text()
}

func (d *Dialect) loadTemplate(message *Message, node *yamlfile.Node) *Template {
	t := &Template{Message: message, Source: templateSource(message, node)}
	if node.Err() != nil {
		return nil
	}
	layout, err := message.format.Parse(t.Source, d.declare)
	if err != nil {
		node.Failf("%s: %v", message.Name, err)
		return nil
	}
	t.Layout = layout
	return t
}

// finish completes a template, once all are parsed.
func (d *Dialect) finish(f form) {
	shape, err := f.Layout.Finish()
	if err != nil {
		f.node.Failf("%s: %v", f.Message.Name, err)
		return
	}
	f.shape, f.LiteralBytes = shape, shape.LiteralBytes
	for _, field := range shape.Fields {
		if f.Field(field.Name) == nil {
			f.Fields = append(f.Fields, field)
		}
	}
	d.numberEntries(f)
	for _, character := range shape.Reserved {
		if !strings.ContainsRune(d.reserved, character) {
			d.reserved += string(character)
		}
	}
	if err := cmp.Or(d.checkMeaning(f.Template), d.checkStep(f.Template)); err != nil {
		f.node.Failf("%s %v", f.Message.Name, err)
	}
}

// index ranks each direction's templates, and prepares their readers.
func (d *Dialect) index() {
	for from := range d.ranked {
		var ranked []*Template
		for _, message := range d.Messages {
			ranked = append(ranked, message.Templates[from]...)
		}
		slices.SortStableFunc(ranked, func(a, b *Template) int { return cmp.Compare(b.LiteralBytes, a.LiteralBytes) })
		d.ranked[from], d.newReader[from] = ranked, d.readers(ranked)
	}
}

func (d *Dialect) templates() iter.Seq[*Template] {
	return func(yield func(*Template) bool) {
		for _, message := range d.Messages {
			for _, t := range slices.Concat(message.Templates[:]...) {
				if !yield(t) {
					return
				}
			}
		}
	}
}
