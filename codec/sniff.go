package codec

import (
	"slices"

	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

// SniffChannel returns the name of the kind that recognises a sample, and what it makes of it. The later in
// [ChannelKinds] is asked first. The first, which takes any datagram, is asked only with orDefault. It is not for users.
func SniffChannel(sample sniff.Sample, orDefault bool) (name string, guess sniff.Guess) {
	for i, kind := range slices.Backward(ChannelKinds) {
		if kind.Sniff == nil || i == 0 && !orDefault {
			continue
		}
		if guess, ok := kind.Sniff(sample); ok {
			return kind.Name, guess
		}
	}
	return "", sniff.Guess{}
}

// SniffFormat returns the name of the kind that most of some messages look like, or "binary" if there is none.
// The later in [FormatKinds] is asked first. It is not for users.
func SniffFormat(messages [][]byte) string {
	for _, kind := range slices.Backward(FormatKinds) {
		if kind.Sniff != nil && sniff.Most(messages, kind.Sniff) {
			return kind.Name
		}
	}
	return "binary"
}
