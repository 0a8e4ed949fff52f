package main

import (
	"bytes"
	"errors"
	"image"
	"image/draw"
	_ "image/jpeg"
	_ "image/png"
	"net/http"

	"torchc"
)

const maxPixels = 25_000_000

// decode returns an upright image as 3xHxW bytes. What is transparent lies on white.
func decode(c *torchc.Context, file []byte) (torchc.Tensor, error) {
	header, _, err := image.DecodeConfig(bytes.NewReader(file))
	if errors.Is(err, image.ErrFormat) {
		return torchc.Tensor{}, refuse(http.StatusUnsupportedMediaType, "the body is not a JPEG or PNG file")
	}
	if err == nil && (header.Width*header.Height > maxPixels || header.Width*header.Height == 0) {
		return torchc.Tensor{}, refuse(http.StatusUnprocessableEntity,
			"the image is %dx%d; it must have from 1 to %d pixels", header.Width, header.Height, maxPixels)
	}
	var picture image.Image
	if err == nil {
		picture, _, err = image.Decode(bytes.NewReader(file))
	}
	if err != nil {
		return torchc.Tensor{}, refuse(http.StatusBadRequest, "the image is damaged: %v", err)
	}
	canvas := image.NewRGBA(picture.Bounds())
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(canvas, canvas.Rect, picture, canvas.Rect.Min, draw.Over)
	pixels := torchc.FromSlice(c, canvas.Pix, canvas.Rect.Dy(), canvas.Rect.Dx(), 4)
	return upright(c, pixels.Permute(c, 2, 0, 1).At(c, torchc.UpTo(3)), orientation(file)), nil
}

// upright undoes an Exif orientation, from 1 to 8.
func upright(c *torchc.Context, pixels torchc.Tensor, orientation int) torchc.Tensor {
	if orientation >= 5 && orientation <= 8 {
		pixels, orientation = pixels.Transpose(c, 1, 2), orientation-4
	}
	if flipped, ok := map[int][]int{2: {2}, 3: {1, 2}, 4: {1}}[orientation]; ok {
		return pixels.Flip(c, flipped...)
	}
	return pixels
}
