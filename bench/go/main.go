// The Go peer of bench/run.py, which describes the protocol.
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"torchc"
)

type benchmark struct {
	kind  string
	setUp func(c *torchc.Context) prepared
}

type prepared struct {
	run   func(count int)
	check float64 // every peer must agree on it
}

func repeated(step func(), check float64) prepared {
	return prepared{func(count int) {
		for range count {
			step()
		}
	}, check}
}

func meanMagnitude(c *torchc.Context, t torchc.Tensor) float64 {
	number, _ := torchc.Item[float64](c, t.Abs(c).Mean(c))
	return number
}

// scoped runs each step in a scope. The first result's mean magnitude is the check.
func scoped(c *torchc.Context, step func() torchc.Tensor) prepared {
	return repeated(func() { c.Scope(func() error { step(); return nil }) }, meanMagnitude(c, step()))
}

var benchmarks = map[string]benchmark{
	"add-4":            {"micro", add},
	"add-4-scoped":     {"micro", addInScopes},
	"item":             {"micro", item},
	"shape":            {"micro", shape},
	"index-slice":      {"micro", index},
	"chunk-8":          {"micro", chunk},
	"module-call":      {"micro", call},
	"host-forward":     {"micro", hostForward},
	"loader-epoch":     {"micro", epoch},
	"checkpoint-bytes": {"micro", checkpoint},
	"from-slice-1e6":   {"micro", fromSlice},
	"to-slice-1e6":     {"micro", toSlice},

	"mlp-small":          training(mlp(128), batch, 784),
	"mlp-large":          training(mlp(1024), batch, 784),
	"cnn":                training(cnn, batch, 1, 28, 28),
	"mlp-small-replayed": {"train", replayed},
	"resnet18-infer-1":   {"infer", resnet},
}

func serve(c *torchc.Context, chosen benchmark) error {
	torchc.ManualSeed(c, 0)
	steps := chosen.setUp(c)
	fmt.Println(steps.check)
	for count := 0; c.Err() == nil; {
		if _, err := fmt.Scan(&count); err != nil {
			break
		}
		start := time.Now()
		steps.run(count)
		// A failed context does nothing, very quickly.
		if elapsed := time.Since(start); c.Err() == nil {
			fmt.Println(elapsed.Seconds())
		}
	}
	return c.Err()
}

func main() {
	if len(os.Args) < 2 {
		for name, listed := range benchmarks {
			fmt.Println(name, listed.kind)
		}
	} else if err := torchc.Run(func(c *torchc.Context) error { return serve(c, benchmarks[os.Args[1]]) }); err != nil {
		log.Fatal(err)
	}
}
