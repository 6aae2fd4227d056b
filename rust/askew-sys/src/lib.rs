//! Raw bindings to askew's C API. The `askew` crate is the safe way to use it.
//!
//! The headers in `capi/include/askew` are the contract. Their `_INIT` macros have no counterpart
//! here: call the `_init` functions.
//!
//! The build script compiles the C++ with CMake, always with optimisation, and links it statically.
//! To link an installed copy instead, set these:
//!
//! | variable     | value                                          |
//! |--------------|------------------------------------------------|
//! | `ASKEW_DIR`  | The absolute path of the installation's prefix |
//! | `ASKEW_LINK` | `shared` (the default) or `static`             |
//!
//! The `cuda` feature also builds the CUDA back end, which needs nvcc, and links CUDA's static
//! runtime. The bindings are the same with and without it.
//!
//! A direct dependent's build script finds the headers in `DEP_ASKEW_INCLUDE`.

#![no_std]
#![allow(missing_docs, non_camel_case_types)]
// bindgen drops the indentation of the headers' lists.
#![allow(clippy::doc_lazy_continuation)]

// A static archive does not bring the C++ runtime, and Cargo links only the crates that are named.
extern crate link_cplusplus;

include!("bindings.rs");
