# The sources are compiled once, for both the shared and the static library.
file(GLOB_RECURSE askew_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/cpp/*.cpp ${PROJECT_SOURCE_DIR}/capi/src/*.cpp)

# A parent project that names no build type would get kernels too slow to use.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
  string(PREPEND CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS_RELEASE} ")
endif()

add_library(askew_objects OBJECT ${askew_sources})
target_compile_definitions(askew_objects PRIVATE ASKEW_EXPORTS)
# Parsing these once makes a user's build shorter. A build with tests does without,
# so that a missing include shows, and so does one through a cache, which they would defeat.
if(NOT ASKEW_BUILD_TESTS AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  target_precompile_headers(askew_objects PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled.h)
endif()
foreach(objects askew_objects askew_cuda_objects)
  target_link_libraries(${objects} PRIVATE askew_internals)
  set_target_properties(${objects} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()

function(askew_add_library target kind)
  add_library(${target} ${kind} $<TARGET_OBJECTS:askew_objects> $<TARGET_OBJECTS:askew_cuda_objects>)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME askew EXPORT_NAME askew LINKER_LANGUAGE CXX)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/capi/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  if(askew_has_cuda)
    # The static runtime loads the driver only when a GPU is asked for.
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  endif()
  set(askew_libraries ${askew_libraries} ${target} PARENT_SCOPE)
endfunction()

set(askew_libraries "")

if(ASKEW_BUILD_SHARED)
  askew_add_library(askew_shared SHARED)
  if(NOT SKBUILD)
    # The soname stays the same in every release. A wheel holds one file and no links.
    set_target_properties(askew_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  endif()
  # Hidden visibility alone still exports the standard library's templates, and some of those keep
  # dlclose from unloading.
  if(APPLE)
    target_link_options(askew_shared PRIVATE "LINKER:-exported_symbol,_askew_*")
  elseif(NOT WIN32)
    set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
    target_link_options(askew_shared PRIVATE "LINKER:--version-script=${exports}" LINKER:--as-needed)
    set_target_properties(askew_shared PROPERTIES LINK_DEPENDS ${exports})
  endif()
endif()

# What a project in C alone lacks to link the static library.
set(askew_cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM askew_cxx_runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_DUPLICATES askew_cxx_runtime)

if(ASKEW_BUILD_STATIC)
  askew_add_library(askew_static STATIC)
  foreach(library IN LISTS askew_cxx_runtime)
    target_link_libraries(askew_static INTERFACE $<$<NOT:$<LINK_LANGUAGE:CXX>>:${library}>)
  endforeach()
endif()

if(NOT askew_libraries)
  message(FATAL_ERROR "Turn on ASKEW_BUILD_SHARED, ASKEW_BUILD_STATIC or both.")
endif()
list(GET askew_libraries 0 askew_default_library)
add_library(askew::askew ALIAS ${askew_default_library})
