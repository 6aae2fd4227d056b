askew_add_suite(copy CONFORMANCE values_test.cpp)
