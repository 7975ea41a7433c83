package level

import (
	"cmp"
	"slices"
	"sort"
	"sync"
)

// This file finds which corners see each other. Testing every pair would take the square of their number.
// So each corner casts a fan of rays, one row of the grid at a time, and stops when walls have shadowed all of it.

const (
	// fanMargin widens a fan, as a slope, so that a ray along one of its edges lies inside.
	fanMargin = 0.01
	// shadowMargin widens a shadow, as a slope, so that rounding can't let a ray through a wall's corner.
	shadowMargin = 1e-12
	// Loading links all corners unless a cast looks at over maxWorkPerCast corners and boxes on average.
	// The average is taken over at least minCasts, so a small level is always linked.
	maxWorkPerCast, minCasts = 600, 400
)

// link fills in what each corner sees. It returns how many corners and boxes it looked at.
//
// On a wide open floor most corners see each other, and few of those links are ever used. There it gives up early,
// and leaves each corner to the first search that turns at it.
func (p *navGraph) link() (work int) {
	found, casts := make([][]uint16, len(p.corners)), 0
	for _, mirrored := range []bool{false, true} {
		v := newView(p, mirrored, false)
		for i := range v.corners {
			v.cast(&v.corners[i], func(j uint16) {
				found[i], found[j] = append(found[i], j), append(found[j], uint16(i))
			})
			casts++
			if work+v.work > maxWorkPerCast*max(casts, minCasts) {
				p.lazy = newLazyLinks(p)
				return work + v.work
			}
		}
		work += v.work
	}
	// Seeing is mutual, so this copies each list, and sorts it.
	for i := range found {
		p.corners[i].sees = make([]uint16, 0, len(found[i]))
	}
	for i := range found {
		for _, j := range found[i] {
			p.corners[j].sees = append(p.corners[j].sees, uint16(i))
		}
	}
	return work
}

// sees returns the corners that a shortest path can go on to from one, in order.
func (p *navGraph) sees(corner int) []uint16 {
	if p.lazy != nil {
		return p.lazy.of(corner)
	}
	return p.corners[corner].sees
}

// lazyLinks finds what a corner sees when that is first asked. It is safe for concurrent use.
type lazyLinks struct {
	views []*view // one for each quarter of the compass
	found []lazyCorner
}

type lazyCorner struct {
	once sync.Once
	sees []uint16
}

func newLazyLinks(p *navGraph) *lazyLinks {
	return &lazyLinks{
		views: []*view{newView(p, false, false), newView(p, false, true), newView(p, true, false), newView(p, true, true)},
		found: make([]lazyCorner, len(p.corners)),
	}
}

func (l *lazyLinks) of(corner int) []uint16 {
	found := &l.found[corner]
	found.once.Do(func() {
		for _, shared := range l.views {
			v := *shared // a cast changes lit and work
			v.cast(&v.corners[corner], func(j uint16) { found.sees = append(found.sees, j) })
		}
		slices.Sort(found.sees)
	})
	return found.sees
}

// view finds the lines that are within 45° of +z. A mirrored one has x and z swapped, and so finds the rest.
// A backward one then has z negated, and finds the same lines from their other ends.
type view struct {
	mirrored, backward bool
	boxes              []box
	corners            []corner
	grid               grid
	rows               [][]uint16 // the corners in each row of the grid, by x
	lit                []interval // the slopes, dx/dz, of the rays that have met no box yet, in order
	work               int
}

type interval struct{ lo, hi float64 }

func newView(p *navGraph, mirrored, backward bool) *view {
	v := &view{mirrored: mirrored, backward: backward, corners: slices.Clone(p.corners)}
	for _, b := range p.boxes {
		v.boxes = append(v.boxes, span(v.place(b.lo), v.place(b.hi)))
	}
	v.grid = newGrid(span(v.place(p.floor.lo), v.place(p.floor.hi)), v.boxes)
	v.rows = make([][]uint16, v.grid.rows)
	for i := range v.corners {
		c := &v.corners[i]
		c.point = v.place(c.point)
		if backward {
			c.diagonal = -c.diagonal
		}
		row := v.grid.row(c.z)
		v.rows[row] = append(v.rows[row], uint16(i))
	}
	for _, row := range v.rows {
		slices.SortFunc(row, func(a, b uint16) int { return cmp.Compare(v.corners[a].x, v.corners[b].x) })
	}
	return v
}

func (v *view) place(q point) point {
	if v.mirrored {
		q = point{q.z, q.x}
	}
	if v.backward {
		q.z = -q.z
	}
	return q
}

// cast yields the corners that a shortest path can go on to from a.
func (v *view) cast(a *corner, yield func(uint16)) {
	tangents := interval{-fanMargin, 1 + fanMargin}
	if a.diagonal > 0 {
		tangents = interval{-1 - fanMargin, fanMargin}
	}
	v.lit = append(v.lit[:0], tangents)
	g, near := &v.grid, 0.0 // near and far are how far the row's edges are from a
	for row := g.row(a.z); row < g.rows && len(v.lit) > 0; row++ {
		far := max(g.origin.z+float64(row+1)*g.cell-a.z, nudge)
		lo, hi := v.lit[0].lo, v.lit[len(v.lit)-1].hi
		west, east := a.x+min(lo*near, lo*far)-nudge, a.x+max(hi*near, hi*far)+nudge

		corners := v.rows[row]
		first := sort.Search(len(corners), func(i int) bool { return v.corners[corners[i]].x >= west })
		for _, id := range corners[first:] {
			b := &v.corners[id]
			if b.x > east {
				break
			}
			v.work++
			if v.reaches(a, b, row, near) {
				yield(id)
			}
		}
		for _, id := range g.run(row, west, east) {
			v.work++
			v.shade(a.point, &v.boxes[id], far)
		}
		near = far
	}
}

// reaches reports whether a is linked to b in this view. The rows before b's have cast their shadows.
func (v *view) reaches(a, b *corner, row int, near float64) bool {
	dx, dz := b.x-a.x, b.z-a.z
	side := max(dx, -dx)
	if dz <= 0 || dz < side || dz == side && v.mirrored || !a.isTangent(b.point) || !b.isTangent(a.point) {
		return false
	}
	slope := dx / dz
	if i := v.litFrom(slope); i == len(v.lit) || v.lit[i].lo > slope {
		return false
	}
	reach := span(a.point, b.point)
	for _, id := range v.grid.run(row, a.x+slope*near, b.x) {
		v.work++
		if w := &v.boxes[id]; w.overlaps(&reach) && w.straddles(a.point, dx, dz) {
			return false
		}
	}
	return true
}

// litFrom returns the index of the first lit interval that ends at or after a slope.
func (v *view) litFrom(slope float64) int {
	return sort.Search(len(v.lit), func(i int) bool { return v.lit[i].hi >= slope })
}

// shade takes out the rays from a that meet a box before they have gone so far along z.
func (v *view) shade(a point, b *box, far float64) {
	const tiny = 1e-100 // stands in for 0, which can't be divided by
	front, back := max(b.lo.z-a.z, tiny), min(b.hi.z-a.z, far)
	if back < front {
		return
	}
	west, east := b.lo.x-a.x, b.hi.x-a.x
	shadow := interval{min(west/front, west/back) - shadowMargin, max(east/front, east/back) + shadowMargin}
	first := v.litFrom(shadow.lo)
	end := first
	for end < len(v.lit) && v.lit[end].lo <= shadow.hi {
		end++
	}
	if end == first {
		return
	}
	left := make([]interval, 0, 2)
	if lo := v.lit[first].lo; lo < shadow.lo {
		left = append(left, interval{lo, shadow.lo})
	}
	if hi := v.lit[end-1].hi; hi > shadow.hi {
		left = append(left, interval{shadow.hi, hi})
	}
	v.lit = slices.Replace(v.lit, first, end, left...)
}
