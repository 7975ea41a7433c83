package format

import (
	"fmt"
	"strings"
)

// Fault is why a message did not decode.
type Fault struct {
	Cause Cause
	// Field is set where the cause concerns one field.
	Field *Field
	// Text is the field's text, or else the message's. For a binary message it is always the message.
	Text []byte
	// Hex marks a binary message. Near says that some template fitted its start, up to Offset.
	Hex, Near bool
	// Offset is where a binary message, or the syntax of a JSON one, broke.
	Offset int
}

// FitsDialect reports whether the message is one of the dialect's, though badly written.
// That is never sure of a binary one, since a byte of any traffic may pass for a tag.
func (f *Fault) FitsDialect() bool {
	return !f.Hex && (f.Field != nil || f.Cause == LooksShifted || f.Cause == LooksUTF16)
}

// Explain names the field and the cause, with wire text quoted and cut short.
// message and template are the name and the source of what came nearest.
func (f *Fault) Explain(message, template string) string {
	const shownBytes = 60
	shown := fmt.Sprintf("%q", f.Text[:min(len(f.Text), shownBytes)])
	if len(f.Text) > shownBytes {
		shown += "..."
	}
	explanation := explanations[f.Cause]
	if f.Cause == NotInEnum {
		explanation += " " + f.Field.Enum.list()
	}
	switch {
	case f.Hex:
		return f.explainBytes(message, template, explanation)
	case f.Cause == NotJSON:
		return fmt.Sprintf("%s %s at byte %d", shown, explanation, f.Offset)
	case f.Field == nil:
		return shown + " " + explanation
	case f.Cause == MissingField:
		return fmt.Sprintf("%s field %s %s", message, f.Field.Name, explanation)
	}
	return fmt.Sprintf("%s field %s: %s %s", message, f.Field.Name, shown, explanation)
}

func (f *Fault) explainBytes(message, template, explanation string) string {
	const shownTemplateBytes = 120
	if !f.Near {
		return f.hex() + " " + explanation
	}
	if len(template) > shownTemplateBytes {
		template = strings.ToValidUTF8(template[:shownTemplateBytes], "") + "..."
	}
	switch {
	case f.Field != nil:
		return fmt.Sprintf("%s field %s at byte %d %s: %s (nearest template: %q)", message, f.Field.Name, f.Offset, explanation, f.hex(), template)
	case f.Cause == NoMatch:
		return fmt.Sprintf("%s %s; it differs at byte %d from %s (nearest template: %q)", f.hex(), explanation, f.Offset, message, template)
	}
	return fmt.Sprintf("%s at byte %d %s: %s (nearest template: %q)", message, f.Offset, explanation, f.hex(), template)
}

// hex shows the bytes around the offset, which a "|" marks.
func (f *Fault) hex() string {
	const before, after = 24, 16
	at := min(f.Offset, len(f.Text))
	start, end := max(0, at-before), min(len(f.Text), at+after)
	shown := fmt.Sprintf("% x", f.Text[at:end])
	if f.Near {
		shown = fmt.Sprintf("% x | %s", f.Text[start:at], shown)
	}
	if start > 0 {
		shown = "... " + shown
	}
	if end < len(f.Text) {
		shown += " ..."
	}
	return strings.TrimSpace(shown)
}

func (e *Enum) list() string {
	const shownValues = 12
	var values []string
	for i, name := range e.Values[:min(len(e.Values), shownValues)] {
		values = append(values, fmt.Sprintf("%s (%s)", e.Wire[i], name))
	}
	if len(e.Values) > shownValues {
		values = append(values, "...")
	}
	return strings.Join(values, ", ")
}
