package replay

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/proto"
)

// minPlaces is at how many places a bot must see another player.
const minPlaces = 8

// minTurns is how often a bot that steers must see its own player after another.
const minTurns = 3

func answer(verdict model.Verdict, format string, args ...any) model.Answer {
	return model.Answer{Verdict: verdict, Why: fmt.Sprintf(format, args...)}
}

// judgeJoin says whether each bot got through the handshake, and then sent what the server had given its client.
func judgeJoin(d *codec.Dialect, games []*game) model.Answer {
	if len(games) == 0 {
		return answer(model.NotShown, "no client sends anything")
	}
	for _, g := range games {
		if !g.joined {
			why := "the server's answers never ended its handshake"
			if err := g.bot.Err(); err != nil {
				why = err.Error()
			}
			return answer(model.No, "the bot in the place of client %d failed: %s", g.Client+1, why)
		}
		for _, name := range slices.Sorted(maps.Keys(g.Given)) {
			if own, given := g.own.values[name], g.real.values[name]; own != "" && given != "" && own != given {
				return answer(model.No, "the bot in the place of client %d did not send the {%s} that the server gave it", g.Client+1, name)
			}
		}
	}
	for _, m := range d.Messages {
		if at := missedID(m, games); at >= 0 {
			return answer(model.No, "each client has its id in byte %d of %s, and bots do not", at, m.Name)
		}
		if at := missedGreeting(m, games); at >= 0 {
			return answer(model.NotShown, "each client has a number from the server's first message in byte %d of %s, and bots do not", at, m.Name)
		}
	}
	return answer(model.Yes, "%d of %d did, on the server's answers in the capture", len(games), len(games))
}

// steadySenders returns the games in which the client often sent a binary message, and its bot sent it too.
func steadySenders(m *codec.Message, games []*game) []*game {
	const minMessages = 10
	return tally.Filter(games, func(g *game) bool { return g.real.counts[m.Index] >= minMessages && g.own.steady[m] != nil })
}

// missedGreeting returns the place of a byte in a binary message that each client took from its greeting and its bot did not, or -1.
// That is an id which the layouts took for a part of another number.
func missedGreeting(m *codec.Message, games []*game) int {
	const searched = 16
	senders := steadySenders(m, games)
	for at := 0; len(senders) > 1 && at < len(senders[0].real.steady[m]); at++ {
		byteOf := func(s side) int { return append(slices.Clone(s.steady[m][min(at, len(s.steady[m])):]), -1)[0] }
		personal := len(tally.Partition(senders, func(g *game) int { return byteOf(g.real) })) == len(senders)
		if !personal || tally.All(senders, func(g *game) bool { return byteOf(g.own) == byteOf(g.real) }) {
			continue
		}
		for given := range searched {
			if tally.All(senders, func(g *game) bool {
				return given < len(g.greeting) && g.greeting[given] <= model.MaxClients && int(g.greeting[given]) == byteOf(g.real)
			}) {
				return at
			}
		}
	}
	return -1
}

// missedID returns the place of a byte that is each client's id in a binary message, and is not its bot's, or -1.
func missedID(m *codec.Message, games []*game) int {
	senders := steadySenders(m, games)
	has := func(s side, at int, g *game) bool {
		id, err := strconv.Atoi(g.Given["uid"])
		return err == nil && at < len(s.steady[m]) && s.steady[m][at] == id&0xff
	}
	for at := 0; len(senders) > 1 && at < len(senders[0].real.steady[m]); at++ {
		if tally.All(senders, func(g *game) bool { return has(g.real, at, g) }) && !tally.All(senders, func(g *game) bool { return has(g.own, at, g) }) {
			return at
		}
	}
	return -1
}

// judgeMovement says whether bots move, and see each other's moves as whose they are.
func judgeMovement(d *codec.Dialect, games []*game) model.Answer {
	update := d.Message("UPDATE")
	heard, sent := update.Template(model.FromServer), update.Template(model.FromClient)
	switch {
	case sent == nil && d.Keys == nil:
		return answer(model.No, "no message of the client's was found to move the player")
	case heard == nil:
		return answer(model.No, "no message of the server's was found to pass positions on")
	case len(games) < 2:
		return answer(model.NotShown, "that takes two players who join in the capture")
	case sent != nil && !slices.ContainsFunc(games, func(g *game) bool { return len(g.moved) >= minPlaces && g.own.counts[update.Index] > 0 }):
		return answer(model.No, "bots do not move")
	}
	wire := proto.Bind(d)
	named, reports := heard.Field("uid") != nil || heard.Field("name") != nil, sent.Field("x") != nil
	isPlayer := func(id int64) bool { return slices.ContainsFunc(games, func(g *game) bool { return g.bot.ID() == id }) }
	right, all, places, seen := 0, 0, map[proto.Vec]bool{}, map[*game]bool{}
	for _, g := range games {
		seesItself := g.seesItselfAmongOthers()
		// Each place counts once, or else players who stand where they once said would outweigh the moves that nobody reported.
		fresh := tally.Partition(tally.Filter(g.saw, func(s sighting) bool { return !named || isPlayer(s.id) }), func(s sighting) sighting {
			return sighting{id: s.id * int64(tally.One(named)), place: s.place}
		})
		for _, same := range tally.Sample(fresh, 500) {
			s := same[0]
			movers := tally.Filter(games, func(other *game) bool { return other != g && (!named || other.bot.ID() == s.id && s.id != g.bot.ID()) })
			mover := tally.Find(movers, func(other *game) bool {
				return reports && other.real.reported(s, 1.5*wire.Precision()) || !reports && seesItself
			})
			switch {
			case len(movers) == 0 || !named && !reports:
			case mover != nil:
				right, all, places[s.place], seen[mover] = right+1, all+1, true, true
			case named || !g.real.reported(s, 1.5*wire.Precision()):
				all++
			}
		}
	}
	switch {
	case len(places) >= minPlaces && len(seen) < 2:
		return answer(model.No, "bots see the moves of only one player, so the server's UPDATE may hold a list that was not found")
	case len(places) >= minPlaces && slices.ContainsFunc(games, func(g *game) bool { return !seen[g] && g.walksAmong(games) }):
		return answer(model.NotShown, "bots see the moves of only some players, so the server's UPDATE may hold a list that was not found")
	case len(places) >= minPlaces && (right*2 > all || !named && right*5 > all):
		if !reports {
			return answer(model.Yes, "bots follow their own player in the server's positions, and see the others move")
		}
		return answer(model.Yes, "bots saw the other players where those had said they were, %d times of %d", right, all)
	case all > 0 && reports:
		return answer(model.No, "the server's positions were where a player had said it was only %d times of %d", right, all)
	}
	return answer(model.No, "bots can't tell whose moves they see")
}

// seesItselfAmongOthers reports whether a bot hears of its own player and of others in turn. A count that passed for an id has one value at a time.
func (g *game) seesItselfAmongOthers() bool {
	turns := 0
	for i := 1; i < len(g.saw); i++ {
		turns += tally.One(g.saw[i].id == g.bot.ID() && g.saw[i-1].id != g.bot.ID())
	}
	return turns >= minTurns
}

// walksAmong reports whether a client said that it was at many places while all the others played.
func (g *game) walksAmong(games []*game) bool {
	together := tally.Filter(g.real.reports, func(s sighting) bool {
		return tally.All(games, func(other *game) bool { return s.at.After(other.now.Add(-other.length)) && s.at.Before(other.now) })
	})
	return len(tally.Partition(together, func(s sighting) proto.Vec { return s.place })) >= 2*minPlaces
}

// reported reports whether a client had lately said that it was at a place.
func (s *side) reported(seen sighting, within float64) bool {
	const searched = 200
	end := sort.Search(len(s.reports), func(i int) bool { return s.reports[i].at.After(seen.at) })
	return slices.ContainsFunc(s.reports[max(0, end-searched):end], func(r sighting) bool { return r.place.Flat().Dist(seen.place.Flat()) <= within })
}

// compare sets what bots sent beside what the real clients did, message by message.
func compare(d *codec.Dialect, games []*game) (rows []model.Likeness) {
	var played time.Duration
	for _, g := range games {
		played += g.length
	}
	for _, m := range d.Messages {
		var counts, bytes [2]int
		for _, g := range games {
			for i, s := range []side{g.real, g.own} {
				counts[i], bytes[i] = counts[i]+s.counts[m.Index], bytes[i]+s.bytes[m.Index]
			}
		}
		if counts[0] == 0 {
			continue
		}
		seconds, sizes := max(played.Seconds(), 1e-3), [2]int{bytes[0] / counts[0], bytes[1] / max(counts[1], 1)}
		near := func(pair [2]int, slack int) bool { return max(pair[0], pair[1]) <= min(pair[0], pair[1])*5/4+slack }
		rows = append(rows, model.Likeness{
			Message: m.Name, RealRate: float64(counts[0]) / seconds, BotRate: float64(counts[1]) / seconds, RealBytes: sizes[0], BotBytes: sizes[1],
			Alike: counts[1] > 0 && near(counts, len(games)) && near(sizes, 16),
		})
	}
	return rows
}
