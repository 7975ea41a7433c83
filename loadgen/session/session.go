// Package session runs a client's conversation with a server: the dialect's handshake, its
// periodic messages and replies, and the fields that the client says of itself. It deals in messages, and
// knows nothing of the game's world or of bytes. The swarm and "send" share it; it is not for users.
package session

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/prefetch"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// State is the stage of a session.
type State uint8

// The states. The last three are final.
const (
	Joining State = iota
	Joined
	Failed  // it never joined
	Dropped // the server ended the session, or fell silent
	Left    // the client ended it
)

// String returns the state's name in lower case.
func (s State) String() string {
	return [...]string{"joining", "joined", "failed", "dropped", "left", "unknown"}[min(s, Left+1)]
}

// EndError is why a session failed or was dropped.
type EndError struct {
	// Bye is set if the server said BYE, and Reason and Text are then its own.
	// Otherwise the client gave up: Reason is TimedOut, and Text says on what.
	Bye    bool
	Reason proto.Reason
	Text   string
}

// Error says who ended the session, and why.
func (e *EndError) Error() string {
	if e.Bye {
		return fmt.Sprintf("the server said BYE %s: %q", e.Reason, e.Text)
	}
	return e.Text
}

// Owner is whoever a session speaks for.
type Owner interface {
	// Describe adds what the owner knows, such as a position, to a message that is about to be sent.
	Describe(m *proto.Message)
	// Answered gives an answer that the session has learned fields from.
	Answered(m *proto.Message)
	// Joined says that the handshake is done.
	Joined()
	// Replied says that a request has its answer, and when the request was sent.
	Replied(sent time.Duration)
}

// Options is what sets one session apart.
type Options struct {
	// Index numbers the client, from 0. With Seed it decides every random choice.
	Index int
	Seed  uint64
	// Name and Room are the player's, and Values holds text for other fields, by name.
	Name, Room string
	Values     map[string]string
	// Plain does without a reliable channel, where the dialect leaves the choice.
	Plain bool
}

// Session is one client's conversation.
type Session struct {
	// Conn carries the messages. The owner gives it what arrives, and passes each message on to [Session.Take].
	Conn conn.Conn
	// Now is the time. The owner sets it before each tick and each arrival.
	Now time.Duration
	// State is the stage that the session is in, and Err says why it failed or was dropped.
	State State
	Err   *EndError
	// RoundTrip is the smoothed time from a request to its reply, or 0.
	RoundTrip time.Duration
	// Patient, while it is set, keeps the session however long the server is silent.
	Patient bool
	// busy says that the tick began with a message still waiting for its answer, or for its turn.
	busy bool

	plan     *Plan
	owner    Owner
	periodic []periodic
	// periodicAt is when the first of those is due.
	periodicAt time.Duration
	identity
	handshake handshake
	scripted  scripted
	rng       rand.PCG
}

// Open sets s up, which must not be copied afterwards. It sends nothing yet.
func (s *Session) Open(plan *Plan, owner Owner, transport conn.Transport, options Options) {
	*s = Session{plan: plan, owner: owner}
	s.rng.Seed(options.Seed, uint64(options.Index)*0x9E3779B97F4A7C15+1)
	seed := s.rng.Uint64()
	s.identify(options)
	s.Conn.Open(plan.Group, transport, options.Plain, seed, s.uid)
	s.Conn.Player = s
}

// Random returns a number from 0 up to 1, from the client's seed.
func (s *Session) Random() float64 { return float64(s.rng.Uint64()>>11) / (1 << 53) }

// Ended reports whether the state is final.
func (s *Session) Ended() bool { return s.State > Joined }

// Playing reports whether the client has joined, or has no more answers to expect. It then plays
// already, because some servers speak only to a client that reports or polls.
func (s *Session) Playing() bool {
	return s.State == Joined || s.State == Joining && s.handshake.begun && s.expectsNothing()
}

// BeginTick repeats a request of the handshake that is overdue, and ends a session whose server is silent.
func (s *Session) BeginTick() {
	s.busy = s.Conn.Busy
	switch {
	case s.State == Joining && s.handshake.begun:
		s.retryRound()
	case s.State == Joined && !s.Patient && s.Now-s.Conn.HeardAt >= proto.SessionTimeout:
		s.giveUp("the server was silent for 10 s")
	}
}

// MayMove reports whether this tick's move may be sent. A client that takes turns skips it while the server is behind, as
// a game does that blocks on the answer. Otherwise old moves would pile up.
func (s *Session) MayMove() bool { return !s.Ended() && (!s.busy || !s.plan.movesInTurn) }

// EndTick sends the periodic messages that are due, and all that has waited for the tick's end.
func (s *Session) EndTick() {
	if s.Playing() || s.plan.periodicDuringJoin && s.State == Joining && (s.handshake.begun || s.scripted.spoken) {
		s.sendPeriodic()
	}
	if s.Ended() {
		s.Conn.Flush(s.Now)
		return
	}
	s.Conn.Tick(s.Now)
	s.CheckConn()
}

// CheckConn ends the session if its connection has ended.
func (s *Session) CheckConn() {
	if s.Conn.Err != nil && !s.Ended() {
		s.giveUp(s.Conn.Err.Error())
	}
}

// Take acts on a message from the server: an answer in the handshake, a reply, a request for one, or a BYE.
func (s *Session) Take(m *conn.Message) {
	traits := &s.plan.traits[m.Definition.Index]
	if traits.namesPort && s.State == Joining {
		s.takePort(m)
	}
	if s.State == Joining && s.handshake.begun && m.Type != proto.MsgBye && !m.Definition.Error {
		s.takeAnswer(m)
	} else if s.State == Joining && !s.handshake.begun {
		s.takeGreeting(m)
	}
	if traits.heard != codec.NoSlot && m.Record.Has(traits.heard) {
		s.update(traits.heard, m.Record.Text(traits.heard))
	}
	if traits.awaited {
		s.takeReply(m.Message)
	}
	for _, reply := range traits.replies {
		s.sendReply(reply, m)
	}
	// Some servers tell everyone of a player who leaves.
	if m.Type == proto.MsgBye && !m.Empty && (!m.HasUID || m.UID == s.ID) {
		s.End(&EndError{Bye: true, Reason: m.Reason, Text: string(m.Text)})
	}
}

// sendReply sends a message that repeats another's fields of the same names. Where the client has a value of its own for
// one, it keeps the new value for later messages too, unless that was said of another player.
func (s *Session) sendReply(reply *codec.Message, m *conn.Message) {
	asked, echoed := m.Record, s.plan.echoed[:0]
	for _, field := range reply.Template(codec.FromClient).Fields {
		if asked.Has(field.Slot) {
			echoed = append(echoed, proto.Value{Slot: field.Slot, Text: asked.Text(field.Slot)})
		}
	}
	for _, value := range echoed {
		if s.find(value.Slot) >= 0 && (!m.HasUID || m.UID == s.ID) && !slices.Contains(liveFields, s.plan.dialect.Fields[value.Slot]) {
			s.update(value.Slot, value.Text)
		}
	}
	s.plan.echoed = echoed
	s.Send(s.Compose(reply), echoed...)
}

// Compose returns a message that holds all that the client can say of itself; its template picks
// what it needs. The message holds until the plan's next one.
func (s *Session) Compose(definition *codec.Message) *proto.Message {
	m, traits := &s.plan.message, &s.plan.traits[definition.Index]
	m.Type, m.Definition = traits.kind, definition
	m.UID, m.Key, m.Name, m.Room, m.Local, m.Nonce = s.uid, s.key, s.name, s.room, s.local, s.nonce
	m.UnixMS = s.plan.epochMS + s.Now.Milliseconds()
	if traits.numbered {
		s.seq++
		m.Seq = s.seq
	}
	s.owner.Describe(m)
	return m
}

// Send sends a message. The given values take the place of any others for their fields.
func (s *Session) Send(m *proto.Message, given ...proto.Value) {
	values := s.values
	if len(given) > 0 {
		s.plan.values = append(append(s.plan.values[:0], values...), given...)
		values = s.plan.values
	}
	s.Conn.Send(s.Now, m, 0, values)
}

// Leave ends the session, with a BYE if the dialect has one.
func (s *Session) Leave() {
	if s.Ended() {
		return
	}
	if bye := s.plan.Sendable(proto.MsgBye); bye != nil && (s.State == Joined || s.scripted.spoken && s.Conn.Packets > 0) {
		copies := 1
		if s.Conn.Lost > 0 {
			copies = 3 // nothing will resend it
		}
		for range copies {
			s.Send(s.Compose(bye))
			s.Conn.Flush(s.Now)
		}
	}
	s.Conn.Close(s.Now)
	s.State = Left
}

// End ends the session for a reason.
func (s *Session) End(why *EndError) {
	s.Err = why
	if s.State == Joining {
		s.State = Failed
	} else {
		s.State = Dropped
	}
}

func (s *Session) giveUp(text string) { s.End(&EndError{Reason: proto.TimedOut, Text: text}) }

func (s *Session) replied(sent time.Duration) {
	if s.RoundTrip == 0 {
		s.RoundTrip = s.Now - sent
	}
	s.RoundTrip += (s.Now - sent - s.RoundTrip) / 4
	s.owner.Replied(sent)
}

// Prefetch asks the processor for what a tick needs of the session.
func (s *Session) Prefetch(now time.Duration) {
	prefetch.Fields(&s.identity, &s.handshake)
	if now >= s.periodicAt {
		prefetch.Slice(s.periodic)
	}
	s.Conn.Prefetch()
}
