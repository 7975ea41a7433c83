package console

import (
	"io"
	"net"
	"time"
)

// reconnecting makes a new connection for each write after the first. To its reader they look like one stream,
// which ends only when a connection can't be made.
type reconnecting struct {
	net.Conn // the present one
	dial     func() (net.Conn, error)
	used     bool
	// What the connections read goes through this pipe.
	in  *io.PipeReader
	out *io.PipeWriter
}

func newReconnecting(dial func() (net.Conn, error)) (net.Conn, error) {
	r := &reconnecting{dial: dial}
	r.in, r.out = io.Pipe()
	if err := r.connect(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *reconnecting) connect() error {
	next, err := r.dial()
	if err == nil {
		r.Conn = next
		go func() { _, _ = io.Copy(r.out, next) }() // the server may end it
	}
	return err
}

func (r *reconnecting) Read(buffer []byte) (int, error) { return r.in.Read(buffer) }

func (r *reconnecting) Write(message []byte) (int, error) {
	if r.used {
		_ = r.Conn.Close()
		if err := r.connect(); err != nil {
			r.out.CloseWithError(err)
			return 0, err
		}
		_ = r.SetWriteDeadline(time.Now().Add(writeTime))
	}
	r.used = true
	return r.Conn.Write(message)
}

func (r *reconnecting) Close() error {
	_ = r.out.Close()
	return r.Conn.Close()
}
