# A user's project. ./dev test copies it out of the checkout, with examples/c/warp.c and its header.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES ${LANGUAGES})

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(askew GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${TAG})
  FetchContent_MakeAvailable(askew)
else()
  find_package(askew ${VERSION} REQUIRED COMPONENTS ${COMPONENT})
  # Another dependency may ask again.
  find_package(askew REQUIRED COMPONENTS ${SECOND_COMPONENT})
endif()

add_executable(warp warp.c)
target_link_libraries(warp PRIVATE askew::askew)
