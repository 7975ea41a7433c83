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

// A reading needs a certainty of likely, and from sure on it needs no other support.
const likely, sure = 0.65, 0.85

// reading is one way to take a pair of the server's as the effect of some inputs.
type reading struct {
	inputs
	effects []effect // by signal
	// pairs holds opposite keys. If there are none, forward is the signal with which the player follows its aim.
	pairs        [][2]*Signal
	forward      *Signal
	toldOnChange bool
	// narrowed says that the effects are those on one player, since each has its own.
	narrowed bool
	// physics is set if the keys predict the player's pushes, and not its way.
	physics *physics
	at      pair
	players []steered
	// certainty is the share of stretches whose way the signals predict.
	score, certainty float64
}

func readAsEffect(in inputs, paths []path, at pair) reading {
	r := in.read(paths, at, false)
	if in.aim == nil && !slices.ContainsFunc(in.signals, func(s *Signal) bool { return s.Repeated() && in.releases == nil }) {
		if late := in.read(paths, at, true); late.score > r.score {
			r = late
		}
	}
	return r
}

// pathFit returns what one client's signals did to a path, and how well they explain it. It may put a corrected path in its place.
type pathFit func(*path) ([]effect, float64)

// matchPlayers gives each client the path that its presses explain best, and adds up the effects.
func (r *reading) matchPlayers(fitOf func([]press) pathFit, paths []path) {
	r.effects = make([]effect, len(r.signals))
	for _, presses := range tally.First(r.byClient, searchedClients) {
		var own path
		var effects []effect
		fit, maxScore := fitOf(presses), 0.0
		for _, p := range paths {
			if e, score := fit(&p); score > maxScore {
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
}

func (r *reading) mostFit() bool { return len(r.players)*2 > min(len(r.byClient), searchedClients) }

// narrow keeps the effects on the one player whom the keys predict best, if they do so surely. Keys may go by the way that each player faces.
func (r *reading) narrow() {
	for _, p := range r.players {
		effects, _ := r.effectsOn(p.strides, p.presses, false)
		again := tally.Count(effects, func(e effect) bool { return len(e.stretches) > 1 })
		if certainty := predictive(effects); again >= 2 && certainty > max(sure, r.certainty) {
			r.effects, r.certainty, r.narrowed = effects, certainty, true
		}
	}
}

// isSure reports whether a reading needs no other support.
func (r *reading) isSure() bool { return r.certainty >= sure && !r.narrowed }

// read finds each client's path, and the keys. The score is 0 if there are none.
func (in inputs) read(paths []path, at pair, toldOnChange bool) reading {
	r := reading{inputs: in, at: at, toldOnChange: toldOnChange}
	r.matchPlayers(func(presses []press) pathFit {
		return func(p *path) ([]effect, float64) {
			if toldOnChange && !answersChanges(p.strides, presses) {
				return nil, 0
			} else if toldOnChange {
				p.strides = unwrapped(p.strides, at)
			}
			return in.effectsOn(p.strides, presses, toldOnChange)
		}
	}, paths)
	if r.certainty < likely && len(r.players) == min(len(in.byClient), searchedClients) && in.aim == nil && !toldOnChange {
		r.narrow()
	}
	if r.certainty < likely || r.players == nil {
		return reading{}
	}
	r.score *= r.certainty * r.certainty
	if in.releases != nil { // it leaves out the moves by several keys
		r.score *= 1.5
	}
	if r.narrowed {
		r.score *= 0.1
	}
	r.pairKeys()
	mostFit := r.mostFit()
	switch {
	case r.pairs == nil && (!mostFit || !r.findForward()):
		r.score = 0
	case r.pairs == nil:
	case r.certainty < sure && (!mostFit || r.onLine()): // on a line, a guess is right half the time
		r.score = 0
	case r.onLine(): // one coordinate beside any other number fits better than both, whose moves are of more kinds
		r.score *= 0.3
	case len(r.pairs) == 1:
		r.score *= 0.6
	}
	return r
}

// findForward picks the signal with which the player most often follows its aim, and reports whether there is one.
func (r *reading) findForward() bool {
	if r.aim == nil {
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

// onLine reports whether players hardly ever go across the first pair's way.
func (r *reading) onLine() bool {
	var along, all float64
	for _, e := range r.effects {
		for _, stretch := range e.stretches {
			all += cmplx.Abs(stretch)
			along += cmplx.Abs(stretch) * float64(tally.One(math.Abs(cosine(stretch, r.effectOf(r.pairs[0][0]).way)) > 0.85))
		}
	}
	return along > 0.8*all
}

func (r *reading) effectOf(s *Signal) *effect { return &r.effects[s.index] }

// mayBeKey reports whether a signal leads a way of its own. A player who goes that way with no key down too is falling.
func (r *reading) mayBeKey(s *Signal) bool {
	e := r.effectOf(s)
	return e.steers() && !s.isIdle() && !slices.ContainsFunc(r.signals, func(other *Signal) bool {
		idle := r.effectOf(other)
		noKey := other.isIdle() || r.releases != nil && r.releases[other] == nil
		return noKey && len(idle.stretches) > 3 && idle.steers() && idle.cosine(e) > 0.85 && idle.agreement() > e.agreement() && idle.speed() > 0.3*e.speed()
	})
}

// pairKeys picks two signals that lead opposite ways, and two more across them. It prefers ways along an axis.
func (r *reading) pairKeys() {
	r.pairs = nil
	keys := tally.Filter(r.signals, r.mayBeKey)
	for range 2 {
		var best [2]*Signal
		maxScore := 0.0
		for _, a := range keys {
			for _, b := range keys {
				ea, eb := r.effectOf(a), r.effectOf(b)
				if ea.cosine(eb) > -0.7 || r.pairs != nil && math.Abs(ea.cosine(r.effectOf(r.pairs[0][0]))) > 0.5 {
					continue
				}
				if min(ea.speed(), eb.speed()) < 0.1*max(ea.speed(), eb.speed()) { // one only came as the player stopped
					continue
				}
				if a.sharesFlag(b) || r.pairs != nil && (slices.ContainsFunc(r.pairs[0][:], a.sharesFlag) || slices.ContainsFunc(r.pairs[0][:], b.sharesFlag)) {
					continue
				}
				straight := max(math.Abs(real(ea.way)), math.Abs(imag(ea.way))) / ea.agreement()
				// Along a wall, two keys lead the same way as one.
				plain := math.Pow(float64(max(2, a.differences(b))*max(2, a.keysDown()+b.keysDown())), -4)
				score := ea.merit() * eb.merit() * math.Pow(straight*ea.cosine(eb), 8) * plain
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
	return paired || !s.isIdle() && r.effectOf(s).steers() && r.effectOf(s).speed() > 0.6*r.keySpeed()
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
	k.Doubtful = r.narrowed || len(r.pairs) == 1 && r.certainty < sure ||
		slices.ContainsFunc(r.pairs, func(pair [2]*Signal) bool { return r.effectOf(pair[0]).cosine(r.effectOf(pair[1])) > -0.93 })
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
	if r.physics != nil && !k.KeepsGoing {
		// Bots bend the path of a player who is slow to stop, which takes a key across it and fine positions.
		glide := r.glideSeconds()
		k.KeepsGoing = glide > briefGlide && len(r.pairs) == 2 && common != nil && Vector{r.at.a, r.at.b}.Rounding() < k.Stride/50
		k.Drifts = glide > endlessGlide && !k.KeepsGoing
	}
	// Sent apart from the keys, any other that moves the player would spoil the moves.
	for _, s := range tally.Filter(r.signals, func(s *Signal) bool { return r.drives(s) || s.Repeated() && r.effectOf(s).moves >= 3 }) {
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
