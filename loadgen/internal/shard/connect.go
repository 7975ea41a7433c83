package shard

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/scrimwire/scrimwire/codec/dial"
	"github.com/scrimwire/scrimwire/codec/transport"
	"github.com/scrimwire/scrimwire/codec/transport/tcp"
	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
)

// connection is a bot's way to the server, as the wire sees it. A bot's connections have endpoints in a row.
type connection struct {
	bot           *bot
	endpoint      int
	local, remote netip.AddrPort
	stream        bool
	// recorded says that the tap has been told of the stream's start, and not yet of its end.
	recorded bool
	// lastIn and lastOut are when a stream's latest delayed bytes are due. No later ones overtake them.
	lastIn, lastOut time.Duration
}

// open connects a bot to the job's target. A failure is the machine's, and ends the run.
func (s *Shard) open(b *bot) bool {
	err := b.openLinks(s.due, &s.job.Target, s.job.Pool.Target)
	if err != nil {
		s.failToOpen(b, err)
	}
	return err == nil
}

func (s *Shard) failToOpen(b *bot, err error) {
	s.err = fmt.Errorf("can't open a socket to %s for bot %d: %w", s.job.Pool.Target, s.share.Index(b.nth), err)
}

// connect opens a bot's connections to a target at that address, in place of any that it has. The caller has checked
// that the address is allowed. The connect is timed from due, and has succeeded once the Conn is Ready.
// An error ends the connection, or the run if it is the machine's.
func (b *bot) connect(due time.Duration, target *dial.Target, addr netip.AddrPort) error {
	s, conn := b.shard, &b.player.Session.Conn
	if b.connections != nil {
		conn.Close(due)
		b.closeLinks()
		// A bot that has left takes the old connections, and reads what is still under way on them.
		leaver := &bot{shard: s, stage: lingering, leaveAt: s.now, endpoint: b.endpoint, connections: b.connections}
		for i := range leaver.connections {
			leaver.connections[i].bot, s.byEndpoint[leaver.endpoint+i] = leaver, leaver
		}
		b.connections = nil
		b.wheel.add(leaver, phaseOf(b.endpoint))
		s.living++
	}
	conn.Redial(due, &target.URL, target.Login)
	err := b.openLinks(due, target, addr)
	if errors.Is(err, transport.ErrExhausted) {
		s.failToOpen(b, err)
	} else if err != nil {
		conn.StreamChanged(err)
	}
	return err
}

func (b *bot) openLinks(due time.Duration, target *dial.Target, addr netip.AddrPort) error {
	s, session := b.shard, &b.player.Session
	connections := s.job.Dialect.Connections
	if len(s.free) == 0 {
		s.free, s.byEndpoint = append(s.free, len(s.byEndpoint)), append(s.byEndpoint, make([]*bot, len(connections))...)
	}
	b.endpoint, s.free = s.free[len(s.free)-1], s.free[:len(s.free)-1]
	b.connections = make([]connection, len(connections))
	own, err := b.openSockets(target, addr)
	for try := 1; try < dial.MaxTries && errors.Is(err, syscall.EADDRINUSE); try++ {
		own, err = b.openSockets(target, addr)
	}
	if err != nil {
		b.releaseLinks()
		return err
	}
	if own.IsValid() {
		session.SetAddress(own)
	}
	session.Conn.AwaitStream(due)
	b.opening, b.readyAt = !session.Conn.Ready(), due
	b.noteHandshake()
	return nil
}

// openSockets opens the socket for datagrams first, and returns its address or else the stream's.
func (b *bot) openSockets(target *dial.Target, addr netip.AddrPort) (own netip.AddrPort, err error) {
	s, connections := b.shard, b.shard.job.Dialect.Connections
	for via := range dial.InOrder(s.job.Dialect) {
		remote := target.Remote(addr, &connections[via])
		if connections[via].SharesPort {
			remote.From = own
		}
		local, err := s.wire.network.Open(b.endpoint+via, remote)
		if err != nil {
			return own, err
		}
		c := &b.connections[via]
		*c = connection{bot: b, endpoint: b.endpoint + via, local: local, remote: remote.Addr, stream: connections[via].Stream()}
		// Over a slow network, connecting takes a round trip.
		c.lastIn = s.now + 2*s.job.Faults.Delay
		s.byEndpoint[c.endpoint], own = b, cmp.Or(own, local)
	}
	return own, nil
}

// changed takes the news that a bot's stream has connected or ended.
func (b *bot) changed(at time.Duration, change *transport.Change) {
	if b.stage == lingering || b.stale {
		return
	}
	session := &b.player.Session
	if errors.Is(change.Err, tcp.ErrClosed) && session.IsDoneWithStream() {
		return
	}
	if change.Err == nil && !slices.ContainsFunc(b.connections, func(c connection) bool { return !c.stream }) { // datagrams have their own
		session.SetAddress(change.Local)
	}
	session.Now, b.shard.arrivedAt = b.shard.now, at
	session.Conn.StreamChanged(change.Err)
	session.CheckConn()
	b.noteReady()
	b.checkState()
}

// noteReady times the connect, if it has just finished.
func (b *bot) noteReady() {
	if s := b.shard; b.opening && b.player.Session.Conn.Ready() {
		s.recorder.Time(measure.Connect, b.Elapsed(b.readyAt), 1)
		b.opening, b.readyAt = false, s.now
	}
}

// closeLinks tells the server that a bot will send no more on its streams. They are still read, since
// to close one with unread bytes would reset it.
func (b *bot) closeLinks() {
	for i := range b.connections {
		if c := &b.connections[i]; c.stream {
			b.shard.wire.closeWrite(c)
		}
	}
}

func (b *bot) releaseLinks() {
	s := b.shard
	for i := range b.connections {
		s.wire.recordEnd(&b.connections[i])
		s.wire.network.Release(b.endpoint + i)
		s.byEndpoint[b.endpoint+i] = nil
	}
	if b.connections != nil {
		s.free, b.connections = append(s.free, b.endpoint), nil
	}
}
