package shard

import (
	"errors"
	"math"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/codec/transport/tcp"
	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
	"github.com/scrimwire/scrimwire/loadgen/internal/player"
	"github.com/scrimwire/scrimwire/loadgen/internal/script"
)

const never = time.Duration(math.MaxInt64)

// stage is how far a bot has come.
type stage uint8

const (
	waiting stage = iota // for its first tick
	joining
	playing
	lingering // it has left, and still reads
	closed
)

// bot is one player of the swarm, from its first datagram to its last. It is that player's meter and transport.
type bot struct {
	shard   *Shard
	player  *player.Player
	script  *script.Bot // nil for a built-in bot
	stage   stage
	stale   bool // it was running before a long pause of the swarm's, and only waits to leave
	opening bool // its connect is yet to be timed
	admission
	timing
	endpoint    int          // of its first connection
	connections []connection // nil until it connects
	// leaveAt is when it is to leave, and then when it did.
	leaveAt time.Duration
	// undecodableAt numbers the last of its datagrams that did not decode.
	undecodableAt uint64
	watcher       measure.Watcher

	wheel             *wheel
	nth, room         int
	readyAt           time.Duration // when its connect was due, and then when it was done
	salt              uint64
	startAt, lifetime time.Duration
	rejoining         bool // it replaces one that the server lost
	resuming          bool // it replaces a stale one
}

func (b *bot) closed() bool { return b.stage == closed }

// tick runs the tick that is due, unless it is to be skipped, and reports whether the schedule
// asked the bot to send.
func (b *bot) tick(skip bool) bool {
	s := b.shard
	b.beginTick()
	switch {
	case b.stage == lingering:
		if s.due >= b.leaveAt+s.job.linger() {
			s.forget(b)
		}
		return false
	case s.due >= b.leaveAt:
		b.leave()
		return s.now-s.due > catchUpWithin // a goodbye that late shows a pause
	case b.stage == waiting && s.due < b.startAt:
		return false
	case skip, b.stale:
		return true
	case b.stage == waiting:
		if b.script == nil && !s.open(b) {
			return false
		}
		b.stage, b.startAt = joining, b.tickLeft
		b.noteHandshake()
		s.trace.note(b, "a session begins")
	}
	if b.script != nil && !b.tickScript() {
		return true
	}
	b.player.Tick(s.due)
	b.watcher.Review(s.now)
	b.checkState()
	return true
}

// receive takes bytes that arrived at some time up to now.
func (b *bot) receive(at time.Duration, via uint8, data []byte) {
	if b.stage == lingering || b.stale {
		return
	}
	s := b.shard
	s.arrivedAt = at
	joined := b.stage == playing
	b.player.Receive(s.now, via, data)
	b.noteReady()
	if b.script != nil {
		b.script.Received(s.now)
	}
	packet := b.player.Session.Conn.Packets
	b.checkState()
	b.served = b.served || joined && b.errorAt != packet
}

// leave ends a session by our own choice: the plan's, or churn's.
func (b *bot) leave() {
	s := b.shard
	// One that has only just begun has had no chance.
	overdue := b.stage == joining && s.due-b.startAt >= s.job.answerTimeout()
	switch {
	case b.script != nil && overdue:
		b.noteStuck()
	case s.interrupted, b.stale:
	case b.ignored && !b.served:
		b.fail(b.whyIgnored())
	case overdue && b.undecodableAt > 0:
		b.fail("what the server sent did not decode")
	case overdue:
		b.fail("the handshake had not finished when it was time to leave")
	}
	s.trace.note(b, "it is time to leave")
	b.leaveServer(s.due)
	if b.script != nil {
		b.script.Close(script.Dismissed)
	}
	b.end(false)
	if s.vacate(b) {
		s.fill(b.nth, s.now).resuming = b.stale
	}
}

// checkState deals with a session that the server has refused, ended or forgotten.
func (b *bot) checkState() {
	s, why := b.shard, b.player.Session.Err
	if b.script != nil && b.script.Ending != script.Running {
		b.endScript()
		return
	}
	if why == nil {
		return
	}
	text := s.errors.quote(why.Error())
	s.trace.note(b, "the session ends: "+text)
	connErr := b.player.Session.Conn.Err
	_, sentAway := errors.AsType[channel.SentAwayError](connErr)
	if connErr != nil && !why.Bye {
		s.recorder.ConnectionEnded(why.Text)
	}
	turnedAway := sentAway && !why.Bye && !b.served && s.now-b.joinedAt < s.job.answerTimeout() // it may be full
	dropped, joins := false, b.stage == joining && b.joinedAt == 0                              // and is not in a script's pause
	switch {
	case joins && !why.Bye && connErr == nil && b.undecodableAt > 0:
		b.fail("what the server sent did not decode, so there was " + text)
	case joins, b.refusedBy(why), turnedAway:
		b.fail(text)
	case b.ignored && !b.served && !why.Bye:
		b.fail(b.whyIgnored())
	default:
		dropped = true
		s.recorder.Add(measure.Dropped, 1)
		s.recorder.Reason("dropped: " + text)
	}
	if why.Bye && why.Reason == proto.Kicked && s.byeHasReason && (dropped || !b.resuming) {
		s.recorder.Add(measure.Kicks, 1)
	}
	// A lost bot tries again, which tells a restarted server from a dead one. One that was sent away doesn't,
	// nor one whose server is there and does not read.
	lost := why.Reason == proto.TimedOut && (why.Bye || !sentAway) || why.Reason == proto.Shutdown
	again := s.job.Rejoin && lost && !errors.Is(connErr, tcp.ErrNotRead) && (dropped || b.rejoining)
	b.end(lost)
	resume := b.resuming && !dropped
	if s.vacate(b) && (again || resume) {
		next := s.fill(b.nth, s.now+rejoinAfter)
		next.rejoining, next.resuming = !resume, resume
	}
}

// fail counts a bot that the server did not let in.
func (b *bot) fail(why string) {
	s := b.shard
	if b.stage == playing {
		s.takeBackJoin(b)
	}
	switch {
	case b.resuming: // the server may still hold the place of the stale session, so the swarm is at fault
		s.markPaused(s.now, s.now+rejoinAfter)
	case !b.rejoining: // else the loss is counted already
		s.recorder.Add(measure.Failed, 1)
		s.recorder.Reason("could not join: " + why)
	}
}

func (b *bot) end(lost bool) {
	s := b.shard
	if b.stage == playing {
		s.playing--
	} else {
		s.joining--
	}
	b.watcher.Stop(s.now, lost)
	if b.script != nil {
		b.script.Close(script.Lost)
	}
	b.closeLinks()
	b.stage, b.leaveAt, b.player, b.script = lingering, s.now, nil, nil
}

// Write implements [conn.Transport].
func (b *bot) Write(via uint8, port uint16, data []byte) {
	b.shard.prefetchPart()
	if b.shard.job.OnePort {
		port = 0
	}
	if b.shard.receiving {
		b.noteHandshake()
	}
	if b.connections != nil {
		b.shard.wire.depart(b, via, port, data)
	}
}
