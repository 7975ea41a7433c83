package traffic

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// maxOneShotSends is the most that a socket sends which was opened for one message.
const maxOneShotSends = 3

// hasOneShotSockets reports whether nearly all that clients send comes from sockets that send little else.
// The system hands a port out again now and then.
func hasOneShotSockets(packets []sided) bool {
	const minSockets = 2 * model.MaxClients
	asked := tally.First(tally.Filter(packets, func(p sided) bool { return p.from == model.FromClient }), 5000)
	sockets := tally.Partition(asked, func(p sided) netip.AddrPort { return p.client })
	hosts := tally.Partition(asked, func(p sided) netip.Addr { return p.client.Addr() })
	oneShot := 0
	for _, sent := range sockets {
		oneShot += len(sent) * tally.One(len(sent) <= maxOneShotSends)
	}
	return oneShot*10 > len(asked)*9 && len(sockets) >= max(minSockets, 10*len(hosts))
}

// numbering gives each packet its client. HTTP, whose connections are not one a client, has -1.
type numbering struct {
	addresses []netip.AddrPort
	of        []int
}

// numberClients takes each socket for a client. A client's second socket has the address of its first, or else is the
// next that its machine opens to the other service. With a service whose sockets are for one message each, a machine is a client.
func numberClients(packets []sided, oneShot *service) numbering {
	type socket struct {
		address netip.AddrPort
		stream  int // the TCP conversation, or -1
	}
	n := numbering{of: make([]int, len(packets))}
	known := map[socket]int{}
	// waiting holds, by machine, the clients that have one socket so far.
	waiting, first := map[netip.Addr][]int{}, map[int]*service{}
	for i, p := range packets {
		if p.service.kind == HTTP {
			n.of[i] = -1
			continue
		}
		key, host := socket{p.client, keyOf(p.Packet).id}, p.client.Addr()
		if oneShot != nil && p.service.kind == oneShot.kind {
			key = socket{address: netip.AddrPortFrom(host, 0)}
		}
		client, seen := known[key]
		if !seen {
			queue := waiting[host]
			lacksIt := func(other int) bool { return (first[other].kind == UDP) != (p.service.kind == UDP) }
			at := slices.IndexFunc(queue, func(other int) bool { return lacksIt(other) && n.addresses[other] == p.client })
			if at < 0 {
				at = slices.IndexFunc(queue, lacksIt)
			}
			if at >= 0 {
				client = queue[at]
				waiting[host] = slices.Delete(queue, at, at+1)
			} else {
				client, n.addresses = len(n.addresses), append(n.addresses, key.address)
				if len(queue) < model.MaxClients {
					waiting[host], first[client] = append(queue, client), p.service
				}
			}
			known[key] = client
		}
		n.of[i] = client
	}
	if oneShot != nil && len(n.addresses) == 1 {
		return partPlayers(packets, n)
	}
	return n
}

var word = regexp.MustCompile(`[\w.-]+`)

func wordsOf(p sided) []string {
	const maxWords = 16
	return word.FindAllString(string(p.Payload), maxWords)
}

// partPlayers tells apart those who share a machine and keep no socket, by the place in their messages where a few words take turns.
// Messages in which something keeps changing come first, since in the others it may be the kinds of request that take turns.
func partPlayers(packets []sided, n numbering) numbering {
	all := tally.Map(tally.First(tally.Filter(packets, func(p sided) bool { return p.from == model.FromClient }), 5000), wordsOf)
	bySize := tally.Partition(all, func(words []string) int { return len(words) })
	said := slices.MaxFunc(bySize, func(a, b [][]string) int {
		return cmp.Or(tally.One(keepsChanging(a))-tally.One(keepsChanging(b)), len(a)-len(b))
	})
	// What a player does, such as its height, may take turns too, but less often than its name, or with more values.
	var names []string
	best, maxScore := 0, 0
	for column := range said[0] {
		players, turns := tally.Partition(said, func(words []string) string { return words[column] }), 0
		for i := 1; i < len(said); i++ {
			turns += tally.One(said[i][column] != said[i-1][column])
		}
		if first := said[0][column]; len(players) > model.MaxClients || turns*4 < len(said) || model.IsUpperCase(first) && !model.IsCode(first) {
			continue
		}
		if score := turns * (2*model.MaxClients - len(players)); score > maxScore {
			best, maxScore, names = column, score, tally.Map(players, func(own [][]string) string { return own[0][column] })
		}
	}
	if names == nil {
		return n
	}
	return n.byName(packets, names, len(said[0]), best)
}

func keepsChanging(said [][]string) bool {
	return len(tally.Partition(said, func(words []string) string { return strings.Join(words, " ") })) > model.MaxClients
}

// byName gives each socket to the player whom its last message named: in a column, if the message has the usual size.
// A message that names nobody, such as a poll, goes to each of the players so far in turn.
func (n numbering) byName(packets []sided, names []string, size, column int) numbering {
	parted := numbering{slices.Repeat(n.addresses, len(names)), slices.Clone(n.of)}
	owners, polls, present := map[netip.AddrPort]int{}, map[string]int{}, 1
	for i, p := range packets {
		if p.from == model.FromClient {
			words := wordsOf(p)
			if len(words) == size {
				words = words[column : column+1]
			}
			owner := slices.IndexFunc(names, func(name string) bool { return slices.Contains(words, name) })
			if owner < 0 {
				polls[string(p.Payload)]++
				owner = polls[string(p.Payload)] % present
			}
			owners[p.client], present = owner, max(present, owner+1)
		}
		if n.of[i] >= 0 {
			parted.of[i] = owners[p.client]
		}
	}
	return parted
}

// sharesLocalPorts reports whether every client with two connections sends on both from one port.
// The system picks the two apart, so the client has asked for that.
func (g Game) sharesLocalPorts() bool {
	if len(g.Links) < 2 {
		return false
	}
	ports := [2]map[int]uint16{{}, {}}
	for i := range ports {
		for _, p := range g.Links[i].Packets {
			if p.From == model.FromClient {
				ports[i][p.Client] = p.Src.Port()
			} else {
				ports[i][p.Client] = p.Dst.Port()
			}
		}
	}
	both := tally.Filter(slices.Collect(maps.Keys(ports[0])), func(client int) bool { return ports[1][client] != 0 })
	return len(both) > 0 && tally.All(both, func(client int) bool { return ports[0][client] == ports[1][client] })
}
