package main

import (
	"torchc"
	"torchc/model"
	"torchc/nn"
	"torchc/optim"
)

const batch = 64

var benchmarks = map[string]benchmark{
	"add-4":     {"micro", add},
	"mlp-small": training(mlp(128), batch, 784),
	"mlp-large": training(mlp(1024), batch, 784),
	"cnn":       training(cnn, batch, 1, 28, 28),

	"resnet18-infer-1": {"infer", resnet},
}

func meanMagnitude(c *torchc.Context, t torchc.Tensor) float64 {
	number, _ := torchc.Item[float64](c, t.Abs(c).Mean(c))
	return number
}

func scoped(c *torchc.Context, step func() torchc.Tensor) (func(), float64) {
	return func() { c.Scope(func() error { step(); return nil }) }, meanMagnitude(c, step())
}

func add(c *torchc.Context) (func(), float64) {
	a, b := torchc.Randn(c, []int{4}), torchc.Randn(c, []int{4})
	return func() { a.Add(c, b).Free() }, meanMagnitude(c, a.Add(c, b))
}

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

// training is one Adam step of a ten-way classifier.
func training(build func(*torchc.Context) torchc.Module, shape ...int) benchmark {
	return benchmark{"train", func(c *torchc.Context) (func(), float64) {
		network := build(c)
		inputs, labels := torchc.Randn(c, shape), torchc.Randint(c, 10, shape[:1])
		adam := optim.Adam(c, network.Parameters(c), optim.AdamOptions{Lr: new(1e-7)})
		return scoped(c, func() torchc.Tensor {
			adam.ZeroGrad(c)
			loss := network.Forward(c, inputs).CrossEntropyLoss(c, labels)
			loss.Backward(c)
			adam.Step(c)
			return loss
		})
	}}
}

func resnet(c *torchc.Context) (func(), float64) {
	images := torchc.Randn(c, []int{1, 3, 224, 224})
	network := model.Load(c, ".deps/models/resnet18.pt2")
	c.SetInferenceMode(true)
	return scoped(c, func() torchc.Tensor { return network.Forward(c, images) })
}
