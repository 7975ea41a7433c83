package roles

import (
	"math"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

const maxTracks = 64

// tracks is the rows of one of the server's tables, parted by who hears them and whom they are about.
type tracks struct {
	table *model.Table
	// id says whom a row is about. Without one, that goes by its place in the list.
	id   *model.Column
	rows [][]int
}

// mayNamePlayers reports whether a column has few enough values for an id.
func mayNamePlayers(c *model.Column) bool {
	return !isFractional(c) && !c.Tag && !isSetting(c) && !model.AxisKey.MatchString(c.Key) && !model.IsBoolean(c.First()) &&
		c.Distinct <= max(2, len(c.Values)/8) && c.Distinct <= 4*model.MaxClients
}

// findTracks parts a table's rows in the way that makes its numbers change most smoothly.
func findTracks(t *model.Table) tracks {
	const maxCandidates = 6
	candidates := tally.Filter(tally.First(t.Data(), maxColumns), func(c *model.Column) bool {
		return mayNamePlayers(c) && (!c.Constant() || !model.IsUpperCase(c.First()) && c.Literal == "")
	})
	rank := func(c *model.Column) int {
		return -2*tally.One(model.IdentityKey.MatchString(c.Key)) - tally.One(strings.HasSuffix(c.Key, "id")) - 4*tally.One(!c.Constant())
	}
	slices.SortStableFunc(candidates, func(a, b *model.Column) int { return rank(a) - rank(b) })
	var best tracks
	minRoughness := math.Inf(1)
	for _, id := range append(tally.First(candidates, maxCandidates), nil) {
		next := tracks{t, id, liveliest(t, partRows(t, id))}
		if rough := next.roughness(); rough < 0.5*minRoughness || best.table == nil {
			best, minRoughness = next, rough
		}
	}
	return best
}

// liveliest keeps the tracks in which numbers change most often, if there are too many, since most of a long list may be scenery.
func liveliest(t *model.Table, all [][]int) [][]int {
	if len(all) <= maxTracks {
		return all
	}
	numbers := tally.Filter(tally.First(t.Data(), maxColumns), func(c *model.Column) bool { return c.Numeric })
	changes := map[int]int{} // by a track's first row
	for _, rows := range all {
		eachStep([][]int{rows}, func(before, after int) {
			changes[rows[0]] += tally.One(slices.ContainsFunc(numbers, func(c *model.Column) bool { return c.At(before) != c.At(after) }))
		})
	}
	slices.SortStableFunc(all, func(a, b []int) int { return changes[b[0]] - changes[a[0]] })
	return all[:maxTracks]
}

func partRows(t *model.Table, id *model.Column) [][]int {
	type key struct {
		hearer, place, of int
		id                string
	}
	keys := make([]key, len(t.Rows))
	for start, end := 0, 0; start < len(t.Rows); start = end {
		for end < len(t.Rows) && t.Rows[end] == t.Rows[start] {
			end++
		}
		for row := start; row < end; row++ {
			keys[row] = key{hearer: t.Rows[row].Client}
			if id != nil {
				keys[row].id = id.Text(row)
			} else {
				keys[row].place, keys[row].of = row-start, end-start
			}
		}
	}
	return tally.Partition(t.Indexes(), func(row int) key { return keys[row] })
}

// roughness returns the mean step of the numbers that take many values, each beside its range.
func (t tracks) roughness() (total float64) {
	for _, c := range tally.First(t.table.Data(), maxColumns) {
		if c.Numeric && c.Distinct > 8 {
			sum, steps := 0.0, 1
			eachStep(t.rows, func(before, after int) { sum, steps = sum+math.Abs(c.At(after)-c.At(before)), steps+1 })
			total += sum / float64(steps) / max(c.Spread(), 1e-9)
		}
	}
	return total
}

// ofServer returns the tracks of the tables in the server's commonest layouts.
func ofServer(said []*model.Layout) (all []tracks) {
	for _, l := range tally.First(said, maxLayouts) {
		for _, t := range tally.First(l.Tables, maxLayouts) {
			if len(t.Data()) > 0 && len(t.Rows) > 0 {
				all = append(all, findTracks(t))
			}
		}
	}
	return all
}

// motion leaves out the id, and any count or clock.
func (t tracks) motion() motion {
	fields := Fields{}
	for _, c := range tally.First(t.table.Data(), maxColumns) {
		if c == t.id {
			fields.Call(c, "uid", "")
		} else {
			fields[c] = counterIn(c, t.rows)
		}
	}
	return newMotion(t.table, t.rows, fields)
}

// pair is two columns that may hold a way over the ground. A height may stand between them.
type pair struct{ a, b, height *model.Column }

func (p pair) of(row int) [2]float64 { return [2]float64{p.a.At(row), p.b.At(row)} }

// pairs returns the pairs of changing numbers, those with a height between first.
func (m motion) pairs(fits func(*model.Column) bool) (pairs []pair) {
	const searched = 16
	for _, v := range m.keyed() {
		if len(v) == 3 && !v[2].Constant() && fits(v[0]) && fits(v[2]) {
			pairs = append(pairs, pair{v[0], v[2], v[1]})
		}
		if fits(v[0]) && fits(v[1]) {
			pairs = append(pairs, pair{a: v[0], b: v[1]})
		}
	}
	for _, gap := range []int{2, 1} {
		for i := 0; i+gap < min(len(m.data), searched); i++ {
			p := pair{a: m.data[i], b: m.data[i+gap]}
			if gap == 2 {
				p.height = m.data[i+1]
			}
			usable := m.free(i) && m.free(i+1) && m.free(i+gap) && fits(p.a) && fits(p.b) && !p.a.Constant() && !p.b.Constant()
			if usable && p.a.Parent == p.b.Parent && p.a.Type == p.b.Type && !slices.Contains(pairs, p) {
				pairs = append(pairs, p)
			}
		}
	}
	return pairs
}

// vectorAt returns the position whose ground is a pair.
func (m motion) vectorAt(p pair) Vector {
	i := slices.Index(m.data, p.a)
	switch keyed := tally.Find(m.keyed(), func(v Vector) bool { return v[0] == p.a && slices.Contains(v, p.b) }); {
	case p.height != nil:
		return Vector{p.a, p.height, p.b}
	case keyed != nil:
		return keyed
	case m.data[i+1] == p.b && m.hasThirdAxis(i):
		return Vector{p.a, p.b, m.data[i+2]}
	}
	return Vector{p.a, p.b}
}
