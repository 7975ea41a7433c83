package session

import (
	"math"
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
)

const (
	// maxWaiting bounds the requests of one step whose replies are waited for.
	maxWaiting = 256
	// doubtTime is how long replies may run behind before a step checks why.
	doubtTime = time.Second
	answered  = time.Duration(-1 << 63)
)

// periodic is a heartbeat or a poll, and the requests that await a reply.
//
// A reply with a nonce names its request. One without is matched to the oldest,
// and then a lost datagram looks just like a server that is one period slower.
// So when the replies stay further behind than they are known to be, the step
// holds its requests until those under way are in: what is missing was lost.
type periodic struct {
	begun bool
	dueAt time.Duration
	// sentAt is a ring of the requests from oldest up to next; request n has nonce base+n.
	sentAt             []time.Duration
	base, oldest, next int64
	byNonce, holding   bool
	// offeredIn numbers the last packet that held a reply.
	offeredIn uint64

	// behind is how many requests are known to be under way as a reply arrives.
	behind, doubted       int64
	caughtUpAt, repliedAt time.Duration
}

func (s *Session) beginPeriodic(p *periodic, step *codec.Step) {
	p.begun, p.dueAt = true, s.Now
	if s.State == Joined { // spread a swarm's heartbeats over their period
		p.dueAt += time.Duration(s.Random() * float64(min(step.Every, time.Second)))
	}
	if step.Expect != nil {
		p.sentAt = make([]time.Duration, min(proto.SessionTimeout/step.Every+2, maxWaiting))
		p.base, p.caughtUpAt = s.firstNonce(), s.Now
		p.byNonce = step.Send.Template(codec.FromClient).Field("nonce") != nil && step.Expect.Template(codec.FromServer).Field("nonce") != nil
	}
}

func (s *Session) sendPeriodic() {
	if s.Now < s.periodicAt {
		return
	}
	if s.periodic == nil {
		s.periodic = make([]periodic, len(s.plan.dialect.Periodic))
	}
	s.periodicAt = math.MaxInt64
	for i := range s.periodic {
		p, step := &s.periodic[i], &s.plan.dialect.Periodic[i]
		if !p.begun && (step.DuringJoin || s.Playing()) {
			s.beginPeriodic(p, step)
		}
		waits := s.busy && s.plan.dialect.TakesTurns(step.Send)
		if p.begun && s.Now >= p.dueAt && !waits {
			s.sendStep(p, step)
		}
		s.periodicAt = min(s.periodicAt, p.dueAt) // 0 for a step that has not begun
	}
}

func (s *Session) sendStep(p *periodic, step *codec.Step) {
	// A step that is faster than the ticks keeps its rate, but a pause isn't made up for.
	p.dueAt = max(p.dueAt, s.Now-max(s.plan.interval, step.Every)+1)
	if p.holding && s.Now-p.repliedAt > 2*step.Every+s.plan.interval {
		p.holding, p.oldest, p.caughtUpAt = false, p.next, s.Now
	}
	for ; s.Now >= p.dueAt; p.dueAt += step.Every {
		if !p.holding {
			m := s.Compose(step.Send)
			m.Nonce = p.request(s.Now)
			s.Send(m)
		}
	}
}

// request notes a request, and returns its nonce.
func (p *periodic) request(now time.Duration) int64 {
	if size := int64(len(p.sentAt)); size > 0 {
		p.sentAt[p.next%size] = now
		p.oldest = max(p.oldest, p.next+1-size)
	}
	p.next++
	return p.base + p.next - 1
}

// reply returns when the request that m answers was sent.
func (p *periodic) reply(now time.Duration, m *proto.Message) (sent time.Duration, ok bool) {
	n := p.oldest
	if p.byNonce {
		n = m.Nonce - p.base
	}
	if n < p.oldest || n >= p.next {
		return 0, false
	}
	slot := &p.sentAt[n%int64(len(p.sentAt))]
	sent, *slot = *slot, answered
	if !p.byNonce {
		p.oldest++
		p.checkBacklog(now)
	}
	return sent, sent != answered
}

func (p *periodic) checkBacklog(now time.Duration) {
	behind := p.next - p.oldest
	p.repliedAt = now
	switch {
	case p.holding && behind == 0: // none was lost: the server really is that slow
		p.holding, p.behind, p.caughtUpAt = false, p.doubted, now
	case p.holding:
	case behind <= p.behind:
		p.caughtUpAt = now
	case now-p.caughtUpAt >= doubtTime:
		p.holding, p.doubted = true, behind
	}
}

// takeReply offers a message to the periodic steps that expect it. One packet answers
// one request without a nonce, however many such messages it holds.
func (s *Session) takeReply(m *proto.Message) {
	for i := range s.periodic {
		p := &s.periodic[i]
		if s.plan.dialect.Periodic[i].Expect != m.Definition || !p.byNonce && p.offeredIn == s.Conn.Packets {
			continue
		}
		p.offeredIn = s.Conn.Packets
		if sent, ok := p.reply(s.Now, m); ok {
			s.replied(sent)
		}
	}
}
