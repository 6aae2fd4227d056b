# Builds the plugin with Cargo against this build's shared library, and runs host.c as the test
# example.plugin. Where Cargo cannot build for the host, CTest lists the test as disabled.
find_program(ASKEW_CARGO cargo HINTS ENV CARGO_HOME $ENV{HOME}/.cargo PATH_SUFFIXES bin)
execute_process(COMMAND ${ASKEW_CARGO} --version OUTPUT_VARIABLE cargo_banner ERROR_QUIET)
string(REGEX MATCH "[0-9]+[.][0-9]+" cargo_version "${cargo_banner}")
if(NOT cargo_version VERSION_GREATER_EQUAL 1.85 OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux
   OR CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  add_test(NAME example.plugin COMMAND ${CMAKE_COMMAND} -E false)
  set_tests_properties(example.plugin PROPERTIES DISABLED ON)
  return()
endif()

# To askew-sys this looks like an installation, so it compiles no copy of its own.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
file(MAKE_DIRECTORY ${prefix}/lib)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/capi/include ${prefix}/include SYMBOLIC)

set(plugin_dir ${CMAKE_CURRENT_BINARY_DIR}/cargo/debug)
add_custom_target(example_plugin_library
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:askew_shared> ${prefix}/lib/libaskew.so
  COMMAND ${CMAKE_COMMAND} -E env --unset=DOCS_RS ASKEW_DIR=${prefix} ASKEW_LINK=shared
          ${ASKEW_CARGO} build --quiet --locked --target-dir ${CMAKE_CURRENT_BINARY_DIR}/cargo
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  BYPRODUCTS ${plugin_dir}/libplugin.so
  COMMENT "Building the Rust plugin"
  VERBATIM)

add_executable(example_plugin host.c)
set_target_properties(example_plugin PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
add_dependencies(example_plugin example_plugin_library)
target_link_libraries(example_plugin PRIVATE askew_warnings askew_shared ${plugin_dir}/libplugin.so)
add_test(NAME example.plugin COMMAND example_plugin)
