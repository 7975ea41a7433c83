package socketio

import (
	"cmp"
	"fmt"

	"github.com/scrimwire/scrimwire/codec/channel"
)

// NewObserver implements [channel.Kind].
func (k Kind) NewObserver(client, server channel.Format) channel.Observer {
	carrier := k.WebSocket.NewObserver(client, server)
	if k.Legacy {
		carrier = &legacyObserver{carrier: carrier}
	}
	return &observer{kind: k, carrier: carrier, names: names{}}
}

// observer reads every version from 1 on, since they spell events alike.
type observer struct {
	kind     Kind
	engineID string
	carrier  channel.Observer
	names    names
	awaited  [2]awaited // the client's events, and the server's
	answers  []byte
	payloads []channel.Observed
}

func (o *observer) Read(fromServer bool, data []byte) ([]channel.Observed, error) {
	own, other := &o.awaited[0], &o.awaited[1]
	if fromServer {
		own, other = other, own
	}
	o.payloads, o.answers = o.payloads[:0], o.answers[:0]
	messages, unread := o.carrier.Read(fromServer, data)
	for _, message := range messages {
		if message.Binary {
			continue
		}
		p, err := parse(message.Data)
		switch {
		case p.engine == engineOpen:
			o.engineID = p.sessionID()
		case p.kind == typeConnect && fromServer && o.kind.ConnectEvent && string(p.namespace) == o.kind.Namespace:
			o.payloads = append(o.payloads, channel.Observed{Payload: channel.Payload{Data: o.kind.connectEvent(&p, o.engineID)}})
		case p.kind != typeEvent && p.kind != typeAck:
		case string(p.namespace) != o.kind.Namespace:
			err = fmt.Errorf(`an event is in the namespace %.40q; set "namespace" in the transport to read it`, cmp.Or(string(p.namespace), "/"))
		case p.kind == typeEvent:
			id, asks := p.number()
			if asks {
				own.add(id, o.names.of(p.data))
			}
			o.payloads = append(o.payloads, channel.Observed{Payload: channel.Payload{Data: p.data, Route: channel.Route{Ack: asks}}})
		default:
			start := len(o.answers)
			o.answers = other.appendAnswer(o.answers, &p)
			// A client's bare acknowledgement is the channel's own doing, and no message of the dialect.
			if len(o.answers) > start && (fromServer || hasArguments(&p)) {
				o.payloads = append(o.payloads, channel.Observed{Payload: channel.Payload{Data: o.answers[start:]}})
			}
		}
		unread = cmp.Or(unread, err)
	}
	return o.payloads, unread
}
