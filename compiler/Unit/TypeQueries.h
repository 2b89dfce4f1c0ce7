// Questions about the trait tables. They need no AST, so the device link can ask them too.
#pragma once

#include "Unit/Unit.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace kernelc {

struct Refusal {
  std::string Path; ///< `scene.meshes[].material`
  format::type_id Type = format::no_type;
};

/// The parts of an object called `Name` that can never travel, the outermost first. A member of a class that
/// is reached in several ways is there once.
std::vector<Refusal> findRefusals(const TypeTables &Tables, format::type_id Type, llvm::StringRef Name);

/// A line "'scene.log' cannot travel to the device: ..." for each, and after it the remedy, if that is new.
std::string explain(const TypeTables &Tables, llvm::ArrayRef<Refusal> Found);

/// Whether an object holds, within its own bytes, a part for which `Test` is true.
bool holds(const TypeTables &Tables, format::type_id Type,
           llvm::function_ref<bool(const format::type &)> Test);

/// The same, also looking into all that the object brings with it.
bool brings(const TypeTables &Tables, format::type_id Type,
            llvm::function_ref<bool(const format::type &)> Test);

/// All that objects of some types can bring to the device, derived classes included.
class TypeClosure {
public:
  explicit TypeClosure(const TypeTables &Tables) : Tables(Tables) {}
  void add(format::type_id Root);
  const llvm::DenseSet<format::type_id> &types() const { return Seen; }

  std::set<std::string> VTables;
  std::set<std::string> Signatures; ///< Of the function pointers among them.
  bool HasSharedOwners = false;
  bool HasOwnDestructors = false;
  bool IsOpen = false; ///< Another file could add a derived class or a function.

private:
  const TypeTables &Tables;
  llvm::DenseSet<format::type_id> Seen;
};

/// Drops the fields that only `--emit=traits` shows.
void dropPlainFields(TypeTables &Tables);

/// Gives `Module` the types that its kernels, classes and anchors name, and renumbers those.
void copyUsedTypes(const TypeTables &Tables, format::module &Module);

/// Adds `From` to `Into`, renumbering its types; its kernels only if `WithKernels`.
void mergeFacts(UnitFacts &Into, UnitFacts From, bool WithKernels);

} // namespace kernelc
