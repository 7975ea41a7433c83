package layout

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// A serialiser writes a name or a number before each value, and a value in as few bytes as it can. So one type of message
// falls into many layouts, and the next one that the server sends may fit none of them.

// minScattered is into how many layouts one type of message must fall to show that.
const minScattered = 3

var fieldWord = regexp.MustCompile(`[A-Za-z][a-z]{2,}`)

// noteSerialiser says so if most of a side's binary messages are a serialiser's, and their fields do not keep their places.
func noteSerialiser(layouts []*model.Layout) []model.Note {
	const remedy = "Their fields do not keep their places, so no template can describe them, and this dialect is not to be trusted. " +
		"If the game can send JSON, or fields of a fixed size, capture that."
	for _, side := range tally.Partition(layouts, (*model.Layout).From) {
		side = model.ByFrequency(side)
		kind, alike := "Protocol Buffers", tally.Filter(side, func(l *model.Layout) bool { return isProtobuf(l.Messages[0].Data) })
		if countMessages(alike)*10 < countMessages(side)*9 {
			var words []string
			words, alike = sharedWords(side, playerNames(layouts))
			kind = fmt.Sprintf("from a serialiser that names each field, as MessagePack and pickle do (%q)", strings.Join(words, ", "))
		}
		if len(alike) >= minScattered && countMessages(alike)*4 > countMessages(side) && len(alike[0].Messages)*10 < countMessages(alike)*9 {
			return []model.Note{{Doubt: model.MovementDoubt, Text: fmt.Sprintf("The %s's messages are %s. %s", side[0].From(), kind, remedy)}}
		}
	}
	return nil
}

func countMessages(layouts []*model.Layout) (count int) {
	for _, l := range layouts {
		count += len(l.Messages)
	}
	return count
}

func wordsIn(m *model.Message) []string {
	const searched = 1024
	return slices.Compact(slices.Sorted(slices.Values(fieldWord.FindAllString(string(tally.First(m.Data, searched)), -1))))
}

// playerNames returns the words that only one client sends.
func playerNames(layouts []*model.Layout) map[string]bool {
	names, senders := map[string]bool{}, map[string]int{}
	for _, l := range model.Side(layouts, model.FromClient) {
		for _, own := range l.ByClient() {
			for _, word := range wordsIn(own[0]) {
				if _, seen := names[word]; !seen {
					names[word], senders[word] = true, own[0].Client
				}
				names[word] = names[word] && senders[word] == own[0].Client
			}
		}
	}
	return names
}

// sharedWords returns the three words that stand in most layouts, and the layouts that have them all.
func sharedWords(layouts []*model.Layout, names map[string]bool) (words []string, having []*model.Layout) {
	const wanted = 3
	having = layouts
	for range wanted {
		var all []string
		for _, l := range having {
			all = append(all, wordsIn(l.Messages[0])...)
		}
		word, _ := tally.Commonest(tally.Filter(all, func(word string) bool { return !names[word] && !slices.Contains(words, word) }), func(word string) string { return word })
		words = append(words, word)
		having = tally.Filter(having, func(l *model.Layout) bool { return slices.Contains(wordsIn(l.Messages[0]), word) })
	}
	return words, having
}

// isProtobuf reports whether data is exactly some fields in the wire format of Protocol Buffers.
func isProtobuf(data []byte) bool {
	const varint, fixed64, delimited, fixed32, maxField = 0, 1, 2, 5, 64
	for len(data) > 0 {
		key, width := binary.Uvarint(data)
		if width <= 0 || key>>3 == 0 || key>>3 > maxField {
			return false
		}
		data = data[width:]
		value, size := binary.Uvarint(data)
		switch wireType := key & 7; {
		case wireType == fixed64:
			size = 8
		case wireType == fixed32:
			size = 4
		case wireType == delimited && size > 0 && value <= uint64(len(data)):
			size += int(value)
		case wireType != varint:
			return false
		}
		if size <= 0 || size > len(data) {
			return false
		}
		data = data[size:]
	}
	return true
}
