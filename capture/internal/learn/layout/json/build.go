package json

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// maxColumns bounds a layout's columns, since a template has a limit. A reader ignores what the template lacks.
const maxColumns = 96

var (
	number    = regexp.MustCompile(`-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?`)
	signed    = regexp.MustCompile(`"[0-9a-f]{32,128}"\s*\}\s*$`)
	escape    = strings.NewReplacer("{", "{{", "}", "}}").Replace
	directive = regexp.MustCompile(`\{[A-Za-z_]`)
)

// builder lays the messages of a cluster over each other.
type builder struct {
	vocabulary
	layout     *model.Layout
	tags       []string
	fromClient bool
	// queue is the path of an array that has one element in each message, whose values count as the message's own.
	queue string
	// spelled writes text with doubled braces and with spaces, in place of a JSON template.
	spelled      bool
	comma, colon string
	columns      int
}

// place is one value in each row of a table. A row that lacks it has nil.
type place struct {
	table *model.Table
	nodes []*node
	// path finds a tag. key names the value, and parent what holds it.
	path, key, parent string
}

func (v vocabulary) build(c cluster, asSpelled bool) *model.Layout {
	var queue string
	c.documents, queue = unqueue(c.documents)
	first, some := c.documents[0], tally.Sample(c.documents, 100)
	l := model.NewLayout(model.JSON, tally.Map(c.documents, func(d *document) *model.Message { return d.Message }))
	b := &builder{vocabulary: v, layout: l, tags: c.tags, queue: queue, fromClient: first.From == model.FromClient, comma: ",", colon: ":"}
	spaced := tally.Share(some, func(d *document) bool { return strings.Contains(d.Text, `": `) || strings.Contains(d.Text, `", "`) }) > 0.9
	isPlain := tally.All(some, func(d *document) bool { return !strings.ContainsAny(d.root.text, "\n\\") })
	if b.fromClient && spaced && isPlain && (asSpelled || signed.MatchString(first.Text)) {
		b.spelled, b.comma, b.colon = true, ", ", ": "
	}
	trailer, _ := tally.Commonest(some, func(d *document) string { return d.trailer })
	if !b.fromClient {
		trailer = "" // a reader ignores it
	}
	wrapped := !b.spelled && first.tag+trailer != ""
	if b.spelled || wrapped {
		l.Format = model.Text
	}
	l.Write(first.tag+strings.Repeat("{json}", tally.One(wrapped)), first.tag)
	b.value(place{table: l.Outer(), nodes: tally.Map(c.documents, func(d *document) *node { return d.root })})
	l.Write(strings.Repeat("{end}", tally.One(wrapped))+trailer, "")

	tags := tally.Map(c.tags, func(path string) string { return v.valueAt(first, path) })
	l.Tag = strings.Join(slices.DeleteFunc(append([]string{model.Identifier(first.tag)}, tags...), func(tag string) bool { return tag == "" }), "_")
	if l.Tag == "" && first.root.kind == object {
		if fields, _ := v.entries(first.root); len(fields) > 0 && (len(fields) == 1 || fields[0].isContainer()) {
			l.Tag = fields[0].key
		}
	}
	return l
}

func (b *builder) write(text string) {
	if b.spelled {
		b.layout.Write(escape(text), text)
	} else {
		b.layout.Write(text, text)
	}
}

func (p place) present() []*node {
	return tally.Filter(p.nodes, func(n *node) bool { return n != nil })
}

// child returns the place of something in each value.
func (p place) child(step, key string, pick func(*node) *node) place {
	child := place{table: p.table, path: p.path + "/" + step, key: key, parent: p.key, nodes: make([]*node, len(p.nodes))}
	for i, n := range p.nodes {
		if n != nil && !n.isNull() {
			child.nodes[i] = pick(n)
		}
	}
	return child
}

func (b *builder) value(p place) {
	present := p.present()
	filled := tally.Filter(present, func(n *node) bool { return !n.isNull() && (!n.isContainer() || len(n.items) > 0) })
	kind, share := tally.Commonest(filled, func(n *node) kind { return n.kind })
	complete := len(present) == len(p.nodes) && tally.All(present, func(n *node) bool { return n.kind == kind })
	switch {
	case len(filled) == 0 && p.path == "":
		b.write(present[0].text)
	case share < 1 || kind < object:
		b.leaf(p)
	case kind == object && b.object(p, complete):
	case kind == array && b.array(p, complete):
	case kind == nested && complete && !b.spelled:
		b.layout.Write(`"{json}`, `"`)
		inner := p.child("", p.key, func(n *node) *node { return &n.items[0] })
		inner.path = p.path
		b.value(inner)
		b.layout.Write(`{end}"`, `"`)
	default:
		b.leaf(p)
	}
}

// object writes the members that most have, and a list of those whose keys are data. It reports whether it could.
func (b *builder) object(p place, complete bool) bool {
	var keys []string
	var entries []*node
	var rows []*model.Message
	counts, having := map[string]int{}, 0
	for row, n := range p.nodes {
		if n == nil || n.isNull() {
			continue
		}
		having++
		fields, own := b.entries(n)
		for _, field := range fields {
			if counts[field.key]++; counts[field.key] == 1 && len(keys) < maxColumns {
				keys = append(keys, field.key)
			}
		}
		entries = append(entries, own...)
		rows = append(rows, slices.Repeat(p.table.Rows[row:row+1], len(own))...)
	}
	isMap := len(entries) > 0 && (!b.fromClient || len(entries) > len(p.nodes))
	if isMap && p.table.IsList() || !complete && !b.mayLack(isMap) && (!isMap || len(keys) > 0 || len(p.present()) < len(p.nodes)) {
		return false
	}
	start, lead := len(b.layout.Parts), ""
	b.write("{")
	for _, key := range keys {
		member := p.child(key, strings.ToLower(key), func(n *node) *node { return n.member(key) })
		// A member that few have is left out, and so is one that the template has no room for.
		optional := counts[key] < len(p.nodes)
		if optional && (counts[key]*2 < having || b.spelled) || b.columns >= maxColumns || directive.MatchString(key) {
			continue
		}
		b.write(lead + quote(key) + b.colon)
		b.value(member)
		lead = b.comma
	}
	if len(entries) > 0 {
		list := place{table: p.table, nodes: entries, path: p.path + "/*", parent: p.key}
		b.write(lead)
		if isMap {
			list.table = b.open(rows, p.key, len(entries) == len(p.present()))
		}
		if len(list.nodes) == len(list.table.Rows) {
			b.write(`"`)
			list.table.Add(model.Column{Parent: p.key, Values: tally.Map(entries, func(n *node) model.Value { return model.NewValue(n.key) })})
			b.write(`"` + b.colon)
			b.value(list)
		}
		if isMap {
			b.layout.Write("{end}", "…")
			defer b.markList(start, list.table, lead == "" && p.path != "")
		}
	}
	b.write("}")
	return true
}

// mayLack reports whether a value that is sometimes null or missing can be written with optional fields.
// A server has no position for a player who has not moved yet, and no player for a free place.
func (b *builder) mayLack(isList bool) bool { return !b.fromClient && !isList }

// open starts a list.
func (b *builder) open(rows []*model.Message, key string, guessed bool) *model.Table {
	list := b.layout.NewTable(rows)
	list.Key, list.Guessed = key, guessed
	if b.spelled {
		b.layout.Write("{repeat sep="+b.comma+"}", "")
	} else {
		b.layout.Write("{repeat}", "")
	}
	return list
}

// markList says that the parts from start on are one value, which holds a list and nothing else.
func (b *builder) markList(start int, list *model.Table, alone bool) {
	for i := start; i < len(b.layout.Parts) && alone && !b.spelled; i++ {
		b.layout.Parts[i].List = list
	}
}

// listIn returns how many elements stand before an array's entries, and how many make one entry. That is 0 if it has none.
func (b *builder) listIn(p place) (head, period int) {
	arrays := tally.Filter(p.nodes, func(n *node) bool { return n != nil && n.kind == array })
	longest := slices.MaxFunc(arrays, func(a, b *node) int { return len(a.items) - len(b.items) })
	shortest := slices.MinFunc(arrays, func(a, b *node) int { return len(a.items) - len(b.items) })
	for _, n := range arrays {
		period = tally.GCD(period, len(n.items)-len(shortest.items))
	}
	last := &longest.items[len(longest.items)-1]
	for i := 0; i < len(arrays) && last.isNull(); i++ { // the free places of an array say nothing of its entries
		if at := slices.IndexFunc(arrays[i].items, func(n node) bool { return n.isContainer() }); at >= 0 {
			last = &arrays[i].items[at]
		}
	}
	head = max(0, slices.IndexFunc(longest.items, func(n node) bool { return n.kind == last.kind || n.isNull() }))
	alike := tally.All(longest.items[head:], func(n node) bool {
		return n.isNull() || n.kind == last.kind && (n.kind == object || len(n.items) == len(last.items))
	})
	switch {
	case last.isContainer() && alike && head <= len(shortest.items) && (period > 0 || head == 0 && !b.fromClient):
		return head, 1
	case !last.isContainer() && period >= 2 && period <= maxColumns/4 && len(longest.items) >= 2*period:
		return len(shortest.items) % period, period
	}
	return len(shortest.items), 0
}

// array writes the elements that all have, and a list of the rest if they are alike. It reports whether it could.
func (b *builder) array(p place, complete bool) bool {
	if p.path == b.queue && b.queue != "" {
		b.write("[")
		b.layout.Write("{repeat"+strings.Repeat(" sep="+b.comma, tally.One(b.spelled))+"}", "")
		b.value(p.child("0", "", func(n *node) *node { return &n.items[0] }))
		b.layout.Write("{end}", "")
		b.write("]")
		return true
	}
	head, period := b.listIn(p)
	if p.table.IsList() && period > 0 || period == 0 && head == 0 || !complete && !b.mayLack(period > 0) && (head > 0 || len(p.present()) < len(p.nodes)) {
		return false
	}
	element := func(of place, i, from int) {
		if i > 0 {
			b.write(b.comma)
		}
		b.value(of.child(strconv.Itoa(i), "", func(n *node) *node {
			if from >= len(n.items) {
				return nil
			}
			return &n.items[from]
		}))
	}
	start := len(b.layout.Parts)
	b.write("[")
	for i := 0; i < head && (b.columns < maxColumns || period > 0); i++ {
		element(p, i, i)
	}
	if period > 0 {
		list := place{path: p.path + "/*", key: p.key}
		var rows []*model.Message
		for row, n := range p.nodes {
			for at := head; n != nil && at+period <= len(n.items); at += period {
				if !n.items[at].isNull() || b.mayLack(false) {
					list.nodes = append(list.nodes, &node{kind: array, items: n.items[at : at+period]})
					rows = append(rows, p.table.Rows[row])
				}
			}
		}
		b.write(strings.Repeat(b.comma, min(head, 1)))
		list.table = b.open(rows, p.key, len(rows) == len(p.nodes))
		for i := range period {
			element(list, i, i)
		}
		b.layout.Write("{end}", "…")
		defer b.markList(start, list.table, head == 0 && p.path != "")
	}
	b.write("]")
	return true
}

// leaf writes a column. Anything but a string stands without quotes, where a field takes any value.
func (b *builder) leaf(p place) {
	present := p.present()
	quoted := tally.All(present, func(n *node) bool { return n.kind == text })
	if quoted && len(present) == len(p.nodes) && b.numbersIn(p) {
		return
	}
	c := model.Column{
		Key: p.key, Parent: p.parent, Run: p.path[:max(0, strings.LastIndexByte(p.path, '/'))], Tag: slices.Contains(b.tags, p.path),
		Optional: len(present) < len(p.nodes), Loose: !b.fromClient, Values: make([]model.Value, len(p.nodes)),
	}
	for row, n := range p.nodes {
		if n == nil || n.isNull() && !b.fromClient && len(present) > 1 && slices.ContainsFunc(tally.Sample(present, 8), isNumber) {
			c.Values[row], c.Optional = model.Value{Absent: true}, true
		} else {
			c.Values[row] = model.NewValue(n.text)
		}
	}
	word := present[0].text
	if quoted {
		word = quote(word)
		word = word[1 : len(word)-1]
	}
	if keyword := b.fromClient && quoted && !model.NewValue(word).Numeric; (c.Tag || keyword) && !c.Optional && !directive.MatchString(word) {
		c.Literal = word
		if b.spelled {
			c.Literal = escape(word)
		}
	}
	b.columns++
	b.write(strings.Repeat(`"`, tally.One(quoted)))
	p.table.Add(c)
	b.write(strings.Repeat(`"`, tally.One(quoted)))
}

func isNumber(n *node) bool { return n.kind == scalar && model.NewValue(n.text).Numeric }

var vectorText = regexp.MustCompile(`^[(\[]?#(?:[,;:| ] ?#){1,6}[)\]]?$`)

// numbersIn writes a column for each number, if the strings are all one kind of vector, as in "(1.5, 0, 2)".
func (b *builder) numbersIn(p place) bool {
	shape := number.ReplaceAllString(p.nodes[0].text, "#")
	if !vectorText.MatchString(shape) || !tally.All(p.nodes, func(n *node) bool { return number.ReplaceAllString(n.text, "#") == shape }) {
		return false
	}
	numbers := tally.Map(p.nodes, func(n *node) []string { return number.FindAllString(n.text, -1) })
	for i, lead := range strings.Split(`"`+shape+`"`, "#") {
		b.write(lead)
		if i < len(numbers[0]) {
			b.columns++
			p.table.Add(model.Column{Parent: p.key, Run: p.path, Values: tally.Map(numbers, func(own []string) model.Value { return model.NewValue(own[i]) })})
		}
	}
	return true
}
