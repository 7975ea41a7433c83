package level

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

const (
	// skin is how far from walls the server keeps players. It closes the seam between walls that touch.
	skin = 0.001
	// clearance is how far from walls bots and guards like to keep.
	clearance = 0.4
	// nudge is how far outside a box a point on its edge is moved.
	nudge = 0.0001
)

// navGraph is the visibility graph for a walker of some width: the walls grown by that
// margin, and the corners that a shortest path can turn at.
type navGraph struct {
	floor    box
	boxes    []box // in the order of Level.Walls
	grid     grid
	corners  []corner   // by x
	lazy     *lazyLinks // nil if loading has linked the corners
	searches sync.Pool
}

type corner struct {
	point
	diagonal float64  // +1 if it points to +x+z or -x-z, else -1
	sees     []uint16 // see [navGraph.sees]
}

// isTangent reports whether a line from c to p passes by c's box, and does not point into it.
func (c *corner) isTangent(p point) bool {
	dx, dz := p.x-c.x, p.z-c.z
	return dx*dz*c.diagonal <= 0 || math.Abs(dx) < 2*nudge || math.Abs(dz) < 2*nudge
}

func newNavGraph(floor box, walls []Wall, margin float64) *navGraph {
	p := &navGraph{floor: floor.grown(-margin), boxes: make([]box, len(walls))}
	for i, w := range walls {
		p.boxes[i] = box{flat(w.Min), flat(w.Max)}.grown(margin)
	}
	p.grid = newGrid(floor, p.boxes)
	for _, b := range p.boxes {
		b = b.grown(nudge)
		for _, c := range [...]corner{
			{point: b.lo, diagonal: 1}, {point: b.hi, diagonal: 1},
			{point: point{b.lo.x, b.hi.z}, diagonal: -1}, {point: point{b.hi.x, b.lo.z}, diagonal: -1},
		} {
			if p.free(c.point) {
				p.corners = append(p.corners, c)
			}
		}
	}
	slices.SortStableFunc(p.corners, func(a, b corner) int { return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(a.z, b.z)) })
	p.corners = slices.CompactFunc(p.corners, func(a, b corner) bool { return a.point == b.point && a.diagonal == b.diagonal })
	p.link()
	p.searches.New = func() any { return newSearch(p) }
	return p
}

// open reports whether the segment between two points of the floor touches no box.
func (p *navGraph) open(a, b point) bool {
	reach, open := span(a, b), true
	dx, dz := b.x-a.x, b.z-a.z
	p.grid.sweep(a, b, func(ids []uint16, _ float64) bool {
		for _, id := range ids {
			if w := &p.boxes[id]; w.overlaps(&reach) && w.straddles(a, dx, dz) {
				open = false
				break
			}
		}
		return open
	})
	return open
}

// blocker returns a box that holds q, or nil.
func (p *navGraph) blocker(q point) *box {
	for _, id := range p.grid.run(p.grid.row(q.z), q.x, q.x) {
		if b := &p.boxes[id]; b.contains(q) {
			return b
		}
	}
	return nil
}

func (p *navGraph) free(q point) bool { return p.floor.contains(q) && p.blocker(q) == nil }

// leave returns q moved just out of the box, through one of its four sides.
func (b *box) leave(q point, side int) point {
	switch side {
	case 0:
		q.x = b.lo.x - nudge
	case 1:
		q.x = b.hi.x + nudge
	case 2:
		q.z = b.lo.z - nudge
	default:
		q.z = b.hi.z + nudge
	}
	return q
}

// nearestFree returns q if one can stand there, else the nearest place where one
// can. It looks along each axis, and round one turn for an inside corner.
func (p *navGraph) nearestFree(q point) (nearest point, found bool) {
	q = p.floor.clamp(q)
	b := p.blocker(q)
	if b == nil {
		return q, true
	}
	best := math.Inf(1)
	for first := range 4 {
		for then := range 4 {
			for at := b.leave(q, first); p.floor.contains(at) && q.distance(at) < best; {
				next := p.blocker(at)
				if next == nil {
					nearest, best, found = at, q.distance(at), true
					break
				}
				at = next.leave(at, then)
			}
		}
	}
	return nearest, found
}
