add_executable(kernelc main.cpp)
target_link_libraries(kernelc PRIVATE kernelc_compiler)
set_target_properties(kernelc PROPERTIES INSTALL_RPATH "${kernelc_llvm_libdir}" BUILD_WITH_INSTALL_RPATH ON)
add_executable(kernelc::kernelc ALIAS kernelc)
