package session

import (
	"fmt"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/framing"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
)

// FieldOf says how bots fill a parameter of the WebSocket's opening, for [framing.Payloads.WithFields].
func (p Plan) FieldOf(parameter *framing.Parameter, r roles.Roles) string {
	if p.Script != nil && slices.ContainsFunc(p.Script.Logins, func(l Login) bool { return l.Opens[parameter] != nil }) {
		return framing.Scripted
	}
	// A code is an identity only if the server shows it to other players. Otherwise it may be a ticket.
	name := p.Fields[parameter.Column].Name
	isShown := slices.ContainsFunc(r.Echoes, func(e roles.Echo) bool { return p.Fields.Has(e.Position[0].Layout(), name) })
	if (name == "name" || name == "uid") && (isShown || !model.LooksRandom(fmt.Sprint(parameter.First))) {
		return name
	}
	return ""
}
