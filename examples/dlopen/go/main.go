// Loads askew at run time, with no cgo, warps an image and handles an error.
//
// Usage: go run . PATH_TO_LIBRARY
package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"log"
	"os"
	"strings"
)

// warp gives the picture that `matrix` makes of `photo`.
func warp(c context, photo *image.Gray, matrix [9]float64, size image.Point) (*image.Gray, error) {
	bounds := photo.Bounds()
	input, pixels, err := newTensor[uint8](c, dtypeUint8, 1, bounds.Dy(), bounds.Dx(), 1)
	if err != nil {
		return nil, err
	}
	defer tensorFree(input)
	for y := 0; y < bounds.Dy(); y++ {
		copy(pixels[y*bounds.Dx():(y+1)*bounds.Dx()], photo.Pix[y*photo.Stride:])
	}

	matrices, entries, err := newTensor[float64](c, dtypeFloat64, 1, 3, 3)
	if err != nil {
		return nil, err
	}
	defer tensorFree(matrices)
	copy(entries, matrix[:])

	output, warped, err := newTensor[uint8](c, dtypeUint8, 1, size.Y, size.X, 1)
	if err != nil {
		return nil, err
	}
	defer tensorFree(output)

	options, err := newWarpOptions()
	if err != nil {
		return nil, err
	}
	options.size = [2]int64{int64(size.Y), int64(size.X)}
	options.direction = directionInputToOutput
	err = call(func() int32 { return warpPerspective(c, input, matrices, 0, options, output) })
	if err != nil {
		return nil, err
	}
	picture := image.NewGray(image.Rectangle{Max: size})
	copy(picture.Pix, warped)
	return picture, nil
}

func run(path string) error {
	if err := load(path); err != nil {
		return err
	}
	var c context
	if err := call(func() int32 { return contextCreate(0, &c) }); err != nil {
		return err
	}
	defer contextFree(c)

	photo := image.NewGray(image.Rect(0, 0, 3, 2))
	copy(photo.Pix, []uint8{10, 20, 40, 100, 120, 200})

	// Half a pixel to the right, so that each pixel is the mean of two. The border is 0.
	picture, err := warp(c, photo, [9]float64{1, 0, 0.5, 0, 1, 0, 0, 0, 1}, image.Pt(4, 2))
	if err != nil {
		return err
	}
	fmt.Println("warped:", picture.Pix)
	if wanted := []uint8{5, 15, 30, 20, 50, 110, 160, 100}; !bytes.Equal(picture.Pix, wanted) {
		return fmt.Errorf("expected %v", wanted)
	}

	// A matrix of zeros has no inverse.
	_, err = warp(c, photo, [9]float64{}, image.Pt(4, 2))
	var refusal *askewError
	if !errors.As(err, &refusal) || refusal.status != errorInvalidArgument {
		return fmt.Errorf("expected an invalid argument, got %v", err)
	}
	fmt.Println("a mistake is explained:", refusal)
	if !strings.HasPrefix(refusal.message, "matrices") {
		return errors.New("expected the message to name the matrices")
	}
	return nil
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run . PATH_TO_LIBRARY")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
