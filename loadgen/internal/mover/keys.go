package mover

import (
	"math"
	"time"

	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

const (
	// A key is held for minHold, and up to twice as long again.
	minHold = 300 * time.Millisecond
	// A rest ends once the server has shown no move for [meter.MinRest] and a tick. After maxRest the player is taken never to stop.
	maxRest = 3 * time.Second
	// blockedAfter is how long a return may show no effect before the client tests whether the way is barred.
	blockedAfter = 1500 * time.Millisecond
	// turnChance is the share of legs that try the other pair of keys.
	turnChance = 0.25
)

// leg is why a key is pressed.
type leg uint8

const (
	searching leg = iota // for a key that moves the player at all
	trying               // the other pair of keys, which may meet a wall
	returning            // the way that it came
)

// keys reports which key is down, and ignores the body's goal. It knows nothing of the world, except that the way back is
// open. So it goes to and fro with a rest between, and each return is a move whose time and direction are known.
//
// On a slow server the effect of one key could look like a quick answer to the next. So whenever
// several presses have not shown yet, the player rests for as long as the first has been under way.
type keys struct {
	Body
	leg  leg
	key  key // that is down, or was last
	down bool
	// until is when the key is to come up, or the earliest that a rest may end.
	until time.Duration
	// pending counts the presses that have not shown, of which the first was at pendingAt.
	// lag is how long the last that showed may have taken.
	pending        int
	pendingAt, lag time.Duration

	// way is the direction in which wayKey last took the player, or zero.
	way    proto.Vec
	wayKey key

	// serverPosition is valid if heard is set, and from is what it was as the key went down.
	serverPosition, from proto.Vec
	heard                bool
	movedAt              time.Duration
	sameKey              bool // the search goes on with the same key
}

func (*keys) Advance(time.Duration) {}
func (*keys) Restart(time.Duration) {}
func (*keys) Anchored() bool        { return true }

// Report does a tick's part of a leg or a rest.
func (k *keys) Report(now time.Duration, _ bool) {
	board := k.keyboard
	awaited := k.leg == returning && k.pending > 0
	still := now-k.movedAt >= meter.MinRest+k.config.Interval
	switch current := board.pairs[k.key.pair][k.key.side]; {
	case !k.down && (now < k.until || !still && now < k.until+maxRest):
		k.send(board.rest)
	case !k.down:
		if !still {
			k.leg, k.way, k.from = searching, proto.Vec{}, k.serverPosition
		}
		k.beginLeg(now)
	case awaited && now-k.pendingAt > proto.SessionTimeout+blockedAfter:
		k.loseWay(now)
	case now < k.until || awaited && len(board.pairs) == 1:
		if !board.once {
			k.send(current.press)
		}
	case awaited:
		// The server is slow, or someone stands in the way. A move aside tells which: it shows first only if the way is barred.
		k.send(current.release)
		k.press(now, key{1 - k.wayKey.pair, 1 - k.key.side})
	default:
		k.down, k.until = false, now+max(meter.MinRest, k.lag)
		k.send(current.release)
		k.send(board.rest)
	}
}

func (k *keys) beginLeg(now time.Duration) {
	pairs, random := len(k.keyboard.pairs), k.session.Random
	// A key that has led somewhere new, and not just on along the old way, is the one to go back by.
	gone := k.serverPosition.Sub(k.from).Flat()
	if k.leg != returning && !k.sameKey && gone.Len() > k.config.Wire.Precision() && math.Abs(gone.Unit().Dot(k.way)) < 1-meter.SameWay {
		k.way, k.wayKey = gone.Unit(), k.key
	}
	switch {
	case k.way == proto.Vec{}:
		if !k.sameKey {
			k.key = key{int(float64(pairs) * random()), int(2 * random())}
		}
		k.leg, k.sameKey = searching, false
		k.press(now, k.key)
		k.until += k.lag
	case k.leg == returning && k.lag < minHold && pairs > 1 && random() < turnChance:
		k.leg = trying
		k.press(now, key{1 - k.wayKey.pair, int(2 * random())})
	default:
		k.leg, k.pending, k.way, k.wayKey.side = returning, 0, k.way.Scale(-1), 1-k.wayKey.side
		if m, ok := k.meter.(meter.KeyMeter); ok {
			m.Pressed(meter.GoesWay, k.way)
		}
		k.press(now, k.wayKey)
		k.until = now + blockedAfter
	}
}

func (k *keys) press(now time.Duration, which key) {
	if k.pending == 0 {
		k.pendingAt = now
	}
	k.pending++
	k.key, k.down, k.from, k.until = which, true, k.serverPosition, now+k.holdTime()
	k.send(k.keyboard.pairs[which.pair][which.side].press)
}

func (k *keys) Seen(now time.Duration, at proto.Vec) {
	k.Position = at
	if !k.heard {
		k.serverPosition, k.from, k.heard = at, at, true
	}
	moved := at.Sub(k.serverPosition).Flat()
	if moved.Len() < 0.99*k.config.Wire.Precision() {
		return
	}
	k.serverPosition, k.movedAt = at, now
	switch along := moved.Unit().Dot(k.way); {
	case k.pending == 0, k.leg == trying, along < -meter.SameWay: // a move backward is what is left of the leg before
	case k.leg == returning && along <= meter.SameWay:
		k.meter.Note(meter.Corrected)
		k.pendingAt -= 3*minHold + meter.MinRest // the move may come from a try that shows this late
		k.loseWay(now)
	case k.leg == searching && k.pending > 1:
		k.loseWay(now)
	case k.pending > 1:
		k.pressShown(now, 0)
	default:
		k.pressShown(now, k.holdTime())
	}
}

// pressShown notes that the server has shown a press, and holds the key for some time more.
func (k *keys) pressShown(now, hold time.Duration) {
	k.pending, k.lag = 0, min(now-k.pendingAt, proto.SessionTimeout)
	k.until = now + hold
	if !k.down {
		k.until = now + k.lag
	}
}

// loseWay starts a new search, once all the presses under way have arrived.
func (k *keys) loseWay(now time.Duration) {
	k.pressShown(now, 0)
	k.leg, k.way, k.sameKey = searching, proto.Vec{}, true
}
