package capture_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
)

// thing is a player, a bullet or a whole message: its values by role. A list is a []thing.
type thing map[string]any

// shape is a part of a message, which can be written and read as JSON or as binary.
type shape struct {
	// kind is a binary type, or: object, array, list, map, slots, inner (JSON in a string), pad, stale.
	kind string
	// key is its name in an object, and role is where a thing has its value. With no role, the value is fixed.
	key, role string
	fixed     any
	items     []shape
	// count is the type of a binary list's count, or "" if the list runs to the end. size is that of slots and padding.
	count string
	size  int
}

func field(key, role, kind string) shape { return shape{key: key, role: role, kind: kind} }

func group(kind, key string, items ...shape) shape { return shape{kind: kind, key: key, items: items} }

func (s shape) of(t thing) any {
	if s.role == "" {
		return s.fixed
	}
	return t[s.role]
}

func (s shape) entries(t thing) []thing {
	entries, _ := t[s.role].([]thing)
	return entries
}

// json writes a value. It returns "" for a member that the thing lacks.
func (s shape) json(t thing) string {
	var parts []string
	add := func(lead, text string) {
		if text != "" {
			parts = append(parts, lead+text)
		}
	}
	if _, placed := t["x"]; !placed && (s.key == "position" || s.key == "pos") {
		return "null"
	} else if !placed && (s.role == "x" || s.role == "y" || s.role == "height") {
		return ""
	}
	switch s.kind {
	case "object":
		for _, item := range s.items {
			add(strconv.Quote(item.key)+":", item.json(t))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case "array":
		for _, item := range s.items {
			add("", cmp.Or(item.json(t), "null"))
		}
	case "list":
		for _, entry := range s.entries(t) {
			add("", s.items[0].json(entry))
		}
	case "slots":
		parts = strings.Fields(strings.Repeat("null ", s.size))
		for _, entry := range s.entries(t) {
			parts[entry["slot"].(int)] = s.items[0].json(entry)
		}
	case "map":
		for _, entry := range s.entries(t) {
			add(strconv.Quote(spell(entry["id"]))+":", s.items[0].json(entry))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case "inner":
		return strconv.Quote(s.items[0].json(t))
	default:
		value, has := t[s.role]
		if text, isText := s.of(t).(string); isText {
			return strconv.Quote(text)
		} else if !has && s.role != "" {
			return ""
		} else if has && value == nil {
			return "null"
		}
		return spell(s.of(t))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func spell(value any) string {
	if number, is := value.(float64); is {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// fromJSON reads a value into a thing, as strictly as a server in a typed language does.
func (s shape) fromJSON(value any, into thing) bool {
	switch s.kind {
	case "object":
		members, ok := value.(map[string]any)
		for _, item := range s.items {
			member, has := members[item.key]
			ok = ok && (!has && item.role == "emote" || has && item.fromJSON(member, into))
		}
		return ok
	case "array":
		elements, ok := value.([]any)
		for i, item := range s.items {
			ok = ok && i < len(elements) && item.fromJSON(elements[i], into)
		}
		return ok
	case "list":
		elements, ok := value.([]any)
		entries := make([]thing, len(elements))
		for i := range entries {
			entries[i] = thing{}
			ok = ok && s.items[0].fromJSON(elements[i], entries[i])
		}
		into[s.role] = entries
		return ok
	case "inner":
		text, _ := value.(string)
		return json.Unmarshal([]byte(text), &value) == nil && s.items[0].fromJSON(value, into)
	}
	if s.role == "" {
		return value == s.fixed
	}
	into[s.role] = value
	switch number, isNumber := value.(float64); s.kind[0] {
	case 'u', 'i':
		return isNumber && number == math.Trunc(number)
	case 'f':
		return isNumber
	case 'b':
		return value == true || value == false
	}
	_, isText := value.(string)
	return isText || value == nil && s.role == "foe"
}

// sizes holds the binary types of a fixed size.
var sizes = map[string]int{"bool": 1, "u8": 1, "u16": 2, "i16": 2, "i32": 4, "f32": 4, "f64": 8, "i64": 8, "char16": 16, "char40": 40}

// packer writes and reads binary.
type packer struct {
	order  binary.ByteOrder
	random *rand.Rand
}

func (p packer) write(s shape, t thing) (out []byte) {
	number, _ := s.of(t).(float64)
	text, _ := s.of(t).(string)
	switch s.kind {
	case "object", "array":
		for _, item := range s.items {
			out = append(out, p.write(item, t)...)
		}
	case "list", "slots":
		if s.count != "" {
			out = p.write(shape{kind: s.count, fixed: float64(len(s.entries(t)))}, nil)
		}
		entries := s.entries(t)
		if s.kind == "slots" {
			entries = make([]thing, s.size)
			for i, entry := range s.entries(t) {
				if s.count == "" {
					i = entry["slot"].(int)
				}
				entries[i] = entry
			}
		}
		for _, entry := range entries {
			written := p.write(s.items[0], entry)
			if entry == nil {
				clear(written)
			}
			out = append(out, written...)
		}
	case "pad":
		return make([]byte, s.size)
	case "stale": // a piece of an address on the stack, which seldom changes
		out = []byte{0xd3, 0x7f, 0x9a, 0x55, 0xfc, 0x7f, 0xe1}[:s.size]
		if p.random.IntN(6) == 0 {
			out[0] = byte(p.random.Uint32())
		}
	case "bool":
		return pack(p.order, s.of(t) == true)
	case "f32":
		return pack(p.order, float32(number))
	case "f64":
		return pack(p.order, number)
	case "text8":
		return prefixed[uint8](p.order, text)
	case "text16":
		return prefixed[uint16](p.order, text)
	case "char16", "char40":
		return append([]byte(text), make([]byte, sizes[s.kind])...)[:sizes[s.kind]]
	default:
		out = pack(p.order, int64(number))
		if p.order == be {
			return out[8-sizes[s.kind]:]
		}
		return out[:sizes[s.kind]]
	}
	return out
}

// read takes a client's message, which has no lists, from the start of data.
func (p packer) read(s shape, data []byte, into thing) (rest []byte, ok bool) {
	size := sizes[s.kind] + s.size
	if len(data) < size {
		return nil, false
	}
	var value any
	switch s.kind {
	case "object", "array":
		ok = true
		for i := 0; ok && i < len(s.items); i++ {
			data, ok = p.read(s.items[i], data, into)
		}
		return data, ok
	case "pad", "stale":
		return data[size:], true
	case "text8", "text16":
		length := thing{}
		data, ok = p.read(field("", "n", "u"+s.kind[4:]), data, length)
		if !ok || int(length["n"].(float64)) > len(data) {
			return nil, false
		}
		size = int(length["n"].(float64))
		value = string(data[:size])
	case "char16", "char40":
		text, _, _ := bytes.Cut(data[:size], []byte{0})
		value = string(text)
	case "bool":
		value = data[0] != 0
	case "u8":
		value = float64(data[0])
	case "u16":
		value = float64(p.order.Uint16(data))
	case "i16":
		value = float64(int16(p.order.Uint16(data)))
	case "i32":
		value = float64(int32(p.order.Uint32(data)))
	case "i64":
		value = float64(int64(p.order.Uint64(data)))
	case "f32":
		value = float64(math.Float32frombits(p.order.Uint32(data)))
	case "f64":
		value = math.Float64frombits(p.order.Uint64(data))
	}
	if s.role != "" {
		into[s.role] = value
	}
	return data[size:], s.role != "" || value == s.fixed
}
