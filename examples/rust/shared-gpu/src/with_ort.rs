//! ONNX Runtime works on askew's stream. It reads askew's memory, and askew reads its.

use std::path::Path;

use askew::{Context, ImageToTensor, Layout, Resize, Tensor, TensorView};
use ort::ep::CUDA;
use ort::memory::{AllocationDevice, AllocatorType, MemoryInfo, MemoryType};
use ort::session::Session;
use ort::value::{Shape, TensorRefMut, TensorValueType};

use crate::Result;

/// A model from `input`, `[1, 3, 640, 640]`, to `mask`, `[1, 1, H, W]`, on the first GPU.
#[derive(Debug)]
pub struct Segmenter {
    // Fields drop in order, so the session goes before the context, whose stream it uses.
    session: Session,
    context: Context,
}

impl Segmenter {
    /// Loads the model. The runtime lends no stream outside an operator, so it is given askew's.
    pub fn new(model: &Path) -> Result<Self> {
        let context = Context::cuda(0)?;
        let stream = context.stream().ok_or("a CUDA context has a stream")?;
        // SAFETY: the stream lasts as long as the context, which outlives the session.
        let provider = unsafe { CUDA::default().with_compute_stream(stream.cast()) };
        let session = Session::builder()?
            .with_execution_providers([provider.build().error_on_failure()])?
            .commit_from_file(model)?;
        Ok(Self { session, context })
    }

    /// The mask of a photo, `[H, W, 3]`, at the photo's size. Only those two cross the bus.
    pub fn run(&mut self, photo: TensorView<'_, u8>) -> Result<Tensor<f32>> {
        let context = &self.context;
        let convert = ImageToTensor::new([640, 640]).std(&[255.0]);
        let (mut planes, _) = convert.forward(context, &photo.to_tensor(context)?)?;

        let on_gpu =
            MemoryInfo::new(AllocationDevice::CUDA, 0, AllocatorType::Device, MemoryType::Default)?;
        let (address, shape) = (planes.view_mut().as_mut_ptr(), Shape::new([1, 3, 640, 640]));
        // SAFETY: these are the elements of `planes`, which outlives the run. The work that writes
        // them is earlier on the same stream.
        let input =
            unsafe { TensorRefMut::<f32>::from_raw(on_gpu.to_owned(), address.cast(), shape) }?;
        let mut binding = self.session.create_binding()?;
        binding.bind_input("input", &input)?;
        binding.bind_output_to_device("mask", &on_gpu)?;
        let outputs = self.session.run_binding(&binding)?;

        let mask = outputs["mask"].downcast_ref::<TensorValueType<f32>>()?;
        let &[1, 1, height, width] = &**mask.shape() else {
            return Err(format!("mask: expected [1, 1, H, W], got {}", mask.shape()).into());
        };
        let (shape, strides) =
            ([1, 1, height.try_into()?, width.try_into()?], [0, 0, width.try_into()?, 1]);
        // SAFETY: the mask is row-major `f32` on that device. The runtime reuses its memory only
        // after `outputs` is dropped, and then for later work on the same stream.
        let mask = unsafe {
            TensorView::from_raw_parts(
                mask.data_ptr().cast::<f32>(),
                &shape,
                &strides,
                context.device(),
            )
        }?;
        let enlarge = Resize::new([photo.shape()[0], photo.shape()[1]]).layout(Layout::Nchw);
        Ok(enlarge.forward(context, mask)?.view().to_host(context)?)
    }
}
