package report

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/capture"
	"github.com/scrimwire/scrimwire/cmd/scrimwire/internal/replay"
	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/loadgen"
	"github.com/scrimwire/scrimwire/sim/bench"
)

const markup = `"><marquee>`

// search is the result of a search for the limit, with markup in every text.
func search() *loadgen.Report {
	r := &loadgen.Report{Schema: 1, Verdict: loadgen.Passed, Seconds: 2, Command: markup, Problems: []string{markup}, Notes: []string{markup}}
	at := func(ms float64) map[string]loadgen.Latency {
		return map[string]loadgen.Latency{"propagation": {Count: 9, P50: ms / 2, P99: ms, Max: ms}}
	}
	r.Settings.Target, r.Settings.Dialect, r.Latency, r.Absent = markup, markup, at(400), map[string]string{"rtt": markup}
	r.Bots.Reasons, r.Sent.Messages = map[string]int64{markup: 1}, map[string]int64{markup: 1}
	r.Undecodable, r.Comparison = []loadgen.Undecodable{{Text: markup, Cause: markup}}, []loadgen.Change{{Figure: markup}}
	r.Thresholds = []loadgen.Threshold{{Rule: "propagation.p99 < 150ms", Passed: true}, {Rule: markup, Absent: markup}}
	r.Requests = map[string]loadgen.Request{markup: {Failed: 1, Causes: map[string]int64{markup: 1}}}
	r.Checks, r.Connections.Ended = map[string]loadgen.Check{markup: {Failed: 1}}, map[string]int64{markup: 1}
	r.Diagnosis, r.Server.Process = []loadgen.Finding{{ID: markup, Text: markup, Advice: markup}}, &loadgen.Process{Threads: []loadgen.Thread{{Name: markup}}}
	r.ServerMetrics = map[string]loadgen.Series{markup: {}}
	r.Workers = []loadgen.Worker{{Name: markup, Lost: true, Cause: markup, Seconds: 1}}
	r.Timeline = []loadgen.Interval{{Seconds: 1, Bots: 800, Latency: at(60)}, {StartSeconds: 1, Seconds: 1, Bots: 1000, Latency: at(400), Stalled: true}}
	r.Timeline[0].ServerMetrics = r.ServerMetrics
	r.Timeline[0].Requests = map[string]loadgen.Request{markup: {Latency: loadgen.Latency{Count: 1}}}
	r.Limit = &loadgen.Limit{Bots: 800, Reason: loadgen.LimitThreshold, Cause: markup, Steps: []loadgen.SearchStep{
		{Bots: 800, Passed: true, Latency: at(60)}, {Bots: 1000, Latency: at(400)},
	}}
	return r
}

func TestASearchMarksItsLimit(t *testing.T) {
	var page strings.Builder
	require.NoError(t, Swarm(&page, search()))
	for _, part := range []string{
		"<h1>The server holds 800 bots</h1>", `<line x1="80.00%" x2="80.00%" y2="100%"/>`, `dy="-6">propagation.p99 &lt; 150ms<`,
		`<dd>60.0 ms</dd><dd class="note">at 800 bots`, "lost after 1.00 s", "<h2>Diagnosis</h2>", "<h2>Scripts</h2>", "The busiest threads",
		`<li class="band bad">stall`, "<dt>Round trip p99</dt><dd>–</dd>",
	} {
		assert.Contains(t, page.String(), part)
	}
	assert.NotContains(t, page.String(), "<marquee")
}

func TestAFailedFigureHasAMarkedTile(t *testing.T) {
	r := search()
	r.Limit, r.Stalls.Count, r.Bots.Dropped = nil, 1, 2
	r.Thresholds = []loadgen.Threshold{
		{Rule: "Latency_ms.Propagation.p99<=150ms", Value: new(400.0), Unit: "ms"}, {Rule: "join.max < 1s", Value: new(2000.0), Unit: "ms"},
		{Rule: "bots.dropped == 0", Value: new(2.0), Default: true},
		{Rule: "gap.p99 < 1s", Value: new(1.0), Passed: true}, {Rule: "checks." + markup + ".failed == 0", Value: new(1.0)},
	}
	var page strings.Builder
	require.NoError(t, Swarm(&page, r))
	assert.Contains(t, page.String(), `<div class="bad"><dt>Propagation p99</dt><dd>400 ms</dd><dd class="note">must be &lt;=150ms<`)
	assert.Contains(t, page.String(), `<div class="bad"><dt>join.max</dt><dd>2.00 s</dd>`)
	assert.Contains(t, page.String(), `<div class="bad"><dt>Bots joined</dt><dd>0</dd><dd class="note">of 0; 2 lost<`)
	assert.Contains(t, page.String(), `<div class="warn"><dt>Stalls</dt>`, "no rule on them failed")
	assert.Contains(t, page.String(), `<div class=""><dt>Gap p99</dt>`)
	assert.NotContains(t, page.String(), "<marquee")
}

func TestRepeatsCountByTheirMedian(t *testing.T) {
	r := &bench.Report{}
	for _, players := range []int{20, 40, 80} {
		for _, us := range []float64{900, 100, 200} {
			r.Runs = append(r.Runs, bench.Result{Case: bench.Case{Mode: "ctf", Players: players}, Tick: bench.Latency{P50: us, P99: 2 * us, Max: 3 * us}})
		}
	}
	var page strings.Builder
	require.NoError(t, Bench(&page, r))
	for _, part := range []string{
		"A tick of 80 players takes 200 µs", "<dt>Tick p99</dt><dd>400 µs", "80 players\t600 µs\t400 µs\t200 µs",
		`"middle">20<`, `"middle">40<`, `"middle">80<`,
	} {
		assert.Contains(t, page.String(), part)
	}
}

func TestHeadlines(t *testing.T) {
	for want, change := range map[string]func(*loadgen.Report){
		"The server holds at least 800 bots":                                func(r *loadgen.Report) { r.Limit.Reason = loadgen.LimitGenerator },
		"No step passed, so the limit was not found":                        func(r *loadgen.Report) { r.Limit.Bots = 0 },
		"The swarm fell behind, so these figures don't describe the server": func(r *loadgen.Report) { r.Verdict = loadgen.Saturated },
		"The server died after 7.00 s": func(r *loadgen.Report) {
			r.Limit, r.Server = nil, loadgen.Server{State: loadgen.ServerDied, AtSeconds: 7}
		},
		"The script threw an exception in play.js": func(r *loadgen.Report) {
			r.Limit, r.Bots.Dropped, r.Script.Exceptions = nil, 3, []loadgen.Exception{{File: "play.js", Line: 4, Count: 3}}
		},
		"Bots waited in vain for START": func(r *loadgen.Report) {
			r.Limit, r.Bots.Dropped, r.Script.Stuck = nil, 3, []loadgen.Stuck{{File: "play.js", Line: 5, Waiting: "START"}}
		},
		"3 of 10 bots could not join": func(r *loadgen.Report) {
			r.Limit, r.Bots.Planned, r.Bots.Sessions, r.Bots.Failed = nil, 10, 7, 3
		},
		"With 10 bots, 3 of 25 joins failed": func(r *loadgen.Report) {
			r.Limit, r.Bots.Planned, r.Bots.Sessions, r.Bots.Failed = nil, 10, 22, 3
		},
		"The server dropped 3 bots":                               func(r *loadgen.Report) { r.Limit, r.Bots.Dropped = nil, 3 },
		"With 0 bots, the server missed " + markup:                func(r *loadgen.Report) { r.Limit = nil },
		"0 bots played, and 99% of moves were seen within 400 ms": func(r *loadgen.Report) { r.Limit, r.Thresholds = nil, nil },
	} {
		r := search()
		change(r)
		assert.Equal(t, want, swarm{Report: r}.headline())
	}
}

func TestASearchSaysThatItFoundTheLimit(t *testing.T) {
	r := search()
	r.Verdict, r.Limit.Reason = loadgen.Passed, loadgen.LimitThreshold
	assert.Equal(t, "limit found", newSwarm(r).summary().Verdict)
	r.Limit.Reason = loadgen.LimitCeiling
	assert.Equal(t, "passed", newSwarm(r).summary().Verdict)
}

func TestACapturesTextStaysText(t *testing.T) {
	dialect, err := codec.Parse(yamlfile.File{Name: "game.yaml", Text: []byte("version: 1\nname: g\nmessages: {LOGIN: 'L|{name}|{password}'}")})
	require.NoError(t, err)
	login := []byte("L|" + markup + "|hunter2")
	packets := []*capture.Packet{{Frame: 4, Raw: login, Data: [][]byte{login, []byte(markup)}}, {Frame: 5, Raw: []byte("masked"), Data: [][]byte{login}}}
	r := &capture.Report{Dialect: markup, Filter: markup, Datagrams: 1, Decoded: 1, Stats: &capture.Stats{
		Findings: []capture.Finding{{Title: "A fault", Count: 3, Frames: []int{4, 5}, Senders: []string{markup}, Evidence: markup + "\u202e", Packets: packets}},
		Clients:  []capture.Client{{Name: markup}}, Types: []capture.Type{{Name: markup}},
	}}
	recorded := &replay.Replay{Matches: []*replay.Match{{Paths: []replay.Path{{Name: "</script>" + markup}}}}}
	var page strings.Builder
	require.NoError(t, Capture(&page, markup, r, dialect, recorded, []string{markup}))
	assert.NotContains(t, page.String(), "<marquee")
	assert.Contains(t, page.String(), `<pre>&#34;&gt;&lt;marquee&gt;\u202e</pre>`)
	assert.Contains(t, page.String(), "Frames 4, 5, …")
	assert.Contains(t, page.String(), "LOGIN name=&#34;\\&#34;&gt;&lt;marquee&gt;&#34; password=&#34;***&#34;")
	assert.NotRegexp(t, "hun|68 75|masked", page.String()[strings.Index(page.String(), "<details"):strings.LastIndex(page.String(), "</details")])
}

func TestLoadSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "line 1: unexpected end",
		"{\n\"schema\": 1,\n\n}":             "line 4: invalid character",
		"[]":                                 "a result can't be a JSON array",
		`{"schema": 2}`:                      "newer version",
		`{"schema": 1}`:                      "not a result of swarm",
		`{"schema": 1, "capture": {}}`:       "inspect --html",
		`{"schema": 1, "runs": [{}]}`:        `each with "players"`,
		`{"schema": 1, "verdict": "passed"}`: `lacks "latency_ms"`,
		"{\"schema\": 1,\n\"verdict\": 3}":   "line 2: verdict can't be a JSON number",
		strings.Repeat(" ", yamlfile.MaxResultBytes+1): "over 16 MB",
	} {
		_, err := Load(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

// A release on Windows saved such results, as its clock was coarser than a tick.
func TestABenchmarkWithATickOfZeroOpens(t *testing.T) {
	write, err := Load(strings.NewReader(`{"schema":1,"runs":[
		{"mode":"ctf","players":100,"match_size":10,"tick_us":{"p50":0,"p99":0,"max":15600}},
		{"mode":"ctf","players":1000,"match_size":10,"tick_us":{"p50":500,"p99":15600,"max":15600}}]}`))
	require.NoError(t, err)
	var page strings.Builder
	require.NoError(t, write(&page))
	assert.Contains(t, page.String(), "<svg")
	assert.NotRegexp(t, `NaN|[+-]Inf`, page.String())
}

func FuzzLoad(f *testing.F) {
	saved, err := json.Marshal(search())
	require.NoError(f, err)
	f.Add(string(saved))
	f.Add(`{"schema":1,"verdict":"x","seconds":1e300,"latency_ms":{},"timeline":[{"seconds":0,"bots":-4,"cpu_seconds":1e308}],"curves_ms":{"gap":[{"percentile":200},{"percentile":-1e9}]}}`)
	f.Add(`{"schema":1,"runs":[{"mode":"ctf","players":9,"tick_us":{"p50":1e-300,"max":1e300}}],"comparison":[{}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if write, err := Load(strings.NewReader(text)); err == nil {
			require.NoError(t, write(io.Discard))
		}
	})
}
