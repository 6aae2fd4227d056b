//! The geometry of a sliding window, and the sizes and shapes that follow from it.

use std::array;

use crate::ffi::{self, check};
use crate::{Result, Shape, WeightLayout, sys};

/// Where the padding comes from. `e` is the kernel's extent, `(kernel - 1) * dilation + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
#[non_exhaustive]
pub enum Padding {
    /// The numbers that are given. With any other mode they must be 0.
    Explicit = sys::ASKEW_PADDING_EXPLICIT,
    /// No padding.
    Valid = sys::ASKEW_PADDING_VALID,
    /// The least that gives `ceil(size / stride)` outputs, or transposed `size * stride`. It is
    /// split evenly, and an odd one goes after.
    Same = sys::ASKEW_PADDING_SAME,
    /// `e - 1` before each axis, and none after. It gives as many outputs as `Same`.
    Causal = sys::ASKEW_PADDING_CAUSAL,
}

/// A window that slides along `N` axes, from 1 to 3. Lists go from the outermost axis inwards.
///
/// On each axis, tap `t` of output `u` reads position `u * stride + t * dilation - before`.
///
/// ```
/// use askew::{Padding, Window};
///
/// let window = Window::new([3, 3]).stride([2, 2]).padding_mode(Padding::Same);
/// let size = window.conv_size([224, 225])?;
/// assert_eq!((size.output, size.before, size.after), ([112, 113], [0, 1], [1, 1]));
/// assert_eq!(window.conv_transpose_size([112, 113], [0, 0])?.output, [224, 226]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Window<const N: usize> {
    kernel: [usize; N],
    stride: [usize; N],
    before: [usize; N],
    after: [usize; N],
    dilation: [usize; N],
    pub(crate) mode: Padding,
}

/// What a size query of a [`Window`] answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WindowSize<const N: usize> {
    /// The output's size.
    pub output: [usize; N],
    /// The padding before each axis, whatever the mode.
    pub before: [usize; N],
    /// The padding after each axis.
    pub after: [usize; N],
    /// 0 unless the convolution is transposed.
    pub output_padding: [usize; N],
}

impl<const N: usize> Window<N> {
    /// Starts from a stride and dilation of 1, and no padding.
    pub const fn new(kernel: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a window has 1 to 3 axes") };
        let (ones, zeros) = ([1; N], [0; N]);
        let mode = Padding::Explicit;
        Self { kernel, stride: ones, before: zeros, after: zeros, dilation: ones, mode }
    }

    /// The step between outputs. At least 1.
    pub const fn stride(self, stride: [usize; N]) -> Self {
        Self { stride, ..self }
    }

    /// The padding on both ends of each axis.
    pub const fn padding(self, padding: [usize; N]) -> Self {
        self.padding_ends(padding, padding)
    }

    /// The padding before each axis, and after each.
    pub const fn padding_ends(self, before: [usize; N], after: [usize; N]) -> Self {
        Self { before, after, ..self }
    }

    /// Has the padding worked out from the input's size.
    pub const fn padding_mode(self, mode: Padding) -> Self {
        Self { mode, ..self }
    }

    /// The step between taps. At least 1.
    pub const fn dilation(self, dilation: [usize; N]) -> Self {
        Self { dilation, ..self }
    }

    /// The output's size and the padding of a convolution, or of columns, over an input of `size`.
    pub fn conv_size(&self, size: [usize; N]) -> Result<WindowSize<N>> {
        let (size, options) = (Shape::raw(&size, "size")?, self.options()?);
        // SAFETY: every pointer is to a local.
        WindowSize::query(|result| unsafe { sys::askew_conv_size(&size, &options, result) })
    }

    /// As [`conv_size`](Self::conv_size), for a transposed convolution. `output_padding` is below
    /// the greater of stride and dilation, and 0 where the mode is `Same` or `Causal`.
    pub fn conv_transpose_size(
        &self,
        size: [usize; N],
        output_padding: [usize; N],
    ) -> Result<WindowSize<N>> {
        let (size, options) = (Shape::raw(&size, "size")?, self.options()?);
        let output_padding = ffi::ints(output_padding, "output_padding")?;
        // SAFETY: every pointer is to a local, and the list has an entry for each axis of `size`.
        WindowSize::query(|result| unsafe {
            sys::askew_conv_transpose_size(&size, &options, output_padding.as_ptr(), result)
        })
    }

    pub(crate) fn options(&self) -> Result<sys::askew_window_options> {
        let mut padding = [0; 6];
        padding[..N].copy_from_slice(&ffi::ints(self.before, "padding")?);
        padding[N..2 * N].copy_from_slice(&ffi::ints(self.after, "padding")?);
        Ok(sys::askew_window_options {
            struct_size: ffi::struct_size::<sys::askew_window_options>(),
            kernel: per_axis(self.kernel, 0, "kernel")?,
            stride: per_axis(self.stride, 1, "stride")?,
            padding,
            dilation: per_axis(self.dilation, 1, "dilation")?,
            padding_mode: self.mode as i64,
        })
    }
}

impl<const N: usize> WindowSize<N> {
    fn query(query: impl FnOnce(*mut sys::askew_window_size) -> sys::askew_status) -> Result<Self> {
        let mut raw = sys::askew_window_size::default();
        check(query(&raw mut raw))?;
        let first = |list: &[i64]| array::from_fn(|axis| ffi::count(list[axis]));
        Ok(Self {
            output: first(&raw.output),
            before: first(&raw.padding),
            after: first(&raw.padding[N..]),
            output_padding: first(&raw.output_padding),
        })
    }
}

/// The list `name` as C has it, where the entries past the last axis hold `unused`.
pub(crate) fn per_axis<const N: usize>(
    values: [usize; N],
    unused: i64,
    name: &str,
) -> Result<[i64; 3]> {
    let mut list = [unused; 3];
    list[..N].copy_from_slice(&ffi::ints(values, name)?);
    Ok(list)
}

/// The shape of a convolution's weight, and of its gradient. `kernel` has 1 to 3 axes, and `groups`
/// divides `outputs` and `inputs`.
///
/// ```
/// assert_eq!(askew::weight_shape(8, 6, &[3, 5], 2, askew::WeightLayout::Hwio)?, [3, 5, 3, 8]);
/// # Ok::<(), askew::Error>(())
/// ```
pub fn weight_shape(
    outputs: usize,
    inputs: usize,
    kernel: &[usize],
    groups: usize,
    weight_layout: WeightLayout,
) -> Result<Shape> {
    let (outputs, inputs) = (ffi::int(outputs, "outputs")?, ffi::int(inputs, "inputs")?);
    let (kernel, groups) = (Shape::raw(kernel, "kernel")?, ffi::int(groups, "groups")?);
    // SAFETY: every pointer is to a local.
    Shape::query(|weight| unsafe {
        sys::askew_weight_shape(outputs, inputs, &kernel, groups, weight_layout as i32, weight)
    })
}

/// The shape of an input or output, and of its gradient. `size` has 1 to 3 axes.
///
/// ```
/// assert_eq!(askew::tensor_shape(2, 3, &[4, 5], true)?, [2, 4, 5, 3]);
/// # Ok::<(), askew::Error>(())
/// ```
#[doc(alias = "askew_window_tensor_shape")]
pub fn tensor_shape(
    batch: usize,
    channels: usize,
    size: &[usize],
    channels_last: bool,
) -> Result<Shape> {
    let (batch, channels) = (ffi::int(batch, "batch")?, ffi::int(channels, "channels")?);
    let size = Shape::raw(size, "size")?;
    // SAFETY: every pointer is to a local.
    Shape::query(|tensor| unsafe {
        sys::askew_window_tensor_shape(batch, channels, &size, channels_last.into(), tensor)
    })
}
