// Package shard is the event loop that owns some of a swarm's bots, less its socket and its clock:
// datagrams and the time go in, and datagrams and a sample a second come out.
//
// The hard idea is that falling behind must show. A shard reads everything before it sends
// anything, so a backlog of either kind makes its sends late, and it counts each late one.
package shard

import (
	"cmp"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/codec/transport"
	"github.com/scrimwire/scrimwire/loadgen/internal/ai"
	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
	"github.com/scrimwire/scrimwire/loadgen/internal/plan"
	"github.com/scrimwire/scrimwire/loadgen/internal/player"
	"github.com/scrimwire/scrimwire/loadgen/internal/script"
)

const (
	// workAtOnce bounds the bots that one Step starts, and those that it ticks, so that its time stays fresh.
	workAtOnce = 64
	// longestPause is the most between two Steps: it keeps ramps smooth, and silence timed.
	longestPause = 2 * measure.Slot
	// catchUpWithin is how late a tick may still run. Later ones are skipped, for a burst of them
	// would be a load that nobody asked for.
	catchUpWithin = 500 * time.Millisecond
)

// Shard runs a share of a job's bots. One goroutine uses it.
type Shard struct {
	job      *Job
	share    plan.Share
	recorder *measure.Recorder
	wire     wire
	errors   errorSampler
	answers  []answer // not yet timed
	ahead    lookahead
	arrivers []*bot // of the batch in hand
	// There is a wheel and a group for each role.
	wheels []wheel
	groups []*player.Group
	// scripts is nil unless a role has one. plays is by role.
	scripts *script.Runtime
	plays   []*script.Play
	trace   *tracer
	// precision is how far, in metres, a position may be from the one that was sent.
	precision    float64
	byeHasReason bool
	// counted is the groups' messages up to the last sample: sent, and received.
	counted [2][]int64

	places           []place // the share's bots, of which the first taken are running
	taken            int
	reviewAt         time.Duration // when reviewSlowBots next looks
	byEndpoint       []*bot        // by endpoint
	free             []int         // the first endpoints of rows that no bot has
	joining, playing int64
	living           int // bots that are not closed

	now, due      time.Duration // due is that of the tick in hand
	arrivedAt     time.Duration // of the bytes in hand; outside those, it is now
	fastPollUntil time.Duration
	secondEnd     time.Duration
	paused        span // the seconds that begin in it are saturated
	receiving     bool // it is giving arrivals to its bots
	stopping      bool
	interrupted   bool // it stops ahead of the plan
	done          bool
	err           error
}

// New returns a shard with no bots yet. Shards with one directory must share a clock.
func New(job *Job, share plan.Share, network transport.Sender, directory *measure.Directory, tap Tap) (*Shard, error) {
	job.answered = cmp.Or(job.answered, new(newestAnswered))
	messages, precision := len(job.Dialect.Messages), proto.Bind(job.Dialect).Precision()
	s := &Shard{
		job: job, share: share, recorder: measure.NewRecorder(directory, messages), errors: errorSampler{data: job.Data},
		// A little over, for the rounding of numbers that are exactly that far apart.
		precision:    1.01*precision + 1e-4,
		byeHasReason: job.Dialect.Message("BYE").Template(codec.FromServer).Field("reason") != nil,
		counted:      [2][]int64{make([]int64, messages), make([]int64, messages)}, secondEnd: time.Second,
	}
	s.recorder.Redact, s.recorder.Literal, s.recorder.Period = job.Data.Redact, job.spellsOut, job.updatePeriod()
	s.recorder.Precision = precision
	s.wire = newWire(s, network, tap)
	for _, role := range job.Roles {
		if _, err := ai.New(role.Behaviour); err != nil {
			return nil, err
		}
		group, err := player.NewGroup(player.Config{
			Dialect: job.Dialect, Target: &job.Target.URL, Mode: job.Mode, Level: job.Level, Interval: role.Interval,
			Epoch: job.Epoch, Crowd: job.Peak, FireRate: job.FireRate, NoProjectiles: true,
		})
		if err != nil {
			return nil, err
		}
		s.wheels, s.groups = append(s.wheels, newWheel(role.Interval)), append(s.groups, group)
	}
	return s, s.loadScripts()
}

// Stop makes the bots leave, each at its next tick.
func (s *Shard) Stop() { s.stopping, s.interrupted = true, s.interrupted || !s.stopping }

// Done reports whether the last sample has been returned.
func (s *Shard) Done() bool { return s.done }

// Step takes a batch that has just been read, and does a bounded part of what is due. It returns
// when to call it next, if no datagram comes sooner, and a sample if it has finished a second.
func (s *Shard) Step(now time.Duration, p *plan.Plan, replies []transport.Arrival) (next time.Duration, sample *measure.Sample, err error) {
	s.notePause(now)
	s.now = now
	s.recorder.Advance(now)
	s.timeAnswers()
	s.receiving = true
	s.receive(replies)
	s.wire.release()
	s.receiving, s.arrivedAt = false, now

	s.stopping = s.stopping || p.Over(now)
	target, leaveAt := 0, time.Duration(0)
	if !s.stopping {
		target = s.share.Count(p.Bots(now))
	} else if p.Over(now) { // ticks that were due before the end still count, however late
		leaveAt = p.Last().At
	}
	if s.scripts != nil {
		s.scripts.Planned = p.Heading(now)
	}
	s.resize(target, leaveAt)

	next = min(now+longestPause, s.secondEnd)
	backlog := len(replies) >= transport.BatchSize
	if backlog || s.taken < target {
		next = now
	}
	secondOver := now >= s.secondEnd
	for i := range s.wheels {
		due := s.turn(&s.wheels[i], backlog)
		next, secondOver = min(next, due), secondOver && due >= s.secondEnd
	}
	s.reviewSlowBots()
	s.wire.network.Flush()
	next = min(next, s.wire.nextDue())

	s.done = s.stopping && s.living == 0 && (secondOver || now < s.secondEnd)
	if secondOver || s.done {
		sample = s.finishSecond()
	}
	if s.scripts != nil && s.scripts.Err != nil {
		return next, nil, s.scripts.Err
	}
	return next, sample, s.err
}

// turn runs some of a wheel's ticks that are due in this second, and returns when the next is.
// Behind a backlog of reads it runs only those that are already late.
func (s *Shard) turn(w *wheel, backlog bool) time.Duration {
	for budget := workAtOnce; ; {
		due := w.due()
		lag := s.now - due
		if lag < 0 || due >= s.secondEnd {
			return w.nextDue(longestPause)
		}
		if budget == 0 || backlog && lag <= w.interval {
			return due
		}
		s.due = due
		skip, sends := w.skips(lag-max(catchUpWithin, 2*w.interval)), int64(0)
		for budget > 0 {
			s.prefetchTicks(w)
			b := w.next()
			if b == nil {
				break
			}
			if !skip {
				budget--
			}
			if b.tick(skip) {
				sends++
			} else if b.closed() {
				w.removeLast()
			}
		}
		if sends == 0 {
			continue
		}
		s.recorder.Time(measure.Lag, lag, int(sends))
		s.recorder.Add(measure.Due, sends)
		if lag > w.interval {
			s.recorder.Add(measure.Late, sends)
		}
		if skip {
			s.recorder.Add(measure.Skipped, sends)
		}
	}
}

// reviewSlowBots lets bots whose ticks are far apart notice that those they watch have left, before that reads as a stall.
func (s *Shard) reviewSlowBots() {
	if s.now < s.reviewAt {
		return
	}
	s.reviewAt = s.now + measure.ReviewEvery
	if measure.UsualWait(s.job.SlowestInterval()) == 0 {
		return
	}
	for _, b := range s.byEndpoint {
		if b != nil && b.stage == playing && !b.stale {
			b.watcher.Review(s.now)
		}
	}
}

func (s *Shard) finishSecond() *measure.Sample {
	s.wire.count()
	s.countMessages()
	s.findIgnored()
	sample := s.recorder.Take(min(s.now, s.secondEnd) - (s.secondEnd - time.Second))
	sample.Joining, sample.Playing = s.joining, s.playing
	sample.Returning, sample.Trace = s.countReturning(), s.trace.take(s.secondEnd)
	if s.job.Positions {
		sample.Positions = s.positions()
	}
	sample.Saturated = s.paused.holds(s.secondEnd - time.Second)
	s.secondEnd += time.Second
	return sample
}

// countMessages records the messages that the groups have counted since the last time.
func (s *Shard) countMessages() {
	for _, group := range s.groups {
		group.TakeCosts(s.recorder.Costs())
	}
	sent, received := s.recorder.Messages()
	for i := range sent {
		sent[i], received[i] = -s.counted[0][i], -s.counted[1][i]
		for _, group := range s.groups {
			groupSent, groupReceived := group.Counts()
			sent[i] += int64(groupSent[i])
			received[i] += int64(groupReceived[i])
		}
		s.counted[0][i] += sent[i]
		s.counted[1][i] += received[i]
	}
}
