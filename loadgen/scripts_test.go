package loadgen

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/fixtures"
)

// designExample is the built-in script that users start from. It must run as it is.
var designExample = func() string {
	text, err := fixtures.BuiltIn(fixtures.Script, "lobby")
	if err != nil {
		panic(err)
	}
	return string(text)
}()

func compiled(t testing.TB, text string) *Script {
	t.Helper()
	s, err := ParseScript(yamlfile.File{Name: "play.js", Text: []byte(text)})
	require.NoError(t, err)
	return s
}

func lobbyConfig(t testing.TB, text string, bots int, duration time.Duration) Config {
	t.Helper()
	return Config{Dialect: dialect(t, lobbyDialect), Script: compiled(t, text), Bots: bots, RoomSize: 4, Ramp: time.Second, Duration: duration}
}

// accounts returns a CSV with a password for each bot, and the server's way to look one up.
func accounts(bots int) (yamlfile.File, func(name string) string) {
	text := "name,password\n"
	for i := range bots {
		text += fmt.Sprintf("user%d,pass-of-user%[1]d\n", i)
	}
	return yamlfile.File{Name: "users.csv", Text: []byte(text)}, func(name string) string { return "pass-of-" + name }
}

func TestTheDesignsExamplePlaysRoundsAndAgreesWithTheServer(t *testing.T) {
	server, cfg := newLobby(4, 4200*time.Millisecond), lobbyConfig(t, designExample, 12, 14500*time.Millisecond)
	cfg.Data, server.password = accounts(12)
	r := against(t, server, cfg)

	require.Equal(t, Passed, r.Verdict, "%v %v", r.Problems, r.Script)
	n := server.counts
	assert.EqualValues(t, 3*4, n["rounds of 4"], "three parties start four rounds each")
	assert.Zero(t, n["kicked"]+n["refused"])
	assert.Equal(t, BotCounts{Planned: 12, Joined: 12, Sessions: n["START"], Reasons: map[string]int64{}}, r.Bots)
	for _, name := range []string{"LOGIN", "CREATE", "ENTER"} {
		assert.Equal(t, n[name], r.Requests[name].Count, name)
		assert.InDelta(t, 3, r.Requests[name].P50, 1.1, name)
	}
	assert.Equal(t, map[string]int64{
		"LOGIN": n["LOGIN"], "CREATE": n["CREATE"], "ENTER": n["ENTER"], "READY": n["READY"], "PONG": n["PONG"],
		"SHOOT": n["SHOOT"], "UPDATE": n["MOVE"], "BYE": n["QUIT"],
	}, r.Sent.Messages)
	assert.EqualValues(t, 3*12, n["OVER"])
	assert.Equal(t, n["OVER"], r.Checks["has a score"].Passed)
	assert.InEpsilon(t, 2.0/20, float64(n["SHOOT"])/float64(n["MOVE"]), 0.1, "two shots for every twenty moves")
	assert.Equal(t, n["SHOOT"], n["aimed"], "each at another player of the room")
	assert.InDelta(t, 3, r.Latency["propagation"].P50, 1.1)
	assert.Empty(t, r.Script)
}

// edited returns the design's example with some text replaced.
func edited(t *testing.T, old, replacement string) string {
	t.Helper()
	require.Contains(t, designExample, old)
	return strings.Replace(designExample, old, replacement, 1)
}

func TestPingsAreAnsweredByTheDialectOrEndInAKick(t *testing.T) {
	deaf := edited(t, `bot.on("PING", (ping) => bot.send("PONG", { n: ping.n }));`, "")
	server, cfg := newLobby(4, time.Minute), lobbyConfig(t, deaf, 4, 5*time.Second)
	r := against(t, server, cfg)
	assert.Equal(t, Failed, r.Verdict)
	assert.EqualValues(t, 4, server.counts["kicked"])
	assert.EqualValues(t, 4, r.Bots.Dropped)

	server, cfg.Dialect = newLobby(4, time.Minute), dialect(t, lobbyDialect+"replies: [{when: PING, send: PONG}]")
	r = against(t, server, cfg)
	assert.Equal(t, Passed, r.Verdict, r.Problems)
	assert.Equal(t, r.Received.Messages["PING"], server.counts["PONG"])
	assert.Positive(t, server.counts["PONG"])
}

func TestRepliesAndHeartbeatsRunDuringTheHandshake(t *testing.T) {
	// START never comes, so the bots wait in the lobby for the whole run.
	const rest = `
replies: [{when: PING, send: PONG}]
periodic: [{send: READY, every: 500ms, during_join: true}, {send: SHOOT, every: 500ms}]
join: [{send: LOGIN, expect: LOGGED_IN}, {send: CREATE, expect: CREATED}, {expect: START, timeout: 1m}]`
	server := newLobby(4, time.Minute)
	against(t, server, Config{Dialect: dialect(t, lobbyDialect+rest), Bots: 1, Duration: 4900 * time.Millisecond})
	assert.Equal(t, []int64{4, 9, 0, 0}, []int64{server.counts["PONG"], server.counts["READY"], server.counts["SHOOT"], server.counts["kicked"]})
}

func TestBuiltInBotsShootAtTheFireRate(t *testing.T) {
	d := dialect(t, strings.Replace(relayDialect, "messages:\n", "messages:\n  FIRE: {client: 'fire {dx} {dy} {dz}'}\n", 1)+"\nfire_rate: 2\n")
	for want, rate := range map[float64]*float64{2: nil, 9: new(9.0), 0: new(0.0)} {
		r := against(t, &relay{}, Config{Dialect: d, Bots: 4, Duration: 10 * time.Second, FireRate: rate})
		assert.InDelta(t, want, float64(r.Sent.Messages["FIRE"])/4/10, 0.04*want)
	}
}

func TestStuckBotsSayWhereAndWhatCameInstead(t *testing.T) {
	// The server wants five players, so START never comes.
	r := against(t, newLobby(5, time.Minute), lobbyConfig(t, designExample, 8, 4*time.Second))
	assert.Equal(t, Failed, r.Verdict)
	assert.Equal(t, ScriptReport{Stuck: []Stuck{{File: "play.js", Line: 28, Waiting: "START", Instead: []string{"PING"}, Bots: 8}}}, r.Script)
	assert.Equal(t, ServerUp, r.Server.State)

	r = against(t, newLobby(5, time.Minute), lobbyConfig(t, edited(t, `"60s"`, `"2s"`), 4, 2500*time.Millisecond))
	assert.Equal(t, ScriptReport{
		Exceptions: []Exception{{"play.js", 28, "TimeoutError: waited 2s for START", 4}},
		Stuck:      []Stuck{{File: "play.js", Line: 28, Waiting: "START", Instead: []string{"PING"}, Bots: 4}},
	}, r.Script)

	r = against(t, newLobby(1, time.Minute), lobbyConfig(t, `const play = (bot) => bot.request("LOGIN", {}, "LOGGED_IN")`, 1, 2*time.Second))
	assert.Equal(t, Failed, r.Verdict)
	assert.Contains(t, r.Script.Stuck[0].String(), "bot.start()")
}

func TestAnExceptionEndsOnlyItsOwnSession(t *testing.T) {
	for code, want := range map[string]string{
		`bot.data.no.such`: "play.js:4: TypeError: Cannot read property 'such' of undefined",
		`bot.every(100, async () => { await 0; throw new Error("late"); })`:               "play.js:4: Error: late",
		`bot.on("PING", () => oops)`:                                                      "play.js:4: ReferenceError: oops is not defined",
		`await bot.expect("PING", { where: () => null.x })`:                               "play.js:4: TypeError: Cannot read property 'x' of undefined",
		`bot.every(100, function deep() { Promise.resolve().then(() => oops); deep(); })`: "play.js:4: RangeError: calls are nested more than 2000 deep",
		`bot.every(100, new Proxy(() => oops, {}))`:                                       "play.js:4: ReferenceError: oops is not defined",
		`throw "plain"`:                                                            "play.js: plain (throw an Error to see its line)",
		`(function deep() { deep(); })()`:                                          "play.js:4: RangeError: calls are nested more than 2000 deep",
		`bot.send("SHO" + "T")`:                                                    `play.js:4: TypeError: the dialect "lobby" has no message "SHOT"; did you mean "SHOOT"?`,
		`bot.send("ENTER", { code: "a|b\n" })`:                                     "play.js:4: TypeError: ENTER field code has",
		`bot.send("ENTER", { code: bot.party.get("code") })`:                       "play.js:4: TypeError: ENTER field code is a promise; put await before it",
		`bot.send("PONG", { n: 1.5 })`:                                             "play.js:4: TypeError: PONG field n",
		`bot.send("PONG", { n: 2 ** 60 })`:                                         "play.js:4: TypeError: PONG field n is past 2^53",
		`for (;;) bot.send("PONG", { n: 1 })`:                                      "play.js:4: TypeError: a bot sent 1000 messages without waiting",
		`for (;;) bot.sleep(10)`:                                                   "play.js:4: TypeError: a bot can wait for at most 1000 things",
		`"x".repeat(2 ** 40)`:                                                      "play.js:4: RangeError: a length of 1099511627776 is over the limit",
		`new Float64Array(2 ** 40)`:                                                "play.js:4: RangeError: a length of 1099511627776 is over the limit",
		`await bot.request("ENTER", { code: "none" }, "ENTERED")`:                  "play.js:4: ServerError: ENTER was answered with REFUSED: no such room",
		`await bot.request("PONG", { n: 0 }, "OVER", { timeout: 99, retries: 2 })`: "play.js:4: TimeoutError: waited 297ms for OVER in answer to PONG",
	} {
		cfg := lobbyConfig(t, `async function play(bot) {
			await bot.request("LOGIN", {}, "LOGGED_IN"); await bot.request("CREATE", {}, "CREATED"); bot.start("idle");
			if (bot.index !== 1) return;
			`+code+`}`, 3, 1700*time.Millisecond)
		cfg.Ramp, cfg.RoomSize = 0, 1
		r := against(t, newLobby(1, time.Minute), cfg)
		require.Len(t, r.Script.Exceptions, 1, code)
		assert.Contains(t, r.Script.Exceptions[0].String(), want)
		assert.Equal(t, r.Script.Exceptions[0].Count, r.Bots.Dropped, code)
		assert.LessOrEqual(t, r.Bots.Sessions, int64(4), "only one bot is replaced")
		assert.Equal(t, []any{Failed, ServerUp}, []any{r.Verdict, r.Server.State}, code)
	}
}

func TestAScriptThatSendsNothingDoesNotBlameTheServer(t *testing.T) {
	_, err := (&rig{server: newLobby(4, time.Minute)}).try(t, lobbyConfig(t, "function play(bot) {\n bot.data.a.b }", 2, time.Minute))
	assert.NotErrorIs(t, err, ErrNoAnswer)
	assert.ErrorContains(t, err, "play.js:2: TypeError")

	r := against(t, newLobby(4, time.Minute), lobbyConfig(t, edited(t, "(bot) {\n", "(bot) { await bot.sleep('8s');\n"), 4, 12*time.Second))
	assert.Equal(t, Passed, r.Verdict, r.Problems)
}

func TestALostMemberEndsThePartysRoundAndSecretsStayHidden(t *testing.T) {
	server, cfg := newLobby(4, time.Minute), lobbyConfig(t, designExample, 4, 6*time.Second)
	var trace []string
	cfg.Trace, cfg.TraceBot, cfg.Ramp = func(line string) { trace = append(trace, line) }, 2, 0
	cfg.Data, _ = accounts(4)
	server.password = func(name string) string {
		if name == "user2" && server.counts["refused"] == 0 {
			return "another"
		}
		return "pass-of-" + name
	}
	r := against(t, server, cfg)
	assert.Contains(t, r.Script.Exceptions, Exception{"play.js", 13, "ServerError: LOGIN was answered with REFUSED: wrong password <password>", 1})
	assert.Contains(t, asJSON(t, r.Script), "PartyError: the party has lost the bot in seat 2")
	assert.EqualValues(t, 1, server.counts["rounds of 4"], "the party starts over")
	assert.EqualValues(t, 1, server.counts["refused"], "and nobody tries the old code")
	assert.EqualValues(t, 1, r.Requests["LOGIN"].Failed)
	assert.Contains(t, strings.Join(trace, "\n"), "> LOGIN name=<name> password=<password>")
	assert.NotContains(t, asJSON(t, r)+strings.Join(trace, ""), "pass-of")
}

func TestPartiesHoldUnderEveryShapeOfRun(t *testing.T) {
	for name, change := range map[string]func(*Config){
		"a short last party": func(c *Config) { c.Bots = 10 },
		"churn":              func(c *Config) { c.Churn = 20 },
		"delay":              func(c *Config) { c.Delay, c.Jitter = 80*time.Millisecond, 20*time.Millisecond },
		"a slow ramp":        func(c *Config) { c.Bots, c.Ramp, c.Rate = 4, 50*time.Second, 5 },
		"a search":           func(c *Config) { c.FindLimit, c.FirstStep, c.Duration = true, 8, 4*time.Second },
		"stages": func(c *Config) {
			c.Bots, c.Ramp, c.Duration = 0, 0, 0
			c.Stages = []Stage{{6, time.Second}, {6, 4 * time.Second}, {12, time.Second}, {12, 4 * time.Second}, {2, 3 * time.Second}, {2, 4 * time.Second}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, cfg := newLobby(0, 2500*time.Millisecond), lobbyConfig(t, designExample, 12, 9*time.Second)
			change(&cfg)
			r := against(t, server, cfg)
			assert.Equal(t, Passed, r.Verdict, r.Problems)
			assert.Empty(t, r.Script)
			assert.Zero(t, server.counts["refused"]+server.counts["kicked"])
			assert.Greater(t, r.Bots.Sessions, r.Bots.Planned)
			assert.Equal(t, r.Bots.Planned, r.Bots.Joined)
			assert.Equal(t, name == "a short last party" || name == "stages", server.counts["rounds of 2"] > 0, server.counts)
		})
	}
}

func TestRetriesGetARequestThroughLoss(t *testing.T) {
	server := newLobby(1, time.Minute)
	cfg := lobbyConfig(t, `async function play(bot) { await bot.request("LOGIN", {}, "LOGGED_IN", { retries: 30, timeout: 100 }); bot.start(); }`, 20, 2*time.Second)
	cfg.Loss = 0.3
	r := against(t, server, cfg)
	assert.Equal(t, []int64{20, 0}, []int64{r.Requests["LOGIN"].Count, r.Requests["LOGIN"].Failed})
	assert.Greater(t, r.Requests["LOGIN"].P99, 100.0, "it is timed from the first try")
}

func TestTheSeedFixesWhatAScriptDraws(t *testing.T) {
	draws := func(seed uint64) (lines []string) {
		cfg := lobbyConfig(t, edited(t, "(bot) {\n", "(bot) { console.log(bot.random(), Math.random(), [bot.seat, {index: bot.index}]);\n"), 8, time.Second)
		cfg.Seed, cfg.TraceBot, cfg.Trace = seed, 6, func(line string) { lines = append(lines, line) }
		against(t, newLobby(4, time.Minute), cfg)
		return lines
	}
	first := draws(1)
	assert.Regexp(t, `\| 0\.\d+ 0\.\d+ \[2, \{index: 6\}\]$`, first[1])
	assert.Equal(t, first, draws(1))
	assert.NotEqual(t, first[1], draws(2)[1])
}

func TestTraceFollowsABuiltInBot(t *testing.T) {
	var lines []string
	against(t, &relay{}, Config{Bots: 2, Duration: 2 * time.Second, TraceBot: 1, Trace: func(line string) { lines = append(lines, line) }})
	trace := strings.Join(lines, "\n")
	assert.Contains(t, trace, "* joined")
	assert.Regexp(t, `< UPDATE uid=\d+ x=`, trace)
	assert.Contains(t, trace, "19 > UPDATE")
	assert.Less(t, len(lines), 20)
}

// parrot answers each datagram with the next of its own, or else with the same.
type parrot struct{ answers, heard []string }

func (*parrot) tick(*outbox) {}

func (p *parrot) receive(out *outbox, from netip.AddrPort, text string) bool {
	p.heard = append(p.heard, text)
	if len(p.answers) > 0 {
		text, p.answers = p.answers[0], p.answers[1:]
	}
	out.send(time.Millisecond, from, text)
	return true
}

// logged runs the body of a play function for one bot, and returns its console.
func logged(t *testing.T, s server, dialectText, body string) (lines []string) {
	t.Helper()
	r := against(t, s, Config{
		Dialect: dialect(t, "version: 1\n"+dialectText), Script: compiled(t, "async function play(bot) {"+body+"\nbot.start('idle') }"),
		Bots: 1, Duration: time.Second, Trace: func(line string) {
			if _, text, ok := strings.Cut(line, " | "); ok {
				lines = append(lines, text)
			}
		},
	})
	require.Empty(t, r.Script)
	return lines
}

func TestEveryTypeGoesBothWaysInEveryFormat(t *testing.T) {
	for format, c := range map[string]struct{ template, wire string }{
		"text": {
			`all {big:int} {on:bool} {hue:hue} {word} {ratio:float}{repeat};{id:int}={tag}{end}`,
			"all -9007199254740993 1 1 héllo 0.25;1=a;2=b",
		},
		"json": {
			`{"big":{big:int},"on":{on:bool},"hue":{hue:hue},"word":"{word}","ratio":{ratio:float},"list":[{repeat}[{id:int},"{tag}"]{end}]}`,
			`{"big":-9007199254740993,"on":true,"hue":1,"word":"héllo","ratio":0.25,"list":[[1,"a"],[2,"b"]]}`,
		},
		"binary": {
			`07 {big:i64be} {on:bool} {hue:hue as=u8} {word:text len=u8} {ratio:f16be} {repeat count=u8}{id:u8} {tag:text len=nul}{end}`,
			"\x07\xff\xdf\xff\xff\xff\xff\xff\xff\x01\x01\x06héllo\x34\x00\x02\x01a\x00\x02b\x00",
		},
	} {
		server := new(parrot)
		lines := logged(t, server, fmt.Sprintf("format: %s\nenums: {hue: [red, green]}\nmessages: {ALL: '%s'}", format, c.template), `
			const items = [{ id: 1, tag: "a" }, { id: 2, tag: "b" }];
			const first = await bot.request("ALL", { big: -(2n ** 53n) - 1n, on: true, hue: "green", word: "héllo", ratio: 0.25, items }, "ALL");
			console.log(first);
			console.log(await bot.request("ALL", { ...first, big: 7, on: false, items: [] }, "ALL"));`)
		assert.Equal(t, c.wire, server.heard[0])
		assert.Equal(t, []string{
			`{big: -9007199254740993n, on: true, hue: "green", word: "héllo", ratio: 0.25, items: [{id: 1, tag: "a"}, {id: 2, tag: "b"}]}`,
			`{big: 7, on: false, hue: "green", word: "héllo", ratio: 0.25, items: []}`,
		}, lines, format)
	}
}

func TestBytesAndUnsignedNumbers(t *testing.T) {
	lines := logged(t, new(parrot), "format: binary\nmessages: {B: '01 {key:bytes len=u8} {n:u64} {repeat count=u8}{i:u8}{end}'}", `
		console.log(await bot.request("B", { key: new Uint8Array([1, 171]), n: 2n ** 64n - 1n, items: [] }, "B"));
		for (const bad of [{ key: "xyz" }, { n: -1 }, { items: [{ i: 256 }] }, { items: Array(256).fill({}) }]) {
			try { bot.send("B", bad); } catch (e) { console.log(e.name); }
		}`)
	assert.Equal(t, append([]string{`{key: "01ab", n: 18446744073709551615n, items: []}`}, slices.Repeat([]string{"TypeError"}, 4)...), lines)
}

func TestMessagesOfOnePacketAreNotMissed(t *testing.T) {
	const messages = "format: binary\nmessages: {ASK: '00', A: '01 {n:u8}', B: '02 {n:u8}', C: '03 {n:u8}'}"
	lines := logged(t, &parrot{answers: []string{"\x01\x01\x02\x02\x01\x03\x03\x04\x02\x05", "\x02\x06"}}, messages, `
		console.log((await bot.request("ASK", {}, "B")).n);
		console.log((await bot.expect("A")).n, (await bot.expect("A")).n);
		console.log((await bot.request("ASK", {}, "B")).n); // a reply can't come before its request
		console.log(await bot.expect("C", { timeout: 50 }).catch((e) => e.name));`)
	assert.Equal(t, []string{"2", "1 3", "6", "TimeoutError"}, lines)

	lines = logged(t, &parrot{answers: []string{"\x02\x01\x03\x02\x03\x03"}}, messages, `
		await bot.request("ASK", {}, "B");
		await bot.sleep(200);
		console.log((await bot.expect("C", { where: (c) => c.n > 2 })).n);`)
	assert.Equal(t, []string{"3"}, lines)
}

func TestAnotherPlayersUIDIsNotTaken(t *testing.T) {
	server := &parrot{answers: []string{"you 7 abc", "came 8 xyz"}}
	lines := logged(t, server, "messages: {HI: 'hi {uid} {token}', YOU: 'you {uid} {token}', CAME: 'came {uid} {token}'}", `
		await bot.request("HI", {}, "YOU");
		await bot.request("HI", {}, "CAME");
		bot.send("HI");
		console.log(bot.uid);`)
	assert.Equal(t, []string{"7"}, lines)
	assert.Equal(t, []string{"hi 7 abc", "hi 7 abc"}, server.heard[1:])
}

func TestAScriptSteersOnTheDialectsAxes(t *testing.T) {
	server := new(parrot)
	lines := logged(t, server, "axes: unreal\nbounds: [[0, 0], [200, 200]]\nmessages: {UPDATE: 'at {uid} {x} {y} {z}'}", `
		bot.start("patrol");
		bot.moveTo({ x: 150, y: 25 });
		await bot.sleep(900);
		console.log(bot.position);`)
	assert.Equal(t, []string{"{x: 150, y: 25, z: 0}"}, lines)
	assert.Contains(t, server.heard[len(server.heard)-1], " 150 25 0")
}
