// Package conn joins a dialect's format to its channels, for a client: messages go in and wire
// bytes come out, and the reverse. The layers above it see no bytes. It is not for users.
package conn

import (
	"cmp"
	"net/url"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// Transport carries one client's bytes. Via is a connection's place among those of the dialect.
// One that is also a [channel.Meter] gets what the channels measure.
type Transport interface {
	// Write sends a packet to a port of the server, or with 0 to that of the game. It must not keep the bytes.
	Write(via uint8, port uint16, data []byte)
}

// Group holds the buffers that its connections take turns with. All of them belong to one goroutine.
type Group struct {
	Wire *proto.Wire
	// Target is the server's address, for a channel whose handshake names it. It may be nil.
	Target *url.URL

	reader  *proto.Reader
	writer  *proto.Writer
	framing *codec.Framing
	// dialers and plainDialers are by connection.
	dialers, plainDialers []channel.Dialer
	// sent, received and needsRecord are by message.
	sent, received []uint64
	needsRecord    []bool
	costs          costs

	cache    cache
	message  Message
	text     []byte
	payloads []channel.Payload
}

// NewGroup returns a group for the clients of a dialect.
func NewGroup(d *codec.Dialect) *Group {
	wire, messages := proto.Bind(d), len(d.Messages)
	g := &Group{
		Wire: wire, reader: wire.NewReader(codec.FromServer), writer: wire.NewWriter(codec.FromClient), framing: d.NewFraming(codec.FromServer),
		sent: make([]uint64, messages), received: make([]uint64, messages), needsRecord: make([]bool, messages),
	}
	g.costs.byMessage = make([]int64, messages)
	for _, c := range d.Connections {
		g.dialers, g.plainDialers = append(g.dialers, c.Channel.NewDialer(g.framing)), append(g.plainDialers, c.Plain.NewDialer(g.framing))
	}
	return g
}

// NeedRecord makes every such message reach a [Handler] with its Record.
func (g *Group) NeedRecord(m *codec.Message) {
	g.needsRecord[m.Index] = true
	g.cache.off = g.cache.off || g.Wire.TypeOf(m) == proto.MsgUpdate
}

// Payloads returns those of the group's last Receive. They hold until its next.
func (g *Group) Payloads() []channel.Payload { return g.payloads }

// Counts returns how many messages the group has sent and received, by [codec.Message.Index]. Don't change the slices.
func (g *Group) Counts() (sent, received []uint64) {
	for _, m := range g.Wire.Dialect().Messages {
		if m.Header {
			g.sent[m.Index], g.received[m.Index] = g.framing.HeadersWritten, g.framing.HeadersRead
		}
	}
	return g.sent, g.received
}

// Conn is one client's connections to the server.
type Conn struct {
	channel.Status
	// Reliable says that the server's reliable messages arrive once and in order, so that it has no need to repeat them.
	Reliable bool
	// Cached lets messages come from the group's cache, which has no records. A handshake needs those.
	Cached bool
	// Packets counts the calls of Receive. On a stream, where one read may bring many, it counts the payloads.
	Packets uint64
	// Tap, if set, is given each message that is sent.
	Tap func(message []byte)
	// TapReceived, if set, is given each payload that arrives, before a handler has its messages.
	TapReceived func(payload []byte)

	unflushed, plain bool
	lastVia          uint8
	connecting       *connecting // nil unless a stream is
	group            *Group
	transport        Transport
	ends             []end
	firstEnd         [1]end // saves the usual client an allocation
	seed             uint64
	uid              int64
	// Player, if set, gives the name and the uid for a handshake that holds them.
	Player Player
}

// end is the client's end of one connection. It is its channel's [channel.Wire].
type end struct {
	channel.Client
	conn   *Conn
	via    uint8
	stream bool
	port   uint16 // that the server has named, or 0
}

func (e *end) Write(port uint16, data []byte) {
	if c := e.conn; e.stream && c.connecting != nil {
		c.hold(data)
	} else {
		c.transport.Write(e.via, cmp.Or(port, e.port), data)
	}
}

// Open sets c up, which must not be copied afterwards. A plain client does without a reliable channel, where it has the choice.
func (c *Conn) Open(g *Group, transport Transport, plain bool, seed uint64, uid int64) {
	*c = Conn{group: g, transport: transport, plain: plain, seed: seed, uid: uid}
	c.ends = append(c.firstEnd[:], make([]end, len(g.dialers)-1)...)
	c.dial(g.Target, channel.Login{})
}

func (c *Conn) dial(target *url.URL, login channel.Login) {
	g := c.group
	c.Status, c.Reliable, c.connecting = channel.Status{}, true, nil
	meter, _ := c.transport.(channel.Meter)
	for via, connection := range g.Wire.Dialect().Connections {
		kind, dialer := connection.Channel, g.dialers[via]
		if c.plain {
			kind, dialer = connection.Plain, g.plainDialers[via]
		}
		e := &c.ends[via]
		*e = end{conn: c, via: uint8(via), stream: connection.Stream()}
		e.Client = dialer.Dial(channel.Options{Wire: e, Status: &c.Status, Seed: c.seed, UID: c.uid, Player: c, Target: target, Login: login, Meter: meter})
		c.Reliable = c.Reliable && kind.Traits().Reliable
	}
}

// Send sends a message to a port of the server, or with 0 to that of the game. The values take the place of m's fields.
// The message may wait for the next Flush or Tick, which must come before another Conn of the group is used.
func (c *Conn) Send(now time.Duration, m *proto.Message, port uint16, values []proto.Value) {
	g, route := c.group, m.Definition.Route
	route.Port = port
	g.sent[m.Definition.Index]++
	g.text = g.writer.Append(g.text[:0], m, values...)
	c.SendBytes(now, g.text, route)
}

// SendList is Send for a message whose group occurs once for each item. If the message
// can't hold them all, it sends nothing and returns how many would fit.
func (c *Conn) SendList(now time.Duration, m *proto.Message, values []proto.Value, items [][]proto.Value) (fit int) {
	g := c.group
	g.text, fit = g.writer.AppendList(g.text[:0], m, values, items)
	if fit == len(items) {
		g.sent[m.Definition.Index] += uint64(fit)
		c.SendBytes(now, g.text, m.Definition.Route)
	}
	return fit
}

// SendBytes is Send for a message that is written already.
func (c *Conn) SendBytes(now time.Duration, message []byte, route channel.Route) {
	if c.Tap != nil {
		c.Tap(message)
	}
	if route.Via != c.lastVia { // messages leave in their order, also on two connections
		c.Flush(now)
	}
	c.unflushed, c.lastVia = true, route.Via
	c.ends[route.Via].Send(now, message, route)
}

// Flush writes the messages that wait.
func (c *Conn) Flush(now time.Duration) {
	for i := 0; c.unflushed && i < len(c.ends); i++ {
		c.ends[i].Flush(now)
	}
	c.unflushed = false
}

// Tick is Flush, and also does what the channels have due.
func (c *Conn) Tick(now time.Duration) {
	c.unflushed = false
	if c.connecting != nil {
		c.checkConnecting(now)
	}
	for i := range c.ends {
		c.ends[i].Tick(now)
	}
}

// Close ends the connections.
func (c *Conn) Close(now time.Duration) {
	for i := range c.ends {
		c.ends[i].Close(now)
	}
}

// Prefetch asks the processor for the memory of the first channel.
func (c *Conn) Prefetch() { c.ends[0].Prefetch() }
