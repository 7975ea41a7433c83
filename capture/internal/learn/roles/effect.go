package roles

import (
	"math"
	"math/cmplx"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// maxTrackRows bounds how much of a player's track is compared with the keys.
const maxTrackRows = 2000

// stride is the way from one row of a track to the next. A complex number is a point of the ground, or a direction.
type stride struct {
	// after and order are the two messages' places in the capture.
	after, order int
	at           time.Time
	time         time.Duration
	// way has length 1, or is 0.
	from, way complex128
	distance  float64
	// slides says that it runs along the edge of where players went, which may be a wall.
	slides bool
}

func (s stride) step() complex128 { return s.way * complex(s.distance, 0) }

// path is a track, as the strides of a pair of its columns.
type path struct {
	rows    []int
	strides []stride
}

func (p pair) point(row int) complex128 { return complex(p.a.At(row), p.b.At(row)) }

func isExtreme(c *model.Column, row int) bool { return c.At(row) == c.Low || c.At(row) == c.High }

// pathsOf returns the tracks in which a pair moves.
func pathsOf(t tracks, at pair) (paths []path) {
	for _, track := range t.rows {
		p := path{rows: track}
		eachStep([][]int{tally.First(track, maxTrackRows)}, func(before, after int) {
			from, to := t.table.Rows[before], t.table.Rows[after]
			s := stride{after: from.Order, order: to.Order, at: to.At, time: to.At.Sub(from.At), from: at.point(before)}
			if s.distance = cmplx.Abs(at.point(after) - s.from); s.distance > 0 && s.distance < math.MaxFloat32 {
				s.way = (at.point(after) - s.from) / complex(s.distance, 0)
			}
			s.slides = real(s.way) == 0 && isExtreme(at.a, after) || imag(s.way) == 0 && isExtreme(at.b, after)
			p.strides = append(p.strides, s)
		})
		if tally.Count(p.strides, func(s stride) bool { return s.way != 0 }) >= minMoves {
			paths = append(paths, p)
		}
	}
	return paths
}

// sectors is how finely directions are counted.
const sectors = 16

func sectorOf(way complex128) int {
	return int(math.Round(cmplx.Phase(way)*sectors/(2*math.Pi))+sectors) % sectors
}

// effect is what a player did while a signal was the client's latest.
type effect struct {
	// ways holds the sum of the moves' directions in each sector, and way that of the three neighbours with the most.
	// A wall, a late answer or a second key sends some moves elsewhere.
	ways     [sectors]complex128
	way      complex128
	moves    float64
	distance float64
	time     time.Duration
	// straightOn holds the same for the moves that only went on as before. They show no way, but add to one that others show.
	straightOn [sectors]complex128
	// stretches holds the sum of the directions for each time that the signal was given.
	stretches []complex128
}

// add counts a stride that goes a way. Fresh says that it begins a stretch.
func (e *effect) add(s stride, way complex128, fresh bool) {
	e.time += s.time
	if way != 0 {
		e.ways[sectorOf(way)] += way
		e.moves, e.distance = e.moves+1, e.distance+s.distance
		if fresh || e.stretches == nil {
			e.stretches = append(e.stretches, 0)
		}
		e.stretches[len(e.stretches)-1] += way
	}
}

func (e *effect) merge(o *effect) {
	for i, way := range o.ways {
		e.ways[i], e.straightOn[i] = e.ways[i]+way, e.straightOn[i]+o.straightOn[i]
	}
	e.moves, e.distance, e.time = e.moves+o.moves, e.distance+o.distance, e.time+o.time
	e.stretches = append(e.stretches, o.stretches...)
	e.findWay()
}

func (e *effect) findWay() {
	if e.moves == 0 {
		return
	}
	most := 0
	for i, way := range e.ways {
		if cmplx.Abs(way) > cmplx.Abs(e.ways[most]) {
			most = i
		}
	}
	e.way = e.ways[(most+sectors-1)%sectors] + e.ways[most] + e.ways[(most+1)%sectors]
}

// agreement is how many moves' worth go the commonest way.
func (e *effect) agreement() float64 { return cmplx.Abs(e.way) }
func (e *effect) steers() bool       { return e.agreement() > 1.9 && e.agreement() >= 0.55*e.moves }
func (e *effect) speed() float64     { return e.distance / max(e.time, time.Millisecond).Seconds() }

// merit weighs a signal as a key: by how often it led its way, how seldom another, and how fast.
func (e *effect) merit() float64 {
	return math.Sqrt((e.agreement()+cmplx.Abs(e.straightOn[sectorOf(e.way)]))*e.speed()) * math.Pow(e.agreement()/e.moves, 2)
}

// cosine is that of the angle between two effects.
func (e *effect) cosine(o *effect) float64 { return cosine(e.way, o.way) }

func cosine(a, b complex128) float64 {
	return real(a*cmplx.Conj(b)) / (cmplx.Abs(a) * cmplx.Abs(b))
}

// predictive returns how often a signal led the same way again, as a share. The strides of one stretch agree whatever
// caused them, and a signal's first stretch only shows its way. So it is 0 where most signals were given once.
func predictive(effects []effect) float64 {
	const longStretch, fewSignals = 5, 5
	var hits, trials, all float64
	used := 0
	for _, e := range effects {
		first := 0.0
		for _, stretch := range e.stretches {
			weight := min(cmplx.Abs(stretch), longStretch)
			if all += weight; cosine(stretch, e.way) > 0.85 {
				hits, first = hits+weight, max(first, weight)
			}
			trials += weight
		}
		hits, trials, used = hits-first, trials-first, used+tally.One(e.moves > 0)
	}
	switch {
	case trials < 0.5 && used <= fewSignals:
		return 1
	case trials < all/3 && used > fewSignals:
		return 0
	}
	return hits / trials
}

// effectsOn puts each stride down to the latest of a client's presses, or with toldOnChange to the latest before it began.
// It also scores how well they explain the moves: 0 unless that is most of them, by presses that lead different ways.
func (in inputs) effectsOn(strides []stride, presses []press, toldOnChange bool) (effects []effect, explained float64) {
	const pause = 200 * time.Millisecond
	effects = make([]effect, len(in.signals))
	var last stride
	var lastBy *Signal
	var overall, lastAim complex128
	n := 0
	for _, s := range strides {
		for n < len(presses) && presses[n].Order < s.order && (!toldOnChange || presses[n].Order < s.after) {
			n++
		}
		if n == 0 || presses[n-1].Signal == nil {
			continue
		}
		by, way := presses[n-1].Signal, s.way
		var with *Signal // another key that is down
		if n > 1 && in.releases == nil && presses[n-2].Signal != by && presses[n-1].At.Sub(presses[n-2].At) < together {
			with = presses[n-2].Signal
		}
		fresh := by != lastBy
		if way != 0 && in.aim != nil {
			aim := in.aim.direction(presses[n-1].row, s)
			if s.slides || aim == 0 {
				continue
			}
			if fresh = fresh || cosine(aim, lastAim) < 0.85; fresh {
				lastAim, lastBy = aim, by
			}
			way *= cmplx.Conj(aim)
		} else if way != 0 {
			// A player who goes straight on is still gliding, or finishing a tile, or the signal is under way.
			goesOn := by != lastBy && (with == nil || with != lastBy) && s.at.Sub(last.at) < pause && real(way*cmplx.Conj(last.way)) > 0.95
			last.at = s.at
			if goesOn && !toldOnChange {
				effects[by.index].straightOn[sectorOf(way)] += way
				continue
			}
			last, lastBy = s, by
		}
		if way != 0 {
			overall += s.way
		}
		effects[by.index].add(s, way, fresh)
		if with.Repeated() && by.Repeated() {
			effects[with.index].add(s, way, fresh)
		}
	}
	moves, moving := 0.0, 0
	for i := range effects {
		effects[i].findWay()
		moves, explained, moving = moves+effects[i].moves, explained+effects[i].agreement(), moving+tally.One(effects[i].moves > 0)
	}
	if moves < max(minMoves, 2*float64(moving)) && !toldOnChange || moves == 0 || explained < 0.7*moves || explained < 1.1*cmplx.Abs(overall) {
		return nil, 0
	}
	return effects, math.Round(10 * explained * math.Pow(explained/moves, 4)) // so that the order of the sum doesn't matter
}

// answersChanges reports whether a player is told of as its client sends something, and hardly ever else.
func answersChanges(strides []stride, presses []press) bool {
	const soon, seldom = 150 * time.Millisecond, 120 * time.Millisecond
	if strides[len(strides)-1].at.Sub(strides[0].at) < seldom*time.Duration(len(strides)) {
		return false
	}
	return tally.Share(strides, func(s stride) bool {
		n, _ := slices.BinarySearchFunc(presses, s.order, func(p press, order int) int { return p.Order - order })
		return n > 0 && presses[n-1].Order > s.after && s.at.Sub(presses[n-1].At) < soon
	}) >= 0.85
}

// unwrapped turns round the long strides that crossed the edge of a world which wraps. They don't fit the player's usual speed.
func unwrapped(strides []stride, at pair) []stride {
	strides = slices.Clone(tally.First(strides, 200))
	speeds := tally.Map(tally.Filter(strides, func(s stride) bool { return s.way != 0 }), func(s stride) float64 {
		return s.distance * max(math.Abs(real(s.way)), math.Abs(imag(s.way))) / s.time.Seconds()
	})
	usual, most := 0.0, 0
	for _, speed := range speeds {
		if alike := tally.Count(speeds, func(other float64) bool { return math.Abs(other/speed-1) < 0.06 }); alike > most {
			usual, most = speed, alike
		}
	}
	for i, s := range strides {
		reach := usual * s.time.Seconds()
		unwrap := func(part float64, c *model.Column) float64 {
			length := math.Abs(part) * s.distance
			if length > 0 && math.Abs(length-reach) > 0.35*reach && math.Abs(c.Spread()-length-reach) < 0.35*reach {
				return -sign(part) * reach
			}
			return part * s.distance
		}
		if way := complex(unwrap(real(s.way), at.a), unwrap(imag(s.way), at.b)); way != 0 {
			strides[i].way = way / complex(cmplx.Abs(way), 0)
		}
	}
	return strides
}
