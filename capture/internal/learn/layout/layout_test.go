package layout

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/capture/internal/learn/learntest"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/codec"
)

func TestEachFormatGivesTheSameTable(t *testing.T) {
	floats := func(x, y float64) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, []float32{float32(x), float32(y)})
		return data
	}
	for format, test := range map[model.Format]struct {
		open, sep, close string
		entry            func(id int, x, y float64) string
		want             string
	}{
		model.Text: {"ALL|", "|", "", func(id int, x, y float64) string { return fmt.Sprintf("%d,%.2f,%.2f", id, x, y) }, "ALL|{repeat sep=|}_,_,_{end}"},
		model.JSON: {
			`{"t":"all","p":{`, ",", "}}", func(id int, x, y float64) string { return fmt.Sprintf(`"%d":[%.2f,%.2f]`, id, x, y) }, `{"t":"all","p":{{repeat}"_":[_,_]{end}}}`,
		},
		model.Binary: {"\x09", "", "", func(id int, x, y float64) string { return fmt.Sprintf("%c%s", id, floats(x, y)) }, "09 {repeat}u8 f32 f32{end}"},
	} {
		var talk learntest.Talk
		for tick := range 60 {
			var entries []string
			for player := range 1 + tick/20 {
				x, y := learntest.Place(player, tick)
				entries = append(entries, test.entry(player+1, x, y))
			}
			talk.Add(model.FromServer, 0, "%s", test.open+strings.Join(entries, test.sep)+test.close)
			talk[tick].Format = format
		}
		layouts := Find(talk, false).All
		require.Equal(t, []string{test.want}, learntest.Outline(layouts))
		list := layouts[0].Tables[1]
		x, _ := learntest.Place(2, 59)
		assert.Len(t, list.Rows, 120)
		assert.Equal(t, "3", list.Columns[0].Text(119))
		assert.InDelta(t, x, list.Columns[1].At(119), 0.01)
	}
}

func TestAListTooLongToStudyGetsNoEndFromItsMiddle(t *testing.T) {
	var talk learntest.Talk
	for tick := range 20 {
		text := []byte("ALL")
		for player := range 1500 {
			x, y := learntest.Place(player, tick)
			text = fmt.Appendf(text, "|%d,%.2f,%.2f", player+1, x, y)
		}
		talk.Add(model.FromServer, 0, "%s", text)
		talk[tick].Format = model.Text
	}
	assert.Equal(t, []string{"ALL|{repeat sep=|}_,_,_{end}"}, learntest.Outline(Find(talk, false).All))
}

// FuzzFind takes any bytes for the messages of every format that they could be.
func FuzzFind(f *testing.F) {
	f.Add([]byte("\x01\x03abc\x02\x00\x00\x80?"), []byte("\x02\x02\x01\x00\x00\x80?\x02\x00\x00\x00@"))
	f.Add([]byte(`{"a":[[],null],"7":{"x":1}}`), []byte(`{"a":[[1,2],[3,4]],"7":null,"b":"[1]"}`))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		if len(a) == 0 || len(b) == 0 || len(a)+len(b) > 200 {
			return
		}
		var talk learntest.Talk
		for n := range 24 {
			talk.Add(codec.Direction(n%2), n/2%2, "%s", [][]byte{a, b, b}[n/4%3])
			talk[n].Format = model.Binary
			if json.Valid(talk[n].Data) && bytes.ContainsAny(talk[n].Data[:1], "{[") {
				talk[n].Format = model.JSON
			}
		}
		for _, l := range Find(talk, false).All {
			for _, c := range l.Columns() {
				require.Len(t, c.Values, len(c.Table.Rows))
			}
		}
	})
}
