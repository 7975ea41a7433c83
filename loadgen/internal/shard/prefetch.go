package shard

import (
	"github.com/scrimwire/scrimwire/codec/prefetch"
	"github.com/scrimwire/scrimwire/codec/transport"
)

// A shard works on one bot while the processor fetches those that come after it. A bot's memory
// is three pointers deep, so it is asked for in three stages, each lead bots ahead of the next.
const lead = 2

// lookahead is the bots whose memory is asked for during the work on one. Any may be nil.
//
// A processor keeps only so many requests under way. So they are made in parts: one before
// the work, and the others during it, from the bot's own meter and transport.
type lookahead struct {
	far, middle, near *bot
	ticking           bool
	partsLeft         int
}

// beginPrefetch makes up for the parts that the last bot's work did not ask for, and asks for the first of the next.
func (s *Shard) beginPrefetch(far, middle, near *bot, ticking bool) {
	a := &s.ahead
	for a.partsLeft > 0 {
		s.prefetchPart()
	}
	a.far, a.middle, a.near, a.ticking, a.partsLeft = far, middle, near, ticking, 2
	if far != nil {
		prefetch.Fields(&far.shard, &far.watcher)
		far.watcher.Prefetch()
	}
	if !ticking {
		s.prefetchPart()
	} else if middle != nil {
		middle.watcher.PrefetchOwn()
	}
}

func (s *Shard) prefetchPart() {
	a := &s.ahead
	switch a.partsLeft {
	case 2:
		if b := a.near; b != nil && b.player != nil && a.ticking {
			b.player.PrefetchTick(s.due)
			b.script.PrefetchTurn(s.due)
			b.watcher.PrefetchReview(s.now)
		} else if b != nil && b.player != nil {
			b.player.PrefetchReceive()
		}
	case 1:
		if b := a.middle; b != nil && b.player != nil {
			b.player.Prefetch()
			b.script.Prefetch()
			if !a.ticking {
				b.watcher.PrefetchWatched()
			}
		}
		if a.near != nil && !a.ticking {
			a.near.watcher.PrefetchWaypoints()
		}
	default:
		return
	}
	a.partsLeft--
}

// receive gives each reply to its bot.
func (s *Shard) receive(replies []transport.Arrival) {
	s.arrivers = s.arrivers[:0]
	for i := range replies {
		s.arrivers = append(s.arrivers, s.byEndpoint[replies[i].Endpoint])
	}
	for i := -3 * lead; i < len(replies); i++ {
		s.beginPrefetch(firstOf(s.arrivers, i+3*lead), firstOf(s.arrivers, i+2*lead), firstOf(s.arrivers, i+lead), false)
		if i >= 0 {
			s.wire.arrive(s.byEndpoint[replies[i].Endpoint], &replies[i])
		}
	}
}

// prefetchTicks begins the stages for the bots that follow the wheel's next one. At the start of a
// slot it first makes up for those that had no bot before them.
func (s *Shard) prefetchTicks(w *wheel) {
	bots, first := w.slots[w.slot], w.done
	if first == 0 {
		first = -3 * lead
	}
	for i := first; i <= w.done; i++ {
		s.beginPrefetch(firstOf(bots, i+3*lead), firstOf(bots, i+2*lead), firstOf(bots, i+lead), true)
	}
}

// firstOf returns the bot at a place, or nil if there is none or it is also at the place before.
func firstOf(bots []*bot, i int) *bot {
	if uint(i) >= uint(len(bots)) || i > 0 && bots[i] == bots[i-1] {
		return nil
	}
	return bots[i]
}
