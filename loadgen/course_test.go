package loadgen

import (
	"fmt"
	"math"
	"math/cmplx"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// craft is a player whose input is two numbers. A complex number is a point of the ground.
type craft struct {
	at, speed, facing complex128
	input             complex128
	steered           bool
}

// flight is a strict mock of a game whose players don't walk between rests.
type flight struct {
	keys string
	// tick moves a player for 50 ms.
	tick func(c *craft)
	// onChange tells of a player only as its input changes, and whenMoved only if it has moved.
	onChange, whenMoved bool
	// decimals is how finely positions are written.
	decimals int
	// frozen is when the server does nothing.
	frozen stretch
}

const arena = 600

func walled(at complex128) complex128 {
	return complex(min(max(real(at), 0), arena), min(max(imag(at), 0), arena))
}

func wrapped(at complex128) complex128 {
	return complex(math.Mod(real(at)+arena, arena), math.Mod(imag(at)+arena, arena))
}

func turned(v complex128, angle float64) complex128 { return v * cmplx.Rect(1, angle) }

// run plays a server that acts on each input after lateIn, and whose updates take lateOut more than usual.
func (f flight) run(t *testing.T, seed uint64, lateIn, lateOut time.Duration) *Report {
	t.Helper()
	return f.play(t, Config{Bots: 3, Duration: 10*second + 18*(lateIn+lateOut), Seed: seed}, lateIn, lateOut)
}

func (f flight) play(t *testing.T, cfg Config, lateIn, lateOut time.Duration) *Report {
	t.Helper()
	type queued struct {
		due   time.Duration
		input complex128
	}
	crafts, queues := map[*member]*craft{}, map[*member][]queued{}
	mock := &strict{rules: rules{
		`hi`: func(s *strict, m *member, _ []string) bool {
			crafts[m] = &craft{at: wrapped(complex(100+70*float64(m.id-100), 250)), facing: cmplx.Rect(1, float64(m.id))}
			return s.tell(m, "you %d", m.id)
		},
		`in (\S+) (\S+)`: func(s *strict, m *member, v []string) bool {
			a, _ := strconv.ParseFloat(v[1], 64)
			b, _ := strconv.ParseFloat(v[2], 64)
			queues[m] = append(queues[m], queued{s.out.now + lateIn, complex(a, b)})
			return true
		},
	}}
	mock.each = func(s *strict) {
		if f.frozen.holds(s.out.now) {
			return
		}
		for _, m := range s.members {
			c := crafts[m]
			before := *c
			for ; len(queues[m]) > 0 && queues[m][0].due <= s.out.now; queues[m] = queues[m][1:] {
				c.input, c.steered = queues[m][0].input, true
			}
			f.tick(c)
			if f.onChange && c.input == before.input || f.whenMoved && c.at == before.at {
				continue
			}
			for _, to := range s.members {
				s.out.send(strictDelay+lateOut, to.addr, fmt.Sprintf("at %d,%.*f,%.*f", m.id, f.decimals, real(c.at), f.decimals, imag(c.at)))
			}
		}
	}
	cfg.Ramp, cfg.Dialect = 200*ms, dialect(t, fmt.Sprintf(`
version: 1
axes: plane
precision: %g
messages:
  UID: {client: "hi", server: "you {uid}"}
  IN: {client: "in {a} {b}"}
  UPDATE: {server: "at {uid},{x},{y}"}
keys: {%s}`, math.Pow10(-f.decimals), f.keys))
	r := against(t, mock, cfg)
	assert.Empty(t, mock.rejected)
	return r
}

func flights() map[string]flight {
	in := func(name string, a, b float64) string {
		return fmt.Sprintf("%s: {send: IN, values: {a: %g, b: %g}}, ", name, a, b)
	}
	rest, turns := in("rest", 0, 0), in("turn_left", -1, 0)+in("turn_right", 1, 0)
	headings := in("left", math.Pi, 0) + in("right", 0, 0) + in("up", -math.Pi/2, 0) + in("down", math.Pi/2, 0) + "once: true, keeps_going: true"
	drive := turns + in("forward", 0, 1) + rest
	tank := func(c *craft) {
		c.facing = turned(c.facing, 0.2*real(c.input))
		if to := c.at + c.facing*complex(6*imag(c.input), 0); to == walled(to) {
			c.at = to
		}
	}
	ship := func(drag complex128) func(*craft) {
		return func(c *craft) {
			c.facing = turned(c.facing, 0.2*real(c.input))
			c.speed = drag*c.speed + c.facing*complex(0.3*imag(c.input), 0)
			c.at = wrapped(c.at + c.speed)
		}
	}
	return map[string]flight{
		"a heading, between walls":   {keys: headings, tick: func(c *craft) { c.at = walled(c.at + cmplx.Rect(9, real(c.input))) }},
		"a heading, round the edges": {keys: headings, decimals: 2, tick: func(c *craft) { c.at = wrapped(c.at + cmplx.Rect(9, real(c.input))) }},
		"a heading that is taken up by degrees": {keys: headings, decimals: 2, tick: func(c *craft) {
			c.facing = turned(c.facing, min(max(cmplx.Phase(cmplx.Rect(1, real(c.input))/c.facing), -0.2), 0.2))
			c.at += 6 * c.facing
		}},
		"a snake, which can't turn back": {keys: headings, tick: func(c *craft) {
			if to := cmplx.Rect(1, real(c.input)); cmplx.Abs(to+c.facing) > 0.1 {
				c.facing = to
			}
			c.at += 9 * c.facing
		}},
		"a goal": {keys: in("left", 100, 300) + in("right", 500, 300) + "once: true, keeps_going: true", decimals: 1, whenMoved: true, tick: func(c *craft) {
			if far, angle := cmplx.Polar(c.input - c.at); c.steered && far > 1e-6 {
				c.at += cmplx.Rect(min(far, 8), angle)
			}
		}},
		"a tank":                     {keys: drive, tick: tank},
		"a tank that is told moving": {keys: drive, tick: tank, whenMoved: true},
		"a ship with drag":           {keys: drive, decimals: 3, tick: ship(0.9)},
		"a ship that coasts":         {keys: drive, decimals: 3, tick: ship(0.995)},
		"a puck that four keys push": {
			keys: in("left", -1, 0) + in("right", 1, 0) + in("up", 0, -1) + in("down", 0, 1) + rest + "keeps_going: true", decimals: 3,
			tick: func(c *craft) { c.speed = 0.98*c.speed + 0.3*c.input; c.at = wrapped(c.at + c.speed) },
		},
		"a ball that turns and bounces": {keys: turns + rest, decimals: 3, tick: func(c *craft) {
			c.facing = turned(c.facing, 0.05*real(c.input))
			if to := c.at + 7*c.facing; real(to) != real(walled(to)) {
				c.facing = -cmplx.Conj(c.facing)
			} else if to != walled(to) {
				c.facing = cmplx.Conj(c.facing)
			}
			c.at += 7 * c.facing
		}},
		"a slow ball in a tiny world": {keys: turns + rest, decimals: 6, tick: func(c *craft) {
			c.facing = turned(c.facing, 0.1*real(c.input))
			c.at += 0.002 * c.facing
		}},
		"a walker who is told on change": {
			keys: in("left", -1, 0) + in("right", 1, 0) + in("up", 0, -1) + in("down", 0, 1) + rest + "told_on_change: true", onChange: true,
			tick: func(c *craft) { c.at = wrapped(c.at + 5*c.input) },
		},
	}
}

func TestAChangeOfCourseGivesTheTruePropagation(t *testing.T) {
	for name, server := range flights() {
		for _, late := range [][2]time.Duration{{}, {1800 * ms, 400 * ms}} {
			t.Run(fmt.Sprint(name, late), func(t *testing.T) {
				r, truth := server.run(t, 2, late[0], late[1]), millis(strictDelay+late[0]+late[1])
				got := r.Latency["propagation"]
				require.Greater(t, got.Count, int64(8), r.Absent)
				assert.GreaterOrEqual(t, r.Curves["propagation"][0].MS, truth-3)
				assert.LessOrEqual(t, got.P50, truth+50+3, "an input waits for the server's tick")
				assert.LessOrEqual(t, got.P90, truth+2*50+3)
				assert.Zero(t, r.Watching.Unseen)
				assert.LessOrEqual(t, r.Latency["gap"].Max, 52.0)
				assert.Zero(t, r.Stalls.Count)
			})
		}
	}
}

func TestALostUpdateDelaysOnlyItsOwnMove(t *testing.T) {
	r := flights()["a walker who is told on change"].play(t, Config{Bots: 5, Duration: 60 * second, Seed: 1, Loss: 0.02}, 0, 0)
	got := r.Latency["propagation"]
	require.Greater(t, got.Count, int64(500))
	assert.LessOrEqual(t, got.P90, millis(strictDelay)+50+3)
	assert.Greater(t, got.Max, 150.0, "such a move shows with the next update")
}

func TestAFreezeIsAStallThoughTheServerIsSilentOfPlayersAtRest(t *testing.T) {
	for name, bots := range map[string]int{"a goal": 2, "a walker who is told on change": 3, "a tank that is told moving": 26} {
		server, cfg := flights()[name], Config{Bots: bots, Duration: 20 * second, Seed: 1}
		r := server.play(t, cfg, 0, 0)
		assert.Equal(t, Passed, r.Verdict, name)
		assert.NotContains(t, r.Absent, "stalls.count", name)
		assert.Zero(t, r.Stalls.Count, name)

		server.frozen = stretch{10 * second, 5 * second}
		assertFreezeFails(t, server.play(t, cfg, 0, 0))
	}
}

func TestAFewTanksAgainstWallsAreNoStall(t *testing.T) {
	r := flights()["a tank that is told moving"].play(t, Config{Bots: 2, Duration: 120 * second, Seed: 1}, 0, 0)
	require.Greater(t, r.Watching.Abandoned, int64(5))
	assert.Equal(t, Passed, r.Verdict)
	assert.Contains(t, r.Absent, "stalls.count")
}

func TestInputsThatChangeNoCourseGiveNoPropagation(t *testing.T) {
	for _, name := range []string{"a goal", "a ship with drag", "a walker who is told on change"} {
		server := flights()[name]
		server.tick, server.onChange = func(c *craft) { c.at += 3 + 2i }, false
		assert.NotContains(t, server.run(t, 1, 0, 0).Latency, "propagation", name)
	}
}
