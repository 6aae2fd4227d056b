askew_add_suite(deform_conv
  CONFORMANCE errors_test.cpp forward_test.cpp interface_test.cpp sampling_test.cpp
  CPU cpu_test.cpp
  HAS_SLOW)
