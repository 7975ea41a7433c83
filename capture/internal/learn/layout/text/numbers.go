package text

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

var innerNumber = regexp.MustCompile(`-?\d+(?:\.\d+)?`)

// splitNumbers takes apart the words that hold changing numbers, as "x10y20", "1.5f" and "20_bob" do.
// With its numbers left out, such a word is the same in more texts than there could be players.
func splitNumbers(all []*line) {
	const maxWord = 64
	skeleton := func(c model.Value) string {
		if c.Numeric || len(c.Text) > maxWord || !strings.ContainsAny(c.Text, "0123456789") {
			return ""
		}
		return innerNumber.ReplaceAllString(c.Text, "#")
	}
	texts := map[string]map[string]bool{}
	for _, ln := range tally.Sample(all, 2000) {
		for _, c := range tally.First(ln.cells, maxPeriod) {
			if key := skeleton(c); key != "" && texts[key] == nil {
				texts[key] = map[string]bool{c.Text: true}
			} else if key != "" {
				texts[key][c.Text] = true
			}
		}
	}
	maps.DeleteFunc(texts, func(_ string, seen map[string]bool) bool { return len(seen) <= model.MaxClients })
	if len(texts) == 0 {
		return
	}
	for _, ln := range all {
		for i, c := range slices.Backward(ln.cells) {
			if texts[skeleton(c)] != nil && len(ln.cells) < maxCells {
				cells, seps := aroundNumbers(c.Text)
				seps[0], seps[len(seps)-1] = ln.seps[i]+seps[0], seps[len(seps)-1]+ln.seps[i+1]
				ln.cells, ln.seps = slices.Replace(ln.cells, i, i+1, cells...), slices.Replace(ln.seps, i, i+2, seps...)
			}
		}
	}
}

// aroundNumbers cuts a word into cells and what stands around them. Letters that touch a number only separate.
func aroundNumbers(word string) (cells []model.Value, seps []string) {
	add := func(sep, text string) { seps, cells = append(seps, sep), append(cells, model.NewValue(text)) }
	done := 0
	for _, at := range append(innerNumber.FindAllStringIndex(word, -1), []int{len(word), len(word)}) {
		start, last := at[0], at[0] == len(word)
		if start == done && done > 0 && !last { // a dash between two numbers is no sign
			start++
		}
		between := word[done:start]
		inner := strings.Trim(between, "_-")
		before, after, _ := strings.Cut(between, inner)
		if inner != "" && (before != "" || done == 0) && (after != "" || last) {
			add(before, inner)
			between = after
		}
		if last {
			return cells, append(seps, between)
		}
		add(between, word[start:at[1]])
		done = at[1]
	}
	return cells, seps
}
