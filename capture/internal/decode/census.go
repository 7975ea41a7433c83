package decode

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/flows"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

// PortTraffic is what a capture holds on one server's port.
type PortTraffic struct {
	Port uint16 `json:"port"`
	// Protocol is "UDP" or "TCP", and Datagrams counts its datagrams or segments.
	Protocol  string `json:"protocol"`
	Datagrams int    `json:"datagrams"`
	Clients   int    `json:"clients"`
	// Transport is as a dialect would name it, or one that no dialect reads: "tls", "dtls", "quic" or "http".
	Transport string `json:"transport"`
	// Framing says in words what stands around each message, if anything does.
	Framing string `json:"framing,omitempty"`
	// Format is "text", "json" or "binary", or empty if no message can be seen.
	Format  string   `json:"format,omitempty"`
	Binary  bool     `json:"binary"`  // most of it is not text
	Samples []string `json:"samples"` // the start of a few messages
}

// The packets that are kept to describe a port by.
const (
	samplePackets, samplePacketBytes = 48, 16 << 10
	maxSampleBytes                   = 16 << 20
)

// Census counts the traffic of each port, to say what was there when nothing decodes.
type Census struct {
	ports       map[portKey]*portCount
	sampleBytes int
}

type portKey struct {
	protocol flows.Protocol
	port     uint16
}

type portCount struct {
	portKey
	peer          uint16 // of its first conversation
	packets       int
	conversations int
	// served counts the conversations in which it looks like the server.
	served int
	sample []flows.Packet
}

func (c *Census) add(p *flows.Packet) {
	if c.ports == nil {
		c.ports = map[portKey]*portCount{}
	}
	conversation := p.Conversation
	var kept *flows.Packet
	for _, ends := range [][2]uint16{{p.Src.Port(), p.Dst.Port()}, {p.Dst.Port(), p.Src.Port()}} {
		key := portKey{conversation.Protocol, ends[0]}
		port := c.ports[key]
		if port == nil {
			port = &portCount{portKey: key, peer: ends[1]}
			c.ports[key] = port
		}
		port.packets++
		if p.Opens {
			port.conversations++
			port.served += count(likelyServer(conversation) == key.port)
		}
		// A web page's requests may come first, and must leave room for the connection that upgrades.
		if sniff.IsUpgrade(p.Payload) && !slices.ContainsFunc(port.sample, func(p flows.Packet) bool { return sniff.IsUpgrade(p.Payload) }) {
			port.sample = nil
		}
		if len(port.sample) < samplePackets && c.sampleBytes < maxSampleBytes {
			if kept == nil {
				kept = new(*p)
				kept.Payload = slices.Clone(p.Payload[:min(len(p.Payload), samplePacketBytes)])
				c.sampleBytes += len(kept.Payload) + 256
			}
			port.sample = append(port.sample, *kept)
		}
		if ends[0] == ends[1] {
			break
		}
	}
}

// Busiest describes up to n servers' ports. Of two that talk, the server's has more peers, or else looks more like one.
func (c *Census) Busiest(n int) (listed []PortTraffic) {
	rank := func(p *portCount) []int { return []int{p.conversations, p.served, -int(p.port)} }
	for _, p := range slices.SortedFunc(maps.Values(c.ports), func(a, b *portCount) int {
		return cmp.Or(cmp.Compare(b.packets, a.packets), cmp.Compare(a.port, b.port), cmp.Compare(a.protocol, b.protocol))
	}) {
		if peer := c.ports[portKey{p.protocol, p.peer}]; len(listed) < n && slices.Compare(rank(p), rank(peer)) >= 0 {
			traffic := PortTraffic{Port: p.port, Protocol: p.protocol.String(), Datagrams: p.packets, Clients: p.conversations, Samples: []string{}}
			traffic.describe(p.protocol, p.sample)
			listed = append(listed, traffic)
		}
	}
	return listed
}
