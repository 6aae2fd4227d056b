askew_add_suite(resize CONFORMANCE resize_test.cpp)
