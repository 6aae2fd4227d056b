askew_add_suite(roi SUPPORT call.cpp CONFORMANCE values_test.cpp errors_test.cpp CPU cpu_test.cpp)
