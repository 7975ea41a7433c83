package roles

import (
	"slices"
	"strconv"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// A list can tell who is who by its order: an entry's place may be its player's id, and the last entry is the newest player.

// OwnUID is the field in which the server's UPDATE tells a client its id, beside everybody's.
const OwnUID = "own_uid"

// joinGap is the time between two bots' starts in the suggested swarm.
const joinGap = 200 * time.Millisecond

// IsToldBeside reports whether a client finds its id in a message that also lists everybody's.
func (r *Roles) IsToldBeside() bool {
	v := r.Identity
	return v != nil && v.Giver != nil && slices.ContainsFunc(r.Echoes, func(e Echo) bool {
		return e.Position[0].Layout() == v.Giver.Layout() && e.Position.Table() != v.Giver.Table
	})
}

// places returns a column that is in no template: each row's place in its message's list, counted from first.
func places(t *model.Table, first int) *model.Column {
	c := &model.Column{Table: t, Numeric: true, Whole: true, Low: float64(first), Values: make([]model.Value, len(t.Rows))}
	place := first
	for row, m := range t.Rows {
		if place++; row == 0 || m != t.Rows[row-1] {
			place = first
		}
		c.Values[row], c.High = model.NewValue(strconv.Itoa(place)), max(c.High, float64(place))
	}
	c.Distinct = int(c.Spread()) + 1
	return c
}

// identityByPlace returns the places of a list and their variable, if each player keeps one.
// Bots that report positions can be told apart by those, which is surer unless the list never changes its length.
func (r *Roles) identityByPlace(e Echo, said []*model.Layout) (*model.Column, *Variable) {
	t := e.Position.Table()
	if !t.IsList() || len(r.Echoes) > 1 {
		return nil, nil
	}
	fromZero := places(t, 0)
	changesLength := (int(fromZero.High)+1)*len(t.Layout.Messages) != len(t.Rows)
	if r.Position != nil && changesLength || !model.AreDistinct(e.valuesOf(fromZero)) {
		return nil, nil
	}
	for first, c := range []*model.Column{fromZero, places(t, 1)} {
		v := &Variable{Values: e.valuesOf(c)}
		v.Giver = findGiver(v, said, nil)
		if known := tally.Find(r.Variables, func(o *Variable) bool { return agrees(o.Values, v.Values) }); known != nil {
			v = known
		}
		if v.Giver != nil {
			r.FirstUID = new(first)
			return c, v
		}
	}
	if r.Position != nil {
		return nil, nil
	}
	r.FirstUID = new(0)
	return fromZero, &Variable{Values: e.valuesOf(fromZero)}
}

// findNewest looks for a list that ends with each client's own id the first time that the client hears it.
// Bots that join together may all take one id from a list that the server keeps sending, so that is only for those that can't be told apart by position.
func (r *Roles) findNewest(v *Variable, id *model.Column, said []*model.Layout) {
	endsWithOwn := func(c *model.Column) bool {
		last := map[int]string{}
		for _, rows := range c.Table.ByClient() {
			first := c.Table.Rows[rows[0]]
			for _, row := range rows {
				if c.Table.Rows[row] == first {
					last[first.Client] = c.Text(row)
				}
			}
		}
		return len(last) >= len(v.Values) && len(v.Values) > 1 && agrees(v.Values, last)
	}
	for _, l := range said {
		if len(l.Messages) == len(l.ByClient()) && v.Giver == nil {
			v.Giver = tally.Find(l.Columns(), func(c *model.Column) bool { return c.Table.IsList() && endsWithOwn(c) })
		}
	}
	if v.Giver == nil && r.Position == nil && id.Table.IsList() && endsWithOwn(id) {
		v.Giver = id
		heard := id.Layout().ByClient()[0]
		gap := heard[len(heard)-1].At.Sub(heard[0].At) / time.Duration(len(heard))
		r.note(model.MovementDoubt*model.Doubt(tally.One(gap > joinGap)), "The server never tells a client its id, so each bot takes the last player of its first UPDATE for its own. "+
			"Bots that join between the same two UPDATEs are not measured. Give a --ramp that leaves each bot an UPDATE of its own.")
	}
	v.Newest = v.Giver != nil
}
