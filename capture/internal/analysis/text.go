package analysis

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode"

	"github.com/scrimwire/scrimwire/capture/internal/decode"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/format"
)

// maxCommaValues bounds the numbers of a player that wait to be seen again from the server.
const maxCommaValues = 32

// How good the evidence on decimal commas is.
const (
	commaFollowed = iota + 1
	commaRead
	commaMisread
)

// commaValue is a number that a client wrote with a decimal comma.
type commaValue struct {
	field          *codec.Field
	text           string
	frame          int
	value, misread float64 // as meant, and with the comma taken for a thousands separator
}

func (a *Analyser) checkDatagram(c *client, m message) {
	if m.Fragments > 0 {
		a.raise(fragmented, c, m, func() string {
			return fmt.Sprintf("a datagram of %d bytes came in %d IP fragments", m.Length, m.Fragments)
		})
	}
	if m.FromOtherAddress {
		a.raise(otherAddress, c, m, func() string {
			return fmt.Sprintf("%s sends to %s, and is answered from %s", c.address, m.Server.Addr(), m.Src.Addr())
		})
	}
	if m.Gap { // the updates that it hides are no stall
		c.sides[m.From].updates.watching = false
	}
	if m.Snapped {
		a.raise(snapLength, c, m, func() string {
			return fmt.Sprintf("the capture kept only the first %d bytes of a TCP segment", m.Length)
		})
	}
	if m.Cut() {
		a.raise(snapLength, c, m, func() string {
			return fmt.Sprintf("the capture kept %d of a datagram's %d bytes", len(m.Payload), m.Length)
		})
	}
}

// checkText looks at how a message is written.
func (a *Analyser) checkText(c *client, m message) {
	fault, failed := errors.AsType[*codec.Error](m.Err)
	// One NUL is a C string's end. In what is not text, NULs are data.
	if m.Index == 0 && m.Padding > 1 && !m.Binary && (!failed || fault.Cause != format.Binary) {
		a.padding.wasted += m.Padding
		a.padding.total += m.Length
		a.raise(nulPadding, c, m, nil)
	}
	switch {
	case failed:
		a.raise(cmp.Or(faultKinds[fault.Cause], undecodable), c, m, fault.Error)
	case m.Err != nil && !errors.Is(m.Err, decode.ErrCut):
		a.raise(undecodable, c, m, m.Err.Error)
	case m.Record != nil && m.Record.DecimalComma:
		a.raise(decimalComma, c, m, func() string { return fmt.Sprintf("it sent %q", keep(m.Text)) })
	}
}

// checkLeftovers notes what follows the text. The best evidence is what a client was sent, with the most to read in it.
func (a *Analyser) checkLeftovers(c *client, m message) {
	f := a.raiseAt(staleBuffer, place{m.Frame, a.packet}, c, m.From, nil)
	rank := 1
	if m.From == codec.FromServer {
		for _, b := range m.Leftovers[:min(len(m.Leftovers), maxTextBytes)] {
			if unicode.IsLetter(rune(b)) {
				rank++
			}
		}
		rank++
	}
	if rank > a.leftoversRank {
		a.leftoversRank = rank
		f.Evidence = fmt.Sprintf("in frame %d, %s got %d more bytes after the text: %q", m.Frame, c.sender(1-m.From), len(m.Leftovers), keep(m.Leftovers))
	}
}

func (a *Analyser) noteCommas(p *player, m message) {
	if !m.Record.DecimalComma || a.commaRank == commaMisread {
		return
	}
	for _, field := range m.Record.Template.Fields {
		text := bytes.TrimSpace(m.Record.Text(field.Slot))
		misread, err := strconv.ParseFloat(string(bytes.Replace(text, []byte(","), nil, 1)), 64)
		if value := m.Record.Float(field.Slot); err == nil && field.Type != codec.Text && value != misread {
			p.commaValues = append(p.commaValues, commaValue{field, string(text), m.Frame, value, misread})
			a.hasCommas = true
		}
	}
	p.commaValues = slices.Delete(p.commaValues, 0, max(0, len(p.commaValues)-maxCommaValues))
}

// compareCommas sets what a client sent beside what the server passed on. A misreading is the best evidence;
// short of that, a right reading; short of that, whatever came next.
func (a *Analyser) compareCommas(p *player, m message) {
	if a.commaRank == commaMisread || len(p.commaValues) == 0 {
		return
	}
	near := func(x, y float64) bool { return math.Abs(x-y) <= math.Abs(y)*1e-6 }
	for _, sent := range p.commaValues {
		if !m.Record.Has(sent.field.Slot) {
			continue
		}
		passed, rank, verdict := m.Record.Float(sent.field.Slot), commaFollowed, ""
		switch {
		case near(passed, sent.misread):
			rank, verdict = commaMisread, ": it took the comma for a thousands separator"
		case near(passed, sent.value):
			rank, verdict = commaRead, ": this server got it right, but one in another culture would not"
		}
		if rank > a.commaRank {
			a.commaRank = rank
			a.findings[decimalComma.id].Evidence = fmt.Sprintf("frame %d sent %s = %s, and in frame %d the server passed on %s%s",
				sent.frame, sent.field.Name, sent.text, m.Frame, keep(m.Record.Text(sent.field.Slot)), verdict)
		}
	}
}
