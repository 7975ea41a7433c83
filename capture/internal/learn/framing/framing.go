// Package framing is the second stage of learning. It finds each connection's transport, and reads the payloads through it.
package framing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/capture/internal/learn/traffic"
	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/enet"
)

// maxBytes bounds the payloads, which compression may make larger than the capture.
const maxBytes = 64 << 20

// Payloads is what the ends said, with the transports taken off.
type Payloads struct {
	// Transports is in the order of the links, which a message's Via counts.
	Transports []Transport
	Messages   []*model.Message
	// Requests is the HTTP that is no part of a transport.
	Requests []Request
	// Opening holds the parameters that are each client's own. It is nil if there are none.
	Opening *model.Layout
	LeftOut []string
	Notes   []model.Note
}

// Transport is a connection as a dialect gives it.
type Transport struct {
	Kind string
	// Settings holds pairs of a key and its value in YAML.
	Settings [][2]string
	Why      string
	// Unframed says that only the format can show where messages end. Its payloads are then the bytes as they came.
	Unframed bool
	// Bare holds the first messages of connections, where those lack the length or the delimiter. Each is whole.
	Bare []*model.Message
	// PerRequest says that clients make a new connection for each message.
	PerRequest bool
	// Opened says that it has an opening of its own, and that the capture shows one.
	Opened bool
	// Parameters are what clients give in a WebSocket's opening. [Payloads.WithFields] puts them in the settings, the path at pathAt.
	Parameters []*Parameter
	pathAt     int
}

func (t *Transport) set(key, format string, args ...any) {
	t.Settings = append(t.Settings, [2]string{key, fmt.Sprintf(format, args...)})
}

// Read takes the transports off a game's packets.
func Read(game traffic.Game) Payloads {
	out := Payloads{Requests: readRequests(game.Web)}
	for via, link := range game.Links {
		var t Transport
		var messages []*model.Message
		switch link.Kind {
		case traffic.UDP:
			t, messages = out.readDatagrams(link.Packets)
		case traffic.WebSocket:
			t, messages = out.readWebSocket(link.Packets)
		default:
			t, messages = out.readTCP(link.Packets)
		}
		if link.SharesPort && link.Kind == traffic.TCP {
			t.set("shares_port", "true")
		}
		t.PerRequest = link.PerRequest
		t.Opened = t.Opened || slices.ContainsFunc(link.Packets, func(p traffic.Packet) bool { return p.Conversation.SawOpening })
		for _, m := range messages {
			m.Route.Via = uint8(via)
		}
		out.Transports = append(out.Transports, t)
		out.Messages = append(out.Messages, messages...)
	}
	slices.SortStableFunc(out.Messages, func(a, b *model.Message) int { return cmp.Or(a.At.Compare(b.At), a.Frame-b.Frame) })
	for i, m := range out.Messages {
		m.Order = i
	}
	out.Opening = openingLayout(out.Transports[0].Parameters, out.Messages)
	return out
}

func newMessage(p traffic.Packet, data []byte) *model.Message {
	return &model.Message{Frame: p.Frame, At: p.Time, From: p.From, Client: p.Client, Route: channel.Route{Port: p.Port}, Data: data}
}

func asTheyCame(packets []traffic.Packet) []*model.Message {
	filled := tally.Filter(packets, func(p traffic.Packet) bool { return len(p.Payload) > 0 })
	return tally.Map(filled, func(p traffic.Packet) *model.Message { return newMessage(p, p.Payload) })
}

func (out *Payloads) readDatagrams(packets []traffic.Packet) (Transport, []*model.Message) {
	kind, isENet := enet.Recognize(tally.Map(tally.First(packets, 200), func(p traffic.Packet) []byte { return p.Payload }))
	if !isENet {
		return Transport{Kind: "udp"}, asTheyCame(packets)
	}
	t, messages := Transport{Kind: "enet", Why: "the datagrams are ENet's commands"}, out.observe(kind, packets)
	for _, m := range messages {
		kind.Channels = max(kind.Channels, int(m.Route.Channel)+1)
	}
	// Until the server has answered, a client has the highest id.
	t.Opened = slices.ContainsFunc(packets, func(p traffic.Packet) bool {
		return len(p.Payload) > 2 && p.Payload[0]&0x0f == 0x0f && p.Payload[1] == 0xff
	})
	t.set("channels", "%d", kind.Channels)
	if kind.Data != 0 {
		t.set("data", "%d", kind.Data)
	}
	if kind.Checksum {
		t.set("checksum", "true")
	}
	if kind.Compress {
		t.set("compress", "true")
	}
	return t, messages
}

// observe reads each client's connection through a channel.
func (out *Payloads) observe(kind channel.Kind, packets []traffic.Packet) (messages []*model.Message) {
	observers, size, failed := map[int]channel.Observer{}, 0, 0
	var firstFault string
	for _, p := range packets {
		if observers[p.Client] == nil {
			observers[p.Client] = kind.NewObserver(nil, nil)
		}
		observer, fromServer := observers[p.Client], p.From == model.FromServer
		if p.Gap {
			_, _ = observer.Read(fromServer, nil) // the next read says what could not be read
		}
		payloads, err := observer.Read(fromServer, p.Payload)
		if err != nil {
			failed, firstFault = failed+1, cmp.Or(firstFault, fmt.Sprintf("frame %d: %v", p.Frame, err))
		}
		for _, payload := range payloads {
			if !payload.Resent && len(payload.Data) > 0 {
				m := newMessage(p, slices.Clone(payload.Data))
				m.Route, size, messages = payload.Route, size+len(m.Data), append(messages, m)
			}
		}
		if size > maxBytes {
			out.LeftOut = append(out.LeftOut, fmt.Sprintf("all after frame %d, where the inflated messages pass 64 MiB", p.Frame))
			break
		}
	}
	if failed > 0 {
		out.LeftOut = append(out.LeftOut, fmt.Sprintf("%d packets that %s could not read (%s)", failed, kind.Traits().Name, firstFault))
	}
	return messages
}
