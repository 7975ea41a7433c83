package enet

import (
	"math/bits"

	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

// Sniff is [Recognize] for a sample, which it also reads.
func Sniff(sample sniff.Sample) (sniff.Guess, bool) {
	kind, ok := Recognize(sample.Data())
	if sample.Stream || !ok {
		return sniff.Guess{}, false
	}
	guess := sniff.Guess{Kind: kind}
	if kind.Checksum {
		guess.Framing = "with checksums"
	}
	guess.Messages, _ = sample.Observe(kind)
	return guess, true
}

// Recognize reports whether datagrams look like ENet, and with which options. They may be from
// either side and from any part of a connection, and a few dozen are enough. Without the handshake,
// Channels is as many as they use, and Data is 0.
func Recognize(datagrams [][]byte) (Kind, bool) {
	for _, checksum := range []bool{false, true} {
		e := evidence{kind: Kind{Channels: 1, Checksum: checksum}}
		f := framer{checksum: checksum}
		fitting := 0
		for _, data := range datagrams {
			if with, ok := e.with(&f, data); ok {
				e = with
				fitting++
			}
		}
		// A server may answer other queries on its port. One kind of short command can fit by chance.
		if fitting*4 >= len(datagrams)*3 && (e.connect || fitting >= 4 && bits.OnesCount16(e.kinds) >= 2) {
			return e.kind, true
		}
	}
	return Kind{}, false
}

// evidence is what the datagrams that fit have shown.
type evidence struct {
	kind    Kind
	kinds   uint16 // a bit for each kind of command
	connect bool
}

// with adds a datagram, and reports whether all of it is as the library writes it.
func (e evidence) with(f *framer, data []byte) (evidence, bool) {
	in, err := f.read(data)
	if err != nil {
		return e, false
	}
	e.kind.Compress = e.kind.Compress || in.compressed
	for len(in.body) > 0 {
		c, err := in.next()
		switch {
		case err != nil:
			return e, false
		case c.op() == opAcknowledge:
			if c.number() != c.second() {
				return e, false
			}
		case c.hasData() == (c.channel() == controlChannel):
			return e, false
		case c.hasData():
			e.kind.Channels = max(e.kind.Channels, int(c.channel())+1)
		case c.op() == opConnect:
			channels := c.handshake().channels
			if in.peer() != noPeer || channels == 0 || channels > MaxChannels {
				return e, false
			}
			e.connect, e.kind.Channels, e.kind.Data = true, int(channels), be.Uint32(c[44:])
		}
		e.kinds |= 1 << (c.op() & 15)
	}
	return e, true
}
