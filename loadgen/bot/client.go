// Package bot is the client half of the protocol, for writing your own bot or test client in Go.
//
// A [Client] joins a server in any dialect, keeps a replica of what the server
// tells it, and reports where its player is. It touches no socket and no clock:
// give it each datagram with [Client.Receive], call [Client.Tick] at a steady
// rate, and send what it hands back. The same seed and input give the same output.
//
// For a dialect over TCP, WebSocket or Socket.IO, connect a TCP socket, give Receive whatever
// each read returns, and write what the client hands back. It does the framing and the handshakes.
package bot

import (
	"net/netip"
	"time"

	"github.com/scrimwire/scrimwire/loadgen/internal/ai"
	"github.com/scrimwire/scrimwire/loadgen/internal/player"
	"github.com/scrimwire/scrimwire/loadgen/session"
)

// Group makes clients, and holds the buffers that they take turns with. A group
// and all its clients belong to one goroutine at a time.
type Group struct{ players *player.Group }

// NewGroup returns a group with no clients yet.
func NewGroup(config Config) (*Group, error) {
	players, err := player.NewGroup(config)
	if err != nil {
		return nil, err
	}
	return &Group{players}, nil
}

// Messages returns how many messages the group's clients have sent and received, in the order of the dialect's.
// Each occurrence of a repeated group is a message, and a reliable one counts once. Don't change the slices.
func (g *Group) Messages() (sent, received []uint64) { return g.players.Counts() }

// Options is what sets one client apart. Every field is optional.
type Options struct {
	// Index numbers the client, from 0. Its default name and the uid that it
	// picks for itself follow from it, so give each client its own.
	Index int
	// Seed and Index decide every random choice: give a client that joins again from the same address a new seed.
	Seed uint64
	// Name is the player's, by default "bot" and Index. Room is the room to name.
	Name, Room string
	// Plain does without the reference protocol's reliable channel.
	Plain bool
	// Skim saves CPU in a swarm: the entities get their positions only when someone asks for them.
	// The one that a callback is given may be behind. The Meter misses nothing.
	Skim bool
	// Values holds text for the dialect's fields, by name, in place of the dialect's own values.
	Values map[string]string
	// SendTo takes the datagrams of a handshake step that names a port of its own, and those for a port that the server has named.
	// Without it they go where all others do.
	SendTo func(port uint16, datagram []byte)
	// SendSecond takes the bytes for the second connection, in a dialect that lists two.
	SendSecond func(data []byte)

	// Behaviour plays. Without one the player stands until it is told to move.
	Behaviour Behaviour
	Callbacks *Callbacks
	Meter     Meter
}

// Client is one player's end of a session.
type Client struct {
	player *player.Player
	out    transport
}

// transport hands datagrams to the caller. send is the function that came with the call in hand.
type transport struct {
	send       func(datagram []byte)
	sendTo     func(port uint16, datagram []byte)
	sendSecond func(data []byte)
}

func (t *transport) Write(via uint8, port uint16, data []byte) {
	switch {
	case port != 0 && t.sendTo != nil:
		t.sendTo(port, data)
	case via == 0:
		t.send(data)
	case t.sendSecond != nil:
		t.sendSecond(data)
	}
}

// NewClient returns a client that starts to join at its first [Client.Tick].
func (g *Group) NewClient(o Options) *Client {
	c := &Client{out: transport{sendTo: o.SendTo, sendSecond: o.SendSecond}}
	options := player.Options{
		Options: session.Options{Index: o.Index, Seed: o.Seed, Name: o.Name, Room: o.Room, Values: o.Values, Plain: o.Plain},
		Skim:    o.Skim, Callbacks: o.Callbacks, Meter: o.Meter,
	}
	if o.Behaviour != nil {
		options.Brain = behaviourBrain{o.Behaviour, c}
	}
	c.player = g.players.NewPlayer(&c.out, options)
	return c
}

// SetAddress gives the address that the client listens on, for a dialect's {own_port} and {own_address}. Call it before the first tick.
func (c *Client) SetAddress(address netip.AddrPort) { c.player.Session.SetAddress(address) }

// Tick does what is due: the handshake and its retries, the behaviour, movement, UPDATE, actions and the
// dialect's periodic messages. send must not keep the bytes, nor call any client of the group.
func (c *Client) Tick(now time.Duration, send func(datagram []byte)) {
	c.out.send = send
	c.player.Tick(now)
}

// Receive takes a datagram from the server. It calls send for what need not wait for a tick, such as the next step of the handshake.
func (c *Client) Receive(now time.Duration, datagram []byte, send func(datagram []byte)) {
	c.out.send = send
	c.player.Receive(now, 0, datagram)
}

// ReceiveSecond is Receive for the second connection, in a dialect that lists two. send is still for the first.
func (c *Client) ReceiveSecond(now time.Duration, data []byte, send func(datagram []byte)) {
	c.out.send = send
	c.player.Receive(now, 1, data)
}

// Disconnect ends the session, because its connection over TCP has ended. The cause must not be nil.
func (c *Client) Disconnect(cause error) {
	c.player.Session.Conn.StreamChanged(cause)
	c.player.Session.CheckConn()
}

// Leave ends the session, with a BYE if the dialect has one.
func (c *Client) Leave(now time.Duration, send func(datagram []byte)) {
	c.out.send = send
	c.player.Leave(now)
}

// State returns the stage of the session.
func (c *Client) State() State { return c.player.Session.State }

// Err returns an [*EndError] if the client failed or was dropped, and else nil.
func (c *Client) Err() error {
	if why := c.player.Session.Err; why != nil {
		return why
	}
	return nil
}

// RoundTrip returns the smoothed time from a request to its reply, or 0.
func (c *Client) RoundTrip() time.Duration { return c.player.Session.RoundTrip }

// Behaviour plays on a client. Each client needs its own.
type Behaviour interface {
	// Think is called four times a second once the client has joined, in every
	// phase. It reads the client's world, and acts through its methods.
	Think(c *Client, now time.Duration)
}

// BehaviourFunc is a function as a [Behaviour].
type BehaviourFunc func(c *Client, now time.Duration)

// Think calls f.
func (f BehaviourFunc) Think(c *Client, now time.Duration) { f(c, now) }

// NewBehaviour returns a built-in behaviour for one client: auto, idle, patrol, ctf, stealth or careless.
func NewBehaviour(name string) (Behaviour, error) {
	brain, err := ai.New(name)
	if err != nil {
		return nil, err
	}
	return BehaviourFunc(func(c *Client, now time.Duration) { brain.Think(c.player, now) }), nil
}

type behaviourBrain struct {
	behaviour Behaviour
	client    *Client
}

func (b behaviourBrain) Think(_ *player.Player, now time.Duration) { b.behaviour.Think(b.client, now) }
