# The fuzz targets. Every build runs them on fixed seeds, as fuzz.TARGET for each SIMD target. The
# preset `fuzz` also links them to libFuzzer, as askew_fuzzer.
set(fuzz_sources
  comparison.cpp geometry.cpp pipeline.cpp regions.cpp sampling.cpp tensor.cpp trial.cpp values.cpp
  warps.cpp windows.cpp)
list(TRANSFORM fuzz_sources PREPEND fuzz/)
add_library(askew_fuzz_targets OBJECT ${fuzz_sources})
askew_configure_test_target(askew_fuzz_targets -O1)

function(askew_add_fuzz_executable target)
  add_executable(${target} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/main.cpp)
  foreach(suite geometry roi warp window)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${suite}_support>)
  endforeach()
  askew_configure_test_target(${target} -O0)
  target_compile_definitions(${target} PRIVATE ASKEW_SKIP_RETURN_CODE=${ASKEW_SKIP_RETURN_CODE})
  target_link_libraries(${target} PRIVATE askew_fuzz_targets askew_test_support ${ARGN})
endfunction()

askew_add_fuzz_executable(fuzz_tests askew_cpu_backend askew_shared)
add_dependencies(askew_cpu_suites fuzz_tests)
askew_add_test_for_each_target(fuzz fuzz_tests)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  askew_add_fuzz_executable(askew_fuzzer askew_cpu_backend askew_static)
  target_compile_definitions(askew_fuzzer PRIVATE ASKEW_LIBFUZZER)
  target_link_options(askew_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
