package sniff

import (
	"bytes"
	"regexp"
	"slices"
)

var (
	httpHead    = regexp.MustCompile(`^((GET|POST|PUT|HEAD|OPTIONS|DELETE|PATCH) \S+ HTTP/1\.[01]\r\n|HTTP/1\.[01] \d\d\d)`)
	upgradeLine = regexp.MustCompile(`(?i)\r\nupgrade:[ \t]*websocket`)
)

// Foreign names a protocol whose messages no channel can read: "tls", "http", "dtls" or "quic". For any other it returns "".
func (s Sample) Foreign() string {
	switch data := s.Data(); {
	case len(data) == 0:
	case s.Stream && (IsTLS(data[0]) || Most(data, IsTLS)):
		return "tls"
	case s.Stream && !slices.ContainsFunc(data, IsUpgrade) && slices.ContainsFunc(data, IsPlainHTTP):
		return "http"
	case !s.Stream && Most(data, isDTLS):
		return "dtls"
	case !s.Stream && isFirstOfQUIC(data[0]):
		return "quic"
	}
	return ""
}

// IsTLS recognises the header of a record: its type, a version from SSL 3 to TLS 1.3, and a length that it may have.
func IsTLS(data []byte) bool {
	return len(data) > 5 && data[0] >= 0x14 && data[0] <= 0x17 && data[1] == 3 && data[2] <= 4 && data[3] <= 0x48 &&
		(data[0] == 0x16 && data[5] <= 2 || data[2] == 3 && 5+int(data[3])<<8+int(data[4]) == len(data))
}

// isDTLS recognises a record's type and version.
func isDTLS(data []byte) bool {
	return len(data) >= 13 && data[0] >= 0x14 && data[0] <= 0x19 && data[1] == 0xfe && data[2] >= 0xfc
}

// isFirstOfQUIC recognises a long header of version 1, in a datagram that is padded as the first must be.
func isFirstOfQUIC(data []byte) bool {
	return len(data) >= 1200 && data[0] >= 0xc0 && string(data[1:5]) == "\x00\x00\x00\x01"
}

// IsUpgrade recognises the HTTP that opens a WebSocket, from either side.
func IsUpgrade(data []byte) bool { return httpHead.Match(data) && upgradeLine.Match(data) }

// IsPlainHTTP recognises any other HTTP. It is false for a head that is not all there, since its upgrade may be yet to come.
func IsPlainHTTP(data []byte) bool {
	return httpHead.Match(data) && bytes.Contains(data, []byte("\r\n\r\n")) && !upgradeLine.Match(data)
}
