package cached

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAMapAgreesWithAPlainOneThoughHintsCollide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	m, plain := new(Map[int, int]), map[int]int{}
	for i := 1; i < 5000; i++ {
		key := random.IntN(12)
		hint := uint16(key % 3)
		switch action := random.IntN(100); {
		case action == 0 && len(plain) > 0:
			require.Equal(t, plain, m.Take())
			clear(plain)
		case action < 30:
			m.Put(hint, key, i)
			plain[key] = i
		case action < 50:
			m.Delete(hint, key)
			delete(plain, key)
		}
		require.Equal(t, plain[key], m.Get(hint, key))
		require.Equal(t, len(plain), m.Len())
	}
}
