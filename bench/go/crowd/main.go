// Crowd measures the peak memory and the threads of many goroutines that call one model, in each
// way of doing so. Every way runs in a process of its own.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"time"

	"torchc"
	"torchc/model"
	"torchc/nn"
)

var (
	goroutines = flag.Int("goroutines", 500, "how many call at once")
	requests   = flag.Int("requests", 2, "how many each makes")
	modelFile  = flag.String("model", "", "an exported image model, in place of a small CNN")
	way        = flag.String("way", "", "only this way")
)

type job = func(c *torchc.Context) error

func ways() map[string]func(job) error {
	pool := sync.OnceValue(func() *torchc.Pool { return torchc.NewPool(2) })
	return map[string]func(job) error{
		"pool":     func(f job) error { return pool().Run(context.Background(), f) },
		"scoped":   torchc.Run,
		"unscoped": func(f job) error { return f(torchc.NewContext()) },
	}
}

func network(c *torchc.Context) torchc.Module {
	if *modelFile != "" {
		return model.Load(c, *modelFile)
	}
	halving := nn.Conv2dOptions{Stride: []int{2}}
	return nn.Sequential(c,
		nn.Conv2d(c, 3, 32, []int{5}, halving), nn.ReLU(c),
		nn.Conv2d(c, 32, 64, []int{3}, halving), nn.ReLU(c),
		nn.Conv2d(c, 64, 128, []int{3}, halving), nn.ReLU(c))
}

func status(field string) int {
	text, err := os.ReadFile("/proc/self/status")
	if err != nil {
		log.Fatal(err)
	}
	number, _ := strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(text)[1]))
	return number
}

func measure(run func(job) error) {
	shared := network(torchc.NewContext())
	request := func(c *torchc.Context) error {
		c.SetInferenceMode(true)
		_, err := torchc.Item[float64](c, shared.Forward(c, torchc.Randn(c, []int{1, 3, 224, 224})).Sum(c))
		return err
	}
	start := time.Now()
	var all sync.WaitGroup
	for range *goroutines {
		all.Go(func() {
			for range *requests {
				if err := run(request); err != nil {
					log.Fatal(err)
				}
			}
		})
	}
	all.Wait()
	rate := float64(*goroutines**requests) / time.Since(start).Seconds()
	// Neither Go nor OpenMP ends a thread meanwhile, so the last count is the peak.
	fmt.Printf("%-8s %5d MB %5d threads %6.0f requests/s\n", *way, status("VmHWM")>>10, status("Threads"), rate)
}

func main() {
	flag.Parse()
	if run, ok := ways()[*way]; ok {
		measure(run)
		return
	}
	for _, name := range []string{"pool", "scoped", "unscoped"} {
		one := exec.Command(os.Args[0], append(os.Args[1:], "-way", name)...)
		one.Stdout, one.Stderr = os.Stdout, os.Stderr
		if err := one.Run(); err != nil {
			log.Fatal(err)
		}
	}
}
