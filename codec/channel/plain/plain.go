// Package plain is the channel that adds nothing: a datagram is a payload. It is not for users.
package plain

import (
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/prefetch"
)

// Kind is the plain channel.
type Kind struct{}

// Traits implements [channel.Kind].
func (Kind) Traits() channel.Traits { return channel.Traits{Name: "plain", Bare: true} }

// NewDialer implements [channel.Kind].
func (Kind) NewDialer(channel.Format) channel.Dialer { return new(dialer) }

// NewObserver implements [channel.Kind].
func (Kind) NewObserver(_, _ channel.Format) channel.Observer { return new(observer) }

type dialer struct{ payloads [1]channel.Payload }

func (d *dialer) Dial(options channel.Options) channel.Client {
	return &client{d, options.Wire, options.Status}
}

type client struct {
	dialer *dialer
	wire   channel.Wire
	status *channel.Status
}

func (c *client) Send(_ time.Duration, message []byte, route channel.Route) {
	c.wire.Write(route.Port, message)
}

func (c *client) Receive(now time.Duration, datagram []byte) ([]channel.Payload, error) {
	c.status.HeardAt = now
	if len(datagram) == 0 { // it holds no message, but the server is there
		return nil, nil
	}
	c.dialer.payloads[0].Data = datagram
	return c.dialer.payloads[:], nil
}

func (*client) Flush(time.Duration) {}
func (*client) Tick(time.Duration)  {}
func (*client) Close(time.Duration) {}
func (c *client) Prefetch()         { prefetch.Value(c) }

type observer struct{ payloads [1]channel.Observed }

func (o *observer) Read(_ bool, datagram []byte) ([]channel.Observed, error) {
	o.payloads[0].Data = datagram
	return o.payloads[:], nil
}
