//! Deformable convolution. The kernels have their own suite: this checks that arguments arrive.

use askew::{Context, DeformConv2d, Device, Float, Result, Tensor, TensorView, TensorViewMut};

use crate::support::{assert_rejected, contexts, gpu, noise};

const STRIDE: [usize; 2] = [2, 1];
const PADDING: [usize; 4] = [1, 0, 3, 2];
const DILATION: [usize; 2] = [1, 3];
const CONV: DeformConv2d = DeformConv2d::new()
    .stride(STRIDE)
    .padding_ends([PADDING[0], PADDING[1]], [PADDING[2], PADDING[3]])
    .dilation(DILATION)
    .groups(2)
    .offset_groups(3);
/// Height (7 + 1 + 3 - 3) / 2 + 1, and width (9 + 0 + 2 - 4) / 1 + 1.
const OUTPUT: [usize; 4] = [2, 4, 5, 8];

/// Two groups of three channels, three offset groups of two, and a 3x2 kernel.
struct Case {
    input: Tensor<f32>,
    offset: Tensor<f32>,
    weight: Tensor<f32>,
    bias: Tensor<f32>,
    mask: Tensor<f32>,
}

impl Case {
    fn new() -> Self {
        Self {
            input: noise(&[2, 6, 7, 9], 1.0, 1),
            offset: noise(&[2, 36, 5, 8], 3.0, 2),
            weight: noise(&[4, 3, 3, 2], 1.0, 3),
            bias: noise(&[4], 1.0, 4),
            mask: noise(&[2, 18, 5, 8], 1.0, 5),
        }
    }

    fn to(&self, context: &Context) -> Result<Self> {
        Ok(Self {
            input: self.input.view().to_tensor(context)?,
            offset: self.offset.view().to_tensor(context)?,
            weight: self.weight.view().to_tensor(context)?,
            bias: self.bias.view().to_tensor(context)?,
            mask: self.mask.view().to_tensor(context)?,
        })
    }

    fn forward_into(&self, input: TensorView<f32>, output: TensorViewMut<f32>) -> Result<()> {
        let (offset, weight) = (self.offset.view(), self.weight.view());
        let (bias, mask) = (Some(self.bias.view()), Some(self.mask.view()));
        CONV.forward_into(&Context::cpu()?, input, offset, weight, bias, mask, output)
    }

    /// One output element in float64, with a sample as a tent-weighted sum over the whole image.
    fn expected(&self, [n, o, i, j]: [usize; 4]) -> f64 {
        let at =
            |tensor: &Tensor<f32>, index: &[usize]| f64::from(tensor.view().get(index).unwrap());
        let tent = |a: f64, b: usize| (1.0 - (a - b as f64).abs()).max(0.0);
        let mut sum = at(&self.bias, &[o]);
        for [k, a, b] in indices([3, 3, 2]) {
            let c = o / 2 * 3 + k;
            let q = c / 2 * 6 + a * 2 + b;
            let y = (i * STRIDE[0] + a * DILATION[0]) as f64 - PADDING[0] as f64
                + at(&self.offset, &[n, 2 * q, i, j]);
            let x = (j * STRIDE[1] + b * DILATION[1]) as f64 - PADDING[1] as f64
                + at(&self.offset, &[n, 2 * q + 1, i, j]);
            let sample: f64 = indices([7, 9])
                .map(|[row, column]| (tent(y, row) * tent(x, column), [n, c, row, column]))
                .filter(|&(share, _)| share > 0.0)
                .map(|(share, index)| share * at(&self.input, &index))
                .sum();
            sum += at(&self.weight, &[o, k, a, b]) * at(&self.mask, &[n, q, i, j]) * sample;
        }
        sum
    }

    #[track_caller]
    fn assert_right(&self, output: TensorView<f32>) {
        assert_eq!(output.shape(), OUTPUT);
        for index in indices(OUTPUT) {
            let (got, want) = (f64::from(output.get(&index).unwrap()), self.expected(index));
            assert!((got - want).abs() <= 1e-4, "at {index:?}: expected {want}, got {got}");
        }
    }
}

fn indices<const N: usize>(shape: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    (0..shape.iter().product()).map(move |mut rest: usize| {
        shape.map(|size| {
            let index = rest % size;
            rest /= size;
            index
        })
    })
}

#[test]
fn a_worked_example_gives_exact_values() -> Result<()> {
    let input = TensorView::new(&[1.0, 2.0, 3.0, 4.0], &[1, 1, 2, 2])?;
    let weight = TensorView::new(&[2.0, -1.0], &[1, 1, 1, 2])?;
    let bias = Some(TensorView::new(&[1.0], &[1])?);
    let mask = Some(TensorView::new(&[1.0, 1.0, 0.5, 1.0], &[1, 2, 2, 1])?);
    // The first tap of the second row is dead in each case.
    for dead in [-1.0, f32::NAN, f32::INFINITY, f32::MAX] {
        let offset = [0.5, 0.0, 0.25, dead, -0.5, 0.0, 0.0, 0.0];
        let offset = TensorView::new(&offset, &[1, 4, 2, 1])?;
        let output =
            DeformConv2d::new().forward(&Context::cpu()?, input, offset, weight, bias, mask)?;
        assert_eq!(output.as_slice()?, [1.0 + 2.0 * 2.25 - 0.5 * 1.0, 1.0 - 4.0]);
    }
    Ok(())
}

#[test]
fn a_worked_example_gives_exact_gradients() -> Result<()> {
    for context in &contexts() {
        let upload =
            |data: &[f32], shape: &[usize]| TensorView::new(data, shape)?.to_tensor(context);
        let read = |tensor: &Tensor<f32>| tensor.view().to_host(context)?.into_vec();
        let input = upload(&[1.0, 2.0, 3.0, 4.0], &[1, 1, 2, 2])?;
        let offset = upload(&[0.5, 0.0, 0.25, -1.0, -0.5, 0.0, 0.0, 0.0], &[1, 4, 2, 1])?;
        let weight = upload(&[2.0, -1.0], &[1, 1, 1, 2])?;
        let mask = upload(&[1.0, 1.0, 0.5, 1.0], &[1, 2, 2, 1])?;
        let ones = upload(&[1.0, 1.0], &[1, 1, 2, 1])?;
        let (g, x, p, w) = (ones.view(), input.view(), offset.view(), weight.view());
        let (conv, m) = (DeformConv2d::new(), Some(mask.view()));

        let mut got = conv.backward(context, g, x, p, w, m)?;
        assert_eq!(read(&got.input)?, [0.75, 0.0, 0.75, -0.75]);
        assert_eq!(read(&got.offset)?, [4.0, 0.0, 2.0, 0.0, -1.0, 4.0, 0.5, 4.0]);
        assert_eq!(read(got.mask.as_ref().unwrap())?, [4.5, 0.0, -1.0, -4.0]);
        assert_eq!((read(&got.weight)?, read(&got.bias)?), (vec![2.25, 4.5], vec![2.0]));

        let (step, sum) = (conv.scale(-3.0).accumulate(true), Some(got.weight.view_mut()));
        step.backward_into(context, g, x, p, w, m, None, None, sum, None, None)?;
        assert_eq!(read(&got.weight)?, [-4.5, -9.0]);

        assert!(conv.backward(context, g, x, p, w, None)?.mask.is_none());
        assert_rejected(conv.scale(f64::NAN).backward(context, g, x, p, w, m), "scale: ");
        let stray = got.mask.as_mut().map(Tensor::view_mut);
        let result = conv.backward_into(context, g, x, p, w, None, None, None, None, None, stray);
        assert_rejected(result, "grad_mask: ");
    }
    Ok(())
}

#[test]
fn one_shot_and_layer_match_a_plain_loop_and_each_other() -> Result<()> {
    let (case, context) = (Case::new(), Context::cpu()?);
    let (input, offset, mask) = (case.input.view(), case.offset.view(), Some(case.mask.view()));
    let once =
        CONV.forward(&context, input, offset, case.weight.view(), Some(case.bias.view()), mask)?;
    case.assert_right(once.view());

    // The layer outlives its weights and the context that made it.
    let layer = {
        let Case { weight, bias, .. } = Case::new();
        CONV.prepare(&Context::cpu()?, weight.view(), Some(bias.view()))?
    };
    assert_eq!(layer.output_shape(input.shape())?, OUTPUT);
    assert_eq!(layer.forward(&context, input, offset, mask)?.as_slice()?, once.as_slice()?);
    Ok(())
}

#[test]
fn input_and_output_may_be_channels_last() -> Result<()> {
    let case = Case::new();
    let nhwc = case.input.view().permute(&[0, 2, 3, 1])?.to_tensor(&Context::cpu()?)?;
    let input = TensorView::channels_last(nhwc.as_slice()?, case.input.shape())?;
    let mut values = vec![f32::NAN; OUTPUT.iter().product()];
    case.forward_into(input, TensorViewMut::channels_last(&mut values, &OUTPUT)?)?;
    case.assert_right(TensorView::new(&values, &[2, 5, 8, 4])?.permute(&[0, 3, 1, 2])?);
    Ok(())
}

#[test]
fn threads_write_interleaved_channels_of_one_buffer() -> Result<()> {
    let case = &Case::new();
    let mut values = vec![7.0; 2 * 9 * 5 * 8];
    let mut whole = TensorViewMut::channels_last(&mut values, &[2, 9, 5, 8])?;
    let (first, rest) = whole.view_mut().split_at(1, 4)?;
    let second = rest.narrow(1, 1..5)?;
    std::thread::scope(|scope| {
        for output in [first, second] {
            scope.spawn(move || case.forward_into(case.input.view(), output).unwrap());
        }
    });
    case.assert_right(whole.view().narrow(1, 0..4)?);
    case.assert_right(whole.view().narrow(1, 5..9)?);
    assert!(values.chunks(9).all(|pixel| pixel[4] == 7.0));
    Ok(())
}

#[test]
fn an_empty_batch_succeeds() -> Result<()> {
    let case = Case::new();
    let (input, offset) =
        (TensorView::new(&[], &[0, 6, 7, 9])?, case.offset.view().narrow(0, 2..2)?);
    let output = CONV.forward(&Context::cpu()?, input, offset, case.weight.view(), None, None)?;
    assert_eq!(output.shape(), [0, 4, 5, 8]);
    Ok(())
}

#[test]
fn a_bad_tensor_is_named_and_the_output_is_untouched() -> Result<()> {
    let (case, context) = (Case::new(), Context::cpu()?);
    let (input, offset, weight) = (case.input.view(), case.offset.view(), case.weight.view());
    let mut output = Tensor::from_vec(vec![7.0; 320], &OUTPUT)?;
    let mut run = |input, offset, bias, mask| {
        CONV.forward_into(&context, input, offset, weight, bias, mask, output.view_mut())
    };
    assert_rejected(run(case.bias.view(), offset, None, None), "input: ");
    assert_rejected(run(input, offset.narrow(3, 0..7)?, None, None), "offset: ");
    assert_rejected(run(input, offset, Some(weight), None), "bias: ");
    assert_rejected(run(input, offset, None, Some(offset)), "mask: ");

    let vast = TensorView::with_strides(&[0.0], &[isize::MAX as usize], &[0])?;
    assert_rejected(run(input, offset, Some(vast), None), "bias: ");

    // SAFETY: the view only claims to be on a GPU, and nothing reads it there.
    let elsewhere = unsafe {
        TensorView::from_raw_parts(input.as_ptr(), input.shape(), input.strides(), Device::Cuda(0))
    }?;
    assert_rejected(run(elsewhere, offset, None, None), "input: ");

    assert_rejected(case.forward_into(input, output.view_mut().narrow(1, 0..3)?), "output: ");
    assert_eq!(output.as_slice()?, [7.0; 320]);
    Ok(())
}

#[test]
fn a_bad_option_is_named() -> Result<()> {
    let shape = |conv: DeformConv2d| conv.output_shape(&[1, 1, 4, 4], &[1, 1, 3, 3]);
    assert_eq!(shape(DeformConv2d::default().padding([1, 2]))?, [1, 1, 4, 6]);
    assert_rejected(shape(CONV.stride([0, 1])), "stride");
    assert_rejected(shape(CONV.dilation([1, 0])), "dilation");
    assert_rejected(shape(CONV.padding([usize::MAX, 0])), "padding");
    assert_rejected(CONV.output_shape(&[1; 9], &[1; 4]), "input: ");

    let (case, context) = (Case::new(), Context::cpu()?);
    let weight = case.weight.view();
    assert_rejected(CONV.groups(0).prepare(&context, weight, None), "groups: ");
    assert_rejected(CONV.offset_groups(0).prepare(&context, weight, None), "offset_groups: ");
    Ok(())
}

#[test]
fn on_a_gpu_one_shot_and_layer_match_a_plain_loop() -> Result<()> {
    let Some(gpu) = gpu() else { return Ok(()) };
    let case = Case::new();
    let Case { input, offset, weight, bias, mask } = case.to(&gpu)?;
    let (input, offset, mask) = (input.view(), offset.view(), Some(mask.view()));
    let once = CONV.forward(&gpu, input, offset, weight.view(), Some(bias.view()), mask)?;
    let layer = CONV.prepare(&gpu, weight.view(), Some(bias.view()))?;
    drop((weight, bias));

    for output in [once, layer.forward(&gpu, input, offset, mask)?] {
        assert_eq!(output.device(), Device::Cuda(0));
        case.assert_right(output.view().to_host(&gpu)?.view());
    }
    Ok(())
}

#[test]
fn a_tensor_on_another_device_is_named() -> Result<()> {
    let Some(gpu) = gpu() else { return Ok(()) };
    let (host, device) = (Case::new(), Case::new().to(&gpu)?);
    let run = |context, offset: &Tensor<f32>| {
        CONV.forward(context, device.input.view(), offset.view(), device.weight.view(), None, None)
    };
    let cpu = Context::cpu()?;
    assert_rejected(run(&gpu, &host.offset), "offset: ");
    assert_rejected(run(&cpu, &device.offset), "weight: ");
    assert_rejected(CONV.prepare(&gpu, host.weight.view(), None), "weight: ");
    Ok(())
}

/// `factor` times `value` at each of 16 pixels and channels, through an identity matrix.
fn product<T: Float>(
    context: &Context,
    conv: DeformConv2d,
    zero: T,
    value: T,
    factor: T,
) -> Result<Vec<T>> {
    let upload = |data: &[T], shape: &[usize]| TensorView::new(data, shape)?.to_tensor(context);
    let diagonal: Vec<_> = (0..256).map(|i| if i % 17 == 0 { factor } else { zero }).collect();
    let input = upload(&[value; 256], &[1, 16, 4, 4])?;
    let weight = upload(&diagonal, &[16, 16, 1, 1])?;
    let offset = Tensor::zeros(context, &[1, 2, 4, 4])?;
    let output = conv.forward(context, input.view(), offset.view(), weight.view(), None, None)?;
    output.view().to_host(context)?.into_vec()
}

#[test]
fn tf32_is_used_only_on_request() -> Result<()> {
    let Some(gpu) = gpu() else { return Ok(()) };
    let (exact, fast) = (DeformConv2d::new(), DeformConv2d::new().allow_tf32(true));
    let value = 1.0 + 1.0 / 8192.0_f32;
    assert_eq!(product(&gpu, exact, 0.0, value, 2.0)?, [2.0 * value; 256]);
    assert_eq!(product(&Context::cpu()?, fast, 0.0, value, 2.0)?, [2.0 * value; 256]);
    // A device of compute capability 7.5 has no TF32, and stays exact.
    let rounded = product(&gpu, fast, 0.0, value, 2.0)?;
    assert!(rounded == [2.0; 256] || rounded == [2.0 * value; 256], "got {rounded:?}");
    Ok(())
}

#[test]
fn f64_keeps_its_precision() -> Result<()> {
    let (conv, value) = (DeformConv2d::new(), 1.0 + f64::EPSILON);
    for context in &contexts() {
        assert_eq!(product(context, conv, 0.0, value, 2.0)?, [2.0 * value; 256]);
    }
    Ok(())
}

#[cfg(feature = "half")]
#[test]
fn the_16_bit_types_run() -> Result<()> {
    let conv = DeformConv2d::new();
    let numbers = [0.0, 1.5, -3.0, -4.5];
    for context in &contexts() {
        let [zero, value, factor, want] = numbers.map(half::f16::from_f32);
        assert_eq!(product(context, conv, zero, value, factor)?, [want; 256]);
        let [zero, value, factor, want] = numbers.map(half::bf16::from_f32);
        assert_eq!(product(context, conv, zero, value, factor)?, [want; 256]);
    }
    Ok(())
}
