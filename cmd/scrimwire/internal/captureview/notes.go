package captureview

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/term"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/fixtures"
)

// PrintNotes says what a listing or a report leaves out.
func PrintNotes(w io.Writer, r *capture.Report) {
	PrintUnread(w, r.Capture)
	if other := r.Capture.Datagrams - (r.Datagrams - r.Segments); r.Decoded > 0 && other > 0 {
		which := fmt.Sprint("not on port ", r.Port)
		if r.Segments > 0 {
			which = "of other traffic"
		}
		fmt.Fprintf(w, "left out: %s %s\n", term.Plural(other, "UDP datagram"), which)
	}
	for _, t := range r.Transports {
		if t.Recognised {
			fmt.Fprintf(w, "port %d is %s, and was read as that; for bots, the dialect needs %s\n", t.Port, transportTitle(t.Name), transportSetting(t))
		}
	}
	if r.TLSConnections > 0 && r.Decoded > 0 {
		fmt.Fprintf(w, "left out: %s in TLS, which is encrypted\n", term.Plural(r.TLSConnections, "connection"))
	}
	if r.HTTPConnections > 0 {
		fmt.Fprintf(w, "left out: %s of plain HTTP, such as pages or long polling\n", term.Plural(r.HTTPConnections, "connection"))
	}
	if r.SkippedSegments > 0 {
		fmt.Fprintf(w, "left out: %s that can't be read without earlier bytes of their stream; start the capture before the clients connect\n",
			term.Plural(r.SkippedSegments, "TCP segment"))
	}
	if r.Gaps > 0 {
		fmt.Fprintf(w, "the capture lacks bytes of TCP in %s; check its snap length, and what the capture tool dropped\n", term.Plural(r.Gaps, "place"))
	}
	if r.Decoded > 0 && r.Undecodable > 0 && r.Stats == nil {
		fmt.Fprintf(w, "%s of %s did not decode; --stats says why\n", term.Count(r.Undecodable), term.Plural(r.Decoded+r.Undecodable, "message"))
	}
	if r.Decoded > 0 && r.Selected == 0 {
		fmt.Fprintf(w, "the filter selects none of %s\n", term.Plural(r.Decoded+r.Undecodable, "message"))
	}
}

func transportSetting(t capture.Transport) string {
	if t.Checksum {
		return fmt.Sprintf(`"transport: {kind: %s, checksum: true}"`, t.Name)
	}
	return fmt.Sprintf(`"transport: %s"`, t.Name)
}

// PacketNoun is what the game's packets are: "datagram", "segment", or "packet" if it has both.
func PacketNoun(r *capture.Report) string {
	switch r.Segments {
	case 0:
		return "datagram"
	case r.Datagrams:
		return "segment"
	}
	return "packet"
}

// Ports names the server's ports, as in "port 7777" or "TCP port 7000 and UDP port 7001".
func Ports(r *capture.Report) string {
	if len(r.Transports) == 0 || len(r.Transports) == 1 && r.Transports[0].Name == "udp" {
		return fmt.Sprint("port ", r.Port)
	}
	var parts []string
	for _, t := range r.Transports {
		parts = append(parts, fmt.Sprintf("%s port %d", transportTitle(t.Name), t.Port))
	}
	return strings.Join(parts, " and ")
}

// transportTitle is a transport's name in a sentence. Those that no dialect names, such as "tls", are initials.
func transportTitle(name string) string {
	for _, kind := range codec.ChannelKinds {
		if kind.Name == name {
			return cmp.Or(kind.Title, name)
		}
	}
	return strings.ToUpper(name)
}

var formatTitles = map[string]string{"json": "JSON"}

// PrintUnread names the frames that could not be read, that were copies, or that the capture tool missed.
func PrintUnread(w io.Writer, s capture.Summary) {
	style := term.StyleFor(w)
	for _, f := range s.Files {
		fmt.Fprintf(w, "frames from %d on are those of %s\n", f.FirstFrame, term.Safe(filepath.Base(f.Name)))
	}
	for _, u := range s.Unread {
		fmt.Fprintf(w, "%s %s, from frame %d: %s\n", style.Yellow("could not read"), term.Plural(u.Frames, "frame"), u.FirstFrame, u.Reason)
	}
	if s.Copies > 0 {
		fmt.Fprintf(w, "left out: %s of packets that were captured twice, as on a bridge or a second interface\n", term.Plural(s.Copies, "frame"))
	}
	if s.Dropped > 0 {
		fmt.Fprintf(w, "%s %s, which may show as loss or as stalls\n", style.Yellow("the capture tool missed"), term.Plural(s.Dropped, "packet"))
	}
}

// NothingDecoded says what a capture held in place of the dialect's messages, and what to try.
func NothingDecoded(r *capture.Report, source string) string {
	if len(r.Ports) == 0 {
		return fmt.Sprintf("%s has no UDP datagram and no TCP data in its %s; check the interface (a game on this machine is on loopback) and the capture filter",
			source, term.Plural(r.Capture.Frames, "frame"))
	}
	var text strings.Builder
	if r.Port != 0 {
		fmt.Fprintf(&text, "nothing on port %d matches the dialect %q; %s holds:\n", r.Port, r.Dialect, source)
	} else {
		fmt.Fprintf(&text, "nothing matches the dialect %q; %s holds:\n", r.Dialect, source)
	}
	for _, p := range r.Ports {
		noun := map[string]string{"UDP": "datagram", "TCP": "segment"}[p.Protocol]
		fmt.Fprintf(&text, "  port %d: %s, %s, %s\n", p.Port, term.Plural(p.Datagrams, noun), term.Plural(p.Clients, "client"), looks(p))
		for _, sample := range p.Samples {
			fmt.Fprintf(&text, "    %s\n", term.Truncate(Shown([]byte(sample), p.Binary), 70))
		}
	}
	return text.String() + advice(r)
}

// looks says what a port's traffic looks like, as in "JSON over TCP, each behind a u16be length".
func looks(p capture.PortTraffic) string {
	words := transportTitle(p.Transport)
	if p.Format != "" {
		words = cmp.Or(formatTitles[p.Format], p.Format) + " over " + words
	}
	if p.Framing != "" {
		words += ", " + p.Framing
	}
	return words
}

func isEncrypted(p capture.PortTraffic) bool {
	return slices.Contains([]string{"tls", "dtls", "quic"}, p.Transport)
}

func advice(r *capture.Report) string {
	const plainText = "which is encrypted and can't be read; capture with encryption off, or behind the proxy that ends it"
	named := slices.IndexFunc(r.Ports, func(p capture.PortTraffic) bool { return p.Port == r.Port })
	readable := slices.IndexFunc(r.Ports, func(p capture.PortTraffic) bool { return p.Format != "" })
	if named >= 0 && r.Ports[named].Format != "" {
		readable = named
	}
	likeliest := r.Ports[max(named, 0)]
	encrypted := fmt.Sprintf("port %d is %s, %s", likeliest.Port, transportTitle(likeliest.Transport), plainText)
	switch name := fittingBuiltIn(r); {
	case name != "":
		return "it looks like a built-in; try --dialect " + name
	case r.Port != 0 && named < 0:
		return "leave out --port, or give one of these"
	case likeliest.Transport == "websocket" && likeliest.Format == "":
		return fmt.Sprintf("no message on port %d can be read; start the capture before the clients connect", likeliest.Port)
	case isEncrypted(likeliest) && (named >= 0 || readable < 0):
		return encrypted
	case readable < 0:
		return "none of it shows a game's messages; check the interface and the capture filter"
	}
	next := fmt.Sprintf(`to write a dialect for it: scrimwire learn FILE --port %d -o game.yaml`+"\n"+
		"then inspect it with --dialect game.yaml", r.Ports[readable].Port)
	if isEncrypted(likeliest) {
		return encrypted + "\n" + strings.Replace(next, "for it", "for the rest", 1)
	}
	return next
}

// Shown returns a message as a person can read it: escaped text, or hex.
func Shown(message []byte, binary bool) string {
	if binary {
		return fmt.Sprintf("% x", message)
	}
	return term.Safe(message)
}

// fittingBuiltIn returns another built-in dialect that reads the first payload of a busy port, or "".
func fittingBuiltIn(r *capture.Report) string {
	for _, name := range fixtures.Names(fixtures.Dialect) {
		dialect, err := codec.Load(name)
		if err != nil || name == r.Dialect {
			continue
		}
		for _, from := range []codec.Direction{codec.FromClient, codec.FromServer} {
			scanner := dialect.NewScanner(from)
			for _, p := range r.Ports {
				if len(p.Samples) == 0 || p.Transport != dialect.Connections[0].Name || p.Framing != "" {
					continue
				}
				scanner.Reset([]byte(p.Samples[0]))
				if scanner.Next() && scanner.Record() != nil {
					return name
				}
			}
		}
	}
	return ""
}
