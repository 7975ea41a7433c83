package codec_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/framed"
	"github.com/scrimwire/scrimwire/codec/channel/socketio"
	"github.com/scrimwire/scrimwire/codec/channel/websocket"
)

func TestSettingsOfWebSocketAndSocketIO(t *testing.T) {
	for text, want := range map[string]channel.Kind{
		"WebSocket": websocket.Kind{},
		`{kind: websocket, path: "game?v=3", headers: {origin: "https://a.example"}, subprotocol: [a, b], binary: true}`: websocket.Kind{
			Path: url.URL{Path: "/game", RawQuery: "v=3"}, Headers: http.Header{"Origin": {"https://a.example"}}, Subprotocols: []string{"a", "b"}, Binary: true,
		},
		"{kind: socket.io, namespace: /, version: 3}":                      socketio.Kind{},
		"{kind: socket.io, namespace: game, version: 2, auth: {token: 7}}": socketio.Kind{Namespace: "/game", Version2: true, Auth: `{"token":"7"}`},
		`{kind: socket.io, auth: '{"room":7}', path: /io/}`:                socketio.Kind{Auth: `{"room":7}`, WebSocket: websocket.Kind{Path: url.URL{Path: "/io/"}}},
	} {
		d := compile(t, "transport: "+text+"\nmessages: {A: '[\"a\"]'}")
		assert.Equal(t, want, d.Connections[0].Channel, text)
	}
}

func TestTwoConnections(t *testing.T) {
	d := compile(t, `
transport: [{kind: tcp, length: u32le, counts_itself: true, tls: true}, udp]
messages: {WELCOME: {server: w}, A: {both: a, via: udp}}
join: [{expect: WELCOME, retries: 2, timeout: 1s}]`)
	kind := d.Connections[0].Channel.(framed.Kind)
	within, unasked := kind.FirstReply()
	assert.Equal(t, []any{framed.U32LE, true, 3 * time.Second, true}, []any{kind.Length, kind.CountsItself, within, unasked})
	assert.Equal(t, []bool{true, true, false}, []bool{d.Connections[0].TLS, d.Connections[0].Stream(), d.Connections[1].Stream()})
	assert.Equal(t, []uint8{0, 1}, []uint8{d.Message("WELCOME").Via, d.Message("A").Via})
}

func TestWhatATransportImplies(t *testing.T) {
	d := compile(t, "transport: socket.io\nmessages: {A: {both: '[\"a\",{\"x\":{x}}]', ack: true}}")
	assert.Equal(t, []string{"JSON"}, d.Describe())
	assert.True(t, d.Message("A").Ack)

	d = compile(t, "transport: websocket\nformat: binary\nmessages: {A: '01', B: {both: '02', binary: false}, C: {both: c, format: text}}")
	assert.Equal(t, []bool{true, false, false}, []bool{d.Message("A").Binary, d.Message("B").Binary, d.Message("C").Binary})
}

func TestMistakesInStreams(t *testing.T) {
	for _, test := range [][3]string{
		{"[]", "", "2:12: transport: a list holds one or two"},
		{"[websocket, {kind: tcp, length: u8}]", "", "2:31: transport: of two connections, one is over TCP"},
		{"socketio", "", `"socket.io"`},
		{"tcp", "", "3:22: A: nothing shows where it ends"},
		{"{kind: tcp, length: u16}", "", "u16be"},
		{"{kind: tcp, counts_itself: true}", "", `no "length"`},
		{"{kind: tcp, length: u8, shares_port: true}", "", "shares_port: it is for one lasting connection beside UDP"},
		{"{kind: tcp, length: u8}", "answered: false", `"answered" is for a transport with "take_turns: true"`},
		{"{kind: udp, tls: true}", "", `unknown key "tls"`},
		{"websocket\nclient_port: own", "", "3:14: client_port: it is a setting of UDP"},
		{"{kind: websocket, path: 'ws://host/a'}", "", "only what follows the host"},
		{"{kind: websocket, path: /100%}", "", "no path"},
		{"{kind: websocket, subprotocol: 'a, b'}", "", "write a list"},
		{`{kind: websocket, headers: {A: "b\r\nC: d"}}`, "", "line end"},
		{"{kind: websocket, headers: {Sec-WebSocket-Key: a}}", "", "leave it out"},
		{"{kind: socket.io, version: 5}\nformat: text", "", "2:39: version"},
		{"{kind: socket.io, auth: secret}\nformat: text", "", "JSON object"},
		{"socket.io\nformat: text", "", "the event's array"},
		{"websocket", "via: udp", "3:30: via"},
		{"websocket", "ack: true", "it is a setting of socket.io"},
		{"[websocket, udp]", "via: udp, binary: true", "travels over udp"},
	} {
		_, err := parse("transport: " + test[0] + "\nmessages: {A: {both: a, " + test[1] + "}}")
		assert.ErrorContains(t, err, test[2])
	}
}

func TestThePortForUDPBesideAStream(t *testing.T) {
	const dialect = "transport: [tcp, udp]\ndelimiter: ;\nmessages: {A: {client: a, server: 'a{p:int}'}, B: {client: b, via: udp}}\n"
	d := compile(t, dialect+"join: [{send: A, expect: A}, {send: B, port: 7778}]")
	assert.Equal(t, []any{uint16(7778), false, 0}, []any{d.Connections[1].Port, d.AnyPort, d.Join[1].Port})
	assert.Equal(t, []int{0, 19}, []int{d.Join[0].Retries, d.Join[1].Retries}, "only a datagram is sent again")
	for _, spelling := range []string{`"{p}"`, "{p}", "p"} {
		d = compile(t, dialect+"join: [{send: A, expect: A, port: "+spelling+"}]")
		assert.Equal(t, d.Slot("p"), d.Connections[1].PortField, spelling)
	}
	_, err := parse(dialect + "join: [{send: B, port: p}]")
	assert.ErrorContains(t, err, "no message that this step or an earlier one expects has a {p}")
	_, err = parse("transport: websocket\nmessages: {A: a}\njoin: [{send: A, port: 7}]")
	assert.ErrorContains(t, err, "port: it is for UDP")
}
