//! Devices, streams and device memory, on a real or an emulated GPU.

use std::path::Path;
use std::{mem, ptr, thread};

use askew::{
    Context, Device, Error, ForeignTensor, Result, Tensor, TensorView, TensorViewMut, cuda,
};

use crate::support::{assert_rejected, gpu, skip};

const VALUES: [i32; 6] = [1, 2, 3, 4, 5, 6];

fn upload(context: &Context) -> Result<Tensor<i32>> {
    TensorView::new(&VALUES, &[2, 3])?.to_tensor(context)
}

/// A tensor of `VALUES` that is written by work that may still be queued.
fn queued(context: &Context) -> Result<Tensor<i32>> {
    upload(context)?.view().to_tensor(context)
}

fn download(context: &Context, view: TensorView<i32>) -> Result<Vec<i32>> {
    view.to_host(context)?.into_vec()
}

#[test]
fn without_a_gpu_the_error_says_what_is_missing() -> Result<()> {
    let missing = if option_env!("ASKEW_DIR").is_some() {
        skip("an installed library may or may not have CUDA");
        return Ok(());
    } else if !cfg!(feature = "cuda") {
        "the Rust feature `cuda`"
    } else if ["/dev/nvidiactl", "/dev/dxg"].iter().any(|node| Path::new(node).exists()) {
        skip("this machine has a driver");
        return Ok(());
    } else {
        "driver"
    };
    for error in [cuda::device_count().unwrap_err(), Context::cuda(0).unwrap_err()] {
        let says_so = matches!(&error, Error::DeviceUnavailable { message: text, .. } if text.contains(missing));
        assert!(says_so, "expected a mention of {missing}, got {error:?}");
    }
    let cpu = Context::cpu()?;
    assert_eq!(download(&cpu, upload(&cpu)?.view())?, VALUES);
    Ok(())
}

#[test]
fn a_cpu_context_has_no_stream_and_nothing_to_wait_for() -> Result<()> {
    let cpu = Context::cpu()?;
    assert_eq!((cpu.stream(), cpu.synchronize(), cpu.wait_for_others()), (None, Ok(()), Ok(())));
    // SAFETY: null is the default stream.
    unsafe {
        assert_rejected(Context::builder().stream(ptr::null_mut()).build(), "borrow_stream: ");
        assert_rejected(cuda::stream_wait(Device::Cpu, ptr::null_mut()), "device: ");
    }
    Ok(())
}

#[test]
fn each_device_has_its_own_tensors_and_the_next_is_unavailable() -> Result<()> {
    let Some(first) = gpu() else { return Ok(()) };
    let count = u16::try_from(cuda::device_count()?).unwrap();
    for ordinal in 1..count {
        let context = Context::cuda(ordinal)?;
        let tensor = upload(&context)?;
        assert_eq!(tensor.device(), Device::Cuda(ordinal));
        assert_eq!(download(&context, tensor.view())?, VALUES);
        assert_rejected(download(&first, tensor.view()), "source: ");
    }
    assert!(matches!(Context::cuda(count), Err(Error::DeviceUnavailable { .. })));
    Ok(())
}

#[test]
fn device_memory_is_never_handed_to_rust() -> Result<()> {
    let Some(gpu) = gpu() else { return Ok(()) };
    let message = "tensor: expected one in host memory, got one on cuda:0";
    let mut tensor = upload(&gpu)?;
    assert_rejected(tensor.as_slice(), message);
    assert_rejected(tensor.as_mut_slice(), message);
    assert_rejected(tensor.view().narrow(0, 1..2)?.get(&[0, 0]), message);
    assert_rejected(tensor.view_mut().get_mut(&[0, 0]), message);
    assert_rejected(download(&Context::cpu()?, tensor.view()), "source: ");
    assert_rejected(tensor.into_vec(), message);
    Ok(())
}

#[test]
fn copies_follow_the_strides_on_both_sides() -> Result<()> {
    let Some(gpu) = gpu() else { return Ok(()) };
    let mut tensor = Tensor::zeros(&gpu, &[2, 4])?;
    let reversed = TensorView::with_strides(&VALUES, &[2, 3], &[3, -1])?;
    tensor.view_mut().narrow(1, 1..4)?.copy_from(&gpu, reversed)?;
    assert_eq!(download(&gpu, tensor.view().permute(&[1, 0])?)?, [0, 0, 3, 6, 2, 5, 1, 4]);
    assert_eq!(download(&gpu, Tensor::zeros(&gpu, &[0, 3])?.view())?, []);
    Ok(())
}

#[test]
fn a_tensor_too_large_for_the_device_is_an_error() -> Result<()> {
    let Some(gpu) = gpu() else { return Ok(()) };
    let result = Tensor::<f32>::zeros(&gpu, &[1 << 24, 1 << 24]);
    assert!(matches!(result, Err(Error::OutOfMemory { .. })), "got {result:?}");
    assert_eq!(download(&gpu, upload(&gpu)?.view())?, VALUES);
    Ok(())
}

#[test]
fn queued_work_survives_the_end_of_all_that_it_uses() -> Result<()> {
    let Some(reader) = gpu() else { return Ok(()) };
    for end in [drop, mem::forget] as [fn(Context); 2] {
        let writer = Context::cuda(0)?;
        let mut values = VALUES;
        let source = TensorView::new(&values, &[2, 3])?.to_tensor(&writer)?;
        values.fill(-1);
        let copy = source.view().to_tensor(&writer)?;
        thread::spawn(|| drop(source)).join().unwrap();
        end(writer);

        // This would get the source's memory, if that were free already.
        let _usurper = TensorView::new(&values, &[2, 3])?.to_tensor(&reader)?;
        reader.wait_for_others()?;
        assert_eq!(download(&reader, copy.view())?, VALUES);
    }
    Ok(())
}

#[test]
fn synchronizing_readies_a_result_for_any_context() -> Result<()> {
    let Some(writer) = gpu() else { return Ok(()) };
    let tensor = queued(&writer)?;
    writer.synchronize()?;
    assert_eq!(download(&Context::cuda(0)?, tensor.view())?, VALUES);
    Ok(())
}

#[test]
fn a_borrowed_stream_orders_the_work_of_both_its_users() -> Result<()> {
    let Some(owner) = gpu() else { return Ok(()) };
    let builder = Context::builder().device(owner.device()).share_scratch(&owner);
    // SAFETY: `owner`, whose stream this is, is dropped later.
    let guest = unsafe { builder.stream(owner.stream().unwrap()) }.build()?;
    assert_eq!(guest.stream(), owner.stream());
    assert_eq!(download(&guest, queued(&owner)?.view())?, VALUES);
    Ok(())
}

#[test]
fn a_device_pointer_can_be_borrowed() -> Result<()> {
    let Some(gpu) = gpu() else { return Ok(()) };
    let mut owner = Tensor::<i32>::zeros(&gpu, &[6])?;
    let origin = owner.view_mut().as_mut_ptr();
    // SAFETY: these are the elements of `owner`, which is next used on the same stream.
    let mut view =
        unsafe { TensorViewMut::from_raw_parts(origin, &[2, 3], &[1, 2], gpu.device()) }?;
    view.copy_from(&gpu, upload(&gpu)?.view())?;
    assert_eq!(download(&gpu, owner.view())?, [1, 4, 2, 5, 3, 6]);
    Ok(())
}

#[test]
fn dlpack_carries_device_memory_to_another_stream() -> Result<()> {
    let Some(producer) = gpu() else { return Ok(()) };
    let tensor = queued(&producer)?;
    let address = tensor.view().as_ptr();
    let managed = tensor.into_dlpack()?;
    // SAFETY: null is the default stream, which is made to wait for the producer. The export is
    // new, and nothing else has its elements.
    let (consumer, foreign) = unsafe {
        cuda::stream_wait(producer.device(), ptr::null_mut())?;
        let builder = Context::builder().device(producer.device()).stream(ptr::null_mut());
        (builder.build()?, ForeignTensor::<i32>::from_dlpack(managed)?)
    };
    assert_eq!((foreign.view().as_ptr(), foreign.view().device()), (address, Device::Cuda(0)));
    assert_rejected(foreign.view().as_slice(), "tensor: ");
    assert_eq!(download(&consumer, foreign.view())?, VALUES);
    Ok(())
}
