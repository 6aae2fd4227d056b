//! Where askew's tensors meet ONNX Runtime's. Neither direction copies.

use std::path::Path;

use askew::TensorView;
use ort::session::Session;
use ort::value::TensorRef;

use crate::{Result, about};

pub fn start_runtime(library: &Path) -> Result<()> {
    let runtime = ort::init_from(library)
        .map_err(|error| format!("ONNX Runtime: {error}. Name its library with --runtime"))?;
    runtime.with_telemetry(false).commit();
    Ok(())
}

/// A model with one input and one output, both of `f32`.
pub struct Network(Session);

impl Network {
    pub fn load(path: &Path) -> Result<Self> {
        Ok(Self(about(path, Session::builder()?.commit_from_file(path))?))
    }

    /// The height and width of the input, `[N, C, H, W]`. Where the model has none, `usual`.
    pub fn input_size(&self, usual: [usize; 2]) -> [usize; 2] {
        let shape = self.0.inputs().first().and_then(|input| input.dtype().tensor_shape());
        let fixed = |axis: usize| usize::try_from(*shape?.get(axis)?).ok();
        [fixed(2).unwrap_or(usual[0]), fixed(3).unwrap_or(usual[1])]
    }

    pub fn metadata(&self, key: &str) -> Result<Option<String>> {
        Ok(self.0.metadata()?.custom(key))
    }

    /// Runs the model, and lends its output to `read`.
    pub fn run<T>(
        &mut self,
        input: TensorView<'_, f32>,
        read: impl FnOnce(TensorView<'_, f32>) -> Result<T>,
    ) -> Result<T> {
        let input = TensorRef::from_array_view((input.shape(), input.as_slice()?))?;
        let outputs = self.0.run(ort::inputs![input])?;
        let (shape, values) = outputs[0].try_extract_tensor::<f32>()?;
        let shape: Vec<usize> = shape.iter().map(|&size| size as usize).collect();
        read(TensorView::new(values, &shape)?)
    }
}
