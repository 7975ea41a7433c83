package decode

import (
	"errors"
	"net/netip"

	"github.com/scrimwire/scrimwire/capture/internal/flows"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

// maxConnections bounds the connections that are followed. The table starts afresh when it is full.
const maxConnections = 1 << 17

type connectionKey struct {
	client, server netip.AddrPort
	stream         *flows.Conversation // nil over UDP
}

// connection is the channel's state between one client's socket and the server.
type connection struct {
	// client and server are what its messages are filed under. A client's second connection has those of its first.
	client, server netip.AddrPort
	protocol       flows.Protocol
	observer       channel.Observer
	// asked is the address that the client sent its first datagram to, unless that was a broadcast.
	asked netip.Addr
	// read says of each side that its observer has had bytes.
	read [2]bool
	// gapped says of each side that the capture lacks some of its bytes.
	gapped  [2]bool
	foreign bool

	// single marks one of a pair whose other is not known. opens says that it is its client's first, and waits that it has looked for the other.
	single, opens, waits bool
	identity             []value
}

func (d *Decoder) connectionOf(s *service, p *flows.Packet, from codec.Direction) *connection {
	client, server := p.Src, p.Dst
	if from == codec.FromServer {
		client, server = server, client
	}
	key := connectionKey{client: client, server: netip.AddrPortFrom(server.Addr(), d.Port())} // all its ports are one server
	if s.protocol == flows.TCP {
		key.stream, key.server = p.Conversation, server
	}
	c := d.connections.Get(client.Port(), key)
	if c == nil {
		if d.connections.Len() >= maxConnections {
			d.connections.Take()
			clear(d.unanswered)
		}
		c = d.newConnection(s, key, from)
		d.connections.Put(client.Port(), key, c)
		d.serverHost = server.Addr()
	}
	if from == codec.FromServer && !c.read[from] && s.protocol == flows.UDP {
		c.read[from] = true
		delete(d.unanswered, client)
	}
	if p.End {
		c.single = false
		d.connections.Delete(client.Port(), key)
	}
	return c
}

func (d *Decoder) newConnection(s *service, key connectionKey, from codec.Direction) *connection {
	// A server with several addresses may answer from another than the one that was asked.
	if asking := d.unanswered[key.client]; asking != nil && from == codec.FromServer && s.protocol == flows.UDP {
		return asking
	}
	host := key.server.Addr()
	c := &connection{client: key.client, server: netip.AddrPortFrom(host, d.Port()), protocol: s.protocol, observer: s.newObserver()}
	if d.pairs != nil {
		c.single, c.opens = true, key.stream != nil && key.stream.SawOpening && d.pairs.streamFirst
	}
	if from == codec.FromClient && s.protocol == flows.UDP {
		d.unanswered[key.client] = c
		if !host.IsMulticast() && (!host.Is4() || host.As4()[3] != 255) {
			c.asked = host
		}
	}
	return c
}

// isForeign reports whether a stream on the game's port is TLS, or HTTP that does not upgrade to the channel.
func (c *connection) isForeign(s *service, p *flows.Packet, from codec.Direction, counts *Counts) bool {
	if s.protocol == flows.UDP {
		return false
	}
	fresh := !c.foreign && c.read == [2]bool{}
	switch {
	case fresh && sniff.IsTLS(p.Payload):
		c.foreign = true
		counts.TLS++
	case fresh && s.traits.Upgrades && sniff.IsPlainHTTP(p.Payload):
		c.foreign = true
		counts.HTTP++
	case c.foreign && from == codec.FromClient && sniff.IsUpgrade(p.Payload):
		c.foreign, c.read = false, [2]bool{true, true} // each side starts afresh with its head
	}
	return c.foreign
}

// noteGap tells the observer if it has missed bytes before these.
func (c *connection) noteGap(p *flows.Packet, from codec.Direction) {
	if p.Gap || !c.read[from] && !p.First {
		_, _ = c.observer.Read(from == codec.FromServer, nil) // it never fails
		c.gapped[from] = true
	}
	c.read[from] = true
}

// lacksStartOf reports whether an observer's error comes of bytes that the capture has missed.
func (c *connection) lacksStartOf(err error, from codec.Direction) bool {
	return errors.Is(err, channel.ErrSkipped) || errors.As(err, new(channel.HistoryError)) && c.gapped[from]
}
