package script

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// An interrupt comes at any instruction, and about one in a hundred is the moment of an await or a yield.
func TestTheLineIsRightWhereverAScriptIsStopped(t *testing.T) {
	for _, loop := range []string{
		"async function f() { await 0; stopSoon(); try { for (;;) await 0; } catch {} } f();",
		"async function f() { const g = async () => {}; await 0; stopSoon(); for (let i = 0; i >= 0; i++) await g(); } f();",
		"function* g() { stopSoon(); for (;;) yield 1; } for (const x of g());",
		"{ class A { x = 1 } stopSoon(); for (;;) new A(); }",
		"stopSoon(); while (!0) {}",
	} {
		p, err := compile("function play() {}\n" + loop)
		require.NoError(t, err)
		r := New(Config{})
		require.NoError(t, r.vm.Set("stopSoon", func() { go r.vm.Interrupt("a test") }))
		for range 300 {
			_, err = r.load(p)
			require.ErrorContains(t, err, "a.js:2: the script was stopped", loop)
			r.vm.ClearInterrupt()
		}
	}
}
