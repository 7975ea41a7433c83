package binary

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// A cut of some bytes is scored in bits: those that a message takes, given the one before, and these for the layout itself.
const (
	fieldCost = 2.0
	// changeCost is for a field of another type than the one before, since vectors are of one type. It counts twice if both go up and down.
	changeCost = 1.2
	// sizeWeight is the part of a value's own bits that counts. It parts constants, which cost nothing else.
	sizeWeight = 0.5
	// floatBits is what a float of a usual size counts as, and floatDiscount what its random low bits are let off.
	floatBits, floatDiscount = 6, 4
	// wholeDiscount is for a float with no fraction, which bytes seldom make by chance.
	wholeDiscount      = 3
	minBytes, maxBytes = 5, 64
	// mixCost is for each sign that a field holds the bytes of two.
	mixCost = 5.0
)

// number is a type of field. Bytes have no kind.
type number struct {
	kind byte // 'u', 'i' or 'f'
	size int
}

// numbers lists the types. Of two that cost the same, the first is taken.
var numbers = []number{{'i', 4}, {'f', 4}, {'i', 2}, {'u', 1}, {'f', 8}, {'i', 8}, {'u', 2}, {'u', 4}, {'i', 1}}

func (r *reader) bits(n number, data []byte) uint64 {
	bits, _ := model.Integer{Size: n.size, BigEndian: r.bigEndian}.Read(data)
	return bits
}

func (r *reader) signed(n number, data []byte) int64 {
	if shift := 64 - 8*n.size; n.kind == 'i' {
		return int64(r.bits(n, data)<<shift) >> shift
	}
	return int64(r.bits(n, data))
}

func (r *reader) float(n number, data []byte) float64 {
	switch {
	case n.kind != 'f':
		return float64(r.signed(n, data))
	case n.size == 4:
		return float64(math.Float32frombits(uint32(r.bits(n, data))))
	}
	return math.Float64frombits(r.bits(n, data))
}

// typeName leaves out the byte order where it is the dialect's. A header has none of its own.
func (s *segmenter) typeName(name string) string {
	if s.clients == 0 {
		return name
	}
	return strings.TrimSuffix(name, map[bool]string{false: "le", true: "be"}[s.bigEndian])
}

// numbers takes the next bytes of each row as columns.
func (s *segmenter) numbers(size int) {
	tags := tally.Map(s.tags, func(tag int) int { return tag - s.taken })
	fields, cost := s.cut(s.rows, s.table.Rows, min(size, maxStudied), tags)
	s.cost += cost
	if len(s.rows) < minCommon {
		fields = s.zerosAsFloats(fields)
	}
	if size > maxStudied {
		fields = append(fields, number{size: size - maxStudied})
	}
	for _, n := range fields {
		literal := fmt.Sprintf("% x", s.rows[0][:min(n.size, maxBytes)])
		c := model.Column{Type: fmt.Sprint("bytes len=", n.size), Literal: strings.Repeat(literal, tally.One(n.size <= maxBytes))}
		if n.kind != 0 {
			c.Type = s.typeName(fmt.Sprintf("%c%d", n.kind, 8*n.size) + strings.Repeat(map[bool]string{false: "le", true: "be"}[s.bigEndian], tally.One(n.size > 1)))
		}
		c.Tag = slices.ContainsFunc(s.tags, func(tag int) bool { return tag >= s.taken && tag < s.taken+n.size })
		c.Values = tally.Map(s.rows, func(row []byte) model.Value { return s.value(n, row) })
		s.add(c)
		s.noteID(n, s.table.Columns[len(s.table.Columns)-1])
		s.advance(func([]byte) int { return n.size })
	}
}

// knownID is a type of number, and the values that it has for the players.
type knownID struct {
	number
	values map[uint64]bool
}

// noteID keeps the next field of the rows, if it is common and has about a value for each client.
func (s *segmenter) noteID(n number, c *model.Column) {
	if n.kind == 0 || len(s.rows) < minCommon || c.Distinct < 2 || c.Distinct > s.clients+1 || len(s.ids) >= maxTags {
		return
	}
	id := knownID{n, map[uint64]bool{}}
	for _, row := range s.rows {
		id.values[s.bits(n, row)] = true
	}
	s.ids = append(s.ids, id)
}

// holdsID reports whether a field of a rare layout has several values, all of one known id.
func (r *reader) holdsID(n number, pairs []pair, at int) bool {
	differs := func(p pair) bool { return r.bits(n, p.row[at:]) != r.bits(n, pairs[0].row[at:]) }
	return len(pairs) < minCommon && slices.ContainsFunc(pairs, differs) && slices.ContainsFunc(r.ids, func(id knownID) bool {
		return id.number == n && tally.All(pairs, func(p pair) bool { return id.values[r.bits(n, p.row[at:])] })
	})
}

func (r *reader) value(n number, data []byte) model.Value {
	switch n.kind {
	case 0:
		return model.Value{Text: hex.EncodeToString(data[:n.size])}
	case 'f':
		v := r.float(n, data)
		if math.IsNaN(v) || math.IsInf(v, 0) {
			v = 0
		}
		return model.Value{Text: strconv.FormatFloat(v, 'f', -1, 8*n.size), Number: v, Numeric: true}
	}
	return model.Value{Text: strconv.FormatInt(r.signed(n, data), 10), Number: r.float(n, data), Numeric: true, Whole: true}
}

// pair is a row, and the one before it that it is most like: the same player's last.
type pair struct{ row, before []byte }

func pairUp(rows [][]byte, messages []*model.Message, size int) (pairs []pair) {
	const searched, sampled = 64, 160
	indexes := make([]int, len(rows))
	for i := range indexes {
		indexes[i] = i
	}
	for _, i := range tally.Sample(indexes, sampled) {
		p, maxSame := pair{rows[i], rows[i]}, -1
		for j := i - 1; j >= max(0, i-searched); j-- {
			same := 0
			for at := range size {
				same += tally.One(rows[i][at] == rows[j][at])
			}
			// The nearest of those that are about as alike is the likeliest to be the same player's.
			if messages[j].Client == messages[i].Client && same < size && same > maxSame {
				p.before, maxSame = rows[j], same
			}
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// cut returns the cheapest way to cut the first bytes of rows into fields, and its cost.
func (r *reader) cut(rows [][]byte, messages []*model.Message, size int, tags []int) (fields []number, cost float64) {
	if len(rows) == 0 || size == 0 {
		return nil, 0
	}
	type path struct {
		cost  float64
		field number
		moves bool
		prior *path
	}
	pairs, now := pairUp(rows, messages, size), float64(messages[0].At.Unix())
	// best holds, for each offset, the cheapest path that ends there with each type.
	best := make([][]*path, size+1)
	best[0] = []*path{{}}
	byteCosts, habits := make([]float64, size), make([]habit, size)
	for at := range size {
		byteCosts[at], habits[at] = bytesCost(pairs, at), habitOf(pairs, at)
	}
	for at := range size {
		extend := func(n number, cost float64) {
			var next *path
			moves := n.kind != 0 && slices.ContainsFunc(habits[at:at+n.size], func(h habit) bool { return h.kind == changing }) &&
				slices.ContainsFunc(pairs, func(p pair) bool { return r.float(n, p.row[at:]) < r.float(n, p.before[at:]) })
			for _, prior := range best[at] {
				total := prior.cost + fieldCost + cost + changeCost*float64(tally.One(at > 0 && prior.field != n)*(1+tally.One(moves && prior.moves)))
				if next == nil || total < next.cost {
					next = &path{total, n, moves, prior}
				}
			}
			if next != nil && !math.IsInf(cost, 1) {
				best[at+n.size] = append(best[at+n.size], next)
			}
		}
		hasTag := func(width int) bool {
			return slices.ContainsFunc(tags, func(tag int) bool { return tag >= at && tag < at+width })
		}
		for _, n := range numbers {
			switch {
			case at+n.size > size || hasTag(n.size) && !r.isTag(n, pairs, at):
			case n == number{'i', 8} && r.isNarrowID(pairs, at, habits[at:at+n.size]):
			case r.holdsID(n, pairs, at):
				extend(n, -mixCost-float64(n.size))
			case r.extendsSign(n, pairs, at):
				extend(n, r.numberCost(n, pairs, at, now)-mixCost*float64(n.size/2))
			default:
				extend(n, r.numberCost(n, pairs, at, now)+mixCost*float64(r.oddDigits(n, habits[at:at+n.size])))
			}
		}
		total := 0.0
		for width := 1; width <= min(maxBytes, size-at) && !hasTag(width); width++ {
			total += byteCosts[at+width-1] + mixCost*float64(tally.One(width > 1 && habits[at+width-1].kind != habits[at+width-2].kind))
			if width >= minBytes {
				// A token is one field, though each four of its bytes look like a random id.
				ids := width / 4 * tally.One(width >= 8 && tally.All(habits[at:at+width], func(h habit) bool { return h.kind == personal }))
				extend(number{size: width}, total-mixCost*float64(ids))
			}
		}
	}
	last := slices.MinFunc(best[size], func(a, b *path) int { return int(math.Round(1e6 * (a.cost - b.cost))) })
	for p := last; p.prior != nil; p = p.prior {
		fields = append(fields, p.field)
	}
	slices.Reverse(fields)
	return fields, last.cost
}

// habit is how the byte at one place differs from row to row. small says that it is always below 16.
type habit struct {
	kind  uint8
	small bool
}

// The kinds of habit. A personal byte differs between players, and not over time.
const (
	constant = iota
	personal
	changing
)

func habitOf(pairs []pair, at int) habit {
	h := habit{small: tally.All(pairs, func(p pair) bool { return p.row[at] < 16 })}
	switch values := len(tally.Partition(pairs, func(p pair) byte { return p.row[at] })); {
	case values == 1:
	case values <= model.MaxClients/4 && tally.Share(pairs, func(p pair) bool { return p.row[at] != p.before[at] }) < 0.05:
		h.kind = personal
	default:
		h.kind = changing
	}
	return h
}

// oddDigits counts the bytes of a whole number that keep to one value or to small ones, though a higher byte does not.
// It is -1 for four bytes that are all a player's own, as those of a random id are.
func (r *reader) oddDigits(n number, habits []habit) (count int) {
	if n.kind == 'f' {
		return 0
	} else if n.size == 4 && tally.All(habits, func(h habit) bool { return h == habit{kind: personal} }) {
		return -1
	}
	varies := false
	for i := range habits {
		h := habits[len(habits)-1-i]
		if r.bigEndian {
			h = habits[i]
		}
		count += tally.One(varies && (h.kind == constant || h.small))
		varies = varies || h.kind != constant
	}
	return count
}

// extendsSign reports whether the upper half of a wide number only repeats the sign of the lower, which has had both.
// Two fields would not keep to that.
func (r *reader) extendsSign(n number, pairs []pair, at int) bool {
	if n.kind != 'i' || n.size < 4 {
		return false
	}
	values, limit := tally.Map(pairs, func(p pair) int64 { return r.signed(n, p.row[at:]) }), int64(1)<<(4*n.size-1)
	low, high := slices.Min(values), slices.Max(values)
	return low >= -limit && low < -1 && high > 0 && high < limit
}

// isNarrowID reports whether eight bytes are each player's own small number. The zeros beside it are likely another field,
// such as the number of the player's first object.
func (r *reader) isNarrowID(pairs []pair, at int, habits []habit) bool {
	has := func(kind uint8) bool {
		return slices.ContainsFunc(habits, func(h habit) bool { return h.kind == kind })
	}
	return has(personal) && !has(changing) && tally.All(pairs, func(p pair) bool { return r.bits(number{'i', 8}, p.row[at:]) <= math.MaxInt32 })
}

// zerosAsFloats takes a few zeros between two floats for floats. Players start on an axis and unturned, so a rare message can't show them.
func (s *segmenter) zerosAsFloats(fields []number) (out []number) {
	const maxZeros = 20
	float, at, since, zeros := number{'f', 4}, 0, 0, -1
	for _, n := range fields {
		switch {
		case n == float && zeros > 0 && zeros <= maxZeros && zeros%n.size == 0:
			out = append(out[:since], slices.Repeat([]number{float}, zeros/n.size)...)
			fallthrough
		case n == float:
			since, zeros = len(out)+1, 0
		case zeros >= 0 && tally.All(s.rows, func(row []byte) bool { return len(bytes.Trim(row[at:at+n.size], "\x00")) == 0 }):
			zeros += n.size
		default:
			zeros = -1
		}
		out, at = append(out, n), at+n.size
	}
	return out
}

// isTag reports whether a number is a tag's byte and zeros.
func (r *reader) isTag(n number, pairs []pair, at int) bool {
	first := r.bits(n, pairs[0].row[at:])
	return n.kind != 'f' && n.size <= 4 && first < 256 && n != number{'i', 1} && tally.All(pairs, func(p pair) bool { return r.bits(n, p.row[at:]) == first })
}

// stepBits returns the bits that a change of some size takes.
func stepBits(change float64) float64 {
	if change == 0 {
		return 0
	}
	return 2 + math.Log2(math.Abs(change))
}

// bytesCost returns that of one byte with no meaning. Zeros are cheap, as they pad.
func bytesCost(pairs []pair, at int) float64 {
	if tally.All(pairs, func(p pair) bool { return p.row[at] == 0 }) {
		return 0.8
	}
	return 7.7*sizeWeight + 8.5*tally.Share(pairs, func(p pair) bool { return p.row[at] != p.before[at] })
}

func (r *reader) numberCost(n number, pairs []pair, at int, now float64) float64 {
	var own, change float64
	unusual, zeros := 0, 0
	for _, p := range pairs {
		v := math.Abs(r.float(n, p.row[at:]))
		isTime := n.size >= 4 && n != number{'f', 4} && (math.Abs(v-now) < 1e6 || math.Abs(v/1e3-now) < 1e6)
		step := stepBits(float64(r.signed(number{'i', n.size}, p.row[at:]) - r.signed(number{'i', n.size}, p.before[at:])))
		switch {
		case n.kind != 'f':
			step = stepBits(r.float(n, p.row[at:]) - r.float(n, p.before[at:]))
			// A number that fills its type is more likely a piece of a token.
			full := n.size > 1 && v >= math.Ldexp(1, 7*n.size-2)
			own += (math.Log2(1+v) + 5*float64(tally.One(full))) * float64(tally.One(!isTime))
		case v == 0:
			zeros++
		default:
			own += floatBits - wholeDiscount*float64(tally.One(v == math.Trunc(v) && v < 1e5))
			// A 0 and a usual f32 read as an f64 that is very small or very large, so its usual range is narrower.
			usual := isTime || n.size == 4 && v > 1e-4 && v < 1e6 || v > 1e-2 && v < 1e5
			unusual += tally.One(!usual) + len(pairs)*tally.One(!isTime && !(v < 1e7))
		}
		if n.kind == 'f' && step > 0 {
			step = max(0, floatStep(r.bits(n, p.row[at:]), r.bits(n, p.before[at:]), step)-floatDiscount)
		}
		change += step
	}
	count := float64(len(pairs))
	switch {
	case n.kind == 'f' && (unusual*5 > len(pairs)-zeros || n.size == 8 && zeros == len(pairs)):
		return math.Inf(1)
	case n.kind == 'f' && zeros == len(pairs):
		own += 2 * count
	case n == number{'i', 8}, n == number{'i', 1}, n.kind == 'u' && n.size > 1:
		own += 2 * count // these are rare, so they must do clearly better
	}
	return (sizeWeight*own + change) / count
}

// floatStep returns the bits of a change between two floats, less the low bits that both leave at zero.
func floatStep(a, b uint64, step float64) float64 {
	for low := a | b; low&1 == 0 && step > 2; low >>= 1 {
		step--
	}
	return step
}
