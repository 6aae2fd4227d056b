//! Region pooling.

use askew::{DeformPsRoiPool, DeformRoiPool, PsRoiAlign, PsRoiPool, RoiAlign, RoiAlignRotated};
use candle_core::{Result, Tensor};

use crate::call::run;

macro_rules! fixed_bins {
    ($name:ident, $builder:ident) => {
        #[doc = concat!("See [`", stringify!($builder), "`]. `input` gets a gradient.")]
        pub fn $name(input: &Tensor, rois: &Tensor, pool: $builder) -> Result<Tensor> {
            let output = run(input, &[Some(rois)], |call| {
                let shape = pool.output_shape(input.dims(), rois.dims())?;
                with_position_types!(T = input, R = rois => {
                    view!(call: input: T, rois: R);
                    call.written(&shape, |out| pool.forward_into(call.context(), input, rois, out))
                })
            })?;

            let (shape, rois) = (input.shape().clone(), rois.detach());
            output.with_gradients(stringify!($name), [Some(input)], move |grad_output| {
                let rois = &rois;
                let gradient = run(grad_output, &[Some(rois)], |call| {
                    with_position_types!(T = grad_output, R = rois => {
                        view!(call: grad_output: T, rois: R);
                        call.written(shape.dims(), |grad_input| {
                            pool.backward_into(call.context(), grad_output, rois, grad_input)
                        })
                    })
                })?;
                Ok([Some(gradient.detached())])
            })
        }
    };
}

fixed_bins!(roi_align, RoiAlign);
fixed_bins!(roi_align_rotated, RoiAlignRotated);
fixed_bins!(ps_roi_align, PsRoiAlign);
fixed_bins!(ps_roi_pool, PsRoiPool);

/// The backward closure of an operator whose bins move.
macro_rules! moving_bins {
    ($pool:ident, $input:ident, $rois:ident, $offset:ident) => {{
        let (input, rois, offset) = ($input.clone(), $rois.detach(), $offset.cloned());
        move |grad_output: &Tensor| {
            let (input, rois, offset) = (&input, &rois, offset.as_ref());
            run(input, &[Some(grad_output), Some(rois), offset], |call| {
                with_position_types!(T = input, R = rois => {
                    let (mut x, mut p) = (call.gradient(input)?, call.gradient(offset)?);
                    view!(call: grad_output: T, input: T, rois: R, offset: T);
                    let (context, to) = (call.context(), (x.view_mut()?, p.view_mut()?));
                    $pool.backward_into(context, grad_output, input, rois, offset, to.0, to.1)?;
                    Ok([x.finish()?, p.finish()?])
                })
            })
        }
    }};
}

/// See [`DeformRoiPool`]. `input` and `offset` get gradients.
pub fn deform_roi_pool(
    input: &Tensor,
    rois: &Tensor,
    offset: Option<&Tensor>,
    pool: DeformRoiPool,
) -> Result<Tensor> {
    let output = run(input, &[Some(rois), offset], |call| {
        let shape = pool.output_shape(input.dims(), rois.dims())?;
        with_position_types!(T = input, R = rois => {
            view!(call: input: T, rois: R, offset: T);
            call.written(&shape, |out| pool.forward_into(call.context(), input, rois, offset, out))
        })
    })?;
    let backward = moving_bins!(pool, input, rois, offset);
    output.with_gradients("deform_roi_pool", [Some(input), offset], backward)
}

/// See [`DeformPsRoiPool`]. It gives the output and the `I32` counts. `input` and `offset` get
/// gradients.
pub fn deform_psroi_pool(
    input: &Tensor,
    rois: &Tensor,
    offset: Option<&Tensor>,
    pool: DeformPsRoiPool,
) -> Result<(Tensor, Tensor)> {
    let (output, count) = run(input, &[Some(rois), offset], |call| {
        let (context, shape) = (call.context(), pool.output_shape(input.dims(), rois.dims())?);
        let mut count = call.output(&shape)?;
        let counts = Some(count.view_mut()?);
        let output = with_position_types!(T = input, R = rois => {
            view!(call: input: T, rois: R, offset: T);
            call.written(&shape, |out| pool.forward_into(context, input, rois, offset, out, counts))
        })?;
        Ok((output, count.finish()?.detached()))
    })?;
    let backward = moving_bins!(pool, input, rois, offset);
    Ok((output.with_gradients("deform_psroi_pool", [Some(input), offset], backward)?, count))
}
