//! Gradients that no peer has on the CPU, against differences, and how they join candle's graph.

use askew_candle::askew::{self, DeformPsRoiPool, DeformRoiPool, Resize, RoiAlign};
use askew_candle::{DeformConv2dConfig, DeformConv2dPack, deform_conv2d};
use candle_core::{DType, Device, Module, Result, Tensor, Var};
use candle_nn::{Optimizer, SGD, VarBuilder, VarMap};

use crate::support::{assert_close, assert_rejected, noise, tensor, values};

/// Checks each input's gradient along a random direction, with every choice of variables.
fn check(inputs: &[Tensor], run: impl Fn(&[Tensor]) -> Result<Tensor>) -> Result<()> {
    const STEP: f64 = 1e-6;
    let weights = noise(run(inputs)?.dims(), 99);
    let loss = |inputs: &[Tensor]| (run(inputs)? * &weights)?.sum_all();

    for chosen in 1..1_usize << inputs.len() {
        let places: Vec<usize> = (0..inputs.len()).filter(|i| chosen >> i & 1 == 1).collect();
        let mut tracked = inputs.to_vec();
        for &i in &places {
            tracked[i] = Var::from_tensor(&inputs[i])?.into_inner();
        }
        let gradients = loss(&tracked)?.backward()?;
        for &i in &places {
            let direction = noise(inputs[i].dims(), 7);
            let moved = |step: f64| {
                let mut moved = inputs.to_vec();
                moved[i] = (&inputs[i] + (&direction * step)?)?;
                loss(&moved)
            };
            let want = ((moved(STEP)? - moved(-STEP)?)? / (2.0 * STEP))?;
            let got = (gradients.get(&tracked[i]).unwrap() * &direction)?.sum_all()?;
            assert_close(&got, &want, 1e-6, &format!("input {i} of {places:?}"));
        }
    }
    Ok(())
}

#[test]
fn any_of_a_convolutions_five_tensors_may_be_variables() -> Result<()> {
    let shapes: [&[usize]; 5] = [&[1, 2, 4, 5], &[1, 8, 3, 4], &[3, 2, 2, 2], &[3], &[1, 4, 3, 4]];
    let inputs: Vec<Tensor> =
        shapes.iter().zip(1..).map(|(shape, seed)| noise(shape, seed)).collect();
    let conv = askew::DeformConv2d::new();
    check(&inputs, |t| deform_conv2d(&t[0], &t[1], &t[2], Some(&t[3]), Some(&t[4]), conv))
}

#[test]
fn slices_of_one_variable_add_their_gradients() -> Result<()> {
    let (weight, conv) = (noise(&[1, 3, 1, 1], 2), askew::DeformConv2d::new());
    check(&[noise(&[2, 3, 4, 5], 1)], |t| {
        let (offset, mask) = (t[0].narrow(1, 0, 2)?, t[0].narrow(1, 2, 1)?);
        deform_conv2d(&t[0], &offset, &weight, None, Some(&mask), conv)
    })
}

#[test]
fn moving_bins_and_corners_match_differences() -> Result<()> {
    let rois = tensor(&[[0.0, 1.2, 0.7, 6.1, 5.4]]);
    let inputs = [noise(&[1, 4, 8, 9], 1), noise(&[1, 2, 2, 3], 2)];
    let pool = DeformRoiPool::new([2, 3]).sampling_ratio(2);
    check(&inputs, |t| askew_candle::deform_roi_pool(&t[0], &rois, Some(&t[1]), pool))?;
    let pool = DeformPsRoiPool::new([2, 3], 2).group_size([2, 1]);
    check(&inputs, |t| Ok(askew_candle::deform_psroi_pool(&t[0], &rois, Some(&t[1]), pool)?.0))?;
    check(&[noise(&[1, 2, 3, 5], 3)], |t| askew_candle::rrect_to_quads(&t[0], 4.0))
}

#[test]
fn regions_that_a_network_predicted_get_no_gradient() -> Result<()> {
    let input = Var::from_tensor(&noise(&[1, 1, 4, 4], 1))?;
    let raw = Var::from_tensor(&tensor(&[[0.0, 0.0, 0.0, 1.0, 1.0]]))?;
    let pooled = askew_candle::roi_align(&input, &(raw.as_tensor() * 2.0)?, RoiAlign::new([1, 1]))?;
    let gradients = pooled.backward()?;
    assert_eq!(values(&gradients.get(&input).unwrap().sum_all()?), [1.0]);
    assert!(gradients.get(&raw).is_none());
    Ok(())
}

#[test]
fn a_missing_gradient_is_an_error_and_not_a_zero() -> Result<()> {
    let input = Var::from_tensor(&noise(&[1, 4, 4, 1], 1))?;
    let resized = askew_candle::resize(&input, Resize::new([2, 2]))?;
    assert_rejected(resized.backward(), "backward is not supported for resize");
    Ok(())
}

#[test]
fn a_new_layer_is_an_ordinary_convolution_that_learns() -> Result<()> {
    let variables = VarMap::new();
    let vb = VarBuilder::from_varmap(&variables, DType::F64, &Device::Cpu);
    let layer = DeformConv2dPack::birefnet(DeformConv2dConfig::new(2, 2, [3, 3]), vb.clone())?;
    let (input, target) = (noise(&[1, 2, 6, 6], 1), noise(&[1, 2, 4, 4], 2));
    let weight = vb.get((2, 2, 3, 3), "regular_conv.weight")?;
    assert_close(&layer.forward(&input)?, &input.conv2d(&weight, 0, 1, 1, 1)?, 1e-12, "output");

    let loss = || candle_nn::loss::mse(&layer.forward(&input)?, &target);
    let (before, mut optimizer) = (values(&loss()?)[0], SGD::new(variables.all_vars(), 0.2)?);
    for _ in 0..30 {
        optimizer.backward_step(&loss()?)?;
    }
    assert!(values(&loss()?)[0] < before / 2.0);
    assert!(values(&vb.get(18, "offset_conv.bias")?).iter().any(|&bias| bias != 0.0));
    Ok(())
}
