package codec_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

func withUpdate(format, update, more string) (*codec.Dialect, error) {
	return codec.Parse(yamlfile.File{Text: fmt.Appendf(nil, "version: 1\naxes: plane\nformat: %s\nmessages: {UPDATE: {%s}}\n%s", format, update, more)})
}

func TestAPlaceInAListIsAUID(t *testing.T) {
	for format, test := range map[string][3]string{
		"text":   {`'ALL {repeat sep=|}{x},{y}{end}'`, "ALL 5,6|7,8", "[1:5 2:7 last]"},
		"json":   {`'[{repeat}{"at":[{x?},{y?}]}{end}]'`, `[null,{"at":null},{},{"at":[7,8]}]`, "[4:7 last]"},
		"binary": {`'01 {repeat count=2}{x:u8} {y:u8}{end} {ball:u8}'`, "\x01\x05\x06\x07\x08\x09", "[1:5 2:7 last]"},
	} {
		d, err := withUpdate(format, "first_uid: 1, server: "+test[0], "")
		require.NoError(t, err)
		var seen []string
		s := d.NewScanner(codec.FromServer)
		for s.Reset([]byte(test[1])); s.Next(); {
			r := s.Record()
			require.NotNil(t, r, "%s: %v", format, s.Err())
			if r.Has(d.Slot("x")) {
				seen = append(seen, fmt.Sprint(r.Int(d.Slot("uid")), ":", r.Float(d.Slot("x"))))
			}
			if r.Last {
				seen = append(seen, "last")
			}
		}
		assert.Equal(t, test[2], fmt.Sprint(seen), format)
	}
}

func TestZerosFillAFixedArray(t *testing.T) {
	d, err := withUpdate("binary", `server: '01 {repeat count=3}{x:u8} {y:u8}{end} ff'`, "")
	require.NoError(t, err)
	r, template := d.NewRecord(), d.Message("UPDATE").Template(codec.FromServer)
	r.SetInt(d.Slot("x"), 5)
	message := template.Append(nil, r)
	assert.Equal(t, []byte{1, 5, 0, 0, 0, 0, 0, 0xff}, message)
	for range 3 { // the last finds no room
		message = template.Extend(message, r)
	}
	assert.Equal(t, []byte{1, 5, 0, 5, 0, 5, 0, 0xff}, message)
}

func TestAUIDThatCannotBeFoundIsRefused(t *testing.T) {
	const list = `server: 'ALL {you} {repeat sep=|}{uid},{x},{y}{end}'`
	for want, test := range map[string][2]string{
		"needs a {repeat}, and no {uid}": {"first_uid: 0, " + list, ""},
		"a {uid} in a {repeat}":          {`server: 'AT {uid} {x} {y}'`, "join: [{expect: UPDATE, uid: last}]"},
		"outside its {repeat}":           {list, `join: [{expect: UPDATE, uid: "{x}"}]`},
	} {
		_, err := withUpdate("text", test[0], test[1])
		assert.ErrorContains(t, err, want)
	}
}
