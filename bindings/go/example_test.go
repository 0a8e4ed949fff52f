package torchc_test

import (
	"fmt"

	"torchc"
)

func Example() {
	err := torchc.Run(func(c *torchc.Context) error {
		x := torchc.FromSlice(c, []float32{1, 2, 3}).RequiresGrad_(c)
		x.Mul(c, x).Sum(c).Backward(c)
		fmt.Println(x.Grad(c))

		x.Reshape(c, 2, 2).Relu(c).Sum(c)
		return nil
	})
	fmt.Println(err)
	// Output:
	// tensor([2., 4., 6.])
	// shape '[2, 2]' is invalid for input of size 3
}
