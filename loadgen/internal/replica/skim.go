package replica

import (
	"math"
	"time"

	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/prefetch"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

// A brain looks at the world four times a second, and a server replaces every position in it twenty times.
// So a replica may skim a snapshot: it tells the meter and the mover at once, and keeps the snapshot as it is.
// The entities get their positions only if someone looks at them before the next one comes.

// snapshot is a copy of a [conn.Snapshot]. The replicas that got the same payload hold the same one.
type snapshot struct {
	serial    uint64
	holders   int
	positions []conn.Position
	poses     []conn.Pose
}

// pending is the snapshot that a replica has skimmed, and not yet given to its entities.
type pending struct {
	*snapshot // nil if there is none
	// These repeat the snapshot's, so that they can be prefetched with no wait for it.
	positions []conn.Position
	poses     []conn.Pose
	at        time.Duration
	seq       int64
	// copied says that this replica made the copy, and so is likely to fill that memory again.
	copied bool
}

// skimming is what the replicas of one goroutine share for it.
type skimming struct {
	newest *snapshot
	free   []*snapshot
	// players lists those from firstPlayer up in the snapshot with this serial, and sum is that of their mixed IDs.
	serial      uint64
	firstPlayer int64
	players     []conn.Position
	sum         int64
	scratch     []conn.Position
}

func (k *skimming) findPlayers(s *conn.Snapshot, first int64) {
	if k.serial == s.Serial && k.firstPlayer == first {
		return
	}
	k.serial, k.firstPlayer, k.players, k.sum = s.Serial, first, s.Positions, 0
	if first != math.MinInt64 {
		k.scratch = k.scratch[:0]
		for i := range s.Positions {
			if s.Positions[i].ID >= first {
				k.scratch = append(k.scratch, s.Positions[i])
			}
		}
		k.players = k.scratch
	}
	for i := range k.players {
		k.sum += mixed(k.players[i].ID)
	}
}

// hold returns a copy of s, and whether it had to make one.
func (k *skimming) hold(s *conn.Snapshot) (_ *snapshot, copied bool) {
	if k.newest != nil && k.newest.serial == s.Serial {
		k.newest.holders++
		return k.newest, false
	}
	if len(k.free) == 0 {
		k.free = append(k.free, new(snapshot))
	}
	kept := k.free[len(k.free)-1]
	k.newest, k.free = kept, k.free[:len(k.free)-1]
	kept.serial, kept.holders = s.Serial, 1
	kept.positions, kept.poses = append(kept.positions[:0], s.Positions...), append(kept.poses[:0], s.Poses...)
	return kept, true
}

func (k *skimming) release(s *snapshot) {
	s.holders--
	if s.holders == 0 {
		s.serial, k.free = 0, append(k.free, s)
	}
}

// firstPlayer returns the lowest ID that is a player's. On a server with no rules, every ID is.
func (r *Replica) firstPlayer() int64 {
	if r.body.Authoritative {
		return proto.FirstPlayerUID
	}
	return math.MinInt64
}

// Skim takes a snapshot if it is of just the players that the replica has, and reports whether it did.
func (r *Replica) Skim(s *conn.Snapshot) bool {
	k := &r.rules.skimming
	k.findPlayers(s, r.firstPlayer())
	if len(k.players) == 0 || len(k.players) != r.world.players || k.sum != r.world.playerSum {
		return false
	}
	p := &r.pending
	if p.snapshot != nil {
		k.release(p.snapshot)
	}
	p.snapshot, p.copied = k.hold(s)
	p.positions, p.poses, p.at, p.seq = p.snapshot.positions, p.snapshot.poses, r.Now, s.Seq
	r.newestSeq = max(r.newestSeq, s.Seq)

	if batch, ok := r.meter.(meter.SnapshotMeter); ok {
		batch.SawAll(k.players)
	} else {
		for _, player := range k.players {
			r.meter.Saw(player.ID, player.At)
		}
	}
	for i := range k.players {
		if own := &k.players[i]; own.ID == r.ID {
			r.mover.Seen(r.Now, own.At)
		}
	}
	return true
}

// catchUp gives the entities the positions of the pending snapshot. Call it before their positions are read or written.
func (r *Replica) catchUp() {
	if r.pending.snapshot != nil {
		r.applyPending()
	}
}

func (r *Replica) applyPending() {
	p := &r.pending
	poses := p.poses
	for place := range p.positions {
		pose := &noPose
		if len(poses) > 0 && int(poses[0].Place) == place {
			pose, poses = &poses[0], poses[1:]
		}
		e := r.world.find(p.positions[place].ID)
		if e == nil || p.seq < e.seq {
			continue
		}
		e.Position, e.Rotation, e.Seen, e.seq = p.positions[place].At, pose.Rotation, p.at, p.seq
		if e.Kind == proto.Player && !e.Local {
			e.Pitch = pose.Pitch
		}
	}
	r.rules.skimming.release(p.snapshot)
	p.snapshot, p.positions, p.poses, r.lookedAt = nil, nil, nil, r.Now
}

var noPose = conn.Pose{Rotation: proto.Quat{W: 1}}

// PrefetchArrival asks the processor for what a snapshot and the events before it will need.
func (r *Replica) PrefetchArrival() {
	prefetch.Slice(r.world.ids)
	if r.pending.snapshot == nil && r.world.players > 0 && r.Now-r.pending.at > ForgetAfter { // it does not skim
		prefetch.Slice(r.world.entities)
	} else if r.pending.copied {
		prefetch.Value(r.pending.snapshot)
		prefetch.Slice(r.pending.positions)
	}
}

// PrefetchThought asks for what a brain will look at, if it has lately looked.
func (r *Replica) PrefetchThought() {
	prefetch.Value(&r.Match)
	if r.pending.snapshot == nil || r.Now-r.lookedAt < time.Second {
		prefetch.Value(r.pending.snapshot)
		prefetch.Slice(r.pending.positions)
		prefetch.Slice(r.pending.poses)
		prefetch.Slice(r.world.ids)
		prefetch.Slice(r.world.entities)
	}
}
