package decode

import (
	"bytes"
	"slices"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

const (
	// maxSegment is the largest datagram that fits Ethernet, and maxTries bounds the sizes that are tried on one payload.
	maxSegment, maxTries = 1472, 256
	// surePieces is how many messages of one size in a row are no chance.
	surePieces = 3
)

// trains recognises datagrams that a server has sent with UDP segmentation offload. A capture on its host sees them before
// they are cut apart: as one payload, with no note of their size. All but the last have the same size.
//
// So a payload that reads badly as a whole is a train if some size cuts it into pieces that each read well. Where messages
// show their own ends, as in JSON, a train reads well as it is, and is left whole.
type trains struct {
	scanner *codec.Scanner
	// tags holds the starts of the server's messages, by their first byte. Untagged says that some have none.
	tags     [256][][]byte
	untagged bool
	// mayRunOn says that the bytes after some message could be taken for a part of it.
	mayRunOn bool
	// framing knows the datagrams that a channel has packed, which are never trains.
	framing *codec.Framing
	// extended holds the templates after which the server has sent further fields, and seen says that it has sent a sure train.
	extended map[*codec.Template]bool
	seen     bool
}

func newTrains(d *codec.Dialect, framing *codec.Framing) *trains {
	t := &trains{scanner: d.NewScanner(codec.FromServer), framing: framing, extended: map[*codec.Template]bool{}}
	for _, m := range d.Messages {
		for _, template := range m.Templates[codec.FromServer] {
			t.mayRunOn = t.mayRunOn || template.MayRunOn()
			if tag := template.Tag(); len(tag) > 0 {
				t.tags[tag[0]] = append(t.tags[tag[0]], tag)
			} else {
				t.untagged = true
			}
		}
	}
	return t
}

// segmentSize returns the size of a train's datagrams, or 0 for any other payload.
func (t *trains) segmentSize(payload []byte) int {
	if !t.mayRunOn || t.framing.StartsWithHeader(payload) {
		return 0
	}
	pieces, extra := t.readWhole(payload)
	if pieces == 0 {
		return 0
	}
	if extra != nil && len(extra.Tag()) > 0 { // a row of one message is a train, even if each has further fields
		isSame := func() bool { return t.scanner.Record().Template == extra }
		startsSame := func(rest []byte) bool { return bytes.HasPrefix(rest, extra.Tag()) }
		if size := t.search(payload, pieces, startsSame, isSame); size > 0 {
			return size
		}
	}
	if t.extended[extra] {
		return 0
	}
	size := t.search(payload, pieces, t.startsMessage, func() bool { return !t.scanner.HasExtra() })
	if size == 0 && extra != nil {
		t.extended[extra] = true
	}
	return size
}

// readWhole returns how many pieces would show a payload to be a train, or 0 if it reads too well for one.
// If it has further fields, it also returns their template.
func (t *trains) readWhole(payload []byte) (pieces int, extra *codec.Template) {
	s := t.scanner
	for s.Reset(payload); s.Next(); {
		r := s.Record()
		switch more := len(s.Rest()) > 0; {
		case r == nil:
			return 2, nil
		case more && !s.Binary():
			return 0, nil // text that reads as several messages was sent as one datagram
		case more:
		case s.HasExtra() || s.Leftovers() != nil:
			return 2, r.Template
		default:
			return t.piecesToDoubt(r), nil
		}
	}
	return 0, nil
}

// piecesToDoubt is readWhole for a message that has read well. Its last part may have taken any bytes, and so other messages.
func (t *trains) piecesToDoubt(r *codec.Record) int {
	fields, binary := r.Template.Fields, t.scanner.Binary()
	if binary && !r.Template.Open() || len(fields) == 0 {
		return 0
	}
	last := fields[len(fields)-1]
	isText := last.Type == codec.Text && !last.Hex
	switch {
	case binary && isText && !sniff.IsAllText(r.Text(last.Slot)):
		return 2
	case t.seen && (binary && r.Template.Repeats() || !binary && isText):
		return 2
	case !binary && isText:
		return surePieces
	}
	return 0
}

func (t *trains) startsMessage(data []byte) bool {
	return t.untagged || slices.ContainsFunc(t.tags[data[0]], func(tag []byte) bool { return bytes.HasPrefix(data, tag) })
}

// search returns the smallest size that gives enough pieces, each of them one message that fits, or 0.
func (t *trains) search(payload []byte, pieces int, starts func(rest []byte) bool, fits func() bool) int {
	for size, tries := 1, 0; size*(pieces-1) < len(payload) && size <= maxSegment && tries < maxTries; size++ {
		if !starts(payload[size:]) {
			continue
		}
		if t.allFit(payload, size, fits) {
			t.seen = t.seen || len(payload) > (surePieces-1)*size
			return size
		}
		tries++
	}
	return 0
}

func (t *trains) allFit(payload []byte, size int, fits func() bool) bool {
	s := t.scanner
	for piece := range slices.Chunk(payload, size) {
		if s.Reset(piece); !s.Next() || s.Record() == nil || len(s.Rest()) > 0 || s.Leftovers() != nil || !fits() {
			return false
		}
	}
	return true
}
