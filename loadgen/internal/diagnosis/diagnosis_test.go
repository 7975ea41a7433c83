package diagnosis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
)

// diagnose runs 100 players for some seconds, each of which fill completes. The findings from bots alone are tested in loadgen.
func diagnose(t *testing.T, seconds int, fill func(s *measure.Sample)) []Finding {
	a := New(Load{})
	var totals measure.Totals
	for second := range seconds {
		s := &measure.Sample{Second: second, Length: time.Second, Playing: 100}
		s.Counts[measure.SentDatagrams] = 2000
		fill(s)
		a.Add(s)
		totals.Add(s)
	}
	assert.LessOrEqual(t, len(a.history.points), maxPoints)
	return a.Findings(&totals)
}

func latency(ms func(second int) int) func(*measure.Sample) {
	return func(s *measure.Sample) {
		s.Times[measure.Propagation].Buckets = []measure.Bucket{{Micros: uint32(1000 * ms(s.Second)), Count: 1}}
	}
}

func memory(megabytes func(second int) int) func(*measure.Sample) {
	return func(s *measure.Sample) {
		s.AddServer(measure.ServerResident, measure.Reading(1e6*float64(megabytes(s.Second))))
	}
}

func TestFindingsOfLongRunsAndOfTheServer(t *testing.T) {
	for want, c := range map[string]struct {
		seconds int
		fill    func(*measure.Sample)
	}{
		"a drift of 30 ms an hour": {7200, latency(func(s int) int { return 20 + s/120 })},
		"climbed from":             {60, latency(func(s int) int { return min(s, 6) * 100 })}, // until the queue is full
		"which is 3.6 GB an hour":  {100, memory(func(s int) int { return 100 + s })},
		"dropped 50 datagrams":     {5, func(s *measure.Sample) { s.AddServer(measure.ServerDrops, measure.Reading(10)) }},
		"thread main (7) had no time to spare for 4 s": {4, func(s *measure.Sample) {
			s.AddServer(measure.ServerBusy, measure.Reading(1))
			s.AddServer(measure.ServerThread, measure.Reading(0.98))
			s.AddServer(measure.ThreadPrefix+"main (7)", measure.Reading(0.98))
			s.AddServer(measure.ThreadPrefix+"log (8)", measure.Reading(0.1))
		}},
	} {
		findings := diagnose(t, c.seconds, c.fill)
		require.Len(t, findings, 1, want)
		assert.Contains(t, findings[0].Text, want)
	}
}

func TestWhatOnlyLooksLikeGrowthIsNoFinding(t *testing.T) {
	for name, fill := range map[string]func(*measure.Sample){
		"a step":                latency(func(s int) int { return 20 + 100*min(s/70, 1) }),
		"a burst that clears":   latency(func(s int) int { return 20 + 20*(s%10)*max(1-s/10, 0) }),
		"a heap that warms up":  memory(func(s int) int { return 100 + 10*min(s, 25) }),
		"a collector's saw":     memory(func(s int) int { return 100 + 10*(s%12) }),
		"the swarm's own delay": func(s *measure.Sample) { latency(func(s int) int { return 10 * s })(s); s.Saturated = true },
	} {
		assert.Empty(t, diagnose(t, 120, fill), name)
	}
}

// overloaded diagnoses a ramp to 100 players, of whom each hears of all until the tick slows at 80.
func overloaded(cpuShare float64) map[string]Finding {
	a := New(Load{SameMachine: true, Messages: []string{"UPDATE"}})
	var totals measure.Totals
	for second := range 50 {
		playing := int64(2*second + 2)
		gap, heard, share := 50*time.Millisecond, playing, 0.1
		if playing >= 80 {
			gap, heard, share = 200*time.Millisecond, playing/4, cpuShare
		}
		s := &measure.Sample{Second: second, Length: time.Second, Playing: playing, Costs: []int64{1000 * heard * playing}}
		s.Times[measure.Gap].Buckets = []measure.Bucket{{Micros: uint32(gap.Microseconds()), Count: 100}}
		if cpuShare > 0 { // or the process is not read
			s.AddServer(measure.ServerThread, measure.Reading(share))
		}
		a.Add(s)
		totals.Add(s)
	}
	byID := map[string]Finding{}
	for _, f := range a.Findings(&totals) {
		byID[f.ID] = f
	}
	return byID
}

func TestASlowTickIsBlamedOnWorkOnlyIfTheServerWorks(t *testing.T) {
	assert.Contains(t, overloaded(0.95)["tick-slows"].Advice, "Profile")
	waiting := overloaded(0.2)["tick-slows"]
	assert.Contains(t, waiting.Text, "only 20% of a core")
	assert.Contains(t, waiting.Advice, "waits")
	assert.Contains(t, overloaded(0)["tick-slows"].Advice, "short of a core")
}

func TestFanOutIsFoundThoughTheServerGivesWay(t *testing.T) {
	assert.Contains(t, overloaded(0.95), "fan-out")
}
