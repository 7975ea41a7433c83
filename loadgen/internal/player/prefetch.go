package player

import (
	"time"

	"github.com/scrimwire/scrimwire/codec/prefetch"
)

// Prefetch asks the processor for the player's memory, and changes nothing. A loop over
// thousands of players is quicker if it calls this a few players ahead of its work, and
// then, a little less far ahead, [Player.PrefetchReceive] or [Player.PrefetchTick].
func (p *Player) Prefetch() {
	if p != nil {
		prefetch.Fields(&p.Group, &p.World.Score)
		prefetch.Fields(&p.Session, &p.Session.ID)
	}
}

// PrefetchReceive asks for the rest of what [Player.Receive] will need.
func (p *Player) PrefetchReceive() {
	p.Session.Conn.Prefetch()
	p.Body.Prefetch(false)
	p.World.PrefetchArrival()
}

// PrefetchTick asks for the rest of what [Player.Tick] will need.
func (p *Player) PrefetchTick(now time.Duration) {
	p.Session.Prefetch(now)
	p.Body.Prefetch(true)
	if now >= p.thinkAt {
		p.World.PrefetchThought()
		prefetch.Behind(p.brain)
	}
}
