package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
)

// figure is something that a rule can read.
type figure struct {
	// name may have a *, which stands for a subject such as a message's name.
	name string
	unit Unit
	read func(s *Span, subject string) float64
	// outOf, if it isn't nil, lets a rule give a count as a share of this.
	outOf func(s *Span, subject string) int64
	// absent returns why the figure could not be measured, or "". If it is nil, the figure always can be.
	absent func(s *Span, subject string) string
	// misfit, if it isn't nil, returns why no run in a dialect can have the figure, or "".
	misfit func(d *codec.Dialect, subject string) string

	// byDefault returns the operator and value of the default rule, or "" if there is none for this run.
	// An absent figure never has one. meaning says what a failure of that rule means.
	byDefault, meaning func(*Span) string
	// tolerable, if it isn't nil, returns the highest value that could be normal for a game. No rule that is suggested allows more.
	tolerable func(*Span) int64
}

func (f *figure) whyAbsent(s *Span, subject string) string {
	if why := f.whyMisfit(s.Dialect, subject); why != "" || f.absent == nil {
		return why
	}
	return f.absent(s, subject)
}

func (f *figure) whyMisfit(d *codec.Dialect, subject string) string {
	if f.misfit == nil {
		return ""
	}
	return f.misfit(d, subject)
}

const (
	// minMoves is the fewest moves of which a share means anything.
	minMoves = 10
	// minStall is the shortest stall that fails a run by default.
	minStall = 1500 * time.Millisecond
)

// figures has all but the statistics of the metrics. Default rules are shown in this order. Of
// those on watching, each applies only once the one before it holds, so that one fault fails one rule.
var figures = []figure{
	{
		name: "bots.joined", read: count(measure.Joined),
		byDefault: func(s *Span) string {
			return when(s.MustJoin > 0 && s.Whole.Counts[measure.Failed] == 0, fmt.Sprint(">= ", s.MustJoin))
		},
		meaning: fixed("the others were still joining when the run ended"),
	},
	{
		name: "bots.failed", read: count(measure.Failed), byDefault: fixed("== 0"), meaning: lostBots(true),
		tolerable: func(s *Span) int64 { return s.Whole.Counts[measure.Sessions] + s.Whole.Counts[measure.Failed] - 1 }, // one must join
	},
	{
		name: "bots.dropped", read: count(measure.Dropped), byDefault: fixed("== 0"), meaning: lostBots(false),
		tolerable: func(s *Span) int64 { return max(s.Whole.Counts[measure.Sessions], s.Whole.Counts[measure.Dropped]) },
	},
	{
		name: "errors.count", read: countErrors, absent: noErrorMessage,
		byDefault: fixed("== 0"), meaning: commonestError,
	},
	{name: "errors.*.count", read: countErrors, absent: noErrorMessage},

	requestFigure("requests.failed", true),
	requestFigure("requests.*.failed", true),
	requestFigure("requests.*.count", false),
	checkFigure("checks.failed", true),
	checkFigure("checks.passed", false),
	failedChecks,
	checkFigure("checks.*.passed", false),

	{name: "connections.resends", read: count(measure.Resends)},
	{name: "connections.blocked_sends", read: count(measure.Blocked)},
	{name: "connections.ended", read: countEndings},

	messageFigure("sent.*.count", nil),
	messageFigure("sent.*.rate", runSeconds),
	messageFigure("sent.*.rate_per_bot", botSeconds),
	messageFigure("received.*.count", nil),
	messageFigure("received.*.rate", runSeconds),
	messageFigure("received.*.rate_per_bot", botSeconds),
	{name: "sent.datagrams", read: count(measure.SentDatagrams)},
	{name: "sent.bytes", read: count(measure.SentBytes)},
	{name: "received.datagrams", read: count(measure.ReceivedDatagrams)},
	{name: "received.bytes", read: count(measure.ReceivedBytes)},
	{
		name: "received.undecodable", read: count(measure.Undecodable),
		outOf: func(s *Span, _ string) int64 {
			return s.Whole.Counts[measure.ReceivedDatagrams] - s.Whole.Counts[measure.LostIn]
		},
		byDefault: fixed("<= 10%"), meaning: fixed("the dialect does not describe what the server sends"),
	},
	{
		name: "received.silence", unit: Millis,
		read: func(s *Span, _ string) float64 { return millis(s.Silence()) },
		// It stands in for stalls where no bot watches another.
		byDefault: func(s *Span) string {
			period := s.pollPeriod(nil)
			if period == 0 && s.streamsUpdates() {
				period = s.Interval
			}
			return when(period > 0 && !s.judgesStalls(), fmt.Sprint("< ", s.silenceLimit(max(period, s.Interval))+2*s.Delay))
		},
		meaning: fixed("the server sent nothing for that long"),
	},

	{
		name: "watching.hearing", unit: Percent, absent: cannotHear,
		read:      func(s *Span, _ string) float64 { return 100 * s.Hearing() },
		byDefault: func(s *Span) string { return when(s.shouldHear(), ">= 50%") },
		meaning: func(s *Span) string {
			if s.Total.Counts[measure.Watched] == 0 && !s.Split {
				return s.whyNoSamples(measure.Propagation)
			}
			return "most bots heard of no other player"
		},
	},
	{
		name: "watching.share", unit: Percent, absent: cannotHear,
		read:      func(s *Span, _ string) float64 { return 100 * s.Watched() },
		byDefault: func(s *Span) string { return when(s.shouldHear() && s.Hearing() >= 0.5 && !s.Split, ">= 50%") },
		meaning:   fixed("the server told nobody of most bots"),
	},
	{
		name: "watching.moves", read: count(measure.Seen), absent: cannotSeeMoves,
		byDefault: func(s *Span) string {
			return when(s.shouldSeeMoves() && s.Whole.Counts[measure.Missed] < minMoves, "> 0")
		},
		meaning: func(s *Span) string { return s.whyNoSamples(measure.Propagation) },
	},
	{
		name: "watching.seen", unit: Percent,
		read: func(s *Span, _ string) float64 { return 100 * s.Seen() },
		absent: func(s *Span, _ string) string {
			return when(s.moves() == 0, s.whyNoSamples(measure.Propagation))
		},
		byDefault: func(s *Span) string { return when(s.moves() >= minMoves && !s.losesMoves(), ">= 50%") },
		meaning: func(s *Span) string {
			if s.Whole.LongestStall >= minStall {
				return "most moves were never seen"
			}
			return `most moves were never seen: the server rejects them, or changes positions before it repeats them; check the dialect's "precision", "scale" and "bounds"`
		},
	},
	{name: "watching.lost", unit: Percent, absent: cannotCountLost, read: func(s *Span, _ string) float64 { return 100 * s.Lost() }},
	{
		name: "propagation.unseen", absent: needs(measure.Propagation),
		read: func(s *Span, _ string) float64 { return float64(s.Steady.Counts[measure.Unseen]) },
	},

	{name: "stalls.count", absent: noStalls, read: func(s *Span, _ string) float64 { return float64(s.Whole.Stalls) }},
	{
		name: "stalls.longest", unit: Millis, absent: noStalls,
		read: func(s *Span, _ string) float64 { return millis(s.Whole.LongestStall) },
		byDefault: func(s *Span) string {
			return when(s.judgesStalls() || s.awaitsPresses(), fmt.Sprint("< ", s.stallLimit()))
		},
		meaning: fixed("for that long, most bots heard of no other player"),
	},

	gameFigure("game.shots", measure.Shots, (*Span).canShoot, "bots can't fire projectiles in this game"),
	gameFigure("game.hits", measure.Hits, (*Span).canHit, "bots can't hit players in this game"),
	gameFigure("game.pickups", measure.Pickups, (*Span).hasFlags, "bots carry no flags in this game"),
	gameFigure("game.captures", measure.Captures, (*Span).hasFlags, "bots carry no flags in this game"),
	gameFigure("game.missions_won", measure.MissionsWon, (*Span).hasMissions, "this game has no missions"),
	gameFigure("game.missions_lost", measure.MissionsLost, (*Span).hasMissions, "this game has no missions"),
	gameFigure("game.kicks", measure.Kicks, (*Span).tellsKicks, "the dialect has no BYE with a {reason} from the server"),
	{name: "generator.socket_drops", read: count(measure.SocketDrops)},

	processFigure("cpu_share", cores, measure.ServerCPU, meanPercent),
	processFigure("thread_share", Percent, measure.ServerThread, meanPercent),
	processFigure("peak_resident_bytes", Bytes, measure.ServerResident, highest),
	processFigure("socket_drops", Count, measure.ServerDrops, func(r measure.Readings) float64 { return r.Sum }),
	seriesFigure("mean", measure.Readings.Mean),
	seriesFigure("max", highest),
	seriesFigure("min", func(r measure.Readings) float64 { return r.Min }),
	seriesFigure("last", func(r measure.Readings) float64 { return r.Last }),
}

func count(c measure.Counter) func(*Span, string) float64 {
	return func(s *Span, _ string) float64 { return float64(s.Whole.Counts[c]) }
}

func fixed(text string) func(*Span) string { return func(*Span) string { return text } }

// when returns the text if the condition holds, and else "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func gameFigure(name string, c measure.Counter, possible func(*Span) bool, whyNot string) figure {
	return figure{name: name, read: count(c), absent: func(s *Span, _ string) string {
		return when(s.Total.Counts[c] == 0 && !possible(s), whyNot)
	}}
}

// lostBots lists the bots that could not join, or else those that were dropped, the commonest reason first.
func lostBots(joining bool) func(*Span) string {
	return func(s *Span) string {
		var lines []string
		for _, r := range slices.SortedStableFunc(slices.Values(s.Whole.Reasons), func(a, b measure.Reason) int { return cmp.Compare(b.Bots, a.Bots) }) {
			if strings.HasPrefix(r.Text, "could not join") == joining {
				lines = append(lines, BotCount(r.Bots)+" "+r.Text)
			}
		}
		return strings.Join(lines, "; ")
	}
}

// BotCount writes a number of bots.
func BotCount(n int64) string {
	if n == 1 {
		return "1 bot"
	}
	return fmt.Sprintf("%d bots", n)
}

// countErrors counts the errors of one message, or with no name those of all.
func countErrors(s *Span, message string) float64 {
	sum := int64(0)
	for _, e := range s.Whole.Errors {
		if message == "" || strings.EqualFold(e.Message, message) {
			sum += e.Count
		}
	}
	return float64(sum)
}

func countEndings(s *Span, _ string) (sum float64) {
	for _, cause := range s.Whole.Endings {
		sum += float64(cause.Count)
	}
	return sum
}

func commonestError(s *Span) string {
	e := slices.MaxFunc(s.Whole.Errors, func(a, b measure.ServerError) int { return cmp.Compare(a.Count, b.Count) })
	return strings.TrimSuffix(fmt.Sprintf("the server said %s %q", e.Message, e.Reason), ` ""`)
}
