"""Tests that have no RUN lines of their own: the manual's examples, unit tests and fuzzers.

Each gets a small generated script, and from there on is a test like any other.
"""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

FUZZ_RUNS = 20000


def examples(root: Path) -> Iterator[tuple[str, str]]:
    """docs/examples/*.cpp, but for those that a test of their own already names."""
    tests = [path for path in (root / "test").rglob("*") if path.suffix in (".test", ".cpp")]
    named = {name for path in tests for name in re.findall(r"examples/(\w+\.cpp)", path.read_text(errors="replace"))}
    for source in sorted((root / "docs/examples").glob("*.cpp")):
        if source.name not in named:
            yield f"{source.stem}.test", f"RUN: %kernelc -O2 %examples/{source.name} -o %t\nRUN: %run %t\n"


def complete_programs(root: Path) -> Iterator[tuple[str, str]]:
    """Each block of C++ in the manual that has a `main`, unless `<!-- not tested -->` stands above it."""
    for page in [*root.glob("README.md"), *sorted((root / "docs").glob("*.md"))]:
        blocks = re.findall(r"(?<!<!-- not tested -->\n)^```(?:cpp|c\+\+)\n(.*?)^```", page.read_text(), re.M | re.S)
        programs = [block for block in blocks if "#include" in block and re.search(r"^int main\(", block, re.M)]
        options = "--track-memory " if page.stem == "tutorial" else ""
        for number, program in enumerate(programs, 1):
            yield f"{page.stem}-{number}.cpp", f"{program}// RUN: %kernelc {options}%s -o %t\n// RUN: %run %t\n"


def unit_tests(root: Path) -> Iterator[tuple[str, str]]:
    """A process for each GoogleTest suite, because the runtime chooses its device once."""
    sources = "".join(path.read_text() for path in (root / "test/unit").glob("*.cpp"))
    for suite in sorted(set(re.findall(r"^(?:TYPED_)?TEST(?:_[FP])?\(\s*(\w+)", sources, re.M))):
        selection = shlex.quote(f"{suite}.*:*/{suite}.*:{suite}/*")
        yield f"{suite}.test", (
            f"REQUIRES: sanitizers\nRUN: %cpu %build/test/unit/kernelc_unit_tests --gtest_filter={selection}\n"
        )


def fuzzers(root: Path) -> Iterator[tuple[str, str]]:
    for source in sorted((root / "test/fuzz").glob("*.cpp")):
        seeds = source.parent / "Inputs" / source.stem
        corpus = f"%root/test/fuzz/Inputs/{source.stem}" if seeds.is_dir() else ""
        yield f"{source.stem}.test", (
            "REQUIRES: sanitizers\nRUN: mkdir %t\n"
            f"RUN: %cpu %build/test/fuzz/kernelc_fuzz_{source.stem} -seed=1 -runs={FUZZ_RUNS} %t {corpus}\n"
        )


def generated(root: Path, folder: tuple[str, ...]) -> dict[str, str] | None:
    """The tests of a folder under test/, by file name; None for a folder of ordinary tests."""
    makers = {
        "docs": [examples, complete_programs],
        "unit": [unit_tests],
        "fuzz": [fuzzers],
    }.get(folder[0] if folder else "")
    if makers is None:
        return None
    return {name: text for make in makers for name, text in make(root)} if len(folder) == 1 else {}
