package outline

import (
	"fmt"
	"strings"

	"github.com/scrimwire/scrimwire/codec"
)

// Dialect outlines a dialect. It warns of what would keep the swarm from measuring, and of a template that
// another one hides.
func Dialect(d *codec.Dialect) Outline {
	var o Outline
	o.add("name", "%s", d.Name)
	wire := d.Describe()
	if d.Port != 0 {
		wire = append(wire, fmt.Sprintf("port %d", d.Port))
	}
	if d.AnyPort {
		wire = append(wire, "replies from any port")
	}
	if d.OwnPorts {
		wire = append(wire, "a port for each client")
	}
	for _, port := range d.ClientPorts {
		wire = append(wire, fmt.Sprintf("replies to port %d", port))
	}
	if c := d.Connections[0]; c.HasPlain() {
		wire = append(wire, "the "+c.Channel.Traits().Name+" layer")
	}
	for _, c := range d.Connections {
		if c.Name != codec.ChannelKinds[0].Name || len(d.Connections) > 1 {
			wire = append(wire, describeConnection(d, c))
		}
	}
	o.list("wire", wire)
	o.add("positions", "%s axes, %g to the metre, repeated to within %g", d.Axes, d.Scale, d.Precision)
	if d.Bounds != nil {
		o.add("bounds", "%v to %v", d.Bounds[0], d.Bounds[1])
	}
	for from := range codec.Direction(2) {
		var names []string
		for _, message := range d.Messages {
			if message.Template(from) != nil {
				names = append(names, message.Name)
			}
		}
		o.warnOfHidden(d, from)
		o.list(from.String()+" sends", names)
	}
	o.list("join", describeSteps(d.Join))
	o.list("periodic", describeSteps(d.Periodic))
	var replies []string
	for _, reply := range d.Replies {
		replies = append(replies, reply.Send.Name+" to "+reply.Expect.Name)
	}
	o.list("replies", replies)
	o.fireRate(d.FireRate)

	update := d.Message("UPDATE")
	heard := update.Template(codec.FromServer)
	sendsDeltas := update.Template(codec.FromClient).Field("dx") != nil
	if sendsDeltas {
		o.add("moves", "steps, which the server adds up; a bot needs its own UPDATE back")
	}
	if d.Keys != nil {
		o.add("moves", "%d keys; a bot needs its own UPDATE back", d.Keys.Count())
	}
	placed := update.Template(codec.FromClient).Field("x") != nil
	switch {
	case !placed && !sendsDeltas && d.Keys == nil:
		o.warn("the client has no UPDATE with a position, so bots can't move")
	case heard.Field("x") == nil:
		o.warn("the server has no UPDATE with a position, so the swarm can't measure propagation")
	case heard.Field("uid") != nil || heard.Field("name") != nil:
	case placed && !sendsDeltas:
		o.add("players", "the server's UPDATE names nobody, so bots are told apart by their positions")
	default:
		o.warn("the server's UPDATE has no {uid} or {name}, so the swarm can't measure propagation")
	}
	return o
}

func describeSteps(steps []codec.Step) []string {
	var described []string
	for _, step := range steps {
		var words []string
		if step.Send != nil {
			words = append(words, "send "+step.Send.Name)
		}
		if step.Port != 0 {
			words[0] += fmt.Sprintf(" to port %d", step.Port)
		}
		if step.Expect != nil {
			words = append(words, "expect "+step.Expect.Name)
		}
		text := strings.Join(words, " and ")
		if step.Every > 0 {
			text += " every " + step.Every.String()
		}
		if step.DuringJoin {
			text += " from the start of the handshake"
		}
		described = append(described, text)
	}
	return described
}

func (o *Outline) warnOfHidden(d *codec.Dialect, from codec.Direction) {
	hidden, complete := d.FindHidden(from)
	for _, h := range hidden {
		o.warn("the %s's %s, such as %q, reads as %s; give one of them a literal that the other lacks",
			from, h.Template.Message.Name, h.Sample, h.ReadsAs.Name)
	}
	if !complete {
		o.warn("the %s's templates are too many, and too much alike, to compare them all; one may hide another", from)
	}
}

func describeConnection(d *codec.Dialect, c codec.Connection) string {
	switch text := "over " + c.Name; {
	case c.TLS:
		return text + " with TLS"
	case c.Port != 0:
		return fmt.Sprintf("%s to port %d", text, c.Port)
	case c.PortField != codec.NoSlot:
		return fmt.Sprintf("%s to the port in {%s}", text, d.Fields[c.PortField])
	default:
		return text
	}
}
