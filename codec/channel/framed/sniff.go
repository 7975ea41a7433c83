package framed

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

// Sniff looks for a delimiter or a length in a sample of streams. Where it finds neither, it takes each piece for a message.
func Sniff(sample sniff.Sample) (sniff.Guess, bool) {
	if !sample.Stream {
		return sniff.Guess{}, false
	}
	pieces := sample.Data()
	for _, delimiter := range [][]byte{[]byte("\r\n"), {'\n'}, {0}} {
		isLine := func(p []byte) bool { return bytes.HasSuffix(p, delimiter) && sniff.IsText(p) && sniff.IsAllText(p[:1]) }
		if sniff.Most(pieces, isLine) {
			lines := slices.DeleteFunc(bytes.Split(bytes.Join(pieces, nil), delimiter), func(m []byte) bool { return len(m) == 0 })
			return sniff.Guess{Framing: fmt.Sprintf("each ended by %q", delimiter), Messages: lines}, true
		}
	}
	if guess, ok := SniffLength(sample); ok {
		return guess, true
	}
	return sniff.Guess{Messages: pieces}, true
}

// SniffLength finds the widest prefix that cuts the sample. A wrong one soon waits for bytes that never come.
func SniffLength(sample sniff.Sample) (sniff.Guess, bool) {
	for _, length := range []Length{U32LE, U32BE, U16LE, U16BE, U8, Varint} {
		for _, itself := range []bool{false, true} {
			guess, fitting := sniff.Guess{Kind: Kind{Length: length, CountsItself: itself}}, 0
			for _, p := range sample.Packets {
				// A sender writes whole messages, so most packets hold some and no more.
				p.Gap = true
				own, faults := sniff.Sample{Packets: []sniff.Packet{p}}.Observe(guess.Kind)
				if len(own) > 0 && len(faults) == 0 {
					fitting++
				}
				guess.Messages = append(guess.Messages, own...)
			}
			if fitting >= 3 && fitting*4 >= len(sample.Packets)*3 {
				guess.Framing = "each behind a " + Lengths[length-U8] + " length"
				if itself {
					guess.Framing += " that counts itself"
				}
				return guess, true
			}
		}
	}
	return sniff.Guess{}, false
}
