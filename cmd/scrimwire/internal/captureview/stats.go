package captureview

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/term"
)

const shownClients, shownEvents = 20, 60

// PrintStats writes a report that has Stats, for people. It ends with the findings.
func PrintStats(w io.Writer, r *capture.Report) {
	style := term.StyleFor(w)
	fmt.Fprintf(w, "%s on %s: %s in %s, %s, %s\n", style.Bold(term.Safe(r.Dialect)), Ports(r),
		term.Plural(r.Datagrams, PacketNoun(r)), term.Seconds(r.Seconds),
		term.Plural(r.Decoded, "message"), term.Plural(len(r.Clients), "client"))
	if r.Selected < r.Decoded+r.Undecodable {
		fmt.Fprintf(w, "The counts below are of the %s that the filter selects.\n", term.Plural(r.Selected, "message"))
	}
	heading := func(title string) { fmt.Fprintf(w, "\n%s\n", style.Bold(title)) }
	heading("Traffic")
	printTraffic(w, r)
	if len(r.Types) > 0 {
		heading("Messages")
		printTypes(w, r.Types)
	}
	heading("Clients")
	printClients(w, r.Stats, PacketNoun(r))
	if len(r.Story.Events) > 0 {
		heading("Story")
		printStory(w, r.Story)
	}
	heading("Findings")
	printFindings(w, r.Findings)
}

func printTraffic(w io.Writer, r *capture.Report) {
	table := term.Table{
		Indent: "  ", Align: "lr",
		Header: []string{"from", PacketNoun(r) + "s", "a second", "bytes", "a second", "undecodable", "update gap", "jitter", "max", "loss"},
	}
	for i, t := range []capture.Traffic{r.FromClient, r.FromServer} {
		table.Row(slices.Concat([]string{
			[]string{"clients", "server"}[i], term.Count(t.Datagrams), term.Number(t.DatagramsPerSecond),
			term.Bytes(t.Bytes), term.Bytes(t.BytesPerSecond), term.Count(t.Undecodable),
		}, timingCells(t.UpdateGap), []string{lossCell(t.Loss)})...)
	}
	table.Print(w)
	switch {
	case r.Relays:
		fmt.Fprintln(w, "  tick rate: none; the server passes each update on as it comes")
	case r.TickRate > 0:
		fmt.Fprintf(w, "  tick rate: %s Hz\n", term.Number(r.TickRate))
	}
	if r.Segments > 0 && r.Capture.Resent > 0 {
		fmt.Fprintf(w, "  resent by TCP, in the whole capture: %s\n", term.Plural(r.Capture.Resent, "segment"))
	}
	if t := r.RoundTrip; t != nil {
		fmt.Fprintf(w, "  round trip from the point of capture: %s on average, %s at most, over %s\n",
			term.Millis(t.Mean), term.Millis(t.Max), term.Plural(t.Count, "request"))
	}
}

func timingCells(t *capture.Timing) []string {
	if t == nil {
		return []string{"-", "-", "-"}
	}
	return []string{term.Millis(t.Mean), term.Millis(t.Jitter), term.Millis(t.Max)}
}

func lossCell(l *capture.Loss) string {
	if l == nil {
		return "-"
	}
	return term.Percent(float64(l.Lost) / float64(l.Expected))
}

func printTypes(w io.Writer, types []capture.Type) {
	table := term.Table{Indent: "  ", Align: "llr", Header: []string{"from", "type", "count", "resent", "a second", "bytes", "gap", "jitter", "max"}}
	for _, t := range types {
		table.Row(append([]string{
			t.From, term.Safe(TypeName(t)), term.Count(t.Messages), term.Count(t.Resends), term.Number(t.PerSecond), term.Bytes(t.Bytes),
		}, timingCells(t.Gap)...)...)
	}
	table.Print(w)
}

// TypeName names a type of message, with the channels that it came on.
func TypeName(t capture.Type) string {
	if len(t.Channels) == 0 {
		return t.Name
	}
	return fmt.Sprintf("%s (channel %s)", t.Name, commaList(t.Channels))
}

func commaList(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}

// printClients gives each client a row for what it sent and one for what it got. Of many, those with the longest gaps are shown.
func printClients(w io.Writer, stats *capture.Stats, noun string) {
	clients := stats.Clients
	if len(clients) > shownClients {
		clients = slices.SortedStableFunc(slices.Values(clients), func(a, b capture.Client) int {
			return cmp.Compare(longestGap(b), longestGap(a))
		})[:shownClients]
	}
	table := term.Table{
		Indent: "  ", Align: "llr",
		Header: []string{"client", "", noun + "s", "a second", "bytes/s", "update gap", "jitter", "max", "loss", "round trip"},
	}
	for _, c := range clients {
		row := func(who, way string, t capture.Traffic, roundTrip string) {
			table.Row(slices.Concat([]string{who, way, term.Count(t.Datagrams), term.Number(t.DatagramsPerSecond), term.Bytes(t.BytesPerSecond)},
				timingCells(t.UpdateGap), []string{lossCell(t.Loss), roundTrip})...)
		}
		row(c.Address.String(), "sent", c.FromClient, timingCells(c.RoundTrip)[0])
		row("  "+term.Truncate(term.Safe(cmp.Or(c.Name, c.UID)), 20), "got", c.FromServer, "")
	}
	table.Print(w)
	if more := len(stats.Clients) - len(clients); more > 0 {
		fmt.Fprintf(w, "  These have the longest gaps; --json has the other %s.\n", term.Count(more))
	}
	if stats.UntrackedDatagrams > 0 {
		fmt.Fprintf(w, "  %s of yet more clients are in the totals alone.\n", term.Plural(stats.UntrackedDatagrams, noun))
	}
}

func longestGap(c capture.Client) (ms float64) {
	for _, gap := range []*capture.Timing{c.FromClient.UpdateGap, c.FromServer.UpdateGap} {
		if gap != nil {
			ms = max(ms, gap.Max)
		}
	}
	return ms
}

// printStory shortens a long story by giving each kind of event an equal share of the lines.
func printStory(w io.Writer, story capture.Story) {
	kinds := slices.SortedFunc(maps.Keys(story.Totals), func(a, b string) int {
		return cmp.Or(cmp.Compare(story.Totals[a], story.Totals[b]), cmp.Compare(a, b))
	})
	var totals []string
	room, quota, all := shownEvents, map[string]int{}, 0
	for i, kind := range kinds {
		totals = append(totals, fmt.Sprintf("%s %s", kind, term.Count(story.Totals[kind])))
		quota[kind] = min(story.Totals[kind], room/(len(kinds)-i))
		room, all = room-quota[kind], all+story.Totals[kind]
	}
	several := slices.ContainsFunc(story.Events, func(e capture.Event) bool { return e.Match > 1 })
	table, style := term.Table{Indent: "  ", Align: "rrl"}, term.StyleFor(w)
	for _, e := range story.Events {
		quota[e.Kind]--
		if quota[e.Kind] < 0 {
			continue
		}
		text := term.Safe(e.Text)
		if several {
			text = style.Dim(fmt.Sprintf("match %d: ", e.Match)) + text
		}
		table.Row(fmt.Sprintf("%.2f s", e.Seconds), style.Dim(fmt.Sprint("#", e.Frame)), text)
	}
	table.Print(w)
	slices.Reverse(totals)
	text := "In all: " + strings.Join(totals, ", ") + "."
	if all > shownEvents-room {
		text += " Only the first of each kind are shown; --json has more."
	}
	fmt.Fprintf(w, "  %s\n", term.Wrap(text, term.Columns(w), "  "))
}

func printFindings(w io.Writer, findings []capture.Finding) {
	style := term.StyleFor(w)
	if len(findings) == 0 {
		fmt.Fprintf(w, "  %s\n", style.Green("None."))
	}
	for i, f := range findings {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "  %s %s\n", style.Yellow(f.Title), style.Dim(fmt.Sprintf("[%s, %s]", f.ID, term.Plural(f.Count, "time"))))
		for _, line := range [][2]string{{"frames", Frames(f)}, {"sent by", Senders(f)}, {"seen", f.Evidence}, {"why", f.Why}, {"fix", f.Fix}} {
			if line[1] != "" {
				fmt.Fprintf(w, "    %s %s\n", style.Dim(fmt.Sprintf("%-8s", line[0])),
					term.Wrap(term.Safe(line[1]), min(term.Columns(w), 120), strings.Repeat(" ", 13)))
			}
		}
	}
}

// Frames lists the frames that show a finding, as in "3, 8, …".
func Frames(f capture.Finding) string {
	list := commaList(f.Frames)
	if f.Count > len(f.Frames) {
		list += ", …"
	}
	return list
}

// Senders lists who sent the messages of a finding.
func Senders(f capture.Finding) string {
	if f.MoreSenders {
		return strings.Join(f.Senders, ", ") + ", and others"
	}
	return strings.Join(f.Senders, ", ")
}
