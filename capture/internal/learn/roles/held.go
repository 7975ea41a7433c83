package roles

import (
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// Many clients say when each key goes down, and when it comes up. The latest message then doesn't tell which keys are held.

// mismatches counts how often one signal fails to act as the release of another. A key may repeat while it is down.
func (in inputs) mismatches(key, release *Signal) (count int) {
	for _, own := range in.byClient {
		down := false
		for i, p := range tally.First(own, maxTrackRows) {
			switch p.Signal {
			case key:
				count += tally.One(down && own[i-1].Signal != key && !key.Repeated())
				down = true
			case release:
				count += tally.One(!down)
				down = false
			}
		}
	}
	return count
}

// mayRelease reports whether a signal says the same as a key but for one value, or but for its layout.
func mayRelease(key, release *Signal) bool {
	if key.Layout == release.Layout {
		return key != release && len(key.Choices) > 0 && key.differences(release) == 1
	}
	return slices.Equal(key.Values, release.Values)
}

// findReleases pairs each key with the signal that alternates with it. It returns nil unless that explains most presses.
func (in inputs) findReleases() map[*Signal]*Signal {
	releases, taken, explained, all := map[*Signal]*Signal{}, map[*Signal]bool{}, 0, 0
	for _, key := range slices.SortedStableFunc(slices.Values(in.signals), func(a, b *Signal) int { return len(b.Rows) - len(a.Rows) }) {
		all += len(key.Rows)
		var best *Signal
		for _, release := range in.signals {
			fits := !taken[key] && !taken[release] && !release.Repeated() && mayRelease(key, release) && in.mismatches(key, release)*12 <= len(release.Rows)
			if fits && (best == nil || len(release.Rows) > len(best.Rows)) {
				best = release
			}
		}
		if best != nil {
			releases[key], taken[key], taken[best] = best, true, true
			explained += len(key.Rows) + len(best.Rows)
		}
	}
	if len(releases) < 2 || explained*3 < all*2 {
		return nil
	}
	return releases
}

// asHeld returns the presses as what is held after each: one key, or several, or none. One release stands for none.
func (in inputs) asHeld() (held inputs, found bool) {
	in.releases = in.findReleases()
	keys := tally.Filter(in.signals, func(s *Signal) bool { return in.releases[s] != nil })
	if keys == nil {
		return in, false
	}
	in.byClient = tally.Map(in.byClient, func(own []press) (states []press) {
		var down []*Signal
		for _, p := range own {
			down = slices.DeleteFunc(down, func(key *Signal) bool { return key == p.Signal || in.releases[key] == p.Signal })
			if in.releases[p.Signal] != nil {
				down = append(down, p.Signal)
			}
			switch len(down) {
			case 0:
				p.Signal = in.releases[keys[0]]
			case 1:
				p.Signal = down[0]
			default:
				p.Signal = nil
			}
			states = append(states, p)
		}
		return states
	})
	return in, true
}
