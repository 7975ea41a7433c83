package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/captureview"
	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/term"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/codec/transport/tcp"
)

const (
	forever = 1000 * 24 * time.Hour
	// wsaConnReset is how Windows reports a closed port.
	wsaConnReset = syscall.Errno(10054)
)

// listen shows replies and runs the session, until done, the time limit, or a line, which it returns.
// When the lines end it returns io.EOF.
func (s *console) listen(ctx context.Context, lines <-chan string, limit time.Duration, done func() bool) (string, error) {
	timeout, ticks := time.After(limit), time.Tick(tickInterval)
	for done == nil || !done() {
		var err error
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-timeout:
			return "", nil
		case line, open := <-lines:
			if !open {
				return "", io.EOF
			}
			return line, nil
		case <-ticks:
			s.session.Now = time.Since(s.start)
			s.session.BeginTick()
			s.periodic = true
			s.session.EndTick()
			s.periodic = false
		case got := <-s.arrivals:
			err = s.receive(got)
		}
		err, s.sendErr = s.explain(cmp.Or(err, s.sendErr)), nil
		if err != nil && (lines == nil || s.tolerate(err) != nil) {
			return "", err
		}
		if err := s.session.Conn.Err; err != nil {
			return "", fmt.Errorf("%s: %w", s.server(), err)
		}
	}
	return "", nil
}

// send sends a message, in wire bytes.
func (s *console) send(message string) (err error) {
	now := time.Since(s.start)
	s.session.Conn.SendBytes(now, []byte(message), s.routeOf([]byte(message)))
	s.session.Conn.Flush(now)
	err, s.sendErr = s.sendErr, nil
	return s.explain(err)
}

// routeOf returns how the dialect has some bytes travel: as their first message does, or else in the usual way.
func (s *console) routeOf(payload []byte) channel.Route {
	scanner := s.composer.scanner
	if scanner.Reset(payload); scanner.Next() && scanner.Record() != nil {
		return scanner.Record().Template.Message.Route
	}
	return channel.Route{Binary: !utf8.Valid(payload)} // a text frame could not hold it
}

// Write implements [conn.Transport].
func (s *console) Write(via uint8, port uint16, data []byte) {
	if s.isStream(via) {
		s.writeStream(s.sockets[via], data)
		return
	}
	_, err := towards(s.sockets[via], int(port)).Write(data)
	s.sendErr = cmp.Or(s.sendErr, err)
}

func (s *console) showSent(message []byte) {
	sent := s.composer.scanner
	for sent.Reset(message); sent.Next(); {
		kind := undecoded
		if r := sent.Record(); r != nil {
			kind = r.Template.Message.Name
		}
		if kind == "PING" {
			s.pinged = s.periodic
		}
		if !s.periodic || s.All {
			s.filter.expect(kind)
			s.print(s.Style.Cyan(">"), sent.Record(), sent.Text(), sent.Err())
		}
	}
}

func (s *console) receive(got arrival) error {
	if got.err == nil || len(got.data) > 0 {
		s.session.Now = time.Since(s.start)
		s.session.Conn.Receive(s.session.Now, got.via, got.data, s)
		s.session.Conn.Flush(s.session.Now)
	}
	if got.err != nil && s.isStream(got.via) {
		s.streamEnded = true
		s.session.Conn.StreamChanged(tcp.Explain(got.err))
		return nil
	}
	return got.err
}

func (s *console) server() net.Addr { return s.sockets[0].RemoteAddr() }

// Message implements [conn.Handler].
func (s *console) Message(m *conn.Message) bool {
	s.received++
	s.composer.learn(m.Record)
	routine := s.pinged && m.Type == proto.MsgPing
	s.pinged = s.pinged && !routine
	if s.All || !routine && s.filter.passes(classify(m.Record, s.composer.known["uid"]), s.session.Now) {
		s.print(s.Style.Magenta("<"), m.Record, m.Bytes, nil)
	}
	s.session.Take(m)
	return true
}

// Undecodable implements [conn.Handler].
func (s *console) Undecodable(_ []byte, err error) {
	s.received++
	if s.All || s.filter.passes(reply{kind: undecoded, text: err.Error(), rateLimit: othersLimit}, s.session.Now) {
		s.print(s.Style.Magenta("<"), nil, nil, err)
	}
}

// A console has no player, and so nothing to say or do in the rest of [conn.Handler] and [session.Owner].

func (*console) Skim(*conn.Snapshot) bool { return false }
func (*console) Describe(*proto.Message)  {}
func (*console) Answered(*proto.Message)  {}
func (*console) Joined()                  {}
func (*console) Replied(time.Duration)    {}

// print shows a message decoded, and then as it was on the wire if that fits. With no record it shows err.
func (s *console) print(arrow string, r *codec.Record, text []byte, err error) {
	line := s.Style.Dim(fmt.Sprintf("%7.3f ", time.Since(s.start).Seconds())) + arrow + " "
	if r == nil {
		fmt.Fprintln(s.Out, line+s.Style.Yellow(term.Safe(err.Error())))
		return
	}
	line += s.Style.Bold(term.Safe(r.Template.Message.Name)) + string(captureview.AppendFields(nil, s.Dialect, r, s.Style))
	shown := term.Safe(text)
	if r.Template.Message.InHex() {
		shown = fmt.Sprintf("% x", text)
	}
	whole := line + s.Style.Dim("  ["+shown+"]")
	if (r.Empty || !r.Template.Repeats()) && (s.Width == 0 || term.Width(whole) <= s.Width) {
		line = whole
	}
	fmt.Fprintln(s.Out, line)
}

func (s *console) explain(err error) error {
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, wsaConnReset) {
		return fmt.Errorf("nothing is listening on %s", s.server())
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%s: %w", s.server(), failed.Err)
	}
	return err
}
