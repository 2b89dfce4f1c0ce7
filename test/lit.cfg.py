"""Configures lit. docs/contributing.md lists the substitutions and features."""

import os
import sys
from pathlib import Path
from typing import Any

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

sys.path.insert(0, os.path.join(config.root_dir, "test"))

from harness import machine, packing, scripts  # noqa: E402

root, build = Path(config.root_dir), Path(config.build_dir)
bundle = lit_config.params.get("bundle")

config.name = "kernelc"
config.suffixes = [".cpp", ".ll", ".test"]
config.excludes = ["Inputs", "include", "harness"]
config.test_source_root = str(root / "test")
config.test_exec_root = str(build / "test")

for name in ("HOME", "CUDA_HOME", "CUDA_VISIBLE_DEVICES", "CCACHE_DIR"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
config.environment["XDG_CACHE_HOME"] = str(build / "test/cache")
# Debian keeps FileCheck in the first, and conda-forge in the second.
llvm_tools = [config.llvm_bin_dir, os.path.join(config.llvm_bin_dir, "../libexec/llvm")]
config.environment["PATH"] = os.pathsep.join([os.environ["PATH"], *llvm_tools])

config.available_features = machine.features(config.environment["PATH"], build)
if toolchain := lit_config.params.get("toolchain"):
    config.name += "-" + Path(toolchain).name
    config.environment["PATH"] = os.pathsep.join([os.path.join(toolchain, "drivers"), config.environment["PATH"]])
    # Its programs see neither this machine's headers nor its libraries.
    config.available_features &= {"compiler", "ptxas", "libdevice", "ninja", "eigen"}
    config.available_features |= {"toolchain", Path(toolchain).name + "-toolchain"}
if bundle:
    config.available_features -= {"compiler", "sanitizers", "gdb", "ptxas"}
    config.available_features |= {"gpu", "bundle"}
    config.test_format = packing.PackedTest(root, build, Path(bundle))
else:
    config.test_format = scripts.ScriptTest(root, build)
config.substitutions = machine.substitutions(root, build, config.available_features)
