package roles

import (
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
)

// Movement is how players move. A client reports its Position, or sends a Step, or both, or presses Keys, or none of these.
type Movement struct {
	Axes           codec.Axes
	Position, Step Vector
	Keys           *Steering
	// Echoes are the server's positions, the commonest first.
	Echoes []Echo
	// Unheard says that no client is told where its own steps have led it.
	Unheard bool
	// mayBeAngle says that the Position is one number, and that the server has players move in more.
	mayBeAngle bool
	// mayBeVelocity says that the Step stands beside numbers that look like the position.
	mayBeVelocity bool
}

// Echo is a position in one of the server's tables.
type Echo struct {
	Position Vector
	// Tracks holds the rows of each player, as each client heard them.
	Tracks [][]int
	// origins holds the client that some of the rows are about. It is empty if no client's moves explain them.
	origins map[int]int
	// id is the column that parts the tracks. steps is the scale of a binary position in fixed point, or 0.
	id    *model.Column
	steps float64
	why   string
}

// Update returns the layout in which clients report positions or steps, or nil.
func (m Movement) Update() *model.Layout {
	if v := slices.Concat(m.Position, m.Step); len(v) > 0 {
		return v[0].Layout()
	}
	return nil
}

// Moves reports whether clients move with a layout.
func (m Movement) Moves(l *model.Layout) bool { return l == m.Update() || m.Keys.Holds(l) }

// IsEcho reports whether a layout holds the server's positions.
func (m Movement) IsEcho(l *model.Layout) bool {
	return slices.ContainsFunc(m.Echoes, func(e Echo) bool { return e.Position[0].Layout() == l })
}

// findMovements returns the ways to read the players' movement. Those that predict the server's positions come first.
func findMovements(sent, said []*model.Layout, counters Fields) []Movement {
	heard := ofServer(said)
	var passedOn, handedBack, unheard []Movement
	for _, l := range tally.First(sent, maxLayouts) {
		m := newMotion(l.Outer(), l.Outer().ByClient(), counters)
		for _, v := range m.vectors() {
			guess := Movement{Axes: m.axesOf(v), Position: v}
			// Players' ids repeat a small number by chance.
			guess.Echoes = slices.DeleteFunc(findEchoes(v, guess.Axes, heard), func(e Echo) bool {
				return len(v) == 1 && e.Position[0] == e.id && e.id.Distinct <= len(m.series)
			})
			switch {
			case len(guess.Echoes) == 0 || !m.wanders(v):
				unheard = append(unheard, guess)
			case guess.Echoes[0].reachesOthers():
				passedOn = append(passedOn, guess)
			default:
				handedBack = append(handedBack, guess)
			}
		}
	}
	guesses := slices.Concat(passedOn, handedBack)
	if steps, found := findSteps(sent, heard, counters); found {
		steps.mayBeVelocity = slices.ContainsFunc(unheard, steps.hasPositionBeside)
		guesses = withSteps(guesses, steps)
	}
	// One number that is passed on, such as the frame of an animation, explains less than keys that move a player over the ground.
	// A place that the player only walks towards is no position, though the server passes it on.
	reported := !tally.All(passedOn, func(m Movement) bool { return len(m.Position) == 1 || !m.leadsServer() })
	keys, found := findKeys(sent, heard, counters, reported)
	if found {
		keys.Echoes = withBroadcasts(keys, heard)
	}
	if found && reported && keys.standsBeside(passedOn[0]) {
		guesses = slices.Insert(guesses, 0, keys)
	} else if found {
		guesses = append(slices.DeleteFunc(guesses, func(m Movement) bool {
			return len(m.Position) == 1 && (len(keys.Keys.Pairs) != 1 || m.isBesidePositions(heard)) || len(m.Position) > 1 && m.Step == nil && !m.leadsServer()
		}), keys)
	}
	for i := range guesses {
		guesses[i].mayBeAngle = guesses[i].isBesidePositions(heard)
	}
	for _, guess := range unheard {
		if len(guess.Echoes) == 0 {
			guess.Echoes = findOthers(guess.Position, heard)
		}
		// A direction is no position, though it is called x and y.
		if len(guess.Position[0].Values) >= 4 && slices.ContainsFunc(guess.Position, func(c *model.Column) bool { return c.Low < -1 || c.High > 1 }) {
			guesses = append(guesses, guess)
		}
	}
	still := Movement{Axes: codec.Unity, Echoes: findOthers(nil, heard)}
	if len(still.Echoes) > 0 {
		e := still.Echoes[0]
		still.Axes = newMotion(e.Position.Table(), e.Tracks, nil).axesOf(e.Position)
	}
	return append(tally.First(guesses, maxGuesses-1), still)
}

// withBroadcasts returns the server's positions in a game of keys. If those that follow the keys go only to the player
// itself, the ones that repeat them to the others come first.
func withBroadcasts(m Movement, heard []tracks) []Echo {
	own := m.Echoes[0]
	if own.Position.Table().IsList() || own.id != nil && own.id.PerClient() == nil {
		return m.Echoes
	}
	others := tally.Filter(heard, func(t tracks) bool { return t.table.Layout != own.Position[0].Layout() })
	return append(tally.Filter(findEchoes(own.Position, m.Axes, others), Echo.reachesOthers), m.Echoes...)
}

// isBesidePositions reports whether clients report one number, while another message of the server's has the same players
// move over the ground. The number is then likely an angle.
func (m Movement) isBesidePositions(heard []tracks) bool {
	if len(m.Position) != 1 || len(m.Echoes) == 0 {
		return false
	}
	e := m.Echoes[0]
	return slices.ContainsFunc(heard, func(t tracks) bool {
		samePlayers := t.id != nil && t.id.Distinct > 1 && slices.ContainsFunc(e.Position.Table().Data(), func(id *model.Column) bool {
			return id.Distinct == t.id.Distinct && id.Low == t.id.Low && id.High == t.id.High
		})
		return samePlayers && t.table != e.Position.Table() && slices.ContainsFunc(t.motion().vectors(), func(v Vector) bool { return len(v) > 1 })
	})
}

// standsBeside reports whether the server's positions are other columns of the table in which another reading has them.
func (m Movement) standsBeside(other Movement) bool {
	own, others := m.Echoes[0].Position, other.Echoes[0].Position
	return own.Table() == others.Table() && !slices.ContainsFunc(own, func(c *model.Column) bool { return slices.Contains(others, c) })
}

// wanders reports whether a vector takes enough steps to show that the server follows it, and does not only count up.
func (m motion) wanders(v Vector) bool {
	moves, counts := 0, len(v[0].Values) > 1000
	eachStep(m.series, func(before, after int) {
		moves += tally.One(slices.ContainsFunc(v, func(c *model.Column) bool { return c.At(after) != c.At(before) }))
		counts = counts && tally.All(v, func(c *model.Column) bool { return c.Whole && c.At(after) >= c.At(before) })
	})
	return moves >= minMoves && !counts && slices.ContainsFunc(v, func(c *model.Column) bool { return c.Distinct > 3 })
}

// hasPositionBeside reports whether another reading has a position in the message of these steps, which keeps within the server's.
func (m Movement) hasPositionBeside(other Movement) bool {
	heard, said := m.Echoes[0].Position, other.Position
	return other.Update() == m.Update() && len(said) == len(heard) && tally.All([]int{0, 1, 2}[:len(said)], func(i int) bool {
		margin := heard[i].Spread() / 10
		return !slices.Contains(m.Step, said[i]) && said[i].Low >= heard[i].Low-margin && said[i].High <= heard[i].High+margin
	})
}

// withSteps adds steps to the readings. Beside a position in the same message, they are named only where bots can follow them.
func withSteps(guesses []Movement, steps Movement) []Movement {
	if len(guesses) == 0 || len(guesses[0].Position) == 1 || slices.ContainsFunc(steps.Step, func(c *model.Column) bool { return slices.Contains(guesses[0].Position, c) }) {
		return slices.Insert(guesses, 0, steps)
	}
	if both := guesses[0]; both.Update() == steps.Update() && !steps.Unheard && both.Axes == steps.Axes {
		both.Step = steps.Step
		return slices.Insert(guesses, 0, both)
	}
	return guesses
}

// findOthers looks for positions that no client in the capture reported: other players', or the server's own.
func findOthers(like Vector, heard []tracks) []Echo {
	for _, t := range heard {
		for _, v := range t.motion().vectors() {
			if len(v) == len(like) || like == nil && len(v) > 1 {
				return []Echo{{Position: v, Tracks: t.rows, id: t.id, why: "the position: it changes smoothly"}}
			}
		}
	}
	return nil
}

func namePosition(fields Fields, v Vector, steps float64, why string) {
	for i, c := range v {
		fields[c] = Field{Name: "xyz"[i : i+1], Why: why, Steps: steps}
	}
}

// nameMovement names the positions, the steps and the rotations.
func (r *Roles) nameMovement(sent []*model.Layout) {
	if v := r.Position; v != nil {
		why := "the position: it changes smoothly"
		if len(v) == 1 {
			why = "the one axis that players move along: it changes smoothly"
		}
		namePosition(r.Fields, v, 0, why)
		newMotion(v.Table(), v.Table().ByClient(), nil).nameRotation(v, r.Axes, r.Fields)
		for _, l := range sent {
			if l != r.Update() {
				r.nameOwnPosition(l)
			}
		}
	}
	for i, c := range r.Step {
		if c != nil { // a step over the ground needs no height
			r.Fields.Call(c, "d"+"xyz"[i:i+1], "the step since the last: their running sum is the server's position")
		}
	}
	if r.mayBeAngle {
		r.note(model.MovementDoubt, "{x} may be an angle, since another message of the server's has the same players move over the ground. "+
			`If so, name that one UPDATE, and list what clients press under "keys".`)
	}
	if r.mayBeVelocity {
		r.note(model.MovementDoubt, "{dx} may be a velocity, since the same message has numbers that look like the position. "+
			"If the server goes by those, name them {x}, {y} and {z}.")
	}
	if r.Step != nil && r.Position == nil && r.Unheard {
		r.note(model.MovementDoubt, "Clients send steps, and the server never tells one where they have led it, so propagation is not measured. "+
			"Have it send each player its own UPDATE too.")
	}
	if r.Keys != nil && r.Keys.Drifts {
		r.note(model.MovementDoubt, `Players glide on for long after a key, and bots wait for a stand before each move. If propagation is not measured, raise "precision".`)
	}
	if r.Keys != nil && r.Keys.Doubtful {
		r.note(model.MovementDoubt, `A pair under "keys" did not always lead opposite ways, so it may hold a wrong key, and {x}, {y} or {z} may be wrong too. `+
			"Mend them, or capture players who press one key at a time, away from walls.")
	}
	for _, e := range r.Echoes {
		namePosition(r.Fields, e.Position, e.steps, e.why)
		if m := newMotion(e.Position.Table(), e.Tracks, nil); slices.Contains(m.data, e.Position[0]) {
			m.nameRotation(e.Position, r.Axes, r.Fields)
		}
	}
}

// nameOwnPosition names the columns in which another message of the client's says where the player is, or starts.
func (r *Roles) nameOwnPosition(l *model.Layout) {
	if v := r.Near(l); v != nil {
		namePosition(r.Fields, v, 0, "the position: it is that of the client's next UPDATE")
	}
}

// Near returns the columns of a layout that hold about the position which its client reports next, or nil.
func (r *Roles) Near(l *model.Layout) Vector {
	t, reports, size := l.Outer(), r.Position.Table(), len(r.Position)
	reach := max(r.Position[0].Spread(), r.Position[size-1].Spread()) / 15
	isNear := func(run Vector) func(int) bool {
		return func(row int) bool {
			_, next := rowsBefore(reports, t.Rows[row], 0)
			for end := min(next+500, len(reports.Rows)); next < end; next++ {
				if reports.Rows[next].Client == t.Rows[row].Client {
					return tally.All([]int{0, 1, 2}[:size], func(i int) bool {
						return max(run[i].At(row)-r.Position[i].At(next), r.Position[i].At(next)-run[i].At(row)) <= reach
					})
				}
			}
			return false
		}
	}
	// Clients may send the layout for a while in the place of UPDATE. Only the last of those is near the next report.
	var lasts []int
	for _, rows := range t.ByClient() {
		for i, row := range rows {
			if i+1 == len(rows) && len(rows) < 10 || i+1 < len(rows) && reportsBetween(reports, t.Rows[row], t.Rows[rows[i+1]]) {
				lasts = append(lasts, row)
			}
		}
	}
	data := tally.First(t.Data(), maxColumns)
	for i := 0; i+size <= len(data) && size > 1; i++ {
		run := Vector(data[i : i+size])
		usable := tally.All(run, func(c *model.Column) bool {
			return c.Numeric && r.Fields.Free(c) && (c.Key == "" || model.AxisKey.MatchString(c.Key)) && c.Type == run[0].Type
		})
		if usable && (run[0].High > 9 || !run[0].Whole) && tally.Share(tally.Sample(lasts, 40), isNear(run)) > 0.8 {
			return run
		}
	}
	return nil
}

// reportsBetween reports whether the client that sent two messages has a row of a table between them.
func reportsBetween(t *model.Table, first, second *model.Message) bool {
	const searched = 500
	_, start := rowsBefore(t, first, 0)
	_, end := rowsBefore(t, second, 0)
	return slices.ContainsFunc(tally.First(t.Rows[start:end], searched), func(m *model.Message) bool { return m.Client == first.Client })
}
