// Package sniff is what the kinds of channel share to recognise their own traffic in a capture, with no dialect.
// What they find is a first impression; learn looks closer. It is not for users.
package sniff

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/scrimwire/scrimwire/codec/channel"
)

// Sample is some of the traffic of one server's port, in order.
type Sample struct {
	// Stream says that the packets are pieces of TCP streams, and not datagrams.
	Stream  bool
	Packets []Packet
}

// Packet is a datagram, or the next bytes of one side of a stream.
type Packet struct {
	Data []byte
	// Connection is the same for all the packets of one client.
	Connection int
	FromServer bool
	// Gap says that the capture lacks the bytes before these.
	Gap bool
}

// Guess is what a kind of channel makes of a sample.
type Guess struct {
	// Kind reads the sample. It is nil where only a dialect could set one up.
	Kind channel.Kind
	// Framing says in words what stands around each message, if anything does.
	Framing string
	// Messages are those that can be seen.
	Messages [][]byte
}

// Data returns the bytes of each packet.
func (s Sample) Data() (all [][]byte) {
	for _, p := range s.Packets {
		all = append(all, p.Data)
	}
	return all
}

// Observe reads the sample through a channel that finds the ends of its messages by itself.
func (s Sample) Observe(kind channel.Kind) (messages [][]byte, faults []error) {
	observers := map[int]channel.Observer{}
	for _, p := range s.Packets {
		if observers[p.Connection] == nil {
			observers[p.Connection] = kind.NewObserver(noFormat{}, noFormat{})
		}
		observer := observers[p.Connection]
		if p.Gap {
			_, _ = observer.Read(p.FromServer, nil) // it never fails
		}
		payloads, err := observer.Read(p.FromServer, p.Data)
		if err != nil {
			faults = append(faults, err)
		}
		for _, payload := range payloads {
			if len(payload.Data) > 0 {
				messages = append(messages, slices.Clone(payload.Data))
			}
		}
	}
	return messages, faults
}

type noFormat struct{}

func (noFormat) Cut(data []byte) (size int, whole bool)  { return len(data), false }
func (noFormat) Separator() []byte                       { return nil }
func (noFormat) Header(string, ...string) channel.Header { return nil }

// Most reports whether something holds of three quarters of some messages.
func Most(messages [][]byte, holds func([]byte) bool) bool {
	n := 0
	for _, m := range messages {
		if holds(m) {
			n++
		}
	}
	return n > 0 && n*4 >= len(messages)*3
}

// IsText reports whether some bytes, less the NULs that end them, are nine tenths printable UTF-8.
func IsText(data []byte) bool {
	data = bytes.TrimRight(data, "\x00")
	return countNonText(data)*10 <= len(data)
}

// IsAllText reports whether all of some bytes are printable UTF-8.
func IsAllText(data []byte) bool { return countNonText(data) == 0 }

func countNonText(data []byte) (n int) {
	for _, r := range string(data) {
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			n++
		}
	}
	return n
}
