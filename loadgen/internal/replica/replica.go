// Package replica keeps what the server has told a bot of the world: its entities, and the state of the match.
//
// Messages may come twice, late or never. The replica applies each change once,
// and keeps a bounded part of a match of any size.
package replica

import (
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
	"github.com/scrimwire/scrimwire/loadgen/internal/mover"
	"github.com/scrimwire/scrimwire/sim/level"
)

// Rules is what the replicas of one goroutine share.
type Rules struct {
	Wire *proto.Wire
	// Mode is the game on a server that doesn't say, and Level is the server's; nil means the built-in one of its mode.
	Mode  proto.Mode
	Level *level.Level
	// MaxPlayers is how many players a replica keeps as entities.
	MaxPlayers int
	// NoProjectiles leaves those out of the entities.
	NoProjectiles bool

	hasGames bool   // the dialect can carry the reference server's games
	gone     Entity // scratch space
	skimming skimming
}

// NewRules returns the rules of a dialect.
func NewRules(r Rules) *Rules {
	r.hasGames = r.Mode != proto.Relay && r.Wire.Template(proto.MsgSpawn, codec.FromServer).Field("kind") != nil &&
		r.Wire.Template(proto.MsgLobby, codec.FromServer).Field("phase") != nil
	return &r
}

// Replica is one bot's copy of the world.
type Replica struct {
	// Now is the time. The owner sets it before each tick and each arrival.
	Now time.Duration
	// ID is the local player's.
	ID int64

	rules *Rules
	meter meter.Meter
	on    *Callbacks
	mover mover.Mover
	body  *mover.Body
	// reliable says that the server's events come once and in order.
	reliable  bool
	newestSeq int64
	pending   pending
	// lookedAt is when the entities last had to catch up with a pending snapshot.
	lookedAt time.Duration
	world    world
	Match
}

// New returns an empty replica. It tells the mover and its body what the server says of the local player.
func New(rules *Rules, reliable bool, m mover.Mover, body *mover.Body, on *Callbacks, watcher meter.Meter) Replica {
	return Replica{
		rules: rules, meter: watcher, on: on, mover: m, body: body, reliable: reliable,
		Match: Match{Mode: rules.Mode, Phase: proto.Playing, scoredAt: -RepeatTime},
	}
}

// Apply takes a message from the server.
func (r *Replica) Apply(m *conn.Message) {
	r.newestSeq = max(r.newestSeq, m.Seq)
	switch m.Type {
	case proto.MsgUpdate:
		if m.HasUID && m.HasPos {
			r.onUpdate(m)
		} else if m.HasPos && r.body.Marked() {
			r.meter.Saw(r.body.MarkOf(m.Pos), m.Pos)
		}
	case proto.MsgSpawn:
		if r.rules.hasGames {
			r.onSpawn(m.Message)
		} else if m.HasPos && m.HasUID && m.UID == r.ID {
			r.respawn(r.body.Confine(m.Pos))
		}
	case proto.MsgDespawn, proto.MsgBye:
		r.onDespawn(m.UID)
	case proto.MsgState:
		r.onState(m.UID, m.Property, m.Value)
	case proto.MsgHit:
		r.onHit(m.Message)
	case proto.MsgFlag:
		r.onFlag(m.Message)
	case proto.MsgLobby:
		r.onLobby(m.Message)
	case proto.MsgScore:
		r.onScore(m.Message)
	case proto.MsgView:
		r.onView(m.Message)
	case proto.MsgMission:
		r.onMission(m.Message)
	default:
	}
}

// Players returns how many players the match has.
func (r *Replica) Players() int {
	if r.body.Authoritative {
		return r.players
	}
	return r.world.players
}

// Carrier returns who has a team's flag, or 0.
func (r *Replica) Carrier(flag proto.Team) int64 {
	if flag > proto.Blue {
		return 0
	}
	return r.carriers[flag]
}

// AllowsInput reports whether the game lets the player move and act. It doesn't before
// the server has placed the player, while that is dead, or when the game is over.
func (r *Replica) AllowsInput() bool {
	return !r.MissionOver && (!r.body.Authoritative || r.body.Lives > 0 && !r.dead && r.Phase != proto.Over)
}

// NoteOverlaps calls OnOverlap for each goal that the player has just entered.
func (r *Replica) NoteOverlaps() {
	if r.on.OnOverlap == nil {
		return
	}
	r.catchUp()
	for i := range r.world.entities {
		e := &r.world.entities[i]
		isGoal, was := e.Kind == proto.Zone || e.Kind == proto.Objective || e.Kind == proto.Extraction, e.touching
		e.touching = isGoal && e.Position.Within(r.body.Position, e.Radius+proto.PlayerRadius)
		if e.touching && !was {
			r.on.OnOverlap(e)
		}
	}
}
