package tcp

import (
	"bytes"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec/transport"
)

// maxRequests is how many sends of one endpoint may wait for a connection. More end it.
const maxRequests = 1024

var errNotAccepted = errors.New("the server does not accept connections as fast as messages are sent")

// reconnecting is a pool whose endpoints make a new connection for each send. To its user each looks like one stream, which
// connects once, and ends only when a connection fails.
type reconnecting struct {
	transport.Pool
	endpoints []requester
	// ready holds the endpoints whose next connection is yet to be opened.
	ready            []int
	failed, arrivals []transport.Arrival
}

type requester struct {
	to       transport.Remote
	requests [][]byte // that wait for a connection
	// live is set from the first connect until the end. used says that the present connection has had its send.
	live, connecting, used bool
}

func (p *reconnecting) Open(endpoint int, to transport.Remote) (netip.AddrPort, error) {
	p.Release(endpoint)
	p.endpoints = transport.Grown(p.endpoints, endpoint)
	p.endpoints[endpoint] = requester{to: to, connecting: true}
	return p.Pool.Open(endpoint, to)
}

func (p *reconnecting) Release(endpoint int) {
	if endpoint < len(p.endpoints) {
		p.endpoints[endpoint] = requester{}
		p.failed = slices.DeleteFunc(p.failed, func(a transport.Arrival) bool { return a.Endpoint == endpoint })
		p.Pool.Release(endpoint)
	}
}

// CloseWrite lets a last message have its connection.
func (p *reconnecting) CloseWrite(endpoint int) {
	if endpoint < len(p.endpoints) && len(p.endpoints[endpoint].requests) == 0 {
		p.Pool.CloseWrite(endpoint)
	}
}

func (p *reconnecting) SendTo(endpoint int, _ uint16, data []byte) {
	if endpoint >= len(p.endpoints) || !p.endpoints[endpoint].live {
		return
	}
	switch r := &p.endpoints[endpoint]; {
	case !r.used:
		r.used = true
		p.Pool.SendTo(endpoint, 0, data)
	case len(r.requests) == maxRequests:
		p.fail(endpoint, errNotAccepted)
	default:
		r.requests, p.ready = append(r.requests, bytes.Clone(data)), append(p.ready, endpoint)
	}
}

func (p *reconnecting) fail(endpoint int, why error) {
	p.Release(endpoint)
	p.failed = append(p.failed, transport.Arrival{Endpoint: endpoint, Change: &transport.Change{Err: why}})
}

// Flush opens the next connections, now that all news of the old ones has been read.
func (p *reconnecting) Flush() {
	p.Pool.Flush()
	for _, endpoint := range p.ready {
		r := &p.endpoints[endpoint]
		if r.connecting || len(r.requests) == 0 {
			continue
		}
		r.connecting = true
		if _, err := p.Pool.Open(endpoint, r.to); err != nil {
			p.fail(endpoint, err)
		}
	}
	p.ready = p.ready[:0]
}

func (p *reconnecting) Read() []transport.Arrival {
	p.Flush()
	if taken := min(len(p.failed), transport.BatchSize); taken > 0 {
		p.arrivals, p.failed = append(p.arrivals[:0], p.failed[:taken]...), p.failed[taken:]
		return p.arrivals
	}
	p.arrivals = p.arrivals[:0]
	for _, a := range p.Pool.Read() {
		if a.Change == nil || p.changed(a.Endpoint, a.Change.Err) {
			p.arrivals = append(p.arrivals, a)
		}
	}
	p.Pool.Flush()
	return p.arrivals
}

// changed takes the start or the end of a connection, and reports whether that is the endpoint's own too.
func (p *reconnecting) changed(endpoint int, err error) bool {
	r := &p.endpoints[endpoint]
	wasConnecting := r.connecting
	r.connecting = false
	switch {
	case err == nil && !r.live:
		r.live = true
		return true
	case err == nil:
		p.Pool.SendTo(endpoint, 0, r.requests[0])
		r.requests, p.ready = slices.Delete(r.requests, 0, 1), append(p.ready, endpoint)
		return false
	case !wasConnecting && r.used && (errors.Is(err, ErrClosed) || errors.Is(err, ErrReset)):
		return false
	}
	*r = requester{}
	return true
}

func (p *reconnecting) Wait(timeout time.Duration) bool {
	p.Flush()
	return len(p.failed) > 0 || p.Pool.Wait(timeout)
}
