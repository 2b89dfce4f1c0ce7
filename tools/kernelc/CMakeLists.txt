file(GLOB main_sources CONFIGURE_DEPENDS *.cpp)
if(NOT main_sources OR NOT TARGET kernelc_compiler)
  return()
endif()

add_executable(kernelc ${main_sources})
target_link_libraries(kernelc PRIVATE kernelc_compiler)
set_target_properties(kernelc PROPERTIES INSTALL_RPATH "${kernelc_llvm_libdir}")
add_executable(kernelc::kernelc ALIAS kernelc)
