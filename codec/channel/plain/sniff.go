package plain

import (
	"bytes"
	"fmt"

	"github.com/scrimwire/scrimwire/codec/channel/framed"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

// Sniff takes each datagram for a message, less a length or a few fixed bytes that stand before text.
func Sniff(sample sniff.Sample) (sniff.Guess, bool) {
	if sample.Stream {
		return sniff.Guess{}, false
	}
	datagrams := sample.Data()
	guess := sniff.Guess{Kind: Kind{}, Messages: datagrams}
	if sniff.Most(datagrams, func(d []byte) bool { return sniff.IsAllText(d[:min(len(d), 4)]) }) {
		return guess, true
	}
	if prefixed, ok := framed.SniffLength(sample); ok && len(prefixed.Messages) == len(datagrams) {
		guess.Framing, guess.Messages = prefixed.Framing, prefixed.Messages
		return guess, true
	}
	const maxHeader = 8
	for size := 1; size <= maxHeader; size++ {
		hasHeader := func(d []byte) bool {
			return len(d) > size+2 && bytes.HasPrefix(datagrams[0], d[:size]) && sniff.IsAllText(d[size:])
		}
		if sniff.Most(datagrams, hasHeader) {
			guess.Framing = fmt.Sprintf("each behind the bytes % x", datagrams[0][:size])
			for i, d := range datagrams {
				guess.Messages[i] = d[min(size, len(d)):]
			}
			break
		}
	}
	return guess, true
}
