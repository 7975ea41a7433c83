package socketio

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/stream"
	"github.com/scrimwire/scrimwire/codec/channel/websocket"
)

var errVersion2 = errors.New(`the server speaks Socket.IO 2; set "version: 2" in the transport`)

// versionHint follows an error that a server of version 3 or 4 causes in a client of version 2.
const versionHint = `if it speaks Socket.IO 3 or 4, set "version: 4" in the transport`

// handshake is what a client needs until it is in its namespace.
type handshake struct {
	started   bool
	startedAt time.Duration
	auth      string
	player    channel.Player
	engineID  string
	waiting   [][]byte // the packets that were sent meanwhile
	size      int      // their bytes
}

// carrier returns the WebSocket, with the path and the query that Engine.IO wants.
func (k *Kind) carrier() websocket.Kind {
	carrier, engine := k.WebSocket, "4"
	if carrier.Path.Path == "" {
		carrier.Path.Path = "/socket.io/"
	}
	if k.Legacy {
		return carrier
	}
	query := carrier.Path.Query()
	if k.Version2 {
		engine = "3"
	}
	query.Set("EIO", engine)
	query.Set("transport", "websocket")
	carrier.Path.RawQuery = query.Encode()
	return carrier
}

// authQuery returns the object of "auth" as version 2 takes it.
func authQuery(auth string) url.Values {
	var members map[string]json.RawMessage
	_ = json.Unmarshal([]byte(auth), &members) // it is an object, or else empty
	query := url.Values{}
	for name, value := range members {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		query.Set(name, text)
	}
	return query
}

// withAuthQuery returns a target with auth in its query. The target may be nil.
func withAuthQuery(target *url.URL, auth string) *url.URL {
	with := url.URL{Host: "localhost"}
	if target != nil {
		with = *target
	}
	with.RawQuery = strings.Trim(with.RawQuery+"&"+authQuery(auth).Encode(), "&")
	return &with
}

// withoutEngineQuery drops what a URL that was copied from a browser says of that browser's connection.
func withoutEngineQuery(target *url.URL) *url.URL {
	if target == nil || target.RawQuery == "" {
		return target
	}
	clean, query := *target, target.Query()
	for _, name := range []string{"EIO", "transport", "sid"} {
		query.Del(name)
	}
	clean.RawQuery = query.Encode()
	return &clean
}

// open reads the server's first packet, and asks for the namespace.
func (c *client) open(now time.Duration, data []byte) error {
	var settings struct{ PingInterval, PingTimeout uint32 }
	if err := json.Unmarshal(data, &settings); err != nil || settings.PingInterval == 0 {
		return fmt.Errorf("the server's first Engine.IO packet gives no times for pings: %.80q", data)
	}
	c.pingEvery = time.Duration(settings.PingInterval) * time.Millisecond
	c.maxSilence = c.pingEvery + time.Duration(settings.PingTimeout)*time.Millisecond
	c.pingedAt = now
	auth := channel.Fill(c.handshake.auth, c.handshake.player, func(text string) string {
		quoted := quote(text)
		return string(quoted[1 : len(quoted)-1])
	})
	switch k := &c.dialer.kind; {
	case !k.Version2:
		c.write(now, append(k.appendHead(nil, typeConnect), auth...))
	case k.Namespace != "": // version 2 puts every client in the main one unasked
		c.write(now, fmt.Appendf(nil, "%c%c%s,", engineMessage, typeConnect, (&url.URL{Opaque: k.Namespace, RawQuery: authQuery(auth).Encode()}).RequestURI()))
	}
	return nil
}

// connected ends the handshake, and sends what has waited for it.
func (c *client) connected(now time.Duration) {
	for _, packet := range c.handshake.waiting {
		c.write(now, packet)
	}
	c.handshake, c.status.Opening = nil, false
}

// overdue returns the error for a handshake that has taken too long.
func (c *client) overdue() error {
	if c.pingEvery == 0 && c.dialer.kind.Legacy {
		return fmt.Errorf("the server gave no Socket.IO 0.9 session within %v", stream.Patience)
	}
	if c.pingEvery == 0 {
		return fmt.Errorf("the server accepted the WebSocket, and sent no Engine.IO handshake within %v", stream.Patience)
	}
	err := fmt.Errorf("the server did not let the client into its Socket.IO namespace within %v", stream.Patience)
	if c.dialer.kind.Version2 && !c.dialer.kind.Legacy {
		return fmt.Errorf("%w; %s", err, versionHint)
	}
	return err
}

// explain adds the likely cause to an error that comes in place of the server's first packet.
// Version 4 turns down a client of version 2 with status 400, which it writes after it has accepted the upgrade.
func (c *client) explain(err error) error {
	refusal, refused := errors.AsType[*websocket.RefusedError](err)
	turnedDown := !c.carrierStatus.Opening || refused && refusal.Status == http.StatusBadRequest
	if c.dialer.kind.Version2 && !c.dialer.kind.Legacy && c.pingEvery == 0 && turnedDown {
		return fmt.Errorf("the server did not accept Socket.IO 2 (%w); %s", err, versionHint)
	}
	return err
}
