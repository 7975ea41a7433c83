package syntax

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// The values of a dialect's "encoding".
const (
	UTF8        = "utf-8"
	utf16LE     = "utf-16le"
	unrealBytes = "unreal-bytes"
)

func isControl(c byte) bool { return c < ' ' && c != '\t' && c != '\r' && c != '\n' || c == 0x7f }

// isPlain reports whether bytes, less the NULs that end them, are UTF-8 with no control characters.
func isPlain(data []byte) bool {
	data = bytes.TrimRight(data, "\x00")
	return len(data) > 0 && utf8.Valid(data) && !slices.ContainsFunc(data, isControl)
}

// isText is less strict than isPlain: a name may be in a code page, and a control character may separate fields.
func isText(encoding string, data []byte) bool {
	if encoding == utf16LE {
		return isUTF16(data)
	}
	data = bytes.TrimPrefix(bytes.TrimRight(data, "\x00"), []byte("\uFEFF"))
	strange := 0
	for _, r := range string(data) {
		strange += tally.One(r == utf8.RuneError || r < 0x1c && isControl(byte(r)))
	}
	return len(data) > 0 && strange*10 <= len(data) && (data[0] >= ' ' || encoding == unrealBytes || isPlain(data))
}

func isUTF16(data []byte) bool {
	data = bytes.TrimPrefix(data, []byte("\xff\xfe"))
	units, narrow := (len(bytes.TrimRight(data, "\x00"))+1)/2, 0
	for i := 1; i < len(data) && i < 2*units; i += 2 {
		narrow += tally.One(data[i] == 0 && !isControl(data[i-1]) && data[i-1] <= '~')
	}
	return units > 0 && narrow*10 >= units*8
}

// With every byte one too low, "0" is "/" and "." is "-".
var (
	plainFraction   = regexp.MustCompile(`\d\.\d`)
	shiftedFraction = regexp.MustCompile(`[/0-8]-[/0-8]`)
	shiftedZero     = regexp.MustCompile(`[0-8]/|/[0-8]`)
	plainNine       = regexp.MustCompile(`9`)
)

func findEncoding(some []*model.Message) string {
	holds := func(test func([]byte) bool) float64 {
		return tally.Share(some, func(m *model.Message) bool { return test(m.Data[:min(len(m.Data), 512)]) })
	}
	switch {
	case holds(func(data []byte) bool { return len(data) > 4 && isUTF16(data) }) > 0.5:
		return utf16LE
	case holds(func(data []byte) bool { return isText(unrealBytes, data) }) > 0.5 && holds(shiftedZero.Match) > 0.2 && holds(plainFraction.Match) == 0 &&
		(holds(shiftedFraction.Match) > 0.5 || holds(plainNine.Match) == 0):
		return unrealBytes
	}
	return UTF8
}

// decode returns a payload's text. Of the NULs that end it, one stays.
func decode(encoding string, data []byte) string {
	switch encoding {
	case utf16LE:
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	case unrealBytes:
		body := bytes.TrimRight(data, "\x00")
		data = append([]byte(string(tally.Map(body, func(c byte) rune { return rune(c + 1) }))), data[len(body):]...)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	return string(data[:min(len(data), len(bytes.TrimRight(data, "\x00"))+1)])
}

func encode(encoding, text string) []byte {
	data := []byte(text)
	switch encoding {
	case utf16LE:
		data, _ = binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text))) // it takes any slice of numbers
	case unrealBytes:
		data = tally.Map([]rune(text), func(r rune) byte { return byte(max(r-1, 0)) })
	}
	return data
}

// beforeNUL returns data up to its first NUL, with that.
func beforeNUL(data []byte) []byte {
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return data[:at+1]
	}
	return data
}

// hasLeftovers reports whether payloads are a whole buffer: text, a NUL, and what was there before.
func hasLeftovers(all []*model.Message) bool {
	some := tally.Sample(all, 500)
	_, sameSize := tally.Commonest(some, func(m *model.Message) int { return len(m.Data) })
	texts := tally.Filter(some, func(m *model.Message) bool { return isPlain(beforeNUL(m.Data)) && len(beforeNUL(m.Data)) > 3 })
	// Where nearly all texts are as long, few leave anything over. The NULs that fill the buffer show it then.
	isStale := func(m *model.Message) bool { return len(bytes.TrimRight(m.Data, "\x00")) > len(beforeNUL(m.Data)) }
	filled := tally.Share(texts, func(m *model.Message) bool { return bytes.HasSuffix(m.Data, make([]byte, 4)) })
	return sameSize > 0.9 && len(texts)*10 > len(some)*9 && (tally.Share(texts, isStale) > 0.1 || filled > 0.9 && tally.Count(all, isStale) > 0) &&
		tally.Share(texts, func(m *model.Message) bool { return len(word.FindAll(beforeNUL(m.Data), 2)) > 1 }) > 0.5
}

// answersInPlace reports whether all datagrams have one size, and the server writes a longer answer over a request, which
// it repeats the start of. It then sends no more bytes than it got, so bots must fill their buffers too.
func answersInPlace(datagrams []*model.Message) (found bool) {
	requests := map[int][]byte{}
	for _, m := range datagrams {
		request, text := requests[m.Client], beforeNUL(m.Data)
		switch {
		case len(m.Data) != len(datagrams[0].Data):
			return false
		case m.From == model.FromClient:
			requests[m.Client] = m.Data
		case request != nil && len(text) > len(beforeNUL(request)):
			found = found || bytes.HasPrefix(text, bytes.TrimRight(beforeNUL(request), "\x00")) && bytes.HasSuffix(request, m.Data[len(text):])
		}
	}
	return found
}
