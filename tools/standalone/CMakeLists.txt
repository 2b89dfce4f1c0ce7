# A kernelc with LLVM linked in, and the files of Clang that it reads. Installing the component `standalone` over an
# installation makes that self-contained.
file(GLOB archives "${kernelc_llvm_libdir}/libclang[A-Z]*.a" "${kernelc_llvm_libdir}/libLLVM*.a")
find_library(KERNELC_LIBOMP omp PATHS "${kernelc_llvm_libdir}" NO_DEFAULT_PATH)
if(NOT archives)
  return()
endif()

add_executable(kernelc_standalone EXCLUDE_FROM_ALL ../kernelc/main.cpp Substitutes.cpp ConditionWait.cpp)
set_target_properties(kernelc_standalone PROPERTIES OUTPUT_NAME kernelc RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(kernelc_standalone PRIVATE "${PROJECT_SOURCE_DIR}/compiler")
target_include_directories(kernelc_standalone SYSTEM PRIVATE "${kernelc_llvm_includedir}")
target_compile_options(kernelc_standalone PRIVATE $<TARGET_PROPERTY:kernelc_compiler,INTERFACE_COMPILE_OPTIONS>)
add_dependencies(kernelc_standalone kernelc_compiler)
# Every system that has dpkg or rpm has the two compression libraries.
target_link_libraries(
  kernelc_standalone PRIVATE "$<FILTER:$<TARGET_OBJECTS:kernelc_compiler>,EXCLUDE,/cmake_pch[^/]*$>"
                             -Wl,--start-group ${archives} -Wl,--end-group -l:libz.so.1 -l:libzstd.so.1)
target_link_options(kernelc_standalone PRIVATE -s LINKER:--gc-sections)

set(component COMPONENT standalone EXCLUDE_FROM_ALL)
install(PROGRAMS $<TARGET_FILE:kernelc_standalone> DESTINATION bin ${component})
# conda-forge's Clang has all that it links search its own folder, which other machines do not have.
foreach(file bin/kernelc lib/libkernelc.so.0)
  install(CODE "file(RPATH_REMOVE FILE \"\${CMAKE_INSTALL_PREFIX}/${file}\")" ${component})
endforeach()
install(FILES ../../README.md DESTINATION share/doc/kernelc ${component})
install(DIRECTORY ../../docs DESTINATION share/doc/kernelc ${component})
install(FILES NOTICE DESTINATION lib/kernelc ${component})

execute_process(COMMAND "${KERNELC_CLANG}" -print-resource-dir OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH "${resources}/include" headers)
install(DIRECTORY "${headers}/" DESTINATION lib/kernelc/clang/include ${component}
        REGEX "/(arm_|riscv_|hexagon_|hvx_|hlsl|opencl|altivec|vecintrin|ppc_|zos_)[^/]*$" EXCLUDE
        PATTERN omp.h EXCLUDE)
file(REAL_PATH "${resources}/lib" runtimes)
install(DIRECTORY "${runtimes}/" DESTINATION lib/kernelc/clang/lib ${component}
        FILES_MATCHING REGEX "/libclang_rt\\.(builtins|profile|asan|lsan|tsan|ubsan)[a-z_]*(-x86_64)?\\.a(\\.syms)?$")
if(KERNELC_LIBOMP)
  # conda-forge's is a link that leads out of that folder.
  file(REAL_PATH "${headers}/omp.h" openmp_header)
  install(FILES "${openmp_header}" DESTINATION lib/kernelc/clang/include ${component})
  install(CODE "file(INSTALL [[${KERNELC_LIBOMP}]] DESTINATION \"\${CMAKE_INSTALL_PREFIX}/lib/kernelc\" FOLLOW_SYMLINK_CHAIN)"
          ${component})
endif()
