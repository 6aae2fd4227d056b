// Generated from capi/include/askew by `cargo run -p askew-bindgen`. Do not edit.

pub const ASKEW_VERSION_MAJOR: i32 = 0;
pub const ASKEW_VERSION_MINOR: i32 = 1;
pub const ASKEW_VERSION_PATCH: i32 = 0;
pub const ASKEW_VERSION_NUMBER: i32 = 1000;
pub const ASKEW_OK: i32 = 0;
pub const ASKEW_ERROR_INVALID_ARGUMENT: i32 = 1;
pub const ASKEW_ERROR_UNSUPPORTED: i32 = 2;
pub const ASKEW_ERROR_OUT_OF_MEMORY: i32 = 3;
pub const ASKEW_ERROR_SCRATCH_LIMIT: i32 = 4;
pub const ASKEW_ERROR_DEVICE_UNAVAILABLE: i32 = 5;
pub const ASKEW_ERROR_DEVICE_FAILURE: i32 = 6;
pub const ASKEW_ERROR_INTERNAL: i32 = 7;
pub const ASKEW_DEVICE_CPU: i32 = 0;
pub const ASKEW_DEVICE_CUDA: i32 = 65536;
pub const ASKEW_MAX_THREADS: i32 = 1024;
pub const ASKEW_DTYPE_FLOAT32: i32 = 1;
pub const ASKEW_DTYPE_FLOAT64: i32 = 2;
pub const ASKEW_DTYPE_FLOAT16: i32 = 3;
pub const ASKEW_DTYPE_BFLOAT16: i32 = 4;
pub const ASKEW_DTYPE_UINT8: i32 = 5;
pub const ASKEW_DTYPE_INT8: i32 = 6;
pub const ASKEW_DTYPE_INT32: i32 = 7;
pub const ASKEW_DTYPE_INT64: i32 = 8;
pub const ASKEW_DTYPE_BOOL: i32 = 9;
pub const ASKEW_LAYOUT_NCHW: i32 = 1;
pub const ASKEW_LAYOUT_NHWC: i32 = 2;
pub const ASKEW_LAYOUT_NCHW4: i32 = 3;
pub const ASKEW_LAYOUT_NCHW64: i32 = 4;
pub const ASKEW_LAYOUT_NCDHW: i32 = 5;
pub const ASKEW_LAYOUT_NDHWC: i32 = 6;
pub const ASKEW_ACCESS_READ_ONLY: i32 = 0;
pub const ASKEW_ACCESS_READ_WRITE: i32 = 1;
pub const ASKEW_MAX_RANK: i32 = 8;
pub const ASKEW_PADDING_EXPLICIT: i32 = 0;
pub const ASKEW_PADDING_VALID: i32 = 1;
pub const ASKEW_PADDING_SAME: i32 = 2;
pub const ASKEW_PADDING_CAUSAL: i32 = 3;
pub const ASKEW_WEIGHT_LAYOUT_OIHW: i32 = 1;
pub const ASKEW_WEIGHT_LAYOUT_HWIO: i32 = 2;
pub const ASKEW_WEIGHT_LAYOUT_OHWI: i32 = 3;
pub const ASKEW_NMS_METHOD_IOU: i32 = 1;
pub const ASKEW_NMS_METHOD_PROBIOU: i32 = 2;
pub const ASKEW_DIRECTION_OUTPUT_TO_INPUT: i32 = 1;
pub const ASKEW_DIRECTION_INPUT_TO_OUTPUT: i32 = 2;
pub const ASKEW_INTERPOLATION_NEAREST: i32 = 1;
pub const ASKEW_INTERPOLATION_LINEAR: i32 = 2;
pub const ASKEW_INTERPOLATION_CUBIC: i32 = 3;
pub const ASKEW_BORDER_CONSTANT: i32 = 1;
pub const ASKEW_BORDER_REPLICATE: i32 = 2;
pub const ASKEW_BORDER_REFLECT: i32 = 3;
pub const ASKEW_BORDER_REFLECT101: i32 = 4;
pub const ASKEW_BORDER_WRAP: i32 = 5;
pub const ASKEW_BORDER_TRANSPARENT: i32 = 6;
pub const ASKEW_PACKING_NONE: i32 = 0;
pub const ASKEW_PACKING_UINT4: i32 = 1;
pub const ASKEW_PACKING_INT4: i32 = 2;
pub const ASKEW_GRID_PADDING_ZEROS: i32 = 1;
pub const ASKEW_GRID_PADDING_BORDER: i32 = 2;
pub const ASKEW_GRID_PADDING_REFLECTION: i32 = 3;
pub const ASKEW_POOL_MAX: i32 = 1;
pub const ASKEW_POOL_AVG: i32 = 2;
pub const ASKEW_POOL_PNORM: i32 = 3;
pub const ASKEW_FIT_STRETCH: i32 = 1;
pub const ASKEW_FIT_LETTERBOX: i32 = 2;
pub const ASKEW_FIT_LETTERBOX_TOP_LEFT: i32 = 3;
///How a call ended. Later versions may add codes: treat all but ASKEW_OK as failure.
pub type askew_status = i32;
///Where memory lives and work runs: ASKEW_DEVICE_CPU, or ASKEW_DEVICE_CUDA plus an ordinal.
pub type askew_device = i32;
/**Runs operators on one device.

Any number of threads may call with one context at the same time, also from inside the host's
parallel loop. CPU results do not depend on the number of threads. A CPU context goes on working
in the child of a `fork`. Once a context has served a call, repeating it allocates nothing.*/
#[repr(C)]
#[derive(Debug)]
pub struct askew_context {
    _unused: [u8; 0],
}
///A share of a call's work. It neither throws nor waits for another share.
pub type askew_task_fn = ::core::option::Option<
    unsafe extern "C" fn(task_data: *mut ::core::ffi::c_void, index: i64),
>;
/**A host's parallel loop. It should call `task(task_data, i)` for each `i` from 0 to `count` - 1,
in any order and on any threads.

It must not return while a task is running, start one afterwards, or unwind. Nothing else is
required: askew does on the calling thread whatever work the loop left undone, and ignores
surplus tasks. Calls that run at the same time each enter the loop, on their own threads.*/
pub type askew_parallel_for_fn = ::core::option::Option<
    unsafe extern "C" fn(
        host_data: *mut ::core::ffi::c_void,
        count: i64,
        task: askew_task_fn,
        task_data: *mut ::core::ffi::c_void,
    ),
>;
///Start from ASKEW_CONTEXT_OPTIONS_INIT, which sets the defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_context_options {
    pub struct_size: i64,
    ///Default ASKEW_DEVICE_CPU.
    pub device: askew_device,
    /**The most threads that a call uses, its own included, up to ASKEW_MAX_THREADS. Default 0: as
many as CPU affinity and the container's quota allow. They start when first needed.*/
    pub num_threads: i32,
    ///The most bytes of scratch memory that one call may use. Default 0: no limit.
    pub scratch_limit: i64,
    ///Runs CPU work on the host's threads instead of the context's own. Default NULL.
    pub parallel_for: askew_parallel_for_fn,
    ///The first argument of `parallel_for`.
    pub host_data: *mut ::core::ffi::c_void,
    /**A context on the same device, whose scratch memory this one uses too. It may be freed first.
This makes a context that lives for one call cheap. Default NULL.*/
    pub share_scratch: *mut askew_context,
    ///A `cudaStream_t` of `device`, which outlives the context. NULL is the default stream.
    pub stream: *mut ::core::ffi::c_void,
    ///1 queues CUDA work on `stream`. Default 0: the context makes a stream of its own.
    pub borrow_stream: i64,
}
/**A tensor. It belongs to a device, not to a context.

Strides may be anything, also negative or zero, and no operator touches the gaps between
elements. An output must be writable, and must share no element with an input or with itself.
Disjoint slices of one buffer are fine, even if they interleave. The search for a shared
element is bounded, so huge views that interleave with different steps may be refused too.*/
#[repr(C)]
#[derive(Debug)]
pub struct askew_tensor {
    _unused: [u8; 0],
}
///The type of a tensor's elements.
pub type askew_dtype = i32;
/**What a tensor's axes mean. Its strides may still be anything. Each operator says which of
these it takes.*/
pub type askew_layout = i32;
///Whether askew may write to borrowed memory.
pub type askew_access = i32;
///The sizes of a tensor's axes, outermost first: `askew_shape shape = {4, {1, 3, 32, 32}};`.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct askew_shape {
    ///< From 0 to ASKEW_MAX_RANK.
    pub rank: i64,
    ///< Those from `rank` on are ignored.
    pub sizes: [i64; 8usize],
}
///Room for one borrowing handle; see askew_tensor_borrow_in().
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct askew_tensor_storage {
    pub opaque: [i64; 32usize],
}
/**Where the padding comes from. With any mode but the first, the padding given must be 0. The
last two set `q` themselves, so the output padding given must be 0 too.*/
pub type askew_padding = i32;
/**The order of a weight's axes. O counts all outputs, and I the inputs of one group. HW stands for
all the kernel's axes. The strides may still be anything.*/
pub type askew_weight_layout = i32;
/**Start from ASKEW_WINDOW_OPTIONS_INIT, then set `kernel`.

Each list is filled from its start, outermost axis first: height and width for two axes; depth,
height and width for three. The entries past those keep their defaults.*/
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_window_options {
    pub struct_size: i64,
    ///< At least 1. Required.
    pub kernel: [i64; 3usize],
    ///< At least 1. Default 1.
    pub stride: [i64; 3usize],
    ///Before each axis, then after each: top, left, bottom, right for two. At least 0. Default 0.
    pub padding: [i64; 6usize],
    ///< At least 1. Default 1.
    pub dilation: [i64; 3usize],
    ///< An askew_padding. Default ASKEW_PADDING_EXPLICIT.
    pub padding_mode: i64,
}
///What a size query answers. The lists are filled as in askew_window_options, then with zeros.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct askew_window_size {
    pub output: [i64; 3usize],
    ///< As numbers, whatever the mode.
    pub padding: [i64; 6usize],
    ///< 0 unless the convolution is transposed.
    pub output_padding: [i64; 3usize],
}
///For all four operators. Start from ASKEW_CONV2D_OPTIONS_INIT, which sets the defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_conv2d_options {
    pub struct_size: i64,
    ///< Height, width. At least 1. Default 1.
    pub stride: [i64; 2usize],
    ///< Top, left, bottom, right. At least 0. Default 0.
    pub padding: [i64; 4usize],
    ///< Height, width. At least 1. Default 1.
    pub dilation: [i64; 2usize],
    /**Rows and columns added at the end of a transposed convolution's output. Each is below the
greater of its stride and dilation. The other operators need the default, 0.*/
    pub output_padding: [i64; 2usize],
    ///G, which divides C and O. Depthwise and separable convolutions need the default, 1.
    pub groups: i64,
    ///< Default ASKEW_PADDING_EXPLICIT.
    pub padding_mode: askew_padding,
    ///< NCHW or NHWC. Default ASKEW_LAYOUT_NCHW.
    pub layout: askew_layout,
    ///< Of every weight. Default ASKEW_WEIGHT_LAYOUT_OIHW.
    pub weight_layout: askew_weight_layout,
    /**1 lets a GPU round float32 factors to TF32, which has 10 bits of fraction, and multiply them
on tensor cores. Default 0. Other types and the CPU ignore it.*/
    pub allow_tf32: i32,
}
/**Any of the four operators, with its own packed copy of the weights and the bias. It belongs to
the device of the context that made it. It never changes, so any number of threads may use it at
the same time, with any contexts on that device.*/
#[repr(C)]
#[derive(Debug)]
pub struct askew_conv2d_layer {
    _unused: [u8; 0],
}
///Start from ASKEW_DEFORM_CONV2D_OPTIONS_INIT, which sets the defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_deform_conv2d_options {
    pub struct_size: i64,
    ///< Height, width. At least 1. Default 1.
    pub stride: [i64; 2usize],
    ///< Top, left, bottom, right. At least 0. Default 0.
    pub padding: [i64; 4usize],
    ///< Height, width. At least 1. Default 1.
    pub dilation: [i64; 2usize],
    /**1 lets a GPU round float32 samples and weights to TF32, which has 10 bits of fraction, and
multiply them on tensor cores. Default 0. Other types and the CPU ignore it.*/
    pub allow_tf32: i64,
    ///Backward only: multiplies the weight's and the bias's gradients. Finite. Default 1.
    pub scale: f64,
    /**Backward only: 1 adds those two gradients to what their tensors hold. Default 0: what they
hold is never read.*/
    pub accumulate: i64,
}
/**A deformable convolution with its weights packed. It never changes, so any number of threads
may use it at the same time, with any contexts on its device.*/
#[repr(C)]
#[derive(Debug)]
pub struct askew_deform_conv2d_layer {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug)]
pub struct DLManagedTensorVersioned {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug)]
pub struct DLManagedTensor {
    _unused: [u8; 0],
}
///Start from ASKEW_IOU_OPTIONS_INIT.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_iou_options {
    pub struct_size: i64,
    ///1 compares two lists of one length row by row. Default 0: each row with every other.
    pub aligned: i64,
}
///How suppression measures an overlap, and which entries may suppress.
pub type askew_nms_method = i32;
///Start from ASKEW_NMS_OPTIONS_INIT, then set `iou_threshold`.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_nms_options {
    pub struct_size: i64,
    ///< From 0 to 1. Required.
    pub iou_threshold: f64,
    ///The work stops when this many are kept. At least 0, or the default, -1: no limit.
    pub max_kept: i64,
    ///< Quads take only the default, ASKEW_NMS_METHOD_IOU.
    pub method: askew_nms_method,
    ///< 0.
    pub reserved: i32,
}
///Which way a matrix maps. Libraries disagree, so there is no default.
pub type askew_direction = i32;
///Which pixels (*taps*) a point reads along each axis, and what they weigh.
pub type askew_interpolation = i32;
///What a tap outside the image reads. The pictures are of a row of four pixels.
pub type askew_border = i32;
///Whether each element of a uint8 tensor holds two channels, the even one in its low 4 bits.
pub type askew_packing = i32;
/**Start from ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT, then set `size` and `direction`.

These are the forms. All but the first need linear interpolation, have no transparent border
and no backward. t is the unrounded blend of the input's codes.

| input                   | layout       | packed | output_dtype | output_layout | output      |
|-------------------------|--------------|--------|--------------|---------------|-------------|
| any float, uint8, int8  | NHWC, NCHW   |        |              |               | as input    |
| int8                    | NCHW4        |        |              |               | as input    |
| uint8                   | NHWC, NCHW64 | 4 bits |              |               | as input    |
| uint8                   | NHWC, NCHW   |        | FLOAT32      | NCHW          | see (1)     |
| uint8                   | NHWC, NCHW   |        | INT8         | NCHW4         | see (2)     |

1. `(t - zero_point) * scale`.
2. `t - zero_point`, rounded and saturated, in `[M, ceil(C/4), oH, oW, 4]`. Spare lanes are 0.*/
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_warp_perspective_options {
    pub struct_size: i64,
    ///< The output's height and width. Required.
    pub size: [i64; 2usize],
    ///< Required.
    pub direction: askew_direction,
    ///< Default ASKEW_INTERPOLATION_LINEAR.
    pub interpolation: askew_interpolation,
    ///< Default ASKEW_BORDER_CONSTANT.
    pub border: askew_border,
    ///< The input's. Default ASKEW_LAYOUT_NHWC.
    pub layout: askew_layout,
    ///< Default ASKEW_PACKING_NONE.
    pub packed: askew_packing,
    ///< Set to convert. Default 0: the input's.
    pub output_layout: askew_layout,
    ///< Set to convert. Default 0: the input's.
    pub output_dtype: askew_dtype,
    ///< 0 to 255. Only with a conversion. Default 0.
    pub zero_point: i32,
    ///< In (0, 3e38]. Only with a conversion. Default 1.
    pub scale: f64,
    ///The length of `border_value`: 1 for all channels, or C. Default 0: the value is 0.
    pub border_value_count: i64,
    /**In the input's units. Each first becomes the input's type, so for integers it must be finite,
and is rounded and saturated. For floats it may be NaN: an outside tap of weight 0 is skipped.
Default NULL.*/
    pub border_value: *const f64,
}
/**Start from ASKEW_CROP_OPTIONS_INIT, then set `size`.

A crop's value is `(code - mean[c]) / std[c]`, where the code is interpolated and clamped to
0 to 255, but not rounded. c is the output's channel.*/
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_crop_options {
    pub struct_size: i64,
    ///< The output's height and width. Required.
    pub size: [i64; 2usize],
    ///< Default ASKEW_INTERPOLATION_LINEAR.
    pub interpolation: askew_interpolation,
    ///Any but transparent. The border value is code 0. Default ASKEW_BORDER_REPLICATE.
    pub border: askew_border,
    ///Required by askew_crop_matrices(). Quads have none. Default 0.
    pub direction: askew_direction,
    ///1 exchanges channels 0 and 2, before `mean` and `std` apply. It needs C >= 3. Default 0.
    pub swap_rb: i32,
    ///1 gives a quad's crop the width `min(width, ceil(height * across / down))`. Default 0.
    pub keep_aspect: i32,
    ///What the columns past a crop's width hold, as it is: not normalised. Default 0.
    pub pad_value: f32,
    /**A quad whose `down / across` is at least this is turned a quarter anticlockwise, and its
`across` and `down` are exchanged. Positive and finite, or the default, 0: never.*/
    pub turn_tall: f64,
    ///< The length of `mean`: 1 or C. Default 0: the mean is 0.
    pub mean_count: i64,
    ///< The length of `std`: 1 or C. Default 0: it is 1.
    pub std_count: i64,
    ///< In codes, within 1e18 of 0. Default NULL.
    pub mean: *const f64,
    ///< In codes, of a magnitude from 1e-18 to 1e18. Default NULL.
    pub std: *const f64,
}
///What a point outside the image reads.
pub type askew_grid_padding = i32;
///Start from ASKEW_GRID_SAMPLE_OPTIONS_INIT, which sets PyTorch's defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_grid_sample_options {
    pub struct_size: i64,
    ///< Default ASKEW_INTERPOLATION_LINEAR.
    pub mode: askew_interpolation,
    ///< Default ASKEW_GRID_PADDING_ZEROS.
    pub padding_mode: askew_grid_padding,
    ///1 puts -1 and 1 on the centres of the outermost pixels. Default 0: on their outer edges.
    pub align_corners: i64,
}
/**Start from ASKEW_HEATMAP_OPTIONS_INIT. The defaults are RapidOCR's. Lengths are in the map's
pixels, and no number may be NaN.*/
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_heatmap_options {
    pub struct_size: i64,
    /**A pixel is lit if it is strictly greater. This is first rounded to float32, unless the map is
float64. Default 0.3.*/
    pub threshold: f64,
    ///< A rectangle with a lower score is dropped. Default 0.5.
    pub box_threshold: f64,
    ///Each side moves out by `unclip * area / perimeter`. Finite and at least 0. Default 1.6.
    pub unclip: f64,
    ///A rectangle with a shorter side is dropped. Finite and at least 0. Default 3.
    pub min_side: f64,
    ///Likewise, once the sides have moved out. Or the default, -1: `min_side + 2`.
    pub min_unclipped_side: f64,
    /**A step down of this much starts a new line of the reading order. Finite and at least 0.
Default 10.*/
    pub line_gap: f64,
    /**At most this many quads are kept: those with the best scores. At least 0, or -1: no limit.
Default 1000.*/
    pub max_candidates: i64,
    ///1 also lights the three pixels to the right of and below each lit one. Default 1.
    pub dilate: i64,
}
///Start from ASKEW_MAP_OPTIONS_INIT.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_map_options {
    pub struct_size: i64,
    ///< 1 goes through the inverse of each matrix. Default 0.
    pub inverse: i32,
    /**1 says that points lie on pixel edges, as the corners of an upright box do. Quads and rotated
boxes do either way. Default 0.*/
    pub on_edges: i32,
}
/**What a window makes of its real taps `x`, and what each gets of the output's gradient `g`.
A window with no real tap gives 0, and passes no gradient.*/
pub type askew_pool_kind = i32;
/**Start from ASKEW_POOL_OPTIONS_INIT, then set `kind` and `kernel`. The lists are filled as in
askew_window_options.*/
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_pool_options {
    pub struct_size: i64,
    ///< At least 1. Required.
    pub kernel: [i64; 3usize],
    ///< Default 0: the kernel.
    pub stride: [i64; 3usize],
    ///< Before each axis, then after each. At least 0. Default 0.
    pub padding: [i64; 6usize],
    ///< At least 1. Default 1.
    pub dilation: [i64; 3usize],
    ///< Default ASKEW_PADDING_EXPLICIT.
    pub padding_mode: askew_padding,
    ///< Required.
    pub kind: askew_pool_kind,
    ///< NCHW, NHWC, NCDHW or NDHWC. Default 0: channels first.
    pub layout: askew_layout,
    ///For an average: 1 counts all the kernel's taps in `m`. Default 0: only the real ones.
    pub include_padding: i32,
    ///< For a p-norm: finite and at least 1. Default 2.
    pub p: f64,
}
///Start from ASKEW_UPSAMPLE_OPTIONS_INIT, then set `factors`.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_upsample_options {
    pub struct_size: i64,
    ///< One for each axis, outermost first, then 0. At least 1. Required.
    pub factors: [i64; 3usize],
    ///< An askew_layout, as for pooling. Default 0: channels first.
    pub layout: i64,
}
///Start from ASKEW_RESIZE_OPTIONS_INIT, then set `size`.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_resize_options {
    pub struct_size: i64,
    ///< The output's height and width. Required.
    pub size: [i64; 2usize],
    ///< Default ASKEW_INTERPOLATION_LINEAR.
    pub interpolation: askew_interpolation,
    ///< NHWC or NCHW. Default ASKEW_LAYOUT_NHWC.
    pub layout: askew_layout,
    ///< 1 averages over all that a pixel covers. Default 0.
    pub antialias: i64,
}
///How a photo of H by W pixels is fitted to a tensor of `height` by `width`.
pub type askew_fit = i32;
/**Start from ASKEW_IMAGE_TO_TENSOR_OPTIONS_INIT, then set `size`.

A value is `(code - mean[c]) / std[c]`, where the code is `fill[c]`, or is interpolated and
clamped to 0 to 255, but not rounded. c is the output's channel. The arithmetic is float32.*/
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_image_to_tensor_options {
    pub struct_size: i64,
    ///< The output's height and width. Required.
    pub size: [i64; 2usize],
    ///< Default ASKEW_FIT_STRETCH.
    pub fit: askew_fit,
    ///< Default ASKEW_INTERPOLATION_LINEAR.
    pub interpolation: askew_interpolation,
    ///< 1 averages over all that a pixel covers. Default 0.
    pub antialias: i32,
    ///1 exchanges channels 0 and 2, before the lists below apply. It needs C >= 3. Default 0.
    pub swap_rb: i32,
    ///< The length of `mean`: 1 or C. Default 0: the mean is 0.
    pub mean_count: i64,
    ///< The length of `std`: 1 or C. Default 0: it is 1.
    pub std_count: i64,
    ///< The length of `fill`: 1 or C. Default 0: the padding is code 0.
    pub fill_count: i64,
    ///< In codes, within 1e18 of 0. Default NULL.
    pub mean: *const f64,
    ///< In codes, of a magnitude from 1e-18 to 1e18. Default NULL.
    pub std: *const f64,
    ///< The padding, in codes from 0 to 255. It is normalised. Default NULL.
    pub fill: *const f64,
}
///Start from ASKEW_ROI_ALIGN_OPTIONS_INIT, which sets the defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_roi_align_options {
    pub struct_size: i64,
    ///< Height, width: 1 to 2^24. Required.
    pub output_size: [i64; 2usize],
    ///< Input pixels per unit of the boxes. Positive. Default 1.
    pub spatial_scale: f64,
    ///< Samples per side of a bin, up to 256. Default 0: adaptive.
    pub sampling_ratio: i64,
    ///< 1 puts boxes on pixel edges. Default 0, as in torchvision.
    pub aligned: i64,
}
///Start from ASKEW_ROI_ALIGN_ROTATED_OPTIONS_INIT, which sets the defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_roi_align_rotated_options {
    pub struct_size: i64,
    ///< Height, width: 1 to 2^24. Required.
    pub output_size: [i64; 2usize],
    ///< Input pixels per unit of the boxes. Positive. Default 1.
    pub spatial_scale: f64,
    ///< Samples per side of a bin, up to 256. Default 0: adaptive.
    pub sampling_ratio: i64,
    ///< As in askew_roi_align(). Default 1.
    pub aligned: i64,
    ///< 1: a positive angle turns clockwise on screen. Default 1.
    pub clockwise: i64,
}
///Start from ASKEW_PS_ROI_ALIGN_OPTIONS_INIT, which sets the defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_ps_roi_align_options {
    pub struct_size: i64,
    ///< Height, width: 1 to 2^24. Required.
    pub output_size: [i64; 2usize],
    ///< Input pixels per unit of the boxes. Positive. Default 1.
    pub spatial_scale: f64,
    ///< Samples per side of a bin, up to 256. Default 0: adaptive.
    pub sampling_ratio: i64,
}
///Start from ASKEW_PS_ROI_POOL_OPTIONS_INIT, which sets the defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_ps_roi_pool_options {
    pub struct_size: i64,
    ///< Height, width: 1 to 2^24. Required.
    pub output_size: [i64; 2usize],
    ///< Input pixels per unit of the boxes. Positive. Default 1.
    pub spatial_scale: f64,
}
///Start from ASKEW_DEFORM_ROI_POOL_OPTIONS_INIT, which sets the defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_deform_roi_pool_options {
    pub struct_size: i64,
    ///< Height, width: 1 to 2^24. Required.
    pub output_size: [i64; 2usize],
    ///< Input pixels per unit of the boxes. Positive. Default 1.
    pub spatial_scale: f64,
    ///< Samples per side of a bin, up to 256. Default 0: adaptive.
    pub sampling_ratio: i64,
    ///< The share of a box that an offset of 1 moves. Default 0.1.
    pub gamma: f64,
}
///Start from ASKEW_DEFORM_PSROI_POOL_OPTIONS_INIT, which sets the defaults.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct askew_deform_psroi_pool_options {
    pub struct_size: i64,
    ///< Height, width: 1 to 2^24. Required.
    pub output_size: [i64; 2usize],
    ///< O. Required.
    pub output_channels: i64,
    ///< gH, gW. Default 1.
    pub group_size: [i64; 2usize],
    ///< pH, pW. Default 0 and 0: `output_size`.
    pub part_size: [i64; 2usize],
    ///< Input pixels per unit of the boxes. Positive. Default 1.
    pub spatial_scale: f64,
    ///< Samples per side of a bin, 1 to 256. Default 4.
    pub samples_per_part: i64,
    ///< The share of a box that an offset of 1 moves. Default 0.1.
    pub offset_scale: f64,
}
unsafe extern "C" {
    ///The version of the library that is loaded, such as "0.1.0". The text is static.
    pub fn askew_version() -> *const ::core::ffi::c_char;
    ///The ASKEW_VERSION_NUMBER of the library that is loaded.
    pub fn askew_version_number() -> i32;
    ///The name of a code, such as "ASKEW_OK", or "ASKEW_ERROR_UNKNOWN". The text is static.
    pub fn askew_status_name(status: askew_status) -> *const ::core::ffi::c_char;
    /**One line on why this thread's last failed call failed, or "" if none has. Never NULL.
The text lasts until this thread's next failure.*/
    pub fn askew_last_error() -> *const ::core::ffi::c_char;
    /**Names the instruction set that the CPU kernels use, such as "avx2". The text is static.

It is chosen once for the process: the best that the processor runs and that has passed the
test suite, unless the environment variable `ASKEW_SIMD` names another. If that variable names
none of askew_simd_targets(), this call fails, and so does creating a context.*/
    pub fn askew_simd_target(name: *mut *const ::core::ffi::c_char) -> askew_status;
    /**The values of `ASKEW_SIMD` that this processor runs, widest first and separated by spaces, such
as "avx2 sse4 scalar". The text is static.*/
    pub fn askew_simd_targets() -> *const ::core::ffi::c_char;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_context_options_init(
        options: *mut askew_context_options,
        struct_size: i64,
    ) -> askew_status;
    ///Makes a context. `options` may be NULL.
    pub fn askew_context_create(
        options: *const askew_context_options,
        context: *mut *mut askew_context,
    ) -> askew_status;
    /**Makes a context that tells what calls would need without running them.

An operator that is given it checks its arguments as usual, then returns without reading or
writing any tensor's elements. Afterwards askew_context_scratch_peak() of the dry run is the
scratch memory that the most demanding of those calls would use on `model`, under the limit that
`model` has now. Calls that create a tensor or a layer, and copies, are carried out as usual.*/
    pub fn askew_context_create_dry_run(
        model: *const askew_context,
        context: *mut *mut askew_context,
    ) -> askew_status;
    /**Ends the context's threads and frees it. Tensors and layers made with it live on, and queued
work still runs. Freeing the last context of a CUDA device waits for that work.*/
    pub fn askew_context_free(context: *mut askew_context);
    ///The context's device. ASKEW_DEVICE_CPU for NULL.
    pub fn askew_context_device(context: *const askew_context) -> askew_device;
    ///The `cudaStream_t` that the context queues work on. NULL for a CPU context, and for NULL.
    pub fn askew_context_stream(
        context: *const askew_context,
    ) -> *mut ::core::ffi::c_void;
    /**Waits for the work on the context's stream. If a kernel found an error in device data since the
last time, such as a bad index, this returns the first. On the CPU it does nothing.*/
    pub fn askew_context_synchronize(context: *mut askew_context) -> askew_status;
    ///The most threads that a call uses. 0 for NULL.
    pub fn askew_context_num_threads(context: *const askew_context) -> i32;
    /**The bytes of scratch memory held now. Calls that run at the same time each hold their own
block, and blocks are kept for later calls. 0 for NULL.*/
    pub fn askew_context_scratch_size(context: *const askew_context) -> i64;
    ///The most bytes of scratch memory that any one call on this context has used. 0 for NULL.
    pub fn askew_context_scratch_peak(context: *const askew_context) -> i64;
    ///Allocates now, so that a later call that needs up to `bytes` does not have to.
    pub fn askew_context_reserve_scratch(
        context: *mut askew_context,
        bytes: i64,
    ) -> askew_status;
    /**Caps the scratch memory of each later call, and frees idle blocks above the cap. 0 lifts it.
Under a cap, a call takes a slower way to the same result if there is one. Otherwise it fails
with ASKEW_ERROR_SCRATCH_LIMIT.*/
    pub fn askew_context_set_scratch_limit(
        context: *mut askew_context,
        bytes: i64,
    ) -> askew_status;
    ///Frees the scratch memory that no call is using, and no CUDA graph has captured.
    pub fn askew_context_release_scratch(context: *mut askew_context) -> askew_status;
    ///Allocates a row-major tensor of zeros on the context's device, ready for any stream.
    pub fn askew_tensor_create(
        context: *mut askew_context,
        dtype: askew_dtype,
        shape: *const askew_shape,
        tensor: *mut *mut askew_tensor,
    ) -> askew_status;
    /**Makes a handle to the caller's memory, which must be valid whenever a call uses the handle.
@param data    The element whose indices are all 0, aligned to the size of an element. It may be
NULL if there are no elements.
@param strides One for each axis, in elements. NULL means row-major.*/
    pub fn askew_tensor_borrow(
        data: *const ::core::ffi::c_void,
        dtype: askew_dtype,
        shape: *const askew_shape,
        strides: *const i64,
        device: askew_device,
        access: askew_access,
        tensor: *mut *mut askew_tensor,
    ) -> askew_status;
    /**As askew_tensor_borrow(), but allocates nothing: the handle lives in `storage`, and is valid for
as long as that stays where it is. It need not be freed, and freeing it does nothing.*/
    pub fn askew_tensor_borrow_in(
        storage: *mut askew_tensor_storage,
        data: *const ::core::ffi::c_void,
        dtype: askew_dtype,
        shape: *const askew_shape,
        strides: *const i64,
        device: askew_device,
        access: askew_access,
        tensor: *mut *mut askew_tensor,
    ) -> askew_status;
    ///Points a borrowing handle at other memory of the same type, shape, strides and device.
    pub fn askew_tensor_rebind(
        tensor: *mut askew_tensor,
        data: *const ::core::ffi::c_void,
    ) -> askew_status;
    /**Makes a handle to some of the elements of `base`: a slice, a permutation or a reshape. It keeps
alive whatever memory `base` keeps alive, and has the same type, device and access.
@param offset  Where the view's first element is, in elements from that of `base`.
@param strides NULL means row-major. The view must lie between the lowest and the highest
address of `base`.*/
    pub fn askew_tensor_view(
        base: *const askew_tensor,
        offset: i64,
        shape: *const askew_shape,
        strides: *const i64,
        tensor: *mut *mut askew_tensor,
    ) -> askew_status;
    ///Frees the handle. Owned memory is freed with the last handle or DLPack export that shares it.
    pub fn askew_tensor_free(tensor: *mut askew_tensor);
    ///The address of the element whose indices are all 0, on the tensor's device. NULL for NULL.
    pub fn askew_tensor_data(tensor: *const askew_tensor) -> *mut ::core::ffi::c_void;
    ///The type of the elements. 0 for NULL.
    pub fn askew_tensor_dtype(tensor: *const askew_tensor) -> askew_dtype;
    ///The shape, valid for as long as the handle. NULL for NULL.
    pub fn askew_tensor_shape(tensor: *const askew_tensor) -> *const askew_shape;
    ///One stride for each axis, in elements, valid for as long as the handle. NULL for NULL.
    pub fn askew_tensor_strides(tensor: *const askew_tensor) -> *const i64;
    ///Where the elements are. ASKEW_DEVICE_CPU for NULL.
    pub fn askew_tensor_device(tensor: *const askew_tensor) -> askew_device;
    ///Whether the tensor can be an output. ASKEW_ACCESS_READ_ONLY for NULL.
    pub fn askew_tensor_access(tensor: *const askew_tensor) -> askew_access;
    /**Copies the elements of `source` to `destination`, which has the same type and shape. Each may
have any strides. With a CUDA context each may also be on the CPU, and the call then returns
only when the copy is done.*/
    pub fn askew_tensor_copy(
        context: *mut askew_context,
        source: *const askew_tensor,
        destination: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_window_options_init(
        options: *mut askew_window_options,
        struct_size: i64,
    ) -> askew_status;
    /**Gives the output's size and the padding of a convolution, or of columns.
@param size The input's, without batch and channels. Its rank is the number of axes.*/
    pub fn askew_conv_size(
        size: *const askew_shape,
        options: *const askew_window_options,
        result: *mut askew_window_size,
    ) -> askew_status;
    /**As askew_conv_size(), for a transposed convolution.
@param output_padding One for each axis. NULL means zeros.*/
    pub fn askew_conv_transpose_size(
        size: *const askew_shape,
        options: *const askew_window_options,
        output_padding: *const i64,
        result: *mut askew_window_size,
    ) -> askew_status;
    /**Gives the shape of a convolution's weight, and so of its gradient. `groups` divides `outputs`
and `inputs`, which count all channels. The rank of `kernel` is the number of axes.*/
    pub fn askew_weight_shape(
        outputs: i64,
        inputs: i64,
        kernel: *const askew_shape,
        groups: i64,
        weight_layout: askew_weight_layout,
        weight: *mut askew_shape,
    ) -> askew_status;
    /**Gives the shape of an input or output, and so of its gradient. `batch` may be 0.
@param channels_last 1 puts the channels after the axes of `size`, and 0 before.*/
    pub fn askew_window_tensor_shape(
        batch: i64,
        channels: i64,
        size: *const askew_shape,
        channels_last: i32,
        tensor: *mut askew_shape,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_conv2d_options_init(
        options: *mut askew_conv2d_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the shape of askew_conv2d()'s output.
    pub fn askew_conv2d_output_shape(
        input: *const askew_shape,
        weight: *const askew_shape,
        options: *const askew_conv2d_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Convolves once. Output channel `o` is in group `o / (O/G)`, and reads that group's C/G channels.
The weights are packed into scratch memory on each call; a layer does that only once.*/
    pub fn askew_conv2d(
        context: *mut askew_context,
        input: *const askew_tensor,
        weight: *const askew_tensor,
        bias: *const askew_tensor,
        options: *const askew_conv2d_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///The gradients of askew_conv2d().
    pub fn askew_conv2d_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        weight: *const askew_tensor,
        options: *const askew_conv2d_options,
        grad_input: *mut askew_tensor,
        grad_weight: *mut askew_tensor,
        grad_bias: *mut askew_tensor,
    ) -> askew_status;
    ///Gives the shape of askew_depthwise_conv2d()'s output.
    pub fn askew_depthwise_conv2d_output_shape(
        input: *const askew_shape,
        weight: *const askew_shape,
        options: *const askew_conv2d_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Filters each channel alone: output channel `c*M + m` is channel `c` filtered by `weight[m, c]`.
For PyTorch's `[C*M, 1, kH, kW]`, use askew_conv2d() with C groups, which is as fast.*/
    pub fn askew_depthwise_conv2d(
        context: *mut askew_context,
        input: *const askew_tensor,
        weight: *const askew_tensor,
        bias: *const askew_tensor,
        options: *const askew_conv2d_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///The gradients of askew_depthwise_conv2d().
    pub fn askew_depthwise_conv2d_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        weight: *const askew_tensor,
        options: *const askew_conv2d_options,
        grad_input: *mut askew_tensor,
        grad_weight: *mut askew_tensor,
        grad_bias: *mut askew_tensor,
    ) -> askew_status;
    ///Gives the shape of askew_separable_conv2d()'s output. `pointwise` may be NULL.
    pub fn askew_separable_conv2d_output_shape(
        input: *const askew_shape,
        depthwise: *const askew_shape,
        pointwise: *const askew_shape,
        options: *const askew_conv2d_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**A depthwise convolution with no bias, then a 1x1 convolution with `bias`. Stride, padding and
dilation belong to the first. If `pointwise` is NULL, this is askew_depthwise_conv2d().

For 16-bit types, the tensor between the two is float32 on the CPU. On CUDA it has the call's
type, so it is rounded as it would be by two calls, and so is its gradient.*/
    pub fn askew_separable_conv2d(
        context: *mut askew_context,
        input: *const askew_tensor,
        depthwise: *const askew_tensor,
        pointwise: *const askew_tensor,
        bias: *const askew_tensor,
        options: *const askew_conv2d_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**The gradients of askew_separable_conv2d(). If `pointwise` is NULL, `grad_pointwise` must be.
Its scratch memory holds the whole batch's tensor between the two steps.*/
    pub fn askew_separable_conv2d_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        depthwise: *const askew_tensor,
        pointwise: *const askew_tensor,
        options: *const askew_conv2d_options,
        grad_input: *mut askew_tensor,
        grad_depthwise: *mut askew_tensor,
        grad_pointwise: *mut askew_tensor,
        grad_bias: *mut askew_tensor,
    ) -> askew_status;
    ///Gives the shape of askew_conv_transpose2d()'s output.
    pub fn askew_conv_transpose2d_output_shape(
        input: *const askew_shape,
        weight: *const askew_shape,
        options: *const askew_conv2d_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**The transpose of the askew_conv2d() that has this weight and these options, plus `bias`: each
input pixel adds the kernel, scaled by its value, to the output.*/
    pub fn askew_conv_transpose2d(
        context: *mut askew_context,
        input: *const askew_tensor,
        weight: *const askew_tensor,
        bias: *const askew_tensor,
        options: *const askew_conv2d_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///The gradients of askew_conv_transpose2d().
    pub fn askew_conv_transpose2d_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        weight: *const askew_tensor,
        options: *const askew_conv2d_options,
        grad_input: *mut askew_tensor,
        grad_weight: *mut askew_tensor,
        grad_bias: *mut askew_tensor,
    ) -> askew_status;
    ///Makes a layer that does askew_conv2d().
    pub fn askew_conv2d_layer_create(
        context: *mut askew_context,
        weight: *const askew_tensor,
        bias: *const askew_tensor,
        options: *const askew_conv2d_options,
        layer: *mut *mut askew_conv2d_layer,
    ) -> askew_status;
    ///Makes a layer that does askew_depthwise_conv2d().
    pub fn askew_depthwise_conv2d_layer_create(
        context: *mut askew_context,
        weight: *const askew_tensor,
        bias: *const askew_tensor,
        options: *const askew_conv2d_options,
        layer: *mut *mut askew_conv2d_layer,
    ) -> askew_status;
    ///Makes a layer that does askew_separable_conv2d(). `pointwise` may be NULL.
    pub fn askew_separable_conv2d_layer_create(
        context: *mut askew_context,
        depthwise: *const askew_tensor,
        pointwise: *const askew_tensor,
        bias: *const askew_tensor,
        options: *const askew_conv2d_options,
        layer: *mut *mut askew_conv2d_layer,
    ) -> askew_status;
    ///Makes a layer that does askew_conv_transpose2d().
    pub fn askew_conv_transpose2d_layer_create(
        context: *mut askew_context,
        weight: *const askew_tensor,
        bias: *const askew_tensor,
        options: *const askew_conv2d_options,
        layer: *mut *mut askew_conv2d_layer,
    ) -> askew_status;
    ///Frees a layer.
    pub fn askew_conv2d_layer_free(layer: *mut askew_conv2d_layer);
    ///Gives the shape of the layer's output for an input of shape `input`.
    pub fn askew_conv2d_layer_output_shape(
        layer: *const askew_conv2d_layer,
        input: *const askew_shape,
        output: *mut askew_shape,
    ) -> askew_status;
    ///Convolves, with the same result as the layer's operator, bit for bit.
    pub fn askew_conv2d_layer_forward(
        context: *mut askew_context,
        layer: *const askew_conv2d_layer,
        input: *const askew_tensor,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**Gives the number of CUDA devices, which is at least 1. If there is none to use, this fails with
ASKEW_ERROR_DEVICE_UNAVAILABLE, and the message says whether the build, the driver or the device
is what is missing.*/
    pub fn askew_cuda_device_count(count: *mut i32) -> askew_status;
    /**Makes later work on `stream`, a `cudaStream_t` of `device`, wait for all the work that askew has
queued on that device. This thread does not wait. Call it before handing a result to another
library. NULL is the default stream. A stream that is being captured is left alone.*/
    pub fn askew_cuda_stream_wait(
        device: askew_device,
        stream: *mut ::core::ffi::c_void,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_deform_conv2d_options_init(
        options: *mut askew_deform_conv2d_options,
        struct_size: i64,
    ) -> askew_status;
    /**Gives the output's shape, `[N, O, oH, oW]`, where
`oH = (H + top + bottom - dilation * (kH - 1) - 1) / stride + 1`, rounded down.
A side of the input with its padding is at most 2^30.*/
    pub fn askew_deform_conv2d_output_shape(
        input: *const askew_shape,
        weight: *const askew_shape,
        options: *const askew_deform_conv2d_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Convolves once. G and D follow from the shapes. `bias`, `mask` and `options` may be NULL.
The weights are packed into scratch memory on each call; a layer does that only once.*/
    pub fn askew_deform_conv2d(
        context: *mut askew_context,
        input: *const askew_tensor,
        offset: *const askew_tensor,
        weight: *const askew_tensor,
        bias: *const askew_tensor,
        mask: *const askew_tensor,
        options: *const askew_deform_conv2d_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**The gradients of askew_deform_conv2d(). Each is like its tensor, or NULL if it is not wanted,
and work that only an unwanted one needs is skipped. None needs zeroing first, and none depends
on the bias.

A sample that counts as 0 has offset and mask gradients of 0, and adds nothing to the others. At
a whole coordinate, the slope is that towards the next pixel.
@param grad_output Like the forward call's output.
@param mask        May be NULL, and then `grad_mask` must be.
@param options     Those of the forward call, and `scale` and `accumulate`. May be NULL.*/
    pub fn askew_deform_conv2d_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        offset: *const askew_tensor,
        weight: *const askew_tensor,
        mask: *const askew_tensor,
        options: *const askew_deform_conv2d_options,
        grad_input: *mut askew_tensor,
        grad_offset: *mut askew_tensor,
        grad_weight: *mut askew_tensor,
        grad_bias: *mut askew_tensor,
        grad_mask: *mut askew_tensor,
    ) -> askew_status;
    /**Makes a layer on the context's device, with its own copy of `weight` and `bias`.
`bias` and `options` may be NULL. `groups` is G, and `offset_groups` is D.*/
    pub fn askew_deform_conv2d_layer_create(
        context: *mut askew_context,
        weight: *const askew_tensor,
        bias: *const askew_tensor,
        groups: i64,
        offset_groups: i64,
        options: *const askew_deform_conv2d_options,
        layer: *mut *mut askew_deform_conv2d_layer,
    ) -> askew_status;
    ///Frees a layer.
    pub fn askew_deform_conv2d_layer_free(layer: *mut askew_deform_conv2d_layer);
    ///Gives the shape of the layer's output for an input of shape `input`.
    pub fn askew_deform_conv2d_layer_output_shape(
        layer: *const askew_deform_conv2d_layer,
        input: *const askew_shape,
        output: *mut askew_shape,
    ) -> askew_status;
    ///Convolves, with the same result as askew_deform_conv2d(), bit for bit. `mask` may be NULL.
    pub fn askew_deform_conv2d_layer_forward(
        context: *mut askew_context,
        layer: *const askew_deform_conv2d_layer,
        input: *const askew_tensor,
        offset: *const askew_tensor,
        mask: *const askew_tensor,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**Makes a handle to the memory of a DLPack 1.x tensor, read-only if its flags say so.

This takes `managed` over, **even if it fails**. Its deleter is called once: at the failure, or
on the thread that frees the last handle or export that shares the memory. If askew still has
work queued on that CUDA device, the deleter waits for it, and is called by some later call.*/
    pub fn askew_tensor_from_dlpack(
        managed: *mut DLManagedTensorVersioned,
        tensor: *mut *mut askew_tensor,
    ) -> askew_status;
    ///As askew_tensor_from_dlpack(), for the struct from before DLPack 1.0. The handle is writable.
    pub fn askew_tensor_from_dlpack_legacy(
        managed: *mut DLManagedTensor,
        tensor: *mut *mut askew_tensor,
    ) -> askew_status;
    /**Exports a tensor as DLPack 1.0. The receiver calls its deleter once, from any thread, before
this library is unloaded. The export keeps alive whatever memory `tensor` keeps alive, so the
handle may be freed first. Borrowed memory remains the caller's to keep valid.

Device memory that askew allocated is not reused before the work that is on the default stream
when the deleter is called. Work on a non-blocking stream must have ended by then. See
askew_cuda_stream_wait().*/
    pub fn askew_tensor_to_dlpack(
        tensor: *const askew_tensor,
        managed: *mut *mut DLManagedTensorVersioned,
    ) -> askew_status;
    /**As askew_tensor_to_dlpack(), for the struct from before DLPack 1.0. That cannot mark memory as
read-only, so a read-only tensor is refused.*/
    pub fn askew_tensor_to_dlpack_legacy(
        tensor: *const askew_tensor,
        managed: *mut *mut DLManagedTensor,
    ) -> askew_status;
    ///Gives the shape `[B, H, W, 4, 2]`.
    pub fn askew_rrect_to_quads_output_shape(
        rrects: *const askew_shape,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Turns a dense map of rotated rectangles into their corners. It uses no scratch memory.

The cell in row y and column x has the anchor c = (x + 0.5, y + 0.5) * cell_size, and holds the
distances T, R, B and L from there to the top, right, bottom and left sides, then the angle.
Its corners are, with nothing clamped or reordered,

c - L u - T v,   c + R u - T v,   c + R u + B v,   c - L u + B v

@param rrects    `[B, H, W, 5]`. Give a planar map as a view with its axes permuted.
@param cell_size Positive and finite. It does not scale the distances.
@param quads     `[B, H, W, 4, 2]`.*/
    pub fn askew_rrect_to_quads(
        context: *mut askew_context,
        rrects: *const askew_tensor,
        cell_size: f64,
        quads: *mut askew_tensor,
    ) -> askew_status;
    /**The gradient of askew_rrect_to_quads(), which does not depend on the cell size.
@param grad_quads  `[B, H, W, 4, 2]`.
@param grad_rrects Like `rrects`. Overwritten.*/
    pub fn askew_rrect_to_quads_backward(
        context: *mut askew_context,
        grad_quads: *const askew_tensor,
        rrects: *const askew_tensor,
        grad_rrects: *mut askew_tensor,
    ) -> askew_status;
    ///Gives the shape `[K, 4, 2]`.
    pub fn askew_boxes_to_quads_output_shape(
        boxes: *const askew_shape,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Gives the corners of boxes. At angle 0 they are the top left, top right, bottom right and bottom
left, as askew_crop_quads() takes them. It uses no scratch memory.
@param boxes `[K, 5]`.
@param quads `[K, 4, 2]`.*/
    pub fn askew_boxes_to_quads(
        context: *mut askew_context,
        boxes: *const askew_tensor,
        quads: *mut askew_tensor,
    ) -> askew_status;
    ///Gives the shape `[S, 5]`, or `[5]` if `offsets` is NULL.
    pub fn askew_min_area_rect_output_shape(
        points: *const askew_shape,
        offsets: *const askew_shape,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Finds the box of least area that holds a set of points, for one set or many.

The angle is in [-pi/4, pi/4), and w may be less than h. Areas within a factor 1 + 1e-9 of the
least are tied: the least |t| wins, then the negative t. Points on one line give a box with a
side of 0, and one point gives (x, y, 0, 0, 0). A set with a coordinate that is not finite gives
five NaNs, as does an empty one among many. Scratch memory is 32 bytes a point.
@param points  `[P, 2]`: x and y.
@param offsets `[S + 1]`, int32 or int64: set s is the points from `offsets[s]` up to, but
without, `offsets[s + 1]`. If it is NULL, all are one set, and P is at least 1.
@param boxes   `[S, 5]`, or `[5]` without `offsets`.

An offset that is negative, above P or below the one before is an error that names its row. On
CUDA it comes from the next synchronise, and every box is then zeros.*/
    pub fn askew_min_area_rect(
        context: *mut askew_context,
        points: *const askew_tensor,
        offsets: *const askew_tensor,
        boxes: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_iou_options_init(
        options: *mut askew_iou_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the shape `[A, B]`, or `[A]` if aligned.
    pub fn askew_box_iou_rotated_output_shape(
        a: *const askew_shape,
        b: *const askew_shape,
        options: *const askew_iou_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**The area that two boxes share, over that of their union.

It is from 0 to 1 and never NaN. Shapes with a gap between them give exactly 0, and exchanging
two shapes changes no bit. It is worked out in float64, at any distance from the origin.
@param a      `[A, 5]`.
@param b      `[B, 5]`.
@param output `[A, B]`, or `[A]` if aligned.*/
    pub fn askew_box_iou_rotated(
        context: *mut askew_context,
        a: *const askew_tensor,
        b: *const askew_tensor,
        options: *const askew_iou_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///Gives the shape `[A, B]`, or `[A]` if aligned.
    pub fn askew_quad_iou_output_shape(
        a: *const askew_shape,
        b: *const askew_shape,
        options: *const askew_iou_options,
        output: *mut askew_shape,
    ) -> askew_status;
    ///As askew_box_iou_rotated(), for the quads `[A, 4, 2]` and `[B, 4, 2]`.
    pub fn askew_quad_iou(
        context: *mut askew_context,
        a: *const askew_tensor,
        b: *const askew_tensor,
        options: *const askew_iou_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_nms_options_init(
        options: *mut askew_nms_options,
        struct_size: i64,
    ) -> askew_status;
    /**Non-maximum suppression of boxes. Its memory grows as K, and never as the number of pairs.

Entries whose score is NaN are dropped. The rest are ranked by falling score, and equal scores
by rising index. One entry *covers* another if it ranks earlier, has the same label, and their
overlap is **strictly greater** than `iou_threshold`. Dead shapes are kept.
@param boxes   `[K, 5]`. K is at most 2^30.
@param scores  `[K]`.
@param labels  `[K]`, int32 or int64, only compared for equality. May be NULL.
@param indices int64, of rank 1 and any length. It gets the kept entries, best first and all
labels together, then -1 up to its end. A length of K, or of `max_kept`, always
has room for all.
@param count   int64, `[]` or `[1]`. It gets how many are kept. **If that exceeds the length of
`indices`**, the worst of them did not fit.*/
    pub fn askew_nms_rotated(
        context: *mut askew_context,
        boxes: *const askew_tensor,
        scores: *const askew_tensor,
        labels: *const askew_tensor,
        options: *const askew_nms_options,
        indices: *mut askew_tensor,
        count: *mut askew_tensor,
    ) -> askew_status;
    ///As askew_nms_rotated(), for the quads `[K, 4, 2]`.
    pub fn askew_nms_quads(
        context: *mut askew_context,
        quads: *const askew_tensor,
        scores: *const askew_tensor,
        labels: *const askew_tensor,
        options: *const askew_nms_options,
        indices: *mut askew_tensor,
        count: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_warp_perspective_options_init(
        options: *mut askew_warp_perspective_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape: M images of `size`, in the output's layout.
    pub fn askew_warp_perspective_output_shape(
        input: *const askew_shape,
        matrices: *const askew_shape,
        options: *const askew_warp_perspective_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Warps a batch of images. On the CPU it uses no scratch memory.
@param input        N images of C channels. N may be 0.
@param matrices     `[M, 3, 3]`, float32 or float64, whatever the input's type. M may be 0.
@param matrix_index `[M]`, int32 or int64: the image that each matrix reads. If it is NULL,
matrix m reads image m, and M must equal N.
@param output       See askew_warp_perspective_output_shape(). The transparent border reads it.

Late errors name the first bad row: an index outside 0 to N - 1, or a matrix that cannot be
inverted. On CUDA all samples of a bad row are lost, and the other rows are right.*/
    pub fn askew_warp_perspective(
        context: *mut askew_context,
        input: *const askew_tensor,
        matrices: *const askew_tensor,
        matrix_index: *const askew_tensor,
        options: *const askew_warp_perspective_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**The gradients of askew_warp_perspective(), for floating-point images.

Nearest interpolation and a clamped coordinate have slope 0. At a whole coordinate, the linear
slope is that towards the next pixel. A sample that is lost, or has no tap in the image, adds
nothing. A dry run (askew_context_create_dry_run()) tells the scratch memory that a call needs.
@param grad_output   Like the forward call's output.
@param background    What the output held before the forward call. The transparent border needs
it, and no other reads it. Otherwise it may be NULL.
@param options       Those of the forward call. `size` may also be left at 0.
@param grad_input    Like `input`, or NULL. Overwritten. Matrices that share an image add up,
and an image that none reads gets zeros.
@param grad_matrices Like `matrices`, or NULL. Overwritten, all nine entries.

Late errors are those of the forward call.*/
    pub fn askew_warp_perspective_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        matrices: *const askew_tensor,
        matrix_index: *const askew_tensor,
        background: *const askew_tensor,
        options: *const askew_warp_perspective_options,
        grad_input: *mut askew_tensor,
        grad_matrices: *mut askew_tensor,
    ) -> askew_status;
    /**Finds the matrices that take each corner of one quad to the same corner of another.

A matrix is scaled so that its last entry is 1. Where that entry is all but 0, it is scaled so
that w is 1 at the first corner instead.

A quad is *sound* if its coordinates are within [-2^24, 2^24] and no three corners are in line:
at each corner, the cross product of the two sides exceeds in magnitude 1e-9 of the square of
the longer side of the quad's bounding box. It need not be convex. A row with an unsound quad
gets a matrix of zeros, and does not fail the call.
@param from_quads `[M, 4, 2]`: x and y of each corner, float32 or float64. M may be 0.
@param to_quads   Likewise.
@param matrices   `[M, 3, 3]`, float64.
@param valid      `[M]`, bool: whether both quads are sound. May be NULL.*/
    pub fn askew_perspective_transform(
        context: *mut askew_context,
        from_quads: *const askew_tensor,
        to_quads: *const askew_tensor,
        matrices: *mut askew_tensor,
        valid: *mut askew_tensor,
    ) -> askew_status;
    /**Finds the turn, even scale and shift that take one set of points nearest to another, in the
sense of least squares. It is never a mirror. As in every matrix, pixel centres are at integers.

A row is *valid* if its numbers are finite and the best scale is not 0: it exceeds 1e-9 of the
ratio of the two sets' sizes. So the points of neither set may all coincide, but they may be in
line. Any other row gets a matrix of zeros, and does not fail the call.
@param from_points `[M, P, 2]`: x and y of each point, float32 or float64. M may be 0.
@param to_points   Likewise, or `[P, 2]`: one template for all rows.
@param matrices    `[M, 3, 3]`, float64. The last row of a valid one is 0, 0, 1.
@param valid       `[M]`, bool. May be NULL.*/
    pub fn askew_similarity_transform(
        context: *mut askew_context,
        from_points: *const askew_tensor,
        to_points: *const askew_tensor,
        matrices: *mut askew_tensor,
        valid: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_crop_options_init(
        options: *mut askew_crop_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the shape `[K, C, height, width]` of `count` crops from photos like `image`.
    pub fn askew_crop_output_shape(
        image: *const askew_shape,
        count: i64,
        options: *const askew_crop_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Cuts quads out of photos, straightens and normalises them, all in one pass. On the CPU it uses
no scratch memory.

Corners 0 to 3 become a crop's top left, top right, bottom right and bottom left. They are never
sorted: the other winding mirrors the crop. Unlike a matrix's points, **quads lie on pixel
edges**: the box from (2, 1) to (5, 3) is columns 2 to 4 of rows 1 and 2.

A quad's `across` is the longer of its top and bottom sides, and `down` the longer of the other
two, each plus 1e-4 and rounded down. It is *degenerate* if either is 0, or if it is not convex
and sound (see askew_perspective_transform()). Such a quad does not fail the call: it gets width
0, only padding and a matrix of zeros. A quad that is off the photo is ordinary.
@param images        `image_count` photos, uint8 `[H, W, C]`. They have the same C, and may
differ in size. The list may be NULL if it is empty and K is 0.
@param quads         `[K, 4, 2]`: x and y of each corner, float32 or float64. K may be 0.
@param image_index   `[K]`, int32 or int64: the photo of each crop. NULL if there is one photo.
@param half_turn     `[K]`, bool: the crops to turn by 180 degrees, within their own width.
May be NULL.
@param output        `[K, C, height, width]`, float32.
@param widths        `[K]`, int32: the columns of each crop before its padding. May be NULL.
@param crop_matrices `[K, 3, 3]`, float64: each crop's A, from its pixels to the photo's, with
centres at integers and every turn included. May be NULL.

An index outside the list is a late error that names the first bad row. On CUDA that row is
treated as degenerate, and the others are right.*/
    pub fn askew_crop_quads(
        context: *mut askew_context,
        images: *const *const askew_tensor,
        image_count: i64,
        quads: *const askew_tensor,
        image_index: *const askew_tensor,
        half_turn: *const askew_tensor,
        options: *const askew_crop_options,
        output: *mut askew_tensor,
        widths: *mut askew_tensor,
        crop_matrices: *mut askew_tensor,
    ) -> askew_status;
    /**Gives the `widths` and `crop_matrices` that askew_crop_quads() would, without any photo. Either
may be NULL. To sort quads into batches by aspect, set `keep_aspect` and a generous width.*/
    pub fn askew_crop_quads_measure(
        context: *mut askew_context,
        quads: *const askew_tensor,
        half_turn: *const askew_tensor,
        options: *const askew_crop_options,
        widths: *mut askew_tensor,
        crop_matrices: *mut askew_tensor,
    ) -> askew_status;
    /**As askew_crop_quads(), but each crop is given by a matrix, and has the full width.

`direction` must be set, and neither `keep_aspect` nor `turn_tall`. A matrix is degenerate if
it is singular (see ASKEW_DIRECTION_INPUT_TO_OUTPUT), or not finite once inverted or turned.
@param matrices `[K, 3, 3]`, float32 or float64, with pixel centres at integers.*/
    pub fn askew_crop_matrices(
        context: *mut askew_context,
        images: *const *const askew_tensor,
        image_count: i64,
        matrices: *const askew_tensor,
        image_index: *const askew_tensor,
        half_turn: *const askew_tensor,
        options: *const askew_crop_options,
        output: *mut askew_tensor,
        widths: *mut askew_tensor,
        crop_matrices: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_grid_sample_options_init(
        options: *mut askew_grid_sample_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape, `[N, C, oH, oW]`.
    pub fn askew_grid_sample_output_shape(
        input: *const askew_shape,
        grid: *const askew_shape,
        output: *mut askew_shape,
    ) -> askew_status;
    ///Samples each image at its grid's points. `options` may be NULL. It uses no scratch memory.
    pub fn askew_grid_sample(
        context: *mut askew_context,
        input: *const askew_tensor,
        grid: *const askew_tensor,
        options: *const askew_grid_sample_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**The gradients of askew_grid_sample().

At a whole coordinate the linear slope is that towards the next pixel. It is 0 on and beyond the
outermost centres under the border padding, and where the reflection clamps. Nearest has none.
@param grad_output Like the forward call's output.
@param grad_input  Like `input`, or NULL. Overwritten.
@param grad_grid   Like `grid`, or NULL. Overwritten.*/
    pub fn askew_grid_sample_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        grid: *const askew_tensor,
        options: *const askew_grid_sample_options,
        grad_input: *mut askew_tensor,
        grad_grid: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_heatmap_options_init(
        options: *mut askew_heatmap_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives a shape `[capacity, 4, 2]` that has room for all the quads of any map of this shape.
    pub fn askew_heatmap_to_quads_output_shape(
        heatmap: *const askew_shape,
        options: *const askew_heatmap_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Finds a quad around each bright region of a map, in time that is linear in the map.

Lit pixels that touch, even at a corner, form a region. Holes in it are ignored. The region gets
its least rectangle, as from askew_min_area_rect(). Without `dilate` that holds the centres of
its pixels. With it, the whole of those that were lit at first, but for the map's last row and
column. The score is the map's mean over that rectangle, in which NaN, which is never lit,
counts as 0. The sides then move out, and each corner is clamped, so that x is from 0 to W and y
from 0 to H.

**Quads lie on pixel edges**, as askew_crop_quads() and askew_map_quads() take them. Corners run
clockwise on screen, from the upper of the two leftmost. Quads come in reading order: their
first corners are sorted by y, cut into lines by `line_gap`, and sorted by x within each line.

A CUDA context gives ASKEW_ERROR_UNSUPPORTED.
@param heatmap `[H, W]`, of any floating-point type, with at most 2^30 pixels. It may be empty.
@param quads   `[capacity, 4, 2]`, float32 or float64, of any capacity. It gets the quads, then
zeros up to its end.
@param scores  `[capacity]`, of the type of `quads`. Likewise.
@param count   int64, `[]` or `[1]`. It gets how many are kept. **If that exceeds the
capacity**, those with the worst scores did not fit. Of equal scores, that of the
region whose first pixel comes later, row by row, is the worse.*/
    pub fn askew_heatmap_to_quads(
        context: *mut askew_context,
        heatmap: *const askew_tensor,
        options: *const askew_heatmap_options,
        quads: *mut askew_tensor,
        scores: *mut askew_tensor,
        count: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_map_options_init(
        options: *mut askew_map_options,
        struct_size: i64,
    ) -> askew_status;
    /**Takes points through matrices.
@param points `[K, 2]`: x and y. Or `[K, P, 2]`, with P points in each row.*/
    pub fn askew_map_points(
        context: *mut askew_context,
        points: *const askew_tensor,
        matrices: *const askew_tensor,
        options: *const askew_map_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**Takes each corner of quads through matrices. The corners keep their order.
@param quads `[K, 4, 2]`.*/
    pub fn askew_map_quads(
        context: *mut askew_context,
        quads: *const askew_tensor,
        matrices: *const askew_tensor,
        options: *const askew_map_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**Takes rotated boxes through matrices. The angle changes by at most half a turn.

Under a shift, a turn, an even scale or a mirror, the result is the image of the box. Any other
matrix makes a parallelogram of it, if its perspective is taken to be everywhere as at the box's
centre. The result then has that parallelogram's **centre, its area, and the length and
direction of its longer side**. For the exact outline, use askew_boxes_to_quads() and
askew_map_quads().
@param boxes `[K, 5]`: cx, cy, w, h and radians, as in geometry.h.*/
    pub fn askew_map_boxes(
        context: *mut askew_context,
        boxes: *const askew_tensor,
        matrices: *const askew_tensor,
        options: *const askew_map_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_pool_options_init(
        options: *mut askew_pool_options,
        struct_size: i64,
    ) -> askew_status;
    ///As askew_conv_size(), for 1 to 3 axes. It reads only the options that describe the window.
    pub fn askew_pool_size(
        size: *const askew_shape,
        options: *const askew_pool_options,
        result: *mut askew_window_size,
    ) -> askew_status;
    ///Gives the output's shape.
    pub fn askew_pool_output_shape(
        input: *const askew_shape,
        options: *const askew_pool_options,
        output: *mut askew_shape,
    ) -> askew_status;
    ///Pools each channel of a batch of images (rank 4) or volumes (rank 5).
    pub fn askew_pool(
        context: *mut askew_context,
        input: *const askew_tensor,
        options: *const askew_pool_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**The gradient of askew_pool(). Where windows overlap, their shares add up.
@param grad_output Like the forward call's output.
@param input       That of the forward call. An average reads only its shape.
@param grad_input  Like `input`.*/
    pub fn askew_pool_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        options: *const askew_pool_options,
        grad_input: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_upsample_options_init(
        options: *mut askew_upsample_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape: each size times its factor.
    pub fn askew_upsample_output_shape(
        input: *const askew_shape,
        options: *const askew_upsample_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Gives the shape of the input, and so of its gradient, from that of the output's gradient. The
factors must divide its sizes.*/
    pub fn askew_upsample_input_shape(
        grad_output: *const askew_shape,
        options: *const askew_upsample_options,
        input: *mut askew_shape,
    ) -> askew_status;
    /**Repeats each element of a batch of images or volumes: `output[u] = input[u / factor]` on each
axis. It uses no scratch memory.*/
    pub fn askew_upsample(
        context: *mut askew_context,
        input: *const askew_tensor,
        options: *const askew_upsample_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///The gradient of askew_upsample(): the sum of each block.
    pub fn askew_upsample_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        options: *const askew_upsample_options,
        grad_input: *mut askew_tensor,
    ) -> askew_status;
    ///Gives the shape of the columns, `[N, C, kH, kW, oH, oW]`.
    pub fn askew_im2col_output_shape(
        image: *const askew_shape,
        options: *const askew_window_options,
        columns: *mut askew_shape,
    ) -> askew_status;
    /**Writes out what each tap of each output reads from `[N, C, H, W]`, with 0 for padding. It uses
no scratch memory.*/
    pub fn askew_im2col(
        context: *mut askew_context,
        image: *const askew_tensor,
        options: *const askew_window_options,
        columns: *mut askew_tensor,
    ) -> askew_status;
    ///Gives the shape `[N, C, H, W]`, once it has checked that the columns fit a `size` of (H, W).
    pub fn askew_col2im_output_shape(
        columns: *const askew_shape,
        size: *const askew_shape,
        options: *const askew_window_options,
        image: *mut askew_shape,
    ) -> askew_status;
    /**The transpose of askew_im2col(), and so its gradient: each element of `image` becomes the sum of
the taps that read it. The kernel is that of the columns, so `options` may leave it at 0.*/
    pub fn askew_col2im(
        context: *mut askew_context,
        columns: *const askew_tensor,
        options: *const askew_window_options,
        image: *mut askew_tensor,
    ) -> askew_status;
    ///Gives the shape of the columns, `[N, C, kD, kH, kW, oD, oH, oW]`.
    pub fn askew_vol2col_output_shape(
        volume: *const askew_shape,
        options: *const askew_window_options,
        columns: *mut askew_shape,
    ) -> askew_status;
    ///As askew_im2col(), from `[N, C, D, H, W]`.
    pub fn askew_vol2col(
        context: *mut askew_context,
        volume: *const askew_tensor,
        options: *const askew_window_options,
        columns: *mut askew_tensor,
    ) -> askew_status;
    ///As askew_col2im_output_shape(), for a `size` of (D, H, W).
    pub fn askew_col2vol_output_shape(
        columns: *const askew_shape,
        size: *const askew_shape,
        options: *const askew_window_options,
        volume: *mut askew_shape,
    ) -> askew_status;
    ///As askew_col2im(), into `[N, C, D, H, W]`.
    pub fn askew_col2vol(
        context: *mut askew_context,
        columns: *const askew_tensor,
        options: *const askew_window_options,
        volume: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_resize_options_init(
        options: *mut askew_resize_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape: the input's, with `size` for its height and width.
    pub fn askew_resize_output_shape(
        input: *const askew_shape,
        options: *const askew_resize_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Resizes a batch of images.
@param input  N images of C channels: uint8, int8 or floating point. N may be 0.
@param output Of the same type and layout. See askew_resize_output_shape().*/
    pub fn askew_resize(
        context: *mut askew_context,
        input: *const askew_tensor,
        options: *const askew_resize_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_image_to_tensor_options_init(
        options: *mut askew_image_to_tensor_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape, `[C, height, width]`.
    pub fn askew_image_to_tensor_output_shape(
        image: *const askew_shape,
        options: *const askew_image_to_tensor_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Resizes a photo, pads it, orders and normalises its channels and makes it planar, in one pass.
@param image  uint8 `[H, W, C]`.
@param output `[C, height, width]`, of any floating-point type: one slot of a batch, say. For a
channels-last model, give it those strides.
@param matrix `[3, 3]`, float64: from the output's pixels to the photo's, with centres at
integers. May be NULL.*/
    pub fn askew_image_to_tensor(
        context: *mut askew_context,
        image: *const askew_tensor,
        options: *const askew_image_to_tensor_options,
        output: *mut askew_tensor,
        matrix: *mut askew_tensor,
    ) -> askew_status;
    /**Gives the matrix that askew_image_to_tensor() would, from the photo's shape alone.
@param matrix Nine numbers in host memory, row by row.*/
    pub fn askew_image_to_tensor_matrix(
        image: *const askew_shape,
        options: *const askew_image_to_tensor_options,
        matrix: *mut f64,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_roi_align_options_init(
        options: *mut askew_roi_align_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape.
    pub fn askew_roi_align_output_shape(
        input: *const askew_shape,
        rois: *const askew_shape,
        options: *const askew_roi_align_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Averages a regular grid of samples in each bin. O is C.

Along y, with `s` the spatial scale, the box starts at `y1*s - 0.5` and has the height
`h = (y2 - y1)*s` if it is aligned. If not, it starts at `y1*s`, and `h` is at least 1. A bin
has `n` rows of samples, at `start + (i + (a + 0.5)/n) * h/oH`. An adaptive `n`, which any
`sampling_ratio` below 1 asks for, is `h/oH` rounded up, and gives zeros if that is not
positive. Dead samples count in the mean as zeros.*/
    pub fn askew_roi_align(
        context: *mut askew_context,
        input: *const askew_tensor,
        rois: *const askew_tensor,
        options: *const askew_roi_align_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///The gradient of askew_roi_align(). `grad_input` is like the input, which is not needed.
    pub fn askew_roi_align_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        rois: *const askew_tensor,
        options: *const askew_roi_align_options,
        grad_input: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_roi_align_rotated_options_init(
        options: *mut askew_roi_align_rotated_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape.
    pub fn askew_roi_align_rotated_output_shape(
        input: *const askew_shape,
        rois: *const askew_shape,
        options: *const askew_roi_align_rotated_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**askew_roi_align() of rotated boxes. O is C.
@param rois `[K, 6]`: batch index, centre x, centre y, width, height, radians.*/
    pub fn askew_roi_align_rotated(
        context: *mut askew_context,
        input: *const askew_tensor,
        rois: *const askew_tensor,
        options: *const askew_roi_align_rotated_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///The gradient of askew_roi_align_rotated(). `grad_input` is like the input, which is not needed.
    pub fn askew_roi_align_rotated_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        rois: *const askew_tensor,
        options: *const askew_roi_align_rotated_options,
        grad_input: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_ps_roi_align_options_init(
        options: *mut askew_ps_roi_align_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape.
    pub fn askew_ps_roi_align_output_shape(
        input: *const askew_shape,
        rois: *const askew_shape,
        options: *const askew_ps_roi_align_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Aligned askew_roi_align() in which each bin has channels of its own. C is `O*oH*oW`, and bin
`(i, j)` of output channel `o` reads input channel `(o*oH + i)*oW + j`.*/
    pub fn askew_ps_roi_align(
        context: *mut askew_context,
        input: *const askew_tensor,
        rois: *const askew_tensor,
        options: *const askew_ps_roi_align_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///The gradient of askew_ps_roi_align(). `grad_input` is like the input, which is not needed.
    pub fn askew_ps_roi_align_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        rois: *const askew_tensor,
        options: *const askew_ps_roi_align_options,
        grad_input: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_ps_roi_pool_options_init(
        options: *mut askew_ps_roi_pool_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape.
    pub fn askew_ps_roi_pool_output_shape(
        input: *const askew_shape,
        rois: *const askew_shape,
        options: *const askew_ps_roi_pool_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Averages whole pixels, with the channels of askew_ps_roi_align().

The scaled corners are rounded, and `h` is at least 1. Bin `i` has the rows from
`start + floor(i * h/oH)` up to, but without, `start + ceil((i + 1) * h/oH)`. As in torchvision,
those products are rounded to float32, and the input's last row and column are never read.*/
    pub fn askew_ps_roi_pool(
        context: *mut askew_context,
        input: *const askew_tensor,
        rois: *const askew_tensor,
        options: *const askew_ps_roi_pool_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    ///The gradient of askew_ps_roi_pool(). `grad_input` is like the input, which is not needed.
    pub fn askew_ps_roi_pool_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        rois: *const askew_tensor,
        options: *const askew_ps_roi_pool_options,
        grad_input: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_deform_roi_pool_options_init(
        options: *mut askew_deform_roi_pool_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape.
    pub fn askew_deform_roi_pool_output_shape(
        input: *const askew_shape,
        rois: *const askew_shape,
        options: *const askew_deform_roi_pool_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Aligned askew_roi_align() in which each bin moves by an offset (DCNv2). O is C.
@param offset `[K, 2, oH, oW]`, or NULL for no move. Channel 0 is x and channel 1 is y, the
reverse of deformable convolution. The unit is `gamma` times the box's width or height.*/
    pub fn askew_deform_roi_pool(
        context: *mut askew_context,
        input: *const askew_tensor,
        rois: *const askew_tensor,
        offset: *const askew_tensor,
        options: *const askew_deform_roi_pool_options,
        output: *mut askew_tensor,
    ) -> askew_status;
    /**The gradients of askew_deform_roi_pool().
@param grad_input  Like `input`, or NULL.
@param grad_offset Like `offset`, or NULL, which it must be if that is.*/
    pub fn askew_deform_roi_pool_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        rois: *const askew_tensor,
        offset: *const askew_tensor,
        options: *const askew_deform_roi_pool_options,
        grad_input: *mut askew_tensor,
        grad_offset: *mut askew_tensor,
    ) -> askew_status;
    ///Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`.
    pub fn askew_deform_psroi_pool_options_init(
        options: *mut askew_deform_psroi_pool_options,
        struct_size: i64,
    ) -> askew_status;
    ///Gives the output's shape.
    pub fn askew_deform_psroi_pool_output_shape(
        input: *const askew_shape,
        rois: *const askew_shape,
        options: *const askew_deform_psroi_pool_options,
        output: *mut askew_shape,
    ) -> askew_status;
    /**Deformable position-sensitive pooling (DCNv1). C is `O*gH*gW`, and bin `(i, j)` of output
channel `o` reads input channel `(o*gH + i*gH/oH)*gW + j*gW/oW`. Such divisions round down.

Corners are rounded before they are scaled: the box starts at `round(y1)*s - 0.5`, and its
height `h` is `(round(y2) + 1 - round(y1))*s`, or 0.1 if that is more. A bin's `n` rows of
samples are at `start + (i + a/n) * h/oH`, plus its offset. They are live up to half a pixel
outside, not a whole one, and the mean is over the live ones.
@param offset `[K, 2*Q, pH, pW]`, or NULL for no move. The Q classes divide the output channels
evenly. Channel `2q` is x and `2q + 1` is y, and the bin uses part
`(i*pH/oH, j*pW/oW)`. The unit is `offset_scale` times the box's width or height.
@param count  int32, in the output's shape: each bin's live samples. May be NULL.*/
    pub fn askew_deform_psroi_pool(
        context: *mut askew_context,
        input: *const askew_tensor,
        rois: *const askew_tensor,
        offset: *const askew_tensor,
        options: *const askew_deform_psroi_pool_options,
        output: *mut askew_tensor,
        count: *mut askew_tensor,
    ) -> askew_status;
    /**The gradients of askew_deform_psroi_pool(). The counts are held constant.
@param grad_input  Like `input`, or NULL.
@param grad_offset Like `offset`, or NULL, which it must be if that is.*/
    pub fn askew_deform_psroi_pool_backward(
        context: *mut askew_context,
        grad_output: *const askew_tensor,
        input: *const askew_tensor,
        rois: *const askew_tensor,
        offset: *const askew_tensor,
        options: *const askew_deform_psroi_pool_options,
        grad_input: *mut askew_tensor,
        grad_offset: *mut askew_tensor,
    ) -> askew_status;
}
