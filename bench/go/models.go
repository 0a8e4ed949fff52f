package main

import (
	"torchc"
	"torchc/model"
	"torchc/nn"
	"torchc/optim"
)

const batch = 64

func mlp(width int) func(*torchc.Context) torchc.Module {
	return func(c *torchc.Context) torchc.Module {
		return nn.Sequential(c, nn.Linear(c, 784, width), nn.ReLU(c), nn.Linear(c, width, width),
			nn.ReLU(c), nn.Linear(c, width, 10))
	}
}

func cnn(c *torchc.Context) torchc.Module {
	padded := nn.Conv2dOptions{Padding: []int{1}}
	return nn.Sequential(c,
		nn.Conv2d(c, 1, 32, []int{3}, padded), nn.ReLU(c), nn.MaxPool2d(c, []int{2}),
		nn.Conv2d(c, 32, 64, []int{3}, padded), nn.ReLU(c), nn.MaxPool2d(c, []int{2}),
		nn.Flatten(c), nn.Linear(c, 64*7*7, 10))
}

// A trainer takes Adam steps of a ten-way classifier.
type trainer struct {
	network        torchc.Module
	adam           torchc.Optimizer
	inputs, labels torchc.Tensor
}

func newTrainer(c *torchc.Context, network torchc.Module, shape ...int) trainer {
	adam := optim.Adam(c, network.Parameters(c), optim.AdamOptions{Lr: new(1e-7)})
	return trainer{network, adam, torchc.Randn(c, shape), torchc.Randint(c, 10, shape[:1])}
}

func (t trainer) step(c *torchc.Context, inputs, labels torchc.Tensor) torchc.Tensor {
	t.adam.ZeroGrad(c)
	loss := t.network.Forward(c, inputs).CrossEntropyLoss(c, labels)
	loss.Backward(c)
	t.adam.Step(c)
	return loss
}

func training(build func(*torchc.Context) torchc.Module, shape ...int) benchmark {
	return benchmark{"train", func(c *torchc.Context) prepared {
		t := newTrainer(c, build(c), shape...)
		return scoped(c, func() torchc.Tensor { return t.step(c, t.inputs, t.labels) })
	}}
}

func replayed(c *torchc.Context) prepared {
	t := newTrainer(c, mlp(128)(c), batch, 784)
	capture := torchc.NewCapture(c, func(c *torchc.Context, batch []torchc.Value) (any, error) {
		return t.step(c, batch[0].ToTensor(c), batch[1].ToTensor(c)), nil
	})
	return scoped(c, func() torchc.Tensor { return capture.Run(c, torchc.Tuple{t.inputs, t.labels}).ToTensor(c) })
}

func resnet(c *torchc.Context) prepared {
	images := torchc.Randn(c, []int{1, 3, 224, 224})
	network := model.Load(c, ".deps/models/resnet18.pt2")
	c.SetInferenceMode(true)
	return scoped(c, func() torchc.Tensor { return network.Forward(c, images) })
}
