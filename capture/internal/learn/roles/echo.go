package roles

import (
	"math"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
)

// echoWindow is how long after a client reports a position the server may repeat it.
const echoWindow = 1500 * time.Millisecond

// scales are the steps to a unit in which binary games write positions.
var scales = []float64{1, 100, 10, 1000, 16, 8, 32, 64, 256, 4}

// repeats reports whether a value is a number, rounded or truncated to the places that it has.
func repeats(heard model.Value, whole bool, steps, said float64) bool {
	gap := math.Abs(heard.Number - said*steps)
	switch {
	case heard.Absent || gap >= 1 && gap >= math.Abs(said)*1e-6:
		return false
	case whole || gap < math.Abs(said)*1e-6:
		return true
	}
	return gap < math.Pow10(-max(1, heard.Decimals()))
}

// sighting is a row of the server's, and the clients' recent reports that agree with it so far.
type sighting struct {
	row     int
	reports []int
}

// narrow keeps the reports whose column a row's column repeats.
func narrow(sightings []sighting, heard, said *model.Column, steps float64) (kept []sighting) {
	trial := max(40, len(sightings)/5)
	for i, s := range sightings {
		if i == trial && len(kept) == 0 {
			return nil
		}
		if reports := tally.Filter(s.reports, func(report int) bool { return repeats(heard.Values[s.row], heard.Whole, steps, said.At(report)) }); reports != nil {
			kept = append(kept, sighting{s.row, reports})
		}
	}
	return kept
}

// recentReports returns some rows of a table, from its end back, each with the reports that came shortly before.
// Of a list with many more entries than there are clients, it returns more.
func recentReports(t, reports *model.Table, crowd int) (sightings []sighting) {
	const sampled, compared = 200, 400
	all := reports.Indexes()
	for _, row := range slices.Backward(tally.Sample(t.Indexes(), sampled*min(crowd, 100))) {
		start, end := rowsBefore(reports, t.Rows[row], compared)
		for start < end-1 && t.Rows[row].At.Sub(reports.Rows[start].At) > echoWindow {
			start++
		}
		sightings = append(sightings, sighting{row, all[start:end]})
	}
	// Players may stand still at either end of a capture, so the first few that are tried come from all over it.
	slices.SortStableFunc(sightings, func(a, b sighting) int { return a.row*7919%13 - b.row*7919%13 })
	return sightings
}

// findEchoes finds the server's tables that repeat what clients say of their positions. A layout has at most one.
func findEchoes(v Vector, axes codec.Axes, heard []tracks) (echoes []Echo) {
	found, counts := make([]Echo, len(heard)), make([]int, len(heard))
	for i, t := range heard {
		found[i], counts[i] = echoIn(t, v, axes)
	}
	for i, t := range heard {
		e, places, l := found[i], counts[i], t.table.Layout
		// On a small grid, a long list of other things agrees at a few places by chance.
		byChance := places*4 < slices.Max(counts) && places < 10 && len(t.table.Rows) > len(l.Messages)
		if places < min(3, v[0].Distinct*v[len(v)-1].Distinct) || places == 0 || len(e.origins) == 0 || byChance {
			continue
		}
		if len(echoes) > 0 {
			main := echoes[0].Position.Table()
			if last := &echoes[len(echoes)-1]; last.Position[0].Layout() == l {
				if t.table.IsList() && !last.Position.Table().IsList() { // the hearer's own, before everybody's
					*last = e
				}
				continue
			} else if (l.Tag != main.Layout.Tag || l.Tag == "") && len(t.table.Rows)*10 <= len(main.Rows) {
				continue
			}
		}
		echoes = append(echoes, e)
	}
	// What goes only to the player itself is a correction.
	if passedOn := tally.Filter(echoes, Echo.reachesOthers); len(passedOn) > 0 {
		return passedOn
	}
	return echoes
}

func (e Echo) reachesOthers() bool {
	others := 0
	for row, origin := range e.origins {
		others += tally.One(e.Position.Table().Rows[row].Client != origin)
	}
	return others*10 > len(e.origins)
}

// echoIn returns the columns of a table that best repeat a position, and at how many places they do.
func echoIn(t tracks, v Vector, axes codec.Axes) (best Echo, maxPlaces int) {
	ground := v.Ground(axes)
	lead := slices.MaxFunc(ground, func(a, b *model.Column) int { return a.Distinct - b.Distinct })
	data := tally.Filter(tally.First(t.table.Data(), maxColumns), func(c *model.Column) bool { return c.Numeric })
	crowd := max(1, len(t.table.Rows)/len(t.table.Layout.Messages)/len(v.Table().ByClient()))
	all := recentReports(t.table, v.Table(), crowd)
	for _, c := range data {
		for _, steps := range scales[:1+(len(scales)-1)*tally.One(c.Type != "" && c.Whole && !lead.Whole)] {
			if c.Distinct < min(3, lead.Distinct) || c.Low > lead.High*steps+1 || c.High < lead.Low*steps-1 {
				continue
			}
			position, sightings := complete(v, lead, c, data, narrow(all, c, lead, steps), steps)
			// One axis agrees by chance far more often than two do.
			if position == nil || len(sightings)*10*crowd < len(all)*(1+3*tally.One(len(v) == 1 || steps > 1)) {
				continue
			}
			e, places := Echo{position, t.rows, map[int]int{}, t.id, steps * float64(tally.One(steps > 1)), "the position: it repeats what a client said"}, map[[2]float64]bool{}
			for _, s := range sightings {
				places[position.Ground(axes).Place(s.row)] = true
				if origin := v.Table().Rows[s.reports[0]].Client; tally.All(s.reports, func(report int) bool { return v.Table().Rows[report].Client == origin }) {
					e.origins[s.row] = origin
				}
			}
			if len(places) > maxPlaces {
				best, maxPlaces = e, len(places)
			}
		}
	}
	return best, maxPlaces
}

// complete finds the other axes of a position, of which one is known. Of columns that agree as often, it takes the one that
// has the client's key, or stands where the client's does.
func complete(v Vector, lead, known *model.Column, data []*model.Column, sightings []sighting, steps float64) (Vector, []sighting) {
	position := make(Vector, len(v))
	position[slices.Index(v, lead)] = known
	for axis, said := range v {
		if said == lead {
			continue
		}
		var kept []sighting
		bestRank := []int{0}
		for _, c := range data {
			// An axis that never changes agrees with any number that is sometimes the same, such as an id of 0.
			if slices.Contains(position, c) || said.Constant() && !c.Constant() && c.Type != "" {
				continue
			}
			agreeing := narrow(sightings, c, said, steps)
			inPlace := slices.Index(data, c)-slices.Index(data, known) == axis-slices.Index(v, lead)
			rank := []int{(len(agreeing)*5 + len(sightings) - 1) / max(len(sightings), 1), tally.One(c.Key == said.Key && c.Parent == known.Parent), tally.One(inPlace)}
			if len(agreeing) > 0 && slices.Compare(rank, bestRank) > 0 {
				position[axis], kept, bestRank = c, agreeing, rank
			}
		}
		sightings = kept
		if kept == nil {
			return nil, nil
		}
	}
	return position, sightings
}
