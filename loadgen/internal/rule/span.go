package rule

import (
	"math"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
)

// Load is what the rules must know of a run, to tell what a healthy server would have done in it.
type Load struct {
	Dialect *codec.Dialect
	// Interval is the time between the ticks of most bots.
	Interval      time.Duration
	Loss          float64
	Delay, Jitter time.Duration
	// MustJoin is how many bots the plan leaves time to join, or 0 to have no rule on it.
	MustJoin int
	// Moving says that enough bots move for their moves to be watched.
	Moving bool
	// Alone says that each bot has a room of its own.
	Alone bool
	// Split says that bots who meet may be on different workers, where they can't watch each other.
	Split bool
	// Marked says that bots are told apart by their positions.
	Marked bool
	// Relay says that bots don't play the reference server's games, whatever the server says.
	Relay bool
	// Scripted says that some bots run a script.
	Scripted bool
}

// Span is a part of a run that is judged. In a search, Steady is a step's time at full strength,
// Whole is that and its ramp, and Total is the run so far. Otherwise all three are the run.
type Span struct {
	*Load
	Steady, Whole, Total *measure.Totals
}

// WholeRun returns the span of all that has been measured.
func WholeRun(load *Load, t *measure.Totals) *Span { return &Span{load, t, t, t} }

// times returns a metric's samples in the span.
func (s *Span) times(m measure.Metric) *measure.Distribution {
	steady := &s.Steady.Distributions[m]
	if m == measure.Join || m == measure.Connect || m == measure.RTT && steady.Count() == 0 { // the handshake may be the only request
		return &s.Whole.Distributions[m]
	}
	return steady
}

func share(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// Hearing returns the share of the bots that have heard of another. Where bots are split among
// workers, any other player counts.
func (s *Span) Hearing() float64 {
	n := &s.Total.Counts
	if s.Split {
		return share(n[measure.HeardAnyone], n[measure.Listening])
	}
	return share(n[measure.HeardBot], n[measure.Listening])
}

// Watched returns the share of the bots that another has watched.
func (s *Span) Watched() float64 {
	return min(share(s.Total.Counts[measure.Watched], s.Total.Counts[measure.Sessions]), 1) // a script may start one session many times
}

// Seen returns the share of the watched moves that were seen.
func (s *Span) Seen() float64 { return share(s.Whole.Counts[measure.Seen], s.moves()) }

// Lost returns the share of the moves that the server should have shown, and did not.
func (s *Span) Lost() float64 {
	return share(s.Steady.Counts[measure.LostMoves], s.Steady.Counts[measure.JudgedMoves])
}

func (s *Span) moves() int64 { return s.Whole.Counts[measure.Seen] + s.Whole.Counts[measure.Missed] }

// Silence returns the longest time in which nothing came. Unless bots ask for something, one that is alone may rightly hear nothing.
func (s *Span) Silence() time.Duration {
	if s.pollPeriod(nil) > 0 {
		return s.Whole.Silence.Longest
	}
	return s.Whole.SilenceTogether.Longest
}

// streamsUpdates reports whether bots never rest, and the server has told of more than their joining.
func (s *Span) streamsUpdates() bool {
	return s.Moving && !s.Alone && s.Dialect.Keys == nil && s.receivedCount("UPDATE") > 10*s.Total.Counts[measure.Sessions]
}

func (s *Span) receivedCount(name string) int64 {
	if m := s.Dialect.Message(name); m != nil && m.Index < len(s.Total.Received) {
		return s.Total.Received[m.Index]
	}
	return 0
}

// wait returns how long a healthy server may seem silent when it speaks once a period: two
// periods, the jitter, and as many more periods as our own loss takes one time in 10,000.
func (l *Load) wait(period time.Duration) time.Duration {
	periods := 2.0
	if lost := 1 - (1-l.Loss)*(1-l.Loss); lost > 0 {
		periods += math.Ceil(math.Log(1e-4) / math.Log(min(lost, 0.999)))
	}
	const longest = float64(24 * time.Hour)
	return time.Duration(min(periods*float64(period), longest)) + 4*l.Jitter
}

// silenceLimit returns the silence that fails a run by default.
func (l *Load) silenceLimit(period time.Duration) time.Duration {
	return max(minStall, l.wait(period).Round(100*time.Millisecond))
}

// stallLimit returns the stall that fails a run by default. A stall's length leaves out the usual wait.
func (l *Load) stallLimit() time.Duration {
	period := l.updatePeriod()
	return max(minStall, (l.wait(period) - measure.UsualWait(period)).Round(100*time.Millisecond))
}

// pollPeriod returns the shortest time between periodic requests that expect a message, or with
// nil any message. It is 0 if there are none.
func (l *Load) pollPeriod(reply *codec.Message) time.Duration {
	shortest := time.Duration(0)
	for _, step := range l.Dialect.Periodic {
		if step.Expect != nil && (reply == nil || step.Expect == reply) && (shortest == 0 || step.Every < shortest) {
			shortest = step.Every
		}
	}
	return shortest
}

// updatePeriod returns how often a bot can count on hearing of others.
func (l *Load) updatePeriod() time.Duration {
	if update := l.Dialect.Message("UPDATE"); update != nil {
		return max(l.Interval, l.pollPeriod(update))
	}
	return l.Interval
}

// playedTogether reports whether bots have played together for long enough to hear of each other, and then for a time more.
func (s *Span) playedTogether(more time.Duration) bool {
	return !s.Alone && s.Total.Together >= s.wait(s.updatePeriod())+2*s.Delay+more
}

func (s *Span) shouldHear() bool { return s.playedTogether(time.Second) }

func (s *Span) shouldSeeMoves() bool {
	warmUp := 2 * time.Second
	if s.Dialect.Keys != nil { // a bot must first find a way that is open
		warmUp = 5 * time.Second
	} else if s.sendsDeltas() { // the server must first confirm some deltas
		warmUp += 8*s.updatePeriod() + 4*s.Delay
	}
	return s.Moving && s.Total.Counts[measure.Watched] > 0 && !s.losesMoves() && s.playedTogether(warmUp)
}

func (l *Load) sendsDeltas() bool { return l.sent("UPDATE").Field("dx") != nil }

// losesMoves reports whether our own faults may cost the bots most of their moves. Where they send
// deltas, each one that is lost or overtaken is a correction.
func (l *Load) losesMoves() bool {
	return l.Loss >= 0.5 || l.sendsDeltas() && (l.Loss > 0 || l.Jitter > 0)
}

// judgesStalls reports whether a stall is the server's fault. It is not if nobody moves and the
// server sends only changes. Such a run has few gap samples.
func (s *Span) judgesStalls() bool {
	gaps := s.Whole.Distributions[measure.Gap].Count()
	return gaps > 0 && (s.Moving || gaps > 10*s.Total.Counts[measure.Sessions])
}

// awaitsPresses reports whether a stall shows as presses that are overdue, even where a silence may be a rest.
func (s *Span) awaitsPresses() bool {
	keys, n := s.Dialect.Keys, &s.Total.Counts
	return keys != nil && n[measure.Seen] > 0 && (keys.Forward == nil || keys.ToldOnChange || n[measure.Watched] >= measure.ManyWatchers)
}
