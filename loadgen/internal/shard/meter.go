package shard

import (
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

// Moved implements [meter.Meter].
func (b *bot) Moved(at proto.Vec) {
	b.watcher.Report(b.tickLeft, at.X, at.Z, b.player.InputEnabled() && b.player.Anchored())
	b.shard.prefetchPart()
}

// Pressed implements [meter.KeyMeter].
func (b *bot) Pressed(sign meter.Sign, direction proto.Vec) {
	b.watcher.Press(b.tickLeft, sign, direction.X, direction.Z)
}

// PressShown implements [meter.KeyMeter].
func (b *bot) PressShown(at proto.Vec) { b.watcher.PressShown(at.X, at.Z) }

// Saw implements [meter.Meter].
func (b *bot) Saw(id int64, at proto.Vec) {
	b.player.Session.Patient = false
	b.watcher.See(b.shard.arrivedAt, uint64(id), at.X, at.Z)
}

// SawAll implements [meter.SnapshotMeter].
func (b *bot) SawAll(players []proto.Position) {
	b.player.Session.Patient = false
	b.shard.prefetchPart()
	b.watcher.SeeAll(b.shard.arrivedAt, players)
}

// Replied implements [meter.Meter].
func (b *bot) Replied(sent time.Duration) {
	if s := b.shard; b.stage == joining {
		s.noteAnswer(b.leftAt(max(sent, b.readyAt))) // a request leaves once the connection is made
	} else {
		s.recorder.Time(measure.RTT, b.Elapsed(sent), 1)
	}
}

// RoundTrip implements [channel.Meter].
func (b *bot) RoundTrip(sent time.Duration) {
	if s := b.shard; s.job.Dialect.TimesChannel() {
		s.recorder.Time(measure.RTT, b.Elapsed(sent), 1)
	}
}

// Resent implements [channel.Meter].
func (b *bot) Resent() { b.shard.recorder.Add(measure.Resends, 1) }

// Undecodable implements [meter.Meter]. A datagram counts once, however many of its messages are bad.
func (b *bot) Undecodable(datagram []byte, err error) {
	s := b.shard
	if b.undecodableAt != b.player.Session.Conn.Packets {
		b.undecodableAt = b.player.Session.Conn.Packets
		s.recorder.Add(measure.Undecodable, 1)
	}
	if example, isNew := s.errors.example(datagram, err); isNew {
		s.recorder.Example(example)
	}
}

var milestoneCounters = map[meter.Milestone]measure.Counter{
	meter.ShotFired: measure.Shots, meter.HitLanded: measure.Hits, meter.FlagTaken: measure.Pickups, meter.FlagCaptured: measure.Captures,
	meter.MissionWon: measure.MissionsWon, meter.MissionLost: measure.MissionsLost, meter.WrongLevel: measure.WrongLevel,
}

// Note implements [meter.Meter].
func (b *bot) Note(m meter.Milestone) {
	s := b.shard
	switch m {
	case meter.HandshakeDone:
		b.stage = playing
		if b.lifetime > 0 && b.script != nil {
			b.leaveAt = min(b.leaveAt, b.script.ChurnAt(s.now+b.lifetime))
		} else if b.lifetime > 0 {
			b.leaveAt = min(b.leaveAt, s.now+b.lifetime)
		}
		s.trace.note(b, "joined")
		s.noteJoin(b)
		s.recorder.Time(measure.Join, s.arrivedAt-b.startAt, 1)
		b.startWatching()
	case meter.Paused:
		s.trace.note(b, "pauses")
		b.watcher.Stop(s.now, false)
		b.stage, s.playing, s.joining = joining, s.playing-1, s.joining+1
	case meter.Resumed:
		s.trace.note(b, "plays again")
		b.stage, s.playing, s.joining = playing, s.playing+1, s.joining-1
		b.startWatching()
	case meter.Died, meter.Respawned, meter.Corrected:
		b.watcher.Displace()
	default:
		if counter, ok := milestoneCounters[m]; ok {
			s.recorder.Add(counter, 1)
		}
	}
}

func (b *bot) startWatching() {
	s := b.shard
	self := measure.Identity{Room: b.room, ID: uint64(b.player.ID())}
	b.watcher.Start(s.recorder, s.arrivedAt, self, b.salt, b.wheel.interval, s.precision)
	if s.job.Dialect.Keys != nil {
		b.watcher.Moves = measure.Keyed
	} else if b.player.Marked() {
		b.watcher.Moves = measure.Marked
	}
}

// ServerError implements [meter.ErrorMeter].
func (b *bot) ServerError(record *codec.Record) {
	b.errorAt = b.player.Session.Conn.Packets
	b.shard.recorder.ServerError(record.Template.Message.Name, b.shard.errors.reasonOf(record))
}
