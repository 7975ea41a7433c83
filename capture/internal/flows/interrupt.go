package flows

import (
	"cmp"
	"context"
	"io"
	"time"
)

// idleAfter is the silence on a pipe after which what has been held back is shown.
const idleAfter = 300 * time.Millisecond

// interruptibleReader lets a context end a blocking read, and calls back when it has to wait for input.
// An abandoned read goes on in the background, so every read goes into a private buffer.
type interruptibleReader struct {
	ctx                  context.Context
	r                    io.Reader
	beforeWait, whenIdle func() error // optional
	buffer               [256 << 10]byte
	err                  error
}

func (r *interruptibleReader) Read(into []byte) (n int, err error) {
	r.err = cmp.Or(r.err, r.ctx.Err())
	if r.err == nil && r.beforeWait != nil {
		r.err = r.beforeWait()
	}
	if r.err == nil {
		n, r.err = r.read(into)
	}
	return n, r.err
}

func (r *interruptibleReader) read(into []byte) (int, error) {
	var n int
	done, size := make(chan error, 1), min(len(into), len(r.buffer))
	go func() {
		var err error
		n, err = r.r.Read(r.buffer[:size])
		done <- err
	}()
	for idle := time.After(idleAfter); ; {
		select {
		case err := <-done:
			return copy(into, r.buffer[:n]), err
		case <-r.ctx.Done():
			return 0, r.ctx.Err()
		case <-idle:
			if r.whenIdle != nil {
				if err := r.whenIdle(); err != nil {
					return 0, err
				}
			}
		}
	}
}

// Interruptible returns a reader whose blocking reads end with the context.
func Interruptible(ctx context.Context, r io.Reader, options Options) io.Reader {
	return &interruptibleReader{ctx: ctx, r: r, beforeWait: options.BeforeWait, whenIdle: options.WhenIdle}
}

// fileReader is Interruptible for a file. Its reads don't wait, so they need no goroutine and no second buffer.
type fileReader struct {
	ctx        context.Context
	r          io.Reader
	beforeWait func() error // optional
}

func (r fileReader) Read(into []byte) (int, error) {
	err := r.ctx.Err()
	if err == nil && r.beforeWait != nil {
		err = r.beforeWait()
	}
	if err != nil {
		return 0, err
	}
	const size = 64 << 10 // more would push the inspector's tables out of the processor's cache
	return r.r.Read(into[:min(len(into), size)])
}
