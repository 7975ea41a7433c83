package text

import (
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// joinPhrases makes one cell of words with spaces between them, such as "Ann Lee", if a line then has the shape of
// others that have one word there.
func joinPhrases(all []*line) {
	some := slices.Concat(tally.First(all, 500), tally.Sample(all, 2000))
	type kind struct {
		from         uint8
		first, shape string
	}
	kindOf := func(ln *line, first string) kind { return kind{uint8(ln.From), first, strings.Join(ln.seps, "\x00")} }
	plain, alone, speakers := map[kind]bool{}, map[string]bool{}, map[string]map[int]bool{}
	joined := tally.Map(some, func(ln *line) *line { return ln.joined(func(string) bool { return true }) })
	for i, ln := range joined {
		for _, c := range ln.cells {
			alone[c.Text] = !c.Numeric
		}
		if len(ln.cells) > 1 && ln == some[i] {
			plain[kindOf(ln, "")], plain[kindOf(ln, ln.cells[0].Text)] = true, true
		} else if len(ln.cells) > 1 && ln.From == model.FromClient {
			first := some[i].cells[0].Text
			if speakers[first] == nil {
				speakers[first] = map[int]bool{}
			}
			speakers[first][ln.Client] = true
		}
	}
	phrases := map[string]bool{}
	for i, ln := range joined {
		if ln == some[i] || len(ln.cells) < 2 {
			continue
		}
		// A phrase that opens a line is a name, if one client alone says it. Otherwise its first word is a tag.
		first := some[i].cells[0].Text
		if len(speakers[first]) == 1 && !model.IsUpperCase(first) && ln.From == model.FromClient {
			first = ""
		}
		for _, c := range ln.cells {
			words := strings.Split(c.Text, " ")
			if len(words) > 1 && plain[kindOf(ln, first)] && !slices.ContainsFunc(words, func(word string) bool { return alone[word] }) {
				phrases[c.Text] = true
			}
		}
	}
	if len(phrases) == 0 {
		return
	}
	for _, ln := range all {
		*ln = *ln.joined(func(phrase string) bool { return phrases[phrase] })
	}
}

// joined returns the line with one cell for each run of words that is a phrase, or the line itself if it has none.
func (ln *line) joined(isPhrase func(string) bool) *line {
	if !slices.Contains(ln.seps, " ") {
		return ln
	}
	out := *ln
	out.cells, out.seps = nil, nil
	for start := 0; start < len(ln.cells); {
		end := start + 1
		for end < len(ln.cells) && ln.seps[end] == " " && !ln.cells[end].Numeric && !ln.cells[start].Numeric {
			end++
		}
		run, seps := ln.cells[start:end], ln.seps[start:end]
		if len(run) > 1 {
			if phrase := strings.Join(tally.Map(run, func(c model.Value) string { return c.Text }), " "); isPhrase(phrase) {
				run, seps = []model.Value{{Text: phrase}}, seps[:1]
			}
		}
		out.cells, out.seps = append(out.cells, run...), append(out.seps, seps...)
		start = end
	}
	if len(out.cells) == len(ln.cells) {
		return ln
	}
	out.seps = append(out.seps, ln.seps[len(ln.cells)])
	return &out
}
