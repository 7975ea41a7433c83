package roles

import (
	"math"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

// LatestHeard is the field that hands back the server's last value.
const LatestHeard = "latest_heard"

// findCounters names the clients' clocks, sequence numbers and acknowledgements.
func findCounters(sent, said []*model.Layout) Fields {
	fields := Fields{}
	for _, l := range sent {
		series := l.Outer().ByClient()
		for _, c := range l.Outer().Data() {
			field := counterIn(c, series)
			if field.Name == "" || field.Name == "seq" && fields.Has(l, "seq") && c.Whole && sourceOf(c, said) == nil {
				continue
			}
			fields[c] = field
			if source := sourceOf(c, said); field.Name == "seq" && source != nil && !fields.Has(l, LatestHeard) {
				fields.Call(c, LatestHeard, "the client hands back the server's count")
				fields[source] = fields[c]
			} else if slices.ContainsFunc(l.Outer().Columns[:c.Index], func(other *model.Column) bool { return fields[other].Name == field.Name }) {
				delete(fields, c) // a template has each name once
			}
		}
	}
	return fields
}

// counterIn returns the meaning of a column that is a clock or counts up.
func counterIn(c *model.Column, series [][]int) Field {
	const day = 24 * 3600
	if !c.Numeric || model.AxisKey.MatchString(c.Key) {
		return Field{}
	}
	var total, rising, falling, unit int
	var gain, seconds float64
	eachStep(series, func(before, after int) {
		change := c.At(after) - c.At(before)
		total, gain, seconds = total+1, gain+change, seconds+c.Table.Rows[after].At.Sub(c.Table.Rows[before].At).Seconds()
		rising, falling, unit = rising+tally.One(change > 0), falling+tally.One(change < 0), unit+tally.One(change == 1)
	})
	now := float64(c.Table.Rows[0].At.Unix())
	ticks := slices.ContainsFunc([]float64{1, 1e3, 1e6, 1e7, 1e9}, func(rate float64) bool { return math.Abs(gain/seconds/rate-1) < 0.05 })
	switch {
	case gain == 0 && seconds > 2*float64(len(series)): // an id made from the time
	case math.Abs(c.Low/1000-now) < day:
		return Field{Name: "unix_ms", Why: "the time, in milliseconds since 1970"}
	case math.Abs(c.Low-now) < day:
		return Field{Name: "unix_s", Why: "the time, in seconds since 1970"}
	case numbersEvents(c, series):
		return Field{Name: "seq", Why: "it counts up, but for what is sent again"}
	case total < 4 || falling > total/50 || rising*10 < total*9:
	case unit > total/2 || c.Whole && total >= 20 && gain/float64(total) < 3:
		return Field{Name: "seq", Why: "it counts up"}
	case ticks:
		return Field{Name: "seq", Why: "a clock; bots count up in its place"}
	}
	return Field{}
}

// numbersEvents reports whether each new value of a column is one more than the last, where some come again with the same words.
func numbersEvents(c *model.Column, series [][]int) bool {
	if !c.Whole || c.Distinct < 8 {
		return false
	}
	again := false
	for _, rows := range series {
		highest := c.At(rows[0])
		for _, row := range rows[1:] {
			n := c.At(row)
			if n > highest+1 || n < highest-maxLag {
				return false
			}
			again, highest = again || n <= highest, max(highest, n)
		}
	}
	varying := tally.Filter(c.Table.Data(), func(o *model.Column) bool { return o != c && o.PerClient() == nil })
	return again && len(varying) > 0 && tally.All(varying, func(o *model.Column) bool { return !o.Numeric })
}

// rowsBefore returns the range of a table's rows that come before a message, at most some many.
func rowsBefore(t *model.Table, m *model.Message, limit int) (start, end int) {
	end = sort.Search(len(t.Rows), func(i int) bool { return t.Rows[i].Order > m.Order })
	return max(0, end-limit), end
}

// sourceOf returns the column of the server's that has just said nearly every value of a client's, or nil.
func sourceOf(c *model.Column, said []*model.Layout) *model.Column {
	const searched = 100
	if len(c.Values) < 20 {
		return nil
	}
	for _, l := range tally.First(said, maxLayouts) {
		for _, source := range tally.First(l.Outer().Data(), maxColumns) {
			if source.Whole && source.Distinct*2 > c.Distinct && tally.Share(tally.Sample(c.Table.Indexes(), 60), func(row int) bool {
				m := c.Table.Rows[row]
				for start, i := rowsBefore(source.Table, m, searched); i > start; i-- {
					if heard := source.Table.Rows[i-1]; heard.Client == m.Client && m.At.Sub(heard.At) < time.Second && source.Text(i-1) == c.Text(row) {
						return true
					}
				}
				return false
			}) > 0.8 && !isPassedOn(c, source) {
				return source
			}
		}
	}
	return nil
}

// isPassedOn reports whether a client's counter is its own, and the server's column only holds other clients' like it.
func isPassedOn(c, source *model.Column) bool {
	said := map[string]int{}
	for row, m := range slices.Backward(c.Table.Rows) {
		said[c.Text(row)] = m.Order
	}
	return tally.Share(source.Table.Indexes(), func(row int) bool {
		order, known := said[source.Text(row)]
		return known && order < source.Table.Rows[row].Order
	}) > 0.9
}

// findPorts names the columns in which clients say where they listen, and in which the server gives each its port.
func findPorts(in Input, sent, said []*model.Layout) Fields {
	fields := Fields{}
	holds := func(c *model.Column, value func(client int) string) bool {
		return tally.All(tally.Sample(c.Table.Indexes(), 50), func(row int) bool { return c.Text(row) == value(c.Table.Rows[row].Client) })
	}
	port := func(ports map[int]uint16) func(int) string {
		return func(client int) string {
			if ports[client] == 0 {
				return "none"
			}
			return strconv.Itoa(int(ports[client]))
		}
	}
	for _, l := range sent {
		for _, c := range l.Outer().Data() {
			if holds(c, port(in.OwnPorts)) {
				fields.Call(c, "own_port", "the server sends to this port")
			} else if holds(c, func(client int) string { return in.Clients[client].String() }) && !isGiven(c, said) {
				fields.Call(c, "own_address", "the client's own, which the server may send to")
			}
		}
	}
	asSigned := func(client int) string { return strconv.Itoa(int(int16(in.GivenPorts[client]))) }
	for _, l := range said {
		for _, c := range l.Outer().Data() {
			if len(in.GivenPorts) > 0 && (holds(c, port(in.GivenPorts)) || c.High < 0 && holds(c, asSigned)) {
				fields.Call(c, GivenPort, "the client goes on to this port of the server")
			}
		}
	}
	return fields
}

// isGiven reports whether the server told each client its value in a column, before the client sent it.
func isGiven(c *model.Column, said []*model.Layout) bool {
	return findGiver(&Variable{Values: c.PerClient(), Columns: []*model.Column{c}}, said, nil) != nil
}

// GivenPort is the field in which the server names a port for the client.
const GivenPort = "game_port"
