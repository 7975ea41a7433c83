package codec

import "github.com/scrimwire/scrimwire/codec/internal/text"

// FromPython returns text as {json} reads it where Python has printed the values. It is not for users.
func FromPython(message []byte) []byte { return text.AppendPython(nil, message) }

// CutRead returns the size of the first message in one read of a stream whose messages have no marked end.
func (f *Framing) CutRead(data []byte) int {
	if r, ok := f.scanner.reader.(interface{ CutRead([]byte) int }); ok {
		return r.CutRead(data)
	}
	return len(data)
}
