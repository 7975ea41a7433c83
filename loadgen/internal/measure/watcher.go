package measure

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec/proto"
)

const (
	// pairsPerWatcher is how many others each bot watches.
	pairsPerWatcher = 3
	// outOfSight ends a pair: this long of hearing of others, and not of the one watched, beyond the [UsualWait].
	outOfSight = 2 * time.Second
	// overdue is the age from which a move that is still pending when its pair ends was missed. A younger one may be on its way.
	overdue = 1500 * time.Millisecond
	// A server rejected the moves that it skipped, if it skipped minSkipped or more after it had repeated
	// the position before them minRepeats times. One that is only slow, or loses a datagram, doesn't do both.
	minSkipped, minRepeats = 4, 3
	// minPrompt is how many prompt updates in a row show that they come faster than the slowest bots report.
	minPrompt = 8
	// listenFor is how long a bot must play before it means anything that it has heard of nobody.
	listenFor = time.Second
	// ReviewEvery is how often a watcher looks for moves past the horizon and pairs that have ended.
	ReviewEvery = 250 * time.Millisecond
)

// Watcher measures propagation and gap for one bot: it keeps the trail of the bot's own moves, and
// follows the trails of a few others.
//
// Which others must not depend on the order of the server's updates, since the first in a fan-out
// is the fastest. So each watcher ranks all identities by a hash of its own, and keeps the lowest
// that it hears of. One comparison then dismisses most updates.
type Watcher struct {
	recorder *Recorder // nil before Start and after Stop
	self     Identity
	salt     uint64
	maxRank  uint64 // identities that rank above this are ignored

	heardAt   time.Duration // of any other player
	heardSlot int64         // in which its silence begins: that of heardAt, or one after its usual wait
	// listened is a clock that runs only while others are heard of, so silence ends no pair.
	listened time.Duration
	reviewAt time.Duration
	window   window

	precision float32
	// Moves is how the bots' moves show. Set it after Start.
	Moves     Moves
	outranked bool // someone ranks below the last pair, which ends at its next sighting
	// These say which of Listening, HeardAnyone and HeardBot the bot has been counted in.
	listening, heardAnyone, heardBot bool
	paired                           int
	pairs                            [pairsPerWatcher]pair
	own                              trail
}

// Moves is a way of telling that a bot's move has been seen.
type Moves uint8

// The ways.
const (
	Named  Moves = iota // an update names the bot, and repeats its position
	Marked              // the position itself tells whose it is, unless it is none that a bot reported
	Keyed               // an update names the bot, and shows the effect of its press
)

// pair is a watcher's place in another bot's trail.
type pair struct {
	rank  uint64 // stands for the identity: the hash is one to one
	trail *trail
	// next is the waypoint after the last one seen. Moves count from first, the head when the pair
	// began; earlier waypoints are followed too, so that one in flight isn't taken for a later one.
	next, first uint32
	seenAt      time.Duration // negative if the next sighting has no gap
	listenedAt  time.Duration
	gap         time.Duration // the last, or 0
	prompt      uint8         // gaps in a row of up to promptGap, and at most minPrompt
	repeats     int32         // sightings in a row that showed none of the pending moves
	track       *track        // nil unless moves are Keyed
}

// Start begins watching and being watched, once the bot has joined. Precision is in metres.
func (w *Watcher) Start(r *Recorder, now time.Duration, self Identity, seed uint64, interval time.Duration, precision float64) {
	*w = Watcher{
		recorder: r, self: self, salt: seed, maxRank: math.MaxUint64, heardAt: now, heardSlot: r.slot,
		precision: float32(precision),
	}
	w.own.init(interval)
	if !r.directory.add(self, &w.own) {
		r.Add(Ambiguous, 1)
	}
}

// Report notes the position in an UPDATE that was due then. It can be a move only if counts is set.
func (w *Watcher) Report(due time.Duration, x, z float64, counts bool) {
	if w.recorder != nil {
		head := w.own.head
		w.own.report(due, point{float32(x), float32(z)}, w.precision, counts)
		if w.own.head != head && counts {
			w.recorder.hearing.Activity |= Moved
		}
	}
}

// Displace notes the bot's death, respawn or correction: its pending moves will never be seen.
func (w *Watcher) Displace() {
	w.own.mu.Lock()
	defer w.own.mu.Unlock()
	w.own.cut = w.own.head
}

// See notes an update of a player.
func (w *Watcher) See(now time.Duration, id uint64, x, z float64) {
	if id == w.self.ID || w.recorder == nil {
		return
	}
	if now != w.heardAt || !w.heardAnyone {
		w.hear(now)
	}
	rank := w.rankOf(id)
	if rank > w.maxRank {
		return
	}
	for i := range w.paired {
		if w.pairs[i].rank == rank {
			w.sight(i, now, x, z)
			return
		}
	}
	w.consider(now, id, rank, x, z)
}

// SeeAll is See for each player of a snapshot.
func (w *Watcher) SeeAll(now time.Duration, players []proto.Position) {
	for len(players) > 0 {
		part := players[:min(len(players), 64)]
		players = players[len(part):]
		// Few rank low enough, and a processor can't predict which. So they are marked first, with no branch.
		// One of the first two is another player, whom See must hear of.
		marks := uint64(3) & (1<<len(part) - 1)
		for i := range part {
			_, above := bits.Sub64(w.maxRank, w.rankOf(uint64(part[i].ID)), 0)
			marks |= (above ^ 1) << (i & 63)
		}
		for ; marks != 0; marks &= marks - 1 {
			p := &part[bits.TrailingZeros64(marks)]
			w.See(now, uint64(p.ID), p.At.X, p.At.Z)
		}
	}
}

func (w *Watcher) rankOf(id uint64) uint64 {
	rank := (id ^ w.salt) * 0x9E3779B97F4A7C15
	return (rank ^ rank>>32) * 0xD6E8FEB86659FD93
}

func (w *Watcher) hear(now time.Duration) {
	w.listened += min(now-w.heardAt, StallAfter)
	r := w.recorder
	r.hearing.Activity |= Heard
	if !w.heardAnyone {
		w.countOnce(&w.listening, Listening)
		w.countOnce(&w.heardAnyone, HeardAnyone)
	}
	slot := r.slot + int64(w.usualWait()/Slot)
	if w.Moves == Keyed && w.mayAllRest() {
		slot = r.slot + int64(Horizon/Slot)
	}
	if w.paired > 0 {
		r.listen(w.heardSlot, -1)
		r.listen(slot, 1)
	}
	w.heardAt, w.heardSlot = now, slot
}

// usualWait is [UsualWait], or 0 if the watcher gets updates more often than that, as from a server that ticks.
func (w *Watcher) usualWait() time.Duration {
	wait := UsualWait(w.recorder.Period)
	if wait > 0 && slices.ContainsFunc(w.pairs[:w.paired], func(p pair) bool { return p.prompt == minPrompt }) {
		return 0
	}
	return wait
}

func (w *Watcher) countOnce(counted *bool, c Counter) {
	if !*counted {
		*counted = true
		w.recorder.Add(c, 1)
	}
}

// consider pairs with a player if it is one of ours and there is room.
func (w *Watcher) consider(now time.Duration, id, rank uint64, x, z float64) {
	t := w.recorder.directory.find(Identity{w.self.Room, id})
	if t == nil {
		return
	}
	if w.paired == pairsPerWatcher && !w.endIdlePair(now) {
		w.outranked = true
		return
	}
	t.mu.Lock()
	w.pairs[w.paired] = pair{rank: rank, trail: t, next: max(t.oldest(), t.cut), first: t.head, seenAt: now, listenedAt: w.listened}
	switch p := &w.pairs[w.paired]; {
	case w.Moves == Keyed:
		p.next, p.track = t.head, newTrack(now, x, z)
	case w.Moves == Marked && p.find(point{float32(x), float32(z)}, w.precision) == 0:
		t.mu.Unlock()
		return
	}
	if !t.watched {
		t.watched = true
		w.recorder.Add(Watched, 1)
	}
	t.mu.Unlock()
	w.countOnce(&w.heardBot, HeardBot)
	w.paired++
	if w.paired == 1 {
		w.recorder.listen(w.heardSlot, 1)
	}
	if w.paired == pairsPerWatcher {
		w.maxRank = max(w.pairs[0].rank, w.pairs[1].rank, w.pairs[2].rank)
	}
}

// endIdlePair ends the pair that ranks last if no move of it is pending, and reports whether it did. It is for slow bots.
// To wait for their sightings would take many rounds, in which all watch the same few.
func (w *Watcher) endIdlePair(now time.Duration) bool {
	last := slices.IndexFunc(w.pairs[:], func(p pair) bool { return p.rank == w.maxRank })
	if last < 0 || w.usualWait() == 0 {
		return false
	}
	p := &w.pairs[last]
	p.trail.mu.Lock()
	idle := max(p.next, p.first) >= p.trail.head
	p.trail.mu.Unlock()
	if idle {
		w.unpair(last, now)
	}
	return idle
}

// sight settles the move that was seen, and every one before it.
func (w *Watcher) sight(i int, now time.Duration, x, z float64) {
	p := &w.pairs[i]
	t := p.trail
	t.mu.Lock()
	w.catchUp(p)
	var end uint32
	shownAt := now
	if w.Moves == Keyed {
		end, shownAt = w.sightKeyed(p, now, x, z)
	} else {
		end = p.find(point{float32(x), float32(z)}, w.precision)
	}
	if end == 0 && w.Moves == Marked {
		t.mu.Unlock()
		return
	}
	var gap time.Duration
	if p.seenAt >= 0 {
		gap = now - p.seenAt
		w.recorder.Time(Gap, gap, 1)
		if gap > promptGap {
			p.prompt = 0
		} else if gap > 0 {
			p.prompt = min(p.prompt+1, minPrompt)
		}
	}
	if now >= w.window.end {
		w.endWindow(now)
	}
	p.seenAt, p.listenedAt = now, w.listened
	repeated := p.repeats > 0
	rejected := p.repeats >= minRepeats && end > p.next+minSkipped
	if end > p.next {
		p.repeats = 0
	} else if p.next < t.head {
		p.repeats++
	}
	for ; p.next < end; p.next++ {
		if s := t.at(p.next); p.counts(s) {
			w.settle(s.age(shownAt))
			if s.age(now) >= Horizon || rejected && p.next+1 < end {
				w.recorder.Add(Missed, 1)
			} else {
				w.recorder.Add(Seen, 1)
			}
			switch {
			case w.Moves == Keyed: // a press is no position that could be shown
			case p.next+1 == end:
				w.recorder.Time(Shown, s.age(now), 1)
			default:
				w.noteSkipped(p, now, gap, repeated)
			}
		}
	}
	p.gap = gap
	t.mu.Unlock()
	// The pair is replaced only after a sighting, so that no overdue move is dropped with it.
	if w.outranked && p.rank == w.maxRank {
		w.unpair(i, now)
		w.maxRank--
	}
}

// find returns the number after the waypoint that is at seen, or 0. Where several are, it takes the
// earliest, which can only lengthen a sample.
func (p *pair) find(seen point, precision float32) uint32 {
	t := p.trail
	for n := max(p.next, t.oldest()+1) - 1; n < t.head; n++ {
		if s := t.at(n); s.within(seen, precision) {
			if s.point != seen && n+1 < t.head && t.at(n+1).distance(seen) < s.distance(seen) {
				n++
			}
			return n + 1
		}
	}
	return 0
}

// counts reports whether the waypoint at p.next is a move that this pair waits for.
func (p *pair) counts(s *waypoint) bool { return p.next >= p.first && s.isMove() }

func (w *Watcher) settle(age time.Duration) {
	if age >= Horizon {
		age = Horizon
		w.recorder.Add(Unseen, 1)
	}
	w.recorder.Time(Propagation, age, 1)
	w.window.sum += age
	w.window.moves++
}

// catchUp passes the waypoints that the ring has lost, which takes a pause of our own, and those from
// before a displacement. The pair begins anew from there.
func (w *Watcher) catchUp(p *pair) {
	t := p.trail
	if oldest := t.oldest(); p.next < oldest {
		w.recorder.Add(Abandoned, int64(oldest-min(max(p.next, p.first), oldest)))
		p.next = oldest
	}
	if p.first < t.cut {
		w.abandon(p, t.cut, func(*waypoint) bool { return true })
		p.first, p.seenAt = t.cut, -1
	}
}

// abandon leaves out the pending moves before end, of which some may count as missed.
func (w *Watcher) abandon(p *pair, end uint32, missed func(*waypoint) bool) {
	for ; p.next < end; p.next++ {
		if s := p.trail.at(p.next); p.counts(s) {
			w.recorder.Add(Abandoned, 1)
			if missed(s) {
				w.recorder.Add(Missed, 1)
			}
		}
	}
}

func (w *Watcher) unpair(i int, now time.Duration) {
	p := &w.pairs[i]
	p.trail.mu.Lock()
	w.catchUp(p)
	w.abandon(p, p.trail.head, func(s *waypoint) bool { return s.age(now) >= overdue })
	p.trail.mu.Unlock()
	w.paired--
	*p, w.pairs[w.paired], w.outranked = w.pairs[w.paired], pair{}, false
	if w.paired == 0 {
		w.recorder.listen(w.heardSlot, -1)
	}
}

// Review ends the pairs that are over, and records moves that have passed the horizon. Call it
// at each of the bot's ticks.
func (w *Watcher) Review(now time.Duration) {
	if now < w.reviewAt {
		return
	}
	w.reviewAt = now + ReviewEvery
	if w.recorder != nil && now-w.heardAt >= listenFor {
		w.countOnce(&w.listening, Listening)
	}
	for i := w.paired - 1; i >= 0; i-- {
		p := &w.pairs[i]
		if gone := w.expire(p, now, Horizon, 0); gone || w.listened-p.listenedAt >= outOfSight+UsualWait(w.recorder.Period) {
			w.unpair(i, now)
		}
	}
	if w.paired < pairsPerWatcher {
		w.maxRank = math.MaxUint64
	}
	w.endRest(now)
}

// expire records the moves that have been pending for limit, as no shorter than minAge. It
// reports whether the other bot has gone.
func (w *Watcher) expire(p *pair, now, limit, minAge time.Duration) bool {
	t := p.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	w.catchUp(p)
	for ; p.next < t.head; p.next++ {
		s := t.at(p.next)
		if s.age(now) < limit {
			break
		}
		if p.counts(s) {
			age := max(s.age(now), minAge)
			w.settle(age)
			if age >= overdue {
				w.recorder.Add(Missed, 1)
			}
		}
	}
	return t.gone
}

// Stop ends the watching. A stop in the middle of a silence must not hide it: the moves that are
// overdue are recorded as they stand, or as unseen if the server has lost the bot.
func (w *Watcher) Stop(now time.Duration, lost bool) {
	if w.recorder == nil {
		return
	}
	silent := w.paired > 0 && w.recorder.slot-w.heardSlot >= slotsToStall
	for i := w.paired - 1; i >= 0; i-- {
		switch {
		case silent && lost:
			w.expire(&w.pairs[i], now, 0, Horizon)
		case silent:
			w.expire(&w.pairs[i], now, StallAfter, 0)
		}
		w.unpair(i, now)
	}
	if !silent {
		w.own.end()
	}
	w.recorder.directory.remove(w.self)
	w.recorder = nil
}
