// The primitives of kernelc/detail/primitives.def: declarations that each device's lowering replaces.
#pragma once

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace kernelc {

inline constexpr llvm::StringLiteral FailureVariable = "__kernelc_failure";
inline constexpr llvm::StringLiteral WatchedFailureVariable = "__kernelc_watched_failure";
inline constexpr llvm::StringLiteral ErrorOutputVariable = "__kernelc_error_output";
inline constexpr llvm::StringLiteral LaunchVariable = "__kernelc_launch";
inline constexpr llvm::StringLiteral HeapVariable = "__kernelc_heap";
inline constexpr llvm::StringLiteral KernelNameVariable = "__kernelc_kernel_name";

enum class Primitive : std::uint8_t {
#define KERNELC_PRIMITIVE(Name, ...) Name,
#define KERNELC_PORTABLE_PRIMITIVE KERNELC_PRIMITIVE
#define KERNELC_SUPPORT_PRIMITIVE KERNELC_PRIMITIVE
#include "kernelc/detail/primitives.def"
};

enum class PrimitiveEffect : std::uint8_t {
  None,       ///< Its result depends on the thread alone.
  Exchange,   ///< The threads of a warp meet and exchange values. It orders no memory.
  Barrier,    ///< Threads meet, and then see what the others wrote.
  Fence,      ///< It orders the thread's accesses as other threads and kernels see them.
  Access,     ///< It may write through its first pointer, if it has two, and reads through its last.
  Completion, ///< The thread's asynchronous copies may take effect here. It waits for no other thread.
  Position,   ///< It stands for its place in the source.
  Exit,
};

std::optional<Primitive> primitiveOf(const llvm::Function &F);
std::optional<Primitive> primitiveCalledBy(const llvm::Instruction &I);
PrimitiveEffect effectOf(Primitive Which);
llvm::StringRef symbolOf(Primitive Which);
/// The runtime's function that does it on the CPU device.
llvm::StringRef cpuSymbolOf(Primitive Which);

/// Replaces each call of a primitive by what `Make` builds before it; null for one without a result.
void replacePrimitive(llvm::Module &M, Primitive Which,
                      llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::CallInst &)> Make);

/// Those that the module declares.
llvm::SmallVector<Primitive> primitivesIn(const llvm::Module &M);

/// Whether `F` is in the table, or stands for inline PTX.
bool isPrimitive(const llvm::Function &F);

/// Whether the threads of a block or warp meet at a call of `F`.
bool isMeetingPoint(const llvm::Function &F);

/// Tells the optimiser what a call of `F` can do, if `F` is a primitive.
void describePrimitive(llvm::Function &F);

} // namespace kernelc
