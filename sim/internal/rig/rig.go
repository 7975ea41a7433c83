// Package rig wires the server's core to bots over a network in memory, on fake
// time. The benchmarks time it, and the tests play whole matches on it from a seed.
package rig

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel/server"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/bot"
	"github.com/scrimwire/scrimwire/sim/internal/authority"
	"github.com/scrimwire/scrimwire/sim/internal/game"
	"github.com/scrimwire/scrimwire/sim/internal/host"
	"github.com/scrimwire/scrimwire/sim/internal/relay"
	"github.com/scrimwire/scrimwire/sim/level"
)

// Config describes a rig. Only Mode is needed.
type Config struct {
	Mode      proto.Mode
	Level     *level.Level
	MatchSize int
	Interval  time.Duration
	Seed      uint64
	Network   Network
	Hooks     host.Hooks
}

// Rig is a server, its bots and the network between them.
type Rig struct {
	Host   *host.Host
	Worker *host.Worker
	Nodes  []*Node
	Now    time.Duration
	// Up and Down are the two directions of the network.
	Up, Down Path

	config  Config
	dialect *codec.Dialect
	groups  map[time.Duration]*bot.Group
	random  *rand.Rand
	senders []netip.AddrPort
}

// Node is an address on the network, and the bot that runs there.
type Node struct {
	Client *bot.Client
	Addr   netip.AddrPort
	// CutUntil is when an outage ends: until then nothing gets through, either way.
	CutUntil time.Duration

	index      int
	every, due time.Duration
	send       func([]byte)
}

// New returns a rig with no bots.
func New(config Config) (*Rig, error) {
	dialect, err := codec.Load("scrimwire")
	if err != nil {
		return nil, err
	}
	config.Interval = cmp.Or(config.Interval, 50*time.Millisecond)
	config.MatchSize = cmp.Or(config.MatchSize, 10)
	config.Level = cmp.Or(config.Level, level.Default(config.Mode))
	if config.Level != nil {
		if err := config.Level.Supports(config.Mode); err != nil {
			return nil, err
		}
	}
	r := &Rig{config: config, dialect: dialect, groups: map[time.Duration]*bot.Group{}, random: rand.New(rand.NewPCG(config.Seed, 1))}
	r.Up, r.Down = Path{Network: config.Network, rig: r}, Path{Network: config.Network, rig: r}
	settings := host.Config{
		Wire:     proto.Bind(dialect),
		Interval: config.Interval, MatchSize: config.MatchSize, MaxPlayers: 1 << 20, Hooks: config.Hooks,
	}
	settings.Mode = relay.Mode(settings.Wire)
	if config.Mode != proto.Relay {
		settings.Mode = authority.Mode(game.Rules{Mode: config.Mode, Level: config.Level, MinPlayers: min(2, config.MatchSize), LobbyTime: 3 * time.Second})
	}
	binary.LittleEndian.PutUint64(settings.Seed[:], config.Seed)
	r.Host, err = host.New(settings)
	if err != nil {
		return nil, err
	}
	r.Worker = r.Host.NewWorker(&r.Down)
	return r, nil
}

// Add adds a bot that reports every so often, or at the tick rate if that is 0.
// Without a behaviour in options it plays the game.
func (r *Rig) Add(options bot.Options, every time.Duration) (*Node, error) {
	s := &Node{index: len(r.Nodes), every: cmp.Or(every, r.config.Interval), due: r.Now}
	s.Addr = addressOf(s.index)
	s.send = func(datagram []byte) { r.Up.post(s.index, datagram) }
	r.Nodes = append(r.Nodes, s)
	return s, r.Restart(s, options)
}

// Restart puts a new client on a node, as when a game is killed and started again on the same port.
func (r *Rig) Restart(s *Node, options bot.Options) (err error) {
	group := r.groups[s.every]
	if group == nil {
		group, err = bot.NewGroup(bot.Config{Dialect: r.dialect, Level: r.config.Level, Interval: s.every})
		if err != nil {
			return err
		}
		r.groups[s.every] = group
	}
	if options.Behaviour == nil {
		options.Behaviour, err = bot.NewBehaviour("auto")
		if err != nil {
			return err
		}
	}
	options.Index, options.Seed = s.index, r.random.Uint64()
	s.Client = group.NewClient(options)
	return nil
}

// Run lets some time pass, an increment at a time.
func (r *Rig) Run(length, increment time.Duration) {
	for end := r.Now + length; r.Now < end; {
		r.Now += increment
		r.PlayBots()
		r.Receive()
		r.Tick()
	}
}

// CountMessages adds to a count each message that either side sends from now on, apart from a channel's headers.
func (r *Rig) CountMessages(count *int) {
	counter := func(s *codec.Scanner) func(*Node, []byte) {
		return func(_ *Node, datagram []byte) {
			for s.Reset(datagram); s.Next(); {
				if record := s.Record(); record != nil && !record.Template.Message.Header {
					*count++
				}
			}
		}
	}
	r.Up.Posted, r.Down.Posted = counter(r.dialect.NewScanner(codec.FromClient)), counter(r.dialect.NewScanner(codec.FromServer))
}

// PlayBots gives the bots what has reached them, and ticks those that are due.
func (r *Rig) PlayBots() {
	r.Down.deliver(func([]posting) {}, func(s *Node, datagram []byte) { s.Client.Receive(r.Now, datagram, s.send) })
	for _, s := range r.Nodes {
		if r.Now >= s.due {
			s.due = max(s.due+s.every, r.Now+s.every/2)
			s.Client.Tick(r.Now, s.send)
		}
	}
}

// Receive gives the server what has reached it.
func (r *Rig) Receive() {
	r.Up.deliver(r.prefetch, func(s *Node, datagram []byte) { r.Worker.Receive(r.Now, server.Route{Peer: s.Addr}, datagram) })
}

// prefetch tells the server of a batch, as its event loop does.
func (r *Rig) prefetch(batch []posting) {
	r.senders = r.senders[:0]
	for _, posting := range batch {
		r.senders = append(r.senders, addressOf(int(posting.node)))
	}
	r.Worker.PrefetchPeers(r.senders)
}

func addressOf(node int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, byte(node >> 16), byte(node >> 8), byte(node)}), 50000)
}

// Tick ticks the matches that are due.
func (r *Rig) Tick() {
	for next := r.Now; next <= r.Now; {
		next = r.Worker.Tick(r.Now)
	}
}
