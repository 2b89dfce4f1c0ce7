// A later LLVM reads old bitcode, but may drop any metadata in it. Clang says four things in metadata that
// the pipeline cannot do without, so version 2 stores them in calls and attributes, and loading puts the
// metadata back:
//
//   that a load reads a vtable pointer   a TBAA tag       call @kernelc.stored.vtable_pointer(ptr %loaded)
//   the classes that a vtable serves     !type            "kernelc-address-points"="16 _ZTS4base ..."
//   the class that a virtual call names  llvm.type.test   call @kernelc.stored.type_test(ptr) "kernelc-class"
//   where the user's code lies           !dbg             "kernelc-file", "kernelc-name" and "kernelc-line"
//
// Debug information stays too, and the last row serves only where it has been lost. All other metadata only
// helps the optimiser.
//
// Version 1 had the metadata alone, and told loops and resolvers by their names. It is read by way of
// version 2.
#include "IR/StoredCode.h"

#include "IR/IRHelpers.h"
#include "Support/Assert.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr StringLiteral VTablePointerMarker = "kernelc.stored.vtable_pointer";
constexpr StringLiteral TypeTestMarker = "kernelc.stored.type_test";
constexpr StringLiteral AddressPointsAttribute = "kernelc-address-points";
constexpr StringLiteral ClassAttribute = "kernelc-class";
constexpr StringLiteral FileAttribute = "kernelc-file";
constexpr StringLiteral NameAttribute = "kernelc-name";
constexpr StringLiteral LineAttribute = "kernelc-line";

unsigned numberIn(StringRef Text) {
  unsigned Number = 0;
  const bool IsNumber = to_integer(Text, Number, 10);
  KERNELC_ASSERT(IsNumber); // The unit passed its checksum, so it holds what storeCode wrote.
  return Number;
}

void eraseDeclaration(Module &M, StringRef Name) {
  if (Function *F = M.getFunction(Name)) {
    KERNELC_ASSERT(F->use_empty()); // These are only ever called.
    F->eraseFromParent();
  }
}

void storeVirtualCalls(Module &M, StringRef UnitId) {
  // Clang gives a class that other files cannot name a node of its own instead of a name.
  DenseMap<const Metadata *, std::size_t> LocalClasses;
  auto NameOf = [&](const Metadata *Class) {
    if (const auto *Name = dyn_cast<MDString>(Class))
      return Name->getString().str();
    return (Twine(LocalClasses.try_emplace(Class, LocalClasses.size()).first->second) + "." + UnitId).str();
  };

  for (GlobalVariable &VTable : M.globals()) {
    SmallVector<MDNode *> Types;
    VTable.getMetadata(LLVMContext::MD_type, Types);
    std::vector<std::string> Words;
    for (const MDNode *Type : Types) {
      Words.push_back(utostr(mdconst::extract<ConstantInt>(Type->getOperand(0))->getZExtValue()));
      Words.push_back(NameOf(Type->getOperand(1)));
    }
    if (VTable.eraseMetadata(LLVMContext::MD_type))
      VTable.addAttribute(AddressPointsAttribute, join(Words, " "));
  }
  for (StringRef Test : {"llvm.type.test", "llvm.public.type.test"}) {
    replaceCalls(M, Test, [&](IRBuilderBase &B, CallInst &Call) {
      const Metadata *Class = cast<MetadataAsValue>(Call.getArgOperand(1))->getMetadata();
      CallInst *Marker = emitCall(B, TypeTestMarker, B.getInt1Ty(), Call.getArgOperand(0));
      Marker->addFnAttr(Attribute::get(M.getContext(), ClassAttribute, NameOf(Class)));
      return Marker;
    });
    eraseDeclaration(M, Test);
  }
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (loadsVTablePointer(I)) {
        IRBuilder<> B(I.getNextNode());
        emitCall(B, VTablePointerMarker, B.getVoidTy(), &I);
      }
}

void restoreVirtualCalls(Module &M) {
  LLVMContext &Context = M.getContext();
  for (GlobalVariable &VTable : M.globals()) {
    if (!VTable.hasAttribute(AddressPointsAttribute))
      continue;
    const auto Words = to_vector(split(VTable.getAttribute(AddressPointsAttribute).getValueAsString(), ' '));
    KERNELC_ASSERT(Words.size() % 2 == 0); // Each offset has its class.
    for (std::size_t I = 0; I + 1 < Words.size(); I += 2)
      VTable.addTypeMetadata(numberIn(Words[I]), MDString::get(Context, Words[I + 1]));
    VTable.setAttributes(VTable.getAttributes().removeAttribute(Context, AddressPointsAttribute));
  }
  replaceCalls(M, TypeTestMarker, [&](IRBuilderBase &B, CallInst &Marker) {
    MDString *Class = MDString::get(Context, Marker.getFnAttr(ClassAttribute).getValueAsString());
    return B.CreateIntrinsic(Intrinsic::type_test,
                             {Marker.getArgOperand(0), MetadataAsValue::get(Context, Class)});
  });
  MDBuilder Nodes(Context);
  MDNode *Type = Nodes.createTBAAScalarTypeNode("vtable pointer", Nodes.createTBAARoot("Simple C++ TBAA"));
  MDNode *Tag = Nodes.createTBAAStructTagNode(Type, Type, 0);
  replaceCalls(M, VTablePointerMarker, [&](IRBuilderBase &, CallInst &Marker) {
    auto &Load = *cast<LoadInst>(Marker.getArgOperand(0));
    Load.setMetadata(LLVMContext::MD_tbaa, Tag);
    KERNELC_ASSERT(loadsVTablePointer(Load)); // This is still how LLVM tags it.
    return nullptr;
  });
  eraseDeclaration(M, TypeTestMarker);
  eraseDeclaration(M, VTablePointerMarker);
}

/// Calls are enough, since a thread fails only in one. Library code needs no positions: once it is inlined,
/// it takes that of the user's call.
void storePositions(Function &F) {
  const DISubprogram *Scope = F.getSubprogram();
  if (!Scope || F.isDeclaration() || F.hasFnAttribute(SystemAttribute))
    return;
  F.addFnAttr(FileAttribute, pathOf(*Scope));
  F.addFnAttr(NameAttribute, Scope->getName());
  F.addFnAttr(LineAttribute, utostr(Scope->getLine()));
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && I.getDebugLoc())
      Call->addFnAttr(Attribute::get(F.getContext(), LineAttribute, utostr(I.getDebugLoc().getLine())));
}

void rebuildPositions(Function &F, DIBuilder &Builder) {
  DIFile *File = Builder.createFile(F.getFnAttribute(FileAttribute).getValueAsString(), "");
  unsigned Line = numberIn(F.getFnAttribute(LineAttribute).getValueAsString());
  DISubprogram *Scope =
      Builder.createFunction(File, F.getFnAttribute(NameAttribute).getValueAsString(), "", File, Line,
                             Builder.createSubroutineType(Builder.getOrCreateTypeArray({})), Line,
                             DINode::FlagZero, DISubprogram::SPFlagDefinition);
  F.setSubprogram(Scope);
  for (Instruction &I : instructions(F)) {
    if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->getAttributes().hasFnAttr(LineAttribute))
      Line = numberIn(Call->getFnAttr(LineAttribute).getValueAsString());
    I.setDebugLoc(DILocation::get(F.getContext(), Line, 0, Scope));
  }
}

void restorePositions(Module &M) {
  DIBuilder Builder(M);
  const DICompileUnit *Rebuilt = nullptr;
  for (Function &F : M) {
    if (!F.hasFnAttribute(FileAttribute))
      continue;
    if (!F.getSubprogram()) {
      if (!Rebuilt)
        Rebuilt = Builder.createCompileUnit(dwarf::DW_LANG_C_plus_plus,
                                            Builder.createFile(M.getSourceFileName(), ""), "kernelc", true,
                                            "", 0, "", DICompileUnit::NoDebug);
      rebuildPositions(F, Builder);
    }
    for (StringRef Name : {FileAttribute, NameAttribute, LineAttribute})
      F.removeFnAttr(Name);
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        Call->removeFnAttr(LineAttribute);
  }
  if (Rebuilt)
    Builder.finalize();
}

void store(Module &M, StringRef UnitId) {
  for_each(M, storePositions);
  storeVirtualCalls(M, UnitId);
}

void restore(Module &M) {
  restoreVirtualCalls(M);
  restorePositions(M);
}

void upgradeVersion1(Module &M, const UnitFacts &Facts) {
  for (const KernelFacts &Kernel : Facts.Kernels)
    if (const StringRef Name = Kernel.Name; Name.starts_with("kernelc::detail::parallel_for_") ||
                                            Name.starts_with("kernelc::detail::reduce_in_threads"))
      M.getFunction(Kernel.Body)->addFnAttr(LoopAttribute);
  for (GlobalIFunc &Chosen : M.ifuncs())
    if (Function *Resolver = Chosen.getResolverFunction();
        Resolver && Resolver->getName().contains(".resolver"))
      Resolver->addFnAttr(VersionResolverAttribute);
  store(M, Facts.Id);
}

/// The worst that a later LLVM may do.
void dropMetadata(Module &M) {
  StripDebugInfo(M);
  for (GlobalObject &Symbol : M.global_objects())
    Symbol.clearMetadata();
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      I.eraseMetadataIf([](unsigned, MDNode *) { return true; });
}

} // namespace

std::string storeCode(Module &M, StringRef UnitId) {
  store(M, UnitId);
  std::string Bitcode = writeBitcode(M);
  restore(M);
  return Bitcode;
}

Expected<std::unique_ptr<Module>> loadCode(const StoredUnit &Stored, LLVMContext &Context) {
  Expected<std::unique_ptr<Module>> M =
      parseBitcodeFile(MemoryBufferRef(Stored.Bitcode, Stored.Facts.Source), Context);
  if (!M)
    return M;
  if (Stored.Version == 1)
    upgradeVersion1(**M, Stored.Facts);
  if (sys::Process::GetEnv("KERNELC_DROP_METADATA"))
    dropMetadata(**M);
  restore(**M);
  return M;
}

} // namespace kernelc
