// The second code generator. It reads the host's AST, under options that no host flag changes.
#pragma once

#include "Support/Options.h"

#include "clang/Basic/CodeGenOptions.h"
#include "clang/Basic/LangOptions.h"
#include "clang/CodeGen/ModuleBuilder.h"

#include <memory>

namespace clang {
class CompilerInstance;
}

namespace kernelc {

class ParseLog;

/// While one exists, the AST's language options are the device's, and the host's generator must not run.
class DeviceCodeGen {
public:
  DeviceCodeGen(clang::CompilerInstance &CI, const Options &Opts, ParseLog &Log, llvm::LLVMContext &Context);
  DeviceCodeGen(const DeviceCodeGen &) = delete;
  DeviceCodeGen &operator=(const DeviceCodeGen &) = delete;
  ~DeviceCodeGen();

  clang::CodeGenerator &generator() { return *Generator; }

  /// Emits all that is used; returns null after errors.
  llvm::Module *finish();

private:
  clang::CompilerInstance &CI;
  ParseLog &Log;
  clang::LangOptions HostLanguage;
  clang::CodeGenOptions CodeGen;
  bool IgnoredWarnings;
  std::unique_ptr<clang::CodeGenerator> Generator;
};

} // namespace kernelc
