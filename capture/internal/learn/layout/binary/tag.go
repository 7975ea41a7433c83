package binary

import (
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

const maxTagOffset, maxTags = 24, 64

// byteAt returns a byte, or -1 if data has none there.
func byteAt(data []byte, at int) int {
	if at < 0 || at >= len(data) {
		return -1
	}
	return int(data[at])
}

// findTag returns the place of the first byte that tells the messages' types.
func findTag(messages []*model.Message, known []int, clients int) (at int, found bool) {
	usualSize, _ := tally.Commonest(messages, size)
	usual := tally.Filter(messages, func(m *model.Message) bool { return size(m) == usualSize })
	sizes := len(tally.Partition(messages, size))
	// A message that is too short to have the tag, as a bare id is, says nothing of where that stands.
	for at := range min(maxTagOffset, usualSize) {
		having := tally.Filter(messages, func(m *model.Message) bool { return at < size(m) })
		groups := tally.Partition(having, func(m *model.Message) byte { return m.Data[at] })
		if len(groups) < 2 || len(groups) > min(maxTags, 8+4*sizes) || slices.Contains(known, at) || len(having)*2 < len(messages) ||
			isLength(having, at) || isCount(groups, at) || isPersonal(usual, at) || isPersonal(having, at) || namesPlayers(usual, at, clients) {
			continue
		}
		largest := len(slices.MaxFunc(groups, func(a, b []*model.Message) int { return len(a) - len(b) }))
		if gain(groups, size) > 0 && largest*8 >= len(having) || at < 8 && opens(groups, messages) {
			return at, true
		}
	}
	return 0, false
}

// gain returns for how many more messages the commonest value of a feature is right, once their group is known.
func gain(groups [][]*model.Message, feature func(*model.Message) int) int {
	right := func(messages []*model.Message) int {
		usual, _ := tally.Commonest(messages, feature)
		return tally.Count(messages, func(m *model.Message) bool { return feature(m) == usual })
	}
	total := -right(slices.Concat(groups...))
	for _, g := range groups {
		total += right(g)
	}
	return total
}

// isLength reports whether a byte goes up with the size, one for one.
func isLength(messages []*model.Message, at int) bool {
	rest, share := tally.Commonest(messages, func(m *model.Message) byte { return byte(size(m) - byteAt(m.Data, at)) })
	return share == 1 && (int(rest) <= at+16 || rest == 0)
}

// isCount reports whether each step of a byte adds the same number of bytes.
func isCount(groups [][]*model.Message, at int) bool {
	a, b := groups[0][0], groups[1][0]
	stride := (size(a) - size(b)) / (int(a.Data[at]) - int(b.Data[at]))
	head := size(a) - stride*int(a.Data[at])
	if stride < minEntry || head <= at || !tally.All(slices.Concat(groups...), func(m *model.Message) bool { return size(m) == head+stride*int(m.Data[at]) }) {
		return false
	}
	// Any two tags fit some stride, so with two values the entries must show their ids.
	longer := groups[tally.One(size(b) > size(a))]
	count := int(longer[0].Data[at])
	return len(groups) > 2 || at > 0 && (count < 2 && len(longer) >= 10 || count >= 2 && hasIDs(tally.Map(longer, func(m *model.Message) []byte { return m.Data[head:] }), stride, count))
}

// isPersonal reports whether a byte is one value for each client, and not the same for all.
func isPersonal(messages []*model.Message, at int) bool {
	clients := tally.Partition(messages, model.ByClient)
	if talkers := tally.Filter(clients, func(own []*model.Message) bool { return len(own) > 1 }); len(talkers) > 0 {
		clients = talkers // another's one message may be a hello of the same size
	}
	value := func(m *model.Message) int { return byteAt(m.Data, at) }
	usual := func(own []*model.Message) int { return value(own[len(own)-1]) }
	return len(tally.Partition(clients, usual)) > 1 && tally.All(clients, func(own []*model.Message) bool {
		return tally.Share(own, func(m *model.Message) bool { return value(m) == usual(own) }) > 0.9
	})
}

// namesPlayers reports whether the server's messages of one size have a value for each player, all about as often.
func namesPlayers(usual []*model.Message, at, clients int) bool {
	groups := tally.Partition(usual, func(m *model.Message) byte { return m.Data[at] })
	return usual[0].From == model.FromServer && clients > 1 && len(groups) == clients &&
		tally.All(groups, func(g []*model.Message) bool { return len(g)*3*clients > len(usual) })
}

// opens reports whether a byte marks the first message of each conversation, where messages are all of one size.
func opens(groups [][]*model.Message, messages []*model.Message) bool {
	const maxTypes = 8
	clients := tally.Partition(messages, model.ByClient)
	firsts := tally.Map(clients, func(own []*model.Message) *model.Message { return own[0] })
	return len(groups) <= maxTypes && len(groups[0]) <= 3*len(clients) && len(messages) > 10*len(clients) &&
		tally.All(firsts, func(m *model.Message) bool { return slices.Contains(groups[0], m) })
}
