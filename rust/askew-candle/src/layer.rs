//! Deformable layers, with their weights under the names that PyTorch modules give them.

use candle_core::{Module, Result, Tensor, bail};
use candle_nn::ops::sigmoid;
use candle_nn::{Init, VarBuilder};

use crate::conv::{Packed, conv_with, deform_with, pack_conv, pack_deform};

/// The arguments of a deformable layer's constructor in PyTorch. Height comes before width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct DeformConv2dConfig {
    in_channels: usize,
    out_channels: usize,
    kernel: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
    dilation: [usize; 2],
    groups: usize,
    offset_groups: usize,
    bias: Option<bool>,
    allow_tf32: bool,
}

impl DeformConv2dConfig {
    /// Starts from a stride and dilation of 1, no padding and one group of each kind.
    pub const fn new(in_channels: usize, out_channels: usize, kernel: [usize; 2]) -> Self {
        Self {
            in_channels,
            out_channels,
            kernel,
            stride: [1; 2],
            padding: [0; 2],
            dilation: [1; 2],
            groups: 1,
            offset_groups: 1,
            bias: None,
            allow_tf32: false,
        }
    }

    /// The step between windows.
    pub const fn stride(self, stride: [usize; 2]) -> Self {
        Self { stride, ..self }
    }

    /// The padding on both ends of each axis.
    pub const fn padding(self, padding: [usize; 2]) -> Self {
        Self { padding, ..self }
    }

    /// The step between taps.
    pub const fn dilation(self, dilation: [usize; 2]) -> Self {
        Self { dilation, ..self }
    }

    /// The groups of the weight, which divide both numbers of channels.
    pub const fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// The groups of input channels that have offsets of their own: mmcv's `deform_groups`.
    pub const fn offset_groups(self, offset_groups: usize) -> Self {
        Self { offset_groups, ..self }
    }

    /// Whether the layer has a bias. The default is that of the module that is loaded, which each
    /// constructor states.
    pub const fn bias(self, bias: bool) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// See [`askew::DeformConv2d::allow_tf32`].
    pub const fn allow_tf32(self, allow_tf32: bool) -> Self {
        Self { allow_tf32, ..self }
    }

    /// Checks what the shapes of the weights are worked out from.
    fn check(&self) -> Result<()> {
        let Self { in_channels, out_channels, kernel, groups, offset_groups, .. } = *self;
        let sizes = [in_channels, out_channels, kernel[0], kernel[1], offset_groups, 3];
        let count = sizes.iter().try_fold(1_usize, |count, &size| count.checked_mul(size));
        if count.is_none_or(|count| count == 0 || isize::try_from(count).is_err()) {
            bail!("config: expected sizes of at least 1 whose product fits an isize, got {self:?}");
        }
        if groups == 0 || in_channels % groups != 0 || out_channels % groups != 0 {
            bail!("groups: expected a divisor of {in_channels} and {out_channels}, got {groups}");
        }
        if in_channels % offset_groups != 0 {
            bail!("offset_groups: expected a divisor of {in_channels}, got {offset_groups}");
        }
        Ok(())
    }
}

/// A weight and a bias, and askew's packed copy of them unless they are being trained.
#[derive(Clone, Debug)]
struct Weights {
    weight: Tensor,
    bias: Option<Tensor>,
    packed: Option<Packed>,
}

impl Weights {
    fn load(
        vb: &VarBuilder<'_>,
        shape: [usize; 4],
        init: Init,
        has_bias: bool,
        pack: impl FnOnce(&Tensor, Option<&Tensor>) -> Result<Packed>,
    ) -> Result<Self> {
        let weight = vb.get_with_hints(&shape, "weight", init)?;
        let bias = has_bias.then(|| vb.get_with_hints(shape[0], "bias", Init::Const(0.0)));
        let bias = bias.transpose()?;
        let trained = weight.track_op() || bias.as_ref().is_some_and(Tensor::track_op);
        let packed = (!trained).then(|| pack(&weight, bias.as_ref())).transpose()?;
        Ok(Self { weight, bias, packed })
    }
}

/// A deformable convolution that is given its offsets: torchvision's `DeformConv2d`, and mmcv's
/// `DeformConv2d` and `ModulatedDeformConv2d`.
///
/// Weights that come from a checkpoint are packed once, into a copy. Variables, such as those of a
/// `VarMap`, are read on each call, and get gradients.
#[derive(Clone, Debug)]
pub struct DeformConv2d {
    weights: Weights,
    conv: askew::DeformConv2d,
    /// The channels of a mask.
    taps: usize,
}

impl DeformConv2d {
    /// Takes `weight` and, by default, `bias`. For mmcv's `DeformConv2d`, which has none, turn
    /// [that](DeformConv2dConfig::bias) off.
    pub fn new(config: DeformConv2dConfig, vb: VarBuilder<'_>) -> Result<Self> {
        Self::load(config, &vb, true)
    }

    fn load(config: DeformConv2dConfig, vb: &VarBuilder<'_>, usual_bias: bool) -> Result<Self> {
        config.check()?;
        let conv = askew::DeformConv2d::new()
            .stride(config.stride)
            .padding(config.padding)
            .dilation(config.dilation)
            .groups(config.groups)
            .offset_groups(config.offset_groups)
            .allow_tf32(config.allow_tf32);
        let [height, width] = config.kernel;
        let shape = [config.out_channels, config.in_channels / config.groups, height, width];
        // The range that PyTorch starts a convolution in.
        let bound = ((shape[1] * height * width) as f64).sqrt().recip();
        let init = Init::Uniform { lo: -bound, up: bound };
        let has_bias = config.bias.unwrap_or(usual_bias);
        let weights = Weights::load(vb, shape, init, has_bias, |w, b| pack_deform(w, b, conv))?;
        Ok(Self { weights, conv, taps: config.offset_groups * height * width })
    }

    /// Convolves. The tensors are those of [`askew::DeformConv2d`], and each gets a gradient.
    pub fn forward(
        &self,
        input: &Tensor,
        offset: &Tensor,
        mask: Option<&Tensor>,
    ) -> Result<Tensor> {
        // Weights that are not packed would take any number of offset groups.
        if offset.dims().get(1) != Some(&(2 * self.taps)) {
            bail!("offset: expected [N, {}, oH, oW], got {:?}", 2 * self.taps, offset.dims());
        }
        let Weights { weight, bias, packed } = &self.weights;
        deform_with(packed.as_ref(), input, offset, weight, bias.as_ref(), mask, self.conv)
    }

    /// `[O, C/G, kH, kW]`.
    pub fn weight(&self) -> &Tensor {
        &self.weights.weight
    }

    /// `[O]`.
    pub fn bias(&self) -> Option<&Tensor> {
        self.weights.bias.as_ref()
    }
}

/// An ordinary convolution over the deformable one's windows. New weights start at 0.
#[derive(Clone, Debug)]
struct Predictor {
    weights: Weights,
    conv: askew::Conv2d,
}

impl Predictor {
    fn load(config: DeformConv2dConfig, vb: &VarBuilder<'_>, outputs: usize) -> Result<Self> {
        let conv = askew::Conv2d::new()
            .stride(config.stride)
            .padding(config.padding)
            .dilation(config.dilation)
            .allow_tf32(config.allow_tf32);
        let shape = [outputs, config.in_channels, config.kernel[0], config.kernel[1]];
        let weights =
            Weights::load(vb, shape, Init::Const(0.0), true, |w, b| pack_conv(w, b, conv))?;
        Ok(Self { weights, conv })
    }

    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let Weights { weight, bias, packed } = &self.weights;
        conv_with(packed.as_ref(), input, weight, bias.as_ref(), self.conv)
    }
}

#[derive(Clone, Debug)]
enum Mask {
    None,
    /// The sigmoid of the channels that follow the offsets.
    AfterOffsets,
    /// Twice the sigmoid of a convolution of its own.
    Modulator(Box<Predictor>),
}

/// A deformable convolution that works out its offsets and mask from its input, and so is a
/// [`Module`]. Its weights are kept as those of a [`DeformConv2d`] are.
///
/// ```
/// use askew_candle::{DeformConv2dConfig, DeformConv2dPack};
/// use candle_core::{DType, Device, Module, Tensor};
/// use candle_nn::{VarBuilder, VarMap};
///
/// // For a checkpoint, use `VarBuilder::from_pth` or `from_buffered_safetensors`.
/// let vb = VarBuilder::from_varmap(&VarMap::new(), DType::F32, &Device::Cpu);
/// let config = DeformConv2dConfig::new(8, 16, [3, 3]).padding([1, 1]);
/// let layer = DeformConv2dPack::mmcv_modulated(config, vb.pp("layer3.0.conv2"))?;
///
/// let input = Tensor::ones((1, 8, 20, 20), DType::F32, &Device::Cpu)?;
/// assert_eq!(layer.forward(&input)?.dims(), [1, 16, 20, 20]);
/// # Ok::<(), candle_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DeformConv2dPack {
    conv: DeformConv2d,
    offsets: Predictor,
    mask: Mask,
}

impl DeformConv2dPack {
    /// mmcv's `DeformConv2dPack`, its `DCN`. It takes `weight` and `conv_offset`, and by default no
    /// `bias`.
    pub fn mmcv(config: DeformConv2dConfig, vb: VarBuilder<'_>) -> Result<Self> {
        let conv = DeformConv2d::load(config, &vb, false)?;
        let offsets = Predictor::load(config, &vb.pp("conv_offset"), 2 * conv.taps)?;
        Ok(Self { conv, offsets, mask: Mask::None })
    }

    /// mmcv's `ModulatedDeformConv2dPack`, its `DCNv2`. It takes `weight`, `conv_offset` and, by
    /// default, `bias`.
    pub fn mmcv_modulated(config: DeformConv2dConfig, vb: VarBuilder<'_>) -> Result<Self> {
        let conv = DeformConv2d::load(config, &vb, true)?;
        let offsets = Predictor::load(config, &vb.pp("conv_offset"), 3 * conv.taps)?;
        Ok(Self { conv, offsets, mask: Mask::AfterOffsets })
    }

    /// BiRefNet's `DeformableConv2d`. It takes `offset_conv`, `modulator_conv` and `regular_conv`,
    /// which by default has no bias. That module's padding is 1 by default, so set it.
    pub fn birefnet(config: DeformConv2dConfig, vb: VarBuilder<'_>) -> Result<Self> {
        let conv = DeformConv2d::load(config, &vb.pp("regular_conv"), false)?;
        let offsets = Predictor::load(config, &vb.pp("offset_conv"), 2 * conv.taps)?;
        let modulator = Predictor::load(config, &vb.pp("modulator_conv"), conv.taps)?;
        Ok(Self { conv, offsets, mask: Mask::Modulator(Box::new(modulator)) })
    }
}

impl Module for DeformConv2dPack {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let (predicted, taps) = (self.offsets.forward(input)?, self.conv.taps);
        let mask = match &self.mask {
            Mask::None => None,
            Mask::AfterOffsets => Some(sigmoid(&predicted.narrow(1, 2 * taps, taps)?)?),
            Mask::Modulator(modulator) => Some((sigmoid(&modulator.forward(input)?)? * 2.0)?),
        };
        self.conv.forward(input, &predicted.narrow(1, 0, 2 * taps)?, mask.as_ref())
    }
}
