package swarmview

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/scrimwire/scrimwire/loadgen"
)

func TestASearchSaysPassedOnlyIfTheServerHeldEveryBot(t *testing.T) {
	for want, report := range map[string]loadgen.Report{
		"LIMIT FOUND": {Verdict: loadgen.Passed, Limit: &loadgen.Limit{Bots: 40, Reason: loadgen.LimitThreshold}},
		"PASSED":      {Verdict: loadgen.Passed, Limit: &loadgen.Limit{Bots: 40, Reason: loadgen.LimitCeiling}},
		"FAILED":      {Verdict: loadgen.Failed, Limit: &loadgen.Limit{Reason: loadgen.LimitThreshold}},
	} {
		var text strings.Builder
		Summary(&text, &report, nil)
		first, _, _ := strings.Cut(text.String(), "  ")
		assert.Equal(t, want, first)
	}
}
