package flows

import (
	"net/netip"

	"github.com/scrimwire/scrimwire/capture/internal/cached"
)

// MaxConversations is how many conversations of one protocol are surely followed at once. Up to twice as many are kept.
const MaxConversations = 1 << 16

// ends names a conversation, the same from either side.
type ends [2]netip.AddrPort

func endsOf(a, b netip.AddrPort) ends {
	if a.Compare(b) > 0 {
		return ends{b, a}
	}
	return ends{a, b}
}

func (e ends) hint() uint16 { return e[0].Port() + e[1].Port() }

// recent is a map that forgets what has not been used for a generation.
type recent[V any] struct {
	newer  cached.Map[ends, *V]
	older  map[ends]*V
	forget func(map[ends]*V) // optional
}

func (r *recent[V]) get(key ends) *V {
	if value := r.newer.Get(key.hint(), key); value != nil {
		return value
	}
	value := r.older[key]
	if value != nil {
		r.put(key, value)
	}
	return value
}

func (r *recent[V]) put(key ends, value *V) {
	delete(r.older, key)
	if r.newer.Len() >= MaxConversations {
		if r.forget != nil {
			r.forget(r.older)
		}
		r.older = r.newer.Take()
	}
	r.newer.Put(key.hint(), key, value)
}
