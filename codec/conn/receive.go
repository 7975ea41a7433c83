package conn

import (
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// Message is a message from the server. It holds only during a [Handler]'s call.
type Message struct {
	*proto.Message
	// Record has all its fields, and Bytes is how it was written. Both may be nil if the Conn is Cached, unless [Group.NeedRecord] has named the message.
	// An UPDATE then has only its uid, name, position, rotation, pitch and health for certain.
	Record *codec.Record
	Bytes  []byte
	// Empty marks a message whose groups occur no times.
	Empty bool
	// Seq and Late are those of its [channel.Payload].
	Seq  int64
	Late bool
}

// Handler takes what arrives.
type Handler interface {
	// Message takes a message, and reports whether to go on to the next.
	Message(m *Message) bool
	// Undecodable takes bytes with a message that the dialect doesn't read.
	Undecodable(data []byte, err error)
	// Skim is offered the positions that end a payload. If it reports that it took them, they don't go to Message.
	Skim(s *Snapshot) bool
}

// Receive reads bytes that came on a connection, and gives their messages to h.
func (c *Conn) Receive(now time.Duration, via uint8, data []byte, h Handler) {
	g := c.group
	c.Packets++
	g.costs.beginPacket(len(data), c.ends[via].stream)
	payloads, err := c.ends[via].Receive(now, data)
	g.payloads = payloads
	if err != nil && c.Err == nil { // else it is why the connection has ended
		h.Undecodable(data, err)
	}
	for i, more := 0, true; more && i < len(payloads); i++ {
		payload := &payloads[i]
		if i > 0 && c.ends[via].stream {
			c.Packets++
		}
		if c.TapReceived != nil {
			c.TapReceived(payload.Data)
		}
		g.message.Seq, g.message.Late = payload.Seq, payload.Late
		if c.Cached && g.cached(payload.Data) {
			more = g.replay(h)
		} else {
			more = g.decode(payload, h)
		}
	}
	g.costs.endPacket()
}

// decode gives h the messages of a payload, and reports whether it wants more.
func (g *Group) decode(payload *channel.Payload, h Handler) bool {
	r, m := g.reader, &g.message
	for r.Reset(payload.Data); r.Next(); {
		m.Message, m.Record, m.Bytes = r.Message(), r.Record(), r.Text()
		switch {
		case m.Record == nil:
			h.Undecodable(payload.Data, r.Err())
		case m.Definition.Header: // the payload is for an earlier client at this address, which had another channel
			return true
		default:
			m.Empty = m.Record.Empty
			g.costs.add(m.Definition.Index, r.Size())
			if !g.deliver(h) {
				return false
			}
		}
	}
	return true
}

func (g *Group) deliver(h Handler) bool {
	if !g.message.Empty {
		g.received[g.message.Definition.Index]++
	}
	return h.Message(&g.message)
}
