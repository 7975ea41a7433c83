// Package player puts one bot together from its parts: a session, a mover and a replica, with
// a [Brain] above them that decides what to do. It has no socket and no clock.
package player

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
	"github.com/scrimwire/scrimwire/loadgen/internal/mover"
	"github.com/scrimwire/scrimwire/loadgen/internal/replica"
	"github.com/scrimwire/scrimwire/loadgen/session"
	"github.com/scrimwire/scrimwire/sim/level"
)

// ThinkTime is the time between a brain's decisions.
const ThinkTime = 250 * time.Millisecond

// Brain decides what one player does.
type Brain interface {
	// Think is called every ThinkTime once the player has joined.
	Think(p *Player, now time.Duration)
}

// Config is what the clients of a group have in common. The zero value suits
// the reference server with a built-in level, in any mode.
type Config struct {
	// Dialect is the wire format; nil means the built-in "scrimwire".
	Dialect *codec.Dialect
	// Target is the server's URL, for a dialect over WebSocket or Socket.IO. Its host, path and query go into the request.
	Target *url.URL
	// Mode is the game to play on a server that doesn't say. The reference server does.
	Mode proto.Mode
	// Level is the server's level; nil means the built-in one of its mode.
	Level *level.Level
	// Interval is the time between a client's ticks; 0 means 50 ms.
	Interval time.Duration
	// Epoch is the wall clock when now is 0, for a dialect's "unix_ms".
	Epoch time.Time
	// MaxPlayers is how many players a client keeps as entities: in a larger
	// match, the near ones. It keeps half as many projectiles. 0 means 24.
	MaxPlayers int
	// NoProjectiles keeps none. No built-in player or script looks at them.
	NoProjectiles bool
	// Crowd is how many clients there are at most, with an Index each from 0. If the server's UPDATE names nobody,
	// each then keeps to positions that no other reports, so that a meter can tell whose it sees.
	Crowd int
	// FireRate is how many shots a second built-in players fire; nil means the dialect's.
	FireRate *float64
}

// Group makes players, and holds the buffers that they take turns with. It and its players belong to one goroutine.
type Group struct {
	*session.Plan
	Space *mover.Space
	// Sends holds the dialect's message for each action, or nil where bots may not send it.
	Sends struct{ Hit, Flag, Lobby, Fire *codec.Message }
	// FireRate is how many shots a second built-in players fire, or nil if they shoot as chances come.
	FireRate *float64

	interval time.Duration
	rules    *replica.Rules
	key      []byte // scratch space
}

// NewGroup returns a group with no players yet.
func NewGroup(config Config) (_ *Group, err error) {
	if config.Dialect == nil {
		if config.Dialect, err = codec.Load("scrimwire"); err != nil {
			return nil, err
		}
	}
	if config.Interval < 0 || config.MaxPlayers < 0 {
		return nil, fmt.Errorf("bot: Interval (%v) and MaxPlayers (%d) can't be negative", config.Interval, config.MaxPlayers)
	}
	if config.Level != nil {
		if err := config.Level.Supports(config.Mode); err != nil {
			return nil, err
		}
	}
	g := &Group{interval: cmp.Or(config.Interval, time.Second/20), FireRate: cmp.Or(config.FireRate, config.Dialect.FireRate)}
	g.Plan = session.NewPlan(config.Dialect, g.interval, config.Epoch)
	g.Target = config.Target
	g.Space = mover.NewSpace(mover.Config{Wire: g.Wire, Interval: g.interval, Crowd: config.Crowd})
	g.rules = replica.NewRules(replica.Rules{Wire: g.Wire, Mode: config.Mode, Level: config.Level, MaxPlayers: cmp.Or(config.MaxPlayers, 24), NoProjectiles: config.NoProjectiles})
	g.Sends.Hit, g.Sends.Flag = g.Sendable(proto.MsgHit), g.Sendable(proto.MsgFlag)
	g.Sends.Lobby, g.Sends.Fire = g.Sendable(proto.MsgLobby), g.Sendable(proto.MsgFire)
	return g, nil
}

// Interval returns the time between a player's ticks.
func (g *Group) Interval() time.Duration { return g.interval }

// Options is what sets one player apart. Every field is optional.
type Options struct {
	session.Options
	// Skim lets the entities wait for their positions until someone looks at them. Those that callbacks get may then be behind.
	Skim      bool
	Brain     Brain
	Callbacks *replica.Callbacks
	Meter     meter.Meter
}

// Player is one bot. Its brain reads the World, and acts through the Body and the player's methods.
type Player struct {
	Group *Group
	*mover.Body
	mover mover.Mover
	brain Brain
	meter meter.Meter
	on    *replica.Callbacks

	// Listener is nil unless a script plays. It hears of UPDATE only while ListensToUpdates is set.
	Listener         Listener
	ListensToUpdates bool
	// UpdatedAt is when a scripted player last got an UPDATE.
	UpdatedAt time.Duration
	// paused keeps a player that has joined from moving and reporting.
	paused            bool
	started, skims    bool
	tickedAt, thinkAt time.Duration
	actions           []action

	World   replica.Replica
	Session session.Session
}

var noCallbacks replica.Callbacks

// NewPlayer returns a player that starts to join at its first tick.
func (g *Group) NewPlayer(transport conn.Transport, options Options) *Player {
	p := new(Player)
	p.open(g, new(mover.Memory), transport, options)
	return p
}

// Memory is room for a player and its mover, so that a swarm can keep them beside the rest of its bot.
type Memory struct {
	player Player
	mover  mover.Memory
}

// NewPlayerIn is NewPlayer in the given memory.
func (g *Group) NewPlayerIn(memory *Memory, transport conn.Transport, options Options) *Player {
	memory.player.open(g, &memory.mover, transport, options)
	return &memory.player
}

func (p *Player) open(g *Group, memory *mover.Memory, transport conn.Transport, options Options) {
	*p = Player{Group: g, brain: options.Brain, meter: cmp.Or(options.Meter, meter.None), on: cmp.Or(options.Callbacks, &noCallbacks), skims: options.Skim}
	team, chosen := g.teamOf(options.Values["team"], options.Index)
	if chosen { // as a plain value it would also stand in FLAG, where the team is the flag's
		options.Values = maps.Clone(options.Values)
		delete(options.Values, "team")
	}
	p.Session.Open(g.Plan, p, transport, options.Options)
	p.mover, p.Body = g.Space.New(memory, options.Index, &p.Session, p.meter)
	p.World = replica.New(g.rules, p.Session.Conn.Reliable, p.mover, p.Body, p.on, p.meter)
	p.World.ID, p.World.Team = p.Session.ID, team
	p.placeFreely()
}

// teamOf returns the team that a text names, in a game of flags. Otherwise players take turns.
func (g *Group) teamOf(text string, index int) (_ proto.Team, chosen bool) {
	for team := range proto.NoTeam {
		if g.Sends.Flag != nil && (strings.EqualFold(text, team.String()) || text == strconv.Itoa(int(team))) {
			return team, true
		}
	}
	return proto.Team(index & 1), false
}

// placeFreely gives the player a level and a place, for a server that will tell it neither.
func (p *Player) placeFreely() {
	if rules := p.Group.rules; !p.Bounded && rules.Mode != proto.Relay {
		p.Level = rules.Level
		if p.Level == nil && p.Group.Sends.Flag != nil {
			p.Level = level.Default(rules.Mode)
		}
	}
	at := p.Anywhere()
	if start, given := p.Group.Wire.Start(); given {
		at = p.Confine(start)
	} else if p.Level != nil {
		at, _ = p.Level.Advance(at, at, 1)
		for _, spawn := range p.Level.Spawns {
			if spawn.Team == p.World.Team {
				at = spawn.At
			}
		}
	}
	p.Place(at)
}

// ID returns what other players' meters know this one by. It is final once the player has joined.
func (p *Player) ID() int64 {
	if p.Marked() {
		return p.Mark
	}
	return p.Session.ID
}

// InputEnabled reports whether the player can move and act.
func (p *Player) InputEnabled() bool {
	return p.Session.State == session.Joined && p.World.AllowsInput()
}

// Anchored reports whether the player's position is where the server will have it.
func (p *Player) Anchored() bool { return p.mover.Anchored() }
