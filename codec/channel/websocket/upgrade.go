package websocket

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/scrimwire/scrimwire/codec/channel"
)

const (
	// maxHead is the most bytes of a request or response, up to its body.
	maxHead = 16 << 10
	// maxQuote is the most bytes of a refusal's body that are quoted.
	maxQuote = 120
	// acceptSuffix is what a server hashes after the client's key, as RFC 6455 has it.
	acceptSuffix = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
)

var (
	errLongHead  = fmt.Errorf("the headers of the WebSocket upgrade are longer than the limit of %d bytes", maxHead)
	errBadAccept = errors.New("the server's Sec-WebSocket-Accept does not fit the key that was sent")
)

// RefusedError says that the server answered the upgrade with another status than 101.
type RefusedError struct {
	Status int
	// Body is the start of the body, as far as it came with the headers.
	Body string
}

func (e *RefusedError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the server refused the WebSocket upgrade with status %d %s", e.Status, http.StatusText(e.Status)))
	if e.Body == "" {
		return text
	}
	return fmt.Sprintf("%s: %q", text, e.Body)
}

// CheckHeader returns an error if a user may not add this header to an upgrade. The name is in its canonical form.
func CheckHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%.40q is no name for a header", name)
	case name == "Sec-Websocket-Protocol":
		return errors.New(`set "subprotocol" in place of this header`)
	case name == "Upgrade" || name == "Connection" || strings.HasPrefix(name, "Sec-Websocket-"):
		return fmt.Errorf("bots write %s themselves; leave it out", name)
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the value of %s has a line end or another control character", name)
	}
	return nil
}

// request returns the request for an upgrade.
func (k *Kind) request(options channel.Options, key string) ([]byte, error) {
	// The keys are spelled as browsers spell them, since simple servers match them by case.
	upgrade := http.Header{"Upgrade": {"websocket"}, "Connection": {"Upgrade"}, "Sec-WebSocket-Version": {"13"}, "Sec-WebSocket-Key": {key}}
	if len(k.Subprotocols) > 0 {
		maps.Copy(upgrade, http.Header{"Sec-WebSocket-Protocol": {strings.Join(k.Subprotocols, ", ")}})
	}
	return k.Request(options.Target, options, upgrade)
}

// Request returns a GET for a target, which may be nil. It has the dialect's path, query and headers, the client's own
// headers, and some more.
func (k *Kind) Request(target *url.URL, options channel.Options, more http.Header) ([]byte, error) {
	address := k.Path
	address.Host = "localhost"
	if target != nil {
		address.Host = target.Host
		if target.Path != "" && target.Path != "/" {
			address.Path, address.RawPath = target.Path, target.RawPath
		}
		address.RawQuery = strings.Trim(target.RawQuery+"&"+address.RawQuery, "&")
	}
	address.RawPath = channel.Fill(address.EscapedPath(), options.Player, url.PathEscape)
	address.Path, _ = url.PathUnescape(address.RawPath) // it has just been escaped
	address.RawQuery = channel.Fill(strings.ReplaceAll(address.RawQuery, " ", "%20"), options.Player, url.QueryEscape)
	headers := http.Header{"User-Agent": {"scrimwire"}}
	maps.Copy(headers, more)
	maps.Copy(headers, k.Headers)
	maps.Copy(headers, options.Login.Headers)
	request := http.Request{Method: http.MethodGet, URL: &address, Header: headers, Host: cmp.Or(headers.Get("Host"), address.Host)}
	var text bytes.Buffer
	if err := request.Write(&text); err != nil {
		return nil, fmt.Errorf("the WebSocket upgrade can't be written: %w", err)
	}
	return text.Bytes(), nil
}

// measureRequest and measureResponse are each a [stream.Measure] of the part before the body.
func measureRequest(data []byte) (int, error)  { return measureHead(data, "GET ") }
func measureResponse(data []byte) (int, error) { return measureHead(data, "HTTP/") }

func measureHead(data []byte, opening string) (int, error) {
	if !opensWith(data, opening) {
		return 0, fmt.Errorf("expected the HTTP of a WebSocket upgrade, found %.16q", data)
	}
	size := 0
	for line := range bytes.Lines(data[:min(len(data), maxHead)]) {
		size += len(line)
		if string(line) == "\r\n" || string(line) == "\n" {
			return size, nil
		}
	}
	if size == maxHead {
		return 0, errLongHead
	}
	return 0, nil
}

// opensWith reports whether data and the opening agree, as far as both go.
func opensWith(data []byte, opening string) bool {
	size := min(len(data), len(opening))
	return string(data[:size]) == opening[:size]
}

// readResponse returns the headers of a response that accepts the upgrade. Rest is what came after them.
func readResponse(head, rest []byte) (http.Header, error) {
	response, err := http.ReadResponse(bufio.NewReaderSize(io.MultiReader(bytes.NewReader(head), bytes.NewReader(rest)), len(head)), nil)
	if err != nil {
		return nil, fmt.Errorf("the server's answer to the WebSocket upgrade is not HTTP: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxQuote)) // a body that is cut short is still worth quoting
		return nil, &RefusedError{response.StatusCode, string(bytes.TrimSpace(body))}
	}
	return response.Header, nil
}

// checkResponse returns an error unless the response accepts what the request asked for.
func (k *Kind) checkResponse(head, rest []byte, key string) error {
	headers, err := readResponse(head, rest)
	if err != nil {
		return err
	}
	sum := sha1.Sum([]byte(key + acceptSuffix))
	if headers.Get("Sec-WebSocket-Accept") != base64.StdEncoding.EncodeToString(sum[:]) {
		return errBadAccept
	}
	if chosen := headers.Get("Sec-WebSocket-Protocol"); chosen != "" && !slices.Contains(k.Subprotocols, chosen) {
		return fmt.Errorf(`the server chose the subprotocol %.40q, which was not offered; set "subprotocol"`, chosen)
	}
	return nil
}
