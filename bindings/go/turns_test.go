package torchc_test

import (
	"net"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"

	"torchc"
	"torchc/nn"
)

func together(count int, work func(index int)) {
	var all sync.WaitGroup
	for index := range count {
		all.Go(func() { work(index) })
	}
	all.Wait()
}

func moduleOf(c *torchc.Context, forward func(c *torchc.Context, input torchc.Tensor) torchc.Tensor) torchc.Module {
	return torchc.NewModule(c, torchc.ModuleNewOptions{Forward: torchc.ForwardFunc(
		func(c *torchc.Context, _ torchc.Module, input torchc.Tensor) torchc.Tensor { return forward(c, input) })})
}

func TestGoroutinesTakeTurns(t *testing.T) {
	const goroutines, rows, width = 300, 256, 512
	c := newContext(t)
	model := nn.Linear(c, width, width)
	threads := pprof.Lookup("threadcreate")
	threadsBefore, bytesBefore := threads.Count(), torchc.LiveBytes()
	var opened sync.WaitGroup
	opened.Add(goroutines)
	var crowded atomic.Bool
	together(goroutines, func(int) {
		equal(t, torchc.Run(func(c *torchc.Context) error {
			// Waiting in a scope must not hold a thread either.
			opened.Done()
			opened.Wait()
			model.Forward(c, torchc.Ones(c, []int{rows, width}).Relu_(c))
			if torchc.LiveBytes()-bytesBefore > goroutines/3*rows*width*4 {
				crowded.Store(true)
			}
			return nil
		}), nil)
	})
	equal(t, crowded.Load(), false)
	equal(t, threads.Count()-threadsBefore < goroutines/3, true)
}

func TestCallbacksMayWaitForEachOther(t *testing.T) {
	const goroutines = 12
	c := newContext(t)
	var arrived sync.WaitGroup
	arrived.Add(goroutines)
	meeting := moduleOf(c, func(c *torchc.Context, input torchc.Tensor) torchc.Tensor {
		arrived.Done()
		arrived.Wait()
		return input.Neg(c)
	})
	together(goroutines, func(index int) {
		c := newContext(t)
		holds(t, c, meeting.Forward(c, floats(c, float32(index))), -float32(index))
	})
}

func TestCallbacksMaySpinForAnotherCall(t *testing.T) {
	c := newContext(t)
	var arrived atomic.Int32
	spinning := moduleOf(c, func(_ *torchc.Context, input torchc.Tensor) torchc.Tensor {
		for arrived.Add(1); arrived.Load() < 3; {
		}
		return input
	})
	together(3, func(int) {
		c := newContext(t)
		holds(t, c, spinning.Forward(c, floats(c, 1)), float32(1))
	})
}

func TestCallbacksMayCallInOtherContextsAndGoroutines(t *testing.T) {
	c := newContext(t)
	delegating := moduleOf(c, func(c *torchc.Context, input torchc.Tensor) torchc.Tensor {
		result := input.AddScalar(newContext(t), 1)
		together(1, func(int) { result = result.AddScalar(newContext(t), 1) })
		return result.AddScalar(c, 1)
	})
	together(12, func(index int) {
		c := newContext(t)
		holds(t, c, delegating.Forward(c, floats(c, float32(index))), float32(index+3))
	})
}

func TestGoroutinesMayBeTheRanksOfAGroup(t *testing.T) {
	const ranks = 5
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	groups := make([]torchc.ProcessGroup, ranks)
	defer func() {
		for _, group := range groups {
			group.Free()
		}
	}()
	together(ranks, func(rank int) {
		c := newContext(t)
		groups[rank] = torchc.NewProcessGroup(c, "127.0.0.1", port, rank, ranks)
		share := floats(c, float32(rank))
		groups[rank].AllReduce(c, share)
		holds(t, c, share, float32(ranks*(ranks-1)/2))
	})
}
