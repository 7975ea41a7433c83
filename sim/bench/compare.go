package bench

import (
	"errors"
	"fmt"
	"slices"

	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// Change is one figure of a run beside the baseline's.
type Change struct {
	Case
	// Figure is a key of the run's JSON, such as "tick_us.p50".
	Figure string  `json:"figure"`
	Old    float64 `json:"old"`
	New    float64 `json:"new"`
	// Limit is the highest value that is not a regression.
	Limit     float64 `json:"limit"`
	Regressed bool    `json:"regressed"`
}

// Load reads a report that was saved as JSON.
func Load(path string) (*Report, error) {
	return yamlfile.LoadResult(path, "bench", parse)
}

func parse(raw []byte) (*Report, error) {
	r := new(Report)
	if err := yamlfile.DecodeResult(raw, schema, r); err != nil {
		return nil, err
	}
	if r.Schema != schema || len(r.Runs) == 0 {
		return nil, errors.New(`it lacks "schema" or "runs"`)
	}
	for i, run := range r.Runs {
		if run.Mode == "" || run.Players < 1 || run.Tick.P50 <= 0 {
			return nil, fmt.Errorf(`its run %d lacks "mode", "players" or "tick_us"`, i+1)
		}
		if min(run.Noise, run.AllocsPerTick, run.PerPlayer.Sent) < 0 {
			return nil, fmt.Errorf("its run %d has a figure below 0", i+1)
		}
	}
	return r, nil
}

// Compare sets each case beside the same case of a baseline, in r.Comparison.
// A figure regresses when it grows by more than tolerance, a share of 1, and the
// tick time gets half of each side's noise on top. Repeated runs count by their
// median. It returns the cases that the baseline lacks.
func (r *Report) Compare(baseline *Report, tolerance float64) (missing []Case) {
	r.Comparison = nil
	for i, run := range r.Runs {
		if slices.ContainsFunc(r.Runs[:i], func(earlier Result) bool { return earlier.Case == run.Case }) {
			continue
		}
		was, is := baseline.runsOf(run.Case), r.runsOf(run.Case)
		if len(was) == 0 {
			missing = append(missing, run.Case)
			continue
		}
		noise := func(r Result) float64 { return r.Noise }
		for _, f := range []struct {
			name         string
			of           func(Result) float64
			share, slack float64
		}{
			{"tick_us.p50", func(r Result) float64 { return r.Tick.P50 }, (medianOf(was, noise) + medianOf(is, noise)) / 2, 0},
			// A buffer that grows now and then is no regression; one allocation for every hundred players is.
			{"allocs_per_tick", func(r Result) float64 { return r.AllocsPerTick }, 0, max(1, float64(run.Players)/100)},
			{"bytes_per_player.sent", func(r Result) float64 { return r.PerPlayer.Sent }, 0, 0},
		} {
			c := Change{Case: run.Case, Figure: f.name, Old: medianOf(was, f.of), New: medianOf(is, f.of)}
			if c.Old == 0 && f.slack == 0 {
				continue // the baseline does not have it
			}
			c.Limit = c.Old*(1+tolerance+f.share) + f.slack
			c.Regressed = c.New > c.Limit
			r.Comparison = append(r.Comparison, c)
		}
	}
	return missing
}

func (r *Report) runsOf(c Case) []Result {
	return slices.DeleteFunc(slices.Clone(r.Runs), func(run Result) bool { return run.Case != c })
}

func medianOf(runs []Result, figure func(Result) float64) float64 {
	values := make([]float64, len(runs))
	for i, run := range runs {
		values[i] = figure(run)
	}
	return median(values)
}
