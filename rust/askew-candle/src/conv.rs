//! Deformable and ordinary convolution, with or without packed weights.

use std::any::Any;
use std::sync::Arc;

use askew::{Conv2d, Conv2dLayer, DeformConv2d, DeformConv2dLayer};
use candle_core::{Result, Tensor};

use crate::call::run;

/// A layer of askew's, of the weight's type.
pub(crate) type Packed = Arc<dyn Any + Send + Sync>;

/// See [`askew::DeformConv2d`]. Every tensor gets a gradient.
///
/// ```
/// use askew_candle::{askew::DeformConv2d, deform_conv2d};
/// use candle_core::{Device, Tensor};
///
/// let input = Tensor::new(&[[[[10.0_f32, 20.0]]]], &Device::Cpu)?;
/// let offset = Tensor::new(&[[[[0.0_f32, 0.0]], [[0.5, -1.0]]]], &Device::Cpu)?;
/// let weight = Tensor::new(&[[[[2.0_f32]]]], &Device::Cpu)?;
/// let output = deform_conv2d(&input, &offset, &weight, None, None, DeformConv2d::new())?;
/// assert_eq!(output.flatten_all()?.to_vec1::<f32>()?, [30.0, 20.0]);
/// # Ok::<(), candle_core::Error>(())
/// ```
pub fn deform_conv2d(
    input: &Tensor,
    offset: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    mask: Option<&Tensor>,
    conv: DeformConv2d,
) -> Result<Tensor> {
    deform_with(None, input, offset, weight, bias, mask, conv)
}

pub(crate) fn pack_deform(
    weight: &Tensor,
    bias: Option<&Tensor>,
    conv: DeformConv2d,
) -> Result<Packed> {
    run(weight, &[bias], |call| {
        with_type!(Float T = weight => {
            view!(call: weight: T, bias: T);
            Ok(Arc::new(conv.prepare(call.context(), weight, bias)?) as Packed)
        })
    })
}

/// As [`deform_conv2d`], where `packed` may hold the same weight and bias.
pub(crate) fn deform_with(
    packed: Option<&Packed>,
    input: &Tensor,
    offset: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    mask: Option<&Tensor>,
    conv: DeformConv2d,
) -> Result<Tensor> {
    let output = run(input, &[Some(offset), Some(weight), bias, mask], |call| {
        let (context, shape) = (call.context(), conv.output_shape(input.dims(), weight.dims())?);
        with_type!(Float T = input => {
            view!(call: input: T, offset: T, weight: T, bias: T, mask: T);
            let layer = packed.and_then(|layer| layer.downcast_ref::<DeformConv2dLayer<T>>());
            call.written(&shape, |output| match layer {
                Some(layer) => layer.forward_into(context, input, offset, mask, output),
                None => conv.forward_into(context, input, offset, weight, bias, mask, output),
            })
        })
    })?;

    // The largest come first, as those after the second may be copied into one.
    let inputs = [Some(input), Some(offset), mask, Some(weight), bias];
    let (input, offset, weight) = (input.clone(), offset.clone(), weight.clone());
    let (bias, mask) = (bias.cloned(), mask.cloned());
    output.with_gradients("deform_conv2d", inputs, move |grad_output| {
        let (input, offset, weight, mask) = (&input, &offset, &weight, mask.as_ref());
        run(input, &[Some(grad_output), Some(offset), Some(weight), mask], |call| {
            with_type!(Float T = input => {
                let (mut x, mut p) = (call.gradient(input)?, call.gradient(offset)?);
                let (mut w, mut b) = (call.gradient(weight)?, call.gradient(bias.as_ref())?);
                let mut m = call.gradient(mask)?;
                view!(call: grad_output: T, input: T, offset: T, weight: T, mask: T);
                conv.backward_into(
                    call.context(), grad_output, input, offset, weight, mask,
                    x.view_mut()?, p.view_mut()?, w.view_mut()?, b.view_mut()?, m.view_mut()?,
                )?;
                Ok([x.finish()?, p.finish()?, m.finish()?, w.finish()?, b.finish()?])
            })
        })
    })
}

/// See [`askew::Conv2d`]. Every tensor gets a gradient. Unlike candle's own, it takes a stride,
/// padding and dilation for each axis, and runs all groups in one pass.
pub fn conv2d(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    conv: Conv2d,
) -> Result<Tensor> {
    conv_with(None, input, weight, bias, conv)
}

pub(crate) fn pack_conv(weight: &Tensor, bias: Option<&Tensor>, conv: Conv2d) -> Result<Packed> {
    run(weight, &[bias], |call| {
        with_type!(Float T = weight => {
            view!(call: weight: T, bias: T);
            Ok(Arc::new(conv.prepare(call.context(), weight, bias)?) as Packed)
        })
    })
}

/// As [`conv2d`], where `packed` may hold the same weight and bias.
pub(crate) fn conv_with(
    packed: Option<&Packed>,
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    conv: Conv2d,
) -> Result<Tensor> {
    let output = run(input, &[Some(weight), bias], |call| {
        let (context, shape) = (call.context(), conv.output_shape(input.dims(), weight.dims())?);
        with_type!(Float T = input => {
            view!(call: input: T, weight: T, bias: T);
            let layer = packed.and_then(|layer| layer.downcast_ref::<Conv2dLayer<T>>());
            call.written(&shape, |output| match layer {
                Some(layer) => layer.forward_into(context, input, output),
                None => conv.forward_into(context, input, weight, bias, output),
            })
        })
    })?;

    let inputs = [Some(input), Some(weight), bias];
    let (input, weight, bias) = (input.clone(), weight.clone(), bias.cloned());
    output.with_gradients("conv2d", inputs, move |grad_output| {
        let (input, weight) = (&input, &weight);
        run(input, &[Some(grad_output), Some(weight)], |call| {
            with_type!(Float T = input => {
                let (mut x, mut w) = (call.gradient(input)?, call.gradient(weight)?);
                let mut b = call.gradient(bias.as_ref())?;
                view!(call: grad_output: T, input: T, weight: T);
                let to = (x.view_mut()?, w.view_mut()?, b.view_mut()?);
                conv.backward_into(call.context(), grad_output, input, weight, to.0, to.1, to.2)?;
                Ok([x.finish()?, w.finish()?, b.finish()?])
            })
        })
    })
}
