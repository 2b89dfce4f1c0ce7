# Plans and their built-in operations are a kernel library, built by the kernelc of this build. So a program that
# uses them compiles none of their kernels, and one that does not links none.
file(GLOB plans_sources CONFIGURE_DEPENDS *.cpp)
set(plans_objects "")
if(KERNELC_BUILD_TESTS)
  set(for_tests --emulate-gpu)
endif()
foreach(source IN LISTS plans_sources)
  cmake_path(GET source STEM name)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
  # Files without kernels go to the host compiler, so that they need not wait for kernelc.
  if(name MATCHES "^(elementwise|fusion|plan|registry|schedule|shapes|translation|value)$")
    list(APPEND plans_objects "${source}")
    continue()
  endif()
  # Later cards have tensor cores, asynchronous copies and an instruction that rounds to bf16.
  set(targets sm_75)
  if(name STREQUAL "tiled_16_bits")
    set(targets sm_75,sm_80,sm_90a)
  elseif(name MATCHES "^(interpreter|tiled_floats)$")
    set(targets sm_75,sm_80)
  endif()
  add_custom_command(
    OUTPUT "${object}"
    COMMAND "${CMAKE_COMMAND}" -E env "KERNELC_HOST_COMPILER=${CMAKE_CXX_COMPILER}"
            $<TARGET_FILE:kernelc> -O2 -fPIC --gpu-arch=${targets} ${for_tests} ${kernelc_warnings}
            "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=" -MD -MF "${object}.d" -c "${source}" -o "${object}"
    DEPENDS "${source}" kernelc kernelc_support "${PROJECT_BINARY_DIR}/lib/kernelc/support.bc"
    DEPFILE "${object}.d"
    COMMENT "Building the plan operations ${name}.o"
    VERBATIM)
  list(APPEND plans_objects "${object}")
endforeach()

add_library(kernelc_plans STATIC ${plans_objects})
set_target_properties(kernelc_plans PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(kernelc_plans PRIVATE "${PROJECT_SOURCE_DIR}/stdlib/include")
target_compile_options(kernelc_plans PRIVATE ${kernelc_warnings} -fno-lto)
if(KERNELC_INSTALL)
  install(TARGETS kernelc_plans ARCHIVE DESTINATION lib)
endif()
