package roles

import (
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// leadsServer reports whether the server's players, as they move, are where their clients said. A mouse that the player walks to, or
// a client's own forecast that the server ignores, agrees only while the player stands.
func (m Movement) leadsServer() bool {
	const sampled, compared = 200, 400
	if len(m.Echoes) == 0 {
		return true
	}
	e, said := m.Echoes[0], m.Position.Ground(m.Axes)
	heard := e.Position.Ground(m.Axes)
	var moves []int
	// Other tracks may be those of the server's own players.
	tracks := tally.Filter(e.Tracks, func(rows []int) bool {
		return slices.ContainsFunc(rows, func(row int) bool { _, known := e.origins[row]; return known })
	})
	eachStep(tracks, func(before, after int) {
		if heard.Place(before) != heard.Place(after) {
			moves = append(moves, after)
		}
	})
	share := tally.Share(tally.Sample(moves, sampled), func(row int) bool {
		start, end := rowsBefore(said.Table(), heard.Table().Rows[row], compared)
		for report := end - 1; report >= start; report-- {
			agrees := func(c *model.Column) bool {
				return repeats(c.Values[row], c.Whole, max(e.steps, 1), said[slices.Index(heard, c)].At(report))
			}
			if tally.All(heard, agrees) {
				return true
			}
		}
		return false
	})
	return len(moves) < minMoves || share > 0.25
}
