// Digits trains a convolutional network on handwritten digits: digits DATA WEIGHTS [EPOCHS]
//
// On two processes: torchrun --no-python --nproc-per-node=2 digits DATA WEIGHTS
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"

	"torchc"
	"torchc/data"
	"torchc/distributed"
	"torchc/nn"
	"torchc/optim"
)

const batchSize = 32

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
	total := 0.0
	for batch := range loader.Batches(c) {
		loss := model.Forward(c, batch[0]).CrossEntropyLoss(c, batch[1])
		optimizer.ZeroGrad(c)
		loss.Backward(c)
		optimizer.Step(c)
		number, _ := torchc.Item[float64](c, loss)
		total += number
	}
	return total / float64(loader.Length(c)), c.Err()
}

func accuracy(c *torchc.Context, model torchc.Module, test dataset) (float64, error) {
	model.Eval(c)
	c.SetInferenceMode(true)
	guesses := model.Forward(c, test.images).Argmax(c, torchc.ArgmaxOptions{Dim: new(1)})
	return torchc.Item[float64](c, guesses.Eq(c, test.labels).Mean(c, torchc.MeanOptions{Dtype: torchc.Float64}))
}

func run(c *torchc.Context, path, weights string, epochs int) error {
	torchc.ManualSeed(c, 0)
	training, test := load(c, path)
	model := network(c)
	optimizer := optim.Adam(c, model.Parameters(c), optim.AdamOptions{Lr: new(3e-3)})

	// Under torchrun, each process takes a share of every batch, and backward averages them.
	trained, rank, processes := model, 0, 1
	if os.Getenv("WORLD_SIZE") != "" {
		group := torchc.ProcessGroupFromEnvironment(c)
		if err := c.Err(); err != nil {
			return err
		}
		rank, processes = group.Rank(c), group.WorldSize(c)
		trained = distributed.DistributedDataParallel(c, model, group)
	}
	loader := data.DataLoader(c, []torchc.Tensor{training.images, training.labels}, data.DataLoaderOptions{
		BatchSize: new(batchSize / processes), Shuffle: true, DropLast: true, NumReplicas: &processes, Rank: rank,
	})
	for epoch := 1; epoch <= epochs; epoch++ {
		loss, err := trainEpoch(c, trained, optimizer, loader)
		if err != nil {
			return err
		}
		if rank == 0 {
			fmt.Printf("epoch %2d: loss %.6f\n", epoch, loss)
		}
	}
	if rank != 0 {
		return nil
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
	words := append(os.Args, "20")
	if len(words) != 4 && len(words) != 5 {
		log.Fatal("usage: digits DATA.safetensors WEIGHTS.safetensors [EPOCHS]")
	}
	epochs, err := strconv.Atoi(words[3])
	if err == nil {
		err = run(torchc.NewContext(), words[1], words[2], epochs)
	}
	if err != nil {
		log.Fatal("digits: ", err)
	}
}
