file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS *.cpp ../runtime/format/*.cpp)

add_library(kernelc_compiler OBJECT ${compiler_sources})
target_include_directories(kernelc_compiler PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/runtime"
                                                   "${PROJECT_SOURCE_DIR}/stdlib/include")
target_include_directories(kernelc_compiler SYSTEM PUBLIC "${kernelc_llvm_includedir}")
target_link_libraries(kernelc_compiler PUBLIC "${KERNELC_LIBCLANG_CPP}" "${KERNELC_LIBLLVM}")
target_precompile_headers(kernelc_compiler PRIVATE Precompiled.h)

# Nearly all of a compilation is spent inside LLVM's libraries, so -O2 here would only slow this build.
target_compile_options(kernelc_compiler PUBLIC ${kernelc_warnings} $<$<CONFIG:>:-O1>)

# The layout of some of Clang's classes depends on NDEBUG, so it has to match the libraries.
execute_process(
  COMMAND "${KERNELC_LLVM_CONFIG}" --assertion-mode
  OUTPUT_VARIABLE llvm_assertions
  OUTPUT_STRIP_TRAILING_WHITESPACE)
target_compile_options(kernelc_compiler PUBLIC $<IF:$<BOOL:${llvm_assertions}>,-UNDEBUG,-DNDEBUG>)

file(GLOB driver_sources CONFIGURE_DEPENDS Driver/*.cpp)
set_property(SOURCE ${driver_sources} PROPERTY COMPILE_DEFINITIONS KERNELC_CLANG_PATH="${KERNELC_CLANG}"
                                               KERNELC_VERSION="${PROJECT_VERSION}")
