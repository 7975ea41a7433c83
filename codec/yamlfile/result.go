package yamlfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

// MaxResultBytes bounds what a command printed with --json. It is not for users.
const MaxResultBytes = 16 << 20

// DecodeResult reads what a command printed with --json, however a shell saved it. It refuses a schema
// newer than the given one, and names the line of a mistake. It is not for users.
func DecodeResult(raw []byte, schema int, into any) error {
	text, err := Text(raw) // PowerShell's ">" writes UTF-16
	if err != nil {
		return err
	}
	var head struct{ Schema int }
	if json.Unmarshal(text, &head) == nil && head.Schema > schema {
		return fmt.Errorf("it has schema %d, from a newer version", head.Schema)
	}
	lineOf := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	err = json.Unmarshal(text, into)
	if wrong, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w; this should be what --json printed to stdout, and nothing else", lineOf(wrong.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %s can't be a JSON %s", lineOf(wrong.Offset), cmp.Or(wrong.Field, "a result"), wrong.Value)
	}
	return err
}

// LoadResult reads the file of a command's baseline, and has it parsed. It is not for users.
func LoadResult[T any](path, command string, parse func([]byte) (*T, error)) (*T, error) {
	file, err := Read(path, MaxResultBytes)
	if err != nil {
		return nil, fmt.Errorf("can't read the baseline: %w", err)
	}
	report, err := parse(file.Text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a result of %s --json: %w", path, command, err)
	}
	return report, nil
}
