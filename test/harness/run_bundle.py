#!/usr/bin/env python3
"""Runs the tests of a GPU bundle, several at a time, and prints a summary last."""

import argparse
import json
import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from process import run_script

BUNDLE = Path(__file__).resolve().parent
SKIPPED = 77


@dataclass
class Outcome:
    name: str
    status: int
    output: str
    seconds: float


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="run the tests whose name matches this expression")
    parser.add_argument("--exclude", help="but not those whose name matches this one")
    parser.add_argument("--device", default="cuda", help="the value of KERNELC_DEVICE (default: cuda)")
    parser.add_argument("--sanitizer", nargs="?", const="memcheck", help="run under this compute-sanitizer tool")
    parser.add_argument("--track-memory", action="store_true", help="run as if linked with that option")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each test (default: 60)")
    parser.add_argument("--log", type=argparse.FileType("w"), help="write each test's output to this file as it ends")
    parser.add_argument("-j", "--jobs", type=int, default=min(8, os.cpu_count() or 1))
    return parser.parse_args()


def run_test(record: Path, options: argparse.Namespace) -> Outcome:
    folder = record.parent
    packed = json.loads(record.read_text())
    wrapper = ""
    if options.sanitizer:
        if not packed.get("sanitized"):
            return Outcome(name_of(record), SKIPPED, "", 0)
        # The runtime handles the driver's errors, and tests provoke them.
        wrapper = f"compute-sanitizer --tool {options.sanitizer} --error-exitcode 99 --report-api-errors no -q"
    libraries = [str(BUNDLE / "lib"), str(folder), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    environment = os.environ | {
        "KERNELC_DEVICE": options.device,
        "BUNDLE": str(BUNDLE),
        "TEST": str(folder),
        "WRAPPER": wrapper,
        "TRACKING": "LD_PRELOAD=libkernelc_tracking.so" if options.track_memory else "",
        "PATH": f"{BUNDLE / 'bin'}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": ":".join(libraries),
    }
    if options.sanitizer:
        # An overrun within a pool's block would go unseen.
        environment["KERNELC_POOL"] = "0"
    start = time.monotonic()
    status, output = run_script(packed["commands"], folder, environment, options.timeout)
    outcome = Outcome(name_of(record), status, output, time.monotonic() - start)
    if options.log:
        options.log.write(f"== {outcome.name} (status {status}, {outcome.seconds:.1f} s)\n{output}")
        options.log.flush()
    return outcome


def name_of(record: Path) -> str:
    return str(record.parent.relative_to(BUNDLE / "tests"))


def main() -> int:
    options = parse_arguments()
    records = [
        record
        for record in sorted((BUNDLE / "tests").rglob("commands.json"))
        if re.search(options.filter, name_of(record))
        and not (options.exclude and re.search(options.exclude, name_of(record)))
    ]
    alone = [record for record in records if json.loads(record.read_text()).get("alone")]
    together = [record for record in records if record not in alone]
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(lambda record: run_test(record, options), together))
    outcomes += [run_test(record, options) for record in alone]

    failed = [outcome for outcome in outcomes if outcome.status not in (0, SKIPPED)]
    skipped = [outcome for outcome in outcomes if outcome.status == SKIPPED]
    for outcome in failed:
        print(f"== {outcome.name}", *(line[:300] for line in outcome.output.splitlines()[-8:]), sep="\n")
    slowest = sorted(outcomes, key=lambda outcome: -outcome.seconds)[:4]
    print("slowest:", ", ".join(f"{outcome.name} {outcome.seconds:.1f} s" for outcome in slowest))
    for label, group in (("skipped", skipped), ("failed", failed)):
        if group:
            print(f"{label}:", *(outcome.name for outcome in group))
    print(f"{len(outcomes) - len(failed) - len(skipped)} passed, {len(failed)} failed, {len(skipped)} skipped")
    return 1 if failed or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
