package socketio_test

import (
	"bytes"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/streamtest"
	"github.com/scrimwire/scrimwire/codec/channel/socketio"
	"github.com/scrimwire/scrimwire/codec/channel/websocket"
)

const sessionAnswer = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n14\r\nab-c:60:60:websocket\r\n0\r\n\r\n"

func TestVersion09AsksForASessionAndThenUpgrades(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := socketio.Kind{Version2: true, Legacy: true, Namespace: "/n", ConnectEvent: true}
		p := streamtest.Dial(kind.NewDialer(nil), &url.URL{Host: "game", RawQuery: "room=7"})
		p.Say(channel.Route{Ack: true}, `["add",1,{"b":2}]`, `["nod"]`)
		asked := p.Out
		require.Contains(t, string(asked), "GET /socket.io/1/?room=7 HTTP/1.1\r\n")
		p.Out = nil
		p.Feed(streamtest.Cut(t, []byte(sessionAnswer))...)
		require.Contains(t, string(p.Out), "GET /socket.io/1/websocket/ab-c?room=7 HTTP/1.1\r\n")
		response, err := p.Accept()
		require.NoError(t, err)
		said := frames("1::", "1::/n", "2::", "6::/n:0+[3]", "6::/n:1", `5:9+:/n:{"name":"q"}`, `5::/n:{"args":[1,"a:b"],"name":"r"}`, "3::/n:hi", "8::")
		p.Feed(response, said)
		want := []string{`["connect","ab-c"]`, `["add:ack",3]`, `["nod:ack"]`, `["q"]`, `["r",1,"a:b"]`, `["message","hi"]`}
		require.Equal(t, want, p.Got)
		p.Close(0)
		wrote, err := streamtest.Observe(websocket.Kind{}.NewObserver(nil, nil), false, p.Out)
		require.NoError(t, err)
		require.Equal(t, []string{"1::/n", `5:0+:/n:{"name":"add","args":[1,{"b":2}]}`, `5:1+:/n:{"name":"nod","args":[]}`, "2::", "6::/n:9+[]", "0::/n"}, wrote)

		o := kind.NewObserver(nil, nil)
		_, _ = streamtest.Observe(o, false, asked)
		_, _ = streamtest.Observe(o, true, []byte(sessionAnswer))
		got, err := streamtest.Observe(o, false, p.Out)
		require.NoError(t, err)
		require.Equal(t, []string{`["add",1,{"b":2}]`, `["nod"]`}, got)
		got, err = streamtest.Observe(o, true, response, said)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func TestVersion09SaysWhyThereIsNoSession(t *testing.T) {
	for answer, want := range map[string]string{
		"HTTP/1.1 403 Forbidden\r\nContent-Length: 2\r\n\r\nno": `but "HTTP/1.1 403 Forbidden" and "no"`,
		"HTTP/1.1 200 OK\r\n":                     "no Socket.IO 0.9 session within 5s",
		string(bytes.Repeat([]byte("x"), 20_000)): "no Socket.IO 0.9 session, but",
	} {
		p := streamtest.Dial(socketio.Kind{Version2: true, Legacy: true}.NewDialer(nil), nil)
		p.Wait(0)
		p.Feed([]byte(answer))
		p.Wait(5 * time.Second)
		assert.ErrorContains(t, p.Status.Err, want)
	}
}

type player struct{}

func (player) Identity() (name, uid string) { return `a/"b`, "7" }

func TestTheHandshakeHoldsThePlayersOwnValues(t *testing.T) {
	kind := socketio.Kind{Auth: `{"who":"{name}"}`}
	kind.WebSocket.Path = url.URL{Path: "/{uid}/{name}/", RawQuery: "n={name}"}
	p := new(streamtest.Peer)
	p.Client = kind.NewDialer(nil).Dial(channel.Options{Wire: p, Status: &p.Status, Player: player{}})
	response, err := p.Accept()
	require.NoError(t, err)
	assert.Contains(t, string(p.Out), "GET /7/a%2F%22b/?EIO=4&n=a%2F%22b&transport=websocket ")
	p.Feed(response, frames(opened))
	wrote, err := streamtest.Observe(websocket.Kind{}.NewObserver(nil, nil), false, p.Out)
	require.NoError(t, err)
	assert.Equal(t, []string{`40{"who":"a/\"b"}`}, wrote)
}
