file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB interposing_sources CONFIGURE_DEPENDS interpose/*.cpp)
list(REMOVE_ITEM runtime_sources ${interposing_sources})

set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.txt")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${exports}")

# Adds the static library NAME, and NAME_objects, compiled with the remaining arguments as options.
#
# The archive holds one relocatable object. A program that uses any of the runtime thus has all of it, which the
# plugins that it loads then share. Its symbols are hidden, but for those in exports.txt.
function(kernelc_add_runtime name output_name)
  add_library(${name}_objects OBJECT EXCLUDE_FROM_ALL ${runtime_sources})
  set_target_properties(${name}_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name}_objects PUBLIC "${PROJECT_SOURCE_DIR}/runtime"
                                                    "${PROJECT_SOURCE_DIR}/stdlib/include")
  target_compile_options(${name}_objects PRIVATE ${kernelc_warnings} -fno-lto -fno-semantic-interposition ${ARGN})
  target_precompile_headers(${name}_objects PRIVATE precompiled.hpp)

  set(whole "${CMAKE_CURRENT_BINARY_DIR}/${output_name}.o")
  set(objects "$<FILTER:$<TARGET_OBJECTS:${name}_objects>,EXCLUDE,/cmake_pch[^/]*$>")
  add_custom_command(
    OUTPUT "${whole}"
    COMMAND "${CMAKE_LINKER}" -r "${objects}" -o "${whole}"
    COMMAND "${KERNELC_LLVM_OBJCOPY}" --wildcard "--set-symbol-visibility=*kernelc*=hidden" "${whole}"
    COMMAND "${KERNELC_LLVM_OBJCOPY}" "--set-symbols-visibility=${exports}=default" "${whole}"
    DEPENDS ${name}_objects "${objects}" "${exports}"
    COMMENT "Merging ${output_name}.o"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name} STATIC EXCLUDE_FROM_ALL "${whole}")
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${output_name} LINKER_LANGUAGE CXX)
endfunction()

kernelc_add_runtime(kernelc_runtime_static kernelc $<$<NOT:$<CONFIG:Debug>>:-O2>)
set_target_properties(kernelc_runtime_static PROPERTIES EXCLUDE_FROM_ALL OFF)

file(STRINGS "${exports}" exported REGEX "^[^#]")
list(JOIN exported ";\n" exported)
set(version_script "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
file(CONFIGURE OUTPUT "${version_script}" CONTENT "{\nglobal:\n${exported};\nlocal: *;\n};\n")

# Never unloaded: its threads and the driver's state outlive the plugin that brought it in. The SOVERSION stays as long as
# no export is removed. Libraries of release 963ec8a ask for plain libkernelc.so, so that link is needed at run time too.
add_library(kernelc_runtime_shared SHARED $<TARGET_OBJECTS:kernelc_runtime_static_objects> ../tools/standalone/ConditionWait.cpp)
set_target_properties(kernelc_runtime_shared PROPERTIES OUTPUT_NAME kernelc SOVERSION 0 LINKER_LANGUAGE CXX
                                                        LINK_DEPENDS "${version_script}")
target_link_libraries(kernelc_runtime_shared PRIVATE -pthread ${CMAKE_DL_LIBS})
target_link_options(kernelc_runtime_shared PRIVATE LINKER:-z,nodelete "LINKER:--version-script=${version_script}")

# What users link. As on kernelc's command line, a program takes the archive and exports it, so that the shared
# libraries that it loads use the same runtime.
add_library(kernelc_runtime INTERFACE)
add_library(kernelc::runtime ALIAS kernelc_runtime)
set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
target_link_libraries(kernelc_runtime INTERFACE $<${is_program}:$<TARGET_NAME:kernelc_runtime_static>>
                                                $<$<NOT:${is_program}>:$<TARGET_NAME:kernelc_runtime_shared>>)
target_link_libraries(kernelc_runtime_static INTERFACE -pthread ${CMAKE_DL_LIBS})
target_link_options(kernelc_runtime_static INTERFACE "LINKER:--export-dynamic-symbol=*kernelc*"
                    "LINKER:--export-dynamic-symbol=__extendhfsf2" "LINKER:--export-dynamic-symbol=__trunc?f?f2")
target_include_directories(kernelc_runtime INTERFACE "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
                                                     $<INSTALL_INTERFACE:include>)
target_compile_features(kernelc_runtime INTERFACE cxx_std_20)
set_target_properties(kernelc_runtime PROPERTIES EXPORT_NAME runtime)
set_target_properties(kernelc_runtime_static PROPERTIES EXPORT_NAME runtime_static)
set_target_properties(kernelc_runtime_shared PROPERTIES EXPORT_NAME runtime_shared)

# What --track-memory links. It too is one object, which asking for one name brings in whole.
add_library(kernelc_interposing_objects OBJECT ${interposing_sources})
set_target_properties(kernelc_interposing_objects PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_include_directories(kernelc_interposing_objects PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_compile_options(kernelc_interposing_objects PRIVATE ${kernelc_warnings} -O2 -fno-lto -fno-builtin-malloc)
set(interposing_object "${CMAKE_CURRENT_BINARY_DIR}/kernelc_track_memory.o")
add_custom_command(
  OUTPUT "${interposing_object}"
  COMMAND "${CMAKE_LINKER}" -r $<TARGET_OBJECTS:kernelc_interposing_objects> -o "${interposing_object}"
  DEPENDS kernelc_interposing_objects $<TARGET_OBJECTS:kernelc_interposing_objects>
  COMMENT "Merging kernelc_track_memory.o"
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(kernelc_interposing STATIC "${interposing_object}")
set_target_properties(kernelc_interposing PROPERTIES OUTPUT_NAME kernelc_track_memory LINKER_LANGUAGE CXX
                                                     EXPORT_NAME interposing)
target_link_libraries(kernelc_interposing INTERFACE kernelc_runtime)
target_link_options(kernelc_interposing INTERFACE LINKER:--undefined=kernelc_track_memory
                    "LINKER:--export-dynamic-symbol=cuMem*" "LINKER:--export-dynamic-symbol=cuGetProcAddress*")

# For anything but a program, the linker refuses an option whose name says why.
add_library(kernelc_track_memory INTERFACE)
add_library(kernelc::track_memory ALIAS kernelc_track_memory)
set_target_properties(kernelc_track_memory PROPERTIES EXPORT_NAME track_memory)
target_link_libraries(kernelc_track_memory INTERFACE $<${is_program}:$<TARGET_NAME:kernelc_interposing>> kernelc_runtime)
target_link_options(kernelc_track_memory INTERFACE
                    "$<$<NOT:${is_program}>:LINKER:--kernelc-track_memory-is-for-programs-not-shared-libraries>")

add_library(kernelc_plans_library INTERFACE)
add_library(kernelc::plans ALIAS kernelc_plans_library)
set_target_properties(kernelc_plans_library PROPERTIES EXPORT_NAME plans)
target_link_libraries(
  kernelc_plans_library
  INTERFACE "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/lib/libkernelc_plans.a>"
            "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/libkernelc_plans.a>" kernelc_runtime)

# These have to match the sanitizers that kernelc links, which are Clang's. The counters guide the fuzzers.
if(KERNELC_BUILD_TESTS AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  kernelc_add_runtime(kernelc_runtime_asan kernelc-asan -O0 -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fsanitize-coverage=inline-8bit-counters,pc-table)
  kernelc_add_runtime(kernelc_runtime_tsan kernelc-tsan -O0 -fsanitize=thread)
  # clang-tidy checks a file once for each command that the compilation database has for it.
  set_target_properties(kernelc_runtime_asan_objects kernelc_runtime_tsan_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
