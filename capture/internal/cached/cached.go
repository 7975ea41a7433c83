// Package cached has a map that is quick for keys which come again and again.
//
// The inspector looks up each packet's addresses in several tables. To save hashing them,
// the caller gives a hint, such as a port, and a key that was last seen under it is only compared.
package cached

// slots is more than the clients of most captures. With more, the map serves those that collide.
const slots = 1 << 12

// Map is a map with a cache before it. A key must always come with the same hint. The zero Map is empty.
type Map[K, V comparable] struct {
	all    map[K]V
	recent [slots]entry[K, V]
}

type entry[K, V comparable] struct {
	key   K
	value V
}

// Get returns a key's value, or the zero value.
func (m *Map[K, V]) Get(hint uint16, key K) (value V) {
	e := &m.recent[hint%slots]
	if e.value == value || e.key != key {
		e.key, e.value = key, m.all[key]
	}
	return e.value
}

// Put sets a key's value.
func (m *Map[K, V]) Put(hint uint16, key K, value V) {
	if m.all == nil {
		m.all = map[K]V{}
	}
	m.all[key], m.recent[hint%slots] = value, entry[K, V]{key, value}
}

// Delete removes a key.
func (m *Map[K, V]) Delete(hint uint16, key K) {
	delete(m.all, key)
	m.recent[hint%slots] = entry[K, V]{}
}

// Len returns the number of keys.
func (m *Map[K, V]) Len() int { return len(m.all) }

// Take empties the map, and returns what it held.
func (m *Map[K, V]) Take() map[K]V {
	all := m.all
	*m = Map[K, V]{}
	return all
}
