# A stand-in for the CUDA runtime. What links it sees its headers in place of NVIDIA's.
add_library(cuda_on_cpu STATIC
  src/api_devices.cpp
  src/api_errors.cpp
  src/api_graphs.cpp
  src/api_launch.cpp
  src/api_memory.cpp
  src/api_streams.cpp
  src/block.cpp
  src/control.cpp
  src/fault.cpp
  src/fiber.cpp
  src/grid.cpp
  src/heap.cpp
  src/matrix.cpp
  src/runtime.cpp
  src/schedule.cpp
  src/shared_memory.cpp
  src/streams.cpp)
askew_configure_test_target(cuda_on_cpu -O2)
set_target_properties(cuda_on_cpu PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_include_directories(cuda_on_cpu PUBLIC include)
# `#pragma unroll` and `__launch_bounds__` mean nothing here, nor do the constants that they name.
target_compile_options(cuda_on_cpu INTERFACE
  -Wno-unknown-pragmas $<$<CXX_COMPILER_ID:Clang>:-Wno-unused-const-variable>)
target_link_libraries(cuda_on_cpu PRIVATE ${CMAKE_DL_LIBS})
# Most of the time goes on these, and they touch none of a kernel's memory.
set_source_files_properties(src/block.cpp src/fiber.cpp src/matrix.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-sanitize=all;-U_GLIBCXX_ASSERTIONS")

# For code outside this folder they are system headers, as NVIDIA's are.
add_library(cuda_on_cpu_runtime INTERFACE)
target_include_directories(cuda_on_cpu_runtime SYSTEM INTERFACE include)
target_link_libraries(cuda_on_cpu_runtime INTERFACE cuda_on_cpu)

# The CUDA back end's own sources, compiled as C++.
set_source_files_properties(${askew_cuda_sources} PROPERTIES LANGUAGE CXX)
function(askew_add_emulated_objects target)
  add_library(${target} OBJECT ${ARGN})
  target_link_libraries(${target} PRIVATE cuda_on_cpu_runtime askew_internals)
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# Only the kernels that multiply matrices depend on the architecture, so only they compile twice.
set(multiplying_sources)
foreach(source IN LISTS askew_cuda_sources)
  file(STRINGS ${source} multiplies REGEX "#include \"gemm/implicit_gemm[.]cuh\"")
  if(multiplies)
    list(APPEND multiplying_sources ${source})
  endif()
endforeach()
set(other_sources ${askew_cuda_sources})
list(REMOVE_ITEM other_sources ${multiplying_sources})
askew_add_emulated_objects(askew_emulated_objects ${other_sources})
askew_add_emulated_objects(askew_emulated_sm80_objects ${multiplying_sources})
askew_add_emulated_objects(askew_emulated_sm75_objects ${multiplying_sources})
target_compile_definitions(askew_emulated_sm75_objects PRIVATE __CUDA_ARCH__=750)

# The whole library over the stand-in.
function(askew_add_emulated_library target kind objects)
  add_library(${target} ${kind} $<TARGET_OBJECTS:askew_objects>
    $<TARGET_OBJECTS:askew_emulated_objects> $<TARGET_OBJECTS:${objects}>)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/capi/include)
endfunction()
askew_add_emulated_library(askew_emulated STATIC askew_emulated_sm80_objects)
target_link_libraries(askew_emulated PUBLIC cuda_on_cpu_runtime)
# With the kernels of compute capability 7.5, whose tensor cores take only float16.
askew_add_emulated_library(askew_emulated_sm75 STATIC askew_emulated_sm75_objects)
target_link_libraries(askew_emulated_sm75 PUBLIC cuda_on_cpu_runtime)
set_target_properties(askew_emulated_sm75 askew_emulated_sm75_objects PROPERTIES
  EXCLUDE_FROM_ALL ON)

# lib/libaskew.so is for the tests of the bindings, and is never installed. It exports the stand-in
# too, so that they can make streams. It stays loaded, as it handles a signal.
askew_add_emulated_library(askew_emulated_shared SHARED askew_emulated_sm80_objects)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(askew_emulated_shared PROPERTIES
  OUTPUT_NAME askew LIBRARY_OUTPUT_DIRECTORY lib LINK_DEPENDS ${exports})
target_link_libraries(askew_emulated_shared PRIVATE
  -Wl,--whole-archive cuda_on_cpu -Wl,--no-whole-archive)
target_link_options(askew_emulated_shared PRIVATE
  "LINKER:--version-script=${exports}" LINKER:-z,nodelete
  # Otherwise a real runtime that PyTorch has loaded would take the calls.
  LINKER:-Bsymbolic-functions)

set(topics faults kernels numbers streams)
list(TRANSFORM topics REPLACE ".+" "tests/\\0_test.cpp" OUTPUT_VARIABLE sources)
add_executable(cuda_on_cpu_tests ${sources})
askew_configure_test_target(cuda_on_cpu_tests -O0)
target_include_directories(cuda_on_cpu_tests PRIVATE src)
target_link_libraries(cuda_on_cpu_tests PRIVATE
  cuda_on_cpu askew_test_support askew_catch2 askew_shared)
foreach(topic IN LISTS topics)
  askew_add_test(cuda_on_cpu.${topic} cuda_on_cpu_tests --filenames-as-tags "[#${topic}_test]")
  set_tests_properties(cuda_on_cpu.${topic} PROPERTIES LABELS emulated)
endforeach()
