package syntax

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// openingWord matches a message's first word, with the punctuation before it and one sign after it.
var openingWord = regexp.MustCompile(`^[^\w\s{\[(]{0,2}[A-Za-z_]+[^\w-]?`)

// newWriteCutter returns a function that gives the size of the first message in a segment of one side, whose messages
// have no marked end. Writes that ran together show by what ends many segments standing right before what opens many.
func newWriteCutter(segments []*model.Message) func([]byte) int {
	const maxOpenings = 64
	class := func(c byte) byte {
		if isLetter(c) {
			return 'a'
		} else if c >= '0' && c <= '9' {
			return '0'
		}
		return c
	}
	var openings [][]byte
	var ends [256]bool
	for _, m := range append(tally.First(segments, 100), tally.Sample(segments, 500)...) {
		ends[class(m.Data[len(m.Data)-1])] = true
		opening := openingWord.Find(m.Data)
		if opening != nil && len(openings) < maxOpenings && tally.Find(openings, func(o []byte) bool { return bytes.Equal(o, opening) }) == nil {
			openings = append(openings, opening)
		}
	}
	return func(data []byte) int {
		depth := 0
		for at := 1; at < len(data); at++ {
			before := data[at-1]
			depth += tally.One(strings.IndexByte("{[(", before) >= 0) - tally.One(strings.IndexByte("}])", before) >= 0)
			if depth != 0 || !ends[class(before)] {
				continue
			}
			if data[at] == data[0] && strings.IndexByte("{[(", data[0]) >= 0 {
				return at
			}
			for _, opening := range openings {
				// A letter before a word may be a part of it, and a separator may part the entries of a list.
				isGlued := class(before) == '0' || strings.IndexByte("}])", before) >= 0 || isLetter(before) && bytes.HasPrefix(data, opening) && len(opening) > 3
				if isGlued && bytes.HasPrefix(data[at:], opening) && at+len(opening) < len(data) {
					return at
				}
			}
		}
		return len(data)
	}
}
