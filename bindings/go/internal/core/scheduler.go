package core

import (
	"runtime"
	"time"
)

// Go's monitor thread preempts a goroutine that has run for 10 ms. If that one is mostly in C, the
// monitor then polls every 20 µs, and each poll stalls a whole team of LibTorch's threads.
const longestTurn = 4 * time.Millisecond

var processStart = time.Now()

// YieldIfDue lets the scheduler run before it has to insist.
func (c *Context) YieldIfDue() {
	now, due := time.Since(processStart), time.Duration(c.yieldAt.Load())
	if now < due {
		return
	}
	c.yieldAt.Store(int64(now + longestTurn))
	if due != 0 {
		runtime.Gosched()
	}
}
