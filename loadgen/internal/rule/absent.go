package rule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
)

// needs makes a figure absent where a metric has no samples.
func needs(m measure.Metric) func(*Span, string) string {
	return func(s *Span, _ string) string {
		if s.times(m).Count() > 0 {
			return ""
		}
		return s.whyNoSamples(m)
	}
}

func noStalls(s *Span, _ string) string {
	return when(s.Whole.Distributions[measure.Gap].Count() == 0 && !s.awaitsPresses(), s.whyNoSamples(measure.Gap))
}

func noErrorMessage(s *Span, name string) string {
	if slices.ContainsFunc(s.Dialect.Messages, func(m *codec.Message) bool { return m.Error && (name == "" || strings.EqualFold(m.Name, name)) }) {
		return ""
	}
	return `the dialect has no such message with "error: true"`
}

// cannotHear says why no server could have made one bot hear of another.
func cannotHear(s *Span, _ string) string {
	relayed := s.received("UPDATE")
	switch {
	case s.Total.Counts[measure.Watched] > 0:
		return ""
	case relayed == nil, s.Total.Counts[measure.Sessions] < 2:
		return s.whyNoSamples(measure.Propagation)
	case relayed.Field("x") == nil:
		return "the server's UPDATE has no position"
	case s.Marked, relayed.Field("name") != nil, relayed.Field("uid") != nil && s.knowsOwnUID():
		return ""
	}
	return s.whyNoSamples(measure.Propagation)
}

// knowsOwnUID reports whether a bot tells the server its uid, or is told it in the handshake. A script may find it anywhere.
func (l *Load) knowsOwnUID() bool {
	return l.Scripted || slices.ContainsFunc(l.Dialect.Messages, func(m *codec.Message) bool { return l.sent(m.Name).Field("uid") != nil }) ||
		slices.ContainsFunc(l.Dialect.Join, func(step codec.Step) bool { return step.Expect.Template(codec.FromServer).Field("uid") != nil })
}

// uidHint says how to mend a dialect whose bots seem not to learn their own uids. Otherwise it is empty.
func (l *Load) uidHint() string {
	fromAnyone := slices.ContainsFunc(l.Dialect.Join, func(step codec.Step) bool {
		uid := step.Expect.Template(codec.FromServer).Field("uid")
		return uid != nil && (uid.Repeated || step.Expect.Name == "UPDATE")
	})
	switch {
	case l.received("UPDATE").Field("uid") == nil, l.knowsOwnUID() && !fromAnyone:
		return ""
	case slices.ContainsFunc(l.Dialect.Connections, func(c codec.Connection) bool { return c.Name == "socket.io" }):
		return `; if the uid is socket.id, begin "join" by expecting a message '["connect","{uid:text}"]'`
	default:
		return `; a step of "join" must expect a message that has the bot's own {uid}, and no other player's`
	}
}

// cannotSeeMoves says why no server could have shown one bot's moves to another.
func cannotSeeMoves(s *Span, _ string) string {
	if s.sent("UPDATE").Field("x") == nil && !s.sendsDeltas() && s.Dialect.Keys == nil {
		return "the dialect gives bots no way to move"
	}
	return cannotHear(s, "")
}

func cannotCountLost(s *Span, _ string) string {
	switch {
	case s.Steady.Counts[measure.JudgedMoves] > 0:
		return ""
	case s.times(measure.Propagation).Count() == 0:
		return s.whyNoSamples(measure.Propagation)
	case s.Dialect.Keys != nil:
		return "bots that steer by keys report no positions"
	}
	return "no whole second was free of pauses, the server's or the swarm's"
}

func isRequest(step codec.Step) bool { return step.Send != nil && step.Expect != nil }

// whyNoSamples says why a metric has no samples, given the whole run so far.
func (s *Span) whyNoSamples(m measure.Metric) string {
	t, dialect := s.Total, s.Dialect
	update := dialect.Message("UPDATE")
	relayed := update.Template(codec.FromServer)
	nameless := relayed.Field("uid") == nil && relayed.Field("name") == nil
	switch {
	case m == measure.Connect:
		return "no bot opened a connection, and plain UDP has none"
	case m == measure.RTT && !dialect.TimesChannel() && !slices.ContainsFunc(slices.Concat(dialect.Join, dialect.Periodic), isRequest):
		return `the dialect has no "send" with an "expect"`
	case t.Counts[measure.Sessions] == 0 && t.Counts[measure.Undecodable] > 0:
		return "no bot joined, and replies did not decode"
	case t.Counts[measure.Sessions] == 0:
		return "no bot joined"
	case m == measure.RTT:
		return "no request was answered"
	case m == measure.Join:
		return "no bot joined in that time"
	case relayed == nil:
		return "the dialect has no UPDATE from the server"
	case nameless && (relayed.Field("x") == nil || update.Template(codec.FromClient).Field("x") == nil):
		return "the server's UPDATE has no {uid} or {name} to tell players apart"
	case t.Received[update.Index] == 0 && t.Counts[measure.Undecodable] > 0:
		return "no UPDATE from the server decoded"
	case t.Counts[measure.Sessions] < 2 && t.Counts[measure.Undecodable] > 0 && t.Counts[measure.Failed] > 0:
		return "only one bot joined, and replies did not decode"
	case t.Counts[measure.Sessions] < 2:
		return "it takes two bots, and one joined"
	case t.Received[update.Index] == 0:
		return "no UPDATE came from the server"
	case t.Counts[measure.Watched] == 0 && s.Split && t.Counts[measure.HeardAnyone] > 0 && t.Counts[measure.Ambiguous] == 0:
		return "no bot heard of another of its own worker"
	case t.Counts[measure.Watched] == 0 && t.Counts[measure.Ambiguous] > 0:
		return "several bots have the same identity" + cmp.Or(s.uidHint(), "; if each room numbers its own players, set the room size")
	case t.Counts[measure.Watched] == 0 && t.Counts[measure.Undecodable] > 0:
		return "no bot heard of another, and replies did not decode"
	case t.Counts[measure.Watched] == 0 && nameless:
		return "the server's UPDATE has no {uid} or {name}, and bots could not tell each other by position: " +
			"it must repeat positions to within the dialect's precision, and the bounds must have room for so many bots"
	case t.Counts[measure.Watched] == 0:
		return "no bot heard of another: the server's UPDATEs carry no uid or name of theirs" + s.uidHint()
	case relayed.Field("x") == nil && m == measure.Propagation:
		return "the server's UPDATE has no position"
	case m == measure.Gap && dialect.Keys != nil:
		return "bots rest between keys, and the server was not seen to tell of players at rest"
	case m == measure.Gap:
		return "no bot heard of another twice"
	case dialect.Keys != nil:
		return "no bot saw where its keys led: the server must move players by them, and send each bot its own UPDATE too"
	case update.Template(codec.FromClient).Field("dx") != nil:
		return "no bot could tell where its steps led: the server must add {dx} and the rest as they are, lose few, and send each bot its own UPDATE too"
	default:
		return "no watched bot was seen to move"
	}
}

// sent returns the template with which bots send a message, or nil.
func (l *Load) sent(name string) *codec.Template {
	if m := l.Dialect.Message(name); m != nil && m.Bots {
		return m.Template(codec.FromClient)
	}
	return nil
}

// received returns the template with which the server sends a message, or nil.
func (l *Load) received(name string) *codec.Template {
	return l.Dialect.Message(name).Template(codec.FromServer)
}

// runsGame reports whether the server has shown that it runs ctf or stealth, and doesn't just relay.
func (s *Span) runsGame() bool {
	return !s.Relay && s.received("SPAWN").Field("kind") != nil && s.received("LOBBY").Field("phase") != nil && s.receivedCount("LOBBY") > 0
}

func (s *Span) canShoot() bool { return s.runsGame() && s.sent("FIRE") != nil }

func (s *Span) canHit() bool {
	return s.received("HIT") != nil && (s.canShoot() || s.sent("HIT") != nil)
}

func (s *Span) hasFlags() bool {
	return s.runsGame() && s.sent("FLAG") != nil && s.received("FLAG") != nil
}

func (s *Span) hasMissions() bool { return s.runsGame() && s.received("MISSION") != nil }

func (s *Span) tellsKicks() bool { return s.received("BYE").Field("reason") != nil }
