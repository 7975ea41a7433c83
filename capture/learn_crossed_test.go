package capture_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/codec"
	datagrams "github.com/scrimwire/scrimwire/codec/channel/plain"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/bot"
)

// liveBot is a bot on a crossed game's server, and its meter.
type liveBot struct {
	*bot.Client
	inbox              [][]byte
	moves              []proto.Vec
	saw                map[int64][]proto.Vec
	heard, undecodable int
	fault              string
}

func (b *liveBot) Moved(at proto.Vec)         { b.moves = append(b.moves, at) }
func (b *liveBot) Saw(id int64, at proto.Vec) { b.saw[id] = append(b.saw[id], at) }
func (*liveBot) Replied(time.Duration)        {}
func (*liveBot) Note(bot.Milestone)           {}
func (b *liveBot) Undecodable(_ []byte, err error) {
	b.undecodable, b.fault = b.undecodable+1, err.Error()
}

// playLive has six bots join a fresh server at once. It returns what went wrong, or "".
func (g *crossed) playLive(t *testing.T, d *codec.Dialect) string {
	t.Helper()
	const interval = 50 * time.Millisecond
	d.Connections = []codec.Connection{{Name: "udp", Channel: datagrams.Kind{}, Plain: datagrams.Kind{}}}
	bots := make([]*liveBot, 6)
	group, err := bot.NewGroup(bot.Config{Dialect: d, Epoch: epoch, Crowd: len(bots)})
	require.NoError(t, err)
	server := g.serve(5, func(client int, data []byte) { bots[client].inbox = append(bots[client].inbox, data) })
	for i := range bots {
		patrol, err := bot.NewBehaviour("patrol")
		require.NoError(t, err)
		bots[i] = &liveBot{saw: map[int64][]proto.Vec{}}
		bots[i].Client = group.NewClient(bot.Options{Index: i, Seed: 1, Behaviour: patrol, Meter: bots[i]})
	}
	// Bots join all at once, but for those that must each be the newest in a snapshot.
	ramp := map[bool]time.Duration{true: 3 * interval}[g.is("steers", "yes") && g.is("told", "never")]
	for now := time.Duration(0); now < 3*time.Second; now += interval {
		for i := range bots {
			if now == time.Duration(i)*ramp {
				server.connect(i)
			}
		}
		for i, b := range bots {
			if now < time.Duration(i)*ramp {
				continue
			}
			send := func(data []byte) { server.receive(i, data) }
			b.Tick(now, send)
			inbox := b.inbox
			b.inbox, b.heard = nil, b.heard+len(inbox)
			for _, data := range inbox {
				b.Receive(now, data, send)
			}
		}
		server.tick()
		for i, p := range server.players {
			if g.is("steers", "yes") {
				bots[i].moves = append(bots[i].moves, proto.Vec{X: p["x"].(float64) / d.Scale, Z: p["y"].(float64) / d.Scale})
			}
		}
	}
	for i, b := range bots {
		switch p := server.players[i]; {
		case b.State() != bot.Joined || p == nil:
			return "join: a bot did not"
		case server.refused > 2*len(bots):
			return "refused: the server can't use the bots' messages"
		case len(slices.Compact(slices.Clone(b.moves))) < 10:
			return "still: a bot does not move"
		case p["x"] == nil || !isAt(p, b.moves[len(b.moves)-1].Scale(d.Scale), d.Axes):
			return "position: the server has a bot elsewhere"
		case b.undecodable*10 > b.heard:
			return fmt.Sprint("undecodable: ", b.fault)
		}
	}
	return g.checkSightings(d, bots)
}

func isAt(p thing, at proto.Vec, axes codec.Axes) bool {
	if axes == codec.Unreal {
		at.X, at.Z = at.Z, at.X
	}
	return math.Hypot(at.X-p["x"].(float64), at.Z-p["y"].(float64)) <= 1.5
}

// checkSightings returns "" if each bot saw each other one where that had been.
func (g *crossed) checkSightings(d *codec.Dialect, bots []*liveBot) string {
	for i, watcher := range bots {
		for _, mover := range bots[:i] {
			if watcher.ID() == mover.ID() {
				return "identity: two bots have one"
			}
		}
		for _, mover := range slices.Concat(bots[:i], bots[i+1:]) {
			places := map[proto.Vec]bool{}
			for _, at := range watcher.saw[mover.ID()] {
				if slices.ContainsFunc(mover.moves, func(move proto.Vec) bool { return move.Flat().Dist(at.Flat())*d.Scale <= d.Precision }) {
					places[at] = true
				}
			}
			if len(places) < 5 {
				return "unseen: a bot does not see another's moves"
			}
		}
	}
	heard := d.Message("UPDATE").Template(codec.FromServer)
	knowable := !g.is("told", "never") && (!g.is("told", "newest") || !g.is("spread", "others") && !g.is("list", "slots", "slotsWithID"))
	if knowable && heard.Field("uid") == nil && heard.Field("name") == nil {
		return "nameless: bots are told apart by position, though the game has ids"
	}
	return ""
}

var crossedGames = flag.Uint64("crossed", 0, "also learn so many crossed games, of which a few are known to fail")

// TestCrossedGames learns made-up games, and has six bots play each on its server.
func TestCrossedGames(t *testing.T) {
	// Each of these is of a kind that learn once got wrong.
	seeds := []uint64{13, 21, 47, 70, 86, 109, 119, 131, 137, 141, 303, 308, 319, 322, 323, 328, 368, 390, 393, 416}
	for seed := range *crossedGames {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g := newCrossed(seed)
			learned, d := learnFrom(t, g.capture(), capture.LearnConfig{})
			assert.Empty(t, g.playLive(t, d), "%s\n%s", g, learned.Dialect)
			assert.Equal(t, []any{capture.Yes, capture.Yes}, []any{learned.Join.Verdict, learned.Movement.Verdict}, "%s\n%s", g, learned.Dialect)
		})
	}
}

func TestAVelocityBesideAPositionGetsNoYesAsAStep(t *testing.T) {
	t.Parallel()
	learned, _ := learnFrom(t, newCrossed(23).capture(), capture.LearnConfig{})
	assert.NotEqual(t, capture.Yes, learned.Movement.Verdict)
	assert.Contains(t, string(learned.Dialect), "{dx} may be a velocity")
}
