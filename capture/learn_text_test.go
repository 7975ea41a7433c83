package capture_test

import (
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/scrimwire/scrimwire/capture"
)

// textGame is a game of text as hobbyists write it. Its texts have <name> for a player's values: see avatar.fill.
type textGame struct {
	// The client says hello, and the server its greeting. Either may be "".
	hello, greeting, update string
	// relay goes to the others after an update. list answers it, with an entry for each player in place of <all>.
	relay, list, entry, sep string
	// frame writes a message to a TCP stream. If it is nil, messages are datagrams.
	frame func(text string) []byte
	// With crowded, now and then two messages of one sender share a segment.
	// With apart too, those of clients never do.
	crowded, apart bool
	names          []string
	want           []string
	// doubted says that the capture can't show whether bots join.
	doubted bool
}

func bare(text string) []byte     { return []byte(text) }
func asLine(text string) []byte   { return []byte(text + "\n") }
func writeUTF(text string) []byte { return prefixed[uint16](be, text) }

func (p *avatar) fill(text string) string {
	return strings.NewReplacer(
		"<id>", fmt.Sprint(p.id), "<name>", p.name, "<x>", fmt.Sprint(p.x), "<y>", fmt.Sprint(p.z),
		"<X>", fmt.Sprintf("%.0f", p.x), "<Y>", fmt.Sprintf("%.0f", p.z),
		"<True>", []string{"True", "False"}[p.age/30%2], "<None>", []string{"None", "'sword'", "None", "7"}[p.age/20%4],
		"<doing>", []string{"standing still", "running", "in the air"}[p.age/25%3],
		"<rgb>", []string{"255, 0, 0", "12, 200, 31", "0, 0, 255"}[p.index], "<hex>", []string{"#ff0000", "#12c81f", "#000099"}[p.index],
		"<peer>", fmt.Sprintf("('%s', %d)", p.address.Addr(), p.address.Port()), "<token>", fmt.Sprint("token-", 551018+7919*p.index),
		"<shots>", string(joinEach(p.players[:p.age/10%(len(p.players)+1)], ", ", func(o *avatar) []byte { return fmt.Appendf(nil, "(%d, %d)", 9*p.age%500, 40*o.id) })),
		"<count>", fmt.Sprint(len(p.players)),
	).Replace(text)
}

func (g textGame) capture() []byte {
	held, sent := map[string][]byte{}, 0
	put := func(p *avatar, up bool, text string) {
		datagram, stream := p.sentTo, p.told
		if up {
			datagram, stream = p.send, p.write
		}
		sender := fmt.Sprint(p.id, up)
		sent++
		switch {
		case text == "":
		case g.frame == nil:
			datagram([]byte(text))
		case g.crowded && (!up || !g.apart) && p.age > 2 && sent%7 == 0:
			held[sender] = append(held[sender], g.frame(text)...)
		default:
			stream(append(held[sender], g.frame(text)...))
			delete(held, sender)
		}
	}
	return world{
		size: 40,
		connect: func(p *avatar) {
			if g.names != nil {
				p.name = g.names[p.index]
			}
			if g.frame != nil {
				p.open()
			}
			put(p, true, p.fill(g.hello))
			put(p, false, p.fill(g.greeting))
		},
		frame: func(p *avatar) {
			put(p, true, p.fill(g.update))
			for _, other := range p.others() {
				put(other, false, p.fill(g.relay))
			}
			all := joinEach(p.players, g.sep, func(o *avatar) []byte { return []byte(o.fill(g.entry)) })
			put(p, false, strings.Replace(p.fill(g.list), "<all>", string(all), 1))
		},
	}.capture()
}

var spaced = []string{"Ann Lee", "bart", "Cleo the 3rd"}

var textGames = map[string]textGame{
	"Python's dict of dicts": {
		hello: "<name>", greeting: "<id>", update: "{'x': <x>, 'y': <y>, 'alive': <True>, 'item': <None>}",
		list: "{<all>}", entry: "<id>: {'x': <x>, 'y': <y>, 'alive': <True>, 'item': <None>, 'name': '<name>', 'color': (<rgb>)}", sep: ", ", frame: bare,
		want: []string{`{repeat}"{uid}":{"x":{x},"y":{y},`, `{{'x': {x}, 'y': {y}, 'alive': {alive_2}, 'item': 'sword'}}`},
	},
	"Python's dict, with tuples for keys": {
		update: "[<X>, <Y>]",
		list:   "{<all>}", entry: "<peer>: [<X>, <Y>]", sep: ", ",
		want: []string{`{repeat}"{player}":[{x:int},{y:int}]{end}`},
	},
	"Python's lists within a list": {
		greeting: "<id>", update: "{'id': <id>, 'pos': (<X>, <Y>), 'shots': [<shots>]}",
		list: "[<all>]", entry: "{'id': <id>, 'pos': (<X>, <Y>), 'shots': [<shots>]}", sep: ", ", frame: asLine,
		want: []string{`[{repeat}{"id":{uid},"pos":[{x:int},{y:int}],"shots":{`},
	},
	"Python's two lists, the players last": {
		greeting: "<id>", update: "<X>,<Y>",
		list: "{'shots': [<shots>], 'players': {<all>}}", entry: "<id>: (<X>, <Y>)", sep: ", ", frame: bare,
		want: []string{`"players":{{repeat}"{uid}":[{x:int},{y:int}]{end}}`},
	},
	"names with spaces, in a list": {
		names: spaced, hello: "JOIN|<name>", greeting: "OK|<id>", update: "POS|<X>|<Y>",
		list: "STATE|<all>", entry: "<id>,<name>,<X>,<Y>", sep: ";", frame: asLine,
		want: []string{`"JOIN|{name}"`, `STATE|{repeat sep=;}{uid},{name},{x:int},{y:int}{end}`},
	},
	"names with spaces, and no tag": {
		names: spaced, update: "<name>:<X>:<Y>",
		relay: "<name>:<X>:<Y>",
		want:  []string{`client: "{name}:{x:int}:{y:int}"`, `server: "{name}:{x:int}:{y:int}"`},
	},
	"a state in several words": {
		hello: "hello", greeting: "id=<id>", update: "id=<id>;state=<doing>;x=<x>;y=<y>",
		relay: "id=<id>;state=<doing>;x=<x>;y=<y>",
		want:  []string{`client: "id={uid};state={state};x={x};y={y}"`},
	},
	"a name in text that is a key in JSON": {
		hello: "JOIN <name>", update: "MOVE <X> <Y>",
		list: "{<all>}", entry: `"<name>": [<X>, <Y>]`, sep: ", ",
		want: []string{`{repeat}"{name}":[{x:int},{y:int}]{end}`},
	},
	"tagged texts that run together": {
		greeting: "ID <id>", update: "MOVE <X> <Y>",
		relay: "PLAYER <id> <X> <Y>", frame: bare, crowded: true,
		want: []string{`"MOVE {x:int} {y:int}"`, `"PLAYER {uid} {x:int} {y:int}"`},
	},
	"texts that run together, with a sign before each": {
		greeting: "#I<id>", update: "#P<X>,<Y>",
		relay: "#P<id>,<X>,<Y>", frame: bare, crowded: true,
		want: []string{`"#I{uid}"`, `"#P{uid},{x:int},{y:int}"`},
	},
	"JSON that runs together, after a bare id": {
		hello: "<name>", greeting: "<id>", update: `{"x": <X>, "y": <Y>}`,
		relay: `{"id": <id>, "x": <X>, "y": <Y>}`, frame: bare, crowded: true,
		want: []string{`server: "{uid}"`, `{"id":{uid},"x":{x:int},"y":{y:int}}`},
	},
	"a line end from the server alone": {
		hello: "<name>", greeting: "<id>\n", update: "<X>,<Y>",
		relay: "<id>:<X>,<Y>\n", frame: bare, apart: true, crowded: true,
		want: []string{`by_read: true, take_turns: true`, `client: "{x:int},{y:int}"`, `"{uid}:{x:int},{y:int}"`},
	},
	"a length in 64 bytes": {
		hello: "<name>", greeting: "<id>", update: "<X>,<Y>",
		list: "<all>", entry: "<id>,<X>,<Y>", sep: ";", crowded: true, frame: func(s string) []byte { return text("%-64d%s", len(s), s) },
		want: []string{`length: "%-64d"`, `{repeat sep=;}{uid},{x:int},{y:int}{end}`},
	},
	"Java's writeUTF": {
		hello: "<name>", greeting: "<id>", update: "pos <X> <Y>",
		relay: "pos <id> <X> <Y>", frame: writeUTF, crowded: true,
		want: []string{`length: u16be`, `"pos {uid} {x:int} {y:int}"`},
	},
	"C's whole buffers, with leftovers": {
		hello: "JOIN <name>", greeting: "ID <id>", update: "POS <X> <Y>",
		list: "<all>", entry: "<id> <X> <Y>;", crowded: true, frame: func(s string) []byte { return text("%s\x00%s", s, strings.Repeat("7\x01", 128))[:256] },
		want: []string{`"{text len=256}POS {x:int} {y:int}{end}"`, `{repeat sep=;}{uid} {x:int} {y:int}{end}`},
	},
	"a colour in hex": {
		hello: "join,<name>,<hex>", greeting: "welcome,<id>", update: "move,<id>,<X>,<Y>",
		list: "players,<all>", entry: "<id>,<hex>,<X>,<Y>", sep: ",", doubted: true,
		want: []string{`players,{repeat sep=,}{uid},{token},{x:int},{y:int}{end}`, `"#ff0000"`},
	},
	"a name glued to a word and to a number": {
		hello: "Ping<name>,0", greeting: "Pong1", update: "02<name>,1,<X>,<Y>",
		relay: "02<name>,1,<X>,<Y>",
		want:  []string{`"Ping{name},`, `"02{name},`},
	},
	"a token that the client makes up": {
		hello: `{"type":0,"token":"<token>"}`, greeting: "ok", update: `{"type":2,"token":"<token>","x":<X>,"y":<Y>}`,
		relay: `{"playerId":<id>,"x":<X>,"y":<Y>}`, doubted: true,
		want: []string{`{"type":0,"token":"{name}"}`, `{"type":2,"token":"{name}",`},
	},
	"dashes and underscores": {
		hello: "join-<name>", greeting: "id-<id>", update: "move-<id>-<X>-<Y>",
		list: "<all>", entry: "<id>-<X>-<Y>", sep: "_",
		want: []string{`"{repeat sep=_}{uid}-{x:int}-{y:int}{end}"`},
	},
	"only letters between numbers": {
		hello: "hi", greeting: "<id>", update: "p<id>x<X>y<Y>",
		relay: "p<id>x<X>y<Y>",
		want:  []string{`"p{uid}x{x:int}y{y:int}"`},
	},
	"a second list, which may be empty": {
		greeting: "<id>", update: "<X>,<Y>",
		list: "<all>#<shots>", entry: "<id>,<X>,<Y>", sep: ";", frame: asLine,
		want: []string{`"{repeat sep=;}{uid},{x:int},{y:int}{end}#{rest?}"`},
	},
	"a count, and then only numbers": {
		greeting: "<id>", update: "<X> <Y>",
		list: "<count> <all>", entry: "<X> <Y>", sep: " ", frame: asLine,
		want: []string{`{repeat sep= }{x:int} {y:int}{end}`},
	},
}

func TestLearnsTextAsItIsWritten(t *testing.T) {
	for name, game := range textGames {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			learned, _ := learnFrom(t, game.capture(), capture.LearnConfig{})
			for _, want := range game.want {
				assert.Contains(t, string(learned.Dialect), want)
			}
			join := capture.Yes
			if game.doubted {
				join = capture.NotShown
			}
			assert.Equal(t, []any{join, capture.Yes}, []any{learned.Join.Verdict, learned.Movement.Verdict}, "%s", learned.Dialect)
			assert.Equal(t, learned.Messages, learned.Decoded, "%s", learned.Dialect)
			assert.NotContains(t, string(learned.Dialect), "551018", "a token")
		})
	}
}

func TestPlayersWithNoSocketAreToldApartByNameAndNotByHeight(t *testing.T) {
	w := world{size: 40, connect: func(*avatar) {}, frame: func(p *avatar) {
		p.address = netip.AddrPortFrom(p.address.Addr(), uint16(40000+3*p.age+p.index))
		p.send(text("%.1f;%d;%s", p.x, 10*(p.age%9), p.name))
		p.sentTo(joinEach(p.players, "|", func(o *avatar) []byte { return text("%s,%.1f,%d", o.name, o.x, 10*(o.age%9)) }))
	}}
	learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
	assert.Equal(t, 3, learned.Clients)
	assert.Contains(t, string(learned.Dialect), `;{name}"`)
}

func TestAPlayerIsCreatedWithTheFieldsOfAnUpdate(t *testing.T) {
	update := func(p *avatar) []byte {
		return text(`{"do":%d,"id":%d,"x":%.2f,"y":%.2f}`, min(p.age, 1), p.id, p.x, p.z)
	}
	learned, dialect := learnFrom(t, relayed(update).capture(), capture.LearnConfig{})
	assert.Contains(t, strings.Join(script(dialect), "\n"), `join {json}{"do":0,"id":{uid},"x":{x},"y":{y}}{end} =>`)
	assert.Contains(t, string(learned.Dialect), `client: '{json}{"do":1,"id":{uid},"x":{x},"y":{y}}{end}'`)
}

// The client says each key's press and release in a numbered queue, along with the event before it.
func TestKeysInAQueueOfEvents(t *testing.T) {
	queues := map[int][]string{}
	w := world{keys: true, size: 40, connect: greetByDatagram, frame: func(p *avatar) {
		if p.key == p.was {
			return
		}
		kind, key := "down", p.key
		if key < 0 {
			kind, key = "up", p.was
		}
		queues[p.id] = append(queues[p.id], fmt.Sprintf(`{"type":%q,"key":"%c","n":%d}`, kind, "adws"[key], len(queues[p.id])))
		queue := queues[p.id]
		p.send(text(`{"events":[%s]}`, strings.Join(queue[max(0, len(queue)-2):], ",")))
	}, tick: toAll((*avatar).sentTo, func(players []*avatar) []byte { return append([]byte("ALL "), joinEach(players, " ", position)...) })}
	learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
	for _, want := range []string{`[{repeat}{"type":"{type}","key":"{key}","n":{seq}}{end}]`, `values: {type: "up", key: "a"}}`, "once: true"} {
		assert.Contains(t, string(learned.Dialect), want)
	}
	assert.Equal(t, learned.Messages, learned.Decoded)
}

func TestPositionsThatFollowKeysGoToThePlayerAndLessOftenToAll(t *testing.T) {
	entry := func(p *avatar) []byte { return text(`{"id":%d,"x":%.2f,"y":%.2f}`, p.id, p.x, p.z) }
	w := world{keys: true, connect: greetByDatagram, frame: func(p *avatar) {
		p.send(text("KEY|%c", "-adws"[p.key+1]))
		p.sentTo(entry(p))
		if p.age%3 == 0 {
			p.sentTo(text(`{"all":[%s]}`, joinEach(p.players, ",", entry)))
		}
	}}
	learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
	assert.Contains(t, string(learned.Dialect), `{"all":[{repeat}{"id":{uid},"x":{x},"y":{y}}{end}]}`)
	assert.Equal(t, capture.Yes, learned.Movement.Verdict, "%s", learned.Dialect)
}

func TestAnAngleThatIsPassedOnIsNotClaimedForThePosition(t *testing.T) {
	w := world{connect: greetByDatagram, frame: func(p *avatar) {
		angle := 180 + 90*math.Sin(float64(p.age)/9+float64(p.id))
		p.send(text("R:%.0f", angle))
		for _, hearer := range p.players {
			hearer.sentTo(text("R:%d=%.0f", p.id, angle))
			hearer.sentTo(position(p))
		}
	}}
	learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
	assert.NotEqual(t, capture.Yes, learned.Movement.Verdict, "%s", learned.Dialect)
	assert.Contains(t, strings.Join(learned.Checks, "\n"), "{x} may be an angle")
}
