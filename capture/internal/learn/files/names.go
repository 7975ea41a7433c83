package files

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/enums"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/session"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
)

// maxVariants bounds the templates of one side that share a message.
const maxVariants = 4

var (
	// actedOn are the known messages that bots would send or act on by themselves.
	actedOn = strings.Fields("UPDATE BYE LINK HIT FLAG FIRE LOBBY")
	// reservedFields carry a meaning, so a key of such a name needs evidence.
	reservedFields = strings.Fields("uid name local room target health x y z qx qy qz qw yaw pitch team event nonce seq " +
		"unix_ms unix_s own_port own_address signature latest_heard repeat end json text length dx dy dz ready token own_uid kind phase")
)

// names holds the name of each layout's message, and of each column that is a field.
type names struct {
	messages map[*model.Layout]message
	fields   roles.Fields
	notes    []model.Note
}

// message is a name, and what the layout is for, as a comment.
type message struct{ name, role string }

func nameAll(in Input) names {
	n := names{messages: map[*model.Layout]message{}, fields: maps.Clone(in.Plan.Fields)}
	var tags [2]enums.Enum
	for _, from := range []codec.Direction{model.FromClient, model.FromServer} {
		tags[from] = enums.Best(in.Enums, tally.Map(model.Side(in.Layouts.All, from), func(l *model.Layout) string { return l.Tag }), from)
	}
	switch used := slices.Compact([]string{tags[0].Name, tags[1].Name}); {
	case len(in.Enums) > 0 && tags[0].Members == nil && tags[1].Members == nil:
		n.notes = append(n.notes, model.Note{Text: "No enum in the file has the capture's tags, so it named nothing."})
	case len(in.Enums) > len(used):
		n.notes = append(n.notes, model.Note{Text: fmt.Sprintf("Of the file's enums, %s named the tags.", strings.Join(used, " and "))})
	}
	n.nameMessages(in, tags)
	n.partTokens(in)
	n.nameFields(in.Layouts.All)
	return n
}

// nameMessages gives layouts our known names where they have a role, and else their tags' names.
func (n names) nameMessages(in Input, tags [2]enums.Enum) {
	own := func(l *model.Layout) string { return strings.ToUpper(model.Identifier(tags[l.From()].NameOf(l.Tag))) }
	byTag := func(l *model.Layout) string { return tagName(cmp.Or(own(l), l.Tag)) }
	call := func(l *model.Layout, name, role string) {
		if l == nil || n.messages[l].name != "" {
			return
		}
		if name != "UPDATE" {
			name = n.freeName(l, name, role)
		}
		if own(l) != "" && own(l) != name {
			role += fmt.Sprintf(" (%s.%s)", tags[l.From()].Name, tags[l.From()].NameOf(l.Tag))
		}
		n.messages[l] = message{name, strings.TrimSpace(role)}
	}
	if in.Roles.Position == nil {
		call(in.Roles.Update(), "UPDATE", "the client's move")
	}
	call(in.Roles.Update(), "UPDATE", "the client's position")
	for _, e := range in.Roles.Echoes {
		call(e.Position[0].Layout(), "UPDATE", "the players' positions")
	}
	for i, s := range in.Plan.Join {
		name := byTag(cmp.Or(s.Send, s.Expect))
		if id := in.Roles.Identity; i == 0 {
			name = "WELCOME"
		} else if id != nil && id.Giver != nil && id.Giver.Layout() == s.Expect {
			name = "UID"
		} else if name == "MESSAGE" {
			name = fmt.Sprint("JOIN_", i+1)
		}
		for _, l := range tally.Filter([]*model.Layout{s.Send, s.Expect}, func(l *model.Layout) bool { return l != nil }) {
			call(l, tagName(cmp.Or(own(l), name)), fmt.Sprintf("step %d of joining", i+1))
		}
	}
	for _, s := range in.Plan.Periodic {
		name := byTag(s.Send)
		if n.fields.Has(s.Send, "nonce") && own(s.Send) == "" {
			name = "PING"
			call(s.Expect, name, "its reply")
		}
		call(s.Send, name, "sent every "+s.Every.String())
	}
	for _, s := range in.Plan.Replies {
		call(s.Expect, byTag(s.Expect), "clients answer it")
		call(s.Send, byTag(s.Send), "the answer to "+n.messages[s.Expect].name)
	}
	call(in.Plan.Bye, "BYE", "the last that a client says")
	for _, l := range in.Layouts.All {
		if in.Roles.Keys.Holds(l) {
			call(l, byTag(l), "the client's keys")
		} else if in.Plan.Script != nil && slices.ContainsFunc(in.Plan.Script.Guest, func(s session.Step) bool { return s.Send == l || s.Expect == l }) {
			call(l, byTag(l), "a step of entering a room")
		}
	}
	for _, l := range in.Layouts.All {
		call(l, byTag(l), "")
	}
}

func tagName(tag string) string {
	switch name := strings.ToUpper(model.Identifier(tag)); {
	case name == "":
		return "MESSAGE"
	case name[0] <= '9':
		return "TAG_" + name
	case slices.Contains(actedOn, name):
		return name + "_MSG"
	default:
		return name
	}
}

// freeName keeps a name from being shared with a layout of the same side, unless both are mere variants of one tag.
func (n names) freeName(l *model.Layout, name, role string) string {
	for i := 1; ; i++ {
		candidate, sharers, free := name, 0, true
		if i > 1 {
			candidate = fmt.Sprint(name, "_", i)
		}
		for other, m := range n.messages {
			if m.name == candidate && other.From() == l.From() {
				sharers, free = sharers+1, free && m.role == "" && role == "" && other.Tag == l.Tag && other.Format == l.Format
			}
		}
		if free && sharers < maxVariants {
			return candidate
		}
	}
}

// partTokens keeps a value that bots take from the dialect to binary fields of one type, since it may not fit another.
// The columns of another type get names of their own.
func (n names) partTokens(in Input) {
	types, parted := map[string]string{}, map[[2]string]string{}
	for _, l := range slices.Concat(model.Side(in.Layouts.All, model.FromClient), model.Side(in.Layouts.All, model.FromServer)) {
		for _, c := range l.Columns() {
			field := n.fields[c]
			isToken := slices.ContainsFunc(in.Roles.Variables, func(v *roles.Variable) bool { return v.Name == field.Name && v.IsOwnToken() })
			if !isToken && !field.Secret {
				continue
			}
			kind := c.Type
			if strings.HasPrefix(kind, "text") || kind == "" {
				kind = "text"
			}
			types[field.Name] = cmp.Or(types[field.Name], kind)
			if key := [2]string{field.Name, kind}; kind != types[field.Name] {
				parted[key] = cmp.Or(parted[key], fmt.Sprint(field.Name, "_", len(parted)+2))
				field.Name = parted[key]
				n.fields[c] = field
			}
		}
	}
}

// nameFields names each column that is no literal and has no role: by its key, or else by its place.
func (n names) nameFields(layouts []*model.Layout) {
	// Bots send one value for a name, in whichever message, so what clients send has names of its own.
	sent := map[string]bool{}
	for _, field := range n.fields {
		sent[field.Name] = true
	}
	for _, l := range slices.Concat(model.Side(layouts, model.FromClient), model.Side(layouts, model.FromServer)) {
		own, place := map[string]bool{}, 0
		for _, c := range l.Columns() {
			if n.fields.Free(c) && c.Literal != "" {
				continue
			}
			place++
			if !n.fields.Free(c) {
				continue
			}
			key := fieldName(c, n.messages[l].name, place)
			name := key
			for i := 2; own[name] || sent[name] || name == "health" && l.From() == model.FromClient; i++ {
				name = fmt.Sprint(key, "_", i)
			}
			n.fields[c], own[name], sent[name] = roles.Field{Name: name}, true, l.From() == model.FromClient
		}
	}
}

func fieldName(c *model.Column, message string, place int) string {
	key, parent := model.Identifier(c.Key), model.Identifier(c.Parent)
	switch {
	case (key == "hp" || key == "health") && c.Whole:
		return "health"
	case key == "" && parent != "" && parent[0] > '9' && !slices.Contains(reservedFields, parent):
		return parent
	case key == "" || key[0] <= '9':
		return fmt.Sprint(strings.ToLower(message), "_", place)
	case slices.Contains(reservedFields, key) && parent != "" && parent[0] > '9':
		return parent + "_" + key
	case slices.Contains(reservedFields, key), key == "rest" && c.Type == "":
		return strings.ToLower(message) + "_" + key
	}
	return key
}
