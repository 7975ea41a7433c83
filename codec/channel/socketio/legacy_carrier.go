package socketio

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
)

// maxSessionAnswer bounds the answer to the request for a session.
const maxSessionAnswer = 16 << 10

// sessionAnswer matches the session's id and the seconds after which a silent end counts as gone, which may be left out.
var sessionAnswer = regexp.MustCompile(`^([\w-]+):(\d{0,6}):`)

// legacyCarrier stands in the WebSocket's place for version 0.9. It asks for a session, upgrades the same connection, and
// translates the packets. Its first payload is the one with which version 2 would open.
type legacyCarrier struct {
	channel.Client // the WebSocket, once there is a session
	dialer         *dialer
	options        channel.Options
	asked          bool
	answer         []byte
	sessionID      string
}

// address returns where a request goes: below the server's path, with the query of the dialect and of the target.
func (c *legacyCarrier) address(below string) *url.URL {
	address := *c.options.Target
	if address.Path == "" || address.Path == "/" {
		address.Path = c.dialer.kind.carrier().Path.Path
	}
	address.Path, address.RawPath = strings.TrimSuffix(address.Path, "/")+"/1/"+below, ""
	return &address
}

func (c *legacyCarrier) Tick(now time.Duration) {
	if c.Client != nil {
		c.Client.Tick(now)
	} else if !c.asked {
		carrier := c.dialer.kind.carrier()
		request, err := carrier.Request(c.address(""), c.options, nil)
		c.asked, c.options.Status.Err = true, err
		c.options.Wire.Write(0, request)
	}
}

func (c *legacyCarrier) Receive(now time.Duration, data []byte) ([]channel.Payload, error) {
	if c.Client == nil {
		opening, err := c.readSession(now, data)
		c.options.Status.Err = err
		return opening, err
	}
	payloads, err := c.Client.Receive(now, data)
	for i := range payloads {
		payloads[i].Data = FromLegacy(payloads[i].Data, c.sessionID)
	}
	return payloads, err
}

// readSession reads the answer to the first request. Once that is whole, it upgrades.
func (c *legacyCarrier) readSession(now time.Duration, data []byte) ([]channel.Payload, error) {
	c.answer = append(c.answer, data...)
	var body []byte
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(c.answer)), nil)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil && len(c.answer) < maxSessionAnswer { // the handshake's time limit ends an answer that never becomes whole
		return nil, nil
	}
	parts := sessionAnswer.FindSubmatch(body)
	if parts == nil {
		status, _, _ := bytes.Cut(c.answer, []byte("\r\n"))
		return nil, fmt.Errorf("the server gave no Socket.IO 0.9 session, but %.40q and %.80q", status, body)
	}
	c.sessionID, c.answer = string(parts[1]), nil
	c.options.Target = c.address("websocket/" + c.sessionID)
	c.Client = c.dialer.carrier.Dial(c.options)
	c.Client.Tick(now)
	const aDay = 24 * 60 * 60
	seconds, _ := strconv.Atoi(string(parts[2]))
	return []channel.Payload{{Data: fmt.Appendf(nil, `%c{"pingInterval":%d}`, engineOpen, 1000*cmp.Or(seconds, aDay))}}, nil
}

func (c *legacyCarrier) Send(now time.Duration, packet []byte, route channel.Route) {
	if translated := appendLegacy(nil, packet); c.Client != nil && translated != nil {
		c.Client.Send(now, translated, route)
	}
}

func (c *legacyCarrier) Flush(now time.Duration) {
	if c.Client != nil {
		c.Client.Flush(now)
	}
}

func (c *legacyCarrier) Close(now time.Duration) {
	if c.Client != nil {
		c.Client.Close(now)
	}
}

func (*legacyCarrier) Prefetch() {}

// legacyObserver is the same for a capture. It passes over HTTP until a client asks for the WebSocket.
type legacyObserver struct {
	carrier   channel.Observer
	sessionID string
	inHTTP    bool
}

func (o *legacyObserver) Read(fromServer bool, data []byte) ([]channel.Observed, error) {
	if path, isRequest := bytes.CutPrefix(data, []byte("GET ")); isRequest && !fromServer {
		parts := LegacyPath.FindSubmatch(path)
		o.inHTTP = parts == nil
		if parts != nil {
			o.sessionID = string(parts[2])
		}
	}
	if o.inHTTP {
		return nil, nil
	}
	payloads, err := o.carrier.Read(fromServer, data)
	for i := range payloads {
		payloads[i].Data = FromLegacy(payloads[i].Data, o.sessionID)
	}
	return payloads, err
}
