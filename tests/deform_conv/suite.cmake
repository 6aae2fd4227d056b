askew_add_suite(deform_conv
  CONFORMANCE backward_test.cpp errors_test.cpp forward_test.cpp interface_test.cpp sampling_test.cpp
  CPU cpu_test.cpp
  HAS_SLOW)
