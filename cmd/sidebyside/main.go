// Command sidebyside measures scrimwire against the kernel's floor and against its peers, in one
// run on one Linux machine, and prints each ratio beside its target. Run it from the source tree:
//
//	go run ./cmd/sidebyside [-rounds N] [-older PROGRAM] [PART...]
//
// CPU time differs too much between machines for a figure to be a target, so every target is a
// ratio. A program is charged for the bot-ticks that were due, and only if it carried them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
)

type part struct {
	name, about string
	run         func(*comparison, context.Context) error
}

var parts = []part{
	{"floor", "server and swarm against the kernel's floor, in ctf (needs cc)", (*comparison).againstFloor},
	{"older", "server and swarm against the build of -older, both at once (needs taskset)", (*comparison).besideOlder},
	{"stealth", "the same in stealth, on shared sockets", (*comparison).stealthAgainstFloor},
	{"accuracy", "the error in a round trip against a C probe's (needs cc)", (*comparison).againstProbe},
	{"dialects", "the swarm on a binary and a JSON dialect against our own", (*comparison).againstOwnDialect},
	{"streams", "the swarm on TCP and WebSocket against their floor (needs cc)", (*comparison).streamsAgainstFloor},
	{"codec", "decoding an UPDATE against strings.Split", (*comparison).againstSplit},
	{"locust", "bots a core against Locust (needs locust)", (*comparison).againstLocust},
	{"goroutines", "bots a core against a goroutine-a-bot client", (*comparison).againstGoroutines},
	{"relay", "players a core against a C# relay (needs dotnet, or mcs and mono)", (*comparison).againstRelay},
	{"enet", "CPU a bot against a C client on libenet (needs cc and libenet)", (*comparison).againstLibenet},
	{"ws-artillery", "WebSocket bots a core against Artillery (needs artillery)", onWebSocket(buildDir.artillery, 400, atLeast(10))},
	{"ws-locust", "the same against Locust (needs locust and websocket-client)", onWebSocket(buildDir.webSocketLocust, 300, atLeast(5))},
	{"ws-tsung", "the same against Tsung (needs tsung)", onWebSocket(buildDir.tsung, 250, atLeast(3))},
	{"script", "CPU and memory of a scripted bot against a built-in one", (*comparison).scriptAgainstBuiltIn},
	{"scale", "the tick with more players, and with larger matches", (*comparison).scale},
	{"allocations", "allocations in a steady tick, over real sockets", (*comparison).allocations},
	{"memory", "memory at 50,000 bots", (*comparison).memory},
}

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: sidebyside [-rounds N] [-older PROGRAM] [PART...]\n\nWithout a part it runs them all. The exit code is 3 if a target is missed.")
		for _, p := range parts {
			fmt.Fprintf(os.Stderr, "  %-12s %s\n", p.name, p.about)
		}
		flag.PrintDefaults()
	}
	rounds := flag.Int("rounds", 1, "run the parts so many times, an odd number, and go by each figure's median")
	older := flag.String("older", "", "another build of scrimwire, for the parts floor, older and accuracy to compare with")
	flag.Parse()
	if *rounds < 1 || *rounds%2 == 0 {
		fmt.Fprintf(os.Stderr, "sidebyside: -rounds is %d, and must be odd and positive\n", *rounds)
		os.Exit(2)
	}
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			fmt.Fprintf(os.Stderr, "sidebyside: there is no part %q\n", name)
			flag.Usage()
			os.Exit(2)
		}
	}
	switch missed, err := run(flag.Args(), *rounds, scrimwire(*older)); {
	case err != nil:
		fmt.Fprintln(os.Stderr, "sidebyside:", err)
		os.Exit(1)
	case missed:
		os.Exit(3)
	}
}

func run(chosen []string, rounds int, older scrimwire) (missed bool, err error) {
	if runtime.GOOS != "linux" {
		return false, errors.New("this runs on Linux only")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "sidebyside")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	c, err := newComparison(ctx, dir, os.Stderr)
	if err != nil {
		return false, err
	}
	c.older = older
	var failures []error
	for _, p := range slices.Repeat(parts, rounds) {
		if ctx.Err() != nil || len(chosen) > 0 && !slices.Contains(chosen, p.name) {
			continue
		}
		if err := p.run(c, ctx); errors.Is(err, errMissing) {
			fmt.Printf("%s: skipped, as %v\n", p.name, err)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", p.name, err))
		}
	}
	return c.print(os.Stdout), errors.Join(failures...)
}
