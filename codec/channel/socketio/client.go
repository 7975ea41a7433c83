package socketio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/stream"
	"github.com/scrimwire/scrimwire/codec/prefetch"
)

var errDisconnected = errors.New("the server disconnected the Socket.IO client")

// NewDialer implements [channel.Kind].
func (k Kind) NewDialer(format channel.Format) channel.Dialer {
	return &dialer{kind: k, carrier: k.carrier().NewDialer(format), names: names{}}
}

type dialer struct {
	kind    Kind
	carrier channel.Dialer
	names   names
	// scratch holds the packet being written, and answers the acknowledgements of one Receive.
	scratch, answers []byte
	payloads         []channel.Payload
}

func (d *dialer) Dial(options channel.Options) channel.Client {
	c := &client{dialer: d, status: options.Status, handshake: &handshake{auth: cmp.Or(options.Login.Auth, d.kind.Auth), player: options.Player}}
	c.status.Opening = true
	options.Status, options.Target = &c.carrierStatus, withoutEngineQuery(options.Target)
	if d.kind.Version2 {
		options.Target = withAuthQuery(options.Target, c.handshake.auth)
	}
	if d.kind.Legacy {
		c.carrier = &legacyCarrier{dialer: d, options: options}
	} else {
		c.carrier = d.carrier.Dial(options)
	}
	return c
}

type client struct {
	dialer        *dialer
	status        *channel.Status
	carrier       channel.Client
	carrierStatus channel.Status
	handshake     *handshake // nil once it is done
	// The server sets pingEvery and maxSilence in its first packet. Until then they are 0.
	pingEvery, maxSilence, pingedAt time.Duration
	nextID                          uint64
	awaited                         awaited
}

// end keeps the first cause for which the connection has ended, if there is one.
func (c *client) end(err error) {
	if c.status.Err == nil && err != nil {
		c.status.Err = c.explain(err)
	}
}

func (c *client) write(now time.Duration, packet []byte) {
	c.carrier.Send(now, packet, channel.Route{})
}

// start begins the handshake, unless that is done.
func (c *client) start(now time.Duration) {
	if h := c.handshake; !h.started {
		h.started, h.startedAt = true, now
		c.carrier.Tick(now)
	}
}

func (c *client) Send(now time.Duration, message []byte, route channel.Route) {
	d := c.dialer
	if c.status.Err != nil {
		return
	}
	d.scratch = d.kind.appendHead(d.scratch[:0], typeEvent)
	if route.Ack {
		d.scratch = strconv.AppendUint(d.scratch, c.nextID, 10)
		c.awaited.add(c.nextID, d.names.of(message))
		c.nextID++
	}
	d.scratch = append(d.scratch, message...)
	switch h := c.handshake; {
	case h == nil:
		c.write(now, d.scratch)
	case h.size > stream.MaxMessage:
		c.end(stream.ErrBacklog)
	default:
		h.waiting, h.size = append(h.waiting, bytes.Clone(d.scratch)), h.size+len(d.scratch)
		c.start(now)
	}
}

func (c *client) Flush(now time.Duration) { c.carrier.Flush(now) }

func (c *client) Tick(now time.Duration) {
	d := c.dialer
	if c.status.Err != nil {
		c.carrier.Flush(now)
		return
	}
	// In version 2 the client pings. In later ones the server does.
	if d.kind.Version2 && c.pingEvery > 0 && now-c.pingedAt >= c.pingEvery {
		d.scratch, c.pingedAt = append(d.scratch[:0], enginePing), now
		c.write(now, d.scratch)
	}
	c.carrier.Tick(now)
	c.end(c.carrierStatus.Err)
	if c.handshake != nil {
		c.start(now)
		if now-c.handshake.startedAt >= stream.Patience {
			c.end(c.overdue())
		}
	} else if now-c.status.HeardAt > c.maxSilence {
		c.end(fmt.Errorf("the server sent nothing for %v, not even its Socket.IO heartbeat", c.maxSilence))
	}
}

func (c *client) Receive(now time.Duration, data []byte) ([]channel.Payload, error) {
	d := c.dialer
	if c.status.Err != nil {
		return nil, nil //nolint:nilerr // the error was returned when it happened
	}
	c.status.HeardAt = now
	d.payloads, d.answers = d.payloads[:0], d.answers[:0]
	messages, unread := c.carrier.Receive(now, data)
	for i := 0; i < len(messages) && c.status.Err == nil; i++ {
		if messages[i].Binary { // an attachment, for which its event has a placeholder
			continue
		}
		p, err := parse(messages[i].Data)
		if err == nil {
			c.end(c.handle(now, &p))
		} else if c.handshake != nil {
			c.end(err)
		}
		unread = cmp.Or(unread, err)
	}
	c.end(c.carrierStatus.Err)
	c.carrier.Flush(now)
	return d.payloads, unread
}

// handle acts on a packet. An error ends the connection.
func (c *client) handle(now time.Duration, p *packet) error {
	d := c.dialer
	switch {
	case p.engine == engineOpen && c.pingEvery == 0:
		c.handshake.engineID = p.sessionID()
		return c.open(now, p.data)
	case p.engine == engineClose:
		return errDisconnected
	case p.engine == enginePing:
		d.scratch = append(append(d.scratch[:0], enginePong), p.data...)
		c.write(now, d.scratch)
	case p.kind == typeConnect && len(p.data) == 0 && !d.kind.Version2: // later versions give the session's id here
		return errVersion2
	case p.kind == typeError && (c.handshake != nil || string(p.namespace) == d.kind.Namespace):
		return fmt.Errorf("the server refused the Socket.IO client: %#.120q", p.data)
	case string(p.namespace) != d.kind.Namespace:
	case p.kind == typeConnect && c.handshake != nil && c.pingEvery > 0:
		if d.kind.ConnectEvent {
			d.payloads = append(d.payloads, channel.Payload{Data: d.kind.connectEvent(p, c.handshake.engineID)})
		}
		c.connected(now)
	case p.kind == typeDisconnect:
		return channel.SentAwayError{Cause: errDisconnected}
	case p.kind == typeEvent:
		d.payloads = append(d.payloads, channel.Payload{Data: p.data})
		if len(p.id) > 0 {
			d.scratch = append(append(d.kind.appendHead(d.scratch[:0], typeAck), p.id...), "[]"...)
			c.write(now, d.scratch)
		}
	case p.kind == typeAck:
		start := len(d.answers)
		d.answers = c.awaited.appendAnswer(d.answers, p)
		if len(d.answers) > start {
			d.payloads = append(d.payloads, channel.Payload{Data: d.answers[start:]})
		}
	}
	return nil
}

func (c *client) Close(now time.Duration) {
	if c.handshake == nil && c.status.Err == nil {
		c.write(now, c.dialer.kind.appendHead(nil, typeDisconnect))
	}
	c.carrier.Close(now)
}

func (c *client) Prefetch() {
	prefetch.Value(c)
	c.carrier.Prefetch()
}
