package rig

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec/proto"
	"github.com/scrimwire/scrimwire/loadgen/bot"
)

func TestOnlyTheServersOwnAllocationsCount(t *testing.T) {
	r, err := New(Config{Mode: proto.CTF})
	require.NoError(t, err)
	_, err = r.Add(bot.Options{}, 0)
	require.NoError(t, err)
	r.Run(5*time.Second, 50*time.Millisecond)

	var kept []byte
	var made uint64
	allocate := func() { kept, made = make([]byte, 64), made+1 }
	r.Down.Posted = func(*Node, []byte) { allocate() }
	count := r.ServerAllocations(10)
	assert.Equal(t, made, count)
	assert.NotEmpty(t, kept)

	asked, done := make(chan struct{}), make(chan struct{})
	defer close(asked)
	go func() {
		for range asked {
			allocate()
			done <- struct{}{}
		}
	}()
	r.Down.Posted = func(*Node, []byte) {
		asked <- struct{}{}
		<-done
	}
	assert.Less(t, r.ServerAllocations(100), uint64(10), "the runtime may allocate for a first wait")
}
