package session

import (
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// atOnce is the time within which two messages count as sent together.
const atOnce = 2 * time.Millisecond

// exchange is a client's message, its next one, and what the server said between the two.
type exchange struct {
	request, next *model.Message
	answers       []*model.Message
}

// exchanges returns those of the first connection, by the layout of the request.
func (t timeline) exchanges() map[*model.Layout][]exchange {
	var all []*model.Message
	layoutOf := map[*model.Message]*model.Layout{}
	for _, l := range slices.Concat(t.sent, t.said) {
		for _, m := range l.Messages {
			if m.Route.Via == 0 {
				all, layoutOf[m] = append(all, m), l
			}
		}
	}
	slices.SortFunc(all, model.ByOrder)
	found := map[*model.Layout][]exchange{}
	for _, own := range tally.Partition(all, model.ByClient) {
		last := -1
		for i, m := range own {
			if m.From == model.FromServer {
				continue
			}
			if last >= 0 {
				l := layoutOf[own[last]]
				found[l] = append(found[l], exchange{own[last], m, own[last+1 : i]})
			}
			last = i
		}
	}
	return found
}

func hasAnswer(e exchange) bool { return len(e.answers) > 0 }

// areAnswered reports whether the server says one thing to each request, and one of the two sides waits for the other.
// A server that broadcasts at the clients' own rate also speaks between any two requests, but at any time between them.
func areAnswered(exchanges []exchange) bool {
	single := tally.Filter(exchanges, func(e exchange) bool {
		return len(e.answers) == 1 || len(e.answers) > 1 && e.answers[len(e.answers)-1].At.Sub(e.answers[0].At) < atOnce
	})
	soon := func(e exchange, first, second *model.Message) bool {
		return second.At.Sub(first.At) < max(atOnce, e.next.At.Sub(e.request.At)/5)
	}
	return len(single)*100 > len(exchanges)*97 &&
		(tally.Share(single, func(e exchange) bool { return soon(e, e.request, e.answers[0]) }) > 0.7 ||
			tally.Share(single, func(e exchange) bool { return soon(e, e.answers[0], e.next) }) > 0.7)
}

// findTurns decides whether bots keep to one message at a time over TCP. They do where clients wait for each answer. They also
// do where nothing but the end of a read parts two messages, unless clients show that the server copes with two together.
func (p *Plan) findTurns(in Input, t timeline) {
	if len(in.Transports) == 0 || in.Transports[0].Kind != "tcp" {
		return
	}
	p.Answered = map[*model.Layout]bool{}
	all, answered, together, oneSegment := 0, 0, 0, 0
	for l, exchanges := range t.exchanges() {
		p.Answered[l] = areAnswered(exchanges) || in.Transports[0].PerRequest && tally.Share(exchanges, hasAnswer) > 0.5
		all += len(exchanges)
		answered += len(exchanges) * tally.One(p.Answered[l])
		together += tally.Count(exchanges, func(e exchange) bool { return !hasAnswer(e) && e.next.At.Sub(e.request.At) < atOnce })
		oneSegment += tally.Count(exchanges, func(e exchange) bool { return e.next.Frame == e.request.Frame })
	}
	waits := len(in.Transports) == 1 && answered*10 > all*9
	isText := tally.All(t.sent, func(l *model.Layout) bool { return l.Format != model.Binary || l.Messages[0].Route.Via > 0 })
	// Two texts that came at once but in two segments may have been read apart by luck.
	copes := together*5 > all && (!isText || oneSegment*20 > all)
	bare := in.Transports[0].Unframed && !in.ReadsStream && !copes
	p.TakesTurns = waits || bare || in.Transports[0].PerRequest
}
