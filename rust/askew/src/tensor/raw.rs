//! A view with no lifetime and no access rule: what all the tensor types have in common.

use std::fmt;
use std::ops::Range;
use std::ptr::{self, NonNull};

use super::layout::Layout;
use crate::error::reject;
use crate::{Device, Result};

/// Where a tensor's elements are. Nothing here touches them, and each view that is derived from one
/// has only elements of that one.
///
/// It holds a pointer and not a slice, because the gaps between elements may be another view's.
#[derive(Clone, Copy)]
pub(super) struct RawView<T> {
    pub(super) origin: *mut T,
    pub(super) layout: Layout,
    pub(super) device: Device,
}

impl<T> RawView<T> {
    /// Views all of `data` through a dense layout.
    pub(super) fn dense(data: NonNull<[T]>, layout: Layout) -> Result<Self> {
        layout.require_len(data.len())?;
        Self::within(data, layout)
    }

    /// Views elements of `data`, of which the lowest is its first.
    pub(super) fn within(data: NonNull<[T]>, layout: Layout) -> Result<Self> {
        let origin = data.cast::<T>().as_ptr().wrapping_add(layout.origin_within(data.len())?);
        Ok(Self { origin, layout, device: Device::Cpu })
    }

    pub(super) fn narrow(&self, axis: usize, range: Range<usize>) -> Result<Self> {
        let (layout, offset) = self.layout.narrow(axis, range)?;
        Ok(Self { origin: self.origin.wrapping_offset(offset), layout, device: self.device })
    }

    pub(super) fn select(&self, axis: usize, index: usize) -> Result<Self> {
        let (layout, offset) = self.layout.select(axis, index)?;
        Ok(Self { origin: self.origin.wrapping_offset(offset), layout, device: self.device })
    }

    pub(super) fn reshape(&self, shape: &[usize]) -> Result<Self> {
        Ok(Self { layout: self.layout.reshape(shape)?, ..*self })
    }

    /// Two views that share no index of this one.
    pub(super) fn split_at(&self, axis: usize, index: usize) -> Result<(Self, Self)> {
        let size = self.layout.size(axis)?;
        if index > size {
            reject!("index: expected at most {size}, got {index}");
        }
        Ok((self.narrow(axis, 0..index)?, self.narrow(axis, index..size)?))
    }

    pub(super) fn permute(&self, axes: &[usize]) -> Result<Self> {
        Ok(Self { layout: self.layout.permute(axes)?, ..*self })
    }

    pub(super) fn insert_axis(&self, axis: usize) -> Result<Self> {
        Ok(Self { layout: self.layout.insert_axis(axis)?, ..*self })
    }

    /// The address of one element, in host memory.
    pub(super) fn element(&self, index: &[usize]) -> Result<*mut T> {
        Ok(self.host_origin()?.wrapping_offset(self.layout.offset_of(index)?))
    }

    /// Exactly the view's elements, in host memory. Never null.
    pub(super) fn slice(&self) -> Result<*mut [T]> {
        let origin = self.host_origin()?;
        self.layout.require_row_major()?;
        let first = if self.layout.is_empty() { ptr::dangling_mut() } else { origin };
        Ok(ptr::slice_from_raw_parts_mut(first, self.layout.shape().elements()))
    }

    /// The only way to an address that Rust code goes on to read or write.
    fn host_origin(&self) -> Result<*mut T> {
        if self.device != Device::Cpu {
            return not_on_host(self.device);
        }
        Ok(self.origin)
    }

    pub(super) fn debug(&self, name: &str, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct(name)
            .field("element", &format_args!("{}", std::any::type_name::<T>()))
            .field("shape", self.layout.shape())
            .field("strides", &self.layout.strides())
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}

/// Refuses to hand a device's memory to Rust code.
pub(super) fn not_on_host<R>(device: Device) -> Result<R> {
    reject!("tensor: expected one in host memory, got one on {device}");
}

// SAFETY: this is only an address. Each type that holds one also holds the `&T`, `&mut T` or `T`
// that it stands for, as a marker, and so is `Send` and `Sync` only as that is.
unsafe impl<T> Send for RawView<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for RawView<T> {}
