//go:build !race && !goexperiment.cgocheck2

package torchc_test

import (
	"testing"

	"torchc"
)

func TestOperatorsInAScopeDoNotAllocate(t *testing.T) {
	c := newContext(t)
	x := floats(c, 1, 2, 3, 4)
	factor := 0.5
	equal(t, testing.AllocsPerRun(100, func() {
		factor++
		c.Scope(func() error {
			y := x.Add(c, x).Add(c, x, torchc.AddOptions{Alpha: factor}).Reshape(c, 2, 2)
			torchc.Cat(c, []torchc.Tensor{y, y}).Topk(c, 1, torchc.TopkOptions{Dim: new(0)})
			y.At(c, 1, torchc.From(1)).Numel(c)
			_, err := torchc.Item[complex128](c, y.Sum(c))
			return err
		})
	}), 0.0)
}
