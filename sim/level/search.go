package level

import (
	"math"
	"sort"
)

const (
	// fromStart stands for a path's start where a corner's number is expected.
	fromStart = -1
	// maxDetourWalls bounds the walls among which a path is sought that is longer than its caller needs.
	maxDetourWalls = 128
)

// noLengthLimit asks for a path however long it is.
var noLengthLimit = math.Inf(1)

// search is the scratch space of one A* search over a graph's corners.
type search struct {
	graph *navGraph
	round uint64
	marks []mark
	queue []candidate // a binary heap, by estimate
	path  []point
}

// mark is what the search numbered round knows of a corner.
type mark struct {
	round   uint64
	walked  float64
	parent  int16
	settled bool
}

type candidate struct {
	estimate, walked float64
	corner, parent   int16
}

func newSearch(p *navGraph) *search {
	n := len(p.corners)
	return &search{graph: p, marks: make([]mark, n), queue: make([]candidate, 0, 4*n), path: make([]point, 0, n+1)}
}

// route returns the turns of the shortest path between two free points that
// don't see each other, and then b, or nil if there is no path. The result is
// valid until the next call.
//
// It looks for a short path first, among the corners near enough to lie on one,
// so that going round a corner costs the same on a level of any size.
// A path of up to needed metres is always found, and a longer one unless that
// means a search among over maxDetourWalls.
func (s *search) route(a, b point, needed float64) []point {
	for tried, limit := a.distance(b), 1.25*a.distance(b)+2; ; tried, limit = limit, 2*limit {
		maxCorners := len(s.graph.corners)
		if tried > needed {
			maxCorners = 2 * maxDetourWalls // a path can start round two of a wall's corners
		}
		last, cut := s.within(a, b, limit, maxCorners)
		if last != fromStart {
			return s.trace(last, a, b)
		}
		if !cut {
			return nil
		}
	}
}

// within returns the last corner of the shortest path if that is no longer than
// limit. Otherwise it returns fromStart, and whether the limit ruled out any corner.
// It gives up for good if the path could start round more than maxCorners corners.
func (s *search) within(a, b point, limit float64, maxCorners int) (last int16, cut bool) {
	corners := s.graph.corners
	s.round++
	s.queue = s.queue[:0]

	// Whether the start sees a corner is tested only if that corner's turn comes.
	west, east := (a.x+b.x-limit)/2, (a.x+b.x+limit)/2
	i := sort.Search(len(corners), func(i int) bool { return corners[i].x >= west })
	cut = i > 0
	for ; i < len(corners) && corners[i].x <= east; i++ {
		if c := &corners[i]; c.isTangent(a) {
			walked := a.distance(c.point)
			switch estimate := walked + c.distance(b); {
			case estimate > limit:
				cut = true
			case len(s.queue) == maxCorners:
				return fromStart, false
			default:
				s.push(candidate{estimate, walked, int16(i), fromStart})
			}
		}
	}
	cut = cut || i < len(corners)

	for len(s.queue) > 0 {
		top := s.pop()
		c, m := &corners[top.corner], s.mark(top.corner)
		if m.settled || top.parent == fromStart && !s.graph.open(a, c.point) {
			continue
		}
		m.settled, m.parent = true, top.parent
		if c.isTangent(b) && s.graph.open(c.point, b) {
			return top.corner, false
		}
		for _, id := range s.graph.sees(int(top.corner)) {
			next := s.mark(int16(id))
			if next.settled {
				continue
			}
			walked := top.walked + c.distance(corners[id].point)
			if walked >= next.walked {
				continue
			}
			next.walked = walked
			if estimate := walked + corners[id].distance(b); estimate <= limit {
				s.push(candidate{estimate, walked, int16(id), top.corner})
			} else {
				cut = true
			}
		}
	}
	return fromStart, cut
}

func (s *search) mark(corner int16) *mark {
	m := &s.marks[corner]
	if m.round != s.round {
		*m = mark{round: s.round, walked: math.Inf(1)}
	}
	return m
}

func (s *search) trace(last int16, a, b point) []point {
	path := s.path[:cap(s.path)]
	i := len(path) - 1
	path[i] = b
	for ; last != fromStart; last = s.marks[last].parent {
		if turn := s.graph.corners[last].point; turn.distance(a) > surfaceTolerance {
			i--
			path[i] = turn
		}
	}
	return path[i:]
}

func (s *search) push(c candidate) {
	s.queue = append(s.queue, c)
	i := len(s.queue) - 1
	for ; i > 0 && s.queue[(i-1)/2].estimate > c.estimate; i = (i - 1) / 2 {
		s.queue[i] = s.queue[(i-1)/2]
	}
	s.queue[i] = c
}

func (s *search) pop() candidate {
	n := len(s.queue) - 1
	top, moved := s.queue[0], s.queue[n]
	i := 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && s.queue[child+1].estimate < s.queue[child].estimate {
			child++
		}
		if s.queue[child].estimate >= moved.estimate {
			break
		}
		s.queue[i] = s.queue[child]
	}
	s.queue[i] = moved
	s.queue = s.queue[:n]
	return top
}

// walk yields each turn of the shortest path between two free points, and then
// b, until yield returns false. It reports whether route found a path.
func (p *navGraph) walk(a, b point, needed float64, yield func(point) bool) bool {
	if p.open(a, b) {
		yield(b)
		return true
	}
	s := p.searches.Get().(*search)
	defer p.searches.Put(s)
	path := s.route(a, b, needed)
	for _, turn := range path {
		if !yield(turn) {
			break
		}
	}
	return path != nil
}
