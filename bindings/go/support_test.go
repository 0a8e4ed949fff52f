package torchc_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"torchc"
)

// newContext fails the test if it ends with an error in the context.
func newContext(t *testing.T) *torchc.Context {
	c := torchc.NewContext()
	t.Cleanup(func() {
		if err := c.Err(); err != nil {
			t.Error(err)
		}
		c.Close()
	})
	return c
}

func floats(c *torchc.Context, data ...float32) torchc.Tensor { return torchc.FromSlice(c, data) }

func leaf(c *torchc.Context, data ...float32) torchc.Tensor {
	return floats(c, data...).RequiresGrad_(c)
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func holds[T torchc.Element](t *testing.T, c *torchc.Context, tensor torchc.Tensor, want ...T) {
	t.Helper()
	got, err := torchc.ToSlice[T](c, tensor)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got, want)
}

// failed takes the context's error, which must be of that kind and have those words.
func failed(t *testing.T, c *torchc.Context, kind torchc.ErrorKind, words string) {
	t.Helper()
	if err := c.TakeErr(); !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %#v, want a %v with %q", err, kind, words)
	}
}
