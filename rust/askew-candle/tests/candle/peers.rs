//! Weights, outputs and gradients from torchvision and mmcv. `./dev test --only candle` has
//! `peer_cases.py` write them, and names their folder in `ASKEW_PEER_CASES`.

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;

use askew_candle::askew::{
    BoxIouRotated, Conv2d, Direction, GridPadding, GridSample, Interpolation, Layout, NmsRotated,
    PsRoiAlign, PsRoiPool, Resize, RoiAlign, RoiAlignRotated, WarpPerspective,
};
use askew_candle::{DeformConv2d, DeformConv2dConfig, DeformConv2dPack};
use candle_core::{DType, Device, Module, Result, Tensor, Var, pickle};
use candle_nn::VarBuilder;

use crate::support::assert_close;

/// Both sides sum a few hundred `f32` terms, in different orders.
const TOLERANCE: f64 = 1e-4;

const CONFIG: DeformConv2dConfig = DeformConv2dConfig::new(8, 6, [3, 2])
    .stride([2, 1])
    .padding([1, 2])
    .dilation([1, 2])
    .groups(2)
    .offset_groups(4);

type Get<'a> = &'a dyn Fn(&str) -> Tensor;

/// Runs a case from its checkpoint, and then with a variable for each tensor that has a gradient.
fn check(name: &str, run: impl Fn(Get<'_>, VarBuilder<'_>) -> Result<Tensor>) -> Result<()> {
    let folder = env::var_os("ASKEW_PEER_CASES").expect("ASKEW_PEER_CASES names the cases' folder");
    let path = PathBuf::from(folder).join(name).with_extension("pth");
    let case: HashMap<String, Tensor> = pickle::read_all(&path)?.into_iter().collect();
    let run = |vb: VarBuilder<'_>| run(&|key| vb.get_unchecked(key).unwrap(), vb.pp("layer"));

    let output = run(VarBuilder::from_pth(&path, DType::F32, &Device::Cpu)?)?;
    assert_close(&output, &case["output"], TOLERANCE, name);
    assert!(!output.track_op());
    let Some(grad_output) = case.get("grad_output") else { return Ok(()) };

    let trained: Vec<&str> = case.keys().filter_map(|key| key.strip_prefix("grad.")).collect();
    assert!(trained.contains(&"input"));
    // With the input alone, layers keep their packed weights.
    for keys in [&trained[..], &["input"]] {
        let mut tensors = case.clone();
        for &key in keys {
            tensors.insert(key.into(), Var::from_tensor(&case[key])?.into_inner());
        }
        let output = run(VarBuilder::from_tensors(tensors.clone(), DType::F32, &Device::Cpu))?;
        assert_close(&output, &case["output"], TOLERANCE, name);
        let gradients = (output * grad_output)?.sum_all()?.backward()?;
        for &key in keys {
            let (got, key) = (gradients.get(&tensors[key]).expect(key), format!("grad.{key}"));
            assert_close(got, &case[&key], TOLERANCE, &format!("{name}: {key}"));
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs torchvision's cases"]
fn torchvisions_layer() -> Result<()> {
    check("torchvision", |get, vb| {
        DeformConv2d::new(CONFIG, vb)?.forward(&get("input"), &get("offset"), Some(&get("mask")))
    })
}

#[test]
#[ignore = "needs torchvision's cases"]
fn birefnets_layer_in_each_of_its_sizes() -> Result<()> {
    [1, 3, 7].into_iter().try_for_each(|side| {
        let config = DeformConv2dConfig::new(8, 6, [side; 2]).padding([side / 2; 2]);
        check(&format!("birefnet{side}"), |get, vb| {
            DeformConv2dPack::birefnet(config, vb)?.forward(&get("input"))
        })
    })
}

#[test]
#[ignore = "needs mmcv's cases"]
fn mmcvs_layers() -> Result<()> {
    check("mmcv_pack", |get, vb| DeformConv2dPack::mmcv(CONFIG, vb)?.forward(&get("input")))?;
    check("mmcv_modulated_pack", |get, vb| {
        DeformConv2dPack::mmcv_modulated(CONFIG, vb)?.forward(&get("input"))
    })?;
    check("mmcv_plain", |get, vb| {
        DeformConv2d::new(CONFIG.bias(false), vb)?.forward(&get("input"), &get("offset"), None)
    })
}

#[test]
#[ignore = "needs torchvision's cases"]
fn torchvisions_regions() -> Result<()> {
    let pool = RoiAlign::new([2, 3]).spatial_scale(0.5).sampling_ratio(2).aligned(true);
    check("roi_align", |get, _| askew_candle::roi_align(&get("input"), &get("rois"), pool))?;
    let pool = PsRoiAlign::new([2, 2]).spatial_scale(0.5).sampling_ratio(2);
    check("ps_roi_align", |get, _| askew_candle::ps_roi_align(&get("input"), &get("rois"), pool))?;
    let pool = PsRoiPool::new([2, 2]).spatial_scale(0.5);
    check("ps_roi_pool", |get, _| askew_candle::ps_roi_pool(&get("input"), &get("rois"), pool))
}

#[test]
#[ignore = "needs torchvision's cases"]
fn pytorchs_convolution_and_resampling() -> Result<()> {
    let conv = Conv2d::new().stride([2, 1]).padding([1, 2]).dilation([1, 2]).groups(2);
    check("conv2d", |get, _| {
        askew_candle::conv2d(&get("input"), &get("layer.weight"), Some(&get("layer.bias")), conv)
    })?;
    let sample = GridSample::new().mode(Interpolation::Cubic).padding_mode(GridPadding::Reflection);
    check("grid_sample", |get, _| askew_candle::grid_sample(&get("input"), &get("grid"), sample))?;
    let warp = WarpPerspective::new([6, 7], Direction::OutputToInput).layout(Layout::Nchw);
    check("warp_perspective", |get, _| {
        askew_candle::warp_perspective(&get("input"), &get("matrices"), None, warp)
    })?;
    let resize = Resize::new([4, 5]).antialias(true).layout(Layout::Nchw);
    check("resize", |get, _| askew_candle::resize(&get("input"), resize))
}

#[test]
#[ignore = "needs mmcv's cases"]
fn mmcvs_rotated_boxes() -> Result<()> {
    let pool = RoiAlignRotated::new([2, 3]).spatial_scale(0.5).sampling_ratio(2).clockwise(false);
    check("roi_align_rotated", |get, _| {
        askew_candle::roi_align_rotated(&get("input"), &get("rois"), pool)
    })?;
    check("box_iou_rotated", |get, _| {
        askew_candle::box_iou_rotated(&get("a"), &get("b"), BoxIouRotated::new())
    })?;
    check("nms_rotated", |get, _| {
        askew_candle::nms_rotated(&get("boxes"), &get("scores"), None, NmsRotated::new(0.2))
    })
}
