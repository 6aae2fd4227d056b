# Builds NAME.c, which checks its own results, and runs it as the test example.NAME.
function(askew_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 example "" "" "LINK;ARGUMENTS")
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES
    C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_link_libraries(example_${name} PRIVATE askew_warnings ${example_LINK})
  add_test(NAME example.${name} COMMAND example_${name} ${example_ARGUMENTS})
endfunction()

askew_add_example(conv LINK askew_shared)
askew_add_example(deform_conv LINK askew_shared)
askew_add_example(pool LINK askew_shared)
askew_add_example(roi LINK askew_shared)
askew_add_example(warp LINK askew_shared)
askew_add_example(geometry LINK askew_shared)
askew_add_example(grid_sample LINK askew_shared)
askew_add_example(heatmap LINK askew_shared)
askew_add_example(resize LINK askew_shared)
askew_add_example(host_pool LINK askew_static Threads::Threads)

# This one takes only the headers, and is told where the library is.
askew_add_example(dlopen LINK ${CMAKE_DL_LIBS} ARGUMENTS $<TARGET_FILE:askew_shared>)
target_include_directories(example_dlopen PRIVATE
  $<TARGET_PROPERTY:askew_shared,INTERFACE_INCLUDE_DIRECTORIES>)
add_dependencies(example_dlopen askew_shared)

# This one skips itself where there is no GPU, so it also runs on the emulated one.
askew_add_example(cuda LINK askew_shared)
set_tests_properties(example.cuda PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
if(TARGET askew_emulated_shared)
  add_executable(example_emulated cuda.c)
  target_link_libraries(example_emulated PRIVATE askew_emulated_shared)
  add_test(NAME example.emulated COMMAND example_emulated)
  set_tests_properties(example.emulated PROPERTIES LABELS emulated)
endif()
