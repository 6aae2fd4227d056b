# The operator library for ONNX Runtime. It takes the runtime's header, and links no runtime.
find_path(ASKEW_ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h
          PATH_SUFFIXES onnxruntime onnxruntime/core/session
          DOC "The folder that holds onnxruntime_c_api.h")
set(header ${ASKEW_ONNXRUNTIME_INCLUDE_DIR}/onnxruntime_c_api.h)
if(NOT EXISTS ${header})
  message(FATAL_ERROR
    "ASKEW_ONNXRUNTIME needs onnxruntime_c_api.h, of ONNX Runtime 1.17 or later. It is in the "
    "archives of ONNX Runtime's releases, and in conda-forge's onnxruntime-cpp. "
    "Set ASKEW_ONNXRUNTIME_INCLUDE_DIR to its folder.")
endif()

add_library(askew_onnxruntime_header INTERFACE)
target_include_directories(askew_onnxruntime_header SYSTEM INTERFACE
  ${ASKEW_ONNXRUNTIME_INCLUDE_DIR})

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(askew_onnxruntime MODULE ${sources})
target_link_libraries(askew_onnxruntime PRIVATE askew::askew askew_onnxruntime_header askew_warnings)
# It lies beside libaskew, when built and when installed.
set_target_properties(askew_onnxruntime PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(APPLE)
  set_target_properties(askew_onnxruntime PROPERTIES SUFFIX .dylib INSTALL_RPATH @loader_path)
  target_link_options(askew_onnxruntime PRIVATE "LINKER:-exported_symbol,_RegisterCustomOps")
elseif(NOT WIN32)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(askew_onnxruntime PROPERTIES INSTALL_RPATH $ORIGIN LINK_DEPENDS ${exports})
  # The runtime never says when it is done with the operators, so they stay loaded.
  target_link_options(askew_onnxruntime PRIVATE
    "LINKER:--version-script=${exports}" LINKER:--as-needed LINKER:-z,nodelete)
endif()

if(SKBUILD)
  install(TARGETS askew_onnxruntime LIBRARY DESTINATION askew)
else()
  install(TARGETS askew_onnxruntime LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(ASKEW_BUILD_TESTS)
  add_executable(onnxruntime_host tests/host.c)
  set_target_properties(onnxruntime_host PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON)
  target_link_libraries(onnxruntime_host PRIVATE
    askew_onnxruntime_header askew_warnings ${CMAKE_DL_LIBS})
endif()
