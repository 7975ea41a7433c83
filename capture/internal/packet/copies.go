package packet

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"time"
)

const (
	// copyWithin is the longest that a packet takes from one interface to the next.
	copyWithin = time.Second
	// doubleWithin is the longest that one interface takes to show a packet again. Until a sender has shown that
	// it numbers its packets, it is firstDoubleWithin.
	doubleWithin, firstDoubleWithin = 10 * time.Millisecond, time.Millisecond
	// maxRecent is how many packets one generation of a copyFilter holds, and how many senders it knows.
	maxRecent = 16384
)

var errCopy = errors.New("a copy of an earlier frame")

// capturePoint is where a packet was seen.
type capturePoint struct {
	// index is the interface's under Linux's "any", or 0 under the older header, which doesn't give it.
	index uint32
	// direction is Linux's packet type: to this host, to another, outgoing and so on.
	direction byte
	// input and iface are the file and its interface, and depth counts the tunnels around the packet.
	input, iface uint32
	depth        int
}

type sighting struct {
	point   capturePoint
	at      time.Time
	doubled bool // its point has shown it a second time
}

// copyFilter finds the packets that a capture shows again: as they cross a bridge, a VLAN or a bond, or from a mirror port.
//
// A packet at another point is a copy. At the same point it may have been sent twice, and then IPv4 gives it a new
// identification. Where a sender does not number its packets, a second one is a copy only if nearly all packets come twice.
type copyFilter struct {
	recent, older *sightings
	// olderUntil and newest are the latest times in older and in either.
	olderUntil, newest time.Time
	// manyPoints says that packets were seen at more than lastPoint, or may have been.
	manyPoints bool
	lastPoint  capturePoint
	senders    map[[4]byte]*numbering
	// packets counts those that were new, and doubles those of them that their point showed again at once.
	packets, doubles int
}

// numbering is what a sender's last packet shows of its IPv4 identifications.
type numbering struct {
	id  uint16
	key uint64
	// constant says that it gave its last two different packets the same one, and changes that it did not.
	constant, changes bool
}

// Expect takes over what another decoder has seen of how often packets come twice, to judge the first packets by.
func (d *Decoder) Expect(from *Decoder) {
	d.copies.packets, d.copies.doubles = from.copies.packets, from.copies.doubles
}

// isCopy reports whether the IP packet, which has at least 20 bytes, was just seen.
func (d *Decoder) isCopy(packet []byte, depth int) bool {
	now := sighting{point: d.point, at: d.frame.Time}
	if d.AsSent {
		now.point.input, now.point.iface, now.point.depth = d.frame.Input, d.frame.Interface, depth
	} else if depth > 0 || !d.hasPoint {
		return false
	}
	f := &d.copies
	key := keyOf(packet)
	numbered, within := f.isNumbered(packet, key)
	f.manyPoints = f.manyPoints || d.hasPoint || f.recent != nil && now.point != f.lastPoint
	f.lastPoint = now.point
	before, seen := f.recent.get(key)
	// At a single point a copy comes at once, so the older generation is seldom worth a miss of the processor's cache.
	if !seen && (f.manyPoints || now.at.Sub(f.olderUntil) < doubleWithin) {
		before, seen = f.older.get(key)
	}
	var apart time.Duration
	if seen {
		apart = now.at.Sub(before.at).Abs()
	}
	unnamed := d.hasPoint && d.point.index == 0 // so the same identification alone shows that it is the same packet
	switch {
	case seen && apart < copyWithin && (before.point != now.point || unnamed && packet[0]>>4 == 4 && packet[4]|packet[5] != 0):
		return true
	case seen && apart < within && d.AsSent && (numbered || !before.doubled):
		if !before.doubled {
			f.doubles++
		}
		before.doubled = true
		f.remember(key, before)
		const enough = 8
		return numbered || f.packets >= enough && f.doubles*10 >= f.packets*9
	}
	f.packets++
	f.remember(key, now)
	return false
}

func (f *copyFilter) remember(key uint64, s sighting) {
	if f.recent == nil || len(f.recent.entries) == maxRecent {
		f.recent, f.older = f.older.emptied(), f.recent
		f.olderUntil = f.newest
	}
	if s.at.After(f.newest) {
		f.newest = s.at
	}
	f.recent.put(key, s)
}

var seed = maphash.MakeSeed()

// keyOf hashes a packet. It leaves out the hop limit and the checksum, which a router changes, and a link's padding.
// With its UDP header, an IPv6 packet is too long to be padded.
func keyOf(packet []byte) uint64 {
	head, rest := packet[4:7], packet[8:]
	if packet[0]>>4 == 4 {
		// Offload leaves the length 0, and a snap length cuts the packet.
		if length := int(binary.BigEndian.Uint16(packet[2:])); length >= 20 && length <= len(packet) {
			packet = packet[:length]
		}
		head, rest = packet[2:8], packet[12:]
	}
	return maphash.Bytes(seed, head) ^ maphash.Bytes(seed, rest)
}

// isNumbered reports whether the sender would have given a second packet another identification, and how soon a copy comes.
func (f *copyFilter) isNumbered(packet []byte, key uint64) (numbered bool, within time.Duration) {
	if packet[0]>>4 != 4 {
		return false, doubleWithin
	}
	const dontFragment, fragmentBits = 0x4000, 0x3fff
	id, flags := binary.BigEndian.Uint16(packet[4:]), binary.BigEndian.Uint16(packet[6:])
	if flags&fragmentBits != 0 {
		return true, doubleWithin
	}
	if f.senders == nil || len(f.senders) == maxRecent {
		f.senders = map[[4]byte]*numbering{}
	}
	sender := [4]byte(packet[12:])
	last, known := f.senders[sender]
	if !known {
		last = &numbering{id: id, key: key}
		f.senders[sender] = last
	} else if last.key != key {
		*last = numbering{id: id, key: key, constant: last.id == id, changes: last.id != id}
	}
	within = firstDoubleWithin
	if last.constant || last.changes {
		within = doubleWithin
	}
	return !last.constant && (id != 0 || flags&dontFragment == 0), within // a packet that can't be fragmented needs none
}
