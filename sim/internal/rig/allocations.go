package rig

import (
	"runtime"
	"slices"
	"strings"
)

// ServerAllocations plays some ticks on a perfect network, and counts what the server allocates in its turns.
//
// Go's own count is of the whole process, and the NATS server that the program embeds reads /proc each second even
// if it never starts. So this asks the memory profile, which knows who allocated. That counts small values with no
// pointers as one while they share a block of 16 bytes.
func (r *Rig) ServerAllocations(ticks int) uint64 {
	before, usualRate := profiledInTurns(), runtime.MemProfileRate
	for range ticks {
		r.Now += r.config.Interval
		// The path must not grow during the turn, so it gets room for twice the last.
		text, posted := len(r.Down.text), len(r.Down.posted)
		r.PlayBots()
		r.Down.text, r.Down.posted = slices.Grow(r.Down.text, 2*text), slices.Grow(r.Down.posted, 2*posted)
		runtime.MemProfileRate = 1
		r.countedTurn()
		runtime.MemProfileRate = usualRate
	}
	return profiledInTurns() - before
}

func (r *Rig) countedTurn() {
	r.Receive()
	r.Tick()
}

// profiledInTurns returns how many allocations the profile has under countedTurn.
func profiledInTurns() (count uint64) {
	runtime.GC() // which brings the profile up to date
	var records []runtime.MemProfileRecord
	n, complete := runtime.MemProfile(nil, true)
	for !complete {
		records = make([]runtime.MemProfileRecord, 2*n)
		n, complete = runtime.MemProfile(records, true)
	}
	for _, record := range records[:n] {
		for frames, more := runtime.CallersFrames(record.Stack()), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			if strings.HasSuffix(frame.Function, ".countedTurn") {
				count += uint64(record.AllocObjects)
			}
		}
	}
	return count
}
