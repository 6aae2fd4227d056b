# How test code is built and registered with CTest.

set(ASKEW_SIMD_TARGETS avx512 avx2 sse4 neon scalar)
set(ASKEW_SKIP_RETURN_CODE 77 CACHE INTERNAL "The exit status of a test that skips itself")

# Builds just the executables that run once for each SIMD target.
add_custom_target(askew_cpu_suites)

function(askew_configure_test_target target optimisation)
  target_include_directories(${target} PRIVATE
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR} ${PROJECT_SOURCE_DIR}/capi/include)
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:${optimisation}>)
  target_link_libraries(${target} PRIVATE askew_warnings Threads::Threads)
endfunction()

# Code that tests spend their time in.
function(askew_add_test_library target)
  add_library(${target} STATIC ${ARGN})
  askew_configure_test_target(${target} -O2)
endfunction()

# Test cases, which take longer to optimise than to run.
function(askew_add_test_objects target)
  add_library(${target} OBJECT ${ARGN})
  askew_configure_test_target(${target} -O0)
  target_link_libraries(${target} PRIVATE askew_catch2)
endfunction()

# Tests the CPU through `library`, which is askew_shared or askew_static.
function(askew_add_cpu_executable target library)
  add_executable(${target} ${ARGN})
  askew_configure_test_target(${target} -O0)
  target_link_libraries(${target} PRIVATE
    askew_cpu_backend askew_test_support askew_catch2 ${library})
endfunction()

# The timeout only turns a deadlock into a failure.
function(askew_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${ASKEW_SKIP_RETURN_CODE} TIMEOUT 900)
endfunction()

# As NAME.TARGET. The executable has askew_suite_main, which skips a target that the machine lacks.
function(askew_add_test_for_each_target name executable)
  foreach(target IN LISTS ASKEW_SIMD_TARGETS)
    askew_add_test(${name}.${target} ${executable})
    set_tests_properties(${name}.${target} PROPERTIES ENVIRONMENT ASKEW_SIMD=${target})
  endforeach()
endfunction()

# The test cases that are tagged [.slow], as NAME.slow.
function(askew_add_slow_test name executable)
  askew_add_test(${name}.slow ${executable} "[slow]")
  set_tests_properties(${name}.slow PROPERTIES LABELS slow)
endfunction()

# askew_add_suite(NAME [SUPPORT files...] CONFORMANCE files... [CPU files...] [HAS_SLOW])
#
# Call it from NAME/suite.cmake, beside the files. SUPPORT files hold no test case, and are optimised.
# They become the object library NAME_support, which the fuzz targets use too.
# The CONFORMANCE files become the object library NAME_conformance, which runs on any device: link
# it with askew_suite_main, askew_test_support and an implementation of support/backend.h.
# On the CPU they run with the CPU files, as the test NAME.TARGET for each SIMD target. Test cases
# tagged [.slow] run only as NAME.slow, which has the label `slow`.
# cuda/CMakeLists.txt runs them on CUDA.
function(askew_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "HAS_SLOW" "" "SUPPORT;CONFORMANCE;CPU")
  foreach(kind SUPPORT CONFORMANCE CPU)
    list(TRANSFORM suite_${kind} PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
  endforeach()
  askew_add_test_objects(${name}_conformance ${suite_CONFORMANCE})
  if(suite_SUPPORT)
    askew_add_test_objects(${name}_support ${suite_SUPPORT})
    set_source_files_properties(${suite_SUPPORT} PROPERTIES
      COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>)
    target_sources(${name}_conformance INTERFACE $<TARGET_OBJECTS:${name}_support>)
  endif()
  set_property(GLOBAL APPEND PROPERTY ASKEW_SUITES ${name})
  askew_add_cpu_executable(${name}_tests askew_shared ${suite_CPU})
  target_link_libraries(${name}_tests PRIVATE ${name}_conformance askew_suite_main)
  add_dependencies(askew_cpu_suites ${name}_tests)
  askew_add_test_for_each_target(${name} ${name}_tests)
  if(suite_HAS_SLOW)
    askew_add_slow_test(${name} ${name}_tests)
  endif()
endfunction()
