# Defines askew_highway: Highway's headers, which is all that askew uses of it.
include(${CMAKE_CURRENT_LIST_DIR}/IsolateHeaders.cmake)

set(highway_least_version 1.0.3)
set(highway_pinned_version 1.4.0)
set(highway_pinned_sha256 e72241ac9524bb653ae52ced768b508045d4438726a303f10181a38f764a453c)

# The crate and the source distribution carry a copy, so that they build offline. A checkout has none.
set(highway_carried_dir ${PROJECT_SOURCE_DIR}/third_party/highway)
if(NOT ASKEW_HIGHWAY_INCLUDE_DIR AND EXISTS ${highway_carried_dir}/hwy/highway.h)
  set(ASKEW_HIGHWAY_INCLUDE_DIR ${highway_carried_dir})
elseif(ASKEW_USE_SYSTEM_HIGHWAY)
  # Being only headers, the host's copy serves a cross build too.
  find_path(ASKEW_HIGHWAY_INCLUDE_DIR hwy/highway.h CMAKE_FIND_ROOT_PATH_BOTH
            DOC "The folder that holds hwy/highway.h")
endif()
set(highway_dir "${ASKEW_HIGHWAY_INCLUDE_DIR}")

if(highway_dir)
  # The version moved from one header to the other.
  file(STRINGS "${highway_dir}/hwy/highway.h" early REGEX "^#define HWY_(MAJOR|MINOR|PATCH) ")
  file(STRINGS "${highway_dir}/hwy/base.h" late REGEX "^#define HWY_(MAJOR|MINOR|PATCH) ")
  string(REGEX MATCHALL "[0-9]+" highway_version "${early};${late}")
  list(JOIN highway_version . highway_version)
  if(highway_version VERSION_LESS highway_least_version)
    message(STATUS "Highway ${highway_version} in ${highway_dir} is too old")
    set(highway_dir "")
  endif()
endif()

if(NOT highway_dir AND ASKEW_FETCH_HIGHWAY)
  # FetchContent would stop the build with its own message when offline, so download first.
  set(archive "${PROJECT_BINARY_DIR}/highway-${highway_pinned_version}.tar.gz")
  file(DOWNLOAD "https://github.com/google/highway/archive/refs/tags/${highway_pinned_version}.tar.gz"
       "${archive}" STATUS download TLS_VERIFY ON INACTIVITY_TIMEOUT 20)
  list(GET download 0 download_code)
  if(download_code EQUAL 0)
    if(POLICY CMP0135)
      cmake_policy(SET CMP0135 NEW)
    endif()
    include(FetchContent)
    # hwy/ has no CMakeLists.txt, so nothing of Highway is built.
    FetchContent_Declare(askew_highway_source URL "${archive}" URL_HASH SHA256=${highway_pinned_sha256}
                         SOURCE_SUBDIR hwy)
    FetchContent_MakeAvailable(askew_highway_source)
    set(highway_dir "${askew_highway_source_SOURCE_DIR}")
  endif()
endif()

if(NOT highway_dir)
  message(FATAL_ERROR
    "askew needs the headers of Google Highway ${highway_least_version} or later, and could "
    "neither find nor download them. Install them with one of\n"
    "  apt-get install libhwy-dev\n"
    "  dnf install highway-devel\n"
    "  brew install highway\n"
    "or name the folder that holds hwy/highway.h with -DASKEW_HIGHWAY_INCLUDE_DIR=FOLDER.")
endif()

set(ASKEW_HIGHWAY_IN_USE "${highway_dir}" CACHE INTERNAL "Where packaging takes Highway from")
askew_isolate_headers(highway_dir hwy)
add_library(askew_highway INTERFACE)
target_include_directories(askew_highway SYSTEM INTERFACE "${highway_dir}")
