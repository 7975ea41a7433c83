package gen

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scrimwire/scrimwire/codec"
	"github.com/scrimwire/scrimwire/fixtures"
)

func TestTypeScriptTakesAScriptAndFindsItsMisspellings(t *testing.T) {
	t.Parallel()
	tsc, err := filepath.Abs("../../.ci/web/node_modules/.bin/tsc")
	require.NoError(t, err)
	if _, err := exec.LookPath(tsc); err != nil {
		t.Skip(`this test needs Node.js, and the packages that ".ci/run servers" installs`)
	}
	script, err := fixtures.BuiltIn(fixtures.Script, "lobby")
	require.NoError(t, err)
	script = append([]byte("// @ts-check\n/// <reference path=\"bot.d.ts\" />\n"), script...)
	d, err := codec.Load("testdata/lobby.yaml")
	require.NoError(t, err)
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "bot.d.ts"), func(w io.Writer) error { return TypeScript(w, d) })
	files := map[string]string{"lobby.js": string(script)}

	// Each of these is a module, so that their names do not meet.
	for i, c := range corpora(t, 0) {
		var text strings.Builder
		require.NoError(t, TypeScript(&text, c.dialect))
		files[fmt.Sprintf("dialect%d.d.ts", i)] = text.String() + "export {};"
	}
	var want []string
	for i, edit := range [][2]string{
		{`"LOGGED_IN"`, `"LOGED_IN"`}, {`send("READY")`, `send("START")`}, {"{ password:", "{ pasword:"}, {"end.score", "end.scor"},
		{"bot.leave", "bot.leaf"}, {`"patrol"`, `"patroll"`}, {`{ timeout: "60s"`, `{ timout: "60s"`}, {`"CREATE", {}`, `"CREATE", { code: 1 }`},
		{"bot.leave()", `(await bot.expect("ENTERED")).items[0].team === "Green"`},
	} {
		require.Contains(t, string(script), edit[0])
		want = append(want, fmt.Sprintf("wrong%d.js", i))
		files[want[i]] = strings.Replace(string(script), edit[0], edit[1], 1) + "export {};"
	}
	args := []string{"--noEmit", "--allowJs", "--strict", "--target", "es2022", "--lib", "es2022", "--skipDefaultLibCheck"}
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		args = append(args, name)
	}
	command := exec.CommandContext(t.Context(), tsc, args...)
	command.Dir = dir
	output, _ := command.CombinedOutput() // it fails, as it should
	assert.Equal(t, want, slices.Compact(regexp.MustCompile(`(?m)^[\w.]+`).FindAllString(string(output), -1)), "%s", output)
}
