package console

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/dial"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// answerOnce listens on loopback, and answers one request if it is the wanted one.
func answerOnce(t *testing.T, want, answer string) *net.UDPAddr {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		buffer := make([]byte, 100)
		if n, from, err := socket.ReadFromUDP(buffer); err == nil && string(buffer[:n]) == want {
			_, _ = socket.WriteToUDP([]byte(answer), from)
		}
	}()
	return net.UDPAddrFromAddrPort(netip.MustParseAddrPort(socket.LocalAddr().String()))
}

func TestJoinsOnAnotherPort(t *testing.T) {
	login, game := answerOnce(t, "login", "ticket t7"), answerOnce(t, "enter t7", "in")
	dialect, err := codec.Parse(yamlfile.File{Text: fmt.Appendf(nil, `
version: 1
messages: {LOGIN: {client: login, server: "ticket {token}"}, ENTER: {client: "enter {token}", server: in}}
join: [{send: LOGIN, expect: LOGIN, port: %d}, {send: ENTER, expect: ENTER}]`, login.Port)})
	require.NoError(t, err)
	sockets, err := Dial(t.Context(), &dial.Target{Host: "127.0.0.1", Port: uint16(game.Port)}, dialect, nil)
	require.NoError(t, err)
	lines := make(chan string)
	close(lines)
	var out bytes.Buffer
	require.NoError(t, Run(t.Context(), sockets, lines, Config{Dialect: dialect, Join: true, Wait: time.Millisecond, Out: &out, Log: &out}))
	assert.Contains(t, out.String(), "< ENTER")
}

// talk sends lines to a port of loopback, and returns what was shown.
func talk(t *testing.T, dialectText string, port int, messages ...string) (string, error) {
	dialect, err := codec.Parse(yamlfile.File{Text: []byte(dialectText)})
	require.NoError(t, err)
	sockets, err := Dial(t.Context(), &dial.Target{Host: "127.0.0.1", Port: uint16(port)}, dialect, nil)
	require.NoError(t, err)
	lines := make(chan string, len(messages))
	for _, message := range messages {
		lines <- message
	}
	close(lines)
	var out bytes.Buffer
	err = Run(t.Context(), sockets, lines, Config{Dialect: dialect, All: true, Wait: 2 * time.Second, Out: &out, Log: &out})
	return out.String(), err
}

func listenTCP(t *testing.T) (*net.TCPListener, int) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

func TestReconnectsForEachMessageUntilTheServerIsGone(t *testing.T) {
	const dialect = `{version: 1, transport: {kind: tcp, reconnect: true}, delimiter: "\n", messages: {ASK: {client: "ask {n}", server: "got {line:rest}"}}}`
	for _, served := range []int{3, 2} {
		listener, port := listenTCP(t)
		go func() {
			for i := range served {
				stream, err := listener.Accept()
				if err != nil {
					return
				}
				line, _ := bufio.NewReader(stream).ReadString('\n')
				if i == served-1 {
					_ = listener.Close()
				}
				_, _ = stream.Write([]byte("got " + line))
				_ = stream.Close()
			}
		}()
		shown, err := talk(t, dialect, port, "ask 1", "ask 2", "ask 3")
		assert.Contains(t, shown, "got ask 2")
		if served == 3 {
			require.NoError(t, err)
			assert.Contains(t, shown, "got ask 3")
		} else {
			assert.Contains(t, fmt.Sprint(shown, err), "nothing is listening")
		}
	}
}

func TestAStreamSharesThePortOfTheDatagrams(t *testing.T) {
	dialect, err := codec.Parse(yamlfile.File{Text: []byte(`{version: 1, transport: [{kind: tcp, shares_port: true}, udp], delimiter: "\n", messages: {HI: hi}}`)})
	require.NoError(t, err)
	_, port := listenTCP(t)
	sockets, err := Dial(t.Context(), &dial.Target{Host: "127.0.0.1", Port: uint16(port)}, dialect, nil)
	require.NoError(t, err)
	defer closeAll(sockets)
	assert.Equal(t, "tcp", sockets[0].LocalAddr().Network())
	assert.Equal(t, sockets[1].LocalAddr().String(), sockets[0].LocalAddr().String())
}
