//! Ordinary convolutions. The kernels have their own suite: this checks that arguments arrive.

use askew::{
    Context, Conv2d, ConvTranspose2d, DepthwiseConv2d, Layout, Padding, Result, SeparableConv2d,
    Tensor, TensorView, WeightLayout,
};

use crate::support::{assert_rejected, contexts, noise};

/// Sets every option that the four share to something other than its default.
macro_rules! unusual {
    ($options:ident) => {
        $options::new()
            .stride([2, 1])
            .padding_ends([1, 0], [3, 2])
            .dilation([1, 3])
            .layout(Layout::Nhwc)
            .weight_layout(WeightLayout::Hwio)
    };
}

const INPUT: [usize; 4] = [2, 7, 9, 6];

/// Height (7 + 1 + 3 - 3) / 2 + 1, and width (9 + 0 + 2 - 4) / 1 + 1, for a 3x2 kernel.
const fn output(channels: usize) -> [usize; 4] {
    [2, 5, 8, channels]
}

fn random<const N: usize>(context: &Context, shapes: [&[usize]; N]) -> [Tensor<f32>; N] {
    let mut seed = 0;
    shapes.map(|shape| {
        seed += 1;
        noise(shape, 1.0, seed).view().to_tensor(context).unwrap()
    })
}

fn values(context: &Context, tensor: &Tensor<f32>) -> Vec<f32> {
    tensor.view().to_host(context).unwrap().into_vec().unwrap()
}

fn dot(context: &Context, a: &Tensor<f32>, b: &Tensor<f32>) -> f64 {
    assert_eq!(a.shape(), b.shape());
    let (a, b) = (values(context, a), values(context, b));
    a.into_iter().zip(b).map(|(a, b)| f64::from(a) * f64::from(b)).sum()
}

/// The output is the bias plus a part that is linear in each of the other tensors. So for each of
/// those, its product with its gradient, plus the same for the bias, is the output's with its own.
#[track_caller]
fn assert_adjoint(
    context: &Context,
    output: [&Tensor<f32>; 2],
    bias: [&Tensor<f32>; 2],
    others: &[[&Tensor<f32>; 2]],
) {
    let want = dot(context, output[0], output[1]) - dot(context, bias[0], bias[1]);
    assert!(want.abs() > 0.1, "{want} is too small to tell anything");
    for [tensor, gradient] in others {
        let got = dot(context, tensor, gradient);
        assert!((got - want).abs() < 1e-3, "expected {want}, got {got}");
    }
}

macro_rules! check_operator {
    ($conv:expr, $input:expr, $weight:expr, $output:expr) => {
        for context in &contexts() {
            let [x, w, b, g] = random(context, [&$input, &$weight, &$output[3..], &$output]);
            assert_eq!($conv.output_shape(x.shape(), w.shape())?, $output);
            let y = $conv.forward(context, x.view(), w.view(), Some(b.view()))?;
            let layer = $conv.prepare(context, w.view(), Some(b.view()))?;
            assert_eq!(values(context, &layer.forward(context, x.view())?), values(context, &y));

            let d = $conv.backward(context, g.view(), x.view(), w.view())?;
            assert_adjoint(context, [&y, &g], [&b, &d.bias], &[[&x, &d.input], [&w, &d.weight]]);
            let mut alone = Tensor::zeros(context, w.shape())?;
            let wanted = Some(alone.view_mut());
            $conv.backward_into(context, g.view(), x.view(), w.view(), None, wanted, None)?;
            assert_eq!(values(context, &alone), values(context, &d.weight));
        }
    };
}

#[test]
fn conv2d_agrees_with_its_layer_and_its_gradients() -> Result<()> {
    check_operator!(unusual!(Conv2d).groups(2), INPUT, [3, 2, 3, 4], output(4));
    Ok(())
}

#[test]
fn depthwise_agrees_with_its_layer_and_its_gradients() -> Result<()> {
    check_operator!(unusual!(DepthwiseConv2d), INPUT, [3, 2, 6, 2], output(12));
    Ok(())
}

#[test]
fn transposed_agrees_with_its_layer_and_its_gradients() -> Result<()> {
    let conv = unusual!(ConvTranspose2d).groups(2).output_padding([1, 2]);
    check_operator!(conv, output(4), [3, 2, 3, 4], [2, 7 + 1, 9 + 2, 6]);
    Ok(())
}

#[test]
fn separable_agrees_with_its_layer_and_its_gradients() -> Result<()> {
    let conv = unusual!(SeparableConv2d);
    for context in &contexts() {
        let [x, w, p, b, g] =
            random(context, [&INPUT, &[3, 2, 6, 2], &[1, 1, 12, 5], &[5], &output(5)]);
        let y = conv.forward(context, x.view(), w.view(), p.view(), Some(b.view()))?;
        let layer = conv.prepare(context, w.view(), p.view(), Some(b.view()))?;
        assert_eq!(values(context, &layer.forward(context, x.view())?), values(context, &y));

        let d = conv.backward(context, g.view(), x.view(), w.view(), p.view())?;
        let others = [[&x, &d.input], [&w, &d.depthwise], [&p, &d.pointwise]];
        assert_adjoint(context, [&y, &g], [&b, &d.bias], &others);
    }
    Ok(())
}

#[test]
fn same_padding_follows_the_dilated_kernel() -> Result<()> {
    let input = TensorView::new(&[1.0, 2.0, 3.0, 4.0, 5.0], &[1, 1, 1, 5])?;
    let weight = TensorView::new(&[1.0_f64; 3], &[1, 1, 1, 3])?;
    let conv = Conv2d::default().dilation([2, 2]).padding_mode(Padding::Same);
    let run = |conv: Conv2d| conv.forward(&Context::cpu()?, input, weight, None)?.into_vec();
    assert_eq!(run(conv)?, [4.0, 6.0, 9.0, 6.0, 8.0]);
    assert_eq!(run(conv.stride([2, 2]))?, [4.0, 9.0, 8.0]);
    Ok(())
}

#[test]
fn a_bad_argument_is_named() -> Result<()> {
    let (conv, context) = (Conv2d::new(), &Context::cpu()?);
    let shape = |conv: Conv2d| conv.output_shape(&[1, 4, 5, 5], &[6, 4, 3, 3]);
    assert_eq!(shape(conv.padding([1, 2]))?, [1, 6, 5, 7]);
    assert_rejected(shape(conv.groups(3)), "groups: ");
    assert_rejected(shape(conv.groups(usize::MAX)), "groups: ");
    assert_rejected(shape(conv.layout(Layout::Ncdhw)), "layout: ");
    assert_rejected(shape(conv.weight_layout(WeightLayout::Hwio)), "weight: expected [kH,kW,4,O]");
    assert_rejected(shape(conv.padding([1, 1]).padding_mode(Padding::Same)), "padding: ");

    let [x, w, g] = random(context, [&[1, 4, 5, 5], &[6, 4, 3, 3], &[1, 6, 3, 4]]);
    assert_rejected(conv.backward(context, g.view(), x.view(), w.view()), "grad_output: ");
    assert_rejected(conv.prepare(context, w.view(), None)?.forward(context, g.view()), "input: ");
    let transposed = ConvTranspose2d::new().output_padding([0, 1]);
    assert_rejected(transposed.prepare(context, w.view(), None), "output_padding: ");
    let separable = SeparableConv2d::new();
    assert_rejected(separable.prepare(context, w.view(), w.view(), None), "pointwise: ");
    Ok(())
}
