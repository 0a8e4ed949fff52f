package torchc_test

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"torchc"
)

// Freeing one handle can make others garbage, and cleanups run beside the test, so one collection
// may leave some of an earlier test's handles behind.
func settledHandles() int {
	live := -1
	for steady := 0; steady < 5; steady++ {
		torchc.Collect()
		time.Sleep(10 * time.Millisecond)
		if now := torchc.LiveHandles(); now != live {
			live, steady = now, 0
		}
	}
	return live
}

func TestAScopeFreesAtOnce(t *testing.T) {
	c := newContext(t)
	before := settledHandles()
	var kept, lost torchc.Tensor
	for range 100 {
		c.Scope(func() error {
			kept.Free()
			lost = leaf(c, 1, 2)
			lost.Shape(c)
			torchc.ValueOf(c, map[string]any{"a": []torchc.Tensor{lost}}).Decode(c)
			kept = lost.Neg(c).Keep(c)
			return nil
		})
	}
	equal(t, settledHandles(), before+1)
	holds[float32](t, c, kept, -1, -2)
	lost.Neg(c)
	failed(t, c, torchc.ErrHandle, "released")
}

func TestAScopeClosesInAPanic(t *testing.T) {
	c := newContext(t)
	before := settledHandles()
	defer func() {
		equal(t, recover(), "stop")
		equal(t, torchc.LiveHandles(), before)
	}()
	c.Scope(func() error { floats(c, 1); panic("stop") })
}

func TestTheCollectorKnowsTheRealSize(t *testing.T) {
	c := newContext(t)
	peak := 0
	for range 500 {
		torchc.Empty(c, []int{4 << 20})
		peak = max(peak, torchc.LiveBytes())
	}
	if peak > 200<<20 {
		t.Errorf("8 GB of garbage reached %d MB", peak>>20)
	}
}

func TestTinyTensorsAreCollectedWithoutGoCycles(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	c := newContext(t)
	x := floats(c, 1)
	for range 300_000 {
		x.Alias(c)
	}
	if live := torchc.LiveHandles(); live > 150_000 {
		t.Errorf("%d handles are live", live)
	}
}

func TestAnOrdinaryCycleFrees(t *testing.T) {
	before := settledHandles()
	floats(torchc.NewContext(), 1)
	for deadline := time.Now().Add(time.Minute); torchc.LiveHandles() > before; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the context and the tensor are still live")
		}
	}
}

func TestArgumentsLiveThroughTheirCalls(t *testing.T) {
	c := newContext(t)
	x := leaf(c, 1)
	collect := func(*torchc.Context, []torchc.Value) (any, error) { torchc.Collect(); return nil, nil }
	model := torchc.NewModule(c, torchc.ModuleNewOptions{Forward: torchc.ForwardFunc(
		func(_ *torchc.Context, _ torchc.Module, input torchc.Tensor) torchc.Tensor { return input })})
	model.RegisterForwardPreHook(c, collect)
	output := model.Forward(c, torchc.Cat(c, []torchc.Tensor{x.Neg(c), x.Neg(c)}))
	torchc.Collect()
	holds[float32](t, c, output, -1, -1)
}
