package roles

import (
	"fmt"
	"maps"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// evidence weighs a variable as the players' identity.
func (r *Roles) evidence(v *Variable) int {
	score := 3*tally.One(len(v.Values) > 1) + 3*tally.One(v.hinted(model.IdentityKey)) + 3*tally.One(v.Giver != nil) +
		2*tally.One(model.IsCode(v.Example())) + 2*tally.One(len(v.Columns) > 1)
	// A greeting is surer than news of each player, which also tells a client the colour that it was given.
	if v.Giver != nil && len(v.Values) > 1 && len(v.Giver.Layout().Messages) == len(v.Giver.Layout().ByClient()) {
		score += 3
	}
	for _, c := range v.Columns {
		if moves := slices.Concat(r.Position, r.Step); c.Layout() == r.Update() {
			score += 2*tally.One(c.Index < moves[0].Index) + tally.One(c.Numeric && leads(c))
		}
	}
	return score
}

// isTrait reports whether a variable is a small number that clients pick, and send after their positions, as a colour is.
func (r *Roles) isTrait(v *Variable) bool {
	return v.Giver == nil && len(v.Columns) == 1 && len(v.Example()) <= 3 && r.Position != nil && v.Columns[0].Table == r.Position.Table() &&
		v.Columns[0].Key == "" && v.Columns[0].High > model.MaxClients
}

// findIdentity finds the column of the server's positions that tells whose each is, and the variable that it holds.
// A bot can use it only if it knows its own value: the client sends that, or the server tells it.
func (r *Roles) findIdentity(said []*model.Layout) {
	const enough = 3
	best := enough - 1
	for _, v := range r.Variables {
		if score := r.evidence(v); score > best && !v.shared() && !r.isTrait(v) {
			r.Identity, best = v, score
		}
	}
	if len(r.Echoes) == 0 {
		return
	}
	main := r.Echoes[0]
	id, v := r.identityIn(main, said)
	if id == nil {
		id, v = r.identityByPlace(main, said)
	} else if v != nil && v.Giver == nil && len(v.Columns) == 0 {
		// A place that the client is told is better than an id that it is not.
		if place, told := r.identityByPlace(main, said); told != nil && told.Giver != nil {
			id, v = place, told
		}
	}
	if v != nil && v.Giver == nil && len(v.Columns) == 0 {
		r.findNewest(v, id, said)
	}
	switch {
	case id == nil:
		r.withoutIdentity(nil, r.whyNameless(main), "If a field says whose it is, name it {uid}.")
		return
	case v == nil && main.namesTheHearer(id), v != nil && v.Giver == nil && len(v.Columns) == 0 && main.namesTheHearer(id):
		r.withoutIdentity(id, hearersID, "Have the server send the mover's.")
		return
	case v == nil:
		r.withoutIdentity(id, "No client's identity was found", "Capture two players.")
		return
	case v.Giver != nil && v.Giver != id && v.Giver.Table == id.Table:
		r.Identity = nil
		r.withoutIdentity(id, "The server tells a client its id only beside another player's", "Have the server tell each client in a greeting, and capture again.")
		return
	case v.Giver == nil && len(v.Columns) == 0:
		why := fmt.Sprintf("The server knows a player as %q, and never tells a client its own", model.Excerpt(v.Example()))
		r.withoutIdentity(id, why, "Have the server tell each client in a greeting, and capture again.")
		return
	}
	r.Identity = v
	if !slices.Contains(r.Variables, v) {
		r.Variables = append(r.Variables, v)
	}
	r.Fields.Call(id, "uid", "whose position it is")
	if slices.Contains(main.Position.Table().Columns, id) {
		r.FirstUID = nil
	}
	// One that names nobody is a correction of the client's own position.
	r.Echoes = slices.DeleteFunc(slices.Clone(r.Echoes), func(e Echo) bool {
		own := id
		if e.Position[0] != main.Position[0] {
			own = tally.Find(e.Position.Table().Columns, func(c *model.Column) bool { return r.Fields.Free(c) && agrees(v.Values, e.valuesOf(c)) })
		}
		if own != nil {
			r.Fields[own] = r.Fields[id]
		}
		return own == nil
	})
}

const hearersID = "The id is that of the client it goes to, not of the player who moved"

func (r *Roles) whyNameless(e Echo) string {
	if slices.ContainsFunc(e.Position.Table().Data(), e.namesTheHearer) {
		return hearersID
	}
	return "The server's UPDATE does not say whose position it is"
}

// withoutIdentity leaves the server's positions nameless. Bots that say their positions are then told apart by those.
func (r *Roles) withoutIdentity(id *model.Column, why, remedy string) {
	r.FirstUID = nil
	if id != nil {
		r.Fields.Call(id, "player", why+", so it is no {uid}")
	}
	switch {
	case len(r.Position) > 1:
		if id != nil {
			r.note(model.NoDoubt, "%s, so bots are told apart by their positions, and not by {player}. That needs the server to pass positions on unchanged. %s", why, remedy)
		}
		for _, e := range r.Echoes {
			field := r.Fields[e.Position[0]]
			field.Why += "; bots are told apart by it"
			if id == nil && why == hearersID {
				field.Why += ". " + why
			}
			r.Fields[e.Position[0]] = field
		}
	case r.Update() != nil || r.Keys != nil:
		r.note(model.MovementDoubt, "%s, so propagation is not measured. %s", why, remedy)
	}
}

// valuesOf returns a column's value for each client that the rows are about, where that is nearly always the same.
func (e Echo) valuesOf(c *model.Column) map[int]string {
	values := map[int]string{}
	for _, rows := range tally.Partition(slices.Sorted(maps.Keys(e.origins)), func(row int) int { return e.origins[row] }) {
		if value, share := tally.Commonest(rows, c.Text); share > 0.8 {
			values[e.origins[rows[0]]] = value
		}
	}
	return values
}

// namesTheHearer reports whether each client always gets one value of its own in a column, whoever has moved.
func (e Echo) namesTheHearer(c *model.Column) bool {
	heard := tally.Partition(slices.Collect(maps.Keys(e.origins)), func(row int) int { return c.Table.Rows[row].Client })
	return model.AreDistinct(c.PerClient()) && slices.ContainsFunc(heard, func(rows []int) bool {
		_, share := tally.Commonest(rows, func(row int) int { return e.origins[row] })
		return share < 0.8
	})
}

// identityIn returns the column that is one value for each player whose moves the rows follow, and its variable.
func (r *Roles) identityIn(e Echo, said []*model.Layout) (best *model.Column, variable *Variable) {
	if len(e.origins) == 0 {
		return e.id, r.Identity
	}
	bestScore := 1
	for _, c := range tally.First(e.Position.Table().Columns, maxColumns) {
		v := &Variable{Values: e.valuesOf(c)}
		if c.Tag || !r.Fields.Free(c) || isFractional(c) || isSetting(c) || model.IsBoolean(c.First()) || len(v.Values) == 0 || len(v.Values) > 1 && !model.AreDistinct(v.Values) {
			continue
		}
		if known := tally.Find(r.Variables, func(o *Variable) bool { return agrees(o.Values, v.Values) }); known != nil {
			v = known
			if r.isTrait(v) {
				continue
			}
		} else if c.Literal != "" {
			continue
		} else {
			v.Giver = findGiver(v, said, r.Variables)
		}
		hinted := model.IdentityKey.MatchString(c.Key)
		score := r.evidence(v) + 2*tally.One(c == e.id || hinted) + tally.One(hinted) + 2*tally.One(!c.Constant()) + tally.One(len(v.Columns) > 0) +
			8*tally.One(len(v.Columns) > 0 && len(v.Values) > 1 || v.Giver != nil) + 4*tally.One(v.Giver != nil && len(v.Values) > 1)
		switch {
		case c.Constant() && v.weak() && c.Index > e.Position[0].Index && !hinted:
		case score > bestScore:
			best, variable, bestScore = c, v, score
		}
	}
	return best, variable
}

func (r *Roles) nameIdentity(layouts []*model.Layout) {
	const maxName = 32 // bytes, after which bots cut theirs
	v, name, why := r.Identity, "uid", "the player's identity, which the client picks"
	if v.Giver != nil {
		why = "the player's identity, which the server assigns"
	} else if !v.Columns[0].Numeric && !uuidPattern.MatchString(v.Example()) && len(v.Example()) <= maxName {
		name = "name"
	}
	for c, field := range r.Fields {
		if field.Name == "uid" {
			r.Fields.Call(c, name, field.Why)
		}
	}
	r.nameVariable(v, layouts, name, why)
	if r.IsToldBeside() {
		r.Fields.Call(v.Giver, OwnUID, "the id of the client that it goes to")
	}
}
