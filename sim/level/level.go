// Package level is the geometry that the server and the bots share: a level
// file's walls and goals, sight lines through them, and paths round them.
//
// A shortest path round boxes bends only at their
// corners. Loading a level works out which corners see each other, twice: once
// 1 mm from the walls, for the server, which must follow any honest client, and
// once 0.4 m from them, for bots and guards. A query is then a search of that
// graph, and a grid keeps each sight test local.
//
// A Level never changes once loaded. It is safe for concurrent use, and its
// queries don't allocate. The exception is a level so open that most of its many
// corners see each other: each is linked when a path first turns at it.
package level

import (
	"fmt"
	"sync"

	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/fixtures"
)

// Level is a loaded level, with its defaults filled in. Points are metres on
// Unity's axes, and lie on the floor unless said otherwise. Treat every field
// as read-only.
type Level struct {
	Name string
	// Size is the floor's extent along X and Z. The floor is centred on the
	// origin, and walled all round to any height.
	Size   proto.Vec
	Walls  []Wall
	Spawns []Spawn
	// Zones are where the teams' flags stand in ctf.
	Zones  []Zone
	Guards []Guard
	// Objective and Extraction are stealth's goals, or nil.
	Objective, Extraction *Zone
	// Viewpoints are cameras for the end of a mission; Y is their height.
	Viewpoints []proto.Vec
	// Loudness is that of every player's noise emitter. At 0 guards are deaf.
	Loudness float64
	// Source is the file that the level was read from.
	Source yamlfile.File

	tight, wide      *navGraph
	noCTF, noStealth error
}

// Wall is a box that stands on the floor, so Max.Y is its height. Nobody walks
// over a wall, however low; shots and sight pass above it.
type Wall struct{ Min, Max proto.Vec }

// Spawn is a place where players start. Its team is None in stealth.
type Spawn struct {
	At   proto.Vec
	Team proto.Team
}

// Zone is a circle on the floor. Its team is None unless it holds a flag.
type Zone struct {
	At     proto.Vec
	Radius float64
	Team   proto.Team
}

// Guard is a guard as a mission starts.
type Guard struct {
	At     proto.Vec
	Yaw    float64     // degrees: 0 faces +z, 90 faces +x
	Sight  float64     // metres
	Speed  float64     // metres a second
	Patrol []proto.Vec // walked in a loop; with none the guard stands
}

// Load reads a built-in level by its name, or a level file by its path.
func Load(nameOrPath string) (*Level, error) {
	file, err := yamlfile.Open(fixtures.Level, nameOrPath)
	if err != nil {
		return nil, err
	}
	return Parse(file)
}

// Default returns the built-in level of a mode: arena for ctf and vault for
// stealth. Relay has no level, and gets nil.
func Default(mode proto.Mode) *Level {
	switch mode {
	case proto.CTF:
		return arena()
	case proto.Stealth:
		return vault()
	default:
		return nil
	}
}

var arena, vault = builtIn("arena"), builtIn("vault")

func builtIn(name string) func() *Level {
	return sync.OnceValue(func() *Level {
		l, err := Load(name)
		if err != nil {
			panic(fmt.Sprintf("the embedded level %s is broken: %v", name, err))
		}
		return l
	})
}

// Supports says, with the place in the file, what the level lacks for a mode.
// It returns nil if the mode can be played on it.
func (l *Level) Supports(mode proto.Mode) error {
	switch mode {
	case proto.CTF:
		return l.noCTF
	case proto.Stealth:
		return l.noStealth
	default:
		return nil
	}
}
