//! Runs the model of `small_model.py` from Rust, and checks its outputs.

use std::error::Error;

use ort::session::Session;
use ort::value::TensorRef;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [runtime, operators, model] = arguments.as_slice() else {
        return Err("usage: askew-onnxruntime-host RUNTIME OPERATORS MODEL".into());
    };
    ort::init_from(runtime)?.with_telemetry(false).commit();
    let mut session =
        Session::builder()?.with_operator_library(operators)?.commit_from_file(model)?;

    let pixels = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    let too_deep = TensorRef::from_array_view(([1, 2, 2, 2], &pixels[..]))?;
    let refusal = session.run(ort::inputs![too_deep]).err().ok_or("two channels passed")?;
    assert!(refusal.to_string().contains("askew: DeformConv: input: expected"), "{refusal}");

    let image = TensorRef::from_array_view(([1, 1, 2, 2], &pixels[..4]))?;
    let outputs = session.run(ort::inputs![image])?;
    for name in ["standard", "mmdeploy"] {
        let (shape, values) = outputs[name].try_extract_tensor::<f32>()?;
        assert_eq!(**shape, [1, 1, 2, 2]);
        assert_eq!(values, [4.5, 3.0, 10.5, 6.0]);
    }
    println!("The model is right.");
    Ok(())
}
