package shard

import (
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/scrimwire/scrimwire/loadgen/internal/ai"
	"github.com/scrimwire/scrimwire/loadgen/internal/player"
	"github.com/scrimwire/scrimwire/loadgen/session"
)

const (
	// rejoinAfter is the wait before a bot replaces one that the server has lost.
	rejoinAfter = time.Second
	// identities is how many bots there can be before names and uids come round again.
	identities = 9_000_000
)

// place is one index of the swarm, which one bot after another fills.
type place struct {
	bot        *bot // nil once its bot has failed, or was sent away
	generation int32
	joined     bool
}

// resize moves toward the target, from the highest index. Spare bots leave at their first tick from leaveAt.
func (s *Shard) resize(target int, leaveAt time.Duration) {
	for ; s.taken > target; s.taken-- {
		if p := &s.places[s.taken-1]; p.bot != nil {
			p.bot.leaveAt, p.bot = min(p.bot.leaveAt, leaveAt), nil
		}
	}
	for n := 0; s.taken < target && n < workAtOnce; n++ {
		if s.taken == len(s.places) {
			s.places = append(s.places, place{})
		}
		s.fill(s.taken, s.now)
		s.taken++
	}
}

// fill puts a new bot in a place, to start at its first tick from the given time.
func (s *Shard) fill(nth int, startAt time.Duration) *bot {
	job, p, index := s.job, &s.places[nth], s.share.Index(nth)
	// A new name and uid, for the server may still have the old.
	identity := index + int(p.generation)%max(identities/job.Peak, 1)*job.Peak
	random := rand.New(rand.NewPCG(job.Seed, uint64(p.generation)<<32|uint64(index)))
	role := job.roleOf(index)
	// One allocation keeps a bot on one or two pages. In a virtual machine, finding a page costs more than reading it.
	memory := new(struct {
		bot    bot
		player player.Memory
	})
	b := &memory.bot
	*b = bot{shard: s, nth: nth, wheel: &s.wheels[role], salt: random.Uint64(), startAt: startAt, leaveAt: never}
	if job.Lifetime > 0 {
		b.lifetime = 1 + time.Duration(random.ExpFloat64()*float64(job.Lifetime))
	}
	options := player.Options{Options: session.Options{Index: identity, Seed: random.Uint64(), Plain: job.Plain, Values: job.Data.Values(index)}, Skim: true, Meter: b}
	options.Brain, _ = ai.New(job.Roles[role].Behaviour) // New has checked the name
	if job.RoomSize > 0 {
		b.room = index / job.RoomSize
		options.Room = "room" + strconv.Itoa(b.room+1)
	}
	b.player = s.groups[role].NewPlayerIn(&memory.player, b, options)
	// Until a server has shown that it sends updates, its silence may only mean that the bot is alone.
	b.player.Session.Patient = job.pollInterval() == 0
	if job.Trace != nil && *job.Trace == index {
		s.follow(b, index)
	}
	if job.Roles[role].Script != nil {
		s.attachScript(b, role, index, options.Seed)
	}
	b.wheel.add(b, phaseOf(index))
	p.bot = b
	p.generation++
	s.joining++
	s.living++
	return b
}

// forget frees what a bot has, once it has left.
func (s *Shard) forget(b *bot) {
	b.releaseLinks()
	b.stage = closed
	s.living--
}

// vacate takes a bot out of its place, and reports whether the plan still wants that filled.
func (s *Shard) vacate(b *bot) bool {
	p := &s.places[b.nth]
	if p.bot != b {
		return false
	}
	p.bot = nil
	return true
}
