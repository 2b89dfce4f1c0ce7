"""What this machine offers to tests: lit's features and substitutions."""

import ctypes
import ctypes.util
import importlib.util
import os
import re
import shlex
import shutil
import sys
from pathlib import Path


def has_gpu() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0


def cuda_home() -> Path:
    if home := os.environ.get("CUDA_HOME"):
        return Path(home)
    nvcc = shutil.which("nvcc")
    return Path(nvcc).resolve().parent.parent if nvcc else Path("/usr/local/cuda")


def features(path: str, build: Path) -> set[str]:
    def programs(*names: str) -> bool:
        return all(shutil.which(name, path=path) for name in names)

    cuda = cuda_home()
    is_system_llvm = shutil.which("llvm-config-22", path=path) in ("/usr/bin/llvm-config-22", "/bin/llvm-config-22")
    present = {
        "compiler": True,
        "gpu": has_gpu(),
        "sanitizers": (build / "lib/libkernelc-asan.a").exists(),
        "ptxas": (cuda / "bin/ptxas").exists(),
        "nvcc": (cuda / "bin/nvcc").exists(),
        "cuda-headers": (cuda / "include/cuda.h").exists(),
        "cublas": (cuda / "include/cublas_v2.h").exists(),
        "libdevice": (cuda / "nvvm/libdevice/libdevice.10.bc").exists(),
        "gdb": programs("gdb"),
        "jemalloc": ctypes.util.find_library("jemalloc") is not None,
        "avx512": "avx512f" in Path("/proc/cpuinfo").read_text().split(),
        "mpi": programs("mpicxx", "mpirun"),
        "clangd": programs("clangd-22"),
        "clang-tidy": programs("clang-tidy-22") and (build / "lint/libkernelc_tidy.so").exists(),
        "ninja": (build / "build.ninja").exists(),
        "standalone": (build / "tools/standalone/kernelc").exists(),
        "dpkg": is_system_llvm and programs("dpkg-deb", "dpkg-shlibdeps", "file"),
        "eigen": Path("/usr/include/eigen3").exists(),
        "boost": Path("/usr/include/boost").exists(),
        "json": Path("/usr/include/nlohmann").exists(),
        "glm": Path("/usr/include/glm").exists(),
        "dlpack": Path("/usr/include/dlpack").exists(),
        "torch": importlib.util.find_spec("torch") is not None,
    }
    return {name for name, found in present.items() if found}


def substitutions(root: Path, build: Path, available: set[str]) -> list[tuple[str, str]]:
    def quote(path: Path) -> str:
        return shlex.quote(str(path))

    cuda = cuda_home()
    includes = f"-I{quote(root / 'test/include')}"
    kernelc = f"{quote(build / 'bin/kernelc')} {includes}"
    runtime = f"{quote(build / 'lib/libkernelc.a')} -pthread -ldl"
    if "bundle" in available:
        # One copy of the runtime keeps the bundle small, and a change to it needs no test to be built again.
        kernelc += " --runtime=shared"
        runtime = f"-L{quote(build / 'lib')} -lkernelc -pthread"
    table = {
        "kernelc-opt": quote(build / "bin/kernelc-opt"),
        "kernelc": kernelc,
        "cxx": f"g++ -std=c++20 {includes} -I{quote(build / 'include')}",
        "gxx": "g++",
        "cc": "gcc",
        "runtime": runtime,
        "asan": f"-fsanitize=address,undefined -fno-sanitize-recover=all {quote(build / 'lib/libkernelc-asan.a')}",
        "tsan": f"-fsanitize=thread {quote(build / 'lib/libkernelc-tsan.a')}",
        "cpu": "env KERNELC_DEVICE=cpu",
        "emulated": "env KERNELC_DEVICE=cpu KERNELC_EMULATE_GPU=1",
        "gpu": "env KERNELC_DEVICE=cuda",
        # LD_PRELOAD cannot hold a path with a space.
        "tracked": "env KERNELC_DEVICE=cpu KERNELC_EMULATE_GPU=1 LD_PRELOAD=libkernelc_tracking.so "
        f"LD_LIBRARY_PATH={quote(build / 'test/tracking')}:$LD_LIBRARY_PATH",
        # A later -arch on the line replaces this one.
        "ptxas": f"{quote(cuda / 'bin/ptxas')} -arch=sm_90 -o /dev/null" if "ptxas" in available else "true",
        "nvcc": quote(cuda / "bin/nvcc"),
        "cuda": quote(cuda),
        "mpirun": "mpirun --oversubscribe" + (" --allow-run-as-root" if os.geteuid() == 0 else ""),
        "python": "python3" if "bundle" in available else shlex.quote(sys.executable),
        "fake_driver": quote(build / "test/fake_driver"),
        "examples": quote(root / "docs/examples"),
        "root": quote(root),
        "build": quote(build),
    }
    return [(f"%{name}\\b", re.sub(r"\\", r"\\\\", text)) for name, text in table.items()]
