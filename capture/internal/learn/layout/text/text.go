// Package text finds the layouts of text messages, by comparing them: what never changes is literal, what sorts messages
// into shapes is a tag, and what recurs within one is a list.
package text

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// Result is the layouts of some messages.
type Result struct {
	Layouts []*model.Layout
	// AnyOrder says that the templates have the members of tables sorted.
	AnyOrder bool
	// Names are the words that stand for players.
	Names []string
	Notes []model.Note
}

// Layouts sorts messages of both sides into layouts. Those of different kinds never share one.
func Layouts(messages []*model.Message, kindOf func(*model.Message) string) Result {
	all := tally.Map(messages, func(m *model.Message) *line { return &line{Message: m, Text: m.Text} })
	result := Result{AnyOrder: settleOrder(all)}
	result.Notes = cutLines(all)
	all, notes := lessSplitNumbers(all)
	result.Notes = append(result.Notes, notes...)

	sent := tally.Filter(all, func(ln *line) bool { return ln.From == model.FromClient })
	said := tally.Filter(all, func(ln *line) bool { return ln.From == model.FromServer })
	v := newVocabulary(sent, len(tally.Partition(messages, model.ByClient)))
	classify := func(lines []*line) (forms []*form) {
		for _, alike := range tally.Partition(lines, func(ln *line) string { return kindOf(ln.Message) }) {
			forms = append(forms, v.cluster(alike, nil)...)
		}
		slices.SortStableFunc(forms, func(a, b *form) int { return a.lines[0].Order - b.lines[0].Order })
		return forms
	}
	forms := classify(sent)
	v.learnFrom(forms)
	if v.clients > 1 {
		result.Names = slices.Collect(maps.Keys(v.ids))
	}
	forms = append(forms, classify(said)...)
	numberTags := v.clients > 1 || slices.ContainsFunc(forms, func(f *form) bool { return len(f.columns) > 0 && f.columns[0].tag && f.columns[0].Numeric })
	for _, f := range forms {
		for _, c := range f.columns {
			c.personal = v.ids[c.first()] && (!c.Numeric || len(c.first()) > 2) && !c.tag
		}
		if f.lines[0].From == model.FromServer {
			if g := v.guessList(f); g != nil {
				f.group = g
			}
		}
		result.Layouts = append(result.Layouts, v.layoutOf(f, numberTags))
	}
	return result
}

// cutLines cuts each line into cells.
func cutLines(all []*line) (notes []model.Note) {
	joiner := findJoiner(tally.Map(tally.Sample(all, 2000), func(ln *line) string { return ln.Text[:min(len(ln.Text), 256)] }))
	colours := slices.ContainsFunc(slices.Concat(tally.First(all, 100), tally.Sample(all, 100)), func(ln *line) bool { return letteredColour.MatchString(ln.Text) })
	// Each sender may have a culture of its own.
	for _, stream := range tally.Partition(all, func(ln *line) [2]int { return [2]int{ln.Client, int(ln.From)} }) {
		x := lexer{joiner: joiner, colours: colours, decimalComma: hasDecimalCommas(tally.Sample(stream, 500))}
		if x.decimalComma {
			notes = []model.Note{{Text: "Numbers have decimal commas, and bots write points. If the server parses in its own culture, run it in the invariant one."}}
		}
		for _, ln := range stream {
			x.cut(ln)
		}
	}
	splitKeywords(all)
	splitNumbers(all)
	joinPhrases(all)
	for _, ln := range all {
		ln.shape = strings.Join(ln.seps, "\x00")
	}
	return notes
}

// lessSplitNumbers removes the lines in which decimal commas stand among commas that separate. They show by having a cell more
// for each fraction that other lines of their kind have. If no line has a fraction, only zeros after a comma give them away.
func lessSplitNumbers(all []*line) ([]*line, []model.Note) {
	fractions := func(ln *line) int {
		return tally.Count(ln.cells, func(c model.Value) bool { return c.Numeric && !c.Whole })
	}
	listed := tally.Filter(all, func(ln *line) bool { return strings.Count(ln.shape, ",") >= 3 && len(ln.cells) > 3 })
	type kind struct {
		first string
		cells int
	}
	kindOf := func(ln *line, more int) kind {
		if ln.cells[0].Numeric {
			return kind{"", len(ln.cells) + more}
		}
		return kind{ln.cells[0].Text, len(ln.cells) + more}
	}
	widened, zeros := map[kind]bool{}, map[kind]bool{}
	for _, ln := range listed {
		if n := fractions(ln); n > 0 {
			widened[kindOf(ln, n)] = true
		} else if commaFraction.MatchString(ln.Text) {
			zeros[kindOf(ln, 0)] = true
		}
	}
	split := map[*line]bool{}
	for _, ln := range listed {
		if k := kindOf(ln, 0); widened[k] && zeros[k] && fractions(ln) == 0 {
			split[ln] = true
		}
	}
	const advice = "Format numbers with CultureInfo.InvariantCulture."
	switch {
	case len(split) > 0:
		text := fmt.Sprintf("%d messages have decimal commas among the commas between their fields, so nothing can read them, and they are left out. %s", len(split), advice)
		return tally.Filter(all, func(ln *line) bool { return !split[ln] }), []model.Note{{Text: text}}
	case len(zeros) > 0 && len(widened) == 0 && tally.Share(listed, func(ln *line) bool { return zeros[kindOf(ln, 0)] }) > 0.5:
		return all, []model.Note{{Text: "Fields between commas start with a zero, so they may be the decimals of the field before. " + advice, Doubt: model.MovementDoubt}}
	}
	return all, nil
}
