package link

import (
	"slices"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/prefetch"
)

// maxGaps bounds the missing ranges that are remembered of one direction.
const maxGaps = 16

// NewObserver implements [channel.Kind].
func (Kind) NewObserver(client, server channel.Format) channel.Observer {
	o := &observer{sides: [2]side{{headers: *NewHeaders(client)}, {headers: *NewHeaders(server)}}}
	o.payloads = o.usual[:]
	return o
}

// observer follows the numbers of reliable messages, to tell a resend from news.
type observer struct {
	sides    [2]side // the client's, and the server's
	payloads []channel.Observed
	usual    [2]channel.Observed // room for a header and the rest, beside the other state
}

// side is one direction of a connection.
type side struct {
	headers Headers
	token   int64
	highest int64
	gaps    [][2]int64 // ranges below highest that the capture has not shown, both ends included
}

// Read returns the header, each reliable message, and the rest, as a payload each.
// A datagram with no header is one payload, since a server may have plain clients too.
func (o *observer) Read(fromServer bool, datagram []byte) ([]channel.Observed, error) {
	prefetch.Value(o)
	s := &o.sides[0]
	if fromServer {
		s = &o.sides[1]
	}
	header, rest, ok, _ := s.headers.Read(datagram) // the format will say what is wrong with it
	o.payloads = append(o.payloads[:0], channel.Observed{Payload: channel.Payload{Data: datagram}})
	if !ok {
		return o.payloads, nil
	}
	o.payloads[0].Payload = channel.Payload{Data: datagram[:len(datagram)-len(rest)], Seq: header.Seq}
	o.payloads[0].Session = header.Token
	if header.Count > 0 && header.Token != s.token {
		s.token, s.highest, s.gaps = header.Token, header.First-1, nil // what came before the capture began is no gap
	}
	for i := int64(0); len(rest) > 0; i++ {
		next := channel.Observed{Payload: channel.Payload{Data: rest, Seq: header.Seq}, Session: header.Token}
		if i < header.Count {
			size, _ := s.headers.format.Cut(rest)
			inTurn := header.First+i > s.highest
			next.Data, next.Reliable, next.Resent = rest[:size], true, !s.add(header.First+i)
			next.Unordered = !inTurn || len(s.gaps) > 0
		}
		o.payloads, rest = append(o.payloads, next), rest[len(next.Data):]
	}
	return o.payloads, nil
}

// add reports whether a number is new.
func (s *side) add(number int64) bool {
	if number > s.highest {
		s.addGap(s.highest+1, number-1)
		s.highest = number
		return true
	}
	for i, gap := range s.gaps {
		if gap[0] <= number && number <= gap[1] {
			s.gaps = slices.Delete(s.gaps, i, i+1)
			s.addGap(gap[0], number-1)
			s.addGap(number+1, gap[1])
			return true
		}
	}
	return false
}

func (s *side) addGap(low, high int64) {
	if low <= high && len(s.gaps) < maxGaps {
		s.gaps = append(s.gaps, [2]int64{low, high})
	}
}
