//! The options that convolutions have in common, and their setters.

use crate::{Layout, Padding, Result, Shape, WeightLayout, ffi, sys};

/// What every convolution has, the deformable one too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Steps {
    pub(crate) stride: [usize; 2],
    /// Top, left, bottom, right.
    pub(crate) padding: [usize; 4],
    pub(crate) dilation: [usize; 2],
    pub(crate) allow_tf32: bool,
}

impl Steps {
    pub(crate) const DEFAULT: Self =
        Self { stride: [1; 2], padding: [0; 4], dilation: [1; 2], allow_tf32: false };
}

/// The setters of a builder's field `steps`.
macro_rules! step_setters {
    () => {
        /// The step between windows: height, width. At least 1.
        pub const fn stride(mut self, stride: [usize; 2]) -> Self {
            self.steps.stride = stride;
            self
        }

        /// The padding on both ends of each axis: height, width.
        pub const fn padding(self, padding: [usize; 2]) -> Self {
            self.padding_ends(padding, padding)
        }

        /// The padding before each axis (top, left), and after each (bottom, right).
        pub const fn padding_ends(mut self, before: [usize; 2], after: [usize; 2]) -> Self {
            self.steps.padding = [before[0], before[1], after[0], after[1]];
            self
        }

        /// The step between taps: height, width. At least 1.
        pub const fn dilation(mut self, dilation: [usize; 2]) -> Self {
            self.steps.dilation = dilation;
            self
        }

        /// Lets a GPU round `f32` factors to TF32, which has 10 bits of fraction, and multiply
        /// them on tensor cores. Off by default. Other types and the CPU ignore it.
        pub const fn allow_tf32(mut self, allow_tf32: bool) -> Self {
            self.steps.allow_tf32 = allow_tf32;
            self
        }
    };
}
pub(crate) use step_setters;

/// The rest of an ordinary convolution's options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub(super) padding_mode: Padding,
    pub(super) layout: Layout,
    pub(super) weight_layout: WeightLayout,
    pub(super) groups: usize,
    pub(super) output_padding: [usize; 2],
}

impl Form {
    pub(super) const DEFAULT: Self = Self {
        padding_mode: Padding::Explicit,
        layout: Layout::Nchw,
        weight_layout: WeightLayout::Oihw,
        groups: 1,
        output_padding: [0; 2],
    };

    pub(super) fn options(&self, steps: &Steps) -> Result<sys::askew_conv2d_options> {
        Ok(sys::askew_conv2d_options {
            struct_size: ffi::struct_size::<sys::askew_conv2d_options>(),
            stride: ffi::ints(steps.stride, "stride")?,
            padding: ffi::ints(steps.padding, "padding")?,
            dilation: ffi::ints(steps.dilation, "dilation")?,
            output_padding: ffi::ints(self.output_padding, "output_padding")?,
            groups: ffi::int(self.groups, "groups")?,
            padding_mode: self.padding_mode as i32,
            layout: self.layout as i32,
            weight_layout: self.weight_layout as i32,
            allow_tf32: steps.allow_tf32.into(),
        })
    }

    /// The length of the bias, for an output whose shape a query gave.
    pub(super) fn channels(&self, output: Shape) -> usize {
        output[if self.layout == Layout::Nhwc { 3 } else { 1 }]
    }
}

/// Declares the builder of an ordinary convolution, with the setters that all four have.
macro_rules! builder {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[must_use]
        pub struct $name {
            steps: Steps,
            form: Form,
        }

        impl $name {
            /// Starts from a stride and dilation of 1, no padding, NCHW and OIHW.
            pub const fn new() -> Self {
                Self { steps: Steps::DEFAULT, form: Form::DEFAULT }
            }

            step_setters!();

            /// Has the padding worked out from the input's size.
            pub const fn padding_mode(mut self, mode: $crate::Padding) -> Self {
                self.form.padding_mode = mode;
                self
            }

            /// The order of the axes of the input and the output: `Nchw` or `Nhwc`.
            pub const fn layout(mut self, layout: $crate::Layout) -> Self {
                self.form.layout = layout;
                self
            }

            /// The order of the axes of every weight.
            pub const fn weight_layout(mut self, layout: $crate::WeightLayout) -> Self {
                self.form.weight_layout = layout;
                self
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }
    };
}
pub(super) use builder;
