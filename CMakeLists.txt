cmake_minimum_required(VERSION 3.22)

# The C header holds the version.
file(STRINGS capi/include/askew/base.h version_lines REGEX "define ASKEW_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)

project(askew VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Vision operators that sample off the pixel grid")

option(ASKEW_BUILD_SHARED "Build the shared library" ON)
option(ASKEW_BUILD_STATIC "Build the static library" ON)
set(ASKEW_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO if nvcc is found")
set_property(CACHE ASKEW_CUDA PROPERTY STRINGS AUTO ON OFF)
option(ASKEW_ONNXRUNTIME "Build the operator library for ONNX Runtime, which needs its header" OFF)
option(ASKEW_BUILD_TESTS "Build the tests and examples" OFF)
option(ASKEW_WARNINGS_AS_ERRORS "Stop at any compiler warning" OFF)
set(ASKEW_SKIP_SIMD "" CACHE STRING "x86 kernels to leave out, to build faster: any of avx512,avx2,sse4")
option(ASKEW_USE_SYSTEM_HIGHWAY "Look for Highway's headers on this machine" ON)
option(ASKEW_FETCH_HIGHWAY "Download Highway if it is not found" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
include(cmake/Highway.cmake)
include(cmake/Flags.cmake)
include(cmake/Cuda.cmake)
include(cmake/Libraries.cmake)
include(cmake/Install.cmake)

if(ASKEW_ONNXRUNTIME)
  add_subdirectory(integrations/onnxruntime)
endif()

if(ASKEW_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/unit)
  add_subdirectory(examples/c)
  add_subdirectory(examples/rust/plugin)
endif()
