package core

import (
	"runtime"
	"time"
)

// Go's monitor thread preempts a goroutine that has run for 10 ms. If that one is mostly in C, the
// monitor then polls every 20 µs, and each poll stalls a whole team of LibTorch's threads.
const (
	preemptedAfter = 10 * time.Millisecond
	longestTurn    = 4 * time.Millisecond
)

var processStart = time.Now()

// YieldIfDue lets the scheduler run before it has to insist, unless it is too late for that.
func (c *Context) YieldIfDue() {
	now := time.Since(processStart)
	turn := now - time.Duration(c.turnStart.Load())
	if turn < longestTurn {
		return
	}
	c.turnStart.Store(int64(now))
	if turn < preemptedAfter {
		runtime.Gosched()
	}
}
