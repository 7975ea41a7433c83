// Package json is the format of JSON messages. A template is a tree of the values that a message must have, and a
// message is read in one pass along that tree, skipping whatever else it holds.
package json

import (
	"cmp"
	"slices"

	"github.com/scrimwire/scrimwire/codec/format"
)

// Template is a [format.Template] of JSON.
type Template struct {
	Root *Node

	format *Format
	shape  format.Shape
	// group is the node that Append writes once and Extend adds to: the first with a Group, or with an Inner that has one.
	group *Node
}

// Format returns the settings that the template is read and written with.
func (t *Template) Format() *Format { return t.format }

// Kind tells what a node is, and which of its members are set.
type Kind uint8

// The kinds of node.
const (
	Literal Kind = iota // Source, and Text if it is Quoted: a string, a number, true, false or null
	Value               // Field and Quoted. Text that is not Quoted is any JSON value, as it is spelled.
	Nested              // Inner: a string that holds a template of its own
	Object              // Members, Group and GroupAt
	Array               // likewise, with no keys
)

// Node is one value of a template.
type Node struct {
	Kind Kind
	// Source is a literal as the template spells it, and Text is a string's content.
	Source, Text string
	Quoted       bool
	Field        *format.Field
	Inner        *format.Inner
	Members      []Member
	// Group is one occurrence of a {repeat}: a member, or one or more elements. It stands before Members[GroupAt].
	Group   []Member
	GroupAt int

	// fields lists those of the group.
	fields []*format.Field
	// row is set in the template's first group, if that can be read the quick way.
	row *row
	// required is the first field in it that a message must have. fixed says that it holds a literal value.
	required *format.Field
	fixed    bool
	// MayLack marks an object or an array that holds nothing but optional fields. It may be missing or null itself.
	MayLack bool
}

// Member is a member of an object, or an element of an array.
type Member struct {
	// Key is a Literal, or a Value or Nested that takes a key which no literal has. It is nil in an array.
	Key   *Node
	Value *Node

	// lead is a literal key and its colon, as they are written.
	lead string
}

// optional reports whether a message may lack the node.
func (n *Node) optional() bool { return n.Field != nil && n.Field.Optional }

// Finish implements [format.Template].
func (t *Template) Finish() (format.Shape, error) {
	err := t.finish(t.Root, false)
	return t.shape, err
}

func (t *Template) finish(n *Node, repeated bool) error {
	first := len(t.shape.Fields)
	var err error
	switch n.Kind {
	case Literal:
		n.fixed = true
		t.shape.LiteralBytes += len(n.Source)
	case Value:
		t.shape.Fields = append(t.shape.Fields, n.Field)
	case Nested:
		err = n.Inner.Finish(&t.shape, repeated)
		if n.Inner.Repeats {
			t.group = cmp.Or(t.group, n)
		}
	case Object, Array:
		t.shape.LiteralBytes += len("{}")
		err = cmp.Or(t.finishMembers(n.Members[:n.GroupAt], repeated), t.finishGroup(n, repeated), t.finishMembers(n.Members[n.GroupAt:], repeated))
		n.fixed = slices.ContainsFunc(n.Members, func(m Member) bool { return m.Value.fixed })
	}
	for _, f := range t.shape.Fields[first:] {
		if n.required == nil && !f.Optional && !f.Repeated {
			n.required = f
		}
	}
	if n != t.Root && n.Group == nil && len(n.Members) > 0 {
		n.MayLack = !slices.ContainsFunc(n.Members, func(m Member) bool { return !m.Value.optional() && !m.Value.MayLack })
	}
	return err
}

func (t *Template) finishMembers(members []Member, repeated bool) error {
	for _, m := range members {
		t.shape.LiteralBytes += len(",")
		if m.Key != nil {
			if err := t.finish(m.Key, repeated); err != nil {
				return err
			}
		}
		if err := t.finish(m.Value, repeated); err != nil {
			return err
		}
	}
	return nil
}

func (t *Template) finishGroup(n *Node, repeated bool) error {
	switch {
	case n.Group == nil:
		return nil
	case repeated:
		return format.ErrNestedGroup
	}
	first := len(t.shape.Fields)
	t.group, t.shape.Repeats = cmp.Or(t.group, n), true
	err := t.finishMembers(n.Group, true)
	n.fields = slices.Clone(t.shape.Fields[first:])
	for _, f := range n.fields {
		f.Repeated = true
	}
	if t.group == n {
		n.row = rowOf(n)
	}
	return err
}
