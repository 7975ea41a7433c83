package replica

import (
	"slices"

	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

func (r *Replica) onUpdate(m *conn.Message) {
	r.catchUp()
	e := r.world.find(m.UID)
	isNew := e == nil
	if isNew {
		e = r.admitUpdated(m)
	}
	if e == nil || m.Seq < e.seq || !isNew && r.isFreePlace(m, e) {
		return
	}
	e.Position, e.Rotation, e.Seen, e.seq = m.Pos, m.Rot, r.Now, m.Seq
	if e.Kind != proto.Player {
		return
	}
	r.meter.Saw(m.UID, m.Pos)
	if !e.Local {
		e.Pitch = m.Pitch
	} else {
		r.mover.Seen(r.Now, m.Pos)
	}
	if isNew {
		r.announce(e)
	}
	if m.HasHealth {
		r.onState(m.UID, proto.Health, m.Health)
	}
}

// isFreePlace reports whether an UPDATE is the zeros that fill an array after player 0's own entry.
func (r *Replica) isFreePlace(m *conn.Message, e *Entity) bool {
	return m.UID == 0 && m.Pos == proto.Vec{} && e.Seen == r.Now
}

// admitUpdated handles an UPDATE for something that is no entity, and returns the
// entity if that makes it one.
func (r *Replica) admitUpdated(m *conn.Message) *Entity {
	w := &r.world
	if r.body.Authoritative && m.UID < proto.FirstPlayerUID {
		return nil // what it is, only its SPAWN can say
	}
	team, health := proto.NoTeam, proto.MaxHealth
	i, known := w.findDistant(m.UID)
	if known {
		d := &w.distant[i]
		if m.Late && int16(uint16(m.Seq)-d.stamp) < 0 {
			return nil
		}
		d.stamp, team, health = r.stamp(m.Seq, r.Now), d.team, int(d.health)
	} else if m.Late {
		return nil // it may be stale, and there is nothing to tell that by
	}
	// On a reliable channel a SPAWN is sure to come, so this UPDATE is early, or came after DESPAWN.
	unspawned := r.body.Authoritative && r.reliable && !known
	local := m.UID == r.ID
	if unspawned || !local && !r.hasRoom(proto.Player, m.Pos) {
		r.meter.Saw(m.UID, m.Pos)
		return nil
	}
	if known {
		w.removeDistant(m.UID)
	}
	return w.add(Entity{ID: m.UID, Kind: proto.Player, Team: team, Health: health, Local: local, announced: known, Name: string(m.Name), Key: string(m.Key)})
}

// announce calls OnSpawn, unless the entity's SPAWN is still to come.
func (r *Replica) announce(e *Entity) {
	if r.on.OnSpawn != nil && (e.announced || !r.body.Authoritative) {
		r.on.OnSpawn(e)
	}
}

func (r *Replica) onSpawn(m *proto.Message) {
	r.learnGame(m)
	id, local := m.UID, m.UID == r.ID
	if m.Kind == proto.Projectile && m.Owner == r.ID {
		r.countShot(id)
	}
	e := r.world.find(id)
	if e != nil && e.Kind != m.Kind { // its uid is in use again, and the DESPAWN was lost
		r.onDespawn(id)
		e = nil
	}
	if m.Kind == proto.Projectile && r.rules.NoProjectiles {
		return
	}
	r.catchUp()
	isNew := e == nil || !e.announced
	if e == nil {
		e = r.admit(id, m)
	}
	if e == nil {
		return
	}
	// Without a reliable channel SPAWNs repeat, and may be older than the UPDATEs.
	moved := isNew || r.reliable || e.Seen < r.Now-ForgetAfter
	if local {
		moved = r.onOwnSpawn(m, isNew)
	}
	if moved {
		e.Position = m.Pos
	}
	if e.Name != string(m.Name) {
		e.Name = string(m.Name)
	}
	e.announced, e.Team, e.Radius, e.Owner = true, m.Team, m.Radius, m.Owner
	if m.Kind == proto.Player {
		e.Seen = r.Now // in a large match its UPDATEs may be rare
	}
	if isNew || local && moved {
		r.announce(e)
	}
}

// admit adds the entity of a SPAWN, if there is room for it.
func (r *Replica) admit(id int64, m *proto.Message) *Entity {
	e := Entity{ID: id, Kind: m.Kind, Team: m.Team, Rotation: proto.Quat{W: 1}, Local: id == r.ID, Seen: r.Now}
	if e.Kind == proto.Player {
		if i, known := r.world.findDistant(id); known {
			d := &r.world.distant[i]
			d.team = m.Team
			if !r.reliable {
				d.stamp = r.stamp(0, r.Now)
			}
			return nil
		}
		e.Health = proto.MaxHealth
	}
	if e.Local || r.hasRoom(e.Kind, m.Pos) {
		return r.world.add(e)
	}
	if e.Kind == proto.Player {
		e.announced, e.seq = true, r.newestSeq
		r.keepDistant(&e)
	}
	return nil
}

// onOwnSpawn moves the local player, and reports whether it did. Without a
// reliable channel the SPAWN repeats until the server hears from there, so more arrive
// after the player has run on.
func (r *Replica) onOwnSpawn(m *proto.Message, first bool) bool {
	if !first && !r.reliable && m.Team == r.Team && m.Pos == r.body.Spawn && r.body.Passed(m.Pos, 0.5) {
		return false
	}
	r.Team = m.Team
	r.respawn(m.Pos)
	return true
}

func (r *Replica) respawn(at proto.Vec) {
	r.body.Spawn = at
	r.body.Lives++
	r.body.Place(at)
	r.body.Stop()
	r.mover.Restart(r.Now)
	r.meter.Note(meter.Respawned)
}

// countShot notes the local player's projectile, unless its SPAWN is a repeat.
func (r *Replica) countShot(id int64) {
	if !r.reliable {
		if slices.Contains(r.shots[:], uint32(id)) {
			return
		}
		copy(r.shots[1:], r.shots[:])
		r.shots[0] = uint32(id)
	}
	r.meter.Note(meter.ShotFired)
}

func (r *Replica) onDespawn(id int64) {
	if i := slices.Index(r.world.ids, id); i >= 0 {
		r.despawn(i)
	} else {
		r.world.removeDistant(id)
	}
}

func (r *Replica) onState(id int64, property proto.Property, value int) {
	e := r.world.find(id)
	if e == nil {
		if i, known := r.world.findDistant(id); known && property == proto.Health {
			r.world.distant[i].health = clampByte(value)
		}
		return
	}
	var old int
	switch property {
	case proto.Health:
		old, e.Health = e.Health, value
	case proto.AIState:
		old, e.AIState = int(e.AIState), proto.Alertness(value)
		value = int(e.AIState)
	case proto.Carrying:
		old, value = bit(e.Carrying), bit(value != 0)
		e.Carrying = value != 0
	default:
		return
	}
	if old == value {
		return
	}
	if e.Local && r.body.Authoritative && property == proto.Health {
		r.dead = value <= 0
		if r.dead && old > 0 {
			r.meter.Note(meter.Died)
		}
	}
	if r.on.OnChange != nil {
		r.on.OnChange(e, property, old, value)
	}
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
