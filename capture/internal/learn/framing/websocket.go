package framing

import (
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/capture/internal/learn/traffic"
	"github.com/scrimwire/scrimwire/codec/channel/websocket"
)

// upgrades returns each client's request to upgrade, where the capture has it.
func upgrades(packets []traffic.Packet) map[int]*http.Request {
	requests := map[int]*http.Request{}
	asked := tally.Filter(packets, func(p traffic.Packet) bool { return p.From == model.FromClient })
	for _, own := range tally.Partition(asked, func(p traffic.Packet) int { return p.Client }) {
		start := joinStreams(tally.First(own, 16))[0].data
		if request, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(start))); err == nil {
			requests[own[0].Client] = request
		}
	}
	return requests
}

func (out *Payloads) readWebSocket(packets []traffic.Packet) (Transport, []*model.Message) {
	t, messages := Transport{Kind: "websocket", Why: "clients ask for it"}, out.observe(websocket.Kind{}, packets)
	requests := upgrades(packets)
	if isSocketIO(requests, messages) {
		t, messages = out.readSocketIO(requests, messages)
	} else {
		t.Parameters = findParameters(requests, nil, nil)
	}
	if len(requests) == 0 {
		out.doubt(`The capture lacks the WebSocket's opening, so its "path" is not known. Capture from before a client connects.`)
		return t, messages
	}
	first := requests[slices.Min(slices.Collect(maps.Keys(requests)))]
	t.pathAt = len(t.Settings)
	if origin := first.Header.Get("Origin"); origin != "" {
		t.set("headers", "{Origin: %q}", origin)
	}
	if offered, _, _ := strings.Cut(first.Header.Get("Sec-WebSocket-Protocol"), ","); offered != "" && t.Kind == "websocket" && !model.LooksRandom(offered) {
		t.set("subprotocol", "%q", offered)
	}
	if first.Header.Get("Authorization") != "" {
		out.doubt(`Clients send an Authorization header, whose value is left out. Put one under the transport's "headers".`)
	}
	if hasOwnCookies(requests) {
		out.doubt(`Each client sends a cookie of its own, and bots send none. If the server needs it, give it from a script, with connect's "headers".`)
	}
	return t, messages
}

// hasOwnCookies reports whether clients differ in a cookie, other than the one that Socket.IO sets and never reads.
func hasOwnCookies(requests map[int]*http.Request) bool {
	values := map[int]string{}
	for client, request := range requests {
		values[client] = fmt.Sprint(tally.Filter(request.Cookies(), func(c *http.Cookie) bool { return c.Name != "io" }))
	}
	return model.AreDistinct(values)
}

func (out *Payloads) doubt(format string, args ...any) {
	out.Notes = append(out.Notes, model.Note{Text: fmt.Sprintf(format, args...), Doubt: model.JoinDoubt})
}
