package codec

import "github.com/scrimwire/scrimwire/codec/yamlfile"

// Keys is how a client steers in a game whose server works out the positions.
type Keys struct {
	// Pairs holds opposite keys: left and right, up and down, or both.
	Pairs [][2]Key
	// Forward drives the player the way that it faces, and Turns turn it. They take the place of Pairs.
	Forward *Key
	Turns   []Key
	// Rest is sent at each tick while no key is down.
	Rest Input
	// Once says that a press is sent once, and not at each tick while the key is down.
	Once bool
	// KeepsGoing says that a key sets a heading or a goal, for which the player makes until the next.
	// With a release or a rest, it says that keys push a player who then glides on.
	KeepsGoing bool
	// ToldOnChange says that the server tells of a player only as its keys change.
	ToldOnChange bool
}

// Key is what a client sends as a key goes down, and as it comes up.
type Key struct{ Press, Release Input }

// Input is a message with some of its fields filled in, by name. If Send is nil, nothing is sent.
type Input struct {
	Send   *Message
	Values map[string]string
}

func (d *Dialect) loadKeys(node *yamlfile.Node) {
	if !node.Exists() {
		return
	}
	node.Keys("left", "right", "up", "down", "forward", "turn_left", "turn_right", "rest", "once", "keeps_going", "told_on_change")
	k := &Keys{
		Rest: d.input(node.Get("rest").Keys("send", "values")), Once: node.Get("once").Bool(),
		KeepsGoing: node.Get("keeps_going").Bool(), ToldOnChange: node.Get("told_on_change").Bool(),
	}
	d.Keys = k
	for _, names := range [][2]string{{"left", "right"}, {"up", "down"}} {
		if node.Get(names[0]).Exists() || node.Get(names[1]).Exists() {
			k.Pairs = append(k.Pairs, [2]Key{d.key(node.Need(names[0])), d.key(node.Need(names[1]))})
		}
	}
	for _, name := range []string{"turn_left", "turn_right"} {
		if node.Get(name).Exists() {
			k.Turns = append(k.Turns, d.key(node.Get(name)))
		}
	}
	if node.Get("forward").Exists() {
		forward := d.key(node.Get("forward"))
		k.Forward = &forward
	}
	switch drives := k.Forward != nil || k.Turns != nil; {
	case k.Pairs == nil && !drives:
		node.Failf(`keys: it needs "left" and "right", or "up" and "down", or "forward" or a turn`)
	case k.Pairs != nil && drives:
		node.Failf(`keys: a player goes left, right, up and down, or it turns and goes forward; leave one kind out`)
	case k.KeepsGoing && drives:
		node.Get("keeps_going").Failf(`keeps_going: it is for keys that set a direction; for a player who always flies on, list only the turns`)
	case d.Message("UPDATE").Template(FromClient) != nil:
		node.Failf("keys: bots move by these or by the client's UPDATE, not both; give that message another name")
	}
}

// Count returns how many keys there are.
func (k *Keys) Count() int {
	count := 2*len(k.Pairs) + len(k.Turns)
	if k.Forward != nil {
		count++
	}
	return count
}

func (d *Dialect) key(node *yamlfile.Node) Key {
	node.Keys("send", "values", "release")
	return Key{d.input(node), d.input(node.Get("release").Keys("send", "values"))}
}

func (d *Dialect) input(node *yamlfile.Node) Input {
	if !node.Exists() {
		return Input{}
	}
	in := Input{Send: d.named(node.Need("send"), FromClient), Values: map[string]string{}}
	t := in.Send.Template(FromClient)
	if t == nil {
		return in
	}
	var names []string
	for _, field := range t.Fields {
		names = append(names, field.Name)
	}
	for _, entry := range node.Get("values").Entries() {
		if len(names) == 0 {
			entry.Key.Failf("values: %s has no fields", in.Send.Name)
			break
		}
		field := t.Fields[entry.Key.Choice(names...)]
		checkValue(entry.Value, t, field)
		in.Values[field.Name] = entry.Value.Text()
	}
	return in
}
