//! Tensors that own their elements.

use std::fmt;

use super::layout::Layout;
use super::memory::Memory;
use super::raw::{RawView, not_on_host};
use crate::{Context, Device, Element, Result, TensorView, TensorViewMut};

/// Owned elements in row-major order, on one device.
///
/// Whatever hands the elements to Rust code returns a [`Result`], because only those on the CPU can
/// be read directly. [`TensorView::to_tensor`] and [`TensorView::to_host`] copy to a GPU and back.
///
/// ```
/// let values = vec![1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0];
/// let address = values.as_ptr();
///
/// let mut tensor = askew::Tensor::from_vec(values, &[2, 3])?;
/// *tensor.view_mut().get_mut(&[1, 0])? = 0.0;
///
/// let values = tensor.into_vec()?;
/// assert_eq!(values, [1.0, 2.0, 3.0, 0.0, 5.0, 6.0]);
/// assert_eq!(values.as_ptr(), address);
/// # Ok::<(), askew::Error>(())
/// ```
///
/// On any device, it cannot be dropped while a view of it is in use:
///
/// ```compile_fail,E0505
/// let gpu = askew::Context::cuda(0).unwrap();
/// let tensor = askew::Tensor::<f32>::zeros(&gpu, &[4]).unwrap();
/// let view = tensor.view();
/// drop(tensor);
/// view.to_host(&gpu);
/// ```
pub struct Tensor<T> {
    /// Exactly the elements of `layout`.
    memory: Memory<T>,
    layout: Layout,
}

impl<T: Element> Tensor<T> {
    /// Makes a CPU tensor of `data`, without a copy.
    pub fn from_vec(data: Vec<T>, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        layout.require_len(data.len())?;
        Ok(Self { memory: Memory::Host(data), layout })
    }

    /// Allocates a tensor of zeros on the context's device. Too little memory is an error.
    pub fn zeros(context: &Context, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        Ok(Self { memory: Memory::zeros(context, layout.shape())?, layout })
    }

    pub(super) fn host_zeros(shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        Ok(Self { memory: Memory::host_zeros(layout.shape())?, layout })
    }

    pub(super) fn memory(&self) -> &Memory<T> {
        &self.memory
    }

    /// The size of each axis, outermost first.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// Where the elements are.
    pub fn device(&self) -> Device {
        self.memory.device()
    }

    /// Gives the elements another shape, with no copy.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        Ok(Self { layout: self.layout.reshape(shape)?, ..self })
    }

    /// Borrows the elements for reading.
    pub fn view(&self) -> TensorView<'_, T> {
        let origin = self.memory.as_ptr().cast_mut();
        // SAFETY: the elements are those of `memory`, which stays borrowed.
        unsafe {
            TensorView::from_raw(RawView { origin, layout: self.layout, device: self.device() })
        }
    }

    /// Borrows the elements for writing.
    pub fn view_mut(&mut self) -> TensorViewMut<'_, T> {
        let raw = RawView {
            origin: self.memory.as_mut_ptr(),
            layout: self.layout,
            device: self.device(),
        };
        // SAFETY: the elements are those of `memory`, each once, which stays borrowed.
        unsafe { TensorViewMut::from_raw(raw) }
    }

    /// The elements. This fails unless the tensor is on the CPU.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.view().as_slice()
    }

    /// The elements. This fails unless the tensor is on the CPU.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.view_mut().into_slice()
    }

    /// The elements, without a copy. This fails unless the tensor is on the CPU.
    pub fn into_vec(self) -> Result<Vec<T>> {
        match self.memory {
            Memory::Host(data) => Ok(data),
            Memory::Device(_, device) => not_on_host(device),
        }
    }
}

impl<'a, T: Element> From<&'a Tensor<T>> for TensorView<'a, T> {
    fn from(tensor: &'a Tensor<T>) -> Self {
        tensor.view()
    }
}

impl<'a, T: Element> From<&'a mut Tensor<T>> for TensorViewMut<'a, T> {
    fn from(tensor: &'a mut Tensor<T>) -> Self {
        tensor.view_mut()
    }
}

impl<T: Element> fmt::Debug for Tensor<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().raw().debug("Tensor", formatter)
    }
}
