//! askew works on cudarc's stream, from one of its buffers into another.

use std::sync::Arc;

use askew::{Context, Device, ImageToTensor, TensorView, TensorViewMut};
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut};

use crate::Result;

/// Turns photos that are on a GPU into a network's input.
#[derive(Debug)]
pub struct Preprocessor {
    // Fields drop in order, so the context goes before its stream.
    context: Context,
    stream: Arc<CudaStream>,
}

impl Preprocessor {
    /// Borrows `stream`.
    pub fn new(stream: Arc<CudaStream>) -> Result<Self> {
        let device = Device::Cuda(stream.context().ordinal().try_into()?);
        // SAFETY: the stream is of that device, and is kept for as long as the context.
        let builder =
            unsafe { Context::builder().device(device).stream(stream.cu_stream().cast()) };
        Ok(Self { context: builder.build()?, stream })
    }

    /// Queues the work that turns RGB `pixels` of `size` into `[3, 640, 640]`.
    pub fn run(&self, pixels: &CudaSlice<u8>, size: [u16; 2]) -> Result<CudaSlice<f32>> {
        let (shape, device) = ([size[0].into(), size[1].into(), 3], self.context.device());
        if pixels.len() != shape.iter().product() || pixels.context() != self.stream.context() {
            return Err(format!("pixels: expected {shape:?} on {device}, got {pixels:?}").into());
        }
        let mut planes = self.stream.alloc_zeros::<f32>(3 * 640 * 640)?;

        // Taking a pointer makes the stream wait for the buffer's earlier work.
        let (source, reading) = pixels.device_ptr(&self.stream);
        let (target, writing) = planes.device_ptr_mut(&self.stream);
        let strides = [3 * isize::try_from(shape[1])?, 3, 1];
        // SAFETY: each view is all of its buffer. The guards order whatever else is done with the
        // buffers after this work, and that includes freeing them.
        let (image, output) = unsafe {
            (
                TensorView::from_raw_parts(source as *const u8, &shape, &strides, device)?,
                TensorViewMut::from_raw_parts(
                    target as *mut f32,
                    &[3, 640, 640],
                    &[640 * 640, 640, 1],
                    device,
                )?,
            )
        };
        ImageToTensor::new([640, 640]).std(&[255.0]).forward_into(
            &self.context,
            image,
            output,
            None,
        )?;
        // Dropping a guard records the work, so that comes after the call.
        drop((reading, writing));
        Ok(planes)
    }
}
