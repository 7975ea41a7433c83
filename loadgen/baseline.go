package loadgen

import (
	"errors"
	"fmt"
	"strings"

	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

const (
	// A run is lighter than its baseline with under minPlayShare of its playing time, or under
	// minMessageShare of its messages a second, which vary with how the game goes.
	minPlayShare, minMessageShare = 0.8, 0.75
)

// LoadReport reads a report that was saved as JSON.
func LoadReport(path string) (*Report, error) {
	return yamlfile.LoadResult(path, "swarm", parseReport)
}

func parseReport(raw []byte) (*Report, error) {
	r := new(Report)
	if err := yamlfile.DecodeResult(raw, 1, r); err != nil {
		return nil, err
	}
	if r.Schema != 1 || r.Latency == nil {
		return nil, errors.New(`it lacks "schema" or "latency_ms"`)
	}
	return r, nil
}

// checkBaseline refuses a report that a broken server could match. Nil is no baseline.
func (r *Report) checkBaseline() error {
	if r == nil {
		return nil
	}
	verdict := r.Verdict
	if r.Interrupted { // an older result may say so and yet have passed
		verdict = Interrupted
	}
	if verdict != Passed {
		return fmt.Errorf("the baseline's verdict is %q, so matching it would prove nothing; compare with a run that passed", verdict)
	}
	return nil
}

// lighterSettings lists the settings in which a run asks less of the server than the baseline r did.
func (r *Report) lighterSettings(now Settings, bots int64) (lighter []string) {
	old := r.Settings
	if old.Dialect == "" { // it does not say how it was run
		return nil
	}
	add := func(name string, was, is float64, unit string) {
		if is < was {
			lighter = append(lighter, fmt.Sprintf("%s %.6g%s, not %.6g%s", name, is, unit, was, unit))
		}
	}
	if r.Limit == nil { // a search's ceiling is no load
		add("bots", float64(r.Bots.Planned), float64(bots), "")
	}
	if now.RoomSize > 0 && old.RoomSize == 0 {
		lighter = append(lighter, fmt.Sprintf("room size %d, not unset", now.RoomSize))
	} else if now.RoomSize > 0 {
		add("room size", float64(old.RoomSize), float64(now.RoomSize), "")
	}
	add("rate", old.Rate, now.Rate, "")
	add("churn", 100*old.Churn, 100*now.Churn, "%")
	add("loss", 100*old.Loss, 100*now.Loss, "%")
	add("delay", old.DelayMS, now.DelayMS, " ms")
	add("jitter", old.JitterMS, now.JitterMS, " ms")
	return lighter
}

// lighterThan lists the ways in which r asked less of the server than an earlier run. The settings
// don't show stages, a mix or a script, so it also looks at what the bots did.
func (r *Report) lighterThan(old *Report) []string {
	if lighter := old.lighterSettings(r.Settings, r.Bots.Planned); len(lighter) > 0 || r.Limit != nil {
		return lighter
	}
	if r.Bots.Failed+r.Bots.Dropped > old.Bots.Failed+old.Bots.Dropped { // then it was the server that lightened the load
		return nil
	}
	if was, is := old.botSeconds(), r.botSeconds(); is < minPlayShare*was {
		return []string{fmt.Sprintf("bots played for %.0f s in all, not %.0f s", is, was)}
	}
	if was, is := old.messageRate(), r.messageRate(); is < minMessageShare*was {
		return []string{fmt.Sprintf("bots sent %.0f messages a second, not %.0f", is, was)}
	}
	return nil
}

func lighterLoad(ways []string) string {
	return "the load is lighter than the baseline's (" + strings.Join(ways, "; ") +
		"), so the comparison fails; run the baseline's command, or save a new baseline"
}

func (r *Report) botSeconds() (sum float64) {
	for _, interval := range r.Timeline {
		sum += float64(interval.Bots) * interval.Seconds
	}
	return sum
}

func (r *Report) messageRate() (sum float64) {
	for _, n := range r.Sent.Messages {
		sum += float64(n)
	}
	return sum / max(r.Seconds, 1)
}
