#include "Frontend/TypeDescriber.h"

#include "Frontend/Attributes.h"
#include "Frontend/Instantiator.h"
#include "Support/DiagnosticTable.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace kernelc {

using enum format::type_kind;
using format::type_id;

static format::type makeType(format::type_kind Kind, std::string Name, std::uint64_t Size) {
  format::type Result;
  Result.kind = Kind;
  Result.name = std::move(Name);
  Result.size = Size;
  return Result;
}

/// See `format::type::has_own_destructor`.
static bool hasOwnDestructor(QualType Type) {
  const CXXRecordDecl *Class = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->hasTrivialDestructor())
    return false;
  const FunctionDecl *Definition = Class->getDestructor();
  if (Definition && Definition->isUserProvided() &&
      !Class->getEnclosingNamespaceContext()->isStdNamespace()) {
    if (const FunctionDecl *Pattern = Definition->getTemplateInstantiationPattern())
      Definition = Pattern;
    if (!Definition->isDefined(Definition) || !(Definition->isDefaulted() || Definition->hasTrivialBody()))
      return true;
  }
  return llvm::any_of(Class->bases(),
                      [](const CXXBaseSpecifier &Base) { return hasOwnDestructor(Base.getType()); }) ||
         llvm::any_of(Class->fields(), [](const FieldDecl *Field) {
           return !findMark(*Field, Mark::HostOnly) && hasOwnDestructor(Field->getType());
         });
}

TypeDescriber::TypeDescriber(ASTContext &Ctx, Instantiator &Sema, Exporter Export, TypeTables &Tables,
                             bool MayBeTracked)
    : Ctx(Ctx), Sema(Sema), Export(std::move(Export)), Tables(Tables), MayBeTracked(MayBeTracked),
      Mangler(Ctx.createMangleContext()) {}

std::string TypeDescriber::identity(QualType Type) {
  if (Type->isFunctionProtoType())
    Type = Ctx.getFunctionTypeWithExceptionSpec(Type, EST_None);
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Mangler->mangleCanonicalTypeName(Type.getCanonicalType().getUnqualifiedType(), Out);
  return StringRef(Name).drop_front(StringRef("_ZTS").size()).str();
}

std::string TypeDescriber::spell(QualType Type) const {
  PrintingPolicy Policy = Ctx.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  return Type.getAsString(Policy);
}

void TypeDescriber::refuse(format::type &Out, std::string Reason) {
  Out.kind = refused;
  Out.reason = std::move(Reason);
  Out.fields.clear();
  Out.element = format::no_type;
}

type_id TypeDescriber::add(format::type Type, std::string Identity) {
  Tables.Types.push_back(std::move(Type));
  Tables.Identities.push_back(std::move(Identity));
  return Tables.Types.size() - 1;
}

format::symbol_key TypeDescriber::hook(StringRef Name, QualType Type) {
  const FunctionDecl *Function = Sema.instantiateHook(Name, Type.getCanonicalType().getUnqualifiedType());
  return Function ? Export(*Function) : 0;
}

type_id TypeDescriber::describe(QualType Type) { return describe(Type, Role::Complete); }

type_id TypeDescriber::describe(QualType Type, Role As) {
  Qualifiers Dropped;
  Type = Ctx.getUnqualifiedArrayType(Type.getCanonicalType(), Dropped).getCanonicalType();
  const std::pair Key(Type.getTypePtr(), unsigned(As));
  if (auto Found = Known.find(Key); Found != Known.end())
    return Found->second;

  // A type that is met again while it is being described reaches itself through a pointer, so it is not
  // plain.
  format::type Out = makeType(record, spell(Type), 0);
  const bool IsComplete = Type->isReferenceType() || (Type->isObjectType() && Sema.complete(Type));
  if (IsComplete && !Type->isVariablyModifiedType()) {
    const TypeInfoChars Info = Ctx.getTypeInfoInChars(Type);
    Out.size = Info.Width.getQuantity();
    Out.align = Info.Align.getQuantity();
    Out.has_own_destructor = hasOwnDestructor(Type);
  }
  const type_id Id = Known[Key] = add(Out);
  std::string Identity;
  if (Type->isVariablyModifiedType())
    refuse(Out, diag::VariableSize());
  else if (!IsComplete)
    refuse(Out, diag::IncompleteType());
  else
    fill(Out, Identity, Type, As);
  Out.destroy = Tables.Types[Id].destroy;
  Tables.Types[Id] = std::move(Out);
  Tables.Identities[Id] = std::move(Identity);
  return Id;
}

void TypeDescriber::setElement(format::type &Out, format::type_kind Kind, QualType Element) {
  Out.kind = Kind;
  Out.element = describe(Element);
  Out.element_is_const = Ctx.getBaseElementType(Element).isConstQualified();
}

void TypeDescriber::setReference(format::type &Out, QualType Target) {
  setElement(Out, reference, Target);
  // Code in `Base<Derived>` casts itself to `Derived`, so all of that must be there.
  const auto *Base = dyn_cast_or_null<ClassTemplateSpecializationDecl>(Target->getAsCXXRecordDecl());
  if (!Base || !Base->hasDefinition() || Base->isDynamicClass())
    return;
  for (const TemplateArgument &Argument : Base->getTemplateArgs().asArray()) {
    const auto *Derived =
        Argument.getKind() == TemplateArgument::Type ? Argument.getAsType()->getAsCXXRecordDecl() : nullptr;
    if (!Derived || !Derived->hasDefinition() || Derived->isDynamicClass() || !Derived->isDerivedFrom(Base))
      continue;
    auto IsAtStart = [&](const CXXBaseSpecifier &Step) {
      const CXXRecordDecl *Next = Step.getType()->getAsCXXRecordDecl();
      return Ctx.getASTRecordLayout(Derived).getBaseClassOffset(Next).isZero() &&
             (declaresSameEntity(Next, Base) || Next->isDerivedFrom(Base));
    };
    if (llvm::any_of(Derived->bases(), IsAtStart))
      Out.element = describe(Argument.getAsType());
  }
}

/// A type with `mutable` members has a table of its own even if it has no pointers.
static bool isDataAlone(const TypeTables &Tables, const format::type &T) {
  if (T.kind == array)
    return isDataAlone(Tables, Tables.Types[T.element]);
  return T.kind == bytes ||
         (T.kind == record && !T.trait && llvm::all_of(T.fields, [&](const format::field &F) {
            return isDataAlone(Tables, Tables.Types[F.type]);
          }));
}

void TypeDescriber::collapseIfPlain(format::type &Out) const {
  auto IsPlain = [&](type_id Id) { return Id == format::no_type || Tables.Types[Id].kind == bytes; };
  if (Out.trait || !IsPlain(Out.element) ||
      llvm::any_of(Out.fields, [&](const format::field &F) { return F.is_mutable || !IsPlain(F.type); }))
    return;
  if (Out.kind != record)
    Out.fields.clear();
  Out.kind = bytes;
}

void TypeDescriber::fill(format::type &Out, std::string &Identity, QualType Type, Role As) {
  if (Type->isMemberFunctionPointerType() || Type->isFunctionPointerType() ||
      Type->isFunctionReferenceType()) {
    Out.kind = Type->isMemberFunctionPointerType() ? member_function : function;
    Identity = identity(Type->getPointeeType());
  } else if (Type->isReferenceType()) {
    setReference(Out, Type->getPointeeType());
  } else if (Type->isPointerType()) {
    setElement(Out, pointer, Type->getPointeeType());
  } else if (const ConstantArrayType *Array = Ctx.getAsConstantArrayType(Type)) {
    setElement(Out, array, Array->getElementType());
    Out.count = Array->getZExtSize();
    collapseIfPlain(Out);
  } else if (const CXXRecordDecl *Class = Type->getAsCXXRecordDecl()) {
    fillClass(Out, Identity, *Class->getDefinition(), As);
  } else {
    Out.kind = bytes;
    // Of the three narrow types, only plain `char` makes literals.
    Out.is_character = Type->isAnyCharacterType() && !Type->isSpecificBuiltinType(BuiltinType::SChar) &&
                       !Type->isSpecificBuiltinType(BuiltinType::UChar);
  }
}

void TypeDescriber::fillClass(format::type &Out, std::string &Identity, const CXXRecordDecl &Class, Role As) {
  const QualType Type = Ctx.getCanonicalTagType(&Class);
  if (Class.isInvalidDecl())
    return refuse(Out, diag::InvalidType());
  Out.is_dynamic = Class.isDynamicClass();
  auto LeavesAllocation = [&](const CXXRecordDecl *Part) {
    return Part->lookup(Ctx.DeclarationNames.getCXXOperatorName(OO_New)).empty() &&
           Part->lookup(Ctx.DeclarationNames.getCXXOperatorName(OO_Delete)).empty();
  };
  Out.allocates_itself = !LeavesAllocation(&Class) || !Class.forallBases(LeavesAllocation);
  if (Out.is_dynamic)
    Identity = identity(Type);
  if (Sema.hasTrait(Class))
    Out.trait = hook("run_trait", Type);
  else if (fillLibraryClass(Out, Identity, Class))
    return;
  if (As == Role::Base)
    Out.size = Ctx.getASTRecordLayout(&Class).getNonVirtualSize().getQuantity();
  addBases(Out, Class, As);
  addMembers(Out, Class);
  collapseIfPlain(Out);
  if (!Class.isUnion() || Out.kind == bytes || isDataAlone(Tables, Out))
    return;
  // Its members stay listed, since a trait may say that one of them is active.
  format::type Members = Out;
  Members.trait = 0;
  Members.kind = refused;
  Members.reason = diag::UnionWithPointers();
  if (Out.trait && !Out.fields.empty())
    Out.fields = {{"", 0, add(std::move(Members))}};
  else if (!Out.trait)
    Out = std::move(Members);
}

void TypeDescriber::addBases(format::type &Out, const CXXRecordDecl &Class, Role As) {
  const ASTRecordLayout &Layout = Ctx.getASTRecordLayout(&Class);
  llvm::SmallPtrSet<const CXXRecordDecl *, 4> Seen;
  auto Add = [&](const CXXBaseSpecifier &Specifier) {
    const CXXRecordDecl *Base = Specifier.getType()->getAsCXXRecordDecl();
    if (Base->isEmpty() || !Seen.insert(Base).second)
      return;
    const CharUnits Offset =
        Specifier.isVirtual() ? Layout.getVBaseClassOffset(Base) : Layout.getBaseClassOffset(Base);
    const type_id Id = describe(Specifier.getType(), Base->getNumVBases() ? Role::Base : Role::Complete);
    Out.fields.push_back({"", std::uint64_t(Offset.getQuantity()), Id});
  };
  if (Class.isDynamicClass() && (!Layout.getPrimaryBase() || Layout.isPrimaryBaseVirtual()))
    Out.fields.push_back({"", 0, add(makeType(vtable, "vtable pointer", 8))});
  for (const CXXBaseSpecifier &Base : Class.bases())
    if (!Base.isVirtual())
      Add(Base);
  Seen.clear();
  if (As == Role::Complete)
    llvm::for_each(Class.vbases(), Add);
}

type_id TypeDescriber::describeMember(const FieldDecl &Field, bool HasTrait) {
  const QualType Type = Field.getType();
  if (findMark(Field, Mark::HostOnly)) {
    format::type Out = makeType(host_only, spell(Type), Ctx.getTypeSizeInChars(Type).getQuantity());
    const CXXRecordDecl *Class = Ctx.getBaseElementType(Type)->getAsCXXRecordDecl();
    if (Class && !Class->hasTrivialDefaultConstructor())
      Out.construct = hook("construct", Type);
    if (Class && !Class->hasTrivialDestructor())
      Out.destroy = hook("destroy", Type);
    return add(std::move(Out));
  }
  if (Field.isBitField())
    return describe(Ctx.UnsignedCharTy);
  if (Field.hasCapturedVLAType())
    return describe(QualType(Field.getCapturedVLAType(), 0));
  const type_id Id = describe(Type);
  // The trait supplies what such an owner lacks: the length of its array, or the meaning of its deleter.
  const auto *Owner = dyn_cast_or_null<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl());
  if (HasTrait && Owner && Owner->isInStdNamespace() && Owner->getName() == "unique_ptr" &&
      Tables.Types[Id].kind == refused && Tables.Types[Id].size == 8)
    return describe(Ctx.getPointerType(Ctx.getBaseElementType(Owner->getTemplateArgs()[0].getAsType())));
  return Id;
}

void TypeDescriber::addMembers(format::type &Out, const CXXRecordDecl &Class) {
  const ASTRecordLayout &Layout = Ctx.getASTRecordLayout(&Class);
  const LambdaCapture *Capture = Class.isLambda() ? Class.captures_begin() : nullptr;
  for (const FieldDecl *Field : Class.fields()) {
    format::field Entry;
    Entry.offset = Layout.getFieldOffset(Field->getFieldIndex()) / 8;
    Entry.is_const = Ctx.getBaseElementType(Field->getType()).isConstQualified();
    Entry.is_mutable = Field->isMutable() && !findMark(*Field, Mark::HostOnly);
    // A library's reserved names would mean nothing to the reader of a message.
    if (!isReservedInAllContexts(Field->isReserved(Ctx.getLangOpts())) ||
        !Ctx.getSourceManager().isInSystemHeader(Field->getLocation()))
      Entry.name = Field->getName();
    QualType Type = Field->getType();
    if (const LambdaCapture *This = Capture ? Capture++ : nullptr) {
      Entry.name = This->capturesVariable() ? This->getCapturedVar()->getName() : "this";
      if (This->getCaptureKind() == LCK_This)
        Type = Ctx.getLValueReferenceType(Type->getPointeeType());
    }
    if (Field->isZeroSize(Ctx) || Field->isUnnamedBitField() || Type->isIncompleteArrayType())
      continue;
    Entry.type = Type == Field->getType() ? describeMember(*Field, Out.trait) : describe(Type);
    Out.fields.push_back(std::move(Entry));
  }
}

bool TypeDescriber::derivesFromDescribed(const CXXRecordDecl &Class) const {
  auto IsUnknown = [&](const CXXRecordDecl *Base) {
    return !Base->isDynamicClass() ||
           !Known.contains({Ctx.getCanonicalTagType(Base).getTypePtr(), unsigned(Role::Complete)});
  };
  return !IsUnknown(&Class) || !Class.forallBases(IsUnknown);
}

ClassFacts TypeDescriber::describeClass(const CXXRecordDecl &Class) {
  const QualType Type = Ctx.getCanonicalTagType(&Class);
  ClassFacts Facts;
  Facts.Record.rtti_name = identity(Type);
  Facts.Record.type = describe(Type);
  Facts.Bases.push_back(Facts.Record.rtti_name);
  Class.forallBases([&](const CXXRecordDecl *Base) {
    Facts.Bases.push_back(identity(Ctx.getCanonicalTagType(Base)));
    return true;
  });
  // Any class may end up behind a shared pointer to its base, in a file that this one knows nothing of.
  if (!Class.isInStdNamespace())
    Tables.Types[Facts.Record.type].destroy = hook("destroy", Type);
  return Facts;
}

} // namespace kernelc
