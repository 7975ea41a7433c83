package codec

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// numbered has ways to write a template from two numbers, by the settings of its dialect.
var numbered = map[string][]string{
	"format: text":       {`%d;%d;{a}`, `{a:int};M%d;%d`, `%d;%d;{a:int};{b?}`, `{{"t": %d, "v": %d, "a": {a:int}}}`, `%d{json}["v%d",{a:int}]{end}`},
	"encoding: utf-16le": {`%d;%d;{a}`, `{{"t": %d, "v": %d, "a": {a:int}}}`, `{{"v":%d,"t":%d}}`, `M%d {a:int} %d`},
	"format: json":       {`{"t":%d,"v":%d}`, `{"v":%d.0,"t":%d,"a":{a:int}}`, `["m%d","%d",{a}]`, `{"t":%d,"s":"v%d;{a:int}"}`, `{"t":%d,"k%d":{a:int?}}`},
	"format: binary":     {`%04x %02x {a:u8}`, `{a:u8} %04x %02x`, `%04x {a:u8} %02x`, `%04x %02x`},
}

func numberedDialect(t testing.TB, settings string, messages, forms int, template func(message, form int) string) *Dialect {
	var text strings.Builder
	fmt.Fprintf(&text, "version: 1\n%s\nmessages:\n", settings)
	for message := range messages {
		var templates []string
		for form := range forms {
			templates = append(templates, template(message, form))
		}
		fmt.Fprintf(&text, " M%d: ['%s']\n", message, strings.Join(templates, "','"))
	}
	d, err := Parse(yamlfile.File{Name: "numbered.yaml", Text: []byte(text.String())})
	require.NoError(t, err)
	return d
}

func regularDialect(t testing.TB, settings string, messages int) *Dialect {
	return numberedDialect(t, settings, messages, maxForms, func(message, form int) string { return fmt.Sprintf(numbered[settings][0], message, form) })
}

func TestFindHiddenAgreesWithReadingEachSampleByAllTemplates(t *testing.T) {
	for settings, ways := range numbered {
		rng := rand.New(rand.NewPCG(1, 1))
		d := numberedDialect(t, settings, 60, 3, func(int, int) string { return fmt.Sprintf(ways[rng.IntN(len(ways))], rng.IntN(14), rng.IntN(14)) })
		var want []Hidden
		samples, _ := d.writeSamples(FromClient)
		scanner := d.NewScanner(FromClient)
		for _, s := range samples {
			scanner.Reset(s.wire)
			scanner.Next()
			for _, writer := range s.writers {
				if read := scanner.Record(); read != nil && read.Template.Message != writer.Message {
					want = append(want, Hidden{writer, scanner.Shown(), read.Template.Message})
				}
			}
		}
		got, complete := d.FindHidden(FromClient)
		assert.True(t, complete)
		require.NotEmpty(t, want, settings)
		require.Len(t, got, len(want), settings)
		for i := range want {
			assert.True(t, want[i] == got[i], "%s: %s", settings, want[i].Sample) //nolint:testifylint // the pointers must be the same
		}
	}
}

func TestASampleIsTriedByFewTemplates(t *testing.T) {
	for settings := range numbered {
		d := regularDialect(t, settings, 128)
		samples, _ := d.writeSamples(FromClient)
		require.True(t, findReaders(samples, d.ranked[FromClient]))
		tries := 0
		for _, s := range samples {
			tries += len(s.readers)
		}
		assert.Less(t, tries, len(samples)*len(samples)/100, settings)
	}
}

func TestLoadingAllocatesInStepWithTheTemplates(t *testing.T) {
	for settings := range numbered {
		allocations := func(messages int) float64 {
			return testing.AllocsPerRun(1, func() { regularDialect(t, settings, messages) })
		}
		assert.Less(t, allocations(32), 4.5*allocations(8), settings)
	}
}

func BenchmarkFindHidden(b *testing.B) {
	for settings := range numbered {
		for _, messages := range []int{maxMessages / 8, maxMessages} {
			b.Run(fmt.Sprintf("%s/messages=%d", settings, messages), func(b *testing.B) {
				for b.Loop() {
					_, complete := regularDialect(b, settings, messages).FindHidden(FromClient)
					require.True(b, complete)
				}
			})
		}
	}
}
