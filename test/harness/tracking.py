"""Runs the ordinary tests again with tracked memory, without building them again.

A program exports its runtime, so preloading a shared build of the library behind `--track-memory` has the effect of the
option. A test of something that the option changes says `NOT TRACKED:` and why.
"""

import re
from pathlib import Path

# The folders that run so by default, since what they test is how objects travel.
USUAL_FOLDERS = ("arguments", "failures", "library", "objects")


def trackable_lines(source: Path, written: list[str]) -> list[str]:
    """Leaves out the lines that name a program which has the option already, or a heap that rules it out."""
    if "NOT TRACKED:" in source.read_text(errors="replace"):
        return []
    ruled_out = {
        program
        for line in written
        if re.search(r"--track-memory|--stdpar|%[at]san|-fsanitize=", line)
        for program in re.findall(r"-o +(\S+)", line)
    }
    return [
        line
        for line in written
        if "LD_PRELOAD" not in line and not ruled_out & {word.removeprefix("./") for word in re.split(r"[\s;]+", line)}
    ]
