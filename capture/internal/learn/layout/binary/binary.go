// Package binary finds the layouts of binary messages, and of the headers before text.
//
// A tag is a byte that predicts a message's size. A length, a count or a string's prefix is a number that agrees with the
// sizes in every message. The bytes between those are cut into the numbers that describe the capture most briefly: the right
// types make each value close to the one before. What has no brief description is left as bytes.
package binary

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

const maxShapes, maxTagDepth = 8, 2

// minCommon is how many messages show a layout's fields by themselves.
const minCommon = 30

// Layouts sorts messages of both sides into layouts, in the byte order that describes them more briefly.
func Layouts(messages []*model.Message, kindOf func(*model.Message) string) (layouts []*model.Layout, bigEndian bool) {
	type class struct {
		fromClient bool
		kind       string
	}
	clients := len(tally.Partition(messages, model.ByClient))
	sides := tally.Partition(messages, func(m *model.Message) class { return class{m.From == model.FromClient, kindOf(m)} })
	var best *reader
	for _, big := range []bool{false, true} {
		r := &reader{bigEndian: big, clients: clients, tagSize: 1, rare: map[*model.Layout]func() *model.Layout{}}
		if !big && clients > 1 {
			r.tagSize = tagSize(messages)
		}
		var found []*model.Layout
		for _, r.side = range sides {
			found = append(found, r.cluster(r.side, nil)...)
		}
		if !big || r.cost < best.cost {
			layouts, best = found, r
		}
	}
	// A greeting has too few rows to show where its id starts and ends. By now the common messages have.
	for i, l := range layouts {
		if again := best.rare[l]; again != nil {
			layouts[i] = cmp.Or(again(), l)
		}
	}
	markZeroTags(layouts)
	return layouts, best.bigEndian
}

// markZeroTags takes a first byte of 0 for a tag, where it is one on the side's other connection.
// Else a template of that connection would win over this one, for its literal.
func markZeroTags(layouts []*model.Layout) {
	startsWithZero := func(l *model.Layout) bool {
		if len(l.Parts) == 0 {
			return false
		}
		c := l.Parts[0].Column
		return c != nil && c.Type == "u8" && c.Constant() && c.Low == 0
	}
	for _, l := range tally.Filter(layouts, startsWithZero) {
		twin := tally.Find(model.Side(layouts, l.From()), func(o *model.Layout) bool { return o != l && startsWithZero(o) && o.Parts[0].Column.Tag })
		if twin == nil {
			continue
		}
		l.Parts[0].Column.Tag, l.Parts[0].Column.Literal = true, "00"
		// The two now have one tag, so the zeros that end the other must tell it apart.
		if last := twin.Columns()[len(twin.Columns())-1]; last.Table == twin.Outer() && last.Type == "i64" && last.Constant() && last.Low == 0 {
			last.Literal = strings.TrimSpace(strings.Repeat("00 ", 8))
		}
	}
}

// tagSize returns the size of a little-endian number that starts every message and fits its first byte.
func tagSize(messages []*model.Message) int {
	return tally.Find([]int{4, 2, 1}, func(size int) bool {
		return tally.All(messages, func(m *model.Message) bool {
			return size == 1 || len(m.Data) >= size && len(bytes.Trim(m.Data[1:size], "\x00")) == 0
		})
	})
}

// reader finds layouts in one byte order.
type reader struct {
	bigEndian bool
	clients   int
	// side holds all the messages of the kind in hand. tagSize is that of a tag which starts them.
	side    []*model.Message
	tagSize int
	// cost is how many bits its layouts take to describe the messages.
	cost float64
	// ids holds the fields that tell players apart in the common layouts, and rare how to read each other layout again.
	ids  []knownID
	rare map[*model.Layout]func() *model.Layout
}

func size(m *model.Message) int { return len(m.Data) }

// cluster splits messages by their tags, and by their sizes where no length or count explains those.
func (r *reader) cluster(messages []*model.Message, tags []int) (layouts []*model.Layout) {
	if len(tags) > 0 {
		if l := r.read(messages, tags, false); l != nil {
			return []*model.Layout{l}
		}
	}
	if at, found := findTag(messages, tags, r.clients); found && len(tags) < maxTagDepth && !r.isInside(messages, tags, at) {
		for _, group := range tally.Partition(messages, func(m *model.Message) int { return byteAt(m.Data, at) }) {
			layouts = append(layouts, r.cluster(group, append(slices.Clone(tags), at))...)
		}
		return layouts
	}
	if l := r.read(messages, tags, false); l != nil {
		return []*model.Layout{l}
	}
	sizes := tally.Partition(messages, size)
	slices.SortStableFunc(sizes, func(a, b []*model.Message) int { return len(b) - len(a) })
	// A few odd messages must not hide the list in the rest.
	usual := tally.Filter(sizes, func(alike []*model.Message) bool { return len(alike) > r.clients })
	if len(usual) > 1 && len(usual) < len(sizes) {
		if l := r.read(inOrder(usual), tags, false); l != nil {
			layouts, sizes = append(layouts, l), sizes[len(usual):]
		}
	}
	if rare := slices.IndexFunc(sizes, func(alike []*model.Message) bool { return len(alike) <= r.clients }); rare >= 0 && len(sizes)-rare > 1 {
		if l := r.read(inOrder(sizes[rare:]), tags, false); l != nil { // as a hello with no tag, whose name varies
			layouts, sizes = append(layouts, l), sizes[:rare]
		}
	}
	for i, alike := range sizes {
		if i == maxShapes || i > 0 && len(sizes) > maxShapes && len(alike)*10 < len(messages) {
			return append(layouts, r.read(inOrder(sizes[i:]), tags, true))
		}
		layouts = append(layouts, r.read(alike, tags, true))
	}
	return layouts
}

// isInside reports whether one layout explains all the sizes, and a place lies in or after its first string or list. A byte there is no tag.
func (r *reader) isInside(messages []*model.Message, tags []int, at int) bool {
	s := &segmenter{reader: r, table: model.NewLayout(model.Binary, messages).Outer(), rows: tally.Map(messages, func(m *model.Message) []byte { return m.Data }), tags: tags}
	return s.run(false) && !s.unsure && s.varies && s.fixedBytes <= at
}

func inOrder(groups [][]*model.Message) []*model.Message {
	return slices.SortedFunc(slices.Values(slices.Concat(groups...)), model.ByOrder)
}

// read returns one layout for all the messages, or nil. With open, what differs in size at the end is taken for bytes.
func (r *reader) read(messages []*model.Message, tags []int, open bool) *model.Layout {
	l := model.NewLayout(model.Binary, messages)
	s := &segmenter{reader: r, table: l.Outer(), rows: tally.Map(messages, func(m *model.Message) []byte { return m.Data }), tags: tags}
	if !s.run(open) {
		return nil
	}
	// Each message also takes the bits that say which layout it has, and each layout those of its first message.
	count := float64(len(messages))
	r.cost += (s.cost+math.Log2(float64(len(r.side))/count))*count + 8*float64(min(size(messages[0]), maxStudied))
	if side := r.side; len(messages) < minCommon {
		r.rare[l] = func() *model.Layout {
			r.side = side
			return r.read(messages, tags, open)
		}
	}
	finish(l)
	return l
}

// finish takes a layout's first constant for a literal, and names its tag.
func finish(l *model.Layout) {
	columns := l.Outer().Columns
	tags := tally.Filter(columns, func(c *model.Column) bool { return c.Tag })
	for i, c := range columns {
		beforeTag := len(tags) > 0 && i <= tags[len(tags)-1].Index
		first := len(tags) == 0 && c == tally.Find(columns, func(c *model.Column) bool { return c.Constant() && (!c.Numeric || c.Whole && c.Low != 0) }) && i < 3
		if !c.Tag && !first && (!beforeTag || c.Low == 0) {
			c.Literal = ""
		}
		if c.Tag || first && c.Whole {
			if l.Tag != "" {
				l.Tag += "_"
			}
			l.Tag += strconv.FormatFloat(c.Low, 'f', -1, 64)
		}
	}
	for _, list := range l.Tables[1:] {
		for _, c := range list.Columns {
			c.Literal = ""
		}
	}
}

// HeaderKinds returns what tells apart the messages whose headers have different tags.
func HeaderKinds(messages []*model.Message) func(*model.Message) string {
	const maxKinds = 32
	offsets := map[bool]int{}
	for _, side := range tally.Partition(tally.Filter(messages, func(m *model.Message) bool { return m.Header > 0 }), isFromClient) {
		offsets[isFromClient(side[0])] = -1
		for at := range side[0].Header {
			// A tag predicts how the text starts or how many fields it has, and a counter or an id predicts neither.
			groups := tally.Partition(side, func(m *model.Message) int { return byteAt(m.Data[:m.Header], at) })
			if len(groups) > 1 && len(groups) <= maxKinds && !isLength(side, at) && !isPersonal(side, at) && gain(groups, textShape) > 0 {
				offsets[isFromClient(side[0])] = at
				break
			}
		}
	}
	return func(m *model.Message) string {
		if m.Header == 0 {
			return ""
		}
		return strconv.Itoa(byteAt(m.Data[:m.Header], offsets[isFromClient(m)]))
	}
}

func isFromClient(m *model.Message) bool { return m.From == model.FromClient }

// textShape counts the punctuation at the start of a message's text.
func textShape(m *model.Message) int {
	return tally.Count([]byte(m.Text[:min(len(m.Text), 4096)]), func(c byte) bool { return c == ',' || c == ';' || c == '|' || c == ':' || c == ' ' })
}

// Wrap returns a layout of text or JSON with its messages' header before it.
func Wrap(inner *model.Layout) *model.Layout {
	var best *model.Layout
	var minCost float64
	for _, big := range []bool{false, true} {
		l := model.NewLayout(model.Binary, inner.Messages)
		s := &segmenter{reader: &reader{bigEndian: big}, table: l.Outer(), rows: tally.Map(l.Messages, func(m *model.Message) []byte { return m.Data })}
		s.header()
		if !big || s.cost < minCost {
			best, minCost = l, s.cost
		}
	}
	best.Tag = inner.Tag
	for _, c := range best.Outer().Columns {
		c.Tag = c.Constant() && c.Low != 0 && len(inner.ByClient()) > 1
		if inner.Tag == "" && c.Constant() && c.Whole {
			best.Tag = c.First()
		}
	}
	best.Write("{"+inner.Format.String()+"}", "")
	tables := map[*model.Table]*model.Table{inner.Outer(): best.Outer()}
	for _, list := range inner.Tables[1:] {
		tables[list] = best.NewTable(list.Rows)
		tables[list].Key, tables[list].Guessed = list.Key, list.Guessed
	}
	for _, part := range inner.Parts {
		if part.Column == nil {
			best.Write(part.Template, part.Shown)
		} else {
			tables[part.Column.Table].Add(*part.Column)
		}
		best.Parts[len(best.Parts)-1].List = tables[part.List]
	}
	best.Write("{end}", "")
	return best
}
