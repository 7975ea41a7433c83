package console

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/dial"
	"github.com/scrimwire/scrimwire/codec/transport"
	"github.com/scrimwire/scrimwire/codec/transport/tcp"
)

// Dial opens a socket for each of a dialect's connections. TLS trusts the authorities of a PEM file, or with nil the system's.
func Dial(ctx context.Context, target *dial.Target, d *codec.Dialect, authorities []byte) (sockets []net.Conn, err error) {
	addr, err := target.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	for range dial.MaxTries {
		if sockets, err = openAll(ctx, target, addr, d, authorities); !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return sockets, err
}

func openAll(ctx context.Context, target *dial.Target, addr netip.AddrPort, d *codec.Dialect, authorities []byte) (sockets []net.Conn, err error) {
	sockets = make([]net.Conn, len(d.Connections))
	var own netip.AddrPort // of the socket for datagrams, which is opened first
	for via, c := range dial.InOrder(d) {
		remote := target.Remote(addr, &c)
		if c.SharesPort {
			remote.From = own
		}
		if sockets[via], err = open(ctx, remote, d, &c, authorities); err != nil {
			closeAll(sockets)
			return nil, err
		}
		own, _ = netip.ParseAddrPort(sockets[via].LocalAddr().String())
	}
	return sockets, nil
}

func open(ctx context.Context, remote transport.Remote, d *codec.Dialect, c *codec.Connection, authorities []byte) (net.Conn, error) {
	switch {
	case !c.Stream():
		return dialUDP(net.UDPAddrFromAddrPort(remote.Addr), d)
	case c.Reconnect:
		return newReconnecting(func() (net.Conn, error) { return dialStream(ctx, remote, authorities) })
	}
	return dialStream(ctx, remote, authorities)
}

func closeAll(sockets []net.Conn) {
	for _, socket := range sockets {
		if socket != nil {
			_ = socket.Close()
		}
	}
}

func dialStream(ctx context.Context, remote transport.Remote, authorities []byte) (net.Conn, error) {
	trusted, err := dial.ParseAuthorities(authorities)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, conn.ConnectTime)
	defer cancel()
	socket, err := tcp.Dial(limited, netip.Addr{}, remote, trusted)
	switch {
	case err == nil:
		return socket, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, tcp.ErrRefused):
		return nil, fmt.Errorf("nothing is listening on %s", remote.Addr)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		err = conn.ErrNotConnected
	}
	return nil, fmt.Errorf("%s: %w", remote.Addr, err)
}

// dialUDP opens a socket that talks to a server on the ports that its dialect uses.
func dialUDP(server *net.UDPAddr, d *codec.Dialect) (net.Conn, error) {
	conn, err := net.DialUDP("udp", nil, server)
	if err != nil {
		return nil, err
	}
	if !d.AnyPort {
		return conn, nil
	}
	// Dialling has found both ends' addresses.
	local, _ := conn.LocalAddr().(*net.UDPAddr)
	server, _ = conn.RemoteAddr().(*net.UDPAddr)
	_ = conn.Close()
	conn, err = net.ListenUDP("udp", &net.UDPAddr{IP: local.IP, Zone: local.Zone})
	if err != nil {
		return nil, err
	}
	return &anyPortConn{conn, server}, nil
}

// anyPortConn hears every port of one machine.
type anyPortConn struct {
	*net.UDPConn
	server *net.UDPAddr
}

func (c *anyPortConn) RemoteAddr() net.Addr { return c.server }

func (c *anyPortConn) Write(datagram []byte) (int, error) { return c.WriteToUDP(datagram, c.server) }

func (c *anyPortConn) Read(buffer []byte) (int, error) {
	for {
		if n, from, err := c.ReadFromUDP(buffer); err != nil || from.IP.Equal(c.server.IP) {
			return n, err
		}
	}
}

// towards returns conn as it writes to another port of its server. For port 0 that is conn itself.
func towards(conn net.Conn, port int) net.Conn {
	c, ok := conn.(*anyPortConn)
	if !ok || port == 0 {
		return conn
	}
	return &anyPortConn{c.UDPConn, &net.UDPAddr{IP: c.server.IP, Zone: c.server.Zone, Port: port}}
}
