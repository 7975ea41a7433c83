// Package enet is the client half of ENet 1.3, and a reader of its captures. It is not for users.
//
// A datagram is a header and a row of commands. Numbers are big-endian.
//
//	header    has time:1  compressed:1  session:2  receiver's peer id:12   [sent time, ms:16]  [CRC32:32]
//	command   flags and kind:8  channel:8  reliable number:16   the kind's fields   [data]
//
// Each channel numbers its reliable commands, and each of them is acknowledged by itself. An
// unreliable command carries the number of the last reliable one, and counts from 1 after it, so
// both sorts have one order. Channel 255 carries the connection's own commands, such as pings.
package enet

import (
	"fmt"

	"github.com/scrimwire/scrimwire/codec/channel"
)

// MaxChannels is the most channels that a connection can have.
const MaxChannels = 255

// Kind is ENet as a [channel.Kind].
type Kind struct {
	// Channels is how many channels a client asks for, from 1 to [MaxChannels]. The server may grant fewer.
	Channels int
	// Data is the word that the server gets with its connect event.
	Data uint32
	// DataIsUID makes each client send its own uid as that word.
	DataIsUID bool
	// Checksum says that every datagram has a CRC32.
	Checksum bool
	// Compress makes a client send through the range coder. What arrives compressed is read either way.
	Compress bool
}

// Traits implements [channel.Kind].
func (k Kind) Traits() channel.Traits {
	return channel.Traits{Name: "enet", Reliable: true, Timed: true, SendsUID: k.DataIsUID, Channels: true, Checksum: k.Checksum}
}

// DisconnectError is why a connection ended, when the server ended it.
type DisconnectError struct {
	// Data is the server's data word. Most games give their reason in it.
	Data uint32
}

func (e *DisconnectError) Error() string {
	return fmt.Sprintf("the server disconnected, with data %d", e.Data)
}
