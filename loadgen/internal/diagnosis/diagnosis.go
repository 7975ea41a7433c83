// Package diagnosis says what a run's figures point to. It takes a sample a second, keeps bounded
// memory, and can give its findings at any time.
//
// The hard part is to be silent on a healthy server, on a busy machine too. So seconds in which the
// swarm fell behind are left out, and a sign must hold for most of the seconds that it rests on.
package diagnosis

import (
	"fmt"
	"math"
	"time"

	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
)

// Finding is one thing that the figures point to.
type Finding struct {
	ID string
	// Text says what was seen, and Advice what to try.
	Text, Advice string
	// Evidence has the figures of Text, by names that end in their units.
	Evidence map[string]any
}

// Load is what the diagnosis must know of a run, to tell the swarm's own doing from the server's.
type Load struct {
	// Messages names the dialect's messages, in their order.
	Messages []string
	// Intervals has the time between updates for each role.
	Intervals []time.Duration
	Loss      float64
	Jitter    time.Duration
	// Moving says that enough bots move for their moves to be watched.
	Moving bool
	// RoomSize is 0 unless bots name their rooms.
	RoomSize int
	// SameMachine says that the server runs beside the bots, which may take its cores.
	SameMachine bool
}

// lossBothWays returns the share of the moves that the swarm's own bad network loses.
func (l *Load) lossBothWays() float64 { return 1 - (1-l.Loss)*(1-l.Loss) }

// Analyzer follows one run.
type Analyzer struct {
	load     Load
	history  history
	pauses   pauses
	fairness fairness
	playing  int64 // as the last second ended
}

// New returns an Analyzer that has seen nothing.
func New(load Load) *Analyzer { return &Analyzer{load: load} }

// Add takes the next second of all the bots, and sets its counts of [measure.LostMoves] and [measure.JudgedMoves].
func (a *Analyzer) Add(s *measure.Sample) {
	players := s.MeanPlaying(a.playing)
	a.playing = s.Playing
	tick := s.Times[measure.Gap].TimeWeightedMedian()
	silence := a.pauses.add(s, &a.load, tick)
	if s.Saturated || s.Length < time.Second { // in the last part of a second, the bots leave
		return
	}
	s.Counts[measure.LostMoves], s.Counts[measure.JudgedMoves] = countLostMoves(s, &a.load, tick, silence)
	a.fairness.add(s, tick)
	a.history.add(pointOf(s, players, tick))
}

// Findings returns what the run has shown so far, given its totals. Causes come before their effects.
func (a *Analyzer) Findings(t *measure.Totals) []Finding {
	var findings []Finding
	for _, f := range []*Finding{
		a.threadFull(t), bufferOverflows(t), a.memoryGrows(),
		a.pauses.finding(), a.tickSlows(), a.queueGrows(t), a.lostMoves(), a.fanOut(t), a.fairness.finding(&a.load),
	} {
		if f != nil {
			findings = append(findings, *f)
		}
	}
	return findings
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// round keeps three digits, which is all that any evidence is good for.
func round(v float64) float64 {
	if v == 0 {
		return 0
	}
	scale := math.Pow(10, 2-math.Floor(math.Log10(math.Abs(v))))
	if scale < 1 {
		return math.Round(v*scale) * math.Round(1/scale)
	}
	return math.Round(v*scale) / scale
}

func timeText(ms float64) string {
	switch {
	case ms >= 120_000:
		return fmt.Sprintf("%.0f minutes", ms/60_000)
	case ms >= 1000:
		return fmt.Sprintf("%g s", math.Round(ms/100)/10)
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f ms", ms)
}

func bytesText(n float64) string {
	units := []string{"B", "kB", "MB", "GB", "TB"}
	for ; round(n) >= 1000 && len(units) > 1; n /= 1000 {
		units = units[1:]
	}
	return fmt.Sprintf("%g %s", round(n), units[0])
}

func shareText(share float64) string {
	if share < 0.1 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
