package mover

import (
	"time"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// keyboard is a dialect's keys, ready to write.
type keyboard struct {
	pairs                      [][2]button
	forward                    *button
	turns                      []button
	rest                       input
	once, keepsGoing, onChange bool
	// coasts says that keys push a player, who glides on when they are let go.
	coasts bool
}

type button struct{ press, release input }

// key is a place among a keyboard's pairs.
type key struct{ pair, side int }

type input struct {
	message *codec.Message
	values  []proto.Value
}

func newKeyboard(d *codec.Dialect) *keyboard {
	compile := func(in codec.Input) input {
		compiled := input{message: in.Send}
		for name, text := range in.Values {
			compiled.values = append(compiled.values, proto.Value{Slot: d.Slot(name), Text: []byte(text)})
		}
		return compiled
	}
	buttonOf := func(key codec.Key) button { return button{compile(key.Press), compile(key.Release)} }
	k := &keyboard{rest: compile(d.Keys.Rest), once: d.Keys.Once, keepsGoing: d.Keys.KeepsGoing, onChange: d.Keys.ToldOnChange}
	for _, pair := range d.Keys.Pairs {
		k.pairs = append(k.pairs, [2]button{buttonOf(pair[0]), buttonOf(pair[1])})
	}
	for _, key := range d.Keys.Turns {
		k.turns = append(k.turns, buttonOf(key))
	}
	if d.Keys.Forward != nil {
		forward := buttonOf(*d.Keys.Forward)
		k.forward = &forward
	}
	if k.keepsGoing && len(k.pairs) > 1 && (k.rest.message != nil || k.pairs[0][0].release.message != nil) {
		k.keepsGoing, k.coasts = false, true
	}
	return k
}

// walks reports whether the player can be seen to go to and fro, with rests between.
func (k *keyboard) walks() bool { return len(k.pairs) > 0 && !k.keepsGoing && !k.coasts && !k.onChange }

func (b *Body) send(in input) {
	if in.message != nil {
		b.session.Send(b.session.Compose(in.message), in.values...)
	}
}

func (b *Body) holdTime() time.Duration {
	return time.Duration(float64(minHold) * (1 + 2*b.session.Random()))
}
