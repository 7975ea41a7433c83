package capture_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/loadgen"
)

func everyone(p *avatar) []byte {
	return text(`{"all":[%s]}`, joinEach(p.players, ",", func(p *avatar) []byte { return text(`{"who":"%s","x":%.2f,"y":%.2f}`, p.name, p.x, p.z) }))
}

// polled is a game of moves and polls, each of which a function carries out with its answer.
func polled(connect func(*avatar), ask func(p *avatar, request, answer []byte)) world {
	return world{connect: connect, frame: func(p *avatar) {
		ask(p, text(`{"do":"move","who":"%s","x":%.2f,"y":%.2f}`, p.name, p.x, p.z), text(`{"ok":true}`))
		ask(p, text(`{"do":"look"}`), everyone(p))
	}}
}

func askAnew(p *avatar, request, answer []byte) {
	p.wait(200 * time.Microsecond)
	s := p.Connect(netip.AddrPortFrom(p.address.Addr(), uint16(10000+p.Now/(200*time.Microsecond))), p.server)
	s.Up(string(request))
	p.wait(50 * time.Microsecond)
	s.Down(string(answer))
}

// overWebSocket is a game whose server names each mover by a function.
func overWebSocket(connect func(*avatar), id func(*avatar) string) world {
	return world{connect: connect, frame: func(p *avatar) {
		p.say(`{"x":%.2f,"y":%.2f}`, p.x, p.z)
		for _, other := range p.others() {
			other.hear(`{"who":%s,"x":%.2f,"y":%.2f}`, id(p), p.x, p.z)
		}
	}}
}

func nameOf(p *avatar) string { return `"` + p.name + `"` }

func TestLearnsHowClientsConnect(t *testing.T) {
	t.Parallel()
	madeUp := func(p *avatar) string { return fmt.Sprintf("%08x-51c2-4e0b-9a7d-3f6b20c4d8e1", 0x1d3a59f7*(p.id+1)) }
	born := func(p *avatar) string { return fmt.Sprint(1_800_000_000_000 + 977*p.id) }
	for name, test := range map[string]struct {
		world
		want []string
	}{
		"one request at a time": {
			polled((*avatar).open, func(p *avatar, request, answer []byte) { p.write(request); p.told(answer) }),
			[]string{"transport: {kind: tcp, take_turns: true}"},
		},
		"no end to a message, and no answer": {world{
			connect: (*avatar).open,
			frame:   func(p *avatar) { p.write(text(`{"who":"%s","x":%.2f,"y":%.2f}`, p.name, p.x, p.z)) },
			tick: func(all []*avatar) {
				for _, p := range all[:len(all)*(all[0].ticks%2)] {
					p.told(everyone(p))
				}
			},
		}, []string{"take_turns: true", "answered: false", "Under load two messages"}},
		"a bare name, and then lines": {
			polled(func(p *avatar) { p.open(); p.write([]byte(p.name)) }, func(p *avatar, request, answer []byte) {
				p.write(append(request, '\n'))
				p.told(append(answer, '\n'))
			}),
			[]string{"bare_first: client", `client: "{name}"`},
		},
		"a bare id, and then lengths": {
			polled(func(p *avatar) { p.open(); p.told(text("%d", p.id)) }, func(p *avatar, request, answer []byte) {
				p.write(prefixed[int32](be, request))
				p.told(prefixed[int32](be, answer))
			}),
			[]string{"length: u32be, bare_first: server"},
		},
		"a bare number for an answer": {
			polled((*avatar).open, func(p *avatar, request, answer []byte) {
				p.write(request)
				if answer[2] == 'o' {
					answer = text("%d", 7*p.ticks)
				}
				p.told(answer)
			}),
			[]string{"by_read: true, take_turns: true", `:int}"`},
		},
		"a connection for each request": {polled(func(*avatar) {}, askAnew), []string{"transport: {kind: tcp, reconnect: true}", `"who":"{name}"`}},
		"a name in the query": {
			overWebSocket(func(p *avatar) { p.upgrade("/?room=hall&user=" + p.name) }, nameOf), []string{`path: "/?room=hall&user={name}"`, `"who":"{name}"`},
		},
		"a token in the query, which is the id": {
			overWebSocket(func(p *avatar) { p.upgrade("/?token=" + madeUp(p)) }, func(p *avatar) string { return `"` + madeUp(p) + `"` }),
			[]string{`path: "/?token={uid}"`, `"who":"{uid:text}"`},
		},
		"an id in the path": {overWebSocket(func(p *avatar) { p.upgrade("/ws/" + born(p)) }, born), []string{`path: "/ws/{uid}"`, `"who":{uid}`}},
		"Socket.IO 0.9": {world{
			connect: func(p *avatar) {
				p.request(7777, "GET /socket.io/1/?t=5&level=2", "", p.socketID()+":60:60:websocket")
				p.upgrade("/socket.io/1/websocket/" + p.socketID())
				p.hear("1::")
			},
			frame: func(p *avatar) {
				p.say(`5:::{"name":"move","args":[%.2f,%.2f]}`, p.x, p.z)
				for _, other := range p.others() {
					other.hear(`5:::{"name":"moved","args":[{"id":"%s","x":%.2f,"y":%.2f}]}`, p.socketID(), p.x, p.z)
				}
			},
		}, []string{`{kind: socket.io, version: 0.9, path: "/socket.io/?level=2"`, `["connect","{uid:text}"]`, `["move",{x},{y}]`}},
		"Socket.IO 1, whose first events are polled as bytes": {world{
			connect: func(p *avatar) {
				event := fmt.Sprintf(`42["you",%d]`, 70+p.id)
				p.request(7777, "GET /socket.io/?EIO=3&transport=polling&sid="+p.socketID(), "", "\x00\x01\x02\xff"+event)
				p.upgrade("/socket.io/?EIO=3&transport=websocket&sid=" + p.socketID())
			},
			frame: func(p *avatar) {
				p.say(`42["move",%.2f,%.2f]`, p.x, p.z)
				for _, other := range p.others() {
					other.hear(`42["moved",{"id":%d,"x":%.2f,"y":%.2f}]`, 70+p.id, p.x, p.z)
				}
			},
		}, []string{"version: 2", `["you",{uid}]`}},
	} {
		learned, _ := learnFrom(t, test.capture(), capture.LearnConfig{})
		for _, want := range test.want {
			assert.Contains(t, string(learned.Dialect), want, name)
		}
		assert.Equal(t, learned.Messages, learned.Decoded, name)
		assert.Equal(t, []any{capture.Yes, capture.Yes, 3}, []any{learned.Join.Verdict, learned.Movement.Verdict, learned.Clients}, "%s: %s", name, learned.Dialect)
	}
}

func TestATicketInTheOpeningIsNoIdentity(t *testing.T) {
	t.Parallel()
	for _, hasLogin := range []bool{true, false} {
		w := overWebSocket(func(p *avatar) {
			if hasLogin {
				p.request(8080, "POST /login", `{}`, fmt.Sprintf(`{"k":"%s"}`, p.socketID()))
			}
			p.upgrade("/?k=" + p.socketID())
		}, func(*avatar) string { return "null" })
		learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
		assert.Equal(t, capture.NotShown, learned.Join.Verdict)
		assert.NotRegexp(t, `xKq3_TnB|k=\{`, string(learned.Dialect)+string(learned.Script))
		assert.Equal(t, hasLogin, strings.Contains(string(learned.Script), `/?k=${encodeURIComponent(login.json["k"])}`), "%s", learned.Script)
	}
}

func TestACookieForEachClientGetsNoYes(t *testing.T) {
	t.Parallel()
	for cookie, want := range map[string]capture.Answer{"io": {Verdict: capture.Yes}, "sid": {Verdict: capture.NotShown}} {
		w := overWebSocket(func(p *avatar) { p.upgrade("/ HTTP/1.1\r\nCookie: " + cookie + "=" + p.socketID() + "\r\nX:") }, nameOf)
		learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
		assert.Equal(t, want.Verdict, learned.Join.Verdict, cookie)
	}
}

// liveServer has one port for TCP and UDP.
type liveServer struct {
	*net.TCPListener
	udp *net.UDPConn
}

// listen answers datagrams with a function, which is called from one goroutine.
func listen(t *testing.T, answer func(from netip.AddrPort, words []string, send func(netip.AddrPort, string))) liveServer {
	t.Helper()
	for range 20 {
		stream, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		require.NoError(t, err)
		t.Cleanup(func() { _ = stream.Close() })
		udp, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(stream.Addr().String())))
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = udp.Close() })
		go func() {
			for buffer := make([]byte, 512); ; {
				n, from, err := udp.ReadFromUDPAddrPort(buffer)
				if err != nil {
					return
				}
				answer(from, strings.Split(strings.TrimSpace(string(buffer[:n])), "|"), func(to netip.AddrPort, text string) { _, _ = udp.WriteToUDPAddrPort([]byte(text), to) })
			}
		}()
		return liveServer{stream, udp}
	}
	require.FailNow(t, "no port is free for both TCP and UDP")
	return liveServer{}
}

// accept serves each connection, and then closes it.
func (s liveServer) accept(serve func(net.Conn)) {
	for {
		c, err := s.Accept()
		if err != nil {
			return
		}
		serve(c)
		_ = c.Close()
	}
}

// play learns a game, and has four bots play it on the server.
func (s liveServer) play(t *testing.T, w world) *loadgen.Report {
	t.Helper()
	learned, dialect := learnFrom(t, w.capture(), capture.LearnConfig{})
	config := loadgen.Config{Target: s.Addr().String(), Dialect: dialect, RoomSize: learned.RoomSize, Bots: 4, Ramp: 400 * time.Millisecond, Duration: 1200 * time.Millisecond}
	var err error
	if learned.Script != nil {
		config.Script, err = loadgen.ParseScript(yamlfile.File{Name: "game.js", Text: learned.Script})
		require.NoError(t, err)
	}
	report, err := loadgen.Run(t.Context(), config)
	require.NoError(t, err, "%s\n%s", learned.Dialect, learned.Script)
	assert.EqualValues(t, 4, report.Bots.Joined, "%v\n%s\n%s", report.Bots.Reasons, learned.Dialect, learned.Script)
	assert.Zero(t, report.Bots.Dropped, report.Bots.Reasons)
	return report
}

func TestALearnedLoginAndLobbyWorkOnALiveServer(t *testing.T) {
	t.Parallel()
	w := world{together: true, tick: func(all []*avatar) {
		for _, p := range all {
			switch p.ticks {
			case 20 + p.index:
				p.send(text("READY|%x", p.token()))
			case 24:
				p.sentTo(text("GO"))
			}
		}
	}}
	w.connect = func(p *avatar) {
		p.request(7777, "POST /login", fmt.Sprintf(`{"user":"%s"}`, p.name), fmt.Sprintf(`{"ticket":"%x"}`, p.token()))
		p.send(text("JOIN|%x", p.token()))
		p.sentTo(text("OK|%d", p.id))
	}
	w.frame = func(p *avatar) {
		if p.ticks > 24 {
			relayed(position).frame(p)
		}
	}
	var tickets sync.Map
	isReady, started := map[netip.AddrPort]bool{}, false
	s := listen(t, func(from netip.AddrPort, words []string, send func(netip.AddrPort, string)) {
		switch _, isValid := tickets.Load(words[len(words)-1]); {
		case words[0] == "JOIN" && isValid && !started:
			isReady[from] = false
			send(from, fmt.Sprint("OK|", len(isReady)))
		case words[0] == "READY" && isValid:
			isReady[from], started = true, true
			for _, ready := range isReady {
				started = started && ready
			}
			for to := range isReady {
				if started {
					send(to, "GO")
				}
			}
		}
	})
	login := http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ User string }
		_ = json.NewDecoder(r.Body).Decode(&body)
		tickets.Store("for-"+body.User, true)
		_ = json.NewEncoder(w).Encode(map[string]string{"ticket": "for-" + body.User})
	})}
	go login.Serve(s) //nolint:errcheck // it ends when the listener is closed
	s.play(t, w)
}

func TestBotsPlayOnOnePortAfterTheServerClosesTheirLogin(t *testing.T) {
	t.Parallel()
	w := relayed(position)
	w.connect = func(p *avatar) {
		p.tcp = p.Connect(p.address, p.server)
		p.write(text("JOIN|%s\n", p.name))
		p.told(text("OK|%d\n", p.id))
	}
	var known sync.Map
	var strangers, moves atomic.Int32
	s := listen(t, func(from netip.AddrPort, _ []string, _ func(netip.AddrPort, string)) {
		moves.Add(1)
		if _, isKnown := known.Load(from.String()); !isKnown {
			strangers.Add(1)
		}
	})
	id := 0
	go s.accept(func(c net.Conn) {
		_, _ = bufio.NewReader(c).ReadString('\n')
		known.Store(c.RemoteAddr().String(), true)
		id++
		fmt.Fprintf(c, "OK|%d\n", id)
	})
	s.play(t, w)
	assert.Positive(t, moves.Load())
	assert.Zero(t, strangers.Load())
}

func TestBotsMakeAConnectionForEachRequest(t *testing.T) {
	t.Parallel()
	s, places := listen(t, nil), map[string]json.RawMessage{}
	var connections, malformed atomic.Int32
	go s.accept(func(c net.Conn) {
		buffer := make([]byte, 512)
		n, _ := c.Read(buffer)
		var request struct{ Do, Who string }
		connections.Add(1)
		if n > 0 && json.Unmarshal(buffer[:n], &request) != nil {
			malformed.Add(1)
		}
		if request.Do == "move" {
			places[request.Who] = buffer[:n]
			fmt.Fprint(c, `{"ok":true}`)
			return
		}
		var all []json.RawMessage
		for _, place := range places {
			all = append(all, place)
		}
		_ = json.NewEncoder(c).Encode(map[string]any{"all": all})
	})
	report := s.play(t, polled(func(*avatar) {}, askAnew))
	assert.Zero(t, malformed.Load())
	assert.Greater(t, connections.Load(), int32(12))
	assert.Positive(t, report.Received.Messages["UPDATE"])
}
