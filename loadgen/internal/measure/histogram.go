package measure

import (
	"math/bits"
	"time"
)

const (
	// significantBits gives the buckets of an HDR histogram of three digits.
	significantBits = 11
	// maxTime is the longest time that a histogram records. A longer one is recorded as maxTime.
	maxTime = time.Hour
	// bucketCount covers 32 bits of microseconds, which is more than maxTime.
	bucketCount = (32 - significantBits + 2) << (significantBits - 1)
)

// Bucket is a count of times that an HDR histogram can't tell apart.
type Bucket struct {
	Micros uint32 // the lowest of them
	Count  int64
}

func (b Bucket) time() time.Duration { return time.Duration(b.Micros) * time.Microsecond }

// middle returns the microseconds in the middle of the bucket.
func (b Bucket) middle() uint32 {
	width := uint32(1) << max(bits.Len32(b.Micros)-significantBits, 0)
	return b.Micros&^(width-1) + width/2
}

// Histogram is the buckets that are not empty, in rising order: small enough to send each second,
// and merged with no loss.
type Histogram struct {
	Buckets   []Bucket `json:",omitempty"`
	MaxMicros uint32   `json:",omitempty"`
}

// Merge returns the histogram of the samples of both.
func (h Histogram) Merge(other Histogram) Histogram {
	a, b := h.Buckets, other.Buckets
	merged := make([]Bucket, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Micros < b[0].Micros:
			merged, a = append(merged, a[0]), a[1:]
		case a[0].Micros > b[0].Micros:
			merged, b = append(merged, b[0]), b[1:]
		default:
			merged = append(merged, Bucket{a[0].Micros, a[0].Count + b[0].Count})
			a = a[1:]
			b = b[1:]
		}
	}
	return Histogram{append(append(merged, a...), b...), max(h.MaxMicros, other.MaxMicros)}
}

// Count returns the number of samples.
func (h Histogram) Count() int64 { return h.CountAbove(-1) }

// CountAbove returns the number of samples that are longer than d.
func (h Histogram) CountAbove(d time.Duration) (n int64) {
	for _, b := range h.Buckets {
		if b.time() > d {
			n += b.Count
		}
	}
	return n
}

// Percentile returns the time that p percent of the samples don't exceed, or 0 if there are none.
func (h Histogram) Percentile(p float64) time.Duration {
	return h.quantile(p/100, func(b Bucket) float64 { return float64(b.Count) })
}

// TimeWeightedMedian returns the time up to which the samples make half of their sum. Of gaps it is the
// one that a player is usually in, however many updates come in a burst.
func (h Histogram) TimeWeightedMedian() time.Duration {
	return h.quantile(0.5, func(b Bucket) float64 { return float64(b.Count) * float64(b.Micros) })
}

func (h Histogram) quantile(share float64, weight func(Bucket) float64) time.Duration {
	var total, sum float64
	for _, b := range h.Buckets {
		total += weight(b)
	}
	for _, b := range h.Buckets {
		sum += weight(b)
		if sum >= min(share, 1)*total {
			return b.time()
		}
	}
	return 0
}

// Coarse returns h with each time rounded up, by under 1%, for keeping many of them.
func (h Histogram) Coarse() Histogram {
	coarse := Histogram{MaxMicros: h.MaxMicros}
	for _, b := range h.Buckets {
		b.Micros |= 1<<max(bits.Len32(b.Micros)-8, 0) - 1
		if last := len(coarse.Buckets) - 1; last >= 0 && coarse.Buckets[last].Micros == b.Micros {
			coarse.Buckets[last].Count += b.Count
		} else {
			coarse.Buckets = append(coarse.Buckets, b)
		}
	}
	return coarse
}

// tally collects one second's times. It has the buckets of [Distribution], whose library can't be
// emptied into a Histogram without a copy of all of them.
type tally struct {
	counts [bucketCount]uint32
	max    uint32
}

func bucketOf(micros uint32) int {
	shift := max(bits.Len32(micros)-significantBits, 0)
	return shift<<(significantBits-1) + int(micros>>shift)
}

func (t *tally) add(d time.Duration, n int) {
	micros := uint32(min(max(d, 0), maxTime) / time.Microsecond)
	t.counts[bucketOf(micros)] += uint32(n)
	t.max = max(t.max, micros)
}

// take returns what was added, and starts again.
func (t *tally) take() Histogram {
	used := 0
	for _, n := range t.counts[:bucketOf(t.max)+1] {
		if n > 0 {
			used++
		}
	}
	h := Histogram{make([]Bucket, 0, used), t.max}
	for i := 0; len(h.Buckets) < used; i++ {
		if n := t.counts[i]; n > 0 {
			shift := max(i>>(significantBits-1)-1, 0)
			h.Buckets = append(h.Buckets, Bucket{uint32(i-shift<<(significantBits-1)) << shift, int64(n)})
			t.counts[i] = 0
		}
	}
	t.max = 0
	return h
}
