package json

import (
	"bytes"
	"encoding/json"
)

// Sniff reports whether a message starts with a whole object or array.
func Sniff(message []byte) bool {
	message = bytes.TrimSpace(message)
	return len(message) > 0 && (message[0] == '{' || message[0] == '[') && json.NewDecoder(bytes.NewReader(message)).Decode(new(json.RawMessage)) == nil
}
