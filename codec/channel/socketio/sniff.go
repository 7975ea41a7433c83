package socketio

import (
	"regexp"

	"github.com/scrimwire/scrimwire/codec/channel/sniff"
	"github.com/scrimwire/scrimwire/codec/channel/websocket"
)

// eventHead matches an event or an acknowledgement, up to the bracket that opens its JSON.
var eventHead = regexp.MustCompile(`^4[23](/[^,]*,)?\d*\[`)

// Sniff recognises a WebSocket that carries events, in any namespace.
func Sniff(sample sniff.Sample) (sniff.Guess, bool) {
	carrier, ok := websocket.Sniff(sample)
	var events [][]byte
	for _, m := range carrier.Messages {
		if head := eventHead.Find(m); head != nil {
			events = append(events, m[len(head)-1:])
		}
	}
	return sniff.Guess{Messages: events}, ok && events != nil
}
