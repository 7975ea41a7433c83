package capture_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/loadgen"
)

func TestALoginOverHTTPBecomesAScript(t *testing.T) {
	w := relayed(position)
	w.connect = func(p *avatar) {
		p.request(8080, "GET /index.html", "", "<html>")
		p.request(8080, "POST /login", fmt.Sprintf(`{"user":"%s","password":"swordfish"}`, p.name), fmt.Sprintf(`{"auth":{"ticket":"%x"}}`, p.token()))
		p.send(text("JOIN|%s|%x", p.name, p.token()))
		p.sentTo(text("OK|%d", p.id))
	}
	learned, dialect := learnFrom(t, w.capture(), capture.LearnConfig{})
	js := string(learned.Script)
	assert.Contains(t, js, `{ json: { "password": bot.data["password"] ?? "unset", "user": bot.name } }`)
	assert.Contains(t, js, `bot.remember({ token: login.json["auth"]["ticket"] });`)
	assert.Contains(t, js, `await bot.request("WELCOME", {}, "WELCOME");`)
	assert.NotRegexp(t, "swordfish|daa66d2c", js+string(learned.Dialect))
	compiled, err := loadgen.ParseScript(yamlfile.File{Name: "game.js", Text: learned.Script})
	require.NoError(t, err)
	require.NoError(t, compiled.Check(dialect))
	assert.Equal(t, capture.NotShown, learned.Join.Verdict, "no replay runs a script")
	assert.Contains(t, strings.Join(learned.LeftOut, "\n"), "3 HTTP requests")
}

func TestWhatOnlyTheHostSaysBecomesAScript(t *testing.T) {
	opened, coded := relayed(position), relayed(position)
	opened.connect = func(p *avatar) {
		if p.index == 0 {
			p.send(text("CREATE|arena"))
		}
		greetByDatagram(p)
	}
	coded.connect = func(p *avatar) {
		greetByDatagram(p)
		p.send(text("%s", []string{"MAKE", "ENTER|EFL4BV", "ENTER|EFL4BV"}[p.index]))
		for _, member := range p.players { // the code comes again with each who enters
			member.sentTo(text("ROOM|EFL4BV|%d", len(p.players)))
		}
	}
	for want, w := range map[string]world{`bot.party.set("open", true);`: opened, `bot.party.set("code", room.room_code);`: coded} {
		learned, dialect := learnFrom(t, w.capture(), capture.LearnConfig{})
		assert.Contains(t, string(learned.Script), want)
		assert.Equal(t, 3, learned.RoomSize)
		compiled, err := loadgen.ParseScript(yamlfile.File{Name: "game.js", Text: learned.Script})
		require.NoError(t, err)
		require.NoError(t, compiled.Check(dialect))
	}
}

func TestNoYesIsGivenForWhatWasNotShown(t *testing.T) {
	afterTLS, lagging, ignored, late := relayed(position), relayed(position), relayed(position), relayed(position)
	afterTLS.connect = func(p *avatar) {
		p.Connect(p.address, netip.AddrPortFrom(p.server.Addr(), 8443)).Up("\x16\x03\x01\x02\x00\x01 hello")
		p.wait(time.Millisecond)
		greetByDatagram(p)
	}
	lagging.frame = relay((*avatar).send, (*avatar).sentTo, position, func(p *avatar) []byte { return text("POS|%d|%.2f|1.00|%.2f", p.id, p.x+3.3, p.z-7.1) })
	ignored.frame = relay((*avatar).send, (*avatar).sentTo, position, func(*avatar) []byte { return text("ACK") })
	seats := relayed(position)
	seats.frame, seats.together, seats.players = func(p *avatar) { p.send(position(p)) }, true, 2
	seats.tick = toAll((*avatar).sentTo, func(all []*avatar) []byte {
		return text(`{"leftX":%.2f,"leftY":1,"leftZ":%.2f,"rightX":%.2f,"rightY":1,"rightZ":%.2f}`, all[0].x, all[0].z, all[1].x, all[1].z)
	})
	clicked := relayed(position)
	targets := map[*avatar][2]float64{} // a player stands where the mouse was for half of the time, and is on its way for the rest
	clicked.frame = func(p *avatar) {
		p.send(text("MOUSE|%.2f|%.2f", p.x, p.z))
		if p.age%10 == 0 {
			targets[p] = [2]float64{p.x, p.z}
		}
	}
	clicked.tick = toAll((*avatar).sentTo, func(all []*avatar) []byte {
		return text("ALL;%s", joinEach(all, ";", func(p *avatar) []byte {
			return text("%.2f|%.2f", targets[p][0], targets[p][1]+0.37*float64(max(0, 6-p.age%10)))
		}))
	})
	late.connect, late.together = func(*avatar) {}, true
	for name, test := range map[string]struct {
		world
		join, movement capture.Answer
		says           string
	}{
		"a login that is left out":        {afterTLS, capture.Answer{Verdict: capture.NotShown}, capture.Answer{Verdict: capture.Yes}, "Left out: TLS port 8443"},
		"positions that the server moves": {lagging, capture.Answer{Verdict: capture.Yes}, capture.Answer{Verdict: capture.No}, "Is movement measured? No"},
		"positions that go nowhere":       {ignored, capture.Answer{Verdict: capture.Yes}, capture.Answer{Verdict: capture.No}, "passes positions on"},
		"a field for each seat":           {seats, capture.Answer{Verdict: capture.Yes}, capture.Answer{Verdict: capture.No}, "only one player"},
		"a click to move":                 {clicked, capture.Answer{Verdict: capture.Yes}, capture.Answer{Verdict: capture.No}, "Is movement measured? No"},
		"a capture that starts late":      {late, capture.Answer{Verdict: capture.NotShown}, capture.Answer{Verdict: capture.Yes}, "shows no handshake"},
	} {
		learned, _ := learnFrom(t, test.capture(), capture.LearnConfig{})
		assert.Equal(t, []any{test.join.Verdict, test.movement.Verdict}, []any{learned.Join.Verdict, learned.Movement.Verdict}, "%s: %s", name, learned.Dialect)
		assert.Contains(t, string(learned.Dialect), test.says, name)
	}
}

func TestTheWidestLengthThatFitsIsTaken(t *testing.T) {
	for want, framed := range map[string]func(binary.ByteOrder, ...any) []byte{"u8": prefixed[uint8], "u16be": prefixed[uint16], "u32be": prefixed[int32]} {
		w := relayed(position)
		w.connect = func(p *avatar) { // each side's messages have one size
			p.open()
			p.write(framed(be, text(`{"kind":0}`)))
			p.told(framed(be, text(`{"kind":1,"id":%d}`, p.id)))
		}
		learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
		assert.Contains(t, string(learned.Dialect), "{kind: tcp, length: "+want+"}")
		assert.Equal(t, capture.Yes, learned.Join.Verdict, "%s", learned.Dialect)
	}
}

func TestOneLocalPortForTCPAndUDPIsLearned(t *testing.T) {
	for _, sharers := range []int{3, 1} {
		w := relayed(position)
		w.connect = func(p *avatar) {
			if p.index < sharers {
				p.tcp = p.Connect(p.address, p.server)
			} else {
				p.open()
			}
			p.write(text("JOIN|%s\n", p.name))
			p.told(text("OK|%d\n", p.id))
		}
		learned, dialect := learnFrom(t, w.capture(), capture.LearnConfig{})
		assert.Equal(t, capture.Yes, learned.Join.Verdict, "%s", learned.Dialect)
		assert.Equal(t, sharers == 3, dialect.Connections[0].SharesPort)
	}
}

func TestAComputedAnswerToAChallengeGetsNoYes(t *testing.T) {
	for name, test := range map[string]struct{ hello, challenge, answer []byte }{
		"under a key":          {text(`{"t":"hi"}`), text(`{"t":"prove","n":%%d}`), text(`{"t":"proof","n":%%d}`)},
		"in the hello's place": {text("HI|0"), text("PROVE|%%d"), text("HI|%%d")},
		"in binary":            {hello: []byte{7}},
	} {
		w := relayed(position)
		w.connect = func(p *avatar) {
			salt := 40 + 17*p.id
			challenge, answer := text(string(test.challenge), salt), text(string(test.answer), salt^0x15)
			if test.challenge == nil {
				challenge, answer = pack(le, byte(8), int32(1000*salt)), pack(le, byte(9), int32(1000*salt^0x15))
			}
			p.send(test.hello)
			p.sentTo(challenge)
			p.send(answer)
			p.sentTo(text("OK|%d", p.id))
		}
		learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
		assert.Equal(t, capture.NotShown, learned.Join.Verdict, "%s: %s", name, learned.Dialect)
		assert.Contains(t, strings.Join(learned.Checks, "\n"), "the answer to a challenge", name)
	}
}

func TestDecimalCommasAmongCommasAreNotRead(t *testing.T) {
	learned, _ := learnFrom(t, relayed(func(p *avatar) []byte {
		return bytes.ReplaceAll(text("POS,%d,%.2f,1.00,%.2f", p.id, p.x, p.z), []byte("."), []byte([]string{".", ",", "."}[p.index]))
	}).capture(), capture.LearnConfig{})
	assert.Contains(t, string(learned.Dialect), `client: "POS,{uid},{x},{y},{z}"`)
	assert.Less(t, learned.Decoded*4, learned.Messages*3)
	assert.Contains(t, learned.Checks[0], "decimal commas")
}

func TestATrialThatBreaksOffProvesNothing(t *testing.T) {
	broken := func(*capture.Learned) (join, movement capture.Answer, err error) {
		return join, movement, errors.New("no route")
	}
	learned, _ := learnFrom(t, relayed(position).capture(), capture.LearnConfig{Try: broken})
	assert.Equal(t, capture.NotShown, learned.Join.Verdict)
	assert.Contains(t, learned.Checks[0], "no route")
}
