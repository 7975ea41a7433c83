package replica_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel/link"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/ai"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
	"github.com/scrimwire/scrimwire/loadgen/internal/mover"
	"github.com/scrimwire/scrimwire/loadgen/internal/player"
	"github.com/scrimwire/scrimwire/loadgen/internal/replica"
)

// sightings counts what a meter is told of players.
type sightings struct {
	meter.Meter
	count int
}

func (s *sightings) Saw(int64, proto.Vec) { s.count++ }

// inMatch returns the replica of a player in a match of the reference server, and a function that gives it a message.
func inMatch(t *testing.T, m meter.Meter) (*replica.Replica, func(format string, args ...any)) {
	d, err := codec.Load("scrimwire")
	require.NoError(t, err)
	wire := proto.Bind(d)
	moves, body := mover.NewSpace(mover.Config{Wire: wire, Interval: 50 * time.Millisecond}).New(new(mover.Memory), 0, nil, m)
	r := replica.New(replica.NewRules(replica.Rules{Wire: wire, MaxPlayers: 24}), true, moves, body, &replica.Callbacks{}, m)
	r.ID = 1234567
	reader, seq := wire.NewReader(codec.FromServer), int64(0)
	hear := func(format string, args ...any) {
		seq++
		reader.Reset(fmt.Appendf(nil, format, args...))
		require.True(t, reader.Next())
		r.Apply(&conn.Message{Message: reader.Message(), Seq: seq})
	}
	hear("6;2;2;0;300")
	hear("7;1;3;0;-25;0;0;2;0;")
	hear("7;1234567;0;0;-27;0;13;0.5;0;me")
	return &r, hear
}

func TestTheServerPlacesAndKillsThePlayer(t *testing.T) {
	r, hear := inMatch(t, meter.None)
	assert.Equal(t, proto.Vec{X: -27, Z: 13}, r.Entity(r.ID).Position)
	assert.Equal(t, proto.CTF, r.Mode)
	assert.True(t, r.AllowsInput())
	hear("10;1234567;0;0")
	assert.False(t, r.AllowsInput())
}

func TestAMatchOfAThousandFitsSixteenKilobytes(t *testing.T) {
	seen := &sightings{Meter: meter.None}
	r, hear := inMatch(t, seen)
	for i := range 998 {
		hear("7;%d;0;%d;%d;0;13;0.5;0;bot%d", 2000000+i, i%2, 1000-i, i)
		hear("7;%d;2;0;0;1.6;0;0.1;2000000;", 100+i)
	}
	hear("10;2000997;0;25")
	for range 3 {
		for i := range 998 {
			hear("2;%d;%d;0;13;0;0;0;1", 2000000+i, 1000-i)
		}
	}
	assert.Equal(t, 3*998, seen.count)
	nearest := r.Entity(2000997)
	require.NotNil(t, nearest)
	assert.Equal(t, proto.Blue, nearest.Team)
	assert.Equal(t, 25, nearest.Health)
	assert.Nil(t, r.Entity(2000500))

	brain, err := ai.New("auto")
	require.NoError(t, err)
	parts := unsafe.Sizeof(player.Player{}) + unsafe.Sizeof(mover.Body{}) + unsafe.Sizeof(link.Link{}) + reflect.TypeOf(brain).Elem().Size()
	assert.Less(t, int(parts)+r.WorldBytes(), 16<<10)
}
