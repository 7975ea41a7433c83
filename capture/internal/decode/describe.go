package decode

import (
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/flows"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

// describe says what some of a port's packets look like. It is a first impression, for a user with no dialect yet.
func (t *PortTraffic) describe(protocol flows.Protocol, packets []flows.Packet) {
	sample := sniff.Sample{Stream: protocol == flows.TCP}
	for i := range packets {
		sample.Packets = append(sample.Packets, sniffed(&packets[i], t.Port))
	}
	var guess sniff.Guess
	t.Transport = sample.Foreign()
	if t.Transport == "" {
		t.Transport, guess = codec.SniffChannel(sample, true)
	}
	t.Framing, t.Binary = guess.Framing, t.Transport != "http"
	if len(guess.Messages) > 0 {
		t.Format = codec.SniffFormat(guess.Messages)
		t.Binary = t.Format == "binary"
	}
	const samples, sampleBytes = 3, 60
	for _, m := range guess.Messages {
		if start := string(m[:min(len(m), sampleBytes)]); len(t.Samples) < samples && !slices.Contains(t.Samples, start) {
			t.Samples = append(t.Samples, start)
		}
	}
}

func sniffed(p *flows.Packet, serverPort uint16) sniff.Packet {
	return sniff.Packet{Data: p.Payload, Connection: p.Conversation.ID, FromServer: p.Src.Port() == serverPort, Gap: p.Gap}
}
