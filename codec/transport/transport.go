// Package transport is the layer that turns sockets into batches of bytes, and knows nothing of what they carry.
// Each kind of transport is a package below this one. It is not for users.
package transport

import (
	"errors"
	"net/netip"
	"time"
)

// BatchSize is the maximum number of arrivals that one Read returns from the sockets of one kind.
const BatchSize = 64

// ErrExhausted marks a failure to open an endpoint that is this machine's own: it is out of ports, files or memory.
var ErrExhausted = errors.New("this machine can't open another socket")

// Kind is a kind of transport.
type Kind uint8

// The kinds. TCP and TLS are streams.
const (
	UDP Kind = iota
	TCP
	TLS
	Kinds // how many there are
)

// Remote is what an endpoint talks to. The zero value stands for a UDP pool's own target.
type Remote struct {
	Kind Kind
	Addr netip.AddrPort
	// Name is what the server's certificate must be for.
	Name string
	// From, if it is valid, is the local address and port that a stream must have.
	From netip.AddrPort
}

// Pool is many client endpoints, each of which a server sees as a peer of its own. One goroutine uses it.
type Pool interface {
	Sender
	// Read returns up to [BatchSize] arrivals without blocking. They hold until the next Read.
	Read() []Arrival
	// Wait blocks until there may be something to read, and reports false if the timeout came first.
	Wait(timeout time.Duration) bool
	// Signals returns what Wait waits on, so that one wait can cover several pools.
	Signals() []Signal
	// Close closes every endpoint.
	Close() error
}

// Sender is the part of a [Pool] that needs no waiting.
type Sender interface {
	// Open opens the endpoint with this number, and returns its address. Numbers index a table, so
	// keep them small. An endpoint that is opened again is a new peer to the target.
	// A stream connects in the background, and then gives a [Change]. Its address may be unknown until then.
	Open(endpoint int, to Remote) (netip.AddrPort, error)
	// CloseWrite ends what a stream sends, after the bytes that wait. It goes on reading.
	CloseWrite(endpoint int)
	// Release closes an endpoint. What it has sent still leaves, and what it has not read is lost.
	Release(endpoint int)
	// SendTo sends a copy of data to a port of the target's address, or with 0 to the target, at the next Flush or sooner.
	// A stream ignores the port, and takes bytes only once it has connected.
	SendTo(endpoint int, port uint16, data []byte)
	// Flush sends whatever SendTo has held back.
	Flush()
	// Counts returns the totals so far.
	Counts() Counts
}

// Arrival is some bytes from the target.
type Arrival struct {
	Endpoint int
	Data     []byte
	// Port is the sender's, if that may be another than the target's.
	Port uint16
	// Stamp is when the bytes reached this machine, in Unix nanoseconds, or 0 if that is not known.
	// On a stream it is that of the last of them.
	Stamp int64
	// Age is how long they had waited when they were read. Whoever has the clock sets it from Stamp.
	Age time.Duration
	// Change is set in place of Data when a stream has connected or ended.
	Change *Change
}

// Change says that a stream has connected from a local address or, with Err, why it has ended.
type Change struct {
	Local netip.AddrPort
	// Err names no address, so that errors that are alike count together.
	Err error
}

// Counts are a pool's totals since it was made.
type Counts struct {
	// Sent and Failed count the packets that the system accepted, and those that it refused or dropped.
	Sent, Failed uint64
	// Drops counts packets that found the receive buffer full. A socket's are counted when it next receives, or is released.
	Drops uint64
	// Refused counts the times that the target's machine said that nothing listens on the port.
	Refused uint64
	// Strays counts packets that a shared socket ignored: those from elsewhere than the target, and those for a closed endpoint.
	Strays uint64
	// Blocked counts the sends on a stream that had to wait, since the server had not taken earlier ones.
	Blocked uint64
}

// Grown returns a table of endpoints with room for one of that number.
func Grown[T any](table []T, endpoint int) []T {
	if missing := endpoint + 1 - len(table); missing > 0 {
		return append(table, make([]T, missing)...)
	}
	return table
}
