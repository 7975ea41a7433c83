package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
	"github.com/scrimwire/scrimwire/codec/format"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/loadgen"
)

// toyFormat writes a tag, and then four bytes for each field. Its templates are words, as in "U uid x y".
type toyFormat struct{}

func (toyFormat) Separator() []byte        { return nil }
func (toyFormat) Padding([]byte) int       { return 0 }
func (toyFormat) Typed(text string) []byte { return []byte(text) }
func (toyFormat) Describe() []string       { return []string{"toy"} }

func (toyFormat) Parse(source string, declare format.Declare) (format.Template, error) {
	words := strings.Fields(source)
	t := &toyTemplate{Tag: []byte(words[0]), LiteralBytes: len(words[0])}
	for _, name := range words[1:] {
		field, err := declare(name, "int")
		if err != nil {
			return nil, err
		}
		t.Fields = append(t.Fields, &field)
	}
	return t, nil
}

func (toyFormat) Readers(templates []format.Template) func(*format.Cursor) format.Reader {
	return func(c *format.Cursor) format.Reader { return toyReader{c, templates} }
}

type toyTemplate format.Shape

func (t *toyTemplate) Finish() (format.Shape, error)                  { return format.Shape(*t), nil }
func (t *toyTemplate) Extend(message []byte, _ *format.Record) []byte { return message }

func (t *toyTemplate) Append(dst []byte, r *format.Record) []byte {
	dst = append(dst, t.Tag...)
	for _, field := range t.Fields {
		dst = binary.BigEndian.AppendUint32(dst, uint32(r.Int(field.Slot)))
	}
	return dst
}

type toyReader struct {
	*format.Cursor
	templates []format.Template
}

func (toyReader) Load(int)                    {}
func (toyReader) Cut(data []byte) (int, bool) { return len(data), false }

func (r toyReader) Read() bool {
	r.Text, r.Rest, r.Fault = r.Rest, nil, format.Fault{Cause: format.NoMatch, Text: r.Rest}
	for i, template := range r.templates {
		t := template.(*toyTemplate)
		if values, ok := bytes.CutPrefix(r.Text, t.Tag); ok && len(values) == 4*len(t.Fields) {
			r.Record.Clear()
			for j, field := range t.Fields {
				r.Record.SetInt(field.Slot, int64(int32(binary.BigEndian.Uint32(values[4*j:]))))
			}
			r.Template, r.Fault = i, format.Fault{}
		}
	}
	return true
}

// toyChannel sends a payload backwards, after a "~". One value is its kind, dialer, client and observer.
type toyChannel struct{ channel.Options }

func wrap(payload []byte) []byte {
	packet := append(slices.Clone(payload), '~')
	slices.Reverse(packet)
	return packet
}

func unwrap(packet []byte) ([]byte, error) {
	payload, ok := bytes.CutPrefix(slices.Clone(packet), []byte("~"))
	if !ok {
		return nil, errors.New("no ~")
	}
	slices.Reverse(payload)
	return payload, nil
}

func (toyChannel) Traits() channel.Traits                             { return channel.Traits{Name: "toy"} }
func (c toyChannel) NewDialer(channel.Format) channel.Dialer          { return c }
func (c toyChannel) NewObserver(_, _ channel.Format) channel.Observer { return c }
func (toyChannel) Dial(o channel.Options) channel.Client              { return toyChannel{o} }
func (toyChannel) Flush(time.Duration)                                {}
func (toyChannel) Tick(time.Duration)                                 {}
func (toyChannel) Close(time.Duration)                                {}
func (toyChannel) Prefetch()                                          {}

func (c toyChannel) Send(_ time.Duration, message []byte, route channel.Route) {
	c.Wire.Write(route.Port, wrap(message))
}

func (c toyChannel) Receive(now time.Duration, packet []byte) ([]channel.Payload, error) {
	c.Status.HeardAt = now
	payload, err := unwrap(packet)
	return []channel.Payload{{Data: payload}}, err
}

func (toyChannel) Read(_ bool, packet []byte) ([]channel.Observed, error) {
	payload, err := unwrap(packet)
	return []channel.Observed{{Payload: channel.Payload{Data: payload}}}, err
}

func sniffToy(sample sniff.Sample) (sniff.Guess, bool) {
	messages, faults := sample.Observe(toyChannel{})
	return sniff.Guess{Kind: toyChannel{}, Messages: messages}, len(faults) == 0
}

// serveToy answers a "J" with a uid, and passes all else on to the other players.
func serveToy(socket *net.UDPConn) {
	var players []netip.AddrPort
	for buffer := make([]byte, 100); ; {
		n, from, err := socket.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		if payload, _ := unwrap(buffer[:n]); string(payload) == "J" {
			players = append(players, from)
			_, _ = socket.WriteToUDPAddrPort(wrap(binary.BigEndian.AppendUint32([]byte("W"), uint32(len(players)))), from)
			continue
		}
		for _, player := range players {
			if player != from {
				_, _ = socket.WriteToUDPAddrPort(buffer[:n], player)
			}
		}
	}
}

func TestANewChannelAndFormatAreOneLineEach(t *testing.T) {
	formats, channels := codec.FormatKinds, codec.ChannelKinds
	t.Cleanup(func() { codec.FormatKinds, codec.ChannelKinds = formats, channels })
	codec.FormatKinds = append(slices.Clip(formats), codec.FormatKind{Name: "toy", Load: func(*yamlfile.Node, bool) format.Format { return toyFormat{} }})
	codec.ChannelKinds = append(slices.Clip(channels), codec.ChannelKind{
		Name: "toy", Sniff: sniffToy, Load: func(*codec.Dialect, *yamlfile.Node) channel.Kind { return toyChannel{} },
	})
	dialect, err := codec.Parse(yamlfile.File{Name: "toy.yaml", Text: []byte(`
version: 1
format: toy
transport: toy
axes: plane
bounds: [[0, 0], [640, 480]]
messages: {WELCOME: {client: J, server: W uid}, UPDATE: U uid x y}`)})
	require.NoError(t, err)
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer socket.Close()
	go serveToy(socket)

	var file bytes.Buffer
	recorder, err := capture.NewRecorder(&file)
	require.NoError(t, err)
	swarm, err := loadgen.Run(t.Context(), loadgen.Config{
		Target: socket.LocalAddr().String(), Dialect: dialect, Bots: 4, Rate: 5, Duration: 3 * time.Second, Tap: recorder.Record,
	})
	require.NoError(t, err)
	assert.EqualValues(t, 4, swarm.Bots.Joined)
	assert.Zero(t, swarm.Received.Undecodable)
	assert.Greater(t, swarm.Latency["propagation"].Count, int64(50))

	require.NoError(t, recorder.Flush())
	recorded := file.Bytes()
	seen := map[string]int{}
	inspected, err := capture.Inspect(context.Background(), &file, capture.Config{Dialect: dialect, Stats: true, Visit: func(m *capture.Message) error {
		seen[m.From.String()+" "+m.Type()]++
		return nil
	}})
	require.NoError(t, err)
	assert.Zero(t, inspected.Undecodable)
	assert.Equal(t, 4, seen["server WELCOME"])
	assert.Greater(t, seen["server UPDATE"], 2*seen["client UPDATE"])

	// The inspector recognises the channel also where the dialect does not name it.
	builtIn, err := codec.Load("scrimwire")
	require.NoError(t, err)
	inspected, err = capture.Inspect(context.Background(), bytes.NewReader(recorded), capture.Config{Dialect: builtIn})
	require.NoError(t, err)
	require.Len(t, inspected.Transports, 1)
	assert.Equal(t, "toy", inspected.Transports[0].Name)
	assert.Equal(t, "toy", inspected.Ports[0].Transport)
}
