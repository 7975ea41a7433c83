package websocket

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/gobwas/ws"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/stream"
	"github.com/scrimwire/scrimwire/codec/prefetch"
)

var (
	errNoAnswer = fmt.Errorf("the server did not answer the WebSocket upgrade within %v", stream.Patience)
	errClosed   = errors.New("the server closed the WebSocket")
)

// NewDialer implements [channel.Kind].
func (k Kind) NewDialer(channel.Format) channel.Dialer {
	return &dialer{kind: k, parser: parser{pool: stream.Pool{Keep: stream.DialerKeep}}}
}

type dialer struct {
	kind     Kind
	parser   parser
	out      writer // what waits for a flush
	payloads []channel.Payload
}

func (d *dialer) Dial(options channel.Options) channel.Client {
	c := &client{dialer: d, wire: options.Wire, status: options.Status, upgrade: &upgrade{options: options}}
	c.reader.state, c.status.Opening = ws.StateClientSide, true
	c.random.Seed(options.Seed, 0)
	return c
}

type client struct {
	dialer  *dialer
	wire    channel.Wire
	status  *channel.Status
	upgrade *upgrade // nil once it is done
	closed  bool
	random  rand.PCG
	reader  reader
}

// upgrade is what a client needs until the server has accepted it.
type upgrade struct {
	options channel.Options
	key     string // empty until the request is sent
	sentAt  time.Duration
	waiting writer
}

func (c *client) ended() bool { return c.closed || c.status.Err != nil }

// start sends the request, unless that is done.
func (c *client) start(now time.Duration) {
	u := c.upgrade
	if u.key != "" {
		return
	}
	nonce := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, c.random.Uint64()), c.random.Uint64())
	u.key, u.sentAt = base64.StdEncoding.EncodeToString(nonce), now
	request, err := c.dialer.kind.request(u.options, u.key)
	c.dialer.out.Write(request)
	c.status.Err = err
}

func (c *client) write(w *writer, op ws.OpCode, data []byte) {
	var mask [4]byte
	binary.LittleEndian.PutUint32(mask[:], uint32(c.random.Uint64()))
	w.frame(op, data, mask)
}

func (c *client) Send(now time.Duration, message []byte, route channel.Route) {
	op := ws.OpText
	if route.Binary || c.dialer.kind.Binary {
		op = ws.OpBinary
	}
	switch {
	case c.ended():
	case c.upgrade == nil:
		c.write(&c.dialer.out, op, message)
	case c.upgrade.waiting.Len() > stream.MaxMessage:
		c.status.Err = stream.ErrBacklog
	default:
		c.start(now)
		c.write(&c.upgrade.waiting, op, message)
	}
}

func (c *client) Flush(time.Duration) {
	if out := &c.dialer.out; out.Len() > 0 {
		c.wire.Write(0, out.Bytes())
		out.Reset()
	}
}

func (c *client) Tick(now time.Duration) {
	switch {
	case c.ended():
	case c.upgrade == nil:
		c.status.Err = c.reader.overdue(now)
	case c.upgrade.key == "":
		c.start(now)
	case now-c.upgrade.sentAt >= stream.Patience:
		c.status.Err = errNoAnswer
	}
	c.Flush(now)
}

func (c *client) Receive(now time.Duration, data []byte) ([]channel.Payload, error) {
	d := c.dialer
	if c.ended() {
		return nil, nil
	}
	c.status.HeardAt = now
	d.parser.pool.Reclaim()
	d.payloads = d.payloads[:0]
	var err error
	if c.upgrade != nil {
		data, err = c.readResponse(now, data)
	}
	if len(data) > 0 {
		err = c.readFrames(now, data)
	}
	if err != nil {
		c.status.Err = err
	}
	c.Flush(now)
	return d.payloads, err
}

// readResponse returns what follows the response.
func (c *client) readResponse(now time.Duration, data []byte) ([]byte, error) {
	d := c.dialer
	head, rest, err := c.reader.Next(now, &d.parser.pool, data, measureResponse)
	if head == nil {
		return nil, err
	}
	if err := d.kind.checkResponse(head, rest, c.upgrade.key); err != nil {
		return nil, err
	}
	d.out.Write(c.upgrade.waiting.Bytes())
	c.upgrade, c.status.Opening = nil, false
	return rest, nil
}

func (c *client) readFrames(now time.Duration, data []byte) error {
	d := c.dialer
	for {
		m, rest, ok, err := c.reader.next(now, &d.parser, data)
		switch {
		case !ok:
			return err
		case m.op == ws.OpClose: // it ends the connection, but is no fault in the bytes
			c.write(&d.out, ws.OpClose, m.data[:min(len(m.data), 2)&^1])
			c.status.Err = closeError(m.data)
			return nil
		case m.op == ws.OpPing:
			c.write(&d.out, ws.OpPong, m.data)
		case m.op.IsData() && len(m.data) > 0:
			d.payloads = append(d.payloads, channel.Payload{Data: m.data, Route: channel.Route{Binary: m.op == ws.OpBinary}})
		}
		data = rest
	}
}

// The close codes that say that a server has stopped or is about to, besides "going away".
const statusRestart, statusBadGateway = 1012, 1014

func closeError(body []byte) error {
	code, reason := ws.ParseCloseFrameData(body)
	err := errClosed
	if code != 0 {
		err = fmt.Errorf("%w with code %d", err, code)
	}
	if reason != "" {
		err = fmt.Errorf("%w: %q", err, reason)
	}
	if code == ws.StatusGoingAway || code == statusRestart || code == statusBadGateway {
		return err
	}
	return channel.SentAwayError{Cause: err}
}

func (c *client) Close(now time.Duration) {
	if !c.ended() && c.upgrade == nil {
		c.write(&c.dialer.out, ws.OpClose, ws.NewCloseFrameBody(ws.StatusNormalClosure, ""))
	}
	c.closed = true
	c.Flush(now)
}

func (c *client) Prefetch() { prefetch.Value(c) }
