package roles

import (
	"math"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// doubtPosition notes the signs that a client's position is something else that the server passes on. The replay would time that as well.
func (r *Roles) doubtPosition() {
	if r.Position == nil || len(r.Echoes) == 0 || model.AxisKey.MatchString(r.Position[0].Key) && len(r.Position) > 1 && !aimVector.MatchString(r.Position[0].Parent) {
		return
	}
	const remedy = "Compare the client's UPDATE with the game's code, and move {x} and {y} if they are wrong."
	t, ground := r.Position.Table(), r.Position.Ground(r.Axes)
	m := newMotion(t, t.ByClient(), r.Fields)
	others := m.vectors()
	switch {
	case slices.ContainsFunc(ground, m.wraps):
		r.note(model.MovementDoubt, "An axis of the position often leaps across its whole range, as a counter or a part of a number does. "+remedy)
	case len(ground) == 1 && len(others) > 0 && r.Position[0].Key == "" && slices.ContainsFunc(others[0], func(c *model.Column) bool { return c.Distinct > 16 }):
		r.note(model.MovementDoubt, "The position has one axis, though another number changes smoothly too. "+remedy)
	case !m.walks(r.Position) && slices.ContainsFunc(others, m.walks):
		r.note(model.MovementDoubt, "Other numbers of the client's move more like a player than the position does, but the server does not pass them on. "+remedy)
	}
}

// wraps reports whether a column often changes by more than half its range.
func (m motion) wraps(c *model.Column) bool {
	sizes, _ := m.changes(c)
	leaps := tally.Count(sizes, func(size float64) bool { return size > c.Spread()/2 })
	isByte := c.Type == "u8" && c.Spread() > math.MaxUint8*0.9 && slices.ContainsFunc(sizes, func(size float64) bool { return size > math.MaxUint8*0.9 })
	return isByte || leaps*10 > len(sizes)
}

// walks reports whether a vector covers the ground at a player's even pace.
func (m motion) walks(v Vector) bool {
	const minValues = 8
	ground := v.Ground(m.axesOf(v))
	return len(ground) == 2 && tally.All(ground, func(c *model.Column) bool { return c.Distinct > minValues }) && m.keepsPace(ground)
}
