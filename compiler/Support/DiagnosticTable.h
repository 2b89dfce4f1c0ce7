// Every error, warning and note that kernelc itself gives. `diag::UnknownAllocator(Name)` is that entry's
// text, with `{0}` replaced by `Name`. Each line of a text after its first is a note that gives the remedy.
//
// test/diagnostics/coverage.test fails until some test expects each line of each `Entry`.
#pragma once

#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace kernelc::diag {

struct Entry {
  const char *Text;

  template <class... Values> std::string operator()(const Values &...Arguments) const {
    return llvm::formatv(Text, Arguments...).str();
  }
};

/// What only a fault in kernelc, in LLVM or in the operating system brings about, so that no test can.
using Fault = Entry;

// clang-format off

// The command line.
constexpr Entry UnknownOptionValue{"unknown value '{0}' in {1}; choose from {2}"};
constexpr Entry UnknownArchitecture{"unknown GPU architecture '{0}' in --gpu-arch; choose from {1}"};
constexpr Entry NoNativeGpu{"--gpu-arch=native found no usable GPU; name an architecture such as sm_90, or see kernelc --doctor"};
constexpr Entry UnknownPass{"there is no pass '{0}'; choose from {1}"};
constexpr Entry RequiredPass{"the pass '{0}' cannot be disabled: no valid code can be made without it"};
constexpr Entry OldStandard{"kernelc needs C++20 or later; use -std=c++20 or -std=c++23"};
constexpr Entry LinkWithoutOutput{"--device-link needs an output: -o FILE.o"};
constexpr Entry LauncherWithoutCommand{"--launcher needs a compiler's command line"};
constexpr Entry TrackingInLibrary{"--track-memory cannot be used with -shared: it replaces the heap of a whole program. "
                                  "Give it when linking the program that loads this library"};
constexpr Entry TrackingInStaticProgram{"--track-memory needs the shared C library, so it cannot be used with -static"};
constexpr Entry TrackingWithSanitizer{"--track-memory cannot be used with a sanitizer that has its own heap. "
                                      "Link without one of the two"};
constexpr Entry CommandFailed{"{0} command failed with status {1}"};
constexpr Entry UnsupportedHost{"kernels need an x86-64 host, not '{0}'"};
constexpr Entry EmptyOutput{"the output is empty, since this file has no kernel, nor an instance of a kernel template"};

// Attributes.
constexpr Entry MisplacedHostOnly{"[[host_only]] applies only to a non-static data member"};
constexpr Entry HostOnlyWithoutAddress{"a [[host_only]] member cannot be a bit-field or part of a union"};
constexpr Entry MisplacedShared{"[[shared]] applies only to a local variable"};
constexpr Entry MisplacedCudaShared{"__shared__ applies only to a variable of a function or of a namespace"};
constexpr Entry SharedOfVariableSize{"a [[shared]] array needs a constant size\n"
                                     "use kernelc::dynamic_shared<T>() for a size chosen at launch"};
constexpr Entry SharedReference{"a [[shared]] variable cannot be a reference"};
constexpr Entry SharedInitializer{"a [[shared]] variable cannot have an initialiser\n"
                                  "assign it in one thread, then call sync_threads()"};
constexpr Entry SharedOverAligned{"shared memory is aligned to at most {0} bytes, but this variable needs {1}"};
constexpr Entry StaticPointsToShared{"a static variable that can change cannot start with the address of shared memory, "
                                     "which each block has for itself\nmake it const, or an ordinary local variable"};
constexpr Entry MisplacedKernel{"[[kernel]] applies only to a function"};
constexpr Entry MisplacedLaunchBounds{"launch bounds apply only to a kernel"};
constexpr Entry LaunchBoundOutOfRange{"a launch bound must be an integer constant from 1 to 1024"};

// CUDA's spellings.
constexpr Entry MalformedPtxOperand{"an operand of an asm statement must have the form \"constraint\"(expression)"};
constexpr Entry UnknownPtxConstraint{"\"{0}\" is not a constraint that this operand of a PTX statement can have\n"
                                     "inputs take h, r, l, f, d or n; outputs take = or + before h, r, l, f or d"};
constexpr Entry ChevronLaunch{"kernelc has no <<<...>>> launches\n"
                              "write kernelc::launch(kernel, config, arguments...), where the config holds the grid and the block"};
constexpr Entry HostSeesCudaArch{"host code also sees __CUDA_ARCH__ defined here, because kernelc reads a file only once\n"
                                 "where the host needs other code than a GPU, write 'if (kernelc::on_gpu())'; "
                                 "-Wno-cuda-compat turns this warning off"};

// Kernels' signatures.
constexpr Entry KernelDeclaredAsMember{"a kernel cannot be a non-static member function or a lambda\n"
                                       "make it static, or call kernelc::parallel_for, which can capture 'this'"};
constexpr Entry KernelDefinedAsMember{"a kernel cannot be a non-static member function or a lambda"};
constexpr Entry KernelReturnsValue{"a kernel must return void, not '{0}'\n"
                                   "write the result through a reference parameter"};
constexpr Entry VariadicKernel{"a kernel cannot take a C-style variable argument list\nuse a parameter pack"};
constexpr Entry KernelWithoutOneBody{"a kernel cannot be consteval or have versions for several processors"};
constexpr Entry ParametersTooLarge{"a kernel's by-value parameters must take less than 1 GB"};
constexpr Entry ParameterOwnsMemory{"kernel parameter '{0}' of type '{1}' owns memory, so it cannot be passed by "
                                    "value; take it as 'const {1}&'"};
constexpr Entry ParameterHasDestructor{"kernel parameter '{0}' of type '{1}' has a destructor, so it cannot be "
                                       "passed by value; take it as 'const {1}&'"};
constexpr Entry KernelCalledDirectly{"kernel '{0}' cannot be called directly; use kernelc::launch({0}, config, "
                                     "arguments...)"};

// Types that cannot travel. The last value of the first two is one of the reasons that follow.
constexpr Entry CannotTravel{"'{0}' of type '{1}' cannot travel to the device: {2}"};
constexpr Entry GlobalCannotTravel{"global {0}"};
constexpr Entry VariableSize{"its size is not a constant\nuse a std::vector or a std::span"};
constexpr Entry IncompleteType{"it is incomplete in this file\n"
                               "include its definition, or mark the member [[host_only]]"};
constexpr Entry InvalidType{"its definition has errors\ncorrect those first"};
constexpr Entry UnionWithPointers{"it is a union with pointers, and nothing says which member is active\n"
                                  "use std::variant, or mark the member [[host_only]]; or give the class that holds it a __to_gpu__ trait"};
constexpr Entry UnknownAllocator{"its allocator '{0}' is unknown\n"
                                 "use std::allocator or kernelc::pinned_allocator, or pass a std::span of the elements"};
constexpr Entry UnknownLayout{"its layout is not that of libstdc++'s default mode\n"
                              "build with libstdc++, and without _GLIBCXX_DEBUG or _GLIBCXX_USE_CXX11_ABI=0"};
constexpr Entry KeyedByAddress{"it is keyed by address, and addresses differ on the device\n"
                               "key it by an index or an identifier"};
constexpr Entry UnknownExtent{"it does not say how much it points to\n"
                              "use a std::vector, or give the class that holds it a __to_gpu__ trait"};
constexpr Entry UntrackedArray{"it does not say how much it points to\n"
                               "use a std::vector, build with --track-memory, or give the class that holds it a __to_gpu__ trait"};
constexpr Entry UnknownDeleter{"its deleter is unknown\n"
                               "give the class that holds it a __to_gpu__ trait, or mark it [[host_only]]"};
constexpr Entry CustomControlBlock{"a kernel made it with a custom deleter or allocator\nuse std::make_shared"};
constexpr Entry HostResource{"it is {0}, which exists only on the host\n"
                             "mark the member [[host_only]], or pass only the data that the kernel needs"};
constexpr Entry ErasedType{"it hides the type of what it holds\n"
                           "pass the lambda or object itself, a function pointer, a std::variant or a class with "
                           "virtual functions"};

// What device code cannot do.
constexpr Entry Catch{"'catch' is not supported in device code\n"
                      "a throw ends the thread; catch kernelc::kernel_error around the launch"};
constexpr Entry Coroutine{"coroutines are not supported in device code"};
constexpr Entry TileNotShared{"'{0}' holds a shared_tile, but is not in shared memory\ndeclare the variable [[shared]]"};
constexpr Entry HostOnlyMemberUsed{"[[host_only]] member '{0}' is used in device code\n"
                                   "it never travels to the device"};
constexpr Entry RuntimeCall{"device code cannot launch kernels or use the rest of kernelc's runtime, but calls '{0}' "
                            "here\nuse an ordinary loop or container here, or do this on the host"};
constexpr Entry StreamOrFile{"streams and files are not available in device code, which uses '{0}' here\n"
                             "print with printf, or return the data and write it on the host"};
constexpr Entry LibraryWithoutSource{"'{0}' has no source that kernelc can see, so device code cannot use it\n"
                                     "do this on the host, and pass the result to the kernel"};
constexpr Entry OldString{"device code cannot use the std::string of _GLIBCXX_USE_CXX11_ABI=0\n"
                          "build without that option, or use std::string_view here"};
constexpr Entry Undefined{"'{0}' is used in device code, but has no source: it is undefined in the files that kernelc "
                          "compiled\ndefine it in a header, or compile the file that defines it with kernelc into the "
                          "same program or library"};
constexpr Entry HostInstruction{"the host instruction '{0}' is not available in device code"};
constexpr Entry X86Instruction{"the host instruction '{0}' is not available in device code\n"
                               "use the library's portable code instead; for Eigen, define EIGEN_DONT_VECTORIZE in "
                               "every file of the program"};
constexpr Entry HostAssembly{"host assembly is not supported in device code\n"
                             "use the library's portable code instead; for Eigen, define EIGEN_DONT_VECTORIZE in "
                             "every file of the program"};
constexpr Entry VariablePtx{"the text of inline PTX must be a string literal"};
constexpr Entry VariablePtxImmediate{"operand %{0} of inline PTX is an immediate, but its value is not a constant"};
constexpr Entry MissingPtxOperand{"inline PTX names operand %{0}, which it was not given"};
constexpr Entry ShuffleWidth{"the width of a shuffle must be 1, 2, 4, 8, 16 or 32, but this one is {0}"};
constexpr Entry MismatchedCall{"this call does not match the definition of the function that it calls"};
constexpr Entry WideFloat{"'long double' and '__float128' are not supported in device code, except in constant "
                          "expressions\nuse double; for Boost.Math, define BOOST_MATH_PROMOTE_DOUBLE_POLICY=false"};
constexpr Entry ComputedGoto{"computed goto is not supported in device code\nuse a switch"};
constexpr Entry WideAtomic{"atomic operations on more than 8 bytes are not supported in device code"};
constexpr Entry MeetingInLoop{"barriers and warp operations cannot be used inside parallel_for or transform_reduce\n"
                              "write a [[kernel]] and launch it"};
constexpr Entry TooMuchSharedMemory{"kernel '{0}' uses {1} bytes of [[shared]] memory; no device has more than {2} for a block"};
constexpr Entry UnsupportedOpenMp{"this OpenMP directive needs '{0}' of the host's OpenMP runtime, which device code "
                                  "cannot call\nleave out the clause or directive in functions that a kernel calls"};
constexpr Entry OpenMpGlobalState{"this OpenMP clause keeps its state in a global, which all device threads would share\n"
                                  "leave out the clause or directive in functions that a kernel calls"};

// Warnings.
constexpr Entry SharedWrite{"every iteration writes the one variable '{0}', and iterations run at the same time, so the "
                            "result is unpredictable\nto combine values, use kernelc::transform_reduce, or atomics "
                            "such as kernelc::atomic_add; for scratch space, declare the variable inside the loop"};

// Under --stdpar. The value of the first is the first line of one of the above, or the entry that follows.
constexpr Entry RunsOnHost{"this call runs on the host: {0}"};
constexpr Entry NotRandomAccess{"its iterators are not random-access"};
constexpr Entry CauseOfRunningOnHost{"this is what the device cannot do"};

// Notes on those.
constexpr Entry InLibrary{"in '{0}', reached through '{1}'"};
constexpr Entry CalledFrom{"'{0}' is called here, from '{1}'"};
constexpr Entry InKernel{"in kernel '{0}'"};

// The device link, and the units that it reads. A damaged unit's value is one of the three causes after it.
constexpr Entry RivalDefinitions{"'{0}' has several definitions in this link, and the host might take another\n"
                                 "leave one, or link the object with the right one directly, compiled by kernelc"};
constexpr Entry NewerUnit{"its device code has format version {0}, from a newer kernelc; this one reads up to version {1}"};
constexpr Entry DamagedUnit{"its device code is damaged: {0}"};
constexpr Entry ForeignUnit{"it does not start as kernelc's does"};
constexpr Entry TruncatedUnit{"it is truncated"};
constexpr Entry UnitChecksum{"its checksum does not match"};
constexpr Entry CannotWriteLinkObject{"cannot write the device link's object '{0}'"};
constexpr Entry NoTemporaryFile{"cannot make a temporary file: {0}"};
constexpr Fault CannotLinkUnit{"cannot link the device code of '{0}'"};

// The installation and the toolkit.
constexpr Entry BadHostCompiler{"KERNELC_HOST_COMPILER is '{0}', which is not a g++ that runs"};
constexpr Entry NoStandardLibrary{"the C++ library is not installed; install g++ 11 or later (gcc-c++ on RHEL, gxx from "
                                  "conda-forge), or set KERNELC_HOST_COMPILER to one"};
constexpr Entry OldStandardLibrary{"the C++ library in '{0}' is too old; put g++ 11 or later on PATH, or set "
                                   "KERNELC_HOST_COMPILER to one"};
constexpr Entry OtherStandardLibrary{"-stdlib=libc++ is not supported: kernelc's runtime and its kernels need libstdc++"};
constexpr Entry UnreadableSupportLibrary{"cannot read the device support library '{0}': {1}"};
constexpr Fault CannotLinkSupportLibrary{"cannot link the device support library '{0}'"};
constexpr Entry NoMathLibrary{"device code calls '{0}', and libdevice was not found; set CUDA_HOME to a CUDA "
                              "toolkit, or unset KERNELC_MATH_LIBRARY"};
constexpr Entry UnreadableMathLibrary{"cannot read the math library '{0}': {1}"};
constexpr Entry MissingMathFunction{"the math library '{0}' has no '{1}' of this precision; set CUDA_HOME to a CUDA "
                                    "toolkit, whose libdevice has it in float and double"};
constexpr Fault CannotLinkMathLibrary{"cannot link the math library '{0}'"};
constexpr Entry NoPtxas{"--cubin needs ptxas, which was not found; install the CUDA toolkit or set CUDA_HOME"};
constexpr Entry NoTemporaryFileForPtxas{"cannot make a temporary file for ptxas: {0}"};
constexpr Entry PtxasFailed{"'{0}' failed for {1}: {2}"};

// The back ends.
constexpr Fault MissingBackEnd{"this LLVM cannot generate code for {0}: {1}"};
constexpr Fault InvalidDeviceCode{"kernelc made invalid device code, which is a bug in kernelc: {0}"};
constexpr Entry RejectedByBackEnd{"device code cannot be compiled for {0}: {1}"};
constexpr Entry BackEndGaveUp{"cannot generate code for this file: {0}"};
constexpr Fault CannotRegister{"cannot add the kernels' module to the host's code"};

// Why --report says that a loop was not unrolled, or that a kernel has no merged entry.
constexpr Entry LoopHoldsCall{"it holds a call, a barrier or a warp operation"};
constexpr Entry LoopIsLong{"its body is long"};
constexpr Entry LoopLoadsNothing{"it has no loads to overlap"};
constexpr Entry NoRoomForLoop{"the kernel's other loops have used up the room"};
constexpr Entry LoopHasNoBound{"its index does not rise towards a fixed bound"};
constexpr Entry LoopLengthsDiffer{"it may end early, and its length differs between threads"};
constexpr Entry ArgumentsInBlock{"it reads its arguments as a block"};
constexpr Entry LoadsEnough{"each thread already loads enough to keep memory busy"};
constexpr Entry TooLongToMerge{"it is too long to copy for each merged thread"};
constexpr Entry NeedsRealThreads{"it can fail, or has a call, a warp operation or a computed goto"};
constexpr Entry KeepsLocalVariable{"it keeps a variable in local memory"};
constexpr Entry MayWait{"it has an atomic or volatile access, by which a thread may wait for another"};
constexpr Entry BarrierReachedApart{"a barrier stands where threads may have parted"};
constexpr Entry CarriesTooMuch{"a loop carries too many values for the registers of a merged thread"};
constexpr Entry LittleInCommon{"its threads have too little work in common"};
constexpr Entry NothingToShare{"it has no loop or barrier for threads to share"};

// clang-format on

} // namespace kernelc::diag
