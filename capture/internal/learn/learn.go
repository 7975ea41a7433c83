// Package learn writes a dialect from a capture of an unknown game.
//
// It is a row of stages. Each is a package with one function, which takes the values of the stages before it and
// returns its own:
//
//	traffic   packets    → the game's server, connections and clients
//	framing   those      → transports, and the payloads in them
//	syntax    payloads   → messages: text, JSON or binary, and their headers
//	layout    messages   → layouts: tables of values, the same for every format
//	roles     layouts    → readings of what the columns mean, the likeliest first
//	session   a reading  → what bots do, and how often
//	files     all those  → a dialect, and perhaps a script
//	replay    a dialect  → whether its bots do what the real clients did
//
// One test runs through all of them: a guess is good if it predicts the rest of the capture.
package learn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/flows"
	"github.com/scrimwire/scrimwire/capture/internal/learn/enums"
	"github.com/scrimwire/scrimwire/capture/internal/learn/files"
	"github.com/scrimwire/scrimwire/capture/internal/learn/framing"
	"github.com/scrimwire/scrimwire/capture/internal/learn/layout"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/session"
	"github.com/scrimwire/scrimwire/capture/internal/learn/syntax"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/capture/internal/learn/traffic"
)

// MaxPackets and MaxBytes bound how much of a capture is worth reading.
const (
	MaxPackets = 100_000
	MaxBytes   = 32 << 20
)

// Options are what the user knows. All are optional.
type Options struct {
	Name  string
	Port  uint16
	Enums []enums.Enum
}

// Learn returns the readings of a capture, with those first that do best in the replay. The packets must be in time order.
func Learn(packets []flows.Packet, options Options) ([]*Guess, error) {
	game, err := traffic.Find(packets, options.Port)
	if err != nil {
		return nil, err
	}
	payloads := framing.Read(game)
	messages, err := syntax.Read(payloads, game.Port, game.Own)
	if err != nil {
		return nil, err
	}
	// In a datagram, the spaces of JSON are a large part of the load.
	layouts := layout.Find(messages.Studied, payloads.Transports[0].Kind == "udp")
	withOpening := slices.Clip(layouts.All)
	if payloads.Opening != nil {
		withOpening = append(withOpening, payloads.Opening)
	}
	readings := roles.Find(roles.Input{
		Layouts: withOpening, Clients: game.Clients, OwnPorts: game.Own, GivenPorts: game.Given, StandIns: messages.StandIns, Secrets: messages.Secrets,
	})

	var guesses []*Guess
	var firstErr error
	for _, reading := range readings {
		plan := session.Find(session.Input{
			Layouts: layouts.All, Roles: reading, Start: packets[0].Time, Transports: payloads.Transports, Requests: payloads.Requests, GivenPorts: game.Given,
			Connected: payloads.Transports[0].Opened, ReadsStream: messages.Delimiter != "" && !messages.ByWrite || messages.InPieces,
		})
		payloads := payloads.WithFields(func(p *framing.Parameter) string { return plan.FieldOf(p, reading) })
		found := files.Input{
			Name: options.Name, Enums: options.Enums, Game: game, Transports: payloads.Transports, Syntax: messages, Layouts: layouts, Roles: reading, Plan: plan,
		}
		guess, err := newGuess(found, payloads)
		firstErr = cmp.Or(firstErr, err)
		if err == nil {
			guesses = append(guesses, guess)
		}
	}
	if guesses == nil {
		return nil, fmt.Errorf("the traffic on port %d is beyond what can be learned: %s", game.Port, firstErr.Error())
	}
	slices.SortStableFunc(guesses, func(a, b *Guess) int { return tally.One(b.works) - tally.One(a.works) })
	return guesses, nil
}
