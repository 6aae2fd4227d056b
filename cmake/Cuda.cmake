# Sets askew_has_cuda, and defines askew_cuda_objects: the back end, or what stands in for it.
file(GLOB askew_cuda_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/cuda/*/*.cpp ${PROJECT_SOURCE_DIR}/cuda/*/*.cu)
file(GLOB askew_absent_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cuda/*/absent.cpp)
list(REMOVE_ITEM askew_cuda_sources ${askew_absent_sources})

set(askew_has_cuda OFF)
string(TOUPPER "${ASKEW_CUDA}" cuda_wish)
if(cuda_wish)
  # Setting the compiler, or CUDACXX, overrides the search.
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(ASKEW_NVCC nvcc
      HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ENV CUDA_HOME
      PATHS /usr/local/cuda PATH_SUFFIXES bin)
    if(ASKEW_NVCC)
      set(CMAKE_CUDA_COMPILER ${ASKEW_NVCC})
    endif()
  endif()
  set(nvcc "${CMAKE_CUDA_COMPILER}")
  if(NOT nvcc)
    set(nvcc "$ENV{CUDACXX}")
  endif()
  execute_process(COMMAND "${nvcc}" --version OUTPUT_VARIABLE nvcc_banner ERROR_QUIET)
  string(REGEX MATCH "release ([0-9]+)" nvcc_release "${nvcc_banner}")

  if(nvcc_release AND CMAKE_MATCH_1 GREATER_EQUAL 12)
    set(askew_has_cuda ON)
  elseif(NOT cuda_wish STREQUAL AUTO)
    message(FATAL_ERROR
      "ASKEW_CUDA is ${ASKEW_CUDA}, which needs nvcc from CUDA Toolkit 12 or later. "
      "Found nvcc \"${nvcc}\" (${nvcc_release}). Put nvcc on the PATH, or "
      "name it with CUDACXX or -DCMAKE_CUDA_COMPILER.")
  endif()
endif()
message(STATUS "askew: CUDA is ${askew_has_cuda}")

if(NOT askew_has_cuda)
  add_library(askew_cuda_objects OBJECT ${askew_absent_sources})
  return()
endif()

# Code for 8.6 also runs on 8.9. PTX is embedded too: 8.0 for Jetson, and 9.0 for later devices.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80 86-real 90)
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(CMAKE_CUDA_STANDARD 20)
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # Debian 12's CMake is one patch short of knowing this flag.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

add_library(askew_cuda_objects OBJECT ${askew_cuda_sources})
target_link_libraries(askew_cuda_objects PRIVATE CUDA::cudart_static)
set_target_properties(askew_cuda_objects PROPERTIES CUDA_VISIBILITY_PRESET hidden)
target_compile_options(askew_cuda_objects PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:
  --expt-relaxed-constexpr
  # As on the CPU, a product is fused with a sum only where the code says so.
  --fmad=false
  -Xptxas=--warn-on-spills
  $<$<BOOL:${ASKEW_WARNINGS_AS_ERRORS}>:--Werror=all-warnings -Xptxas=--warning-as-error>>)

# An array that falls out of registers costs as much as a spill. It is allowed only in kernels
# that run once for each shape and not for each pixel, where CUDA's own sine keeps one for huge angles.
set(hot_sources ${askew_cuda_sources})
list(FILTER hot_sources INCLUDE REGEX "[.]cu$")
list(FILTER hot_sources EXCLUDE REGEX "/(plan|geometry/corners|mapping/map)[.]cu$")
set_source_files_properties(${hot_sources} PROPERTIES
  COMPILE_OPTIONS -Xptxas=--warn-on-local-memory-usage)
