package syntax

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

func bySender(m *model.Message) [2]int { return [2]int{m.Client, int(m.From)} }

// cutAfterBare is cutStream for all but some first messages, which are whole as they are.
func (out *Messages) cutAfterBare(segments, bare []*model.Message) []*model.Message {
	orders := map[int]bool{}
	for _, m := range bare {
		orders[m.Order] = true
	}
	whole := tally.Filter(segments, func(m *model.Message) bool { return orders[m.Order] })
	return append(whole, out.cutStream(tally.Filter(segments, func(m *model.Message) bool { return !orders[m.Order] }))...)
}

// cutStream cuts TCP that has no length: at a delimiter, where JSON ends, or else where the sender's writes end.
func (out *Messages) cutStream(segments []*model.Message) (messages []*model.Message) {
	some := tally.Sample(segments, 500)
	texts := tally.Filter(some, func(m *model.Message) bool {
		return isText(out.Encoding, bytes.ReplaceAll(m.Data, []byte{0}, []byte{'\n'}))
	})
	binary := tally.Share(some, func(m *model.Message) bool { return bytes.Contains(m.Data, []byte{0, 0}) }) > 0.1
	var cut func(data []byte) int
	out.Delimiter = cmp.Or(findEnding(texts), findEndingOfPieces(segments))
	if out.Delimiter == "\x00" && out.staleDatagrams {
		out.Delimiter = ""
	}
	switch {
	case len(texts)*10 < len(some)*8 || binary:
		out.Delimiter = ""
		for _, own := range tally.Partition(segments, func(m *model.Message) bool { return m.From == model.FromClient }) {
			whole := joinWrites(own)
			out.InPieces = out.InPieces || own[0].From == model.FromClient && len(whole)*10 < len(own)*9
			messages = append(messages, whole...)
		}
		return messages
	case out.Delimiter != "":
		delimiter := []byte(out.Delimiter)
		cut = func(data []byte) int {
			before, _, found := bytes.Cut(data, delimiter)
			return (len(before) + len(delimiter)) * tally.One(found)
		}
	case tally.Share(texts, func(m *model.Message) bool { return m.Data[0] == '{' || m.Data[0] == '[' }) > 0.5 && endsAsJSON(segments, texts):
		cut = cutJSON
	default:
		out.ByWrite = true
		// The server alone may end its messages.
		said := tally.Filter(texts, func(m *model.Message) bool { return m.From == model.FromServer })
		if tally.Share(said, func(m *model.Message) bool { return m.Data[len(m.Data)-1] == '\n' }) > 0.8 {
			out.Delimiter = "\n"
		}
		if tally.Share(texts, hasLengthInDigits) > 0.2 {
			out.Notes = append(out.Notes, model.Note{Doubt: model.JoinDoubt, Text: "Messages seem to follow a length in digits, but no one pattern fits both sides. " +
				`Give the transport its "length", or end each message with a line end.`})
		}
		for _, side := range tally.Partition(segments, func(m *model.Message) bool { return m.From == model.FromClient }) {
			messages = append(messages, cutAll(side, newWriteCutter(side), "")...)
		}
		return messages
	}
	for _, own := range tally.Partition(segments, bySender) {
		messages = append(messages, cutAll(own, cut, out.Delimiter)...)
	}
	return messages
}

var paddedNumber = regexp.MustCompile(`^(?:\d+ {2,}|0\d{3,})`)

func hasLengthInDigits(m *model.Message) bool { return paddedNumber.Match(m.Data) }

// endsAsJSON reports whether senders keep to JSON. A name, an id or an "OK" that is sent bare has no end to find.
func endsAsJSON(all, some []*model.Message) bool {
	const fullSegment = 500
	isBare := func(m *model.Message) bool {
		return len(m.Data) < fullSegment && len(bytes.TrimSpace(m.Data)) > 0 && !bytes.ContainsAny(m.Data, "{}[]")
	}
	return !slices.ContainsFunc(all, isBare) &&
		tally.Share(some, func(m *model.Message) bool { return cutJSON(m.Data) > 0 }) > 0.4
}

func cutJSON(data []byte) int {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if decoder.Decode(new(json.RawMessage)) != nil {
		return 0
	}
	return int(decoder.InputOffset())
}

// cutAll joins one sender's segments, and cuts them again. cut returns the first message's size, or 0 if it has not ended.
func cutAll(segments []*model.Message, cut func([]byte) int, delimiter string) (messages []*model.Message) {
	const maxMessage = 1 << 20
	var pending []byte
	tried := 0
	for _, segment := range segments {
		pending = append(pending, segment.Data...)
		// A long message is looked at again only where it may have ended, which keeps the cost linear.
		if last := pending[len(pending)-1]; len(pending) < 2*tried && len(segment.Data) > 1000 && !strings.ContainsRune("}]"+delimiter, rune(last)) {
			continue
		}
		for size := cut(pending); size > 0; size = cut(pending) {
			m := *segment
			m.Data, pending = slices.Clip(bytes.TrimSuffix(pending[:size], []byte(delimiter))), pending[size:]
			if len(m.Data) > 0 {
				messages = append(messages, &m)
			}
		}
		if len(pending) > maxMessage {
			pending = nil
		}
		tried = len(pending)
	}
	return messages
}

// findEnding returns the bytes that nearly all segments of both sides end with, if they could be a delimiter.
func findEnding(segments []*model.Message) (ending string) {
	const maxDelimiter, fullSegment = 8, 1000
	segments = tally.Filter(segments, func(m *model.Message) bool { return len(m.Data) < fullSegment })
	// A message may take several segments, so a usual delimiter need not end them all.
	for _, known := range []string{"\r\n", "\n", "\x00"} {
		ends := func(m *model.Message) bool { return bytes.HasSuffix(m.Data, []byte(known)) }
		sides := tally.Partition(segments, func(m *model.Message) bool { return m.From == model.FromClient })
		if len(sides) > 0 && tally.All(sides, func(side []*model.Message) bool { return tally.Share(side, ends) > 0.25 }) {
			return known
		}
	}
	for size := 1; size <= maxDelimiter; size++ {
		end, share := tally.Commonest(segments, func(m *model.Message) string { return string(m.Data[max(0, len(m.Data)-size):]) })
		alone := tally.Share(segments, func(m *model.Message) bool { return string(m.Data) == end }) // written apart from its message
		if share+alone < 0.95 || len(end) < size {
			break
		}
		ending = end
	}
	if at := strings.LastIndexByte(ending, '<'); at >= 0 {
		return ending[at:]
	}
	ending = ending[strings.LastIndexAny(ending, `}])"0123456789`)+1:]
	if ending == "" || isWordByte(ending[len(ending)-1]) && !model.IsUpperCase(ending) {
		return ""
	}
	// A separator that also closes each message does not cut the stream.
	if tally.Share(segments, func(m *model.Message) bool { return bytes.Count(m.Data, []byte(ending)) > 1 }) > 0.8 {
		return ""
	}
	return ending
}

// findEndingOfPieces returns the line end of senders that write a byte at a time, so that few segments end with it. Their streams do.
func findEndingOfPieces(segments []*model.Message) string {
	hasEnd := func(m *model.Message) bool { return bytes.HasSuffix(m.Data, []byte("\n")) }
	for _, side := range tally.Partition(segments, func(m *model.Message) bool { return m.From == model.FromClient }) {
		if tally.Share(tally.Partition(side, model.ByClient), func(own []*model.Message) bool { return hasEnd(own[len(own)-1]) }) < 0.6 {
			return ""
		}
	}
	if tally.Share(tally.Filter(segments, hasEnd), func(m *model.Message) bool { return bytes.HasSuffix(m.Data, []byte("\r\n")) }) > 0.9 {
		return "\r\n"
	}
	return "\n"
}

// joinWrites puts together binary messages that one side writes a field at a time, as an unbuffered DataOutputStream does.
// The pieces follow each other at once, but for the wait that Nagle's algorithm puts after the first.
func joinWrites(segments []*model.Message) (messages []*model.Message) {
	const piece, atOnce, delayedAck = 4, 2 * time.Millisecond, 50 * time.Millisecond
	senders := tally.Partition(segments, model.ByClient)
	quick, leading := 0, 0
	for _, own := range senders {
		for i, m := range own[1:] {
			gap, small := m.At.Sub(own[i].At), len(own[i].Data) <= piece
			quick += tally.One(small && gap < atOnce)
			leading += tally.One(small && gap < delayedAck && len(m.Data) > len(own[i].Data))
		}
	}
	for _, own := range senders {
		for i, m := range own {
			var gap time.Duration
			if i > 0 {
				gap = m.At.Sub(own[i-1].At)
			}
			isRest := i > 0 && leading*10 > len(segments)*4 && len(messages[len(messages)-1].Data) <= piece && gap < delayedAck
			if isRest || i > 0 && quick*5 > len(segments) && gap < atOnce {
				last := messages[len(messages)-1]
				last.Data = append(last.Data, m.Data...)
				last.At = m.At
				last.Frame = m.Frame
				last.Order = m.Order
			} else {
				m.Data, messages = slices.Clip(m.Data), append(messages, m)
			}
		}
	}
	return messages
}
