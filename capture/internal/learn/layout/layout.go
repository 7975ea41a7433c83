// Package layout is the fourth stage of learning. It hands each message to the package of its format, and gets back
// layouts of one kind from all three.
package layout

import (
	"fmt"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/layout/binary"
	"github.com/scrimwire/scrimwire/capture/internal/learn/layout/json"
	"github.com/scrimwire/scrimwire/capture/internal/learn/layout/text"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// maxLayouts bounds those of one side.
const maxLayouts = 100

// Layouts is the layouts of both sides, in order of first appearance.
type Layouts struct {
	All []*model.Layout
	// BigEndian is the order of binary numbers. AnyOrder says that the members of tables in text are sorted.
	BigEndian, AnyOrder bool
	LeftOut             []string
	Notes               []model.Note
}

// Find sorts messages into layouts. With asSpelled, clients' JSON keeps its spaces.
func Find(messages []*model.Message, asSpelled bool) Layouts {
	of := func(format model.Format) []*model.Message {
		return tally.Filter(messages, func(m *model.Message) bool { return m.Format == format })
	}
	headerKind := binary.HeaderKinds(messages)
	kindOf := func(m *model.Message) string { return string(rune('0'+m.Route.Via)) + headerKind(m) }

	texts := text.Layouts(of(model.Text), kindOf)
	out := Layouts{AnyOrder: texts.AnyOrder, Notes: texts.Notes}
	out.All, out.BigEndian = binary.Layouts(of(model.Binary), kindOf)
	out.Notes = append(noteSerialiser(out.All), out.Notes...)
	for _, l := range append(texts.Layouts, json.Layouts(of(model.JSON), kindOf, asSpelled, texts.Names)...) {
		if m := l.Messages[0]; m.Padded {
			l.Parts = slices.Insert(l.Parts, 0, model.Part{Template: fmt.Sprintf("{%s len=%d}", l.Format, len(m.Data))})
			l.Write("{end}", "")
			l.Format = model.Binary
		} else if m.Header > 0 {
			l = binary.Wrap(l)
		}
		out.All = append(out.All, l)
	}
	sent, said := out.commonest(model.Side(out.All, model.FromClient)), out.commonest(model.Side(out.All, model.FromServer))
	out.All = said
	for _, l := range sent {
		out.All = append(out.All, partOpenings(l, messages)...)
	}
	slices.SortStableFunc(out.All, func(a, b *model.Layout) int { return a.Messages[0].Order - b.Messages[0].Order })
	return out
}

func (out *Layouts) commonest(side []*model.Layout) []*model.Layout {
	if len(side) > maxLayouts {
		out.LeftOut = append(out.LeftOut, fmt.Sprintf("the %s's %d rarest layouts, after the first %d", side[0].From(), len(side)-maxLayouts, maxLayouts))
	}
	return tally.First(model.ByFrequency(side), maxLayouts)
}

// partOpenings parts a client's layout in two if each client opens with it, with one value in a column where it later keeps to
// another: a blank for the id that the server then gives, or the only thing that sets a hello apart from a heartbeat.
func partOpenings(l *model.Layout, all []*model.Message) []*model.Layout {
	firsts := map[*model.Message]bool{}
	for _, own := range tally.Partition(tally.Filter(all, func(m *model.Message) bool { return m.From == model.FromClient }), model.ByClient) {
		firsts[own[0]] = true
	}
	t := l.Outer()
	if kind := tally.Find(t.Data(), marksCreation); kind != nil && len(l.Tables) == 1 {
		return partAt(kind, 2)
	}
	if len(l.Tables) > 1 || !tally.All(t.ByClient(), func(rows []int) bool { return firsts[t.Rows[rows[0]]] }) {
		return []*model.Layout{l}
	}
	for _, c := range t.Data() {
		later, blank := c.PerClient(), c.First()
		opened := tally.All(t.ByClient(), func(rows []int) bool { return c.Text(rows[0]) == blank && c.Text(rows[len(rows)-1]) != blank })
		isBlank := slices.Contains([]string{"-1", "0", "", "255"}, blank) || model.IsNull(blank)
		alone := tally.Count(t.Data(), func(other *model.Column) bool { return !other.Constant() }) == 1
		if later == nil || !opened || !alone && !model.AreDistinct(later) && (!isBlank || len(later) > 1 || !c.Whole && c.Numeric) {
			continue
		}
		return partAt(c, 1+tally.One(alone && !model.AreDistinct(later)))
	}
	return []*model.Layout{l}
}

// marksCreation reports whether a small number has one value in each client's first message of a layout, and one other
// ever after, as where a player is created and then updated with the same fields.
func marksCreation(c *model.Column) bool {
	const minUpdates = 20
	clients := c.Table.ByClient()
	return c.Distinct == 2 && c.Type == "" && c.Whole && c.Low >= 0 && c.High < 100 && !model.AxisKey.MatchString(c.Key) && len(clients) > 1 &&
		tally.All(clients, func(rows []int) bool {
			return len(rows) > minUpdates && c.Text(rows[0]) == c.First() && tally.All(rows[1:], func(row int) bool { return c.Text(row) != c.First() })
		})
}

// partAt parts a layout into the messages that have a column's first value, and the others. The column becomes the tag of so many parts.
func partAt(c *model.Column, tagged int) []*model.Layout {
	l, blank, opens := c.Layout(), c.First(), map[*model.Message]bool{}
	for row, m := range c.Table.Rows {
		opens[m] = c.Text(row) == blank
	}
	parts := []*model.Layout{l.Select(func(m *model.Message) bool { return opens[m] }), l.Select(func(m *model.Message) bool { return !opens[m] })}
	for _, part := range parts[:tagged] {
		if telling := part.Outer().Columns[c.Index]; telling.Type == "" && telling.Constant() && (telling.Numeric || model.IsNull(blank)) {
			telling.Tag, telling.Literal = true, telling.First()
		}
	}
	return parts
}
