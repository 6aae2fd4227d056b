//! Builds the C++ library, or finds an installed copy, and tells Cargo how to link it.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// What CMake reads. Watching the root instead would also watch `target/`.
const SOURCES: [&str; 5] = ["CMakeLists.txt", "capi", "cmake", "cpp", "cuda"];

/// What steers CMake's search for nvcc, and the architectures that it compiles for.
const CUDA_VARIABLES: [&str; 6] =
    ["CUDAARCHS", "CUDACXX", "CUDAHOSTCXX", "CUDAToolkit_ROOT", "CUDA_HOME", "CUDA_PATH"];

const HAS_CUDA: bool = cfg!(feature = "cuda");

fn main() -> ExitCode {
    // The documentation needs no library.
    if variable("DOCS_RS").is_some() {
        return ExitCode::SUCCESS;
    }
    let outcome = match variable("ASKEW_DIR") {
        Some(prefix) => link_installed(Path::new(&prefix)),
        None => link_built(&build()),
    };
    if let Err(message) = outcome {
        eprintln!("{message}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Reads an environment variable, and runs this script again when it changes. Empty means unset.
fn variable(name: &str) -> Option<OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The AVX-512 kernels lengthen every build, but run only if `ASKEW_SIMD` asks for them.
fn skipped_targets() -> OsString {
    match variable("ASKEW_SKIP_SIMD") {
        Some(targets) if targets == "none" => OsString::new(),
        targets => targets.unwrap_or_else(|| "avx512".into()),
    }
}

/// Builds and installs the static library under `OUT_DIR`, and returns the prefix.
fn build() -> PathBuf {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    if HAS_CUDA {
        for name in CUDA_VARIABLES {
            println!("cargo::rerun-if-env-changed={name}");
        }
    }
    cmake::Config::new(".")
        // Whatever Cargo's profile: SIMD wrappers that are not inlined are too slow to use.
        .profile("Release")
        .define("ASKEW_BUILD_SHARED", "OFF")
        .define("ASKEW_BUILD_STATIC", "ON")
        .define("ASKEW_BUILD_TESTS", "OFF")
        .define("ASKEW_CUDA", if HAS_CUDA { "ON" } else { "OFF" })
        .define("ASKEW_SKIP_SIMD", skipped_targets())
        .define("CMAKE_INSTALL_LIBDIR", "lib")
        .build()
}

fn link_built(prefix: &Path) -> Result<(), String> {
    link(prefix, &prefix.join("lib"), "static");
    if HAS_CUDA {
        link_cuda_runtime(&cuda_runtime_of_build(&prefix.join("build/CMakeCache.txt"))?);
    }
    Ok(())
}

fn link_installed(prefix: &Path) -> Result<(), String> {
    // A relative path would start from this package, not from where the user typed it.
    if prefix.is_relative() {
        return Err(format!("ASKEW_DIR: expected an absolute path, got {}", prefix.display()));
    }
    let choice = variable("ASKEW_LINK").unwrap_or_else(|| "shared".into());
    let (kind, names): (_, &[_]) = match choice.to_str() {
        Some("shared") => ("dylib", &["libaskew.so", "libaskew.dylib", "libaskew.dll.a"]),
        Some("static") => ("static", &["libaskew.a"]),
        _ => return Err(format!("ASKEW_LINK: expected shared or static, got {choice:?}")),
    };
    require_version(&prefix.join("include/askew/base.h"))?;

    for folder in ["lib", "lib64"].map(|name| prefix.join(name)) {
        if let Some(file) = names.iter().map(|name| folder.join(name)).find(|file| file.exists()) {
            link(prefix, &folder, kind);
            // A shared library is not copied into the program, and has CUDA's runtime inside it.
            if kind == "static" {
                println!("cargo::rerun-if-changed={}", file.display());
                if HAS_CUDA {
                    link_cuda_runtime(&cuda_runtime_of_toolkit()?);
                }
            }
            return Ok(());
        }
    }
    Err(format!(
        "ASKEW_DIR: expected one of {names:?} in lib or lib64, got none under {}",
        prefix.display()
    ))
}

/// Accepts this crate's version or any later one, as no release breaks the ABI.
fn require_version(header: &Path) -> Result<(), String> {
    println!("cargo::rerun-if-changed={}", header.display());
    let text = fs::read_to_string(header).map_err(|error| {
        format!("ASKEW_DIR: expected a prefix that holds {}, got: {error}", header.display())
    })?;
    let installed = ["MAJOR", "MINOR", "PATCH"].map(|part| {
        let define = format!("#define ASKEW_VERSION_{part} ");
        text.lines().find_map(|line| line.strip_prefix(&define)?.trim().parse().ok()).unwrap_or(0)
    });
    let ours = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ]
    .map(|part| part.parse::<u32>().expect("Cargo's version parts are numbers"));

    if installed >= ours {
        return Ok(());
    }
    let [major, minor, patch] = installed;
    Err(format!(
        "ASKEW_DIR: expected askew {} or later, got {major}.{minor}.{patch}",
        env!("CARGO_PKG_VERSION")
    ))
}

fn link(prefix: &Path, folder: &Path, kind: &str) {
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib={kind}=askew");
    // Direct dependents read this as DEP_ASKEW_INCLUDE.
    println!("cargo::metadata=include={}", prefix.join("include").display());
}

/// The folder of the static runtime that belongs to the nvcc that CMake used.
fn cuda_runtime_of_build(cache: &Path) -> Result<PathBuf, String> {
    const ENTRY: &str = "CUDA_cudart_static_LIBRARY:FILEPATH=";
    let text = fs::read_to_string(cache).unwrap_or_default();
    text.lines()
        .find_map(|line| Some(Path::new(line.strip_prefix(ENTRY)?).parent()?.to_owned()))
        .ok_or_else(|| format!("cuda: expected {ENTRY} in {}, got none", cache.display()))
}

/// The folder of the static runtime, for a library that was built elsewhere.
fn cuda_runtime_of_toolkit() -> Result<PathBuf, String> {
    let root = variable("CUDA_PATH").or_else(|| variable("CUDA_HOME"));
    let root = PathBuf::from(root.unwrap_or_else(|| "/usr/local/cuda".into()));
    let mut folders = ["lib64", "lib"].into_iter().map(|name| root.join(name));
    folders.find(|folder| folder.join("libcudart_static.a").exists()).ok_or_else(|| {
        format!(
            "CUDA_PATH: expected libcudart_static.a in lib or lib64, got none under {}",
            root.display()
        )
    })
}

/// The static runtime loads the driver only when a GPU is asked for, so libcuda is never linked.
fn link_cuda_runtime(folder: &Path) {
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=static=cudart_static");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        for library in ["dl", "pthread", "rt"] {
            println!("cargo::rustc-link-lib={library}");
        }
    }
}
