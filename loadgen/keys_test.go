package loadgen

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// driver is a strict mock that moves players by their keys, in a room with walls.
type driver struct {
	// held makes a key act from its press to its release, at the server's ticks. Else each message is one step, told at once.
	held bool
	// glide is the share of its speed that a player keeps each tick, and solid makes players stop each other.
	glide float64
	solid bool
	// shy tells a player nothing of itself, and deaf moves nobody.
	shy, deaf bool
	// late is added to strictDelay, from lateFrom on.
	late, lateFrom time.Duration
	// rough plays through loss, and 100 ms of delay each way, give or take 60.
	rough bool
	// frozen is when the server reads nothing, and bots is 5 if it is 0.
	frozen stretch
	bots   int
}

type walker struct{ at, speed, keys [2]float64 }

func (d driver) run(t *testing.T, seed uint64) *Report {
	t.Helper()
	ways := map[string][2]float64{"w": {0, -1}, "a": {-1, 0}, "s": {0, 1}, "d": {1, 0}}
	walkers := map[*member]*walker{}
	move := func(m *member) {
		w := walkers[m]
		to := w.at
		for axis := range to {
			w.speed[axis] = d.glide*w.speed[axis] + (1-d.glide)*5*w.keys[axis]
			to[axis] = min(max(to[axis]+w.speed[axis], 0), 300)
		}
		apart := func(a, b [2]float64) float64 { return max(a[0]-b[0], b[0]-a[0], a[1]-b[1], b[1]-a[1]) }
		for _, other := range walkers {
			if d.deaf || d.solid && other != w && apart(to, other.at) < 25 {
				to = w.at
			}
		}
		w.at, m.state = to, fmt.Sprintf("%d,%.2f,%.2f", m.id, to[0], to[1])
	}
	tell := func(s *strict, about *member) {
		for _, to := range s.members {
			if delay := strictDelay; to != about || !d.shy {
				if s.out.now >= d.lateFrom {
					delay += d.late
				}
				s.out.send(delay, to.addr, "at "+about.state)
			}
		}
	}
	mock := &strict{rules: rules{
		`hi`: func(s *strict, m *member, _ []string) bool {
			walkers[m] = &walker{at: [2]float64{float64(30 * (m.id - 100)), 0}}
			return s.tell(m, "you %d", m.id)
		},
		`(down|up) ([wasd])`: func(s *strict, m *member, v []string) bool {
			w := walkers[m]
			if d.frozen.holds(s.out.now) {
				return true
			}
			if v[1] == "up" {
				matches := w.keys == ways[v[2]]
				w.keys = [2]float64{}
				return d.held && matches
			}
			wasDown := w.keys != [2]float64{}
			if w.keys = ways[v[2]]; !d.held {
				move(m)
				tell(s, m)
			}
			return !d.held || !wasDown
		},
	}}
	keys := ""
	for name, letter := range map[string]string{"left": "a", "right": "d", "up": "w", "down": "s"} {
		keys += fmt.Sprintf("\n  %s: {send: DOWN, values: {key: %s}, release: {send: UP, values: {key: %[2]s}}}", name, letter)
		if !d.held {
			keys = keys[:strings.LastIndex(keys, ", release")] + "}"
		}
	}
	if d.held {
		keys += "\n  once: true"
		mock.each = func(s *strict) {
			for _, m := range s.members {
				move(m)
				tell(s, m)
			}
		}
	}
	cfg := Config{Bots: cmp.Or(d.bots, 5), Ramp: 200 * ms, Duration: 60 * second, Seed: seed, Dialect: dialect(t, `
version: 1
axes: plane
messages:
  UID: {client: "hi", server: "you {uid}"}
  DOWN: {client: "down {key}"}
  UP: {client: "up {key}"}
  UPDATE: {server: "at {uid},{x},{y}"}
keys:`+keys)}
	if d.rough {
		cfg.Loss, cfg.Delay, cfg.Jitter = 0.1, 100*ms, 60*ms
	}
	r := against(t, mock, cfg)
	assert.Empty(t, mock.rejected)
	assert.Empty(t, r.Undecodable)
	return r
}

func TestKeysGiveTheTruePropagation(t *testing.T) {
	for name, server := range map[string]driver{
		"a step a message":      {},
		"held keys":             {held: true},
		"players who glide":     {held: true, glide: 0.7},
		"a long delay":          {late: 700 * ms},
		"a delay of three legs": {held: true, late: 2600 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				r, truth := server.run(t, seed+1), millis(strictDelay+server.late)
				got := r.Latency["propagation"]
				require.Greater(t, got.Count, int64(40), r.Absent)
				assert.GreaterOrEqual(t, r.Curves["propagation"][0].MS, truth-3)
				if server.held {
					truth += 50
				}
				assert.LessOrEqual(t, got.Max, truth+3)
				assert.Zero(t, r.Stalls.Count)
				if server.held {
					assert.InDelta(t, 50, r.Latency["gap"].Max, 2)
				} else {
					assert.Contains(t, r.Absent["gap"], "bots rest between keys")
				}
			}
		})
	}
}

func TestKeysShowAServerThatSlowsDown(t *testing.T) {
	r := driver{held: true, late: 2000 * ms, lateFrom: 10 * second}.run(t, 1)
	assert.InDelta(t, 2065, r.Latency["propagation"].P90, 30)
	for _, interval := range r.Timeline[14:] {
		if got, ok := interval.Latency["propagation"]; ok {
			assert.Greater(t, got.P50, 2000.0)
		}
	}
}

// assertFreezeFails checks a run whose server froze for 5 s. The stall may be shorter, by the wait for a press to be overdue.
func assertFreezeFails(t *testing.T, r *Report) {
	t.Helper()
	assert.Equal(t, Failed, r.Verdict)
	assert.Contains(t, strings.Join(r.Problems, "\n"), "stalls.longest")
	assert.Equal(t, int64(1), r.Stalls.Count)
	assert.InDelta(t, 3750, r.Stalls.LongestMS, 1350)
}

func TestKeysShowAFreezeOfAServerThatOnlyAnswers(t *testing.T) {
	for _, bots := range []int{2, 6} {
		assertFreezeFails(t, driver{bots: bots, frozen: stretch{10 * second, 5 * second}}.run(t, 1))
	}
}

func TestKeysOnABadNetworkAreNeverSeenTooSoon(t *testing.T) {
	for seed := range uint64(3) {
		r := driver{rough: true}.run(t, seed+1)
		got := r.Latency["propagation"]
		require.Greater(t, got.Count, int64(100))
		assert.GreaterOrEqual(t, r.Curves["propagation"][0].MS, millis(strictDelay+2*40*ms))
		assert.InDelta(t, 240, got.P50, 30)
		assert.Less(t, got.P99, 500.0)
	}
}

func TestAPlayerInTheWayIsNoSlowServer(t *testing.T) {
	abandoned := int64(0)
	for seed := range uint64(5) {
		r := driver{held: true, solid: true}.run(t, seed+1)
		assert.Less(t, r.Latency["propagation"].P90, 92.0)
		assert.Zero(t, r.Watching.Unseen)
		abandoned += r.Watching.Abandoned
	}
	assert.Positive(t, abandoned)
}

func TestKeysThatABotCannotFollowGiveNoPropagation(t *testing.T) {
	for _, server := range []driver{{shy: true}, {deaf: true}} {
		r := server.run(t, 1)
		assert.NotContains(t, r.Latency, "propagation")
		assert.Contains(t, r.Absent["propagation"], "no bot saw where its keys led")
	}
}
