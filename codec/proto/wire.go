package proto

import (
	"slices"

	"github.com/scrimwire/scrimwire/codec"
)

// Wire is a dialect bound to its meaning. It is safe for concurrent use.
type Wire struct {
	dialect  *codec.Dialect
	messages [len(typeNames)]*codec.Message
	// bindings holds the binding of each template, by direction, message and template.
	bindings [2][][]templateBinding
	axes     axes
	byName   bool
}

// templateBinding is what one template's fields stand for.
type templateBinding struct {
	kind Type
	// The usual fields of an UPDATE are handled without a loop: a uid that is a
	// number, a position, a quaternion, and a pitch that is a byte.
	uid, pitch codec.Slot
	pos, rot   bool
	others     []binding
	// listsPositions marks an UPDATE in whose group nothing has a meaning but a uid and a position.
	listsPositions bool
}

// Bind resolves a dialect's known names.
func Bind(d *codec.Dialect) *Wire {
	w := &Wire{dialect: d, axes: newAxes(d)}
	for _, message := range d.Messages {
		kind := Type(slices.Index(typeNames[1:], message.Name) + 1)
		if kind != MsgOther {
			w.messages[kind] = message
		}
		for from, templates := range message.Templates {
			bindings := make([]templateBinding, len(templates))
			for i, template := range templates {
				bindings[i] = w.bindTemplate(kind, codec.Direction(from), template)
			}
			w.bindings[from] = append(w.bindings[from], bindings)
		}
	}
	update := w.Template(MsgUpdate, codec.FromServer)
	w.byName = update.Field("uid") == nil && update.Field("name") != nil
	return w
}

func (w *Wire) bindTemplate(kind Type, from codec.Direction, t *codec.Template) templateBinding {
	f := templateBinding{kind: kind, listsPositions: kind == MsgUpdate && t.Repeats()}
	for _, field := range t.Fields {
		name, s := field.Name, fieldContext{field, w, kind, from}
		isUID := name == "uid" || kind == MsgMission && name == "instigator" || kind == MsgView && name == "viewpoint"
		own := roles[kind.String()+"."+name]
		if field.Repeated && (own != nil || roles[name] != nil || w.axes.isDirection(field.Slot)) {
			f.listsPositions = false
		}
		switch {
		case isUID && field.Type != codec.Text:
			f.uid = field.Slot
		case isUID: // ahead of a name, which may take its place
			f.others = slices.Insert(f.others, 0, bindUID(s))
		case name == "pitch" && field.Type == codec.Byte:
			f.pitch = field.Slot
		case name == "x":
			f.pos = true
		case name == "qy" || name == "qw":
			f.rot = true
		case own != nil:
			f.others = append(f.others, own(s))
		case roles[name] != nil:
			f.others = append(f.others, roles[name](s))
		}
	}
	return f
}

// Dialect returns the dialect that w was bound to.
func (w *Wire) Dialect() *codec.Dialect { return w.dialect }

// Template returns the form in which one side sends a type of message, or nil
// if the dialect has none.
func (w *Wire) Template(t Type, from codec.Direction) *codec.Template {
	return w.messages[t].Template(from)
}

// TypeOf returns the meaning of one of the dialect's messages.
func (w *Wire) TypeOf(m *codec.Message) Type {
	return Type(max(0, slices.Index(w.messages[:], m)))
}

// ByName reports whether players are known by name: the server's UPDATE has no uid.
func (w *Wire) ByName() bool { return w.byName }

// Precision returns how coarsely the server repeats a position, in metres.
func (w *Wire) Precision() float64 { return w.dialect.Precision / w.dialect.Scale }

// Bounds returns the lowest and the highest corner of the dialect's world, if it gives them.
func (w *Wire) Bounds() (low, high Vec, ok bool) {
	b := w.dialect.Bounds
	if b == nil {
		return low, high, false
	}
	return w.inMetres(b[0]), w.inMetres(b[1]), true
}

// Start returns where players start, if the dialect says.
func (w *Wire) Start() (at Vec, ok bool) {
	if w.dialect.Start == nil {
		return at, false
	}
	return w.inMetres(*w.dialect.Start), true
}

func (w *Wire) inMetres(point [3]float64) Vec {
	order := orders[w.dialect.Axes]
	v := Vec{point[order[0]], point[order[1]], point[order[2]]}.Scale(1 / w.dialect.Scale)
	if w.dialect.Axes == codec.Plane {
		return v.Flat()
	}
	return v
}
