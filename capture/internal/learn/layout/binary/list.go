package binary

import (
	"fmt"
	"iter"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// The bytes of an entry, and those between a count and its list.
const minEntry, maxEntry, maxGap = 3, 128, 12

// entrySize returns the size of the entry that starts data, or 0 if none does.
type entrySize func(data []byte) int

func fixedSize(stride int) entrySize {
	return func(data []byte) int { return stride * tally.One(len(data) >= stride) }
}

// counted is one way to read a list after its count.
type counted struct {
	model.Integer
	at     int
	counts []int
	after  [][]byte
	// gap is the bytes before the first entry. exact says that the list explains the rows' sizes.
	gap            int
	size           entrySize
	exact, hasText bool
}

// listAt finds a count that agrees with the sizes, or with how many entries are alike. sure says that it varies with the sizes or the players.
func (s *segmenter) listAt(at int) (take element, sure bool) {
	if s.table.IsList() {
		return nil, false
	}
	var best counted
	var minCost float64
	for _, integer := range s.integers() {
		list := counted{Integer: integer, at: at, counts: make([]int, len(s.rows)), after: make([][]byte, len(s.rows))}
		plausible := integer.Size > 0
		for i := 0; i < len(s.rows) && plausible; i++ {
			count, width := integer.Read(s.rows[i][at:])
			list.counts[i], list.after[i] = int(min(count, 1<<16)), s.rows[i][at+width:]
			plausible = width > 0 && list.counts[i]*minEntry <= len(list.after[i])
		}
		if !plausible || slices.Max(list.counts) == 0 {
			continue
		}
		s.findEntries(&list)
		if list.exact {
			best = list
			break
		}
		if list.size == nil && slices.Max(list.counts) == 1 {
			break // a narrower count would be a part of this number
		} else if list.size == nil {
			continue
		}
		if cost := s.entryCost(list); best.size == nil || cost < minCost {
			best, minCost = list, cost
		}
	}
	if best.size == nil {
		return nil, false
	}
	return func() {
		count := s.typeName(best.Name())
		plain := best.hasText || s.countsPlayers(best.counts)
		s.unsure = s.unsure || !s.varies && !best.exact && !plain
		if plain { // the count is no tag either
			s.noteVariable()
		}
		s.padded = !best.exact && s.sameSize()
		s.advance(func([]byte) int { return best.Size })
		if best.gap > 0 {
			name := fmt.Sprint("count", len(s.table.Layout.Tables))
			s.table.Layout.Write(fmt.Sprintf("{%s:%s} ", name, count), "")
			s.numbers(best.gap)
			count = name
		}
		s.addList("{repeat count="+count+"}", best.counts, best.size)
	}, best.exact && (best.hasText || slices.Min(best.counts) < slices.Max(best.counts)) || s.countsPlayers(best.counts)
}

// findEntries sets the size of a list's entries, if that many fit what follows each count.
func (s *segmenter) findEntries(list *counted) {
	counts, after := list.counts, list.after
	maxRow, minRow := slices.Index(counts, slices.Max(counts)), slices.Index(counts, slices.Min(counts))
	varies, fromServer := counts[maxRow] > counts[minRow], s.table.Layout.From() == model.FromServer
	// Where no size proves it, a count must change seldom, and not as an id does.
	steady := fromServer && s.isSteady(counts)
	if size, exact := s.entriesWithText(counts, after); size != nil && counts[maxRow] > 1 && (exact || varies && steady) {
		list.size, list.exact, list.hasText = size, exact, true
		return
	}
	stride := len(after[maxRow]) / counts[maxRow]
	if varies {
		stride = (len(after[maxRow]) - len(after[minRow])) / (counts[maxRow] - counts[minRow])
	}
	other := len(after[maxRow]) - stride*counts[maxRow]
	fits := stride >= minEntry && other >= 0
	for i := range counts {
		fits = fits && len(after[i]) == stride*counts[i]+other
	}
	switch {
	case counts[maxRow] == 1 && !varies:
		// A lone player's list: a 1, and then an id that stays the same.
		sameID := tally.All(s.table.ByClient(), func(rows []int) bool {
			return tally.All(rows, func(row int) bool { return after[row][0] == after[rows[0]][0] })
		})
		fits = fits && sameID && s.clients <= 2 && fromServer && len(counts) >= 20 && stride >= 5
	case counts[maxRow] == 1:
		// Any flag or id of 0 or 1 fits some stride, if the messages have two sizes.
		fits = fits && stride >= 5 && slices.Index(counts[maxRow+1:], 1) >= 0 && !isPrintable(after[maxRow][:stride]) && !s.hasText(after)
	case !varies:
		ofPlayers := fromServer && counts[0] == s.clients && other == 0 && stride >= 8 && s.taken > 0
		fits = fits && !isPrintable(after[0][:stride]) && (len(after) < minCommon || profileOf(after, s.table.Rows, s.table.Indexes()).changes(0, maxProfiled))
		fits = fits && list.at <= maxTagOffset && (s.taken+list.at > 0 || counts[0] == s.clients) && (hasIDs(after, stride, counts[0]) || ofPlayers && s.strideOf(counts, after) == stride)
	}
	if fits {
		list.size, list.exact = fixedSize(stride), true
		list.gap = s.bestGap(*list, other)
	} else if steady && (varies || !s.sameSize() && s.taken+list.at > 1 && (counts[0] >= 4 || counts[0] == s.clients)) {
		// Something else follows the list, and only the entries show where they end.
		if stride = s.strideOf(counts, after); stride > 0 {
			list.size = fixedSize(stride)
		}
	}
}

// hasText reports whether all rows have a string near their start, which would explain their sizes.
func (s *segmenter) hasText(rows [][]byte) bool {
	for range s.textEntries(rows) {
		return true
	}
	return false
}

// isSteady reports whether a number is mostly what it was in the client's last message, and yet is not each client's own.
func (s *segmenter) isSteady(counts []int) bool {
	changes, firsts := 0, map[int]bool{}
	for _, rows := range s.table.ByClient() {
		firsts[counts[rows[0]]] = true
		for i := 1; i < len(rows); i++ {
			changes += tally.One(counts[rows[i]] != counts[rows[i-1]])
		}
	}
	return changes*4 < len(counts) && (changes > 0 || len(firsts) == 1)
}

func holdsAll(counts []int, after [][]byte, stride int) bool {
	for i, count := range counts {
		if count*stride > len(after[i]) {
			return false
		}
	}
	return true
}

// bestGap returns how many of the bytes that belong to no entry stand before the list, by which cut describes the rows most briefly.
func (s *segmenter) bestGap(list counted, other int) (best int) {
	const rarity = 3                  // bits, since most lists follow their counts at once
	if other == 0 || other > maxGap { // so many are another list
		return 0
	}
	stride, mean := list.size(slices.MaxFunc(list.after, func(a, b []byte) int { return len(a) - len(b) })), 0.0
	for _, count := range list.counts {
		mean += float64(count) / float64(len(list.counts))
	}
	var minCost float64
	for list.gap = 0; list.gap <= other; list.gap++ {
		outside := tally.Map(s.table.Indexes(), func(row int) []byte {
			return slices.Concat(list.after[row][:list.gap], list.after[row][list.gap+list.counts[row]*stride:][:other-list.gap])
		})
		_, cost := s.cut(outside, s.table.Rows, other, nil)
		cost += mean * (s.entryCost(list) + rarity*float64(min(list.gap, 1)))
		if list.gap == 0 || cost < minCost {
			best, minCost = list.gap, cost
		}
	}
	return best
}

// entryCost returns the bits that describe one entry of a list.
func (s *segmenter) entryCost(list counted) float64 {
	var entries [][]byte
	var rows []*model.Message
	filled := tally.Filter(s.table.Indexes(), func(row int) bool { return list.counts[row] > 0 })
	for _, row := range filled[max(0, len(filled)-60):] {
		data := list.after[row][list.gap:]
		for range min(list.counts[row], 8) {
			size := list.size(data)
			entries, rows, data = append(entries, data[:size]), append(rows, s.table.Rows[row]), data[size:]
		}
	}
	trial := &segmenter{reader: &reader{bigEndian: s.bigEndian, clients: s.clients}, table: model.NewLayout(model.Binary, rows).NewTable(rows), rows: entries}
	trial.run(true)
	return trial.cost
}

// textEntry is an entry with prefixed strings. gaps holds the bytes before each, and then those after the last.
type textEntry struct {
	prefixed
	gaps []int
	// mayBeEmpty is for strings whose entries fill a varying count exactly. Any zeros would pass for an empty one.
	mayBeEmpty bool
}

func (e textEntry) size(data []byte) (size int) {
	for _, gap := range e.gaps[:len(e.gaps)-1] {
		text, taken := e.read(data[min(size+gap, len(data)):])
		if taken == 0 || len(text) == 0 && !e.mayBeEmpty {
			return 0
		}
		size += gap + taken
	}
	size += e.gaps[len(e.gaps)-1]
	return size * tally.One(size <= len(data))
}

// textEntries yields the entries with one or two strings that all rows could start with.
func (s *segmenter) textEntries(rows [][]byte) iter.Seq[textEntry] {
	return func(yield func(textEntry) bool) {
		e, rest := textEntry{}, tally.Sample(rows, 50)
		for range 2 {
			gap, found := -1, false
			for !found && gap < maxEntry/2 {
				gap++
				e.prefixed, found = s.stringAt(rest, gap)
			}
			if !found {
				return
			}
			e.gaps = append(e.gaps, gap)
			for behind := range maxEntry {
				if !yield(textEntry{prefixed: e.prefixed, gaps: append(slices.Clone(e.gaps), behind)}) {
					return
				}
			}
			rest = tally.Map(rest, func(row []byte) []byte { _, size := e.read(row[gap:]); return row[gap+size:] })
		}
	}
}

// entriesWithText returns the size of entries that hold strings. exact says that they fill each row.
func (s *segmenter) entriesWithText(counts []int, after [][]byte) (best entrySize, exact bool) {
	filled := tally.Filter(s.table.Indexes(), func(row int) bool { return counts[row] > 0 })
	// left returns the bytes after all the rows' entries, or -1 if a row lacks some.
	left := func(e textEntry) (total int) {
		for row, want := range counts {
			count, rest := takeEntries(after[row], want, e.size)
			if count < want {
				return -1
			}
			total += len(rest)
		}
		return total
	}
	varies := slices.Min(counts) < slices.Max(counts)
	for e := range s.textEntries(tally.Map(filled, func(row int) []byte { return after[row] })) {
		if lax := (textEntry{e.prefixed, e.gaps, varies}); left(lax) == 0 {
			return lax.size, true
		} else if len(filled) >= 10 && left(e) > 0 {
			best = e.size
		}
	}
	return best, false
}

// takeEntries returns how many entries start data, up to a limit, and what follows them.
func takeEntries(data []byte, limit int, size entrySize) (count int, rest []byte) {
	for ; count < limit && size(data) > 0; count++ {
		data = data[size(data):]
	}
	return count, data
}

// hasIDs reports whether some byte tells a row's entries apart, and keeps to a few small values as an id does.
// The high byte of a float tells coordinates apart too, but is not small.
func hasIDs(rows [][]byte, stride, count int) bool {
	const maxID = 0x30
	// Entries are alike, so they have their zeros in the same places.
	some, unlike := tally.Sample(rows, 100), 0
	for at := range stride {
		isZero := func(at int) bool { return tally.All(some, func(row []byte) bool { return row[at] == 0 }) }
		unlike += tally.One(isZero(at) != isZero(stride+at))
	}
	if unlike > 1+stride/10 {
		return false
	}
	for at := range min(stride, 4) {
		all := map[byte]bool{}
		if tally.All(some, func(row []byte) bool {
			own := map[byte]bool{}
			for n := range count {
				own[row[n*stride+at]], all[row[n*stride+at]] = true, true
			}
			return len(own) == count && row[at] < maxID && row[stride+at] < maxID
		}) && len(all) <= count+2 && (len(all) == count || varies(some, stride+at)) {
			return true
		}
	}
	return false
}

func varies(rows [][]byte, at int) bool {
	return slices.ContainsFunc(rows, func(row []byte) bool { return row[at] != rows[0][at] })
}

// minHead returns the first place at which a list could start.
func (s *segmenter) minHead() int {
	return max(0, slices.Max(append([]int{-1}, s.tags...))+1-s.taken)
}

// uncountedList finds entries that run to the end, or fill the slots of an array. sure is false if only the sizes speak for it.
func (s *segmenter) uncountedList() (head int, take element, sure bool) {
	sizes := tally.Partition(s.rows, func(row []byte) int { return len(row) })
	if s.table.IsList() || s.table.Layout.From() == model.FromClient && len(sizes) <= 2 || len(s.rows) < 3 {
		return 0, nil, false
	}
	longest := len(slices.MaxFunc(s.rows, func(a, b []byte) int { return len(a) - len(b) }))
	fullRows := tally.Filter(s.table.Indexes(), func(row int) bool { return len(s.rows[row]) == longest })
	full, p := tally.Map(fullRows, func(row int) []byte { return s.rows[row] }), profileOf(s.rows, s.table.Rows, fullRows)
	step := 0
	for _, row := range s.rows {
		step = tally.GCD(step, longest-len(row))
	}
	toEnd := func(head int, size entrySize) element {
		counts := tally.Map(s.rows, func(row []byte) int { count, _ := takeEntries(row[head:], len(row), size); return count })
		return func() { s.addList("{repeat}", counts, size) }
	}
	for stride := minEntry + 2; stride <= maxEntry && len(s.rows) >= 10; stride++ {
		for head := longest % stride; head <= min(s.shortest(), maxTagOffset) && step%stride == 0; head += stride {
			count := (longest - head) / stride
			ofPlayers := stride == step && s.countsPlayers(tally.Map(s.rows, func(row []byte) int { return (len(row) - head) / stride }))
			// Of two players each may hear only the other, and nobody while it is alone.
			if count == 1 && ofPlayers && head >= s.minHead() && head+s.taken > 0 && len(s.rows)-len(full) >= 3 && p.changes(head, longest) {
				return head, toEnd(head, fixedSize(stride)), true
			}
			if head < s.minHead() || count < 2 || step == 0 && (count != s.clients && count != s.clients-1 || !p.changes(head, longest)) {
				continue
			}
			strictness := strict
			if ofPlayers {
				strictness = lenient
			}
			if hasIDs(tally.Map(full, func(row []byte) []byte { return row[head:] }), stride, count) || stride == step && p.likeness(head, stride, count, strictness) > 0 {
				return head, toEnd(head, fixedSize(stride)), step > 0
			}
		}
	}
	if head, size := s.textToEnd(); size != nil {
		return head, toEnd(head, size), true
	}
	if head, stride, count := s.slots(); count > 0 && (step == 0 || s.shortest() >= head+count*stride+1) {
		if step == 0 && head+count*stride == longest {
			return head, toEnd(head, fixedSize(stride)), true
		}
		return head, func() {
			s.addList(fmt.Sprintf("{repeat count=%d}", count), slices.Repeat([]int{count}, len(s.rows)), fixedSize(stride))
		}, true
	}
	common := tally.All(sizes, func(rows [][]byte) bool { return len(rows) >= 10 })
	if step > minEntry && (len(sizes) > 2 || step >= 8 && s.clients > 1 && common) {
		head = longest % step
		for head < s.minHead() {
			head += step
		}
		if head <= s.shortest() && longest-head >= 2*step {
			return head, toEnd(head, fixedSize(step)), false
		}
	}
	return 0, nil, false
}

// textToEnd finds entries with strings that fill each of the server's rows from some place on, and are not always as many.
func (s *segmenter) textToEnd() (head int, size entrySize) {
	for head = s.minHead(); head <= min(s.shortest(), maxTagOffset) && len(s.rows) >= 10 && !s.sameSize() && s.table.Layout.From() == model.FromServer; head++ {
		rows := tally.Filter(tally.Map(s.rows, func(row []byte) []byte { return row[head:] }), func(row []byte) bool { return len(row) > 0 })
		for e := range s.textEntries(rows) {
			counts := map[int]bool{}
			if tally.All(rows, func(row []byte) bool {
				count, rest := takeEntries(row, len(row), e.size)
				counts[count] = true
				return len(rest) == 0
			}) && len(counts) > 1 {
				return head, e.size
			}
		}
	}
	return 0, nil
}

// addList takes each row's entries, and cuts them into the columns of a new table.
func (s *segmenter) addList(opening string, counts []int, size entrySize) {
	var entries [][]byte
	var rows []*model.Message
	for i, count := range counts {
		for range count {
			n := size(s.rows[i])
			entries, rows, s.rows[i] = append(entries, s.rows[i][:n]), append(rows, s.table.Rows[i]), s.rows[i][n:]
		}
	}
	l := s.table.Layout
	s.noteVariable()
	l.Write(opening, "")
	inner := &segmenter{reader: s.reader, table: l.NewTable(rows), rows: entries}
	inner.table.Guessed = slices.Max(counts) == 1 && slices.Min(counts) == 1
	inner.run(true)
	l.Parts[len(l.Parts)-1] = model.Part{Template: "{end} ", Shown: "… "}
	s.cost, s.taken = s.cost+inner.cost*float64(len(entries))/float64(len(counts)), s.taken+maxStudied // no tag stands after a list
}
