// The part of askew's C API that this program uses.

package main

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

const (
	errorInvalidArgument   = 1
	dtypeFloat64           = 2
	dtypeUint8             = 5
	directionInputToOutput = 2
)

type (
	context uintptr
	tensor  uintptr
)

type shape struct {
	rank  int64
	sizes [8]int64
}

// The start of askew_warp_perspective_options. The fields that are left out take their defaults.
type warpOptions struct {
	structSize    int64
	size          [2]int64
	direction     int32
	interpolation int32
}

var (
	lastError       func() string
	contextCreate   func(options uintptr, result *context) int32
	contextFree     func(context)
	tensorCreate    func(c context, dtype int32, s *shape, result *tensor) int32
	tensorData      func(tensor) unsafe.Pointer
	tensorFree      func(tensor)
	warpOptionsInit func(options *warpOptions, structSize int64) int32
	warpPerspective func(c context, input, matrices, index tensor, o *warpOptions, out tensor) int32
)

func load(path string) error {
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return err
	}
	for name, function := range map[string]any{
		"askew_last_error":                    &lastError,
		"askew_context_create":                &contextCreate,
		"askew_context_free":                  &contextFree,
		"askew_tensor_create":                 &tensorCreate,
		"askew_tensor_data":                   &tensorData,
		"askew_tensor_free":                   &tensorFree,
		"askew_warp_perspective_options_init": &warpOptionsInit,
		"askew_warp_perspective":              &warpPerspective,
	} {
		address, err := purego.Dlsym(library, name)
		if err != nil {
			return err
		}
		purego.RegisterFunc(function, address)
	}
	return nil
}

type askewError struct {
	status  int32
	message string
}

func (e *askewError) Error() string { return e.message }

// call turns a status into an error. The message belongs to the thread that failed, so the
// goroutine must stay on it until that is read.
func call(function func() int32) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if status := function(); status != 0 {
		return &askewError{status, lastError()}
	}
	return nil
}

func newWarpOptions() (*warpOptions, error) {
	options := new(warpOptions)
	size := int64(unsafe.Sizeof(*options))
	return options, call(func() int32 { return warpOptionsInit(options, size) })
}

// newTensor allocates a tensor, and gives its elements as a slice that lasts until it is freed.
// To lend Go's own memory instead, hold it with a runtime.Pinner and call askew_tensor_borrow.
func newTensor[T any](c context, dtype int32, sizes ...int) (tensor, []T, error) {
	s, count := shape{rank: int64(len(sizes))}, 1
	for axis, size := range sizes {
		s.sizes[axis] = int64(size)
		count *= size
	}
	var t tensor
	if err := call(func() int32 { return tensorCreate(c, dtype, &s, &t) }); err != nil {
		return 0, nil, err
	}
	return t, unsafe.Slice((*T)(tensorData(t)), count), nil
}
