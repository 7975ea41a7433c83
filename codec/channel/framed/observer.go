package framed

import (
	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/stream"
)

// NewObserver implements [channel.Kind].
func (k Kind) NewObserver(client, server channel.Format) channel.Observer {
	sides := [2]side{{rules: k.rules(client), reader: reader{bare: k.BareClient}}, {rules: k.rules(server), reader: reader{bare: k.BareServer}}}
	return &observer{sides: sides, pool: stream.Pool{Keep: stream.ObserverKeep}}
}

type observer struct {
	sides    [2]side // the client's, and the server's
	pool     stream.Pool
	payloads []channel.Observed
}

type side struct {
	rules  rules
	reader reader
	finder *stream.Finder // nil while it is known where the next message starts
}

func (s *side) lose() { s.reader, s.finder = reader{}, new(stream.Finder) }

func (o *observer) Read(fromServer bool, data []byte) ([]channel.Observed, error) {
	s := &o.sides[0]
	if fromServer {
		s = &o.sides[1]
	}
	if len(data) == 0 {
		s.lose()
		return nil, nil
	}
	var skipped error
	if s.finder != nil {
		data, skipped = s.finder.Find(data, s.rules.measure)
		if data == nil {
			return nil, skipped
		}
		s.finder = nil
	}
	o.pool.Reclaim()
	o.payloads = o.payloads[:0]
	for {
		message, rest, err := s.reader.next(0, &s.rules, &o.pool, data)
		if err != nil {
			s.lose()
			return o.payloads, err
		}
		if message == nil {
			return o.payloads, skipped
		}
		o.payloads = append(o.payloads, channel.Observed{Payload: channel.Payload{Data: message}})
		data = rest
	}
}
