package torchc_test

import (
	"errors"
	"io/fs"
	"math/big"
	"path/filepath"
	"strings"
	"testing"

	"torchc"
	"torchc/autograd"
	"torchc/data"
	"torchc/lrscheduler"
	"torchc/nn"
	"torchc/optim"
)

func identity(c *torchc.Context, arguments []torchc.Value) (any, error) {
	return arguments[1].ToTensor(c).Clone(c), nil
}

func TestCustomBackward(t *testing.T) {
	c := newContext(t)
	x := leaf(c, 1, 2)
	y := autograd.ApplyFunction(c, identity, func(c *torchc.Context, arguments []torchc.Value) (any, error) {
		return arguments[1].ToTensor(c).MulScalar(c, 7), nil
	}, torchc.Tuple{x}).ToTensor(c)
	holds[float32](t, c, autograd.Grad(c, []torchc.Tensor{y.Sum(c)}, []torchc.Tensor{x})[0], 7, 7)
}

func backwardThrough(c *torchc.Context, backward torchc.Func) error {
	autograd.ApplyFunction(c, identity, backward, torchc.Tuple{leaf(c, 1)}).ToTensor(c).Backward(c)
	return c.TakeErr()
}

func TestACallbackFailsItsCaller(t *testing.T) {
	c := newContext(t)
	err := backwardThrough(c, func(*torchc.Context, []torchc.Value) (any, error) { return nil, fs.ErrClosed })
	equal(t, errors.Is(err, fs.ErrClosed), true)

	err = backwardThrough(c, func(c *torchc.Context, _ []torchc.Value) (any, error) { return floats(c, 1).At(c, 5), nil })
	equal(t, errors.Is(err, torchc.ErrIndex), true)

	err = backwardThrough(c, func(*torchc.Context, []torchc.Value) (any, error) { panic("stop") })
	panicked, ok := errors.AsType[*torchc.PanicError](err)
	equal(t, ok && panicked.Value == "stop", true)
}

func TestCallbacksLeaveNoHandles(t *testing.T) {
	before := settledHandles()
	equal(t, torchc.Run(func(c *torchc.Context) error {
		return backwardThrough(c, func(_ *torchc.Context, arguments []torchc.Value) (any, error) { return arguments[1], nil })
	}), nil)
	equal(t, torchc.LiveHandles(), before)
}

func TestAModuleInGoTrainsOnASchedule(t *testing.T) {
	c := newContext(t)
	model := torchc.NewModule(c, torchc.ModuleNewOptions{Forward: torchc.ForwardFunc(
		func(c *torchc.Context, self torchc.Module, x torchc.Tensor) torchc.Tensor {
			return x.Mul(c, self.GetParameter(c, "scale"))
		})})
	model.RegisterParameter(c, "scale", leaf(c, 0))
	optimizer := optim.SGD(c, model.Parameters(c), optim.SGDOptions{Lr: new(1.0)})
	halve := func(c *torchc.Context, arguments []torchc.Value) (any, error) {
		return 1 / float64(int(1)<<arguments[0].ToInt(c)), nil
	}
	scheduler := lrscheduler.LambdaLR(c, optimizer, []torchc.Func{halve})
	loader := data.DataLoader(c, []torchc.Tensor{floats(c, 1, 2, 4)})
	for batch := range loader.Batches(c) {
		optimizer.ZeroGrad(c)
		model.Forward(c, batch[0]).Backward(c)
		optimizer.Step(c)
		scheduler.Step(c)
	}
	holds[float32](t, c, model.GetParameter(c, "scale"), -3)
}

func TestEachBatchHasItsOwnScope(t *testing.T) {
	c := newContext(t)
	loader := data.DataLoader(c, []torchc.Tensor{floats(c, 1, 2, 4)})
	var first torchc.Tensor
	for batch := range loader.Batches(c) {
		first = batch[0]
		break
	}
	first.Neg(c)
	failed(t, c, torchc.ErrHandle, "released")

	turns := 0
	for batch := range loader.Batches(c) {
		holds(t, c, batch[0], 1<<turns)
		if turns++; turns == 2 {
			batch[0].At(c, 5)
		}
	}
	failed(t, c, torchc.ErrIndex, "5")
	equal(t, turns, 2)
}

func TestAutocastEndsWithItsFunction(t *testing.T) {
	c := newContext(t)
	x := torchc.Ones(c, []int{2, 2})
	c.Autocast("cpu", torchc.Bfloat16, func() error {
		equal(t, x.Mm(c, x).Dtype(c), torchc.Bfloat16)
		x.At(c, 5)
		return nil
	})
	failed(t, c, torchc.ErrIndex, "5")
	equal(t, x.Mm(c, x).Dtype(c), torchc.Float32)
}

func TestNoneInPlaceOfADefault(t *testing.T) {
	c := newContext(t)
	equal(t, strings.Contains(nn.BatchNorm1d(c, 2).String(), "momentum=0.1"), true)
	equal(t, strings.Contains(nn.BatchNorm1d(c, 2, nn.BatchNorm1dOptions{MomentumNone: true}).String(), "momentum=None"), true)
}

func TestADictsEntries(t *testing.T) {
	c := newContext(t)
	var found []any
	for name, item := range nn.Linear(c, 2, 1).NamedParameters(c).Entries(c) {
		found = append(found, name, item.ToTensor(c).Shape(c))
	}
	equal(t, found, []any{"weight", []int{1, 2}, "bias", []int{1}})
	for name := range torchc.ValueOf(c, map[int]int{1: 2}).Entries(c) {
		t.Errorf("got the key %q", name)
	}
	failed(t, c, torchc.ErrType, "int")
}

func TestCheckpoint(t *testing.T) {
	c := newContext(t)
	path := filepath.Join(t.TempDir(), "checkpoint é.pt")
	model, copied := nn.Linear(c, 2, 1), nn.Linear(c, 2, 1)
	rest := torchc.Dict{
		{Key: "step", Value: 1 << 40},
		{Key: "state", Value: new(big.Int).Lsh(big.NewInt(-3), 100)},
		{Key: 3, Value: torchc.Tuple{nil, true, 0.1, "a\x00b", []byte{255}, []any{torchc.Int8}}},
	}
	torchc.Save(c, map[string]any{"model": model.StateDict(c), "rest": rest}, path)

	loaded := torchc.Load(c, path)
	copied.LoadStateDict(c, loaded.Get(c, "model"))
	equal(t, copied.GetParameter(c, "weight").Equal(c, model.GetParameter(c, "weight")), true)
	equal(t, loaded.Get(c, "rest").Decode(c), rest)
}
