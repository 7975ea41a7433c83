package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/loadgen"
	"github.com/scrimwire/scrimwire/sim/bench"
)

// Load reads what swarm, demo or bench printed with --json, and returns the function that writes its page.
func Load(r io.Reader) (write func(io.Writer) error, err error) {
	raw, err := io.ReadAll(io.LimitReader(r, yamlfile.MaxResultBytes+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > yamlfile.MaxResultBytes {
		return nil, fmt.Errorf("it is over %d MB, which no result is", yamlfile.MaxResultBytes>>20)
	}
	var kind struct {
		Schema                 int `json:"schema"`
		Verdict, Runs, Capture json.RawMessage
	}
	switch err := yamlfile.DecodeResult(raw, 1, &kind); {
	case err != nil:
		return nil, err
	case kind.Capture != nil:
		return nil, errors.New("a replay needs the capture itself; use inspect --html")
	case kind.Schema == 1 && kind.Verdict != nil:
		result := new(loadgen.Report)
		err = yamlfile.DecodeResult(raw, 1, result)
		if err == nil && result.Latency == nil {
			err = errors.New(`it lacks "latency_ms"`)
		}
		return func(w io.Writer) error { return Swarm(w, result) }, err
	case kind.Schema == 1 && kind.Runs != nil:
		result := new(bench.Report)
		err = yamlfile.DecodeResult(raw, 1, result)
		if err == nil && (len(result.Runs) == 0 || slices.ContainsFunc(result.Runs, func(r bench.Result) bool { return r.Players < 1 || r.Tick.P50 < 0 })) {
			err = errors.New(`it needs "runs", each with "players" and "tick_us"`)
		}
		return func(w io.Writer) error { return Bench(w, result) }, err
	default:
		return nil, errors.New(`it is not a result of swarm, demo or bench --json: it lacks "schema", or both "verdict" and "runs"`)
	}
}
