askew_add_suite(shapes CONFORMANCE matrices_test.cpp CPU heatmap_test.cpp)
