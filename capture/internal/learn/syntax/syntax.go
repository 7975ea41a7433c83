// Package syntax is the third stage of learning. It cuts payloads into messages, and tells of each whether it is text,
// JSON or binary, and how long a header stands before its text. Secrets go no further than this stage.
package syntax

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/framing"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
)

// The bytes and the messages of each side that are studied.
const maxClientBytes, maxServerBytes, maxMessages = 1 << 20, 2 << 20, 40_000

// Messages is a capture's messages with their formats.
type Messages struct {
	// All holds every message, and Studied those that the layouts are taken from. Only those have a Text.
	All, Studied        []*model.Message
	Encoding, Delimiter string
	// ByWrite says that nothing ends a message in the TCP stream, and that each write is one.
	ByWrite bool
	// InPieces says that clients write a binary message a field at a time.
	InPieces bool
	// Python says that the server's messages are values as Python prints them. Their Text is JSON.
	Python bool
	// StandIns holds a field's name by the word that stands for a secret. Secrets are the first, as the capture has them.
	StandIns map[string]string
	Secrets  []model.Secret
	LeftOut  []string
	Notes    []model.Note

	// staleDatagrams says that what follows a NUL in a datagram is no message, so that a NUL can't be the delimiter.
	staleDatagrams bool
}

var leftoversNote = model.Note{Text: "Messages end at a NUL, and what follows is left over from earlier ones. That is ignored here, but it leaks other players' data."}

// Read finds the formats. port is for its errors, and ownPorts holds the ports that clients name as theirs.
func Read(in framing.Payloads, port uint16, ownPorts map[int]uint16) (Messages, error) {
	copies := tally.Map(in.Messages, func(m *model.Message) *model.Message { return new(*m) })
	out := Messages{Encoding: findEncoding(tally.Sample(copies, 500))}
	datagrams := tally.Filter(copies, func(m *model.Message) bool { return in.Transports[m.Route.Via].Kind == "udp" })
	out.staleDatagrams = hasLeftovers(datagrams)
	if out.staleDatagrams && answersInPlace(datagrams) {
		for _, m := range datagrams {
			m.Padded = true
		}
		out.Notes = append(out.Notes, leftoversNote)
	}
	for _, link := range tally.Partition(copies, func(m *model.Message) uint8 { return m.Route.Via }) {
		unframed := in.Transports[link[0].Route.Via].Unframed
		if unframed {
			link = out.cutAfterBare(link, in.Transports[link[0].Route.Via].Bare)
		}
		for _, side := range tally.Partition(link, func(m *model.Message) [2]int { return [2]int{int(m.From), int(m.Route.Channel)} }) {
			out.All = append(out.All, out.readSide(side, unframed)...)
		}
	}
	slices.SortStableFunc(out.All, model.ByOrder)
	out.cutLines()
	for i, m := range out.All {
		m.Order = i
	}
	if len(out.All) == 0 {
		return out, fmt.Errorf("the traffic on port %d holds no message; capture some seconds of play", port)
	}
	out.Studied = out.thin()
	if err := refuseOpaque(out.Studied, port); err != nil {
		return out, err
	}
	texts := tally.Filter(out.Studied, func(m *model.Message) bool { return m.Format != model.Binary })
	out.StandIns, out.Secrets = maskSecrets(texts, ownPorts)
	out.Python = respellPython(texts)
	for _, m := range texts {
		if _, body, _ := SplitJSON(m.Text); body != "" {
			m.Format = model.JSON
		}
	}
	return out, nil
}

// readSide sets the formats of what one side sends on one connection. The few that differ from the rest are taken as they are.
func (out *Messages) readSide(messages []*model.Message, unframed bool) []*model.Message {
	if messages[0].Padded {
		for _, m := range messages {
			text, _, _ := strings.Cut(string(m.Data), "\x00")
			m.Format, m.Text = model.Text, text
		}
		return messages
	}
	some := tally.Sample(messages, 500)
	isText := func(m *model.Message) bool { return isText(out.Encoding, m.Data) }
	header, hasHeader := findHeader(some)
	stale := hasLeftovers(messages)
	if stale {
		out.Notes = append(out.Notes, leftoversNote)
	} else if !hasHeader && tally.Share(some, isText) <= 0.5 {
		var texts, binary []*model.Message
		for _, m := range messages {
			m.Format = model.Binary
			if isText(m) && len(m.Data) > 4 && (json.Valid(m.Data) || slices.ContainsFunc(some, func(o *model.Message) bool { return o.Route.Binary }) && !m.Route.Binary) {
				m.Format, m.Text = model.Text, string(m.Data)
				texts = append(texts, m)
			} else {
				binary = append(binary, m)
			}
		}
		return append(texts, unpack(binary, unframed)...)
	}
	for _, m := range messages {
		body := m.Data
		switch {
		case stale:
			body = beforeNUL(body)
		case hasHeader:
			m.Header = header.size(m.Data)
			body = body[m.Header:]
		}
		if hasHeader && len(body) > 0 && isPlain(body) || !hasHeader && (stale || isText(m)) {
			m.Format, m.Text = model.Text, decode(out.Encoding, body)
		} else {
			m.Format, m.Header = model.Binary, 0
		}
	}
	return messages
}

// thin returns the messages to study: the start of the capture, and of the server's long ones only some.
func (out *Messages) thin() (studied []*model.Message) {
	const long, opening = 256, 16
	all, longBytes := tally.First(out.All, maxMessages), 0
	isLong := func(m *model.Message) bool { return m.From == model.FromServer && len(m.Data) > long }
	for _, m := range all {
		longBytes += len(m.Data) * tally.One(isLong(m))
	}
	stride, heard, sizes := 1+longBytes/(maxServerBytes*3/4), map[int]int{}, [2]int{}
	for _, m := range all {
		heard[m.Client] += tally.One(isLong(m))
		if isLong(m) && heard[m.Client] > opening/stride && heard[m.Client]%stride != 0 {
			continue
		}
		sizes[m.From] += len(m.Data)
		if len(studied) > 0 && (sizes[model.FromClient] > maxClientBytes || sizes[model.FromServer] > maxServerBytes*5/4) {
			break
		}
		studied = append(studied, m)
	}
	if last := studied[len(studied)-1]; len(out.All)-last.Order > stride*model.MaxClients {
		out.LeftOut = append(out.LeftOut, fmt.Sprintf("the messages after frame %d, which only check what was learned", last.Frame))
	}
	return studied
}

// respellPython turns the server's messages into JSON, if many are values as Python prints them. What clients send stays
// text, since bots must spell it as they do.
func respellPython(texts []*model.Message) bool {
	isJSON := func(text string) bool { _, body, _ := SplitJSON(text); return body != "" }
	asJSON := func(m *model.Message) string { return string(codec.FromPython([]byte(m.Text))) }
	isPython := func(m *model.Message) bool { return m.Header == 0 && !m.Padded && !isJSON(m.Text) && isJSON(asJSON(m)) }
	// A lone tuple, as in "AT (1, 2)", needs no more than text has.
	isNested := func(m *model.Message) bool { return strings.ContainsAny(m.Text, "[{") && isPython(m) }
	said := tally.Filter(texts, func(m *model.Message) bool { return m.From == model.FromServer })
	if tally.Share(tally.Sample(said, 200), isNested) < 0.1 {
		return false
	}
	for _, m := range tally.Filter(said, isPython) {
		m.Text = asJSON(m)
	}
	return true
}

var jsonLead = regexp.MustCompile(`^(?:[A-Za-z_]{1,32}[^\w{}\[\]"]{0,3})?[{\[]`)

// SplitJSON parts a message into a tag, an object or an array, and line ends. The body is empty if it is no such message.
func SplitJSON(text string) (tag, body, trailer string) {
	bare := strings.TrimRight(text, " \t\r\n\x00")
	lead := jsonLead.FindString(strings.TrimLeft(bare, " \t\r\n"))
	if lead == "" {
		return "", "", ""
	}
	tag = lead[:len(lead)-1]
	body = strings.TrimLeft(bare, " \t\r\n")[len(tag):]
	if !json.Valid([]byte(body)) {
		return "", "", ""
	}
	return tag, body, text[len(bare):]
}

// cutLines cuts payloads that hold a message on each line, or several JSON values.
func (out *Messages) cutLines() {
	texts := tally.Filter(out.All, func(m *model.Message) bool { return m.Format != model.Binary && m.Header == 0 && !m.Padded })
	out.Delimiter = cmp.Or(out.Delimiter, findDelimiter(texts))
	var all []*model.Message
	for _, m := range out.All {
		parts := []string{m.Text}
		if m.Format == model.Binary || m.Header > 0 || m.Padded {
			all = append(all, m)
			continue
		} else if out.Delimiter != "" {
			parts = strings.SplitAfter(m.Text, out.Delimiter)
		}
		parts = tally.Filter(parts, func(part string) bool { return strings.Trim(part, "\r\n\x00") != "" })
		for _, part := range parts {
			one := m
			if len(parts) > 1 {
				one = new(*m)
				one.Text, one.Data = part, encode(out.Encoding, part)
			}
			all = append(all, one)
		}
	}
	out.All = all
}

var word = regexp.MustCompile(`[\pL\pN_.-]+`)

// findDelimiter tells lines that are messages from lines that are parts of one, as in indented JSON, or under a client's tag.
func findDelimiter(payloads []*model.Message) string {
	words := func(text string) int { return len(word.FindAllString(text, 3)) }
	var lines, openings []string
	for _, side := range tally.Partition(payloads, func(m *model.Message) bool { return m.From == model.FromClient }) {
		for _, m := range tally.Sample(side, 1000) {
			if parts := strings.SplitN(strings.TrimRight(m.Text, "\r\n\x00"), "\n", 64); len(parts) > 1 {
				lines = append(lines, parts...)
				if m.From == model.FromClient {
					openings = append(openings, parts[0])
				}
			}
		}
	}
	tagged := tally.Share(openings, func(text string) bool { return words(text) == 1 }) > 0.9
	if !tagged && tally.Share(lines, func(text string) bool { return words(text) >= 3 && text[0] != ' ' && text[0] != '\t' }) > 0.4 {
		return "\n"
	}
	return ""
}
