package main

import (
	"fmt"

	"torchc"
	"torchc/functional"
)

const (
	side    = 224 // of the model's input
	resized = 256 // the shorter side, before the centre is cut out
	best    = 5
)

type prediction struct {
	Class       int     `json:"class"`
	Label       string  `json:"label,omitempty"`
	Probability float32 `json:"probability"`
}

type classifier struct {
	model  torchc.Module
	labels []string
}

// prepare makes ImageNet's usual input of 3xHxW bytes.
func prepare(c *torchc.Context, pixels torchc.Tensor) torchc.Tensor {
	// Cutting first bounds the work for a long, thin image.
	height, width := pixels.Size(c, 1), pixels.Size(c, 2)
	cut := max(min(height, width)*side/resized, 1)
	centre := pixels.Narrow(c, 1, (height-cut)/2, cut).Narrow(c, 2, (width-cut)/2, cut)
	scaled := functional.Interpolate(c, centre.Unsqueeze(c, 0).DivScalar(c, 255),
		functional.InterpolateOptions{Size: []int{side, side}, Mode: new("bilinear"), Antialias: true})
	mean := torchc.FromSlice(c, []float32{0.485, 0.456, 0.406}, 3, 1, 1)
	deviation := torchc.FromSlice(c, []float32{0.229, 0.224, 0.225}, 3, 1, 1)
	return scaled.Sub(c, mean).Div(c, deviation).Contiguous(c)
}

// rank returns the most probable classes, best first.
func (k *classifier) rank(c *torchc.Context, input torchc.Tensor) ([]prediction, error) {
	c.SetInferenceMode(true)
	scores := k.model.Forward(c, input).At(c, 0)
	count := scores.Numel(c)
	if c.Err() == nil && k.labels != nil && len(k.labels) < count {
		return nil, fmt.Errorf("the model has %d classes, but there are %d labels", count, len(k.labels))
	}
	top, places := scores.Softmax(c, 0).Topk(c, min(best, count))
	probabilities, _ := torchc.ToSlice[float32](c, top)
	classes, err := torchc.ToSlice[int](c, places)
	predictions := make([]prediction, len(classes))
	for i, class := range classes {
		predictions[i] = prediction{Class: class, Probability: probabilities[i]}
		if k.labels != nil {
			predictions[i].Label = k.labels[class]
		}
	}
	return predictions, err
}
