//! The one error type.

use std::fmt::{self, Write};

use crate::sys;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The variant says what can be done about it, and the message names the
/// argument, what was expected and what came.
///
/// ```
/// use askew::{Error, TensorView};
///
/// let error = TensorView::new(&[0_u8; 5], &[2, 3]).unwrap_err();
/// assert!(matches!(error, Error::InvalidArgument { .. }));
/// assert_eq!(error.to_string(), "data: expected 6 elements for shape [2, 3], got 5");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// An argument is wrong: a shape, a type, an option or a device.
    #[non_exhaustive]
    InvalidArgument {
        /// What went wrong.
        message: String,
    },
    /// The request makes sense, but is beyond what this library or device can do.
    #[non_exhaustive]
    Unsupported {
        /// What went wrong.
        message: String,
    },
    /// An allocation failed. The context still works.
    #[non_exhaustive]
    OutOfMemory {
        /// What went wrong.
        message: String,
    },
    /// The call cannot run under the context's scratch limit. The message states what it needs.
    #[non_exhaustive]
    ScratchLimit {
        /// What went wrong.
        message: String,
    },
    /// There is no such device. The message says whether the build, driver or device is missing.
    #[non_exhaustive]
    DeviceUnavailable {
        /// What went wrong.
        message: String,
    },
    /// The device or its driver reported a failure.
    #[non_exhaustive]
    DeviceFailure {
        /// What went wrong.
        message: String,
    },
    /// A fault in askew itself. Please report it.
    #[non_exhaustive]
    Internal {
        /// What went wrong.
        message: String,
    },
    /// A failure that only a later version of the C library knows.
    #[non_exhaustive]
    Unknown {
        /// The C library's status code.
        code: i32,
        /// The C library's message.
        message: String,
    },
}

impl Error {
    /// One line on what went wrong. It is cut short if there was no memory to hold it.
    pub fn message(&self) -> &str {
        match self {
            Self::InvalidArgument { message }
            | Self::Unsupported { message }
            | Self::OutOfMemory { message }
            | Self::ScratchLimit { message }
            | Self::DeviceUnavailable { message }
            | Self::DeviceFailure { message }
            | Self::Internal { message }
            | Self::Unknown { message, .. } => message,
        }
    }

    /// The status that the C library has for this, such as [`sys::ASKEW_ERROR_INVALID_ARGUMENT`].
    pub fn code(&self) -> i32 {
        match self {
            Self::InvalidArgument { .. } => sys::ASKEW_ERROR_INVALID_ARGUMENT,
            Self::Unsupported { .. } => sys::ASKEW_ERROR_UNSUPPORTED,
            Self::OutOfMemory { .. } => sys::ASKEW_ERROR_OUT_OF_MEMORY,
            Self::ScratchLimit { .. } => sys::ASKEW_ERROR_SCRATCH_LIMIT,
            Self::DeviceUnavailable { .. } => sys::ASKEW_ERROR_DEVICE_UNAVAILABLE,
            Self::DeviceFailure { .. } => sys::ASKEW_ERROR_DEVICE_FAILURE,
            Self::Internal { .. } => sys::ASKEW_ERROR_INTERNAL,
            Self::Unknown { code, .. } => *code,
        }
    }

    pub(crate) fn new(code: sys::askew_status, message: fmt::Arguments<'_>) -> Self {
        let mut text = FallibleText(String::new());
        // Running out of memory must not abort the report that we ran out of memory.
        let _ = text.write_fmt(message);
        let message = text.0;
        match code {
            sys::ASKEW_ERROR_INVALID_ARGUMENT => Self::InvalidArgument { message },
            sys::ASKEW_ERROR_UNSUPPORTED => Self::Unsupported { message },
            sys::ASKEW_ERROR_OUT_OF_MEMORY => Self::OutOfMemory { message },
            sys::ASKEW_ERROR_SCRATCH_LIMIT => Self::ScratchLimit { message },
            sys::ASKEW_ERROR_DEVICE_UNAVAILABLE => Self::DeviceUnavailable { message },
            sys::ASKEW_ERROR_DEVICE_FAILURE => Self::DeviceFailure { message },
            sys::ASKEW_ERROR_INTERNAL => Self::Internal { message },
            code => Self::Unknown { code, message },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// A string that stops growing, rather than aborts, when memory runs out.
struct FallibleText(String);

impl Write for FallibleText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.try_reserve(text.len()).map_err(|_| fmt::Error)?;
        self.0.push_str(text);
        Ok(())
    }
}

/// Returns an [`Error::InvalidArgument`] with a formatted message.
macro_rules! reject {
    ($($message:tt)+) => {
        return Err($crate::Error::new(
            $crate::sys::ASKEW_ERROR_INVALID_ARGUMENT,
            format_args!($($message)+),
        ))
    };
}
pub(crate) use reject;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_from_a_later_library_is_kept() {
        let error = Error::new(99, format_args!("new"));
        assert_eq!(error, Error::Unknown { code: 99, message: "new".into() });
    }

    #[test]
    fn every_code_comes_back() {
        for code in 1..10 {
            assert_eq!(Error::new(code, format_args!("")).code(), code);
        }
    }
}
