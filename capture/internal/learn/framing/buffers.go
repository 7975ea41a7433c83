package framing

import (
	"bytes"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// readBuffers cuts the streams of a game that sends a whole buffer for each C string, as with send(s, text, sizeof text).
// It returns nil for any other.
func readBuffers(streams []*stream) (messages []*model.Message) {
	const minSize = 16
	for _, side := range tally.Partition(streams, func(s *stream) bool { return s.packets[0].From == model.FromServer }) {
		size := 0
		for _, s := range side {
			// A segment ends inside a buffer only now and then.
			usual, _ := tally.Commonest(tally.Sample(tally.Map(s.ends[1:], func(end int) int { return len(s.packetAt(end).Payload) }), 100), func(n int) int { return n })
			size = tally.GCD(tally.GCD(size, usual), s.ends[0])
		}
		if size < minSize {
			return nil
		}
		for _, s := range side {
			for at := 0; at+size <= len(s.data); at += size {
				if stringIn(s.data[at:at+size]) == "" {
					return nil
				}
				m := newMessage(s.packetAt(at+size), s.data[at:at+size])
				m.Padded, messages = true, append(messages, m)
			}
		}
	}
	// A struct may start with a name, but that changes little.
	if len(tally.Partition(tally.Sample(messages, 2000), func(m *model.Message) string { return stringIn(m.Data) })) <= model.MaxClients {
		return nil
	}
	return messages
}

// stringIn returns the text before a buffer's first NUL, or "" if that is no text.
func stringIn(buffer []byte) string {
	text, _, ends := bytes.Cut(buffer, []byte{0})
	if !ends || slices.ContainsFunc(text, func(c byte) bool { return c < ' ' && c != '\n' && c != '\r' && c != '\t' }) {
		return ""
	}
	return string(text)
}
