// Package channel is the layer between wire bytes and payloads. A payload is what a format reads:
// one or more whole messages. Each kind of channel is a package below this one. It is not for users.
//
// A channel has no socket and no clock: bytes and the time go in, and bytes come out. It knows
// nothing of the format either. Where it needs one, it is handed a [Format].
package channel

import (
	"errors"
	"net/http"
	"net/url"
	"time"
)

// Route is how a payload travels. A channel uses the parts that it has, and ignores the rest.
type Route struct {
	// Via is the place of the connection among those of the dialect.
	Via uint8
	// Channel is one of several ordered streams of a connection.
	Channel uint8
	// Reliable asks for resends until the payload is acknowledged.
	Reliable bool
	// Unsequenced lets a payload that is not reliable be delivered after a later one.
	Unsequenced bool
	// Binary marks a payload as not text, for a channel that tells the two apart.
	Binary bool
	// Ack asks the other side to answer, in a channel whose messages can ask for that.
	Ack bool
	// Unanswered says that the other side says nothing back, for a channel that would wait for that.
	Unanswered bool
	// Port is the server's port, or 0 for that of the game.
	Port uint16
}

// Payload is one or more whole messages that have arrived.
type Payload struct {
	Data []byte
	Route
	// Seq numbers its packet, in a channel that numbers them. Late marks one that a newer packet has overtaken.
	Seq  int64
	Late bool
}

// Kind is a channel as a dialect has set it up. It is safe for concurrent use.
type Kind interface {
	// Traits tells what the channel needs and gives.
	Traits() Traits
	// NewDialer returns a maker of clients. The format reads the server's messages, and writes the client's.
	NewDialer(format Format) Dialer
	// NewObserver returns a reader of one captured connection. Each format reads what that side sends.
	NewObserver(client, server Format) Observer
}

// Traits is what the layers around a channel need to know of it.
type Traits struct {
	// Name is the kind's name in a dialect and in a report.
	Name string
	// Reliable says that a payload marked as reliable arrives once and in order.
	Reliable bool
	// Stream says that its wire is a stream of bytes, and not datagrams.
	Stream bool
	// Timed says that it gives its own round trips to a [Meter].
	Timed bool
	// TakesTurns says that it has one message under way at most, and tells of that in its [Status].
	TakesTurns bool
	// SendsUID says that its handshake carries the UID of [Options].
	SendsUID bool
	// SendsAuth says that its handshake carries the Auth of [Login].
	SendsAuth bool
	// Bare says that a datagram holds the format's messages and nothing else.
	Bare bool
	// Channels says that each payload comes on a numbered channel, which its [Route] has.
	Channels bool
	// Checksum says that it is set up with "checksum: true".
	Checksum bool
	// Upgrades says that a connection opens with HTTP, so that its port may serve pages too.
	Upgrades bool
}

// Dialer makes clients that share its buffers. It and its clients belong to one goroutine.
type Dialer interface {
	Dial(options Options) Client
}

// Options is what sets one client apart.
type Options struct {
	// Wire takes the client's bytes.
	Wire Wire
	// Status is where the client keeps what the layers above read.
	Status *Status
	// Seed decides the client's random choices.
	Seed uint64
	// UID is the number that the client calls itself by, for a channel whose handshake carries it.
	UID int64
	// Player fills {name} and {uid} in a handshake. It may be nil.
	Player Player
	// Target is the server's address, for a channel whose handshake names it. It may be nil.
	Target *url.URL
	// Login is the client's own part of such a handshake.
	Login Login
	// Meter takes what the channel measures. It may be nil.
	Meter Meter
}

// Login is what one client shows in a handshake, beyond what the dialect gives all.
type Login struct {
	// Headers go into a WebSocket's upgrade, in place of the dialect's of the same names.
	Headers http.Header
	// Auth is a JSON object that takes the place of a Socket.IO dialect's, or empty.
	Auth string
}

// Meter takes the measurements of a channel that has acknowledgements of its own.
type Meter interface {
	// RoundTrip says that the bytes in Receive acknowledge a packet that left at this time.
	RoundTrip(sent time.Duration)
	// Resent says that something was sent again, for want of an acknowledgement.
	Resent()
}

// Wire is the transport, as one client sees it.
type Wire interface {
	// Write sends a packet to a port of the server, or with 0 to that of the game. It must not keep the bytes.
	Write(port uint16, data []byte)
}

// Status is the state of a client's connection.
type Status struct {
	// HeardAt is when a packet of this connection last arrived.
	HeardAt time.Duration
	// Backlog counts the reliable payloads that are not yet acknowledged.
	Backlog int
	// Lost counts the server's packets that are known to be missing.
	Lost int64
	// Opening says that the channel's own handshake is under way. Messages wait for its end.
	Opening bool
	// Connecting says that the stream below the channel is not yet connected, so that what is written to it waits.
	Connecting bool
	// Busy says that a message which is sent now would have to wait for its turn.
	Busy bool
	// Err is why the connection has ended, or nil while it lasts.
	Err error
}

// SentAwayError is a Status's Err when the server has chosen to end this one connection, and goes on with the others.
type SentAwayError struct{ Cause error }

func (e SentAwayError) Error() string { return e.Cause.Error() }
func (e SentAwayError) Unwrap() error { return e.Cause }

// Client is a client's end of one connection.
type Client interface {
	// Send takes one message. It may hold that until Flush, which must come before another client of the dialer is used.
	Send(now time.Duration, message []byte, route Route)
	// Flush writes what Send has held.
	Flush(now time.Duration)
	// Tick is Flush, and also does what is due: resends, acknowledgements and timeouts.
	Tick(now time.Duration)
	// Receive takes bytes from the server, and returns the payloads to act on. They hold until the dialer's
	// next Receive. An error says why the bytes could not be read; the connection goes on, unless its Status says otherwise.
	Receive(now time.Duration, data []byte) ([]Payload, error)
	// Close ends the connection, and tells the server if the channel has a way to.
	Close(now time.Duration)
	// Prefetch asks the processor for the client's memory.
	Prefetch()
}

// ErrSkipped is an [Observer]'s error for bytes that it has left out, through no fault of their sender.
var ErrSkipped = errors.New("the capture lacks the start of a message, so the rest of it is skipped")

// HistoryError is an [Observer]'s error for a message that may be sound, and refer to earlier bytes that it has not seen.
type HistoryError struct{ Cause error }

func (e HistoryError) Error() string { return e.Cause.Error() }
func (e HistoryError) Unwrap() error { return e.Cause }

// Observer reads both directions of one connection in a capture.
type Observer interface {
	// Read takes the next bytes of one side, and returns their payloads, resent ones too. They hold until the next call.
	Read(fromServer bool, data []byte) ([]Observed, error)
}

// Observed is a payload in a capture.
type Observed struct {
	Payload
	// Session tells one run of Seq from the next, where a client joins again from the same address.
	Session int64
	// Resent marks a reliable payload that the capture has shown before. Where only a fragment came again, it has no Data.
	Resent bool
	// Unordered marks a reliable payload that the capture shows after a later one, or with an earlier one missing.
	Unordered bool
}

// Format is what a channel may ask of a dialect's format. It reads what one side sends, and writes what the other does.
type Format interface {
	// Cut returns how many bytes the first message of data takes, with whatever ends it.
	// If data does not show where the message ends, it returns all of data, and whole is false.
	Cut(data []byte) (size int, whole bool)
	// Separator returns the bytes that stand between two messages of one payload.
	Separator() []byte
	// Header returns a message of the dialect that the channel uses as its header, and whose fields are whole numbers.
	Header(message string, fields ...string) Header
}

// Header reads and writes a channel's header. Its values are in the order of its fields.
type Header interface {
	// Read fills values if data starts with this header, and returns what follows it. An error says that it starts with no message at all.
	Read(data []byte, values []int64) (rest []byte, ok bool, err error)
	// Append writes the header to dst.
	Append(dst []byte, values []int64) []byte
}
