package roles

import (
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// Steering is how clients move in a game of keys.
type Steering struct {
	// Pairs holds opposite keys. Rest is what clients keep sending while no key is down, or nil.
	Pairs [][2]Key
	Rest  *Signal
	// Turns holds two keys that turn the player, in place of Pairs. Forward holds any that drives it.
	Turns, Forward []Key
	// Once says that a key acts from its press until its release, and KeepsGoing that it acts until the next key, or that the player coasts.
	// ToldOnChange says that the server tells of a player only as its keys change.
	Once, KeepsGoing, ToldOnChange bool
	// Drifts says that a player who is let go glides on for longer than bots wait.
	Drifts bool
	// Doubtful says that the keys may fit by chance, or hold a wrong one.
	Doubtful bool
	// Interval is the usual time between a client's keys, and Stride the usual length of a move.
	Interval time.Duration
	Stride   float64
	layouts  []*model.Layout
}

// Key is a press, and what it does.
type Key struct {
	// Release is what stops the player, or nil.
	Press, Release *Signal
	// Way is the direction of the Moves that followed it.
	Way   [2]float64
	Moves int
}

// Holds reports whether clients steer with a layout.
func (k *Steering) Holds(l *model.Layout) bool { return k != nil && slices.Contains(k.layouts, l) }

// maxComparisons bounds the search for keys, in strides that are set beside a client's presses.
const maxComparisons = 2e7

// steered is a client's presses, and the path that they explain.
type steered struct {
	presses []press
	path
}

// findKeys looks for what clients say that decides how the server then moves them. With goalsOnly, that must be a place to go to.
func findKeys(sent []*model.Layout, heard []tracks, counters Fields, goalsOnly bool) (Movement, bool) {
	heard = tally.First(heard, searchedTables)
	choices := map[*model.Layout][]*model.Column{}
	for _, l := range sent {
		choices[l] = choicesOf(l, counters)
	}
	layouts := tally.Filter(sent, func(l *model.Layout) bool { return !goalsOnly && (len(choices[l]) > 0 || !isHeartbeat(l)) })
	families := tally.Partition(layouts, func(l *model.Layout) int { return len(l.Parts) })
	if len(families) > 1 { // keys may have layouts of several lengths
		families = append(tally.First(families, searchedTables-1), layouts)
	}
	var keyed, aimed []inputs
	for _, family := range families {
		keyed = append(keyed, waysToRead(family, choices)...)
	}
	for _, l := range tally.First(sent, searchedTables) {
		aimed = append(aimed, tally.Filter(waysToAim(l, choices[l], counters), func(in inputs) bool { return !goalsOnly || in.aim.goal })...)
	}
	best, echo := bestReading(slices.Concat(keyed, aimed), heard)
	if pushed, e := bestPushes(keyed, heard); pushed.beats(&best) {
		best, echo = pushed, e
	}
	// Turning keys predict an angle, which can pass for a coordinate. Either kind of key beats a direction, which may be the client's own forecast.
	if m, found := findDriving(keyed, heard); found && (!best.isSure() || len(best.pairs) < 1+tally.One(best.physics != nil) || !slices.Contains(m.Echoes[0].Position.Ground(m.Axes), best.at.b)) {
		return m, true
	}
	if best.score == 0 {
		return Movement{}, false
	}
	echo.origins = originsOf(best.players)
	m := Movement{Axes: axesAt(best.at, echo.Position), Echoes: []Echo{echo}}
	if best.pairs == nil {
		m.Keys = best.aimed()
	} else {
		m.Keys = best.steering(layouts)
	}
	return m, true
}

// bestReading sets each way to read the inputs beside each pair of the server's.
func bestReading(ways []inputs, heard []tracks) (best reading, echo Echo) {
	comparisons := 0
	for _, t := range heard {
		m := t.motion()
		for _, at := range m.groundFirst() {
			if comparisons > maxComparisons || ways == nil {
				return best, echo
			}
			paths := pathsOf(t, at)
			for _, in := range ways {
				// A later reading must be clearly better. A velocity follows the keys too, and an aim may by chance.
				if r := readAsEffect(in, paths, at); r.score > 1.2*best.score {
					best, echo = r, Echo{Position: m.positionAt(at), Tracks: t.rows, id: t.id, why: "the position: it follows the client's input"}
				}
				comparisons += in.comparisons(paths)
			}
		}
	}
	return best, echo
}

// positionAt is vectorAt, without a third number of no name that changes by leaps, as an aim does and no height.
func (m motion) positionAt(at pair) Vector {
	v := m.vectorAt(at)
	if len(v) < 3 || at.height != nil || v[2].Key != "" {
		return v
	}
	steps, _ := m.changes(at.a)
	if leaps, _ := m.changes(v[2]); tally.Median(leaps) > 10*tally.Median(steps) {
		return v[:2]
	}
	return v
}

// groundFirst returns the pairs: first those that look like a position, and last those round a number that moves too much for a height.
func (m motion) groundFirst() []pair {
	vectors := m.vectors()
	doubt := func(p pair) int {
		isGround := slices.ContainsFunc(vectors, func(v Vector) bool { return slices.Equal(v.Ground(m.axesOf(v)), Vector{p.a, p.b}) })
		return 2*tally.One(p.height != nil && !m.isHeight(p.height, p.a, p.b)) - tally.One(isGround)
	}
	groups := tally.Partition(m.pairs(func(*model.Column) bool { return true }), doubt)
	slices.SortFunc(groups, func(a, b []pair) int { return doubt(a[0]) - doubt(b[0]) })
	return slices.Concat(groups...)
}

func originsOf(players []steered) map[int]int {
	origins := map[int]int{}
	for _, p := range players {
		for _, row := range tally.Sample(p.rows, 100) {
			origins[row] = p.presses[0].Client
		}
	}
	return origins
}

// isHeartbeat reports whether a layout comes at an even beat.
func isHeartbeat(l *model.Layout) bool {
	gaps := gapsOf(l)
	pause := max(3*tally.Median(gaps), 100*time.Millisecond)
	var paused, whole time.Duration
	for _, gap := range gaps {
		paused, whole = paused+gap*time.Duration(tally.One(gap >= pause)), whole+gap
	}
	return len(gaps) >= 10*len(l.ByClient()) && paused*30 < whole && whole > 3*time.Second*time.Duration(len(l.ByClient()))
}

// isPing reports whether a layout comes seldom, and by the clock.
func isPing(l *model.Layout) bool {
	gaps := gapsOf(l)
	usual := tally.Median(gaps)
	return len(gaps) >= 3 && usual > 400*time.Millisecond && tally.Share(gaps, func(gap time.Duration) bool { return (gap - usual).Abs() < usual/20 }) > 0.8
}

// gapsOf returns the times from each of a client's messages to its next.
func gapsOf(l *model.Layout) (gaps []time.Duration) {
	eachStep(l.Outer().ByClient(), func(before, after int) { gaps = append(gaps, l.Messages[after].At.Sub(l.Messages[before].At)) })
	return gaps
}

// usualInterval returns the usual time from one of a client's keys to its next.
func usualInterval(players []steered, isKey func(*Signal) bool) time.Duration {
	var gaps []time.Duration
	for _, p := range players {
		keys := tally.Filter(p.presses, func(p press) bool { return isKey(p.Signal) })
		for i := 1; i < len(keys); i++ {
			if gap := keys[i].At.Sub(keys[i-1].At); gap >= together {
				gaps = append(gaps, gap)
			}
		}
	}
	return tally.Median(gaps)
}
