// Package files is the seventh stage of learning. It writes the dialect, and a script where the plan has one, with the
// evidence for each guess in a comment. It puts templates together from their pieces, and reads none of them.
package files

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/enums"
	"github.com/scrimwire/scrimwire/capture/internal/learn/framing"
	"github.com/scrimwire/scrimwire/capture/internal/learn/layout"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/session"
	"github.com/scrimwire/scrimwire/capture/internal/learn/syntax"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/capture/internal/learn/traffic"
)

// Input is what the stages before have found.
type Input struct {
	Name       string
	Enums      []enums.Enum
	Game       traffic.Game
	Transports []framing.Transport
	Syntax     syntax.Messages
	Layouts    layout.Layouts
	Roles      roles.Roles
	Plan       session.Plan
}

// Files is the text of a dialect, and of its script if it has one.
type Files struct {
	Dialect, Script string
	// Names holds the message of each layout that has a template.
	Names map[*model.Layout]string
	Notes []model.Note
}

// writer builds a file by hand, since most of it is comments.
type writer struct{ strings.Builder }

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

func (w *writer) setting(key, value, why string) { w.line("%-26s # %s", key+": "+value, why) }

// draft is the input with every message and field named.
type draft struct {
	Input
	names
	// text is the format of the messages that are not binary. format is the dialect's default format.
	text, format model.Format
	// templates holds the template of each layout that a dialect can express.
	templates map[*model.Layout]string
}

// Write makes the files.
func Write(in Input) (Files, error) {
	d := draft{Input: in, names: nameAll(in)}
	d.text, d.format = formatsOf(in)
	var dropped []model.Note
	d.templates, dropped = d.compileAll()
	if len(d.templates) == 0 {
		return Files{}, fmt.Errorf(`the traffic on port %d has no layout that a dialect can describe; look at it with "scrimwire inspect --raw"`, in.Game.Port)
	}
	w := &writer{}
	w.line("# Learned from a capture. Each comment gives the evidence for a guess, and the last say what was shown and what to check.")
	w.line("version: 1")
	w.line("name: %s", quote(cmp.Or(in.Name, "my-game")))
	notes := writePorts(w, in.Game)
	d.writeWireSettings(w, d.format)
	notes = append(notes, writeWorld(w, in.Roles)...)
	d.writeStart(w)
	d.writeMessages(w)
	d.writeValues(w)
	d.writeSteps(w)
	d.writeKeys(w)

	out := Files{Dialect: w.String(), Script: d.script(), Names: map[*model.Layout]string{}, Notes: slices.Concat(notes, d.notes, dropped, d.doubts())}
	for l := range d.templates {
		out.Names[l] = d.messages[l].name
	}
	return out, nil
}

// formatsOf returns the format of the messages that are not binary, and the dialect's default: that one or
// binary, whichever more messages have. Where JSON and text are mixed, the format is text.
func formatsOf(in Input) (text, format model.Format) {
	binaryLead := 0 // binary messages minus the others
	for _, l := range in.Layouts.All {
		if l.Format == model.Text || in.Syntax.Encoding != syntax.UTF8 {
			text = model.Text
		}
		binaryLead += len(l.Messages) * (2*tally.One(l.Format == model.Binary) - 1)
	}
	if in.Syntax.ByWrite || in.Syntax.Python {
		text = model.Text
	}
	if binaryLead > 0 {
		return text, model.Binary
	}
	return text, text
}

func writePorts(w *writer, g traffic.Game) (notes []model.Note) {
	const maxListeners = 8
	w.setting("port", fmt.Sprint(g.Port), "the server's")
	if g.Links[len(g.Links)-1].Kind != traffic.UDP {
		return nil
	}
	if p := g.StrayReply; p != nil {
		w.setting("reply_port", "any", fmt.Sprintf("the server sends from other ports, such as %d (frame %d)", p.Src.Port(), p.Frame))
	}
	switch ports := g.Listeners; {
	case len(ports) > 0 && len(ports) <= maxListeners:
		w.setting("client_port", strings.ReplaceAll(fmt.Sprint(ports), " ", ", "), "the server sends to these, and not to the port that it hears from")
		text := fmt.Sprintf("Clients listen on port %d, so bots need an address each. They have that only on Linux, against a server on the same machine.", ports[0])
		notes = append(notes, model.Note{Text: text})
	case !g.SocketPerMessage && len(tally.Partition(g.Clients, netip.AddrPort.Addr)) < len(g.Clients):
		w.setting("client_port", "own", "clients shared an address, so the server may go by the port alone; if it doesn't, bots are cheaper without this")
	}
	return notes
}

// writeWireSettings writes the transports, a format, and the settings of the formats that are in use.
func (d draft) writeWireSettings(w *writer, format model.Format) {
	var kinds, whys []string
	for _, t := range d.Transports {
		settings := tally.Map(t.Settings, func(pair [2]string) string { return ", " + pair[0] + ": " + pair[1] })
		if t.Unframed && d.Syntax.ByWrite {
			settings = append(settings, ", by_read: true")
			t.Why = "nothing ends a message, so the game takes each read for one"
		}
		if t.PerRequest {
			settings = append(settings, ", reconnect: true")
			t.Why = "clients make a new connection for each message"
		} else if t.Kind == "tcp" && d.Plan.TakesTurns {
			settings = append(settings, ", take_turns: true")
			t.Why += "; clients send one message at a time"
		}
		if len(settings) > 0 {
			t.Kind = "{kind: " + t.Kind + strings.Join(settings, "") + "}"
		}
		kinds, whys = append(kinds, t.Kind), append(whys, t.Why)
	}
	if len(kinds) > 1 {
		w.setting("transport", "["+strings.Join(kinds, ", ")+"]", "each client has both")
	} else if kinds[0] != "udp" {
		w.setting("transport", kinds[0], whys[0])
	}
	if format != model.Text {
		w.line("format: %s", format)
	}
	wholeDialect := format == d.format && d.templates != nil // and not a trial of one template
	if d.Layouts.BigEndian && (format == model.Binary || wholeDialect) {
		w.setting("byte_order", "big", "read so, the numbers change by the smallest steps")
	}
	if format == model.Binary && (!wholeDialect || tally.All(d.Layouts.All, func(l *model.Layout) bool { return d.formatOf(l) == model.Binary })) {
		return
	}
	if d.Syntax.Encoding != syntax.UTF8 {
		w.setting("encoding", d.Syntax.Encoding, "the messages read as text only so")
	}
	if d.Syntax.Delimiter != "" {
		w.setting("delimiter", quote(d.Syntax.Delimiter), "it stands between messages that are sent together")
	}
	if d.Layouts.AnyOrder && d.text == model.Text {
		w.setting("member_order", "any", "what stands between braces may come in any order, so the templates have it sorted by key")
	}
}

// quote writes text as a YAML string, in single quotes where that spares escapes.
func quote(text string) string {
	if strings.Contains(text, `"`) && strconv.CanBackquote(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}

// quoteName keeps YAML from reading a name as something else.
func quoteName(name string) string {
	if slices.Contains([]string{"NULL", "TRUE", "FALSE"}, strings.ToUpper(name)) {
		return quote(name)
	}
	return name
}
