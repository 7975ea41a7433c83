package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lowerLayers matches the import of a kind of channel, and a name for what only a format or a channel should know.
var lowerLayers = regexp.MustCompile(`(?i)codec/channel/(enet|framed|link|plain|socketio|websocket)|delimiter|separator|utf16|shifted|^"link"$|^(is|try|find)?enet`)

func TestNothingAboveTheFormatKnowsADelimiterOrAKindOfChannel(t *testing.T) {
	exempt := map[string]bool{
		"../../capture/internal/learn": true, // it writes dialects
		"../../loadgen/internal/data":  true, // it reads CSV files
	}
	files := 0
	check := func(path string, _ fs.DirEntry, err error) error {
		if exempt[filepath.ToSlash(path)] {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		files++
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			word := ""
			if name, ok := node.(*ast.Ident); ok {
				word = name.Name
			} else if literal, ok := node.(*ast.BasicLit); ok && !strings.Contains(literal.Value, " ") { // a sentence is for users
				word = literal.Value
			}
			assert.False(t, lowerLayers.MatchString(word), "%s has %s; ask the format or the channel instead", path, word)
			return true
		})
		return nil
	}
	for _, folder := range []string{"capture", "loadgen", "sim", "codec/proto"} {
		require.NoError(t, filepath.WalkDir("../../"+folder, check))
	}
	assert.Greater(t, files, 100)
}
