package websocket

import (
	"errors"
	"slices"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

// Sniff recognises a WebSocket by its upgrade or, in a capture that began later, by its frames.
func Sniff(sample sniff.Sample) (sniff.Guess, bool) {
	if !sample.Stream {
		return sniff.Guess{}, false
	}
	pieces := sample.Data()
	messages, faults := sample.Observe(Kind{})
	notInflated := 0
	for _, err := range faults {
		if errors.As(err, new(channel.HistoryError)) {
			notInflated++
		}
	}
	if notInflated*2 > len(pieces) {
		return sniff.Guess{Kind: Kind{}, Framing: "compressed, and captured without its start"}, true
	}
	framesFit := len(messages)*4 > len(pieces)*3 && len(faults)*4 < len(pieces)
	return sniff.Guess{Kind: Kind{}, Messages: messages}, framesFit || slices.ContainsFunc(pieces, sniff.IsUpgrade)
}
