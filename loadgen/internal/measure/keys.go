package measure

import (
	"math"
	"time"

	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

// A bot that steers by keys doesn't know where they will take it. The waypoints of its trail are presses,
// and one is seen when an update first shows its [meter.Sign].

// steadyAfter is how many rests in a row a server must speak through, for its silences to be gaps.
const steadyAfter = 2

// minUnbroken is how many updates with no silence between them show a player who never rests.
const minUnbroken = 200

// track is what a watcher has seen of a bot that steers by keys.
type track struct {
	last   point
	lastAt time.Duration
	// spokenThrough counts such rests. A server that tells only of changes is rightly silent in one.
	spokenThrough int
	course        meter.Course
	// unbroken counts the updates since a silence, of a player who never rests.
	unbroken int
	// shown is the number after the last press that was seen, delay is how long that took, and sign is where the player then was.
	shown uint32
	delay time.Duration
	sign  point
	// hasGaps says that some time between its updates was no rest.
	hasGaps bool
}

func newTrack(now time.Duration, x, z float64) *track {
	k := &track{last: point{float32(x), float32(z)}, lastAt: now}
	k.course.Add(now, x, z, 1)
	return k
}

// Press notes that the bot sent an input with the tick that was due then. For [meter.GoesWay], x and z are a direction of length 1.
func (w *Watcher) Press(due time.Duration, sign meter.Sign, x, z float64) {
	if t := &w.own; w.recorder != nil {
		t.mu.Lock()
		*t.at(t.head) = waypoint{point{float32(x), float32(z)}, uint32(due/time.Microsecond) | 1}
		t.head++
		t.sign = sign
		t.mu.Unlock()
		w.recorder.hearing.Activity |= Moved
	}
}

// PressShown notes where the server's update had the bot, as the bot itself saw its newest press show. That is not for [meter.GoesWay].
func (w *Watcher) PressShown(x, z float64) {
	if t := &w.own; w.recorder != nil && t.head > 0 {
		t.mu.Lock()
		t.at(t.head - 1).point = point{float32(x), float32(z)}
		t.mu.Unlock()
	}
}

// sightKeyed is find for a trail of presses. It also returns when the press first showed.
func (w *Watcher) sightKeyed(p *pair, now time.Duration, x, z float64) (end uint32, shownAt time.Duration) {
	k := p.track
	w.passMissedSigns(p)
	end, shownAt = w.findPress(p, now, x, z)
	if end > 0 {
		k.shown, k.delay, k.sign = end, p.trail.at(end-1).age(now), point{float32(x), float32(z)}
	}
	k.hasGaps = k.hasGaps || p.seenAt >= 0
	return end, shownAt
}

// passMissedSigns leaves out the pending presses up to the one whose sign the watcher has last seen, by its place.
// Otherwise a watcher that had missed one sign would take each later one for that of the press before.
func (w *Watcher) passMissedSigns(p *pair) {
	t, k := p.trail, p.track
	if t.sign == meter.GoesWay || k.shown != p.next || k.shown <= t.oldest() || k.sign == (point{}) || t.at(k.shown-1).point == k.sign {
		return
	}
	for n := p.next; n < t.head; n++ {
		if t.at(n).point == k.sign {
			w.abandon(p, n+1, func(*waypoint) bool { return false })
			k.shown = p.next
			return
		}
	}
}

// findPress finds the press that an update shows, and keeps a rest from counting as a gap.
func (w *Watcher) findPress(p *pair, now time.Duration, x, z float64) (end uint32, shownAt time.Duration) {
	t, k, seen := p.trail, p.track, point{float32(x), float32(z)}
	silence, movedAt := now-k.lastAt, k.course.MovedAt
	change, since := k.course.Add(now, x, z, w.recorder.Precision)
	if t.sign == meter.GoesWay {
		return p.findWay(now, seen, w.precision), now
	}
	moved := k.course.MovedAt != movedAt
	k.last, k.lastAt = seen, now
	k.unbroken++
	if silence >= meter.MinRest && k.unbroken < minUnbroken {
		k.unbroken = 0
	}
	if k.course.Stands() && silence < meter.MinRest {
		k.spokenThrough = steadyAfter
	}
	mayEndRest := k.spokenThrough < steadyAfter && (change != meter.NoChange || t.sign == meter.Starts)
	if mayEndRest || t.sign == meter.IsUpdate {
		p.seenAt = -1
	}
	if change != meter.Curve || t.sign == meter.Starts || t.sign == meter.IsUpdate {
		since = now
	}
	if n := max(p.next, t.oldest()); n < t.head && t.sign.ShownBy(change, moved) && t.at(n).age(since) >= 0 {
		return n + 1, since
	}
	return 0, now
}

// findWay finds the first pending press whose direction the bot is seen to take.
func (p *pair) findWay(now time.Duration, seen point, precision float32) uint32 {
	t, k := p.trail, p.track
	silence, steady := now-k.lastAt, k.spokenThrough == steadyAfter
	k.lastAt = now
	if !steady {
		p.seenAt = -1
	}
	dx, dz := seen.x-k.last.x, seen.z-k.last.z
	length := float32(math.Hypot(float64(dx), float64(dz)))
	if length < 0.98*precision {
		return 0
	}
	k.last = seen
	for n := max(p.next, t.oldest()); n < t.head; n++ {
		if s := t.at(n); s.x*dx+s.z*dz <= meter.SameWay*length {
			continue
		}
		if !steady {
			k.spokenThrough++
			if silence >= meter.MinRest {
				k.spokenThrough = 0
			}
		}
		return n + 1
	}
	return 0
}
