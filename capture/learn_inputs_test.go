package capture_test

import (
	"fmt"
	"maps"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/codec"
)

// hands is what a made-up person does: some of the keys "lrud", and a mouse on a screen of 800 by 600.
type hands struct {
	keys   string
	mouse  complex128
	clicks bool
}

func (h hands) has(key string) bool { return strings.Contains(h.keys, key) }

func (h hands) axis(less, more string) float64 {
	return float64(strings.Count(h.keys, more) - strings.Count(h.keys, less))
}

func (h hands) way() complex128 { return complex(h.axis("l", "r"), h.axis("u", "d")) }
func (h hands) aim() float64    { return cmplx.Phase(h.mouse - (400 + 300i)) }

// vehicle is a player on the server. A complex number is a point of the ground.
type vehicle struct {
	at, speed, goal complex128
	facing          float64
}

// controls is a made-up game that is played with keys that overlap, a mouse, walls and some delay.
type controls struct {
	// say returns what the client sends in a tick, and move moves the player for one.
	say  func(before, now hands) []string
	move func(a *vehicle, h hands)
	// entry is the server's position, of id, x, y and facing. With onChange, it goes out only as the keys change.
	entry    string
	onChange bool
	// want is a part of each line that the keys must have, as describeKeys writes them.
	want []string
	// without is a line that they must not have.
	without string
}

func (g controls) capture() []byte {
	const tick, ticks, delay = 33, 360, 1
	tr, random := &traffic{}, rand.New(rand.NewPCG(1, 7))
	address := func(i int) netip.AddrPort { return netip.AddrPortFrom(alice.Addr(), uint16(50000+i)) }
	for i := range 3 {
		tr.up(10*i, address(i), `{"t":"hi"}`).down(10*i+2, address(i), `{"t":"you","id":%d}`, 71+i)
		a := vehicle{at: complex(200+400*random.Float64(), 150+300*random.Float64()), facing: 6 * random.Float64()}
		a.goal = a.at
		played := make([]hands, delay+2, ticks)
		for n, next, turn := 0, 10, 1; n < ticks; n++ {
			before := played[len(played)-1]
			now := before
			if now.clicks = n == next; now.clicks {
				now.keys = strings.Fields("l r u d l r u d lu rd ru ld")[random.IntN(12)]
				if turn%4 == 0 {
					now.keys = ""
				}
				if turn%2 == 1 {
					now.mouse = complex(float64(random.IntN(800)), float64(random.IntN(600)))
				}
				next, turn = n+12+random.IntN(15), turn+1
			}
			played = append(played, now)
			for _, text := range g.say(before, now) {
				tr.up(100+tick*n+i, address(i), "%s", text)
			}
			acts := played[len(played)-1-delay]
			text := fmt.Sprintf(`{"t":"at","id":%d,`+g.entry+`}%.0[4]s`, 71+i, real(a.at), imag(a.at), "", a.facing)
			g.move(&a, acts)
			a.at = complex(min(max(real(a.at), 0), 800), min(max(imag(a.at), 0), 600))
			for to := range 3 {
				if !g.onChange || acts.keys != played[len(played)-2-delay].keys {
					tr.down(110+tick*n+i, address(to), "%s", text)
				}
			}
		}
	}
	return tr.bytes()
}

// describeKeys writes a line for each key and setting, with the values in the order of their names.
func describeKeys(k *codec.Keys) string {
	input := func(in codec.Input) string {
		if in.Send == nil {
			return "-"
		}
		text := in.Send.Name
		for _, name := range slices.Sorted(maps.Keys(in.Values)) {
			text += " " + in.Values[name]
		}
		return text
	}
	text := fmt.Sprintf("rest %s\nonce %v\ngoing %v\ntold %v\n", input(k.Rest), k.Once, k.KeepsGoing, k.ToldOnChange)
	write := func(kind string, keys ...codec.Key) {
		for _, key := range keys {
			text += fmt.Sprintf("%s %s / %s\n", kind, input(key.Press), input(key.Release))
		}
	}
	for _, pair := range k.Pairs {
		write("key", pair[:]...)
	}
	if write("turn", k.Turns...); k.Forward != nil {
		write("forward", *k.Forward)
	}
	return text
}

func madeUpControls() map[string]controls {
	always := func(text func(hands) string) func(_, _ hands) []string {
		return func(_, now hands) []string { return []string{text(now)} }
	}
	changes := func(text func(hands) string) func(_, _ hands) []string {
		return func(before, now hands) []string {
			if text(before) == text(now) {
				return nil
			}
			return []string{text(now)}
		}
	}
	events := func(text func(key int, down bool) string) func(_, _ hands) []string {
		return func(before, now hands) (texts []string) {
			for _, down := range []bool{false, true} {
				for i, key := range strings.Split("lrud", "") {
					if before.has(key) != now.has(key) && now.has(key) == down {
						texts = append(texts, text(i, down))
					}
				}
			}
			return texts
		}
	}
	flags := func(h hands) string {
		return fmt.Sprintf(`{"t":"in","a":%v,"b":%v,"c":%v,"d":%v}`, h.has("l"), h.has("r"), h.has("u"), h.has("d"))
	}
	named := events(func(key int, down bool) string {
		return fmt.Sprintf(`{"t":"key","key":%q,"on":%v}`, []string{"left", "right", "up", "down"}[key], down)
	})
	walk := func(a *vehicle, h hands) { a.at += 4 * h.way() }
	head := func(a *vehicle, h hands) { a.at += cmplx.Rect(4, h.aim()) }
	seek := func(a *vehicle, h hands) {
		if h.clicks {
			a.goal = h.mouse
		}
		a.at += cmplx.Rect(min(5, cmplx.Abs(a.goal-a.at)), cmplx.Phase(a.goal-a.at))
	}
	ship := func(drag complex128) func(*vehicle, hands) {
		return func(a *vehicle, h hands) {
			a.facing += 0.1 * h.axis("l", "r")
			a.speed = drag*a.speed + cmplx.Rect(max(0, h.axis("d", "u"))*real(1.02-drag)*4, a.facing)
			a.at += a.speed
		}
	}
	slide := func(kept complex128) func(*vehicle, hands) {
		return func(a *vehicle, h hands) { a.speed = kept*a.speed + (1-kept)*6*h.way(); a.at += a.speed }
	}
	const fine, whole, turning = `"x":%.2f,"y":%.2f`, `"x":%.0f,"y":%.0f`, `"x":%.4f,"y":%.4f,"r":%.3[5]f`
	namedKeys := []string{"key KEY left true / KEY left false", "key KEY right true / KEY right false", "key KEY up true /", "key KEY down true /", "once true"}
	return map[string]controls{
		"events with a key's name": {say: named, move: walk, entry: whole, want: append(namedKeys, "told false")},
		"events with a key's code, for a player who glides": {
			say: events(func(key int, down bool) string {
				return fmt.Sprintf(`{"t":%q,"code":%d}`, map[bool]string{true: "keydown", false: "keyup"}[down], []int{37, 39, 38, 40}[key])
			}),
			move: func(a *vehicle, h hands) { a.speed = 0.7*a.speed + 1.2*h.way(); a.at += a.speed }, entry: fine,
			want: []string{"key KEYDOWN 37 / KEYUP 37", "key KEYDOWN 38 / KEYUP 38", "key KEYDOWN 39 / KEYUP 39", "key KEYDOWN 40 / KEYUP 40"},
		},
		"events that repeat, for a player with inertia": {
			say: func(before, now hands) []string {
				if now.keys == before.keys && now.keys != "" {
					before.keys = now.keys[:len(now.keys)-1]
				}
				return named(before, now)
			},
			move: slide(0.92), entry: whole, want: append(namedKeys[:4:4], "once false", "going false"),
		},
		"flags, for a player who coasts": {
			say: changes(flags), move: slide(0.98), entry: `"x":%.4f,"y":%.4f`,
			want: []string{"key IN true false false false / IN false false false false", "key IN false false false true /", "going true"},
		},
		"flags, under gravity": {
			say: changes(flags), entry: whole, without: "key IN false false false true",
			move: func(a *vehicle, h hands) {
				a.speed = 0.9*a.speed + complex(0.6*h.axis("l", "r"), 0.5-1.6*float64(strings.Count(h.keys, "u")))
				a.at += a.speed
			},
			want: []string{"key IN true false false false / IN false false false false", "key IN false true false false /", "going false"},
		},
		"events, told on change": {say: named, move: walk, entry: fine, onChange: true, want: append(namedKeys[:2:2], "told true")},
		"flags, told on change":  {say: changes(flags), move: walk, entry: fine, onChange: true, want: []string{"/ IN false false false false", "told true"}},
		"flags beside the mouse": {
			say: always(func(h hands) string {
				return flags(h)[:len(flags(h))-1] + fmt.Sprintf(`,"mx":%.0f,"my":%.0f,"look":%.3f}`, real(h.mouse), imag(h.mouse), h.aim())
			}),
			move: walk, entry: fine, want: []string{"key IN true false false false /", "key IN false false true false /", "rest IN false false false false\n", "going false"},
		},
		"bits beside the mouse": {
			say: always(func(h hands) string {
				bit := func(key string) int { return strings.Count(h.keys, key) }
				return fmt.Sprintf(`{"t":"in","k":%d,"mx":%.0f}`, bit("l")+2*bit("r")+4*bit("u")+8*bit("d"), real(h.mouse))
			}),
			move: walk, entry: whole, want: []string{"key IN 1 /", "key IN 2 /", "key IN 4 /", "key IN 8 /", "rest IN 0\n"},
		},
		"a word that sets the direction": {
			say: func(before, now hands) []string {
				if now.keys == before.keys || now.keys == "" {
					return nil
				}
				return []string{`{"t":"go","to":"` + now.keys[:1] + `"}`}
			},
			move: func(a *vehicle, h hands) {
				if h.keys != "" {
					a.speed = 3 * hands{keys: h.keys[:1]}.way()
				}
				a.at += a.speed
			},
			entry: whole, want: []string{"key GO l / -", "key GO r / -", "going true", "once true"},
		},
		"a heading from north": {
			say: changes(func(h hands) string {
				return fmt.Sprintf(`{"t":"in","dir":%.4f}`, cmplx.Phase(cmplx.Rect(1, h.aim()+math.Pi/2)))
			}),
			move: head, entry: fine, want: []string{"key IN -1.5708 / -\nkey IN 1.5708 / -\nkey IN 0 /", "going true", "once true"},
		},
		"a heading in degrees": {
			say: always(func(h hands) string {
				return fmt.Sprintf(`{"t":"in","angle":%.0f}`, math.Mod(360-h.aim()*180/math.Pi, 360))
			}),
			move: head, entry: fine, want: []string{"key IN 180 / -\nkey IN 0 / -\nkey IN 90 /", "going true", "once false"},
		},
		"the mouse from the screen's middle": {
			say: always(func(h hands) string {
				return fmt.Sprintf(`{"t":"in","x":%.0f,"y":%.0f}`, real(h.mouse)-400, imag(h.mouse)-300)
			}),
			move: head, entry: fine, want: []string{" 0 / -\n", "key IN 0 ", "going true", "once false"},
		},
		"a click on a place": {
			say:  changes(func(h hands) string { return fmt.Sprintf(`{"t":"go","x":%.0f,"y":%.0f}`, real(h.mouse), imag(h.mouse)) }),
			move: func(a *vehicle, h hands) { h.clicks = h.mouse != 0; seek(a, h) }, entry: fine, want: []string{"key GO ", "going true", "once true"},
		},
		"the mouse, and a button that makes it the goal": {
			say: always(func(h hands) string {
				if !h.clicks {
					h.mouse += 150 * h.way()
				}
				return fmt.Sprintf(`{"t":"in","x":%.0f,"y":%.0f,"z_button":%v}`, real(h.mouse), imag(h.mouse), h.clicks)
			}),
			move: seek, entry: fine, want: []string{" true / -", "going true"},
		},
		"keys that go by where the player looks": {
			say:  always(func(h hands) string { return flags(h)[:len(flags(h))-1] + fmt.Sprintf(`,"look":%.3f}`, h.aim()) }),
			move: func(a *vehicle, h hands) { a.at += h.way() * cmplx.Rect(3, h.aim()) }, entry: fine,
			want: []string{"key IN true false false false /", "key IN false true false false /", "rest IN false false false false\n"},
		},
		"a tank": {
			say: named, entry: turning, want: []string{"turn KEY left true / KEY left false", "turn KEY right true /", "forward KEY "},
			move: func(a *vehicle, h hands) {
				a.facing += 0.1 * h.axis("l", "r")
				a.at += cmplx.Rect(4*h.axis("d", "u"), a.facing)
			},
		},
		"a ship with drag": {
			say: always(flags), move: ship(0.9), entry: turning,
			want: []string{"turn IN true false false false /", "turn IN false true false false /", "forward IN false false true false /", "rest IN false false false "},
		},
		"a ship that coasts": {
			say: changes(flags), move: ship(0.999), entry: turning,
			want: []string{"turn IN true false false false / IN false false false ", "forward IN false false true false /", "once true"},
		},
		"a ship with a brake": {
			say: changes(flags), entry: turning, want: []string{"forward IN false false false true /"},
			move: func(a *vehicle, h hands) {
				drag := map[bool]complex128{true: 0.85, false: 0.97}[h.has("u")]
				ship(drag)(a, hands{keys: strings.NewReplacer("u", "", "d", "u").Replace(h.keys)})
			},
		},
		"a worm that only turns": {
			say:  changes(func(h hands) string { return fmt.Sprintf(`{"t":"in","turn":%.0f}`, h.axis("l", "r")) }),
			move: func(a *vehicle, h hands) { a.facing += 0.1 * h.axis("l", "r"); a.at += cmplx.Rect(1.5, a.facing) }, entry: `"x":%.4f,"y":%.4f`,
			want: []string{"turn IN -1 / IN 0\nturn IN 1 / IN 0\n"},
		},
	}
}

func TestLearnsInputsOfEachKind(t *testing.T) {
	for name, g := range madeUpControls() {
		t.Run(name, func(t *testing.T) {
			learned, dialect := learnFrom(t, g.capture(), capture.LearnConfig{})
			require.NotNil(t, dialect.Keys, "%s", learned.Dialect)
			for _, want := range g.want {
				require.Contains(t, describeKeys(dialect.Keys), want)
			}
			if g.without != "" {
				assert.NotContains(t, describeKeys(dialect.Keys), g.without)
			}
			assert.Contains(t, string(learned.Dialect), `"id":{uid},"x":{x`)
			assert.Equal(t, capture.Yes, learned.Movement.Verdict, learned.Checks)
		})
	}
}

func TestInputsThatMoveNobodyAreNoKeys(t *testing.T) {
	for _, name := range []string{"a tank", "a ship with drag", "flags, for a player who coasts", "flags, told on change", "a click on a place", "a heading in degrees"} {
		g := madeUpControls()[name]
		random := rand.New(rand.NewPCG(1, 1))
		g.move = func(a *vehicle, _ hands) {
			if random.IntN(20) == 0 {
				a.speed = complex(float64(random.IntN(3)-1), float64(random.IntN(3)-1))
			}
			a.at += 3 * a.speed
		}
		learned, dialect := learnFrom(t, g.capture(), capture.LearnConfig{})
		assert.Nil(t, dialect.Keys, name)
		assert.Equal(t, capture.No, learned.Movement.Verdict, name)
	}
}
