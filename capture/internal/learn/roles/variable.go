package roles

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

var (
	nameKey     = regexp.MustCompile(`name$|^(?:player|user|nick)$`)
	colourKey   = regexp.MustCompile(`^(?:[rgb]|colou?r)$`)
	playerWord  = regexp.MustCompile(`id$|player|client|user|index|number|slot|you|^[a-z]$`)
	uuidPattern = regexp.MustCompile(`^[0-9a-fA-F-]{16,}$`)
)

// Variable is a value that each client keeps for its session: an identity, a name, a token.
type Variable struct {
	Name   string
	Values map[int]string // by client
	// Columns are where clients send it. Giver is where the server says it first, or nil.
	Columns []*model.Column
	Giver   *model.Column
	// Newest says that the Giver is in a list, whose last entry is the client's.
	Newest bool
}

// isSetting reports whether a column is a colour, or a constant number whose key says that it is no identity.
func isSetting(c *model.Column) bool {
	short := c.Constant() && c.Numeric && len(c.First()) < 6
	return colourKey.MatchString(c.Key) || colourKey.MatchString(c.Parent) || short && c.Key != "" && (!playerWord.MatchString(c.Key) || strings.HasPrefix(c.Key, "target"))
}

// isFractional reports whether a column's numbers are a measure, and so no id. Some languages write whole numbers as floats too,
// and JavaScript's Math.random() makes ids that have many digits and few values.
func isFractional(c *model.Column) bool {
	const randomDigits = 12
	if !c.Numeric || c.Whole {
		return false
	}
	few := c.Distinct <= model.MaxClients && !model.AxisKey.MatchString(c.Key)
	random := c.Low > 0 && c.High < 1 && len(c.First()) >= randomDigits && !strings.HasPrefix(c.Type, "f32") || model.IdentityKey.MatchString(c.Key)
	return !few || !random && (c.Type == "" || slices.ContainsFunc(c.Values, func(v model.Value) bool { return v.Number != math.Trunc(v.Number) }))
}

// MayBeOwn reports whether a column could hold a value that the server checks for each client. A measure or a colour is none.
func MayBeOwn(c *model.Column) bool { return !c.Tag && !c.IsKey && !isFractional(c) && !isSetting(c) }

// agrees reports whether two sets of values are the same for the clients that both have, and there are some.
func agrees(a, b map[int]string) bool {
	shared := 0
	for client, value := range a {
		if other, ok := b[client]; ok && other != value {
			return false
		} else if ok {
			shared++
		}
	}
	return shared > 0
}

// Example returns the first client's value.
func (v *Variable) Example() string { return v.Values[slices.Min(slices.Collect(maps.Keys(v.Values)))] }

// weak reports whether the variable could equal another by chance: it is one client's small number.
func (v *Variable) weak() bool { return len(v.Values) == 1 && len(v.Example()) < 3 }

// shared reports whether several clients have one value.
func (v *Variable) shared() bool { return len(v.Values) > 1 && !model.AreDistinct(v.Values) }

func (v *Variable) hinted(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(v.Columns, func(c *model.Column) bool { return pattern.MatchString(c.Key) })
}

// leads reports whether a column is the first of its table that could be an id.
func leads(c *model.Column) bool {
	return c == tally.Find(c.Table.Data(), func(o *model.Column) bool { return o.Literal == "" || o == c })
}

// findVariables gathers the columns in which clients send the same personal values.
// A lone client's can't be told from constants yet, so all of those are candidates.
func findVariables(sent, said []*model.Layout, fields Fields) (variables []*Variable) {
	const maxVariables = 64
	speakers := map[int]bool{}
	for _, l := range sent {
		for _, m := range l.Messages {
			speakers[m.Client] = true
		}
	}
	for _, l := range sent {
		for _, c := range l.Outer().Columns {
			if c.Tag || !fields.Free(c) || isFractional(c) || model.IsBoolean(c.First()) || c.IsKey && c.Index > 0 || isSetting(c) || c.First() == "" && c.Constant() {
				continue
			}
			values := c.PerClient()
			known := tally.Find(variables, func(v *Variable) bool {
				twice := slices.ContainsFunc(v.Columns, func(o *model.Column) bool { return o.Table == c.Table })
				chance := v.weak() || len(values) == 1 && len(c.First()) < 3
				return !twice && agrees(v.Values, values) && (!chance || leads(c) && c.Literal == "" || c.Key != "" && c.Key == v.Columns[0].Key)
			})
			lone := len(speakers) == 1 && values != nil && (!model.IsUpperCase(c.First()) || model.IsCode(c.First())) && (c.Type == "" || c.Literal == "")
			if known != nil {
				known.Columns = append(known.Columns, c)
				maps.Copy(known.Values, values)
			} else if len(variables) < maxVariables && (model.AreDistinct(values) || lone || c.Constant() && model.IsCode(c.First())) {
				variables = append(variables, &Variable{Values: values, Columns: []*model.Column{c}})
			}
		}
	}
	for _, v := range variables {
		v.Giver = findGiver(v, said, variables)
	}
	// What all clients share is a constant, unless the server gave it, as it does a session's id.
	return slices.DeleteFunc(variables, func(v *Variable) bool { return v.shared() && v.Giver == nil })
}

// findGiver returns the column whose first word to each client is its value, before the client has used that.
// With one client, anything that speaks of it would do, so then it is no list, and nothing that the server keeps saying.
func findGiver(v *Variable, said []*model.Layout, others []*Variable) *model.Column {
	used := map[int]int{}
	for _, c := range v.Columns {
		for row, m := range slices.Backward(c.Table.Rows) {
			if order, seen := used[m.Client]; c.Text(row) == v.Values[m.Client] && (!seen || m.Order < order) {
				used[m.Client] = m.Order
			}
		}
	}
	var best *model.Column
	var bestRank []int
	for _, l := range said {
		steady := len(l.Messages) > 4*len(l.ByClient())*len(l.ByClient())
		for _, t := range l.Tables {
			firsts := tally.Map(t.ByClient(), func(rows []int) int { return rows[0] })
			early := tally.All(firsts, func(row int) bool {
				order, uses := used[t.Rows[row].Client]
				return !uses || t.Rows[row].Order < order
			})
			if !early || (steady || t.IsList()) && min(len(firsts), len(v.Values)) < 2 {
				continue
			}
			for _, c := range tally.First(t.Data(), maxColumns) {
				given := map[int]string{}
				for _, row := range firsts {
					given[t.Rows[row].Client] = c.Text(row)
				}
				taken := slices.ContainsFunc(others, func(o *Variable) bool { return o.Giver == c && o != v })
				forAll := len(given)*4 >= len(v.Values)*3 || len(given) > 1 && len(used) > len(given)
				// What each client hears once is surer than news, whose first may be of another player when bots join together.
				rank := []int{tally.One(len(l.Messages) == len(firsts)), tally.One(!t.IsList()), tally.One(!steady), -l.Messages[0].Order}
				if agrees(v.Values, given) && forAll && !taken && (best == nil || slices.Compare(rank, bestRank) > 0) {
					best, bestRank = c, rank
				}
			}
		}
	}
	return best
}

// nameVariables gives each variable its known name, wherever it stands.
func (r *Roles) nameVariables(layouts []*model.Layout) {
	if r.Identity != nil {
		r.nameIdentity(layouts)
	}
	tokens := 0
	for _, v := range r.Variables {
		if v.Name != "" || len(v.Columns) == 0 {
			continue
		}
		switch c := v.Columns[0]; {
		case v.Giver != nil && (len(v.Values) > 1 || model.IsCode(v.Example()) || len(v.Example()) >= 8):
			tokens++
			r.nameVariable(v, layouts, model.Numbered("token", tokens), "the server gives it, and the client sends it back")
		case r.isTarget(v), r.isShown(c):
		case !r.named("name") && r.isName(v, layouts):
			r.nameVariable(v, layouts, "name", "the player's name; each bot has its own")
		case r.isAlias(v):
			r.nameVariable(v, layouts, "name", "the player's name; each bot has its own")
		case !r.named("local") && c.Whole && !v.weak() && c.Layout() != r.Update() && r.isAnswered(v):
			r.nameVariable(v, layouts, "local", "the client's own number for what it wants a uid for")
		case len(v.Values) > 1 && (c.Type == "" || len(v.Example()) > 3) || model.IsCode(v.Example()) && !c.Numeric:
			tokens++
			r.nameVariable(v, layouts, model.Numbered("token", tokens), "each client has its own")
		}
	}
}

func (r *Roles) named(name string) bool {
	return slices.ContainsFunc(r.Variables, func(v *Variable) bool { return v.Name == name })
}

// isAlias reports whether a variable is the name for most clients, in other messages.
func (r *Roles) isAlias(v *Variable) bool {
	name := tally.Find(r.Variables, func(o *Variable) bool { return o.Name == "name" })
	return name != nil && !slices.ContainsFunc(v.Columns, func(c *model.Column) bool { return r.Fields.Has(c.Layout(), "name") }) &&
		tally.Share(slices.Collect(maps.Keys(v.Values)), func(client int) bool { return v.Values[client] == name.Values[client] }) > 0.5
}

// isShown reports whether a binary number of the client's stands beside its position in a list of all players, as a colour does.
// The list may cut its bytes in another way.
func (r *Roles) isShown(c *model.Column) bool {
	if c.Type != "i32" && c.Type != "u32" || len(r.Echoes) == 0 || !r.Echoes[0].Position.Table().IsList() {
		return false
	}
	said := r.Echoes[0].Position[0].Layout().Messages
	value := uint32(int64(c.At(len(c.Values) - 1)))
	return tally.Share(tally.Sample(said, 50), func(m *model.Message) bool {
		return bytes.Contains(m.Data, binary.LittleEndian.AppendUint32(nil, value)) || bytes.Contains(m.Data, binary.BigEndian.AppendUint32(nil, value))
	}) > 0.2
}

// isTarget reports whether each client's value is another's id, as in a game of two.
func (r *Roles) isTarget(v *Variable) bool {
	if r.Identity == nil || len(v.Values) < 2 || v.Columns[0].Layout() == r.Update() {
		return false
	}
	ids := slices.Collect(maps.Values(r.Identity.Values))
	return tally.All(slices.Collect(maps.Values(v.Values)), func(value string) bool { return slices.Contains(ids, value) })
}

// isName reports whether a variable is a word that a client introduces itself with.
func (r *Roles) isName(v *Variable, layouts []*model.Layout) bool {
	isWord := func(v *Variable) bool {
		return len(v.Columns) > 0 && !v.Columns[0].Numeric && v.Giver == nil && !uuidPattern.MatchString(v.Example()) && !strings.HasPrefix(v.Columns[0].Type, "bytes")
	}
	if !isWord(v) || !v.hinted(nameKey) && slices.ContainsFunc(r.Variables, func(o *Variable) bool { return o.Name == "" && isWord(o) && o.hinted(nameKey) }) {
		return false
	}
	if v.hinted(nameKey) || len(v.Values) > 1 {
		return true
	}
	hello := model.Side(layouts, model.FromClient)[0]
	return slices.ContainsFunc(v.Columns, func(c *model.Column) bool {
		columns := c.Table.Columns
		inProse := c.Run == " " && (!model.IsUpperCase(columns[0].First()) || len(columns) > 2)
		return c.Layout() == hello && hello != r.Update() && c.Key == "" && (c.Index == 1 && !inProse || c.Type != "")
	})
}

// isAnswered reports whether the message that assigns the identity repeats a variable.
func (r *Roles) isAnswered(v *Variable) bool {
	if r.Identity == nil || r.Identity.Giver == nil {
		return false
	}
	giver := r.Identity.Giver
	return slices.ContainsFunc(giver.Table.Data(), func(c *model.Column) bool { return c != giver && agrees(v.Values, c.PerClient()) })
}

func (r *Roles) nameVariable(v *Variable, layouts []*model.Layout, name, why string) {
	v.Name = name
	for _, c := range v.Columns {
		r.Fields.Call(c, name, why)
	}
	if v.Giver != nil {
		r.Fields.Call(v.Giver, name, why)
	}
	// The server's other messages may speak of any player. An UPDATE with a name and no id would go by the name.
	known := slices.Collect(maps.Values(v.Values))
	for _, l := range model.Side(layouts, model.FromServer) {
		if name == "local" && l != r.Identity.Giver.Layout() || name != "local" && v.weak() || r.IsEcho(l) && (name == "uid" || name == "name" && !r.Fields.Has(l, "uid")) {
			continue
		}
		for _, c := range l.Columns() {
			small := c.Numeric && c.High < 100 && name != "local" && !model.IdentityKey.MatchString(c.Key) && (c.Key != "" || !leads(c))
			// A bot takes a greeting with a name for another player's, unless the name is its own.
			ofOthers := name == "name" && r.greets(l) && !agrees(v.Values, c.PerClient())
			if r.Fields.Free(c) && !c.Tag && !small && !ofOthers && !r.Fields.Has(l, name) &&
				tally.Share(tally.Sample(c.Values, 200), func(value model.Value) bool { return slices.Contains(known, value.Text) }) >= 0.5 {
				r.Fields.Call(c, name, why)
			}
		}
	}
}

// greets reports whether a layout gives each client something once.
func (r *Roles) greets(l *model.Layout) bool {
	return len(l.Messages) == len(l.ByClient()) && slices.ContainsFunc(r.Variables, func(v *Variable) bool { return v.Giver != nil && v.Giver.Layout() == l })
}

// IsOwnToken reports whether each client has a value of its own, which the server did not give and bots can't make up.
func (v *Variable) IsOwnToken() bool { return v.Giver == nil && strings.HasPrefix(v.Name, "token") }
