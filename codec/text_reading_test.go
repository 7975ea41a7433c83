package codec_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

func TestPythonsValuesBecomeJSON(t *testing.T) {
	for text, want := range map[string]string{
		`{1: ('a', None), 'on': True}`:    `{"1": ["a", null], "on": true}`,
		`{('::1', 5): [(1,), {}, 1e-05]}`: `{"('::1', 5)": [[1], {}, 1e-05]}`,
		`['it\'s "(None)"', "\x01\n"]`:    `["it's \"(None)\"", "\u0001\n"]`,
		`None: [False, Nonesuch]`:         `None: [false, Nonesuch]`,
	} {
		assert.Equal(t, want, string(codec.FromPython([]byte(text))))
	}
}

func FuzzFromPython(f *testing.F) {
	for _, seed := range []string{`{"a": [1, {"b": null}]}`, `{'`, `{1`, `['\`, `)]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := codec.FromPython(text)
		assert.LessOrEqual(t, len(got), 3*len(text)+2)
		var before, after any
		if json.Unmarshal(text, &before) == nil && json.Unmarshal(got, &after) == nil {
			assert.Equal(t, before, after)
		}
	})
}

func TestAReadIsCutWhereAnotherMessageStarts(t *testing.T) {
	d, err := codec.Parse(yamlfile.File{Text: []byte(`
version: 1
transport: {kind: tcp, by_read: true}
messages:
  AT: "AT {uid} {x}"
  ALL: "id:{repeat sep=|id:}{uid}{end}"
  STATE: '{json}{"n":"{name}"}{end}'
`)})
	require.NoError(t, err)
	for read, first := range map[string]string{
		"AT 1 2.5AT 2 3":         "AT 1 2.5",
		"AT 1 2.5":               "AT 1 2.5",
		"AT 1AT 2 3":             "AT 1AT 2 3",
		"id:1|id:2":              "id:1|id:2",
		`{"n":"AT "}{"n":"bob"}`: `{"n":"AT "}`,
		`{'n': 'a'}AT 1 2`:       `{'n': 'a'}`,
	} {
		assert.Equal(t, first, read[:d.NewFraming(codec.FromServer).CutRead([]byte(read))])
	}
}
