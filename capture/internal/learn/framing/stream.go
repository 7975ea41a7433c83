package framing

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/capture/internal/learn/traffic"
	"github.com/scrimwire/scrimwire/codec/channel/framed"
)

const maxMessage, maxLengthOffset, maxUncounted = 1 << 20, 8, 12

// stream is one side's bytes, with nothing missing.
type stream struct {
	data    []byte
	packets []traffic.Packet
	ends    []int // of each packet, in data
}

func joinStreams(packets []traffic.Packet) (streams []*stream) {
	open := map[[2]int]*stream{}
	for _, p := range packets {
		key := [2]int{p.Conversation.ID, int(p.From)}
		s := open[key]
		if s == nil || p.Gap {
			s = &stream{}
			open[key], streams = s, append(streams, s)
		}
		s.data = append(s.data, p.Payload...)
		s.packets, s.ends = append(s.packets, p), append(s.ends, len(s.data))
	}
	return streams
}

// packetAt returns the packet that brought the byte before a place.
func (s *stream) packetAt(end int) traffic.Packet {
	at, _ := slices.BinarySearch(s.ends, end)
	return s.packets[min(at, len(s.packets)-1)]
}

// length is a guess at a number that gives each message's size.
type length struct {
	model.Integer
	// offset is where it stands. uncounted is how many bytes it leaves out, besides itself if it does not count itself.
	offset, uncounted int
	countsItself      bool
	// digits is set in place of all that, for a length in text.
	digits *framed.Digits
}

// size returns that of the message which starts data, and where the length ends. It is 0 if no message could start so.
func (l length) size(data []byte) (size, header int) {
	if l.digits != nil {
		value, prefix, err := l.digits.Read(data)
		if err != nil || value > maxMessage {
			return 0, 0
		}
		return prefix + int(value), prefix
	}
	value, width := l.Read(data[min(l.offset, len(data)):])
	size, header = int(min(value, maxMessage+1))+l.uncounted+width*tally.One(!l.countsItself), l.offset+width
	if width == 0 || size < header || size > maxMessage {
		return 0, 0
	}
	return size, header
}

// score is how well a length predicts the segments: the share of messages that end where one does, or 0 if it fails.
// A sender writes whole messages, so a right guess keeps meeting the ends of segments, and a wrong one drifts.
func (l length) score(streams []*stream) float64 {
	const searched = 1 << 17
	met, ends, empty, messages, sizes := 0, 0, 0, 0, map[int]bool{}
	for _, s := range streams {
		last, _ := slices.BinarySearch(s.ends, searched)
		ends += min(last+1, len(s.ends))
		for at := 0; at < min(len(s.data), searched); {
			size, header := l.size(s.data[at:])
			if size == 0 {
				break
			}
			at, messages = at+size, messages+1
			// The high bytes of a wider length read as empty messages. As a second size, they would make the narrow one win.
			if size == header {
				empty++
			} else {
				sizes[size] = true
			}
			_, found := slices.BinarySearch(s.ends, at)
			met += tally.One(found)
		}
	}
	// A header may be written apart from its body, and a long message takes several segments.
	if met*10 < ends*3 || empty*2 > messages && l.offset == 0 {
		return 0
	}
	// With one size throughout, a constant may only look like a length.
	return float64(met) / float64(ends) * (1 - 0.5*float64(tally.One(len(sizes) < 2)))
}

// findLength returns the length that best predicts both sides.
func findLength(streams []*stream) (best length, found bool) {
	sides := tally.Partition(streams, func(s *stream) bool { return s.packets[0].From == model.FromServer })
	for _, l := range lengthsInDigits(streams) {
		if l.staysInStep(streams) && l.score(tally.First(streams, 8)) > 0 {
			return l, true
		}
	}
	maxScore := 0.0
	for offset := range maxLengthOffset + 1 {
		for _, integer := range model.Integers {
			candidates := []length{{integer, offset, 0, true, nil}}
			for uncounted := offset; uncounted <= maxUncounted; uncounted++ {
				candidates = append(candidates, length{integer, offset, uncounted, false, nil})
			}
			for _, l := range candidates {
				score := 1.0
				for _, side := range sides {
					score *= l.score(tally.First(side, 4))
				}
				// A plain prefix is the likeliest, and any other guess must do clearly better. So must a narrower length.
				if score > maxScore*1.05 && l.staysInStep(streams) {
					best, maxScore = l, score
				}
			}
		}
	}
	return best, maxScore > 0
}

// leadingNumber matches a few bytes, and then a number with its padding.
var leadingNumber = regexp.MustCompile(`^([^\d %]{0,16})( *)(\d{1,20})( *)`)

// lengthsInDigits returns the ways to read the start of a stream as a length in text.
func lengthsInDigits(streams []*stream) (lengths []length) {
	for _, s := range tally.First(streams, 2) {
		parts := leadingNumber.FindStringSubmatch(string(tally.First(s.data, 200)))
		if parts == nil {
			continue
		}
		width, rest := len(parts[0])-len(parts[1]), string(tally.First(s.data[len(parts[0]):], 2))
		var numbers []string
		switch {
		case parts[4] != "":
			numbers = []string{fmt.Sprintf("%%-%dd", width), "%d "}
		case parts[2] != "":
			numbers = []string{fmt.Sprintf("%%%dd", width)}
		default:
			for size := range len(rest) {
				numbers = append(numbers, "%"+strings.Repeat(fmt.Sprintf("0%d", width), tally.One(parts[3][0] == '0'))+"d"+rest[:size+1])
			}
			numbers = append(numbers, fmt.Sprintf("%%0%dd", width))
		}
		for _, number := range numbers {
			if digits, valid := framed.ParseDigits(parts[1] + number); valid {
				lengths = append(lengths, length{digits: &digits})
			}
		}
	}
	return lengths
}

// staysInStep reports whether most streams start in step, and end where a message does. Digits seldom read as a length
// by chance, so with those the capture may also end inside a message.
func (l length) staysInStep(streams []*stream) bool {
	return tally.Share(streams, l.drifts) < 0.4 && tally.Share(streams, func(s *stream) bool {
		const enough = 10
		at, messages := 0, 0
		for size := 1; size > 0 && at < len(s.data); at += size {
			size, _ = l.size(s.data[at:])
			messages++
		}
		return at == len(s.data) || l.digits != nil && at > len(s.data) && messages > enough
	}) > 0.6
}

// drifts reports whether one of a stream's first segments is short, and yet holds the end of one message and a part of the next one's body.
// The tag of the commonest message passes for its length, and falls into step with it by chance, but not with the handshake.
func (l length) drifts(s *stream) bool {
	const searched, fullSegment = 8, 500
	start, end, header := 0, 0, 0 // of the message in hand
	for i, segmentEnd := range tally.First(s.ends, searched) {
		for end < segmentEnd {
			var size int
			size, header = l.size(s.data[end:])
			if size == 0 {
				return false
			}
			start, end = end, end+size
		}
		size := len(s.packets[i].Payload)
		if size < fullSegment && start > segmentEnd-size && start+header < segmentEnd && segmentEnd < end {
			return true
		}
	}
	return false
}

// readStream cuts TCP at a length, if one fits. A length that is no plain prefix stays in the message, for its template to say.
func (out *Payloads) readStream(packets []traffic.Packet) (Transport, []*model.Message) {
	streams := joinStreams(packets)
	if messages := readBuffers(streams); messages != nil {
		return Transport{Kind: "tcp", Why: "each text fills a buffer of one size"}, messages
	}
	l, found := findLength(streams)
	if !found {
		return Transport{Kind: "tcp", Why: "no length stands before the messages", Unframed: true}, asTheyCame(packets)
	}
	t, isPrefix := Transport{Kind: "tcp", Why: "each message holds its length"}, l.offset == 0 && l.uncounted == 0
	if isPrefix {
		t.Why = "read so, messages end where the segments do"
		if l.digits != nil {
			t.set("length", "%q", l.digits.Pattern)
		} else {
			t.set("length", "%s", l.Name())
		}
		if l.countsItself {
			t.set("counts_itself", "true")
		}
	}
	var messages []*model.Message
	empty := 0
	for _, s := range streams {
		for at := 0; at < len(s.data); {
			size, header := l.size(s.data[at:])
			if size == 0 || at+size > len(s.data) { // go on from the next segment
				next, _ := slices.BinarySearch(s.ends, at+1)
				at = s.ends[next]
				continue
			}
			if data := s.data[at+header*tally.One(isPrefix) : at+size]; len(data) > 0 {
				messages = append(messages, newMessage(s.packetAt(at+size), data))
			} else {
				empty++
			}
			at += size
		}
	}
	if empty >= len(messages) {
		out.doubt(`Read with this "length", every other message is empty, so the real one is likely wider, such as u16be or u32be. Put that in the transport.`)
	}
	return t, messages
}
