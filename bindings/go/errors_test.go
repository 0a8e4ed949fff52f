package torchc_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"torchc"
	"torchc/nn"
)

func TestAChainNeedsOneCheck(t *testing.T) {
	c := newContext(t)
	x := floats(c, 1, 2, 3)
	x.Sum(c).At(c, 0).Relu(c).Reshape(c, 7)
	x.Zero_(c)

	wrapped := fmt.Errorf("step: %w", c.TakeErr())
	var details *torchc.Error
	equal(t, errors.As(wrapped, &details) && details.Kind == torchc.ErrIndex, true)
	equal(t, []bool{errors.Is(wrapped, torchc.ErrIndex), errors.Is(wrapped, torchc.ErrValue)}, []bool{true, false})
	holds[float32](t, c, x, 1, 2, 3)
}

func TestAFailedResultCannotPassForNone(t *testing.T) {
	c := newContext(t)
	bias := floats(c, 1).Reshape(c, 2)
	failed(t, c, torchc.ErrRuntime, "shape")
	x := torchc.Ones(c, []int{2, 2})
	x.Linear(c, x, torchc.LinearOptions{Bias: bias})
	failed(t, c, torchc.ErrHandle, "bias")
}

func TestBadInput(t *testing.T) {
	cycle := []any{nil, nil}
	cycle[0], cycle[1] = cycle, cycle
	for _, test := range []struct {
		words string
		kind  torchc.ErrorKind
		call  func(c *torchc.Context, x torchc.Tensor)
	}{
		{"null handle", torchc.ErrHandle, func(c *torchc.Context, x torchc.Tensor) { x.Add(c, torchc.Tensor{}) }},
		{"released", torchc.ErrHandle, func(c *torchc.Context, x torchc.Tensor) { x.Free(); x.Free(); x.Neg(c) }},
		{"module", torchc.ErrHandle, func(c *torchc.Context, x torchc.Tensor) { torchc.Module(x).Eval(c) }},
		{"not string", torchc.ErrType, func(c *torchc.Context, x torchc.Tensor) { x.AddScalar(c, "1") }},
		{"not float64", torchc.ErrIndex, func(c *torchc.Context, x torchc.Tensor) { x.At(c, 0.5) }},
		{"not <nil>", torchc.ErrType, func(c *torchc.Context, x torchc.Tensor) { x.SetAt(c, nil, 0) }},
		{"dtype", torchc.ErrValue, func(c *torchc.Context, x torchc.Tensor) { x.ToDtype(c, 999) }},
		{"NUL", torchc.ErrValue, func(c *torchc.Context, x torchc.Tensor) { torchc.Load(c, "a\x00b") }},
		{"bytes", torchc.ErrValue, func(c *torchc.Context, x torchc.Tensor) { torchc.FromSlice(c, []int{1}, 2) }},
		{"chan", torchc.ErrType, func(c *torchc.Context, x torchc.Tensor) { torchc.ValueOf(c, make(chan int)) }},
		{"contains itself", torchc.ErrValue, func(c *torchc.Context, x torchc.Tensor) { torchc.ValueOf(c, cycle) }},
		{"nil", torchc.ErrValue, func(c *torchc.Context, x torchc.Tensor) { c.Scope(nil) }},
		{"at most one", torchc.ErrValue, func(c *torchc.Context, x torchc.Tensor) {
			x.Sum(c, torchc.SumOptions{}, torchc.SumOptions{})
		}},
		{"dimension 1", torchc.ErrValue, func(c *torchc.Context, x torchc.Tensor) {
			torchc.TensorFromValue(c, [][]int{{1, 2}, {3}, {4, 5, 6}})
		}},
		{"out of memory", torchc.ErrOutOfMemory, func(c *torchc.Context, x torchc.Tensor) {
			torchc.ToSlice[float32](c, x.Expand(c, []int{1 << 50}))
		}},
	} {
		t.Run(test.words, func(t *testing.T) {
			c := newContext(t)
			test.call(c, floats(c, 1))
			failed(t, c, test.kind, test.words)
		})
	}
}

func TestUnusableContexts(t *testing.T) {
	x := floats(newContext(t), 1)
	closed := torchc.NewContext()
	closed.Close()
	for _, c := range []*torchc.Context{nil, {}, closed} {
		x.Neg(c).Keep(c).Shape(c)
		equal(t, errors.Is(c.NoGrad(func() error { return nil }), torchc.ErrHandle), true)
	}
}

// Every method of every wrapper, with zero for each argument, must end without a panic.
func TestZeroArguments(t *testing.T) {
	c := newContext(t)
	calls := 0
	for _, receiver := range []any{torchc.Tensor{}, torchc.Value{}, torchc.Module{}, torchc.Optimizer{}} {
		for name, method := range reflect.ValueOf(receiver).Methods() {
			signature := method.Type()
			if signature.NumIn() == 0 || name.Name == "Keep" || name.Name == "Decode" {
				continue
			}
			arguments := []reflect.Value{reflect.ValueOf(c)}
			for i := 1; i < signature.NumIn(); i++ {
				arguments = append(arguments, reflect.Zero(signature.In(i)))
			}
			if signature.IsVariadic() {
				method.CallSlice(arguments)
			} else {
				method.Call(arguments)
			}
			if calls++; c.TakeErr() == nil {
				t.Errorf("%T.%s took the zero handle", receiver, name.Name)
			}
		}
	}
	equal(t, calls > 1500, true)
}

func TestModesComeBackAfterAnError(t *testing.T) {
	c := newContext(t)
	err := c.NoGrad(func() error {
		return c.InferenceMode(func() error { return nn.Linear(c, -1, 1).Eval(c) })
	})
	equal(t, err != nil && c.TakeErr() != nil, true)
	equal(t, []bool{c.IsGradEnabled(), c.IsInferenceMode()}, []bool{true, false})
}

func TestWarnings(t *testing.T) {
	c := newContext(t)
	floats(c, 1).Var(c)
	warnings := c.Warnings()
	equal(t, len(warnings) == 1 && strings.Contains(warnings[0], "degrees of freedom"), true)
	equal(t, len(c.Warnings()), 0)
}
