file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS *.cpp)
if(NOT runtime_sources)
  return()
endif()

# Adds the static library NAME, and NAME_objects, compiled with the remaining arguments as options.
#
# The archive holds one relocatable object. A program that uses any of the runtime thus has all of it, which the
# plugins that it loads then share, and needs no Boost.
function(kernelc_add_runtime name output_name)
  add_library(${name}_objects OBJECT EXCLUDE_FROM_ALL ${runtime_sources})
  set_target_properties(${name}_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name}_objects PUBLIC "${PROJECT_SOURCE_DIR}/runtime"
                                                    "${PROJECT_SOURCE_DIR}/stdlib/include")
  target_include_directories(${name}_objects SYSTEM PUBLIC "${KERNELC_BOOST_HEADERS}")
  target_compile_options(${name}_objects PRIVATE ${kernelc_warnings} -fno-lto -fno-semantic-interposition ${ARGN})

  set(whole "${CMAKE_CURRENT_BINARY_DIR}/${output_name}.o")
  add_custom_command(
    OUTPUT "${whole}"
    COMMAND "${CMAKE_LINKER}" -r $<TARGET_OBJECTS:${name}_objects> "${KERNELC_BOOST_CONTEXT}" -o "${whole}"
    DEPENDS ${name}_objects $<TARGET_OBJECTS:${name}_objects>
    COMMENT "Merging ${output_name}.o"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name} STATIC EXCLUDE_FROM_ALL "${whole}")
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${output_name} LINKER_LANGUAGE CXX)
endfunction()

kernelc_add_runtime(kernelc_runtime_static kernelc $<$<NOT:$<CONFIG:Debug>>:-O2>)
set_target_properties(kernelc_runtime_static PROPERTIES EXCLUDE_FROM_ALL OFF)

# Never unloaded: its threads and the driver's state outlive the plugin that brought it in.
add_library(kernelc_runtime_shared SHARED $<TARGET_OBJECTS:kernelc_runtime_static_objects>)
set_target_properties(kernelc_runtime_shared PROPERTIES OUTPUT_NAME kernelc LINKER_LANGUAGE CXX)
target_link_libraries(kernelc_runtime_shared PRIVATE "${KERNELC_BOOST_CONTEXT}" -pthread ${CMAKE_DL_LIBS})
target_link_options(kernelc_runtime_shared PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)

if(KERNELC_BUILD_TESTS)
  kernelc_add_runtime(kernelc_runtime_asan kernelc-asan -O1 -fno-omit-frame-pointer -fsanitize=address,undefined
                      -fno-sanitize-recover=all)
  kernelc_add_runtime(kernelc_runtime_tsan kernelc-tsan -O1 -fsanitize=thread)
endif()
