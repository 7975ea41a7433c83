// Package socketio is the Socket.IO channel, versions 0.9 to 4, over WebSocket. It is not for users.
//
// A payload is an event's JSON array, as in ["move",{"x":1}]. The answer to an event that asked
// for an acknowledgement is made to look like one more event: ["move:ack",…].
//
// Each WebSocket message is one Engine.IO packet, whose first digit is its type. One of type 4
// holds a Socket.IO packet, with a type of its own, a namespace, the id of an acknowledgement, and JSON:
//
//	42/chat,7["move",{"x":1}]
package socketio

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/websocket"
)

// Kind is the Socket.IO channel.
type Kind struct {
	// WebSocket is what carries it. An empty path stands for "/socket.io/".
	WebSocket websocket.Kind
	// Version2 chooses Socket.IO 1 or 2, on Engine.IO 3. Versions 3 and 4 are the same on the wire.
	Version2 bool
	// Legacy, with Version2, chooses Socket.IO 0.9.
	Legacy bool
	// Namespace starts with a slash, or is empty for the main one.
	Namespace string
	// Auth is a JSON object, or empty. Version 2 has no such thing, and gets the members as a query.
	Auth string
	// ConnectEvent makes the end of the handshake an event too, which gives the client's socket.id: ["connect","ID"].
	ConnectEvent bool
}

// Traits implements [channel.Kind].
func (Kind) Traits() channel.Traits {
	return channel.Traits{Name: "socket.io", Reliable: true, Stream: true, Upgrades: true, SendsAuth: true}
}

// The types of Engine.IO packet.
const (
	engineOpen    = '0'
	engineClose   = '1'
	enginePing    = '2'
	enginePong    = '3'
	engineMessage = '4'
	engineNoop    = '6'
)

// The types of Socket.IO packet.
const (
	typeConnect     = '0'
	typeDisconnect  = '1'
	typeEvent       = '2'
	typeAck         = '3'
	typeError       = '4'
	typeBinaryEvent = '5'
	typeBinaryAck   = '6'
)

// packet is an Engine.IO packet, with the Socket.IO packet in it if there is one.
type packet struct {
	engine, kind byte
	namespace    []byte // empty for the main one
	id           []byte // the digits, if there are any
	data         []byte
}

// parse reads a text message, which is not empty. A packet with binary attachments counts as a plain one.
func parse(text []byte) (packet, error) {
	p := packet{engine: text[0], data: text[1:]}
	if p.engine != engineMessage && engineOpen <= p.engine && p.engine <= engineNoop {
		return p, nil
	}
	if p.engine != engineMessage || len(text) < 2 || text[1] < typeConnect || text[1] > typeBinaryAck {
		return packet{}, notAPacket(text)
	}
	p.kind, p.data = text[1], text[2:]
	if p.kind >= typeBinaryEvent {
		p.kind -= typeBinaryEvent - typeEvent
		_, p.data, _ = bytes.Cut(p.data, []byte("-"))
	}
	if bytes.HasPrefix(p.data, []byte("/")) {
		p.namespace, p.data, _ = bytes.Cut(p.data, []byte(","))
		p.namespace, _, _ = bytes.Cut(p.namespace, []byte("?"))
		if len(p.namespace) == 1 {
			p.namespace = nil
		}
	}
	digits := 0
	for digits < len(p.data) && '0' <= p.data[digits] && p.data[digits] <= '9' {
		digits++
	}
	p.id, p.data = p.data[:digits], p.data[digits:]
	if (p.kind == typeEvent || p.kind == typeAck) && !bytes.HasPrefix(p.data, []byte("[")) {
		return packet{}, notAPacket(text)
	}
	return p, nil
}

func notAPacket(text []byte) error { return fmt.Errorf("%.16q is no Socket.IO packet", text) }

// number returns the packet's id, if it has one.
func (p *packet) number() (id uint64, ok bool) {
	if len(p.id) == 0 {
		return 0, false
	}
	id, err := strconv.ParseUint(string(p.id), 10, 64)
	return id, err == nil
}

// sessionID returns the "sid" in a packet's JSON, or "".
func (p *packet) sessionID() string {
	var members struct{ SID string }
	_ = json.Unmarshal(p.data, &members) // version 2 connects with no JSON
	return members.SID
}

// connectEvent returns the event that stands for the server's connect packet. Version 2 gives no id
// in that, and derives it from the id of the Engine.IO session.
func (k *Kind) connectEvent(p *packet, engineID string) []byte {
	id := engineID
	if k.Namespace != "" {
		id = k.Namespace + "#" + engineID
	}
	event, _ := json.Marshal([]string{"connect", cmp.Or(p.sessionID(), id)}) // strings can't fail
	return event
}

// appendHead writes a packet up to its id.
func (k *Kind) appendHead(dst []byte, kind byte) []byte {
	dst = append(dst, engineMessage, kind)
	if k.Namespace != "" {
		dst = append(append(dst, k.Namespace...), ',')
	}
	return dst
}
