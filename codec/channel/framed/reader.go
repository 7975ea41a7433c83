package framed

import (
	"bytes"
	"errors"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/stream"
)

// maxSearched bounds the work on one message that has neither a length nor a delimiter.
// The format has to search such a message from its start whenever a piece of it comes.
const maxSearched = 1 << 30

var errTooManyPieces = errors.New("a long message with no length or delimiter came in too many pieces")

// rules is how the messages of one direction are cut.
type rules struct {
	Kind
	format    channel.Format
	separator []byte
}

func (k Kind) rules(format channel.Format) rules { return rules{k, format, format.Separator()} }

// measure is a [stream.Measure].
func (r *rules) measure(data []byte) (int, error) {
	if r.ByRead {
		if f, ok := r.format.(interface{ CutRead([]byte) int }); ok {
			return f.CutRead(data), nil
		}
		return len(data), nil
	}
	if r.Length != None {
		_, size, err := r.readPrefix(data)
		return size, err
	}
	size, whole := r.format.Cut(data)
	if size > stream.MaxMessage {
		return 0, stream.ErrTooLong
	}
	if !whole {
		return 0, nil
	}
	return size, nil
}

// reader is one direction of one connection.
type reader struct {
	stream.Splitter
	searched int  // the bytes that the format has searched for the end of the unfinished message
	bare     bool // the next read is the first message, which has no framing
}

// next returns the next message that is not empty, and what is left of data. It returns nil when data is used up.
func (r *reader) next(now time.Duration, rules *rules, pool *stream.Pool, data []byte) (message, rest []byte, err error) {
	if r.bare && len(data) > 0 {
		r.bare = false
		return data, nil, nil
	}
	for len(message) == 0 {
		seen := len(r.Held())
		message, data, err = r.Next(now, pool, data, func(frame []byte) (int, error) {
			if seen == 0 || rules.Length != None || len(frame) > stream.MaxMessage {
				return rules.measure(frame)
			}
			// Where there is a separator, the message goes on until the new bytes bring one. An empty one is always found.
			if !bytes.Contains(frame[max(0, seen-len(rules.separator)):], rules.separator) {
				return 0, nil
			}
			if r.searched > maxSearched {
				return 0, errTooManyPieces
			}
			r.searched += len(frame)
			return rules.measure(frame)
		})
		if message == nil {
			return nil, nil, err
		}
		r.searched = 0
		if rules.Length != None {
			prefix, _, _ := rules.readPrefix(message)
			message = message[prefix:]
		} else if bytes.Equal(message, rules.separator) {
			message = nil
		}
	}
	return message, data, nil
}
