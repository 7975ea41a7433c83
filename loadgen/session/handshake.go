package session

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
)

const (
	// askAgainTime is the least time between two requests of [Session.AskForUID].
	askAgainTime = 1500 * time.Millisecond
	// maxTimedWait is the longest timeout that a step has by default. A step with a longer one waits in a lobby.
	maxTimedWait = 5 * time.Second
)

// handshake is a session's place in its dialect's join steps. Steps that expect
// nothing go out together with the next one that does, or that has a pause: that is a round.
type handshake struct {
	begun bool
	// answered is set once any step has had its answer, and gaveUID once an answer has had a uid.
	answered, gaveUID bool
	// heardInPause is set once the server has spoken during a pause, which does for a handshake that expects nothing.
	heardInPause bool
	// The round runs from step first to step waiting, whose answer or pause ends it. If
	// waiting is past the last step, any message from the server does.
	first, waiting int
	retries        int
	// sentAt is when the round was last sent, and beganAt when it first was.
	sentAt, beganAt time.Duration
}

// Join starts the dialect's handshake.
func (s *Session) Join() {
	s.handshake.begun, s.Conn.HeardAt = true, s.Now
	s.beginRound()
}

// hasSent reports whether a join step so far has carried a field.
func (s *Session) hasSent(field string) bool {
	steps := s.plan.dialect.Join
	return slices.ContainsFunc(steps[:min(s.handshake.waiting+1, len(steps))], func(step codec.Step) bool {
		return step.Send.Template(codec.FromClient).Field(field) != nil
	})
}

// IsDoneWithStream reports whether the client has had all its answers over a stream that it uses only to log in.
// The server may then close that, and the session goes on over UDP.
func (s *Session) IsDoneWithStream() bool {
	d := s.plan.dialect
	overStream := func(m *codec.Message) bool { return m != nil && d.Connections[m.Via].Stream() }
	outsideJoin := func(m *codec.Message) bool {
		return overStream(m) && !slices.ContainsFunc(d.Join, func(step codec.Step) bool { return step.Send == m || step.Expect == m })
	}
	pending := func(step codec.Step) bool { return overStream(step.Send) || overStream(step.Expect) }
	return d.HasDatagrams() && s.handshake.answered && !slices.ContainsFunc(d.Messages, outsideJoin) && !slices.ContainsFunc(d.Join[s.handshake.first:], pending)
}

func (s *Session) expectsNothing() bool { return s.handshake.waiting == len(s.plan.dialect.Join) }

func (s *Session) beginRound() {
	h, steps := &s.handshake, s.plan.dialect.Join
	h.waiting, h.retries, h.beganAt = h.first, 0, s.Now
	for h.waiting < len(steps) && steps[h.waiting].Expect == nil && steps[h.waiting].Pause == 0 {
		h.waiting++
	}
	s.sendRound()
	if s.expectsNothing() && (h.answered || h.heardInPause) {
		s.finishJoining()
	}
}

// round returns the steps that are under way.
func (s *Session) round() []codec.Step {
	steps := s.plan.dialect.Join
	return steps[s.handshake.first:min(s.handshake.waiting+1, len(steps))]
}

func (s *Session) sendRound() {
	s.handshake.sentAt = s.Now
	for _, step := range s.round() {
		if step.Send != nil && s.handshake.retries <= step.Retries {
			s.sendRequest(step)
		}
	}
}

func (s *Session) sendRequest(step codec.Step) {
	s.Conn.Send(s.Now, s.Compose(step.Send), uint16(step.Port), s.values)
}

func (s *Session) retryRound() {
	h, round := &s.handshake, s.round()
	var last codec.Step
	if len(round) > 0 {
		last = round[len(round)-1]
	}
	switch {
	case last.Pause > 0 && s.Conn.Connecting && s.Now-h.beganAt < proto.SessionTimeout: // the request has not left yet
		h.sentAt = s.Now
	case last.Pause > 0:
		if s.Now-h.sentAt >= last.Pause {
			h.first = h.waiting + 1
			s.beginRound()
		}
	case len(round) > 0 && s.Now-h.sentAt < last.Timeout:
	case h.retries < last.Retries:
		h.retries++
		s.sendRound()
	case last.Expect != nil && last.Port != 0:
		s.failRound(fmt.Sprintf("no %s in answer to %s on port %d", last.Expect.Name, last.Send.Name, last.Port))
	case last.Expect != nil && last.Send != nil:
		s.failRound(fmt.Sprintf("no %s in answer to %s", last.Expect.Name, last.Send.Name))
	case last.Expect != nil:
		s.failRound("no " + last.Expect.Name + " from the server")
	case s.Now-h.beganAt >= proto.SessionTimeout:
		s.failRound("no message from the server")
	}
}

func (s *Session) failRound(what string) {
	s.giveUp(fmt.Sprintf("%s for %v", what, (s.Now - s.handshake.beganAt).Round(time.Second/2)))
}

// takeAnswer takes a message that arrived while joining.
func (s *Session) takeAnswer(m *conn.Message) {
	if s.expectsNothing() {
		s.finishJoining()
		return
	}
	h := &s.handshake
	step := &s.plan.dialect.Join[h.waiting]
	h.heardInPause = h.heardInPause || step.Pause > 0
	if m.Definition != step.Expect || step.UIDField == codec.NoSlot && !s.isMine(m) || !hasOwnUID(step, m) {
		return
	}
	if h.retries == 0 && s.timesStep(step) { // after a retry, it isn't known which request this answers
		s.replied(h.sentAt)
	}
	s.learnFromStep(step, m)
	h.answered, h.first = true, h.waiting+1
	s.beginRound()
}

// takeGreeting takes a message that came before the handshake began, as when a script connects first.
// It ends a step that only expects, since the server won't say it again.
func (s *Session) takeGreeting(m *conn.Message) {
	h, steps := &s.handshake, s.plan.dialect.Join
	if h.first < len(steps) && steps[h.first].Send == nil && steps[h.first].Expect == m.Definition && hasOwnUID(&steps[h.first], m) {
		s.learnFromStep(&steps[h.first], m)
		h.answered, h.first = true, h.first+1
	}
}

// takePort moves a connection to the port that a message names for it.
func (s *Session) takePort(m *conn.Message) {
	for via, c := range s.plan.dialect.Connections {
		if c.PortField == codec.NoSlot || !m.Record.Has(c.PortField) || !s.isMine(m) {
			continue
		}
		text := m.Record.Text(c.PortField)
		if port, err := strconv.ParseUint(string(text), 10, 16); err == nil && port != 0 {
			s.Conn.SetPort(uint8(via), uint16(port))
		} else {
			s.giveUp(fmt.Sprintf("%s names the port %.20q, which is not from 1 to 65535", m.Definition.Name, text))
		}
	}
}

// timesStep reports whether the answer to a step stands for a round trip. Any step may wait in a
// lobby, so one is timed only where the dialect has no other request, and expects no long wait.
func (s *Session) timesStep(step *codec.Step) bool {
	polls := slices.ContainsFunc(s.plan.dialect.Periodic, func(poll codec.Step) bool { return poll.Expect != nil })
	return step.Send != nil && !polls && !s.plan.dialect.TimesChannel() && s.waitsBriefly(step)
}

func (s *Session) waitsBriefly(step *codec.Step) bool {
	if s.plan.dialect.Connections[step.Send.Via].Stream() { // it has one try, for as long as all the tries over UDP
		return step.Timeout <= 2*maxTimedWait
	}
	return step.Timeout <= maxTimedWait
}

func (s *Session) finishJoining() {
	for _, p := range s.periodic {
		for i := range p.sentAt { // the requests so far may have waited in a lobby, so their replies time nothing
			p.sentAt[i] = answered
		}
	}
	s.State, s.handshake.sentAt = Joined, s.Now
	s.owner.Joined()
}

// AskForUID repeats the handshake's UID request, unless that was sent lately.
// The reference server answers it with the whole state of the match.
func (s *Session) AskForUID() {
	if s.Now-s.handshake.sentAt < askAgainTime {
		return
	}
	s.handshake.sentAt = s.Now
	for _, step := range s.plan.dialect.Join {
		if step.Send != nil && step.Retries > 0 && s.plan.traits[step.Send.Index].kind == proto.MsgUID {
			s.sendRequest(step)
		}
	}
}
