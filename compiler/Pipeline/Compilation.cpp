#include "Pipeline/Compilation.h"

#include "IR/Optimizer.h"

using namespace llvm;

namespace kernelc {

static void aim(Code &Kernels, std::unique_ptr<TargetMachine> Machine) {
  Kernels.IR->setTargetTriple(Machine->getTargetTriple());
  Kernels.IR->setDataLayout(dataLayoutFor(*Machine));
  Kernels.Machine = std::move(Machine);
}

void Code::aimAtGpu() { aim(*this, createGpuMachine(Gpu)); }

void Code::aimAtHost(const Triple &Host) { aim(*this, createCpuMachine(Host)); }

} // namespace kernelc
