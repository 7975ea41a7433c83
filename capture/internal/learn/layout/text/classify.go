package text

import (
	"fmt"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

const (
	maxTagColumn = 12
	maxTags      = 64 // values of one tag
	maxTagDepth  = 3
	maxShapes    = 4 // layouts of one type, beyond which its end is taken for free text
)

// cluster splits lines by their tag, then by their layout. tags lists the columns that have split them so far.
func (v *vocabulary) cluster(lines []*line, tags []int) []*form {
	if len(lines) == 0 {
		return nil
	}
	if len(tags) == 0 {
		if f := v.bareList(lines); f != nil {
			return []*form{f}
		}
		if forms := v.splitByTag(lines, tags); forms != nil {
			return forms
		}
	}
	if f, others := v.findGroup(lines, tags); f != nil {
		return append([]*form{f}, byShape(lessEmpty(f, others), tags)...)
	}
	if len(tags) > 0 && len(tags) < maxTagDepth {
		if forms := v.splitByTag(lines, tags); isCatalogue(forms) {
			return []*form{openForm(lines, tags)}
		} else if forms != nil {
			return forms
		}
	}
	return byShape(lines, tags)
}

// isCatalogue reports whether the forms under one tag of the server's are many and all rare, as when it describes things in words.
func isCatalogue(forms []*form) bool {
	const rare = 50
	return len(forms) > 2*maxShapes && forms[0].lines[0].From == model.FromServer &&
		!slices.ContainsFunc(forms, func(f *form) bool { return len(f.lines) > rare })
}

func byShape(lines []*line, tags []int) []*form {
	var forms []*form
	var rare []*line
	groups := tally.Partition(lines, func(ln *line) string { return fmt.Sprint(len(ln.cells), ln.shape) })
	if f := optionalForm(lines, groups, tags); f != nil {
		return []*form{f}
	}
	for _, group := range groups {
		if len(groups) > maxShapes && len(group)*5 < len(lines) {
			rare = append(rare, group...)
		} else {
			forms = append(forms, fixedForm(group, tags))
		}
	}
	if len(rare) > 0 {
		slices.SortFunc(rare, func(a, b *line) int { return a.Order - b.Order })
		forms = append(forms, openForm(rare, tags))
	}
	return forms
}

// splitByTag finds the first column whose value says what kind of message follows.
func (v *vocabulary) splitByTag(lines []*line, tags []int) []*form {
	const data, absent = "\x00data", "\x00absent"
	variables := 0
	for column := range maxTagColumn {
		if slices.Contains(tags, column) {
			continue
		}
		leading := len(tags) == 0 && variables <= 1
		numbers := leading && v.isNumberTag(lines, column)
		names := v.namesAt(lines, column)
		key := func(ln *line) string {
			if column >= len(ln.cells) {
				return absent
			}
			if c := ln.cells[column]; c.Numeric && numbers && c.IsSmall() || !c.Numeric && !v.isValue(c.Text) && !names[c.Text] {
				return c.Text
			}
			return data
		}
		groups := tally.Partition(lines, key)
		present := slices.DeleteFunc(slices.Clone(groups), func(g []*line) bool { return key(g[0]) == absent })
		if len(present) < 2 || len(present) > maxTags || !leading && (!layoutsDiffer(present) || isProse(present, column)) {
			variables += tally.One(len(present) > 1 || len(present) == 1 && key(present[0][0]) == data)
			continue
		}
		var forms []*form
		for _, group := range groups {
			if k := key(group[0]); k == data || k == absent {
				forms = append(forms, v.cluster(group, tags)...)
			} else {
				forms = append(forms, v.cluster(group, append(slices.Clone(tags), column))...)
			}
		}
		return forms
	}
	return nil
}

// isProse reports whether a column starts free text, whose first word explains its length only by chance.
func isProse(groups [][]*line, column int) bool {
	return tally.Share(groups, func(g []*line) bool {
		ln := g[0]
		return len(g) < 3 && !model.IsUpperCase(ln.cells[column].Text) &&
			(ln.seps[column] == " " || ln.seps[column+1] == " " && !ln.cells[column+1].Numeric)
	}) >= 0.5
}

// layout is a line's separators, and where it has numbers.
func layout(ln *line) string {
	kinds := make([]byte, len(ln.cells))
	for i, c := range ln.cells {
		kinds[i] = byte(tally.One(c.Numeric))
	}
	return ln.shape + string(kinds)
}

// layoutsDiffer reports whether some two groups have no layout in common.
func layoutsDiffer(groups [][]*line) bool {
	layouts := make([]map[string]bool, len(groups))
	for i, group := range groups {
		layouts[i] = map[string]bool{}
		var own []string
		for _, ln := range tally.Sample(group, 50) {
			own = append(own, layout(ln))
			layouts[i][layout(ln)] = true
		}
		for _, other := range layouts[:i] {
			if !slices.ContainsFunc(own, func(s string) bool { return other[s] }) {
				return true
			}
		}
	}
	return false
}

// isNumberTag tells a column of tags from one of identities, coordinates or counts.
func (v *vocabulary) isNumberTag(lines []*line, column int) bool {
	const maxAlike = 6 // tags with one layout
	small := slices.DeleteFunc(slices.Clone(lines), func(ln *line) bool { return column >= len(ln.cells) || !ln.cells[column].IsSmall() })
	groups := tally.Partition(small, func(ln *line) string { return ln.cells[column].Text })
	if len(groups) < 2 || len(groups) > maxTags || column > 3 || !layoutsDiffer(groups) || v.bareList(small) != nil {
		return false
	}
	if _, part := tally.Commonest(groups, func(g []*line) string { return layout(g[0]) }); part*float64(len(groups)) > maxAlike {
		return false
	}
	// A count grows with the message, by the same number of cells each time. A number alone may be an id in a greeting.
	small = tally.Filter(small, func(ln *line) bool { return len(ln.cells) > 1 })
	if groups = tally.Partition(small, func(ln *line) string { return ln.cells[column].Text }); len(groups) < 2 {
		return true
	}
	count := func(ln *line) int { return int(ln.cells[column].Number) }
	a, b := groups[0][0], groups[1][0]
	if count(a) == count(b) {
		return true
	}
	period := (len(a.cells) - len(b.cells)) / (count(a) - count(b))
	head := len(a.cells) - period*count(a)
	if period < 2 || head <= column || tally.Share(small, func(ln *line) bool { return len(ln.cells) == head+period*count(ln) }) < 1 {
		return true
	}
	f, _ := v.findGroup(small, nil)
	return f == nil
}

// namesAt returns the words in a column that are names or states, not tags: they head alike messages full of changing numbers.
func (v *vocabulary) namesAt(lines []*line, column int) map[string]bool {
	words := slices.DeleteFunc(slices.Clone(lines), func(ln *line) bool {
		return column >= len(ln.cells) || ln.cells[column].Numeric || model.IsUpperCase(ln.cells[column].Text)
	})
	names := map[string]bool{}
	for _, alike := range tally.Partition(words, layout) {
		groups := tally.Partition(alike, func(ln *line) string { return ln.cells[column].Text })
		word := func(g []*line) string { return g[0].cells[column].Text }
		known := slices.ContainsFunc(groups, func(g []*line) bool { return v.ids[word(g)] || v.values[word(g)] })
		spoken := tally.Share(groups, func(g []*line) bool { return v.clientWords[word(g)] }) * float64(len(groups))
		moving := len(groups) > 1 && tally.Share(groups, hasChangingNumbers) > 0.5
		if known && len(alike[0].cells) > 1 && alike[0].From == model.FromServer || moving && (spoken < 1.5 || column > 1) {
			for _, g := range groups {
				names[word(g)] = true
			}
		}
	}
	return names
}

func hasChangingNumbers(lines []*line) bool {
	changing := 0
	for i, c := range lines[0].cells {
		changing += tally.One(c.Numeric && slices.ContainsFunc(lines, func(ln *line) bool { return i < len(ln.cells) && ln.cells[i].Text != c.Text }))
	}
	return changing >= 2 && len(lines) >= 5
}
