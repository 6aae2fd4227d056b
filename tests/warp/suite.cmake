askew_add_suite(warp
  SUPPORT accuracy.cpp call.cpp cases.cpp crop_call.cpp images.cpp
  CONFORMANCE
    backward_test.cpp
    coordinates_test.cpp
    crop_errors_test.cpp
    crop_test.cpp
    errors_test.cpp
    forward_test.cpp
    packed_test.cpp
    transform_test.cpp
  CPU bounds_test.cpp cpu_test.cpp)
