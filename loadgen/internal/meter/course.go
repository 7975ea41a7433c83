package meter

import (
	"math"
	"time"
)

// Sign is how the server's updates show that a key has acted.
type Sign uint8

// The signs.
const (
	GoesWay  Sign = iota // the player goes in a given direction
	Starts               // it moves at all
	Bends                // its straight course becomes a curve; a corner may be a bounce
	Swerves              // its straight course ends, in a curve or a corner
	IsUpdate             // the server tells of it at all
)

// Change is what a step does to a [Course].
type Change uint8

// The changes.
const (
	NoChange Change = iota
	Start           // the player leaves a stand
	Corner          // it goes another way at once
	Curve           // it has bent to one side for curveSteps in a row
)

const (
	curveSteps = 3
	// cornerAngle is the smallest corner, and minBend the smallest bend, in radians.
	cornerAngle, minBend = math.Pi / 6, 0.002
	// A step of jumpRatio times the usual length is a respawn, or a wrap round the world's edge.
	jumpRatio = 8
	// A step of fewer than clearSteps times the precision shows no direction that could bend.
	clearSteps = 20
)

// Course follows one player's path through the server's updates. The bot itself and its watchers each keep one.
type Course struct {
	x, z float64
	// dx and dz are the last step, at an angle to the one before, and usual is about the longest of late.
	dx, dz, length, angle, usual float64
	// run counts the bends in a row to one side, and is negative for the left.
	run            int
	heard, jumped  bool
	heardAt, runAt time.Duration
	// MovedAt is the time of the last step, and ChangedAt that of the last which was not straight on.
	MovedAt, ChangedAt time.Duration
}

// Add takes an update. It returns the change that it shows, and when that began. Precision is in the units of x and z.
func (c *Course) Add(now time.Duration, x, z, precision float64) (change Change, since time.Duration) {
	if !c.heard {
		*c = Course{x: x, z: z, heard: true, MovedAt: now, ChangedAt: now, heardAt: now}
	}
	dx, dz, stood := x-c.x, z-c.z, c.Stands()
	length := math.Hypot(dx, dz)
	c.x, c.z, c.heardAt = x, z, now
	if length < 0.98*precision {
		return NoChange, now
	}
	c.MovedAt = now
	crept := !c.Coasts(precision) && length > 4*c.length+4*precision
	c.jumped = length > jumpRatio*c.usual && !c.jumped && !stood && !crept
	if c.jumped {
		return NoChange, now
	}
	angle := math.Atan2(c.dx*dz-c.dz*dx, c.dx*dx+c.dz*dz)
	// Rounding alone can bend the path by this much.
	noise := min(minBend+1.5*precision/length+1.5*precision/max(c.length, precision), 0.7*math.Pi)
	bends, grows, first := math.Abs(angle) > noise, length > 1.02*c.length+2*precision, c.length == 0
	bounced := (c.run == 1 || c.run == -1) && !grows && math.Abs(c.angle) > 3*math.Abs(angle) // the bend before is no part of this curve
	c.dx, c.dz, c.length, c.angle, c.usual = dx, dz, length, angle, max(length, 0.9*c.usual)
	side := int(math.Copysign(1, angle))
	switch {
	case bends && (c.run*side <= 0 || bounced):
		c.run, c.runAt = side, now
	case bends, grows && c.run != 0: // a push bends the path less as the player gains speed
		c.run += c.run / max(c.run, -c.run)
	default:
		c.run = 0
	}
	switch {
	case stood || crept || first:
		change, since = Start, now
	case max(c.run, -c.run) >= curveSteps:
		change, since = Curve, c.runAt
	case bends && math.Abs(angle) > cornerAngle:
		change, since = Corner, now
	}
	if change != NoChange || bends {
		c.ChangedAt = now
	}
	return change, since
}

// Stands reports whether the server has shown the player in one place for [MinRest].
func (c *Course) Stands() bool { return c.heardAt-c.MovedAt >= MinRest }

// Coasts reports whether the last step was long enough for a bend to show.
func (c *Course) Coasts(precision float64) bool { return c.length >= clearSteps*precision }

// ShownBy reports whether an update is the sign, given its change and whether the player moved. [GoesWay] needs the direction too.
func (s Sign) ShownBy(change Change, moved bool) bool {
	switch s {
	case Starts:
		return moved
	case Bends:
		return change == Curve || change == Start
	case Swerves:
		return change != NoChange
	}
	return s == IsUpdate
}
