package level

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// town returns a level whose floor grows with its walls.
func town(t testing.TB, walls int) *Level {
	return scattered(t, rand.New(rand.NewPCG(3, 3)), walls, math.Round(7*math.Sqrt(float64(walls))))
}

func TestCornersSeeWhatATestOfEveryPairFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for _, side := range []float64{4, 20, 40, 100, 2000} {
		l := scattered(t, rng, 60, side)
		for _, p := range []*navGraph{l.tight, l.wide} {
			// A line that touches a box's corner may go either way.
			roomy := newNavGraph(l.floor(), l.Walls, l.Walls[0].Min.X-p.boxes[0].lo.x+1e-7)
			lazy := newLazyLinks(p)
			for k := range 2 * len(p.corners) {
				i, a := k/2, p.corners[k/2]
				if k%2 == 1 {
					a.sees = lazy.of(i)
				}
				require.True(t, slices.IsSorted(a.sees))
				require.Len(t, slices.Compact(slices.Clone(a.sees)), len(a.sees))
				for j, b := range p.corners {
					tangent := a.point != b.point && a.isTangent(b.point) && b.isTangent(a.point)
					if slices.Contains(a.sees, uint16(j)) {
						require.True(t, tangent && p.open(a.point, b.point), "%d sees %d", i, j)
					} else {
						require.False(t, tangent && roomy.open(a.point, b.point), "%d does not see %d", i, j)
					}
				}
			}
		}
	}
}

func TestLinkingGrowsAsTheWallsDo(t *testing.T) {
	large := town(t, maxWalls)
	few, many := town(t, 500).tight.link(), large.tight.link()
	assert.Less(t, float64(many)/float64(few), 6.0, "4 times the walls make 16 times the pairs")
	assert.Nil(t, large.wide.lazy, "queries in a town don't allocate")
}

func TestAnOpenLevelIsLinkedAsPathsNeedIt(t *testing.T) {
	l := scattered(t, rand.New(rand.NewPCG(3, 3)), maxWalls, 9000)
	require.NotNil(t, l.tight.lazy)
	assert.Less(t, l.tight.link(), 2*maxWorkPerCast*minCasts)

	// The way from one side of a wall to the other turns at two of its corners.
	for _, wall := range l.tight.boxes[:20] {
		middle := (wall.lo.z + wall.hi.z) / 2
		at, to, turns := point{wall.lo.x - 0.01, middle}, point{wall.hi.x + 0.01, middle}, 0
		require.True(t, l.tight.walk(at, to, noLengthLimit, func(next point) bool {
			assert.True(t, l.tight.open(at, next))
			at, turns = next, turns+1
			return true
		}))
		assert.Equal(t, 3, turns)
	}
}

func TestRegionsAgreeWithASearch(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	outcomes := map[bool]int{}
	for range 10 {
		l := scattered(t, rng, 90, 40)
		r := reader{l, newRegions(l.tight)}
		for range 50 {
			a, b := somewhere(l, rng), somewhere(l, rng)
			want := l.tight.walk(flat(a), flat(b), noLengthLimit, func(point) bool { return false })
			require.Equal(t, want, r.connected(a, b))
			outcomes[want]++
		}
	}
	assert.Len(t, outcomes, 2)
}

func BenchmarkLoad(b *testing.B) {
	for _, walls := range []int{200, 500, maxWalls} {
		b.Run(fmt.Sprint("town/walls=", walls), func(b *testing.B) {
			for b.Loop() {
				town(b, walls)
			}
		})
		// Here most corners see each other, so they are linked only as paths need them.
		b.Run(fmt.Sprint("desert/walls=", walls), func(b *testing.B) {
			for b.Loop() {
				scattered(b, rand.New(rand.NewPCG(3, 3)), walls, 9000)
			}
		})
	}
}
