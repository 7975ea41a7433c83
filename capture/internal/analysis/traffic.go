package analysis

import (
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec"
)

// side is what one end sent of one client's traffic.
type side struct {
	Traffic
	lastSeen time.Duration
	types    []typeCount
	// typeIndex caches each message's index in types, since a search would miss the CPU's cache.
	typeIndex [32]uint8
	updates   updates
	numbers   sequence
}

type typeCount struct {
	message                  *codec.Message
	messages, resends, bytes int
	gap                      timing
	last                     time.Duration // when one was last sent, resends apart
	datagram                 int           // the number of the datagram that held it
	channels                 []int
}

func (a *Analyser) countPacket(c *client, m message) {
	a.counted = true
	s, interval := &c.sides[m.From], a.series.at(m.Elapsed-a.first)
	s.Datagrams++
	s.Bytes += m.Length
	if m.From == codec.FromClient {
		interval.add(Interval{ClientDatagrams: 1, ClientBytes: m.Length})
	} else {
		interval.add(Interval{ServerDatagrams: 1, ServerBytes: m.Length})
	}
}

func (a *Analyser) count(c *client, m message) {
	if !a.counted {
		a.countPacket(c, m)
	}
	s := &c.sides[m.From]
	if m.Record == nil {
		s.Undecodable++
		a.series.at(m.Elapsed-a.first).Undecodable++
		return
	}
	t := s.typeCount(m.Record.Template.Message)
	if m.HasChannels && !slices.Contains(t.channels, int(m.Channel)) {
		t.channels = append(t.channels, int(m.Channel))
	}
	if !m.Repeat {
		t.bytes += len(m.Text)
	}
	if m.Record.Empty {
		return
	}
	s.Messages++
	t.messages++
	if m.Resend {
		t.resends++
	} else if t.datagram != a.datagram {
		if t.datagram != 0 {
			t.gap.add(m.Elapsed - t.last)
		}
		t.last, t.datagram = m.Elapsed, a.datagram
	}
}

func (s *side) typeCount(message *codec.Message) *typeCount {
	cached := &s.typeIndex[message.Index%len(s.typeIndex)]
	if int(*cached) < len(s.types) && s.types[*cached].message == message {
		return &s.types[*cached]
	}
	for i := range s.types {
		if s.types[i].message == message {
			*cached = uint8(i)
			return &s.types[i]
		}
	}
	s.types = append(s.types, typeCount{message: message})
	return &s.types[len(s.types)-1]
}

// series keeps its length bounded by doubling its interval.
type series struct {
	width     time.Duration
	intervals []Interval
}

func (s *series) at(elapsed time.Duration) *Interval {
	s.width = max(s.width, 100*time.Millisecond)
	for elapsed/s.width >= MaxIntervals {
		merged := make([]Interval, (len(s.intervals)+1)/2)
		for i, interval := range s.intervals {
			merged[i/2].add(interval)
		}
		s.width, s.intervals = 2*s.width, merged
	}
	index := int(max(elapsed, 0) / s.width)
	for len(s.intervals) <= index {
		s.intervals = append(s.intervals, Interval{})
	}
	return &s.intervals[index]
}

func (i *Interval) add(other Interval) {
	i.ClientDatagrams += other.ClientDatagrams
	i.ClientBytes += other.ClientBytes
	i.ServerDatagrams += other.ServerDatagrams
	i.ServerBytes += other.ServerBytes
	i.Undecodable += other.Undecodable
}

// sequence measures loss from the gaps in a counter.
type sequence struct {
	session         int64
	lowest, highest int64
	window          uint64 // bit n is set if highest-n has been seen
	seen            int64  // distinct numbers
	consecutive     int64  // those that came right after the highest so far
	earlier         Loss   // of the sessions before this one
}

// sequence takes the number that a channel gives the packet or, where there is none, a client's seq field.
func (a *Analyser) sequence(c *client, m message) {
	if m.Numbered && m.Index == 0 {
		c.numbered = true
		c.sides[m.From].numbers.add(m.Session, m.Seq)
	} else if !m.Numbered && m.From == codec.FromClient && a.has(m, "seq") {
		c.sides[m.From].numbers.add(0, a.number(m, "seq"))
	}
}

func (s *sequence) add(session, number int64) {
	const restart = 1 << 15 // a leap of this size is a counter that wrapped or began again
	ahead := number - s.highest
	switch {
	case s.seen == 0 || session != s.session || ahead > restart || ahead < -restart:
		*s = sequence{session: session, lowest: number, highest: number, window: 1, earlier: s.loss()}
	case ahead > 0:
		s.highest, s.window = number, s.window<<ahead|1
		if ahead == 1 {
			s.consecutive++
		}
	case ahead <= -64 || s.window&(1<<-ahead) != 0:
		return
	default:
		s.lowest, s.window = min(s.lowest, number), s.window|1<<-ahead
	}
	s.seen++
}

// loss leaves out a counter that seldom rises by one, since that is a clock.
func (s *sequence) loss() Loss {
	if s.seen < 2 || s.session == 0 && s.consecutive*4 < s.seen {
		return s.earlier
	}
	expected := s.highest - s.lowest + 1
	return Loss{Expected: s.earlier.Expected + expected, Lost: s.earlier.Lost + expected - s.seen}
}
