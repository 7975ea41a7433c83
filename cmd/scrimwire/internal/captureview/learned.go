package captureview

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/term"
)

// PrintLearned says what was left out and what to check, gives the three answers, and says what to run next.
// path and script are where the files were written, and target is the server's address, as a word for a shell.
func PrintLearned(w io.Writer, l *capture.Learned, path, script, target string) {
	style := term.StyleFor(w)
	PrintUnread(w, l.Capture)
	fmt.Fprintf(w, "The dialect decodes %s of the %s between port %d and %s.\n",
		term.Percent(float64(l.Decoded)/float64(max(l.Messages, 1))), term.Plural(l.Messages, "message"), l.Port, term.Plural(l.Clients, "client"))
	for _, traffic := range l.LeftOut {
		fmt.Fprintf(w, "%s %s.\n", style.Yellow("Left out:"), term.Safe(traffic))
	}
	for i, check := range l.Checks {
		fmt.Fprintf(w, "%s %s\n", style.Yellow(fmt.Sprintf("Check %d:", i+1)), term.Wrap(term.Safe(check), term.Columns(w), "         "))
	}
	printLikeness(w, l.Traffic)

	fmt.Fprintln(w)
	alike := !slices.ContainsFunc(l.Traffic, func(row capture.Likeness) bool { return !row.Alike })
	for i, good := range []bool{l.Join.Verdict == capture.Yes, l.Movement.Verdict == capture.Yes, alike} {
		colour := style.Yellow
		if good {
			colour = style.Green
		}
		text := term.Safe(l.Answers()[i])
		if term.IsTerminal(w) {
			text = term.Wrap(text, term.Columns(w), "  ")
		}
		question, answer, _ := strings.Cut(text, "?")
		fmt.Fprintf(w, "%s?%s\n", question, colour(answer))
	}
	if path == "" || path == "-" {
		return
	}
	flags, bots := "", 10
	if script != "" {
		flags += " --script " + term.Safe(script)
	}
	if l.RoomSize > 0 {
		flags += fmt.Sprint(" --room-size ", l.RoomSize)
	}
	if 0 < l.RoomSize && l.RoomSize < bots { // a last room with one player might never start
		bots -= bots % l.RoomSize
	}
	if l.Rate >= 1 {
		flags += fmt.Sprintf(" --rate %.0f", min(l.Rate, 128))
	}
	fmt.Fprintf(w, "\nRead the comments in %s, then try:\n  scrimwire swarm %s --dialect %[1]s --bots %[4]d%[3]s\n", term.Safe(path), term.Safe(target), flags, bots)
}

func printLikeness(w io.Writer, rows []capture.Likeness) {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\n  message\ta real client\ta bot")
	for _, row := range rows {
		bot := fmt.Sprintf("%.3g/s, %d B", row.BotRate, row.BotBytes)
		if row.BotRate == 0 {
			bot = "never"
		} else if !row.Alike {
			bot += " (unlike)"
		}
		fmt.Fprintf(table, "  %s\t%.3g/s, %d B\t%s\n", row.Message, row.RealRate, row.RealBytes, bot)
	}
	_ = table.Flush() // the writer keeps its first error
}
