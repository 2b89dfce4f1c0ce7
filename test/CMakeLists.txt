configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

find_program(KERNELC_LIT lit HINTS "${kernelc_llvm_bindir}")
add_test(NAME lit COMMAND "${KERNELC_LIT}" -v "${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME build_test_programs COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" -t kernelc_test_programs)
set_tests_properties(build_test_programs PROPERTIES FIXTURES_SETUP programs)
set_tests_properties(lit PROPERTIES FIXTURES_REQUIRED programs)

add_custom_target(kernelc_test_programs)
add_dependencies(kernelc_test_programs kernelc_tidy)
if(TARGET kernelc_standalone)
  add_dependencies(kernelc_test_programs kernelc_standalone)
endif()

function(kernelc_set_up_test_target name folder)
  target_include_directories(${name} PRIVATE include "${PROJECT_SOURCE_DIR}/runtime"
                                             "${PROJECT_SOURCE_DIR}/stdlib/include")
  target_compile_options(${name} PRIVATE ${kernelc_warnings})
  set_target_properties(
    ${name}
    PROPERTIES EXCLUDE_FROM_ALL ON
               RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}"
               LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  add_dependencies(kernelc_test_programs ${name})
endfunction()

file(GLOB fake_driver_sources CONFIGURE_DEPENDS unit/fake_driver/*.cpp)
if(fake_driver_sources)
  add_library(kernelc_fake_driver MODULE ${fake_driver_sources})
  kernelc_set_up_test_target(kernelc_fake_driver fake_driver)
  set_target_properties(kernelc_fake_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
  target_link_options(kernelc_fake_driver PRIVATE LINKER:-soname,libcuda.so.1)
endif()

# See harness/tracking.py.
add_library(kernelc_tracking MODULE $<TARGET_OBJECTS:kernelc_interposing_objects>)
kernelc_set_up_test_target(kernelc_tracking tracking)
set_target_properties(kernelc_tracking PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(kernelc_tracking PRIVATE kernelc_runtime_shared)

if(NOT TARGET kernelc_runtime_asan)
  return()
endif()
add_dependencies(kernelc_test_programs kernelc_runtime_asan kernelc_runtime_tsan)

function(kernelc_add_sanitized_program name folder sanitizers)
  add_executable(${name} ${ARGN})
  kernelc_set_up_test_target(${name} ${folder})
  target_compile_options(${name} PRIVATE -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizers})
  target_link_libraries(${name} PRIVATE kernelc_runtime_asan -pthread ${CMAKE_DL_LIBS})
endfunction()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
find_package(GTest QUIET)
if(unit_sources AND GTest_FOUND)
  kernelc_add_sanitized_program(kernelc_unit_tests unit address,undefined ${unit_sources})
  target_link_libraries(kernelc_unit_tests PRIVATE GTest::gtest_main)
  target_compile_definitions(kernelc_unit_tests
                             PRIVATE KERNELC_FAKE_DRIVER_DIR="${CMAKE_CURRENT_BINARY_DIR}/fake_driver")
  if(TARGET kernelc_fake_driver)
    add_dependencies(kernelc_unit_tests kernelc_fake_driver)
  endif()
endif()

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM name)
  kernelc_add_sanitized_program(kernelc_fuzz_${name} fuzz fuzzer,address,undefined "${source}")
endforeach()
