package analysis

import (
	"net/netip"
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/cached"
	"github.com/scrimwire/scrimwire/capture/internal/decode"
	"github.com/scrimwire/scrimwire/codec"
)

type message = *decode.Message

// Analyser takes the messages of one capture, in order.
type Analyser struct {
	dialect *codec.Dialect
	update  *codec.Message
	// requests are the handshake's and the periodic steps that have a reply; the first joinSteps are the handshake's.
	requests  []codec.Step
	joinSteps int

	clients       cached.Map[[2]netip.AddrPort, *client]
	order         []*client
	servers       map[netip.AddrPort]*server
	players       int
	recentPlayers [1 << 12]recentPlayer
	untracked     *client // stands for all beyond MaxClients

	// Of the current datagram:
	client   *client
	datagram int     // counts from 1
	counted  bool    // it is in the client's traffic
	packet   *Packet // a copy of it, if packets are kept

	keepsPackets bool

	start       time.Time
	first, last time.Duration
	series      series
	ticks       ticks
	story       Story
	firstScores []Event
	findings    map[string]*Finding
	padding     struct{ wasted, total int }
	worstStall  time.Duration
	pauses      []pause
	// commaRank and leftoversRank tell how good the evidence of those findings is.
	commaRank, leftoversRank int
	hasCommas                bool // some player has commaValues
}

// New returns an analyser of one dialect's messages. With keepPackets, each finding has the packets that it lists.
func New(d *codec.Dialect, keepPackets bool) *Analyser {
	noReply := func(s codec.Step) bool { return s.Send == nil || s.Expect == nil }
	return &Analyser{
		requests:  slices.DeleteFunc(slices.Concat(d.Join, d.Periodic), noReply),
		joinSteps: len(slices.DeleteFunc(slices.Clone(d.Join), noReply)),
		dialect:   d, update: d.Message("UPDATE"), untracked: &client{}, keepsPackets: keepPackets,
		servers: map[netip.AddrPort]*server{},
		story:   Story{Totals: map[string]int{}, Events: []Event{}}, findings: map[string]*Finding{}, ticks: newTicks(),
	}
}

// Add takes a message. The counts are of selected messages only, and the findings are of all.
func (a *Analyser) Add(m message, selected bool) {
	if m.Index == 0 {
		a.beginDatagram(m)
	}
	c := a.client
	a.packet.addData(m)
	if selected {
		a.count(c, m)
	}
	a.checkText(c, m)
	if m.Record == nil || m.Record.Empty || c == a.untracked {
		return
	}
	if m.Type() == "SPAWN" {
		c.noteSpawn(m) // a resend too, since the client may only now hear of it
	}
	if m.Resend {
		return
	}
	a.sequence(c, m)
	a.exchange(c, m)
	if m.From == codec.FromClient {
		a.fromClient(c, m)
	} else {
		a.fromServer(c, m)
	}
}

// EndPacket follows the messages of a packet. One that had none, such as an acknowledgement, is counted unless a filter is at work.
func (a *Analyser) EndPacket(m message, counts bool) {
	if m.Index == 0 {
		a.beginDatagram(m)
		if counts {
			a.countPacket(a.client, m)
		}
	}
	if m.Leftovers != nil {
		a.checkLeftovers(a.client, m)
	}
}

func (a *Analyser) beginDatagram(m message) {
	if a.datagram == 0 {
		a.start, a.first, a.last = m.Time.Add(-m.Elapsed), m.Elapsed, m.Elapsed
	}
	a.datagram++
	a.last, a.client, a.counted = max(a.last, m.Elapsed), a.clientOf(m), false
	a.client.prefetch(m.From)
	a.client.last = max(a.client.last, m.Elapsed)
	a.client.sides[m.From].lastSeen = m.Elapsed
	a.client.server.noteActivity(m)
	a.client.server.hasSent = a.client.server.hasSent || m.From == codec.FromServer
	if a.keepsPackets {
		a.packet = newPacket(m, a.client)
	}
	a.checkDatagram(a.client, m)
}

func (a *Analyser) fromClient(c *client, m message) {
	if c.name == "" {
		c.name = keep(a.text(m, "name"))
	}
	p := a.claim(c, m)
	switch m.Type() {
	case "UPDATE":
		a.clientUpdate(c, p, m)
	case "FLAG":
		a.checkFlagClaim(c, m)
	case "BYE":
		a.leave(c, m, "leave", "leaves")
	}
}

func (a *Analyser) fromServer(c *client, m message) {
	if m.Record.Template.Message != a.update {
		a.noteServerMessage(c, m)
		return
	}
	subject := m.Subject()
	p := a.player(c, subject)
	if p != nil {
		c.joinMatch(p.owner)
	}
	if p != nil && a.hasCommas {
		a.compareCommas(p, m)
	}
	a.serverUpdate(c, p, subject, m)
}

func (a *Analyser) text(m message, field string) []byte  { return m.Record.Text(a.dialect.Slot(field)) }
func (a *Analyser) number(m message, field string) int64 { return m.Record.Int(a.dialect.Slot(field)) }
func (a *Analyser) has(m message, field string) bool     { return m.Record.Has(a.dialect.Slot(field)) }

// choice returns an enum field by its name, and any other as it was sent.
func (a *Analyser) choice(m message, name string) string {
	if field := m.Record.Template.Field(name); field != nil && field.Enum != nil && m.Record.Has(field.Slot) {
		return field.Enum.Values[m.Record.Int(field.Slot)]
	}
	return keep(a.text(m, name))
}

// keep copies text from the wire, up to a bound.
func keep(text []byte) string { return string(text[:min(len(text), maxTextBytes)]) }
