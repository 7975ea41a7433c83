package roles

import (
	"math"
	"regexp"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
)

// A search looks at this many of a side's layouts, of a table's columns, and of its rows' steps.
const maxLayouts, maxColumns, maxSteps = 8, 48, 4000

var (
	angleKey = regexp.MustCompile(`^(?:yaw|angle|rot|rotation|heading|ry|rot_?y)$`)
	// otherVector marks a key whose numbers are no position, however smoothly they change.
	otherVector = regexp.MustCompile(`^rot|rotation|angle|yaw|pitch|heading|quat|^vel|velocity|^v[xyz]$|speed|scale|size|colou?r`)
	// aimVector marks one that is seldom the player's own.
	aimVector = regexp.MustCompile(`dir|input|mouse|aim|target|cursor|look|ball|cam`)
)

// Vector is the columns of x, y and perhaps z. A game with one axis has x alone.
type Vector []*model.Column

// Ground returns the one or two columns that a player walks along.
func (v Vector) Ground(axes codec.Axes) Vector {
	if axes == codec.Unity && len(v) == 3 {
		return Vector{v[0], v[2]}
	}
	return v[:min(len(v), 2)]
}

// Place returns a row's numbers in the first two columns.
func (v Vector) Place(row int) (place [2]float64) {
	for i, c := range v[:min(len(v), 2)] {
		place[i] = c.At(row)
	}
	return place
}

// Table returns where the columns are.
func (v Vector) Table() *model.Table { return v[0].Table }

// motion is how a table's numbers change along each player's series of rows.
type motion struct {
	data   []*model.Column
	series [][]int
	fields Fields
}

func newMotion(t *model.Table, series [][]int, fields Fields) motion {
	m := motion{data: tally.First(t.Data(), maxColumns), fields: fields}
	for _, rows := range series {
		m.series = append(m.series, tally.First(rows, maxSteps/len(series)+2))
	}
	return m
}

// free reports whether the column at a place could be a coordinate.
func (m motion) free(i int) bool {
	if i < 0 || i >= len(m.data) {
		return false
	}
	c := m.data[i]
	return c.Numeric && m.fields.Free(c) && !otherVector.MatchString(c.Key) && !otherVector.MatchString(c.Parent) && max(c.High, -c.Low) < 1e9
}

// changes returns the sizes of a column's changes, and how many steps there were.
func (m motion) changes(c *model.Column) (sizes []float64, steps int) {
	eachStep(m.series, func(before, after int) {
		if steps++; c.At(after) != c.At(before) && !c.Values[after].Absent && !c.Values[before].Absent {
			sizes = append(sizes, math.Abs(c.At(after)-c.At(before)))
		}
	})
	return sizes, steps
}

// smooth reports whether a column changes as a coordinate does: through many values, by steps that are small beside its range.
func (m motion) smooth(i int) bool {
	if !m.free(i) || m.data[i].Distinct < 4 {
		return false
	}
	sizes, _ := m.changes(m.data[i])
	return len(sizes) >= 3 && tally.Median(sizes) <= m.data[i].Spread()/3+1e-9
}

// activity returns the share of steps in which a column changes.
func (m motion) activity(c *model.Column) float64 {
	sizes, steps := m.changes(c)
	return float64(len(sizes)) / float64(max(steps, 1))
}

// usualSpread returns a column's range without its rarest values, such as those of a fall from where players appear.
func usualSpread(c *model.Column) float64 {
	numbers := tally.Map(tally.Sample(c.Values, 500), func(v model.Value) float64 { return v.Number })
	slices.Sort(numbers)
	return numbers[len(numbers)-1-len(numbers)/5] - numbers[len(numbers)/5]
}

// isRateOf reports whether a column goes with the change of another: it is that one's velocity, or its step.
func (m motion) isRateOf(c, of *model.Column) bool {
	var product, own, other float64
	eachStep(m.series, func(before, after int) {
		change, rate := sign(of.At(after)-of.At(before)), sign(c.At(before)+c.At(after))
		product, own, other = product+change*rate, own+rate*rate, other+change*change
	})
	return c != of && c.Low <= 0 && c.High >= 0 && c.Spread() > 0 && product > 0.8*math.Sqrt(own*other)
}

func sign(v float64) float64 { return float64(tally.One(v > 0) - tally.One(v < 0)) }

// isHeading reports whether a column turns with the direction of travel in x and y, in degrees or radians, from any zero.
func (m motion) isHeading(c, x, y *model.Column) bool {
	if c.Constant() || c.Low < -361 || c.High > 361 || y.Constant() || x.Constant() {
		return false
	}
	return slices.ContainsFunc([]float64{1, -1, math.Pi / 180, -math.Pi / 180}, func(unit float64) bool {
		var sin, cos, total float64
		eachStep(m.series, func(before, after int) {
			if dx, dy := x.At(after)-x.At(before), y.At(after)-y.At(before); dx != 0 || dy != 0 {
				offset := c.At(after)*unit - math.Atan2(dy, dx)
				sin, cos, total = sin+math.Sin(offset), cos+math.Cos(offset), total+1
			}
		})
		return math.Hypot(sin, cos) > 0.9*total && c.Spread()*math.Abs(unit) > 2
	})
}

// isQuaternion reports whether the first four columns' squares add up to 1.
func isQuaternion(run []*model.Column) bool {
	if len(run) < 4 || !tally.All(run[:4], func(c *model.Column) bool { return c.Numeric && c.Parent == run[0].Parent }) ||
		run[0].Key != "" && run[0].Key == run[3].Key || tally.All(run[:4], func(c *model.Column) bool { return c.Whole && (!c.Constant() || c.Type != "") }) {
		return false
	}
	return tally.Share(tally.Sample(run[0].Table.Indexes(), 200), func(row int) bool {
		norm := 0.0
		for _, c := range run[:4] {
			norm += c.At(row) * c.At(row)
		}
		return math.Abs(norm-1) < 0.15
	}) > 0.95
}

// hasThirdAxis tells x, y, z from x, y and something else, for the columns from a place on.
func (m motion) hasThirdAxis(i int) bool {
	if !m.free(i + 2) {
		return false
	}
	x, y, z, after := m.data[i], m.data[i+1], m.data[i+2], m.data[i+3:]
	switch {
	case z.Run != y.Run || z.Key != "":
		return false
	case isQuaternion(after):
		return true
	case m.isRateOf(z, x) && (len(after) > 0 && after[0].Numeric && m.isRateOf(after[0], y) || !m.isHeight(y, x, z)), m.isHeading(z, x, y):
		return false
	case m.isHeight(y, x, z):
		return m.smooth(i + 2)
	case z.Low >= -180 && z.Low < -20 && z.High <= 180 && z.High > 20 && max(x.High, y.High) > 180: // an angle in degrees
		return false
	case z.Whole != (x.Whole && y.Whole) && (!z.Constant() || z.Low != 0), x.Whole && y.Whole:
		return false
	}
	// Else it must be a height itself: too narrow for an angle, or the last of three before three more.
	narrow := len(after) == 0 && z.Spread() < 6 && !isRadians(z) || z.Spread() > 7 && m.isHeight(z, x, y)
	return z.Constant() || m.smooth(i+2) && (narrow || len(after) >= 3 && after[2].Type == z.Type && !isRadians(z))
}

// isRadians reports whether a column goes round most of a circle, and no further.
func isRadians(c *model.Column) bool {
	return c.Spread() > 4 && (c.Low >= -math.Pi-0.01 && c.High <= math.Pi+0.01 || c.Low >= 0 && c.High <= 2*math.Pi+0.01 && c.High > 6)
}

// isHeight reports whether a column keeps still beside two others, but for falls and jumps.
func (m motion) isHeight(c, a, b *model.Column) bool {
	return c.Spread() < 0.3*min(a.Spread(), b.Spread()) || usualSpread(c) < 0.2*min(usualSpread(a), usualSpread(b)) ||
		m.activity(c) < 0.3*min(m.activity(a), m.activity(b))
}

func (m motion) axesOf(v Vector) codec.Axes {
	switch {
	case len(v) < 3:
		return codec.Plane
	case !m.isHeight(v[1], v[0], v[2]) && m.isHeight(v[2], v[0], v[1]), v[2].Constant() && !v[1].Constant():
		return codec.Unreal
	}
	return codec.Unity
}

// keyed returns the vectors whose columns are called x, y and z, each within one object.
func (m motion) keyed() (vectors []Vector) {
	axisOf := func(i int) string {
		if parts := model.AxisKey.FindStringSubmatch(m.data[i].Key); parts != nil && m.free(i) {
			return parts[1]
		}
		return ""
	}
	taken := map[int]bool{}
	for i, x := range m.data {
		if axisOf(i) != "x" {
			continue
		}
		v := Vector{x}
		for _, axis := range []string{"y", "z"} {
			for j, c := range m.data {
				if axisOf(j) == axis && c.Parent == x.Parent && !taken[j] {
					v, taken[j] = append(v, c), true
					break
				}
			}
		}
		if len(v) > 1 {
			vectors = append(vectors, v)
		}
	}
	if len(vectors) > 1 {
		slices.SortStableFunc(vectors, func(a, b Vector) int {
			return tally.One(aimVector.MatchString(a[0].Parent)) - tally.One(aimVector.MatchString(b[0].Parent))
		})
	}
	return vectors
}

// standsApart reports whether a column changes by steps unlike those of the next two, which are alike, as an angle before x and y does.
func (m motion) standsApart(i int) bool {
	steps := tally.Map(m.data[i:i+3], func(c *model.Column) float64 { sizes, _ := m.changes(c); return tally.Median(sizes) })
	alike := func(a, b float64) bool { return max(a, b) < 4*min(a, b) }
	return !alike(steps[0], steps[1]) && !alike(steps[0], steps[2]) && alike(steps[1], steps[2])
}

// keepsPace reports whether a vector mostly moves at one speed, as a player does and a mouse or a velocity does not.
func (m motion) keepsPace(ground Vector) bool {
	var ways []float64
	eachStep(m.series, func(before, after int) {
		from, to := ground.Place(before), ground.Place(after)
		if from != to {
			ways = append(ways, math.Hypot(to[0]-from[0], to[1]-from[1]))
		}
	})
	usual := tally.Median(ways)
	return tally.Share(ways, func(way float64) bool { return math.Abs(way-usual) < usual/5 }) > 0.7
}

// vectors returns what could be a position, the likeliest first.
func (m motion) vectors() []Vector {
	const maxVectors = 6
	vectors := m.keyed()
	hasKeys := len(vectors) > 0
	moves := make([]bool, len(m.data)+2)
	for i, c := range m.data {
		moves[i] = m.smooth(i) && !slices.ContainsFunc(m.data[max(0, i-4):i], func(of *model.Column) bool { return of.Numeric && m.fields.Free(of) && m.isRateOf(c, of) })
	}
	// A player who went straight along one axis leaves the others still. A whole number that stays is more likely an id, but for a 0 or a 1 after the first axis.
	still := func(i int) bool {
		return m.free(i) && (!m.data[i].Whole || i > 0 && moves[i-1] && m.data[i].Constant() && math.Abs(m.data[i].Low) <= 1)
	}
	follows := func(i int) bool {
		return m.free(i+1) && m.data[i+1].Type == m.data[i].Type && m.data[i+1].Parent == m.data[i].Parent
	}
	for _, fits := range []func(i int) bool{
		func(i int) bool {
			apart := moves[i] && moves[i+1] && moves[i+2] && m.standsApart(i)
			return moves[i] && !apart && (moves[i+1] || m.hasThirdAxis(i) && (moves[i+2] || isQuaternion(m.data[i+3:])))
		},
		func(i int) bool { return still(i) && (moves[i+1] || moves[i+2] && m.hasThirdAxis(i)) },
		func(i int) bool { return moves[i] && (still(i+1) || m.data[i+1].PerClient() == nil) },
	} {
		for i, c := range m.data {
			if m.free(i) && follows(i) && !slices.ContainsFunc(vectors, func(v Vector) bool { return slices.Contains(v, c) }) && fits(i) {
				vectors = append(vectors, slices.Clone(m.data[i:i+2+tally.One(m.hasThirdAxis(i))]))
			}
		}
	}
	if len(vectors) > 1 && !hasKeys {
		slices.SortStableFunc(vectors, func(a, b Vector) int { return tally.One(m.walks(b)) - tally.One(m.walks(a)) })
	}
	if at := slices.Index(moves, true); at >= 0 && len(vectors) == 0 {
		vectors = append(vectors, Vector{m.data[at]})
	}
	return tally.First(vectors, maxVectors)
}

// nameRotation names the quaternion or the angle that goes with a position.
func (m motion) nameRotation(v Vector, axes codec.Axes, fields Fields) {
	after := tally.Filter(m.data[min(len(m.data), slices.Index(m.data, v[0])+1):], func(c *model.Column) bool { return !slices.Contains(v, c) })
	if len(v) == 3 && isQuaternion(after) && tally.All(after[:4], fields.Free) {
		names := []string{"qx", "qy", "qz", "qw"}
		if w, x := after[0], after[1]; w.Key == "w" || max(w.High, -w.Low) > 0.7 && x.Constant() && x.Low == 0 {
			names = []string{"qw", "qx", "qy", "qz"}
		}
		for i, name := range names {
			fields.Call(after[i], name, "the rotation: their squares add up to 1")
		}
		return
	}
	for i, c := range after {
		inDegrees := c.Numeric && fields.Free(c) && c.Low >= -360 && c.High <= 360 && c.Spread() > 20 && len(v) > 1
		if inDegrees && (angleKey.MatchString(c.Key) || i == 0 && c.Key == "" && m.isHeading(c, v[0], v.Ground(axes)[1])) {
			fields.Call(c, "yaw", "the facing, in degrees")
			return
		}
	}
}
