package session

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/framing"
	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/roles"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// Script is what "join" can't say.
type Script struct {
	// Logins come before the game.
	Logins []Login
	// Guest is the handshake of those who enter with the Code, or nil. The plan's own is then that of the player who gets it.
	Guest []Step
	Code  *model.Column
	// Hosts are the clients that got a code.
	Hosts []int
	// Party is how many players shared a code.
	Party int
	// HostEnters and GuestEnters are the steps of each before the Lobby.
	HostEnters, GuestEnters []Step
	Lobby

	guest int // the client whose steps Guest holds
}

// Login is an HTTP request.
type Login struct {
	framing.Request
	// Gives holds, by field, the keys that lead to its value in the answer's JSON.
	Gives map[string][]string
	// Opens holds the same for the parameters of the WebSocket's opening.
	Opens map[*framing.Parameter][]string
}

// hostsWord tells a host's message from a chance one, such as an early line of chat.
var hostsWord = regexp.MustCompile(`(?i)create|new|host|open|start|begin|launch`)

// RoomCode is the field that one player gets and the others send.
const RoomCode = "room_code"

// Fills reports whether a script, which may be nil, gives a field its value.
func (s *Script) Fills(field string) bool {
	return s != nil && (field == RoomCode || slices.ContainsFunc(s.Logins, func(l Login) bool { return l.Gives[field] != nil }))
}

func (p *Plan) findScript(in Input, h handshake) {
	s := &Script{}
	p.findRoom(s, h, in.Connected)
	if s.Code == nil {
		p.findHost(s, h, in.Connected)
	}
	p.findLogins(s, in, h)
	if len(h.joiners) > 0 {
		s.findRounds(h, p.Join)
	}
	// Where nobody opens a room, the server has one lobby for all.
	opensRoom := slices.ContainsFunc(s.HostEnters, func(step Step) bool { return step.Send != nil && !sends(s.GuestEnters, step.Send) })
	if s.Code == nil && s.Rounds != nil && !opensRoom {
		s.Party = model.MaxClients
	}
	if s.Logins != nil || s.Code != nil || s.Hosts != nil || s.Rounds != nil {
		p.Script = s
	}
	named := slices.ContainsFunc(p.Join, func(step Step) bool { return step.Expect != nil && p.Fields.Has(step.Expect, roles.GivenPort) })
	if len(in.GivenPorts) > 0 && !named && !p.Script.Fills(roles.GivenPort) {
		p.note(model.JoinDoubt, `The server opens a port for each client, and the field that names it was not found. Name that field, and give it as "port" in a step of "join".`)
	}
}

// findRoom looks for a code that the server tells one client, and that others then send before they play, though it never told them.
func (p *Plan) findRoom(s *Script, h handshake, connected bool) {
	for _, entering := range h.sent {
		first := entering.Messages[0]
		if h.isSteady(entering) || h.playsAt(first) || len(h.joiners) < 2 {
			continue
		}
		for _, used := range entering.Outer().Data() {
			code := used.Text(0)
			giver, host := h.toldOf(code, first)
			if len(code) < 3 || giver == nil || h.Fields[used].Name == "name" {
				continue
			}
			all := func(*model.Layout) bool { return true }
			h.Variables = append(slices.Clone(h.Variables), &roles.Variable{Name: RoomCode, Giver: giver})
			p.Join, s.Guest = h.stepsOf(host, all, connected), h.stepsOf(first.Client, all, connected)
			s.Code, s.Hosts = giver, tally.Filter(h.joiners, func(client int) bool { return h.firstOf[entering][client] == nil })
			s.Hosts = slices.Insert(slices.DeleteFunc(s.Hosts, func(client int) bool { return client == host }), 0, host)
			s.guest = first.Client
			s.Party = 1 + tally.Count(used.Values, func(v model.Value) bool { return v.Text == code })
			for _, c := range giver.Layout().Columns() { // a guest hears the host's id there, and must not take it for its own
				if h.isOfOthers(giver.Layout()) && p.Fields[c].Name == h.Identity.Name && c != h.Identity.Giver {
					delete(p.Fields, c)
				}
			}
			for _, l := range append([]*model.Layout{giver.Layout()}, h.sent...) {
				for _, c := range l.Outer().Data() {
					if slices.ContainsFunc(tally.Sample(c.Values, 50), func(v model.Value) bool { return v.Text == code }) && !p.Fields.Has(l, RoomCode) {
						p.Fields.Call(c, RoomCode, "the server gives it to one player, and the others send it")
					}
				}
			}
			return
		}
	}
}

// findHost looks for what one client alone says before it plays, as to open a room or to start the match.
func (p *Plan) findHost(s *Script, h handshake, connected bool) {
	if len(h.joiners) < 2 {
		return
	}
	own := tally.Find(h.sent, func(l *model.Layout) bool {
		return len(l.Messages) == 1 && h.isSkipped(l, *p) && hostsWord.MatchString(l.Tag)
	})
	if own == nil {
		return
	}
	host := own.Messages[0].Client
	guest := h.joiners[tally.One(host == h.joiners[0])]
	all := func(*model.Layout) bool { return true }
	p.Join, s.Guest, s.Hosts, s.Party = h.stepsOf(host, all, connected), h.stepsOf(guest, all, connected), []int{host}, len(h.joiners)
	s.guest = guest
}

// toldOf returns the column that first said a value, and the client that heard it, if that is not the sender of a later message.
// The value must be the server's own: no client has said it before, and each that hears the layout hears only that.
func (h handshake) toldOf(value string, user *model.Message) (giver *model.Column, hearer int) {
	earliest := user
	for _, l := range slices.Concat(h.sent, h.said) {
		for _, c := range l.Outer().Columns {
			for row, m := range tally.First(l.Messages, model.MaxClients) {
				if c.Text(row) != value || m.Order >= user.Order {
					continue
				}
				if m.Client == user.Client {
					return nil, 0
				} else if m.Order < earliest.Order {
					giver, earliest = c, m
				}
			}
		}
	}
	// A room's news may repeat its code, but what changes for one hearer is none.
	isNews := giver != nil && len(giver.Values) > len(h.firstOf[giver.Layout()]) && (giver.PerClient() == nil || len(value) < 4)
	if giver == nil || earliest.From == model.FromClient || giver.Tag || giver.IsKey || h.playsAt(earliest) || isNews {
		return nil, 0
	}
	return giver, earliest.Client
}

// findLogins takes the HTTP requests that come before the first client speaks, and that post something or give a value that it then sends.
func (p *Plan) findLogins(s *Script, in Input, h handshake) {
	const maxLogins = 4
	var paths []string
	others := 0
	for _, r := range in.Requests {
		if len(h.joiners) == 0 || slices.Contains(paths, r.Method+r.URL.Path) {
			continue
		}
		login := Login{Request: r, Gives: map[string][]string{}, Opens: map[*framing.Parameter][]string{}}
		var answer any
		decoder := json.NewDecoder(bytes.NewReader(r.Answer))
		decoder.UseNumber()
		if decoder.Decode(&answer) == nil {
			p.findGiven(login, answer, nil, in, h)
		}
		if early := r.Asked.Time.Before(h.first[h.joiners[0]].At); early && len(s.Logins) < maxLogins && (len(login.Gives)+len(login.Opens) > 0 || r.Method == http.MethodPost) {
			s.Logins, paths = append(s.Logins, login), append(paths, r.Method+r.URL.Path)
		} else {
			others++
		}
	}
	if others > 0 {
		p.LeftOut = append(p.LeftOut, fmt.Sprintf("%d HTTP requests that give clients nothing which they send, such as for %s", others,
			model.Excerpt(tally.Find(in.Requests, func(r framing.Request) bool { return !slices.Contains(paths, r.Method+r.URL.Path) }).URL.Path)))
	}
}

// findGiven notes the values in some JSON that a client sends as a field, or that are a port which it goes to.
func (p *Plan) findGiven(login Login, value any, path []string, in Input, h handshake) {
	if members, isObject := value.(map[string]any); isObject {
		for _, key := range slices.Sorted(maps.Keys(members)) {
			p.findGiven(login, members[key], append(slices.Clone(path), key), in, h)
		}
		return
	}
	text := fmt.Sprint(value)
	if slices.ContainsFunc(slices.Collect(maps.Values(in.GivenPorts)), func(port uint16) bool { return fmt.Sprint(port) == text }) {
		login.Gives[roles.GivenPort] = path
		return
	}
	for _, parameter := range in.Transports[0].Parameters {
		if fmt.Sprint(parameter.First) == text && len(path) > 0 && (model.AreDistinct(parameter.Values) || parameter.IsSecret()) {
			login.Opens[parameter] = path
			if p.Fields[parameter.Column].Name == "uid" {
				login.Gives["uid"] = path
			}
		}
	}
	for _, l := range h.sent {
		for _, c := range l.Outer().Data() {
			name, word := p.Fields[c].Name, c.First()
			// A secret has a stand-in by now, so it goes by its field.
			same := word == text || slices.Contains(h.Secrets, model.Secret{Text: text, Field: name})
			if same && name != "" && name != "name" && len(path) > 0 && (len(text) > 2 || name == "uid") && c.PerClient() != nil && !strings.HasPrefix(name, "own_") {
				login.Gives[name] = path
			}
		}
	}
}
