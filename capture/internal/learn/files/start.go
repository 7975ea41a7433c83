package files

import (
	"fmt"
	"math"

	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// writeStart writes where players start, if all start at about one place. A server may refuse a first step that is far from there.
func (d draft) writeStart(w *writer) {
	const nearTime = 0.5 // seconds of running
	if d.Roles.Position == nil {
		return
	}
	ground := d.Roles.Position.Ground(d.Roles.Axes)
	tracks := ground.Table().ByClient()
	first, reach := ground.Place(tracks[0][0]), nearTime*usualSpeed(ground, tracks)
	if len(tracks) > 1 && reach > 0 && tally.All(tracks, func(rows []int) bool {
		at := ground.Place(rows[0])
		return math.Hypot(at[0]-first[0], at[1]-first[1]) <= reach
	}) {
		w.setting("start", fmt.Sprintf("[%s, %s]", formatNumber(first[0]), formatNumber(first[1])), "each player's first position was about there")
	}
}
