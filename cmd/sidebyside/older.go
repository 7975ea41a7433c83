package main

import (
	"cmp"
	"context"
	"fmt"
	"sync"
)

// besideOlder runs this build and the older one at the same time, each with half of the standard load, so that a
// drift in the machine's speed slows both alike. The servers share one core, and the swarms another.
func (c *comparison) besideOlder(ctx context.Context) error {
	if c.older == "" {
		return fmt.Errorf("the program of -older %w", errMissing)
	}
	l := standardWith(standard.bots / 2)
	fmt.Fprintf(c.log, "this build and the older one at once: %d bots each at %d Hz\n", l.bots, l.rate)
	var server, swarm [2]float64
	programs := [2]scrimwire{c.ours, c.older}
	for turn := range 2 { // the cores may differ, and so may starting first, so both change places
		var outcomes [2]outcome
		var errs [2]error
		var running sync.WaitGroup
		for _, i := range []int{turn, 1 - turn} {
			program := programs[i]
			generate := func(address string, l load) []string { return onCore(1-turn, program.swarm()(address, l)) }
			running.Go(func() { outcomes[i], errs[i] = runPair(ctx, onCore(turn, program.serve()), generate, l) })
		}
		running.Wait()
		for i, o := range outcomes {
			if err := cmp.Or(errs[i], o.check()); err != nil {
				return err
			}
			fmt.Fprintf(c.log, "  server %.2f µs and swarm %.2f µs a bot-tick; %s\n", o.server/1e3, o.swarm/1e3, o.play())
			server[i], swarm[i] = server[i]+o.server/2, swarm[i]+o.swarm/2
		}
	}
	c.ratio("server CPU / the older program's, both at once", server[0], server[1], target{})
	c.ratio("swarm CPU / the older program's, both at once", swarm[0], swarm[1], target{})
	return nil
}

func onCore(core int, command []string) []string {
	return append([]string{"taskset", "--cpu-list", fmt.Sprint(core)}, command...)
}
