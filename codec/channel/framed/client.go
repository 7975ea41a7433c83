package framed

import (
	"fmt"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/stream"
	"github.com/scrimwire/scrimwire/codec/prefetch"
)

// NewDialer implements [channel.Kind].
func (k Kind) NewDialer(format channel.Format) channel.Dialer {
	d := &dialer{rules: k.rules(format), pool: stream.Pool{Keep: stream.DialerKeep}}
	if k.FirstReply != nil {
		d.patience, d.unasked = k.FirstReply()
	}
	return d
}

type dialer struct {
	rules
	patience time.Duration
	unasked  bool
	pool     stream.Pool
	out      []byte // what waits for a flush
	payloads []channel.Payload
}

func (d *dialer) Dial(options channel.Options) channel.Client {
	c := &client{dialer: d, wire: options.Wire, status: options.Status, awaited: d.patience > 0, bare: d.BareClient}
	c.reader.bare = d.BareServer
	if d.TakesTurns || d.BareClient {
		return &turnTaker{client: c, meter: options.Meter}
	}
	return c
}

type client struct {
	dialer *dialer
	wire   channel.Wire
	status *channel.Status
	reader reader
	bare   bool // the next message is the first, and has no framing
	// awaited says that the server's first bytes have yet to come. They are due by deadline, once that is set.
	awaited  bool
	deadline time.Duration
}

func (c *client) Send(now time.Duration, message []byte, _ channel.Route) {
	d := c.dialer
	if c.status.Err != nil {
		return
	}
	c.startWaiting(now)
	if c.bare {
		d.out, c.bare = append(d.out, message...), false
		return
	}
	if d.Length == None {
		d.out = append(d.out, message...)
		if !d.ByRead { // there the delimiter is the server's alone
			d.out = append(d.out, d.separator...)
		}
		return
	}
	d.out, c.status.Err = d.appendPrefix(d.out, len(message))
	if c.status.Err == nil {
		d.out = append(d.out, message...)
	}
}

func (c *client) startWaiting(now time.Duration) {
	if c.deadline == 0 {
		c.deadline = now + c.dialer.patience
	}
}

func (c *client) Flush(time.Duration) {
	if d := c.dialer; len(d.out) > 0 {
		c.wire.Write(0, d.out)
		d.out = d.out[:0]
	}
}

func (c *client) Tick(now time.Duration) {
	c.Flush(now)
	if c.dialer.unasked {
		c.startWaiting(now)
	}
	switch {
	case c.status.Err != nil:
	case c.awaited && c.deadline > 0 && now >= c.deadline:
		c.status.Err = fmt.Errorf("the server said nothing for %v after the connection was made", c.dialer.patience)
	default:
		c.status.Err = c.reader.Overdue(now)
	}
}

func (c *client) Receive(now time.Duration, data []byte) ([]channel.Payload, error) {
	d := c.dialer
	if c.status.Err != nil {
		return nil, nil //nolint:nilerr // the error was returned when it happened
	}
	c.status.HeardAt, c.awaited = now, false
	d.pool.Reclaim()
	d.payloads = d.payloads[:0]
	for {
		message, rest, err := c.reader.next(now, &d.rules, &d.pool, data)
		if message == nil || err != nil {
			c.status.Err = err
			return d.payloads, err
		}
		d.payloads, data = append(d.payloads, channel.Payload{Data: message}), rest
	}
}

func (c *client) Close(now time.Duration) { c.Flush(now) }
func (c *client) Prefetch()               { prefetch.Value(c) }
