package core

import (
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"weak"
)

// Go's collector sees a few bytes of each tensor, and has no way to be told of more. So the
// library's memory is paced here as Go paces its heap: when it has grown enough, a cycle is run.
const (
	minimumGrowth = 64 << 20
	handleBytes   = 512 // what a small tensor costs beyond its storage
)

// An owner is reachable for as long as any copy of its handle is. The pointer keeps Go from
// packing it into one allocation with others.
type owner struct{ _ *owner }

type entry struct {
	owner weak.Pointer[owner]
	id    uint64
}

var collector struct {
	start    sync.Once
	cycle    sync.Mutex // held through a cycle, so that other goroutines wait and do not pile up more
	sweeping sync.Mutex

	lock    sync.Mutex // for the rest
	entries []entry
	settled int // the least that was in use since the last cycle
	goHeap  int
}

// collected hands a handle to the collector.
func collected(id uint64) Handle {
	collector.start.Do(sweepAfterNextCycle)
	handle := Handle{id: id, owner: new(owner)}
	added := entry{weak.Make(handle.owner), id}
	collector.lock.Lock()
	collector.entries = append(collector.entries, added)
	collector.lock.Unlock()

	if isCycleDue() {
		collector.cycle.Lock()
		defer collector.cycle.Unlock()
		if isCycleDue() {
			Collect()
		}
	}
	return handle
}

func bytesInUse() int { return LiveBytes() + handleBytes*len(collector.entries) }

func isCycleDue() bool {
	collector.lock.Lock()
	defer collector.lock.Unlock()
	used := bytesInUse()
	collector.settled = min(collector.settled, used)
	// A cycle costs in proportion to Go's own heap, so a large one earns more room.
	return used-collector.settled > max(minimumGrowth, collector.settled/2, collector.goHeap)
}

// Collect releases every handle that is unreachable now.
func Collect() {
	runtime.GC()
	sweep()

	// Only now is the rest known to be reachable: after Go's own cycles, a sweep can come late.
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	collector.lock.Lock()
	defer collector.lock.Unlock()
	collector.settled, collector.goHeap = bytesInUse(), int(heap[0].Value.Uint64())
}

func sweepAfterNextCycle() {
	runtime.AddCleanup(new(owner), func(struct{}) {
		sweep()
		sweepAfterNextCycle()
	}, struct{}{})
}

func sweep() {
	collector.sweeping.Lock()
	defer collector.sweeping.Unlock()
	release(takeUnreachable())
}

func takeUnreachable() (ids []uint64) {
	collector.lock.Lock()
	defer collector.lock.Unlock()
	collector.entries = slices.DeleteFunc(collector.entries, func(e entry) bool {
		unreachable := e.owner.Value() == nil
		if unreachable {
			ids = append(ids, e.id)
		}
		return unreachable
	})
	return ids
}
