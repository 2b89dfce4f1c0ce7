"""usage: coverage.py COMPILER_FOLDER TEST_FOLDER

Lists each line of the table of diagnostics that no test expects. An expectation is one of Clang's `expected-error` and
its kin, a line that FileCheck reads, or the text of a CHECK_THROWS. It counts for a line if it holds a stretch of that
line's wording which no other line has.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

STRETCH = 24
STRING = r'"((?:[^"\\]|\\.)*)"'
RAW_MESSAGE = r'\b(createStringError|fail|emitUnsupported|reportError|refuse)\(((?!diag::)[^;"])*"\w*\W+\w'


def read_table(table: Path) -> dict[str, str]:
    """The name of an entry for each line of text."""
    lines = {}
    for name, literals in re.findall(r"^constexpr Entry (\w+)\{(.*?)\};$", table.read_text(), re.M | re.S):
        for line in "".join(re.findall(STRING, literals)).split("\\n"):
            lines[line] = name
    return lines


def read_expectations(test: Path) -> Iterator[str]:
    text = test.read_text(errors="replace")
    if "-verify" in text:
        yield from re.findall(r"expected-(?:error|warning|note)\S* (?:\d+ )?\{\{(.*)\}\}", text)
    if "FileCheck" in text:
        prefixes = ["CHECK", *",".join(re.findall(r"--check-prefix(?:es)?=([\w,-]+)", text)).split(",")]
        any_prefix = "|".join(filter(None, prefixes))
        for pattern in re.findall(rf"\b(?:{any_prefix})(?:-NEXT|-SAME|-DAG|-COUNT-\d+)?: (.*)", text):
            yield pattern.replace(r"{{\[\[}}", "[[")
    yield from re.findall(rf"CHECK_THROWS\([\w:]+,\s*{STRING}", text)


def telling_stretches(line: str, all_lines: dict[str, str]) -> list[str]:
    pieces = re.split(r"\{\d\}", line)
    stretches = [piece[start : start + STRETCH] for piece in pieces for start in range(len(piece) - STRETCH + 1)]
    others = [other for other in all_lines if other != line]
    return [each for each in stretches if not any(each in other for other in others)] or [max(pieces, key=len)]


def find_problems(compiler: Path, tests: Path) -> Iterator[str]:
    lines = read_table(compiler / "Support/DiagnosticTable.h")
    if not lines:
        yield "the table has no entries"
    sources = (path for path in tests.rglob("*") if path.suffix in (".cpp", ".test", ".ll"))
    files = [path for path in sources if "Inputs" not in path.parts[-3:]]
    expected = "\n".join(expectation for path in files for expectation in read_expectations(path))
    for line, name in lines.items():
        if not any(stretch in expected for stretch in telling_stretches(line, lines)):
            yield f'{name}: no test expects "{line}"'
    for source in sorted(compiler.rglob("*.cpp")):
        text = source.read_text()
        for found in re.finditer(RAW_MESSAGE, text):
            yield f"{source}:{text.count(chr(10), 0, found.start()) + 1}: this message is not in the table"


if problems := list(find_problems(*map(Path, sys.argv[1:]))):
    sys.exit("\n".join(problems))
