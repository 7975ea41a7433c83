package measure

import (
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

// Bots that steer by keys rest between presses, and some servers then say nothing. This file tells such a silence from a stall.

// ManyWatchers is how many bots are too many to be all at rest, or all against a wall, by chance.
const ManyWatchers = 12

// mayAllRest reports whether a silence could be that of players at rest.
func (w *Watcher) mayAllRest() bool {
	many := w.recorder.hearing.Watchers >= ManyWatchers
	return !slices.ContainsFunc(w.pairs[:w.paired], func(p pair) bool {
		return p.track.spokenThrough == steadyAfter || p.track.unbroken >= minUnbroken || many && p.track.hasGaps
	})
}

// endRest begins a watcher's silence once it can be no rest: a press of a bot that it watches is overdue, beyond the time
// that the last one took.
func (w *Watcher) endRest(now time.Duration) {
	r, silence := w.recorder, now-w.heardAt
	if w.Moves != Keyed || w.paired == 0 || w.heardSlot <= r.slot || silence < overdue {
		return
	}
	var late time.Duration
	for i := range w.paired {
		// A press that was overdue while the server still spoke was barred or lost.
		if lateness := w.pairs[i].lateness(now, r.hearing.Watchers >= ManyWatchers); lateness < silence+overdue {
			late = max(late, min(lateness, silence))
		}
	}
	if late >= overdue {
		r.listen(w.heardSlot, -1)
		w.heardSlot = r.slot - int64((late-overdue)/Slot)
		r.listen(w.heardSlot, 1)
	}
}

// lateness returns for how long the newest press should have shown. It is 0 if that press has, or if none has yet.
// A player who drives forward often meets a wall, so such a press counts only among many.
func (p *pair) lateness(now time.Duration, many bool) time.Duration {
	t, k := p.trail, p.track
	t.mu.Lock()
	defer t.mu.Unlock()
	if k.shown == 0 || k.shown == t.head || t.sign == meter.Starts && !many {
		return 0
	}
	return t.at(t.head-1).age(now) - k.delay
}
