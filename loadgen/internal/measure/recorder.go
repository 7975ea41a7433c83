package measure

import "time"

const (
	// Slot is the unit of time in which silence is measured.
	Slot = 10 * time.Millisecond
	// StallAfter is the silence that makes a stall, once most watchers are in it.
	StallAfter = 500 * time.Millisecond

	// promptGap is the longest time between updates that leaves a healthy server well clear of a stall.
	promptGap = StallAfter / 2

	slotsToStall = int64(StallAfter / Slot)
	// ringSlots has room for a stall after the longest [UsualWait].
	ringSlots = 2048
	// maxSlotsAtOnce keeps a pause of the swarm's own from counting as the server's silence.
	maxSlotsAtOnce = 10
	// awayAfter is how many slots may pass between two turns of an event loop that is running.
	awayAfter = 3
)

// UsualWait returns the silence that is no part of a stall where bots report or poll once a period.
// A server that only passes reports on has nothing to say between them.
func UsualWait(period time.Duration) time.Duration {
	if period <= promptGap {
		return 0
	}
	return min(period, Horizon)
}

// Hearing is how many bots were watching another at some moment, and how many of those had heard
// of nobody for [StallAfter], beyond their [UsualWait].
type Hearing struct {
	Watchers, Silent int32
	Activity         Activity
}

// Stalled reports whether most watchers were silent.
func (h Hearing) Stalled() bool { return h.Silent*2 > h.Watchers }

// Recorder collects the figures of the bots of one goroutine.
type Recorder struct {
	// Redact, if set, hides secrets in the names and causes of requests, checks and ended connections.
	Redact func(string) string
	// Literal, if set, reports that the user wrote a name out. Such a name is no secret, and rules must find it as it is.
	Literal func(name string) bool
	// Period is the longest time between a bot's reports, or between its polls for others' positions.
	Period time.Duration
	// Precision is the dialect's, in metres. Watchers must follow a course with it, as the bot itself does, or they miss signs that it sees.
	Precision float64

	directory *Directory
	sample    Sample
	tallies   [Metrics]tally
	requests  table[openRequest]
	checks    table[Check]
	quotes    map[string]string

	hearing Hearing
	// slot counts the slots in which this process was running. heardIn counts the watchers by the slot in
	// which their silence begins, so the silent ones can be counted without visiting each.
	slot     int64
	heardIn  [ringSlots]int32
	nextSlot time.Duration
	slots    []Hearing // not yet in a sample
}

// NewRecorder returns a Recorder for a dialect of that many messages. Its bots can watch all that
// are in the directory.
func NewRecorder(directory *Directory, messages int) *Recorder {
	return &Recorder{
		directory: directory, nextSlot: Slot, quotes: map[string]string{},
		sample: Sample{Sent: make([]int64, messages), Received: make([]int64, messages)},
	}
}

// Add counts n events.
func (r *Recorder) Add(c Counter, n int64) { r.sample.Counts[c] += n }

// Time records n samples of a metric.
func (r *Recorder) Time(m Metric, d time.Duration, n int) { r.tallies[m].add(d, n) }

// Messages returns the counts of messages sent and received in this second, to add to.
func (r *Recorder) Messages() (sent, received []int64) { return r.sample.Sent, r.sample.Received }

// Costs returns the bytes that each message has cost in this second, to add to.
func (r *Recorder) Costs() []int64 {
	if r.sample.Costs == nil {
		r.sample.Costs = make([]int64, len(r.sample.Received))
	}
	return r.sample.Costs
}

// Example keeps a datagram that did not decode, if there is room.
func (r *Recorder) Example(e Example) { r.sample.addExample(e) }

// Reason notes why a bot failed to join or was dropped.
func (r *Recorder) Reason(text string) { r.sample.addReason(Reason{text, 1}) }

// ServerError counts a message that the dialect marks as an error.
func (r *Recorder) ServerError(message, reason string) {
	r.sample.addError(ServerError{message, reason, 1})
}

// Advance moves the clock by which silence is timed. Call it at least every few slots.
func (r *Recorder) Advance(now time.Duration) {
	for n := 0; r.nextSlot <= now; n++ {
		if n < maxSlotsAtOnce {
			r.slot++
			oldest := &r.heardIn[(r.slot+ringSlots-slotsToStall)%ringSlots]
			r.hearing.Silent += *oldest
			*oldest = 0
		}
		if n >= awayAfter {
			r.hearing.Activity = Away
		}
		r.slots = append(r.slots, r.hearing)
		r.hearing.Activity = 0
		r.nextSlot += Slot
	}
}

// listen adds n watchers whose silence begins in the given slot; n may be negative.
func (r *Recorder) listen(slot int64, n int32) {
	r.hearing.Watchers += n
	if r.slot-slot >= slotsToStall {
		r.hearing.Silent += n
	} else {
		r.heardIn[slot%ringSlots] += n
	}
}

// Take returns the sample of the second that has ended, and starts the next.
func (r *Recorder) Take(length time.Duration) *Sample {
	s := r.sample
	s.Length = length
	for m := range r.tallies {
		s.Times[m] = r.tallies[m].take()
		if Metric(m) >= Reported { // the diagnosis needs no more, and a worker's report stays small
			s.Times[m] = s.Times[m].Coarse()
		}
	}
	r.takeNamed(&s, &r.tallies[0])
	n := min(len(r.slots), int(time.Second/Slot))
	s.Hearing = append(s.Hearing, r.slots[:n]...)
	r.slots = append(r.slots[:0], r.slots[n:]...)
	r.sample = Sample{Second: s.Second + 1, Sent: make([]int64, len(s.Sent)), Received: make([]int64, len(s.Received))}
	return &s
}
