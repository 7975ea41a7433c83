//go:build !portable

package tcp

import (
	"cmp"
	"errors"
	"io"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scrimwire/scrimwire/codec/transport"
	"github.com/scrimwire/scrimwire/codec/transport/internal/ring"
	"github.com/scrimwire/scrimwire/codec/transport/internal/socket"
)

const (
	// readBytes is the most that one connection gives to one Read.
	readBytes = 64 << 10
	// bufferStride is an odd number of cache lines, so that the buffers' starts don't share cache sets.
	bufferStride = readBytes + 64
)

// polled is plain connections under one epoll. Sends and reads are made in batches, and only what the kernel refuses is queued.
type polled struct {
	sources sources
	epoll   int
	slots   []slot // by endpoint
	queued  int    // bytes, in all the slots
	totals  transport.Counts

	events       [transport.BatchSize]unix.EpollEvent
	ring         *ring.Ring
	sends, reads []ring.Transfer
	outbox       []byte // the bytes of the sends
	receivers    [transport.BatchSize]receiver
	arena        []byte // the buffers of the reads
	arrivals     []transport.Arrival
	ended        []transport.Arrival // that were not found by Read, and wait for it
}

type state uint8

const (
	unused state = iota
	connecting
	connected
	closing // CloseWrite was called, or a send has failed
)

type slot struct {
	fd      int32
	state   state
	sending bool // the batch has a send of its
	// sendErrno is why a send failed. The kernel tells that only once, and the reads before it come first.
	sendErrno unix.Errno
	queue     []byte
}

func newPlain(cfg Config) (transport.Pool, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, socket.ExplainOpen(err, false)
	}
	return &polled{
		sources: sources{addrs: cfg.Sources}, epoll: epoll, ring: ring.New(),
		arena: make([]byte, transport.BatchSize*bufferStride), outbox: make([]byte, 0, readBytes),
	}, nil
}

func (p *polled) Open(endpoint int, to transport.Remote) (netip.AddrPort, error) {
	p.Release(endpoint)
	p.slots = transport.Grown(p.slots, endpoint)
	fd, err := newSocket(to.Addr)
	if err != nil {
		return netip.AddrPort{}, socket.ExplainOpen(err, false)
	}
	p.slots[endpoint] = slot{fd: int32(fd), state: connecting}
	source := p.sources.next()
	if err := startConnect(fd, cmp.Or(to.From, netip.AddrPortFrom(source, 0)), to.Addr); err != nil {
		err = explainConnect(err, source.IsValid())
		if errors.Is(err, transport.ErrExhausted) {
			p.Release(endpoint)
			return netip.AddrPort{}, err
		}
		p.endLater(endpoint, err)
		return netip.AddrPort{}, nil
	}
	if err := p.watch(unix.EPOLL_CTL_ADD, endpoint, unix.EPOLLOUT); err != nil {
		p.Release(endpoint)
		return netip.AddrPort{}, socket.ExplainOpen(err, false)
	}
	return localAddr(fd), nil
}

func (p *polled) watch(operation, endpoint int, events uint32) error {
	return unix.EpollCtl(p.epoll, operation, int(p.slots[endpoint].fd), &unix.EpollEvent{Events: events, Fd: int32(endpoint)})
}

// rewatch changes the events of a socket that the epoll has, which can't fail.
func (p *polled) rewatch(endpoint int, events uint32) {
	_ = p.watch(unix.EPOLL_CTL_MOD, endpoint, events)
}

func (p *polled) Release(endpoint int) {
	if endpoint < len(p.slots) {
		p.Flush()
		p.closeSocket(endpoint)
		p.ended = slices.DeleteFunc(p.ended, func(a transport.Arrival) bool { return a.Endpoint == endpoint })
	}
}

func (p *polled) closeSocket(endpoint int) {
	if s := &p.slots[endpoint]; s.state != unused {
		_ = unix.Close(int(s.fd))
		p.queued -= len(s.queue)
		*s = slot{}
	}
}

// end closes a connection, and returns the arrival that says why.
func (p *polled) end(endpoint int, why error) transport.Arrival {
	if errors.Is(why, ErrRefused) {
		p.totals.Refused++
	}
	p.closeSocket(endpoint)
	return transport.Arrival{Endpoint: endpoint, Change: &transport.Change{Err: why}}
}

func (p *polled) endLater(endpoint int, why error) { p.ended = append(p.ended, p.end(endpoint, why)) }

func (p *polled) SendTo(endpoint int, _ uint16, data []byte) {
	if endpoint >= len(p.slots) {
		return
	}
	s := &p.slots[endpoint]
	// If the kernel took only part of a connection's earlier send, this one must not follow it in the batch.
	if s.sending || len(p.sends) == transport.BatchSize || len(p.outbox)+len(data) > cap(p.outbox) {
		p.Flush()
	}
	if s.state != connected {
		return // the connection's end is counted, and is not this machine's fault
	}
	p.totals.Sent++
	if len(s.queue) > 0 {
		p.totals.Blocked++
		p.enqueue(endpoint, data)
		return
	}
	p.outbox, s.sending = append(p.outbox, data...), true
	p.sends = append(p.sends, ring.Send(endpoint, s.fd, p.outbox[len(p.outbox)-len(data):]))
}

func (p *polled) Flush() {
	p.ring.Run(p.sends)
	for i := range p.sends {
		endpoint := int(p.sends[i].Endpoint)
		s := &p.slots[endpoint]
		s.sending = false
		if rest := s.unsent(&p.sends[i]); len(rest) > 0 {
			p.rewatch(endpoint, unix.EPOLLIN|unix.EPOLLOUT)
			p.enqueue(endpoint, rest)
		}
	}
	p.sends, p.outbox = p.sends[:0], p.outbox[:0]
}

func (p *polled) enqueue(endpoint int, data []byte) {
	s := &p.slots[endpoint]
	if len(s.queue)+len(data) > MaxQueued || p.queued+len(data) > maxQueuedInPool {
		p.endLater(endpoint, ErrNotRead)
		return
	}
	s.queue, p.queued = append(s.queue, data...), p.queued+len(data)
}

// unsent returns what the kernel had no room for. After an error there is nothing more to send.
func (s *slot) unsent(send *ring.Transfer) []byte {
	if errno := send.Errno(); errno != 0 && errno != unix.EAGAIN && errno != unix.ENOBUFS && errno != unix.ENOMEM {
		s.state, s.sendErrno = closing, errno
		return nil
	}
	return send.Unsent()
}

func (p *polled) drain(endpoint int) {
	s := &p.slots[endpoint]
	send := ring.Send(endpoint, s.fd, s.queue)
	send.Run()
	rest := s.unsent(&send)
	p.queued -= len(s.queue) - len(rest)
	s.queue = rest
	if len(rest) > 0 {
		return
	}
	s.queue = nil
	p.rewatch(endpoint, unix.EPOLLIN)
	if s.state == closing {
		_ = unix.Shutdown(int(s.fd), unix.SHUT_WR)
	}
}

func (p *polled) CloseWrite(endpoint int) {
	if endpoint >= len(p.slots) {
		return
	}
	p.Flush()
	switch s := &p.slots[endpoint]; {
	case s.state == connecting:
		p.closeSocket(endpoint)
	case s.state == connected && len(s.queue) == 0:
		_ = unix.Shutdown(int(s.fd), unix.SHUT_WR) // if the server has gone, a read will say so
		fallthrough
	case s.state == connected:
		s.state = closing
	}
}

func (p *polled) Read() []transport.Arrival {
	p.Flush() // a read may close a socket that a send is held for
	taken := min(len(p.ended), transport.BatchSize/2)
	p.arrivals, p.ended = append(p.arrivals[:0], p.ended[:taken]...), p.ended[taken:]
	p.reads = p.reads[:0]
	for _, event := range takeEvents(p.epoll, p.events[taken:]) {
		endpoint := int(event.Fd)
		s := &p.slots[endpoint]
		if s.state == connecting {
			p.arrivals = append(p.arrivals, p.finishConnect(endpoint, event.Events))
			continue
		}
		if event.Events&unix.EPOLLOUT != 0 && len(s.queue) > 0 {
			p.drain(endpoint)
		}
		if event.Events == unix.EPOLLOUT {
			continue
		}
		p.reads = append(p.reads, p.receivers[len(p.reads)].into(endpoint, s.fd, p.buffer(len(p.reads))))
	}
	p.ring.Run(p.reads)
	for i := range p.reads {
		endpoint, n, errno := int(p.reads[i].Endpoint), p.reads[i].Result, p.reads[i].Errno()
		switch s := &p.slots[endpoint]; {
		case n > 0:
			p.arrivals = append(p.arrivals, transport.Arrival{Endpoint: endpoint, Data: p.buffer(i)[:n:n], Stamp: p.receivers[i].stamp()})
		case errno == unix.EAGAIN:
		case errno == 0 && s.sendErrno == 0:
			p.arrivals = append(p.arrivals, p.end(endpoint, Explain(io.EOF)))
		default:
			p.arrivals = append(p.arrivals, p.end(endpoint, Explain(cmp.Or(s.sendErrno, errno))))
		}
	}
	return p.arrivals
}

func (p *polled) buffer(i int) []byte { return p.arena[i*bufferStride:][:readBytes] }

// finishConnect returns how a connect has turned out.
func (p *polled) finishConnect(endpoint int, events uint32) transport.Arrival {
	s := &p.slots[endpoint]
	if events&unix.EPOLLERR != 0 {
		number, _ := unix.GetsockoptInt(int(s.fd), unix.SOL_SOCKET, unix.SO_ERROR)
		// After a reset the connection was made, and the server may have said why it ends it.
		s.sendErrno = unix.Errno(number)
		if s.sendErrno != unix.ECONNRESET && s.sendErrno != unix.EPIPE {
			return p.end(endpoint, Explain(s.sendErrno))
		}
	}
	s.state = connected
	if s.sendErrno != 0 {
		s.state = closing
	}
	p.rewatch(endpoint, unix.EPOLLIN)
	return transport.Arrival{Endpoint: endpoint, Change: &transport.Change{Local: localAddr(int(s.fd))}}
}

func (p *polled) Wait(timeout time.Duration) bool {
	p.Flush()
	return len(p.ended) > 0 || transport.WaitForAny(timeout, transport.Signal(p.epoll))
}

func (p *polled) Signals() []transport.Signal { return []transport.Signal{transport.Signal(p.epoll)} }

func (p *polled) Counts() transport.Counts { return p.totals }

func (p *polled) Close() error {
	p.Flush()
	p.ring.Close()
	p.ring = nil
	for endpoint := range p.slots {
		p.closeSocket(endpoint)
	}
	epoll := p.epoll
	p.epoll = -1
	if epoll < 0 {
		return nil
	}
	return unix.Close(epoll)
}
