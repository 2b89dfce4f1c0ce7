# Finds LLVM and Clang through llvm-config. Their CMake packages would need a C compiler, and every tool and
# static library that they list, although kernelc links only the two shared libraries.
set(kernelc_llvm_major 22)
set(kernelc_llvm_remedy
    "On Debian: apt-get install llvm-22-dev libclang-22-dev libclang-cpp22-dev clang-22. "
    "From conda-forge: clangdev=22 clangxx=22. "
    "For another installation, set KERNELC_LLVM_CONFIG to its llvm-config.")

find_program(KERNELC_LLVM_CONFIG NAMES llvm-config-${kernelc_llvm_major} llvm-config DOC "LLVM 22's llvm-config")
if(NOT KERNELC_LLVM_CONFIG)
  message(FATAL_ERROR "kernelc needs LLVM ${kernelc_llvm_major}. " ${kernelc_llvm_remedy})
endif()

foreach(query version bindir includedir libdir)
  execute_process(
    COMMAND "${KERNELC_LLVM_CONFIG}" --${query}
    OUTPUT_VARIABLE kernelc_llvm_${query}
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(NOT kernelc_llvm_version MATCHES "^${kernelc_llvm_major}\\.")
  # Forgotten, so that the next run finds an LLVM that has been installed since.
  unset(KERNELC_LLVM_CONFIG CACHE)
  message(FATAL_ERROR "kernelc needs LLVM ${kernelc_llvm_major}, and found ${kernelc_llvm_version}. "
                      ${kernelc_llvm_remedy})
endif()

find_program(KERNELC_CLANG clang++ PATHS "${kernelc_llvm_bindir}" NO_DEFAULT_PATH)
find_program(KERNELC_LLVM_LINK llvm-link PATHS "${kernelc_llvm_bindir}" NO_DEFAULT_PATH)
find_program(KERNELC_LLVM_OBJCOPY llvm-objcopy PATHS "${kernelc_llvm_bindir}" NO_DEFAULT_PATH)
find_library(KERNELC_LIBLLVM LLVM PATHS "${kernelc_llvm_libdir}" NO_DEFAULT_PATH)
find_library(KERNELC_LIBCLANG_CPP clang-cpp PATHS "${kernelc_llvm_libdir}" NO_DEFAULT_PATH)
find_path(KERNELC_CLANG_HEADERS clang/Sema/Sema.h PATHS "${kernelc_llvm_includedir}" NO_DEFAULT_PATH)
foreach(part KERNELC_CLANG KERNELC_LLVM_LINK KERNELC_LLVM_OBJCOPY KERNELC_LIBLLVM KERNELC_LIBCLANG_CPP
             KERNELC_CLANG_HEADERS)
  if(NOT ${part})
    message(FATAL_ERROR "LLVM ${kernelc_llvm_version} is incomplete: ${part} was not found. "
                        ${kernelc_llvm_remedy})
  endif()
endforeach()
