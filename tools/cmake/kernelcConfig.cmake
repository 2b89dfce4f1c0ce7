if(CMAKE_VERSION VERSION_LESS 3.22)
  set(kernelc_FOUND FALSE)
  set(kernelc_NOT_FOUND_MESSAGE "kernelc needs CMake 3.22 or newer, and this is ${CMAKE_VERSION}.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/kernelcTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddKernelLibrary.cmake")
