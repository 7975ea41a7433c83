package conn

import "strconv"

// Player is whom a Conn speaks for.
type Player interface {
	Name() []byte
	// UID returns nil if the uid is the number that the Conn was opened with.
	UID() []byte
}

// Identity implements [channel.Player].
func (c *Conn) Identity() (name, uid string) {
	uid = strconv.FormatInt(c.uid, 10)
	if c.Player == nil {
		return "", uid
	}
	if text := c.Player.UID(); text != nil && !c.group.Wire.ByName() {
		uid = string(text)
	}
	return string(c.Player.Name()), uid
}
