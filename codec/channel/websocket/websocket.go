// Package websocket is the WebSocket channel of RFC 6455: an HTTP upgrade, and then frames.
// A payload is one WebSocket message. It is not for users.
//
// A client offers no compression, so that a bot stays small. An observer reads it, since browsers do offer it.
package websocket

import (
	"net/http"
	"net/url"

	"github.com/scrimwire/scrimwire/codec/channel"
)

// Kind is the WebSocket channel.
type Kind struct {
	// Path is the path and query of the request. The target's own path replaces this one, and its query adds to this one.
	Path url.URL
	// Headers are added to the request. One named Host replaces the target's.
	Headers http.Header
	// Subprotocols are offered to the server.
	Subprotocols []string
	// Binary sends every message in a binary frame.
	Binary bool
}

// Traits implements [channel.Kind].
func (Kind) Traits() channel.Traits {
	return channel.Traits{Name: "websocket", Reliable: true, Stream: true, Upgrades: true}
}
