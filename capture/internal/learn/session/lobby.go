package session

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

var readyWord = regexp.MustCompile(`(?i)ready`)

// Lobby is the part of joining that comes once a party has entered.
type Lobby struct {
	// Rounds are what players then say, each once all have come that far: that they are ready, or that the game may start.
	Rounds []Round
	// Start is the server's word to begin, or nil. Then is what follows it.
	Start *model.Layout
	Then  []Step
}

// Round is a step, and who takes it.
type Round struct {
	Step
	ByHost, ByGuests bool
}

// findRounds parts each role's handshake into its entering and the lobby. Bots that were ready as soon as they had entered
// would start the game without those who come later.
func (s *Script) findRounds(h handshake, hostSteps []Step) {
	host, guest, guestSteps := h.joiners[0], h.joiners[min(1, len(h.joiners)-1)], s.Guest
	if guestSteps == nil {
		guestSteps = hostSteps
	} else {
		host, guest = s.Hosts[0], s.guest
	}
	// The host held back a message if it sent that only once a guest was there, and well after all that went before.
	const wait = 500 * time.Millisecond
	isHeldBack := func(i int) bool {
		m := h.firstOf[hostSteps[i].Send][host]
		if m == nil || i == 0 || guest == host || h.playsAt(m) || m.Order < h.first[guest].Order || m == h.first[host] {
			return false
		}
		before := hostSteps[i-1]
		return before.Lobby || m.At.Sub(h.firstOf[cmp.Or(before.Expect, before.Send)][host].At) > wait ||
			!sends(guestSteps, hostSteps[i].Send)
	}
	var late []*model.Layout
	for i, step := range hostSteps {
		if isHeldBack(i) {
			late = append(late, step.Send)
		}
	}
	var hostRest, guestRest []Step
	s.HostEnters, hostRest = s.cut(hostSteps, late)
	s.GuestEnters, guestRest = s.cut(guestSteps, late)
	for _, step := range guestRest {
		s.Rounds = append(s.Rounds, Round{step, sends(hostRest, step.Send), true})
	}
	for _, step := range hostRest {
		if !sends(guestRest, step.Send) {
			s.Rounds = append(s.Rounds, Round{step, true, false})
		}
	}
}

// cut returns the steps by which a player enters, and the messages that it then sends until the game starts. It notes the start.
func (l *Lobby) cut(steps []Step, late []*model.Layout) (enters, rounds []Step) {
	if at := slices.IndexFunc(steps, func(s Step) bool { return s.Lobby }); at >= 0 {
		start := steps[at]
		if l.Start == nil || l.Start == start.Expect {
			l.Start, l.Then = start.Expect, steps[at+1:]
			steps = slices.Clip(steps[:at])
			if start.Send != nil {
				steps = append(steps, Step{Send: start.Send})
			}
		}
	}
	for i, step := range steps {
		if step.Send != nil && i > 0 && (slices.Contains(late, step.Send) || readyWord.MatchString(step.Send.Tag) && l.Start != nil) {
			return steps[:i], tally.Filter(steps[i:], func(s Step) bool { return s.Send != nil })
		}
	}
	return steps, nil
}
