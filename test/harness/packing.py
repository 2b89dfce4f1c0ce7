"""lit's test format for the GPU bundle: builds a test's programs, and records its `%run` and `%gpu` lines.

A packed test is a folder with the programs and `commands.json`. It is built again only when its sources, the
headers or the compiler have changed.
"""

import functools
import hashlib
import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import lit.Test

from . import tracking
from .process import run_script
from .scripts import TIMEOUT_SECONDS, ScriptTest, commands, expand, fresh_folder, uses


def digest(paths: Iterable[Path]) -> bytes:
    contents = (path.read_bytes() for path in sorted(paths) if path.is_file())
    return hashlib.sha256(b"".join(hashlib.sha256(content).digest() for content in contents)).digest()


@functools.cache
def toolchain_digest(root: Path, build: Path) -> bytes:
    products = [build / "bin/kernelc", *sorted(build.glob("lib/kernelc/*.bc")), build / "lib/libkernelc_plans.a"]
    return digest([*products, *(root / "stdlib/include").rglob("*"), *(root / "test/include").rglob("*")])


def is_local_check(line: str) -> bool:
    """Whether a line only checks something that does not depend on a GPU."""
    return uses(line, "cpu", "emulated", "asan", "tsan", "ptxas", "fake_driver") or bool(
        re.search(r"\b(FileCheck|gdb)\b|^(not|grep|diff|cmp|test) |-fsanitize=|--emit=|--report", line)
    )


def split(written: list[str]) -> tuple[list[str], list[str]]:
    """The lines that build the programs, and the lines to run on the GPU machine."""
    building: list[str] = []
    running: list[str] = []
    missing: set[str] = set()  # Files that a line which was left out would have made.
    results: set[str] = set()  # Files that exist only once the running lines have run.
    for line in written:
        files = set(re.findall(r"%t[\w.-]*", line))
        outputs = set(re.findall(r"(?:-o|>) *(%t[\w.-]*)", line))
        inputs = files - outputs
        on_gpu = uses(line, "run", "gpu") or bool(inputs & results)
        if inputs & missing or (on_gpu and uses(line, "kernelc", "build", "mpirun", "fake_driver", "cpu")):
            missing |= outputs
        elif on_gpu:
            running.append(line)
            results |= outputs
        elif is_local_check(line):
            missing |= outputs
        else:
            building.append(line)
            missing -= outputs
    return building, running


def shrink(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.suffix in (".o", ".a"):
            path.unlink()
        elif path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
            subprocess.run(["strip", "--strip-unneeded", path], check=True)


class PackedTest(ScriptTest):
    def __init__(self, root: Path, build: Path, bundle: Path) -> None:
        super().__init__(root, build)
        self.bundle = bundle

    def fingerprint(self, source: Path) -> str:
        inputs = [source, *(source.parent / "Inputs").rglob("*"), *source.parent.glob("*.hpp")]
        if "examples/" in source.read_text(errors="replace"):
            inputs += (self.root / "docs/examples").rglob("*")
        return (toolchain_digest(self.root, self.build) + digest(inputs)).hex()

    def relocate(self, line: str, source: Path, folder: Path) -> str:
        """Points a line that will run elsewhere at the bundle's copies of the files that it names."""
        if shlex.quote(str(source)) in line:
            shutil.copy(source, folder)
        return (
            line.replace(shlex.quote(str(source)), f'"$TEST"/{shlex.quote(source.name)}')
            .replace(str(folder), '"$TEST"')
            .replace(str(self.root), '"$BUNDLE"/source')
        )

    def execute(self, test: Any, lit_config: Any) -> Any:
        folder = self.bundle.joinpath("tests", *test.path_in_suite)
        written = commands(test)
        building, running = ([], []) if isinstance(written, lit.Test.Result) else split(written)
        if not running:
            shutil.rmtree(folder, ignore_errors=True)
            return lit.Test.Result(lit.Test.UNSUPPORTED, "has nothing that the bundle can run")

        source = Path(test.getSourcePath())
        record = folder / "commands.json"
        fingerprint = self.fingerprint(source)
        if record.exists() and json.loads(record.read_text())["fingerprint"] == fingerprint:
            return lit.Test.Result(lit.Test.PASS)

        # A program remembers the path of a shared library that it was linked against, so keep that relative.
        base = str(folder / "t") if any(re.search(r"\bcd ", line) for line in written) else "./t"
        fresh_folder(folder)
        script = expand(test, building, folder, base)
        status, output = run_script(script, folder, test.config.environment, TIMEOUT_SECONDS)
        if status != 0:
            fresh_folder(folder)
            record.write_text(json.dumps({"fingerprint": "", "commands": ["echo 'did not compile'; false"]}))
            return lit.Test.Result(lit.Test.FAIL, output)
        shrink(folder)
        trackable = tracking.trackable_lines(source, written)
        prefixes = {line: "env $TRACKING $WRAPPER" if line in trackable else "env $WRAPPER" for line in running}
        script = expand(test, [re.sub(r"%(run|gpu)\b", prefixes[line], line) for line in running], folder, base)
        relocated = [self.relocate(line, source, folder) for line in script]
        text = source.read_text(errors="replace")
        marks = {"alone": "RUNS ALONE:" in text, "sanitized": "NOT SANITIZED:" not in text}
        record.write_text(json.dumps({"fingerprint": fingerprint, "commands": relocated, **marks}))
        return lit.Test.Result(lit.Test.PASS)
