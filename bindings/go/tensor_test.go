package torchc_test

import (
	"math"
	"testing"

	"torchc"
)

func TestDefaults(t *testing.T) {
	c := newContext(t)
	x := torchc.FromSlice(c, []float64{-2, 3})
	holds(t, c, x.LeakyRelu(c, torchc.LeakyReluOptions{NegativeSlope: 0.25}), -0.5, 3)
	holds(t, c, x.LeakyRelu(c), -0.02, 3)
	holds(t, c, x.LeakyRelu(c, torchc.LeakyReluOptions{NegativeSlope: 0}), 0.0, 3)
	holds(t, c, x.Add(c, x, torchc.AddOptions{Alpha: 2}), -6.0, 9)

	// Setting one option leaves the others, whose defaults are not Go's zero values.
	values, places := x.Topk(c, 1, torchc.TopkOptions{Dim: new(0)})
	holds(t, c, values, 3.0)
	holds(t, c, places, 1)
	values, _ = x.Topk(c, 1, torchc.TopkOptions{Largest: new(false)})
	holds(t, c, values, -2.0)
}

func TestNoneDiffersFromZeroAndEmpty(t *testing.T) {
	c := newContext(t)
	x := torchc.FromSlice(c, []int{1, 9, 5, 2}, 2, 2)
	holds(t, c, x.Argmax(c), 1)
	holds(t, c, x.Argmax(c, torchc.ArgmaxOptions{Dim: new(0)}), 1, 0)
	equal(t, x.AnyDims(c).Shape(c), []int{})
	equal(t, x.AnyDims(c, torchc.AnyDimsOptions{Dim: []int{}}).Shape(c), []int{2, 2})
}

func TestFactoryOptions(t *testing.T) {
	c := newContext(t)
	x := torchc.Ones(c, []int{2}, torchc.Options{Dtype: torchc.Float64, Device: "meta", RequiresGrad: true})
	equal(t, []any{x.Dtype(c), x.Device(c), x.RequiresGrad(c)}, []any{torchc.Float64, torchc.Device("meta"), true})
	equal(t, torchc.Randperm(c, 3).Dtype(c), torchc.Int64)
}

func TestSlicesAreConvertedAndExact(t *testing.T) {
	c := newContext(t)
	type celsius float32
	holds[int32](t, c, torchc.Arange(c, 4), 0, 1, 2, 3)
	holds(t, c, torchc.FromSlice(c, []float64{0.1}), 0.1)
	holds(t, c, torchc.FromSlice(c, []int64{1<<53 + 1}), 1<<53+1)
	holds(t, c, torchc.FromSlice(c, []complex64{1 + 2i}).MulScalar(c, 1i), -2+1i)
	holds(t, c, torchc.FromSlice(c, []celsius{0, 4}), false, true)
	holds(t, c, torchc.FromSlice(c, []uint8(nil)), []uint8{}...)
	equal(t, torchc.FromSlice(c, []uint64{math.MaxUint64}).Item(c), uint64(math.MaxUint64))
}

func TestSliceInsideAnObjectWithPointers(t *testing.T) {
	c := newContext(t)
	object := &struct {
		other *int
		data  [2]float32
	}{new(1), [2]float32{1, 2}}
	equal(t, torchc.CopyTo(c, torchc.FromSlice(c, object.data[:]).Neg(c), object.data[:]), nil)
	equal(t, object.data, [2]float32{-1, -2})
}

func TestTooLittleRoomLeavesTheBuffer(t *testing.T) {
	c := newContext(t)
	room := make([]float32, 10)
	if torchc.CopyTo(c, torchc.Ones(c, []int{100}), room) == nil {
		t.Error("no error")
	}
	failed(t, c, torchc.ErrValue, "400")
	equal(t, room, make([]float32, 10))
}

func TestResults(t *testing.T) {
	c := newContext(t)
	chunks := torchc.Arange(c, 7).Chunk(c, 3)
	equal(t, len(chunks), 3)
	holds(t, c, chunks[1], 3, 4, 5)
	holds(t, c, torchc.Cat(c, chunks[1:]), 3, 4, 5, 6)
	holds(t, c, torchc.Einsum(c, "i,i", chunks[:2]), 14)

	x := leaf(c, 1)
	equal(t, x.Grad(c).IsNone(), true)
	equal(t, x.GradFnName(c), (*string)(nil))
	equal(t, x.Exp(c).GradFnName(c), new("ExpBackward0"))
}

func TestInPlaceAndOut(t *testing.T) {
	c := newContext(t)
	x, out := floats(c, 1, -2), torchc.Empty(c, []int{0})
	equal(t, x.AddScalar_(c, 1).Relu_(c) == x, true)
	x.MulOut(c, x, out)
	holds[float32](t, c, out, 4, 0)
}

func TestIndexing(t *testing.T) {
	c := newContext(t)
	x := torchc.Arange(c, 12).Reshape(c, 3, 4)
	holds(t, c, x.At(c, torchc.From(1), -1), 7, 11)
	holds(t, c, x.At(c, int32(0), torchc.All.Step(2)), 0, 2)
	holds(t, c, x.At(c, torchc.Span(1, 2), torchc.UpTo(0)), []int{}...)
	holds(t, c, x.At(c, x.GtScalar(c, 9)), 10, 11)
	equal(t, x.At(c, true, torchc.Ellipsis, torchc.NewAxis).Shape(c), []int{1, 3, 4, 1})
	x.SetAt(c, 0, torchc.All, torchc.From(1))
	x.SetAt(c, torchc.FromSlice(c, []int{5, 6}), 0, torchc.UpTo(2))
	holds(t, c, x.At(c, torchc.UpTo(2)), 5, 6, 0, 0, 4, 0, 0, 0)
}

func TestPrinting(t *testing.T) {
	equal(t, floats(newContext(t), 1.5, 2).String(), "tensor([1.5000, 2.0000])")
	equal(t, torchc.Tensor{}.String(), "None")
	equal(t, torchc.Bfloat16.String(), "bfloat16")
}
