package loadgen

import (
	"net"
	"net/netip"
	"slices"

	"github.com/scrimwire/scrimwire/loadgen/internal/diagnosis"
)

// Finding is one thing that a run's figures point to. It never changes the verdict.
type Finding struct {
	// ID is "pauses", "lost-moves", "tick-slows", "queue-grows", "fan-out" or "unfair". With readings
	// from the server it may be "thread-full", "buffer-overflows" or "memory-grows".
	ID string `json:"id"`
	// Text says what was seen, and Advice what to try.
	Text   string `json:"text"`
	Advice string `json:"advice"`
	// Evidence has the figures of Text.
	Evidence map[string]any `json:"evidence"`
}

func (c *controller) newAnalyzer() *diagnosis.Analyzer {
	load := diagnosis.Load{Loss: c.load.Loss, Jitter: c.load.Jitter, Moving: c.load.Moving, RoomSize: c.job.RoomSize}
	load.SameMachine = isOwnAddress(c.job.Pool.Target.Addr(), c.cfg.Cluster == nil)
	for _, m := range c.job.Dialect.Messages {
		load.Messages = append(load.Messages, m.Name)
	}
	for _, role := range c.job.Roles {
		if !slices.Contains(load.Intervals, role.Interval) {
			load.Intervals = append(load.Intervals, role.Interval)
		}
	}
	return diagnosis.New(load)
}

// isOwnAddress reports whether an address is that of the bots' machine. Of workers' machines, only loopback is known.
func isOwnAddress(addr netip.Addr, botsRunHere bool) bool {
	own, _ := net.InterfaceAddrs() // without them, only loopback is known
	return addr.IsLoopback() || botsRunHere && slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(addr.AsSlice())
	})
}

// diagnose returns what the run has shown so far. It is never nil, so that the JSON has a list.
func (c *controller) diagnose() []Finding {
	findings := []Finding{}
	for _, f := range c.analyzer.Findings(&c.total) {
		findings = append(findings, Finding(f))
	}
	return findings
}
