package capture_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scrimwire/scrimwire/capture"
)

// overLines is a game of lines over TCP, in which a function carries each client's line.
func overLines(join func(*avatar), write func(p *avatar, line []byte)) world {
	return world{
		connect: func(p *avatar) { p.open(); p.told(text("YOU %d\n", p.id)); join(p) },
		frame: func(p *avatar) {
			write(p, text("AT %d %.2f %.2f\n", p.id, p.x, p.z))
			for _, other := range p.others() {
				other.told(text("AT %d %.2f %.2f\n", p.id, p.x, p.z))
			}
		},
	}
}

// inBuffer is a C string in a buffer of 40 bytes, which may still hold the end of a longer one.
func inBuffer(message []byte, stale string) []byte {
	buffer := make([]byte, 40)
	copy(buffer, string(message)+"\x00"+stale)
	return buffer
}

func TestLearnsWhatJoiningTakes(t *testing.T) {
	t.Parallel()
	inDigits := func(message []byte) []byte { return text("%-16d%s", len(message), message) }
	for name, test := range map[string]struct {
		world
		want []string
	}{
		"time between steps with no answer": {overLines(func(p *avatar) {
			p.write([]byte("HELLO\n"))
			p.wait(20 * time.Millisecond)
			p.write([]byte("SPAWN\n"))
		}, (*avatar).write), []string{"{send: HELLO, retries: 0, pause: 20ms}", "{send: SPAWN, retries: 0}"}},
		"lines written a byte at a time": {overLines(func(*avatar) {}, func(p *avatar, line []byte) {
			for i := range 4 {
				p.write(line[i : i+1])
			}
			p.write(line[4:])
		}), []string{"transport: tcp ", `client: "AT {uid} {x} {y}"`}},
		"binary with no length and no answer": {world{
			connect: func(p *avatar) { p.open(); p.told(pack(be, uint8(1), uint8(p.id))) },
			frame: func(p *avatar) {
				p.write(pack(be, uint8(2), float32(p.x), float32(p.z)))
				for _, other := range p.others() {
					other.told(pack(be, uint8(3), uint8(p.id), float32(p.x), float32(p.z)))
				}
			},
		}, []string{"take_turns: true", "answered: false"}},
		"a capture that ends after a length": {world{
			connect: (*avatar).open,
			frame: func(p *avatar) {
				p.write(inDigits(text(`{"who":"%s","x":%.2f,"y":%.2f}`, p.name, p.x, p.z)))
				p.told(inDigits(everyone(p)))
				if p.ticks == 179 {
					p.write(text("%-16d", 30))
				}
			},
		}, []string{`length: "%-16d"`}},
		"a greeting over TCP, and then whole buffers over UDP": {world{
			connect: func(p *avatar) { p.open(); p.told(text("0 %d 300.000000\x00", p.id)) },
			frame: func(p *avatar) {
				move := inBuffer(text("2 %d %.2f %.2f", p.id, p.x, p.z), "")
				p.send(move)
				for _, other := range p.others() {
					other.sentTo(move)
				}
				if p.age == 0 {
					p.send(inBuffer(text("12 %d", p.id), ".000 8.10"))
					p.sentTo(inBuffer(text("12 %d %d", p.id, 9000-p.ticks), "8.10"))
				}
			},
		}, []string{"{text len=40}12 {uid}{end}", "{send: UPDATE, retries: 0}\n  - {send: TAG_12, retries: 0}"}},
	} {
		learned, _ := learnFrom(t, test.capture(), capture.LearnConfig{})
		for _, want := range test.want {
			assert.Contains(t, string(learned.Dialect), want, name)
		}
		assert.Equal(t, []any{capture.Yes, capture.Yes}, []any{learned.Join.Verdict, learned.Movement.Verdict}, "%s: %s", name, learned.Dialect)
	}
}

func TestAnyPlayerMayStartTheGame(t *testing.T) {
	t.Parallel()
	w := world{
		together: true,
		connect: func(p *avatar) {
			p.upgrade("/")
			p.say(`{"type":"enter"}`)
			p.hear(`{"type":"entered","room":{"id":1,"map":"yard"},"you":%d}`, 40+p.id)
			if p.index == 2 {
				p.say(`{"type":"start","roomId":1}`)
			}
		},
		frame: func(p *avatar) {
			p.say(`{"type":"move","roomId":1,"id":%d,"x":%.2f,"y":%.2f}`, 40+p.id, p.x, p.z)
			for _, other := range p.others() {
				other.hear(`{"type":"moved","id":%d,"x":%.2f,"y":%.2f}`, 40+p.id, p.x, p.z)
			}
		},
	}
	learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
	assert.Contains(t, string(learned.Dialect), `"room":{"id":{roomid},"map":"{map?}"}`)
	assert.Contains(t, string(learned.Dialect), `"move","roomId":{roomid:int}`)
	assert.Contains(t, string(learned.Script), "if (bot.seat === 0) {\n    bot.send(\"START\");")
}
