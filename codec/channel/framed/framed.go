// Package framed is the channel that cuts a TCP stream into messages: by a length in front of each,
// or where the format says that one ends. It is not for users.
package framed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/internal/stream"
)

// Length is the type of the prefix.
type Length uint8

// The types of prefix. With None, the format says where a message ends.
const (
	None Length = iota
	U8
	U16BE
	U16LE
	U32BE
	U32LE
	Varint
	Text // as the kind's Digits say
)

// Lengths holds the names of the types from U8 to Varint, as a dialect gives them.
var Lengths = []string{"u8", "u16be", "u16le", "u32be", "u32le", "varint"}

// widths holds the most bytes that a prefix of each type takes.
var widths = [...]int{U8: 1, U16BE: 2, U16LE: 2, U32BE: 4, U32LE: 4, Varint: binary.MaxVarintLen32, Text: 0}

var errLongVarint = errors.New("a message's length is a varint of more than 5 bytes")

// Kind is the framed channel.
type Kind struct {
	Length Length
	Digits Digits
	// CountsItself says that the length includes the prefix.
	CountsItself bool
	// ByRead takes whatever one read gives for a message, as a game does that has neither a length nor a delimiter.
	ByRead bool
	// BareClient and BareServer say that the first message of that side has no length and no delimiter. It is one read.
	BareClient, BareServer bool
	// TakesTurns makes a client write each message apart, and only once the one before it is answered.
	TakesTurns bool
	// Answered says that the server answers some message, so that turns give round trips.
	Answered bool
	// FirstReply returns how long the server may take to say anything, or 0 if it need not. The time runs from the
	// client's first message, or from the start if the server speaks unasked. It may be nil.
	FirstReply func() (within time.Duration, unasked bool)
}

// Traits implements [channel.Kind].
func (k Kind) Traits() channel.Traits {
	return channel.Traits{Name: "tcp", Reliable: true, Stream: true, TakesTurns: k.TakesTurns, Timed: k.TakesTurns && k.Answered}
}

// readPrefix returns the size of the prefix and that of the whole frame, or zeros if the prefix is not all there.
func (k *Kind) readPrefix(data []byte) (prefix, size int, err error) {
	prefix = widths[k.Length]
	if k.Length != Varint && len(data) < prefix {
		return 0, 0, nil
	}
	var length uint64
	switch k.Length {
	case U8:
		length = uint64(data[0])
	case U16BE:
		length = uint64(binary.BigEndian.Uint16(data))
	case U16LE:
		length = uint64(binary.LittleEndian.Uint16(data))
	case U32BE:
		length = uint64(binary.BigEndian.Uint32(data))
	case U32LE:
		length = uint64(binary.LittleEndian.Uint32(data))
	case Text:
		length, prefix, err = k.Digits.Read(data)
		if err != nil {
			return 0, 0, err
		}
	default:
		length, prefix = binary.Uvarint(data[:min(len(data), prefix)])
		if prefix == 0 && len(data) >= widths[Varint] {
			return 0, 0, errLongVarint
		}
	}
	whole := length
	if !k.CountsItself {
		whole += uint64(prefix)
	}
	if whole < uint64(prefix) {
		return 0, 0, fmt.Errorf(`a message's length is %d, less than the prefix itself; check "counts_itself"`, length)
	}
	if whole-uint64(prefix) > stream.MaxMessage {
		return 0, 0, fmt.Errorf(`%w; check the transport's "length"`, stream.TooLong(length))
	}
	return prefix, int(whole), nil
}

// appendPrefix writes the prefix for a message of that size.
func (k *Kind) appendPrefix(dst []byte, size int) ([]byte, error) {
	if k.Length == Text {
		return k.Digits.append(dst, size)
	}
	length, width := uint64(size), widths[k.Length]
	if k.Length == Varint {
		for width = 1; k.CountsItself && (length+uint64(width))>>(7*width) > 0; {
			width++
		}
	}
	if k.CountsItself {
		length += uint64(width)
	}
	if k.Length != Varint && length > math.MaxUint64>>(64-8*width) {
		return dst, fmt.Errorf("a message of %d bytes is too long for a %s length", size, Lengths[k.Length-U8])
	}
	switch k.Length {
	case U8:
		return append(dst, byte(length)), nil
	case U16BE:
		return binary.BigEndian.AppendUint16(dst, uint16(length)), nil
	case U16LE:
		return binary.LittleEndian.AppendUint16(dst, uint16(length)), nil
	case U32BE:
		return binary.BigEndian.AppendUint32(dst, uint32(length)), nil
	case U32LE:
		return binary.LittleEndian.AppendUint32(dst, uint32(length)), nil
	default:
		return binary.AppendUvarint(dst, length), nil
	}
}
