package session

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"
	"strconv"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/conn"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// identity is what a client says of itself in its messages.
type identity struct {
	// ID is the number that the server's messages know the player by. It is final once the client has joined.
	ID int64

	uid, local, nonce, seq int64
	key, name, room        []byte // key is the uid, where that is text
	// values are the client's own fields: given to it, or learned from the server.
	values []proto.Value
	// address is the last that SetAddress gave, if the dialect has a use for it.
	address *netip.AddrPort
}

// liveFields are filled afresh in each message, and so never learned as text.
var liveFields = []string{
	"seq", "unix_ms", "unix_s", "nonce", "name", "local", "x", "y", "z", "qx", "qy", "qz", "qw", "yaw", "pitch",
	"dx", "dy", "dz", "event", "team", "target", "ready",
}

func (s *Session) identify(options Options) {
	d, byName := s.plan.dialect, s.plan.Wire.ByName()
	value := func(field string) string { return cmp.Or(options.Values[field], d.Values[field]) }
	name := cmp.Or(options.Name, options.Values["name"])
	if !byName { // one name for all would make them one player
		name = cmp.Or(name, d.Values["name"])
	}
	s.name, s.room = []byte(cmp.Or(name, "bot"+strconv.Itoa(options.Index))), []byte(cmp.Or(options.Room, value("room")))
	s.uid, s.local = proto.FirstPlayerUID+int64(options.Index), 1+int64(options.Index)
	if first, err := strconv.ParseInt(d.Values["seq"], 10, 64); err == nil {
		s.seq = first - 1
	}
	s.nonce = s.firstNonce()
	if local := value("local"); local != "" {
		s.local = proto.Identity([]byte(local))
		s.update(d.Slot("local"), []byte(local))
	}
	if uid := options.Values["uid"]; uid != "" {
		s.uid, s.key = proto.Identity([]byte(uid)), []byte(uid)
	}
	for slot, field := range d.Fields {
		if text := options.Values[field]; text != "" && field != "name" && field != "room" {
			s.update(codec.Slot(slot), []byte(text))
		}
	}
	s.ID = s.uid
	if byName { // others know it by its name as written, which may have lost a separator
		s.name = d.AppendName(nil, s.name)
		s.ID = proto.Identity(s.name)
	}
}

// firstNonce returns a random number that leaves room to count up in 32 bits.
func (s *Session) firstNonce() int64 { return 1 + int64(s.rng.Uint64()>>34) }

// SetAddress gives the address that the client listens on, for a dialect's {own_port} and {own_address}.
// A value that the dialect, the options or the server gave for such a field stands. One from an earlier address is replaced.
func (s *Session) SetAddress(address netip.AddrPort) {
	d := s.plan.dialect
	give := func(field string, text func(netip.AddrPort) string) {
		slot := d.Slot(field)
		if slot == codec.NoSlot || d.Values[field] != "" {
			return
		}
		if at := s.find(slot); at < 0 || s.address != nil && string(s.values[at].Text) == text(*s.address) {
			s.update(slot, []byte(text(address)))
		}
	}
	give("own_address", netip.AddrPort.String)
	give("own_port", func(a netip.AddrPort) string { return strconv.Itoa(int(a.Port())) })
	if d.Slot("own_address") != codec.NoSlot || d.Slot("own_port") != codec.NoSlot {
		s.address = new(address)
	}
}

// find returns the place of a field among the values, or -1.
func (me *identity) find(slot codec.Slot) int {
	return slices.IndexFunc(me.values, func(v proto.Value) bool { return v.Slot == slot })
}

// update sets a field to a copy of text.
func (me *identity) update(slot codec.Slot, text []byte) {
	if at := me.find(slot); at >= 0 {
		me.values[at].Text = append(me.values[at].Text[:0], text...)
	} else {
		me.values = append(me.values, proto.Value{Slot: slot, Text: bytes.Clone(text)})
	}
}

// isMine reports whether an answer in the handshake is meant for this client,
// since some servers send theirs to everyone.
func (s *Session) isMine(m *conn.Message) bool {
	d := s.plan.dialect
	echoes := func(field string) bool { return m.Record.Has(d.Slot(field)) && s.hasSent(field) }
	return (!echoes("name") || bytes.Equal(m.Name, s.name) || bytes.Equal(m.Name, d.AppendName(nil, s.name))) &&
		(!echoes("local") || m.Local == s.local) &&
		(!echoes("nonce") || m.Nonce == s.nonce)
}

// isAboutAnotherPlayer reports whether a message is of a kind that tells of any player, and is not about this one.
// That shows only once the client has a uid: its own choice, or that of an earlier answer.
func (s *Session) isAboutAnotherPlayer(m *conn.Message) bool {
	switch uid := m.Record.Template.Field("uid"); {
	case m.UID == s.ID:
		return false
	case m.Type == proto.MsgUpdate && s.hasSent("uid"):
		return true
	default:
		return s.handshake.gaveUID && uid != nil && (uid.Repeated || m.Type == proto.MsgUpdate || m.Type == proto.MsgSpawn)
	}
}

// hasOwnUID reports whether a step's answer, or one occurrence of its group, is where the step looks for the client's uid.
func hasOwnUID(step *codec.Step, m *conn.Message) bool {
	return (!step.UIDLast || m.Record.Last && m.HasUID) && (step.UIDField == codec.NoSlot || m.Record.Has(step.UIDField))
}

// learnFromStep is [Session.Learn] for the answer to a step, which may name another field than {uid} for the client's own.
func (s *Session) learnFromStep(step *codec.Step, m *conn.Message) {
	if step.UIDField == codec.NoSlot {
		s.Learn(m)
		return
	}
	s.key = bytes.Clone(m.Record.Text(step.UIDField))
	s.uid = proto.Identity(s.key)
	s.ID, s.handshake.gaveUID = s.uid, true
	s.Learn(m) // it passes over another player's entry
	var own proto.Message
	own.Team = proto.NoTeam
	s.owner.Answered(&own)
}

// Learn keeps the fields of an answer that the client will send, such as a uid or a token. It needs the message's Record.
func (s *Session) Learn(m *conn.Message) {
	if s.isAboutAnotherPlayer(m) {
		return
	}
	byName := s.plan.Wire.ByName()
	for _, field := range m.Record.Template.Fields {
		switch {
		case !m.Record.Has(field.Slot):
		case field.Name == "uid" && !byName:
			s.ID, s.uid, s.key = m.UID, m.UID, bytes.Clone(m.Key)
			s.handshake.gaveUID = true
			s.values = slices.DeleteFunc(s.values, func(v proto.Value) bool { return v.Slot == field.Slot })
		case field.Name == "name" && !s.hasSent("name") && m.Type != proto.MsgUpdate: // the server names its players
			s.name = bytes.Clone(m.Name)
			if byName {
				s.ID = m.UID
			}
		case !slices.Contains(liveFields, field.Name) && s.plan.clientSends(field.Name):
			s.update(field.Slot, m.Record.Text(field.Slot))
		}
	}
	s.owner.Answered(m.Message)
}

func (p *Plan) clientSends(field string) bool {
	return slices.ContainsFunc(p.dialect.Messages, func(m *codec.Message) bool {
		return !m.Header && m.Template(codec.FromClient).Field(field) != nil
	})
}
