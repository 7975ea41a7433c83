// Package traffic is the first stage of learning. It finds the game in a capture: its server, its one or two connections,
// and which client each packet belongs to. It names all that it leaves out.
package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/flows"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
)

const minPackets = 10

// Game is the game's part of a capture.
type Game struct {
	// Port is the one that clients are pointed at.
	Port uint16
	// Links holds one connection, or one over TCP and then one over UDP.
	Links []Link
	// Web is the plain HTTP between the clients' machines and the server's.
	Web []Packet
	// Clients holds an address of each. Only the first [model.MaxClients] have packets.
	Clients []netip.AddrPort
	Ports
	// LeftOut says what else the capture holds.
	LeftOut []string
	Notes   []model.Note
}

// Link is one kind of connection to the server.
type Link struct {
	Kind    Kind
	Port    uint16
	Packets []Packet
	// PerRequest says that clients make a new TCP connection for each message.
	PerRequest bool
	// SharesPort says that a client's stream leaves from the local port of its datagrams.
	SharesPort bool
}

// Packet is a packet and its place in the game.
type Packet struct {
	*flows.Packet
	From   codec.Direction
	Client int
	// Port is the server's, if that is not the link's.
	Port uint16
}

// Ports is how the ends use ports, where that is more than one socket each.
type Ports struct {
	// StrayReply came from a socket of the server's that nobody sends to, or is nil.
	StrayReply *flows.Packet
	// Listeners are the clients' ports that the server sends to, and that send nothing.
	Listeners []uint16
	// Own holds, by client, such a port that its own message gave.
	Own map[int]uint16
	// Given holds, by client, the port that the server opened for it.
	Given map[int]uint16
	// SocketPerMessage says that clients open a socket for each message.
	SocketPerMessage bool
}

// Find picks the game: the service on a port, or with 0 the busiest that could be one.
func Find(packets []flows.Packet, port uint16) (Game, error) {
	folded, folds := foldPorts(packets)
	services := findServices(folded)
	if len(services) == 0 {
		return Game{}, errors.New("it has no UDP datagram and no TCP data; check the interface (a game on this machine is on loopback) and the capture filter")
	}
	main := services[0]
	if port != 0 {
		main = tally.Find(services, func(s *service) bool { return s.server.Port() == port })
		if main == nil {
			return Game{}, fmt.Errorf("it has no traffic on port %d; the likeliest port is %d", port, services[0].server.Port())
		}
	}
	if err := refuse(main); err != nil {
		return Game{}, err
	}
	s := selectAround(main, services)
	g := s.game(folds[main.server.Port()])
	g.LeftOut, g.Notes = s.leftOut(g)
	return g, nil
}

func refuse(s *service) error {
	port := s.server.Port()
	switch {
	case s.kind == TLS:
		return fmt.Errorf(`the traffic on port %d is TLS, which hides the messages; capture the game with TLS off, and add "tls: true" to what is learned. `+
			"If the game is on another port, give it with --port", port)
	case s.kind == HTTP:
		return fmt.Errorf("the traffic on port %d is HTTP requests, with no WebSocket; let Socket.IO upgrade, or give the game's port with --port", port)
	case tally.Share(s.packets, func(p sided) bool { return p.Cut() }) > 0.1:
		return errors.New(`the snap length cut the game's packets short; capture again with "tcpdump -s 0"`)
	case len(s.packets) < minPackets:
		return fmt.Errorf("too little traffic to learn from: %d %s on port %d; "+
			"capture some seconds of play, from before a client joins, with the player moving", len(s.packets), s.kind.unit(), port)
	}
	return nil
}

// game numbers the clients, and puts the chosen packets in their links.
func (s *selection) game(f fold) Game {
	g := Game{Port: s.main.server.Port(), Ports: Ports{StrayReply: f.strayReply, Listeners: f.listeners, Own: map[int]uint16{}, Given: map[int]uint16{}}}
	if len(s.seats) > 0 && s.namer.kind != HTTP {
		g.Port = s.namer.server.Port()
	}
	var all []sided
	for _, chosen := range s.chosen {
		all = append(all, chosen.packets...)
	}
	slices.SortStableFunc(all, func(a, b sided) int { return cmp.Or(a.Time.Compare(b.Time), a.Frame-b.Frame) })
	g.SocketPerMessage = s.main.kind <= TCP && hasOneShotSockets(s.main.packets)
	var oneShot *service
	if g.SocketPerMessage {
		oneShot = s.main
	}
	clients := numberClients(all, oneShot)
	g.Clients = clients.addresses

	var stream, datagrams Link
	for i, p := range all {
		placed := Packet{Packet: p.Packet, From: p.from, Client: clients.of[i]}
		link := &stream
		if p.service.kind == UDP {
			link = &datagrams
		}
		switch port := p.service.server.Port(); {
		case placed.Client >= model.MaxClients || p.Cut() && p.service.kind == UDP:
			continue
		case p.service.kind == HTTP:
			placed.Port = port
			g.Web = append(g.Web, placed)
			continue
		case slices.Contains(s.seats, p.service):
			g.Given[placed.Client], link.Port = port, cmp.Or(link.Port, port)
		case slices.Contains(s.doors, p.service):
			placed.Port = port
		default:
			link.Port = port
		}
		if own := f.named[p.client]; own != 0 {
			g.Own[placed.Client] = own
		}
		link.PerRequest = oneShot != nil && p.service.kind == TCP && oneShot.kind == TCP
		link.Kind, link.Packets = p.service.kind, append(link.Packets, placed)
	}
	g.Links = tally.Filter([]Link{stream, datagrams}, func(l Link) bool { return len(l.Packets) > 0 })
	if len(g.Links) > 1 {
		g.Port, g.Links[0].SharesPort = stream.Port, g.sharesLocalPorts()
	}
	return g
}
