# askew_warnings is for all of the project's code, and askew_internals for that which sees cpp/.
add_library(askew_warnings INTERFACE)
target_compile_options(askew_warnings INTERFACE
  $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wpedantic -Wshadow -Wconversion
    $<$<BOOL:${ASKEW_WARNINGS_AS_ERRORS}>:-Werror>>)

add_library(askew_internals INTERFACE)
target_include_directories(askew_internals INTERFACE
  ${PROJECT_SOURCE_DIR}/cpp ${PROJECT_SOURCE_DIR}/cuda ${PROJECT_SOURCE_DIR}/capi/include)
target_link_libraries(askew_internals INTERFACE askew_highway askew_warnings Threads::Threads)
target_compile_options(askew_internals INTERFACE $<$<COMPILE_LANGUAGE:CXX>:
  # A product is fused with a sum only where the code says so. Otherwise a loop and its tail could
  # round differently, and results would depend on the tiling.
  -ffp-contract=off
  # Kernels run with traps off and ignore errno. Knowing it lets selects and floor vectorise.
  -fno-trapping-math -fno-math-errno>)

if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  # GCC aligns the stack of 64-bit Windows to 16 bytes, yet spills wider vectors as if they were
  # aligned (its bug 54412). From 2.38 on, the assembler can turn those into unaligned moves.
  target_compile_options(askew_internals INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Wa,-muse-unaligned-vector-move>)
endif()

set(skipped_targets 0)
string(REGEX MATCHALL "[^,; ]+" skipped_names "${ASKEW_SKIP_SIMD}")
foreach(target IN LISTS skipped_names)
  if(NOT target MATCHES "^(avx512|avx2|sse4)$")
    message(FATAL_ERROR "ASKEW_SKIP_SIMD: expected avx512, avx2 or sse4, got \"${target}\".")
  endif()
  string(TOUPPER ${target} name)
  string(REPLACE AVX512 AVX3 name ${name})
  string(APPEND skipped_targets "|HWY_${name}")
endforeach()
if(skipped_names)
  target_compile_definitions(askew_internals INTERFACE "ASKEW_SKIPPED_TARGETS=(${skipped_targets})")
endif()
