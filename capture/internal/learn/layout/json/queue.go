package json

import (
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// isQueue reports whether a value is an array of events: objects that each have a type.
func isQueue(n *node) bool {
	isType := func(member node) bool { return member.kind == text && tagKey.MatchString(member.key) }
	return n != nil && n.kind == array && len(n.items) > 0 &&
		tally.All(n.items, func(event node) bool { return event.kind == object && slices.ContainsFunc(event.items, isType) })
}

// unqueue returns a message for each event, if clients send a queue of them, and the path of that queue. An event that the
// message before had too is only sent again. Bots send one event at a time.
func unqueue(documents []*document) (events []*document, path string) {
	first := documents[0]
	if first.From != model.FromClient || first.root.kind != object {
		return documents, ""
	}
	queue := tally.Find(first.root.items, func(member node) bool {
		return tally.All(documents, func(d *document) bool { return isQueue(d.root.member(member.key)) })
	})
	if queue.key == "" {
		return documents, ""
	}
	before := map[int]map[string]bool{}
	for _, d := range documents {
		own := map[string]bool{}
		for _, event := range tally.First(d.root.member(queue.key).items, maxShapes) {
			own[event.text] = true
			if !before[d.Client][event.text] {
				one := *d
				one.root = &node{kind: object, text: d.root.text, items: slices.Clone(d.root.items)}
				one.root.member(queue.key).items = []node{event}
				events = append(events, &one)
			}
		}
		before[d.Client] = own
	}
	// What never changes is a state, and no queue.
	if len(events)*10 < len(documents) {
		return documents, ""
	}
	return events, "/" + queue.key
}
