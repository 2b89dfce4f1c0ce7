// The stored form of a unit: a magic word, a version, then the facts and the bitcode as sized strings.
// Integers take eight bytes, little-endian. Later releases must keep reading every version.
// IR/StoredCode.cpp says how the bitcode of the versions differs.
#include "Unit/Unit.h"

#include "Support/DiagnosticTable.h"
#include "Unit/Mangling.h"
#include "format/encoding.hpp"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

#include <concepts>

using namespace llvm;

namespace kernelc {
namespace {

constexpr StringLiteral Magic = "KERNELCU";
constexpr std::uint64_t NewestVersion = 2;

// Each lists a struct's members once, for both directions.
void members(auto &Io, Location &V) { Io(V.File, V.Line, V.Column); }
void members(auto &Io, format::parameter &V) { Io(V.name, V.type, V.offset); }
void members(auto &Io, format::dynamic_class &V) { Io(V.vtable, V.vtable_size, V.rtti_name, V.type); }
void members(auto &Io, format::anchor &V) { Io(V.function, V.type); }
void members(auto &Io, KernelFacts &V) {
  Io(V.Body, V.Where, V.MinBlocks, V.Name, V.Signature, V.Key, V.Arguments.Parameters, V.Arguments.Size,
     V.Arguments.Align, V.MaxThreads);
  if (Io.Version >= 2)
    Io(V.Calls, V.MayRunOnHost);
}
void members(auto &Io, VariableFacts &V) { Io(V.Name, V.Reference, V.Guard, V.Pointees); }
void members(auto &Io, ClassFacts &V) { Io(V.Record, V.Bases); }
void members(auto &Io, TypeTables &V) { Io(V.Types, V.Identities, V.Classes, V.Anchors); }
void members(auto &Io, BuildFacts &V) {
  Io(V.Architectures, V.HasDebugInfo, V.IsOptimized, V.SanitizesAddresses, V.SanitizesThreads, V.EmbedsCubin);
  if (Io.Version >= 2)
    Io(V.EmulatesGpu);
}
void members(auto &Io, UnitFacts &V) {
  Io(V.Id, V.Source, V.Build, V.WantsLink, V.Tables, V.Kernels, V.Variables, V.Signatures, V.SystemFiles);
}

class Writer {
public:
  static constexpr std::uint64_t Version = NewestVersion;
  std::string Bytes;
  template <class... T> void operator()(const T &...Values) { (put(Values), ...); }

private:
  template <class T> void put(const T &Value) {
    if constexpr (std::integral<T>) {
      char Word[8];
      support::endian::write64le(Word, Value);
      Bytes.append(Word, sizeof Word);
    } else if constexpr (std::convertible_to<T, StringRef>) {
      put(Value.size());
      Bytes += StringRef(Value);
    } else if constexpr (std::same_as<T, std::vector<format::type>>) {
      format::module Holder;
      Holder.types = Value;
      put(format::encode(Holder));
    } else if constexpr (requires { Value.second; }) {
      (*this)(Value.first, Value.second);
    } else if constexpr (requires { Value.begin(); }) {
      put(Value.size());
      for (const auto &Element : Value)
        put(Element);
    } else {
      members(*this, const_cast<T &>(Value));
    }
  }
};

class Reader {
public:
  StringRef Rest;
  std::string Problem;
  std::uint64_t Version = NewestVersion;
  template <class... T> void operator()(T &...Values) { (get(Values), ...); }

private:
  StringRef take(std::uint64_t Size) {
    if (Size > Rest.size())
      Problem = diag::TruncatedUnit();
    StringRef Taken = Rest.take_front(Size);
    Rest = Rest.substr(Size);
    return Taken;
  }
  std::uint64_t word() {
    StringRef Word = take(8);
    return Word.size() == 8 ? support::endian::read64le(Word.data()) : 0;
  }
  template <class T> void get(T &Value) {
    if constexpr (std::integral<T>) {
      Value = static_cast<T>(word());
    } else if constexpr (std::convertible_to<T, StringRef>) {
      Value = T(take(word()));
    } else if constexpr (std::same_as<T, std::vector<format::type>>) {
      if (std::optional<format::module> Holder = format::decode(take(word()), Problem))
        Value = std::move(Holder->types);
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (std::uint64_t Left = word(); Left && Problem.empty(); --Left)
        get(Value[take(word()).str()]);
    } else if constexpr (requires { Value.begin(); }) {
      for (std::uint64_t Left = word(); Left && Problem.empty(); --Left) {
        typename T::value_type Element;
        get(Element);
        Value.insert(Value.end(), std::move(Element));
      }
    } else {
      members(*this, Value);
    }
  }
};

} // namespace

bool isVTableSymbol(StringRef Symbol) { return kindOfSymbol(Symbol) == SymbolKind::VTable; }

format::symbol_key symbolKey(StringRef Symbol) {
  // The top bit makes a key an address that no memory has. An odd value would read as a virtual member
  // pointer.
  const format::symbol_key Clear = isVTableSymbol(Symbol) ? format::vtable_offset_mask : 1;
  return (xxh3_64bits(Symbol) | format::symbol_key{1} << 63) & ~Clear;
}

std::string linkMarker(const UnitFacts &Facts) { return "__kernelc_needs_device_link_" + Facts.Id; }

std::string writeBitcode(const Module &M) {
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(M, Out);
  return Bitcode;
}

std::string writeUnit(const UnitFacts &Facts, StringRef Bitcode) {
  Writer Body;
  Body(Facts, Bitcode);
  Writer Out{Magic.str()};
  Out(NewestVersion, xxh3_64bits(Body.Bytes), Body.Bytes);
  return Out.Bytes;
}

Expected<std::vector<StoredUnit>> readUnits(StringRef Section) {
  std::vector<StoredUnit> Units;
  Reader In{Section, {}};
  while (!(In.Rest = In.Rest.ltrim('\0')).empty()) {
    if (!In.Rest.consume_front(Magic))
      return createStringError(diag::DamagedUnit(diag::ForeignUnit()));
    std::uint64_t Found = 0;
    std::uint64_t Checksum = 0;
    In(Found);
    if (Found > NewestVersion)
      return createStringError(diag::NewerUnit(Found, NewestVersion));
    Reader Body;
    Body.Version = Found;
    In(Checksum, Body.Rest);
    if (In.Problem.empty() && xxh3_64bits(Body.Rest) != Checksum)
      In.Problem = diag::UnitChecksum();
    StoredUnit &Stored = Units.emplace_back();
    Stored.Version = Found;
    if (In.Problem.empty())
      Body(Stored.Facts, Stored.Bitcode);
    if (!In.Problem.empty() || !Body.Problem.empty())
      return createStringError(diag::DamagedUnit(In.Problem + Body.Problem));
  }
  return Units;
}

} // namespace kernelc
