// Package meter is what a bot tells a load test about itself.
package meter

import (
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// Meter watches one client on behalf of a load test. Its methods run inside the
// client's, and the first two run very often.
type Meter interface {
	// Moved gives the position in each UPDATE sent, as a reader of the wire gets it. For a step, that is where it leads.
	Moved(at proto.Vec)
	// Saw gives each UPDATE of a player that isn't stale, the client's own too.
	Saw(id int64, at proto.Vec)
	// Replied says that a request has its answer, and when the request was sent.
	Replied(sent time.Duration)
	// Undecodable gives a payload with a message that the dialect doesn't
	// read. Neither argument is valid after the call.
	Undecodable(payload []byte, err error)
	// Note gives a milestone.
	Note(m Milestone)
}

// SnapshotMeter is what a [Meter] adds to get the players of a skimmed snapshot in one call.
type SnapshotMeter interface {
	// SawAll takes the place of a Saw for each. The list is not valid after the call.
	SawAll(players []proto.Position)
}

// ErrorMeter is what a [Meter] adds to hear of the messages that the dialect marks "error: true".
type ErrorMeter interface {
	// ServerError gives such a message, which is not valid after the call.
	ServerError(record *codec.Record)
}

// KeyMeter is what a [Meter] adds to watch a client in a dialect with keys, which never says where it is.
type KeyMeter interface {
	// Pressed says that the player now sends an input, which will show by a sign. The direction is that of [GoesWay].
	Pressed(sign Sign, direction proto.Vec)
	// PressShown says that the client has seen that sign itself, in an update that has its player at a position. It is not for [GoesWay].
	PressShown(at proto.Vec)
}

// What a bot that steers by keys, and those that watch it, agree on.
const (
	// SameWay is the cosine of the widest angle at which a bot still goes in a direction.
	SameWay = 0.7
	// MinRest is the least that a bot stands before a press.
	MinRest = 150 * time.Millisecond
)

// Milestone is something that happened to a client itself. An event of a game
// is one client's milestone only, so a swarm can add them up.
type Milestone uint8

// The milestones.
const (
	HandshakeDone Milestone = iota // it joined
	Died                           // its health reached 0
	Respawned                      // the server placed it, for the first time or again
	Corrected                      // it gave way to the server's idea of its position
	ShotFired                      // the server spawned its projectile
	HitLanded                      // it hit a player
	FlagTaken                      // it picked up a flag
	FlagCaptured                   // it scored
	MissionWon                     // it got out with the objective
	MissionLost                    // a guard saw it
	WrongLevel                     // the server's goals aren't where the client's level has them
	Paused                         // its script has stopped it from playing, between two rounds
	Resumed                        // it plays again
)

// None is a Meter that ignores everything.
var None Meter = none{}

type none struct{}

func (none) Moved(proto.Vec)           {}
func (none) Saw(int64, proto.Vec)      {}
func (none) Replied(time.Duration)     {}
func (none) Undecodable([]byte, error) {}
func (none) Note(Milestone)            {}
