//! The size queries, pooling, upsampling and columns.

use askew::{
    Columns, Context, Layout, Padding, Pool, PoolKind, Result, TensorView, Upsample, Window,
};

use crate::support::assert_rejected;

const NINE: [f64; 9] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];

#[test]
fn every_option_of_pooling_arrives() -> Result<()> {
    let context = Context::cpu()?;
    let input = TensorView::new(&NINE, &[1, 1, 3, 3])?;
    let run = |pool: Pool<2>| pool.forward(&context, input)?.into_vec();
    let average = Pool::new(PoolKind::Avg, [2, 2]);
    assert_eq!(run(average.padding_mode(Padding::Same))?, [3.0, 4.5, 7.5, 9.0]);
    assert_eq!(run(average.padding_ends([0, 1], [0, 0]).include_padding(true))?, [1.25, 4.0]);
    assert_eq!(run(average.stride([2, 1]))?, [3.0, 4.0]);
    assert_eq!(run(average.dilation([2, 1]))?, [4.5]);
    assert_eq!(run(Pool::new(PoolKind::Pnorm, [1, 2]).p(1.0))?, [3.0, 9.0, 15.0]);
    assert_eq!(run(Pool::new(PoolKind::Max, [1, 3]).layout(Layout::Nhwc))?, [7.0, 8.0, 9.0]);
    assert_eq!(Pool::new(PoolKind::Max, [3]).padding([1]).size([10])?.output, [4]);
    Ok(())
}

#[test]
fn volumes_go_forward_and_backward() -> Result<()> {
    let context = Context::cpu()?;
    let input = TensorView::new(&NINE[..3], &[1, 1, 3, 1, 1])?;

    let pool = Pool::new(PoolKind::Max, [2, 1, 1]).stride([1, 1, 1]);
    let pooled = pool.forward(&context, input)?;
    assert_eq!(pool.backward(&context, pooled.view(), input)?.as_slice()?, [0.0, 2.0, 3.0]);

    let upsample = Upsample::new([2, 1, 1]).layout(Layout::Ndhwc);
    let large = upsample.forward(&context, input)?;
    assert_eq!(large.as_slice()?, [1.0, 2.0, 3.0, 1.0, 2.0, 3.0]);
    assert_eq!(upsample.backward(&context, large.view())?.as_slice()?, [2.0, 4.0, 6.0]);

    let vol2col = Columns::new(Window::new([2, 1, 1]).padding_mode(Padding::Causal));
    let columns = vol2col.forward(&context, input)?;
    assert_eq!(columns.as_slice()?, [0.0, 1.0, 2.0, 1.0, 2.0, 3.0]);
    assert_eq!(vol2col.backward(&context, columns.view(), [3, 1, 1])?.as_slice()?, [2.0, 4.0, 3.0]);
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    let pool = Pool::new(PoolKind::Max, [2, 2]);
    assert_rejected(pool.stride([0, 1]).output_shape(&[1, 1, 4, 4]), "stride");
    assert_rejected(Pool::new(PoolKind::Max, [0, 1]).output_shape(&[1, 1, 4, 4]), "kernel");
    assert_rejected(pool.output_shape(&[1, 1, 4, 4, 4]), "input");
    assert_rejected(pool.padding([usize::MAX, 0]).size([4, 4]), "padding");
    assert_rejected(Upsample::new([2, 2]).input_shape(&[1, 1, 4, 3]), "grad_output");
    let im2col = Columns::new(Window::new([2, 2]));
    assert_rejected(im2col.input_shape(&[1, 1, 2, 2, 3, 3], [4, 5]), "columns");
}
