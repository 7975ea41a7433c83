// Package roles is the fifth stage of learning. It finds what the columns mean, by following their values, and knows
// nothing of formats.
//
// A position is what a client changes smoothly and the server passes on. A step is what adds up to the server's positions,
// and a key is what predicts their direction. An identity is what tells whose position it is, and whoever says a value first
// has assigned it.
package roles

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
)

// maxGuesses bounds the readings of one capture.
const maxGuesses = 4

// Input is the layouts, and what the earlier stages know of their values.
type Input struct {
	Layouts []*model.Layout
	Clients []netip.AddrPort
	// OwnPorts holds, by client, a port that it listens on. GivenPorts holds the one that the server opened for it.
	OwnPorts, GivenPorts map[int]uint16
	// StandIns holds a field's name by the word that stands for a secret.
	StandIns map[string]string
	Secrets  []model.Secret
}

// Roles is one reading of the layouts.
type Roles struct {
	Fields Fields
	Movement
	// Variables are the values that each client keeps. Identity is the one that the server's positions name, or nil.
	Variables []*Variable
	Identity  *Variable
	// FirstUID is set if the identity is a player's place in the server's list. It is that of the first entry.
	FirstUID *int
	// Hash is what clients sign with, or "".
	Hash string
	// Secrets must not be shown.
	Secrets []model.Secret
	Notes   []model.Note
}

// Field is a column's meaning.
type Field struct {
	Name, Why string
	// Steps is how many of a binary number make one wire unit, or 0.
	Steps float64
	// Secret says that the capture's values are left out.
	Secret bool
}

// Fields holds the columns that have a meaning.
type Fields map[*model.Column]Field

// Call gives a column a meaning.
func (f Fields) Call(c *model.Column, name, why string) { f[c] = Field{Name: name, Why: why} }

// Free reports whether a column has no meaning yet.
func (f Fields) Free(c *model.Column) bool { return f[c].Name == "" }

// Has reports whether a layout has a field of some name.
func (f Fields) Has(l *model.Layout, name string) bool {
	return slices.ContainsFunc(l.Columns(), func(c *model.Column) bool { return f[c].Name == name })
}

// Find returns the readings of some layouts, the likeliest first. There is at least one.
func Find(in Input) (guesses []Roles) {
	sent, said := model.ByFrequency(model.Side(in.Layouts, model.FromClient)), model.ByFrequency(model.Side(in.Layouts, model.FromServer))
	counters := findCounters(sent, said)
	maps.Copy(counters, findPorts(in, sent, said))
	for _, movement := range findMovements(sent, said, counters) {
		r := Roles{Fields: maps.Clone(counters), Movement: movement}
		r.nameMovement(sent)
		r.doubtPosition()
		r.Variables = findVariables(sent, said, r.Fields)
		r.nameMaskedSecrets(in, sent)
		r.findIdentity(said)
		r.nameVariables(in.Layouts)
		r.findSignatures(sent)
		r.nameOtherSecrets(in, sent, said)
		guesses = append(guesses, r)
	}
	return guesses
}

func (r *Roles) note(doubt model.Doubt, format string, args ...any) {
	if note := (model.Note{Text: fmt.Sprintf(format, args...), Doubt: doubt}); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// eachStep calls visit with each two successive rows of each series.
func eachStep(series [][]int, visit func(before, after int)) {
	for _, rows := range series {
		for i := 1; i < len(rows); i++ {
			visit(rows[i-1], rows[i])
		}
	}
}
