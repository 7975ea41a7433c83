// Package tcp is a pool of many client connections, plain or with TLS. No call waits for the network.
//
// On Linux plain connections share one epoll, and one that is idle holds no buffer. TLS, other systems, and Linux
// under the build tag "portable" take a goroutine a connection. The package is not for users.
package tcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"syscall"

	"github.com/scrimwire/scrimwire/codec/transport"
	"github.com/scrimwire/scrimwire/codec/transport/internal/socket"
)

const (
	// MaxQueued is the most bytes of one connection that wait for the server to read. More end the connection.
	MaxQueued = 2 << 20
	// maxQueuedInPool is the same for all of a pool's connections together.
	maxQueuedInPool = 128 << 20
)

// Why a connection ends.
var (
	ErrRefused   = errors.New("the connection was refused")
	ErrClosed    = errors.New("the server closed the connection")
	ErrReset     = errors.New("the server reset the connection")
	ErrNotRead   = errors.New("the server does not read what is sent, and the send queue is full")
	errNotTLS    = errors.New(`the server does not speak TLS; use ws:// in place of wss://, or drop "tls" from the dialect`)
	errUntrusted = errors.New("the server's certificate is signed by an unknown authority; give that authority with --ca")
)

// Config describes a pool.
type Config struct {
	// Sources are local addresses that the connections take in turn. With none, the system picks.
	Sources []netip.Addr
	// Authorities holds the certificates that TLS trusts; nil means the system's.
	Authorities *x509.CertPool
	// Reconnect gives each send a new connection, which lasts until the next send or until the server closes it.
	Reconnect bool
}

// sources hands out local addresses in turn.
type sources struct {
	addrs []netip.Addr
	taken int
}

// next returns the zero address if the system is to pick.
func (s *sources) next() netip.Addr {
	if len(s.addrs) == 0 {
		return netip.Addr{}
	}
	s.taken++
	return s.addrs[(s.taken-1)%len(s.addrs)].Unmap()
}

// NewPool returns a pool for endpoints of one kind, which is [transport.TCP] or [transport.TLS].
func NewPool(kind transport.Kind, cfg Config) (transport.Pool, error) {
	newPool := newPlain
	if kind == transport.TLS {
		newPool = newDialed
	}
	pool, err := newPool(cfg)
	if err == nil && cfg.Reconnect {
		pool = &reconnecting{Pool: pool}
	}
	return pool, err
}

// Dial makes one ordinary connection, whose calls wait. With the zero source, the system picks one.
func Dial(ctx context.Context, source netip.Addr, to transport.Remote, authorities *x509.CertPool) (net.Conn, error) {
	stream, _, err := dialStamped(ctx, source, to, authorities)
	return stream, err
}

// dialStamped also returns the plain connection, which is the stream or lies under it.
func dialStamped(ctx context.Context, source netip.Addr, to transport.Remote, authorities *x509.CertPool) (net.Conn, *stampedConn, error) {
	dialer := net.Dialer{KeepAlive: -1, Control: tuneDialed} // the net package turns TCP_NODELAY on
	made, err := dialer.DialTCP(ctx, "tcp", cmp.Or(to.From, netip.AddrPortFrom(source, 0)), to.Addr)
	if err != nil {
		return nil, nil, explainConnect(err, source.IsValid())
	}
	plain := newStampedConn(made)
	if to.Kind != transport.TLS {
		return plain, plain, nil
	}
	secure := tls.Client(plain, &tls.Config{ServerName: to.Name, RootCAs: authorities, MinVersion: tls.VersionTLS12})
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = plain.Close()
		return nil, nil, Explain(err)
	}
	return secure, plain, nil
}

// Explain returns why a connection has ended, in plain words and with no address.
func Explain(err error) error {
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case socket.Is(err, syscall.ECONNREFUSED, socket.WSAECONNREFUSED):
		return ErrRefused
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), socket.Is(err, syscall.EPIPE):
		return ErrClosed
	case socket.Is(err, syscall.ECONNRESET, socket.WSAECONNRESET, socket.WSAECONNABORTED):
		return ErrReset
	case untrusted:
		return errUntrusted
	case notTLS:
		return errNotTLS
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("the connection failed: %w", err)
}

// explainConnect is Explain for a connection that was never made, which may be this machine's fault.
func explainConnect(err error, hasSources bool) error {
	if explained := socket.ExplainOpen(err, hasSources); errors.Is(explained, transport.ErrExhausted) {
		return explained
	}
	return Explain(err)
}
