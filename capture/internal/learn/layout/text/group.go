package text

import (
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

const maxHead, maxPeriod, maxCompared = 24, 64, 4000 // in cells

// maxRanked bounds the periods that are ranked for one head, in a long line.
const maxRanked = 8

// group is a run of columns that repeats. Between two occurrences stands suffix + sep + prefix.
type group struct {
	first, last         int // columns
	prefix, sep, suffix string
	guessed             bool // only one occurrence was ever seen
}

// pattern is a candidate for a group, taken from a line in which it occurs twice.
type pattern struct {
	model        *line
	head, period int
}

// count returns how often the pattern occurs in a line.
func (p pattern) count(ln *line) (n int) {
	m := p.model
	if len(ln.cells) < p.head || !slices.Equal(ln.seps[:p.head+1], m.seps[:p.head+1]) {
		return 0
	}
	for at := p.head; at+p.period <= len(ln.cells); at += p.period {
		if n > 0 && ln.seps[at] != m.seps[p.head+p.period] || !slices.Equal(ln.seps[at+1:at+p.period], m.seps[p.head+1:p.head+p.period]) {
			break
		}
		for i := range p.period {
			if a, b := ln.cells[at+i], m.cells[p.head+i]; a.Numeric != b.Numeric && !model.IsNull(a.Text) && !model.IsNull(b.Text) {
				return n
			}
		}
		n++
	}
	return n
}

// findGroup looks for a group in lines of one type, and returns its form and the lines that lack it.
func (v *vocabulary) findGroup(lines []*line, tags []int) (*form, []*line) {
	// Long lines show their pattern as well in fewer of them.
	count := min(max(maxCompared/max(len(longest(lines).cells), 1), 4), 100)
	some := tally.Sample(lines, count)
	models := []*line{longest(lines), some[len(some)/2], some[len(some)-1]}
	some = append(slices.Clone(some), tally.First(lines, count/10+1)...)
	var best pattern
	var bestRank []int
	for _, model := range slices.Compact(models) {
		// In a long row of numbers every pattern fits, so only the first few are ranked.
		long, ranked := len(model.cells) > 4*maxPeriod, 0
		for head := 0; head < min(maxHead, len(model.cells)) && (!long || ranked < 3*maxRanked); head++ {
			before := ranked
			for period := 1; period <= maxPeriod && head+2*period <= len(model.cells) && (!long || ranked < before+maxRanked); period++ {
				p := pattern{model, head, period}
				// A multiple of a period that has been found fits too, and says less.
				if best.period > 1 && period > 2*best.period && period%best.period == 0 || p.count(model) < 2 || p.swallowsTag(tags) || p.partsAxes() {
					continue
				}
				ranked++
				if rank := v.rankPattern(p, some); rank != nil && slices.Compare(rank, bestRank) > 0 {
					best, bestRank = p, rank
				}
			}
		}
	}
	if bestRank == nil {
		return nil, nil
	}
	return best.form(lines, tags)
}

// bareList returns the form of lines that are all a list and nothing else, or nil.
// As players come and go, what is in the first entry tells the list's length as a tag would.
func (v *vocabulary) bareList(lines []*line) *form {
	f, others := v.findGroup(lines, nil)
	if f == nil || len(others) > 0 || f.rest || f.group.first > 0 || f.group.last == 0 || f.group.last+1 < len(f.columns) {
		return nil
	}
	// Messages that are sent together repeat too, but don't name each player once.
	p := pattern{longest(lines), 0, len(f.columns)}
	for column := range p.period {
		if lists, _ := v.listsPlayers(p, column, tally.Sample(lines, 100)); lists {
			return f
		}
	}
	return nil
}

func longest(lines []*line) *line {
	return slices.MaxFunc(lines, func(a, b *line) int { return len(a.cells) - len(b.cells) })
}

func (p pattern) swallowsTag(tags []int) bool {
	cells := p.model.cells
	return slices.ContainsFunc(tags, func(tag int) bool {
		return tag >= p.head && (tag+p.period >= len(cells) || cells[tag].Text != cells[tag+p.period].Text || cells[tag].Numeric)
	})
}

// partsAxes reports whether the pattern takes the keys of one position, such as x and y, for two occurrences.
func (p pattern) partsAxes() bool {
	for i := p.head; i < p.head+p.period; i++ {
		a, b := strings.ToLower(p.model.cells[i].Text), strings.ToLower(p.model.cells[i+p.period].Text)
		if a != b && model.AxisKey.MatchString(a) && model.AxisKey.MatchString(b) {
			return true
		}
	}
	return false
}

// rankPattern returns nil for a pattern that may be chance. The evidence for a group is a count that varies,
// a column that lists the players, or as many occurrences as there are clients.
func (v *vocabulary) rankPattern(p pattern, lines []*line) []int {
	counts, tails, covered, left, matching := map[int]bool{}, map[int]bool{}, 0, 0, 0
	for _, ln := range lines {
		if n := p.count(ln); n > 0 {
			tail := len(ln.cells) - p.head - n*p.period
			counts[n], tails[tail], covered, left, matching = true, true, covered+n*p.period, left+tail, matching+1
		}
	}
	if matching*2 < len(lines) || v.reported[p.model.shape] {
		return nil
	}
	lists, knownTogether, keyed := false, 0, v.isKeyed(p)
	for i := range min(p.period, maxHead) {
		if ok, known := v.listsPlayers(p, i, lines); ok && (known > 0 || !keyed || len(counts) > 2) {
			lists, knownTogether = true, max(knownTogether, known)
		}
	}
	m := p.model
	between := m.seps[p.head+p.period]
	marked := p.period > 1 && !slices.Contains(m.seps[p.head+1:p.head+p.period], between)
	enough := len(lines) > 3*v.clients || covered >= maxCompared/2
	switch {
	case between == "", m.From == model.FromClient && (!marked || keyed):
		return nil
	case len(counts) > 1 && p.period > 1 && p.isCounted(lines):
	// With one separator throughout, an optional last field looks like a count that varies.
	case len(counts) > 1 && (marked || lists && (knownTogether > 1 || p.period > 1 && len(tails) == 1 && len(counts) > 2-tally.One(left == 0))):
	case m.From == model.FromServer && p.period > 1 && enough && !keyed && (knownTogether > 1 || knownTogether == 1 && marked):
	// All may have been there from the first, as after a lobby.
	case m.From == model.FromServer && marked && enough && !keyed && counts[v.clients] && (v.clients > 2 || lists && p.period > 2):
	// Or there are more entries than clients, each with an id of its own.
	case m.From == model.FromServer && marked && enough && !keyed && lists && p.period > 2 && p.count(m) > 3:
	default:
		return nil
	}
	return []int{min(knownTogether, 2), tally.One(lists), tally.One(marked), covered, -left, -p.period, -p.head}
}

// isCounted reports whether the cell before the pattern always says how often it occurs.
func (p pattern) isCounted(lines []*line) bool {
	return p.head > 0 && tally.All(lines, func(ln *line) bool {
		return len(ln.cells) <= p.head || ln.cells[p.head-1].Whole && int(ln.cells[p.head-1].Number) == p.count(ln)
	})
}

// isKeyed reports whether the pattern's occurrences differ in a keyword, as the members of an object do.
func (v *vocabulary) isKeyed(p pattern) bool {
	for i := p.head; i < p.head+p.period; i++ {
		a, b := p.model.cells[i], p.model.cells[i+p.period]
		isKeyword := func(c model.Value) bool { return !c.Numeric && !v.ids[c.Text] && !v.isValue(c.Text) }
		if a.Text != b.Text && isKeyword(a) && isKeyword(b) && strings.ContainsAny(p.model.seps[i+1], ":=") {
			return true
		}
	}
	return false
}

// listsPlayers reports whether a column of the pattern holds a few values, each once a message,
// and the most known players that one message has there.
func (v *vocabulary) listsPlayers(p pattern, column int, lines []*line) (lists bool, known int) {
	all, longest, total := map[string]bool{}, 0, 0
	for _, ln := range lines {
		own, players := map[string]bool{}, 0
		for n := range p.count(ln) {
			c := ln.cells[p.head+n*p.period+column]
			if own[c.Text] || c.Numeric && !c.Whole {
				return false, 0
			}
			own[c.Text], all[c.Text], players = true, true, players+tally.One(v.ids[c.Text])
		}
		longest, total, known = max(longest, len(own)), total+len(own), max(known, players)
	}
	// A word that always comes first and is no player is the message's own.
	if first := p.model.cells[p.head+column]; !first.Numeric && !v.ids[first.Text] && !v.isValue(first.Text) && p.head+column == 0 && known > 1 {
		return false, 0
	}
	return len(all) <= 2*longest+v.clients && len(all) < total, known
}

func (p pattern) form(lines []*line, tags []int) (f *form, others []*line) {
	// A line that was too long to study has lost its end.
	hasWhole := slices.ContainsFunc(lines, func(ln *line) bool { return len(ln.cells) < maxCells && p.count(ln) > 0 })
	var members []*line
	for _, ln := range lines {
		if p.count(ln) > 0 && (len(ln.cells) < maxCells || !hasWhole) {
			members = append(members, ln)
		} else {
			others = append(others, ln)
		}
	}
	tailAt := func(ln *line) int { return p.head + p.count(ln)*p.period }
	tail := members[0].seps[tailAt(members[0]):]
	fixed := tally.Share(members, func(ln *line) bool { return slices.Equal(ln.seps[tailAt(ln):], tail) }) == 1
	switch {
	case !hasWhole: // the list is taken to run to the end
		tail, fixed = []string{""}, true
	case !fixed:
		closing := ""
		for _, ln := range members {
			own := ln.seps[tailAt(ln)]
			if own == "" { // what stands before a part that is empty
				own = strings.TrimRight(ln.trailer, "\r\n\x00")
			}
			if closing == "" {
				closing = own
			} else if own != "" {
				closing = commonPrefix(closing, own)
			}
		}
		tail = []string{closing}
	}
	var rows []row
	for _, ln := range members {
		end := tailAt(ln)
		for at := p.head; at < end; at += p.period {
			rows = append(rows, row{ln, slices.Concat(ln.cells[:p.head], ln.cells[at:at+p.period], ln.cells[end:end+len(tail)-1])})
		}
	}
	f = newForm(members, slices.Concat(p.model.seps[:p.head+p.period], tail), rows, tags)
	g := &group{first: p.head, last: p.head + p.period - 1}
	between := p.model.seps[p.head+p.period]
	g.suffix = commonPrefix(between, tail[0])
	g.prefix = commonSuffix(p.model.seps[p.head], between[len(g.suffix):])
	g.sep = between[len(g.suffix) : len(between)-len(g.prefix)]
	if g.sep == "" && g.suffix == "" {
		g.prefix, g.sep = "", between
	}
	f.group, f.rest = g, !fixed
	return f, others
}
