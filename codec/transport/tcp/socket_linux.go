//go:build !portable

package tcp

import (
	"net"
	"net/netip"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/scrimwire/scrimwire/codec/transport/internal/socket"
)

// maxUnsent is about the most bytes that the kernel holds unsent. Left alone it takes megabytes,
// which would hide for a long time that a server has stopped reading.
const maxUnsent = 64 << 10

// tune sets the options of a new socket. A kernel that lacks one only does without it.
func tune(fd int) {
	socket.AskForStamps(fd)
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent)
	// A socket with a source address then picks its port on connecting, from all that are free for that server.
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1)
}

func tuneDialed(_, _ string, raw syscall.RawConn) error {
	return raw.Control(func(fd uintptr) { tune(int(fd)) })
}

func newSocket(to netip.AddrPort) (int, error) {
	family := unix.AF_INET
	if to.Addr().Is6() {
		family = unix.AF_INET6
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		tune(fd)
	}
	return fd, err
}

// startConnect returns nil if the connection is made or under way.
func startConnect(fd int, from, to netip.AddrPort) error {
	if from.IsValid() {
		if err := unix.Bind(fd, sockaddr(from)); err != nil {
			return err
		}
	}
	if err := unix.Connect(fd, sockaddr(to)); err != unix.EINPROGRESS {
		return err
	}
	return nil
}

func sockaddr(a netip.AddrPort) unix.Sockaddr {
	if a.Addr().Is4() {
		return &unix.SockaddrInet4{Port: int(a.Port()), Addr: a.Addr().As4()}
	}
	zone, err := strconv.Atoi(a.Addr().Zone())
	if err != nil && a.Addr().Zone() != "" {
		if device, err := net.InterfaceByName(a.Addr().Zone()); err == nil {
			zone = device.Index
		}
	}
	return &unix.SockaddrInet6{Port: int(a.Port()), Addr: a.Addr().As16(), ZoneId: uint32(zone)}
}

func localAddr(fd int) netip.AddrPort {
	switch name, _ := unix.Getsockname(fd); a := name.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr), uint16(a.Port))
	}
	return netip.AddrPort{}
}

// takeEvents returns the events that an epoll has now.
func takeEvents(epoll int, events []unix.EpollEvent) []unix.EpollEvent {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(epoll), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return nil
	}
	return events[:n]
}
