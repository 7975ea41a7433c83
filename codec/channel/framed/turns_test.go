package framed_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scrimwire/scrimwire/codec/channel"
	"github.com/scrimwire/scrimwire/codec/channel/framed"
)

func TestEachMessageWaitsForTheAnswerBeforeIt(t *testing.T) {
	p := dial(framed.Kind{TakesTurns: true})
	p.Say(channel.Route{}, "a", "b")
	p.Wait(time.Second)
	p.Feed([]byte("half of an"))
	assert.Equal(t, "a\r\n", string(p.Out))
	p.Feed([]byte(" answer\r\n"))
	assert.Equal(t, "a\r\nb\r\n", string(p.Out), "it leaves at once, and not at the next tick")
	assert.True(t, p.Status.Busy)
	p.Feed([]byte("ok\r\n"))
	assert.False(t, p.Status.Busy)
	assert.Equal(t, 2, p.Writes)
}

func TestUnansweredMessagesAreATickApart(t *testing.T) {
	p := dial(framed.Kind{TakesTurns: true})
	p.Status.Connecting = true
	p.Say(channel.Route{Unanswered: true}, "a", "b", "c")
	p.Wait(time.Second)
	p.Status.Connecting = false
	p.Wait(10 * time.Millisecond)
	p.Feed([]byte("news\r\n"))
	assert.Equal(t, 1, p.Writes, "the first has only just left")
	p.Wait(10 * time.Millisecond)
	p.Wait(time.Millisecond)
	assert.Equal(t, 2, p.Writes)
	p.Wait(10 * time.Millisecond)
	assert.Equal(t, "a\r\nb\r\nc\r\n", string(p.Out))
	assert.False(t, p.Status.Busy)
}

func TestABareFirstMessageIsOneReadAndOneWrite(t *testing.T) {
	p := dial(framed.Kind{Length: framed.U8, BareClient: true, BareServer: true})
	p.Say(channel.Route{}, "ann", "a", "b")
	assert.Equal(t, "ann", string(p.Out))
	p.Wait(10 * time.Millisecond)
	p.Say(channel.Route{}, "c")
	assert.Equal(t, "ann\x01a\x01b\x01c", string(p.Out))
	p.Feed([]byte("17"), []byte("\x02ok"))
	assert.Equal(t, []string{"17", "ok"}, p.Got)
}
