package replica

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec/proto"
)

const (
	// ForgetAfter is how long a player or projectile lasts with no UPDATE, where
	// its DESPAWN may never come.
	ForgetAfter = 2 * time.Second
	// usualEntities is what a match of ten needs without its projectiles, so that it takes one allocation.
	usualEntities = 16
	// maxLevelEntities bounds the entities that come from a level; a level has fewer.
	maxLevelEntities = 1200
	// maxDistant bounds the players of whom only team and health are kept.
	maxDistant = 1000
)

// Entity is what a client knows of one thing in its match.
type Entity struct {
	// Position is of a player's or guard's feet, and Rotation is where it faces.
	Position proto.Vec
	Rotation proto.Quat

	// Seen is when its position last came.
	Seen time.Duration

	seq       int64 // of the newest datagram with its UPDATE
	announced bool  // by a SPAWN
	touching  bool  // the local player overlaps it

	Kind proto.Kind
	Team proto.Team
	// Pitch is that of a remote player's view. The server never sets the local player's.
	Pitch proto.Pitch
	// AIState, Carrying and Health are the replicated properties.
	AIState  proto.Alertness
	Carrying bool
	// Local marks the client's own player. Its Position is the server's, which
	// trails the client's by a round trip.
	Local  bool
	Health int

	// ID is the uid, or a hash of the text that the dialect knows a player by.
	ID int64
	// Owner is a projectile's shooter.
	Owner  int64
	Radius float64
	Name   string
	// Key is the text that ID stands for, if there is one.
	Key string
}

// world is a client's replica. Its size is bounded in a match of any size: it
// keeps the nearest players in full, and 8 bytes of each of the rest.
type world struct {
	ids       []int64 // of entities, apart, so that a search reads little memory
	entities  []Entity
	cursor    int // after the entity last found: snapshots tend to keep their order
	candidate int // the next entity that a nearer player may replace

	players, projectiles int
	playerSum            int64     // of the players' mixed IDs, which tells one set of them from another
	distant              []distant // by uid
}

// distant is what only a SPAWN or a STATE can tell of a player, and so has to
// be remembered until the player comes near.
type distant struct {
	uid uint32
	// stamp is the low bits of the seq of its newest UPDATE. Without a reliable
	// channel there is no seq, and this is that UPDATE's time, in tenths of a second.
	stamp  uint16
	team   proto.Team
	health uint8
}

func (w *world) find(id int64) *Entity {
	i := w.cursor
	if i >= len(w.ids) || w.ids[i] != id {
		i = slices.Index(w.ids, id)
		if i < 0 {
			return nil
		}
	}
	w.cursor = i + 1
	return &w.entities[i]
}

func (w *world) add(e Entity) *Entity {
	if n := len(w.entities); n == cap(w.entities) { // append would double it
		size := max(usualEntities, n+max(8, n/4))
		w.ids, w.entities = append(make([]int64, 0, size), w.ids...), append(make([]Entity, 0, size), w.entities...)
	}
	w.ids, w.entities = append(w.ids, e.ID), append(w.entities, e)
	w.count(&e, 1)
	return &w.entities[len(w.entities)-1]
}

func (w *world) remove(i int) {
	w.count(&w.entities[i], -1)
	last := len(w.ids) - 1
	w.ids[i], w.entities[i] = w.ids[last], w.entities[last]
	w.ids, w.entities = w.ids[:last], w.entities[:last]
}

func (w *world) count(e *Entity, by int) {
	switch e.Kind {
	case proto.Player:
		w.players += by
		w.playerSum += int64(by) * mixed(e.ID)
	case proto.Projectile:
		w.projectiles += by
	default:
	}
}

// mixed scrambles an ID, so that sets of them seldom have one sum.
func mixed(id int64) int64 {
	id *= 0x1E3779B97F4A7C15
	return id ^ id>>29
}

func (w *world) findDistant(id int64) (int, bool) {
	lo, hi := 0, len(w.distant)
	for lo < hi {
		if middle := (lo + hi) / 2; int64(w.distant[middle].uid) < id {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	return lo, lo < len(w.distant) && int64(w.distant[lo].uid) == id
}

func (w *world) removeDistant(id int64) {
	if i, found := w.findDistant(id); found {
		w.distant = slices.Delete(w.distant, i, i+1)
	}
}

// keepDistant notes a player who has no room among the entities.
func (r *Replica) keepDistant(e *Entity) {
	w := &r.world
	i, found := w.findDistant(e.ID)
	if found || !e.announced || e.ID != int64(uint32(e.ID)) || len(w.distant) == maxDistant {
		return
	}
	if n := len(w.distant); n == cap(w.distant) {
		w.distant = append(make([]distant, 0, min(2*n+32, maxDistant)), w.distant...)
	}
	w.distant = slices.Insert(w.distant, i, distant{uint32(e.ID), r.stamp(e.seq, e.Seen), e.Team, clampByte(e.Health)})
}

func clampByte(n int) uint8 { return uint8(min(max(n, 0), math.MaxUint8)) }

func (r *Replica) stamp(seq int64, at time.Duration) uint16 {
	if r.reliable {
		return uint16(seq)
	}
	return uint16(at / (time.Second / 10))
}

// hasRoom reports whether a new entity of a kind can be kept, and if need be
// makes room for a player at the cost of one who is farther off.
func (r *Replica) hasRoom(kind proto.Kind, at proto.Vec) bool {
	w, limit := &r.world, r.rules.MaxPlayers
	switch kind {
	case proto.Player:
		return w.players < limit || r.evictFarther(at)
	case proto.Projectile:
		return w.projectiles < limit/2 && (w.players < limit || w.projectiles < limit/8)
	default:
		return len(w.entities)-w.players-w.projectiles < maxLevelEntities
	}
}

// evictFarther removes the next candidate, if it is a player at least twice as far off as a new one.
// Over a few snapshots that leaves the near ones.
func (r *Replica) evictFarther(at proto.Vec) bool {
	w := &r.world
	w.candidate++
	if w.candidate >= len(w.entities) {
		w.candidate = 0
	}
	e := &w.entities[w.candidate]
	if e.Kind != proto.Player || e.Local || 4*at.SquaredGap(r.body.Position) >= e.Position.SquaredGap(r.body.Position) {
		return false
	}
	r.keepDistant(e)
	r.despawn(w.candidate)
	return true
}

func (r *Replica) despawn(i int) {
	if r.on.OnDespawn == nil {
		r.world.remove(i)
		return
	}
	r.rules.gone = r.world.entities[i]
	r.world.remove(i)
	r.on.OnDespawn(&r.rules.gone)
}

func (r *Replica) despawnIf(gone func(*Entity) bool) {
	r.catchUp()
	for i := 0; i < len(r.world.entities); {
		if gone(&r.world.entities[i]) {
			r.despawn(i)
		} else {
			i++
		}
	}
}

// ForgetSilent drops the players and projectiles that may have gone unannounced.
func (r *Replica) ForgetSilent() {
	w := &r.world
	// A pending snapshot has every player.
	if r.pending.snapshot == nil || r.Now-r.pending.at >= ForgetAfter || w.projectiles > 0 {
		r.despawnIf(func(e *Entity) bool {
			moves := e.Kind == proto.Player || e.Kind == proto.Projectile
			return moves && r.Now-e.Seen >= ForgetAfter && !e.Local && (!r.reliable || !e.announced)
		})
	}
	if !r.reliable {
		now, limit := r.stamp(0, r.Now), r.stamp(0, ForgetAfter)
		w.distant = slices.DeleteFunc(w.distant, func(d distant) bool { return now-d.stamp > limit })
	}
}

// Entity returns the entity with that ID, or nil. Like every *Entity, it is
// read-only, and valid until the client's next Receive or Tick.
func (r *Replica) Entity(id int64) *Entity {
	r.catchUp()
	return r.world.find(id)
}

// Entities yields the entities of a kind, in no particular order.
func (r *Replica) Entities(kind proto.Kind) iter.Seq[*Entity] {
	return func(yield func(*Entity) bool) {
		r.catchUp()
		for i := range r.world.entities {
			if e := &r.world.entities[i]; e.Kind == kind && !yield(e) {
				return
			}
		}
	}
}

// First returns an entity of a kind, or nil.
func (r *Replica) First(kind proto.Kind) *Entity {
	for e := range r.Entities(kind) {
		return e
	}
	return nil
}
