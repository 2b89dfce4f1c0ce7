#include "Pipeline/ModuleWriter.h"

#include "Extract/SupportLibrary.h"

using namespace llvm;

namespace kernelc {

static format::kernel describeKernel(const KernelFacts &Kernel) {
  return {.name = Kernel.Name,
          .signature = Kernel.Signature,
          .function = Kernel.Key,
          .max_threads = Kernel.MaxThreads,
          .parameters = Kernel.Arguments.Parameters,
          .arguments_size = Kernel.Arguments.Size,
          .arguments_align = Kernel.Arguments.Align,
          .failure_offset = Kernel.Arguments.FailureOffset,
          .heap_offset = Kernel.Arguments.HeapOffset,
          .stack_offset = Kernel.Arguments.StackOffset,
          .identity_offset = Kernel.Arguments.IdentityOffset};
}

static format::compiled_kernel describeCode(const KernelCode &Kernel) {
  return {.needs = {.can_fail = Kernel.Uses.CanFail,
                    .allocates = Kernel.Uses.Allocates,
                    .cooperates = Kernel.Traits.Cooperates,
                    .stack = Kernel.Traits.NeedsStack,
                    .prints_errors = Kernel.Uses.PrintsErrors && Kernel.Uses.CanFail,
                    .syncs_grid = Kernel.Traits.SyncsGrid,
                    .shared_bytes = static_cast<std::uint32_t>(Kernel.Traits.SharedBytes),
                    .extra_shared_bytes = Kernel.ExtraSharedBytes,
                    .stack_level_bytes = Kernel.Stack.LevelBytes,
                    .stack_margin_bytes = Kernel.Stack.MarginBytes},
          .is_straight = Kernel.Traits.IsStraight,
          .stores_pointers = Kernel.Accesses.StoresPointers,
          .writes_anywhere = Kernel.Accesses.WritesAnywhere,
          .writes_through_integers = Kernel.Accesses.WritesThroughIntegers,
          .may_reorder_math = Kernel.Traits.MayReorderMath,
          .accesses = Kernel.Accesses.List,
          .entries = Kernel.Entries,
          .pointers = Kernel.Accesses.PointerUses};
}

format::target describeTarget(const Code &Finished) {
  format::target Target{*Finished.Target, Finished.Gpu.Number, Finished.Gpu.IsExact,
                        Finished.Ptx,     Finished.Cubin,      {}};
  append_range(Target.kernels, map_range(Finished.Kernels, describeCode));
  return Target;
}

static void numberHostFunctions(format::target &Target, std::vector<std::string> &HostFunctions) {
  for (format::compiled_kernel &Kernel : Target.kernels)
    for (format::entry &Entry : Kernel.entries) {
      if (HostFunctions.empty() || HostFunctions.back() != Entry.symbol)
        HostFunctions.push_back(Entry.symbol);
      Entry.host_function = HostFunctions.size() - 1;
      Entry.symbol.clear();
    }
}

static void describeTypes(const UnitFacts &Facts, std::set<std::string> Classes, format::module &Module) {
  TypeClosure Anchored(Facts.Tables);
  for (const format::anchor &Anchor : Facts.Tables.Anchors)
    Anchored.add(Anchor.type);
  Classes.merge(Anchored.VTables);
  for (const std::string &VTable : Classes)
    Module.classes.push_back(Facts.Tables.Classes.at(VTable).Record);
  Module.anchors = Facts.Tables.Anchors;
  Module.source = Facts.Source;
  Module.host_owner_vtable = symbolKey(HostOwnerVTable) + 16;
  copyUsedTypes(Facts.Tables, Module);
}

format::module describeModule(const Compilation &C, ArrayRef<Code> Targets,
                              std::vector<std::string> &HostFunctions) {
  format::module Module;
  if (!Targets.empty()) {
    append_range(Module.kernels, map_range(C.Facts.Kernels, describeKernel));
    Module.functions = C.AddressTaken;
  }
  for (const Code &Finished : Targets)
    numberHostFunctions(Module.targets.emplace_back(describeTarget(Finished)), HostFunctions);
  describeTypes(C.Facts, C.Live.Classes, Module);
  return Module;
}

} // namespace kernelc
