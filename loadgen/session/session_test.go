package session

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

const interval = 50 * time.Millisecond

// rig is a session whose owner, transport and server are the test.
type rig struct {
	conn.Handler
	Session
	sent  []string
	trips []time.Duration
}

func (r *rig) Describe(*proto.Message)    {}
func (r *rig) Answered(*proto.Message)    {}
func (r *rig) Joined()                    {}
func (r *rig) Replied(sent time.Duration) { r.trips = append(r.trips, r.Now-sent) }

func (r *rig) Write(_ uint8, port uint16, data []byte) {
	r.sent = append(r.sent, fmt.Sprintf("%d %s", port, data))
}

func (r *rig) Message(m *conn.Message) bool {
	r.Take(m)
	return true
}

func joining(t *testing.T, options Options) *rig {
	d, err := codec.Parse(yamlfile.File{Text: []byte(`
version: 1
messages:
  LOGIN: {client: "login {name}", server: "ok {name} {uid} {token}"}
  ENTER: {client: "enter {uid} {token}", server: in}
  PING: "ping {nonce}"
  BYE: {client: "bye {uid}", server: "bye {uid}"}
  OFFER: {server: "offer {uid} {token}"}
replies: [{when: OFFER, send: ENTER}]
join: [{send: LOGIN, expect: LOGIN, port: 7000, retries: 1, timeout: 1s}, {send: ENTER, expect: ENTER}]
periodic: [{send: PING, expect: PING, every: 1s}]`)})
	require.NoError(t, err)
	r := new(rig)
	r.Open(NewPlan(d, interval, time.Time{}), r, r, options)
	r.Join()
	return r
}

func (r *rig) hear(messages ...string) {
	for _, text := range messages {
		r.Conn.Receive(r.Now, 0, []byte(text), r)
	}
}

func (r *rig) run(duration time.Duration) {
	for end := r.Now + duration; r.Now < end && !r.Ended(); {
		r.Now += interval
		r.BeginTick()
		r.EndTick()
	}
}

func TestAHandshakeLearnsOnlyFromItsOwnAnswer(t *testing.T) {
	r := joining(t, Options{Name: "ann"})
	r.hear("ok bob 4 wrong", "ok ann 5 right", "in")
	assert.Equal(t, Joined, r.State)
	assert.EqualValues(t, 5, r.ID)

	r.run(time.Second)
	require.Len(t, r.sent, 3)
	r.Now += time.Millisecond
	r.hear(r.sent[2][len("0 "):], "bye 4")
	assert.Len(t, r.trips, 1)
	r.Leave()
	assert.Equal(t, []string{"7000 login ann", "0 enter 5 right", r.sent[2], "0 bye 5"}, r.sent)
	assert.Equal(t, Left, r.State)
}

func TestAReplyRenewsWhatTheHandshakeTaught(t *testing.T) {
	r := joining(t, Options{Name: "ann"})
	r.hear("ok ann 5 first", "in", "offer 5 second", "offer 4 foreign")
	r.Send(r.Compose(r.plan.dialect.Message("ENTER")))
	r.EndTick()
	assert.Equal(t, []string{"0 enter 5 second", "0 enter 4 foreign", "0 enter 5 second"}, r.sent[2:5])
}

func TestAStepIsRepeatedAndThenGivenUp(t *testing.T) {
	r := joining(t, Options{Index: 3})
	r.run(time.Minute)
	assert.Equal(t, []string{"7000 login bot3", "7000 login bot3"}, r.sent)
	assert.Equal(t, Failed, r.State)
	assert.EqualError(t, r.Err, "no LOGIN in answer to LOGIN on port 7000 for 2s")
}

func TestOnlyAPatientSessionOutlastsSilence(t *testing.T) {
	for patient, want := range map[bool]State{false: Dropped, true: Joined} {
		r := joining(t, Options{Name: "ann"})
		r.Patient = patient
		r.hear("ok ann 5 right", "in")
		r.run(time.Minute)
		assert.Equal(t, want, r.State)
	}
}

func TestAGreetingCountsThoughItCameBeforeTheJoin(t *testing.T) {
	d, err := codec.Parse(yamlfile.File{Text: []byte(`
version: 1
messages:
  HELLO: {server: "hello {uid}"}
  ENTER: {client: "enter {uid}", server: in}
join: [{expect: HELLO}, {send: ENTER, expect: ENTER}]`)})
	require.NoError(t, err)
	r := new(rig)
	r.Open(NewPlan(d, interval, time.Time{}), r, r, Options{})
	r.hear("hello 4")
	r.ChangeServer()
	r.hear("hello 5", "in")
	assert.Empty(t, r.sent)
	r.Join()
	r.EndTick()
	assert.Equal(t, []string{"0 enter 5"}, r.sent)
	assert.Equal(t, Joining, r.State, "an answer can't come before its request")
	r.hear("in")
	assert.Equal(t, Joined, r.State)
}

func TestAPauseHoldsTheNextStepBack(t *testing.T) {
	d, err := codec.Parse(yamlfile.File{Text: []byte(`
version: 1
messages:
  HELLO: {client: hello, server: hi}
  SPAWN: {client: spawn}
join: [{send: HELLO, pause: 1s}, {send: SPAWN, pause: 1s}]`)})
	require.NoError(t, err)
	r := new(rig)
	r.Open(NewPlan(d, interval, time.Time{}), r, r, Options{})
	r.Join()
	r.hear("hi")
	r.run(time.Second / 2)
	assert.Equal(t, []string{"0 hello"}, r.sent)
	r.run(time.Second)
	assert.Equal(t, []string{"0 hello", "0 spawn"}, r.sent)
	assert.False(t, r.Playing())
	r.run(time.Second)
	assert.Equal(t, Joined, r.State)
}
