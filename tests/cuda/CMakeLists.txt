# Everything here runs twice: as NAME.emulated over the stand-in, with the label `emulated`, and in
# a CUDA build as NAME.cuda, with the label `gpu`. Without a GPU the second kind is skipped, or
# fails if the environment variable ASKEW_REQUIRE_GPU is set.

get_property(suites GLOBAL PROPERTY ASKEW_SUITES)
set(topics copies devices fork graph lifetime limits scratch streams)
# These need the stand-in's controls, or the back end's own headers.
set(emulated_topics failures late_error)

function(askew_add_cuda_executable target libraries)
  add_executable(${target} ${ARGN})
  askew_configure_test_target(${target} -O0)
  target_link_libraries(${target} PRIVATE
    askew_suite_main askew_test_support askew_catch2 ${libraries})
endfunction()

function(askew_add_labelled_test name labels)
  askew_add_test(${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}")
endfunction()

# Makes a test take only a share of the long lists of cases, such as 2/4.
function(askew_share_test name share)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ASKEW_TEST_SHARE=${share})
endfunction()

# Runs an operator's suite as NAME.FLOAT for each type. With a number of `shares`, they take turns.
function(askew_add_float_tests name label executable shares)
  set(turn 0)
  foreach(float IN LISTS ARGN)
    askew_add_labelled_test(${name}.${float} "${label}" ${executable})
    set_tests_properties(${name}.${float} PROPERTIES ENVIRONMENT ASKEW_TEST_FLOAT=${float})
    if(shares GREATER 1)
      math(EXPR turn "${turn} % ${shares} + 1")
      askew_share_test(${name}.${float} ${turn}/${shares})
    endif()
  endforeach()
endfunction()

# Emulated matrix products are slow, and far slower under sanitizers. So there the convolutions run
# a share of their cases, and the rest wait for the tests that are labelled `slow`.
function(askew_add_convolution_tests kind label)
  set(deform deform_conv.${kind} ${label} deform_conv_${kind}_tests)
  set(others float64 float16 bfloat16 tf32)
  askew_add_labelled_test(conv.${kind} ${label} conv_${kind}_tests)
  if(sanitized)
    askew_add_float_tests(${deform} 5 float32 ${others})
    askew_share_test(conv.${kind} 2/8)
  elseif(kind STREQUAL emulated)
    askew_add_float_tests(${deform} 1 float32)
    askew_add_float_tests(${deform} 4 ${others})
    askew_share_test(conv.${kind} 1/4)
    askew_add_float_tests(deform_conv.${kind}.slow "${label};slow" deform_conv_${kind}_tests 1
      ${others})
    askew_add_labelled_test(conv.${kind}.slow "${label};slow" conv_${kind}_tests)
  else()
    askew_add_float_tests(${deform} 1 float32 ${others})
  endif()
endfunction()

# `runtime` is the target that has CUDA's headers. Further arguments are further topics.
function(askew_add_cuda_tests kind label library runtime)
  askew_add_test_objects(askew_${kind}_backend ../support/backend_cuda.cpp)
  target_link_libraries(askew_${kind}_backend PRIVATE ${runtime})
  set(libraries askew_${kind}_backend ${library} ${runtime})

  foreach(suite IN LISTS suites)
    set(executable ${suite}_${kind}_tests)
    askew_add_cuda_executable(${executable} "${libraries};${suite}_conformance")
    if(NOT suite MATCHES "^(deform_)?conv$")
      askew_add_labelled_test(${suite}.${kind} ${label} ${executable})
    endif()
  endforeach()
  askew_add_convolution_tests(${kind} ${label})

  list(APPEND topics ${ARGN})
  list(TRANSFORM topics APPEND _test.cpp OUTPUT_VARIABLE sources)
  askew_add_cuda_executable(runtime_${kind}_tests "${libraries}" ${sources} fixtures.cpp)
  foreach(topic IN LISTS topics)
    askew_add_labelled_test(${topic}.${kind} ${label}
      runtime_${kind}_tests --filenames-as-tags "[#${topic}_test]~[slow]")
  endforeach()
  askew_add_labelled_test(limits.${kind}.slow "${label};slow" runtime_${kind}_tests "[slow]")
endfunction()

if(askew_has_cuda)
  # As in a host program, the tests have one copy of the runtime and the library another.
  askew_add_cuda_tests(cuda gpu askew_shared CUDA::cudart_static)
  askew_add_labelled_test(deform_conv.cuda.slow "gpu;slow" deform_conv_cuda_tests "[slow]")
endif()

if(TARGET cuda_on_cpu)
  askew_add_cuda_tests(emulated emulated askew_emulated cuda_on_cpu_runtime ${emulated_topics})
  target_link_libraries(runtime_emulated_tests PRIVATE askew_internals)

  # The plain cores that stand in on 7.5 are those of float32, which the sanitizers have seen.
  if(NOT sanitized)
    askew_add_cuda_executable(deform_conv_sm75_tests "askew_emulated_backend;askew_emulated_sm75"
      $<TARGET_OBJECTS:deform_conv_conformance>)
    askew_add_float_tests(deform_conv.emulated.sm75 emulated deform_conv_sm75_tests 4 bfloat16 tf32)
  endif()

  askew_add_cpu_executable(startup_emulated_tests askew_emulated startup_test.cpp)
  askew_add_labelled_test(startup.emulated emulated startup_emulated_tests)
endif()

# The library as it ships, with any GPU hidden from it.
askew_add_cpu_executable(no_gpu_tests askew_shared no_gpu_test.cpp)
target_compile_definitions(no_gpu_tests PRIVATE ASKEW_HAS_CUDA=$<BOOL:${askew_has_cuda}>)
target_link_libraries(no_gpu_tests PRIVATE ${CMAKE_DL_LIBS})
askew_add_test(no_gpu no_gpu_tests)
set_tests_properties(no_gpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
