package loadgen

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
	"github.com/scrimwire/scrimwire/loadgen/internal/plan"
	"github.com/scrimwire/scrimwire/loadgen/internal/rule"
)

// LimitReason is what ended a search for the limit.
type LimitReason string

// The reasons.
const (
	// LimitThreshold: a threshold failed, the user's or a default one.
	LimitThreshold LimitReason = "threshold"
	// LimitGenerator: the swarm gave way first, so the server may hold more.
	LimitGenerator LimitReason = "generator"
	// LimitCeiling: the server held all the bots that the search may start.
	LimitCeiling     LimitReason = "ceiling"
	LimitServerDied  LimitReason = "server_died"
	LimitInterrupted LimitReason = "interrupted"
	LimitWorkerLost  LimitReason = "worker_lost"
)

// Limit is the result of a search.
type Limit struct {
	// Bots is the most that the server held, or 0. The next step was at most a quarter, or a room, more.
	// A short step that passed does not count if the search then ends at trouble too rare to have shown in it.
	Bots   int         `json:"bots"`
	Reason LimitReason `json:"reason"`
	// Cause says what gave way.
	Cause string       `json:"cause"`
	Steps []SearchStep `json:"steps"`
}

// Reached reports whether a search went on until the server gave way. It is false for nil.
func (l *Limit) Reached() bool {
	return l != nil && (l.Reason == LimitThreshold || l.Reason == LimitServerDied)
}

// SearchStep is one number of bots in a search, with the figures of its time at full strength.
type SearchStep struct {
	Bots       int                `json:"bots"`
	Seconds    float64            `json:"seconds"`
	Passed     bool               `json:"passed"`
	Saturated  bool               `json:"saturated"`
	Latency    map[string]Latency `json:"latency_ms"`
	Stalls     Stalls             `json:"stalls"`
	Thresholds []Threshold        `json:"thresholds"`
}

const (
	// defaultLimitRule stands in where a search is given no threshold.
	defaultLimitRule = "propagation.p99 < 150ms"
	// maxOvertime is how long a step waits for a stall to end or a handshake to finish.
	maxOvertime = 20 * time.Second
)

// search finds the limit. It only adds bots, since many servers never forget a player. Each step adds
// at most a quarter, or one room, so the last step that passed is within 20% of the limit, or one room.
type search struct {
	*controller
	limit          Limit
	ceiling        int
	ramp, duration time.Duration

	// holdFrom starts the step's time at full strength, which hold sums. Joins and lost bots count
	// from the start of its ramp, in whole.
	holdFrom    time.Duration
	hold, whole measure.Totals
	repeated    bool // the step is being run again, because the swarm fell behind in it

	// endsEarly says that a step may end as soon as its result is clear, as the last one's was if lastWasClear.
	endsEarly, lastWasClear bool
	evidence                evidence
	second                  measure.Totals // a buffer
	held                    []heldStep
}

// heldStep is a step that passed, and whose time at full strength began at from.
type heldStep struct {
	bots  int
	from  time.Duration
	early bool
}

func newSearch(c *controller) *search {
	s := &search{
		controller: c, limit: Limit{Steps: []SearchStep{}}, ceiling: c.plan.Peak(),
		ramp: c.cfg.Ramp, duration: cmp.Or(c.cfg.Duration, DefaultDuration),
		// Nothing tells how long a script takes to reach the part that fails.
		endsEarly: c.cfg.Duration == 0 && !c.server.scripted,
	}
	if len(c.cfg.Stages) > 0 {
		s.ramp = cmp.Or(s.ramp, DefaultRamp)
	}
	c.plan = plan.Plan{Open: true}
	s.ceiling = min(s.wholeRooms(s.ceiling), s.ceiling)
	first := s.wholeRooms(cmp.Or(c.cfg.FirstStep, min(max(s.ceiling/50, 2), 10)))
	s.begin(0, min(first, s.ceiling), s.ramp)
	return s
}

// wholeRooms rounds bots down to whole rooms, and up to one. A server may not start a room until it is full.
func (s *search) wholeRooms(bots int) int {
	room := max(s.cfg.RoomSize, 1)
	return max(bots/room, 1) * room
}

func (s *search) done() bool { return s.limit.Reason != "" }

// begin plans a step. It is judged by whole seconds.
func (s *search) begin(now time.Duration, bots int, ramp time.Duration) {
	s.plan = s.plan.Until(now)
	s.evidence = evidence{first: map[string]reading{}}
	last := s.plan.Last()
	s.holdFrom = wholeSeconds(now + ramp)
	s.plan = s.plan.Then(last.Bots, now-last.At).Then(bots, ramp).Then(bots, s.holdFrom+wholeSeconds(s.duration)-now-ramp)
	s.hold.Reset()
}

func wholeSeconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }

func (s *search) observe(sample *measure.Sample) {
	now := time.Duration(sample.Second+1) * time.Second
	s.whole.Add(sample)
	if now > s.holdFrom && sample.Behind { // the step's time at full strength has yet to begin
		s.holdFrom, s.plan = now, s.plan.Then(s.plan.Last().Bots, time.Second)
	}
	if now > s.holdFrom {
		s.hold.Add(sample)
	}
	s.weigh(now, sample)
	// A step that ends in a silence or a handshake isn't over: its worst samples are yet to come.
	pending := s.whole.Stalled > 0 || s.server.silent > 0 || sample.Joining > sample.Returning
	end := s.plan.Last()
	switch {
	case s.server.gone() && (s.server.refused || s.whole.Counts[measure.Dropped] > 0), s.server.restarted, s.server.shouldGiveUp(0):
		s.record(false)
		if s.server.onlyHandshakes() {
			s.end(LimitThreshold, ignoredUpdates)
		} else {
			s.end(LimitServerDied, fmt.Sprintf("the server stopped answering at %d bots%s", end.Bots, s.server.portNote()))
		}
	case now >= end.At+maxOvertime, !pending && (now >= end.At || s.passesEarly() || s.failsEarly()):
		s.conclude(now)
	}
}

// span returns the step so far.
func (s *search) span() *rule.Span {
	return &rule.Span{Load: &s.load, Steady: &s.hold, Whole: &s.whole, Total: &s.total}
}

// record adds the step as it stands, and returns what is wrong with it.
func (s *search) record(alive bool) (problems []string) {
	span := s.span()
	step := SearchStep{
		Bots: s.plan.Last().Bots, Seconds: s.hold.Length.Seconds(), Saturated: s.hold.Saturated, Latency: latenciesOf(&s.hold), Stalls: stallsOf(span),
	}
	for _, m := range []measure.Metric{measure.Connect, measure.Join} {
		if times := &s.whole.Distributions[m]; times.Count() > 0 {
			step.Latency[m.String()] = latencyOf(times)
		}
	}
	step.Thresholds, problems = judge(rule.WithDefaults(s.rules, span), span)
	if s.whole.Joining > s.whole.Returning {
		problems = append(problems, rule.BotCount(s.whole.Joining-s.whole.Returning)+" never finished joining")
	}
	step.Passed = alive && len(problems) == 0 && !step.Saturated
	s.limit.Steps = append(s.limit.Steps, step)
	return problems
}

func (s *search) conclude(now time.Duration) {
	bots := s.plan.Last().Bots
	if s.hold.Saturated && !s.repeated {
		s.notice("%d bots: the swarm fell behind, so the step is run again", bots)
		s.repeated = true
		s.begin(now, bots, 0)
		return
	}
	switch problems := s.record(true); {
	case s.hold.Saturated:
		s.end(LimitGenerator, fmt.Sprintf("the swarm gave way at %d bots: %s", bots, shortfall(&s.hold.Sample)))
	case len(problems) > 0:
		if believed := s.believed(now); believed < s.limit.Bots {
			s.limit.Bots = believed
			problems = append(problems, fmt.Sprintf("that comes too seldom for the short steps after %d bots to have shown it, "+
				"so they don't count (give a duration, and each step is held for all of it)", believed))
		}
		s.end(LimitThreshold, fmt.Sprintf("at %d bots, %s", bots, strings.Join(problems, "; ")))
	case bots == s.ceiling:
		s.limit.Bots = bots
		s.end(LimitCeiling, "nothing gave way; raise the number of bots to look further")
	default:
		s.limit.Bots, s.repeated, s.lastWasClear = bots, false, s.evidence.clear
		s.held = append(s.held, heldStep{bots, s.holdFrom, now < s.plan.Last().At})
		next := min(s.wholeRooms(max(bots+max(s.cfg.RoomSize, 1), bots*5/4)), s.ceiling)
		s.notice("%d bots held; trying %d", bots, next)
		s.whole.Reset()
		s.begin(now, next, s.ramp)
	}
}

func (s *search) end(reason LimitReason, cause string) { s.limit.Reason, s.limit.Cause = reason, cause }

// report adds the result. A search is meant to break something, so it fails only if nothing held.
func (s *search) report(r *Report) {
	if !s.done() {
		s.end(LimitInterrupted, "the search was stopped before anything gave way")
	}
	r.Limit = &s.limit
	r.Generator.Saturated = s.limit.Reason == LimitGenerator
	for i, step := range s.limit.Steps {
		if step.Passed && step.Bots <= s.limit.Bots || i == 0 {
			r.Thresholds = step.Thresholds
		}
	}
	if s.limit.Bots == 0 && s.limit.Reason != LimitInterrupted && s.limit.Reason != LimitWorkerLost {
		r.Problems = append(r.Problems, "no limit was found, for the first step did not hold: "+s.limit.Cause)
	}
}
