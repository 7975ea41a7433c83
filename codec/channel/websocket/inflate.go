package websocket

import (
	"bufio"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/stream"
)

const (
	// windowSize is how far back a compressed message may refer.
	windowSize = 32 << 10
	// maxInflated is the most bytes that the messages of one piece of a stream may inflate to.
	maxInflated = 16 << 20
	// deflateTail is the four bytes that RFC 7692 has a sender leave off, and then an empty last block.
	deflateTail = "\x00\x00\xff\xff" + "\x01\x00\x00\xff\xff"
)

var errInflated = fmt.Errorf("compressed messages that came together inflate to more than the limit of %d bytes", maxInflated)

// inflater is large, so the connections of a capture share a few.
type inflater struct {
	source *bufio.Reader
	flate  io.Reader
}

var inflaters = sync.Pool{New: func() any {
	source := bufio.NewReader(nil)
	return &inflater{source, flate.NewReader(source)}
}}

// window is the end of what one side has sent compressed. With context takeover, its next message refers to that.
// Without, the next message ignores it, so both are read alike.
type window []byte

// inflate returns a message of permessage-deflate as it was, and takes its size from room.
func (w *window) inflate(compressed []byte, room *int) ([]byte, error) {
	// After a failure, what later messages refer to is not known. With no window they fail, and don't read wrongly.
	before := *w
	*w = nil
	if *room <= 0 {
		return nil, errInflated
	}
	in := inflaters.Get().(*inflater)
	defer inflaters.Put(in)
	in.source.Reset(io.MultiReader(bytes.NewReader(compressed), strings.NewReader(deflateTail)))
	if err := in.flate.(flate.Resetter).Reset(in.source, before); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(in.flate, stream.MaxMessage+1))
	*room -= len(data)
	if err != nil {
		err = fmt.Errorf("a compressed message is damaged, or refers to one that the capture lacks: %w", err)
		if errors.As(err, new(flate.CorruptInputError)) {
			err = channel.HistoryError{Cause: err}
		}
		return nil, err
	}
	if len(data) > stream.MaxMessage {
		return nil, stream.ErrTooLong
	}
	before = append(before, data[max(0, len(data)-windowSize):]...)
	*w = before[max(0, len(before)-windowSize):]
	return data, nil
}
