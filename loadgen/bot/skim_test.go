package bot

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec/proto"
)

// skimCounter counts the snapshots that a client skims.
type skimCounter struct {
	rig
	skimmed int
}

func (c *skimCounter) SawAll(players []proto.Position) {
	c.skimmed++
	for _, p := range players {
		c.Saw(p.ID, p.At)
	}
}

func TestSkimmingChangesNothingThatTheEntitiesOrTheMeterShow(t *testing.T) {
	const ticks, guest, guard = 2000, 7777777, 9
	random, counter := rand.New(rand.NewPCG(1, 2)), new(skimCounter)
	skimmer, plain := playing(t, Options{Skim: true, Meter: counter}), playing(t, Options{})
	entities := func(r *rig) (all []Entity) {
		for _, kind := range []proto.Kind{proto.Player, proto.Guard} {
			for e := range r.Entities(kind) {
				all = append(all, *e)
			}
		}
		return all
	}
	ids := []int{me, friend, guard}
	for tick := range ticks {
		var lines []string
		switch present := slices.Contains(ids, guest); {
		case tick == 0:
			lines = append(lines, fmt.Sprintf("7;%d;%d;2;1;0;1;0.5;0;", guard, proto.Guard))
		case random.IntN(20) > 0:
		case present:
			lines, ids = append(lines, fmt.Sprint("8;", guest)), ids[:3]
		default:
			lines, ids = append(lines, fmt.Sprintf("7;%d;0;1;3;0;4;0.5;0;guest", guest)), append(ids, guest)
		}
		for _, id := range ids[:len(ids)-random.IntN(11)/10*2] { // now and then some are left out
			lines = append(lines, fmt.Sprintf("2;%d;%d;0;13;0;%d;0;1;%d", id, random.IntN(20), random.IntN(2), random.IntN(2)))
		}
		for _, r := range []*rig{skimmer, plain} {
			r.run(defaultInterval)
			r.hear(strings.Join(lines, "\n"))
		}
		if random.IntN(5) == 0 {
			require.Equal(t, entities(plain), entities(skimmer), "tick %d", tick)
		}
	}
	assert.Len(t, entities(skimmer), len(ids))
	assert.Greater(t, counter.skimmed, ticks*3/4)
	assert.Equal(t, plain.seen, counter.seen)
}
