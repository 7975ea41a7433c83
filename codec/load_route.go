package codec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/enet"
	"github.com/scrimwire/scrimwire/codec/channel/framed"
	"github.com/scrimwire/scrimwire/codec/channel/socketio"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// loadRoute reads how a message travels. It refuses any key that is neither for that nor among the others.
func (d *Dialect) loadRoute(message *yamlfile.Node, others ...string) channel.Route {
	message.Keys(append(others, "reliable", "channel", "unsequenced", "via", "binary", "ack", "answered")...)
	number, unsequenced := message.Get("channel"), message.Get("unsequenced")
	if n := number.Int(); n < 0 || n >= enet.MaxChannels {
		number.Failf("channel: channels count from 0 to %d", enet.MaxChannels-1)
	}
	route := channel.Route{Channel: uint8(number.Int()), Reliable: message.Get("reliable").Bool(), Unsequenced: unsequenced.Bool()}
	if route.Reliable && route.Unsequenced {
		unsequenced.Failf(`a reliable message arrives in order; give "reliable" or "unsequenced", not both`)
	}
	names := make([]string, len(d.Connections))
	for via, c := range d.Connections {
		names[via] = c.Name
	}
	route.Via = uint8(message.Get("via").Choice(names...))
	route.Binary = onlyOver(kindWebSocket, names[route.Via], message, "binary")
	route.Ack = onlyOver(kindSocketIO, names[route.Via], message, "ack")
	route.Unanswered = !onlyOver(kindTCP, names[route.Via], message, "answered") && message.Get("answered").Exists()
	return route
}

// onlyOver reads a message's switch that only one kind of connection has.
func onlyOver(kind, via string, message *yamlfile.Node, key string) bool {
	node := message.Get(key)
	if node.Exists() && via != kind {
		node.Failf("%s: it is a setting of %s, and this message travels over %s", key, kind, via)
	}
	return node.Bool()
}

// checkCarried refuses a template that its connection can't carry.
func (d *Dialect) checkCarried(forms []form) {
	for _, f := range forms {
		switch kind := d.Connections[f.Message.Via].Channel.(type) {
		case framed.Kind:
			if f.Message.Unanswered && !kind.TakesTurns {
				f.node.Failf(`%s: "answered" is for a transport with "take_turns: true"`, f.Message.Name)
			}
			if kind.Length == framed.None && !kind.ByRead && f.Open() {
				f.node.Failf(`%s: nothing shows where it ends in a TCP stream; give the transport a "length", or text a "delimiter"; if the game has neither, set "by_read: true" in the transport`, f.Message.Name)
			}
		case socketio.Kind:
			if !strings.HasPrefix(strings.TrimSpace(f.Source), "[") {
				f.node.Failf(`%s: a Socket.IO template is the event's array, as in '["move",{x},{y}]'`, f.Message.Name)
			}
		}
	}
}

var connectEvent = regexp.MustCompile(`^\s*\[\s*"connect"`)

// askForConnectEvent has Socket.IO give its "connect" event, if a template reads that.
func (d *Dialect) askForConnectEvent() {
	for _, m := range d.Messages {
		if !slices.ContainsFunc(m.Templates[FromServer], func(t *Template) bool { return connectEvent.MatchString(t.Source) }) {
			continue
		}
		c := &d.Connections[m.Via]
		if kind, ok := c.Channel.(socketio.Kind); ok {
			kind.ConnectEvent = true
			c.Channel, c.Plain = kind, kind
		}
	}
}
