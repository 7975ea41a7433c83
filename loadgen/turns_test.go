package loadgen

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// slowReader answers each message after a while, and counts those that come before the last answer has left.
type slowReader struct {
	lines
	busyUntil   map[netip.AddrPort]time.Duration
	places      map[netip.AddrPort]string
	early, asks int
}

func (s *slowReader) receive(out *outbox, from netip.AddrPort, text string) bool {
	const answerTime = 70 * ms
	if out.now < s.busyUntil[from] || strings.Count(text, "\n") > 1 {
		s.early++
	}
	s.busyUntil[from] = out.now + answerTime
	answer := "ok"
	if place, moves := strings.CutPrefix(strings.TrimSpace(text), "at "); moves {
		s.places[from] = place
	} else {
		s.asks++
		answer = "all "
		for _, place := range s.places {
			answer += place + ";"
		}
	}
	out.send(answerTime, from, answer+"\n")
	return true
}

func TestBotsThatTakeTurnsKeepToTheServersPace(t *testing.T) {
	mock := &slowReader{busyUntil: map[netip.AddrPort]time.Duration{}, places: map[netip.AddrPort]string{}}
	d := dialect(t, `
version: 1
axes: plane
transport: {kind: tcp, take_turns: true}
delimiter: "\n"
messages:
  UPDATE: {client: "at {uid} {x} {y}", server: "all {repeat}{uid} {x} {y};{end}"}
  OK: {server: ok}
  GET: {client: get}
periodic: [{send: GET, expect: UPDATE, every: 50ms}]
`)
	r := against(t, mock, Config{Dialect: d, Bots: 4, Duration: 6 * second})
	require.Equal(t, Passed, r.Verdict, r.Problems)
	assert.Zero(t, mock.early)
	assert.Greater(t, mock.asks, 4*30, "moves don't starve the polls")
	assert.InDelta(t, 70, r.Latency["rtt"].P99, 2, "the wait for a turn is not the server's")
	assert.Less(t, r.Latency["propagation"].P99, 400.0, "old moves don't pile up")
}
