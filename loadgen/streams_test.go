package loadgen

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/transport"
	"github.com/scrimwire/scrimwire/codec/transport/tcp"
)

const linesDialect = relayDialect + "transport: tcp\ndelimiter: \"\\n\"\n"

// lines is the relay on a stream, with a line for each message.
type lines struct {
	relay
	// connectTime is how long a connection takes to be made.
	connectTime time.Duration
	// misbehave, if set, is called in place of accepting the third connection, and the mock ignores what that sends.
	misbehave func(out *outbox, to netip.AddrPort)

	inner            outbox
	accepted, hungUp int
	odd              netip.AddrPort
	hellos           int
	seqs             map[netip.AddrPort][]string // of the pings
}

func connected(out *outbox, after time.Duration, to netip.AddrPort) {
	out.post(after, letter{to: to, change: &transport.Change{Local: to}})
}

func ended(out *outbox, after time.Duration, to netip.AddrPort, why error) {
	out.post(after, letter{to: to, change: &transport.Change{Err: why}})
}

func (l *lines) accept(out *outbox, from netip.AddrPort) {
	if l.accepted++; l.accepted == 3 && l.misbehave != nil {
		l.odd = from
		l.misbehave(out, from)
		return
	}
	connected(out, l.connectTime, from)
}

func (l *lines) hangUp(out *outbox, from netip.AddrPort) {
	l.hungUp++
	ended(out, 0, from, tcp.ErrClosed)
}

func (l *lines) receive(out *outbox, from netip.AddrPort, text string) bool {
	l.inner.now = out.now
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "hi") {
			l.hellos++
		}
		if nonce, ok := strings.CutPrefix(line, "ping "); ok && l.seqs != nil {
			l.seqs[from] = append(l.seqs[from], nonce)
		}
		if from != l.odd {
			l.relay.receive(&l.inner, from, strings.TrimSpace(line))
		}
	}
	return true
}

// tick sends each line in two pieces.
func (l *lines) tick(out *outbox) {
	l.inner.now = out.now
	l.inner.deliver(func(line letter) {
		out.send(0, line.to, line.text[:3])
		out.send(0, line.to, line.text[3:]+"\n")
	})
}

func TestAStreamIsTimedInParts(t *testing.T) {
	mock := &lines{relay: relay{delay: 700 * ms}, connectTime: 40 * ms}
	unpolled := strings.Replace(linesDialect, "periodic:\n  - {send: PING, expect: PING, every: 1s}\n", "", 1)
	r := against(t, mock, Config{Dialect: dialect(t, unpolled), Bots: 6, Ramp: second, Duration: 4 * second})
	require.Equal(t, Passed, r.Verdict, r.Problems)
	for metric, want := range map[string]float64{"connect": 40, "join": 740, "rtt": 700, "propagation": 700} {
		assert.InDelta(t, want, r.Latency[metric].P50, 1, metric)
	}
	assert.Equal(t, 6, mock.hellos, "a slow answer brings no second login")
	assert.Equal(t, 6, mock.hungUp)
	assert.Empty(t, r.Connections.Ended, "the bots left by themselves")
	assert.Equal(t, "tcp", r.Settings.Transport)
}

func TestDelayAndJitterKeepAStreamInOrder(t *testing.T) {
	mock := &lines{seqs: map[netip.AddrPort][]string{}}
	d := dialect(t, strings.Replace(linesDialect, "every: 1s", "every: 50ms", 1))
	r := against(t, mock, Config{Dialect: d, Bots: 4, Duration: 5 * second, Delay: 100 * ms, Jitter: 100 * ms})
	require.Equal(t, Passed, r.Verdict, r.Problems)
	assert.Zero(t, r.Received.Undecodable, "the pieces of each line stay in order")
	require.Len(t, mock.seqs, 4)
	for _, nonces := range mock.seqs {
		assert.IsIncreasing(t, nonces)
	}
	assert.Empty(t, mock.guests, "each BYE came before its connection's end")
	assert.GreaterOrEqual(t, r.Latency["connect"].P50, 200.0, "connecting takes a round trip")
	assert.Greater(t, r.Latency["propagation"].P50, 200.0)
}

func TestLossIsRefusedOnAStream(t *testing.T) {
	cfg := Config{Target: "127.0.0.1:1", Dialect: dialect(t, linesDialect), Loss: 0.1}
	require.ErrorContains(t, cfg.Check(), "loss can't be applied over tcp: TCP sends lost packets again")
	cfg.Dialect = dialect(t, strings.Replace(linesDialect, "transport: tcp", "transport: [tcp, udp]", 1))
	assert.NoError(t, cfg.Check(), "it applies to the datagrams")
}

func TestABadPeerEndsOnlyItsOwnSession(t *testing.T) {
	says := func(text string) func(*outbox, netip.AddrPort) {
		return func(out *outbox, to netip.AddrPort) {
			connected(out, 0, to)
			out.send(0, to, text)
		}
	}
	for want, misbehave := range map[string]func(*outbox, netip.AddrPort){
		"the connection was refused":                func(out *outbox, to netip.AddrPort) { ended(out, 0, to, tcp.ErrRefused) },
		"the connection was not made within 5s":     func(*outbox, netip.AddrPort) {},
		"no WELCOME in answer to WELCOME for 10s":   func(out *outbox, to netip.AddrPort) { connected(out, 0, to) },
		"began a message and did not end it within": says("you 12"),
		"is longer than the limit of 1048576 bytes": says(strings.Repeat("x", 1<<20+1)),
	} {
		r := against(t, &lines{misbehave: misbehave}, Config{Dialect: dialect(t, linesDialect), Bots: 4, Rate: 2, Duration: 11 * second})
		assert.Equal(t, []int64{3, 1, 0}, []int64{r.Bots.Joined, r.Bots.Failed, r.Bots.Dropped}, want)
		assert.Contains(t, asJSON(t, r.Bots.Reasons), want)
	}
}

func TestAResetIsCountedAndTheBotComesBack(t *testing.T) {
	r := against(t, &lines{misbehave: func(out *outbox, to netip.AddrPort) {
		connected(out, 0, to)
		out.send(0, to, "you 99\n")
		ended(out, second, to, tcp.ErrReset)
	}}, Config{Dialect: dialect(t, linesDialect), Bots: 4, Duration: 4 * second})
	assert.Equal(t, map[string]int64{"the server reset the connection": 1}, r.Connections.Ended)
	assert.Equal(t, BotCounts{Planned: 4, Joined: 4, Dropped: 1, Sessions: 5, Reasons: map[string]int64{"dropped: the server reset the connection": 1}}, r.Bots)
}

func TestABotThatIsSentAwayOrNotReadStaysAway(t *testing.T) {
	kicked := channel.SentAwayError{Cause: errors.New("closed with code 4000")}
	for _, test := range []struct {
		why   error
		after time.Duration
		want  BotCounts
	}{
		{kicked, ms, BotCounts{Planned: 4, Joined: 3, Failed: 1, Sessions: 3}},
		{kicked, 3 * second, BotCounts{Planned: 4, Joined: 4, Dropped: 1, Sessions: 4}},
		{tcp.ErrNotRead, second, BotCounts{Planned: 4, Joined: 4, Dropped: 1, Sessions: 4}},
	} {
		r := against(t, &lines{misbehave: func(out *outbox, to netip.AddrPort) {
			connected(out, 0, to)
			out.send(0, to, "you 99\n")
			ended(out, test.after, to, test.why)
		}}, Config{Dialect: dialect(t, linesDialect), Bots: 4, Duration: 6 * second})
		r.Bots.Reasons = nil
		assert.Equal(t, test.want, r.Bots, "%v after %v", test.why, test.after)
	}
}

func TestAMessageThatHidesItsEndDropsNoBot(t *testing.T) {
	d := dialect(t, "version: 1\ntransport: tcp\nformat: binary\nmessages: {WELCOME: {client: '01', server: '01 {uid:u8}'}}")
	r := against(t, &lines{misbehave: func(out *outbox, to netip.AddrPort) {
		connected(out, 0, to)
		out.send(0, to, "\xee\x01")
		out.send(0, to, "\x01\x07")
	}}, Config{Dialect: d, Bots: 3, Duration: second / 2})
	assert.Equal(t, []int64{1, 0}, []int64{r.Bots.Joined, r.Bots.Dropped}, "the mock answers the third bot alone")
	assert.Contains(t, asJSON(t, r), "ee 01 matches no message of the dialect")
}

func TestRunningOutOfPortsIsTheSwarmsFault(t *testing.T) {
	mock := &lines{misbehave: func(out *outbox, to netip.AddrPort) { ended(out, 0, to, transport.ErrExhausted) }}
	_, err := (&rig{server: mock}).try(t, Config{Dialect: dialect(t, linesDialect), Bots: 4})
	assert.ErrorIs(t, err, transport.ErrExhausted)
}
