package codec

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/framed"
	"github.com/scrimwire/scrimwire/codec/channel/socketio"
	"github.com/scrimwire/scrimwire/codec/channel/websocket"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

func (d *Dialect) loadTCP(settings *yamlfile.Node) channel.Kind {
	kind := framed.Kind{CountsItself: settings.Get("counts_itself").Bool(), FirstReply: d.firstReplyOverTCP}
	kind.ByRead = settings.Get("by_read").Bool()
	if node := settings.Get("bare_first"); node.Exists() {
		side := node.Choice("client", "server", "both")
		kind.BareClient, kind.BareServer = side != 1, side != 0
	}
	kind.TakesTurns = settings.Get("take_turns").Bool() || settings.Get("reconnect").Bool()
	kind.Answered = slices.ContainsFunc(d.Messages, func(m *Message) bool {
		return m.Template(FromClient) != nil && d.Connections[m.Via].Name == kindTCP && !m.Unanswered
	})
	switch node := settings.Get("length"); {
	case node.Exists() && kind.ByRead:
		node.Failf(`length: "by_read" is for a stream that has none`)
	case node.Exists() && strings.Contains(node.Text(), "%"):
		digits, valid := framed.ParseDigits(node.Text())
		if !valid {
			node.Failf(`length: %.40q needs one number, with a width or with text after it, as in "%%08d", "%%-10d" or "%%d:"`, node.Text())
		} else if kind.CountsItself {
			node.Failf(`length: one in digits can't have "counts_itself"`)
		}
		kind.Length, kind.Digits = framed.Text, digits
	case node.Exists():
		kind.Length = framed.U8 + framed.Length(node.Choice(framed.Lengths...))
	case kind.CountsItself:
		settings.Get("counts_itself").Failf(`counts_itself: the transport has no "length"`)
	}
	return kind
}

// firstReplyOverTCP returns how long the handshake waits for the server's first message, if that comes over TCP.
func (d *Dialect) firstReplyOverTCP() (within time.Duration, unasked bool) {
	first := slices.IndexFunc(d.Join, func(step Step) bool { return step.Expect != nil })
	if first < 0 || d.Connections[d.Join[first].Expect.Via].Name != kindTCP {
		return 0, false
	}
	step := d.Join[first]
	return step.Timeout * time.Duration(step.Retries+1), first == 0 && step.Send == nil
}

func (d *Dialect) loadWebSocket(settings *yamlfile.Node) channel.Kind {
	kind := loadUpgrade(settings)
	kind.Binary = settings.Get("binary").Bool()
	for _, node := range alternatives(settings.Get("subprotocol")) {
		if !httpguts.ValidHeaderFieldName(node.Text()) {
			node.Failf("subprotocol: %.40q is not one word; for several, write a list", node.Text())
		}
		kind.Subprotocols = append(kind.Subprotocols, node.Text())
	}
	return kind
}

// loadUpgrade reads the path and the headers of a WebSocket's request.
func loadUpgrade(settings *yamlfile.Node) websocket.Kind {
	var kind websocket.Kind
	if node := settings.Get("path"); node.Exists() {
		if strings.Contains(strings.SplitN(node.Text(), "?", 2)[0], "://") {
			node.Failf(`path: give only what follows the host, as in "/game"; a whole URL is the command's target`)
		}
		if path, err := url.ParseRequestURI("/" + strings.TrimPrefix(node.Text(), "/")); err == nil {
			kind.Path = *path
		} else {
			node.Failf(`path: %.40q is no path of a URL; write a "%%" as "%%25"`, node.Text())
		}
	}
	for _, entry := range settings.Get("headers").Entries() {
		name, value := http.CanonicalHeaderKey(entry.Key.Text()), strings.TrimSpace(entry.Value.Text())
		if err := websocket.CheckHeader(name, ""); err != nil {
			entry.Key.Failf("headers: %v", err)
		} else if err := websocket.CheckHeader(name, value); err != nil {
			entry.Value.Failf("headers: %v", err)
		}
		if kind.Headers == nil {
			kind.Headers = http.Header{}
		}
		kind.Headers.Set(name, value)
	}
	return kind
}

func (d *Dialect) loadSocketIO(settings *yamlfile.Node) channel.Kind {
	versions := []string{"4", "3", "2", "1", "0.9"}
	version := versions[settings.Get("version").Choice(versions...)]
	kind := socketio.Kind{WebSocket: loadUpgrade(settings), Version2: version < "3", Legacy: version == "0.9", Auth: loadAuth(settings.Get("auth"))}
	node := settings.Get("namespace")
	if name := strings.TrimPrefix(node.Text(), "/"); name != "" {
		kind.Namespace = "/" + name
	}
	if strings.ContainsAny(kind.Namespace, ",?") {
		node.Failf(`namespace: it can't hold "," or "?"; give a query under "auth" or "path"`)
	}
	return kind
}

// loadAuth returns a JSON object: the one that is given as text, or one of the pairs.
func loadAuth(node *yamlfile.Node) string {
	if !node.Exists() {
		return ""
	}
	if !node.IsMap() {
		text := strings.TrimSpace(node.Text())
		if !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
			node.Failf(`auth: expected "key: value" pairs, or a JSON object in quotes, as in '{"room":7}'`)
		}
		return text
	}
	pairs := map[string]string{}
	for _, entry := range node.Entries() {
		pairs[entry.Key.Text()] = entry.Value.Text()
	}
	text, _ := json.Marshal(pairs) // strings always have a JSON form
	return string(text)
}
