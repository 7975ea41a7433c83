package analysis

import (
	"net/netip"
	"slices"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/format"
)

const maxFrames, maxSenders = 10, 5 // that a finding lists

// kind is a kind of finding.
type kind struct{ id, title, why, fix string }

var (
	snapLength = &kind{"snap-length", "The capture cut packets short",
		"What was cut off can't be decoded, so the counts and other findings miss it. The game itself is not at fault.",
		`Capture again with no snap length: "tcpdump -s 0", or clear Snaplen in Wireshark's capture options.`}
	undecodable = &kind{"undecodable", "Messages do not fit the dialect",
		"Either the sender is wrong or the dialect is. These messages are missing from the counts by type.",
		`List them with --where 'error != nil'. Add what is meant to the dialect, or let "scrimwire learn" write one.`}
	unanswered = &kind{"unanswered-handshake", "A handshake was never answered",
		"The client never joined.",
		"Check that the server runs, that it listens on this address and not on loopback alone, and that the firewall passes its port. " +
			"A client should repeat its hello until it is answered."}
	otherAddress = &kind{"other-address", "The server replies from another address",
		"A connected socket, a firewall or a NAT drops a reply that is not from the address that was asked, so some clients never hear the server.",
		"Bind the server's socket to the address that clients use, or reply from each request's own address with IP_PKTINFO."}
	staleBuffer = &kind{"stale-buffer", "Packets leak what earlier messages left in the buffer",
		"The whole buffer is sent, so after its NUL a message carries the end of older ones. That leaks other players' data, and wastes bandwidth.",
		"Pass the length of the text to the send call, not the size of the buffer."}
	rubberBanding = &kind{"rubber-banding", "A player is pulled back again and again",
		"The player runs, snaps back and runs on. Client and server disagree on where it is, or an old position overwrites a newer one.",
		"Check the server's speed limit and walls against the client's. Number the updates, ignore old ones, and replay the later input after a correction."}
	stolenUID = &kind{"foreign-uid", "A client uses another's uid",
		"A server that trusts the uid lets one client move, shoot and score as another.",
		"Have the client send only for objects that it owns. Have the server tie each uid to the address that it was given to."}
	impossibleFlag = &kind{"flag-sequence", "A flag does something impossible",
		"A flag can be picked up only at home, by the other team, and dropped or returned only by its carrier. Clients will disagree on the score.",
		"Keep the flag's state on the server, check each claim against it, and send FLAG reliably."}
	positionJump = &kind{"position-jump", "A player's position jumps",
		"Others see a teleport. Unless it is a respawn, it is a cheat, mixed-up units, or two objects that share a uid.",
		`Limit speed on the server, and announce respawns. If the distance looks wrong, check "axes" and "scale" in the dialect.`}
	stall = &kind{"stall", "Updates stall",
		"Players freeze, then leap.",
		"If all clients stall together, look for a pause in the server: garbage collection, a lock, logging, a blocking call. " +
			"If one does, look at its frame time and its network."}
	fragmented = &kind{"fragmented", "Datagrams are fragmented",
		"Losing any fragment loses the whole datagram, and some routers drop all fragments.",
		"Keep datagrams to 1,200 bytes: split snapshots, and write fewer decimals."}
	nulPadding = &kind{"nul-padding", "Datagrams are padded with NULs",
		"The whole buffer is sent, not just the text in it. That wastes bandwidth, and a strict parser fails on the last field.",
		"Pass the length of the text to the send call, not the size of the buffer."}
)

// kinds is the order of a report: what hides other faults comes first.
var kinds = slices.Concat([]*kind{snapLength}, mistakes, []*kind{
	undecodable, otherAddress, unanswered, stolenUID, impossibleFlag, positionJump, rubberBanding, stall, fragmented, staleBuffer, nulPadding,
})

// mistakes has a kind for each that the formats know, and faultKinds has them by the causes that show them.
var mistakes, faultKinds = formatMistakes()

// decimalComma also shows in numbers that decode.
var decimalComma = faultKinds[format.Grouped]

func formatMistakes() (all []*kind, byCause map[format.Cause]*kind) {
	byCause = map[format.Cause]*kind{}
	for _, m := range format.Mistakes {
		k := &kind{m.ID, m.Title, m.Why, m.Fix}
		all = append(all, k)
		for _, cause := range m.Causes {
			byCause[cause] = k
		}
	}
	return all, byCause
}

// raise counts a fault in a message. evidence is called for the first of its kind, unless it is nil.
func (a *Analyser) raise(k *kind, c *client, m message, evidence func() string) {
	a.raiseAt(k, place{m.Frame, a.packet}, c, m.From, evidence)
}

func (a *Analyser) raiseAt(k *kind, at place, c *client, from codec.Direction, evidence func() string) *Finding {
	f := a.findings[k.id]
	if f == nil {
		f = &Finding{ID: k.id, Title: k.title, Why: k.why, Fix: k.fix}
		a.findings[k.id] = f
		if evidence != nil {
			f.Evidence = evidence()
		}
	}
	f.Count++
	if len(f.Frames) < maxFrames && !slices.Contains(f.Frames, at.frame) {
		f.Frames = append(f.Frames, at.frame)
		if at.packet != nil {
			f.Packets = append(f.Packets, at.packet)
		}
	}
	who := senderKey{server: c.server.address}
	if from == codec.FromClient {
		who.client = c.address
	}
	switch {
	case slices.Contains(f.senderKeys, who):
	case len(f.senderKeys) == maxSenders:
		f.MoreSenders = true
	default:
		f.senderKeys, f.Senders = append(f.senderKeys, who), append(f.Senders, c.sender(from))
	}
	return f
}

// senderKey is a sender: a client, or the server if client is not set.
type senderKey struct{ client, server netip.AddrPort }
