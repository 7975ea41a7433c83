// Package bench times the reference server's real tick under playing bots.
//
// The server's core and the bots take turns on one goroutine, over a network in
// memory and on fake time. So the stopwatch and the allocation counter can be
// held on the server's turns alone: no socket and no bot is in the figures.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/sim/level"
)

// The limits of a Config.
const (
	maxPlayers   = 200_000
	maxMatchSize = 1000
	maxCount     = 100
)

// ErrConfig is the cause of every error that a wrong setting in a [Config] gives.
var ErrConfig = errors.New("wrong setting")

// Config describes a sweep: a run for each combination of mode, players and match size.
type Config struct {
	// Modes is ctf alone by default.
	Modes []proto.Mode
	// Players is 100 and 1,000 by default, and at most 200,000.
	Players []int
	// MatchSizes is 10 alone by default, and at most 1,000.
	MatchSizes []int
	// Level is each mode's built-in one by default.
	Level *level.Level
	// Plain bots do without the reliable channel.
	Plain bool
	// Duration is how long each run is timed, by the clock and with the bots' turns: 2 s by default.
	Duration time.Duration
	// Ticks, if set, is how many ticks each run times, in place of Duration.
	// Runs of one seed and as many ticks play the very same game.
	Ticks int
	Seed  uint64
	// Count is how often each run is made: once by default, and at most 100 times.
	Count int

	// Progress, if set, is called between ticks.
	Progress func(Progress)
	// Quiet, if set, is held while allocations and memory are counted. Go counts the memory of
	// the whole process, so other goroutines should wait on it before they work.
	Quiet sync.Locker
}

// Progress is how far a sweep has come.
type Progress struct {
	Case
	// Stage is "warming up", "timing" or "counting allocations".
	Stage string
	// Done is a share of the whole sweep, from 0 to 1.
	Done float64
}

// Run makes the runs of a sweep, one after another. If ctx ends, it returns
// those that were complete, and the context's error.
func Run(ctx context.Context, config Config) (*Report, error) {
	cases, err := config.prepare()
	if err != nil {
		return nil, err
	}
	report := &Report{Schema: schema, Machine: thisMachine(), Runs: []Result{}}
	report.Codec, err = timeCodec()
	if err != nil {
		return nil, err
	}
	for i, c := range cases {
		t := trial{Case: c, config: &config, progress: func(stage string, done float64) error {
			if config.Progress != nil {
				config.Progress(Progress{Case: c, Stage: stage, Done: (float64(i) + done) / float64(len(cases))})
			}
			return ctx.Err()
		}}
		result, err := t.run(ctx)
		if err != nil {
			return report, fmt.Errorf("%s: %w", c, err)
		}
		report.Runs = append(report.Runs, result)
	}
	return report, nil
}

// prepare fills in what c leaves out, checks the rest, and lists the runs.
func (c *Config) prepare() ([]Case, error) {
	c.Modes, c.Players, c.MatchSizes = orElse(c.Modes, proto.CTF), orElse(c.Players, 100, 1000), orElse(c.MatchSizes, 10)
	c.Duration, c.Count = cmp.Or(c.Duration, 2*time.Second), cmp.Or(c.Count, 1)
	if c.Duration < 0 || c.Ticks < 0 {
		return nil, fmt.Errorf("%w: the length of a run must not be negative", ErrConfig)
	}
	if err := cmp.Or(
		within("the number of players", maxPlayers, c.Players...),
		within("the match size", maxMatchSize, c.MatchSizes...),
		within("the count of runs", maxCount, c.Count),
	); err != nil {
		return nil, err
	}
	var cases []Case
	for _, name := range c.Modes {
		mode, err := proto.ParseMode(string(name))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrConfig, err)
		}
		one := Case{Mode: mode, Plain: c.Plain}
		if c.Level != nil {
			if mode == proto.Relay {
				return nil, fmt.Errorf("%w: a relay has no level", ErrConfig)
			}
			if err := c.Level.Supports(mode); err != nil {
				return nil, err
			}
			one.Level = c.Level.Name
		}
		for _, one.MatchSize = range c.MatchSizes {
			for _, one.Players = range c.Players {
				cases = append(cases, one)
			}
		}
	}
	// Repeats lie far apart, so that a passing disturbance spoils only one of them.
	return slices.Repeat(cases, c.Count), nil
}

func orElse[T any](list []T, defaults ...T) []T {
	if len(list) == 0 {
		return defaults
	}
	return list
}

func within(what string, limit int, values ...int) error {
	for _, value := range values {
		if value < 1 || value > limit {
			return fmt.Errorf("%w: %s is %d, and must be from 1 to %d", ErrConfig, what, value, limit)
		}
	}
	return nil
}
