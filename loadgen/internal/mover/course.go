package mover

import (
	"time"

	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

const (
	// maxPatience is the longest that a bot waits for an input to show. It is short of the watchers' horizon.
	maxPatience = 9 * time.Second
	// answerPatience is blockedAfter for a server that answers each input, where only a loss can bar the way.
	answerPatience = 5 * time.Second
	// firstWait is how long a bot waits for the server's first word of its player, which must not pass for an input's effect.
	firstWait = time.Second
	// longSilence is a wait between two updates that is not held against an input.
	longSilence = 500 * time.Millisecond
)

// course steers a player who can't be led to and fro between rests: it turns and drives, or never stops, or is seen only
// as its keys change. The bot waits until the player's course is steady, and sends an input that must end that course.
// The move lasts until that shows.
//
// An input that doesn't show may have met a wall, or a slow server. It is given up, and so are those after it until one shows.
// The bot then takes the whole wait for the server's lag: it sends no move for so long, and is the more patient with the next.
type course struct {
	Body
	path meter.Course
	// held is the key that is down, or nil. key is the last of the pairs that was.
	held *button
	key  key
	// turned says that the player has turned since it last drove forward.
	turned bool
	// sideways says that the next key is of the other pair, for a game in which nobody can turn right round.
	sideways bool
	// until is the earliest time of the next input.
	until time.Duration

	// awaiting says that the latest input is to show by sign, and steady that the course was so as it left.
	// The bot's patience runs from awaitedAt.
	awaiting, steady bool
	sign             meter.Sign
	awaitedAt        time.Duration
	// timedBy is the meter, if the latest input is a move.
	timedBy meter.KeyMeter
	// unshown counts the inputs since one last showed, of which the first was at unshownAt.
	unshown        int
	unshownAt, lag time.Duration

	heard, responsive bool // the server has told of the player, and the last input that was awaited has shown
	// updateGap is about the longest wait between two steps. showsRest says that the server tells of players who stand.
	heardAt, updateGap time.Duration
	showsRest          bool
}

func (*course) Advance(time.Duration) {}
func (*course) Restart(time.Duration) {}
func (*course) Anchored() bool        { return true }

// Report sends the next input if it is due, and else repeats the last.
func (c *course) Report(now time.Duration, _ bool) {
	if c.until == 0 {
		c.until = now + firstWait
	}
	if c.awaiting && c.outOfPatience(now) {
		c.sideways = c.sideways != c.responsive
		c.awaiting, c.responsive, c.until = false, false, now
		c.meter.Note(meter.Corrected)
	}
	board := c.keyboard
	switch {
	case c.awaiting || now < c.until:
		c.repeat()
	case c.held != nil && !board.keepsGoing:
		c.release(now)
	case board.forward != nil && len(board.turns) > 0 && !c.turned && !board.onChange:
		c.turned, c.until = true, now+c.holdTime()/2
		c.hold(c.anyOf(board.turns))
	default:
		if sign, steady := c.nextSign(now); steady || now >= c.until+c.lag+maxRest {
			c.hold(c.nextButton())
			c.await(now, sign, steady)
		} else {
			c.repeat()
		}
	}
}

// repeat sends what a client sends at each tick in which nothing changes.
func (c *course) repeat() {
	if c.held == nil {
		c.send(c.keyboard.rest)
	} else if !c.keyboard.once {
		c.send(c.held.press)
	}
}

func (c *course) hold(b *button) {
	if c.held != nil {
		c.send(c.held.release)
	}
	c.held = b
	c.send(b.press)
}

func (c *course) release(now time.Duration) {
	c.send(c.held.release)
	c.send(c.keyboard.rest)
	c.held, c.until = nil, now+meter.MinRest
	if c.keyboard.onChange {
		_, steady := c.nextSign(now)
		c.await(now, meter.IsUpdate, steady)
	}
}

func (c *course) anyOf(buttons []button) *button {
	return &buttons[int(float64(len(buttons))*c.session.Random())]
}

// nextButton picks a key that takes the player off its course. Of a pair, that is the opposite one.
func (c *course) nextButton() *button {
	board := c.keyboard
	c.turned = false
	switch {
	case board.forward != nil && (!board.onChange || len(board.turns) == 0 || c.session.Random() < 0.5):
		return board.forward
	case len(board.turns) > 0:
		return c.anyOf(board.turns)
	case board.coasts: // only a push across its path bends it, and pushes by turns keep it near where it was
		c.key = key{1 - c.key.pair, c.key.side ^ c.key.pair}
	case c.held == nil && c.unshown == 0 && !c.responsive, c.session.Random() < turnChance && !board.keepsGoing, c.unshown > 1:
		c.key = key{int(float64(len(board.pairs)) * c.session.Random()), int(2 * c.session.Random())}
	case c.sideways && len(board.pairs) > 1:
		c.key = key{1 - c.key.pair, int(2 * c.session.Random())}
	default:
		c.key.side = 1 - c.key.side
	}
	return &board.pairs[c.key.pair][c.key.side]
}

// nextSign returns how the next input will show, and whether nothing else is about to show so.
func (c *course) nextSign(now time.Duration) (sign meter.Sign, steady bool) {
	path, calm := &c.path, meter.MinRest+2*c.updateGap
	straight := path.MovedAt-path.ChangedAt >= calm
	stands := c.heardAt-path.MovedAt >= calm || !c.showsRest && now-path.MovedAt >= 2*calm
	switch {
	case c.keyboard.onChange:
		return meter.IsUpdate, now-c.heardAt >= meter.MinRest
	case c.keyboard.keepsGoing:
		return meter.Swerves, straight || stands
	case stands:
		return meter.Starts, true
	}
	return meter.Bends, straight && path.Coasts(c.config.Wire.Precision())
}

// await notes an input that is to show. It is a move if the course is steady, and no earlier input may still be under way.
func (c *course) await(now time.Duration, sign meter.Sign, steady bool) {
	c.timedBy = nil
	if m, ok := c.meter.(meter.KeyMeter); ok && steady && c.responsive {
		c.timedBy = m
		m.Pressed(sign, proto.Vec{})
	}
	if c.unshown == 0 {
		c.unshownAt = now
	}
	c.unshown++
	c.awaiting, c.sign, c.steady, c.awaitedAt = true, sign, steady, now
}

func (c *course) outOfPatience(now time.Duration) bool {
	patience := blockedAfter + 2*c.lag
	switch {
	case !c.responsive:
		patience = 2 * minHold
	case c.sign == meter.IsUpdate:
		patience += answerPatience
	case c.showsRest || c.sign == meter.Bends: // silence is then the server's doing
		return c.heardAt-c.awaitedAt > patience || now-c.unshownAt > maxPatience
	}
	return now-c.awaitedAt > min(patience, maxPatience)
}

func (c *course) Seen(now time.Duration, at proto.Vec) {
	c.Position = at
	movedAt, silence := c.path.MovedAt, now-c.heardAt
	change, since := c.path.Add(now, at.X, at.Z, c.config.Wire.Precision())
	moved := c.heard && c.path.MovedAt != movedAt
	if moved && change == meter.NoChange && c.sign != meter.Starts {
		c.updateGap = min(max(silence, c.updateGap*3/4), longSilence)
	}
	if silence > longSilence {
		c.awaitedAt = now
	}
	if !c.heard && c.unshown == 0 {
		c.until = now + meter.MinRest
	}
	c.heard, c.heardAt, c.showsRest = true, now, c.showsRest || c.path.Stands()
	if c.unshown == 0 || !c.sign.ShownBy(change, moved) || since < c.unshownAt && c.sign != meter.IsUpdate {
		return
	}
	if c.timedBy != nil {
		c.timedBy.PressShown(at)
	}
	c.lag = min(now-c.unshownAt, maxPatience)
	c.until = now + max(c.holdTime(), c.lag+minHold)
	c.awaiting, c.responsive, c.unshown = false, c.steady, 0
}
