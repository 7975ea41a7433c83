package measure

import (
	"sync"
	"time"

	"github.com/scrimwire/scrimwire/loadgen/internal/meter"
)

// Horizon is how long a move may be pending, and so how long a position must go unreported before
// reporting it is a move again.
const Horizon = 10 * time.Second

// blocks is how many parts a trail has, each with a bounding box.
const blocks = 16

// point is a place on the floor. Height is left out: bots don't climb, and servers add gravity.
type point struct{ x, z float32 }

func (s point) distance(to point) float32 {
	return greater(greater(s.x-to.x, to.x-s.x), greater(s.z-to.z, to.z-s.z))
}

// within is distance(to) <= margin, with branches that a processor predicts.
func (s point) within(to point, margin float32) bool {
	dx, dz := s.x-to.x, s.z-to.z
	return dx*dx <= margin*margin && dz*dz <= margin*margin
}

// greater is max without the care for NaN and negative zero, which costs more than the rest here.
func greater(a, b float32) float32 {
	if a > b {
		return a
	}
	return b
}

// waypoint is a position that a bot reported, and that differs from the one before.
type waypoint struct {
	point
	// stamp is when it was due, in microseconds that wrap. The lowest bit says that it is a move.
	// A return to a recent position is not a move, but seeing it shows that the moves before it have arrived.
	stamp uint32
}

func (s *waypoint) isMove() bool { return s.stamp&1 != 0 }

func (s *waypoint) age(now time.Duration) time.Duration {
	return time.Duration(int32(uint32(now/time.Microsecond)-s.stamp&^1)) * time.Microsecond
}

type box struct{ low, high point }

func (b *box) near(s point, margin float32) bool {
	// Each product is negative where s is outside on that axis.
	return (s.x-b.low.x+margin)*(b.high.x+margin-s.x) >= 0 && (s.z-b.low.z+margin)*(b.high.z+margin-s.z) >= 0
}

// cell is a square of the floor, far wider than the precision.
type cell struct{ x, z int64 }

func (s point) cell(precision float32) cell {
	perMetre := 1 / (64 * precision)
	return cell{int64(s.x * perMetre), int64(s.z * perMetre)}
}

// bits returns the two bits that stand for the cell in a filter.
func (c cell) bits() uint64 {
	hash := (uint64(c.x)*0x9E3779B97F4A7C15 + uint64(c.z)) * 0xD6E8FEB86659FD93
	return 1<<(hash>>58) | 1<<(hash>>52&63)
}

// nearBits returns the bits of every point within the precision. At a cell's edge there are none.
func (s point) nearBits(precision float32) uint64 {
	margin := 2 * precision // with room for rounding
	low, high := point{s.x - margin, s.z - margin}.cell(precision), point{s.x + margin, s.z + margin}.cell(precision)
	if low != high {
		return 0
	}
	return low.bits()
}

// trail is a bot's waypoints of the last [Horizon]. Its watchers may be on other goroutines.
type trail struct {
	mu sync.Mutex
	// Waypoints are numbered from 0, and head is the next number. Those before cut were made before
	// the bot was last displaced, and nobody waits for them.
	head, cut uint32
	waypoints []waypoint // a ring
	gone      bool       // no more waypoints will come
	watched   bool
	sign      meter.Sign // how the latest press shows, if the bot steers by keys
	last      point
	// boxes bound equal blocks of the ring, so that a new position is seldom compared with any waypoint.
	boxes [blocks]box
	// filters has the bits of the cells that each block's waypoints are in. It spares most of the
	// comparisons that the boxes leave, where a bot runs the same way again.
	filters [blocks]uint64
}

func (t *trail) init(interval time.Duration) {
	// The extra second gives the watchers time to notice that a move has passed the horizon. The
	// extra block stands in for the one that is being overwritten, whose box has been reset.
	t.waypoints = make([]waypoint, (int((Horizon+time.Second)/interval)/(blocks-1)+1)*blocks)
}

func (t *trail) at(number uint32) *waypoint { return &t.waypoints[number%uint32(len(t.waypoints))] }

// oldest returns the number of the first waypoint that the ring still has.
func (t *trail) oldest() uint32 { return t.head - min(t.head, uint32(len(t.waypoints))) }

// report adds a position that the bot sends. Only the bot's own goroutine calls it, so reading
// takes no lock.
func (t *trail) report(due time.Duration, s point, precision float32, counts bool) {
	if t.head > 0 && t.last.within(s, precision) {
		return
	}
	next := waypoint{s, uint32(due/time.Microsecond) &^ 1}
	if counts && !t.reportedLately(due, s, precision) {
		next.stamp |= 1
	}
	index, perBlock := t.head%uint32(len(t.waypoints)), uint32(len(t.waypoints)/blocks)
	if b := &t.boxes[index/perBlock]; index%perBlock == 0 {
		*b, t.filters[index/perBlock] = box{s, s}, 0
	} else {
		b.low = point{-greater(-b.low.x, -s.x), -greater(-b.low.z, -s.z)}
		b.high = point{greater(b.high.x, s.x), greater(b.high.z, s.z)}
	}
	t.filters[index/perBlock] |= s.cell(precision).bits()
	t.mu.Lock()
	t.waypoints[index], t.last = next, s
	t.head++
	t.mu.Unlock()
}

func (t *trail) reportedLately(now time.Duration, s point, precision float32) bool {
	filled, perBlock := int(min(t.head, uint32(len(t.waypoints)))), len(t.waypoints)/blocks
	near := s.nearBits(precision)
	for block := 0; block*perBlock < filled; block++ {
		if t.filters[block]&near != near || !t.boxes[block].near(s, precision) {
			continue
		}
		for i := block * perBlock; i < min((block+1)*perBlock, filled); i++ {
			// A position was being reported until the waypoint after it, which the newest doesn't reach here.
			if t.waypoints[i].within(s, precision) {
				if age := t.waypoints[(i+1)%len(t.waypoints)].age(now); age >= 0 && age < Horizon {
					return true
				}
			}
		}
	}
	return false
}

// Identity is how a server's updates name a player. Some servers number each room's from 1.
type Identity struct {
	Room int
	ID   uint64
}

// Directory finds the bots of one process by their identity. Its zero value is ready for use, by
// many goroutines.
type Directory struct {
	mu      sync.RWMutex
	entries map[Identity]directoryEntry
}

type directoryEntry struct {
	trail *trail // nil once several bots have had the identity at one time
	bots  int
}

// add lists a trail, and reports whether its identity is its own.
func (d *Directory) add(who Identity, t *trail) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.entries == nil {
		d.entries = map[Identity]directoryEntry{}
	}
	old, taken := d.entries[who]
	if taken {
		t = nil
	}
	if old.trail != nil {
		old.trail.end()
	}
	d.entries[who] = directoryEntry{t, old.bots + 1}
	return !taken
}

func (d *Directory) remove(who Identity) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if entry := d.entries[who]; entry.bots > 1 {
		d.entries[who] = directoryEntry{nil, entry.bots - 1}
	} else {
		delete(d.entries, who)
	}
}

func (d *Directory) find(who Identity) *trail {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.entries[who].trail
}

// end tells the watchers to wait for nothing more.
func (t *trail) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.gone = true
}
