package bench

import (
	"context"
	"fmt"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scrimwire/scrimwire/codec/clock"
	"github.com/scrimwire/scrimwire/loadgen/bot"
	"github.com/scrimwire/scrimwire/sim/internal/host"
	"github.com/scrimwire/scrimwire/sim/internal/rig"
)

const (
	interval = 50 * time.Millisecond
	// Bots join during the first joinTicks. By warmTicks the lobby is over and the teams have met.
	joinTicks = 40
	warmTicks = 200
	// countTicks are played after the timed ones, to count what can't be counted without disturbing them.
	countTicks = 40
	// minTicks are timed however short the duration.
	minTicks = 20
	// The shares of a run's progress.
	warmShare, timedShare = 0.3, 0.6
)

// trial is one run.
type trial struct {
	Case
	config   *Config
	progress func(stage string, done float64) error
	rig      *rig.Rig
	result   Result
}

func (t *trial) run(ctx context.Context) (_ Result, err error) {
	t.result.Case = t.Case
	t.rig, err = rig.New(rig.Config{Mode: t.Mode, Level: t.config.Level, MatchSize: t.MatchSize, Interval: interval, Seed: t.config.Seed})
	if err == nil {
		err = t.warmUp()
	}
	if err == nil {
		err = t.timeTicks(ctx)
	}
	if err == nil {
		err = t.count()
	}
	return t.result, err
}

func (t *trial) warmUp() error {
	for tick := 1; tick <= warmTicks; tick++ {
		for len(t.rig.Nodes) < t.Players*min(tick, joinTicks)/joinTicks {
			if _, err := t.rig.Add(bot.Options{Plain: t.Plain}, 0); err != nil {
				return err
			}
		}
		t.rig.Run(interval, interval)
		if err := t.progress("warming up", warmShare*float64(tick)/warmTicks); err != nil {
			return err
		}
	}
	runtime.GC() // or the garbage of joining would be collected on the stopwatch
	return t.everybodyPlays()
}

func (t *trial) everybodyPlays() error {
	if present := int(t.rig.Host.Counts.Players.Load()); present != t.Players {
		return fmt.Errorf("only %d of the bots are playing", present)
	}
	return nil
}

// totals are the counts from which a run's rates follow.
type totals struct{ received, sent, shots, hits, captures, missions int64 }

func (t *trial) totals() totals {
	c := &t.rig.Host.Counts
	return totals{
		int64(t.rig.Up.Bytes), int64(t.rig.Down.Bytes),
		c.Shots.Load(), c.Hits.Load(), c.Captures.Load(), c.Wins.Load() + c.Losses.Load(),
	}
}

// timeTicks times the server's turns. A CPU profile has them under the label side=server.
func (t *trial) timeTicks(ctx context.Context) error {
	var (
		r      = t.rig
		start  = clock.Now()
		lapped time.Duration
		decode time.Duration
		phases [host.Replicate + 1]time.Duration
		total  time.Duration
		ticks  = hdrhistogram.New(1, int64(time.Hour), 3)
		before = t.totals()
		server = pprof.WithLabels(ctx, pprof.Labels("side", "server"))
	)
	lap := func(phase *time.Duration) {
		now := clock.Since(start)
		*phase, lapped = *phase+now-lapped, now
	}
	r.Worker.Lap = func(phase host.Phase) { lap(&phases[phase]) }
	for done := 0.0; done < 1; {
		r.Now += interval
		r.PlayBots()
		pprof.SetGoroutineLabels(server)
		began := clock.Since(start)
		lapped = began
		r.Receive()
		lap(&decode)
		r.Tick()
		lap(&phases[host.Replicate])
		pprof.SetGoroutineLabels(ctx)
		total += lapped - began
		_ = ticks.RecordValue(int64(min(lapped-began, time.Hour))) // it is in range

		if timed := float64(ticks.TotalCount()); t.config.Ticks > 0 {
			done = timed / float64(t.config.Ticks)
		} else {
			done = min(float64(lapped)/float64(t.config.Duration), timed/minTicks)
		}
		if err := t.progress("timing", warmShare+timedShare*min(done, 1)); err != nil {
			return err
		}
	}
	r.Worker.Lap = nil

	t.result.Ticks = int(ticks.TotalCount())
	mean := func(d time.Duration) float64 { return float64(d) / 1e3 / float64(t.result.Ticks) }
	t.result.Phases = Phases{mean(decode), mean(phases[host.Simulate]), mean(phases[host.Sensing]), mean(phases[host.Encode]), mean(phases[host.Replicate])}
	t.result.setTimes(ticks, mean(max(total, 1)))
	t.result.setRates(before, t.totals())
	return t.everybodyPlays()
}

func (r *Result) setTimes(ticks *hdrhistogram.Histogram, meanMicros float64) {
	at := func(percent float64) float64 { return float64(ticks.ValueAtPercentile(percent)) / 1e3 }
	r.Tick = Latency{meanMicros, at(50), at(90), at(99), at(99.9), at(100)}
	r.Noise = (at(75) - at(25)) / max(at(50), 1e-3) // a coarse clock can read 0
	r.TicksPerSecond, r.PlayerNanos = 1e6/meanMicros, meanMicros*1e3/float64(r.Players)
	r.PlayersPerCore = map[int]int{}
	for _, rate := range []int{20, 64, 128} {
		r.PlayersPerCore[rate] = int(1e9 / float64(rate) / r.PlayerNanos)
	}
}

func (r *Result) setRates(from, to totals) {
	playerTicks := float64(r.Players) * float64(r.Ticks)
	r.PerPlayer.Received, r.PerPlayer.Sent = float64(to.received-from.received)/playerTicks, float64(to.sent-from.sent)/playerTicks
	rate := func(count int64) float64 { return float64(count) / playerTicks / interval.Seconds() }
	r.Play = Play{rate(to.shots - from.shots), rate(to.hits - from.hits), rate(to.captures - from.captures), rate(to.missions - from.missions)}
}

// count plays on, and counts the server's messages, allocations and memory. It uses the rig up.
func (t *trial) count() error {
	if err := t.progress("counting allocations", warmShare+timedShare); err != nil {
		return err
	}
	if quiet := t.config.Quiet; quiet != nil {
		quiet.Lock()
		defer quiet.Unlock()
	}
	r, messages := t.rig, 0
	r.CountMessages(&messages)
	t.result.AllocsPerTick = float64(r.ServerAllocations(countTicks)) / countTicks
	t.result.MessagesPerSecond = float64(messages) / countTicks * t.result.TicksPerSecond

	whole := liveHeap()
	r.Host, r.Worker = nil, nil
	t.result.PerPlayer.Memory = max(0, whole-liveHeap()) / float64(t.Players)
	runtime.KeepAlive(r)
	return nil
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
