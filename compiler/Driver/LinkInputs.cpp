#include "Driver/LinkInputs.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace kernelc {

static Error addUnits(StringRef Section, bool IsInArchive, LinkInputs &Inputs) {
  Inputs.Storage.push_back(MemoryBuffer::getMemBufferCopy(Section));
  Expected<std::vector<StoredUnit>> Units = readUnits(Inputs.Storage.back()->getBuffer());
  if (!Units)
    return Units.takeError();
  for (StoredUnit &Stored : *Units)
    Inputs.Units.push_back({std::move(Stored), IsInArchive});
  return Error::success();
}

static void addSymbols(const object::ObjectFile &Object, bool CanSettle, LinkInputs &Inputs) {
  using object::SymbolRef;
  const std::uint64_t Hash = xxh3_64bits(Object.getData());
  for (const SymbolRef &Symbol : Object.symbols()) {
    const std::uint32_t Flags = expectedToOptional(Symbol.getFlags()).value_or(0);
    const std::optional<StringRef> Name = expectedToOptional(Symbol.getName());
    if (!Name || !(Flags & SymbolRef::SF_Global) || (Flags & SymbolRef::SF_Undefined))
      continue;
    LinkInputs::Definers &Known = Inputs.Symbols[*Name];
    Known.IsSettled |= CanSettle && !(Flags & SymbolRef::SF_Weak);
    Known.Objects.insert(Hash);
  }
}

static Error readObject(MemoryBufferRef File, bool IsInArchive, LinkInputs &Inputs) {
  auto Object = object::ObjectFile::createObjectFile(File);
  if (!Object)
    return Object.takeError();
  const auto Section = find_if((*Object)->sections(), [](const object::SectionRef &Each) {
    return expectedToOptional(Each.getName()) == UnitSection;
  });
  const bool HasUnit = Section != (*Object)->section_end();
  if (Inputs.WantsSymbols)
    addSymbols(**Object, HasUnit && !IsInArchive, Inputs);
  if (HasUnit) {
    Expected<StringRef> Contents = Section->getContents();
    return Contents ? addUnits(*Contents, IsInArchive, Inputs) : Contents.takeError();
  }
  for (const object::SymbolRef &Symbol : (*Object)->symbols())
    if (std::optional<StringRef> Name = expectedToOptional(Symbol.getName());
        Name && Name->starts_with(linkMarker({})))
      Inputs.Markers.insert(Name->str());
  return Error::success();
}

/// An object made with -flto.
static Error readBitcode(MemoryBufferRef File, bool IsInArchive, LinkInputs &Inputs) {
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> M = getLazyBitcodeModule(File, Context);
  if (!M)
    return M.takeError();
  for (const GlobalVariable &V : (*M)->globals())
    if (V.getSection() == UnitSection && V.hasInitializer())
      if (const auto *Bytes = dyn_cast<ConstantDataArray>(V.getInitializer()))
        return addUnits(Bytes->getRawDataValues(), IsInArchive, Inputs);
  return Error::success();
}

static Error readFile(MemoryBufferRef File, bool IsInArchive, LinkInputs &Inputs) {
  const file_magic Kind = identify_magic(File.getBuffer());
  if (Kind == file_magic::elf_relocatable)
    return readObject(File, IsInArchive, Inputs);
  if (Kind == file_magic::bitcode)
    return readBitcode(File, IsInArchive, Inputs);
  if (Kind != file_magic::archive)
    return Error::success();
  auto Archive = object::Archive::create(File);
  if (!Archive)
    return Archive.takeError();
  Error Walk = Error::success();
  for (const object::Archive::Child &Member : (*Archive)->children(Walk)) {
    Expected<MemoryBufferRef> Contents = Member.getMemoryBufferRef();
    if (Error E = Contents ? readFile(*Contents, true, Inputs) : Contents.takeError())
      return joinErrors(std::move(E), std::move(Walk));
  }
  return Walk;
}

Expected<LinkInputs> readLinkInputs(ArrayRef<std::string> Paths, bool WantsSymbols) {
  LinkInputs Inputs;
  Inputs.WantsSymbols = WantsSymbols;
  for (const std::string &Path : Paths) {
    auto File = MemoryBuffer::getFile(Path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
    if (Error E = File ? readFile(**File, false, Inputs) : errorCodeToError(File.getError()))
      return createFileError(Path, std::move(E));
  }
  return Inputs;
}

} // namespace kernelc
