package traffic

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// maxRelated bounds the other services of the server's machine that are looked at.
const maxRelated = 4 * model.MaxClients

// selection is the services that make up the game.
type selection struct {
	main *service
	// doors take the start of a UDP client's handshake. seats are ports for one client each, which namer gives out.
	doors, seats []*service
	namer        *service
	chosen       []*service
	// related are the other services between the same machines, and others are the rest.
	related, others []*service
}

// selectAround adds to the main service those that its clients need as well.
func selectAround(main *service, services []*service) *selection {
	s := &selection{main: main, chosen: []*service{main}}
	hosts := map[netip.Addr]bool{}
	for socket := range main.sockets {
		hosts[socket.Addr()] = true
	}
	var sameServer []*service
	for _, other := range services {
		if other.server.Addr() == main.server.Addr() && !other.isOtherProgram() && len(sameServer) < maxRelated {
			sameServer = append(sameServer, other)
		}
	}
	s.findSeats(sameServer)
	second := s.namer != nil && (s.namer.kind == UDP) != (main.kind == UDP) && s.namer.kind != HTTP
	for _, other := range services {
		related := slices.Contains(sameServer, other) && slices.ContainsFunc(other.packets, func(p sided) bool { return hosts[p.client.Addr()] })
		switch {
		case slices.Contains(s.chosen, other):
		case !related:
			s.others = append(s.others, other)
		case other.kind == HTTP:
			s.chosen = append(s.chosen, other)
		case other.kind == UDP && main.kind == UDP && other.comesBefore(main):
			s.doors, s.chosen = append(s.doors, other), append(s.chosen, other)
		case !second && other.kind != TLS && (other.kind == UDP) != (main.kind == UDP) && other.accompanies(main):
			second, s.chosen = true, append(s.chosen, other)
		default:
			s.related = append(s.related, other)
		}
	}
	return s
}

// findSeats looks for a port for each client, the main one among them, that the server has named beforehand.
func (s *selection) findSeats(services []*service) {
	if len(s.main.sockets) > 1 {
		return
	}
	s.namer = tally.Find(services, func(namer *service) bool { return namer != s.main && namer.names(s.main) })
	if s.namer == nil {
		return
	}
	seats := tally.Filter(services, func(seat *service) bool {
		return seat != s.namer && seat.kind == s.main.kind && len(seat.sockets) == 1 && s.namer.names(seat)
	})
	sameKind := (s.namer.kind == UDP) == (s.main.kind == UDP) && s.namer.kind != HTTP
	if len(seats) == 1 && s.main.server.Port() < firstEphemeral || sameKind && s.main.kind != UDP {
		s.namer = nil // one low port is likely the same for all
		return
	}
	s.seats, s.chosen = seats, append(slices.Clone(seats), s.namer)
}

// names reports whether a service has told a client the port of another, as text or in two bytes, before that was used.
func (s *service) names(other *service) bool {
	const searched = 256
	port, start := other.server.Port(), other.packets[0].Time
	end, _ := slices.BinarySearchFunc(s.packets, start, func(p sided, at time.Time) int { return p.Time.Compare(at) })
	return slices.ContainsFunc(s.packets[max(0, end-searched):end], func(p sided) bool {
		short := len(p.Payload) <= 64
		return p.from == model.FromServer && (bytes.Contains(p.Payload, []byte(strconv.Itoa(int(port)))) ||
			short && bytes.Contains(p.Payload, binary.BigEndian.AppendUint16(nil, port)) ||
			short && bytes.Contains(p.Payload, binary.LittleEndian.AppendUint16(nil, port)))
	})
}

// comesBefore reports whether the game's own sockets use a service, and only before they play.
func (s *service) comesBefore(game *service) bool {
	starts := map[netip.AddrPort]int{}
	for _, p := range slices.Backward(game.packets) {
		if p.from == model.FromClient {
			starts[p.client] = p.Frame
		}
	}
	return tally.All(s.packets, func(p sided) bool { return p.from == model.FromServer || p.Frame < starts[p.client] })
}

// accompanies reports whether a service over the other protocol could be the game's: it has the same port, or a socket for each client.
func (s *service) accompanies(game *service) bool {
	return s.server.Port() == game.server.Port() || len(s.sockets) == len(game.sockets)
}

func (s *service) String() string {
	return fmt.Sprintf("%s port %d (%d %s, from frame %d)", s.kind, s.server.Port(), len(s.packets), s.kind.unit(), s.packets[0].Frame)
}

// leftOut names the services that are not learned, and says which of them bots may need.
func (s *selection) leftOut(g Game) (leftOut []string, notes []model.Note) {
	const named = 5
	note := func(doubt model.Doubt, format string, args ...any) {
		notes = append(notes, model.Note{Text: fmt.Sprintf(format, args...), Doubt: doubt})
	}
	port, all := s.main.server.Port(), slices.Concat(s.related, s.others)
	for _, other := range tally.First(all, named) {
		leftOut = append(leftOut, other.String())
	}
	if more := len(all) - named; more > 0 {
		leftOut = append(leftOut, fmt.Sprintf("%d more ports, with less traffic", more))
	}
	if more := len(g.Clients) - model.MaxClients; more > 0 {
		leftOut = append(leftOut, fmt.Sprintf("%d clients after the first %d", more, model.MaxClients))
	}
	if next := tally.Find(all, func(other *service) bool {
		return other.kind == s.main.kind && other.server == netip.AddrPortFrom(s.main.server.Addr(), port+1) && !s.main.sockets[other.packets[0].client]
	}); next != nil {
		note(model.NoDoubt, "Another client plays on the server's next port, %d (frame %d). A swarm uses one port, so if each seat has its own, run a swarm for each.",
			port+1, next.packets[0].Frame)
	}
	asked := map[netip.AddrPort]netip.Addr{}
	for _, p := range s.main.packets {
		if p.from == model.FromClient {
			asked[p.client] = p.Dst.Addr()
		} else if to := asked[p.client]; to.IsValid() && to != p.Src.Addr() {
			note(model.JoinDoubt, "The server answers from %s what was sent to %s (frame %d), and bots don't hear that. Point them at %[1]s.", p.Src.Addr(), to, p.Frame)
			break
		}
	}
	for _, other := range tally.First(s.related, named) {
		switch first := other.packets[0]; {
		case other.kind == UDP && s.main.sockets[first.client]:
			note(model.JoinDoubt, "Clients also send to the server's port %d as they play (frame %d), and bots don't. If the server needs that, have it take it all on %d.",
				other.server.Port(), first.Frame, port)
		case first.Time.Before(s.main.packets[0].Time) && other.kind != UDP:
			note(model.JoinDoubt, "Before they play, the clients' machines talk to the server's on %s, and bots don't. If that is a login, a script must do it.", other)
		}
	}
	return leftOut, notes
}
