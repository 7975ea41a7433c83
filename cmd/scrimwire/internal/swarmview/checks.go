package swarmview

import (
	"fmt"

	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/term"
)

func (s *summary) mark(passed bool) string {
	if passed {
		return s.style.Green("ok")
	}
	return s.style.Red("FAILED")
}

func (s *summary) limit() {
	l := s.Limit
	if l == nil {
		return
	}
	found := term.Plural(l.Bots, "bot")
	switch {
	case l.Bots == 0:
		found = "not found"
	case !l.Reached():
		found = "at least " + found
	}
	s.line("limit", s.style.Bold(found))
	if !s.isProblem(l.Cause) {
		s.line("", term.Safe(l.Cause))
	}
	fmt.Fprintln(s.w)
	if len(l.Steps) == 0 {
		return
	}
	table := term.Table{Header: []string{"bots", "propagation p99", "gap p99", "rtt p99", "join p99", ""}, Align: "rrrrrl", Indent: "  "}
	for _, step := range l.Steps {
		row := []string{term.Count(step.Bots)}
		for _, m := range metrics[:4] {
			cell := "-"
			if latency, ok := step.Latency[m.name]; ok {
				cell = term.Millis(latency.P99)
			}
			row = append(row, cell)
		}
		result := s.mark(step.Passed)
		if step.Saturated {
			result = s.style.Red("SATURATED")
		}
		table.Row(append(row, result)...)
	}
	table.Print(s.w)
	fmt.Fprintf(s.w, "\n  %s\n", s.style.Dim("over all the steps:"))
}

func (s *summary) thresholds() {
	if len(s.Thresholds) == 0 {
		return
	}
	table := term.Table{Header: []string{"threshold", "", "", ""}, Align: "lrll", Indent: "  "}
	if s.Limit != nil && s.Limit.Bots > 0 {
		table.Header[0] = "threshold, at " + term.Plural(s.Limit.Bots, "bot")
	}
	for _, t := range s.Thresholds {
		origin := ""
		if t.Default {
			origin = s.style.Dim("default")
		}
		table.Row(term.Safe(t.Rule), term.Measured(t.Value, t.Unit), s.mark(t.Passed), origin)
	}
	fmt.Fprintln(s.w)
	table.Print(s.w)
}

func (s *summary) comparison() {
	if len(s.Comparison) == 0 {
		return
	}
	table := term.Table{Header: []string{"comparison", "before", "now", "change", ""}, Align: "lrrrl", Indent: "  "}
	for _, c := range s.Comparison {
		result := s.mark(true)
		if c.Regressed {
			result = s.style.Red("REGRESSED")
		} else if c.WithinNoise {
			result += s.style.Dim(", within the noise")
		}
		table.Row(term.Safe(c.Figure), term.Measured(&c.Old, c.Unit), term.Measured(c.New, c.Unit), term.Change(c.Old, c.New), result)
	}
	fmt.Fprintln(s.w)
	table.Print(s.w)
}
