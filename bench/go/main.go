// The Go peer of bench/run.py, which describes the protocol.
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"torchc"
)

// A benchmark's setUp returns one run of it, and the number that every peer must agree on.
type benchmark struct {
	kind  string
	setUp func(c *torchc.Context) (run func(), check float64)
}

func serve(c *torchc.Context, chosen benchmark) error {
	torchc.ManualSeed(c, 0)
	run, check := chosen.setUp(c)
	fmt.Println(check)
	for count := 0; c.Err() == nil; {
		if _, err := fmt.Scan(&count); err != nil {
			break
		}
		start := time.Now()
		for range count {
			run()
		}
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
