package swarmview

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/term"
	"github.com/scrimwire/scrimwire/loadgen"
)

// Served is the server's own account of a run, where it ran in the same process.
type Served struct {
	Received      int64 `json:"received_datagrams"`
	ReceivedBytes int64 `json:"received_bytes"`
	Sent          int64 `json:"sent_datagrams"`
	SentBytes     int64 `json:"sent_bytes"`
	Refused       int64 `json:"refused"`
	SocketDrops   int64 `json:"socket_drops"`
	SendErrors    int64 `json:"send_errors"`
	Overruns      int64 `json:"overruns"`
	Joins         int64 `json:"joins"`
	Kicks         int64 `json:"kicks"`
	Shots         int64 `json:"shots"`
	Hits          int64 `json:"hits"`
	Captures      int64 `json:"captures"`
	MissionsWon   int64 `json:"missions_won"`
	MissionsLost  int64 `json:"missions_lost"`
}

var metrics = []struct{ name, meaning string }{
	{"propagation", "a move, until another bot sees it"},
	{"gap", "between updates of a player"},
	{"rtt", "a request, until its reply"},
	{"join", "the handshake"},
	{"connect", "opening a connection"},
}

type summary struct {
	*loadgen.Report
	w     io.Writer
	style term.Style
}

// Summary writes a report for a person to read; served may be nil.
func Summary(w io.Writer, report *loadgen.Report, served *Served) {
	s := summary{report, w, term.StyleFor(w)}
	s.headline()
	s.limit()
	s.latencies()
	s.requests()
	s.checks()
	fmt.Fprintln(w)
	s.stalls()
	s.game()
	s.traffic(served)
	s.connections()
	s.process()
	s.health(served != nil)
	s.workers()
	s.serverErrors()
	s.scripts()
	s.undecodable()
	s.serverMetrics()
	s.thresholds()
	s.comparison()
	if len(s.Notes)+len(s.Problems) > 0 {
		fmt.Fprintln(w)
	}
	for _, note := range s.Notes {
		s.line("note", term.Safe(note))
	}
	for _, problem := range s.Problems {
		s.line("problem", s.style.Red(term.Safe(problem)))
	}
	s.diagnosis()
}

// isProblem reports whether the problems at the end of the summary will say some text.
func (s *summary) isProblem(text string) bool {
	return slices.ContainsFunc(s.Problems, func(problem string) bool { return strings.Contains(problem, text) })
}

// line writes a label and its text, wrapped beside it.
func (s *summary) line(label, text string) {
	const indent = "               "
	fmt.Fprintf(s.w, "  %-12s %s\n", label, term.Wrap(text, term.Columns(s.w), indent))
}

// alarm colours text red if there is anything to count.
func (s *summary) alarm(n int64, text string) string {
	if n > 0 {
		return s.style.Red(text)
	}
	return text
}

func (s *summary) headline() {
	verdict := s.style.Red(strings.ToUpper(string(s.Verdict)))
	switch {
	case s.Verdict == loadgen.Passed && s.Limit.Reached(): // its last step failed, as it should
		verdict = s.style.Green("LIMIT FOUND")
	case s.Verdict == loadgen.Passed:
		verdict = s.style.Green("PASSED")
	}
	bots := s.Bots
	parts := []string{fmt.Sprintf("%s of %s joined", term.Count(bots.Joined), term.Plural(bots.Planned, "bot"))}
	if bots.Failed > 0 {
		parts = append(parts, s.style.Red(term.Count(bots.Failed)+" could not"))
	}
	parts = append(parts, s.alarm(bots.Dropped, term.Count(bots.Dropped)+" dropped"))
	if replaced := bots.Sessions - bots.Joined; replaced > 0 {
		parts = append(parts, term.Plural(replaced, "replacement"))
	}
	if lost := slices.DeleteFunc(slices.Clone(s.Workers), func(w loadgen.Worker) bool { return !w.Lost }); len(lost) > 0 {
		parts = append(parts, s.style.Red(fmt.Sprintf("%d of %s lost", len(lost), term.Plural(len(s.Workers), "worker"))))
	}
	if s.Server.State != loadgen.ServerUp {
		parts = append(parts, s.style.Red(fmt.Sprintf("the server %s at %d s", s.Server.State, s.Server.AtSeconds)))
	}
	fmt.Fprintf(s.w, "%s  %s\n", s.style.Bold(verdict), strings.Join(parts, ", "))
	if s.Caveat != "" {
		fmt.Fprintln(s.w, s.style.Yellow(term.Wrap(s.Caveat, term.Columns(s.w), "")))
	}

	set := s.Settings
	about := []string{term.Seconds(s.Seconds) + " on " + set.Target, "dialect " + set.Dialect, fmt.Sprintf("%g Hz", set.Rate)}
	if set.Transport != "" {
		about = append(about, "over "+set.Transport)
	}
	if set.Loss > 0 {
		about = append(about, term.Percent(set.Loss)+" loss")
	}
	if set.DelayMS+set.JitterMS > 0 {
		about = append(about, fmt.Sprintf("%g ± %g ms each way", set.DelayMS, set.JitterMS))
	}
	about = append(about, fmt.Sprintf("seed %d", set.Seed))
	fmt.Fprintf(s.w, "%s\n\n", s.style.Dim(term.Wrap(term.Safe(strings.Join(about, ", ")), term.Columns(s.w), "")))
}

func (s *summary) latencies() {
	table := term.Table{Header: []string{"", "p50", "p90", "p99", "max", "samples", ""}, Align: "lrrrrrl", Indent: "  "}
	for _, m := range metrics {
		if l, ok := s.Latency[m.name]; ok {
			meaning := ""
			if term.Columns(s.w) >= 100 {
				meaning = s.style.Dim(m.meaning)
			}
			table.Row(fmt.Sprintf("%-11s", m.name), term.Millis(l.P50), term.Millis(l.P90), s.style.Bold(term.Millis(l.P99)), term.Millis(l.Max), term.Count(l.Count), meaning)
		}
	}
	if len(s.Latency) > 0 {
		table.Print(s.w)
	}
	for _, m := range metrics {
		switch why, absent := s.Absent[m.name]; {
		case absent && s.isProblem(why):
			s.line(m.name, s.style.Yellow("not measured")+": see the problem below")
		case absent:
			s.line(m.name, s.style.Yellow("not measured: ")+term.Safe(why))
		}
	}
}

func (s *summary) stalls() {
	if _, absent := s.Absent["stalls.count"]; absent {
		return
	}
	stalls := "none of 500 ms or more"
	if s.Stalls.Count > 0 {
		stalls = s.style.Red(fmt.Sprintf("%s, the longest %s", term.Count(s.Stalls.Count), term.Millis(s.Stalls.LongestMS)))
	} else if _, hasGaps := s.Latency["gap"]; !hasGaps {
		stalls = "none too long to be a rest"
	}
	s.line("stalls", stalls)
	w := s.Watching
	lost := ""
	if _, absent := s.Absent["watching.lost"]; !absent {
		lost = term.Percent(w.Lost) + " of moves lost, "
	}
	s.line("watched", fmt.Sprintf("%s of the bots; %s%s, %s left out when a pair ended", term.Percent(w.Share), lost,
		s.alarm(w.Unseen, term.Plural(w.Unseen, "move")+" unseen"), term.Count(w.Abandoned)))
}

func (s *summary) game() {
	g := s.Game
	var parts []string
	for _, event := range []struct {
		n    int64
		noun string
	}{{g.Shots, "shot"}, {g.Hits, "hit"}, {g.Pickups, "pickup"}, {g.Captures, "capture"}, {g.Kicks, "kick"}} {
		if event.n > 0 {
			parts = append(parts, term.Plural(event.n, event.noun))
		}
	}
	if g.MissionsWon+g.MissionsLost > 0 {
		parts = append(parts, fmt.Sprintf("%s won, %s lost", term.Plural(g.MissionsWon, "mission"), term.Count(g.MissionsLost)))
	}
	if len(parts) > 0 {
		s.line("game", strings.Join(parts, ", "))
	}
}

func (s *summary) traffic(served *Served) {
	describe := func(t loadgen.Traffic, onStream string) string {
		unit := "datagram"
		if s.Settings.Transport != "" {
			unit = onStream
		}
		text := fmt.Sprintf("%s, %s (%s/s)", term.Plural(t.Datagrams, unit), term.Bytes(t.Bytes), term.Bytes(float64(t.Bytes)/max(s.Seconds, 1e-3)))
		if t.Lost > 0 {
			text += ", " + term.Count(t.Lost) + " lost on purpose"
		}
		return text
	}
	s.line("sent", describe(s.Sent.Traffic, "write"))
	s.line("received", describe(s.Received.Traffic, "read")+", "+s.alarm(s.Received.Undecodable, term.Count(s.Received.Undecodable)+" undecodable"))
	if served != nil {
		lost := served.SocketDrops + served.SendErrors
		s.line("server", fmt.Sprintf("received %s and sent %s; %s refused, %s", term.Count(served.Received), term.Count(served.Sent),
			term.Count(served.Refused), s.alarm(lost, term.Count(lost)+" dropped")))
	}
}

func (s *summary) health(withServer bool) {
	g := s.Generator
	state := "kept up"
	if g.SaturatedSeconds > 0 {
		var seconds []string
		for _, interval := range s.Timeline {
			if interval.Saturated && len(seconds) <= 5 {
				seconds = append(seconds, strconv.Itoa(interval.StartSeconds)+" s")
			}
		}
		if len(seconds) > 5 {
			seconds[5] = "..."
		}
		state = s.style.Red(fmt.Sprintf("fell behind in %s (at %s)", term.Plural(g.SaturatedSeconds, "second"), strings.Join(seconds, ", ")))
	}
	cpu := term.Percent(g.CPUSeconds/max(s.Seconds, 1e-3)) + " of a core"
	if withServer {
		cpu += " for both"
	}
	lost := g.SocketDrops + g.SendErrors
	s.line("swarm", fmt.Sprintf("%s: lag p99 %s, %s, %s", state, term.Millis(g.Lag.P99), s.alarm(lost, term.Plural(lost, "drop")), cpu))
	for _, reason := range slices.Sorted(maps.Keys(s.Bots.Reasons)) {
		if !s.isProblem(reason) {
			s.line("lost", term.Count(s.Bots.Reasons[reason])+" "+term.Safe(reason))
		}
	}
}

func (s *summary) serverErrors() {
	label := "errors"
	for _, message := range slices.Sorted(maps.Keys(s.Errors)) {
		for _, reason := range slices.Sorted(maps.Keys(s.Errors[message])) {
			s.line(label, s.style.Red(term.Count(s.Errors[message][reason]))+" "+term.Safe(strings.TrimSuffix(message+": "+reason, ": ")))
			label = ""
		}
	}
}

// scripts lists exceptions and stuck bots. A timeout is both, and is listed once.
func (s *summary) scripts() {
	for _, e := range s.Script.Exceptions {
		isStuck := func(stuck loadgen.Stuck) bool { return stuck.File == e.File && stuck.Line == e.Line }
		if !strings.HasPrefix(e.Text, "TimeoutError") || !slices.ContainsFunc(s.Script.Stuck, isStuck) {
			s.line("exception", s.style.Red(term.Plural(e.Count, "time"))+" at "+term.Safe(e.String()))
		}
	}
	for _, stuck := range s.Script.Stuck {
		s.line("stuck", s.style.Red(term.Plural(stuck.Bots, "time"))+" at "+term.Safe(stuck.String()))
	}
}

func (s *summary) undecodable() {
	for i, u := range s.Undecodable {
		label := ""
		if i == 0 {
			fmt.Fprintln(s.w)
			label = "undecodable"
		}
		s.line(label, term.Truncate(s.style.Magenta(term.Safe(u.Text)), term.Columns(s.w)-16))
		s.line("", term.Safe(u.Cause))
	}
}
