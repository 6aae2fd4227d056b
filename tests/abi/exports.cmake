# The shared library exports the functions that the headers declare, and nothing else. Those of the
# baseline are among them.
# Takes NM, LIBRARY and INCLUDE_DIR.
cmake_minimum_required(VERSION 3.22)

file(GLOB headers ${INCLUDE_DIR}/askew/*.h)
set(declared)
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "\nASKEW_API [^(;]*\\(" declarations "${text}")
  list(TRANSFORM declarations REPLACE ".*[^a-z0-9_]([a-z0-9_]+)\\($" "\\1")
  list(APPEND declared ${declarations})
endforeach()

execute_process(COMMAND ${NM} --dynamic --defined-only --format=posix ${LIBRARY}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" exported "${symbols}")
list(TRANSFORM exported REPLACE " .*" "")

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/baseline/symbols.txt promised)
set(missing ${declared} ${promised})
list(REMOVE_ITEM missing ${exported})
set(surplus ${exported})
list(REMOVE_ITEM surplus ${declared})
set(unprefixed ${exported})
list(FILTER unprefixed EXCLUDE REGEX "^askew_")
if(missing OR surplus OR unprefixed OR NOT exported)
  message(FATAL_ERROR "Declared or promised but not exported: ${missing}\n"
                      "Exported but not declared: ${surplus}\n"
                      "Exported without the prefix: ${unprefixed}")
endif()
