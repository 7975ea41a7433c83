package analysis

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec"
)

const (
	maxWaiting = 8 // requests of one kind that a client may have out
	// A handshake is unanswered after this long, or this many tries. Before that the capture may just have ended.
	answerTimeout = time.Second
	answerTries   = 3
)

// request is one client's state in one step that has a reply.
type request struct {
	waiting   []sentRequest
	tries     int // since the last reply
	first     place
	firstSent time.Duration
	answered  bool
}

type sentRequest struct {
	key      string // the nonce or local that the reply repeats, if any
	at       time.Duration
	repeated bool // so its reply can't be timed
}

// exchange pairs requests with their replies.
func (a *Analyser) exchange(c *client, m message) {
	for i := range a.requests {
		switch step, message := &a.requests[i], m.Record.Template.Message; {
		case m.From == codec.FromClient && message == step.Send:
			a.ask(c, i, m)
		case m.From == codec.FromServer && message == step.Expect && c.requests != nil && !m.Repeat:
			a.answer(c, i, m)
		}
	}
}

func (a *Analyser) exchangeKey(step codec.Step, m message) string {
	for _, name := range []string{"nonce", "local", "name"} {
		if step.Send.Template(codec.FromClient).Field(name) != nil && step.Expect.Template(codec.FromServer).Field(name) != nil {
			if key := keep(a.text(m, name)); key != "0" { // an optional local that was left out comes back as 0
				return key
			}
			break
		}
	}
	return ""
}

func (a *Analyser) ask(c *client, i int, m message) {
	if c.requests == nil {
		c.requests = make([]request, len(a.requests))
	}
	if i < a.joinSteps && !c.joined {
		c.sawJoin = true
	} else if i == 0 && a.joinSteps > 0 && (c.left || m.Elapsed-c.sides[codec.FromClient].updates.last > minClientStall) {
		c.rejoin()
	}
	r, key := &c.requests[i], a.exchangeKey(a.requests[i], m)
	if r.tries == 0 {
		r.first, r.firstSent = a.remember(m), m.Elapsed
	}
	r.tries++
	if earlier := r.find(key); earlier >= 0 {
		r.waiting[earlier].repeated = true
		return
	}
	if len(r.waiting) == maxWaiting {
		r.waiting = slices.Delete(r.waiting, 0, 1)
	}
	r.waiting = append(r.waiting, sentRequest{key: key, at: m.Elapsed})
}

func (r *request) find(key string) int {
	return slices.IndexFunc(r.waiting, func(s sentRequest) bool { return s.key == key })
}

// rejoin starts a new session at an old address.
func (c *client) rejoin() {
	c.joined, c.left, c.assigned, c.own, c.view, c.parent = false, false, false, nil, view{}, nil
	c.reporter = c
	for from := range c.sides {
		c.sides[from].updates.watching = false
	}
}

func (a *Analyser) answer(c *client, i int, m message) {
	r, key := &c.requests[i], a.exchangeKey(a.requests[i], m)
	sent := r.find(key)
	if sent < 0 {
		r.answered = r.answered || r.tries > 0 && key == ""
		return
	}
	if !r.waiting[sent].repeated {
		c.roundTrip.add(m.Elapsed - r.waiting[sent].at)
	}
	r.waiting, r.tries, r.answered = slices.Delete(r.waiting, sent, sent+1), 0, true
	if identity := m.Subject(); i < a.joinSteps && len(identity) > 0 && a.assign(c, identity) != nil {
		c.assigned = true
	}
}

// checkHandshake notices a client whose last step of the handshake got no reply.
func (a *Analyser) checkHandshake(c *client) {
	if c.left || c.sides[codec.FromServer].updates.own {
		return
	}
	for i, r := range slices.Backward(c.requests[:min(a.joinSteps, len(c.requests))]) {
		if r.answered {
			return
		}
		if r.tries > 0 && (r.tries >= answerTries || a.last-r.firstSent >= answerTimeout || !c.server.hasSent) {
			a.raiseAt(unanswered, r.first, c, codec.FromClient, func() string {
				heard := "and the server sent it nothing at all"
				if c.sides[codec.FromServer].lastSeen != 0 {
					heard = "though the server sent it other things"
				}
				return fmt.Sprintf("%s went to %s %s with no %s in reply, %s",
					a.requests[i].Send.Name, c.server.address, times(r.tries), a.requests[i].Expect.Name, heard)
			})
			return
		}
	}
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}
