askew_add_suite(window
  SUPPORT calls.cpp
  CONFORMANCE errors_test.cpp values_test.cpp
  CPU cpu_test.cpp)
