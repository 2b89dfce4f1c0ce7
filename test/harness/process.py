"""Runs a test's commands. Also part of the GPU bundle, so it needs nothing but Python."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path


def run_script(lines: Sequence[str], folder: Path, environment: Mapping[str, str], timeout: float) -> tuple[int, str]:
    """The exit status of the first line that fails, and all that was run and printed up to there."""
    # `set -e` would overlook a failure on the left of `&&`.
    script = "set -o pipefail\n" + "".join(
        f"printf '$ %s\\n' {shlex.quote(line)}\n{{ {line}\n}} || exit\n" for line in lines
    )
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            ["bash", "-c", script],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            status = process.wait(timeout)
            ending = f"exit status {status}\n" if status else ""
        except subprocess.TimeoutExpired:
            status, ending = 124, f"timed out after {timeout:g} s\n"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        log.seek(0)
        return status, log.read().decode(errors="replace") + ending
