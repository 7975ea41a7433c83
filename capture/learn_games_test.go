package capture_test

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scrimwire/scrimwire/capture"
)

type f32 = float32

// toAll has the server tell each player the same.
func toAll(tell func(*avatar, []byte), message func(players []*avatar) []byte) func([]*avatar) {
	return func(players []*avatar) {
		for _, p := range players {
			tell(p, message(players))
		}
	}
}

// relay has a player say something, and the server pass on something to the others.
func relay(say, tell func(*avatar, []byte), said, told func(p *avatar) []byte) func(*avatar) {
	return func(p *avatar) {
		say(p, said(p))
		for _, other := range p.others() {
			tell(other, told(p))
		}
	}
}

func greetByDatagram(p *avatar) { p.send(text("JOIN|%s", p.name)); p.sentTo(text("OK|%d", p.id)) }

// relayed is a game of text in datagrams, in which the server passes on each update as it is.
func relayed(update func(p *avatar) []byte) world {
	return world{connect: greetByDatagram, frame: relay((*avatar).send, (*avatar).sentTo, update, update)}
}

func position(p *avatar) []byte { return text("POS|%d|%.2f|1.00|%.2f", p.id, p.x, p.z) }

// behind is a relayed game whose text has a header.
func behind(header func(body []byte) []byte) world {
	update := func(p *avatar) []byte { return header(position(p)) }
	return world{
		connect: func(p *avatar) { p.send(header(text("JOIN|%s", p.name))); p.sentTo(header(text("OK|%d", p.id))) },
		frame:   relay((*avatar).send, (*avatar).sentTo, update, update),
	}
}

// unityTutorial has TCP and UDP, with lengths, tags and ids of 32 bits.
func unityTutorial(keys bool) world {
	return world{
		keys: keys,
		connect: func(p *avatar) {
			p.open()
			p.told(prefixed[int32](le, int32(1), prefixed[int32](le, "Welcome to the server!"), int32(p.id)))
			p.send(pack(le, int32(p.id)))
			p.write(prefixed[int32](le, int32(1), int32(p.id), prefixed[int32](le, p.name)))
			spawn := func(p *avatar) []byte {
				return prefixed[int32](le, int32(2), int32(p.id), prefixed[int32](le, p.name), f32(p.x), f32(0.5), f32(p.z), p.rotation())
			}
			p.told(joinEach(p.players, "", spawn))
			for _, other := range p.others() {
				other.told(spawn(p))
			}
		},
		frame: func(p *avatar) {
			if keys {
				p.send(pack(le, int32(p.id), prefixed[int32](le, int32(2), int32(4), p.key == 3, p.key == 2, p.key == 0, p.key == 1, p.rotation())))
			} else {
				p.send(pack(le, int32(p.id), prefixed[int32](le, int32(2), f32(p.x), f32(0.5), f32(p.z), p.rotation())))
			}
			for _, other := range p.players {
				other.sentTo(prefixed[int32](le, int32(3), int32(p.id), f32(p.x), f32(0.5), f32(p.z)))
				if other != p {
					other.sentTo(prefixed[int32](le, int32(4), int32(p.id), p.rotation()))
				}
			}
		},
	}
}

func structGame(players int, together bool) world {
	return world{
		size: 40, players: players, together: together,
		connect: func(p *avatar) {
			p.send(pack(be, byte(1), []byte((p.name + strings.Repeat("\x00", 16))[:16])))
			p.sentTo(pack(be, byte(2), uint16(p.id), p.token()))
		},
		frame: func(p *avatar) { p.send(pack(be, byte(3), p.token(), uint32(p.age), int16(p.x), int16(p.z))) },
		tick: toAll((*avatar).sentTo, func(players []*avatar) []byte {
			return pack(be, byte(4), uint32(players[0].ticks), byte(len(players)),
				joinEach(players, "", func(p *avatar) []byte { return pack(be, uint16(p.id), int16(p.x), int16(p.z), byte(100)) }))
		}),
	}
}

// dataOutputStream is a Java game. Unbuffered, it writes a field at a time.
func dataOutputStream(buffered bool) world {
	put := func(write func([]byte), fields ...any) {
		if buffered {
			fields = []any{pack(be, fields...)}
		}
		for _, field := range fields {
			write(pack(be, field))
		}
	}
	return world{
		size: 30,
		connect: func(p *avatar) {
			p.open()
			put(p.write, int32(1), prefixed[uint16](be, p.name))
			put(p.told, int32(2), int32(p.id))
			p.wait(5 * time.Millisecond)
		},
		frame: func(p *avatar) { put(p.write, int32(3), p.x, p.z) },
		tick: func(players []*avatar) {
			for _, hearer := range players {
				for _, p := range hearer.others() {
					put(hearer.told, int32(4), int32(p.id), p.x, p.z)
				}
			}
		},
	}
}

// afterDigits is a game over TCP whose messages follow their length in text.
func afterDigits(pattern string) world {
	framed := func(body []byte) []byte { return append(text(pattern, len(body)), body...) }
	update := func(p *avatar) []byte { return framed(text(`{"id":%d,"x":%.2f,"y":%.2f}`, p.id, p.x, p.z)) }
	return world{
		connect: func(p *avatar) { p.open(); p.told(framed(text(`{"you":%d}`, p.id))) },
		frame:   relay((*avatar).write, (*avatar).told, update, update),
	}
}

func stateMap(p *avatar) []byte {
	return text(`"%s":{"x":%v,"y":%v,"name":"%s","color":"#ff%d0aa"}`, p.socketID(), p.x, p.z, p.name, p.id)
}

var worlds = map[string]struct {
	world
	want []string
}{
	"Unity's TCP and UDP, with positions": {unityTutorial(false), []string{
		"transport: [{kind: tcp, length: u32le}, udp]",
		`"01 00 00 00 {welcome_1:text len=u32} {uid:i32}"`,
		"client: \"{uid:i32}\"\n    via: udp",
		`"01 00 00 00 {uid:i32} {name:text len=u32}"`,
		`"{uid:i32} {length:u32le of=rest} 02 00 00 00 {x:f32} {y:f32} {z:f32} {qx:f32} {qy:f32} {qz:f32} {qw:f32}"`,
		`"{length:u32le of=rest} 03 00 00 00 {uid:i32} {x:f32} {y:f32} {z:f32}"`,
	}},
	"Unity's TCP and UDP, with keys": {unityTutorial(true), []string{
		`"{length:u32le of=rest} 03 00 00 00 {uid:i32} {x:f32} {y:f32} {z:f32}"`,
		`left: {send: TAG_2, values: {tag_2_3: "0", tag_2_4: "0", tag_2_5: "1", tag_2_6: "0"}}`,
		"rest: {send: TAG_2",
	}},
	"struct.pack, with a token and a counted list": {structGame(3, false), []string{
		"byte_order: big",
		`"01 {name:text len=16}"`,
		`"02 {uid:i16} {token:bytes len=8}"`,
		`"03 {token:bytes len=8} {seq:i32} {x:i16} {y:i16}"`,
		`"04 {update_1:i32} {repeat count=u8}{uid:i16} {x:i16} {y:i16} {update_5:u8}{end}"`,
	}},
	"a counted list that always has all players": {structGame(3, true), []string{
		`"03 {token:bytes len=8} {seq:i32} {x:i16} {y:i16}"`, `{repeat count=u8}{uid:i16} {x:i16} {y:i16} {update_5:u8}{end}"`,
	}},
	"Java's DataOutputStream": {dataOutputStream(true), []string{
		"transport: {kind: tcp, take_turns: true}", `"00 00 00 01 {name:text len=u16}"`, `"00 00 00 03 {x:f64} {y:f64}"`, `"00 00 00 04 {uid:i32} {x:f64} {y:f64}"`,
	}},
	"Java's DataOutputStream, a field at a time": {dataOutputStream(false), []string{`"00 00 00 03 {x:f64} {y:f64}"`, `"00 00 00 04 {uid:i32} {x:f64} {y:f64}"`}},
	"C structs of one size, with no list": {world{
		connect: func(p *avatar) {
			p.send(pack(le, int32(0), int32(0), f32(0), f32(0)))
			p.sentTo(pack(le, int32(1), int32(p.id), f32(0), f32(0)))
		},
		frame: relay((*avatar).send, (*avatar).sentTo,
			func(p *avatar) []byte { return pack(le, int32(2), int32(p.id), f32(p.x), f32(p.z)) },
			func(p *avatar) []byte { return pack(le, int32(2), int32(p.id), f32(p.x), f32(p.z)) }),
	}, []string{
		`server: "01 00 00 00 {uid:i32} `, `client: "02 00 00 00 {uid:i32} {x:f32} {y:f32}"`, `server: "02 00 00 00 {uid:i32} {x:f32} {y:f32}"`,
	}},
	"BinaryWriter's strings in a list, and fixed point": {world{
		connect: func(p *avatar) {
			p.send(pack(le, byte(0), prefixed[uint8](le, p.name)))
			p.sentTo(pack(le, byte(0), true))
		},
		frame: func(p *avatar) { p.send(pack(le, byte(1), f32(p.x), f32(1), f32(p.z))) },
		tick: toAll((*avatar).sentTo, func(players []*avatar) []byte {
			return pack(le, byte(5), int32(len(players)), joinEach(players, "", func(p *avatar) []byte {
				return pack(le, prefixed[uint8](le, p.name), int16(math.Round(p.x*100)), int16(100), int16(math.Round(p.z*100)))
			}))
		}),
	}, []string{
		`"01 {x:f32} {y:f32} {z:f32}"`, `"05 {repeat count=u32}{name:text len=u8} {x:i16 steps=100} {y:i16 steps=100} {z:i16 steps=100}{end}"`,
	}},
	"a DataView over WebSocket, with entries to the end": {world{
		size:    50,
		connect: func(p *avatar) { p.upgrade("/"); p.told(frame(2, false, pack(le, byte(0), uint32(p.id)))) },
		frame: func(p *avatar) {
			p.write(frame(2, true, pack(le, byte(1), f32(p.x), f32(p.z), f32(math.Mod(p.heading, 2*math.Pi)))))
		},
		tick: toAll((*avatar).told, func(players []*avatar) []byte {
			return frame(2, false, pack(le, byte(2), joinEach(players, "", func(p *avatar) []byte { return pack(le, uint32(p.id), f32(p.x), f32(p.z)) })))
		}),
	}, []string{
		"kind: websocket", `"00 {uid:i32}"`, `"01 {x:f32} {y:f32} {update_3:f32}"`, `"02 {repeat}{uid:i32} {x:f32} {y:f32}{end}"`,
	}},
	"TCP with a tag before the length": {world{
		connect: func(p *avatar) {
			p.open()
			p.write(pack(be, byte(1), prefixed[uint16](be, p.name)))
			p.told(pack(be, byte(1), prefixed[uint16](be, byte(p.id))))
		},
		frame: relay((*avatar).write, (*avatar).told,
			func(p *avatar) []byte { return pack(be, byte(2), prefixed[uint16](be, f32(p.x), f32(p.z))) },
			func(p *avatar) []byte { return pack(be, byte(2), prefixed[uint16](be, byte(p.id), f32(p.x), f32(p.z))) }),
	}, []string{
		"transport: tcp", `"02 {length:u16be of=rest} {x:f32} {y:f32}"`, `"02 {length:u16be of=rest} {uid:u8} {x:f32} {y:f32}"`,
	}},
	"Node's ws, with a map of players, bullets and pings": {world{
		size: 40,
		connect: func(p *avatar) {
			p.upgrade("/game?v=2")
			p.hear(`{"type":"init","id":"%s"}`, p.socketID())
			p.say(`{"type":"join","name":"%s"}`, p.name)
		},
		frame: func(p *avatar) {
			p.say(`{"type":"move","x":%v,"y":%v}`, p.x, p.z)
			if p.age%17 == 9 || p.age%31 == 5 {
				p.say(`{"type":"shoot","x":%v,"y":%v,"angle":%.2f}`, p.x, p.z, p.heading)
			}
			if p.ticks%30 == 25 {
				p.hear(`{"type":"ping","n":%d}`, 7*p.ticks)
				p.say(`{"type":"pong","n":%d}`, 7*p.ticks)
			}
		},
		tick: func(players []*avatar) {
			for _, p := range players {
				p.hear(`{"type":"state","players":{%s},"bullets":[%s]}`, joinEach(players, ",", stateMap), strings.TrimSuffix(strings.Repeat(`{"x":1,"y":2},`, p.ticks%3), ","))
			}
		},
	}, []string{
		`{kind: websocket, path: "/game?v=2", headers: {Origin: "http://game.example"}}`,
		`{"type":"init","id":"{uid:text}"}`,
		`{"type":"state","players":{{repeat}"{uid:text}":{"x":{x},"y":{y},`,
		`{"type":"shoot","x":{x},"y":{y},`,
		"{send: SHOOT, every: 540ms}",
		"{when: PING, send: PONG}",
		`{"type":"pong","n":{echo}}`,
	}},
	"Socket.IO, which starts by polling, with the socket's id": {world{
		size: 40,
		connect: func(p *avatar) {
			query := fmt.Sprintf("/socket.io/?EIO=4&transport=polling&sid=engine%d", p.id)
			p.request(7777, "GET /socket.io/?EIO=4&transport=polling", "", fmt.Sprintf(`0{"sid":"engine%d"}`, p.id))
			p.request(7777, "POST "+query, "40", "ok")
			p.request(7777, "GET "+query, "", fmt.Sprintf("40{\"sid\":\"%s\"}\x1e42[\"currentPlayers\",{%s}]", p.socketID(), joinEach(p.players, ",", stateMap)))
			p.request(7777, "POST "+query, fmt.Sprintf(`42["setName","%s"]`, p.name), "ok")
			p.upgrade(strings.Replace(query, "polling", "websocket", 1))
			p.say("2probe")
			p.hear("3probe")
			p.say("5")
		},
		frame: func(p *avatar) {
			p.say(`42["playerMovement",{"x":%v,"y":%v,"rotation":%v}]`, p.x, p.z, p.heading)
			for _, other := range p.others() {
				other.hear(`42["playerMoved",{"rotation":%v,"x":%v,"y":%v,"playerId":"%s","team":"red"}]`, p.heading, p.x, p.z, p.socketID())
			}
		},
	}, []string{
		"kind: socket.io", `["connect","{uid:text}"]`, `["setName","{name}"]`, `["playerMovement",{"x":{x},"y":{y},`, `"x":{x},"y":{y},"playerId":"{uid:text}"`,
	}},
	"Socket.IO with keys, an acknowledgement, and shots between": {world{
		size: 40, keys: true,
		connect: func(p *avatar) {
			p.upgrade("/socket.io/?EIO=4&transport=websocket")
			p.hear(`0{"sid":"engine"}`)
			p.say("40")
			p.hear(`40{"sid":"%s"}`, p.socketID())
			p.say(`420["join",{"name":"%s"}]`, p.name)
			p.hear(`430[{"id":"%s"}]`, p.socketID())
		},
		frame: func(p *avatar) {
			names := []string{"left", "right", "up", "down"}
			switch {
			case p.key > p.was:
				p.say(`42["key",{"name":"%s","state":"down"}]`, names[p.key])
			case p.key < p.was:
				p.say(`42["key",{"name":"%s","state":"up"}]`, names[p.was])
			case p.age%12 == 4: // what follows each press is not its release
				p.say(`42["key",{"name":"space","state":"down"}]`)
			}
		},
		tick: func(players []*avatar) {
			for _, p := range players {
				p.hear(`42["state",{%s}]`, joinEach(players, ",", stateMap))
			}
		},
	}, []string{
		`["join:ack",{"id":"{uid:text}"}]`,
		"ack: true",
		`left: {send: KEY, values: {key_name: "left", state: "down"}, release: {send: KEY, values: {key_name: "left", state: "up"}}}`,
		"once: true",
	}},
	"JSON after a length in digits":          {afterDigits("\n%08d"), []string{`length: "\n%08d"`, `{"id":{uid},"x":{x},"y":{y}}`}},
	"JSON after a length padded with spaces": {afterDigits("%-10d"), []string{`length: "%-10d"`}},
	"JSON after a length and a colon":        {afterDigits("%d:"), []string{`length: "%d:"`}},
	"Socket.IO 2, with keys, and a map that is mostly scenery": {world{
		size: 40, keys: true,
		connect: func(p *avatar) {
			p.upgrade("/socket.io/?EIO=3&transport=websocket")
			p.hear(`0{"sid":"%s"}`, p.socketID())
			p.hear("40")
		},
		frame: func(p *avatar) { p.say(`42["way",{"h":%v,"v":%v}]`, p.vx/200, p.vz/200) },
		tick: func(players []*avatar) {
			var rocks string
			for i := range 25 {
				rocks += fmt.Sprintf(`"%d":{"x":%d,"y":7,"name":"rock","color":"#000000"},`, i, 3*i)
			}
			for _, p := range players {
				p.hear(`42["state",{%s%s}]`, rocks, joinEach(players, ",", stateMap))
			}
		},
	}, []string{`["connect","{uid:text}"]`, `{repeat}"{uid:text}":{"x":{x`, `left: {send: WAY, values: {h: "-1", v: "0"}}`}},
	"Socket.IO 2, with the socket's id in a namespace": {world{
		size: 40, keys: true,
		connect: func(p *avatar) {
			p.upgrade("/socket.io/?EIO=3&transport=websocket")
			p.hear(`0{"sid":"%s"}`, p.socketID())
			p.hear("40")
			p.say("40/arena,")
			p.hear("40/arena,")
		},
		frame: func(p *avatar) { p.say(`42/arena,["way",{"h":%v,"v":%v}]`, p.vx/200, p.vz/200) },
		tick: func(players []*avatar) {
			entry := func(p *avatar) []byte { return text(`"/arena#%s":{"x":%v,"y":%v}`, p.socketID(), p.x, p.z) }
			for _, p := range players {
				p.hear(`42/arena,["state",{%s}]`, joinEach(players, ",", entry))
			}
		},
	}, []string{`namespace: "/arena"`, `["connect","{uid:text}"]`, `{repeat}"{uid:text}":{"x":{x`}},
	"a DataView with an id that is an f64, counted from 0": {world{
		size:    50,
		connect: func(p *avatar) { p.upgrade("/"); p.told(frame(2, false, pack(be, byte(1), float64(p.index)))) },
		frame: func(p *avatar) {
			move := pack(be, byte(2), float64(p.index), f32(p.x), f32(p.z))
			p.write(frame(2, true, move))
			for _, hearer := range p.players {
				hearer.told(frame(2, false, move))
			}
		},
	}, []string{`server: "01 {uid:f64}"`, `client: "02 {uid:f64} {x:f32} {y:f32}"`, `server: "02 {uid:f64} {x:f32} {y:f32}"`}},
	"keys beside a frame of animation that is passed on": {world{
		size: 40, keys: true,
		connect: greetByDatagram,
		frame:   func(p *avatar) { p.send(text("GO|%v|%v|%d", p.vx/200, p.vz/200, (p.age+9*p.index)%29)) },
		tick: toAll((*avatar).sentTo, func(players []*avatar) []byte {
			return text("ALL;%s", joinEach(players, ";", func(p *avatar) []byte { return text("%d|%.0f|%.0f|%d", p.id, p.x, p.z, (p.age-1+9*p.index)%29) }))
		}),
	}, []string{"{uid}|{x:int}|{y:int}|", "left: {send: GO"}},
	"a hello that is an update with a name": {world{
		connect: func(p *avatar) { p.send(text(`{"do":"hi","name":"%s","x":1,"y":2,"hp":9}`, p.name)) },
		frame: relay((*avatar).send, (*avatar).sentTo,
			func(p *avatar) []byte { return text(`{"do":"go","x":%.2f,"y":%.2f,"hp":9}`, p.x, p.z) },
			func(p *avatar) []byte { return text(`{"name":"%s","x":%.2f,"y":%.2f}`, p.name, p.x, p.z) }),
	}, []string{`"name":"{name}","x"`, "{send: WELCOME"}},
	"Python's JSON lines over TCP": {world{
		size:    40,
		connect: func(p *avatar) { p.open(); p.told(text(`{"your_id": %d}`+"\n", p.id)) },
		frame:   func(p *avatar) { p.write(text(`{"pos": [%.0f, %.0f]}`+"\n", p.x, p.z)) },
		tick: func(players []*avatar) {
			state := text(`{"players": [%s]}`+"\n", joinEach(players, ", ", func(p *avatar) []byte { return text("[%d, %.0f, %.0f]", p.id, p.x, p.z) }))
			for _, p := range players {
				p.told(state[:9])
				p.told(state[9:])
			}
		},
	}, []string{
		"transport: tcp", `delimiter: "\n"`, `{"pos":[{x:int},{y:int}]}`, `{"players":[{repeat}[{uid},{x:int},{y:int}]{end}]}`,
	}},
	"JSON after a length over TCP": {world{
		connect: func(p *avatar) {
			p.open()
			p.write(prefixed[int32](be, text(`{"op":1,"nick":"%s"}`, p.name)))
			p.told(prefixed[int32](be, text(`{"op":2,"id":%d}`, p.id)))
		},
		frame: relay((*avatar).write, (*avatar).told,
			func(p *avatar) []byte {
				return prefixed[int32](be, text(`{"op":3,"vel":{"x":%.2f,"y":0,"z":%.2f},"pos":{"x":%.2f,"y":0,"z":%.2f}}`, p.vx, p.vz, p.x, p.z))
			},
			func(p *avatar) []byte {
				return prefixed[int32](be, text(`{"op":4,"id":%d,"at":"(%.2f, 0.00, %.2f)"}`, p.id, p.x, p.z))
			}),
	}, []string{
		"{kind: tcp, length: u32be}", `"pos":{"x":{x},"y":{y},"z":{z}}`, `{"op":4,"id":{uid},"at":"({x}, {y}, {z})"}`,
	}},
	"pygame's text over TCP, with nothing between messages": {world{
		size:    40,
		connect: func(p *avatar) { p.open(); p.told(text("%d", p.id)) },
		frame: func(p *avatar) {
			p.write(text("%d:%.0f,%.0f", p.id, p.x, p.z))
			p.told(joinEach(p.players, ";", func(p *avatar) []byte { return text("%d:%.0f,%.0f", p.id, p.x, p.z) }))
		},
	}, []string{
		"by_read: true", `server: "{uid}"`, `"{repeat sep=;}{uid}:{x:int},{y:int}{end}"`,
	}},
	"lines over TCP": {world{
		connect: func(p *avatar) { p.open(); p.write(text("NAME %s\r\n", p.name)); p.told(text("WELCOME %d\r\n", p.id)) },
		frame:   func(p *avatar) { p.write(text("MOVE %.2f %.2f\r\n", p.x, p.z)) },
		tick: toAll((*avatar).told, func(players []*avatar) []byte {
			return joinEach(players, "", func(p *avatar) []byte { return text("AT %d %.2f %.2f\r\n", p.id, p.x, p.z) })
		}),
	}, []string{`delimiter: "\r\n"`, `"MOVE {x} {y}"`, `"AT {uid} {x} {y}"`}},
	"text after a length, as Godot's": {behind(func(body []byte) []byte { return prefixed[int32](le, body) }), []string{
		`"{length:u32le of=rest} {text}JOIN|{name}{end}"`, `"{length:u32le of=rest} {text}POS|{uid}|{x}|{y}|{z}{end}"`,
	}},
	"text after four ff, as Quake's": {behind(func(body []byte) []byte { return pack(le, int32(-1), body) }), []string{`"ff ff ff ff {text}POS|{uid}|{x}|{y}|{z}{end}"`}},
	"text in a buffer that holds what was there before": {behind(func(body []byte) []byte {
		return append(append(body, 0), "POS|13|-8.26|1.00|-7.65\x00#################"[len(body)+1:]...)
	}), []string{`server: "POS|{uid}|{x}|{y}|{z}"`, "it leaks other players' data"}},
	"a fall from where players appear": {relayed(func(p *avatar) []byte {
		return text("POS|%d|%.2f|%.2f|%.2f", p.id, p.x, max(0.5, 30-0.05*float64(p.age*p.age)), p.z)
	}), []string{"axes: unity", `client: "POS|{uid}|{x}|{y}|{z}"`}},
	"a velocity after the position": {relayed(func(p *avatar) []byte { return text("[%d,%.2f,%.2f,%.2f,%.2f]", p.id, p.x, p.z, p.vx, p.vz) }), []string{"axes: plane", "[{uid},{x},{y},{update_4:float},{update_5:float}]"}},
	"Unity's vectors with decimal commas": {relayed(func(p *avatar) []byte {
		return []byte(strings.ReplaceAll(fmt.Sprintf("POS|%d|(%.2f, 1.00, %.2f)", p.id, p.x-10, p.z-10), ".", ","))
	}), []string{`client: "POS|{uid}|({x}, {y}, {z})"`}},
	"one message as three writers of JSON spell it": {relayed(func(p *avatar) []byte {
		return text([]string{`{"t":"pos","id":%d,"x":%.2f,"y":%.2f}`, `{"t": "pos", "y": %.2[3]f, "id": %[1]d, "x": %.2f}`, `{"t":"pos","id":%d,"hat":"red","x":%.2f,"y":%.2f}`}[p.index], p.id, p.x, p.z)
	}), []string{
		`client: '{json}{"t":"pos","id":{uid},"x":{x},"y":{y}}{end}'`, `server: '{json}{"t":"pos","id":{uid},"x":{x},"y":{y}}{end}'`,
	}},
	"Pong, with a session's id beside the one axis": {world{
		size: 40, players: 2,
		connect: func(p *avatar) { p.send(text("JOIN")); p.sentTo(text("GAME;48151623;%d", p.id)) },
		frame: relay((*avatar).send, (*avatar).sentTo,
			func(p *avatar) []byte { return text("PADDLE;48151623;%.0f", p.z) }, func(p *avatar) []byte { return text("PADDLE;%d;%.0f", p.id, p.z) }),
	}, []string{
		`"GAME;{token};{uid}"`, `"PADDLE;{token};{x:int}"`, `"PADDLE;{uid};{x:int}"`, "positions are whole numbers",
	}},
	"a player's own id, first in a list": {world{
		connect: func(p *avatar) {
			p.send(text("HELLO"))
			p.sentTo(text("PLAYERS|%s", joinEach(append([]*avatar{p}, p.others()...), "|", func(p *avatar) []byte { return text("%d,%s", 100+p.id, p.name) })))
		},
		frame: relay((*avatar).send, (*avatar).sentTo,
			func(p *avatar) []byte { return text("AT|%.2f|%.2f", p.x, p.z) }, func(p *avatar) []byte { return text("AT|%d|%.2f|%.2f", 100+p.id, p.x, p.z) }),
	}, []string{`"PLAYERS|{repeat sep=|}{uid},{welcome_2}{end}"`, `"AT|{uid}|{x}|{y}"`}},
	"a login over TCP, and then a UDP port for each client": {world{
		connect: func(p *avatar) {
			p.open()
			p.write(text("LOGIN %s\n", p.name))
			p.told(text("OK %d %d\n", p.id, seatOf(p).Port()))
		},
		frame: relay(func(p *avatar, b []byte) { p.UDP(datagramsOf(p), seatOf(p), string(b)) }, func(p *avatar, b []byte) { p.UDP(seatOf(p), datagramsOf(p), string(b)) },
			func(p *avatar) []byte { return text("AT %.2f %.2f\n", p.x, p.z) }, func(p *avatar) []byte { return text("AT %d %.2f %.2f\n", p.id, p.x, p.z) }),
	}, []string{"transport: [tcp, udp]", `"OK {uid} {game_port:int}"`, `port: "{game_port}"`}},
	"LÖVE's ENet": {world{
		size: 40,
		connect: func(p *avatar) {
			settings := []uint32{1400, 65536, 2, 0, 0, 5000, 2, 2, uint32(77 + p.id)}
			p.send(pack(be, uint16(0x8fff), uint16(0), byte(0x82), byte(255), uint16(1), uint16(0), byte(255), byte(255), settings, uint32(0)))
			p.sentTo(pack(be, uint16(0x8000), uint16(0), byte(0x83), byte(255), uint16(1), uint16(p.index), byte(0), byte(0), settings))
			p.sentTo(pack(be, uint16(0x8000), uint16(0), byte(0x86), byte(0), uint16(1), prefixed[uint16](be, text("id %d", p.id))))
		},
		frame: func(p *avatar) {
			p.send(pack(be, uint16(p.index), byte(7), byte(1), uint16(0), uint16(p.age+1), prefixed[uint16](be, text("move %.1f %.1f", p.x, p.z))))
			for _, other := range p.others() {
				other.sentTo(pack(be, uint16(0), byte(7), byte(1), uint16(0), uint16(3*p.ticks+p.id), prefixed[uint16](be, text("at %d %.1f %.1f", p.id, p.x, p.z))))
			}
		},
	}, []string{
		"{kind: enet, channels: 2}", "\"id {uid}\"\n    reliable: true", "\"at {uid} {x} {y}\"\n    channel: 1",
	}},
}

func seatOf(p *avatar) netip.AddrPort {
	return netip.AddrPortFrom(p.server.Addr(), uint16(41000+13*p.id))
}
func datagramsOf(p *avatar) netip.AddrPort {
	return netip.AddrPortFrom(p.address.Addr(), uint16(33000+p.id))
}

func TestLearnsGamesAsTheyAreWritten(t *testing.T) {
	for name, test := range worlds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			learned, _ := learnFrom(t, test.capture(), capture.LearnConfig{})
			for _, want := range test.want {
				assert.Contains(t, string(learned.Dialect), want)
			}
			assert.Equal(t, []any{capture.Yes, capture.Yes}, []any{learned.Join.Verdict, learned.Movement.Verdict}, "%s", learned.Dialect)
			assert.Equal(t, learned.Messages, learned.Decoded)
			assert.Equal(t, cmp.Or(test.players, 3), learned.Clients)
			assert.Empty(t, learned.LeftOut)
			for _, row := range learned.Traffic {
				assert.True(t, row.Alike || row.Message == "KEY", "%+v", row) // bots press keys at their own pace
			}
		})
	}
}
