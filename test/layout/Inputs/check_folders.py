"""Prints each use of a folder by one that stands below or beside it, and fails if there is any.

usage: check_folders.py CHECKOUT [OBJECTS]

A use is an #include. With OBJECTS, the folder of the runtime's object files, it is also a call of a function that
another folder defines: those that a public header declares need no include of that folder.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. Folders in one string stand side by side, and may not use each other.
ORDER = {
    "compiler": ["format", "Support", "Unit", "IR", "Analysis", "Portable", "Extract", "Tuning", "Cpu", "Gpu",
                 "Pipeline", "Host", "Frontend", "Driver"],
    "runtime": ["base", "format", "module", "device", "cpu cuda", "marshal", "residency", "launch", "api",
                "embed interpose"],
}
LEVELS = {
    top: {folder: level for level, row in enumerate(rows) for folder in row.split()} for top, rows in ORDER.items()
}

# Declared in device/device_table.hpp, for the folder that knows the back ends to define.
SUPPLIED_FROM_ABOVE = "kernelc::detail::find_devices("


def may_use(top: str, user: str, used: str) -> bool:
    levels = LEVELS[top]
    return used == user or (used in levels and levels[used] < levels[user])


def sources(root: Path, top: str) -> list[Path]:
    return sorted(path.relative_to(root / top) for path in (root / top).glob("*/**/*.[ch]*"))


def wrong_includes(root: Path, top: str) -> Iterator[str]:
    own_folders = {path.name for name in ORDER for path in (root / name).iterdir() if path.is_dir()} | {".."}
    for source in sources(root, top):
        if source.parts[0] not in LEVELS[top]:
            yield f"{top}/{source}: its folder has no place in the order"
            continue
        text = (root / top / source).read_text()
        for used, rest in re.findall(r'^\s*#\s*include ["<]([^/">]+)/([^">]+)', text, re.M):
            if used in own_folders and not may_use(top, source.parts[0], used):
                yield f"{top}/{source} includes {used}/{rest}"


def wrong_calls(root: Path, objects: Path) -> Iterator[str]:
    definitions: dict[str, Path] = {}
    uses: list[tuple[Path, str]] = []
    for source in sources(root, "runtime"):
        compiled = objects / f"{source}.o"
        if source.suffix != ".cpp" or source.parts[0] not in LEVELS["runtime"].keys() - {"interpose"}:
            continue
        listing = subprocess.run(["nm", "--demangle", compiled], check=True, capture_output=True, text=True).stdout
        for kind, symbol in re.findall(r"^.{16} ([UTDBR]) (.*)$", listing, re.M):
            if kind == "U":
                uses.append((source, symbol))
            else:
                definitions[symbol] = source
    for source, symbol in uses:
        home = definitions.get(symbol, source)
        if not may_use("runtime", source.parts[0], home.parts[0]) and not symbol.startswith(SUPPLIED_FROM_ABOVE):
            yield f"runtime/{source} uses {symbol}, which {home} defines"


def main() -> int:
    root = Path(sys.argv[1])
    problems = [problem for top in ORDER for problem in wrong_includes(root, top)]
    if len(sys.argv) > 2:
        problems += wrong_calls(root, Path(sys.argv[2]))
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
