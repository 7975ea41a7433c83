// Package flows turns the frames of captures into what the programs at their ends sent: UDP datagrams, and TCP's bytes
// in order. It needs no dialect.
//
// A capture differs from the traffic. Its files may be out of order, it may show a packet twice or inside a tunnel, and it
// shows TCP's resends. All that is undone here, so that the layers above see each byte once, in time order.
package flows

import (
	"context"
	"io"
	"net/netip"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/packet"
)

// Protocol is UDP or TCP.
type Protocol uint8

// The protocols.
const (
	UDP Protocol = iota
	TCP
)

func (p Protocol) String() string { return [...]string{"UDP", "TCP"}[p] }

// Conversation is the traffic between two sockets. A TCP connection that uses the ports of an earlier one is a new one.
type Conversation struct {
	// ID counts conversations from 0, as the capture shows them.
	ID       int
	Protocol Protocol
	// Opener sent the SYN if SawOpening is set. If not, as always in UDP, it is only the first that the capture shows sending.
	Opener, Peer netip.AddrPort
	SawOpening   bool
}

// Packet is a UDP datagram, or the next bytes of one side of a TCP connection. Those are mostly one segment's.
//
// TCP bytes that waited for a resend have its frame and time, since the receiver waited too. Those that waited behind
// a gap have their own, so they alone may be older than the packet before.
type Packet struct {
	// Datagram has the Frame, Time, Src, Dst and Payload. The payload is valid until the next packet is read.
	packet.Datagram
	Conversation *Conversation
	FromOpener   bool
	// Opens marks the first packet of its conversation.
	Opens bool
	// Gap says that the capture lacks the TCP bytes before these: it lost them, or began in mid-stream.
	// An Observer is told so by a Read of no bytes.
	Gap bool
	// Snapped says that the snap length cut the segment that these bytes came in.
	Snapped bool
	// First marks the first bytes that the capture has of one side of a TCP connection.
	First bool
	// End says that the TCP connection is over, by a FIN from each side or a reset. Such a packet has no payload.
	End bool
}

// Input is one capture: pcap or pcapng, gzipped or not.
type Input struct {
	// Name starts its errors, if there are several inputs.
	Name string
	// Reader is put in time order if it can seek, as a file can, or is one of several. A lone pipe is read as it comes.
	Reader io.Reader
}

// Several is a reader that stands for some inputs, so that a function which takes one capture can be given more.
type Several interface {
	io.Reader
	Inputs() []Input
}

// Expand replaces each input whose reader is [Several] with those that it stands for.
func Expand(inputs ...Input) (all []Input) {
	for _, input := range inputs {
		if several, ok := input.Reader.(Several); ok {
			all = append(all, several.Inputs()...)
		} else {
			all = append(all, input)
		}
	}
	return all
}

// Options are for a caller that shows a live capture. An error from either function ends the reading.
type Options struct {
	// BeforeWait is called before each wait for input, and WhenIdle once a wait has lasted a while.
	BeforeWait, WhenIdle func() error
}

// Summary accounts for every frame of a capture.
type Summary struct {
	Frames    int `json:"frames"`
	Datagrams int `json:"udp_datagrams"`
	// NotUDP counts the frames of TCP, ARP, ICMP and the like, and Segments those of TCP that were read.
	NotUDP   int `json:"not_udp"`
	Segments int `json:"tcp_segments,omitempty"`
	// Resent counts the segments that held only bytes seen before, and Gaps the places where a stream lacks bytes.
	Resent int `json:"tcp_resent,omitempty"`
	Gaps   int `json:"tcp_gaps,omitempty"`
	// Copies counts the frames that showed a packet again.
	Copies int `json:"copies,omitempty"`
	// Dropped counts the packets that the capture tool says it missed.
	Dropped uint64          `json:"dropped"`
	Unread  []packet.Unread `json:"unread,omitempty"`
	// Files is set if there were several. Frames are numbered on from one to the next.
	Files []File `json:"files,omitempty"`
}

// File is one of several inputs.
type File struct {
	Name       string `json:"name"`
	FirstFrame int    `json:"first_frame"`
	Frames     int    `json:"frames"`
}

// Reader reads the packets of some captures as one.
type Reader struct {
	frames    *timeline
	decoder   packet.Decoder
	udp       recent[Conversation]
	tcp       *streams
	nextID    int
	datagrams int
	current   Packet
	err       error
}

// NewReader refuses what is no capture. It reads a file through once, to find its order. The reader must be closed.
func NewReader(ctx context.Context, inputs []Input, options Options) (*Reader, error) {
	r := &Reader{decoder: packet.Decoder{AsSent: true}}
	r.tcp = &streams{newConversation: r.newConversation}
	var err error
	if r.frames, err = newTimeline(ctx, Expand(inputs...), options); err != nil {
		return nil, err
	}
	r.decoder.Expect(&r.frames.sample)
	return r, nil
}

// Next returns the next packet, which is valid until the following call. At the end the error is io.EOF.
// A damaged capture gives every packet before the damage, then an error that says where it broke.
func (r *Reader) Next() (*Packet, error) {
	for {
		if p := r.tcp.next(); p != nil {
			return p, nil
		}
		if r.err != nil {
			return nil, r.err
		}
		frame, err := r.frames.next()
		switch {
		case err != nil:
			r.err = err
			r.decoder.Finish()
			r.tcp.finish()
		case !r.decoder.Decode(frame, &r.current.Datagram):
		case r.decoder.TCP != nil:
			r.tcp.add(&r.current.Datagram, r.decoder.TCP)
		default:
			return r.datagram(), nil
		}
	}
}

func (r *Reader) datagram() *Packet {
	p := &r.current
	key := endsOf(p.Src, p.Dst)
	c := r.udp.get(key)
	p.Opens = c == nil
	if c == nil {
		c = r.newConversation(UDP, p.Src, p.Dst)
		r.udp.put(key, c)
	}
	r.datagrams++
	p.Conversation, p.FromOpener = c, p.Src == c.Opener
	return p
}

func (r *Reader) newConversation(protocol Protocol, opener, peer netip.AddrPort) *Conversation {
	r.nextID++
	return &Conversation{ID: r.nextID - 1, Protocol: protocol, Opener: opener, Peer: peer}
}

// Summary accounts for the frames read so far.
func (r *Reader) Summary() Summary {
	s := Summary{
		Datagrams: r.datagrams, NotUDP: r.decoder.NotUDP + r.tcp.segments, Copies: r.decoder.Copies,
		Segments: r.tcp.segments, Resent: r.tcp.resent, Gaps: r.tcp.gaps, Unread: slices.Clone(r.decoder.Unread),
	}
	r.frames.account(&s)
	return s
}

// Close removes the copies that were made of pipes. It does not close the inputs.
func (r *Reader) Close() { r.frames.close() }
