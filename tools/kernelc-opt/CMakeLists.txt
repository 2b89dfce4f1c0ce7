file(GLOB opt_sources CONFIGURE_DEPENDS *.cpp)
add_executable(kernelc-opt ${opt_sources})
target_link_libraries(kernelc-opt PRIVATE kernelc_compiler)
set_target_properties(kernelc-opt PROPERTIES INSTALL_RPATH "${kernelc_llvm_libdir}" BUILD_WITH_INSTALL_RPATH ON)
