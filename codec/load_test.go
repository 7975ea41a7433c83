package codec_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec"
)

func TestMistakesNameTheirPlaceAndCause(t *testing.T) {
	const ping = "messages: {PING: \"P;{nonce}\", NEWS: {server: \"N\"}}\n"
	for text, want := range map[string]string{
		"mesages: {}":                                             `2:1: unknown key "mesages"; did you mean "messages"?`,
		"name: a":                                                 `1:1: the file needs "messages"`,
		"messages: {}":                                            "2:11: messages: there are none",
		"axes: unrael\n" + ping:                                   `2:7: axes: unknown value "unrael"; did you mean "unreal"?`,
		"port: 70000\n" + ping:                                    "2:7: port: 70000 is not from 1 to 65535",
		"scale: 0\n" + ping:                                       "2:8: scale: 0 is not above 0",
		"encoding: binary\n" + ping:                               "2:11: encoding: for a binary protocol, set",
		"delimiter: '\\n'\n" + ping:                               "2:12: delimiter: only double quotes",
		"delimiter: ';'\n" + ping:                                 `3:18: PING: it holds ";", which is the delimiter`,
		"bounds: [[0, 0]]\n" + ping:                               "2:9: bounds: expected two corners",
		"bounds: [[1, 1], [1, 1]]\n" + ping:                       "2:9: bounds: the corners are the same point",
		"enums: {a: [x, x]}\n" + ping:                             "2:16: enum a: x repeats an earlier value",
		"enums: {int: [x]}\n" + ping:                              `2:9: enum "int" has the name of a built-in type`,
		ping + "values: {nonse: 1}":                               `3:10: unknown key "nonse"; did you mean "nonce"?`,
		ping + "values: {nonce: many}":                            `3:17: values: PING field nonce: "many" is not a number`,
		ping + "join: [{send: PONG}]":                             `3:15: send: unknown value "PONG"; did you mean "PING"?`,
		ping + "join: [{send: NEWS}]":                             `3:15: NEWS has no "client" template`,
		ping + "join: [{retries: 1}]":                             `3:8: join: a step needs "send", "expect" or both`,
		ping + "join: [{send: PING, port: 0}]":                    "3:27: port: 0 is not from 1 to 65535",
		ping + "join: [{expect: NEWS, port: 7}]":                  `3:29: port: the step has no "send"`,
		ping + "reply_port: 7001":                                 `3:13: reply_port: unknown value "7001"`,
		ping + "client_port: mine":                                `3:14: client_port: unknown value "mine"`,
		ping + "client_port: [7, 70000]":                          "3:18: client_port: 70000 is not from 1 to 65535",
		ping + "keys: {once: true}":                               `3:7: keys: it needs "left" and "right"`,
		ping + "keys: {forward: {send: PING}, keeps_going: true}": `3:44: keeps_going: it is for keys that set a direction`,
		ping + "keys: {forward: {send: PING}, up: {send: PING}, down: {send: PING}}":           `3:7: keys: a player goes left, right, up and down, or it turns`,
		ping + "keys: {up: {send: PING}}":                                                      `3:7: keys needs "down"`,
		ping + "keys: {rest: {send: PING, values: {nonse: 1}}}":                                `3:36: values: unknown value "nonse"; did you mean "nonce"?`,
		ping + "keys: {rest: {send: PING, values: {nonce: x}}}":                                `3:43: values: PING field nonce: "x" is not a number`,
		ping + "signing: {key: k}":                                                             `3:10: signing: no message has "signs"`,
		`messages: {A: {client: "a;{n};{signature}", signs: "a;{n}"}}`:                         `2:52: signs: the dialect needs "signing"`,
		`messages: {A: {client: "a;{n}", signs: "a;{n}"}}` + "\nsigning: {key: k}":             "2:40: signs: the client's A has no {signature}",
		`messages: {A: {client: "a;{n};{signature}", signs: "a;{m}"}}` + "\nsigning: {key: k}": "2:52: signs: {m} is none of the other fields",
		ping + "periodic: [{send: PING}]":                                                      `3:12: periodic needs "every"`,
		ping + "periodic: [{send: PING, every: 50}]":                                           "3:32: every: expected a time with its unit",

		`messages: {UPDATE: "U;{x};{z}"}`:                    `2:20: UPDATE has {x} and {z} but no {y}; for a 2D game, set "axes: plane"`,
		`messages: {UPDATE: {client: "U;{dx};{dy}"}}`:        `2:29: UPDATE has {dx} and {dy} but no {dz}; for a 2D game, set "axes: plane"`,
		`messages: {UPDATE: {client: "U;{dz}"}}`:             "2:29: UPDATE has only part of a step; it needs {dx} and {dz}",
		`messages: {UPDATE: {client: "U;{dx:text};{dz}"}}`:   "2:29: UPDATE {dx} is a step, and must be an int or a float",
		`messages: {LINK: "L;{token}"}`:                      "2:18: LINK is the link layer's header and needs {token:int}",
		`messages: {A: "a", a: "b"}`:                         `2:20: "a" stands twice`,
		`messages: {A: {reliable: true}}`:                    "2:12: A has no template",
		`messages: {A: {client: a, error: true}}`:            "2:34: A: an error is something that the server says",
		`messages: {A: {uid}}`:                               `2:16: unknown key "uid"`,
		`messages: {A: "a{x}{y}"}`:                           "2:15: A: nothing tells where {x} ends",
		`messages: {A: "{name}"}`:                            "2:15: A: a template needs some literal text",
		`messages: {A: "a{x"}`:                               `2:15: A: a "{" is never closed`,
		`messages: {A: "a}"}`:                                `2:15: A: a "}" closes nothing`,
		`messages: {A: "a{x y}"}`:                            "2:15: A: {x y} is no field",
		`messages: {A: "a{n:integer}"}`:                      "2:15: A: {n:integer}: unknown type",
		`messages: {A: "a{x:text}"}`:                         "2:15: A: {x} must be a number",
		`messages: {A: "a{x?};{y}"}`:                         "2:15: A: {x?} may be missing only at the end",
		`messages: {A: "a{rest};{y}"}`:                       "2:15: A: {rest} takes whatever is left",
		`messages: {A: "a{repeat}{x}"}`:                      "2:15: A: {repeat} has no {end}",
		`messages: {A: "a{repeat}{x}{end}"}`:                 "2:15: A: nothing separates the occurrences",
		`messages: {A: "a{repeat sep=;}{x}{end};{seq}"}`:     `2:15: A: ";" both separates the occurrences`,
		`messages: {A: "a{repeat},{repeat},{x}{end}{end}"}`:  "2:15: A: a {repeat} can't stand inside another",
		`messages: {A: "` + strings.Repeat("a", 4097) + `"}`: "2:15: A: the template is longer than 4096 bytes",
	} {
		_, err := parse(text)
		assert.ErrorContains(t, err, "game.yaml:"+want, text[:min(len(text), 80)])
	}
}

func TestTheMostMessages(t *testing.T) {
	text := "messages:\n"
	for i := range 1024 {
		text += fmt.Sprintf("  M%d: \"%d;{f%d}\"\n", i, i, i)
	}
	assert.Equal(t, []string{"M1023 f1023=a"}, scan(compile(t, text), codec.FromClient, "1023;a"))
	_, err := parse(text + "  Last: x")
	assert.ErrorContains(t, err, "game.yaml:1027:3: there are more than 1024 messages")
}

func TestSettingsAndTheirDefaults(t *testing.T) {
	d := load(t, "classroom")
	assert.Equal(t, []any{"classroom", 9050, codec.Unreal, 100.0, 0.01}, []any{d.Name, d.Port, d.Axes, d.Scale, d.Precision})
	assert.Equal(t, []codec.Step{
		{Send: d.Message("WELCOME"), Expect: d.Message("WELCOME"), Timeout: 5 * time.Second},
		{Send: d.Message("UID"), Expect: d.Message("UID"), Retries: 19, Timeout: 500 * time.Millisecond},
	}, d.Join)

	d = compile(t, "Bounds: [[9, 8], [-1, -2]]\nMessages: {welcome: {client: hi}, Update: \"U {X:int} {Y} {Z}\"}")
	assert.Equal(t, "game", d.Name)
	assert.Equal(t, &[2][3]float64{{-1, 0, -2}, {9, 0, 8}}, d.Bounds)
	assert.Equal(t, 1.0, d.Precision)
	require.Len(t, d.Join, 1)
	assert.Equal(t, "WELCOME", d.Join[0].Send.Name)
	assert.Equal(t, []string{"UPDATE x=1 y=2 z=3"}, scan(d, codec.FromServer, "U 1 2 3"))
}

func TestAStepOfTheHandshakeMayBeOneBareField(t *testing.T) {
	d := compile(t, `
messages: {HELLO: {client: "{name}", server: "{uid}"}, NEWS: "7;{rest}"}
join: [{send: HELLO, expect: HELLO}]`)
	assert.Equal(t, []string{"HELLO name=ann"}, scan(d, codec.FromClient, "ann"))
	assert.Equal(t, []string{"HELLO uid=7"}, scan(d, codec.FromServer, "7"))
	assert.Equal(t, []string{"NEWS rest=1"}, scan(d, codec.FromServer, "7;1"))
	assert.Contains(t, scan(d, codec.FromServer, "8;1")[0], "matches no message")
}

func TestMissingFieldsAreWrittenFromValuesOrLeftOut(t *testing.T) {
	d := compile(t, "values: {skin: a;b, team: Blue}\nmessages: {M: \"M;{uid};{skin};{team};{health?};{room?};{name?}\"}")
	record, template := d.NewRecord(), d.Messages[0].Template(codec.FromClient)
	assert.Equal(t, "M;0;a_b;1", string(template.Append(nil, record)))
	record.SetText(d.Slot("room"), []byte("r"))
	assert.Equal(t, "M;0;a_b;1;0;r", string(template.Append(nil, record)))
}

func TestAFinePrecisionAddsDecimals(t *testing.T) {
	d := compile(t, "axes: plane\nprecision: 0.0001\nmessages: {M: \"M;{x};{y:int}\"}")
	record := d.NewRecord()
	record.SetFloat(d.Slot("x"), -0.12346)
	record.SetFloat(d.Slot("y"), -2.5)
	assert.Equal(t, "M;-0.1235;-3", string(d.Messages[0].Template(codec.FromClient).Append(nil, record)))
}
