package text

import (
	"bytes"
	"strings"
)

// AppendPython appends text in which Python's way to print values, as in {1: ('a', None)}, has become JSON. All else is
// left as it is, so the result need not be valid. A key that is no string becomes one, as it was spelled.
func AppendPython(dst, text []byte) []byte {
	const maxDepth = 64
	var open [maxDepth]byte
	depth, atKey := 0, false
	for at := 0; at < len(text); {
		c, end := text[at], at+1
		switch {
		case c == ' ':
			dst = append(dst, c)
		case c == '\'' || c == '"':
			end = endOfString(text, at)
			dst, atKey = appendString(dst, text[at+1:max(at+1, end-1)]), false
		case atKey && c != '}':
			end = endOfKey(text, at)
			dst, atKey = appendString(dst, text[at:end]), false
		case strings.IndexByte("{[(", c) >= 0 && depth < maxDepth:
			open[depth], depth, atKey = c, depth+1, c == '{'
			dst = append(dst, "{[["[strings.IndexByte("{[(", c)])
		case strings.IndexByte("}])", c) >= 0 && depth > 0:
			depth, atKey = depth-1, false
			dst = append(bytes.TrimSuffix(dst, []byte(",")), "}]]"[strings.IndexByte("}])", c)]) // a tuple of one ends in a comma
		case c >= 'A' && c <= 'Z' && depth > 0:
			for end < len(text) && text[end] >= 'a' && text[end] <= 'z' {
				end++
			}
			if word, known := pythonWords[string(text[at:end])]; known {
				dst = append(dst, word...)
			} else {
				dst = append(dst, text[at:end]...)
			}
		default:
			dst, atKey = append(dst, c), c == ',' && depth > 0 && open[depth-1] == '{'
		}
		at = end
	}
	return dst
}

var pythonWords = map[string]string{"True": "true", "False": "false", "None": "null"}

// endOfString returns the place after the quote that closes a string, or the text's end.
func endOfString(text []byte, open int) int {
	for at := open + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case text[open]:
			return at + 1
		}
	}
	return len(text)
}

// endOfKey returns the place of the colon after a key, or the text's end. The key has at least one byte.
func endOfKey(text []byte, start int) int {
	at := start + 1
	for at < len(text) && text[at] != ':' {
		if text[at] == '\'' || text[at] == '"' {
			at = endOfString(text, at)
		} else {
			at++
		}
	}
	return at
}

// appendString appends a Python string's content as a string of JSON.
func appendString(dst, content []byte) []byte {
	dst = append(dst, '"')
	for i := 0; i < len(content); i++ {
		switch c := content[i]; {
		case c == '"':
			dst = append(dst, `\"`...)
		case c != '\\' || i+1 == len(content):
			dst = append(dst, c)
		case content[i+1] == '\'':
			dst, i = append(dst, '\''), i+1
		case content[i+1] == 'x':
			dst, i = append(dst, `\u00`...), i+1
		default:
			dst, i = append(dst, c, content[i+1]), i+1
		}
	}
	return append(dst, '"')
}
