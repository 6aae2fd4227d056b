askew_add_suite(grid CONFORMANCE grid_test.cpp)
