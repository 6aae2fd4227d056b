askew_add_suite(geometry
  SUPPORT calls.cpp
  CONFORMANCE overlap_test.cpp shapes_test.cpp
  CPU cpu_test.cpp)
