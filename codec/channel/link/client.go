package link

import (
	"errors"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/prefetch"
)

// clientRoom is the bytes that a client's messages may take: a datagram of 1,200, less the longest header.
const clientRoom = 1100

var errStalled = errors.New("the server acknowledged nothing for 10 s")

// Kind is the link as a [channel.Kind].
type Kind struct{}

// Traits implements [channel.Kind].
func (Kind) Traits() channel.Traits { return channel.Traits{Name: "link", Reliable: true} }

// NewDialer implements [channel.Kind].
func (Kind) NewDialer(format channel.Format) channel.Dialer {
	return &dialer{format: format, headers: NewHeaders(format), separator: format.Separator()}
}

type dialer struct {
	format    channel.Format
	headers   *Headers
	separator []byte
	// unreliable holds the messages that wait for a flush, each after a separator.
	unreliable, scratch []byte
	payloads            [1]channel.Payload
}

func (d *dialer) Dial(options channel.Options) channel.Client {
	return &client{dialer: d, wire: options.Wire, status: options.Status, link: New(1 + int64(options.Seed%MaxToken))}
}

// client sends all that it has to say in one datagram a tick.
type client struct {
	dialer *dialer
	wire   channel.Wire
	status *channel.Status
	link   Link
}

func (c *client) Send(now time.Duration, message []byte, route channel.Route) {
	d := c.dialer
	if !route.Reliable {
		d.unreliable = append(append(d.unreliable, d.separator...), message...)
		return
	}
	d.scratch = append(append(d.scratch[:0], d.separator...), message...)
	c.link.Queue(now, d.scratch) // if the backlog is full, the link has stalled and will time out
	c.status.Backlog = c.link.Backlog()
}

func (c *client) Flush(now time.Duration) {
	if len(c.dialer.unreliable) > 0 || c.link.Unsent() {
		c.write(now)
	}
}

func (c *client) Tick(now time.Duration) {
	if c.link.Stalled(now) {
		c.status.Err = errStalled
	}
	c.link.Rewind(now)
	if len(c.dialer.unreliable) > 0 || c.link.Due(now) {
		c.write(now)
	}
}

func (c *client) write(now time.Duration) {
	d := c.dialer
	header, reliable := c.link.Pack(now, clientRoom-len(d.unreliable))
	d.scratch = append(append(d.headers.Append(d.scratch[:0], header), reliable...), d.unreliable...)
	d.unreliable = d.unreliable[:0]
	c.wire.Write(0, d.scratch)
}

func (c *client) Receive(now time.Duration, datagram []byte) ([]channel.Payload, error) {
	d := c.dialer
	header, messages, ok, err := d.headers.Read(datagram)
	late := header.Seq < c.link.newestSeq
	if !ok || !c.link.Receive(now, header) {
		return nil, err
	}
	c.status.HeardAt, c.status.Backlog, c.status.Lost = now, c.link.Backlog(), c.link.Lost()
	messages = c.link.Accept(header, messages, d.format)
	if len(messages) == 0 {
		return nil, nil
	}
	p := &d.payloads[0]
	p.Data, p.Seq, p.Late = messages, header.Seq, late
	return d.payloads[:], nil
}

func (*client) Close(time.Duration) {}
func (c *client) Prefetch()         { prefetch.Value(c) }
