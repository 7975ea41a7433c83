package decode

import (
	"net/netip"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/cached"
	"github.com/scrimwire/scrimwire/capture/internal/flows"
	"github.com/scrimwire/scrimwire/capture/internal/packet"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/sniff"
)

// Visitor takes what a Decoder reads.
type Visitor interface {
	// Message takes a message. An error ends the decoding.
	Message(m *Message) error
	// EndPacket follows the messages of each of the game's packets, of which m.Index is the number. It may be 0.
	EndPacket(m *Message)
}

// VisitFunc is a Visitor of messages alone.
type VisitFunc func(*Message) error

// Message implements [Visitor].
func (f VisitFunc) Message(m *Message) error { return f(m) }

// EndPacket implements [Visitor].
func (VisitFunc) EndPacket(*Message) {}

// Counts is how much a Decoder has read.
type Counts struct {
	Decoded, Undecoded int // messages
	// Packets counts the game's datagrams and segments, and Segments the latter.
	Packets, Segments int
	// Skipped counts the segments that held a part of a message whose start the capture lacks.
	Skipped int
	// Gaps counts the places where a stream lacks bytes.
	Gaps int
	// TLS and HTTP count the connections on the game's port that were left out as such.
	TLS, HTTP int
}

// Decoder passes on the messages of the game's packets.
type Decoder struct {
	Counts
	Census Census // of all ports, until a message decodes

	dialect  *codec.Dialect
	visitor  Visitor
	scanners [2]*codec.Scanner
	framings [2]*codec.Framing
	services []*service // by the dialect's connections
	finder   *finder    // nil once a port is known
	// serverHost is the address of the server that was seen last.
	serverHost  netip.Addr
	connections cached.Map[connectionKey, *connection]
	unanswered  map[netip.AddrPort]*connection // over UDP, by client
	pairs       *pairs                         // nil unless a client has two connections

	message Message
	bare    bool // its packet holds nothing but messages
	segment packet.Datagram
	start   time.Time
	started bool
	trains  *trains
	// joinPorts and callers are for a server of several ports.
	joinPorts []uint16
	callers   map[caller]bool
	ownPorts  map[*flows.Conversation]netip.AddrPort // the server's end of each
}

// New returns a decoder. With port 0 it finds the server's by itself.
func New(dialect *codec.Dialect, port uint16, visitor Visitor) *Decoder {
	d := &Decoder{
		dialect: dialect, visitor: visitor, joinPorts: portsOf(dialect), finder: &finder{}, pairs: newPairs(dialect),
		scanners:   [2]*codec.Scanner{dialect.NewScanner(codec.FromClient), dialect.NewScanner(codec.FromServer)},
		framings:   [2]*codec.Framing{dialect.NewFraming(codec.FromClient), dialect.NewFraming(codec.FromServer)},
		unanswered: map[netip.AddrPort]*connection{},
		ownPorts:   map[*flows.Conversation]netip.AddrPort{}, message: Message{slots: slotsOf(dialect)},
	}
	d.trains = newTrains(dialect, d.framings[codec.FromServer])
	for _, c := range dialect.Connections {
		d.services = append(d.services, d.newService(c, port))
	}
	return d
}

// Add takes the capture's next packet. The only errors are the visitor's.
func (d *Decoder) Add(p *flows.Packet) error {
	if d.Decoded == 0 && !p.End {
		d.Census.add(p)
	}
	s := d.serviceOf(p)
	if s == nil {
		return nil
	}
	if !d.started {
		d.start, d.started = p.Time, true
	}
	if d.finder != nil {
		return d.hold(s, p)
	}
	return d.decode(s, p)
}

func (d *Decoder) serviceOf(p *flows.Packet) *service {
	for _, s := range d.services {
		if s.protocol == p.Conversation.Protocol {
			return s
		}
	}
	return nil
}

func (d *Decoder) decode(s *service, p *flows.Packet) error {
	if s.Port == 0 && !d.adopt(s, p) {
		return nil
	}
	from, ours := s.direction(p)
	if s.protocol == flows.UDP && (d.dialect.AnyPort || d.pairs != nil) {
		from, ours = d.onAnyPort(s, p, from, ours)
	}
	if !ours {
		return nil
	}
	c := d.connectionOf(s, p, from)
	if p.End || c.isForeign(s, p, from, &d.Counts) {
		return nil
	}
	d.Packets++
	m := &d.message
	m.Elapsed, m.From, m.Stream, m.HasChannels = p.Time.Sub(d.start), from, s.protocol == flows.TCP, s.traits.Channels
	d.bare = s.bare
	m.FromOtherAddress = from == codec.FromServer && p.Src.Addr() != c.asked && c.asked.IsValid()
	m.Gap, m.Snapped = p.Gap, p.Snapped
	if m.Stream {
		d.Segments++
		d.Gaps += count(p.Gap && !p.First)
		c.noteGap(p, from)
	}
	size := 0
	if from == codec.FromServer && d.bare && !p.Cut() {
		size = d.trains.segmentSize(p.Payload)
	}
	if size == 0 {
		return d.scan(c, &p.Datagram)
	}
	d.segment = p.Datagram
	for payload := range slices.Chunk(p.Payload, size) {
		d.segment.Payload, d.segment.Length = payload, len(payload)
		if err := d.scan(c, &d.segment); err != nil {
			return err
		}
	}
	return nil
}

// scan passes on the messages of a packet.
func (d *Decoder) scan(c *connection, datagram *packet.Datagram) error {
	m := &d.message
	whole, cut := d.splitCut(datagram)
	m.Datagram, m.Index, m.Padding, m.Leftovers = datagram, 0, 0, nil
	if d.bare {
		m.Padding = d.dialect.Format.Padding(whole)
	}
	if len(whole) > 0 || !datagram.Cut() {
		payloads, unread := c.observer.Read(m.From == codec.FromServer, whole)
		for i := range payloads {
			if err := d.scanPayload(c, &payloads[i]); err != nil {
				return err
			}
		}
		if unread != nil && c.lacksStartOf(unread, m.From) {
			d.Skipped++
		} else if unread != nil {
			if err := d.fail(c, whole, unread); err != nil {
				return err
			}
		}
	}
	if datagram.Cut() {
		if err := d.fail(c, cut, ErrCut); err != nil {
			return err
		}
	}
	if m.Index == 0 {
		m.Record = nil
		d.address(c)
	}
	d.visitor.EndPacket(m)
	return nil
}

func (d *Decoder) scanPayload(c *connection, payload *channel.Observed) error {
	m, s := &d.message, d.scanners[d.message.From]
	if !d.bare && len(payload.Data) == 0 || d.bare && m.Index > 0 && d.dialect.Format.Padding(payload.Data) == len(payload.Data) {
		return nil
	}
	m.Numbered, m.Resend, m.Unordered = payload.Seq != 0, payload.Resent, payload.Unordered
	m.Seq, m.Session = payload.Seq, payload.Session
	m.Data, m.Channel, m.Reliable = payload.Data, payload.Channel, payload.Reliable
	s.Reset(payload.Data)
	for line := -1; s.Next(); m.Index++ {
		m.Text, m.Binary, m.Record, m.Err, m.Repeat = s.Text(), s.Binary(), s.Record(), nil, s.Line() == line
		m.StartsData, line = line < 0, s.Line()
		if m.Record == nil {
			m.Err = s.Err()
			d.Undecoded++
		} else {
			d.Decoded++
		}
		d.address(c)
		if err := d.visitor.Message(m); err != nil {
			return err
		}
	}
	if leftovers := s.Leftovers(); leftovers != nil {
		m.Leftovers = leftovers
	}
	return nil
}

// address says whose the message is.
func (d *Decoder) address(c *connection) {
	if c.single {
		d.pairs.match(c, &d.message)
	}
	if d.message.Index == 0 {
		d.message.Client, d.message.Server = c.client, c.server
	}
}

// fail passes on bytes that never reached the format.
func (d *Decoder) fail(c *connection, data []byte, why error) error {
	m := &d.message
	d.Undecoded++
	m.Text, m.Binary, m.Record, m.Err = data, !sniff.IsText(data), nil, why
	m.Data, m.StartsData, m.Repeat, m.Resend, m.Unordered, m.Reliable, m.Channel = nil, false, false, false, false, false, 0
	d.address(c)
	err := d.visitor.Message(m)
	m.Index++
	return err
}

// splitCut parts a datagram into its whole messages and the one that the snap length cut.
func (d *Decoder) splitCut(datagram *packet.Datagram) (whole, cut []byte) {
	payload, end := datagram.Payload, 0
	if !datagram.Cut() {
		return payload, nil
	}
	for (d.bare || d.message.Stream) && end < len(payload) {
		size, ends := d.framings[d.message.From].Cut(payload[end:])
		if !ends || size == 0 {
			break
		}
		end += size
	}
	return payload[:end], payload[end:]
}
