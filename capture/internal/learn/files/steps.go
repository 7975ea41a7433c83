package files

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/session"
	"github.com/scrimwire/scrimwire/capture/internal/learn/syntax"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/capture/internal/learn/traffic"
)

var (
	// filledByBots are the fields for which bots need no value.
	filledByBots = strings.Fields("uid name local x y z dx dy dz qx qy qz qw yaw nonce seq unix_ms unix_s own_port own_address signature")
	hexDigit     = regexp.MustCompile(`[0-9A-Fa-f]`)
)

// dummy returns what bots send in place of a secret. A number, hex and a UUID keep their form, in case the server checks only that.
func dummy(secret string) string {
	if strings.Trim(hexDigit.ReplaceAllString(secret, ""), "-") == "" {
		return hexDigit.ReplaceAllString(secret, "1")
	}
	return "unset"
}

// writeValues gives bots something to send in the other fields of their messages.
func (d draft) writeValues(w *writer) {
	written := map[string]bool{}
	for _, l := range tally.Filter(model.Side(d.Layouts.All, model.FromClient), d.has) {
		for _, c := range l.Columns() {
			field := d.fields[c]
			given := slices.ContainsFunc(d.Roles.Variables, func(v *roles.Variable) bool { return v.Name == field.Name && v.Giver != nil })
			fromZero := field.Name == "seq" && c.Whole && c.Low == 0
			builtIn := slices.Contains(filledByBots, field.Name) && !fromZero
			filled := builtIn || given || d.Plan.Script.Fills(field.Name) || strings.HasPrefix(field.Name, "echo")
			if !strings.Contains(d.templates[l], "{"+field.Name) {
				continue
			}
			if field.Name == "" || filled || written[field.Name] || !d.Plan.Sends(l) && !d.Roles.Moves(l) {
				continue
			}
			if len(written) == 0 {
				w.line("\nvalues:   # what bots send in fields of no known meaning")
			}
			written[field.Name] = true
			value, _ := tally.Commonest(tally.Filter(c.Values, func(v model.Value) bool { return !v.Absent }), func(v model.Value) string { return v.Text })
			why := "it never changed"
			holdsSecret := !c.Numeric && c.Type != "" && !strings.HasPrefix(c.Type, "bytes") && d.Hide(value) != value
			switch {
			case fromZero || field.Name == roles.LatestHeard:
				value, why = c.First(), "the first"
			case field.Secret || holdsSecret || syntax.StandIn.MatchString(value):
				value, why = dummy(value), "a dummy; give the real ones with --data"
			case !c.Constant():
				why = fmt.Sprintf("the commonest of %d values", c.Distinct)
			}
			w.setting("  "+quoteName(field.Name), quote(value), why)
		}
	}
}

// sendAndExpect returns a step's "send" and "expect" entries, for the layouts that have a template.
func (d draft) sendAndExpect(s session.Step) (keys []string) {
	for i, l := range []*model.Layout{s.Send, s.Expect} {
		if d.has(l) {
			keys = append(keys, []string{"send: ", "expect: "}[i]+d.name(l))
		}
	}
	return keys
}

func (d draft) sendsDatagrams(l *model.Layout) bool {
	return d.has(l) && l.From() == model.FromClient && int(l.Messages[0].Route.Via) == len(d.Transports)-1
}

// portStep returns the step from which datagrams go to another port than the dialect's, and that port. The step is -1 if there
// is none, and one past the last if no step sends such a datagram.
func (d draft) portStep(join []session.Step) (step int, port string) {
	udp := d.Game.Links[len(d.Game.Links)-1]
	named := slices.IndexFunc(join, func(s session.Step) bool { return d.has(s.Expect) && d.fields.Has(s.Expect, roles.GivenPort) })
	switch {
	case udp.Kind != traffic.UDP || !slices.ContainsFunc(d.Layouts.All, d.sendsDatagrams):
		return -1, ""
	case named >= 0:
		return named, `"{` + roles.GivenPort + `}"`
	case udp.Port == d.Game.Port || len(d.Game.Given) > 0:
		return -1, ""
	case len(join) == 0:
		return 0, fmt.Sprint(udp.Port)
	}
	return max(0, slices.IndexFunc(join, func(s session.Step) bool { return d.sendsDatagrams(s.Send) })), fmt.Sprint(udp.Port)
}

func (d draft) writeSteps(w *writer) {
	join := tally.Filter(d.Plan.Join, func(s session.Step) bool { return d.sendAndExpect(s) != nil })
	portStep, port := d.portStep(join)
	if portStep == len(join) {
		join = append(join, session.Step{Send: tally.Find(d.Layouts.All, d.sendsDatagrams)})
	}
	switch {
	case len(join) == 0:
		w.line("\njoin: []   # no handshake was seen")
	case d.Plan.Script != nil:
		w.line("\njoin:   # bots need more than this can say, so run them with the script")
	default:
		w.line("\njoin:   # in the order seen; a step is repeated only if clients repeated it, since a second hello upsets some servers")
	}
	for i, s := range join {
		keys, why := append(d.sendAndExpect(s), d.ownUID(s.Expect)...), ""
		if !s.Retries {
			keys = append(keys, "retries: 0")
		}
		if s.Pause > 0 {
			keys = append(keys, "pause: "+s.Pause.String())
			why = "   # clients left time before their next message"
		}
		if s.Lobby {
			keys = append(keys, "timeout: 1m")
			why = "   # clients waited for it before they played"
		}
		if i == portStep {
			keys = append(keys, "port: "+port)
			why = "   # from here on, clients send their datagrams there"
		} else if d.has(s.Send) && s.Send.Messages[0].Route.Port != 0 {
			keys = append(keys, fmt.Sprint("port: ", s.Send.Messages[0].Route.Port))
			why = "   # clients send it there, not to the game's port"
		}
		w.line("  - {%s}%s", strings.Join(keys, ", "), why)
	}
	for i, s := range tally.Filter(d.Plan.Periodic, func(s session.Step) bool { return d.has(s.Send) }) {
		if i == 0 {
			w.line("\nperiodic:   # all else that clients sent as they played, as often as they did")
		}
		w.line("  - {%s, every: %s}", strings.Join(d.sendAndExpect(s), ", "), s.Every)
	}
	for i, s := range tally.Filter(d.Plan.Replies, func(s session.Step) bool { return d.has(s.Send) && d.has(s.Expect) }) {
		if i == 0 {
			w.line("\nreplies:   # clients sent one soon after each of the server's")
		}
		w.line("  - {when: %s, send: %s}", d.name(s.Expect), d.name(s.Send))
	}
}

// input writes a signal as an entry under "keys", without its braces.
func (d draft) input(s *roles.Signal) string {
	var values []string
	for i, c := range s.Choices {
		values = append(values, quoteName(d.fields[c].Name)+": "+quote(s.Values[i]))
	}
	if len(values) == 0 {
		return "send: " + d.name(s.Layout)
	}
	return fmt.Sprintf("send: %s, values: {%s}", d.name(s.Layout), strings.Join(values, ", "))
}

func (d draft) writeKeys(w *writer) {
	k := d.Roles.Keys
	if k == nil || slices.ContainsFunc(d.Layouts.All, func(l *model.Layout) bool { return k.Holds(l) && !d.has(l) }) {
		return
	}
	w.line("\nkeys:   # the server moves a player by these")
	write := func(name string, key roles.Key, why string) {
		text := d.input(key.Press)
		if key.Release != nil {
			text += ", release: {" + d.input(key.Release) + "}"
		}
		w.line("  %s: {%s}   # %s", name, text, why)
	}
	for i, pair := range k.Pairs {
		firstIsVertical := math.Abs(k.Pairs[0][0].Way[0]) < math.Abs(k.Pairs[0][0].Way[1])
		for side, key := range pair {
			name := [][]string{{"left", "right"}, {"up", "down"}}[(i+tally.One(firstIsVertical))%2][side]
			write(name, key, fmt.Sprintf("%d moves followed, towards (%.1f, %.1f)", key.Moves, key.Way[0], key.Way[1]))
		}
	}
	for _, key := range k.Forward {
		write("forward", key, "players set off, or gained speed")
	}
	for side, key := range k.Turns {
		write([]string{"turn_left", "turn_right"}[side], key, "players turned one way")
	}
	if k.Rest != nil {
		w.line("  rest: {%s}   # players came to a stand", d.input(k.Rest))
	}
	if k.Once {
		w.setting("  once", "true", "clients say only when a key changes")
	}
	if k.KeepsGoing {
		w.setting("  keeps_going", "true", "players go on until the next input")
	}
	if k.ToldOnChange {
		w.setting("  told_on_change", "true", "each position comes just after an input")
	}
}
