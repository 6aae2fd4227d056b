if(SKBUILD)
  install(TARGETS askew_shared LIBRARY DESTINATION askew RUNTIME DESTINATION askew)
  return()
endif()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/capi/include/ TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

# find_package. Each library is exported as askew::askew, and the config file loads one of them.
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/askew)
foreach(library IN LISTS askew_libraries)
  install(TARGETS ${library} EXPORT ${library})
  install(EXPORT ${library} NAMESPACE askew:: DESTINATION ${config_dir})
endforeach()

set(cuda_major "")
if(askew_has_cuda)
  set(cuda_major ${CUDAToolkit_VERSION_MAJOR})
endif()
include(CMakePackageConfigHelpers)
configure_file(${CMAKE_CURRENT_LIST_DIR}/askew-config.cmake.in package/askew-config.cmake @ONLY)
write_basic_package_version_file(package/askew-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/askew-config.cmake
              ${PROJECT_BINARY_DIR}/package/askew-config-version.cmake DESTINATION ${config_dir})

# pkg-config. Paths start from the file itself, so that the prefix can move.
function(askew_install_pkg_config)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
             BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE to_prefix)
  foreach(folder LIBDIR INCLUDEDIR)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_${folder}
               BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE to_${folder})
  endforeach()

  set(needs ${askew_cxx_runtime})
  set(cuda_variable "")
  if(askew_has_cuda)
    cmake_path(GET CUDA_cudart_static_LIBRARY PARENT_PATH cuda_libdir)
    set(cuda_variable "cudalibdir=${cuda_libdir}\n")
    list(PREPEND needs "-L\${cudalibdir}" cudart_static ${CMAKE_DL_LIBS} rt)
  endif()
  list(TRANSFORM needs PREPEND -l REGEX "^[^-/]")
  list(JOIN needs " " needs)
  if(ASKEW_BUILD_SHARED)
    set(needs "\nLibs.private: ${needs} -pthread")
  else()
    set(needs " ${needs} -pthread")
  endif()

  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/askew.pc.in package/askew.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/askew.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
askew_install_pkg_config()
