package mover

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

const interval = 50 * time.Millisecond

// rig is a mover whose session and meter are the test.
type rig struct {
	meter.Meter
	Mover
	body    *Body
	random  *rand.Rand
	now     time.Duration
	last    proto.Message
	key     string
	notes   []meter.Milestone
	presses []proto.Vec
}

func (r *rig) Random() float64                     { return r.random.Float64() }
func (r *rig) Note(m meter.Milestone)              { r.notes = append(r.notes, m) }
func (*rig) PressShown(proto.Vec)                  {}
func (r *rig) Pressed(_ meter.Sign, way proto.Vec) { r.presses = append(r.presses, way) }

func (r *rig) Compose(*codec.Message) *proto.Message {
	r.last = proto.Message{}
	r.last.Pos = r.body.Reported()
	return &r.last
}

func (r *rig) Send(_ *proto.Message, given ...proto.Value) {
	if len(given) > 0 {
		r.key = string(given[0].Text)
	}
}

func newRig(t *testing.T, index, crowd int, dialect string) *rig {
	d, err := codec.Parse(yamlfile.File{Text: []byte("version: 1\naxes: plane\n" + dialect)})
	require.NoError(t, err)
	r := &rig{Meter: meter.None, random: rand.New(rand.NewPCG(1, 2))}
	r.Mover, r.body = NewSpace(Config{Wire: proto.Bind(d), Interval: interval, Crowd: crowd}).New(new(Memory), index, r, r)
	return r
}

// run ticks the mover. After each report, server returns where it has the player.
func (r *rig) run(duration time.Duration, server func() proto.Vec) {
	for end := r.now + duration; r.now < end; r.now += interval {
		r.Advance(interval)
		r.body.ExtendTrail(r.now)
		r.Report(r.now, true)
		r.Seen(r.now, server())
	}
}

func TestPositionsGiveWayOnlyToAnAuthoritativeServer(t *testing.T) {
	r := newRig(t, 0, 1, `messages: {UPDATE: "at {uid} {x} {y}"}`)
	elsewhere := func() proto.Vec { return proto.Vec{X: -9} }
	r.body.MoveTo(proto.Vec{X: 5})
	r.run(2*time.Second, elsewhere)
	assert.Equal(t, proto.Vec{X: 5}, r.last.Pos)

	r.body.Authoritative, r.body.Lives = true, 1
	r.run(time.Second, elsewhere)
	assert.Equal(t, elsewhere(), r.last.Pos)
	assert.Equal(t, []meter.Milestone{meter.Corrected}, r.notes)
}

func TestDeltasStartAgainAfterALoss(t *testing.T) {
	r := newRig(t, 0, 1, `messages: {UPDATE: {client: "go {dx} {dy}", server: "at {uid} {x} {y}"}}`)
	at := proto.Vec{X: -12, Z: 3}
	add := func() proto.Vec {
		at = at.Add(r.last.Delta)
		return at
	}
	r.body.MoveTo(proto.Vec{X: 14})
	r.run(2*time.Second, add)
	assert.True(t, r.Anchored())
	assert.InDelta(t, 0, r.last.Pos.Dist(at), 1e-6)

	r.run(interval, func() proto.Vec { return at }) // that delta is lost
	r.run(interval, add)
	assert.False(t, r.Anchored())
	r.body.MoveTo(proto.Vec{X: 14})
	r.run(2*time.Second, add)
	assert.True(t, r.Anchored())
	assert.Equal(t, []meter.Milestone{meter.Corrected}, r.notes)
}

func TestKeysAnnounceOnlyTheWayThatThePlayerThenGoes(t *testing.T) {
	r := newRig(t, 0, 1, `messages: {KEY: {client: "key {way}"}, UPDATE: {server: "at {uid} {x} {y}"}}
keys: {left: {send: KEY, values: {way: a}}, right: {send: KEY, values: {way: d}}, rest: {send: KEY, values: {way: none}}}`)
	var at proto.Vec
	announced := 0
	r.run(20*time.Second, func() proto.Vec {
		way := map[string]proto.Vec{"a": {X: -1}, "d": {X: 1}}[r.key]
		if len(r.presses) > announced {
			announced++
			assert.InDelta(t, 0, way.Dist(r.presses[announced-1]), 1e-9)
		}
		at = at.Add(way.Scale(0.2))
		return at
	})
	assert.Greater(t, announced, 10)
}

func TestEachBotsPositionsCarryItsMark(t *testing.T) {
	for index := range 30 {
		r := newRig(t, index, 30, `messages: {UPDATE: "at {x} {y}"}`)
		r.body.MoveTo(r.body.Anywhere())
		r.run(time.Second, func() proto.Vec {
			require.EqualValues(t, index, r.body.MarkOf(r.last.Pos))
			return r.last.Pos
		})
	}
}
