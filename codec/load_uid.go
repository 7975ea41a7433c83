package codec

import (
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// numberEntries gives a server's list a uid that is each entry's place, if its message has "first_uid".
func (d *Dialect) numberEntries(f form) {
	if f.Message.FirstUID == nil || !slices.Contains(f.Message.Templates[FromServer], f.Template) {
		return
	}
	if !f.Repeats() || f.Field("uid") != nil {
		f.node.Failf(`%s: "first_uid" numbers the entries of a list, so the server's template needs a {repeat}, and no {uid}`, f.Message.Name)
		return
	}
	uid, err := d.declare("uid", "int")
	if err != nil {
		f.node.Failf("%s: %v", f.Message.Name, err)
		return
	}
	uid.Repeated = true
	f.Fields = append(f.Fields, &uid)
}

// loadOwnUID reads where the answer to a step has the client's own uid.
func loadOwnUID(node *yamlfile.Node, step *Step) {
	if !node.Exists() {
		return
	}
	answer, text := step.Expect.Template(FromServer), node.Text()
	switch uid, named := answer.Field("uid"), answer.Field(strings.Trim(text, "{}")); {
	case text == "last" && uid != nil && uid.Repeated:
		step.UIDLast = true
	case text == "last":
		node.Failf(`uid: "last" needs the step to expect a message with a {uid} in a {repeat}`)
	case named != nil && !named.Repeated && strings.HasPrefix(text, "{"):
		step.UIDField = named.Slot
	default:
		node.Failf(`uid: write "last", or a field such as "{you}" that the expected message has outside its {repeat}`)
	}
}
