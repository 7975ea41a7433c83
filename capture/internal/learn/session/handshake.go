package session

import (
	"maps"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// handshake is how clients join.
type handshake struct {
	timeline
	steps []Step
	// joiners are the clients whose joining the capture shows, and shown says that it shows there is no more to it.
	joiners []int
	shown   bool
	// routine is what clients keep sending, besides their moves. bye is their last.
	routine []Step
	bye     *model.Layout
	// takesTurns says that a greeting which bots did not wait for would pass for the answer to their first message.
	takesTurns bool
	// overTCP says that the first connection is plain TCP.
	overTCP bool
	// starts holds each client's first message of play.
	starts map[int]*model.Message
}

func (h handshake) isSteady(l *model.Layout) bool { return h.Moves(l) || sends(h.routine, l) }

// playsAt reports whether a message's client has begun to play.
func (h handshake) playsAt(m *model.Message) bool {
	return h.starts[m.Client] != nil && h.starts[m.Client].Order <= m.Order
}

// lastWhileJoining returns each client's last value in a column before it plays. A step of the handshake counts at least once.
func (h handshake) lastWhileJoining(c *model.Column, isStep bool) map[int]string {
	values := map[int]string{}
	for row, m := range c.Table.Rows {
		if h.starts[m.Client] != nil && !h.playsAt(m) || isStep && m == h.firstOf[c.Layout()][m.Client] {
			values[m.Client] = c.Text(row)
		}
	}
	return values
}

// gives reports whether a layout assigns a value that bots need.
func (h handshake) gives(l *model.Layout) bool {
	return h.Fields.Has(l, roles.GivenPort) ||
		slices.ContainsFunc(h.Variables, func(v *roles.Variable) bool { return v.Name != "" && v.Giver != nil && v.Giver.Layout() == l })
}

// findHandshake follows the first client whose joining the capture shows, and keeps what the others did too.
func (t timeline) findHandshake(in Input, routine []Step, p Plan) handshake {
	const quiet = 300 * time.Millisecond
	h := handshake{timeline: t, routine: routine, bye: p.Bye, takesTurns: p.TakesTurns, starts: map[int]*model.Message{}}
	h.overTCP = len(in.Transports) > 0 && in.Transports[0].Kind == "tcp" && !in.Transports[0].PerRequest
	given := slices.ContainsFunc(t.said, h.gives)
	for _, client := range slices.Sorted(maps.Keys(t.first)) {
		greets := false
		for _, l := range t.sent {
			m := t.firstOf[l][client]
			greets = greets || m == t.first[client] && !h.isSteady(l)
			// A heartbeat may run while a client is still joining, so it starts the play only where nothing else does.
			plays := t.Moves(l) || t.Update() == nil && t.Keys == nil && sends(routine, l)
			if m != nil && plays && (h.starts[client] == nil || m.Order < h.starts[client].Order) {
				h.starts[client] = m
			}
		}
		if greets || given || in.Connected {
			h.joiners = append(h.joiners, client)
		}
		// A client that starts to play out of silence shows that there is nothing to do before.
		h.shown = h.shown || len(h.joiners) > 0 || t.first[client].At.Sub(in.Start) > quiet
	}
	if len(h.joiners) > 0 {
		h.steps = h.stepsOf(h.joiners[0], h.byAll, in.Connected)
	} else if h.shown {
		h.joiners = slices.Sorted(maps.Keys(t.first))
	}
	return h
}

// isSkipped reports whether a client sent a layout as it joined, and bots do not.
func (h handshake) isSkipped(l *model.Layout, p Plan) bool {
	first := l.Messages[0]
	return !h.isSteady(l) && !p.Sends(l) && h.starts[first.Client] != nil && !h.playsAt(first) && slices.Contains(h.joiners, first.Client)
}

func (h handshake) byAll(l *model.Layout) bool {
	return tally.Share(h.joiners, func(client int) bool { return h.firstOf[l][client] != nil }) > 0.7
}

// stepsOf returns one client's handshake, of the layouts that are kept. On a connection, the server may speak first.
func (h handshake) stepsOf(client int, keep func(*model.Layout) bool, connected bool) (steps []Step) {
	layouts := tally.Filter(slices.Concat(h.sent, h.said), func(l *model.Layout) bool { return h.firstOf[l][client] != nil })
	slices.SortFunc(layouts, func(a, b *model.Layout) int { return h.firstOf[a][client].Order - h.firstOf[b][client].Order })
	lobby := h.findLobby()
	for _, l := range layouts {
		m, last := h.firstOf[l][client], len(steps)-1
		pending := slices.ContainsFunc(h.said, func(l *model.Layout) bool { return h.gives(l) && !expects(steps, l) })
		switch {
		case len(steps) == maxSteps || l == h.bye:
		case l.From() == model.FromClient && h.isSteady(l):
			// The first move or poll may be all that asks for an identity.
			inReply := h.Moves(l) && !sends(steps, l) && slices.ContainsFunc(h.said, func(l *model.Layout) bool { return h.gives(l) && h.IsEcho(l) && !expects(steps, l) })
			if last < 0 && pending && m == h.first[client] || inReply {
				steps = append(steps, Step{Send: l})
			}
		case l.From() == model.FromClient:
			// What each client says once, as it starts to play, is part of joining too.
			once := len(l.Messages) == len(l.ByClient()) && !h.isLast(l) && h.playsAt(m) && m.At.Sub(h.starts[client].At) < replyWindow
			if keep(l) && (!h.playsAt(m) || once && (len(h.joiners) > 1 || pending)) {
				if last == 0 && steps[0].Expect == nil && sends(h.routine, steps[0].Send) {
					steps = nil // that was a heartbeat which came first by chance, and this is what asks
				}
				before := tally.Count(l.Messages, func(m *model.Message) bool { return !h.playsAt(m) })
				steps = append(steps, Step{Send: l, Retries: before > len(l.ByClient()) && !connected})
			}
		case l == lobby && (last >= 0 || connected):
			steps = append(steps, Step{Expect: l, Lobby: true})
		case last < 0:
			if connected && (h.gives(l) || h.promptsAll(l)) {
				steps = append(steps, Step{Expect: l})
			}
		case h.gives(l) && steps[last].Expect != nil && (h.gives(steps[last].Expect) || steps[last].Lobby || steps[last].Send == nil):
			steps = append(steps, Step{Expect: l})
		case h.gives(l), steps[last].Expect == nil && keep(l) && h.isGreeting(l, steps[last].Send, client):
			steps[last].Expect, steps[last].Lobby = l, h.longestWait(steps[last].Send, l) > replyWindow
		}
	}
	return h.withPauses(h.withFirstMove(steps, client))
}

// withFirstMove puts a move before a request that all clients make only once they have moved. The server may learn their
// address from that. They did not need the answer to play, so bots wait for it only if it gives something.
func (h handshake) withFirstMove(steps []Step, client int) []Step {
	move := h.Update()
	at := slices.IndexFunc(steps, func(s Step) bool {
		return s.Send != nil && s.Expect != nil && h.firstOf[move][client] != nil && tally.All(s.Send.Messages, h.playsAt)
	})
	if at < 0 || sends(steps, move) || len(steps) == maxSteps {
		return steps
	}
	if !h.gives(steps[at].Expect) {
		steps[at].Expect = nil
	}
	return slices.Insert(steps, at, Step{Send: move})
}

// withPauses keeps the time that all clients left after a step with no answer. Without it the next message would go
// in the same TCP segment, and many small servers take only one from a read.
func (h handshake) withPauses(steps []Step) []Step {
	const minPause, maxPause = 10 * time.Millisecond, 100 * time.Millisecond
	for i, s := range steps {
		if !h.overTCP || s.Send == nil || s.Expect != nil || s.Send.Messages[0].Route.Via > 0 {
			continue
		}
		following := h.starts
		if i+1 < len(steps) {
			following = h.firstOf[steps[i+1].Send]
		}
		var gaps []time.Duration
		for client, m := range h.firstOf[s.Send] {
			if next := following[client]; next != nil && next.Route.Via == 0 {
				gaps = append(gaps, next.At.Sub(m.At))
			}
		}
		if len(gaps) > 0 && slices.Min(gaps) >= minPause {
			steps[i].Pause = min(slices.Min(gaps), maxPause).Round(minPause)
		}
	}
	return steps
}

// longestWait returns the longest that a client waited from a request to its answer.
func (h handshake) longestWait(request, answer *model.Layout) (longest time.Duration) {
	for client, m := range h.firstOf[answer] {
		if asked := h.firstOf[request][client]; asked != nil {
			longest = max(longest, m.At.Sub(asked.At))
		}
	}
	return longest
}

// promptsAll reports whether each client heard a greeting before it said anything.
func (h handshake) promptsAll(l *model.Layout) bool {
	isGreeting := h.takesTurns || len(l.Messages) == len(l.ByClient()) && len(l.Tables) == 1
	return isGreeting && !h.isOfOthers(l) && tally.All(h.joiners, func(client int) bool {
		return h.firstOf[l][client] != nil && h.firstOf[l][client].Order < h.first[client].Order
	})
}

// findLobby returns the server's word to begin: each client gets it once, well after the first has joined, and none plays before.
func (h handshake) findLobby() *model.Layout {
	const wait = 500 * time.Millisecond
	if len(h.joiners) < 2 || h.Update() == nil && h.Keys == nil {
		return nil
	}
	return tally.Find(h.said, func(l *model.Layout) bool {
		first, last := l.Messages[0], l.Messages[len(l.Messages)-1]
		return last.At.Sub(first.At) < wait/5 && len(l.Messages) == len(h.first) && len(h.firstOf[l]) == len(h.first) && !slices.ContainsFunc(l.Messages, h.playsAt) &&
			!h.IsEcho(l) && !h.gives(l) && !h.isOfOthers(l) && first.At.Sub(h.first[h.joiners[0]].At) > wait
	})
}

// isGreeting reports whether a message answers a request, and is not part of the stream of play.
func (h handshake) isGreeting(l, request *model.Layout, client int) bool {
	clients := len(h.first)
	return !h.IsEcho(l) && len(l.Tables) == 1 && h.firstOf[l][client].At.Sub(h.firstOf[request][client].At) < replyWindow &&
		len(l.Messages) <= 3*clients*clients && !expects(h.routine, l) && !h.isOfOthers(l) && h.longestWait(request, l) < replyWindow
}

// isOfOthers reports whether a client's first message of a layout may be news of another player, which would give a bot the wrong identity.
func (h handshake) isOfOthers(l *model.Layout) bool {
	return h.Identity != nil && slices.ContainsFunc(l.Columns(), func(c *model.Column) bool {
		return h.Fields[c].Name == h.Identity.Name && slices.ContainsFunc(c.Table.ByClient(), func(rows []int) bool {
			return c.Text(rows[0]) != h.Identity.Values[c.Table.Rows[rows[0]].Client]
		})
	})
}
