// Package loadgen runs a swarm of bots against a game server, and reports what players would feel.
//
// Three rules keep the figures true. Time runs from when a send was due, so a slow swarm can't make a
// server look fast. What can't be measured is absent, never 0. And the swarm checks its own health
// each second, so that the server isn't blamed for the swarm's faults.
package loadgen

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/dial"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/codec/transport/udp"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/loadgen/internal/ai"
	"github.com/scrimwire/scrimwire/loadgen/internal/plan"
	"github.com/scrimwire/scrimwire/loadgen/internal/rule"
	"github.com/scrimwire/scrimwire/loadgen/internal/shard"
	"github.com/scrimwire/scrimwire/sim/level"
)

// The defaults of a run. A [Config] takes them where it has zero, but for Ramp, whose zero starts
// every bot at once.
const (
	DefaultBots     = 100
	DefaultRamp     = 2 * time.Second
	DefaultDuration = 15 * time.Second
	DefaultRate     = 20
)

const (
	maxBots          = 1_000_000
	minRate, maxRate = 0.2, 1000
	maxTime          = 30 * 24 * time.Hour
	maxDelay         = 5 * time.Second
	maxStages        = 1000
	maxRoles         = 32
	// maxChurn is in swarms a minute: a bot lives a second.
	maxChurn = 60
)

// Sockets is how bots reach the network.
type Sockets string

// The kinds of socket.
const (
	// AutoSockets is SharedSockets where that works, and else PerBotSockets.
	AutoSockets Sockets = "auto"
	// PerBotSockets gives each bot a socket.
	PerBotSockets Sockets = "per-bot"
	// SharedSockets lets one socket speak as many 127.x addresses, which is cheaper. It needs Linux
	// and a target on IPv4 loopback.
	SharedSockets Sockets = "shared"
)

// Stage takes the swarm from the number of bots before it to Bots, evenly over Duration.
type Stage struct {
	Bots     int
	Duration time.Duration
}

// Role is a part of the swarm that plays in one way.
type Role struct {
	// Behaviour is one of [ai.Names].
	Behaviour string
	// Weight is the role's size beside the others'.
	Weight float64
	// Rate is the role's updates a second; 0 takes the Config's.
	Rate float64
	// Script is what the role's bots run; nil takes the Config's. Behaviour is then how they play where it names none.
	Script *Script
}

// Config describes a run. Only Target is needed.
type Config struct {
	// Target is the server, as "host:port". The port may be left to the dialect.
	// For WebSocket and Socket.IO it may be a URL, such as "wss://host/game".
	Target string
	// Authorities is a PEM file of the certificates that TLS trusts, in place of the system's.
	Authorities yamlfile.File
	// Dialect is the wire format; nil is the built-in "scrimwire".
	Dialect *codec.Dialect
	// Mode is the game that the server runs, and Level its level. By default the bots tell the
	// mode from what the server says, and take that mode's built-in level.
	Mode  proto.Mode
	Level *level.Level

	// Bots start evenly over Ramp, and then all play for Duration.
	Bots           int
	Ramp, Duration time.Duration
	// Stages give the run another shape. Where they are not zero, Bots then scales the stages to
	// that peak, Ramp times each stage that changes the number, and Duration each that holds the peak.
	Stages []Stage
	// Rate is each bot's updates a second.
	Rate float64
	// Mix divides the bots among behaviours; by default all play the server's game.
	Mix []Role
	// Script says what the bots do, in place of the dialect's handshake. It may be nil.
	Script *Script
	// Allow lists where a script may go beside the target's host: addresses, networks or names, each with or without a port.
	Allow []string
	// FireRate is how many shots a second built-in bots fire; nil leaves that to the dialect.
	FireRate *float64
	// Churn is the share of the bots that leave each minute, each replaced by a new one.
	Churn float64
	// RoomSize makes the bots name rooms of that size. It is also the size of a script's parties.
	RoomSize int
	// Plain has bots send one message a datagram, where the dialect offers that choice.
	Plain bool
	// Data is a CSV whose header names fields of the dialect, with a row for each bot.
	Data yamlfile.File
	// Seed fixes the bots' choices and the network's faults; 0 picks one, which the report gives.
	Seed uint64

	// OnePort ignores the ports that the dialect names for its handshake and its clients, for a stand-in that has none of them.
	OnePort bool
	Sockets Sockets
	// Sources are local addresses for per-bot sockets to take in turn, each with its own ports.
	Sources []netip.Addr
	// Loss (a share of 1), Delay and Jitter (up to that much more or less) apply each way. A stream has no loss.
	Loss          float64
	Delay, Jitter time.Duration

	// Thresholds are rules such as "propagation.p99 < 150ms". Each replaces the default rule on its figure, if there is one.
	Thresholds []string
	// FindLimit adds bots in steps of a quarter, from FirstStep (by default 10 or fewer) up to Bots,
	// in whole rooms, until a threshold fails. Ramp and Duration apply to each step.
	// With no Duration, a step ends as soon as its result is clear.
	FindLimit bool
	FirstStep int
	// Baseline is an earlier report, of a run that passed. A figure that is worse by more than Tolerance (a share of 1)
	// and by more than the runs' own variation fails the run. So does a lighter load than the baseline's.
	Baseline  *Report
	Tolerance float64

	// ServerPID, if it isn't 0, is the server's process on this machine, which is sampled each second. It needs Linux.
	ServerPID int
	// ServerMetrics is the URL of the server's Prometheus metrics. ServerSeries chooses series of them, such
	// as `queue_length{room="1"}`, beside those that Thresholds name.
	ServerMetrics string
	ServerSeries  []string

	// Cluster, if it isn't nil, runs the bots on workers.
	Cluster *Cluster

	// Progress is called for each second, and Notice for what a person should know at once. Both
	// are called one at a time, before Run returns, and may be nil.
	Progress func(Progress)
	Notice   func(text string)
	// Snapshots gives each Progress a [Snapshot].
	Snapshots bool
	// Trace, if it isn't nil, is called in the same way with each line of the conversation of the bot whose index is TraceBot.
	Trace    func(line string)
	TraceBot int
	// Tap is called from several goroutines with each datagram sent or received, and must not keep it.
	Tap func(at time.Time, src, dst netip.AddrPort, payload []byte)
	// StreamTap is the same for connections over TCP. It gets their bytes without TLS.
	StreamTap StreamTap
}

// StreamTap is told of each connection over TCP: its start, its bytes in order, and each side's end.
// A capture.Recorder is one, and shows its methods: OpenStream, RecordStream and CloseStream.
type StreamTap = shard.StreamTap

// Check returns the first mistake in c that shows without a look at the machine or the network.
// [Run] checks too.
func (c *Config) Check() error {
	problems := []error{
		within("bots", c.Bots, 0, maxBots), within("the first step", c.FirstStep, 0, maxBots),
		within("room size", c.RoomSize, 0, maxBots), checkRate(c.Rate),
		within("ramp", c.Ramp, 0, maxTime), within("duration", c.Duration, 0, maxTime),
		within("delay", c.Delay, 0, maxDelay), within("jitter", c.Jitter, 0, maxDelay),
		within("loss, in percent,", c.Loss*100, 0, 100), within("churn, in percent,", c.Churn*100, 0, maxChurn*100),
		within("tolerance, in percent,", c.Tolerance*100, 0, 1e6),
		within("the number of stages", len(c.Stages), 0, maxStages), within("the number of roles", len(c.Mix), 0, maxRoles),
	}
	problems = append(problems, checkAllow(c.Allow))
	if c.FireRate != nil {
		problems = append(problems, within("the fire rate", *c.FireRate, 0, codec.MaxFireRate))
	}
	for _, stage := range c.Stages {
		problems = append(problems, within("a stage's bots", stage.Bots, 0, maxBots), within("a stage's duration", stage.Duration, 0, maxTime))
	}
	for _, role := range c.Mix {
		_, err := ai.New(role.Behaviour)
		problems = append(problems, err, within("a role's weight", role.Weight, 1e-6, 1e9), checkRate(role.Rate))
	}
	for _, text := range c.Thresholds {
		r, err := rule.Parse(text)
		if err == nil && c.Dialect != nil {
			err = r.Fits(c.Dialect)
		}
		problems = append(problems, err)
	}
	if c.Mode != "" {
		_, err := proto.ParseMode(string(c.Mode))
		problems = append(problems, err)
	}
	target, badTarget := dial.Parse(c.Target, c.Dialect)
	if err := cmp.Or(append(problems, badTarget, c.checkStreams(), c.checkServer())...); err != nil {
		return err
	}
	addr, _ := netip.ParseAddr(target.Host) // a name is looked up later
	switch shape := c.plan(); {
	case c.Sockets == SharedSockets && addr.IsValid() && !addr.IsUnspecified() && !udp.CanShare(netip.AddrPortFrom(addr, 0)):
		return fmt.Errorf("shared sockets need Linux and a target in 127.0.0.0/8, not %s; use per-bot sockets", addr)
	case c.Sockets != "" && c.Sockets != AutoSockets && c.Sockets != PerBotSockets && c.Sockets != SharedSockets:
		return fmt.Errorf("sockets must be auto, per-bot or shared, not %q", c.Sockets)
	case c.Sockets == SharedSockets && len(c.Sources) > 0:
		return errors.New("source addresses need per-bot sockets")
	case shape.Peak() == 0 || shape.Last().At == 0:
		return errors.New("the stages never run a bot")
	case c.Trace != nil && (c.TraceBot < 0 || c.TraceBot >= shape.Peak()):
		return fmt.Errorf("there is no bot %d to trace; they are numbered from 0 to %d", c.TraceBot, shape.Peak()-1)
	case c.Script != nil && len(c.Mix) > 0 && !slices.ContainsFunc(c.Mix, func(r Role) bool { return r.Script == nil }):
		return fmt.Errorf("no bot would run %s, for each role of the mix has a script of its own", c.Script.Name())
	case c.FindLimit && c.Churn > 0:
		return errors.New("finding the limit only ever adds bots, so it can't have churn")
	case c.FindLimit && c.FirstStep > shape.Peak():
		return fmt.Errorf("the first step, of %d bots, is above the ceiling of %d", c.FirstStep, shape.Peak())
	}
	return c.Cluster.check(c, c.plan().Peak())
}

func within[T int | float64 | time.Duration](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", name, low, high, value)
}

func checkRate(rate float64) error {
	if rate == 0 {
		return nil
	}
	return within("rate, in updates a second,", rate, minRate, maxRate)
}

// checkStreams returns the first setting that does not fit the dialect's transport.
func (c *Config) checkStreams() error {
	if _, err := dial.ParseAuthorities(c.Authorities.Text); err != nil {
		return fmt.Errorf("%s: %w", cmp.Or(c.Authorities.Name, "the authorities"), err)
	}
	if c.Dialect == nil || c.Dialect.HasDatagrams() {
		return nil
	}
	switch name := c.Dialect.Connections[0].Name; {
	case c.Loss > 0:
		return fmt.Errorf("loss can't be applied over %s: TCP sends lost packets again, which only the kernel can do; "+
			`use a delay and jitter, or lose packets with "tc qdisc add dev lo root netem loss 2%%"`, name)
	case c.Sockets == SharedSockets:
		return fmt.Errorf("shared sockets are for UDP; over %s each bot has a connection of its own", name)
	}
	return nil
}

// plan returns the number of bots over time.
func (c *Config) plan() plan.Plan {
	var shape, p plan.Plan
	if len(c.Stages) == 0 {
		bots := cmp.Or(c.Bots, DefaultBots)
		return p.Then(bots, c.Ramp).Then(bots, cmp.Or(c.Duration, DefaultDuration))
	}
	for _, stage := range c.Stages {
		shape = shape.Then(stage.Bots, stage.Duration)
	}
	peak, before, held := shape.Peak(), 0, false
	for i, stage := range c.Stages {
		holdsPeak := stage.Bots == before && before == peak
		held = held || holdsPeak
		if holdsPeak {
			stage.Duration = cmp.Or(c.Duration, stage.Duration)
		} else if stage.Bots != before {
			stage.Duration = cmp.Or(c.Ramp, stage.Duration)
		}
		before = stage.Bots
		if c.Bots > 0 && peak > 0 {
			stage.Bots = (stage.Bots*c.Bots + peak - 1) / peak
		}
		p = p.Then(stage.Bots, stage.Duration)
		// Stages that only touch their peak get a hold there if one is asked for.
		if leaves := i+1 == len(c.Stages) || c.Stages[i+1].Bots != peak; before == peak && leaves && !held && c.Duration > 0 {
			p, held = p.Then(stage.Bots, c.Duration), true
		}
	}
	return p
}
