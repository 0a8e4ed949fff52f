package torchc_test

import (
	"testing"

	"torchc"
	"torchc/nn"
	"torchc/optim"
)

// trainer returns a training step of its own copy of the model.
func trainer(c *torchc.Context, model torchc.Module) func(c *torchc.Context, x, y torchc.Tensor) torchc.Tensor {
	model = model.DeepCopy(c)
	adam := optim.Adam(c, model.Parameters(c))
	return func(c *torchc.Context, x, y torchc.Tensor) torchc.Tensor {
		adam.ZeroGrad(c)
		loss := model.Forward(c, x).MseLoss(c, y)
		loss.Backward(c)
		adam.Step(c)
		return loss
	}
}

func TestAReplayedStepTrainsAsTheFunctionDoes(t *testing.T) {
	c := newContext(t)
	model := nn.Sequential(c, nn.Linear(c, 3, 8), nn.Tanh(c), nn.Linear(c, 8, 1))
	eager, step, calls := trainer(c, model), trainer(c, model), 0
	capture := torchc.NewCapture(c, func(c *torchc.Context, batch []torchc.Value) (any, error) {
		calls++
		return step(c, batch[0].ToTensor(c), batch[1].ToTensor(c)), nil
	})
	// The last batch has another shape, and so is recorded again.
	for _, rows := range []int{4, 4, 4, 4, 4, 4, 2} {
		x, y := torchc.Randn(c, []int{rows, 3}), torchc.Randn(c, []int{rows, 1})
		loss := capture.Run(c, torchc.Tuple{x, y}).ToTensor(c)
		equal(t, loss.Allclose(c, eager(c, x, y), torchc.AllcloseOptions{Atol: new(1e-5)}), true)
		torchc.Collect()
	}
	replays := capture.Stats(c).Get(c, "replays").ToInt(c)
	if replays < 3 || calls+replays != 7 {
		t.Errorf("%d calls and %d replays", calls, replays)
	}
}

func TestAStepThatReadsAValueIsRefused(t *testing.T) {
	c := newContext(t)
	torchc.NewCapture(c, func(c *torchc.Context, arguments []torchc.Value) (any, error) {
		return torchc.Item[float64](c, arguments[0].ToTensor(c))
	}).Run(c, torchc.Tuple{floats(c, 1)})
	failed(t, c, torchc.ErrRuntime, "reading a tensor on the host")
}
