package framed

import (
	"bytes"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/stream"
)

// readTime is how long a server is given to read a message that it does not answer.
const readTime = 4 * time.Millisecond

// turnTaker is a client with one message under way at most. Many small servers take each read for one message, and
// fail on two that arrive together. An answer shows that the server has read one. Without an answer, only time can part them.
type turnTaker struct {
	*client
	meter  channel.Meter // may be nil
	queue  []turn
	queued int // bytes
	// awaiting says that the last message is not yet answered, and early that it was written before the stream had connected.
	awaiting, early bool
	// sentAt is when the last message left, and freeAt the earliest that the next one may.
	sentAt, freeAt time.Duration
}

type turn struct {
	message []byte
	route   channel.Route
}

func (t *turnTaker) isFree(now time.Duration) bool { return !t.awaiting && !t.early && now >= t.freeAt }

func (t *turnTaker) Send(now time.Duration, message []byte, route channel.Route) {
	switch {
	case t.status.Err != nil:
	case len(t.queue) == 0 && t.isFree(now):
		t.write(now, turn{message, route})
	case t.queued > stream.MaxMessage:
		t.status.Err = stream.ErrBacklog
	default:
		t.queue, t.queued = append(t.queue, turn{bytes.Clone(message), route}), t.queued+len(message)
	}
	t.status.Busy = t.awaiting || len(t.queue) > 0
}

func (t *turnTaker) write(now time.Duration, next turn) {
	isApart := t.dialer.TakesTurns || t.bare // without turns, that is only for a bare first message
	t.client.Send(now, next.message, next.route)
	if !isApart {
		return
	}
	t.Flush(now)
	t.awaiting, t.early, t.sentAt, t.freeAt = t.dialer.TakesTurns && !next.route.Unanswered, t.status.Connecting, now, now+readTime
}

// advance writes the next message, if its turn has come.
func (t *turnTaker) advance(now time.Duration) {
	for len(t.queue) > 0 && t.isFree(now) {
		next := t.queue[0]
		t.queue, t.queued = slices.Delete(t.queue, 0, 1), t.queued-len(next.message)
		t.write(now, next)
	}
	t.status.Busy = t.awaiting || len(t.queue) > 0
}

func (t *turnTaker) Tick(now time.Duration) {
	if t.early && !t.awaiting && !t.status.Connecting { // it may have left only just now
		t.early, t.freeAt = false, now+readTime
	}
	t.advance(now)
	t.client.Tick(now)
}

func (t *turnTaker) Receive(now time.Duration, data []byte) ([]channel.Payload, error) {
	payloads, err := t.client.Receive(now, data)
	if t.awaiting && len(payloads) > 0 {
		if t.meter != nil && !t.early {
			t.meter.RoundTrip(t.sentAt)
		}
		t.awaiting, t.early, t.freeAt = false, false, now
		t.advance(now)
	}
	return payloads, err
}
