//go:build !portable

package udp

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/scrimwire/scrimwire/codec/transport"
)

const (
	writerBytes = 128 << 10
	// maxSegments is how many datagrams every kernel with GSO takes in one send.
	maxSegments = 64
	// maxRunBytes keeps a run within one IP datagram.
	maxRunBytes = 65000
	// maxSegmentBytes fits Ethernet under IPv6; the kernel refuses segments that it would fragment.
	maxSegmentBytes = 1452
	// maxSendWait is how long one Flush waits in all for room in a full send buffer.
	maxSendWait = 20 * time.Millisecond
	// maxRetries bounds the tries of a send that keeps failing on the refusals of other Writers' datagrams.
	maxRetries = 16
)

// run is one send: a datagram, or under GSO several for one peer.
type run struct {
	peer       netip.AddrPort
	local      netip.Addr
	start, end int // in the arena
	segment    int // the size of each datagram but the last
	count      int
}

// Writer sends batches through a Socket. One goroutine uses it, and a Socket may have many.
type Writer struct {
	socket       *Socket
	sent, failed uint64
	segmentLimit int // the largest datagram that joins a run; 0 without GSO

	arena    []byte
	queued   int
	runs     [transport.BatchSize]run
	headers  [transport.BatchSize]mmsghdr
	vectors  [transport.BatchSize]unix.Iovec
	names    [transport.BatchSize]sockaddr
	controls [transport.BatchSize]control
}

// NewWriter returns a Writer with nothing queued.
func (s *Socket) NewWriter(options ...WriterOption) *Writer {
	w := &Writer{socket: s, arena: make([]byte, 0, writerBytes)}
	if s.canGSO && slices.Contains(options, GSO) {
		w.segmentLimit = maxSegmentBytes
	}
	for i := range w.headers {
		h := &w.headers[i]
		h.Name = (*byte)(unsafe.Pointer(&w.names[i]))
		h.Iov, h.Iovlen = &w.vectors[i], 1
		h.Control = &w.controls[i].bytes()[0]
	}
	return w
}

// Queue copies a datagram for peer into the batch, and flushes first if the batch is full. On a
// wildcard socket it leaves from local; the zero Addr lets the system choose.
func (w *Writer) Queue(peer netip.AddrPort, local netip.Addr, data []byte) {
	if len(data) > MaxPayload || !peer.IsValid() {
		w.failed++
		return
	}
	if len(w.arena)+len(data) > cap(w.arena) {
		w.Flush()
	}
	if w.segmentLimit > 0 && w.queued > 0 {
		last := &w.runs[w.queued-1]
		if last.peer == peer && last.local == local && last.takes(len(data), w.segmentLimit) {
			w.arena = append(w.arena, data...)
			last.end = len(w.arena)
			last.count++
			return
		}
	}
	if w.queued == transport.BatchSize {
		w.Flush()
	}
	start := len(w.arena)
	w.arena = append(w.arena, data...)
	r := &w.runs[w.queued] // filled in place: the copy of a new struct would wait for every store before it
	r.peer, r.local, r.start, r.end, r.segment, r.count = peer, local, start, len(w.arena), len(data), 1
	w.queued++
}

// takes reports whether a datagram of this size can extend the run.
func (r *run) takes(size, segmentLimit int) bool {
	length := r.end - r.start
	return size > 0 && size <= r.segment && r.segment <= segmentLimit &&
		length == r.count*r.segment && r.count < maxSegments && length+size <= maxRunBytes
}

// Flush sends what is queued. A datagram that the system refuses is counted, and stops no other.
func (w *Writer) Flush() {
	if w.queued == 0 {
		return
	}
	s := w.socket
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	for i := range w.queued {
		w.describe(i, &w.runs[i])
	}
	waitLeft := maxSendWait
	for i := 0; i < w.queued; {
		n, errno := w.transmit(w.headers[i:w.queued], &waitLeft)
		for ; n > 0; n-- {
			w.sent += uint64(w.runs[i].count)
			i++
		}
		if errno != 0 {
			w.refused(i, errno, &waitLeft)
			i++
		}
	}
	w.queued, w.arena = 0, w.arena[:0]
}

// transmit sends a start of the messages, or returns why the first can't be sent. The kernel
// forgets the error that cuts a batch short, and reports it when that message comes first.
func (w *Writer) transmit(messages []mmsghdr, waitLeft *time.Duration) (int, unix.Errno) {
	s := w.socket
	for retries := 0; ; {
		n, errno := mmsg(unix.SYS_SENDMMSG, s.fd, messages, unix.MSG_NOSIGNAL)
		if n < len(messages) {
			s.takeRefusals()
		}
		switch {
		case errno == unix.EAGAIN && *waitLeft > 0:
			start := time.Now()
			poll(s.fd, unix.POLLOUT, *waitLeft)
			*waitLeft -= time.Since(start)
		case errno == 0, errno == unix.EAGAIN, errno == unix.ENOBUFS:
			return n, errno
		case retries == 0, errno == unix.ECONNREFUSED && retries < maxRetries:
			retries++ // any other error may be about an earlier datagram, and a refusal always is
		default:
			return n, errno
		}
	}
}

// refused deals with a run that the kernel would not take. If its datagrams go one by one, then it
// was GSO that was refused: by the device (EIO), or for segments of this size.
func (w *Writer) refused(i int, errno unix.Errno, waitLeft *time.Duration) {
	whole := w.runs[i]
	if whole.count == 1 || errno == unix.EAGAIN || errno == unix.ENOBUFS {
		w.failed += uint64(whole.count)
		return
	}
	for start := whole.start; start < whole.end; start += whole.segment {
		w.describe(i, &run{peer: whole.peer, local: whole.local, start: start, end: min(start+whole.segment, whole.end), count: 1})
		if n, _ := w.transmit(w.headers[i:i+1], waitLeft); n == 0 {
			w.failed++
			continue
		}
		w.sent++
		if errno == unix.EIO {
			w.segmentLimit = 0
		}
		w.segmentLimit = min(w.segmentLimit, whole.segment-1)
	}
}

// describe fills header i for the kernel.
func (w *Writer) describe(i int, r *run) {
	h, c := &w.headers[i], &w.controls[i]
	h.Namelen = w.names[i].set(r.peer, w.socket.addr.Addr().Is6())
	w.vectors[i].Base = unsafe.SliceData(w.arena[r.start:])
	w.vectors[i].SetLen(r.end - r.start)

	var data []byte
	length := 0
	switch {
	case !w.socket.wildcard:
	case r.local.Is4():
		data, length = c.put(0, unix.IPPROTO_IP, unix.IP_PKTINFO, unix.SizeofInet4Pktinfo)
		*(*[4]byte)(data[4:]) = r.local.As4() // ipi_spec_dst
	case r.local.Is6() && !r.local.IsUnspecified() && !r.local.IsMulticast():
		data, length = c.put(0, unix.IPPROTO_IPV6, unix.IPV6_PKTINFO, unix.SizeofInet6Pktinfo)
		*(*[16]byte)(data) = r.local.As16()
	}
	if r.count > 1 {
		data, length = c.put(length, unix.SOL_UDP, unix.UDP_SEGMENT, 2)
		binary.NativeEndian.PutUint16(data, uint16(r.segment))
	}
	h.SetControllen(length)
}
