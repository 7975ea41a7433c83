package roles

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// A player who turns and drives goes no one way by any key. Its keys predict other things about each stride, which are called traits.
// A trait is -1, 0 or 1.
const (
	moving  = iota
	pushed  // it bends, or gains speed
	gaining // this one is its gain in speed, as a share of the usual speed
	bending // to which side; each later trait is the sign of another column's change, such as an angle's
	traits  = bending + 9
)

// habit is how a player behaved while a signal held: the seconds that this lasted, and for each trait those that it showed, with its sign and without.
type habit struct {
	seconds    float64
	sum, shown [traits]float64
}

func (h *habit) mean(trait int) float64 { return h.sum[trait] / max(h.seconds, 1e-9) }

func (h *habit) merge(o habit) {
	h.seconds += o.seconds
	for i := range traits {
		h.sum[i], h.shown[i] = h.sum[i]+o.sum[i], h.shown[i]+o.shown[i]
	}
}

// maxStrideTime is the longest time between updates that shows a curve.
const maxStrideTime = 250 * time.Millisecond

func (p path) usualTime() time.Duration {
	return tally.Median(tally.Map(p.strides, func(s stride) time.Duration { return s.time }))
}

// traitsOf returns each stride's traits, times the seconds that it took. Precision is the rounding of a position.
func traitsOf(p path, others []*model.Column, precision float64) [][traits]float64 {
	// A server may be silent about a player who stands.
	longest := 3 * p.usualTime()
	all := make([][traits]float64, len(p.strides))
	usual := tally.Median(tally.Map(tally.Filter(p.strides, func(s stride) bool { return s.way != 0 }), func(s stride) float64 { return s.distance }))
	var last stride
	speed := 0.0
	for i, s := range p.strides {
		seconds := min(s.time, longest).Seconds()
		if s.distance < 10*usual { // a longer one wraps round the world
			all[i][gaining] = (s.distance/usual - speed) / 2
			speed += all[i][gaining]
		}
		if s.way != 0 {
			bend := cmplx.Phase(s.way * cmplx.Conj(last.way))
			bends := last.way != 0 && math.Abs(bend) > 0.002+1.5*precision/s.distance+1.5*precision/last.distance
			all[i][moving] = seconds
			all[i][pushed] = seconds * float64(tally.One(bends || s.distance > 1.01*last.distance+2*precision))
			all[i][bending] = seconds * sign(bend) * float64(tally.One(bends))
			last = s
		}
		for n, c := range others {
			all[i][bending+1+n] = seconds * sign(c.At(p.rows[i+1])-c.At(p.rows[i]))
		}
	}
	return all
}

// habitsOn puts each stride's traits down to the latest of a client's presses.
func (in inputs) habitsOn(strides []stride, shown [][traits]float64, presses []press) []habit {
	habits := make([]habit, len(in.signals))
	n := 0
	for i, s := range strides {
		from := s.at.Add(-s.time)
		for ; n < len(presses) && presses[n].Order < s.order; n++ {
			if n > 0 && presses[n-1].Signal != nil {
				habits[presses[n-1].index].seconds += max(0, presses[n].At.Sub(from).Seconds())
			}
			from = presses[n].At
		}
		if n > 0 && presses[n-1].Signal != nil {
			h := &habits[presses[n-1].index]
			h.seconds += s.at.Sub(from).Seconds()
			for trait, seconds := range shown[i] {
				h.sum[trait], h.shown[trait] = h.sum[trait]+seconds, h.shown[trait]+math.Abs(seconds)
			}
		}
	}
	return habits
}

// predicted returns the share of a trait's variance that the signals explain.
func predicted(habits []habit, trait int) float64 {
	var whole habit
	explained := 0.0
	for _, h := range habits {
		whole.merge(h)
		explained += h.seconds * min(1, h.mean(trait)*h.mean(trait))
	}
	base := whole.sum[trait] * whole.mean(trait)
	if whole.shown[trait]-base < 0.05*whole.seconds || whole.seconds == 0 {
		return 0
	}
	return (explained - base) / (whole.shown[trait] - base)
}

// fit returns how well the signals predict the player's motion, and its turning.
func fit(habits []habit) float64 {
	turning := 0.0
	for trait := bending; trait < traits; trait++ {
		turning = max(turning, predicted(habits, trait))
	}
	return max(predicted(habits, moving), predicted(habits, pushed), predicted(habits, bending)) + turning
}

// driving is one way to take a family of signals as keys that turn and drive.
type driving struct {
	inputs
	habits  []habit
	players []steered
}

// findDriving looks for keys that turn a player, and one that drives it.
func findDriving(ways []inputs, heard []tracks) (Movement, bool) {
	var best Movement
	maxFit := 0.8
	for _, t := range heard {
		m := t.motion()
		position := tally.Find(m.vectors(), func(v Vector) bool { return len(v) > 1 })
		if position == nil || ways == nil {
			continue
		}
		axes := m.axesOf(position)
		ground := position.Ground(axes)
		paths := tally.Filter(pathsOf(t, pair{a: ground[0], b: ground[1]}), func(p path) bool { return p.usualTime() <= maxStrideTime })
		// A velocity rises and falls with plain keys, as an angle does with those that turn.
		others := tally.First(tally.Filter(m.data, func(c *model.Column) bool {
			return c.Numeric && c.Distinct > 8 && m.fields.Free(c) && !slices.Contains(ground, c) && !isVelocity(c, paths)
		}), traits-bending-1)
		shown := tally.Map(paths, func(p path) [][traits]float64 { return traitsOf(p, others, ground.Rounding()) })
		for _, in := range ways {
			d := readAsDriving(in, paths, shown)
			if k, score := d.steering(), fit(d.habits); k != nil && score > maxFit {
				echo := Echo{Position: position, Tracks: t.rows, id: t.id, origins: originsOf(d.players), why: "the position: it follows the client's keys"}
				best, maxFit = Movement{Axes: axes, Keys: k, Echoes: []Echo{echo}}, 1.1*score
			}
		}
	}
	return best, best.Keys != nil
}

// Rounding returns the step in which a vector's numbers are written.
func (v Vector) Rounding() float64 {
	decimals := 0
	for _, c := range v {
		decimals = max(decimals, slices.Max(tally.Map(tally.Sample(c.Values, 200), model.Value.Decimals)))
	}
	// Many decimals are still those of a 32-bit float.
	return max(math.Pow10(-decimals), tally.Magnitude(max(v[0].High, -v[0].Low)*2e-6))
}

func readAsDriving(in inputs, paths []path, shown [][][traits]float64) driving {
	d := driving{inputs: in, habits: make([]habit, len(in.signals))}
	for _, presses := range tally.First(in.byClient, searchedClients) {
		var own steered
		var habits []habit
		maxFit := 0.6
		for i, p := range paths {
			if h := in.habitsOn(p.strides, shown[i], presses); fit(h) > maxFit {
				own, habits, maxFit = steered{presses, p}, h, fit(h)
			}
		}
		for i, h := range habits {
			d.habits[i].merge(h)
		}
		if habits != nil {
			d.players = append(d.players, own)
		}
	}
	return d
}

// plainest returns the signal of the fewest keys for which a condition holds, and of those the one that held longest.
func (d driving) plainest(holds func(*habit) bool) (best *Signal) {
	const minSeconds = 0.3
	keys := func(s *Signal) int { return s.keysDown() * tally.One(d.releases == nil) }
	for _, s := range d.signals {
		h := &d.habits[s.index]
		if h.seconds >= minSeconds && holds(h) && (best == nil || keys(s) < keys(best) || keys(s) == keys(best) && h.seconds > d.habits[best.index].seconds) {
			best = s
		}
	}
	return best
}

// turns returns two signals under which a trait has opposite signs, or nil.
func (d driving) turns(trait int) []*Signal {
	left, right := d.plainest(func(h *habit) bool { return h.mean(trait) < -0.6 }), d.plainest(func(h *habit) bool { return h.mean(trait) > 0.6 })
	if left == nil || right == nil {
		return nil
	}
	return []*Signal{left, right}
}

// steering picks the keys, or returns nil.
func (d driving) steering() *Steering {
	turning := bending
	for trait := bending; trait < traits; trait++ {
		if d.turns(trait) != nil && (d.turns(turning) == nil || predicted(d.habits, trait) > predicted(d.habits, turning)) {
			turning = trait
		}
	}
	straight := func(h *habit) bool { return math.Abs(h.mean(turning)) < 0.3 }
	turns, rest := d.turns(turning), d.plainest(func(h *habit) bool { return straight(h) && h.mean(pushed) < 0.5 })
	if idle := tally.Find(d.signals, func(s *Signal) bool { return d.releases[s] == nil && d.habits[s.index].seconds > 0 }); d.releases != nil {
		rest = idle
	}
	if turns == nil || rest == nil || d.releases == nil && isPing(rest.Layout) {
		return nil
	}
	atRest := &d.habits[rest.index]
	above := func(trait int) *Signal {
		// Players brake only while they move, so a brake too goes with moving.
		return d.plainest(func(h *habit) bool {
			return straight(h) && h.mean(trait) > atRest.mean(trait)+0.3 && h.mean(gaining) > -0.1
		})
	}
	forward := above(moving)
	fliesOn := forward == nil && atRest.mean(moving) > 0.9 && slices.Equal(d.turns(bending), turns)
	if forward == nil && !fliesOn {
		if forward = above(pushed); forward == nil {
			return nil
		}
	}
	k := &Steering{Once: !turns[0].Repeated(), Stride: d.stride(), Interval: usualInterval(d.players, func(s *Signal) bool { return s != nil })}
	if d.releases == nil && rest.Repeated() {
		k.Rest = rest
	}
	key := func(s *Signal) Key {
		key := Key{Press: s, Release: d.releases[s]}
		if key.Release == nil && k.Rest == nil {
			key.Release = rest
		}
		return key
	}
	k.Turns = tally.Map(turns, key)
	if forward != nil {
		k.Forward = tally.Map([]*Signal{forward}, key)
	}
	for _, key := range slices.Concat(k.Turns, k.Forward) {
		k.layouts = append(k.layouts, key.Press.Layout, cmp.Or(key.Release, rest).Layout)
	}
	return k
}

// stride returns the usual length of a move.
func (d driving) stride() float64 {
	var lengths []float64
	for _, p := range d.players {
		lengths = append(lengths, tally.Map(tally.Filter(p.strides, func(s stride) bool { return s.way != 0 }), func(s stride) float64 { return s.distance })...)
	}
	return tally.Median(lengths)
}
