package session

import (
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// nameOwnToken has each bot make up a token that each client has to itself, and sends with its moves. The server likely
// tells players apart by it, and one dummy would make all bots one player.
func (p *Plan) nameOwnToken(in Input) {
	var columns []*model.Column
	for _, l := range model.Side(in.Layouts, model.FromClient) {
		columns = append(columns, l.Columns()...)
	}
	token := tally.Find(columns, func(c *model.Column) bool {
		field, l := p.Fields[c], c.Layout()
		return field.Secret && c.Type == "" && !model.PasswordKey.MatchString(field.Name) && !p.Script.Fills(field.Name) && model.AreDistinct(c.PerClient()) &&
			in.Roles.Moves(l) && !p.Fields.Has(l, "uid") && !p.Fields.Has(l, "name")
	})
	if token == nil {
		return
	}
	isFree := func(name string) bool {
		return !slices.ContainsFunc(in.Layouts, func(l *model.Layout) bool { return p.Fields.Has(l, name) })
	}
	old, name := p.Fields[token].Name, "local"
	if isFree("name") && !token.Numeric {
		name = "name"
	} else if !isFree(name) {
		return
	}
	for _, c := range tally.Filter(columns, func(c *model.Column) bool { return p.Fields[c].Name == old }) {
		p.Fields[c] = roles.Field{Name: name, Why: "a token that tells the clients apart; each bot makes up its own"}
	}
	p.note(model.JoinDoubt, "Each client sends a token of its own with its moves, so bots make one up, as {%s}. "+
		`If the server takes only real ones, give them with "swarm --data FILE", in a column called %[1]s.`, name)
}
