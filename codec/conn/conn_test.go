package conn

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// client logs what its Conn hands it.
type client struct {
	Conn
	skims bool
	log   []string
	seen  []Position
}

func (c *client) Write(uint8, uint16, []byte) {}
func (c *client) Undecodable([]byte, error)   { c.log = append(c.log, "bad") }

func (c *client) Skim(s *Snapshot) bool {
	if c.skims {
		c.log = append(c.log, fmt.Sprint(s.Positions))
	}
	return c.skims
}

func (c *client) Message(m *Message) bool {
	c.log = append(c.log, fmt.Sprint(m.Type, " ", m.UID, " ", m.Record != nil))
	c.seen = append(c.seen, Position{ID: m.UID, At: m.Pos})
	return true
}

func TestASnapshotIsDecodedOnceForAllAndCountedForEach(t *testing.T) {
	d, err := codec.Load("scrimwire")
	require.NoError(t, err)
	g := NewGroup(d)
	hear := func(plain, skims bool, messages string) []string {
		c := &client{skims: skims}
		c.Open(g, c, plain, 6, 0)
		c.Cached = true
		c.Receive(0, 0, []byte("5;7;1;0;0;0\n"+messages), c)
		return c.log
	}
	const snapshot = "8;3\n2;1;5;0;6;0;0;0;1\n2;2;7;0;8;0;0;0;1"
	assert.Equal(t, []string{"DESPAWN 3 false", "UPDATE 1 false", "UPDATE 2 false"}, hear(false, false, snapshot))
	assert.Equal(t, []string{"DESPAWN 3 false", "[{1 {5 0 6}} {2 {7 0 8}}]"}, hear(false, true, snapshot))
	_, received := g.Counts()
	assert.EqualValues(t, 4, received[d.Message("UPDATE").Index])
	assert.EqualValues(t, 2, received[d.Message("LINK").Index])

	assert.Empty(t, hear(true, false, snapshot), "it is for a client with another channel")
	assert.Equal(t, []string{"bad", "DESPAWN 3 true", "UPDATE 1 true", "UPDATE 2 true"}, hear(false, true, "?\n"+snapshot))
	g.NeedRecord(d.Message("PING"))
	assert.Equal(t, "PING 0 true", hear(false, true, "14;9\n"+snapshot)[0])
}

func TestTheShortcutsServeEveryFormat(t *testing.T) {
	padding := strings.Repeat("a", minCached)
	for _, c := range []struct{ format, template, snapshot string }{
		{"binary", "03 {pad:text len=24} {repeat}{uid:u8} {x:i16} {y:i16be}{end}", "\x03" + padding + "\x01\x0a\x00\x00\x0c\x02\x0e\x00\x00\x10"},
		{"binary", "03 {pad:text len=24} {repeat}{uid:u8} {x:u8} {y:u8} {yaw:u8}{end}", "\x03" + padding + "\x01\x0a\x0c\x00\x02\x0e\x10\x09"},
		{"json", `{"p":[{repeat}{"id":"{uid:text}","x":{x},"y":{y}}{end}]}`, `{"p":[{"id":"1","x":10,"y":12},{"id":"2","x":14,"y":16}]}`},
		{"text", "{pad}{repeat};{uid},{x},{y}{end}", padding + ";1,10,12;2,14,16"},
	} {
		d, err := codec.Parse(yamlfile.File{Text: fmt.Appendf(nil, "version: 1\nformat: %s\naxes: plane\nscale: 2\nmessages: {UPDATE: {server: '%s'}}", c.format, c.template)})
		require.NoError(t, err)
		g, clients := NewGroup(d), []client{{}, {skims: true}, {}}
		for i := range clients {
			clients[i].Open(g, &clients[i], true, 0, 0)
			clients[i].Cached = true
			clients[i].Receive(0, 0, []byte(c.snapshot), &clients[i])
		}
		const positions = "[{1 {5 0 6}} {2 {7 0 8}}]"
		assert.Equal(t, positions, fmt.Sprint(clients[0].seen), c.template)
		assert.Equal(t, []string{positions}, clients[1].log, c.template)
		assert.Equal(t, clients[0].seen, clients[2].seen, c.template)
		_, received := g.Counts()
		assert.EqualValues(t, 6, received[0], c.template)
	}
}
