//! The prepared layers, which are one kind of handle in C.

use std::marker::PhantomData;

use crate::ffi::{Handle, check};
use crate::tensor::lend;
use crate::{Context, Float, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

macro_rules! layer {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T> {
            handle: Handle<sys::askew_conv2d_layer>,
            element: PhantomData<T>,
        }

        impl<T: Float> $name<T> {
            /// # Safety
            /// `create` leaves the place that it is given alone, or puts a new layer there.
            pub(super) unsafe fn create(
                create: impl FnOnce(*mut *mut sys::askew_conv2d_layer) -> sys::askew_status,
            ) -> Result<Self> {
                // SAFETY: the caller's promise, and this is the destructor of every layer.
                let handle = unsafe { Handle::create(sys::askew_conv2d_layer_free, create) }?;
                Ok(Self { handle, element: PhantomData })
            }

            /// The output's shape for an input of shape `input`.
            pub fn output_shape(&self, input: &[usize]) -> Result<Shape> {
                let input = Shape::raw(input, "input")?;
                // SAFETY: the layer is live, and the other pointers are to locals.
                Shape::query(|output| unsafe {
                    sys::askew_conv2d_layer_output_shape(self.handle.as_ptr(), &input, output)
                })
            }

            /// Convolves into a new tensor on the context's device.
            pub fn forward<'t>(
                &self,
                context: &Context,
                input: impl Into<TensorView<'t, T>>,
            ) -> Result<Tensor<T>> {
                let input = input.into();
                Tensor::written_by(context, self.output_shape(input.shape())?, |output| {
                    self.forward_into(context, input, output)
                })
            }

            /// Convolves into `output`, which is untouched if this fails.
            pub fn forward_into<'t>(
                &self,
                context: &Context,
                input: impl Into<TensorView<'t, T>>,
                output: impl Into<TensorViewMut<'t, T>>,
            ) -> Result<()> {
                let (input, output) = (input.into(), output.into());
                let layer = self.handle.as_ptr();
                lend!(context, input, output);
                // SAFETY: the layer is live, and every other handle is lent for this call.
                check(unsafe { sys::askew_conv2d_layer_forward(context, layer, input, output) })
            }
        }
    };
}

layer! {
    /// A convolution with its weights packed, from
    /// [`Conv2d::prepare`](crate::Conv2d::prepare). It gives the same results as the
    /// builder's own `forward`, bit for bit.
    ///
    /// It never changes, so any number of threads may use it at the same time, with any contexts on
    /// its device.
    ///
    /// ```
    /// use askew::{Context, Conv2dLayer, Conv2d, Tensor, TensorView};
    ///
    /// let context = Context::cpu()?;
    /// let weight = TensorView::new(&[1.0; 9], &[1, 1, 3, 3])?;
    /// let conv = Conv2d::new().padding([1, 1]);
    /// let layer: Conv2dLayer<f32> = conv.prepare(&context, weight, None)?;
    ///
    /// let mut output = Tensor::zeros(&context, &layer.output_shape(&[1, 1, 2, 2])?)?;
    /// for (frame, sum) in [([1.0, 2.0, 3.0, 4.0], 10.0), ([5.0, 6.0, 7.0, 8.0], 26.0)] {
    ///     let input = TensorView::new(&frame, &[1, 1, 2, 2])?;
    ///     layer.forward_into(&context, input, output.view_mut())?;
    ///     assert_eq!(output.as_slice()?, [sum; 4]);
    /// }
    /// # Ok::<(), askew::Error>(())
    /// ```
    Conv2dLayer
}

layer! {
    /// As [`Conv2dLayer`], from
    /// [`DepthwiseConv2d::prepare`](crate::DepthwiseConv2d::prepare).
    DepthwiseConv2dLayer
}

layer! {
    /// As [`Conv2dLayer`], from
    /// [`SeparableConv2d::prepare`](crate::SeparableConv2d::prepare).
    SeparableConv2dLayer
}

layer! {
    /// As [`Conv2dLayer`], from
    /// [`ConvTranspose2d::prepare`](crate::ConvTranspose2d::prepare).
    ConvTranspose2dLayer
}
