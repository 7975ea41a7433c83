// Package dial turns a target as users type it, and a dialect's connections, into the sockets that reach the server.
// The swarm and "send" share it; it is not for users.
package dial

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"iter"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/transport"
	"github.com/scrimwire/scrimwire/codec/transport/tcp"
	"github.com/scrimwire/scrimwire/codec/transport/udp"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// Target is a server as a user has named it.
type Target struct {
	Host string
	Port uint16
	// URL is what a WebSocket asks for. It has a scheme only if the user gave one.
	URL url.URL
	// TLS says that the stream is encrypted, as the scheme or else the dialect has it.
	TLS bool
	// Login is what a script has its bot show there.
	Login channel.Login `json:"-"`
}

// schemePorts holds the schemes that a target may have, with their usual ports.
var schemePorts = map[string]string{"ws": "80", "http": "80", "wss": "443", "https": "443"}

// Parse reads HOST:PORT, a host alone if the dialect has a port, or a URL. The dialect may be nil if it is not yet known.
func Parse(text string, d *codec.Dialect) (Target, error) {
	if strings.Contains(text, "://") {
		return parseURL(strings.TrimSpace(text), d)
	}
	host, digits, err := net.SplitHostPort(text)
	if err != nil && d != nil && d.Port != 0 {
		host, digits, err = net.SplitHostPort(text + ":" + strconv.Itoa(d.Port))
	}
	port, badPort := strconv.ParseUint(digits, 10, 16)
	if text == "" || err != nil || badPort != nil || port == 0 || strings.Contains(host, "/") {
		example := "127.0.0.1:9050 or [::1]:9050"
		if d != nil && d.TakesURL() {
			example = "127.0.0.1:9050, or a URL such as ws://127.0.0.1:9050/game"
		}
		return Target{}, fmt.Errorf("the target %q is not HOST:PORT, as in %s", WithoutQuery(text), example)
	}
	t := Target{Host: cmp.Or(host, "127.0.0.1"), Port: uint16(port)}
	t.URL.Host = net.JoinHostPort(t.Host, digits)
	t.TLS = d != nil && slices.ContainsFunc(d.Connections, func(c codec.Connection) bool { return c.TLS })
	return t, nil
}

func parseURL(text string, d *codec.Dialect) (Target, error) {
	u, err := url.Parse(text)
	if err == nil && u.User != nil {
		return Target{}, errors.New(`the target's URL has a user name; send an Authorization header by the dialect's "headers"`)
	}
	if err != nil || schemePorts[u.Scheme] == "" || u.Hostname() == "" {
		return Target{}, fmt.Errorf("the target %q is not HOST:PORT, nor a URL such as ws://127.0.0.1:9050/game or wss://game.example", WithoutQuery(text))
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), schemePorts[u.Scheme]), 10, 16)
	if err != nil || port == 0 {
		return Target{}, fmt.Errorf("the target's port %s is not from 1 to 65535", u.Port())
	}
	if d != nil && !d.TakesURL() {
		return Target{}, fmt.Errorf(`the target is a URL, and the dialect %q is over %s; give HOST:PORT, or a dialect with "transport: websocket" or "transport: socket.io"`,
			d.Name, d.Connections[0].Name)
	}
	u.Fragment, u.RawFragment = "", ""
	return Target{Host: u.Hostname(), Port: uint16(port), URL: *u, TLS: schemePorts[u.Scheme] == "443"}, nil
}

// WithoutQuery returns a target as a report may show it. A URL's query often holds a token.
func WithoutQuery(text string) string {
	text, _, _ = strings.Cut(text, "?")
	return text
}

// Resolve finds the target's address.
func (t *Target) Resolve(ctx context.Context) (netip.AddrPort, error) {
	addr, err := netip.ParseAddr(t.Host)
	if err != nil {
		addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", t.Host)
		if err != nil {
			return netip.AddrPort{}, fmt.Errorf("can't find the target: %w", err)
		}
		// Most game servers listen on IPv4 alone, and "localhost" has both.
		addr = addrs[max(slices.IndexFunc(addrs, func(a netip.Addr) bool { return a.Unmap().Is4() }), 0)]
	}
	addr = addr.Unmap()
	switch {
	case addr == netip.IPv4Unspecified(): // copied from a server's "listening on"
		addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case addr.IsUnspecified():
		addr = netip.IPv6Loopback()
	case addr.IsMulticast():
		return netip.AddrPort{}, fmt.Errorf("the target %s is a multicast group; aim at one server", addr)
	}
	return netip.AddrPortFrom(addr, t.Port), nil
}

// Remote returns what one of a dialect's connections talks to, when the target is at that address.
func (t *Target) Remote(addr netip.AddrPort, c *codec.Connection) transport.Remote {
	switch {
	case !c.Stream():
		return transport.Remote{Kind: transport.UDP, Addr: netip.AddrPortFrom(addr.Addr(), cmp.Or(c.Port, addr.Port()))}
	case t.TLS:
		return transport.Remote{Kind: transport.TLS, Addr: addr, Name: t.Host}
	}
	return transport.Remote{Kind: transport.TCP, Addr: addr}
}

// MaxTries is how often to open a client's sockets. With shares_port, the port that UDP gets may be taken for TCP.
const MaxTries = 8

// InOrder yields a dialect's connections in the order of their opening: datagrams first, since a stream may share their port.
func InOrder(d *codec.Dialect) iter.Seq2[int, codec.Connection] {
	if d.Connections[0].Stream() {
		return slices.Backward(d.Connections)
	}
	return slices.All(d.Connections)
}

// maxAuthoritiesBytes bounds a file of certificates. A system's whole list is about 200 kB.
const maxAuthoritiesBytes = 4 << 20

// ReadAuthorities reads a PEM file as UTF-8, and checks that it holds a certificate.
func ReadAuthorities(path string) (yamlfile.File, error) {
	file, err := yamlfile.Read(path, maxAuthoritiesBytes)
	if err != nil {
		return file, err
	}
	text, _ := file.Decode() // what is no text is no certificate either
	file.Text = append([]byte{}, text...)
	if _, err := ParseAuthorities(file.Text); err != nil {
		return file, fmt.Errorf("%s: %w", file.Name, err)
	}
	return file, nil
}

// ParseAuthorities reads the certificates of a PEM file. For no file it returns nil, which stands for the system's.
func ParseAuthorities(pem []byte) (*x509.CertPool, error) {
	if pem == nil {
		return nil, nil
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, errors.New(`it holds no certificate in PEM, which starts with "-----BEGIN CERTIFICATE-----"`)
	}
	return pool, nil
}

// NewPool returns a pool for the connections of a dialect. Its streams take the Sources too.
// TLS trusts the authorities of a PEM file, or with nil those of the system.
func NewPool(d *codec.Dialect, datagrams udp.PoolConfig, authorities []byte) (transport.Pool, error) {
	if !d.HasStream() {
		return udp.NewPool(datagrams)
	}
	trusted, err := ParseAuthorities(authorities)
	if err == nil {
		err = datagrams.Check()
	}
	if err != nil {
		return nil, err
	}
	return transport.NewMixed(func(kind transport.Kind) (transport.Pool, error) {
		if kind == transport.UDP {
			return udp.NewPool(datagrams)
		}
		reconnect := slices.ContainsFunc(d.Connections, func(c codec.Connection) bool { return c.Reconnect })
		return tcp.NewPool(kind, tcp.Config{Sources: datagrams.Sources, Authorities: trusted, Reconnect: reconnect})
	}), nil
}
