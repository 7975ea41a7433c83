package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/chart"
	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/page"
	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/term"
	"github.com/scrimwire/scrimwire/loadgen"
)

// metric is one of a swarm's latencies. It has the same colour wherever it stands beside the others.
type metric struct {
	name, title, meaning string
	colour               int
}

var metrics = []metric{
	{"propagation", "Propagation", "From a bot's move until another bot sees it", 0},
	{"gap", "Gap", "From one update of a player to the next", 1},
	{"rtt", "Round trip", "From a request until its reply", 2},
	{"join", "Join", "From a bot's first datagram to the end of its handshake", 3},
	{"connect", "Connect", "The time to open a connection", grey},
}

type swarm struct {
	*loadgen.Report
	// lead is the first metric that was measured.
	lead metric
	// running is set for a run that is not over, and planned is then its length in seconds, if that is known.
	running bool
	planned float64
}

func newSwarm(report *loadgen.Report) swarm {
	lead := slices.IndexFunc(metrics, func(m metric) bool { return report.Latency[m.name].Count > 0 })
	return swarm{Report: report, lead: metrics[max(0, lead)]}
}

// Swarm writes the page of a swarm's run.
func Swarm(w io.Writer, report *loadgen.Report) error {
	s := newSwarm(report)
	d := s.summary()
	d.add(s.limitSection())
	d.add(section{Title: "Over time", Charts: []*chart.Chart{s.botsChart(), s.leadChart(), s.othersChart()}})
	d.add(s.serverSection())
	d.add(s.latencySection())
	d.add(s.scriptsSection())
	d.add(s.trafficSection())
	d.add(s.healthSection())
	d.add(s.checksSection())
	d.add(section{Title: "Workers", Tables: []*table{s.workers()}})
	d.add(section{Title: "Notes", Remarks: s.Notes})
	d.add(s.diagnosisSection())
	d.add(section{Title: "Run it again", Command: s.Command})
	return d.write(w, page.Page{Kind: "Load test", Subject: s.Settings.Target, Aside: date(s.Started)})
}

// summary returns the document of a run that is over, with no sections yet.
func (s swarm) summary() document {
	verdict := s.Verdict
	if s.Interrupted { // an older result may say so and yet have passed
		verdict = loadgen.Interrupted
	}
	badge := string(verdict)
	if verdict == loadgen.Passed && s.Limit.Reached() { // its last step failed, as it should
		badge = "limit found"
	}
	return document{
		Verdict: badge, Tone: cmp.Or(toneIf(verdict == loadgen.Passed, good), toneIf(verdict == loadgen.Failed, bad), warn),
		Headline: s.headline(), About: s.about(), Problems: s.Problems, Figures: s.markFailures(s.figures()),
	}
}

func (s swarm) limitSection() section {
	if s.Limit == nil {
		return section{}
	}
	return section{Title: "The limit", Note: s.Limit.Cause, Charts: []*chart.Chart{s.limitChart()}, Tables: []*table{s.steps()}}
}

func (s swarm) latencySection() section {
	return section{Title: "Latency", Charts: []*chart.Chart{s.loadChart(), s.curveChart()}, Tables: []*table{s.latencies()}}
}

func (s swarm) scriptsSection() section {
	return section{Title: "Scripts", Charts: []*chart.Chart{s.requestsChart()}, Tables: []*table{s.requests(), s.failedRequests(), s.checks()}}
}

func (s swarm) trafficSection() section {
	return section{Title: "Traffic", Note: "As the bots saw it. Bytes are UDP or TCP payload.", Charts: s.trafficCharts(), Tables: []*table{s.messages(), s.events(), s.undecodable()}}
}

func (s swarm) healthSection() section {
	return section{Title: "The swarm's own health", Note: s.health(), Charts: s.healthCharts()}
}

func (s swarm) checksSection() section {
	return section{Title: "Checks", Tables: []*table{s.thresholds(), s.comparison(), s.lostBots(), s.endedConnections(), s.serverErrors(), s.exceptions(), s.stuckBots()}}
}

func (s swarm) diagnosisSection() section {
	return section{Title: "Diagnosis", Note: "What the figures point to. It is no part of the verdict.", Diagnosis: s.Diagnosis}
}

func (s swarm) headline() string {
	limit, bots := s.Limit, s.Bots
	failed := slices.IndexFunc(s.Thresholds, func(t loadgen.Threshold) bool { return !t.Passed })
	switch {
	case s.Interrupted:
		return "The run was cut short, so it proves nothing of the server"
	case s.Verdict == loadgen.Saturated:
		return "The swarm fell behind, so these figures don't describe the server"
	case limit != nil && limit.Bots == 0:
		return "No step passed, so the limit was not found"
	case limit != nil && !limit.Reached():
		return "The server holds at least " + term.Plural(limit.Bots, "bot")
	case limit != nil:
		return "The server holds " + term.Plural(limit.Bots, "bot")
	case s.Server.State == loadgen.ServerDied || s.Server.State == loadgen.ServerRestarted:
		return fmt.Sprintf("The server %s after %s", s.Server.State, term.Seconds(float64(s.Server.AtSeconds)))
	case len(s.Script.Exceptions) > 0:
		return "The script threw an exception in " + s.Script.Exceptions[0].File
	case len(s.Script.Stuck) > 0 && bots.Dropped > 0:
		return "Bots waited in vain for " + s.Script.Stuck[0].Waiting
	case bots.Failed > 0 && bots.Sessions+bots.Failed > bots.Planned: // some were replacements
		return fmt.Sprintf("With %s, %s of %s failed", term.Plural(bots.Planned, "bot"), term.Count(bots.Failed), term.Plural(bots.Sessions+bots.Failed, "join"))
	case bots.Failed > 0:
		return fmt.Sprintf("%s of %s could not join", term.Count(bots.Failed), term.Plural(bots.Planned, "bot"))
	case bots.Dropped > 0:
		return "The server dropped " + term.Plural(bots.Dropped, "bot")
	case failed >= 0:
		return fmt.Sprintf("With %s, the server missed %s", term.Plural(bots.Joined, "bot"), s.Thresholds[failed].Rule)
	case slices.ContainsFunc(s.Comparison, func(c loadgen.Change) bool { return c.Regressed }):
		return fmt.Sprintf("With %s, the server did worse than its baseline", term.Plural(bots.Joined, "bot"))
	case s.Verdict == loadgen.Failed:
		return fmt.Sprintf("With %s, the run failed", term.Plural(bots.Joined, "bot"))
	case s.Latency["propagation"].Count > 0:
		return fmt.Sprintf("%s played, and 99%% of moves were seen within %s", term.Plural(bots.Joined, "bot"), term.Millis(s.Latency["propagation"].P99))
	default:
		return fmt.Sprintf("%s of %s joined", term.Count(bots.Joined), term.Plural(bots.Planned, "bot"))
	}
}

func (s swarm) about() []string {
	set := s.Settings
	about := []string{term.Seconds(s.Seconds) + " on " + set.Target, "dialect " + set.Dialect, fmt.Sprintf("%g updates a second", set.Rate)}
	if len(s.Workers) > 0 {
		about = append(about, term.Plural(len(s.Workers), "worker"))
	}
	if set.Churn > 0 {
		about = append(about, term.Percent(set.Churn)+" churn a minute")
	}
	if set.Loss > 0 {
		about = append(about, term.Percent(set.Loss)+" loss")
	}
	if set.DelayMS+set.JitterMS > 0 {
		about = append(about, fmt.Sprintf("%g ± %g ms each way", set.DelayMS, set.JitterMS))
	}
	if n := len(s.Diagnosis); n > 0 {
		about = append(about, term.Plural(n, "finding")+" in the diagnosis below")
	}
	if s.Caveat != "" {
		about = append(about, s.Caveat)
	}
	return about
}

func (s swarm) figures() []figure {
	bots, latencies, when := s.Bots, s.Latency, ""
	lost := bots.Failed + bots.Dropped
	figures := []figure{{"Bots joined", term.Count(bots.Joined), fmt.Sprintf("of %s; %s lost", term.Count(bots.Planned), term.Count(lost)), toneIf(lost > 0, warn)}}
	if s.Limit != nil {
		for _, step := range s.Limit.Steps {
			if step.Bots == s.Limit.Bots {
				latencies, when = step.Latency, "at "+term.Plural(step.Bots, "bot")
				figures[0] = figure{"Limit", term.Count(step.Bots), "bots, in " + term.Plural(len(s.Limit.Steps), "step"), ""}
			}
		}
	}
	for _, m := range metrics[:3] {
		f := figure{m.title + " p99", dash, "not measured", ""}
		if l, ok := latencies[m.name]; ok {
			f.Value, f.Note = term.Millis(l.P99), cmp.Or(when, "median "+term.Millis(l.P50))
		}
		figures = append(figures, f)
	}
	stalls := figure{"Stalls", term.Count(s.Stalls.Count), "of 500 ms or more", ""}
	_, hasGaps := s.Latency["gap"]
	// An older result does not list stalls as absent, so the thresholds must say whether they were measured.
	judged := slices.ContainsFunc(s.Thresholds, func(t loadgen.Threshold) bool { return strings.HasPrefix(t.Rule, "stalls.") && t.Absent == "" })
	switch {
	case s.Stalls.Count > 0:
		stalls.Note, stalls.Tone = "the longest "+term.Millis(s.Stalls.LongestMS), warn
	case hasGaps:
	case judged:
		stalls.Note = "too long to be a rest"
	default:
		stalls.Value, stalls.Note = dash, "not measured"
	}
	health := figure{"The swarm", "Kept up", "lag p99 " + term.Millis(s.Generator.Lag.P99), ""}
	if n := s.Generator.SaturatedSeconds; n > 0 {
		health.Value, health.Note, health.Tone = "Fell behind", "in "+term.Plural(n, "second"), warn
	}
	return append(figures, stalls, health)
}

func (s swarm) health() string {
	g := s.Generator
	state := "This one kept up"
	if g.SaturatedSeconds > 0 {
		state = "This one did in " + term.Plural(g.SaturatedSeconds, "second")
	}
	return fmt.Sprintf("A swarm that falls behind measures itself. %s, with %s late and %s lost in its own sockets.",
		state, term.Plural(g.Late, "tick"), term.Plural(g.SocketDrops+g.SendErrors, "datagram"))
}
