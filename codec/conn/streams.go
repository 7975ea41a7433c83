package conn

import (
	"fmt"
	"net/url"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
)

const (
	// ConnectTime is how long a stream may take to connect, with its TLS.
	ConnectTime = 5 * time.Second
	// maxEarly is the most bytes that may wait for that.
	maxEarly = 1 << 20
)

// ErrNotConnected is the error for a stream that has taken longer.
var ErrNotConnected = fmt.Errorf("the connection was not made within %v", ConnectTime)

var errTooEarly = fmt.Errorf("more than %d bytes of messages wait for the connection", maxEarly)

// connecting is a stream that is not yet connected. A client has at most one.
type connecting struct {
	end   *end
	since time.Duration
	early []byte // what has been written meanwhile
}

// AwaitStream says that the transport has begun to connect. What the client writes to a stream waits for [Conn.StreamChanged].
func (c *Conn) AwaitStream(now time.Duration) {
	for i := range c.ends {
		if e := &c.ends[i]; e.stream {
			c.connecting, c.Connecting = &connecting{end: e, since: now}, true
		}
	}
}

// StreamChanged says that the stream has connected or, with an error, that it has ended.
func (c *Conn) StreamChanged(err error) {
	if c.Err != nil {
		return
	}
	waited := c.connecting
	c.connecting, c.Connecting, c.Err = nil, false, err
	if err == nil && waited != nil && len(waited.early) > 0 {
		waited.end.Write(0, waited.early)
	}
}

// Ready reports whether the connections are made, and their channels' own handshakes done.
func (c *Conn) Ready() bool { return c.connecting == nil && !c.Opening && c.Err == nil }

// hold keeps bytes until the stream has connected.
func (c *Conn) hold(data []byte) {
	if early := &c.connecting.early; len(*early)+len(data) <= maxEarly {
		*early = append(*early, data...)
	} else if c.Err == nil {
		c.Err = errTooEarly
	}
}

func (c *Conn) checkConnecting(now time.Duration) {
	if c.Err == nil && now-c.connecting.since >= ConnectTime {
		c.Err = ErrNotConnected
	}
}

// Redial starts the channels afresh, for new connections to a target. Close the old ones first, if they were used.
func (c *Conn) Redial(now time.Duration, target *url.URL, login channel.Login) {
	c.seed++
	c.dial(target, login)
	c.HeardAt = now
}

// SetPort makes a connection over UDP send to another port of the server from now on.
func (c *Conn) SetPort(via uint8, port uint16) { c.ends[via].port = port }
