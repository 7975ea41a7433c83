package roles

import (
	"math"
	"math/cmplx"
	"slices"
	"sort"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// A player with inertia goes its old way for a while, whatever key is down. The keys then predict the push: the change
// of velocity that friction does not explain.

// frictions are the rates that are tried, each as a share of the speed a second.
var frictions = []float64{15, 6, 3.5, 2, 1, 0.2}

// physics is one way in which keys may push a player.
type physics struct {
	friction float64
	// falls says that gravity and floors rule the second axis, so that only the first shows the keys.
	falls bool
}

// span is a time for which one signal held.
type span struct {
	signal   *Signal
	from, to time.Time
}

// spans returns the times for which each of a client's signals held.
func (in inputs) spans(presses []press) (all []span) {
	const pause = 150 * time.Millisecond
	// Where no message ends a key, it is down only for as long as it is sent.
	lapses := in.releases == nil && !slices.ContainsFunc(in.signals, func(s *Signal) bool { return len(s.Choices) > 0 && s.keysDown() == 0 })
	open := false
	for _, p := range tally.First(presses, maxTrackRows) {
		if open {
			last := &all[len(all)-1]
			if open = !lapses || !last.signal.Repeated() || p.At.Sub(last.to) < pause; open {
				last.to, open = p.At, last.signal == p.Signal
			}
		}
		if !open && p.Signal != nil {
			all, open = append(all, span{p.Signal, p.At, p.At}), true
		}
	}
	return all
}

// push returns the acceleration that some strides show, beside friction. It is 0 if the player wrapped round the world or respawned.
func (ph physics) push(strides []stride, at pair) complex128 {
	var ways [2]complex128
	var seconds [2]float64
	for i, s := range strides {
		if s.distance > max(at.a.Spread(), at.b.Spread())/3 {
			return 0
		}
		half := 2 * i / len(strides)
		ways[half], seconds[half] = ways[half]+s.step(), seconds[half]+s.time.Seconds()
	}
	if min(seconds[0], seconds[1]) <= 0 {
		return 0
	}
	kept := math.Exp(-ph.friction * (seconds[0] + seconds[1]) / 2)
	// A server may send more often than it moves its players, so the last stride alone shows no stand.
	var lately complex128
	for _, s := range strides {
		if strides[len(strides)-1].at.Sub(s.at) < 50*time.Millisecond {
			lately += s.step()
		}
	}
	along := func(part func(complex128) float64) float64 {
		if part(lately) == 0 { // a wall may have stopped it
			return 0
		}
		return (part(ways[1])/seconds[1] - kept*part(ways[0])/seconds[0]) * ph.friction / (1 - kept)
	}
	x := along(func(v complex128) float64 { return real(v) })
	if ph.falls {
		return complex(x, 0)
	}
	return complex(x, along(func(v complex128) float64 { return imag(v) }))
}

// effectsOn is like that of [inputs], with each span's push for the way of all its strides.
func (ph physics) effectsOn(strides []stride, spans []span, signals int, at pair) (effects []effect, explained float64) {
	const lag, shortest, longest = 30 * time.Millisecond, 150 * time.Millisecond, 700 * time.Millisecond
	after := func(t time.Time) int {
		return sort.Search(len(strides), func(i int) bool { return strides[i].at.After(t) })
	}
	during, pushes := make([][]stride, len(spans)), make([]complex128, len(spans))
	for i, s := range spans {
		length := min(s.to.Sub(s.from), longest)
		if first, end := after(s.from.Add(lag))+1, after(s.from.Add(length+lag)); length >= shortest && end-first >= 2 {
			during[i] = strides[first:end]
			pushes[i] = ph.push(during[i], at)
		}
	}
	sizes := slices.Sorted(slices.Values(tally.Filter(tally.Map(pushes, cmplx.Abs), func(size float64) bool { return size > 0 })))
	if len(sizes) < minMoves/2 {
		return nil, 0
	}
	effects = make([]effect, signals)
	weak, moves := 0.35*sizes[len(sizes)*3/4], 0.0
	for i, s := range spans {
		size, way := cmplx.Abs(pushes[i]), complex128(0)
		if size > weak {
			way = pushes[i] / complex(size, 0)
		}
		fresh := true
		for _, st := range during[i] {
			effects[s.signal.index].add(st, way*complex(cmplx.Abs(st.way), 0), fresh)
			fresh = fresh && st.way == 0
		}
	}
	var overall complex128
	for i := range effects {
		effects[i].findWay()
		moves, explained, overall = moves+effects[i].moves, explained+effects[i].agreement(), overall+effects[i].way
	}
	if explained <= 1.1*cmplx.Abs(overall) { // it goes one way, whatever the keys
		return nil, 0
	}
	return effects, math.Round(10 * explained * math.Pow(explained/moves, 4))
}

// readAsPushes reads some inputs as keys that push a player. A push is a rough figure, so it takes many that agree.
func (in inputs) readAsPushes(paths []path, at pair, ph physics) reading {
	r := reading{inputs: in, at: at, physics: &ph}
	r.matchPlayers(func(presses []press) pathFit {
		spans := in.spans(presses)
		return func(p *path) ([]effect, float64) { return ph.effectsOn(p.strides, spans, len(in.signals), at) }
	}, paths)
	r.pairKeys()
	trials := 0
	for _, e := range r.effects {
		trials += max(0, len(e.stretches)-1)
	}
	// On a line, a guess is right half the time.
	minTrials, minCertainty := 8, sure
	if len(r.pairs) < 2 {
		minTrials, minCertainty = 12, 0.9
	}
	if r.pairs == nil || !r.mostFit() || trials < minTrials || r.certainty < minCertainty {
		return reading{}
	}
	if first := r.pairs[0]; len(r.pairs) == 1 {
		if min(len(r.effectOf(first[0]).stretches), len(r.effectOf(first[1]).stretches)) < 3 {
			return reading{}
		}
		// A sideways key with a jump may go straighter than the key alone, which falls.
		r.score /= float64(1 + 2*tally.One(len(first[0].Choices) > 2 && first[0].keysDown()+first[1].keysDown() > 2))
	}
	r.score *= math.Pow(r.certainty, 4) * float64(len(r.pairs)) * float64(1+tally.One(in.releases != nil))
	return r
}

// bestPushes sets each way to read the inputs beside each of the server's positions.
func bestPushes(ways []inputs, heard []tracks) (best reading, echo Echo) {
	// A player glides on after a key comes up, so that event must not be taken for a key too.
	if held := tally.Filter(ways, func(in inputs) bool { return len(in.releases) > 2 }); held != nil {
		ways = tally.Filter(ways, func(in inputs) bool { return in.releases != nil || in.signals[0].Layout != held[0].signals[0].Layout })
	}
	comparisons := 0
	for _, t := range heard {
		m := t.motion()
		position := tally.Find(m.vectors(), func(v Vector) bool { return len(v) > 1 })
		if position == nil || ways == nil {
			continue
		}
		ground := position.Ground(m.axesOf(position))
		at := pair{a: ground[0], b: ground[1]}
		if len(position) == 3 && position[1] != at.b {
			at.height = position[1]
		}
		paths := pathsOf(t, at)
		for _, in := range ways {
			if comparisons += 2 * len(frictions) * in.comparisons(paths); comparisons > 2*maxComparisons {
				return best, echo
			}
			for _, falls := range []bool{false, true}[:1+tally.One(len(position) == 2)] {
				for _, friction := range frictions {
					if r := in.readAsPushes(paths, at, physics{friction, falls}); r.score > 1.03*best.score {
						best, echo = r, Echo{Position: position, Tracks: t.rows, id: t.id, why: "the position: the client's keys push it"}
					}
				}
			}
		}
	}
	return best, echo
}

// isVelocity reports whether a column is in proportion to the speed along one axis of some paths.
func isVelocity(c *model.Column, paths []path) bool {
	var products complex128
	var values, xs, ys float64
	for _, p := range paths {
		usual := tally.Median(tally.Map(p.strides, func(s stride) float64 { return s.distance }))
		for i, s := range p.strides {
			if v, step := c.At(p.rows[i+1]), s.step(); s.way != 0 && (s.distance < 10*usual || usual == 0) {
				products += complex(v, 0) * step
				values, xs, ys = values+v*v, xs+real(step)*real(step), ys+imag(step)*imag(step)
			}
		}
	}
	const alike = 0.9
	return math.Abs(real(products)) > alike*math.Sqrt(values*xs) || math.Abs(imag(products)) > alike*math.Sqrt(values*ys)
}

// beats reports whether pushes explain more than a plain reading, which wins where it predicts as well.
func (r *reading) beats(plain *reading) bool {
	if r.score == 0 || plain.score == 0 {
		return r.score > 0
	}
	paths := tally.Map(r.players, func(p steered) path { return p.path })
	switch {
	case plain.at.a.Table == r.at.a.Table && (isVelocity(plain.at.a, paths) || isVelocity(plain.at.b, paths)):
		return true
	case plain.pairs == nil: // a direction beside the keys may be the client's own forecast
		return !plain.isSure() || !slices.ContainsFunc(r.pairs[0][0].Choices, func(c *model.Column) bool { return slices.Contains(plain.aim.columns, c) })
	case plain.at.a != r.at.a || plain.at.b != r.at.b:
		return !plain.isSure()
	case len(plain.pairs) < len(r.pairs) || plain.narrowed:
		return true
	}
	return !plain.isSure() && (r.physics.friction < slices.Max(frictions) || len(plain.pairs) > len(r.pairs))
}

// Bots can wait out a glide of briefGlide seconds before each move, and none of endlessGlide.
const briefGlide, endlessGlide = 1.5, 4

// glideSeconds returns about how long a player who is let go takes to show no more moves, by the speed that it keeps.
func (r *reading) glideSeconds() float64 {
	const before, soon, after, defaultPrecision = 100 * time.Millisecond, 150 * time.Millisecond, 300 * time.Millisecond, 0.01
	var kept []float64
	for _, p := range r.players {
		spans := r.spans(p.presses)
		for i, s := range spans {
			next := slices.IndexFunc(tally.First(spans[i+1:], 4), func(later span) bool { return later.from.Sub(s.to) < after && r.drives(later.signal) })
			if speed := r.speed(p.rows, s.to.Add(-before), s.to); r.drives(s.signal) && next < 0 && i+1 < len(spans) && speed > 0.3*r.keySpeed() {
				kept = append(kept, r.speed(p.rows, s.to.Add(soon), s.to.Add(after))/speed)
			}
		}
	}
	friction := r.physics.friction
	if len(kept) >= 3 {
		friction = max(-math.Log(tally.Median(kept))/((soon+after)/2).Seconds(), slices.Min(frictions))
	}
	return math.Log(1+0.3*r.keySpeed()/max(Vector{r.at.a, r.at.b}.Rounding(), defaultPrecision)) / friction
}
