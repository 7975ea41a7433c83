package framing

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/capture/internal/learn/traffic"
	"github.com/scrimwire/scrimwire/codec/channel/socketio"
)

var (
	// socketIOPacket matches the type, the namespace and the id of an acknowledgement.
	socketIOPacket = regexp.MustCompile(`^4([023])(?:(/[^,?]*)[^,]*,?)?(\d*)`)
	sessionID      = regexp.MustCompile(`"sid":"([^"]+)"`)
	eventName      = regexp.MustCompile(`^\[\s*"((?:[^"\\]|\\.)*)"`)
)

func isSocketIO(upgrades map[int]*http.Request, messages []*model.Message) bool {
	for _, request := range upgrades {
		return request.URL.Query().Has("EIO") || socketio.LegacyPath.MatchString(request.URL.Path)
	}
	return tally.Share(messages, func(m *model.Message) bool { return bytes.HasPrefix(m.Data, []byte(`42["`)) }) > 0.5
}

// readSocketIO returns the events. A browser sends its first ones by HTTP polling, before it upgrades, so those are read too.
func (out *Payloads) readSocketIO(upgrades map[int]*http.Request, packets []*model.Message) (Transport, []*model.Message) {
	t := Transport{Kind: "socket.io", Why: "clients ask for Engine.IO"}
	clients, version2 := map[string]int{}, false
	for client, request := range upgrades {
		clients[request.URL.Query().Get("sid")], version2 = client, request.URL.Query().Get("EIO") < "4"
	}
	isLegacy := out.translateLegacy(upgrades, packets)
	packets = append(out.takePolled(clients, version2), packets...)
	slices.SortStableFunc(packets, func(a, b *model.Message) int { return a.At.Compare(b.At) })
	var events []*model.Message
	engineIDs := map[int]string{}
	for id, client := range clients {
		engineIDs[client] = id
	}
	namespace, auths := "", map[int]string{}
	entered := map[*model.Message]string{} // the namespace of each connect
	asked := map[string]string{}
	for _, m := range packets {
		parts := socketIOPacket.FindSubmatch(m.Data)
		var socket struct{ SID string }
		if opening, opens := bytes.CutPrefix(m.Data, []byte("0")); opens && json.Unmarshal(opening, &socket) == nil {
			engineIDs[m.Client] = socket.SID
		}
		if parts == nil || m.Route.Binary {
			continue
		}
		body, id := m.Data[len(parts[0]):], fmt.Sprint(m.Client, " ", string(parts[3]))
		switch kind, name := parts[1][0], eventName.FindSubmatch(body); {
		case kind == '0' && m.From == model.FromClient:
			auths[m.Client] = cmp.Or(auths[m.Client], string(body))
		case kind == '0':
			if json.Unmarshal(body, &socket) != nil { // version 2 names a socket after its connection
				socket.SID = strings.TrimPrefix(string(parts[2])+"#", "#") + engineIDs[m.Client]
			}
			if socket.SID != "" {
				m.Data = fmt.Appendf(nil, `["connect",%q]`, socket.SID)
				events, entered[m] = append(events, m), string(parts[2])
			}
		case kind == '2' && name != nil:
			m.Data, m.Route.Ack = body, len(parts[3]) > 0 && m.From == model.FromClient
			if m.Route.Ack {
				asked[id] = string(name[1])
			}
			namespace, events = cmp.Or(namespace, string(parts[2])), append(events, m)
		case kind == '3' && m.From == model.FromServer && asked[id] != "" && len(body) > 1:
			m.Data = fmt.Appendf(nil, `["%s:ack"%s%s`, asked[id], strings.Repeat(",", tally.One(body[1] != ']')), body[1:])
			events = append(events, m)
		}
	}
	// Version 2 also puts each client in the main namespace, where it has another id. Bots hear only the game's.
	events = slices.DeleteFunc(events, func(m *model.Message) bool { return isConnect(m) && entered[m] != namespace })
	if !usesSocketIDs(events, tally.Filter(events, isConnect)) {
		events = slices.DeleteFunc(events, isConnect)
	}
	if isLegacy {
		t.Why = "clients ask for it"
		t.set("version", "0.9")
		clear(auths)
	} else if version2 {
		t.set("version", "2")
	}
	if namespace != "" {
		t.set("namespace", "%q", namespace)
	}
	t.Parameters = findParameters(upgrades, []string{"EIO", "transport", "sid", "t", "b64"}, auths)
	return t, events
}

// translateLegacy reports whether clients speak version 0.9. If so, it makes their packets and their upgrades look as in
// version 2, and drops their requests for a session.
func (out *Payloads) translateLegacy(upgrades map[int]*http.Request, packets []*model.Message) bool {
	ids := map[int]string{}
	for client, request := range upgrades {
		if parts := socketio.LegacyPath.FindStringSubmatch(request.URL.Path); parts != nil {
			request.URL.Path, ids[client] = parts[1], parts[2]
			out.Requests = slices.DeleteFunc(out.Requests, func(r Request) bool {
				opens := bytes.HasPrefix(r.Answer, []byte(parts[2]+":"))
				if opens {
					request.URL.RawQuery = r.URL.RawQuery
				}
				return opens
			})
		}
	}
	if len(ids) == 0 {
		return false
	}
	for _, m := range packets {
		m.Data = socketio.FromLegacy(m.Data, ids[m.Client])
	}
	return true
}

const connectLead = `["connect",`

func isConnect(m *model.Message) bool { return bytes.HasPrefix(m.Data, []byte(connectLead)) }

// usesSocketIDs reports whether the game's own events hold the id that one of the first sockets got as it connected.
func usesSocketIDs(events, connects []*model.Message) bool {
	return slices.ContainsFunc(tally.First(connects, 3), func(connect *model.Message) bool {
		id := bytes.Trim(connect.Data[len(connectLead):], `"]`)
		return slices.ContainsFunc(events, func(m *model.Message) bool { return !isConnect(m) && bytes.Contains(m.Data, id) })
	})
}

// takePolled takes Engine.IO's requests out of the others, and returns their packets. clients is by the id of a session.
func (out *Payloads) takePolled(clients map[string]int, version2 bool) (packets []*model.Message) {
	var others []Request
	for _, r := range out.Requests {
		query := r.URL.Query()
		id := query.Get("sid")
		if given := sessionID.FindSubmatch(r.Answer); id == "" && given != nil { // the first request, whose answer may go on to connect
			id = string(given[1])
		}
		client, known := clients[id]
		if !query.Has("EIO") {
			others = append(others, r)
		}
		if !known || id == "" || !query.Has("EIO") {
			continue
		}
		body, carrier := r.Answer, r.Answered
		if r.Method == http.MethodPost {
			body, carrier = r.Sent, r.Asked
		}
		for _, data := range splitPolled(body, version2) {
			packets = append(packets, newMessage(traffic.Packet{Packet: carrier.Packet, From: carrier.From, Client: client}, data))
		}
	}
	out.Requests = others
	return packets
}

// splitPolled cuts a body at its separators or, in version 2, by the count of UTF-16 units before each packet.
func splitPolled(body []byte, version2 bool) (packets [][]byte) {
	if !version2 {
		return bytes.Split(body, []byte{0x1e})
	}
	if len(body) > 0 && body[0] <= 1 {
		return splitBinary(body)
	}
	for units := utf16.Encode([]rune(string(body))); ; {
		colon := slices.Index(units, ':')
		size, err := strconv.Atoi(string(utf16.Decode(units[:max(colon, 0)])))
		if err != nil || size < 0 || size > len(units)-colon-1 {
			return packets
		}
		packets = append(packets, []byte(string(utf16.Decode(units[colon+1:][:size]))))
		units = units[colon+1+size:]
	}
}

// splitBinary cuts a body in which each packet follows a byte for its type, its size with a byte for each digit, and 255.
// Version 1 answers browsers so.
func splitBinary(body []byte) (packets [][]byte) {
	for {
		head, rest, found := bytes.Cut(body, []byte{0xff})
		if !found || len(head) == 0 {
			return packets
		}
		size := 0
		for _, digit := range head[1:] {
			size = min(10*size+int(digit), len(rest))
		}
		packets, body = append(packets, rest[:size]), rest[size:]
	}
}
