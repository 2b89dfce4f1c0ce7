"""usage: layouts.py INCLUDE_FOLDER [RELEASED...]

Prints the layout of each struct in kernelc's headers, or checks them against the layouts that releases had.
"""

import re
import subprocess
import sys
from pathlib import Path

# Stored code never makes one of these, or else says by its module's version how much of one it made.
GROWS_AT_END = {
    f"kernelc::detail::{name}" for name in ("cpu_thread", "failure_report", "failure_state", "module_record")
}


def read_layouts(include: Path) -> dict[str, list[str]]:
    """For each struct, with its ABI tag if it has one: `OFFSET TYPE NAME` for each member, and last its size."""
    headers = [path for path in sorted(include.glob("kernelc/*.h*")) if path.name != "eigen.hpp"]
    source = "".join(f'#include "{path}"\n' for path in headers)
    command = ["clang++-22", "-std=c++20", f"-I{include}", "-fsyntax-only", "-w", "-xc++", "-"]
    dump = subprocess.check_output([*command, "-Xclang", "-fdump-record-layouts-complete"], input=source, text=True)
    text = "".join(path.read_text() for path in include.glob("kernelc/**/*.hpp"))
    tags = {name: tag for tag, name in re.findall(r'(?:struct|class) \[\[gnu::abi_tag\("(\w+)"\)\]\] (\w+)', text)}

    layouts = {}
    for record in dump.split("*** Dumping AST Record Layout\n"):
        if head := re.match(r" *0 \| (?:struct|class) (kernelc[\w:]+)(?: \(empty\))?\n", record):
            tag = tags.get(head[1].split("::")[-1])
            members = re.findall(r"^ *(\d+) \|   (\S.*)", record, re.M)
            size = re.findall(r"sizeof=(\d+)", record)[0]
            layouts[head[1] + (f"[abi:{tag}]" if tag else "")] = [*map(" ".join, members), f"size {size}"]
    return layouts


def find_changes(layouts: dict[str, list[str]], released: Path) -> list[str]:
    changes = []
    for line in released.read_text().splitlines():
        name, *before = line.split("; ")
        now = layouts.get(name)
        if now is None:
            if not any(other.startswith(name.split("[")[0] + "[abi:") for other in layouts):
                changes.append(f"{name} is gone")
        elif now != before and not (name in GROWS_AT_END and now[: len(before) - 1] == before[:-1]):
            changes.append(f"{name} has changed without a new ABI tag: it was {before}, and is {now}")
    return changes


def main() -> None:
    layouts = read_layouts(Path(sys.argv[1]))
    if len(sys.argv) == 2:
        print("\n".join("; ".join([name, *members]) for name, members in sorted(layouts.items())))
    elif changes := [change for path in sys.argv[2:] for change in find_changes(layouts, Path(path))]:
        sys.exit("\n".join(changes))


main()
