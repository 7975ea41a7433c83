package flows

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/container"
	"github.com/scrimwire/scrimwire/capture/internal/packet"
)

const (
	// A frame that is up to maxLate older than one before it is put right in memory, within maxSorted bytes.
	// One that is older still starts a new part, of which a file has up to maxParts.
	maxLate   = time.Second
	maxSorted = 32 << 20
	maxParts  = 32
	// sampleFrames is how many frames show whether a capture has everything twice.
	sampleFrames = 512
)

// timeline gives the frames of all inputs in time order. It reads each file once to find its parts, which are the
// stretches in which time runs forward, and then merges those. So its memory does not grow with the files.
type timeline struct {
	ctx     context.Context
	options Options
	files   []*file
	pipe    *container.Reader // in place of files
	sample  packet.Decoder    // has seen the first frames

	parts  queue[*part] // by the time of their next frames
	last   *part        // whose frame was given out
	late   time.Duration
	sorted sorter
	frame  container.Frame
	given  int
	damage error
}

type file struct {
	File
	data    *io.SectionReader
	copy    *os.File // of a pipe
	dropped uint64
}

type part struct {
	file        *file
	input       uint32
	first, last int // frame numbers in the file
	reader      *container.Reader
	frame       container.Frame // its next; until the part is opened, only the time is set
}

func newTimeline(ctx context.Context, inputs []Input, options Options) (*timeline, error) {
	t := &timeline{ctx: ctx, options: options, sample: packet.Decoder{AsSent: true}}
	t.parts.before = func(a, b *part) bool { return older(&a.frame, &b.frame) }
	t.sorted.late.before = older
	if len(inputs) == 1 && seekable(inputs[0].Reader) == nil {
		var err error
		t.pipe, err = container.NewReader(Interruptible(ctx, inputs[0].Reader, options))
		return t, err
	}
	for number, i := 1, 0; i < len(inputs); i++ {
		f := &file{File: File{Name: inputs[i].Name, FirstFrame: number}, data: seekable(inputs[i].Reader)}
		t.files = append(t.files, f)
		named := func(err error) error {
			if err == nil || len(inputs) == 1 {
				return err
			}
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		reader, err := t.openFirst(f, inputs[i].Reader)
		if err != nil {
			t.close()
			return nil, named(err)
		}
		t.damage = errors.Join(t.damage, named(t.survey(f, uint32(i), reader)))
		number += f.Frames
	}
	return t, nil
}

func older(a, b *container.Frame) bool {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Number, b.Number)) < 0
}

// seekable returns the rest of a file, or nil for a pipe.
func seekable(r io.Reader) *io.SectionReader {
	f, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	if onDisk, ok := r.(interface{ Stat() (os.FileInfo, error) }); ok {
		if info, err := onDisk.Stat(); err != nil || !info.Mode().IsRegular() {
			return nil
		}
	}
	start, startErr := f.Seek(0, io.SeekCurrent)
	end, endErr := f.Seek(0, io.SeekEnd)
	if _, err := f.Seek(start, io.SeekStart); cmp.Or(startErr, endErr, err) != nil {
		return nil
	}
	return io.NewSectionReader(f, start, end-start)
}

// openFirst opens a file, after copying it to disk if it is a pipe.
func (t *timeline) openFirst(f *file, r io.Reader) (reader *container.Reader, err error) {
	if f.data == nil {
		if f.copy, err = os.CreateTemp("", "scrimwire-*.pcap"); err != nil {
			return nil, err
		}
		size, err := io.Copy(f.copy, Interruptible(t.ctx, r, Options{}))
		if err != nil {
			return nil, err
		}
		f.data = io.NewSectionReader(f.copy, 0, size)
	}
	return t.open(f)
}

func (t *timeline) open(f *file) (*container.Reader, error) {
	return container.NewReader(fileReader{t.ctx, io.NewSectionReader(f.data, 0, f.data.Size()), t.options.BeforeWait})
}

// survey finds a file's parts, and returns its damage.
func (t *timeline) survey(f *file, input uint32, reader *container.Reader) error {
	var parts []*part
	var frame container.Frame
	var newest time.Time
	var err error
	for err = reader.Next(&frame); err == nil; err = reader.Next(&frame) {
		if input == 0 && frame.Number <= sampleFrames {
			t.sample.Decode(&frame, new(packet.Datagram))
		}
		switch late := newest.Sub(frame.Time); {
		case len(parts) == 0 || late > maxLate && len(parts) < maxParts && hasTime(&frame):
			start := container.Frame{Number: f.FirstFrame + frame.Number - 1, Time: frame.Time}
			parts = append(parts, &part{file: f, input: input, first: frame.Number, frame: start})
			newest = frame.Time
		case late <= 0:
			newest = frame.Time
		case hasTime(&frame):
			t.late = max(t.late, late)
		}
		parts[len(parts)-1].last = frame.Number
	}
	for _, p := range parts {
		heap.Push(&t.parts, p)
	}
	f.Frames, f.dropped = reader.Frames(), reader.Dropped()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func hasTime(f *container.Frame) bool { return f.Time.Unix() != 0 }

// next returns a frame that is valid until the following call.
func (t *timeline) next() (*container.Frame, error) {
	if t.pipe != nil {
		return &t.frame, t.pipe.Next(&t.frame)
	}
	if t.late == 0 {
		return t.merged()
	}
	for !t.sorted.isReady(t.late) {
		frame, end := t.merged()
		if frame == nil && t.sorted.oldest() == nil {
			return nil, end
		} else if frame == nil { // merged gives its error again, once the held frames are out
			break
		}
		t.sorted.add(frame)
	}
	return t.sorted.take(), nil
}

// merged returns the oldest of the parts' next frames.
func (t *timeline) merged() (*container.Frame, error) {
	for len(t.parts.items) > 0 {
		p := t.parts.items[0]
		if p.reader != nil && p != t.last {
			t.last = p
			t.given++
			return &p.frame, nil
		}
		t.last = nil
		switch err := t.advance(p); {
		case err == nil:
			heap.Fix(&t.parts, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&t.parts)
		default:
			t.parts.items, t.damage = nil, err
		}
	}
	return nil, cmp.Or(t.damage, io.EOF)
}

// advance reads a part's next frame. A part is opened only when its time has come.
func (t *timeline) advance(p *part) (err error) {
	if p.reader == nil {
		if p.reader, err = t.open(p.file); err != nil {
			return err
		}
	}
	for p.reader.Frames() < p.last {
		if err := p.reader.Next(&p.frame); err != nil {
			return err
		}
		if p.frame.Number >= p.first {
			p.frame.Number, p.frame.Input = p.frame.Number+p.file.FirstFrame-1, p.input
			return nil
		}
	}
	p.reader = nil
	return io.EOF
}

func (t *timeline) account(s *Summary) {
	if t.pipe != nil {
		s.Frames, s.Dropped = t.pipe.Frames(), t.pipe.Dropped()
	}
	for _, f := range t.files {
		s.Frames, s.Dropped = s.Frames+f.Frames, s.Dropped+f.dropped
		if len(t.files) > 1 {
			s.Files = append(s.Files, f.File)
		}
	}
	if len(t.parts.items) > 0 || errors.Is(t.damage, context.Canceled) {
		s.Frames = t.given
	}
}

func (t *timeline) close() {
	for _, f := range t.files {
		if f.copy != nil {
			_ = f.copy.Close() // it was only read since it was written
			_ = os.Remove(f.copy.Name())
		}
	}
}

// queue is a heap whose first item is the one before all others.
type queue[T any] struct {
	items  []T
	before func(a, b T) bool
}

func (q *queue[T]) Len() int           { return len(q.items) }
func (q *queue[T]) Less(i, j int) bool { return q.before(q.items[i], q.items[j]) }
func (q *queue[T]) Swap(i, j int)      { q.items[i], q.items[j] = q.items[j], q.items[i] }
func (q *queue[T]) Push(item any)      { q.items = append(q.items, item.(T)) }

func (q *queue[T]) Pop() any {
	last := q.items[len(q.items)-1]
	q.items = slices.Delete(q.items, len(q.items)-1, len(q.items))
	return last
}
