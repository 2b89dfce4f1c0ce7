# The folders are fixed rather than taken from GNUInstallDirs, because kernelc finds them from its own path.
set(package_folder lib/cmake/kernelc)

install(
  TARGETS kernelc kernelc_runtime kernelc_runtime_static kernelc_runtime_shared kernelc_interposing
          kernelc_track_memory kernelc_plans_library
  EXPORT kernelcTargets
  RUNTIME DESTINATION bin
  LIBRARY DESTINATION lib
  ARCHIVE DESTINATION lib)
install(DIRECTORY stdlib/include/kernelc DESTINATION include)
install(FILES "${PROJECT_BINARY_DIR}/lib/kernelc/support.bc" "${PROJECT_BINARY_DIR}/lib/kernelc/math.bc"
        DESTINATION lib/kernelc)
install(EXPORT kernelcTargets NAMESPACE kernelc:: DESTINATION ${package_folder})

# The build folder is a package too: -DCMAKE_PREFIX_PATH=build finds it.
set(built_package "${PROJECT_BINARY_DIR}/${package_folder}")
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${built_package}/kernelcConfigVersion.cmake" COMPATIBILITY SameMajorVersion)
export(EXPORT kernelcTargets NAMESPACE kernelc:: FILE "${built_package}/kernelcTargets.cmake")
foreach(file kernelcConfig.cmake AddKernelLibrary.cmake)
  configure_file(tools/cmake/${file} "${built_package}/${file}" COPYONLY)
endforeach()
install(FILES tools/cmake/kernelcConfig.cmake tools/cmake/AddKernelLibrary.cmake
              "${built_package}/kernelcConfigVersion.cmake" DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The kernelc project")
  set(CPACK_PACKAGE_VENDOR "The kernelc project")
  set(CPACK_PACKAGE_DESCRIPTION "A clang++-compatible compiler for [[kernel]] functions, with its runtime.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  # dpkg-shlibdeps finds the libraries but LLVM's. Nor can it see what kernelc runs or reads: Clang's driver,
  # headers and standard library.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "clang-${kernelc_llvm_major}, libllvm${kernelc_llvm_major}")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.22), libclang-rt-${kernelc_llvm_major}-dev")
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git" "^${PROJECT_BINARY_DIR}/")
  include(CPack)
endif()
