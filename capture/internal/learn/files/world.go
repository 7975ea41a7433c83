package files

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
)

// runningSpeed is what a player's usual speed is taken to be, in metres a second.
const runningSpeed = 5

func formatNumber(v float64) string {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 10, 64), 64)
	return strconv.FormatFloat(short+0, 'f', -1, 64)
}

// writeWorld writes the axes, the scale, the bounds and the precision.
func writeWorld(w *writer, r roles.Roles) []model.Note {
	position := r.Position
	var tracks [][]int
	switch {
	case position != nil:
		tracks = position.Table().ByClient()
	case len(r.Echoes) > 0:
		position, tracks = r.Echoes[0].Position, r.Echoes[0].Tracks
	default:
		return nil
	}
	why := map[codec.Axes]string{codec.Plane: "a position has two coordinates", codec.Unity: "y is taken to be up", codec.Unreal: "z changes least, so it is up"}[r.Axes]
	if len(position) == 1 {
		why = "players move along one axis"
	}
	w.setting("axes", string(r.Axes), why)
	if k := r.Keys; k != nil && (k.KeepsGoing || k.Turns != nil) {
		step := max(position.Ground(r.Axes).Rounding(), tally.Magnitude(k.Stride/1000))
		w.setting("precision", formatNumber(step), "a change of course by less than this may be rounding")
	} else if k != nil && k.Stride < 0.02 {
		w.setting("precision", formatNumber(max(tally.Magnitude(r.Keys.Stride/2), 1e-9)), "less than a step of a player's")
	}
	if r.Update() == nil {
		return nil
	}
	ground := position.Ground(r.Axes)
	speed := usualSpeed(ground, tracks)
	if speed == 0 {
		return []model.Note{{Text: `No player moved, so "scale" and "bounds" are unknown. Set them, or capture a player who walks about.`, Doubt: model.MovementDoubt}}
	}
	scale := min(max(tally.Significant(speed/runningSpeed, 2), 1e-4), 1e6)
	for _, common := range []float64{1, 100} {
		if scale > common*0.6 && scale < common*1.3 {
			scale = common
		}
	}
	w.setting("scale", formatNumber(scale), "wire units a metre: players move "+formatNumber(tally.Significant(speed, 3))+" a second, and bots run about 5 m")
	size := writeBounds(w, ground)
	step, why := precision(r, scale)
	w.setting("precision", formatNumber(step), why)
	if size < speed {
		return []model.Note{{Text: `Players were seen only in a small area, which bots keep to. Widen "bounds".`}}
	}
	return nil
}

// usualSpeed returns the median speed of the moves, each over at least the usual time between two rows.
func usualSpeed(ground roles.Vector, tracks [][]int) float64 {
	var gaps []time.Duration
	var ways []float64
	rows := ground.Table().Rows
	for _, track := range tracks {
		for i := 1; i < len(track); i++ {
			from, to := ground.Place(track[i-1]), ground.Place(track[i])
			gaps = append(gaps, rows[track[i]].At.Sub(rows[track[i-1]].At))
			ways = append(ways, math.Hypot(to[0]-from[0], to[1]-from[1]))
		}
	}
	usual := max(tally.Median(gaps), time.Millisecond)
	var speeds []float64
	for i, way := range ways {
		if way > 0 {
			speeds = append(speeds, way/max(gaps[i], usual).Seconds())
		}
	}
	return tally.Median(speeds)
}

// writeBounds writes round numbers just inside where players went, and returns the longer side.
func writeBounds(w *writer, ground roles.Vector) float64 {
	size := slices.Max(tally.Map(ground, (*model.Column).Spread))
	unit := tally.Magnitude(size / 100)
	var low, high [2]float64
	for i, c := range ground {
		low[i], high[i] = c.Low, c.High
		if c.Spread() >= 4*unit {
			low[i], high[i] = math.Ceil(c.Low/unit)*unit, math.Floor(c.High/unit)*unit
		}
	}
	corners := fmt.Sprintf("[[%s, %s], [%s, %s]]", formatNumber(low[0]), formatNumber(low[1]), formatNumber(high[0]), formatNumber(high[1]))
	w.setting("bounds", corners, "where players were seen; widen it to the whole world")
	return size
}

// precision returns the coarsest step in which either side writes a position.
func precision(r roles.Roles, scale float64) (step float64, why string) {
	step, why = min(0.01, tally.Magnitude(scale/50)), "positions come back at least this exactly"
	for _, v := range append(tally.Map(r.Echoes, func(e roles.Echo) roles.Vector { return e.Position }), r.Position) {
		decimals := 0
		for _, c := range v {
			decimals = max(decimals, slices.Max(tally.Map(tally.Sample(c.Values, 200), model.Value.Decimals)))
		}
		switch {
		case v == nil:
		case r.Fields[v[0]].Steps > 0:
			step, why = max(step, 1/r.Fields[v[0]].Steps), "the server writes positions in such steps"
		case math.Pow10(-decimals) > step && decimals == 0:
			step, why = 1, "positions are whole numbers"
		case math.Pow10(-decimals) > step:
			step, why = math.Pow10(-decimals), "positions are written in such steps"
		}
	}
	return step, why
}
