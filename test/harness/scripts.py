"""lit's test format: RUN lines in bash, with each `%run` line repeated for every device, and for an emulated GPU."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test
import lit.TestRunner

from . import discovery, tracking
from .assembling import find_bad_ptx
from .process import run_script

TIMEOUT_SECONDS = 600


class GeneratedTest(lit.Test.Test):  # type: ignore[misc]
    def getSourcePath(self) -> str:
        return str(self.getExecPath())


def uses(line: str, *names: str) -> bool:
    return re.search(f"%({'|'.join(names)})\\b", line) is not None


def commands(test: Any) -> Any:
    """A test's RUN lines as they were written, or the lit result that says why it does not run."""
    parsed = lit.TestRunner.parseIntegratedTestScript(test)
    if isinstance(parsed, lit.Test.Result):
        return parsed
    conditions = dict.fromkeys(test.config.available_features, True)
    # Hidden from this first pass, which would otherwise undo the escape before the second one reads it.
    lines = lit.TestRunner.applySubstitutions(parsed, [("%%", "#_PERCENT_#")], conditions)
    stripped = (re.sub(r"^%dbg\([^)]*\)", "", line).strip() for line in lines)
    return [line for line in stripped if line]


def expand(test: Any, lines: list[str], folder: Path, base: str) -> list[str]:
    table = lit.TestRunner.getDefaultSubstitutions(test, str(folder), str(folder / base))
    # A checkout's path may have spaces.
    source = Path(test.getSourcePath())
    paths = {"%s": str(source), "%S": str(source.parent), "%t": base}
    table = [(name, shlex.quote(paths[name]) if name in paths else text) for name, text in table]
    return list(lit.TestRunner.applySubstitutions(lines, [*table, ("#_PERCENT_#", "%")]))


def fresh_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)


class ScriptTest(lit.formats.base.FileBasedTest):  # type: ignore[misc]
    def __init__(self, root: Path, build: Path) -> None:
        self.root = root
        self.build = build

    def getTestsForPath(self, suite: Any, path: tuple[str, ...], lit_config: Any, config: Any) -> Iterator[Any]:
        generated = discovery.generated(self.root, path[:-1])
        if generated is None:
            yield from super().getTestsForPath(suite, path, lit_config, config)
        elif path[-1] in generated:
            yield self.generate(suite, path, config, generated[path[-1]])

    def getTestsInDirectory(self, suite: Any, path: tuple[str, ...], lit_config: Any, config: Any) -> Iterator[Any]:
        generated = discovery.generated(self.root, path)
        if generated is None:
            yield from super().getTestsInDirectory(suite, path, lit_config, config)
        for name, text in (generated or {}).items():
            yield self.generate(suite, (*path, name), config, text)

    @staticmethod
    def generate(suite: Any, path: tuple[str, ...], config: Any, text: str) -> GeneratedTest:
        test = GeneratedTest(suite, path, config)
        source = Path(test.getSourcePath())
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
        return test

    def execute(self, test: Any, lit_config: Any) -> Any:
        written = commands(test)
        if isinstance(written, lit.Test.Result):
            return written

        features = test.config.available_features
        devices = ["%cpu", "%emulated", "%gpu"] if "gpu" in features else ["%cpu", "%emulated"]
        if "sanitizers" not in features and any(uses(line, "asan", "tsan") for line in written):
            return lit.Test.Result(lit.Test.UNSUPPORTED, "needs the sanitized runtimes")
        is_usual = test.path_in_suite[0] == "e2e" and test.path_in_suite[1] in tracking.USUAL_FOLDERS
        is_tracked = is_usual or lit_config.params.get("tracked") == "all"
        tracked = tracking.trackable_lines(Path(test.getSourcePath()), written) if is_tracked else []
        lines = []
        for line in written:
            if uses(line, "run"):
                prefixes = [*devices, "%tracked"] if line in tracked else devices
                lines += [re.sub(r"%run\b", prefix, line) for prefix in prefixes]
            elif "gpu" in features or not uses(line, "gpu"):
                lines.append(line)

        if any(uses(line, "emulated") for line in lines):
            lines = [re.sub(r"%kernelc(?![\w-])", "%kernelc --emulate-gpu", line) for line in lines]

        parent, name = os.path.split(test.getExecPath())
        folder = Path(parent, "Output", name)
        fresh_folder(folder)
        script = expand(test, lines, folder, str(folder / "t"))
        status, output = run_script(script, folder, test.config.environment, TIMEOUT_SECONDS)
        if status != 0:
            return lit.Test.Result(lit.Test.FAIL, output)
        if "ptxas" in features and test.path_in_suite[0] in ("e2e", "docs"):
            if refusal := find_bad_ptx(folder, Path(test.config.test_exec_root, "assembled")):
                return lit.Test.Result(lit.Test.FAIL, output + refusal)
        if len(lines) < len(written) and not any(uses(line, "cpu", "emulated", "fake_driver") for line in lines):
            return lit.Test.Result(lit.Test.UNSUPPORTED, "compiled, but runs only on a GPU")
        return lit.Test.Result(lit.Test.PASS, output)
