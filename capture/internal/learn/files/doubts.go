package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// doubts says what the swarm needs and the capture did not show.
func (d draft) doubts() (notes []model.Note) {
	note := func(doubt model.Doubt, format string, args ...any) {
		notes = append(notes, model.Note{Text: fmt.Sprintf(format, args...), Doubt: doubt})
	}
	r := d.Roles
	for _, l := range tally.Filter(model.Side(d.Layouts.All, model.FromClient), func(l *model.Layout) bool { return d.Plan.Sends(l) || r.Moves(l) }) {
		for _, c := range l.Columns() {
			if d.Plan.Fields.Free(c) && roles.IsSignature(c) && len(c.Values) >= 10 {
				note(model.JoinDoubt, `{%s} is a new code in each message. If it is a hash in hex, name it {signature}, and add "signing". `+
					"Bots can make no other signature: turn that check off in the server for the test.", d.fields[c].Name)
			}
		}
	}
	switch {
	case len(model.Side(d.Layouts.All, model.FromServer)) == 0:
		note(model.JoinDoubt, "The server said nothing from port %d, and a bot has joined only once it hears from there. Capture both directions, with two players.", d.Game.Port)
	case d.guessesEcho():
		note(model.MovementDoubt, "The server's UPDATE is a guess. If the swarm finds replies undecodable, write it as they are, or capture two players.")
	case len(r.Echoes) == 0:
		note(model.MovementDoubt, "No message of the server's passes positions on, so propagation is not measured. Capture two players, "+
			"or name that message UPDATE, with {x} and {y}, and with {repeat} round each list in it.")
	}
	if r.Update() == nil && r.Keys == nil {
		note(model.MovementDoubt, `No message of the client's holds a position, so bots send what is under "periodic" and don't steer, and propagation is not measured. `+
			"If one does, name it UPDATE, with {x} and {y}, or {dx} and {dy} for a step. "+
			`If clients send keys or directions, list them under "keys", or capture players who go left, right, up and down, and stop between.`)
	}
	if d.growsWithPlayers() {
		note(model.MovementDoubt, "The server's UPDATE has a layout for each of several lengths, so it may hold a list that was not found, and longer ones won't decode. "+
			"Make them one template, with {repeat} round each list.")
	}
	if len(r.Echoes) > 0 && r.Echoes[0].Position.Table().Guessed && r.Echoes[0].Position[0].Layout().Format != model.JSON {
		note(model.NoDoubt, "The server's UPDATE looks like a list, but never held two players, so what stands between them is a guess. A capture of one more player settles it.")
	}
	if (d.Syntax.ByWrite || d.Plan.TakesTurns) && !d.Transports[0].PerRequest && !d.takesStrictTurns() {
		note(model.NoDoubt, "Nothing ends a message in the TCP stream. Under load two messages arrive in one read, and an end that takes each read for one message then fails.")
	}
	switch {
	case d.isLone() && d.Game.SocketPerMessage:
		note(model.JoinDoubt, "Clients open a new socket for each message, so all on one machine were taken for one player. Capture players on two machines.")
	case d.isLone():
		note(model.JoinDoubt, `With one client in the capture, a constant can't be told from what differs between players. Look at the client's literal text and "values".%s`,
			strings.Repeat(` If the server takes all bots for one, add "client_port: own".`, tally.One(d.Transports[0].Kind == "udp")))
		note(model.NoDoubt, "One client may never hear what the server says of others, such as a list of them or who has joined. If the swarm finds replies undecodable, "+
			`capture three players, or learn again from three bots, with "swarm --bots 3 --record FILE".`)
	}
	return notes
}

// takesStrictTurns reports whether bots wait for an answer to all that they keep sending.
func (d draft) takesStrictTurns() bool {
	return d.Plan.TakesTurns && tally.All(model.Side(d.Layouts.All, model.FromClient), func(l *model.Layout) bool {
		return d.Plan.Answered[l] || len(l.Messages) == len(l.ByClient())
	})
}

// growsWithPlayers reports whether the server's positions stand in layouts of one tag and several lengths, none of them a list.
func (d draft) growsWithPlayers() bool {
	if len(d.Roles.Echoes) == 0 || d.Roles.Echoes[0].Position.Table().IsList() {
		return false
	}
	main := d.Roles.Echoes[0].Position[0].Layout()
	alike := tally.Filter(model.Side(d.Layouts.All, model.FromServer), func(l *model.Layout) bool {
		return l.Tag == main.Tag && (l.Tag != "" || d.Roles.IsEcho(l)) && len(l.Messages) >= 10
	})
	lengths := slices.Compact(slices.Sorted(slices.Values(tally.Map(alike, func(l *model.Layout) int { return len(l.Columns()) }))))
	return len(lengths) > 2 || len(lengths) == 2 && lengths[1]-lengths[0] >= 3 && len(d.Roles.Echoes) > 1
}
