package syntax

import (
	"bytes"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

const maxHeader, minBody = 24, 5

// header is the binary that stands before text: some bytes, and perhaps a varint after them.
type header struct {
	fixed  int
	varint bool
}

func (h header) size(data []byte) int {
	size := min(h.fixed, len(data))
	if h.varint {
		_, width := model.Integer{}.Read(data[size:])
		size += width
	}
	return size
}

// findHeader returns the shortest header after which messages are text with fields.
// A length may pass for text, so one that predicts the sizes is taken into the header.
func findHeader(some []*model.Message) (h header, found bool) {
	fits := func(h header) bool {
		bodies := tally.Map(some, func(m *model.Message) []byte { return m.Data[h.size(m.Data):] })
		// The top of a float and a number after it may pass for a few letters.
		hasFields := func(body []byte) bool {
			return len(bytes.TrimRight(body, "\x00")) >= minBody && len(word.FindAll(body[:min(len(body), 256)], 2)) > 1
		}
		return tally.Share(bodies, isPlain) > 0.9 && tally.Share(bodies, hasFields) > 0.5
	}
	for !fits(h) {
		if h.fixed++; h.fixed > maxHeader {
			return findVarint(some, fits)
		}
	}
	for offset := h.fixed; offset >= max(0, h.fixed-3); offset-- {
		for _, integer := range model.Integers {
			if longer := (header{offset + integer.Size, integer.Size == 0}); offset+max(integer.Size, 1) > h.fixed && givesSize(some, offset, integer) {
				return longer, true
			}
		}
	}
	// A varint is wider before a long text, so a header that fits those takes a letter from the short.
	if shorter, isVarint := findVarint(some, fits); isVarint && shorter.fixed < h.fixed {
		return shorter, true
	}
	return h, h.fixed > 0
}

func findVarint(some []*model.Message, fits func(header) bool) (header, bool) {
	for offset := range maxHeader {
		if h := (header{offset, true}); givesSize(some, offset, model.Integer{}) && fits(h) {
			return h, true
		}
	}
	return header{}, false
}

// givesSize reports whether a number differs from the size of what follows it by a constant, over several sizes.
func givesSize(some []*model.Message, offset int, integer model.Integer) bool {
	_, alike := tally.Commonest(some, func(m *model.Message) int {
		value, width := integer.Read(m.Data[min(offset, len(m.Data)):])
		return len(m.Data) - width - int(value)
	})
	return alike == 1 && len(tally.Partition(some, func(m *model.Message) int { return len(m.Data) })) > 2
}
