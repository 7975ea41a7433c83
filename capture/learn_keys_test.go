package capture_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/loadgen/bot"
)

// steered is a made-up game whose server moves players by their keys.
type steered struct {
	// press has the texts for left, right, up and down, and release for letting each go, if anything.
	press, release [4]string
	// once sends a text only as it changes. Else a key that is not sent doesn't act.
	once bool
	// hello, poll and entry are as in game. glide is the share of its speed that a player keeps each tick.
	hello, poll, entry string
	glide              float64
	players            int
}

var ways = [4][2]float64{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}

type driven struct {
	player
	way, speed [2]float64
}

// hear acts on a client's text, and reports whether it is one of the game's.
func (g steered) hear(p *driven, text string) bool {
	if key := slices.Index(g.press[:], text); key >= 0 {
		p.way = ways[key]
		return true
	}
	if slices.Contains(g.release[:], text) {
		p.way = [2]float64{}
		return true
	}
	return text == g.poll
}

// tick moves the players, and returns the snapshot.
func (g steered) tick(players []*driven) string {
	var entries []string
	for _, p := range players {
		for axis := range p.speed {
			p.speed[axis] = g.glide*p.speed[axis] + (1-g.glide)*4*p.way[axis]
		}
		if p.x, p.y = p.x+p.speed[0], p.y+p.speed[1]; !g.once {
			p.way = [2]float64{}
		}
		entries = append(entries, p.fill(g.entry))
	}
	return "ALL|" + strings.Join(entries, "|")
}

func (g steered) capture() []byte {
	tr, random := &traffic{}, rand.New(rand.NewPCG(1, 2))
	var players []*driven
	var rounds [][]int
	for i := range g.players {
		p := &driven{player: player{index: i, address: netip.AddrPortFrom(alice.Addr(), uint16(50000+i)), x: 100, y: 50 * float64(i)}}
		tr.up(10*i, p.address, "%s", p.fill(g.hello)).down(10*i+2, p.address, "%s", p.fill("YOU <id>"))
		players, rounds = append(players, p), append(rounds, slices.Concat(random.Perm(4), random.Perm(4), random.Perm(4)))
	}
	for tick := range 170 {
		for i, p := range players {
			texts, key, phase := []string{g.poll}, rounds[i][(tick+3*i)/15], (tick+3*i)%15
			if phase == 0 || phase < 9 && !g.once {
				texts = append(texts, g.press[key])
			} else if phase == 9 || phase > 9 && !g.once {
				texts = append(texts, g.release[key])
			}
			for _, text := range slices.Backward(texts) {
				if text != "" && g.hear(p, text) {
					tr.up(100+50*tick+i, p.address, "%s", text)
				}
			}
		}
		snapshot := g.tick(players)
		for _, p := range players {
			tr.down(120+50*tick, p.address, "%s", snapshot)
		}
	}
	return tr.bytes()
}

// host lets three bots play a fresh server, and returns the keys that they pressed.
func (g steered) host(t *testing.T, dialect *codec.Dialect) []string {
	t.Helper()
	group, err := bot.NewGroup(bot.Config{Dialect: dialect})
	require.NoError(t, err)
	var players []*driven
	var clients []*bot.Client
	for i := range 3 {
		players, clients = append(players, &driven{player: player{index: i}}), append(clients, group.NewClient(bot.Options{Index: i, Name: "ann"}))
	}
	pressed := map[string]bool{}
	for now := time.Duration(0); now < 30*time.Second; now += 50 * time.Millisecond {
		for i, c := range clients {
			send := func(datagram []byte) {
				text := string(datagram)
				require.True(t, g.hear(players[i], text) || text == strings.ReplaceAll(g.hello, "<name>", "ann"), "the server refuses %q", text)
				if slices.Contains(g.press[:], text) {
					pressed[text] = true
				}
			}
			if c.Tick(now, send); now == 0 {
				c.Receive(now, []byte(players[i].fill("YOU <id>")), send)
			}
		}
		snapshot := g.tick(players)
		for _, c := range clients {
			c.Receive(now, []byte(snapshot), nil)
		}
	}
	for i, c := range clients {
		require.Equal(t, bot.Joined, c.State(), "%v", c.Err())
		if strings.Contains(g.entry, "<id>") {
			assert.InDelta(t, players[i].x, c.Position().X, 0.6, "it follows its own player")
		}
	}
	return slices.Collect(maps.Keys(pressed))
}

func each(format string, values ...any) (texts [4]string) {
	for i := range texts {
		texts[i] = fmt.Sprintf(format, values[i%len(values)])
	}
	return texts
}

func TestLearnsKeys(t *testing.T) {
	const flags = `{"keys":{"a":%v,"d":%v,"w":%v,"s":%v},"aim":""}`
	var held [4]string
	for i := range held {
		held[i] = fmt.Sprintf(flags, i == 0, i == 1, i == 2, i == 3)
	}
	for name, g := range map[string]steered{
		"a word a step, among polls": {press: each("%s", "WEST", "EAST", "NORTH", "SOUTH"), poll: "GET", hello: "HI <name>", entry: "<id>,<X>,<Y>", players: 3},
		"a direction at each tick, in 3D": {
			press: each("GO %s", "-1 0", "1 0", "0 -1", "0 1"), release: each("GO %s", "0 0"), hello: "HI <name>", entry: "<id>,<x>,0.5,<y>", players: 2,
		},
		"presses and releases, by a lone player who glides": {
			press: each("DOWN:%s", "a", "d", "w", "s"), release: each("UP:%s", "a", "d", "w", "s"), once: true, glide: 0.5,
			hello: "HI", entry: "<id>,<x>,<y>", players: 1,
		},
		"flags under a tag line, after a hello with a position": {
			press: each("input\n%s", held[0], held[1], held[2], held[3]), release: each("input\n%s", fmt.Sprintf(flags, false, false, false, false)), once: true,
			hello: `join` + "\n" + `{"name":"<name>","x":0,"y":0}`, entry: "<id>,<x>,<y>", players: 3,
		},
		"a list that names nobody": {press: each("u%s", "l", "r", "u", "d"), hello: "c", entry: "<X>,<Y>", players: 3},
	} {
		t.Run(name, func(t *testing.T) {
			learned, dialect := learnFrom(t, g.capture(), capture.LearnConfig{})
			require.NotNil(t, dialect.Keys, "%s", learned.Dialect)
			assert.Equal(t, g.once, dialect.Keys.Once)
			assert.Equal(t, g.release[0] != "", dialect.Keys.Rest.Send != nil || dialect.Keys.Pairs[0][0].Release.Send != nil)
			assert.Equal(t, learned.Messages, learned.Decoded)
			assert.NotContains(t, strings.Join(learned.Checks, "\n"), "propagation is not measured")
			assert.Equal(t, !strings.Contains(g.entry, "<id>"), dialect.Message("UPDATE").FirstUID != nil, "%s", learned.Dialect)
			assert.ElementsMatch(t, g.press, g.host(t, dialect))
		})
	}
}
