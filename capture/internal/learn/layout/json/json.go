// Package json finds the layouts of JSON messages. A tag is a value that predicts which members a message has.
// The messages of one type are laid over each other: what all have becomes the template, and the entries of an array, or the
// members whose keys are data, become a list.
package json

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/syntax"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

const maxTags, maxTagDepth, maxShapes = 64, 2, 16

var tagKey = regexp.MustCompile(`(?i)^_*(?:(?:msg|message|packet|event|request|data)?_?(?:type|kind)|t|op|opcode|cmd|command|action|event|method|tag|header|packet)$`)

// document is one message.
type document struct {
	*model.Message
	tag, trailer string
	root         *node
	// members lists the paths of the values near its root, sorted.
	members []string
}

// Layouts sorts messages of both sides into layouts. Those of different kinds never share one. With asSpelled, the clients'
// templates are text that keeps the spaces of their JSON. names are the words by which clients differ in messages that are no JSON.
func Layouts(messages []*model.Message, kindOf func(*model.Message) string, asSpelled bool, names []string) (layouts []*model.Layout) {
	all := tally.Map(messages, func(m *model.Message) *document {
		tag, body, trailer := syntax.SplitJSON(m.Text)
		root, _ := parse(body, 0)
		return &document{Message: m, tag: tag, trailer: trailer, root: &root}
	})
	v := newVocabulary(all)
	for _, name := range names {
		v.values[name], v.personal[name] = true, true
	}
	for _, d := range all {
		v.walk(d.root, "", 0, func(path string, n *node) {
			d.members = append(d.members, path+strings.Repeat("/", tally.One(n.isContainer())))
		})
		slices.Sort(d.members)
	}
	type class struct {
		fromClient bool
		kind, tag  string
		root       kind
	}
	for _, alike := range tally.Partition(all, func(d *document) class {
		return class{d.From == model.FromClient, kindOf(d.Message), d.tag, d.root.kind}
	}) {
		for _, c := range v.cluster(alike, nil) {
			layouts = append(layouts, v.build(c, asSpelled))
		}
	}
	return layouts
}

// vocabulary holds the strings that messages have as values. A key that is one of them is data too.
type vocabulary struct {
	values map[string]bool
	// personal holds those that only one client sends.
	personal map[string]bool
}

func newVocabulary(all []*document) vocabulary {
	v, senders := vocabulary{map[string]bool{}, map[string]bool{}}, map[string]int{}
	var collect func(d *document, n *node, isTag bool)
	collect = func(d *document, n *node, isTag bool) {
		if n.kind == text && !isTag {
			v.values[n.text] = true
			if sender, seen := senders[n.text]; d.From == model.FromClient {
				v.personal[n.text] = !seen || v.personal[n.text] && sender == d.Client
				senders[n.text] = d.Client
			}
		}
		for i := range n.items {
			collect(d, &n.items[i], tagKey.MatchString(n.items[i].key) || n == d.root && n.kind == array && i == 0)
		}
	}
	for _, d := range slices.Concat(tally.First(all, 500), tally.Sample(all, 1000)) {
		collect(d, d.root, false)
	}
	return v
}

var codeKey = regexp.MustCompile(`^-?\d+$|^[\d.]+:\d+$|^\(.*\d.*\)$|^(?:[pP]layer|[uU]ser|[cC]lient)[ _-]?\d+$`)

// isDataKey reports whether a member's key names a player or a thing, and not a field.
func (v vocabulary) isDataKey(member *node) bool {
	key := member.key
	if key == "" || len(key) < 12 && !v.values[key] && !strings.ContainsAny(key, "0123456789") {
		return false
	}
	random := len(key) >= 8 && tally.Count([]byte(key), func(c byte) bool { return c >= '0' && c <= '9' }) >= 3 || len(key) >= 16 && model.CaseFlips(key) >= 4
	return codeKey.MatchString(key) || random || v.values[key] && (member.isContainer() || v.personal[key] && len(key) > 2)
}

// entries parts an object's members into its fields and the entries of a map. One that is shaped like an entry is an entry too.
func (v vocabulary) entries(n *node) (fields, entries []*node) {
	var pattern *node
	for i := range n.items {
		if pattern == nil && v.isDataKey(&n.items[i]) {
			pattern = &n.items[i]
		}
	}
	for i := range n.items {
		item := &n.items[i]
		if pattern != nil && (v.isDataKey(item) || item.isContainer() && sameShape(item, pattern)) {
			entries = append(entries, item)
		} else {
			fields = append(fields, item)
		}
	}
	return fields, entries
}

func sameShape(a, b *node) bool {
	return a.kind == b.kind && len(a.items) > 0 && slices.EqualFunc(a.items, b.items, func(x, y node) bool { return x.key == y.key })
}

// walk visits the fields near a message's root, with their paths. Of an array those are its first two elements, if it is the root.
func (v vocabulary) walk(n *node, path string, depth int, visit func(path string, n *node)) {
	switch {
	case depth > 1:
	case n.kind == nested:
		v.walk(&n.items[0], path, depth, visit)
	case n.kind == object:
		fields, _ := v.entries(n)
		for _, field := range tally.First(fields, maxTags) {
			visit(path+"/"+field.key, field)
			v.walk(field, path+"/"+field.key, depth+1, visit)
		}
	case n.kind == array && depth == 0 && len(n.items) > 0 && !n.items[0].isContainer():
		for i := range min(len(n.items), 2) {
			visit("/"+strconv.Itoa(i), &n.items[i])
			v.walk(&n.items[i], "/"+strconv.Itoa(i), 1, visit)
		}
	}
}

// cluster is messages of one layout, and the paths of their tags.
type cluster struct {
	documents []*document
	tags      []string
}

// cluster splits messages by their tags, and then by their members.
func (v vocabulary) cluster(documents []*document, tags []string) (clusters []cluster) {
	if path := v.findTag(documents, tags); path != "" {
		for _, group := range tally.Partition(documents, func(d *document) string { return v.valueAt(d, path) }) {
			if v.valueAt(group[0], path) == "" {
				clusters = append(clusters, v.cluster(group, tags)...)
			} else {
				clusters = append(clusters, v.cluster(group, append(slices.Clone(tags), path))...)
			}
		}
		return clusters
	}
	shapes := tally.Partition(documents, func(d *document) string { return strings.Join(d.members, " ") })
	slices.SortStableFunc(shapes, func(a, b []*document) int { return len(b) - len(a) })
	for _, shape := range shapes {
		at := slices.IndexFunc(clusters, func(c cluster) bool { return alike(c.documents[0], shape[0]) })
		if at >= 0 && isHello(shape, clusters[at].documents) {
			at = -1
		}
		if at < 0 && len(clusters) >= maxShapes {
			at = len(clusters) - 1
		}
		if at < 0 {
			clusters = append(clusters, cluster{shape, tags})
		} else {
			clusters[at].documents = append(clusters[at].documents, shape...)
		}
	}
	for _, c := range clusters {
		slices.SortFunc(c.documents, func(a, b *document) int { return a.Order - b.Order })
	}
	return clusters
}

// isHello reports whether each of several clients sends a shape once, before the usual one. A server may need its extra members.
func isHello(shape, usual []*document) bool {
	byClient := tally.Partition(shape, func(d *document) int { return d.Client })
	return shape[0].From == model.FromClient && len(shape) > 1 && len(byClient) == len(shape) && tally.All(shape, func(d *document) bool {
		next := tally.Find(usual, func(other *document) bool { return other.Client == d.Client })
		return next != nil && d.Order < next.Order
	})
}

// alike reports whether two messages are one type, of which one has a few members more. A map that was empty has none.
func alike(a, b *document) bool {
	shared, containers := 0, true
	for _, pair := range [][2]*document{{a, b}, {b, a}} {
		for _, member := range pair[0].members {
			_, found := slices.BinarySearch(pair[1].members, member)
			shared += tally.One(found)
			containers = containers && (found || !strings.HasSuffix(member, "/"))
		}
	}
	shared /= 2
	return containers && shared == min(len(a.members), len(b.members)) && shared*10 >= max(len(a.members), len(b.members))*7
}

// valueAt returns a value that could be a tag, or "".
func (v vocabulary) valueAt(d *document, path string) (value string) {
	v.walk(d.root, "", 0, func(at string, n *node) {
		if at == path && (n.kind == text || n.kind == scalar && model.NewValue(n.text).IsSmall()) {
			value = n.text
		}
	})
	return value
}

// findTag returns the path of the value that tells the messages' types, or "". The first tag may go by its name alone.
func (v vocabulary) findTag(documents []*document, known []string) string {
	if len(known) >= maxTagDepth {
		return ""
	}
	var some []*document
	for _, shape := range tally.First(tally.Partition(documents, func(d *document) string { return strings.Join(d.members, " ") }), 2*maxTags) {
		some = append(some, tally.Sample(shape, 24)...)
	}
	var paths []string
	for _, d := range some {
		v.walk(d.root, "", 0, func(path string, n *node) {
			if !n.isContainer() && !slices.Contains(paths, path) && !slices.Contains(known, path) && len(paths) < maxTags {
				paths = append(paths, path)
			}
		})
	}
	best, bestRank := "", []int{0}
	for _, path := range paths {
		having := tally.Filter(some, func(d *document) bool { return v.valueAt(d, path) != "" })
		groups := tally.Partition(having, func(d *document) string { return v.valueAt(d, path) })
		if len(groups) == 0 || len(groups) > maxTags {
			continue
		}
		value := func(g []*document) string { return v.valueAt(g[0], path) }
		words := tally.All(groups, func(g []*document) bool { return !model.NewValue(value(g)).Numeric })
		data := slices.ContainsFunc(groups, func(g []*document) bool { return model.LooksRandom(value(g)) })
		top := strings.Count(path, "/") == 1
		named := len(known) == 0 && top && (tagKey.MatchString(path[1:]) && (words || len(path) > 2 && len(groups) < maxTags/4) || path == "/0" && words)
		if path == "/0" && len(groups) > 1 && tally.All(groups, func(g []*document) bool { return v.values[value(g)] }) {
			named = false // a row that starts with a player's name
		}
		predicts := len(having)*10 >= len(some)*8 && predictsMembers(groups)
		if rank := []int{tally.One((named || predicts) && !data), tally.One(named), tally.One(top), len(having), -len(groups)}; rank[0] > 0 && slices.Compare(rank, bestRank) > 0 {
			best, bestRank = path, rank
		}
	}
	return best
}

// predictsMembers reports whether each value goes with one shape, and the shapes are not all alike.
// An id does so by chance if each shape was seen once, so most values must recur or have a shape to themselves.
func predictsMembers(groups [][]*document) bool {
	pure := tally.Share(groups, func(g []*document) bool {
		return tally.Share(g, func(d *document) bool { return alike(g[0], d) }) > 0.9
	})
	shapes := 0
	for i, g := range groups {
		shapes += tally.One(!slices.ContainsFunc(groups[:i], func(other []*document) bool { return alike(g[0], other[0]) }))
	}
	return pure > 0.7 && shapes > 1 && shapes*3 >= len(groups)+1
}
