package files

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/framing"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/session"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// script writes what the plan's script says, or "" if it has none.
func (d draft) script() string {
	s := d.Plan.Script
	if s == nil {
		return ""
	}
	w := &writer{}
	w.line("// Learned from a capture: what clients did to join, where the dialect's \"join\" can't say it.")
	w.line("async function play(bot) {")
	// given holds, by field, the expression for a value that a login gave.
	given := map[string]string{}
	opens := map[*framing.Parameter]string{}
	for i, login := range s.Logins {
		name := model.Numbered("login", i+1)
		d.writeLogin(w, name, login)
		for field, path := range login.Gives {
			given[field] = member(name, path)
		}
		for parameter, path := range login.Opens {
			opens[parameter] = member(name, path)
		}
	}
	if port := given[roles.GivenPort]; port != "" {
		w.line("  await bot.connect(`${bot.target.host}:${%s}`%s);", port, strings.Repeat(`, { via: "udp" }`, tally.One(len(d.Transports) > 1)))
	}
	if id := given["uid"]; id != "" {
		w.line("  bot.uid = %s;", id)
	}
	connected := given[roles.GivenPort] != "" && len(d.Transports) == 1
	delete(given, roles.GivenPort)
	delete(given, "uid")
	if len(given) > 0 {
		w.line("  bot.remember(%s);", object(given))
	}
	// The connection opens at the first message, which is too late if the server speaks first.
	enter := func(indent string, steps []session.Step) {
		hearsFirst := len(steps) > 0 && steps[0].Send == nil || len(steps) == 0 && s.Start != nil
		if (hearsFirst || len(opens) > 0) && !connected {
			w.line("%sbot.connect(%s); // not awaited, so that no greeting is missed", indent, d.connectArguments(opens))
		}
		d.writeJoining(w, indent, steps)
	}
	if s.Hosts == nil {
		enter("  ", s.HostEnters)
	} else {
		d.writeEntering(w, enter)
	}
	d.writeLobby(w)
	w.line("  bot.start();\n}")
	return w.String()
}

// writeEntering has the host enter first, and then the guests, with what the host was given.
func (d draft) writeEntering(w *writer, enter func(indent string, steps []session.Step)) {
	s := d.Plan.Script
	set, get := `bot.party.set("open", true)`, `await bot.party.get("open")`
	if s.Code != nil {
		set, get = "", fmt.Sprintf(`bot.remember({ %s: await bot.party.get("code") })`, session.RoomCode)
	} else if slices.ContainsFunc(s.HostEnters, d.opensRoom) {
		set, get = `bot.party.set("open", opened.token)`, `bot.remember({ token: await bot.party.get("open") })`
	}
	w.line("  if (bot.seat === 0) {")
	enter("    ", s.HostEnters)
	if set != "" {
		w.line("    %s;", set)
	}
	w.line("  } else {")
	w.line("    %s;", get)
	enter("    ", s.GuestEnters)
	w.line("  }")
}

// writeLobby has a party take each round together, and wait for the start.
func (d draft) writeLobby(w *writer) {
	s := d.Plan.Script
	if d.has(s.Start) {
		w.line(`  const started = bot.expect(%q, { timeout: "1m" });`, d.messages[s.Start].name)
	}
	for i, round := range s.Rounds {
		w.line("  await bot.party.gather();%s", strings.Repeat(" // or the game might start without some", tally.One(i == 0)))
		if round.ByHost && round.ByGuests {
			d.writeJoining(w, "  ", []session.Step{round.Step})
			continue
		}
		w.line("  if (bot.seat %s 0) {", []string{">", "==="}[tally.One(round.ByHost)])
		d.writeJoining(w, "    ", []session.Step{round.Step})
		w.line("  }")
	}
	if d.has(s.Start) {
		w.line("  await started;")
	}
	d.writeJoining(w, "  ", s.Then)
}

func (d draft) writeJoining(w *writer, indent string, steps []session.Step) {
	code := d.Plan.Script.Code
	for _, s := range steps {
		var call string
		switch send, expect := strconv.Quote(d.messages[s.Send].name), strconv.Quote(d.messages[s.Expect].name); {
		case d.has(s.Send) && d.has(s.Expect):
			call = fmt.Sprintf("await bot.request(%s, {}, %s%s)", send, expect, strings.Repeat(`, { timeout: "1m" }`, tally.One(s.Lobby)))
		case d.has(s.Send):
			call = fmt.Sprintf("bot.send(%s)", send)
		case d.has(s.Expect):
			call = fmt.Sprintf("await bot.expect(%s%s)", expect, strings.Repeat(`, { timeout: "1m" }`, tally.One(s.Lobby)))
		default:
			continue
		}
		switch {
		case code != nil && s.Expect == code.Layout() && slices.Equal(steps, d.Plan.Script.HostEnters):
			w.line("%sconst room = %s;", indent, call)
			w.line(`%sbot.party.set("code", room.%s);`, indent, session.RoomCode)
		case d.opensRoom(s):
			w.line("%sconst opened = %s;", indent, call)
		case s.Expect != nil && d.fields.Has(s.Expect, roles.GivenPort):
			w.line("%sconst seat = %s;", indent, call)
			w.line("%sawait bot.connect(`${bot.target.host}:${seat.%s}`%s);", indent, roles.GivenPort, strings.Repeat(`, { via: "udp" }`, tally.One(len(d.Transports) > 1)))
		default:
			w.line("%s%s;", indent, call)
		}
		if s.Pause > 0 {
			w.line("%sawait bot.sleep(%d);", indent, s.Pause.Milliseconds())
		}
	}
}

// opensRoom reports whether a step is the host's first of its own whose answer has the token that guests send too.
func (d draft) opensRoom(step session.Step) bool {
	s := d.Plan.Script
	room := tally.Find(d.Roles.Variables, func(v *roles.Variable) bool { return v.Name == "token" && !model.AreDistinct(v.Values) })
	return s.Code == nil && room != nil && d.has(step.Expect) && step == tally.Find(s.HostEnters, func(own session.Step) bool {
		return d.has(own.Expect) && d.fields.Has(own.Expect, room.Name) && !slices.ContainsFunc(s.Guest, func(o session.Step) bool { return o.Send == own.Send })
	})
}

// writeLogin writes one request.
func (d draft) writeLogin(w *writer, name string, login session.Login) {
	w.line("  // as in frame %d", login.Asked.Frame)
	port := fmt.Sprint(login.Asked.Port)
	if login.Asked.Port == d.Game.Port {
		port = "${bot.target.port}"
	}
	address := fmt.Sprintf("`http://${bot.target.host}:%s` + %s", port, jsString(d.Hide(login.URL.Path)))
	if query := login.URL.Query(); len(query) > 0 {
		address += ` + "?" + ` + d.form(query)
	}
	var body map[string]any
	options := ""
	if form, err := url.ParseQuery(string(login.Sent)); json.Unmarshal(login.Sent, &body) == nil {
		options = ", { json: " + d.jsValue("", body) + " }"
	} else if err == nil && strings.Contains(login.Header.Get("Content-Type"), "urlencoded") {
		options = `, { headers: { "Content-Type": "application/x-www-form-urlencoded" }, body: ` + d.form(form) + " }"
	} else if len(login.Sent) > 0 {
		w.line("  // Its body is neither JSON nor a form, and is left out.")
	}
	w.line("  const %s = await bot.http(%s, %s%s);", name, jsString(login.Method), address, options)
	w.line("  if (%s.status >= 400) throw new Error(`the login said ${%[1]s.status}`);", name)
}

// member returns the expression for a value in a login's answer.
func member(login string, path []string) string {
	return login + ".json" + strings.Join(tally.Map(path, func(key string) string { return "[" + jsString(key) + "]" }), "")
}

// connectArguments returns those of bot.connect that put some expressions in the WebSocket's opening.
func (d draft) connectArguments(given map[*framing.Parameter]string) string {
	var path, query []string
	auth, places := map[string]string{}, map[framing.Place]bool{}
	for _, p := range d.Transports[0].Parameters {
		value, isGiven := given[p]
		places[p.Place] = places[p.Place] || isGiven
		if field := d.Plan.FieldOf(p, d.Roles); !isGiven && field != "" {
			value = "bot." + field
		} else if !isGiven && p.IsSecret() {
			value = `"unset"`
		} else if !isGiven {
			value = d.jsValue("", p.First)
		}
		switch escaped := "${encodeURIComponent(" + value + ")}"; {
		case p.Place == framing.Path:
			path = append(path, escaped)
		case p.Place == framing.Auth:
			auth[jsString(p.Key)] = value
		case isGiven: // the dialect adds the others
			query = append(query, url.QueryEscape(p.Key)+"="+escaped)
		}
	}
	if !places[framing.Path] {
		path = nil
	}
	address := "`ws://${bot.target.host}:${bot.target.port}/" + strings.TrimSuffix(strings.Join(path, "/")+"?"+strings.Join(query, "&"), "?") + "`"
	switch {
	case places[framing.Auth]:
		return address + ", { auth: " + object(auth) + " }"
	case len(given) > 0:
		return address
	}
	return ""
}

func (d draft) form(values url.Values) string {
	return strings.Join(tally.Map(slices.Sorted(maps.Keys(values)), func(key string) string {
		return jsString(url.QueryEscape(key)+"=") + " + encodeURIComponent(" + d.jsValue(key, values.Get(key)) + ")"
	}), ` + "&" + `)
}

// jsValue writes a value of a request. A name is the bot's own, and a secret comes from --data.
func (d draft) jsValue(key string, value any) string {
	switch v := value.(type) {
	case map[string]any:
		members := map[string]string{}
		for key, member := range v {
			members[jsString(key)] = d.jsValue(key, member)
		}
		return object(members)
	case []any:
		return "[" + strings.Join(tally.Map(v, func(item any) string { return d.jsValue(key, item) }), ", ") + "]"
	}
	text, _ := json.Marshal(value) // it came from JSON
	word, isText := value.(string)
	switch {
	case model.SecretKey(key) != "" || isText && (d.Hide(word) != word || strings.Contains(word, "@")):
		return fmt.Sprintf(`bot.data[%s] ?? "unset"`, jsString(cmp.Or(model.SnakeCase(key), "secret")))
	case isText && model.IdentityKey.MatchString(strings.ToLower(key)):
		return "bot.name"
	}
	return string(text)
}

func object(members map[string]string) string {
	return "{ " + strings.Join(tally.Map(slices.Sorted(maps.Keys(members)), func(key string) string { return key + ": " + members[key] }), ", ") + " }"
}

func jsString(text string) string {
	quoted, _ := json.Marshal(text) // a string always has a JSON form
	return string(quoted)
}
