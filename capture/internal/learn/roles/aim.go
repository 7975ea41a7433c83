package roles

import (
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// aim is a direction that a client's message may give: as an angle, as a vector, or as a goal to walk to.
type aim struct {
	// columns holds one for an angle, and two for a vector or a goal.
	columns []*model.Column
	// unit is the radians in one of an angle's units. For a vector it is 1. It is negative where the input mirrors the world.
	unit float64
	// centre is what a vector is counted from, such as the middle of the screen.
	centre complex128
	goal   bool
	// clicked says that a goal is given now and then, so it is no stream of positions.
	clicked bool
}

// goalStrides is how far off a goal is at least, in strides, and goalSeconds in time. A nearer one may be a position that is under way.
const goalStrides, goalSeconds = 3, 0.3

// direction returns where a row points as a stride begins, with length 1, or 0.
func (a *aim) direction(row int, s stride) complex128 {
	if len(a.columns) == 1 {
		return cmplx.Rect(1, a.unit*a.columns[0].At(row))
	}
	v, near := pair{a: a.columns[0], b: a.columns[1]}.point(row), 0.0
	if a.goal {
		v, near = v-s.from, s.distance*max(goalStrides, goalSeconds*float64(tally.One(!a.clicked))/max(s.time.Seconds(), 0.005))
	} else {
		v = complex(real(v-a.centre), a.unit*imag(v-a.centre))
	}
	if length := cmplx.Abs(v); length > near && length < math.MaxFloat32 {
		return v / complex(length, 0)
	}
	return 0
}

func middle(c *model.Column) float64 { return (c.Low + c.High) / 2 }

// aimsIn returns the directions that a layout's numbers could give.
func aimsIn(l *model.Layout, counters Fields) (aims []*aim) {
	const maxNumbers = 6
	numbers := tally.First(tally.Filter(l.Outer().Data(), func(c *model.Column) bool {
		return c.Numeric && c.Distinct > 3 && counters.Free(c) && c.PerClient() == nil && max(-c.Low, c.High) < 1e9
	}), maxNumbers)
	seldom := tally.Median(gapsOf(l)).Seconds() > goalSeconds
	for i, c := range numbers {
		if i+1 < len(numbers) && numbers[i+1].Parent == c.Parent && numbers[i+1].Type == c.Type {
			two := numbers[i : i+2]
			aims = append(aims, &aim{columns: two, goal: true, clicked: seldom})
			var centre complex128
			if c.Low >= 0 && two[1].Low >= 0 {
				centre = complex(middle(c), middle(two[1]))
			}
			aims = append(aims, &aim{columns: two, unit: 1, centre: centre}, &aim{columns: two, unit: -1, centre: centre})
		}
		for _, circle := range []float64{2 * math.Pi, 360, 256, 65536} {
			if c.Spread() > circle/4 && c.Spread() < 4*circle && (circle == 360 || c.Whole == (circle > 7)) {
				unit := 2 * math.Pi / circle
				aims = append(aims, &aim{columns: numbers[i : i+1], unit: unit}, &aim{columns: numbers[i : i+1], unit: -unit})
			}
		}
	}
	return aims
}

// waysToAim returns the ways to read a layout as a direction, with any switches beside it.
func waysToAim(l *model.Layout, choices []*model.Column, counters Fields) (ways []inputs) {
	const maxButtons = 4
	for _, a := range aimsIn(l, counters) {
		switches := tally.Filter(choices, func(c *model.Column) bool { return isSwitch(c) && !slices.Contains(a.columns, c) })
		choose := func(*model.Layout) []*model.Column { return switches }
		var in inputs
		if len(ways) > 0 && slices.Equal(ways[0].signals[0].Choices, switches) {
			in = ways[0]
		} else if in = inputsIn([]*model.Layout{l}, choose); in.signals == nil {
			continue
		}
		in.aim = a
		ways = append(ways, in)
		// The mouse may be sent all the time, and be the goal only with a button.
		for _, s := range in.signals {
			if a.goal && len(in.signals) > 1 && len(in.signals) <= maxButtons {
				only := in
				only.aim = &aim{columns: a.columns, goal: true, clicked: a.clicked || len(s.Rows)*2 < len(l.Messages)}
				only.byClient = slices.DeleteFunc(tally.Map(in.byClient, func(own []press) []press {
					return tally.Filter(own, func(p press) bool { return p.Signal == s })
				}), func(own []press) bool { return own == nil })
				ways = append(ways, only)
			}
		}
	}
	return ways
}

// toward returns a signal with the values that send a player some way. Offset is how far the player's way is turned from the aim.
func (a *aim) toward(s *Signal, way, offset complex128) *Signal {
	// Games count angles from one of the axes.
	way *= cmplx.Rect(1, -math.Round(cmplx.Phase(offset)/(math.Pi/2))*math.Pi/2)
	first := a.columns[0]
	var numbers []float64
	switch {
	case len(a.columns) == 1:
		circle := 2 * math.Pi / math.Abs(a.unit)
		angle := math.Mod(math.Round(cmplx.Phase(way)/a.unit/circle*4)+4, 4) * circle / 4
		if first.Low < 0 && angle >= circle/2 {
			angle -= circle
		}
		numbers = []float64{angle}
	case a.goal: // the two ends of a line through where clients sent their players
		numbers = []float64{middle(first) + real(way)*first.Spread()/2, middle(a.columns[1]) + imag(way)*a.columns[1].Spread()/2}
	default:
		lengths := tally.Map(tally.Sample(s.Rows, 200), func(row int) float64 { return cmplx.Abs(pair{a: first, b: a.columns[1]}.point(row) - a.centre) })
		length := tally.Median(tally.Filter(lengths, func(length float64) bool { return length > 0 }))
		numbers = []float64{real(a.centre) + length*real(way), imag(a.centre) + length*imag(way)*a.unit}
	}
	out := *s
	out.Choices, out.Values = slices.Concat(a.columns, s.Choices), nil
	for i, c := range a.columns {
		if len(numbers) == 2 {
			numbers[i] = min(max(numbers[i], min(c.Low, -c.High*float64(tally.One(c.Low < 0)))), max(c.High, -c.Low))
		}
		digits := math.Pow10(4 * tally.One(!c.Whole))
		out.Values = append(out.Values, strconv.FormatFloat(math.Round(numbers[i]*digits)/digits+0, 'f', -1, 64))
	}
	out.Values = append(out.Values, s.Values...)
	return &out
}

// aimed returns keys that send the player each way by its aim.
func (r *reading) aimed() *Steering {
	s := r.forward
	e := &r.effects[s.index]
	k := &Steering{KeepsGoing: true, Stride: e.distance / e.moves, layouts: []*model.Layout{s.Layout}}
	// A client that sends its mouse all the time may be dropped if it falls silent between clicks.
	k.Interval = tally.Median(tally.Filter(gapsOf(s.Layout), func(gap time.Duration) bool { return gap >= together }))
	k.Once = k.Interval.Seconds() > 0.2
	for _, axis := range []complex128{1, 1i} {
		var keys [2]Key
		for side, way := range []complex128{-axis, axis} {
			keys[side] = Key{Press: r.aim.toward(s, way, e.way), Way: [2]float64{real(way) + 0, imag(way) + 0}, Moves: int(e.agreement())}
		}
		k.Pairs = append(k.Pairs, keys)
	}
	return k
}
