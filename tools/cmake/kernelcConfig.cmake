if(CMAKE_VERSION VERSION_LESS 3.25)
  set(kernelc_FOUND FALSE)
  set(kernelc_NOT_FOUND_MESSAGE "kernelc needs CMake 3.25 or newer, and this is ${CMAKE_VERSION}.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/kernelcTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddKernelLibrary.cmake")
