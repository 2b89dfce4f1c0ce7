"""Makes bin/kernelc in the working folder: the compiler of a finished build, with one piece of one file replaced.

usage: mutate.py CHECKOUT BUILD_FOLDER FILE_IN_COMPILER OLD NEW
"""

import shlex
import subprocess
import sys
from pathlib import Path


def run_again(build: Path, target: str, replacements: dict[str, Path]) -> None:
    """Runs the command that made `target`, on other files."""
    listed = subprocess.check_output(["ninja", "-C", build, "-t", "commands", "-s", target], text=True)
    words = [word for word in shlex.split(listed) if word not in (":", "&&")]
    # Every output must be among these, or the build itself would get the fault.
    assert set(replacements) <= set(words), f"{listed} lacks one of {list(replacements)}"
    subprocess.run([replacements.get(word, word) for word in words], cwd=build, check=True)


def main(root: str, build_folder: str, name: str, old: str, new: str) -> None:
    here, build, source = Path.cwd(), Path(build_folder), Path(root, "compiler", name)
    text = source.read_text()
    assert text.count(old) == 1, f"{source} must have '{old}' exactly once"
    copy = here / "compiler" / name
    copy.parent.mkdir(parents=True)
    copy.write_text(text.replace(old, new))

    (here / "bin").mkdir()
    for folder in ("include", "lib"):
        (here / folder).symlink_to(build / folder)
    compiled, mutant = f"compiler/CMakeFiles/kernelc_compiler.dir/{name}.o", here / "mutant.o"
    run_again(build, compiled, {str(source): copy, compiled: mutant, f"{compiled}.d": here / "mutant.d"})
    run_again(build, "bin/kernelc", {compiled: mutant, "bin/kernelc": here / "bin/kernelc"})


if __name__ == "__main__":
    main(*sys.argv[1:])
