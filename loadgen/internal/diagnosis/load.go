package diagnosis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
)

// This file has the findings that set a quantity against the number of players, or against time.

const (
	// A tick has slowed once it takes slowerBy times as long, and minSlowerMS more.
	slowerBy, minSlowerMS = 1.2, 5
	// Past heavyLoss of the swarm's own, the usual gap may be one tick or two by chance.
	heavyLoss, slowerByInLoss = 0.2, 2.5
	// minCrowd is the fewest players whose fan-out is worth a word. Any game's traffic grows while its first room fills.
	minCrowd = 32
	// minClimbPoints is the fewest seconds in which a climb shows, and minClimbMS the least that is one.
	minClimbPoints, minClimbMS = 5, 10
	// soakSeconds is the length from which a climb is given for an hour.
	soakSeconds = 300
	// maxCostliest is how many messages a finding names.
	maxCostliest = 3
)

func (a *Analyzer) tickSlows() *Finding {
	low, middle, high := a.history.points.with(tickMS).byLoad()
	if len(low) == 0 { // as in a search that begins near the limit
		low = middle
	}
	if len(low) == 0 || len(high) < 2 {
		return nil
	}
	was, is := low.median(tickMS), high.median(tickMS)
	// A server that tells only of changes is heard as often as bots send, whatever its tick.
	botsPace := len(a.load.Intervals) > 1 &&
		slices.ContainsFunc(a.load.Intervals, func(d time.Duration) bool { return math.Abs(is-millis(d)) < millis(d)/10 })
	limit := max(slowerBy*was, was+minSlowerMS)
	if a.load.lossBothWays() > heavyLoss {
		limit = slowerByInLoss * was
	}
	if is < limit || botsPace {
		return nil
	}
	few, many := math.Round(low.median(players)), math.Round(high.median(players))
	f := &Finding{
		ID: "tick-slows",
		Text: fmt.Sprintf("The server's tick, as the bots see it, fell from %.3g a second with %.0f players to %.3g with %.0f.",
			1000/was, few, 1000/is, many),
		Advice: "A tick's work no longer fits in a tick. Profile one at that load, and look for work that is done for each pair of players.",
		Evidence: map[string]any{
			"from_hz": round(1000 / was), "from_players": few, "to_hz": round(1000 / is), "to_players": many,
		},
	}
	slow := high.where(func(p *point) bool { return p.has(threadShare) && p.value(tickMS) >= limit })
	if len(slow) > 0 && slow.median(threadShare) < minRunningShare {
		share := slow.median(threadShare)
		f.Text += fmt.Sprintf(" Its busiest thread then used only %s of a core.", shareText(share))
		f.Advice = "The process waits more than it works. Look for other programs that take its core, or for a log, a lock or a database that blocks it."
		f.Evidence["cpu_share"] = round(share)
	}
	if len(slow) == 0 && a.load.SameMachine {
		f.Advice = "The server shares this machine with the bots, so it may only be short of a core. " +
			"Run again with --server-pid, which tells work from waiting, or run the bots on another machine."
	}
	return f
}

// latencyClimb returns the greatest climb of a latency at a steady load, and the points of that load.
func (a *Analyzer) latencyClimb(q quantity) (best climb, at points) {
	for _, plateau := range a.history.points.with(q).plateaus() {
		if len(plateau) < minClimbPoints {
			continue
		}
		// Where few bots drift through the server's tick, their wait climbs by up to a tick and starts again.
		floor := float64(minClimbMS)
		if ticked := plateau.with(tickMS); len(ticked) > 0 && plateau.median(players) < minCrowd {
			floor = max(floor, ticked.median(tickMS))
		}
		end := plateau[len(plateau)-max(len(plateau)/4, 1):].median(q)
		// A queue with a bound climbs only until it is full, so the first half and so on are tried too.
		for n := len(plateau); n >= minClimbPoints; n /= 2 {
			c, steady := plateau[:n].climb(q)
			if steady && c.rise() > max(floor, c.from/2, best.rise()) && end >= c.from+0.8*c.rise() {
				best, at = c, plateau
			}
		}
	}
	return best, at
}

func (a *Analyzer) queueGrows(t *measure.Totals) *Finding {
	name := "propagation"
	c, at := a.latencyClimb(propagationMS)
	if at == nil {
		name = "rtt"
		c, at = a.latencyClimb(rttMS)
	}
	if at == nil {
		return nil
	}
	load := math.Round(at.median(players))
	f := &Finding{
		ID:     "queue-grows",
		Text:   fmt.Sprintf("With a steady %.0f players, the median %s climbed from %s to %s in %s", load, name, timeText(c.from), timeText(c.to), timeText(1000*c.seconds)),
		Advice: "Work comes in faster than the server does it. Find the queue that grows, and have it keep only each player's newest update.",
		Evidence: map[string]any{
			"metric": name, "players": load, "from_ms": round(c.from), "to_ms": round(c.to), "seconds": round(c.seconds), "ms_per_second": round(c.rise() / c.seconds),
		},
	}
	if c.seconds >= soakSeconds {
		f.Text += ", a drift of " + timeText(3600*c.rise()/c.seconds) + " an hour"
		f.Advice = "So slow a drift suggests a leak. Look for a list or a map that keeps players who have left, or events that are over."
	}
	if blocked := t.Counts[measure.Blocked]; blocked > 0 {
		f.Text += fmt.Sprintf("; it read so slowly that %d sends were held up", blocked)
		f.Evidence["blocked_sends"] = blocked
	}
	f.Text += "."
	return f
}

func (a *Analyzer) fanOut(t *measure.Totals) *Finding {
	all := a.history.points.with(bytesPerPlayer)
	if f := a.fanOutOver(all, t); f != nil {
		return f
	}
	// A server past its limit sends each player less, which hides the growth that led there.
	low, _, _ := all.with(tickMS).byLoad()
	if len(low) == 0 {
		return nil
	}
	slowed := max(slowerBy*low.median(tickMS), low.median(tickMS)+minSlowerMS)
	return a.fanOutOver(all.where(func(p *point) bool { return p.has(tickMS) && p.value(tickMS) < slowed }), t)
}

func (a *Analyzer) fanOutOver(seconds points, t *measure.Totals) *Finding {
	low, middle, high := seconds.byLoad()
	if len(low) == 0 || len(high) == 0 || high.median(players) < float64(max(minCrowd, 2*a.load.RoomSize)) {
		return nil
	}
	// If all hear of all, the bytes grow as the players do. The square root leaves room for what does not grow.
	grows := func(from, to points) bool {
		return to.median(bytesPerPlayer)/from.median(bytesPerPlayer) >= math.Sqrt(to.median(players)/from.median(players))
	}
	// Bytes that stop growing are those of rooms that filled, or of a match that began.
	if len(middle) == 0 || !grows(low, middle) || !grows(middle, high) {
		return nil
	}
	few, many := math.Round(low.median(players)), math.Round(high.median(players))
	was, is := low.median(bytesPerPlayer), high.median(bytesPerPlayer)
	names, shares := a.costliest(t)
	return &Finding{
		ID: "fan-out",
		Text: fmt.Sprintf("Each player received %s/s with %.0f players and %s/s with %.0f, so the server's traffic grows faster than its players; "+
			"with headers, it is %s.", bytesText(was), few, bytesText(is), many, strings.Join(names, ", ")),
		Advice: "Tell each player only of those nearby, or of far ones less often, and put a tick's updates in one packet.",
		Evidence: map[string]any{
			"from_bytes_per_second": round(was), "from_players": few, "to_bytes_per_second": round(is), "to_players": many, "message_shares": shares,
		},
	}
}

// costliest returns the messages with the greatest shares of the bytes received, as text and by name.
func (a *Analyzer) costliest(t *measure.Totals) (texts []string, shares map[string]float64) {
	var order []int
	var total float64
	for i, n := range t.Costs {
		order, total = append(order, i), total+float64(n)
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(t.Costs[j], t.Costs[i]) })
	shares = map[string]float64{}
	for _, i := range order[:min(len(order), maxCostliest)] {
		if share := float64(t.Costs[i]) / total; share >= 0.01 {
			texts = append(texts, shareText(share)+" "+a.load.Messages[i])
			shares[a.load.Messages[i]] = round(share)
		}
	}
	return texts, shares
}
