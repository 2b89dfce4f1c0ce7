#include "Printers.h"

#include "Analysis/CountedLoops.h"
#include "Analysis/Variance.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace kernelc {

/// Writes the names of the flags that are set, and ends the line.
static void printFlags(std::initializer_list<std::pair<bool, StringRef>> Flags, raw_ostream &Out) {
  for (auto [IsSet, Name] : Flags)
    if (IsSet)
      Out << " " << Name;
  Out << "\n";
}

static void printAccesses(const KernelCode &Kernel, raw_ostream &Out) {
  const KernelAccesses &Found = Kernel.Accesses;
  Out << "  kernel:";
  printFlags({{Found.Orders == Ordering::Synchronizes, "synchronizes"},
              {Found.Orders == Ordering::Acquires, "acquires"},
              {Found.ReadsAnywhere, "reads-anywhere"},
              {Found.WritesAnywhere, "writes-anywhere"},
              {Found.StoresPointers, "stores-pointers"}},
             Out);
  std::vector<std::string> Paths;
  for (const format::access &Access : Found.List) {
    Paths.push_back(Paths.empty() ? "block"
                                  : Paths[Access.parent] + "[" + std::to_string(Access.offset) + "]");
    Out << "  " << Paths.back() << ":";
    printFlags({{Access.reads, "reads"},
                {Access.writes, "writes"},
                {Access.escapes, "escapes"},
                {Access.copied, "copied"},
                {Access.deep_reads, "deep-reads"},
                {Access.deep_writes, "deep-writes"}},
               Out);
  }
}

static void printEntries(const KernelCode &Kernel, raw_ostream &Out) {
  static constexpr StringLiteral Extents[] = {"block.x", "block.y", "grid.x"};
  Out << "  shared bytes: " << Kernel.Traits.SharedBytes + Kernel.ExtraSharedBytes << "\n  traits:";
  printFlags({{Kernel.Traits.IsStraight, "straight"},
              {Kernel.Traits.MayReorderMath, "reorders-math"},
              {Kernel.Traits.Cooperates, "cooperates"},
              {Kernel.Traits.NeedsStack, "stack"},
              {Kernel.Uses.CanFail, "can-fail"},
              {Kernel.Uses.Allocates, "allocates"}},
             Out);
  for (const format::entry &Entry : Kernel.Entries) {
    Out << "  " << name_of(Entry.kind) << " " << Entry.symbol << ": " << Entry.inputs.size() << " inputs";
    if (Entry.transform.divisor != 1)
      Out << " " << Extents[static_cast<int>(Entry.transform.extent)] << "/" << Entry.transform.divisor;
    printFlags({{Entry.assumes.no_overlap, "no-overlap"}, {!Entry.assumes.aligned.empty(), "aligned"}}, Out);
  }
}

/// Between threads that are neighbours along x.
static void printVariance(Function &Entry, raw_ostream &Out) {
  const Variance Differences = findVariance(Entry, Intrinsic::nvvm_read_ptx_sreg_tid_x);
  for (const BasicBlock &Block : Entry) {
    Out << "  " << Block.getName() << ":";
    printFlags({{Differences.Apart.contains(&Block), "apart"},
                {Differences.Forks.contains(&Block), "forks"},
                {Differences.Guards.contains(&Block), "guards"}},
               Out);
    for (const Instruction &I : Block)
      Out << (Differences.Values.contains(&I) ? "    varies" : "    common") << I << "\n";
  }
}

static void printCountedLoops(Function &Entry, raw_ostream &Out) {
  for (const CountedLoop &Found : findCountedLoops(Entry)) {
    Out << "  " << Found.Header->getName() << ": width " << Found.Width << ", " << Found.Rows.size()
        << " rows";
    printFlags({{Found.EndsEarly, "ends-early"}, {Found.IsDistanceExact, "exact"}}, Out);
  }
}

void print(Printed What, const Compilation &C, Code &K, raw_ostream &Out) {
  if (What == Printed::Ir)
    return K.IR->print(Out, nullptr);
  if (What == Printed::Ptx) {
    Out << K.Ptx;
    return;
  }
  for (auto [Facts, Kernel] : zip_equal(C.Facts.Kernels, K.Kernels)) {
    Out << "kernel " << Facts.Name << "\n";
    Function &First = *K.IR->getFunction(Kernel.Entries.front().symbol);
    if (What == Printed::Accesses)
      printAccesses(Kernel, Out);
    else if (What == Printed::Entries)
      printEntries(Kernel, Out);
    else if (What == Printed::Variance)
      printVariance(First, Out);
    else
      printCountedLoops(First, Out);
  }
}

} // namespace kernelc
