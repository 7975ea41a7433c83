package roles

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

const (
	maxChoices = 16 // values of a column that holds keys
	maxSignals = 64
	// together is how close the messages of two keys are that are down at once.
	together = 2 * time.Millisecond
)

// Signal is one thing that clients say of their keys: a layout, and the Values of some columns that vary in it.
type Signal struct {
	Layout  *model.Layout
	Choices []*model.Column
	Values  []string
	// Rows are those that say it.
	Rows []int
	// index is its place among its family's. repeats counts the rows that follow one like them.
	index, repeats int
}

// Repeated reports whether clients send the signal for as long as it holds.
func (s *Signal) Repeated() bool { return s != nil && s.repeats*2 > len(s.Rows) }

// differences counts the choices in which two signals differ, and is at least 1.
func (s *Signal) differences(other *Signal) int {
	count := 0
	for i, c := range s.Choices {
		count += tally.One(s.Layout == other.Layout && level(c, s.Rows[0]) != level(other.Choices[i], other.Rows[0]))
	}
	return max(1, count)
}

// keysDown guesses how many keys a signal stands for: its values that are not empty, false or 0, or the bits of its one number.
func (s *Signal) keysDown() (count int) {
	for _, c := range s.Choices {
		switch v := c.Values[s.Rows[0]]; {
		case v.Absent: // bots can't leave it out, so it counts against the signal
			count++
		case v.Whole && c.Low == 0 && len(s.Choices) == 1:
			count += bits.OnesCount64(uint64(v.Number))
		case v.Numeric:
			count += tally.One(v.Number != 0)
		default:
			count += tally.One(v.Text != "" && !strings.EqualFold(v.Text, "false") && !model.IsNull(v.Text))
		}
	}
	return count
}

// isIdle reports whether a signal is several flags, of which none is set. That is no key, whatever the player then does.
func (s *Signal) isIdle() bool {
	return len(s.Choices) > 2 && tally.All(s.Choices, func(c *model.Column) bool {
		v := c.Values[s.Rows[0]]
		return v.Absent || strings.EqualFold(v.Text, "false") || v.Numeric && v.Number == 0 && c.Low == 0 && c.High == 1
	})
}

// sharesFlag reports whether two signals of several flags have the same one set. Opposite keys don't, unless it is nearly always set.
func (s *Signal) sharesFlag(other *Signal) bool {
	return s.Layout == other.Layout && len(s.Choices) > 3 && slices.ContainsFunc(s.Choices, func(c *model.Column) bool {
		isSet := func(v model.Value) bool {
			return strings.EqualFold(v.Text, "true") || v.Number == 1 && c.Low == 0 && c.High == 1
		}
		return isSet(c.Values[s.Rows[0]]) && isSet(c.Values[other.Rows[0]]) && tally.Share(tally.Sample(c.Values, 200), isSet) < 0.5
	})
}

// press is a signal as one client sent it. The signal is nil while several keys are down, each by a message of its own.
type press struct {
	*model.Message
	*Signal
	row int
}

// chooser picks the columns of a layout that tell its signals apart.
type chooser func(*model.Layout) []*model.Column

// choicesOf returns the columns of a layout that could be keys, or a stick's direction.
func choicesOf(l *model.Layout, counters Fields) (choices []*model.Column) {
	data := l.Outer().Data()
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case !c.Whole && isQuaternion(data[i:]) && slices.ContainsFunc(data[i:i+4], func(c *model.Column) bool { return c.Distinct > maxChoices }):
			i += 3
		case c.Constant() || !counters.Free(c) || otherVector.MatchString(c.Key) && c.Distinct > 8 && !strings.HasPrefix(c.Key, "v") || c.PerClient() != nil:
		case isMeasure(c):
		case c.Distinct <= maxChoices, isStick(c):
			choices = append(choices, c)
		}
	}
	return choices
}

// isMeasure reports whether a column holds fractions that no stick or speed gives, such as angles of aim: they pass 1, and are never 0.
func isMeasure(c *model.Column) bool {
	return c.Numeric && !c.Whole && max(-c.Low, c.High) > 1 && c.Low != -c.High && !slices.ContainsFunc(c.Values, func(v model.Value) bool { return v.Number == 0 })
}

// isStick reports whether a column could be one axis of a direction or a velocity: it goes both ways, within 1 or by way of many a 0.
func isStick(c *model.Column) bool {
	return c.Numeric && c.Low < 0 && c.High > 0 &&
		(max(-c.Low, c.High) <= 1 || tally.Share(tally.Sample(c.Values, 200), func(v model.Value) bool { return v.Number == 0 }) > 0.25)
}

// isSwitch reports whether a choice is too plain for an aim or a mouse that seldom moved.
func isSwitch(c *model.Column) bool {
	return !c.Numeric || c.Distinct <= 3 && (c.Whole && c.Spread() <= 2 || c.Low <= 0) || isStick(c)
}

// isAnalog reports whether a choice counts only by its sign.
func isAnalog(c *model.Column) bool {
	return c.Numeric && c.Low < 0 && c.High > 0 && (c.Distinct > maxChoices || !c.Whole && c.Distinct > 5 && max(-c.Low, c.High) <= 1)
}

// tilt returns an analog value as a share of the column's range.
func tilt(c *model.Column, row int) float64 {
	return min(max(c.At(row)/min(-c.Low, c.High), -1), 1)
}

// level returns what a row's value in a choice counts as.
func level(c *model.Column, row int) string {
	const deadZone = 0.35
	if !isAnalog(c) {
		return c.Text(row)
	}
	return strconv.Itoa(tally.One(tilt(c, row) > deadZone) - tally.One(tilt(c, row) < -deadZone))
}

// newSignal takes its values from the row whose analog values are nearest to whole ones.
func newSignal(l *model.Layout, choices []*model.Column, rows []int, index int) *Signal {
	analog := tally.Filter(choices, isAnalog)
	distance := func(row int) (sum float64) {
		for _, c := range analog {
			whole, _ := strconv.ParseFloat(level(c, row), 64)
			sum += math.Abs(tilt(c, row) - whole)
		}
		return sum
	}
	best := slices.MinFunc(tally.Sample(rows, 200), func(a, b int) int { return int(sign(distance(a) - distance(b))) })
	return &Signal{Layout: l, Choices: choices, Values: tally.Map(choices, func(c *model.Column) string { return c.Text(best) }), Rows: rows, index: index}
}

// inputs is one way to read a family of layouts as signals.
type inputs struct {
	signals []*Signal
	// byClient holds each client's presses in order.
	byClient [][]press
	choose   chooser
	// releases holds what ends each key, where keys go down and up one by one.
	releases map[*Signal]*Signal
	// aim is what the players' directions are counted from, or nil.
	aim *aim
}

// comparisons returns the work of setting the inputs beside some paths.
func (in inputs) comparisons(paths []path) (count int) {
	for _, p := range paths {
		count += len(p.strides) * min(len(in.byClient), searchedClients)
	}
	return count
}

// inputsIn reads a family of layouts. It returns no signals if they are too many.
func inputsIn(family []*model.Layout, choose chooser) inputs {
	in := inputs{choose: choose}
	var presses []press
	for _, l := range family {
		choices := choose(l)
		for _, rows := range tally.Partition(l.Outer().Indexes(), func(row int) string {
			return strings.Join(tally.Map(choices, func(c *model.Column) string { return level(c, row) }), "\x00")
		}) {
			if len(in.signals) == maxSignals {
				return inputs{}
			}
			s := newSignal(l, choices, rows, len(in.signals))
			in.signals = append(in.signals, s)
			for _, row := range rows {
				presses = append(presses, press{l.Messages[row], s, row})
			}
		}
	}
	slices.SortFunc(presses, func(a, b press) int { return a.Order - b.Order })
	in.byClient = tally.Partition(presses, func(p press) int { return p.Client })
	for _, own := range in.byClient {
		for i := 1; i < len(own); i++ {
			// Two keys that are down together may each have a message.
			before := own[i-1].Signal
			inTurn := i+1 < len(own) && before == own[i+1].Signal && own[i+1].At.Sub(own[i-1].At) < 150*time.Millisecond
			before.repeats += tally.One(before == own[i].Signal || inTurn)
		}
	}
	return in
}

// firstFlags returns the first three or more switches in a row that are on or off, or nil.
func firstFlags(switches []*model.Column) (run []*model.Column) {
	for _, c := range switches {
		switch {
		case c.Distinct == 2 && (run == nil || c.Parent == run[0].Parent):
			run = append(run, c)
		case len(run) > 2:
			return run
		case c.Distinct == 2:
			run = []*model.Column{c}
		default:
			run = nil
		}
	}
	return run[:len(run)*tally.One(len(run) > 2)]
}

// waysToRead returns the ways to read a family as keys, the likeliest first. Messages of keys often carry
// more, such as an aim or the whole player, so it tries the first flags of many, the plain choices, all, and then each alone.
func waysToRead(family []*model.Layout, choices map[*model.Layout][]*model.Column) (ways []inputs) {
	const maxAlone, maxFlags = 4, 6
	var choosers []chooser
	if switches := tally.Filter(choices[family[0]], isSwitch); len(switches) > maxFlags {
		choosers = append(choosers, func(l *model.Layout) []*model.Column { return firstFlags(tally.Filter(choices[l], isSwitch)) })
	}
	choosers = append(choosers,
		func(l *model.Layout) []*model.Column { return tally.Filter(choices[l], isSwitch) },
		func(l *model.Layout) []*model.Column { return choices[l] })
	for _, c := range tally.First(tally.Filter(choices[family[0]], func(c *model.Column) bool { return c.Distinct > 3 }), maxAlone) {
		choosers = append(choosers, func(l *model.Layout) []*model.Column {
			return tally.Filter(choices[l], func(other *model.Column) bool { return other.Index == c.Index })
		})
	}
	var tried [][]*model.Column
	for _, choose := range choosers {
		chosen := slices.Concat(tally.Map(family, choose)...)
		if slices.ContainsFunc(tried, func(other []*model.Column) bool { return slices.Equal(other, chosen) }) {
			continue
		}
		tried = append(tried, chosen)
		in := inputsIn(family, choose)
		if held, found := in.asHeld(); found {
			ways = append(ways, held)
		}
		if len(in.signals) > 1 {
			ways = append(ways, in)
		}
	}
	return ways
}
