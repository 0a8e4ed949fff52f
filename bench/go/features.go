package main

import (
	"slices"

	"torchc"
	"torchc/data"
	"torchc/nn"
)

const long = 1_000_000

func randn(c *torchc.Context, shape ...int) torchc.Tensor { return torchc.Randn(c, shape) }

func add(c *torchc.Context) prepared {
	a, b := randn(c, 4), randn(c, 4)
	return repeated(func() { a.Add(c, b).Free() }, meanMagnitude(c, a.Add(c, b)))
}

func addInScopes(c *torchc.Context) prepared {
	a, b := randn(c, 4), randn(c, 4)
	return prepared{func(count int) {
		for ; count > 0; count -= 100 {
			c.Scope(func() error {
				for range min(count, 100) {
					a.Add(c, b)
				}
				return nil
			})
		}
	}, meanMagnitude(c, a.Add(c, b))}
}

func item(c *torchc.Context) prepared {
	x := randn(c, 1)
	number, _ := torchc.Item[float64](c, x)
	return repeated(func() { torchc.Item[float64](c, x) }, number)
}

func shape(c *torchc.Context) prepared {
	x := randn(c, 2, 3, 4, 5)
	return repeated(func() { x.Shape(c) }, float64(x.Shape(c)[3]))
}

func index(c *torchc.Context) prepared {
	x := randn(c, 4, 4)
	return repeated(func() { x.At(c, 1, torchc.Span(1, 3)).Free() }, meanMagnitude(c, x.At(c, 1, torchc.Span(1, 3))))
}

func chunk(c *torchc.Context) prepared {
	x := randn(c, 64)
	return scoped(c, func() torchc.Tensor { return x.Chunk(c, 8)[7] })
}

func call(c *torchc.Context) prepared {
	x, layer := randn(c, 1, 4), nn.Linear(c, 4, 4)
	return scoped(c, func() torchc.Tensor { return layer.Call(c, torchc.Tuple{x}).ToTensor(c) })
}

func hostForward(c *torchc.Context) prepared {
	negate := func(c *torchc.Context, _ torchc.Module, input torchc.Tensor) torchc.Tensor { return input.Neg(c) }
	x, layer := randn(c, 4), torchc.NewModule(c, torchc.ModuleNewOptions{Forward: torchc.ForwardFunc(negate)})
	return scoped(c, func() torchc.Tensor { return layer.Forward(c, x) })
}

func epoch(c *torchc.Context) prepared {
	loader := data.DataLoader(c, []torchc.Tensor{randn(c, 1024, 784), randn(c, 1024)},
		data.DataLoaderOptions{BatchSize: new(batch), Shuffle: true})
	count := func() (batches float64) {
		for range loader.Batches(c) {
			batches++
		}
		return batches
	}
	return repeated(func() { count() }, count())
}

func checkpoint(c *torchc.Context) prepared {
	network := mlp(128)(c)
	return scoped(c, func() torchc.Tensor {
		network.LoadStateDict(c, torchc.LoadBytes(c, torchc.SaveBytes(c, network.StateDict(c))))
		return network.GetParameter(c, "0.bias")
	})
}

func fromSlice(c *torchc.Context) prepared {
	numbers := slices.Repeat([]float32{2}, long)
	return scoped(c, func() torchc.Tensor { return torchc.FromSlice(c, numbers) })
}

func toSlice(c *torchc.Context) prepared {
	x := randn(c, long)
	last, _ := torchc.Item[float64](c, x.At(c, -1))
	// C's malloc returns the same block each time.
	numbers := make([]float32, long)
	return repeated(func() { torchc.CopyTo(c, x, numbers) }, last)
}
