package text

import (
	"bytes"
	"index/suffixarray"
	"slices"
)

// openingsOf returns the literals that open a template, and stand nowhere else in any.
func openingsOf(templates []*Template) (openings []string) {
	var insides []byte
	for _, t := range templates {
		insides = append(insides, t.literals()[min(1, len(t.opening())):]...)
		insides = append(insides, 0xFF) // which UTF-8 never has
	}
	index := suffixarray.New(insides)
	for _, t := range templates {
		if opening := t.opening(); opening != "" && len(index.Lookup([]byte(opening), 1)) == 0 {
			openings = append(openings, opening)
		}
	}
	slices.Sort(openings)
	return slices.Compact(openings)
}

// CutRead returns the size of the first message in one read of a stream that has no delimiter. Another may start
// outside any brackets: with a template's opening, or with a bracket right after a bracket or a lone number.
// It does start there if what comes before is a message.
func (r *reader) CutRead(data []byte) int {
	const maxTries = 8
	if r.format.decode != nil || r.format.Delimiter != "" {
		return len(data)
	}
	depth, tries, digits, openings := 0, 0, true, r.openings()
	for at := 1; at < len(data) && tries < maxTries; at++ {
		before, c := data[at-1], data[at]
		closes := before == '}' || before == ']' || before == ')'
		if before == '{' || before == '[' || before == '(' {
			depth++
		} else if closes && depth > 0 {
			depth--
		}
		digits = digits && before >= '0' && before <= '9'
		if depth > 0 {
			continue
		}
		opens := (closes || digits) && (c == '{' || c == '[' || c == '(')
		for _, opening := range openings {
			opens = opens || c == opening[0] && (!isLetter(before) || len(opening) > 2) && bytes.HasPrefix(data[at:], []byte(opening))
		}
		if opens && isDigit(c) && (isDigit(before) || before == '.') { // it may be the end of a number
			opens = r.match(bytes.TrimRight(data[at:], "\r\n\x00"))
		}
		if opens {
			if first := bytes.TrimRight(data[:at], "\r\n\x00"); len(first) > 0 && (r.match(first) || r.matchRespelled(first)) {
				return at
			}
			tries++
		}
	}
	return len(data)
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
