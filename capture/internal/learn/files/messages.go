package files

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/syntax"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
)

func (d draft) has(l *model.Layout) bool { return d.templates[l] != "" }

func (d draft) name(l *model.Layout) string { return quoteName(d.messages[l].name) }

func (d draft) writeMessages(w *writer) {
	signed := false
	w.line("\nmessages:")
	for _, same := range tally.Partition(tally.Filter(d.Layouts.All, d.has), d.name) {
		w.line("  %s:", d.name(same[0]))
		if same[0] == d.Roles.Update() && d.guessesEcho() {
			w.line("    # a guess: a lone player hears of nobody, and many servers pass a position on as it is")
			w.line("    server: %s", quote(d.templates[same[0]]))
		}
		for _, side := range tally.Partition(same, (*model.Layout).From) {
			side = model.ByFrequency(side)
			for _, l := range side {
				d.writeEvidence(w, l)
			}
			texts := tally.Map(side, func(l *model.Layout) string { return quote(d.templates[l]) })
			if len(texts) == 1 {
				w.line("    %s: %s", side[0].From(), texts[0])
			} else {
				w.line("    %s:\n      - %s", side[0].From(), strings.Join(texts, "\n      - "))
			}
			if text := d.signs(side[0]); text != "" {
				signed = true
				w.line("    signs: %s   # a guess at what {signature} covers", quote(text))
			}
		}
		if first := d.Roles.FirstUID; first != nil && slices.ContainsFunc(same, d.Roles.IsEcho) {
			w.setting("    first_uid", fmt.Sprint(*first), "no field says whose an entry is, but each player keeps its place in the list")
		}
		d.writeRoute(w, slices.MinFunc(model.ByFrequency(same), func(a, b *model.Layout) int { return int(a.From()) - int(b.From()) }))
	}
	d.writeRelays(w)
	if signed {
		w.line("\nsigning:")
		w.setting("  hash", d.Roles.Hash, "by the length")
		w.setting("  key", `""`, "no capture shows it")
		w.setting("  keyed", "hmac", "a guess; or the key is put before or after the text")
	}
}

// ownUID returns a step's "uid" entry, if its answer has the client's own anywhere but in its first {uid}.
func (d draft) ownUID(answer *model.Layout) []string {
	switch v := d.Roles.Identity; {
	case v == nil || v.Giver == nil || v.Giver.Layout() != answer || !d.has(answer):
	case v.Newest:
		return []string{"uid: last"}
	case d.Roles.IsToldBeside():
		return []string{`uid: "{` + roles.OwnUID + `}"`}
	}
	return nil
}

// writeRoute writes a message's format, and how most of a layout's messages travel.
func (d draft) writeRoute(w *writer, l *model.Layout) {
	route, _ := tally.Commonest(tally.Sample(l.Messages, 100), func(m *model.Message) channel.Route { return m.Route })
	format := d.formatOf(l)
	if format != d.format {
		w.line("    format: %s", format)
	}
	w.WriteString(d.via(l, "    via: %s\n"))
	switch d.Transports[route.Via].Kind {
	case "tcp":
		if d.Plan.TakesTurns && l.From() == model.FromClient && !d.Plan.Answered[l] {
			w.line("    answered: false")
		}
	case "websocket":
		if route.Binary != (format == model.Binary) {
			w.line("    binary: %t", route.Binary)
		}
	case "socket.io":
		if route.Ack {
			w.line("    ack: true")
		}
	case "enet":
		if route.Channel > 0 {
			w.line("    channel: %d", route.Channel)
		}
		if route.Reliable {
			w.line("    reliable: true")
		} else if route.Unsequenced {
			w.line("    unsequenced: true")
		}
	}
}

func (d draft) writeEvidence(w *writer, l *model.Layout) {
	role := d.messages[l].role
	if role != "" {
		role += "; "
	}
	w.line("    # %sseen %d×, as in: %s", role, len(l.Messages), d.example(l))
	explained := tally.Filter(l.Columns(), func(c *model.Column) bool {
		return d.fields[c].Why != "" && strings.Contains(d.templates[l], d.field(c))
	})
	for _, alike := range tally.Partition(explained, func(c *model.Column) string { return d.fields[c].Why }) {
		fields := tally.Map(alike, func(c *model.Column) string { return "{" + d.fields[c].Name + "}" })
		w.line("    #   %s: %s", strings.Join(fields, " "), d.Hide(d.fields[alike[0]].Why))
	}
	if strings.Contains(d.templates[l], "{repeat") && slices.ContainsFunc(l.Tables, func(t *model.Table) bool { return t.Guessed }) {
		w.line("    #   {repeat}: a guess from how it is written; it never occurred twice")
	}
}

// example shows one message of a layout, with the first entry of each list, and no secret.
func (d draft) example(l *model.Layout) string {
	m := l.Messages[len(l.Messages)/2]
	var text strings.Builder
	for _, part := range tally.First(l.Parts, 100) {
		c := part.Column
		if c == nil {
			text.WriteString(part.Shown)
			continue
		}
		row, found := slices.BinarySearchFunc(c.Table.Rows, m, model.ByOrder)
		switch field := d.fields[c]; {
		case !found:
		case field.Secret || strings.HasPrefix(field.Name, "token") && len(c.Text(row)) >= model.MinSecret:
			text.WriteString("<" + field.Name + ">")
		default:
			text.WriteString(d.Hide(c.Text(row)[:min(len(c.Text(row)), 200)]))
		}
	}
	return model.Excerpt(strings.TrimRight(text.String(), " "))
}

var longWord = regexp.MustCompile(`[\w.+-]{16,}`)

// Hide takes the secrets, their stand-ins, and any other word that looks random, out of text.
func (in Input) Hide(text string) string {
	text = syntax.StandIn.ReplaceAllStringFunc(text, func(word string) string {
		if field := in.Syntax.StandIns[word]; field != "" {
			return "<" + field + ">"
		}
		return word
	})
	return longWord.ReplaceAllStringFunc(roles.Redact(text, in.Roles.Secrets), func(word string) string {
		if model.LooksRandom(word) {
			return "<code>"
		}
		return word
	})
}

// A lone player never hears what the server says of others. The best guess is that it passes on what they say.

func (in Input) isLone() bool { return len(in.Game.Clients) == 1 }

// guessesEcho reports whether the client's UPDATE has to stand in for the server's.
func (in Input) guessesEcho() bool {
	return in.Roles.Position != nil && len(in.Roles.Echoes) == 0 && in.isLone()
}

// writeRelays lets the server say what a lone client does, where no message of its own reads so.
// These have names of their own, so that bots don't act on them.
func (d draft) writeRelays(w *writer) {
	if !d.isLone() {
		return
	}
	var readers []*codec.Scanner
	for _, l := range tally.Filter(model.Side(d.Layouts.All, model.FromServer), d.has) {
		if trial, err := d.compile(l, d.templates[l]); err == nil {
			readers = append(readers, trial.NewScanner(model.FromServer))
		}
	}
	taken := map[string]bool{}
	for _, m := range d.messages {
		taken[m.name] = true
	}
	for _, l := range tally.Filter(model.Side(d.Layouts.All, model.FromClient), d.has) {
		name := "RELAYED_" + d.messages[l].name
		read := slices.ContainsFunc(readers, func(s *codec.Scanner) bool {
			s.Reset(l.Messages[0].Data)
			return s.Next() && s.Record() != nil
		})
		outside := d
		outside.Plan.Join = nil
		if _, err := outside.compile(l, d.templates[l]); err != nil || read || taken[name] || d.formatOf(l) != d.format || l.Format == model.Binary || l == d.Roles.Update() && d.guessesEcho() {
			continue
		}
		taken[name] = true
		w.line("  %s:\n    # a guess: the server may pass this on to others\n    server: %s%s", name, quote(d.templates[l]), d.via(l, "\n    via: %s"))
	}
}

var (
	// signatureLead is the separator and the key before a signature, and wrapped an object whose only other member is one.
	signatureLead = regexp.MustCompile(`(?:[^\w}"]\s*"?\w+"?\s*[:=]\s*"?|[^\w}"]+)$`)
	wrapped       = regexp.MustCompile(`^\{\{?\s*"\w+":\s*(\{.*\})$`)
)

// signs guesses what a layout's signature covers: the object that it is wrapped with, or else all that comes before it.
func (d draft) signs(l *model.Layout) string {
	before, _, signed := strings.Cut(d.templates[l], "{signature}")
	before = signatureLead.ReplaceAllString(before, "")
	if inner := wrapped.FindStringSubmatch(before); inner != nil {
		before = inner[1]
	} else if strings.HasPrefix(before, "{{") {
		before += "}}"
	} else if strings.HasPrefix(before, `{"`) {
		before += "}"
	}
	if _, err := d.compile(l, before); !signed || err != nil {
		return ""
	}
	return before
}
