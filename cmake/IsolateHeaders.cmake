# In a cross build, the host's /usr/include would hide the target's C library. So this copies just
# FOLDER out of the directory that VARIABLE names, and points VARIABLE at the copy's parent.
function(askew_isolate_headers variable folder)
  if(CMAKE_CROSSCOMPILING)
    file(COPY "${${variable}}/${folder}" DESTINATION "${PROJECT_BINARY_DIR}/borrowed")
    set(${variable} "${PROJECT_BINARY_DIR}/borrowed" PARENT_SCOPE)
  endif()
endfunction()
