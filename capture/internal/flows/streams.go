package flows

import (
	"cmp"
	"encoding/binary"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/reassembly"

	"github.com/scrimwire/scrimwire/capture/internal/packet"
)

const (
	// maxHeld and maxHeldInAll bound the pages of about 2 kB that wait for missing bytes: of one side, and of all.
	maxHeld, maxHeldInAll = 2048, 16384
	// Missing bytes are given up reorderWithin after a segment that follows them, if the receiver has acknowledged them.
	// If the capture has none of its acknowledgements, they are given up after resendWithin.
	reorderWithin, resendWithin = 5 * time.Millisecond, 2 * time.Second
	// maxJump is how far from the last a sequence number of the same connection can be.
	maxJump = 1 << 27
	// firstSeq is what gopacket is told that each side starts at, since it miscounts by one where the numbers wrap.
	firstSeq = 1 << 30
)

// streams puts TCP's segments in order with gopacket's assembler, and decides when to stop waiting for missing ones.
type streams struct {
	newConversation        func(protocol Protocol, opener, peer netip.AddrPort) *Conversation
	segments, resent, gaps int

	assembler   *reassembly.Assembler // made on first use, since it reserves 2 MB
	connections recent[connection]
	feeding     *side // whose segment the assembler has
	header      layers.TCP
	frame       origin // the latest
	ready       []Packet
	taken       int
	bytes       []byte // the payloads of ready
}

type connection struct {
	*Conversation
	sides [2]side // the opener's, and the peer's
	// spoke says that a packet of it has been passed on.
	spoke, closed bool
}

// side is one direction of a connection. Its sequence numbers are counted from firstSeq.
type side struct {
	*connection
	fromOpener    bool
	started       bool
	offset        uint32 // from the wire's numbers to ours
	next, highest uint32 // the first byte not passed on, and the first not seen
	acked         uint32
	hasAck, fin   bool
	gap           bool
	held          []heldSegment // in the order of their ends
}

type origin struct {
	number  int
	time    time.Time
	snapped bool
}

type heldSegment struct {
	origin
	end uint32
}

func after(a, b uint32) bool { return int32(a-b) > 0 }

// next returns a packet that is ready, or nil.
func (s *streams) next() *Packet {
	if s.taken == len(s.ready) {
		s.ready, s.bytes, s.taken = s.ready[:0], s.bytes[:0], 0
		return nil
	}
	s.taken++
	return &s.ready[s.taken-1]
}

func (s *streams) add(d *packet.Datagram, tcp *layers.TCP) {
	s.segments++
	s.frame = origin{d.Frame, d.Time, d.Cut()}
	c := s.connectionOf(d, tcp)
	if c.closed {
		return
	}
	own, other := c.sidesOf(d.Src)
	if tcp.ACK && other.started {
		other.acked, other.hasAck = tcp.Ack+other.offset, true
	}
	s.skipLost(other) // first, since this segment may answer what waits there
	seq := tcp.Seq
	if tcp.SYN {
		seq++
	}
	if !own.started && (tcp.SYN || d.Length > 0) {
		own.started, own.gap = true, !tcp.SYN
		own.offset, own.next, own.highest = firstSeq-seq, firstSeq, firstSeq
		s.feed(own, firstSeq, nil, false)
	}
	if d.Length > 0 && !tcp.RST {
		s.addBytes(own, seq+own.offset, d)
	}
	own.fin = own.fin || tcp.FIN
	if tcp.RST || own.fin && other.fin && len(own.held)+len(other.held) == 0 {
		s.close(c)
		s.emit(own, s.frame, nil).End = true
	}
}

func (s *streams) addBytes(own *side, seq uint32, d *packet.Datagram) {
	end := seq + uint32(len(d.Payload))
	if after(end, own.highest) {
		own.highest = end
	}
	at, again := slices.BinarySearchFunc(own.held, end, func(h heldSegment, end uint32) int { return int(int32(h.end - end)) })
	switch {
	case len(d.Payload) == 0: // the snap length took all of it
		return
	case !after(end, own.next):
		s.resent++
		return
	case again:
		s.resent++
	case after(seq, own.next) || len(own.held) > 0:
		own.held = slices.Insert(own.held, at, heldSegment{s.frame, end})
	}
	s.feed(own, seq, d.Payload, false)
	s.skipLost(own)
}

func (c *connection) sidesOf(sender netip.AddrPort) (own, other *side) {
	if sender == c.Opener {
		return &c.sides[0], &c.sides[1]
	}
	return &c.sides[1], &c.sides[0]
}

func (s *streams) connectionOf(d *packet.Datagram, tcp *layers.TCP) *connection {
	if s.assembler == nil {
		s.assembler = reassembly.NewAssembler(reassembly.NewStreamPool(s))
		s.assembler.MaxBufferedPagesPerConnection, s.assembler.MaxBufferedPagesTotal = maxHeld, maxHeldInAll
		s.connections.forget = s.closeAll
	}
	key := endsOf(d.Src, d.Dst)
	if c := s.connections.get(key); c != nil {
		if c.owns(d, tcp) {
			return c
		}
		s.close(c)
	}
	opener, peer := d.Src, d.Dst
	if tcp.SYN && tcp.ACK {
		opener, peer = peer, opener
	}
	c := &connection{Conversation: s.newConversation(TCP, opener, peer)}
	c.SawOpening, c.sides = tcp.SYN, [2]side{{connection: c, fromOpener: true}, {connection: c}}
	s.connections.put(key, c)
	return c
}

// owns tells a segment of this connection from one of a later connection between the same ports.
func (c *connection) owns(d *packet.Datagram, tcp *layers.TCP) bool {
	own, _ := c.sidesOf(d.Src)
	switch {
	case !own.started:
		return !c.closed || !tcp.SYN
	case tcp.SYN:
		return !c.closed && tcp.Seq+1+own.offset == firstSeq
	}
	return d.Length == 0 || tcp.RST || tcp.Seq+own.offset-own.next+maxJump < 2*maxJump
}

// skipLost passes on what waits for bytes that the capture will never show.
func (s *streams) skipLost(h *side) {
	for len(h.held) > 0 {
		waited := s.frame.time.Sub(h.held[0].time)
		lost := h.hasAck && after(h.acked, h.next) && waited >= reorderWithin || !h.hasAck && waited >= resendWithin
		if !lost {
			return
		}
		s.skip(h)
	}
}

// skip gives up the first gap of one side. The assembler has no call for that, but does it when the side is at its limit.
func (s *streams) skip(h *side) {
	before := h.next
	s.assembler.MaxBufferedPagesPerConnection = 1
	s.feed(h, h.highest, nil, false)
	s.assembler.MaxBufferedPagesPerConnection = maxHeld
	if h.next == before {
		h.held = nil
	}
}

func (s *streams) close(c *connection) {
	if c.closed {
		return
	}
	c.closed = true
	for i := range c.sides {
		h := &c.sides[i]
		for len(h.held) > 0 {
			s.skip(h)
		}
		s.feed(h, h.next, nil, true)
	}
}

func (s *streams) closeAll(all map[ends]*connection) {
	for _, c := range slices.SortedFunc(maps.Values(all), func(a, b *connection) int { return cmp.Compare(a.ID, b.ID) }) {
		s.close(c)
	}
}

// finish passes on all that still waits.
func (s *streams) finish() {
	s.closeAll(s.connections.older)
	s.closeAll(s.connections.newer.Take())
}

// feed hands the assembler a segment. It knows a connection by its ID, so that one on the same ports is another.
func (s *streams) feed(h *side, seq uint32, payload []byte, last bool) {
	var id [8]byte
	binary.BigEndian.PutUint64(id[:], uint64(h.ID))
	flow := gopacket.NewFlow(layers.EndpointMAC, id[:], nil)
	if !h.fromOpener {
		flow = flow.Reverse()
	}
	s.feeding, s.header.Seq, s.header.Payload, s.header.RST = h, seq, payload, last
	s.assembler.AssembleWithContext(flow, &s.header, s)
}

func (s *streams) emit(h *side, from origin, data []byte) *Packet {
	s.bytes = append(s.bytes, data...)
	p := Packet{Conversation: h.Conversation, FromOpener: h.fromOpener, Opens: !h.spoke, Snapped: from.snapped}
	h.spoke = true
	p.Datagram = packet.Datagram{
		Frame: from.number, Time: from.time, Src: h.Opener, Dst: h.Peer,
		Payload: slices.Clip(s.bytes[len(s.bytes)-len(data):]), Length: len(data),
	}
	if !h.fromOpener {
		p.Src, p.Dst = p.Dst, p.Src
	}
	if len(data) > 0 {
		p.Gap, p.First, h.gap = h.gap, h.next == firstSeq, false
	}
	s.ready = append(s.ready, p)
	return &s.ready[len(s.ready)-1]
}

// ReassembledSG takes bytes that are in order from the assembler, and cuts them where their segments ended.
func (s *streams) ReassembledSG(sg reassembly.ScatterGather, _ reassembly.AssemblerContext) {
	h := s.feeding
	size, _ := sg.Lengths()
	_, _, _, skipped := sg.Info()
	if size == 0 {
		return
	}
	if skipped > 0 {
		s.gaps++
		h.next, h.gap = h.next+uint32(skipped), true
	}
	for data := sg.Fetch(size); len(data) > 0; {
		from, size := s.frame, len(data)
		if len(h.held) > 0 {
			size = min(size, int(h.held[0].end-h.next))
			if skipped > 0 {
				from = h.held[0].origin
			}
		}
		s.emit(h, from, data[:size])
		h.next, data = h.next+uint32(size), data[size:]
		for len(h.held) > 0 && !after(h.held[0].end, h.next) {
			h.held = h.held[1:]
		}
	}
}

// New makes s the stream of every connection, since it knows which one it is feeding.
func (s *streams) New(_, _ gopacket.Flow, _ *layers.TCP, _ reassembly.AssemblerContext) reassembly.Stream {
	return s
}

// Accept lets a side start without a SYN.
func (*streams) Accept(_ *layers.TCP, _ gopacket.CaptureInfo, _ reassembly.TCPFlowDirection, _ reassembly.Sequence, start *bool, _ reassembly.AssemblerContext) bool {
	*start = true
	return true
}

// ReassemblyComplete lets the assembler forget a connection.
func (*streams) ReassemblyComplete(reassembly.AssemblerContext) bool { return true }

// GetCaptureInfo gives the assembler the time.
func (s *streams) GetCaptureInfo() gopacket.CaptureInfo {
	return gopacket.CaptureInfo{Timestamp: s.frame.time}
}
