"""usage: exports.py CHECKOUT BUILD RELEASED...

Checks runtime/exports.txt against the libraries, the public headers and the lists of earlier releases.
"""

import re
import subprocess
import sys
from pathlib import Path


def read_list(path: Path) -> set[str]:
    return {line for line in path.read_text().splitlines() if line and not line.startswith("#")}


def defined_symbols(library: Path, table: str) -> list[tuple[str, str, str]]:
    """The binding, visibility and name of each."""
    text = subprocess.check_output(["readelf", "--wide", table, library], text=True)
    return re.findall(r" (GLOBAL|WEAK|UNIQUE) +(\w+) +\d+ (\S+)$", text, re.M)


def is_public(symbol: str, headers: str) -> bool:
    """Whether a function that the runtime defines is one for stored code to call."""
    if inner := re.match(r"_ZNK?7kernelc6detail(\d+)(.*)", symbol):
        length = int(inner[1])
        name, rest = inner[2][:length], inner[2][length:]
        is_member = not re.match(r"(B\d+\w+?)?E", rest)
        return not is_member and re.search(rf"^[\w\[][^=(\n]*[ *&]{name}\([^{{]*?;", headers, re.M) is not None
    return re.match(r"_ZNK?7kernelc|(__)?kernelc_", symbol) is not None


def main() -> None:
    root, build, *released = map(Path, sys.argv[1:])
    listed = read_list(root / "runtime/exports.txt")
    headers = "".join(path.read_text() for path in root.glob("stdlib/include/**/*.hpp"))
    shared = {name for _, _, name in defined_symbols(build / "lib/libkernelc.so", "--dyn-syms")}
    archive = defined_symbols(build / "lib/libkernelc.a", "--syms")
    unhidden = {name for _, visibility, name in archive if visibility == "DEFAULT"}
    visible = {name for name in unhidden if "kernelc" in name or name in listed}
    public = {name for binding, _, name in archive if binding == "GLOBAL" and is_public(name, headers)}
    problems = {
        "libkernelc.so exports it, and runtime/exports.txt lacks it": shared - listed,
        "libkernelc.so lacks it": listed - shared,
        "libkernelc.a does not hide it, and runtime/exports.txt lacks it": visible - listed,
        "libkernelc.a hides or lacks it": listed - visible,
        "it is public, and runtime/exports.txt lacks it": public - listed,
        "it was released, and runtime/exports.txt lacks it": set().union(*map(read_list, released)) - listed,
    }
    if lines := [f"{name}: {problem}" for problem, names in problems.items() for name in sorted(names)]:
        sys.exit("\n".join(lines))


main()
