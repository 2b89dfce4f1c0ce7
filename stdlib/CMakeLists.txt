file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include" "${PROJECT_BINARY_DIR}/lib/kernelc")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include/kernelc" "${PROJECT_BINARY_DIR}/include/kernelc" SYMBOLIC)

# The device support library is host bitcode that no pass has touched, like a user's device code, so that both
# are retargeted and optimised together.
set(support_flags -std=c++20 -O2 -Xclang -disable-llvm-passes -fno-builtin -fwhole-program-vtables -flto)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
set(support_parts "")
foreach(source IN LISTS support_sources)
  cmake_path(GET source STEM name)
  set(part "${CMAKE_CURRENT_BINARY_DIR}/${name}.bc")
  add_custom_command(
    OUTPUT "${part}"
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} "${KERNELC_CLANG}" ${support_flags} ${kernelc_warnings}
            "-I${CMAKE_CURRENT_SOURCE_DIR}/include" -MD -MF "${part}.d" -c "${source}" -o "${part}"
    DEPENDS "${source}"
    DEPFILE "${part}.d"
    COMMENT "Building device support ${name}.bc"
    VERBATIM)
  list(APPEND support_parts "${part}")
endforeach()

set(support_library "${PROJECT_BINARY_DIR}/lib/kernelc/support.bc")
add_custom_command(
  OUTPUT "${support_library}"
  COMMAND "${KERNELC_LLVM_LINK}" ${support_parts} -o "${support_library}"
  DEPENDS ${support_parts}
  COMMENT "Linking the device support library"
  VERBATIM)

# The math library is optimised bitcode for GPUs alone. It rounds exactly as it is written, and treats subnormals as
# its caller does.
set(math_flags --target=nvptx64-nvidia-cuda -nogpulib -nostdinc -std=c++20 -O2 -fno-exceptions -ffp-contract=off
               -fdenormal-fp-math=dynamic -fno-convergent-functions -emit-llvm)
set(math_library "${PROJECT_BINARY_DIR}/lib/kernelc/math.bc")
file(GLOB math_sources CONFIGURE_DEPENDS math/*)
add_custom_command(
  OUTPUT "${math_library}"
  COMMAND "${KERNELC_CLANG}" ${math_flags} ${kernelc_warnings} -c "${CMAKE_CURRENT_SOURCE_DIR}/math/library.cpp" -o
          "${math_library}"
  DEPENDS ${math_sources}
  COMMENT "Building the math library"
  VERBATIM)

add_custom_target(kernelc_support ALL DEPENDS "${support_library}" "${math_library}")
