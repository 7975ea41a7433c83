package decode

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/flows"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

const (
	maxHeld      = 4096 // packets that wait for the port to be known
	maxHeldBytes = 8 << 20
	// sniffedDatagrams is how many datagrams of a conversation show which channel it has.
	sniffedDatagrams = 64
)

// finder holds packets back until the server's port is known.
type finder struct {
	held      []flows.Packet
	heldBytes int
	seen      int
}

// hold keeps a copy of a packet, and decides if it is time to.
func (d *Decoder) hold(s *service, p *flows.Packet) error {
	f := d.finder
	f.held = append(f.held, *p)
	f.held[len(f.held)-1].Payload = slices.Clone(p.Payload)
	f.heldBytes += len(p.Payload)
	f.seen++
	if s.vote(p) {
		return d.Settle()
	}
	if f.seen >= sniffedDatagrams && bits.OnesCount(uint(f.seen)) == 1 || f.seen%maxHeld == 0 {
		if port := d.tryOtherChannel(f.seen%maxHeld == 0); port != 0 {
			return d.Settle()
		}
	}
	for len(f.held) > maxHeld || f.heldBytes > maxHeldBytes {
		oldest := &f.held[0]
		s := d.serviceOf(oldest)
		if !s.given && s.votes[oldest.Src.Port()]+s.votes[oldest.Dst.Port()] > 0 || s.isOnUsual(oldest) {
			return d.Settle()
		}
		f.heldBytes, f.held = f.heldBytes-len(oldest.Payload), f.held[1:]
	}
	return nil
}

// Settle picks the ports on the evidence so far, if there is any, and decodes what was held back.
func (d *Decoder) Settle() error {
	if d.finder == nil {
		return nil
	}
	d.tryOtherChannel(true)
	given := d.services[0].given
	if given && !slices.ContainsFunc(d.services, func(s *service) bool { return s.onUsual > 0 }) {
		return nil
	}
	for _, s := range d.services {
		s.Port = s.best()
	}
	if d.Port() == 0 {
		return nil
	}
	held := d.finder.held
	d.finder = nil
	for i := range held {
		if err := d.decode(d.serviceOf(&held[i]), &held[i]); err != nil {
			return err
		}
	}
	return nil
}

// adopt finds the port of a dialect's second connection, from its first message that fits, to or from the known server.
func (d *Decoder) adopt(s *service, p *flows.Packet) bool {
	if p.Src.Addr() == d.serverHost || p.Dst.Addr() == d.serverHost {
		s.vote(p)
		s.Port = s.best()
	}
	return s.Port != 0
}

// tryOtherChannel reads UDP through another channel than the dialect's from now on, if the held datagrams show one and more messages then fit.
// It returns the port, or 0. With anyway, it does so also where no message fits either way, so that the user sees what the channel carries.
func (d *Decoder) tryOtherChannel(anyway bool) uint16 {
	at := slices.IndexFunc(d.services, func(s *service) bool { return s.protocol == flows.UDP })
	if at < 0 || d.services[at].Recognised {
		return 0
	}
	old := d.services[at]
	conversation, found := d.finder.sniff(old)
	if conversation == nil || found.Name == old.Name && found.Channel.Traits().Checksum == old.traits.Checksum {
		return 0
	}
	s := d.newService(found, 0)
	s.Recognised, s.Checksum, s.usual, s.given = true, s.traits.Checksum, old.usual, old.given
	for i := range d.finder.held {
		if p := &d.finder.held[i]; p.Conversation.Protocol == flows.UDP {
			s.vote(p)
		}
	}
	with, without := s.votes[s.best()], old.votes[old.best()]
	switch {
	case with > without:
	case without == 0 && anyway && len(d.services) == 1:
		if !s.given {
			s.usual, s.onUsual = likelyServer(conversation), 1
		}
	default:
		return 0
	}
	d.services[at] = s
	return s.best()
}

// sniff returns the busiest held conversation that some kind of channel recognises, or nil, and that kind.
func (f *finder) sniff(s *service) (*flows.Conversation, codec.Connection) {
	samples := map[*flows.Conversation][]sniff.Packet{}
	for i := range f.held {
		p := &f.held[i]
		if c := p.Conversation; c.Protocol == flows.UDP && len(samples[c]) < sniffedDatagrams && (!s.given || s.isOnUsual(p)) {
			samples[c] = append(samples[c], sniffed(p, likelyServer(c)))
		}
	}
	for _, c := range slices.SortedFunc(maps.Keys(samples), func(a, b *flows.Conversation) int {
		return cmp.Or(cmp.Compare(len(samples[b]), len(samples[a])), cmp.Compare(a.ID, b.ID))
	}) {
		if name, guess := codec.SniffChannel(sniff.Sample{Packets: samples[c]}, false); guess.Kind != nil {
			return c, codec.Connection{Name: name, Channel: guess.Kind, Plain: guess.Kind}
		}
	}
	return nil, codec.Connection{}
}

// likelyServer returns the port that accepted a conversation, or else one that no system hands out, or else the first to be sent to.
func likelyServer(c *flows.Conversation) uint16 {
	if opener, peer := c.Opener.Port(), c.Peer.Port(); !c.SawOpening && opener < firstEphemeral && peer >= firstEphemeral {
		return opener
	}
	return c.Peer.Port()
}
