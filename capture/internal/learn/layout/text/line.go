package text

import (
	"regexp"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// maxCells bounds how much of a message is studied.
const maxCells = 4096

// line is one message, as cells, which are words and numbers, with separators around them.
type line struct {
	*model.Message
	// Text is the message's, with its members sorted if they come in any order.
	Text  string
	cells []model.Value
	// seps[i] stands before cells[i], and the last after all, less the trailer.
	seps []string
	// trailer is the separators and line ends that close it, which a reader needs not find.
	trailer string
	shape   string // all the separators
}

var (
	addressPattern = regexp.MustCompile(`^((?:\d{1,3}\.){3}\d{1,3}:\d{4,5})(?:[^:\d]|$)`)
	hexColour      = regexp.MustCompile(`^#[0-9A-Fa-f]{6}\b`)
	letteredColour = regexp.MustCompile(`\W#[0-9A-Fa-f]{0,5}[A-Fa-f][0-9A-Fa-f]{0,5}\b`)
	commaFraction  = regexp.MustCompile(`\d,0\d`)
	commaNoNumber  = regexp.MustCompile(`,-|\d,\d+,\d|\d\.\d`)
	listedNumbers  = regexp.MustCompile(`\d[^-_.\w]+-?\d|\d[^-_.\w]+\w+[^-_.\w]+-?\d`)
)

// lexer cuts text into cells. Punctuation separates, except what numbers and names are made of.
type lexer struct {
	decimalComma bool
	colours      bool // a "#" may start one, as in "#00ff00"
	joiner       byte // "_" or "-", in a protocol that separates with it
}

// hasDecimalCommas looks for a zero after a comma, which a list of whole numbers never has.
func hasDecimalCommas(lines []*line) bool {
	matching := func(pattern *regexp.Regexp) float64 {
		return tally.Share(lines, func(ln *line) bool { return pattern.MatchString(ln.Text) })
	}
	return matching(commaFraction) > 0 && matching(commaNoNumber) < 0.02
}

func findJoiner(texts []string) byte {
	if tally.Share(texts, listedNumbers.MatchString) < 0.2 {
		for _, joiner := range []string{"_", "-"} {
			if tally.Share(texts, func(text string) bool { return strings.Count(text, joiner) >= 2 }) > 0.5 {
				return joiner[0]
			}
		}
	}
	return 0
}

func (x lexer) inCell(text string, i int) bool {
	digitAt := func(i int) bool { return i >= 0 && i < len(text) && text[i] >= '0' && text[i] <= '9' }
	switch c := text[i]; {
	case c == x.joiner && c != 0:
		return c == '-' && i > 0 && text[i-1] == '-' && digitAt(i+1)
	case c == ',':
		return x.decimalComma && digitAt(i-1) && digitAt(i+1)
	case c == '.':
		return i+1 < len(text) && (digitAt(i+1) || isLetter(text[i+1]))
	default:
		return digitAt(i) || isLetter(c) || c == '_' || c == '-' || c == '+' && digitAt(i+1)
	}
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80 }

func (x lexer) cut(ln *line) {
	body := strings.TrimRight(ln.Text, trailing)
	ln.trailer = ln.Text[len(body):]
	start := 0
	for i := 0; i < len(body) && len(ln.cells) < maxCells; i++ {
		if isEmptyText(body, i) {
			ln.seps = append(ln.seps, body[start:i])
			ln.cells = append(ln.cells, model.Value{})
			start = i
		}
		colour := x.colours && body[i] == '#' && hexColour.MatchString(body[i:min(len(body), i+8)])
		if !colour && !x.inCell(body, i) {
			continue
		}
		end := i + tally.One(colour)
		for end < len(body) && x.inCell(body, end) {
			end++
		}
		if body[min(end, len(body)-1)] == ':' && strings.Count(body[i:end], ".") == 3 {
			if address := addressPattern.FindStringSubmatch(body[i:]); address != nil {
				end = i + len(address[1])
			}
		}
		ln.seps, ln.cells = append(ln.seps, body[start:i]), append(ln.cells, model.NewValue(body[i:end]))
		start, i = end, end
	}
	ln.seps = append(ln.seps, body[start:])
}

// isEmptyText reports whether a place lies between the quotes of a key's empty value, which may be escaped.
func isEmptyText(text string, at int) bool {
	for _, quote := range []string{`"`, `\"`} {
		if before, ok := strings.CutSuffix(text[:at], quote); ok && strings.HasPrefix(text[at:], quote) && strings.HasSuffix(strings.TrimRight(before, " "), ":") {
			return true
		}
	}
	return false
}

// trailing holds what may close a message without being a part of its layout.
const trailing = ";,|:/&#~^$*@ \t\r\n\x00"
