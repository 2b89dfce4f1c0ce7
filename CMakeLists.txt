cmake_minimum_required(VERSION 3.22...3.25)
project(
  kernelc
  VERSION 0.1.0
  DESCRIPTION "Runs ordinary C++ functions on NVIDIA GPUs"
  LANGUAGES CXX)

option(KERNELC_BUILD_TESTS "Build kernelc's tests" ${PROJECT_IS_TOP_LEVEL})
option(KERNELC_INSTALL "Generate kernelc's install rules and packages" ${PROJECT_IS_TOP_LEVEL})
option(KERNELC_WERROR "Treat warnings in kernelc's own code as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

# The build folder is laid out like an installation, because kernelc finds ../include and ../lib from its own path.
# The generator expression keeps multi-configuration generators from adding a subfolder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")

set(kernelc_warnings -Wall -Wextra)
if(KERNELC_WERROR)
  list(APPEND kernelc_warnings -Werror)
endif()

# libstdc++ 11 calls functions that it has itself deprecated, and Clang 22 warns of that wherever `std::pmr` is used.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#include <version>\n int main() { static_assert(_GLIBCXX_RELEASE > 11); }"
                          KERNELC_HAS_LIBSTDCXX_12)
if(NOT KERNELC_HAS_LIBSTDCXX_12)
  list(APPEND kernelc_warnings -Wno-deprecated-declarations)
endif()

include(tools/cmake/FindToolchain.cmake)

add_subdirectory(stdlib)
add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(tools/kernelc)
add_subdirectory(stdlib/plans)
add_dependencies(kernelc_plans_library kernelc_plans)

include(tools/cmake/AddKernelLibrary.cmake)
if(KERNELC_INSTALL)
  include(tools/cmake/Package.cmake)
endif()

if(KERNELC_INSTALL AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tools/standalone)
endif()

if(KERNELC_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tools/kernelc-opt)
  add_subdirectory(tools/kernelc-tidy)
  add_subdirectory(test)
endif()
