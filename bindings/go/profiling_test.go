package torchc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"torchc"
)

func TestAProfileEndsWithItsFunction(t *testing.T) {
	c := newContext(t)
	x, profiler := floats(c, 1), torchc.NewProfiler(c)
	profiler.Record(c, func() error {
		return torchc.ProfilerRange(c, "my step", func() error { x.Exp(c).Reshape(c, 5); return nil })
	})
	failed(t, c, torchc.ErrRuntime, "shape")
	x.Sin(c)

	path := filepath.Join(t.TempDir(), "trace.json")
	profiler.ExportChromeTrace(c, path)
	trace, _ := os.ReadFile(path)
	for name, want := range map[string]bool{"my step": true, "aten::exp": true, "aten::sin": false} {
		equal(t, []any{name, strings.Contains(string(trace), name)}, []any{name, want})
	}
}
