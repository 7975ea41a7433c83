package framing

import (
	"bytes"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/capture/internal/learn/traffic"
)

// takeFirsts parts the first segment that each of some sides sends on a connection from the other segments.
func takeFirsts(packets []traffic.Packet, sides [2]bool) (firsts, rest []traffic.Packet) {
	seen := map[[2]int]bool{}
	for _, p := range packets {
		key := [2]int{p.Conversation.ID, int(p.From)}
		if sides[p.From] && p.Conversation.SawOpening && !seen[key] {
			firsts = append(firsts, p)
		} else {
			rest = append(rest, p)
		}
		seen[key] = true
	}
	return firsts, rest
}

// findBareFirst returns the sides whose first message, such as a name or an id, lacks the length or the line end that all later ones have.
func findBareFirst(packets []traffic.Packet) (sides [2]bool) {
	const maxBare, searched = 256, 5000
	packets = tally.First(packets, searched)
	endsLine := func(p traffic.Packet) bool { return bytes.HasSuffix(p.Payload, []byte("\n")) }
	var short [2]bool
	for from := range sides {
		firsts, rest := takeFirsts(tally.Filter(packets, func(p traffic.Packet) bool { return int(p.From) == from }), [2]bool{true, true})
		short[from] = len(firsts) > 0 && len(rest) > len(firsts) && tally.All(firsts, func(p traffic.Packet) bool { return len(p.Payload) <= maxBare })
		sides[from] = short[from] && !slices.ContainsFunc(firsts, endsLine) && tally.Share(rest, endsLine) > 0.98
	}
	if _, rest := takeFirsts(packets, sides); tally.Share(rest, endsLine) > 0.98 {
		return sides
	}
	for _, sides := range [][2]bool{{model.FromClient: true}, {model.FromServer: true}, {true, true}} {
		if sides[0] && !short[0] || sides[1] && !short[1] {
			continue
		}
		_, rest := takeFirsts(packets, sides)
		if l, found := findLength(joinStreams(rest)); found && l.offset == 0 && l.uncounted == 0 {
			return sides
		}
	}
	return [2]bool{}
}

// readTCP is readStream for a game whose first messages may be bare.
func (out *Payloads) readTCP(packets []traffic.Packet) (Transport, []*model.Message) {
	t, messages := out.readStream(packets)
	if len(t.Settings) > 0 { // a prefix fits all
		return t, messages
	}
	sides := findBareFirst(packets)
	firsts, rest := takeFirsts(packets, sides)
	if firsts == nil {
		return t, messages
	}
	t, messages = out.readStream(rest)
	t.set("bare_first", "%s", []string{"client", "server", "both"}[tally.One(sides[model.FromServer])+tally.One(sides == [2]bool{true, true})])
	t.Bare = asTheyCame(firsts)
	return t, append(messages, t.Bare...)
}
