package capture_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/bot"
)

// binaryWriter has no lengths on TCP. The tag of its commonest message differs from that one's size by a constant, as a length would.
func binaryWriter() world {
	spawn := func(p *avatar) []byte {
		return pack(le, byte(21), int32(p.id), int32(0), byte(0), f32(p.x), f32(0.5), f32(p.z), []f32{0, 0, 0, 1})
	}
	move := func(p *avatar) []byte {
		return pack(le, byte(31), int32(p.id), int32(0), f32(p.x), f32(0.5), f32(p.z), p.rotation())
	}
	return world{
		connect: func(p *avatar) {
			p.open()
			p.told(pack(le, byte(1), int32(p.id)))
			p.write(pack(le, byte(11), int32(p.id)))
			relay((*avatar).write, (*avatar).told, spawn, spawn)(p)
		},
		frame: relay((*avatar).write, (*avatar).told, move, move),
	}
}

// arrayThenCount sends a C struct: four entities, the host's last of those in use, and then how many those are.
func arrayThenCount() world {
	entity := func(p *avatar) []byte {
		return pack(le, int32(p.id), f32(20), f32(p.x), f32(p.z), int32(7), uint32(0xff315a97)+0x123457*uint32(p.id))
	}
	return world{
		size:    40,
		connect: func(p *avatar) { p.send(pack(le, int32(9))); p.sentTo(pack(le, int32(1), int32(p.id))) },
		frame:   func(p *avatar) { p.send(entity(p)) },
		tick: toAll((*avatar).sentTo, func(players []*avatar) []byte {
			used := slices.Concat(joinEach(players, "", entity), entity(&avatar{x: 60, z: 60}))
			return pack(le, int32(4), used, make([]byte, 4*24-len(used)), int32(len(players)+1))
		}),
	}
}

// javaLongs has positions of 64 bits on both sides of 0, whose upper halves look like numbers of their own.
func javaLongs() world {
	move := func(p *avatar) []byte {
		return pack(binary.BigEndian, byte(72), byte(20), int64(20*p.x-200), int64(20*p.z-250), int64(1_800_000_000_000+977*p.id))
	}
	return world{connect: func(*avatar) {}, frame: relay((*avatar).send, (*avatar).sentTo, move, move)}
}

func TestLearnsBinaryAsEnginesWriteIt(t *testing.T) {
	for want, w := range map[string]world{
		`server: "1f {uid:i32} {update_2_2:i32} {x:f32} {y:f32} {z:f32} {qx:f32}`: binaryWriter(),
		`{repeat count=4}{uid:i32} `: arrayThenCount(),
		`{x:i64} {y:i64} `:           javaLongs(),
	} {
		learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
		assert.Contains(t, string(learned.Dialect), want)
		assert.Equal(t, []any{capture.Yes, capture.Yes}, []any{learned.Join.Verdict, learned.Movement.Verdict}, "%s", learned.Dialect)
	}
}

func TestBotsStartWhereAllPlayersDid(t *testing.T) {
	w := relayed(position)
	_, apart := learnFrom(t, w.capture(), capture.LearnConfig{})
	assert.Nil(t, apart.Start)

	w.connect = func(p *avatar) { p.x, p.z = 12, 9; greetByDatagram(p) }
	_, d := learnFrom(t, w.capture(), capture.LearnConfig{})
	require.NotNil(t, d.Start)
	group, err := bot.NewGroup(bot.Config{Dialect: d})
	require.NoError(t, err)
	for i := range 3 {
		assert.True(t, group.NewClient(bot.Options{Index: i}).Position().Within(proto.Vec{X: 12, Z: 9}, 0.5))
	}
}

func TestASerialiserIsNamed(t *testing.T) {
	// Each client has its own order of the members, and a whole number is shorter than a fraction.
	record := func(p *avatar) []byte {
		number := func(v float64) []byte {
			if p.vx == 0 {
				return pack(le, byte(0xf4), int16(v))
			}
			return pack(le, byte(0xf6), v)
		}
		members := [][]byte{pack(le, []byte("\xc4left"), number(p.x)), pack(le, []byte("\xc3top"), number(p.z)), pack(le, []byte("\xc5owner"), byte(p.id))}
		return slices.Concat([]byte{0xf0, byte(p.index)}, slices.Concat(members[p.index:]...), slices.Concat(members[:p.index]...), make([]byte, p.index))
	}
	w := world{size: 40, connect: func(*avatar) {}, frame: relay((*avatar).send, (*avatar).sentTo, record, record)}
	learned, _ := learnFrom(t, w.capture(), capture.LearnConfig{})
	require.NotEmpty(t, learned.Checks)
	assert.Contains(t, strings.Join(learned.Checks, "\n"), "a serialiser that names each field")
	assert.NotEqual(t, capture.Yes, learned.Movement.Verdict)
}
