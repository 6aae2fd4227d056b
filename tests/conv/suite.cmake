askew_add_suite(conv CONFORMANCE interface_test.cpp values_test.cpp CPU cpu_test.cpp)
