// Digits trains a convolutional network on handwritten digits: digits DATA WEIGHTS
package main

import (
	"fmt"
	"log"
	"os"

	"torchc"
	"torchc/data"
	"torchc/nn"
	"torchc/optim"
)

const epochs, batchSize = 20, 32

type dataset struct{ images, labels torchc.Tensor }

func (d dataset) rows(c *torchc.Context, rows torchc.Tensor) dataset {
	return dataset{d.images.At(c, rows), d.labels.At(c, rows)}
}

// load holds out every fifth image.
func load(c *torchc.Context, path string) (training, test dataset) {
	file := torchc.Load(c, path)
	pixels := file.Get(c, "images").ToTensor(c)
	all := dataset{pixels.Unsqueeze(c, 1).DivScalar(c, 16), file.Get(c, "labels").ToTensor(c)}
	remainders := torchc.Arange(c, all.labels.Numel(c)).RemainderScalar(c, 5)
	return all.rows(c, remainders.NeScalar(c, 0)), all.rows(c, remainders.EqScalar(c, 0))
}

func network(c *torchc.Context) torchc.Module {
	padded := nn.Conv2dOptions{Padding: []int{1}}
	return nn.Sequential(c,
		nn.Conv2d(c, 1, 16, []int{3}, padded), nn.ReLU(c),
		nn.Conv2d(c, 16, 32, []int{3}, padded), nn.ReLU(c),
		nn.MaxPool2d(c, []int{2}), nn.Flatten(c), nn.Linear(c, 512, 10))
}

// trainEpoch returns the mean of the batches' losses.
func trainEpoch(c *torchc.Context, model torchc.Module, optimizer torchc.Optimizer, loader torchc.DataLoader) (float64, error) {
	total, batches := 0.0, loader.Length(c)
	loader.BeginEpoch(c)
	for range batches {
		c.Scope(func() error {
			images, labels := loader.NextPair(c)
			loss := model.Forward(c, images).CrossEntropyLoss(c, labels)
			optimizer.ZeroGrad(c)
			loss.Backward(c)
			optimizer.Step(c)
			number, err := torchc.Item[float64](c, loss)
			total += number
			return err
		})
	}
	return total / float64(batches), c.Err()
}

func accuracy(c *torchc.Context, model torchc.Module, test dataset) (float64, error) {
	model.Eval(c)
	c.SetInferenceMode(true)
	guesses := model.Forward(c, test.images).Argmax(c, torchc.ArgmaxOptions{Dim: new(1)})
	return torchc.Item[float64](c, guesses.Eq(c, test.labels).Mean(c, torchc.MeanOptions{Dtype: torchc.Float64}))
}

func run(c *torchc.Context, path, weights string) error {
	torchc.ManualSeed(c, 0)
	training, test := load(c, path)
	model := network(c)
	optimizer := optim.Adam(c, model.Parameters(c), optim.AdamOptions{Lr: new(3e-3)})
	loader := data.DataLoader(c, []torchc.Tensor{training.images, training.labels},
		data.DataLoaderOptions{BatchSize: new(batchSize), Shuffle: true, DropLast: true, NumReplicas: new(1)})
	for epoch := 1; epoch <= epochs; epoch++ {
		loss, err := trainEpoch(c, model, optimizer, loader)
		if err != nil {
			return err
		}
		fmt.Printf("epoch %2d: loss %.6f\n", epoch, loss)
	}
	if err := torchc.Save(c, model.StateDict(c), weights, torchc.SaveOptions{Format: new("safetensors")}); err != nil {
		return err
	}
	fmt.Println("saved", weights)
	right, err := accuracy(c, model, test)
	if err == nil {
		fmt.Printf("test accuracy: %.4f\n", right)
	}
	return err
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: digits DATA.safetensors WEIGHTS.safetensors")
	}
	if err := run(torchc.NewContext(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal("digits: ", err)
	}
}
