package roles

import (
	"cmp"
	"math"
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
	// Once says that a key acts from its press until its release, and KeepsGoing that it acts until the next key.
	// ToldOnChange says that the server tells of a player only as its keys change.
	Once, KeepsGoing, ToldOnChange bool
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

// reading is one way to take a pair of the server's as the effect of some inputs.
type reading struct {
	inputs
	effects []effect // by signal
	// pairs holds opposite keys. If there are none, forward is the signal with which the player follows its aim.
	pairs        [][2]*Signal
	forward      *Signal
	toldOnChange bool
	at           pair
	players      []steered
	// certainty is the share of stretches whose way the signals predict.
	score, certainty float64
}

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
	// Turning keys predict an angle, which can pass for a coordinate.
	if m, found := findDriving(keyed, heard); found && (best.certainty < 0.85 || !slices.Contains(m.Echoes[0].Position.Ground(m.Axes), best.at.b)) {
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
		for _, at := range m.pairs(func(*model.Column) bool { return true }) {
			if comparisons > maxComparisons || ways == nil {
				return best, echo
			}
			paths := pathsOf(t, at)
			for _, in := range ways {
				// A later reading must be clearly better. A velocity follows the keys too, and an aim may by chance.
				if r := readAsEffect(in, paths, at); r.score > 1.2*best.score {
					best, echo = r, Echo{Position: m.vectorAt(at), Tracks: t.rows, id: t.id, why: "the position: it follows the client's input"}
				}
				for _, p := range paths {
					comparisons += len(p.strides) * min(len(in.byClient), searchedClients)
				}
			}
		}
	}
	return best, echo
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
	var gaps []time.Duration
	eachStep(l.Outer().ByClient(), func(before, after int) { gaps = append(gaps, l.Messages[after].At.Sub(l.Messages[before].At)) })
	return len(gaps) >= 10*len(l.ByClient()) && slices.Max(gaps) < 3*tally.Median(gaps) &&
		l.Messages[len(l.Messages)-1].At.Sub(l.Messages[0].At) > 3*time.Second
}

func readAsEffect(in inputs, paths []path, at pair) reading {
	r := in.read(paths, false)
	if in.aim == nil && !slices.ContainsFunc(in.signals, func(s *Signal) bool { return s.Repeated() && in.releases == nil }) {
		if late := in.read(paths, true); late.score > r.score {
			r = late
		}
	}
	r.at = at
	return r
}

// read finds each client's path, and the keys. The score is 0 if there are none.
func (in inputs) read(paths []path, toldOnChange bool) reading {
	r := reading{inputs: in, effects: make([]effect, len(in.signals)), toldOnChange: toldOnChange}
	for _, presses := range tally.First(in.byClient, searchedClients) {
		var own path
		var effects []effect
		maxScore := 0.0
		for _, p := range paths {
			if toldOnChange && !answersChanges(p.strides, presses) {
				continue
			}
			if e, score := in.effectsOn(p.strides, presses, toldOnChange); score > maxScore {
				own, effects, maxScore = p, e, score
			}
		}
		for i := range effects {
			r.effects[i].merge(&effects[i])
		}
		if effects != nil {
			r.players, r.score = append(r.players, steered{presses, own}), r.score+maxScore
		}
	}
	// Each client alone may fit by chance, but not all in the same way.
	r.certainty = predictive(r.effects)
	if r.certainty < 0.65 || r.players == nil {
		return reading{}
	}
	r.score *= r.certainty * r.certainty
	if in.releases != nil { // it leaves out the moves by several keys
		r.score *= 1.5
	}
	r.pairKeys()
	switch {
	case len(r.pairs) == 1 && r.certainty < 0.85: // on a line, a guess is right half the time
		r.score = 0
	case len(r.pairs) == 1:
		r.score *= 0.6
	case r.pairs == nil && !r.findForward():
		r.score = 0
	}
	return r
}

// findForward picks the signal with which the player most often follows its aim, and reports whether there is one.
func (r *reading) findForward() bool {
	if r.aim == nil || len(r.players)*2 <= min(len(r.byClient), searchedClients) {
		return false
	}
	r.forward = slices.MaxFunc(r.signals, func(a, b *Signal) int { return int(r.effectOf(a).agreement() - r.effectOf(b).agreement()) })
	e := r.effectOf(r.forward)
	// A player goes straight for a goal. Otherwise it may be any number of quarter turns off.
	along := cosine(e.way, 1)
	if !r.aim.goal {
		along = max(math.Abs(along), math.Abs(cosine(e.way, 1i)))
	}
	return e.agreement() >= max(2*minMoves, 0.7*e.moves) && along > 0.97
}

func (r *reading) effectOf(s *Signal) *effect { return &r.effects[s.index] }

// pairKeys picks two signals that lead opposite ways, and two more across them. It prefers ways along an axis.
func (r *reading) pairKeys() {
	for range 2 {
		var best [2]*Signal
		maxScore := 0.0
		for _, a := range r.signals {
			for _, b := range r.signals {
				ea, eb := r.effectOf(a), r.effectOf(b)
				if !ea.steers() || !eb.steers() || ea.cosine(eb) > -0.7 || r.pairs != nil && math.Abs(ea.cosine(r.effectOf(r.pairs[0][0]))) > 0.5 {
					continue
				}
				straight := max(math.Abs(real(ea.way)), math.Abs(imag(ea.way))) / ea.agreement()
				// Along a wall, two keys lead the same way as one.
				plain := math.Pow(float64(a.differences(b)*max(2, a.keysDown()+b.keysDown())), -4) * math.Pow(ea.agreement()/ea.moves*eb.agreement()/eb.moves, 2)
				score := min(ea.agreement(), eb.agreement()) * math.Pow(straight*ea.cosine(eb), 8) * plain
				if score > maxScore && real(ea.way)+imag(ea.way) < real(eb.way)+imag(eb.way) {
					best, maxScore = [2]*Signal{a, b}, score
				}
			}
		}
		if maxScore > 0 {
			r.pairs = append(r.pairs, best)
		}
	}
}

func (r *reading) keySpeed() float64 {
	return min(r.effectOf(r.pairs[0][0]).speed(), r.effectOf(r.pairs[0][1]).speed())
}

// drives reports whether a signal moves the player in a way of its own, and not just by letting it glide on.
func (r *reading) drives(s *Signal) bool {
	switch {
	case !slices.Contains(r.signals, s):
		return false
	case r.pairs == nil:
		return s == r.forward
	}
	paired := slices.ContainsFunc(r.pairs, func(pair [2]*Signal) bool { return slices.Contains(pair[:], s) })
	return paired || r.effectOf(s).steers() && r.effectOf(s).speed() > 0.6*r.keySpeed()
}

// steering returns the keys, each with what ends it. Layouts are all that may hold a release.
func (r *reading) steering(layouts []*model.Layout) *Steering {
	var keys []*Signal
	for _, pair := range r.pairs {
		keys = append(keys, pair[:]...)
	}
	release := r.releaser(layouts)
	first, common := r.effectOf(keys[0]), release(keys...)
	k := &Steering{Once: !keys[0].Repeated() && common != nil, ToldOnChange: r.toldOnChange, Stride: first.distance / first.moves, Interval: r.interval()}
	if common == nil && r.keepsGoing(keys) {
		k.KeepsGoing, k.Once = true, !keys[0].Repeated()
	}
	if common.Repeated() {
		k.Rest, k.layouts = common, []*model.Layout{common.Layout}
	}
	for _, pair := range r.pairs {
		k.Pairs = append(k.Pairs, [2]Key{})
		for side, s := range pair {
			e := r.effectOf(s)
			key := Key{Press: s, Way: [2]float64{real(e.way) / e.agreement(), imag(e.way) / e.agreement()}, Moves: int(e.moves)}
			if own := cmp.Or(release(s), common); k.Rest == nil && own != nil && !k.KeepsGoing {
				key.Release, k.layouts = own, append(k.layouts, own.Layout)
			}
			k.Pairs[len(k.Pairs)-1][side] = key
		}
	}
	for _, s := range tally.Filter(r.signals, r.drives) {
		k.layouts = append(k.layouts, s.Layout, cmp.Or(r.releases[s], s).Layout)
	}
	return k
}

// keepsGoing reports whether players, whom no signal stops, were never seen to stop for want of a key either.
func (r *reading) keepsGoing(keys []*Signal) bool {
	var moves, presses float64
	for _, s := range keys {
		moves, presses = moves+r.effectOf(s).moves, presses+float64(len(s.Rows))
	}
	if !keys[0].Repeated() {
		return moves >= 3*presses || r.toldOnChange
	}
	pause := max(300*time.Millisecond, 3*r.interval())
	return tally.All(r.players, func(p steered) bool {
		keys := tally.Filter(p.presses, func(p press) bool { return r.drives(p.Signal) })
		for i := 1; i < len(keys); i++ {
			if keys[i].At.Sub(keys[i-1].At) > pause {
				return false
			}
		}
		return true
	})
}

func (r *reading) interval() time.Duration { return usualInterval(r.players, r.drives) }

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
