package codec

import (
	"slices"

	"github.com/scrimwire/scrimwire/codec/channel/link"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
	"github.com/scrimwire/scrimwire/codec/format"
	"github.com/scrimwire/scrimwire/codec/internal/binary"
	"github.com/scrimwire/scrimwire/codec/internal/json"
	"github.com/scrimwire/scrimwire/codec/internal/text"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// FormatKind is a kind that a dialect may name under "format". It is not for users.
type FormatKind struct {
	Name string
	// Load reads the kind's settings from the top of a dialect, and reports a mistake through the node.
	// With packed, a payload must be able to hold several messages.
	Load func(root *yamlfile.Node, packed bool) format.Format
	// Keys lists those settings.
	Keys []string
	// Sniff reports whether a message of a capture looks like one of this kind. It may be nil.
	Sniff func(message []byte) bool
}

// FormatKinds is the table of those kinds. The first is the default. It is not for users.
var FormatKinds = []FormatKind{
	{"text", text.Load, []string{"encoding", "delimiter", "member_order"}, sniff.IsText},
	{"binary", binary.Load, []string{"byte_order", "types"}, nil},
	{"json", json.Load, []string{"delimiter"}, json.Sniff},
}

// loadFormats sets up every kind, since any message may have a format of its own.
// The transport may imply one, for a dialect that names none.
func (d *Dialect) loadFormats(root *yamlfile.Node, implied string) {
	packed := root.Get("messages").Get(link.HeaderName).Exists()
	nestables := format.Nestables{}
	for _, kind := range FormatKinds {
		f := kind.Load(root, packed)
		if nestable, ok := f.(format.Nestable); ok {
			nestables[kind.Name] = nestable
		}
		if nester, ok := f.(format.Nester); ok {
			nester.Nest(nestables)
		}
		if d.Format == nil || kind.Name == implied {
			d.Format = f
		}
		d.formats = append(d.formats, f)
	}
	d.Format = d.namedFormat(root.Get("format"))
}

// namedFormat returns the format that a node names, or else the dialect's.
func (d *Dialect) namedFormat(node *yamlfile.Node) format.Format {
	if !node.Exists() {
		return d.Format
	}
	names := make([]string, len(FormatKinds))
	for i, kind := range FormatKinds {
		names[i] = kind.Name
	}
	return d.formats[node.Choice(names...)]
}

// usedFormats returns the dialect's format, and then the others that its messages have.
func (d *Dialect) usedFormats() []format.Format {
	used := []format.Format{d.Format}
	for _, message := range d.Messages {
		if !slices.Contains(used, message.format) {
			used = append(used, message.format)
		}
	}
	return used
}

// checkFormatKeys refuses a setting that none of the dialect's formats has, since it would do nothing.
func (d *Dialect) checkFormatKeys(root *yamlfile.Node) {
	var known []string
	for _, f := range d.usedFormats() {
		known = append(known, FormatKinds[slices.Index(d.formats, f)].Keys...)
	}
	for _, kind := range FormatKinds {
		for _, key := range kind.Keys {
			if root.Get(key).Exists() && !slices.Contains(known, key) {
				root.Get(key).Failf(`%s: it is a setting of "format: %s", which no message has`, key, kind.Name)
			}
		}
	}
}

// InHex reports whether the message has the binary format, whose bytes people read and type in hex.
func (m *Message) InHex() bool {
	_, isBinary := m.format.(*binary.Format)
	return isBinary
}

// Typed returns the wire bytes of text that a person typed.
func (d *Dialect) Typed(text string) []byte { return d.Format.Typed(text) }

// TypedInHex reports whether [Dialect.Typed] reads hex. It is not for users.
func (d *Dialect) TypedInHex() bool { return (&Message{format: d.Format}).InHex() }

// Describe lists the dialect's formats and their settings, in a few words each.
func (d *Dialect) Describe() []string {
	var words []string
	for _, f := range d.usedFormats() {
		for _, word := range f.Describe() {
			if !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words
}

// Separator returns the bytes that stand between two messages of one payload. They must not be changed.
func (d *Dialect) Separator() []byte { return d.Format.Separator() }

// SortMembers returns text as a dialect with "member_order: any" reads it. It is not for users.
func SortMembers(message []byte) []byte { return text.SortMembers(message) }
