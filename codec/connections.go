package codec

import (
	"slices"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/enet"
	"github.com/scrimwire/scrimwire/codec/channel/framed"
	"github.com/scrimwire/scrimwire/codec/channel/link"
	"github.com/scrimwire/scrimwire/codec/channel/plain"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
	"github.com/scrimwire/scrimwire/codec/channel/socketio"
	"github.com/scrimwire/scrimwire/codec/channel/websocket"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// Connection is one way in which a dialect's clients reach the server. It is not for users.
type Connection struct {
	// Name is the kind that the dialect gives under "transport".
	Name    string
	Channel channel.Kind
	// Plain is the channel of a client that does without the reliable one. It is Channel where there is no such choice.
	Plain channel.Kind
	// TLS says that a stream is encrypted.
	TLS bool
	// Reconnect says that each message has a TCP connection of its own.
	Reconnect bool
	// SharesPort says that a stream leaves from the same local port as the client's datagrams.
	SharesPort bool
	// Port is the server's port for a connection over UDP beside a stream, or 0 if it is the target's.
	Port uint16
	// PortField is the field in which the server names the port of a connection over UDP, or NoSlot.
	PortField Slot
}

// Stream reports whether the connection is over TCP, and not UDP.
func (c Connection) Stream() bool { return c.Channel.Traits().Stream }

// HasPlain reports whether a client may choose between Channel and Plain.
func (c Connection) HasPlain() bool { return c.Plain.Traits().Name != c.Channel.Traits().Name }

// ChannelKind is a kind that a dialect may name under "transport". It is not for users.
type ChannelKind struct {
	Name string
	// Title is its name in a sentence, if that differs.
	Title string
	// Sniff recognises the kind's traffic in a capture. It may be nil.
	Sniff func(sniff.Sample) (sniff.Guess, bool)
	// Keys names its settings, which stand beside "kind".
	Keys []string
	// Load reads the settings, and reports a mistake through the node. If the dialect gives only the name, the
	// node is empty and belongs to no file, so it can take no mistake.
	Load func(d *Dialect, settings *yamlfile.Node) channel.Kind
	// Format names the format of a dialect that gives none, if that is not the usual one.
	Format string
}

// The kinds that some settings of a message need.
const (
	kindTCP       = "tcp"
	kindWebSocket = "websocket"
	kindSocketIO  = "socket.io"
)

// maxConnections is the most that one client has.
const maxConnections = 2

// ChannelKinds is the table of those kinds. The first is the default. It is not for users.
var ChannelKinds = []ChannelKind{
	{Name: "udp", Title: "UDP", Sniff: plain.Sniff, Load: func(*Dialect, *yamlfile.Node) channel.Kind { return plain.Kind{} }},
	{Name: "enet", Title: "ENet", Sniff: enet.Sniff, Load: (*Dialect).loadENet, Keys: []string{"channels", "data", "checksum", "compress"}},
	{
		Name: kindTCP, Title: "TCP", Sniff: framed.Sniff, Load: (*Dialect).loadTCP,
		Keys: []string{"length", "counts_itself", "by_read", "bare_first", "take_turns", "reconnect", "shares_port", "tls"},
	},
	{
		Name: kindWebSocket, Title: "WebSocket", Sniff: websocket.Sniff, Load: (*Dialect).loadWebSocket,
		Keys: []string{"path", "headers", "subprotocol", "binary", "tls"},
	},
	{
		Name: kindSocketIO, Title: "Socket.IO", Sniff: socketio.Sniff, Load: (*Dialect).loadSocketIO,
		Keys: []string{"version", "namespace", "auth", "path", "headers", "tls"}, Format: "json",
	},
}

// HasStream reports whether one of the dialect's connections is over TCP. It is not for users.
func (d *Dialect) HasStream() bool { return slices.ContainsFunc(d.Connections, Connection.Stream) }

// HasDatagrams reports whether one of the dialect's connections is over UDP. It is not for users.
func (d *Dialect) HasDatagrams() bool {
	return slices.ContainsFunc(d.Connections, func(c Connection) bool { return !c.Stream() })
}

// TimesChannel reports whether a channel's acknowledgements stand for the round trip. A periodic request of the
// dialect's own comes first, since its reply has been through the game, unless it has to wait for its turn. It is not for users.
func (d *Dialect) TimesChannel() bool {
	return slices.ContainsFunc(d.Connections, func(c Connection) bool { return c.Channel.Traits().Timed }) &&
		!slices.ContainsFunc(d.Periodic, d.TimesPoll)
}

// TimesPoll reports whether the reply to a periodic message stands for the round trip. It is not for users.
func (d *Dialect) TimesPoll(poll Step) bool { return poll.Expect != nil && !d.TakesTurns(poll.Send) }

// TakesTurns reports whether a message, which may be nil, waits until the one before it is answered. It is not for users.
func (d *Dialect) TakesTurns(m *Message) bool {
	return m != nil && d.Connections[m.Via].Channel.Traits().TakesTurns
}

// ConnectsWithUID reports whether a client gives its uid as it connects, and so can't wait to be told one. It is not for users.
func (d *Dialect) ConnectsWithUID() bool {
	return slices.ContainsFunc(d.Connections, func(c Connection) bool { return c.Channel.Traits().SendsUID })
}

// TakesURL reports whether a target may be a URL, which it may for a WebSocket. It is not for users.
func (d *Dialect) TakesURL() bool {
	return slices.ContainsFunc(d.Connections, func(c Connection) bool { return c.Name == kindWebSocket || c.Name == kindSocketIO })
}

// CheckHeader refuses a header that a client can't add to the request for that URL. It is not for users.
func (*Dialect) CheckHeader(name, value string) error { return websocket.CheckHeader(name, value) }

// TakesAuth reports whether a handshake carries the Auth of a [channel.Login]. It is not for users.
func (d *Dialect) TakesAuth() bool {
	return slices.ContainsFunc(d.Connections, func(c Connection) bool { return c.Channel.Traits().SendsAuth })
}

// namedKind is a kind under "transport", whose settings wait until the messages are read.
type namedKind struct {
	ChannelKind
	name, settings *yamlfile.Node
}

// nameConnections reads which kinds the dialect has, since the formats and the messages depend on that.
func (d *Dialect) nameConnections(node *yamlfile.Node) []namedKind {
	items := []*yamlfile.Node{node}
	if node.IsList() {
		items = node.Items()
		if len(items) == 0 || len(items) > maxConnections {
			node.Failf("transport: a list holds one or two connections, as in [tcp, udp]")
			items = []*yamlfile.Node{new(yamlfile.Node)}
		}
	}
	names := make([]string, len(ChannelKinds))
	for i, kind := range ChannelKinds {
		names[i] = kind.Name
	}
	kinds := make([]namedKind, len(items))
	for via, item := range items {
		k := namedKind{name: item, settings: new(yamlfile.Node)}
		if item.IsMap() {
			k.name, k.settings = item.Need("kind"), item
		}
		k.ChannelKind = ChannelKinds[k.name.Choice(names...)]
		k.settings.Keys(append([]string{"kind"}, k.Keys...)...)
		kinds[via], d.Connections = k, append(d.Connections, Connection{Name: k.Name})
	}
	return kinds
}

func (d *Dialect) loadConnections(root *yamlfile.Node, kinds []namedKind) {
	header := d.Message(link.HeaderName)
	if header != nil {
		header.Header = true
	}
	for via, k := range kinds {
		c := &d.Connections[via]
		c.Channel, c.TLS = k.Load(d, k.settings), k.settings.Get("tls").Bool()
		c.Plain, c.Reconnect = c.Channel, k.settings.Get("reconnect").Bool()
		c.SharesPort = k.settings.Get("shares_port").Bool()
		if c.SharesPort && (len(kinds) == 1 || c.Reconnect) {
			k.settings.Get("shares_port").Failf("shares_port: it is for one lasting connection beside UDP, as in [{kind: tcp, shares_port: true}, udp]")
		}
		// A LINK message turns the plain channel into the link.
		if c.Channel == (plain.Kind{}) && header.Template(FromClient) != nil && header.Template(FromServer) != nil {
			c.Channel = link.Kind{}
		}
		if via > 0 && c.Stream() == d.Connections[0].Stream() {
			k.name.Failf("transport: of two connections, one is over TCP and the other over UDP, as in [tcp, udp]")
		}
	}
	for _, key := range []string{"reply_port", "client_port"} {
		if node := root.Get(key); node.Exists() && !d.HasDatagrams() {
			node.Failf("%s: it is a setting of UDP, and the transport is %s", key, d.Connections[0].Name)
		}
	}
}
