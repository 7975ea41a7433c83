package framing

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// Place is the part of a WebSocket's opening that holds a parameter.
type Place uint8

// The places. Auth is Socket.IO's.
const (
	Path Place = iota
	Query
	Auth
)

// Parameter is a value that clients give as they connect, before any message.
type Parameter struct {
	Place Place
	// Key is its name or, in the path, the segment before it.
	Key    string
	Values map[int]string // by client
	// Column holds the values if each client has its own, so that a role can be found for them.
	Column *model.Column
	// First is the first client's value. In Auth it is as JSON reads it.
	First any
}

// Scripted is the field of a parameter that a script gives.
const Scripted = "(script)"

// findParameters returns the segments of the path, the query less some keys, and the members of each client's auth.
func findParameters(requests map[int]*http.Request, skipped []string, auths map[int]string) (all []*Parameter) {
	type slot struct {
		place   Place
		segment int
		key     string
	}
	known := map[slot]*Parameter{}
	add := func(at slot, key string, client int, value any) {
		if known[at] == nil {
			known[at] = &Parameter{Place: at.place, Key: key, Values: map[int]string{}, First: value}
			all = append(all, known[at])
		}
		known[at].Values[client] = fmt.Sprint(value)
	}
	for _, client := range slices.Sorted(maps.Keys(requests)) {
		segments, query := strings.Split(requests[client].URL.Path, "/"), requests[client].URL.Query()
		for i := 1; i < len(segments); i++ {
			add(slot{place: Path, segment: i}, segments[i-1], client, segments[i])
		}
		for _, key := range slices.Sorted(maps.Keys(query)) {
			if !slices.Contains(skipped, key) {
				add(slot{place: Query, key: key}, key, client, query.Get(key))
			}
		}
	}
	for _, client := range slices.Sorted(maps.Keys(auths)) {
		var members map[string]any
		decoder := json.NewDecoder(strings.NewReader(auths[client]))
		decoder.UseNumber()
		_ = decoder.Decode(&members) // what is no object has no members
		for _, key := range slices.Sorted(maps.Keys(members)) {
			add(slot{place: Auth, key: key}, key, client, members[key])
		}
	}
	return all
}

// openingLayout returns the parameters that are each client's own, as if those came in a message before all others. It may be nil.
func openingLayout(parameters []*Parameter, messages []*model.Message) *model.Layout {
	// The rows have no time, so that an id which is made from the time is not taken for a clock.
	rows := tally.Map(tally.Partition(messages, model.ByClient), func(own []*model.Message) *model.Message {
		return &model.Message{Order: -1, Frame: own[0].Frame, From: model.FromClient, Client: own[0].Client}
	})
	own := tally.Filter(parameters, func(p *Parameter) bool {
		return model.AreDistinct(p.Values) && (model.SecretKey(p.Key) == "" || p.isToldToOthers(messages))
	})
	rows = tally.Filter(rows, func(m *model.Message) bool {
		return tally.All(own, func(p *Parameter) bool { return p.Values[m.Client] != "" })
	})
	if len(own) == 0 || len(rows) == 0 {
		return nil
	}
	l := model.NewLayout(model.Text, rows)
	for _, p := range own {
		values := tally.Map(rows, func(m *model.Message) model.Value { return model.NewValue(p.Values[m.Client]) })
		p.Column = l.Outer().Add(model.Column{Key: strings.ToLower(p.Key), Values: values})
	}
	return l
}

// isToldToOthers reports whether the server keeps telling clients of another's value. That is an id, whatever its key.
func (p *Parameter) isToldToOthers(messages []*model.Message) bool {
	said := tally.Filter(tally.Sample(messages, 200), func(m *model.Message) bool { return m.From == model.FromServer })
	return tally.Share(said, func(m *model.Message) bool {
		for client, value := range p.Values {
			if client != m.Client && len(value) >= model.MinSecret && bytes.Contains(m.Data, []byte(value)) {
				return true
			}
		}
		return false
	}) > 0.2
}

// IsSecret reports whether the value is kept out of the files.
func (p *Parameter) IsSecret() bool {
	_, nested := p.First.(map[string]any)
	return nested || p.Place != Path && model.SecretKey(p.Key) != "" || model.LooksRandom(fmt.Sprint(p.First))
}

// WithFields returns the payloads with the settings that hold the parameters. fieldOf returns "name" or "uid" for one
// that bots fill so, [Scripted], or "".
func (out Payloads) WithFields(fieldOf func(*Parameter) string) Payloads {
	out.Transports, out.Notes = slices.Clone(out.Transports), slices.Clone(out.Notes)
	t := &out.Transports[0]
	t.Settings = slices.Clone(t.Settings)
	path, query, auth := "", url.Values{}, map[string]any{}
	for _, p := range t.Parameters {
		value, isKept := out.valueFor(p, fieldOf(p))
		switch {
		case p.Place == Path && isKept:
			path += "/" + url.PathEscape(fmt.Sprint(value))
		case p.Place == Path:
			path += "/unset"
		case p.Place == Query && isKept:
			query.Set(p.Key, fmt.Sprint(value))
		case p.Place == Auth:
			auth[p.Key] = value
		}
	}
	if len(auth) > 0 {
		text, _ := json.Marshal(auth) // it came from JSON
		t.set("auth", "%q", text)
	}
	path = strings.TrimSuffix(path+"?"+query.Encode(), "?")
	if usual := map[string]string{"socket.io": "/socket.io/"}[t.Kind]; path != "" && path != cmp.Or(usual, "/") {
		path = strings.NewReplacer("%7Bname%7D", "{name}", "%7Buid%7D", "{uid}").Replace(path)
		t.Settings = slices.Insert(t.Settings, t.pathAt, [2]string{"path", strconv.Quote(path)})
	}
	return out
}

// valueFor returns what bots send for a parameter, and whether the dialect has a real value for it.
func (out *Payloads) valueFor(p *Parameter, field string) (value any, isKept bool) {
	where := []string{"the WebSocket's path", fmt.Sprintf("%.40q in the WebSocket's query", p.Key), fmt.Sprintf(`%.40q in the transport's "auth"`, p.Key)}[p.Place]
	_, share := tally.Commonest(slices.Collect(maps.Values(p.Values)), func(value string) string { return value })
	switch {
	case field == Scripted:
		return "unset", false
	case field != "":
		return "{" + field + "}", true
	case p.IsSecret():
		out.doubt("What clients give for %s looks like a secret, and is left out. Put it in the transport, or give it from a script with connect.", where)
		return "unset", false
	case share < 1:
		out.doubt("Clients differ in %s, and all bots send the first client's. If they must differ, write {name} or {uid} there, or use a script with connect.", where)
	}
	return p.First, true
}
