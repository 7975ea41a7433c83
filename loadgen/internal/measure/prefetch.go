package measure

import (
	"time"

	"github.com/scrimwire/scrimwire/codec/prefetch"
)

// The methods of this file ask the processor for memory, and change nothing. Each follows
// pointers that an earlier one has fetched.

// Prefetch asks for the watcher itself.
func (w *Watcher) Prefetch() {
	if w != nil {
		prefetch.Fields(&w.recorder, &w.own.boxes)
	}
}

// PrefetchWatched asks for the trails that it follows.
func (w *Watcher) PrefetchWatched() {
	for i := range w.paired {
		if t := w.pairs[i].trail; t != nil {
			prefetch.Fields(&t.mu, &t.last)
		}
	}
}

// PrefetchWaypoints asks for its place in each of those trails.
func (w *Watcher) PrefetchWaypoints() {
	for i := range w.paired {
		p := &w.pairs[i]
		prefetch.Value(p.trail.at(p.next - 1))
		prefetch.Value(p.trail.at(p.next + 1))
	}
}

// PrefetchOwn asks for what [Watcher.Report] compares a new position with.
func (w *Watcher) PrefetchOwn() {
	if t := &w.own; len(t.waypoints) > 0 {
		prefetch.Value(t.at(t.head))
		prefetch.Value(&t.boxes)
		prefetch.Value(&t.filters)
	}
}

// PrefetchReview asks for what [Watcher.Review] will need.
func (w *Watcher) PrefetchReview(now time.Duration) {
	if now >= w.reviewAt {
		w.PrefetchWatched()
	}
}
