#include "Support/CudaDriver.h"

#include "llvm/Support/DynamicLibrary.h"

#include <array>

using namespace llvm;

namespace kernelc {

std::optional<CudaDriver> queryCudaDriver() {
  constexpr int StubLibrary = 34;
  constexpr int NoDevice = 100;
  constexpr int MajorAttribute = 75;

  sys::DynamicLibrary Library = sys::DynamicLibrary::getPermanentLibrary("libcuda.so.1");
  auto Call = [&]<class... Arguments>(const char *Name, Arguments... Values) {
    void *Function = Library.getAddressOfSymbol(Name);
    return Function ? reinterpret_cast<int (*)(Arguments...)>(Function)(Values...) : -1;
  };
  const int Status = Library.isValid() ? Call("cuInit", 0U) : StubLibrary;
  if (Status == StubLibrary)
    return std::nullopt;
  CudaDriver Driver;
  Call("cuDriverGetVersion", &Driver.Version);
  Driver.StartError = Status == NoDevice ? 0 : Status;
  int Count = 0;
  if (Status != 0 || Call("cuDeviceGetCount", &Count) != 0)
    return Driver;
  for (int Index = 0; Index < Count; ++Index) {
    std::array<char, 256> Name{};
    int Device = 0;
    int Major = 0;
    int Minor = 0;
    Call("cuDeviceGet", &Device, Index);
    Call("cuDeviceGetName", Name.data(), int{Name.size() - 1}, Device);
    Call("cuDeviceGetAttribute", &Major, MajorAttribute, Device);
    Call("cuDeviceGetAttribute", &Minor, MajorAttribute + 1, Device);
    Driver.Gpus.push_back({Name.data(), unsigned(10 * Major + Minor)});
  }
  return Driver;
}

} // namespace kernelc
