package socketio

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

// Version 0.9 has no Engine.IO. A client asks for a session over HTTP, and then opens a WebSocket whose path ends in the
// session's id. A packet is a type, the id of an acknowledgement, a namespace and data, with colons between:
//
//	5:7+:/chat:{"name":"move","args":[{"x":1}]}
//
// Each has a counterpart in version 2, so the rest of this package deals only in those.

// LegacyPath matches the path of version 0.9's WebSocket. Its groups are the server's own path, and the session's id.
var LegacyPath = regexp.MustCompile(`^(\S*/)1/websocket/([\w-]+)`)

// The types of packet in version 0.9.
const (
	legacyDisconnect = '0'
	legacyConnect    = '1'
	legacyHeartbeat  = '2'
	legacyText       = '3'
	legacyJSON       = '4'
	legacyEvent      = '5'
	legacyAck        = '6'
	legacyError      = '7'
)

// FromLegacy returns a packet of version 0.9 as version 2 writes it. A plain message becomes the event "message", as
// it does there. What is no packet is returned as it is. It is not for users.
func FromLegacy(text []byte, sessionID string) []byte {
	parts := append(bytes.SplitN(text, []byte(":"), 4), nil, nil, nil)
	if len(parts[0]) != 1 || parts[1] == nil {
		return text
	}
	id, data := bytes.TrimSuffix(parts[1], []byte("+")), parts[3]
	namespace, _, _ := bytes.Cut(parts[2], []byte("?"))
	kind := Kind{Namespace: string(namespace)}
	event := append(kind.appendHead(nil, typeEvent), id...)
	switch parts[0][0] {
	case legacyDisconnect:
		return kind.appendHead(nil, typeDisconnect)
	case legacyConnect:
		return fmt.Appendf(kind.appendHead(nil, typeConnect), `{"sid":%q}`, sessionID)
	case legacyHeartbeat:
		return []byte{enginePing}
	case legacyText:
		return fmt.Appendf(event, `["message",%s]`, quote(string(data)))
	case legacyJSON:
		return fmt.Appendf(event, `["message",%s]`, data)
	case legacyEvent:
		var members struct{ Name, Args json.RawMessage }
		if json.Unmarshal(data, &members) != nil || members.Name == nil {
			return text
		}
		return appendArguments(append(append(event, '['), members.Name...), members.Args)
	case legacyAck:
		id, args, _ := bytes.Cut(data, []byte("+"))
		if len(args) == 0 {
			args = []byte("[]")
		}
		return append(append(kind.appendHead(nil, typeAck), id...), args...)
	case legacyError:
		return append(kind.appendHead(nil, typeError), quote(string(data))...)
	}
	return []byte{engineNoop}
}

// appendArguments ends an event's array with the items of another, which may be missing.
func appendArguments(event, args []byte) []byte {
	if bytes.HasPrefix(args, []byte("[")) && hasArguments(&packet{data: args}) {
		return append(append(event, ','), args[1:]...)
	}
	return append(event, ']')
}

// quote returns text as a JSON string.
func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always has a JSON form
	return quoted
}

// appendLegacy writes one of the client's packets as version 0.9 does. It writes nothing for a ping, since there the server pings.
func appendLegacy(dst, text []byte) []byte {
	p, _ := parse(text) // the client has made it
	switch {
	case p.engine == enginePong:
		return append(dst, legacyHeartbeat, ':', ':')
	case p.kind == typeConnect:
		return fmt.Appendf(dst, "%c::%s", legacyConnect, p.namespace)
	case p.kind == typeDisconnect:
		return fmt.Appendf(dst, "%c::%s", legacyDisconnect, p.namespace)
	case p.kind == typeAck:
		return fmt.Appendf(dst, "%c::%s:%s+%s", legacyAck, p.namespace, p.id, p.data)
	case p.kind != typeEvent:
		return dst
	}
	decoder := json.NewDecoder(bytes.NewReader(p.data))
	_, _ = decoder.Token() // the bracket
	name, _ := decoder.Token()
	dst = append(append(dst, legacyEvent, ':'), p.id...)
	if len(p.id) > 0 {
		dst = append(dst, '+')
	}
	args := bytes.TrimLeft(p.data[decoder.InputOffset():], ","+jsonSpace)
	return fmt.Appendf(dst, `:%s:{"name":%s,"args":[%s}`, p.namespace, quote(fmt.Sprint(name)), args)
}
