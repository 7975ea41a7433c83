// Package analysis makes statistics, a match's story and findings out of a stream of messages.
//
// A capture shows one event many times, once for each client that is told, and may begin or end anywhere. So every
// client has its own view of the match, and only one client of each match adds events to the story. Nothing is judged
// against a state that the capture has not shown.
package analysis

import (
	"net/netip"
	"time"
)

// Stats describes a game's traffic. A figure that the traffic does not show is absent, never 0.
// Where a filter is given, the counts are of what it selects; all else is of the whole.
type Stats struct {
	Start      time.Time `json:"start,omitzero"` // of the capture; other times are seconds since
	Seconds    float64   `json:"seconds"`        // from the game's first datagram to its last
	FromClient Traffic   `json:"from_client"`
	FromServer Traffic   `json:"from_server"`
	// TickRate is how often a second the server sends a client news of one player.
	TickRate float64 `json:"tick_rate_hz,omitempty"`
	// Relays is set, and TickRate is not, if the server passes each update on as it comes.
	Relays bool `json:"relays,omitempty"`
	// RoundTrip is from a request to its reply, as seen from where the capture was taken.
	RoundTrip *Timing  `json:"round_trip_ms,omitempty"`
	Types     []Type   `json:"types"`
	Clients   []Client `json:"clients"`
	// UntrackedDatagrams came from or went to clients beyond MaxClients. They are in the totals alone.
	UntrackedDatagrams int    `json:"untracked_datagrams,omitempty"`
	Series             Series `json:"series"`
	Story              Story  `json:"story"`
	// FirstScores has the score that each match was first seen with, which is no event.
	FirstScores []Event   `json:"-"`
	Findings    []Finding `json:"findings"`
}

// Traffic is what one side sent. Datagrams counts TCP segments too, and Bytes are the payload of both.
type Traffic struct {
	Datagrams          int     `json:"datagrams"`
	Bytes              int     `json:"bytes"`
	Messages           int     `json:"messages"`
	Undecodable        int     `json:"undecodable"`
	DatagramsPerSecond float64 `json:"datagrams_per_second,omitempty"`
	BytesPerSecond     float64 `json:"bytes_per_second,omitempty"`
	// UpdateGap is from one UPDATE of a player to the next.
	UpdateGap *Timing `json:"update_gap_ms,omitempty"`
	Loss      *Loss   `json:"loss,omitempty"`
}

// Timing sums up some intervals, in milliseconds. Jitter is their standard deviation.
type Timing struct {
	Count  int     `json:"count"`
	Mean   float64 `json:"mean"`
	Jitter float64 `json:"jitter"`
	Max    float64 `json:"max"`
}

// Loss compares the sequence numbers that the capture shows with their range.
type Loss struct {
	Expected int64 `json:"expected"`
	Lost     int64 `json:"lost"`
}

// Type is the traffic of one message type in one direction. Messages includes Resends.
type Type struct {
	Name      string  `json:"type"`
	From      string  `json:"from"`
	Messages  int     `json:"messages"`
	Resends   int     `json:"resends,omitempty"`
	Bytes     int     `json:"bytes"`
	PerSecond float64 `json:"per_second,omitempty"`
	// Channels lists those that it came on, in a transport that has several.
	Channels []int `json:"channels,omitempty"`
	// Gap is from one datagram with this type to the next of the same client; for UPDATE, of the same player.
	Gap *Timing `json:"gap_ms,omitempty"`
}

// Client is the traffic between one address and the server. Name and UID are text from the wire.
type Client struct {
	Address    netip.AddrPort `json:"address"`
	Name       string         `json:"name,omitempty"`
	UID        string         `json:"uid,omitempty"`
	Linked     bool           `json:"linked"`
	Match      int            `json:"match"` // clients that hear of each other share a number, from 1
	Seconds    float64        `json:"seconds"`
	FromClient Traffic        `json:"from_client"`
	FromServer Traffic        `json:"from_server"`
	RoundTrip  *Timing        `json:"round_trip_ms,omitempty"`
	Types      []Type         `json:"types"`
}

// Series is traffic over time, in at most MaxIntervals equal intervals.
type Series struct {
	StartSeconds    float64    `json:"start_seconds"`
	IntervalSeconds float64    `json:"interval_seconds"`
	Intervals       []Interval `json:"intervals"`
}

// Interval is the traffic in one interval of a Series.
type Interval struct {
	ClientDatagrams int `json:"client_datagrams"`
	ClientBytes     int `json:"client_bytes"`
	ServerDatagrams int `json:"server_datagrams"`
	ServerBytes     int `json:"server_bytes"`
	Undecodable     int `json:"undecodable"`
}

// Story is what happened in the game. Totals counts every event by kind; Events holds the first MaxEvents of each kind.
type Story struct {
	Totals map[string]int `json:"totals"`
	Events []Event        `json:"events"`
}

// Event is one thing that happened, once however many clients were told.
type Event struct {
	Frame   int     `json:"frame"`
	Seconds float64 `json:"seconds"`
	Match   int     `json:"match"`
	Kind    string  `json:"kind"` // join, leave, kick, phase, hit, pickup, drop, capture, score, guard, objective or mission
	Text    string  `json:"text"` // may hold names from the wire
	// Score is red's and blue's, in an event of the kind "score".
	Score []int64 `json:"score,omitempty"`

	seenBy *client
}

// Finding is one kind of fault, with every place that shows it summed up.
type Finding struct {
	ID      string   `json:"id"`
	Title   string   `json:"title"`
	Count   int      `json:"count"`
	Frames  []int    `json:"frames"`  // the first few
	Senders []string `json:"senders"` // the first few, as "client 10.0.0.2:50000 (alice)"
	// MoreSenders is set if Senders is not all of them.
	MoreSenders bool   `json:"more_senders,omitempty"`
	Evidence    string `json:"evidence"` // may hold text from the wire
	Why         string `json:"why"`
	Fix         string `json:"fix"`
	// Packets holds those of Frames, if they were kept.
	Packets []*Packet `json:"-"`

	senderKeys []senderKey
}

// The limits of an analysis.
const (
	MaxClients   = 50_000
	MaxIntervals = 600
	MaxEvents    = 500

	maxPlayers   = 200_000
	maxTextBytes = 64 // of a name or uid that is kept
)
