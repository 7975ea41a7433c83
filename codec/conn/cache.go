package conn

import (
	"bytes"
	"slices"

	"github.com/scrimwire/scrimwire/codec/proto"
)

// minCached is the shortest payload worth keeping, so that the answer to a ping doesn't replace a snapshot.
const minCached = 24

// Position is an UPDATE that says nothing but where something is.
type Position = proto.Position

// Pose is where the thing at a position faces, if its UPDATE says so.
type Pose struct {
	// Place is that of the position, in its list.
	Place    int32
	Pitch    proto.Pitch
	Rotation proto.Quat
}

// Snapshot is the positions that end a payload.
type Snapshot struct {
	// Serial is the same for the clients of a group that get the same payload in a row, and is never 0.
	Serial uint64
	// Seq is that of the [channel.Payload].
	Seq       int64
	Positions []Position
	Poses     []Pose
}

// cache holds the messages of the last payload that a group decoded.
//
// A server sends the clients of a match the same snapshot, one after another. So most payloads need
// only be compared with the last. A client still learns nothing that its own payload did not say.
type cache struct {
	// text starts with the payload, which has size bytes, and goes on with the messages' own texts.
	text     []byte
	size     int
	serial   uint64
	messages []cachedMessage
	// These hold the runs of positions, one after another.
	positions []Position
	poses     []Pose
	labels    []label
	snapshot  Snapshot
	// off says that every snapshot needs its record, so that filling the cache would only decode it twice.
	off bool
}

// label is the texts that name the thing at a place in its run.
type label struct {
	place     int
	key, name []byte
}

// cachedMessage is one message, or a run of UPDATEs that are each a Position. A run keeps only its first in full.
type cachedMessage struct {
	proto.Message
	empty, isRun bool
	size         int
	// A run's own parts of the cache's lists are from start up to end.
	start, end listPlaces
}

type listPlaces struct{ position, pose, label int }

func (c *cache) ends() listPlaces { return listPlaces{len(c.positions), len(c.poses), len(c.labels)} }

// cached reports whether the cache has the messages of a payload, after putting them there if it can.
func (g *Group) cached(payload []byte) bool {
	r, c := g.reader, &g.cache
	if len(payload) < minCached || c.off {
		return false
	}
	if bytes.Equal(payload, c.text[:c.size]) {
		return true
	}
	c.text, c.size, c.messages = append(c.text[:0], payload...), 0, c.messages[:0]
	c.positions, c.poses, c.labels = c.positions[:0], c.poses[:0], c.labels[:0]
	c.serial++
	for r.Reset(payload); r.Next(); {
		m := r.Message()
		if m == nil || m.Definition.Header || g.needsRecord[m.Definition.Index] {
			return false
		}
		if empty := r.Record().Empty; m.Type == proto.MsgUpdate && m.HasUID && m.HasPos && !m.HasHealth && !empty {
			c.addPosition(r, m)
		} else {
			kept := c.add(m)
			kept.empty, kept.size = empty, r.Size()
		}
	}
	c.size = len(payload)
	return true
}

// add keeps a message, with copies of the texts that it points to.
func (c *cache) add(m *proto.Message) *cachedMessage {
	c.messages = slices.Grow(c.messages, 1)[:len(c.messages)+1]
	kept := &c.messages[len(c.messages)-1]
	kept.Message, kept.empty, kept.isRun, kept.size = *m, false, false, 0
	for _, field := range [...]*[]byte{&kept.Key, &kept.TargetKey, &kept.Name, &kept.Room, &kept.Text} {
		if len(*field) > 0 {
			*field = c.keepText(*field)
		}
	}
	return kept
}

func (c *cache) keepText(text []byte) []byte {
	c.text = append(c.text, text...)
	return c.text[len(c.text)-len(text):]
}

// lastRun returns the run that ends the messages, or nil.
func (c *cache) lastRun() *cachedMessage {
	if last := len(c.messages) - 1; last >= 0 && c.messages[last].isRun {
		return &c.messages[last]
	}
	return nil
}

// addPosition adds the reader's UPDATE to the run that ends the messages, or starts one. If the format can give the
// rest of its group as a batch, it adds them too.
func (c *cache) addPosition(r *proto.Reader, m *proto.Message) {
	run := c.lastRun()
	if run == nil {
		run = c.add(m)
		run.isRun, run.start = true, c.ends()
	}
	run.size += r.Size()
	first := len(c.positions) - run.start.position
	var isBatch bool
	if c.positions, isBatch = r.Positions(c.positions); !isBatch {
		c.positions = append(c.positions, Position{ID: m.UID, At: m.Pos})
	}
	posed, labelled := m.Rot != proto.Quat{W: 1} || m.Pitch != 0, len(m.Key)+len(m.Name) > 0
	for place := first; (posed || labelled) && place < len(c.positions)-run.start.position; place++ {
		if posed {
			c.poses = append(c.poses, Pose{int32(place), m.Pitch, m.Rot})
		}
		if labelled {
			c.labels = append(c.labels, label{place, c.keepText(m.Key), c.keepText(m.Name)})
		}
	}
	run.end = c.ends()
}

// replay gives h the cached messages, and reports whether it wants more.
func (g *Group) replay(h Handler) bool {
	c, m := &g.cache, &g.message
	m.Record, m.Bytes = nil, nil
	for i := range c.messages {
		kept := &c.messages[i]
		m.Message, m.Empty = &kept.Message, kept.empty
		g.costs.add(m.Definition.Index, kept.size)
		switch {
		case !kept.isRun:
			if !g.deliver(h) {
				return false
			}
		case i == len(c.messages)-1 && !m.Late && h.Skim(c.snapshotOf(kept, m.Seq)):
			g.received[m.Definition.Index] += uint64(kept.end.position - kept.start.position)
		case !g.deliverRun(h, kept):
			return false
		}
	}
	return true
}

// snapshotOf returns the last run as a snapshot.
func (c *cache) snapshotOf(run *cachedMessage, seq int64) *Snapshot {
	s := &c.snapshot
	if s.Serial != c.serial {
		s.Serial, s.Positions, s.Poses = c.serial, c.positions[run.start.position:], c.poses[run.start.pose:]
	}
	s.Seq = seq
	return s
}

// deliverRun gives h each UPDATE of a run, and reports whether it wants more.
func (g *Group) deliverRun(h Handler, run *cachedMessage) bool {
	c, m := &g.cache, &run.Message
	poses, labels := c.poses[run.start.pose:run.end.pose], c.labels[run.start.label:run.end.label]
	for place, p := range c.positions[run.start.position:run.end.position] {
		m.UID, m.Pos, m.Rot, m.Pitch, m.Key, m.Name = p.ID, p.At, proto.Quat{W: 1}, 0, nil, nil
		if len(poses) > 0 && int(poses[0].Place) == place {
			m.Rot, m.Pitch, poses = poses[0].Rotation, poses[0].Pitch, poses[1:]
		}
		if len(labels) > 0 && labels[0].place == place {
			m.Key, m.Name, labels = labels[0].key, labels[0].name, labels[1:]
		}
		if !g.deliver(h) {
			return false
		}
	}
	return true
}
