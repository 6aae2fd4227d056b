# Parts of the core that the C API cannot steer.
add_executable(unit_tests caches_test.cpp cpu_count_test.cpp sizes_test.cpp)
askew_configure_test_target(unit_tests -O0)
target_link_libraries(unit_tests PRIVATE askew_catch2 askew_internals askew_static)
askew_add_test(unit unit_tests)
