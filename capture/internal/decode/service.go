package decode

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/flows"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
)

const (
	enoughVotes = 32
	// firstEphemeral is where systems start the ports that they hand to clients.
	firstEphemeral = 32768
)

// Transport is one of the game's connections, as the capture shows it.
type Transport struct {
	// Name is as a dialect has it under "transport".
	Name string `json:"name"`
	// Port is the server's.
	Port uint16 `json:"port"`
	// Recognised says that the dialect names another transport, or other settings of it.
	Recognised bool `json:"recognised,omitempty"`
	// Checksum says that it was recognised with checksums.
	Checksum bool `json:"checksum,omitempty"`
}

// service is one of the dialect's connections, and the evidence for each port being the server's.
type service struct {
	Transport
	decoder  *Decoder
	protocol flows.Protocol
	kind     channel.Kind
	traits   channel.Traits
	// bare says that a datagram holds nothing but messages. A channel that clients may do without only adds its own messages to those.
	bare bool
	// usual is the dialect's port, or the one that the user has given.
	usual uint16
	given bool
	// server is the server's address, for games in which both ends use one port.
	server netip.Addr

	votes   map[uint16]int // messages that fit the dialect if this port is the server's
	sent    map[uint16]int // bytes
	onUsual int            // packets, whether or not they fit
	// trials read for the votes, so that no real connection is disturbed. Datagrams share one.
	trials map[trial]channel.Observer
}

// trial is a guess at which end of a stream is the server.
type trial struct {
	conversation *flows.Conversation
	openerServes bool
}

func (d *Decoder) newService(c codec.Connection, given uint16) *service {
	s := &service{
		Transport: Transport{Name: c.Name}, decoder: d, kind: c.Channel, traits: c.Channel.Traits(), bare: c.Plain.Traits().Bare,
		usual: cmp.Or(given, uint16(d.dialect.Port)), given: given != 0,
		votes: map[uint16]int{}, sent: map[uint16]int{}, trials: map[trial]channel.Observer{},
	}
	if c.Stream() {
		s.protocol = flows.TCP
	}
	return s
}

// Transports lists the connections whose ports are known.
func (d *Decoder) Transports() (known []Transport) {
	for _, s := range d.services {
		if s.Port != 0 {
			known = append(known, s.Transport)
		}
	}
	return known
}

// Port returns the server's first port, or 0 until it is known.
func (d *Decoder) Port() uint16 {
	return cmp.Or(d.services[0].Port, d.services[len(d.services)-1].Port)
}

func (s *service) newObserver() channel.Observer {
	return s.kind.NewObserver(s.decoder.framings[codec.FromClient], s.decoder.framings[codec.FromServer])
}

// vote weighs a packet, and reports whether it is time to decide.
func (s *service) vote(p *flows.Packet) (sure bool) {
	src, dst := p.Src.Port(), p.Dst.Port()
	asClient, asServer := s.fits(p, codec.FromClient), s.fits(p, codec.FromServer)
	s.sent[src] += p.Length
	if asClient+asServer > 0 {
		s.votes[dst] += asClient
		s.votes[src] += asServer
	}
	onUsual := s.isOnUsual(p)
	s.onUsual += count(onUsual)
	switch {
	case dst == s.usual && asClient > 0, src == s.usual && asServer > 0:
		return true
	case s.given:
		return onUsual && (s.protocol == flows.TCP || s.onUsual >= enoughVotes)
	}
	return max(s.votes[src], s.votes[dst]) >= enoughVotes
}

func (s *service) isOnUsual(p *flows.Packet) bool {
	return s.usual != 0 && (p.Src.Port() == s.usual || p.Dst.Port() == s.usual)
}

// fits counts the messages in a packet that one side of this game could have sent, well or badly.
func (s *service) fits(p *flows.Packet, from codec.Direction) (messages int) {
	var guess trial
	fromServer := from == codec.FromServer
	if s.protocol == flows.TCP {
		guess = trial{p.Conversation, p.FromOpener == fromServer}
		if p.End || guess.openerServes && p.Conversation.SawOpening {
			return 0
		}
	}
	observer := s.trials[guess]
	if observer == nil {
		if len(s.trials) == maxHeld {
			clear(s.trials)
		}
		observer = s.newObserver()
		s.trials[guess] = observer
	}
	if p.Gap {
		_, _ = observer.Read(fromServer, nil) // it never fails
	}
	payloads, _ := observer.Read(fromServer, p.Payload) // what it can't read gets no vote
	scanner := s.decoder.scanners[from]
	for _, payload := range payloads {
		for scanner.Reset(payload.Data); scanner.Next(); {
			err := scanner.Err()
			messages += count(err == nil || err.FitsDialect())
		}
	}
	return messages
}

// best returns the likeliest port, or 0. Where messages read the same both ways, the server is the end with the dialect's
// port or its other connection's, or else a port that no system hands out, or else the one that sends more.
func (s *service) best() uint16 {
	if s.given && (s.onUsual > 0 || len(s.decoder.services) == 1) {
		return s.usual
	}
	rank := func(port uint16) []int {
		return []int{s.votes[port], count(port == s.usual || port == s.decoder.Port()), count(port < firstEphemeral), s.sent[port], -int(port)}
	}
	var best uint16
	for port, votes := range s.votes {
		if votes > 0 && (best == 0 || slices.Compare(rank(port), rank(best)) > 0) {
			best = port
		}
	}
	if s.onUsual > 0 && (best == 0 || s.votes[s.usual] > 0) {
		return s.usual
	}
	return best
}

func (s *service) direction(p *flows.Packet) (from codec.Direction, ours bool) {
	fromPort, toPort := p.Src.Port() == s.Port, p.Dst.Port() == s.Port
	switch {
	case p.Conversation.SawOpening:
		fromPort, toPort = fromPort && !p.FromOpener, toPort && p.FromOpener
	case fromPort && toPort:
		if s.server != p.Src.Addr() && s.server != p.Dst.Addr() {
			s.server = p.Dst.Addr()
			if s.fits(p, codec.FromServer) > s.fits(p, codec.FromClient) {
				s.server = p.Src.Addr()
			}
		}
		fromPort = p.Src.Addr() == s.server
	}
	if fromPort {
		return codec.FromServer, true
	}
	return codec.FromClient, toPort
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
