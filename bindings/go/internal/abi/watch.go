package abi

// #include "callers.h"
import "C"

import (
	"slices"
	"time"
)

const (
	watchInterval = 10 * time.Millisecond
	// A call is blocked once it has used next to no processor time in so many intervals in a row.
	intervalsToBlock = 3
	nextToNoTime     = watchInterval / 20
	longCall         = 2 * time.Second
)

type observation struct {
	activity      C.torchc_go_activity
	firstSeen     time.Time
	idleIntervals int
}

// A watch follows the calls that have a turn. Any of them may be waiting for a call that has none:
// in a callback, a process group or a lock.
type watch struct {
	last map[*C.torchc_go_thread]observation
}

// turnsToLend gives one for each turn that is blocked. A call can also wait by spinning, so long
// ones earn more too, but each only after twice as long as the one before.
func (w *watch) turnsToLend(usual int32) (lent int32) {
	var ages []time.Duration
	for _, call := range w.observe() {
		if call.idleIntervals >= intervalsToBlock {
			lent += int32(call.activity.turns)
			continue
		}
		lent += int32(call.activity.turns) - 1 // the others are its callbacks'
		ages = append(ages, time.Since(call.firstSeen))
	}
	slices.Sort(ages)
	slices.Reverse(ages)
	for place, needed := int(usual)-1, longCall; place < len(ages) && ages[place] > needed; place++ {
		lent++
		needed *= 2
	}
	return lent
}

func (w *watch) observe() map[*C.torchc_go_thread]observation {
	calls := map[*C.torchc_go_thread]observation{}
	for thread := C.torchc_go_next(nil); thread != nil; thread = C.torchc_go_next(thread) {
		call := observation{activity: C.torchc_go_activity_of(thread), firstSeen: time.Now()}
		if call.activity.turns == 0 {
			continue
		}
		if last, ok := w.last[thread]; ok && last.activity.call == call.activity.call {
			call.firstSeen = last.firstSeen
			if time.Duration(call.activity.cpu_nanoseconds-last.activity.cpu_nanoseconds) < nextToNoTime {
				call.idleIntervals = last.idleIntervals + 1
			}
		}
		calls[thread] = call
	}
	w.last = calls
	return calls
}
