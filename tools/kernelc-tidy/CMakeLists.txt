# The plugin that tools/lint loads into clang-tidy, which supplies Clang's symbols.
add_library(kernelc_tidy MODULE EXCLUDE_FROM_ALL OwnCodeOnly.cpp)
set_target_properties(kernelc_tidy PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lint")
target_include_directories(kernelc_tidy SYSTEM PRIVATE "${kernelc_llvm_includedir}")
target_compile_options(kernelc_tidy PRIVATE $<TARGET_PROPERTY:kernelc_compiler,INTERFACE_COMPILE_OPTIONS> -O0)
