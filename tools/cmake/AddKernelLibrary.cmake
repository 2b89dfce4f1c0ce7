include_guard(GLOBAL)
cmake_policy(VERSION 3.22...3.25)

# add_kernel_library(NAME [STATIC | SHARED] SOURCES file... [ARCHITECTURES number...] [OPTIONS option...])
#
# Adds an ordinary library target. kernelc stands in as its compiler's launcher and compiles in that compiler's
# place, so usage requirements, build types, depfiles and compile_commands.json work as for any other target.
function(add_kernel_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED" "" "SOURCES;ARCHITECTURES;OPTIONS")
  _kernelc_check_arguments()

  set(options ${arg_OPTIONS})
  if(arg_ARCHITECTURES)
    list(TRANSFORM arg_ARCHITECTURES PREPEND sm_ REGEX "^[0-9]")
    list(JOIN arg_ARCHITECTURES "," architectures)
    list(APPEND options "--gpu-arch=${architectures}")
  endif()

  if(arg_SHARED)
    add_library(${name} SHARED ${arg_SOURCES})
  else()
    add_library(${name} STATIC ${arg_SOURCES})
  endif()
  target_link_libraries(${name} PUBLIC kernelc::runtime)
  # For clangd, which reads the command without its launcher. kernelc drops the option.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-unknown-attributes>)
  # Before 3.25, CMake takes no generator expression in a launcher.
  if(TARGET kernelc_support) # kernelc is being built within this project.
    add_dependencies(${name} kernelc kernelc_support)
    set(compiler "${kernelc_BINARY_DIR}/bin/kernelc")
  else()
    get_target_property(compiler kernelc::kernelc LOCATION)
  endif()

  # The last three would have the project's compiler read or write files in formats of its own.
  set(launcher "${compiler}" --launcher ${options})
  set_target_properties(
    ${name}
    PROPERTIES CXX_COMPILER_LAUNCHER "${launcher}"
               POSITION_INDEPENDENT_CODE ON
               KERNELC_KERNEL_LIBRARY ON
               EXPORT_PROPERTIES KERNELC_KERNEL_LIBRARY
               INTERPROCEDURAL_OPTIMIZATION OFF
               DISABLE_PRECOMPILE_HEADERS ON
               CXX_SCAN_FOR_MODULES OFF)

  _kernelc_add_device_link(${name} "${options}")
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL _kernelc_link_openmp ${name})")
endfunction()

function(_kernelc_check_arguments)
  set(usage "Usage: add_kernel_library(NAME [STATIC | SHARED] SOURCES ... [ARCHITECTURES ...] [OPTIONS ...])")
  # A misspelt keyword lands in the list before it, where it would be taken for a file or an option.
  foreach(word IN LISTS arg_SOURCES arg_ARCHITECTURES arg_OPTIONS)
    if(word MATCHES "^[A-Z_]+$")
      list(APPEND arg_UNPARSED_ARGUMENTS "${word}")
    endif()
  endforeach()
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(GET arg_UNPARSED_ARGUMENTS 0 word)
    message(FATAL_ERROR "add_kernel_library(${name}): unknown keyword '${word}'.\n${usage}")
  endif()
  if(NOT arg_SOURCES)
    message(FATAL_ERROR "add_kernel_library(${name}): no SOURCES.\n${usage}")
  endif()
  if(arg_STATIC AND arg_SHARED)
    message(FATAL_ERROR "add_kernel_library(${name}): both STATIC and SHARED.\n${usage}")
  endif()
  foreach(architecture IN LISTS arg_ARCHITECTURES)
    if(NOT architecture MATCHES "^((sm_)?[0-9]+[af]?|native)$")
      message(FATAL_ERROR "add_kernel_library(${name}): '${architecture}' is not an architecture, such as 80.")
    endif()
  endforeach()
endfunction()

# Kernels that call across files are finished in one more object. It cannot be a source of the target, whose
# other objects it is made from, so it is made just before the link and named on the link's command line.
function(_kernelc_add_device_link name options)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kernelc")
  set(object "${folder}/device_link$<CONFIG>.o")
  set(archives "$<TARGET_GENEX_EVAL:${name},$<TARGET_PROPERTY:${name},KERNELC_LINKED_ARCHIVES>>")
  file(MAKE_DIRECTORY "${folder}")

  add_custom_command(
    TARGET ${name}
    PRE_LINK
    COMMAND kernelc::kernelc --device-link ${options} $<TARGET_OBJECTS:${name}> "${archives}" -o "${object}"
    COMMAND_EXPAND_LISTS VERBATIM)
  set_property(TARGET ${name} APPEND PROPERTY STATIC_LIBRARY_OPTIONS "${object}")
  set_property(TARGET ${name} APPEND PROPERTY LINK_OPTIONS "${object}")

  # An archive is not made again when a library that it links changes, but here it holds that library's device
  # code. An empty source that is touched after each change brings the device link about.
  set(stamp "${folder}/linked_archives.cpp")
  add_custom_command(
    OUTPUT "${stamp}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS "${archives}"
    COMMENT ""
    VERBATIM)
  target_sources(${name} PRIVATE "$<$<BOOL:$<TARGET_PROPERTY:${name},KERNELC_LINKED_ARCHIVES>>:${stamp}>")

  # What the target links is known only once the whole project has been read.
  cmake_language(EVAL CODE
                 "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL _kernelc_find_archives ${name})")
endfunction()

function(_kernelc_find_archives name)
  _kernelc_linked_targets(${name} LINK_LIBRARIES linked)
  foreach(target IN LISTS linked)
    get_target_property(type ${target} TYPE)
    get_target_property(has_device_code ${target} KERNELC_KERNEL_LIBRARY)
    if(has_device_code AND type STREQUAL "STATIC_LIBRARY")
      # Of two archives that link each other, neither can wait for the other.
      _kernelc_linked_targets(${target} INTERFACE_LINK_LIBRARIES linked_back)
      if(NOT name IN_LIST linked_back)
        set_property(TARGET ${name} APPEND PROPERTY KERNELC_LINKED_ARCHIVES "$<TARGET_FILE:${target}>")
      endif()
    endif()
  endforeach()
endfunction()

# kernelc compiles OpenMP for LLVM's runtime, which g++ would not link. That runtime serves g++'s code too, so it goes
# first on the link line: with two in use, neither would know the other's threads.
function(_kernelc_link_openmp name)
  _kernelc_linked_targets(${name} LINK_LIBRARIES linked)
  get_property(options TARGET ${name} PROPERTY COMPILE_OPTIONS)
  get_property(folder TARGET ${name} PROPERTY SOURCE_DIR)
  get_directory_property(flags DIRECTORY "${folder}" DEFINITION CMAKE_CXX_FLAGS)
  if(NOT "OpenMP::OpenMP_CXX" IN_LIST linked AND NOT "${options} ${flags} " MATCHES "-fopenmp[ ;>]")
    return()
  endif()
  # A self-contained kernelc has its own, next to this package.
  find_library(KERNELC_OPENMP_RUNTIME NAMES omp libomp.so.5 HINTS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../kernelc" DOC "LLVM's OpenMP runtime")
  if(NOT KERNELC_OPENMP_RUNTIME)
    message(FATAL_ERROR "add_kernel_library(${name}): OpenMP needs LLVM's libomp. On Debian: apt-get install "
                        "libomp-22-dev. Elsewhere, set KERNELC_OPENMP_RUNTIME to its path.")
  endif()
  target_link_options(${name} PUBLIC "LINKER:--push-state,--no-as-needed,${KERNELC_OPENMP_RUNTIME},--pop-state")
  cmake_path(GET KERNELC_OPENMP_RUNTIME PARENT_PATH runtime_folder)
  if(NOT runtime_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    target_link_options(${name} PUBLIC "LINKER:-rpath,${runtime_folder}")
  endif()
endfunction()

# The targets in `property` of `name`, and all that those bring along.
function(_kernelc_linked_targets name property result)
  set(found "")
  get_property(pending TARGET ${name} PROPERTY ${property})
  while(NOT "${pending}" STREQUAL "")
    list(POP_FRONT pending item)
    string(REGEX REPLACE "^(\\$<(LINK_ONLY|BUILD_INTERFACE):)+([^>]*)>+$" "\\3" item "${item}")
    if(TARGET "${item}")
      get_target_property(item "${item}" NAME)
      if(NOT item IN_LIST found)
        list(APPEND found "${item}")
        get_property(more TARGET "${item}" PROPERTY INTERFACE_LINK_LIBRARIES)
        list(APPEND pending ${more})
      endif()
    endif()
  endwhile()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()
