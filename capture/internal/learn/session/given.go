package session

import (
	"regexp"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

var roomKey = regexp.MustCompile(`^(?:room|game|match|lobby|session|world|map)_?(?:id|no|number|index)$`)

// nameGivenConstants names a room's id that the handshake gives and clients send back. With one room in the capture it
// is a constant, and a small one equals many others, so only the keys show it: "roomId" is the "id" of "room".
func (p *Plan) nameGivenConstants(t timeline) {
	plain := strings.NewReplacer("_", "", "-", "").Replace
	for _, l := range t.sent {
		for _, c := range l.Outer().Data() {
			if !p.Fields.Free(c) || !c.Constant() || !roomKey.MatchString(c.Key) {
				continue
			}
			key := plain(c.Key)
			for _, step := range tally.Filter(p.Join, func(s Step) bool { return s.Expect != nil }) {
				giver := tally.Find(step.Expect.Outer().Data(), func(g *model.Column) bool {
					return g.Constant() && g.First() == c.First() && (plain(g.Key) == key || plain(g.Parent+g.Key) == key)
				})
				if giver != nil && (p.Fields.Free(giver) || p.Fields[giver].Name == key) {
					p.Fields.Call(giver, key, "the server gives it, and the client sends it back")
					p.Fields[c] = p.Fields[giver]
				}
			}
		}
	}
}
