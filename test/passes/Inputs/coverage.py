"""Prints each pass and analysis of kernelc-opt that lacks a test or a place in the manual, and fails if there is any.

usage: coverage.py OUTPUT_OF_LIST OUTPUT_OF_HELP TEST_FOLDER PAGE
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def find_problems(listing: Path, help_text: Path, tests: Path, page: Path) -> Iterator[str]:
    commands = {test.stem: "\n".join(re.findall(r"RUN:.*", test.read_text())) for test in tests.glob("*.ll")}
    tested = set()
    for stem, lines in commands.items():
        for names in (listed.split(",") for listed in re.findall(r"-passes=([\w,-]+)", lines)):
            tested |= {name for name in names if name in (stem, names[-1])}
    for name in re.findall(r"^\S+", listing.read_text(), re.M):
        if name not in tested:
            yield f"no test is for '{name}'"
        if f"`{name}`" not in page.read_text():
            yield f"{page.name} does not name '{name}'"

    printed = {"ir", *re.findall(r"-print=([\w-]+)", "\n".join(commands.values()))}
    for name in re.findall(r"^ +=([\w-]+)", help_text.read_text(), re.M):
        if name not in printed:
            yield f"no test prints '{name}'"


if __name__ == "__main__":
    problems = list(find_problems(*map(Path, sys.argv[1:])))
    print(*problems, sep="\n")
    sys.exit(1 if problems else 0)
