package analysis

import (
	"fmt"
	"time"

	"github.com/scrimwire/scrimwire/codec"
)

const (
	// A jump is a move of over jumpMetres plus jumpSpeed metres a second, and of jumpFactor times the move before it.
	jumpMetres = 5.0
	jumpSpeed  = 30.0
	jumpFactor = 5
	// spawnGrace is how long after a SPAWN reports from the old place and the new may mix.
	spawnGrace = 4 * time.Second

	// relayWithin is how soon a server that has no tick passes an update on.
	relayWithin = 2 * time.Millisecond
	// forgetWatched is how long others may be heard of before the watched player is taken to be gone.
	forgetWatched = 2 * time.Second
)

// updates follows the UPDATEs that one end sends.
type updates struct {
	// One player is watched, since a tick may take many datagrams: the client's own if the server tells of it.
	watched     string
	watchedLast time.Duration
	watching    bool
	own         bool
	gap         timing
	usual       timing // the gaps that were no stalls
	path        path   // of the watched player, from the server

	last      time.Duration // of an UPDATE of anyone
	lastPlace place
	repeats   bool // it has said the same position twice running, so it sends when standing too
}

// watch returns the time since the watched player's last update, if m is the next.
func (u *updates) watch(m message, subject []byte, own bool) (gap time.Duration, ok bool) {
	subject, gap = subject[:min(len(subject), maxTextBytes)], m.Elapsed-u.watchedLast
	switch {
	case u.watching && u.watched == string(subject):
		ok = gap > 0
		if ok {
			u.gap.add(gap)
		}
		if ok && !u.isStall(gap, minServerStall, stallFactor) {
			u.usual.add(gap)
		}
	case !u.watching, own && !u.own, u.last-u.watchedLast > forgetWatched:
		u.watched, u.own, u.watching, u.path = string(subject), own, true, path{}
	default:
		return 0, false
	}
	u.watchedLast = m.Elapsed
	return gap, ok
}

func (a *Analyser) serverUpdate(c *client, p *player, subject []byte, m message) {
	u := &c.sides[codec.FromServer].updates
	// A relay has nothing to say while nobody moves.
	if a.serverStalled(c, m.Elapsed) && (!a.ticks.relays() || c.sides[codec.FromClient].updates.repeats && u.own) &&
		(u.own || u.watched == string(subject) || len(subject) == 0) {
		a.stall(c, codec.FromServer, place{m.Frame, a.packet}, m.Elapsed-u.last, "until frame "+fmt.Sprint(m.Frame))
		a.notePause(pause{u.last, m.Elapsed})
	}
	own := p != nil && p.owner == c
	if gap, ok := u.watch(m, subject, own); ok {
		a.ticks.add(gap)
		if p == nil || p.path.total == 0 { // or the same fault would count twice
			a.checkPath(c, &u.path, m)
		}
		if p != nil && p.moves > 0 {
			a.ticks.compared++
			if m.Elapsed-p.when <= relayWithin {
				a.ticks.prompt++
			}
		}
	}
	u.last, u.lastPlace = m.Elapsed, a.remember(m)
	if own {
		p.serverPosition, p.hasServerPosition = m.Position()
	}
}

func (a *Analyser) clientUpdate(c *client, p *player, m message) {
	if len(m.Subject()) == 0 {
		if c.own == nil {
			c.own = &player{owner: c}
		}
		p = c.own
	}
	if p == nil {
		return
	}
	if !c.joined {
		c.joined = true
		a.addEvent(c, m, "join", func() string { return joinText(c) })
	}
	u := &c.sides[codec.FromClient].updates
	at, placed := m.Position()
	delta := at.Dist(p.at)
	// A client that sends only when it moves is silent while it stands, and then goes on from where it was.
	if u.isStall(m.Elapsed-u.last, minClientStall, stallFactor) && (u.repeats || delta > 2*p.delta) {
		a.stall(c, codec.FromClient, place{m.Frame, a.packet}, m.Elapsed-u.last, "until frame "+fmt.Sprint(m.Frame))
	}
	u.watch(m, m.Subject(), true)
	u.last, u.lastPlace, u.repeats = m.Elapsed, place{frame: m.Frame}, u.repeats || p.moves > 0 && delta == 0

	if elapsed := max(m.Elapsed-p.when, 0); placed && p.moves > 0 &&
		delta > jumpMetres+jumpSpeed*elapsed.Seconds() && delta > jumpFactor*p.delta && !a.toldToMove(c, p, m) {
		a.raise(positionJump, c, m, func() string {
			return fmt.Sprintf("%.1f m in %v, from (%.1f, %.1f, %.1f) to (%.1f, %.1f, %.1f) in metres, with no SPAWN before it",
				delta, elapsed.Round(time.Millisecond), p.at.X, p.at.Y, p.at.Z, at.X, at.Y, at.Z)
		})
	}
	if p.moves > 0 {
		p.delta = delta
	}
	p.at, p.when = at, m.Elapsed
	p.moves++
	a.noteCommas(p, m)
	a.checkPath(c, &p.path, m)
}

// toldToMove reports whether the server put the player where it now says it is, by a spawn or a correction.
func (a *Analyser) toldToMove(c *client, p *player, m message) bool {
	at, _ := m.Position()
	if !c.sawJoin && p.moves == 1 && c.sides[codec.FromServer].updates.watching {
		return true // it may have been told just before the capture began
	}
	return c.hasSpawn && m.Elapsed-c.spawned < spawnGrace || p.hasServerPosition && at.Dist(p.serverPosition) < jumpMetres && !a.ticks.relays()
}
