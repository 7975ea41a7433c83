package mover

import (
	"math"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

const (
	// confirmations is how many new positions in a row the server must confirm before the client believes its own sum.
	confirmations = 4
	// settleTime is how long the server must show the player at rest before no delta can be under way.
	settleTime = 250 * time.Millisecond
	// maxUpdateGap bounds how long to wait for a server that seldom tells the player's position.
	maxUpdateGap = 2 * time.Second
	// maxSums bounds the sums that are kept, which otherwise reach back a session's timeout.
	maxSums = 2048
)

// deltas reports the way since the last report. The server adds the deltas up, so one that it
// loses or cuts short shifts all later positions.
//
// The client keeps its own sums, and each position that the server gives it must be one of them.
// If it is not, the client settles: it stands until the deltas under way have arrived, and starts
// again from where the server then has it.
type deltas struct {
	Body
	// sum is where the deltas so far lead, and sums is a ring of the last count.
	sum   proto.Vec
	sums  []floorPoint
	count int

	serverPosition                proto.Vec // valid if heard is set
	heard                         bool
	heardAt, updateGap, changedAt time.Duration

	settling  bool
	confirmed int
}

func newDeltas(body Body) *deltas {
	return &deltas{Body: body, settling: true, sums: make([]floorPoint, min(proto.SessionTimeout/body.config.Interval+2, maxSums))}
}

func (d *deltas) Advance(elapsed time.Duration) {
	if !d.settling {
		d.Body.Advance(elapsed)
	}
}

func (d *deltas) Report(now time.Duration, inputEnabled bool) {
	m := d.session.Compose(d.update)
	if d.settling {
		d.settle(now)
	} else if d.Moving && inputEnabled {
		m.Delta = d.rounded(d.Position.Sub(d.sum).Flat().Add(proto.Vec{X: d.jitter(), Z: d.jitter()}))
		d.add(d.sum.Add(m.Delta))
	}
	m.Pos = d.sum
	d.meter.Moved(m.Pos)
	d.session.Send(m)
}

// jitter returns up to three units either way. If all deltas were equal, a lost one would look like a lasting delay of one interval.
func (d *deltas) jitter() float64 {
	units := math.Floor(min(max(d.freeSpeed*d.config.Interval.Seconds()/d.unit/10, 1), 3))
	return (math.Floor(d.session.Random()*(2*units+1)) - units) * d.unit
}

func (d *deltas) add(sum proto.Vec) {
	d.sum, d.sums[d.count%len(d.sums)] = sum, onFloor(sum)
	d.count++
}

// settle keeps the player where the server has it, until that has stopped changing.
// If the server never says, the player walks on from its own guess, and is never anchored.
func (d *deltas) settle(now time.Duration) {
	d.settling = now-d.changedAt < settleTime+2*max(d.updateGap, d.config.Interval)
	// A server may take the position that goes with a delta. If that followed the server's, the two would swap for ever.
	if d.heard && (!d.settling || d.update.Template(codec.FromClient).Field("x") == nil) {
		d.Position.X, d.Position.Z = d.serverPosition.X, d.serverPosition.Z
	}
	d.count = 0
	d.add(d.Position)
	if !d.settling {
		d.replan()
	}
}

func (d *deltas) Seen(now time.Duration, at proto.Vec) {
	if d.heard && now > d.heardAt {
		d.updateGap = min(max(now-d.heardAt, d.updateGap*3/4), maxUpdateGap)
	}
	same := d.heard && at.Flat() == d.serverPosition.Flat()
	d.serverPosition, d.heardAt, d.heard = at, now, true
	if same {
		return
	}
	d.changedAt = now
	switch {
	case d.settling:
	case d.reached(at, 0.99*d.config.Wire.Precision()):
		d.confirmed = min(d.confirmed+1, confirmations)
	default:
		d.settling, d.confirmed = true, 0
		d.Stop() // the way may be barred
		d.meter.Note(meter.Corrected)
	}
}

// reached reports whether the deltas have lately added up to a point, on each axis within some metres.
func (d *deltas) reached(at proto.Vec, metres float64) bool {
	for n := d.count - 1; n >= max(0, d.count-len(d.sums)); n-- {
		sum := d.sums[n%len(d.sums)]
		if math.Abs(float64(sum.x)-at.X) < metres && math.Abs(float64(sum.z)-at.Z) < metres {
			return true
		}
	}
	return false
}

func (d *deltas) Restart(now time.Duration) {
	*d = deltas{Body: d.Body, sums: d.sums, settling: true, changedAt: now}
}

func (d *deltas) Anchored() bool { return d.confirmed == confirmations }
