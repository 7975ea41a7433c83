package script

import (
	"net/http"
	"strings"

	"github.com/dop251/goja"

	"github.com/scrimwire/scrimwire/codec/channel"
)

// maxLoginBytes bounds the headers and the auth of one connect together.
const maxLoginBytes = 64 << 10

// login reads the options of connect that go into its handshake.
func (a arguments) login(options options) channel.Login {
	if options.get("via") != nil && (options.get("headers") != nil || options.get("auth") != nil) {
		a.runtime.throwf(`connect with "via" makes no handshake, so it takes no "headers" or "auth"`)
	}
	login := channel.Login{Headers: a.upgradeHeaders(options.get("headers")), Auth: a.auth(options.get("auth"))}
	size := len(login.Auth)
	for name := range login.Headers {
		size += len(name) + len(login.Headers.Get(name))
	}
	if size > maxLoginBytes {
		a.runtime.throwf(`connect's "headers" and "auth" are over %d KiB`, maxLoginBytes>>10)
	}
	return login
}

func (a arguments) upgradeHeaders(value goja.Value) http.Header {
	r, given := a.runtime, a.object(value, "its headers in an object")
	if given == nil {
		return nil
	}
	if !r.config.Dialect.TakesURL() {
		r.throwf(`connect takes "headers" only over WebSocket or Socket.IO`)
	}
	headers := http.Header{}
	for _, key := range given.Keys() {
		value := given.Get(key)
		if !isGiven(value) {
			continue
		}
		name, text := http.CanonicalHeaderKey(key), value.String()
		if err := r.config.Dialect.CheckHeader(name, text); err != nil {
			r.throwf("connect: %v", err)
		}
		headers.Set(name, text)
	}
	return headers
}

// auth returns the JSON of an object, or "" for no value.
func (a arguments) auth(value goja.Value) string {
	if value == nil {
		return ""
	}
	r := a.runtime
	if !r.config.Dialect.TakesAuth() {
		r.throwf(`connect takes "auth" only over Socket.IO; over WebSocket, use "headers" or the URL's query`)
	}
	written, err := r.toJSON(goja.Undefined(), value)
	if err != nil {
		r.throw(err)
	}
	if !strings.HasPrefix(written.String(), "{") {
		r.throwf(`connect needs "auth" as an object, such as {token: "…"}`)
	}
	return written.String()
}
