package roles

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
	"sort"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// speed returns how fast a track moves between two times, or -1 if it has too few rows there.
func (r *reading) speed(track []int, from, to time.Time) float64 {
	rows := r.at.a.Table.Rows
	place := func(at time.Time) int {
		return max(0, sort.Search(len(track), func(i int) bool { return rows[track[i]].At.After(at) })-1)
	}
	if to.Sub(from) < 60*time.Millisecond {
		return -1
	}
	a, b := r.at.of(track[place(from)]), r.at.of(track[place(to)])
	return math.Hypot(b[0]-a[0], b[1]-a[1]) / to.Sub(from).Seconds()
}

// stops counts, for each key and each signal that came while that key drove the player, how much more often the player
// then stopped than went on. all holds every client's presses of any layout, since a release may look unlike its key.
func (r *reading) stops(all [][]press, same func(*Signal) *Signal) map[[2]*Signal]int {
	const before, lag, soon, after = 120 * time.Millisecond, 80 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond
	counts := map[[2]*Signal]int{}
	for _, p := range r.players {
		presses := tally.First(tally.Find(all, func(own []press) bool { return own[0].Client == p.presses[0].Client }), maxTrackRows)
		var key *Signal
		for i, next := range presses {
			if s := same(next.Signal); r.drives(s) {
				key = s
				continue
			} else if key == nil || i > 0 && presses[i-1].Signal == next.Signal || r.speed(p.rows, next.At.Add(-before), next.At) < 0.3*r.keySpeed() {
				continue
			}
			until := next.At.Add(after)
			for _, later := range tally.First(presses[i:], 64) {
				if r.drives(same(later.Signal)) && later.At.Before(until) {
					until = later.At
				}
			}
			// A stop at once counts for more, since a later one may be the doing of a later signal.
			stopped := func(until time.Time) int {
				return tally.One(r.speed(p.rows, next.At.Add(lag), until) < 0.5*r.keySpeed())
			}
			if r.speed(p.rows, next.At.Add(lag), until) >= 0 {
				counts[[2]*Signal{key, same(next.Signal)}] += 3*stopped(next.At.Add(min(soon, until.Sub(next.At)))) + 3*stopped(until) - 2
			}
		}
	}
	return counts
}

// rests reports whether a signal leaves the player alone. Beside pushes, it may seem to brake the player, whichever way that went.
func (r *reading) rests(s *Signal) bool {
	e := r.effectOf(s)
	switch {
	case s.isIdle() || e.time > 0 && e.speed() < 0.2*r.keySpeed():
		return true
	case r.physics == nil || e.time == 0:
		return false
	}
	var overall complex128
	for _, way := range e.ways {
		overall += way
	}
	return len(s.Choices) > 0 && s.keysDown() == 0 || cmplx.Abs(overall) < 0.5*e.moves && e.speed() < 0.6*r.keySpeed()
}

// releaser returns a function that finds what ends some keys: the signal of any layout after which the player stops, or nil.
func (r *reading) releaser(layouts []*model.Layout) func(keys ...*Signal) *Signal {
	if r.releases != nil {
		return func(keys ...*Signal) *Signal { return r.releases[keys[0]] }
	}
	if r.toldOnChange || r.physics != nil { // no stop shows at once, but the effects show which signals move nobody
		idle := tally.Filter(r.signals, r.rests)
		slices.SortStableFunc(idle, func(a, b *Signal) int {
			return cmp.Or(tally.One(b.isIdle())-tally.One(a.isIdle()), len(b.Rows)-len(a.Rows))
		})
		rest := cmp.Or(idle...)
		return func(...*Signal) *Signal { return rest }
	}
	all := inputsIn(layouts, r.choose)
	if all.signals == nil || r.aim != nil {
		all = r.inputs
	}
	known := map[*Signal]*Signal{}
	signals := tally.Map(all.signals, func(s *Signal) *Signal {
		known[s] = cmp.Or(tally.Find(r.signals, func(o *Signal) bool { return o.Layout == s.Layout && o.Rows[0] == s.Rows[0] }), s)
		return known[s]
	})
	stops := r.stops(all.byClient, func(s *Signal) *Signal { return known[s] })
	return func(keys ...*Signal) (best *Signal) {
		maxScore := 0
		for _, s := range signals {
			count := 0
			for _, key := range keys {
				count += stops[[2]*Signal{key, s}]
			}
			// Where a key is sent while it is down, the player stops by itself, and only what comes each time is its release.
			if count > maxScore && (!keys[0].Repeated() || s.Layout == keys[0].Layout || slices.Contains(r.signals, s) && len(s.Rows) > len(r.players)) {
				best, maxScore = s, count
			}
		}
		return cmp.Or(best, tally.Find(r.signals, func(s *Signal) bool { return s.isIdle() && s.Layout == keys[0].Layout }))
	}
}
