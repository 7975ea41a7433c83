package binary

import (
	"math"
	"math/bits"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// The entries of a list are alike: each has its zeros, its large bytes and its changing bytes where the one before has them.
// That shows where entries end though no size does.

// maxProfiled bounds the bytes of a row that are compared.
const maxProfiled = 1024

// How much a difference between entries weighs against what they share. It is less where something else speaks for a list.
const strict, lenient = 2.5, 1.5

// behaviour is how large the byte at one place is, and how often it changes. Both run from 0 to 1.
type behaviour struct{ size, changes float64 }

func (b behaviour) weight() float64 { return b.size + b.changes }

func (b behaviour) gap(to behaviour) float64 {
	return math.Abs(b.size-to.size) + math.Abs(b.changes-to.changes)
}

// profile is the behaviour of each byte of some rows.
type profile []behaviour

// profileOf compares each of some rows with the one that its client heard before.
func profileOf(rows [][]byte, messages []*model.Message, picked []int) profile {
	var pairs []pair
	size := maxProfiled
	for _, own := range tally.Partition(picked, func(row int) int { return messages[row].Client }) {
		for i, row := range own {
			pairs, size = append(pairs, pair{rows[row], rows[own[max(0, i-1)]]}), min(size, len(rows[row]))
		}
	}
	pairs = tally.Sample(pairs, 100)
	p := make(profile, size*min(len(pairs), 1))
	for at := range p {
		length, changes, inWord := 0, 0, true
		for _, two := range pairs {
			c := two.row[at]
			length, changes, inWord = length+bits.Len8(c), changes+tally.One(c != two.before[at]), inWord && (c == 0 || isWordByte(c))
		}
		// Names differ in length, so their letters count as the zeros that fill their fields.
		if !inWord {
			p[at] = behaviour{float64(length) / float64(8*len(pairs)), math.Cbrt(float64(changes) / float64(len(pairs)))}
		}
	}
	return p
}

// likeness returns by how much some entries are more alike than different. It is 0 unless they are clearly so.
func (p profile) likeness(start, stride, count int, strictness float64) float64 {
	minLikeness := strictness - 1
	var weight, gap float64
	end := min(start+(count-1)*stride, len(p)-stride)
	for at := start; at < end; at++ {
		weight, gap = weight+(p[at].weight()+p[at+stride].weight())/2, gap+p[at].gap(p[at+stride])
	}
	if likeness := weight - strictness*gap; likeness >= minLikeness && start+2*stride <= len(p) && p.changes(start, end) && p.changes(start+stride, end+stride) {
		return likeness
	}
	return 0
}

// changes reports whether any byte between two places does.
func (p profile) changes(from, to int) bool {
	return p.changesMore(from, to, 0)
}

// changesMore reports whether any byte between two places changes in more than a share of the rows.
func (p profile) changesMore(from, to int, share float64) bool {
	limit := math.Cbrt(share)
	return slices.ContainsFunc(p[min(from, len(p)):min(to, len(p))], func(b behaviour) bool { return b.changes > limit })
}

// strideOf returns the size at which the entries that follow each count are most alike, or 0.
func (s *segmenter) strideOf(counts []int, after [][]byte) (best int) {
	count, share := tally.Commonest(tally.Filter(counts, func(count int) bool { return count > 1 }), func(count int) int { return count })
	having := func(count int) []int {
		return tally.Filter(s.table.Indexes(), func(row int) bool { return counts[row] == count })
	}
	if share == 0 || len(having(count)) < 10 {
		return 0
	}
	p, maxLikeness := profileOf(after, s.table.Rows, having(count)), 0.0
	strictness := strict
	if s.countsPlayers(counts) {
		strictness = lenient
	}
	for stride := minEntry + 1; stride <= maxEntry; stride++ {
		if likeness := p.likeness(0, stride, count, strictness); likeness > maxLikeness && holdsAll(counts, after, stride) {
			best, maxLikeness = stride, likeness
		}
	}
	// In messages of one size, the places that a short list leaves free don't change.
	if few := slices.Min(counts); s.sameSize() && profileOf(after, s.table.Rows, having(few)).changes(few*best, count*best) {
		return 0
	}
	return best
}

// countsPlayers reports whether a number goes up as clients join. It may leave out the one that hears it.
func (s *segmenter) countsPlayers(counts []int) bool {
	heard := map[int]bool{}
	stages := tally.Partition(s.table.Indexes(), func(row int) int {
		heard[s.table.Rows[row].Client] = true
		return len(heard)
	})
	agrees := func(missing int) bool {
		for joined, rows := range stages {
			if len(rows) >= 3 && tally.Share(rows, func(row int) bool { return counts[row] == joined+1-missing }) <= 0.5 {
				return false
			}
		}
		return true
	}
	return len(stages) > 1 && counts[0] < slices.Max(counts) && (agrees(0) || agrees(1))
}

// slots finds an array of a fixed length with a place for each player. Each place is still until its player joins, and then
// behaves as the one before it.
func (s *segmenter) slots() (head, stride, count int) {
	clients, all := tally.First(s.table.ByClient(), 4), s.table.Indexes()
	if len(clients) < 2 || s.table.Layout.From() == model.FromClient || len(s.rows) < 30 || clients[1][0] < 4 {
		return 0, 0, 0
	}
	before := tally.Map(clients, func(rows []int) profile { return profileOf(s.rows, s.table.Rows, all[:rows[0]*3/4]) })
	late, maxLikeness := profileOf(s.rows, s.table.Rows, all[clients[len(clients)-1][0]:]), 0.0
	lateRows, shortest := tally.Sample(s.rows[clients[len(clients)-1][0]:], 50), s.shortest()
	fillInTurn := func(start, size int) bool {
		for i := 1; i < len(clients); i++ {
			at := start + i*size
			// A host who stands still may move up a place as others join.
			if before[i].changesMore(at, start+len(clients)*size, 0.025) || !late.changes(at, at+size) {
				return false
			}
		}
		// Two small places could be one player's x and y, so there must be free ones too.
		free := start + len(clients)*size
		return size >= 8 || free+2*size <= len(late) && !late.changes(free, free+2*size)
	}
	for size := minEntry + 1; size <= maxEntry; size++ {
		for start := s.minHead(); start <= maxTagOffset && start+len(clients)*size <= len(late); start++ {
			likeness := late.likeness(start, size, len(clients), lenient)
			// Entries are as alike from any place in them. Most start with an id, and unless a count follows, they end where the message does.
			if likeness > 0 && start+s.taken > 0 && s.startWithIDs(lateRows, start, size, len(clients)) {
				likeness *= 2
			}
			if (shortest-start)%size == 0 {
				likeness *= 1.5
			}
			if likeness > maxLikeness && fillInTurn(start, size) {
				head, stride, maxLikeness = start, size, likeness
			}
		}
	}
	if stride == 0 {
		return 0, 0, 0
	}
	// The slots that nobody took are all the same.
	count = len(clients)
	first := s.rows[0]
	for head+(count+1)*stride <= s.shortest() && !before[1].changes(head+count*stride, head+(count+1)*stride) &&
		differences(first[head+count*stride:][:stride], first[head+(len(clients)-1)*stride:][:stride]) <= 2 {
		count++
	}
	return head, stride, count
}

// startWithIDs reports whether some entries mostly start with whole numbers that follow each other, in any order and with one gap at most.
func (s *segmenter) startWithIDs(rows [][]byte, start, stride, count int) bool {
	return slices.ContainsFunc(s.integers(), func(integer model.Integer) bool {
		return integer.Size > 0 && tally.Share(rows, func(row []byte) bool {
			ids := make([]uint64, count)
			for i := range ids {
				ids[i], _ = integer.Read(row[start+i*stride:])
			}
			slices.Sort(ids)
			return ids[count-1]-ids[0] <= uint64(count) && ids[count-1] <= 2*model.MaxClients && len(slices.Compact(ids)) == count
		}) > 0.8
	})
}

func differences(a, b []byte) (count int) {
	for i := range a {
		count += tally.One(a[i] != b[i])
	}
	return count
}
