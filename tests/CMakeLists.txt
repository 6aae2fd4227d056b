find_package(Catch2 QUIET)
if(NOT Catch2_FOUND OR Catch2_VERSION VERSION_LESS 2.13)
  message(FATAL_ERROR
    "The tests need Catch2 2.13 or later. Install it (Debian and Ubuntu: `sudo apt install catch2`; "
    "Homebrew and conda-forge: catch2), add the prefix of a copy to CMAKE_PREFIX_PATH, or configure "
    "with -DASKEW_BUILD_TESTS=OFF.")
endif()

if(Catch2_VERSION_MAJOR EQUAL 2)
  get_target_property(catch_dir Catch2::Catch2 INTERFACE_INCLUDE_DIRECTORIES)
  askew_isolate_headers(catch_dir catch2)
  set_target_properties(Catch2::Catch2 PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${catch_dir}")
endif()

include(suites.cmake)

# Catch2 and its main(). Include "support/catch.h".
add_library(askew_catch2 STATIC support/catch_main.cpp support/catch_session.cpp)
target_include_directories(askew_catch2 PUBLIC .)
target_compile_definitions(askew_catch2 PUBLIC ASKEW_CATCH2_VERSION=${Catch2_VERSION_MAJOR})
target_compile_options(askew_catch2 PRIVATE -O0)
target_link_libraries(askew_catch2 PUBLIC Catch2::Catch2 PRIVATE askew_warnings)

# These know the C headers, but no build of the library: each executable chooses its own.
file(GLOB references CONFIGURE_DEPENDS reference/*.cpp)
askew_add_test_library(askew_reference ${references})
# Fused, as it is by default on Arm, the cross product of a vector with itself is not 0.
target_compile_options(askew_reference PRIVATE -ffp-contract=off)
askew_add_test_library(askew_test_support
  support/array.cpp
  support/catalogue.cpp
  $<$<NOT:$<PLATFORM_ID:Windows>>:support/child.cpp>
  support/device.cpp
  support/dtype.cpp
  support/float_dtypes.cpp
  support/handles.cpp
  support/host_loops.cpp
  support/layout.cpp
  support/operation.cpp
  support/pages.cpp
  support/random.cpp
  support/share.cpp
  support/small_stack.cpp
  support/verdict.cpp
  # The runtime's tests take these operators as their workload.
  conv/call.cpp
  conv/cases.cpp
  deform_conv/backward_call.cpp
  deform_conv/call.cpp
  deform_conv/cases.cpp)
target_link_libraries(askew_test_support PUBLIC askew_reference)
askew_add_test_objects(askew_suite_main support/suite_main.cpp)
target_compile_definitions(askew_suite_main PRIVATE ASKEW_SKIP_RETURN_CODE=${ASKEW_SKIP_RETURN_CODE})
askew_add_test_objects(askew_cpu_backend support/backend_cpu.cpp)
set_source_files_properties(support/backend_cpu.cpp PROPERTIES
  COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>)

file(GLOB suites CONFIGURE_DEPENDS */suite.cmake)
foreach(suite IN LISTS suites)
  include(${suite})
endforeach()

set(sanitized OFF)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  set(sanitized ON)
endif()

# The runtime: each file is one CTest test.
set(topics bad_simd base concurrency context dlpack float_mode options overlap scratch tensor)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(APPEND topics threads)
endif()
# ThreadSanitizer cannot follow a child that starts threads.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  list(APPEND topics fork)
endif()
list(TRANSFORM topics REPLACE ".+" "runtime/\\0_test.cpp" OUTPUT_VARIABLE sources)
askew_add_cpu_executable(runtime_tests askew_shared
  ${sources} runtime/workload.cpp support/support_test.cpp)
foreach(topic IN LISTS topics ITEMS support)
  askew_add_test(${topic} runtime_tests --filenames-as-tags "[#${topic}_test]")
endforeach()
set_property(TEST bad_simd APPEND PROPERTY ENVIRONMENT ASKEW_SIMD=mmx)

askew_add_cpu_executable(allocation_tests askew_static
  allocation/allocation_test.cpp allocation/allocator.cpp allocation/operators_test.cpp)
target_link_libraries(allocation_tests PRIVATE ${CMAKE_DL_LIBS})
askew_add_test(allocation allocation_tests)
askew_add_slow_test(allocation allocation_tests)

askew_add_cpu_executable(extent_tests askew_shared runtime/extent_test.cpp)
target_link_libraries(extent_tests PRIVATE askew_suite_main)
target_compile_definitions(extent_tests PRIVATE ASKEW_SANITIZED=$<BOOL:${sanitized}>)
askew_add_test_for_each_target(extent extent_tests)
askew_add_slow_test(extent extent_tests)
# Two of its tensors at a time are enough for most machines' memory.
set_tests_properties(extent.slow PROPERTIES RUN_SERIAL ON)

askew_add_cpu_executable(scaling askew_shared runtime/scaling.cpp)
set_target_properties(scaling PROPERTIES EXCLUDE_FROM_ALL ON)

# A sanitizer keeps memory of its own for each library and thread that there has been.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT sanitized)
  add_executable(reload_tests runtime/reload_test.cpp)
  askew_configure_test_target(reload_tests -O0)
  target_compile_definitions(reload_tests PRIVATE ASKEW_LIBRARY="$<TARGET_FILE:askew_shared>")
  target_link_libraries(reload_tests PRIVATE askew_catch2 ${CMAKE_DL_LIBS})
  add_dependencies(reload_tests askew_shared)
  askew_add_test(reload reload_tests)
endif()

add_subdirectory(abi)

# The stand-in for CUDA reads ELF files, and ThreadSanitizer cannot follow its fibers.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  add_subdirectory(cuda_on_cpu)
endif()
add_subdirectory(cuda)

# It is the library and the emulated GPU that have to be watched. The code of this folder
# itself only links to it, so it runs at full speed, and ccache has it from the release build.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address|--coverage")
  string(APPEND CMAKE_EXE_LINKER_FLAGS " ${CMAKE_CXX_FLAGS}")
  set(CMAKE_CXX_FLAGS ${CMAKE_CXX_FLAGS_RELEASE})
endif()
