package player

import (
	"time"

	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
	"github.com/scrimwire/scrimwire/loadgen/session"
)

// Tick does what is due: the handshake and its retries, thinking, movement, actions and periodic messages.
func (p *Player) Tick(now time.Duration) {
	s := &p.Session
	if s.Ended() {
		return
	}
	s.Now, p.World.Now = now, now
	if p.started {
		s.BeginTick()
	} else {
		p.started, p.tickedAt = true, now
		s.Join()
	}
	if s.Playing() && !p.paused {
		p.play(now)
	}
	p.tickedAt = now
	s.EndTick()
}

func (p *Player) play(now time.Duration) {
	if p.InputEnabled() {
		// After a pause of its own, the player doesn't leap.
		p.mover.Advance(min(now-p.tickedAt, 2*p.Group.interval+ThinkTime))
	}
	p.ExtendTrail(now)
	p.World.NoteOverlaps()
	if now >= p.thinkAt && p.Session.State == session.Joined {
		p.think(now)
	}
	if p.Session.MayMove() { // it may have left in a callback
		p.mover.Report(now, p.InputEnabled())
		p.sendActions()
	}
}

func (p *Player) think(now time.Duration) {
	p.thinkAt = max(p.thinkAt+ThinkTime, now+ThinkTime/2)
	p.World.ForgetSilent()
	if p.Authoritative && p.Lives == 0 && !p.Session.Conn.Reliable { // it has missed its own SPAWN
		p.Session.AskForUID()
	}
	if p.brain != nil {
		p.brain.Think(p, now)
	}
}

// Receive takes bytes that came on a connection. What they call for, such as the next step of the handshake, goes out at once.
func (p *Player) Receive(now time.Duration, via uint8, data []byte) {
	if s := &p.Session; p.started && !s.Ended() {
		s.Now, p.World.Now = now, now
		s.Conn.Cached = s.State == session.Joined
		s.Conn.Receive(now, via, data, p)
		s.Conn.Flush(now)
		s.CheckConn()
	}
}

// Leave ends the session, with a BYE if the dialect has one.
func (p *Player) Leave(now time.Duration) {
	p.Session.Now = now
	p.Session.Leave()
}

// Message implements [conn.Handler].
func (p *Player) Message(m *conn.Message) bool {
	s := &p.Session
	if m.Definition.Error && !m.Empty {
		if errorMeter, ok := p.meter.(meter.ErrorMeter); ok {
			errorMeter.ServerError(m.Record)
		}
	}
	if p.Listener != nil && (m.Type != proto.MsgUpdate || p.ListensToUpdates) {
		p.Listener.Heard(m.Definition)
	} else if p.Listener != nil {
		p.UpdatedAt = s.Now
	}
	s.Take(m)
	if !m.Empty && (s.State == session.Joined || s.State == session.Joining && m.Type != proto.MsgUpdate) {
		p.World.Apply(m)
	}
	return !s.Ended()
}

// Undecodable implements [conn.Handler].
func (p *Player) Undecodable(data []byte, err error) {
	p.meter.Undecodable(data, err)
	if p.Listener != nil {
		p.Listener.Heard(nil)
	}
}

// Skim implements [conn.Handler].
func (p *Player) Skim(s *conn.Snapshot) bool {
	if !p.skims || p.Session.State != session.Joined || p.ListensToUpdates {
		return false
	}
	p.UpdatedAt = p.Session.Now
	return p.World.Skim(s)
}

// Describe implements [session.Owner].
func (p *Player) Describe(m *proto.Message) {
	m.Pos, m.Rot, m.Pitch, m.Team = p.Reported(), p.Rotation, p.Pitch, p.World.Team
	m.Event, m.Target, m.TargetKey, m.Aim, m.Delta = 0, 0, nil, proto.Vec{Z: 1}, proto.Vec{}
}

// Answered implements [session.Owner].
func (p *Player) Answered(m *proto.Message) {
	p.World.ID = p.Session.ID
	if m.HasPos {
		p.Place(p.Confine(m.Pos))
	}
	if m.Team != proto.NoTeam {
		p.World.Team = m.Team
	}
}

// Joined implements [session.Owner].
func (p *Player) Joined() {
	now := p.Session.Now
	p.thinkAt = now + time.Duration(p.Session.Random()*float64(ThinkTime))
	p.mover.Restart(now)
	p.meter.Note(meter.HandshakeDone)
}

// Replied implements [session.Owner].
func (p *Player) Replied(sent time.Duration) { p.meter.Replied(sent) }
