package capture_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// crossed is a made-up game that crosses the choices which small real ones make. Its server plays with real bots too.
type crossed struct {
	seed    uint64
	random  *rand.Rand
	choices map[string]string
	packer
	// shapes holds the messages: hello and move from a client; welcome, joined, left, moved, world and things from the server.
	shapes map[string]shape
	types  map[string]string // of each role
}

// choose returns a choice, which it makes at the first call.
func (g *crossed) choose(name, options string) string {
	if g.choices[name] == "" {
		all := strings.Fields(options)
		g.choices[name] = all[g.random.IntN(len(all))]
	}
	return g.choices[name]
}

func (g *crossed) is(name string, options ...string) bool {
	return slices.Contains(options, g.choices[name])
}

func (g *crossed) sometimes(name string, oneIn int) bool {
	return g.choose(name, "yes"+strings.Repeat(" no", oneIn-1)) == "yes"
}

func (g *crossed) String() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(g.choices)) {
		if !g.is(name, "no") {
			words = append(words, strings.TrimSuffix(name+"="+g.choices[name], "=yes"))
		}
	}
	return strings.Join(words, " ")
}

// newCrossed makes the game of a seed: JSON for an even one, and binary for an odd one.
func newCrossed(seed uint64) *crossed {
	g := &crossed{seed: seed, random: rand.New(rand.NewPCG(seed, 1)), choices: map[string]string{"format": []string{"json", "binary"}[seed%2]}}
	g.choose("players", "2 3 3 3")
	g.choose("transport", "udp websocket")
	g.choose("spread", "all all others relay relayAll reply")
	g.choose("motion", "free free keys keys grid")
	g.choose("told", "greeting greeting object init broadcast chosen never newest each")
	if g.sometimes("steers", 4) { // clients send keys, and need their own players back
		g.choices["motion"], g.choices["spread"] = "keys", g.choose("steersSpread", "all all all reply")
	} else if g.is("told", "each") && g.is("spread", "relay", "relayAll") {
		g.choices["spread"] = "all"
	}
	g.sometimes("onChange", 3)
	g.sometimes("leaves", 3)
	g.sometimes("sameSpawn", 3)
	g.types = map[string]string{
		"x": "f32", "angle": "f32", "vx": "f32", "vy": "f32", "frame": "i32", "hp": "i32", "score": "i32", "seq": "i32", "time": "i64", "left": "bool", "active": "bool",
		"mouseX": "i32", "mouseY": "i32", "size": "i32", "name": "text8", "colour": "text8", "state": "text8", "emote": "text8", "foe": "text8", "tick": "i32",
		"west": "bool", "east": "bool", "north": "bool", "south": "bool", "kind": "text8",
	}
	if g.is("format", "json") {
		g.types["id"] = map[string]string{"small": "i32", "zero": "i32", "large": "i32", "fraction": "f64"}[g.choose("id", "small zero large uuid socket short name player fraction address")]
		if g.is("steers", "no") {
			g.sometimes("late", 4)
		}
		if g.is("motion", "grid") || g.sometimes("whole", 3) {
			g.types["x"] = "i32"
		}
	} else {
		g.chooseTypes()
	}
	if g.types["id"] == "" {
		g.types["id"] = g.types["name"]
	}
	if g.is("id", "name") {
		g.choices["told"] = "chosen"
	} else if g.is("told", "chosen") && !g.is("id", "large", "uuid", "short", "fraction") {
		g.choices["told"] = "greeting"
	}
	g.design()
	return g
}

func (g *crossed) chooseTypes() {
	g.packer = packer{le, rand.New(rand.NewPCG(g.seed, 2))}
	if g.sometimes("bigEndian", 2) {
		g.order = be
	}
	g.types["name"] = g.choose("text", "text8 text16 char16")
	g.types["x"] = g.choose("xType", "f32 f32 f32 f64 i32 i32 i16")
	small := g.choose("smallType", "u8 i32 i16")
	g.types["frame"], g.types["hp"], g.types["colour"], g.types["state"], g.types["score"], g.types["size"] = small, small, "u8", "u8", small, small
	g.types["vx"], g.types["vy"] = g.types["x"], g.types["x"]
	switch g.choose("id", "small small zero zero large uuid name") {
	case "small", "zero":
		g.types["id"] = g.choose("idType", "u8 u8 u16 i32 i32 i32 i64 f32 f64")
	case "large":
		g.types["id"] = "i32"
	case "uuid":
		g.types["id"] = strings.Replace(g.types["name"], "char16", "char40", 1)
	}
	g.choose("padding", "no no pad stale")
}

func (g *crossed) field(key, role string) shape { return field(key, role, g.types[role]) }

// place returns the fields of a position.
func (g *crossed) place() []shape {
	x, y, height := field("x", "x", g.types["x"]), field("y", "y", g.types["x"]), field("y", "height", g.types["x"])
	axes := []shape{x, y}
	if g.types["x"][0] == 'f' && g.sometimes("3d", 4) {
		axes = []shape{x, height, field("z", "y", x.kind)}
	}
	if g.is("format", "binary") {
		return axes
	}
	switch style := g.choose("place", "flat flat flat object array posX left"); {
	case style == "object":
		return []shape{group("object", "position", axes...)}
	case style == "array":
		return []shape{group("array", "pos", axes...)}
	case style == "posX":
		for i := range axes {
			axes[i].key = "pos" + strings.ToUpper(axes[i].key)
		}
	case style == "left" && len(axes) == 2:
		axes[0].key, axes[1].key = "left", "top"
	}
	return axes
}

// body returns what a client says of its player.
func (g *crossed) body() (fields []shape) {
	for _, extra := range []string{"angle", "vx", "frame", "hp", "left", "state", "colour", "mouseX", "size", "time", "seq"} {
		if !g.sometimes(extra, 5) {
			continue
		}
		fields = append(fields, g.field(strings.Replace(extra, "left", "flipped", 1), extra))
		if second := map[string]string{"vx": "vy", "mouseX": "mouseY"}[extra]; second != "" {
			fields = append(fields, g.field(second, second))
		}
	}
	if g.is("format", "json") {
		for _, extra := range []string{"emote", "foe"} {
			if g.sometimes(extra, 8) {
				fields = append(fields, g.field(extra, extra))
			}
		}
		if g.sometimes("ownBullets", 5) {
			fields = append(fields, shape{kind: "list", key: "bullets", role: "bullets", items: []shape{group("object", "", g.place()...)}})
		}
	}
	if g.sometimes("placeLast", 5) {
		return append(fields, g.place()...)
	}
	return append(g.place(), fields...)
}

// record lays fields out as one value, with a C compiler's padding if the game has that.
func (g *crossed) record(key string, fields ...shape) shape {
	if !g.is("padding", "pad", "stale") || slices.ContainsFunc(fields, func(s shape) bool { return sizes[s.kind] == 0 }) {
		return group("object", key, fields...)
	}
	var padded []shape
	at := 0
	for _, f := range append(fields, shape{kind: "i32", key: "end"}) {
		if gap := -at & (min(sizes[f.kind], 4) - 1); gap > 0 && f.kind[0] != 'c' {
			padded, at = append(padded, shape{kind: g.choices["padding"], size: gap}), at+gap
		}
		padded, at = append(padded, f), at+sizes[f.kind]
	}
	return group("object", key, padded[:len(padded)-1]...)
}

const envelopes = "flat flat flat data data event inner none"

// message adds a shape, with its tag.
func (g *crossed) message(name string, fields ...shape) {
	tag := shape{kind: "text8", key: "type", fixed: name}
	if g.is("format", "binary") {
		tag = shape{kind: g.choose("tagType", "u8 u8 u16 i32"), fixed: float64(len(g.shapes) + int(g.seed/2%2))}
		g.shapes[name] = g.record("", append([]shape{tag}, fields...)...)
		return
	}
	if g.sometimes("numberTags", 8) {
		tag.fixed = float64(len(g.shapes))
	}
	data := group("object", "data", fields...)
	if len(fields) == 1 && fields[0].items != nil && g.sometimes("bare", 2) {
		data = fields[0]
		data.key = "data"
	}
	switch g.choose("envelope", envelopes) {
	case "flat":
		g.shapes[name] = group("object", "", append([]shape{tag}, fields...)...)
	case "data":
		g.shapes[name] = group("object", "", tag, data)
	case "event":
		g.shapes[name] = group("array", "", tag, data)
	case "inner":
		g.shapes[name] = group("object", "", tag, group("inner", "data", data))
	default:
		g.shapes[name] = data
	}
}

func (g *crossed) design() {
	g.shapes = map[string]shape{}
	id, name := g.field(g.choose("idKey", "id id playerId uid sid who"), "id"), g.field("name", "name")
	sent := g.body()
	shown := slices.Clone(sent)
	if !g.sometimes("wholeObject", 2) {
		shown = g.place()
	}
	if g.is("steers", "yes") {
		sent, shown = []shape{g.field("w", "north"), g.field("a", "west"), g.field("s", "south"), g.field("d", "east")}, g.place()
	} else if g.is("format", "json") && g.sometimes("wrapped", 6) {
		sent = []shape{group("object", "player", sent...)}
	}
	if g.sometimes("score", 3) {
		shown = append(shown, g.field("score", "score"))
	}
	var hello []shape
	if g.is("told", "chosen") {
		hello = append(hello, id)
	}
	if !g.is("id", "name") && g.sometimes("named", 2) {
		hello = append(hello, name)
		if g.sometimes("nameShown", 2) {
			shown = append([]shape{name}, shown...)
		}
	}
	speaksFirst := hello == nil && g.is("transport", "udp") && g.is("format", "json") && g.choose("envelope", envelopes) == "none"
	if !g.is("told", "never", "newest", "each") && !speaksFirst && g.sometimes("idInMove", 2) {
		sent = append([]shape{id}, sent...)
	}
	g.message("move", sent...)
	if hello != nil || g.is("transport", "udp") && (g.is("format", "binary") || !g.is("envelope", "none")) {
		g.message("hello", hello...)
	}
	player := append([]shape{id}, shown...)
	if g.sometimes("idLast", 6) {
		player = append(slices.Clone(shown), id)
	}
	players := g.listOf(player, shown)
	switch g.choices["told"] {
	case "greeting":
		g.message("welcome", id)
	case "object":
		g.message("welcome", append(slices.Clone(player), field("mapSize", "size", "i32"))...)
	case "newest":
		g.message("welcome", players)
	case "init":
		g.message("welcome", g.field("you", "id"), players)
	}
	if g.is("told", "broadcast") || g.sometimes("news", 2) {
		g.message("joined", append(slices.Clone(player), g.field("isNew", "active"))...)
	}
	g.message("left", g.field("gone", "id"))
	if g.is("spread", "relay", "relayAll") {
		g.message("moved", player...)
	}
	world := []shape{players}
	if g.sometimes("tick", 4) {
		world = []shape{g.field("tick", "tick"), players}
	}
	if g.is("told", "each") {
		world = append([]shape{g.field("you", "id")}, world...)
	}
	things := shape{kind: "list", key: g.choose("things", "no no food npcs shots"), role: "things", count: "u8", items: []shape{g.record("", g.place()...)}}
	if !g.is("things", "no") && g.sometimes("thingIDs", 2) {
		things.items[0] = g.record("", append([]shape{field("id", "id", "i32")}, g.place()...)...)
	}
	switch {
	case g.is("things", "no"):
	case g.is("format", "json") && g.is("list", "list", "map") && g.is("id", "uuid", "short", "large") && !g.is("told", "never", "newest") && g.sometimes("oneList", 2):
	case g.is("spread", "relay", "relayAll") || g.is("format", "binary") && players.count == "" || g.sometimes("thingsApart", 3):
		g.message("things", things)
	case g.sometimes("thingsFirst", 3):
		world = append([]shape{things}, world...)
	default:
		world = append(world, things)
	}
	if !g.is("spread", "relay", "relayAll") {
		g.message("world", world...)
	}
}

// listOf returns the list of players, whose entries have an id or, where their key or their place says that, lack it.
func (g *crossed) listOf(withID, without []shape) shape {
	options := "list list list map map mapWithID rows"
	if g.is("format", "binary") {
		options = "list list list open"
	}
	if g.is("id", "zero") && (g.is("format", "json") || g.is("text", "char16") || !g.is("nameShown", "yes")) {
		options += " slots slots slotsWithID slotsWithID"
	}
	list := shape{kind: "list", key: "players", role: "players", items: []shape{g.record("", withID...)}}
	switch g.choose("list", options) {
	case "list":
		if g.is("format", "binary") {
			list.count = g.choose("countType", "u8 u16 i32")
		}
	case "map":
		list.kind, list.items[0] = "map", g.record("", without...)
	case "mapWithID":
		list.kind = "map"
	case "rows":
		list.items[0] = group("array", "", slices.DeleteFunc(slices.Clone(withID), func(s shape) bool { return s.role == "emote" })...)
	case "slots":
		list.kind, list.size, list.items[0] = "slots", 8, g.record("", append([]shape{g.field("active", "active")}, without...)...)
	case "slotsWithID":
		list.kind, list.size = "slots", 8
		if g.is("format", "binary") && g.sometimes("slotsCounted", 2) {
			list.count = "i32"
		}
	}
	return list
}

func (g *crossed) encode(name string, t thing) []byte {
	if g.is("format", "json") {
		return []byte(g.shapes[name].json(t))
	}
	return g.write(g.shapes[name], t)
}

// decode returns a client's message, or nil if it is no such one.
func (g *crossed) decode(name string, data []byte) thing {
	s, has := g.shapes[name]
	t, ok := thing{}, false
	if has && g.is("format", "json") {
		var value any
		ok = json.Unmarshal(data, &value) == nil && s.fromJSON(value, t)
	} else if has {
		data, ok = g.read(s, data, t)
		ok = ok && len(data) == 0
	}
	if !ok {
		return nil
	}
	return t
}

func (g *crossed) newID(n int, random *rand.Rand) any {
	word := func(letters string, size int) string {
		out := make([]byte, size)
		for i := range out {
			out[i] = letters[random.IntN(len(letters))]
		}
		return string(out)
	}
	const hex, base36 = "0123456789abcdef", "0123456789abcdefghijklmnopqrstuvwxyz"
	return map[string]any{
		"small": float64(n + 1), "zero": float64(n), "large": float64(random.IntN(1e9)), "fraction": random.Float64(), "short": word(base36, 9),
		"uuid":   strings.Join([]string{word(hex, 8), word(hex, 4), word(hex, 4), word(hex, 4), word(hex, 12)}, "-"),
		"socket": word(base36+"ABCDEFGHIJKLMNOPQRSTUVWXYZ_-", 16) + "AAA" + string(rune('B'+2*n)), "player": fmt.Sprint("player", n+1),
		"address": fmt.Sprint("10.0.0.2:", 50000+7*n), "name": []string{"ann", "bartholomew", "cleo"}[n%3],
	}[g.choices["id"]]
}

// newPlayer returns a player as it starts.
func (g *crossed) newPlayer(n int, random *rand.Rand) thing {
	p := thing{
		"id": g.newID(n, random), "name": []string{"ann", "bartholomew", "cleo"}[n%3], "colour": fmt.Sprintf("#%06x", random.IntN(1<<24)), "state": "idle", "left": false,
		"x": float64(100 + random.IntN(500)), "y": float64(100 + random.IntN(400)), "height": 1.0, "hp": 100.0, "size": 32.0, "active": true, "foe": nil,
	}
	for role := range strings.FieldsSeq("angle vx vy frame score seq time mouseX mouseY") {
		p[role] = 0.0
	}
	if g.is("sameSpawn", "yes") {
		p["x"], p["y"] = 400.0, 300.0
	}
	if g.is("motion", "grid") {
		p["x"], p["y"] = math.Floor(p["x"].(float64)/20), math.Floor(p["y"].(float64)/20)
	}
	if g.is("format", "binary") {
		p["colour"], p["state"] = float64(random.IntN(256)), 0.0
	}
	return p
}

// crossedServer is the game's server. It knows clients by number.
type crossedServer struct {
	*crossed
	random  *rand.Rand
	send    func(client int, data []byte)
	players map[int]thing
	things  []thing
	// joins counts the players so far, and refused the messages that it could not use.
	joins, ticks, refused int
}

func (g *crossed) serve(seed uint64, send func(client int, data []byte)) *crossedServer {
	s := &crossedServer{crossed: g, random: rand.New(rand.NewPCG(g.seed, seed)), send: send, players: map[int]thing{}}
	for range map[string]int{"food": 12, "npcs": 4}[g.choices["things"]] {
		s.addThing()
	}
	return s
}

func (s *crossedServer) addThing() {
	t := s.newPlayer(0, s.random)
	t["x"], t["angle"] = float64(s.random.IntN(600)), 6*s.random.Float64()
	if !s.is("oneList", "yes") {
		t["id"] = float64(s.ticks + len(s.things))
	}
	s.things = append(s.things, t)
}

// tell sends a message about a subject, with all else that the hearer may know.
func (s *crossedServer) tell(client int, name string, subject thing) {
	if _, has := s.shapes[name]; !has {
		return
	}
	var players []thing
	for _, other := range slices.Sorted(maps.Keys(s.players)) {
		if other != client || !s.is("spread", "others") {
			players = append(players, s.players[other])
		}
	}
	if s.is("oneList", "yes") {
		players = slices.Concat(s.things, players)
	}
	t := thing{"players": players, "things": s.things, "tick": float64(s.ticks), "id": s.players[client]["id"]}
	maps.Copy(t, subject)
	s.send(client, s.encode(name, t))
}

func (s *crossedServer) tellAll(name string, subject thing, except int) {
	for _, client := range slices.Sorted(maps.Keys(s.players)) {
		if client != except {
			s.tell(client, name, subject)
		}
	}
}

func (s *crossedServer) connect(client int) {
	if _, waits := s.shapes["hello"]; !waits && s.is("transport", "websocket") {
		s.join(client, nil)
	}
}

func (s *crossedServer) join(client int, hello thing) {
	p := s.newPlayer(s.joins, s.random)
	maps.Copy(p, hello)
	p["slot"] = s.joins
	if s.is("late", "yes") { // it has no position until it says one
		delete(p, "x")
	}
	s.players[client] = p
	s.joins++
	s.tell(client, "welcome", p)
	if s.is("told", "broadcast") {
		client = -1
	}
	s.tellAll("joined", p, client)
}

func (s *crossedServer) receive(client int, data []byte) {
	_, needsHello := s.shapes["hello"]
	move := s.decode("move", data)
	if hello := s.decode("hello", data); hello != nil && move == nil {
		if s.players[client] == nil {
			s.join(client, hello)
		}
		return
	} else if s.players[client] == nil && !needsHello && move != nil {
		s.join(client, nil)
		delete(move, "id")
	}
	p := s.players[client]
	if move == nil || p == nil || move["id"] != nil && move["id"] != p["id"] {
		s.refused++
		return
	}
	delete(p, "emote")
	maps.Copy(p, move)
	switch s.choices["spread"] {
	case "relay":
		s.tellAll("moved", p, client)
	case "relayAll":
		s.tellAll("moved", p, -1)
	case "reply":
		s.tell(client, "world", nil)
	}
}

func (s *crossedServer) leave(client int) {
	p := s.players[client]
	delete(s.players, client)
	s.tellAll("left", p, -1)
}

func (s *crossedServer) tick() {
	s.ticks++
	if s.is("things", "shots") && s.ticks%9 == 0 {
		s.addThing()
	} else if s.is("things", "shots") && s.ticks%31 == 0 {
		s.things = nil
	}
	for _, t := range s.things {
		if !s.is("things", "food") {
			t["angle"] = t["angle"].(float64) + 0.05
			s.advance(t, 4*math.Cos(t["angle"].(float64)), 4*math.Sin(t["angle"].(float64)))
		}
	}
	for client, p := range s.players {
		if s.is("steers", "yes") {
			pressed := func(key string) float64 { return map[any]float64{true: 5}[p[key]] }
			s.advance(p, pressed("east")-pressed("west"), pressed("south")-pressed("north"))
		}
		p["score"] = float64((s.ticks + 11*client) / 40)
	}
	if !s.is("spread", "reply") {
		s.tellAll("world", nil, -1)
	}
	s.tellAll("things", nil, -1)
}

func (g *crossed) advance(t thing, dx, dy float64) {
	if g.types["x"][0] != 'f' {
		dx, dy = math.Round(dx), math.Round(dy)
	}
	t["x"], t["y"], t["vx"], t["vy"] = t["x"].(float64)+dx, t["y"].(float64)+dy, dx, dy
}

// play moves a real client's player by one frame, and reports whether it did not stand.
func (g *crossed) play(p thing, age int, random *rand.Rand) bool {
	if age%10 == 0 || p["way"] == nil {
		p["way"] = random.IntN(4)
	}
	way, rests := ways[p["way"].(int)], age%10 >= 8 || g.is("motion", "grid") && age%2 == 1
	if g.is("steers", "yes") {
		way, rests = ways[[]int{0, 2, 1, 3, 1, 2, 0, 3}[(age/10+int(p["phase"].(float64)))%8]], age%10 >= 6
		p["west"], p["east"], p["north"], p["south"] = !rests && way[0] < 0, !rests && way[0] > 0, !rests && way[1] < 0, !rests && way[1] > 0
		return age%10 == 0 || age%10 == 6 || g.is("spread", "reply")
	}
	switch {
	case rests:
		g.advance(p, 0, 0)
	case g.is("motion", "free"):
		p["angle"] = math.Remainder(p["angle"].(float64)+0.3*random.Float64()*(way[0]+way[1]), 2*math.Pi)
		g.advance(p, 6*math.Cos(p["angle"].(float64)), 6*math.Sin(p["angle"].(float64)))
	case g.is("motion", "keys"):
		g.advance(p, 5*way[0], 5*way[1])
	default:
		g.advance(p, way[0], way[1])
	}
	p["mouseX"], p["mouseY"] = math.Round(400+200*math.Cos(float64(age)/9+p["phase"].(float64))), math.Round(300+200*math.Sin(float64(age)/7+p["phase"].(float64)))
	if !g.is("motion", "free") {
		p["angle"] = math.Atan2(p["mouseY"].(float64)-p["y"].(float64), p["mouseX"].(float64)-p["x"].(float64))
	}
	p["frame"], p["hp"], p["left"], p["seq"] = float64(age/2%8), float64(100-age/25*10), way[0] < 0, float64(age)
	if g.is("format", "json") {
		p["state"] = map[bool]string{false: "walk", true: "idle"}[rests]
	}
	delete(p, "emote")
	p["foe"] = nil
	if age%30 > 22 {
		p["emote"], p["foe"] = "wave", "slime"
	}
	bullets, _ := p["bullets"].([]thing)
	if age%13 == 5 {
		bullets = append(bullets, thing{"x": p["x"], "y": p["y"], "height": 1.0})
	} else if age%35 == 0 {
		bullets = nil
	}
	for _, b := range bullets {
		g.advance(b, 9, 3)
	}
	p["bullets"] = bullets
	return !rests
}

// capture has real clients play for six seconds.
func (g *crossed) capture() []byte {
	stage, random := &stage{server: netip.MustParseAddrPort("10.0.0.1:7777")}, rand.New(rand.NewPCG(g.seed, 3))
	opcode := map[string]byte{"json": 1, "binary": 2}[g.choices["format"]]
	server := g.serve(4, func(client int, data []byte) {
		if p := stage.players[client]; p.tcp != nil {
			p.told(frame(opcode, false, data))
		} else {
			p.sentTo(data)
		}
	})
	say := func(p *avatar, name string, t thing) {
		data := g.encode(name, t)
		if p.tcp != nil {
			p.write(frame(opcode, true, data))
		} else {
			p.send(data)
		}
		server.receive(p.index, data)
	}
	var own []thing
	for tick := range 120 {
		stage.Now = time.Duration(tick) * 50 * time.Millisecond
		if n := len(own); tick == 14*n && n < int(g.choices["players"][0]-'0') {
			p := &avatar{stage: stage, index: n, address: netip.AddrPortFrom(alice.Addr(), uint16(50000+7*n))}
			stage.players, own = append(stage.players, p), append(own, g.newPlayer(n, random))
			own[n]["phase"] = 2 * float64(n)
			if g.is("transport", "websocket") {
				p.upgrade("/")
			}
			server.connect(n)
			if _, greets := g.shapes["hello"]; greets {
				say(p, "hello", own[n])
			}
		}
		for n, p := range stage.players {
			stage.wait(3 * time.Millisecond)
			if known := server.players[n]; known != nil {
				own[n]["id"] = known["id"]
			}
			own[n]["time"] = float64(epoch.Add(stage.Now).UnixMilli())
			if gone := g.is("leaves", "yes") && n == 0; gone && tick == 90 {
				server.leave(n)
			} else if g.is("late", "yes") && p.age < 4 {
				p.age++
				continue
			} else if (!gone || tick < 90) && (g.play(own[n], p.age, random) || !g.is("onChange", "yes")) {
				say(p, "move", own[n])
			}
			p.age++
		}
		stage.wait(10 * time.Millisecond)
		server.tick()
	}
	return stage.Bytes()
}
