package codec

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scrimwire/scrimwire/codec/format"
	"github.com/scrimwire/scrimwire/codec/yamlfile"
	"github.com/scrimwire/scrimwire/fixtures"
)

// The limits of a dialect.
const (
	maxMessages      = 1024
	maxForms         = 32 // templates of one message in one direction
	maxTemplateBytes = 4096
	maxEnumValues    = 4096
	maxDecimals      = 9 // of a written number
	maxSteps         = 64
)

// Load compiles the built-in dialect of that name, or else the file at that path.
func Load(nameOrPath string) (*Dialect, error) {
	file, err := yamlfile.Open(fixtures.Dialect, nameOrPath)
	if err != nil {
		return nil, err
	}
	return Parse(file)
}

// Parse compiles a dialect file. A mistake in it is a [*yamlfile.Error].
func Parse(file yamlfile.File) (*Dialect, error) {
	root, err := file.Parse()
	if err != nil {
		return nil, err
	}
	root.Version(1)
	keys := []string{"version", "name", "port", "reply_port", "client_port", "axes", "scale", "bounds", "start", "precision", "format"}
	for _, kind := range FormatKinds {
		keys = append(keys, kind.Keys...)
	}
	root.Keys(append(keys, "enums", "messages", "values", "join", "periodic", "replies", "fire_rate", "keys", "signing", "transport")...)
	d := &Dialect{Source: file, Fields: []string{NoSlot: ""}, slots: map[string]Slot{}}
	kinds := d.nameConnections(root.Get("transport"))
	d.loadFormats(root, kinds[0].Format)
	d.loadSettings(root)
	d.loadEnums(root.Get("enums"))
	forms := d.loadMessages(root.Need("messages"))
	if err := root.Err(); err != nil {
		return nil, err
	}
	d.checkFormatKeys(root)
	d.loadConnections(root, kinds)
	d.checkCarried(forms)
	d.askForConnectEvent()
	d.loadValues(root.Get("values"))
	d.loadSigning(root.Get("signing"), root.Get("messages"))
	d.loadJoin(root.Get("join"))
	d.checkBare(forms)
	d.loadPeriodic(root.Get("periodic"))
	d.loadReplies(root.Get("replies"))
	d.FireRate = ReadFireRate(root.Get("fire_rate"))
	d.loadKeys(root.Get("keys"))
	if err := root.Err(); err != nil {
		return nil, err
	}
	d.setFloatGrids()
	if d.Precision == 0 {
		d.Precision = d.writtenPrecision()
	}
	return d, nil
}

func (d *Dialect) loadSettings(root *yamlfile.Node) {
	base := filepath.Base(d.Source.Name)
	d.Name = cmp.Or(root.Get("name").Text(), strings.TrimSuffix(base, filepath.Ext(base)))
	d.loadPorts(root)
	d.Axes = choose(root.Get("axes"), Unity, Unreal, Plane)
	d.Precision = positive(root, "precision")
	d.loadBounds(root.Get("bounds"))
	d.loadStart(root.Get("start"))
	d.Scale = cmp.Or(positive(root, "scale"), d.usualScale())
}

func choose[T ~string](node *yamlfile.Node, options ...T) T {
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = string(option)
	}
	return options[node.Choice(names...)]
}

// positive returns a setting that must be above zero, or 0 if it is absent.
func positive(root *yamlfile.Node, key string) float64 {
	node := root.Get(key)
	value := node.Float()
	if node.Exists() && (value < 1e-9 || value > 1e9) {
		node.Failf("%s: %s is not above 0 and at most 1e9", key, node.Text())
	}
	return value
}

// usualScale is centimetres for Unreal and metres otherwise, except that a 2D
// world of hundreds of units is in pixels, and is taken to be 40 m across.
func (d *Dialect) usualScale() float64 {
	if d.Axes == Unreal {
		return 100
	}
	if b := d.Bounds; d.Axes == Plane && b != nil {
		if side := max(b[1][0]-b[0][0], b[1][1]-b[0][1]); side > 200 {
			return side / 40
		}
	}
	return 1
}

// groundAxes returns the places of the two that are not the height, among x, y and z.
func (d *Dialect) groundAxes() []int {
	if d.Axes == Unity {
		return []int{0, 2}
	}
	return []int{0, 1}
}

// point reads x, y and z, or the two of them that lie on the ground.
func (d *Dialect) point(node *yamlfile.Node) (point [3]float64, valid bool) {
	numbers, axes := node.Items(), d.groundAxes()
	if len(numbers) == 3 {
		axes = []int{0, 1, 2}
	}
	if len(numbers) != len(axes) {
		return point, false
	}
	for i, number := range numbers {
		point[axes[i]] = number.Float()
	}
	return point, true
}

func (d *Dialect) loadStart(node *yamlfile.Node) {
	if !node.Exists() {
		return
	}
	point, valid := d.point(node)
	if !valid {
		node.Failf("start: expected a point, as in [320, 240]")
		return
	}
	d.Start = &point
}

func (d *Dialect) loadBounds(node *yamlfile.Node) {
	if !node.Exists() {
		return
	}
	const shape = "bounds: expected two corners, as in [[0, 0], [640, 480]]"
	corners := node.Items()
	if len(corners) != 2 {
		node.Failf(shape)
		return
	}
	ground := d.groundAxes()
	var b [2][3]float64
	for i, corner := range corners {
		point, valid := d.point(corner)
		if !valid || len(corner.Items()) != len(corners[0].Items()) {
			corner.Failf(shape)
			return
		}
		b[i] = point
	}
	for axis := range 3 {
		b[0][axis], b[1][axis] = min(b[0][axis], b[1][axis]), max(b[0][axis], b[1][axis])
	}
	if b[0][ground[0]] == b[1][ground[0]] && b[0][ground[1]] == b[1][ground[1]] {
		node.Failf("bounds: the corners are the same point on the ground, which leaves no room to move")
	}
	d.Bounds = &b
}

// loadEnums reads lists, which count from 0, and mappings of names to wire text.
func (d *Dialect) loadEnums(node *yamlfile.Node) {
	for _, entry := range node.Entries() {
		enum := &Enum{Name: entry.Key.Text()}
		if _, taken := typeNames[strings.ToLower(enum.Name)]; taken {
			entry.Key.Failf("enum %q has the name of a built-in type", enum.Name)
		}
		add := func(name *yamlfile.Node, wire string) {
			switch {
			case len(enum.Values) == maxEnumValues:
				name.Failf("enum %s has more than %d values", enum.Name, maxEnumValues)
			case name.Text() == "" || wire == "":
				name.Failf("enum %s has an empty value", enum.Name)
			case slices.Contains(enum.Values, name.Text()) || slices.Contains(enum.Wire, wire):
				name.Failf("enum %s: %s repeats an earlier value", enum.Name, name.Text())
			default:
				enum.Values, enum.Wire = append(enum.Values, name.Text()), append(enum.Wire, wire)
			}
		}
		if entry.Value.IsMap() {
			for _, value := range entry.Value.Entries() {
				add(value.Key, value.Value.Text())
			}
		} else {
			for i, value := range entry.Value.Items() {
				add(value, strconv.Itoa(i))
			}
		}
		if len(enum.Values) == 0 {
			entry.Key.Failf("enum %s has no values", enum.Name)
		}
		d.Enums = append(d.Enums, enum)
	}
}

func (d *Dialect) loadValues(node *yamlfile.Node) {
	d.Values = map[string]string{}
	names := d.Fields[NoSlot+1:]
	given, checked := map[Slot]*yamlfile.Node{}, false
	for _, entry := range node.Entries() {
		if len(names) == 0 {
			entry.Key.Failf("values: no template has a field")
		}
		name := entry.Key.Text()
		if node.Err() == nil && d.Slot(name) == NoSlot {
			if !checked {
				node.Keys(names...)
				checked = true
			}
			name = names[entry.Key.Choice(names...)]
		}
		d.Values[name], given[d.Slot(name)] = entry.Value.Text(), entry.Value
	}
	for t := range d.templates() {
		for _, field := range t.shape.Fields {
			if value := given[field.Slot]; value != nil && node.Err() == nil {
				field.Default = []byte(value.Text())
				checkValue(value, t, field)
			}
		}
	}
}

// checkValue refuses a value that a field can't hold.
func checkValue(node *yamlfile.Node, t *Template, field *Field) {
	fault := format.Fault{Field: field, Text: []byte(node.Text())}
	if _, cause := field.Parse(fault.Text); cause != 0 {
		fault.Cause = cause
		node.Failf("values: %s", fault.Explain(t.Message.Name, t.Source))
	}
}
