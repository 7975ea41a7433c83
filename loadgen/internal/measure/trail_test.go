package measure

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheBoxesAndFiltersHideNoRecentPosition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, precision := range []float32{0.0005, 0.02, 0.5} {
		var trail trail
		trail.init(50 * time.Millisecond)
		var reported []point
		near := func(v float32) float32 { return v + (2*random.Float32()-1)*1.2*precision }
		for tick := range 3000 {
			at := point{200*random.Float32() - 100, 200*random.Float32() - 100}
			if n := len(reported); n > 100 && random.IntN(2) == 0 {
				old := reported[n-2-random.IntN(98)]
				at = point{near(old.x), near(old.z)}
			}
			if trail.head > 0 && trail.last.within(at, precision) {
				continue
			}
			now := time.Duration(tick) * 50 * time.Millisecond
			if slices.ContainsFunc(reported[max(len(reported)-100, 0):], func(p point) bool { return p.within(at, precision) }) {
				require.True(t, trail.reportedLately(now, at, precision), "%v within %v", at, precision)
			}
			trail.report(now, at, precision, true)
			reported = append(reported, at)
		}
	}
}
