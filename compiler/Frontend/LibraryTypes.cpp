// The traits of libstdc++'s and kernelc's own classes. Those not named here (pair, tuple, array, complex,
// iterators, ...) are described member by member, like the user's.
#include "Frontend/Instantiator.h"
#include "Frontend/TypeDescriber.h"

#include "Support/DiagnosticTable.h"
#include "Unit/TypeQueries.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringSwitch.h"

#include <deque>

using namespace clang;

namespace kernelc {
namespace {

using enum format::type_kind;
using Specialization = ClassTemplateSpecializationDecl;

struct Sequence {
  llvm::StringLiteral Name;
  format::type_kind Kind;
  std::uint64_t Size;
  unsigned AllocatorIndex; ///< Zero if it has none.
  std::uint64_t Links;     ///< The bytes before a node's element.
};
constexpr Sequence Sequences[] = {{"vector", vector, 24, 1, 0},
                                  {"basic_string", string, 32, 2, 0},
                                  {"deque", deque, 80, 1, 0},
                                  {"list", list, 24, 1, 16},
                                  {"valarray", valarray, 16, 0, 0},
                                  {"forward_list", forward_list, 8, 1, 8},
                                  {"basic_string_view", string_view, 16, 0, 0}};

constexpr std::uint64_t AnyStorageOffset = 8;

QualType argument(const Specialization &Class, unsigned Index) {
  return Class.getTemplateArgs()[Index].getAsType();
}

bool isInKernelc(const Decl &D) {
  const auto *Scope = dyn_cast<NamespaceDecl>(D.getDeclContext());
  return Scope && Scope->getName() == "kernelc" && Scope->getParent()->isTranslationUnit();
}

bool isStandard(QualType Type, StringRef Name) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  return Class && Class->isInStdNamespace() && Class->getName() == Name;
}

/// What a class of the standard library stands for, if that exists only on the host.
StringRef findHostResource(const CXXRecordDecl &Class) {
  if (Class.getName() == "_IO_FILE")
    return "a file";
  if (!Class.isInStdNamespace())
    return "";
  if (!Class.forallBases([](const CXXRecordDecl *Base) { return Base->getName() != "ios_base"; }))
    return "a stream";
  return llvm::StringSwitch<StringRef>(Class.getName())
      .Cases({"ios_base", "basic_streambuf"}, "a stream")
      .Cases({"mutex", "recursive_mutex", "shared_mutex"}, "a mutex")
      .Cases({"timed_mutex", "recursive_timed_mutex", "shared_timed_mutex"}, "a mutex")
      .Cases({"condition_variable", "condition_variable_any", "once_flag"}, "a means to wait for threads")
      .Cases({"counting_semaphore", "latch", "barrier"}, "a means to wait for threads")
      .Cases({"thread", "jthread", "future", "shared_future", "promise", "packaged_task"}, "a thread's state")
      .Cases({"locale", "exception", "exception_ptr", "_Sp_atomic"}, "state of the host's library")
      .Default("");
}

} // namespace

bool isControlBlock(const CXXRecordDecl &Class) {
  return Class.isInStdNamespace() && Class.hasDefinition() &&
         llvm::any_of(Class.bases(), [](const CXXBaseSpecifier &Base) {
           return isStandard(Base.getType(), "_Sp_counted_base");
         });
}

TypeDescriber::Member TypeDescriber::findMember(const CXXRecordDecl &Class, StringRef Name) const {
  // Breadth first, so that the library's own member is found before one of that name in an element.
  std::deque<std::pair<const CXXRecordDecl *, std::uint64_t>> Work = {{&Class, 0}};
  for (; !Work.empty(); Work.pop_front()) {
    const auto [Here, Start] = Work.front();
    const ASTRecordLayout &Layout = Ctx.getASTRecordLayout(Here);
    for (const FieldDecl *Field : Here->fields()) {
      const std::uint64_t Offset = Start + (Layout.getFieldOffset(Field->getFieldIndex()) / 8);
      if (Field->getName() == Name)
        return {Offset, Field->getType()};
      if (const CXXRecordDecl *Inner = Field->getType()->getAsCXXRecordDecl(); Inner && !Inner->isUnion())
        Work.emplace_back(Inner, Offset);
    }
    for (const CXXBaseSpecifier &Specifier : Here->bases())
      if (const CXXRecordDecl *Base = Specifier.getType()->getAsCXXRecordDecl(); !Specifier.isVirtual())
        Work.emplace_back(Base, Start + Layout.getBaseClassOffset(Base).getQuantity());
  }
  return {};
}

bool TypeDescriber::setAllocator(format::type &Out, QualType Allocator) {
  const CXXRecordDecl *Class = Allocator->getAsCXXRecordDecl();
  if (Class && isInKernelc(*Class) && Class->getName() == "pinned_allocator")
    Out.allocator = format::allocator_kind::pinned;
  else if (!isStandard(Allocator, "allocator"))
    refuse(Out, diag::UnknownAllocator(spell(Allocator)));
  return Out.kind != refused;
}

void TypeDescriber::setNode(format::type &Out, std::uint64_t Links, std::uint64_t Trailer) const {
  const format::type &Element = Tables.Types[Out.element];
  const std::uint64_t Align = std::max<std::uint64_t>(Element.align, 8);
  Out.node_offset = llvm::alignTo(Links, Align);
  Out.node_size = llvm::alignTo(llvm::alignTo(Out.node_offset + Element.size, 8) + Trailer, Align);
}

bool TypeDescriber::fillSequence(format::type &Out, const Specialization &Class) {
  if (Class.getName() == "span" || Class.getName() == "initializer_list") {
    const bool IsSpan = Class.getName() == "span";
    setElement(Out, span, IsSpan ? argument(Class, 0) : argument(Class, 0).withConst());
    if (Out.size == 8)
      Out.count = Class.getTemplateArgs()[1].getAsIntegral().getZExtValue();
    return true;
  }
  const auto *Found = llvm::find_if(Sequences, [&](const Sequence &S) { return S.Name == Class.getName(); });
  if (Found == std::end(Sequences))
    return false;
  if (Found->AllocatorIndex && !setAllocator(Out, argument(Class, Found->AllocatorIndex)))
    return true;
  const bool IsBits = Found->Kind == vector && argument(Class, 0)->isBooleanType();
  setElement(Out, IsBits ? bit_vector : Found->Kind, argument(Class, 0));
  Out.element_is_const |= Found->Kind == string_view;
  if (Found->Links)
    setNode(Out, Found->Links, 0);
  if (Out.size != (IsBits ? 40 : Found->Size) ||
      (Found->Kind == vector && findMember(Class, "_M_start").Type.isNull()))
    refuse(Out, diag::UnknownLayout());
  return true;
}

bool TypeDescriber::fillAssociative(format::type &Out, std::string &Identity, const Specialization &Class) {
  const bool IsTree = Class.getName() == "_Rb_tree";
  if (!IsTree && Class.getName() != "_Hashtable")
    return false;
  format::type Core = Out;
  if (!setAllocator(Core, argument(Class, IsTree ? 4 : 2))) {
    Out = Core;
    return true;
  }
  auto IsAddress = [](const format::type &T) {
    return llvm::is_contained({pointer, function, unique, shared, weak}, T.kind);
  };
  if (brings(Tables, describe(argument(Class, 0)), IsAddress)) {
    refuse(Out, diag::KeyedByAddress());
    Identity = RefusedAtLaunch;
    return true;
  }
  const Member Links = findMember(Class, IsTree ? "_M_header" : "_M_buckets");
  const Member Compare = findMember(Class, "_M_key_compare");
  if (Links.Type.isNull() || (IsTree && Compare.Type.isNull())) {
    refuse(Out, diag::UnknownLayout());
    return true;
  }
  setElement(Core, IsTree ? tree : hashtable, argument(Class, 1));
  Core.size = IsTree ? 40 : 56;
  Core.align = 8;
  if (IsTree) {
    setNode(Core, 32, 0);
    Out.fields.push_back({"key_comp()", Compare.Offset, describe(Compare.Type)});
  } else {
    const auto *Traits = cast<Specialization>(argument(Class, 9)->getAsCXXRecordDecl());
    setNode(Core, 8, Traits->getTemplateArgs()[0].getAsIntegral().getBoolValue() ? 8 : 0);
    addBases(Out, Class, Role::Complete);
  }
  Out.fields.push_back({"", Links.Offset, add(std::move(Core))});
  return true;
}

bool TypeDescriber::fillChoice(format::type &Out, const Specialization &Class) {
  SmallVector<QualType> Alternatives;
  Member Tag;
  if (Class.getName() == "optional") {
    Alternatives = {Ctx.VoidTy, argument(Class, 0)};
    Tag = findMember(Class, "_M_engaged");
  } else if (Class.getName() == "expected") {
    Alternatives = {argument(Class, 1), argument(Class, 0)};
    Tag = findMember(Class, "_M_has_value");
  } else if (Class.getName() == "variant") {
    for (const TemplateArgument &Alternative : Class.getTemplateArgs()[0].pack_elements())
      Alternatives.push_back(Alternative.getAsType());
    Tag = findMember(Class, "_M_index");
  } else {
    return false;
  }
  if (Tag.Type.isNull()) {
    refuse(Out, diag::UnknownLayout());
    return true;
  }
  Out.kind = choice;
  Out.tag_offset = Tag.Offset;
  Out.tag_size = Ctx.getTypeSizeInChars(Tag.Type).getQuantity();
  for (QualType Type : Alternatives)
    Out.fields.push_back(
        {"", 0, Type->isVoidType() ? format::no_type : describe(Type), Type.isConstQualified()});
  collapseIfPlain(Out);
  return true;
}

bool TypeDescriber::fillOwner(format::type &Out, const Specialization &Class) {
  const auto Kind = llvm::StringSwitch<format::type_kind>(Class.getName())
                        .Case("unique_ptr", unique)
                        .Case("shared_ptr", shared)
                        .Case("weak_ptr", weak)
                        .Cases({"reference_wrapper", "atomic_ref"}, reference)
                        .Default(bytes);
  if (Kind == bytes || argument(Class, 0)->isFunctionType())
    return false;
  const QualType Target = argument(Class, 0);
  if (Target->isVoidType() || (Target->isIncompleteArrayType() && Kind == reference)) {
    refuse(Out, diag::UnknownExtent());
  } else if (Target->isIncompleteArrayType() && !MayBeTracked) {
    refuse(Out, diag::UntrackedArray());
  } else if (Kind == unique && !isStandard(argument(Class, 1), "default_delete")) {
    refuse(Out, diag::UnknownDeleter());
  } else if (Target->isIncompleteArrayType()) {
    // Only the heap knows the length, as for a raw pointer.
    setElement(Out, Kind == unique ? pointer : Kind, Ctx.getAsArrayType(Target)->getElementType());
    Out.count = 1;
  } else {
    setElement(Out, Kind, Target);
    if ((Kind == shared || Kind == weak) && Tables.Types[Out.element].size)
      Tables.Types[Out.element].destroy = hook("destroy", Target);
  }
  return true;
}

bool TypeDescriber::fillControlBlock(format::type &Out, const Specialization &Class) {
  const StringRef Name = Class.getName();
  const bool IsInPlace = Name == "_Sp_counted_ptr_inplace";
  const Member Held = findMember(Class, IsInPlace ? "_M_storage" : "_M_ptr");
  if (Held.Type.isNull()) {
    refuse(Out, diag::UnknownLayout());
    return true;
  }
  if (IsInPlace && isStandard(argument(Class, 1), "allocator")) {
    Out.fields.push_back({"", Held.Offset, describe(argument(Class, 0))});
  } else if (argument(Class, 0)->isObjectPointerType() &&
             (Name == "_Sp_counted_ptr" ||
              (Name == "_Sp_counted_deleter" && isStandard(argument(Class, 1), "default_delete")))) {
    format::type Owner;
    Owner.name = spell(argument(Class, 0));
    Owner.size = Owner.align = 8;
    setElement(Owner, unique, argument(Class, 0)->getPointeeType());
    Out.fields.push_back({"", Held.Offset, add(std::move(Owner))});
  } else {
    refuse(Out, diag::CustomControlBlock());
    return true;
  }
  Out.kind = counted;
  return true;
}

void TypeDescriber::fillErased(format::type &Out, std::string &Identity, const CXXRecordDecl &Class) {
  const bool IsAny = Class.getName() == "any";
  const Member Manager = findMember(Class, "_M_manager");
  const Member Storage = findMember(Class, IsAny ? "_M_storage" : "_M_functor");
  const Member Invoker = findMember(Class, "_M_invoker");
  if (Manager.Type.isNull() || Storage.Type.isNull() || (!IsAny && Invoker.Type.isNull()) ||
      Storage.Offset != (IsAny ? AnyStorageOffset : 0))
    return refuse(Out, diag::UnknownLayout());
  HasErasedTypes = true;
  Out.kind = erased;
  Out.tag_offset = Manager.Offset;
  Out.fields.push_back({"", Manager.Offset, describe(Manager.Type)});
  Identity = ErasedPrefix;
  if (IsAny)
    return;
  Out.fields.push_back({"", Invoker.Offset, describe(Invoker.Type)});
  Identity += identity(argument(cast<Specialization>(Class), 0));
}

std::optional<format::type_id> TypeDescriber::describeManaged(const CXXMethodDecl &Manager) {
  const auto *Class = dyn_cast<Specialization>(Manager.getParent());
  if (!Class || !Class->getEnclosingNamespaceContext()->isStdNamespace())
    return std::nullopt;
  const bool IsFunction = Class->getName() == "_Function_handler";
  if (!IsFunction && Class->getName() != "_Manager_internal" && Class->getName() != "_Manager_external")
    return std::nullopt;
  const QualType Held = argument(*Class, IsFunction ? 1 : 0);
  if (Held->isVoidType() || !(HasErasedTypes || Sema.isInstantiatedThroughout(Held)))
    return std::nullopt;
  const TypeInfoChars Layout = Ctx.getTypeInfoInChars(Held);
  const bool IsInPlace = IsFunction ? Held.isTriviallyCopyableType(Ctx) && Layout.Width.getQuantity() <= 16 &&
                                          Layout.Align.getQuantity() <= 8
                                    : Class->getName() == "_Manager_internal";
  format::type Owner;
  Owner.name = spell(Held);
  Owner.size = Owner.align = 8;
  setElement(Owner, unique, Held);

  format::type Whole;
  Whole.kind = record;
  Whole.name = Owner.name;
  Whole.size = 16;
  Whole.align = 8;
  Whole.fields.push_back({"", IsFunction ? 0 : AnyStorageOffset, IsInPlace ? Owner.element : add(Owner)});
  // A const std::function calls what it holds as non-const.
  Whole.fields.back().is_mutable = IsFunction && !Held.isConstQualified();
  return add(std::move(Whole), ErasedPrefix.str() + (IsFunction ? identity(argument(*Class, 0)) : ""));
}

bool TypeDescriber::fillLibraryClass(format::type &Out, std::string &Identity, const CXXRecordDecl &Class) {
  if (!Class.getIdentifier())
    return false;
  if (StringRef Resource = findHostResource(Class); !Resource.empty()) {
    refuse(Out, diag::HostResource(Resource));
    return true;
  }
  const StringRef Name = Class.getName();
  if (Class.isInStdNamespace() && (Name == "function" || Name == "any")) {
    fillErased(Out, Identity, Class);
    return true;
  }
  if (Class.isInStdNamespace() && Name == "move_only_function") {
    refuse(Out, diag::ErasedType());
    return true;
  }
  if (Class.isInStdNamespace() && Name == "random_device") {
    Out.kind = bytes; // Device code does not look into it.
    return true;
  }
  const auto *Template = dyn_cast<Specialization>(&Class);
  if (!Template)
    return false;
  if (isInKernelc(Class) && (Name == "buffer" || Name == "resident")) {
    setElement(Out, Name == "buffer" ? buffer : resident, argument(*Template, 0));
    return true;
  }
  if (Name == "ref_view" && Ctx.getSourceManager().isInSystemHeader(Class.getLocation())) {
    setReference(Out, argument(*Template, 0));
    return true;
  }
  if (!Class.isInStdNamespace())
    return false;
  if (isControlBlock(Class))
    return fillControlBlock(Out, *Template);
  return fillSequence(Out, *Template) || fillAssociative(Out, Identity, *Template) ||
         fillChoice(Out, *Template) || fillOwner(Out, *Template);
}

} // namespace kernelc
