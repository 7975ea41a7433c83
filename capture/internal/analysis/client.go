package analysis

import (
	"cmp"
	"fmt"
	"net/netip"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/prefetch"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// server is one server's address, and the players known to it.
type server struct {
	address netip.AddrPort
	players map[string]*player // by uid, or by name in a game without uids
	hasSent bool
	// lastSent is when it last sent to anyone, and quiet is the last long silence before that.
	lastSent time.Duration
	quiet    pause
}

// client is one address that talks to a server.
type client struct {
	address     netip.AddrPort
	server      *server
	name, uid   string
	numbered    bool
	first, last time.Duration
	sides       [2]side // by who sends
	roundTrip   timing
	requests    []request // by Analyser.requests

	sawJoin  bool // the capture shows it joining, so nothing that it did is missing
	assigned bool // the server gave it a uid
	joined   bool
	left     bool
	own      *player // the first that it moved; for a game that knows clients by address alone
	spawned  time.Duration
	hasSpawn bool

	// parent leads to the client that stands for its match, which alone has a reporter and a number.
	parent, reporter *client
	match            int
	view             view
}

// player is an identity on the wire. A client may have several.
type player struct {
	owner *client
	// previousOwner had this identity before owner took it over. If it uses it again, there are two of them.
	previousOwner *client
	taken         place

	at, serverPosition proto.Vec // as its client last sent it, and as the server last sent it to that client
	when               time.Duration
	delta              float64 // metres between its last two reports
	moves              int
	hasServerPosition  bool
	path               path // as its client reports it
	commaValues        []commaValue
}

func (a *Analyser) clientOf(m message) *client {
	key := [2]netip.AddrPort{m.Client, m.Server}
	if c := a.clients.Get(m.Client.Port(), key); c != nil {
		return c
	}
	if len(a.order) == MaxClients {
		a.untracked.address, a.untracked.server = m.Client, cmp.Or(a.servers[m.Server], &server{address: m.Server})
		return a.untracked
	}
	if a.servers[m.Server] == nil {
		a.servers[m.Server] = &server{address: m.Server, players: map[string]*player{}}
	}
	c := &client{address: m.Client, server: a.servers[m.Server], first: m.Elapsed, last: m.Elapsed}
	c.reporter, a.order = c, append(a.order, c)
	a.clients.Put(m.Client.Port(), key, c)
	return c
}

// prefetch asks the processor for what a packet's messages will change, which it has not touched since the last tick.
func (c *client) prefetch(from codec.Direction) {
	s := &c.sides[from]
	prefetch.Value(s)
	for i := range s.types {
		prefetch.Value(&s.types[i])
	}
}

// sender names one end of the client's traffic.
func (c *client) sender(from codec.Direction) string {
	switch {
	case from == codec.FromServer:
		return "server " + c.server.address.String()
	case c.name != "":
		return fmt.Sprintf("client %s (%s)", c.address, c.name)
	}
	return "client " + c.address.String()
}

// recentPlayer is a player that was looked up by a short identity, whose length and bytes are in the key.
type recentPlayer struct {
	key    uint64
	server *server
	player *player
}

// player returns the one that a client's server knows by an identity, or nil. Every update asks, so a short identity is not hashed.
func (a *Analyser) player(c *client, identity []byte) *player {
	if len(identity) >= 8 {
		return c.server.players[string(identity)]
	}
	key := uint64(len(identity))
	for _, b := range identity {
		key = key<<8 | uint64(b)
	}
	const spread = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	recent := &a.recentPlayers[(key*spread)>>32%uint64(len(a.recentPlayers))]
	if recent.key != key || recent.server != c.server || recent.player == nil {
		*recent = recentPlayer{key, c.server, c.server.players[string(identity)]}
	}
	return recent.player
}

// assign gives an identity to a client. It returns nil if there is no room for another.
func (a *Analyser) assign(c *client, identity []byte) *player {
	p := c.server.players[string(identity)]
	if p == nil {
		if a.players == maxPlayers || len(identity) > maxTextBytes {
			return nil
		}
		p = &player{}
		c.server.players[string(identity)] = p
		a.players++
	}
	if p.owner != c {
		*p = player{owner: c}
	}
	c.uid = cmp.Or(c.uid, string(identity))
	return p
}

// claim returns the player that a client's message speaks for, or nil, and notices a uid that is another's.
func (a *Analyser) claim(c *client, m message) *player {
	identity := m.Subject()
	if len(identity) == 0 || string(identity) == "0" && c.server.players["0"] == nil && !a.zeroIsAPlayer(c) {
		return nil
	}
	p := a.player(c, identity)
	switch {
	case p == nil:
		return a.assign(c, identity)
	case p.owner == c:
		return p
	case p.previousOwner == c:
		a.raiseAt(stolenUID, p.taken, p.owner, codec.FromClient, func() string {
			return fmt.Sprintf("it speaks as %s, as %s does both before and after", identity, c.sender(codec.FromClient))
		})
		return nil
	case c.assigned:
		a.raise(stolenUID, c, m, func() string {
			return fmt.Sprintf("its own uid is %s, and its %s carries %s, which belongs to %s",
				c.uid, m.Type(), identity, p.owner.sender(codec.FromClient))
		})
		return nil
	}
	// A player may move to a new address, so only the old one's return proves a fault.
	previousOwner := p.owner
	p = a.assign(c, identity)
	p.previousOwner, p.taken = previousOwner, a.remember(m)
	return p
}

// zeroIsAPlayer tells a game whose clients pick uids from one where 0 means "none yet".
func (a *Analyser) zeroIsAPlayer(c *client) bool {
	return !c.assigned && a.dialect.Message("UID") == nil && a.joinSteps == 0
}

// leader returns the client that stands for c's match.
func (c *client) leader() *client {
	for c.parent != nil {
		if c.parent.parent != nil {
			c.parent = c.parent.parent
		}
		c = c.parent
	}
	return c
}

// joinMatch puts two clients in one match, whose leader is the older of their leaders.
func (c *client) joinMatch(other *client) {
	older, newer := c.leader(), other.leader()
	if older == newer {
		return
	}
	if newer.first < older.first {
		older, newer = newer, older
	}
	newer.parent = older
}

// isReporter reports whether the match's events are taken from c. It replaces a reporter that the server has stopped sending to.
func (c *client) isReporter(now time.Duration) bool {
	const timeout = 300 * time.Millisecond
	leader := c.leader()
	if n := leader.reporter; n.left || now-n.sides[codec.FromServer].lastSeen > timeout {
		leader.reporter = c
	}
	return leader.reporter == c
}

func (c *client) noteSpawn(m message) {
	if p := c.server.players[string(m.Subject())]; p != nil && p.owner == c {
		c.spawned, c.hasSpawn = m.Elapsed, true
	}
}
