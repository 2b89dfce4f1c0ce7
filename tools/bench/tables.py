"""Turns the benchmarks' figures into Markdown tables. A row whose figures are missing is left out."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence

Figures = dict[str, dict[str, float]]  # By program, then by name.
Row = Sequence[str]

SHAPES = ("rows", "list", "map", "chain")
COUNTS = (100_000, 1_000_000)
SUITE_HALVES = ("suite", "demanding")
PLAN_TARGETS = {"chain": 0.7, "softmax": 0.7, "matmul": 0.7, "matmul_bf16": 0.7, "conv2d": 0.5, "conv2d_bf16": 0}
MATH_CASES = ("float, scattered", "float, alike", "double, scattered", "double, alike")
BIG_CODE = {
    "big_classes_60": "60 classes that call each other virtually",
    "big_depth_100": "a chain of 100 functions, each called from two places",
    "big_loops_100": "100 loops",
    "big_globals_200": "200 globals",
    "big_strings_1": "strings in a `map`, sorted and joined",
    "big_containers_1": "`unordered_map`, `set`, `sort` and `nth_element`",
    "big_json_1": "`nlohmann::json::parse`",
}
GROWTH = {"classes": 20, "depth": 10, "loops": 10, "globals": 20}  # The smaller size of each shape.
WHOLE_PROGRAMS = ("solver", "wave", "loops", "forced", "burgers")


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.1f} µs"


def table(header: Row, rows: Iterable[Row]) -> str:
    body = list(rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *body]) if body else ""


def speedups(figures: Figures, ours: str, theirs: str) -> dict[str, float]:
    """How many times faster each kernel of the suite is in the program `ours`."""
    if ours not in figures or theirs not in figures:
        return {}
    kernels = (name for name in figures[ours] if "." not in name and name != "memcpy")
    return {name: figures[theirs][name] / figures[ours][name] for name in kernels}


def geometric_mean(ratios: dict[str, float]) -> float:
    return math.exp(sum(map(math.log, ratios.values())) / len(ratios))


def kernel_speedups(figures: Figures, build: str = "_nvcc") -> dict[str, float]:
    """Over both halves of the kernel suite, against another build of the same source."""
    return {name: ratio for half in SUITE_HALVES for name, ratio in speedups(figures, half, half + build).items()}


def tuning_speedups(figures: Figures) -> dict[str, float]:
    """Of each kernel's launches before its tuning had settled, against nvcc."""
    return {
        name: figures[half + "_nvcc"][name] / figures[half][name + ".tuning"]
        for half in SUITE_HALVES
        for name in speedups(figures, half, half + "_nvcc")
    }


def kernel_rows(figures: Figures) -> Iterator[Row]:
    others = [kernel_speedups(figures, build) for build in ("_nvcc", "_nvcc_restrict", "_pointers")]
    others.append(tuning_speedups(figures))
    for half in SUITE_HALVES:
        for name in speedups(figures, half, half + "_nvcc"):
            ours, theirs = figures[half], figures[half + "_nvcc"]
            ratios = (f"{other[name]:.2f}" if name in other else "" for other in others)
            first = f"{duration(ours[name + '.first'])} / {duration(theirs[name + '.first'])}"
            yield [name, duration(ours[name]), duration(theirs[name]), *ratios, first]
    summaries: dict[str, Callable[[dict[str, float]], float]] = {
        "geometric mean": geometric_mean,
        "median": lambda ratios: statistics.median(ratios.values()),
        "worst": lambda ratios: min(ratios.values()),
    }
    for name, summary in summaries.items() if others[0] else ():
        yield [name, "", "", *(f"{summary(other):.2f}" if other else "" for other in others), ""]


def scale_rows(figures: Figures) -> Iterator[Row]:
    for shape in SHAPES:
        for count in COUNTS:
            if found := figures.get(f"scale {shape} {count}"):
                each = f"{found['seconds'] / count * 1e9:.0f} ns", f"{found['bytes'] / count:.0f}"
                yield [shape, f"{count:,}", duration(found["seconds"]), *each, f"{found['transfers']:.0f}"]


def big_code_rows(figures: Figures) -> Iterator[Row]:
    for program, what in BIG_CODE.items():
        if found := figures.get(program):
            yield [what, duration(found["first"]), duration(found["second"])]


def whole_rows(figures: Figures) -> Iterator[Row]:
    ours = figures.get("whole", {})
    for name in speedups(figures, "whole", "whole_nvcc"):
        cuda = figures["whole_nvcc"]
        builds = ("whole", "whole_untracked", "whole_nvcc", "whole_openmp")
        times = (figures.get(build, {}).get(name) for build in builds)
        ratios = (f"{cuda[name + run] / ours[name + run]:.2f}" for run in ("", ".first", ".worst"))
        yield [name, f"{ours[name + '.steps']:.0f}", *(duration(time) if time else "" for time in times), *ratios]


def math_rows(figures: Figures) -> Iterator[Row]:
    ratios = speedups(figures, "math_builtin", "math_libdevice")
    for name in dict.fromkeys(name.split()[0] for name in ratios):
        yield [name, *(f"{ratios[f'{name} ({case})']:.2f}" for case in MATH_CASES)]


class Targets:
    def __init__(self, figures: Figures) -> None:
        self.figures = figures
        self.rows: list[Row] = []
        self.missed: list[str] = []

    def get(self, key: str) -> float | None:
        program, name = key.split(":")
        return self.figures.get(program, {}).get(name)

    def at_least(self, what: str, against: str, detail: str, ratio: float, target: float) -> None:
        self.rows.append([what, against, detail, f"{ratio:.2f}"])
        if ratio < target:
            self.missed.append(f"Missed: {what}, against {against}, should be at least {target:.2f}.\n")

    def faster(self, what: str, against: str, ours: str, theirs: str, target: float) -> None:
        our_time, their_time = self.get(ours), self.get(theirs)
        if our_time and their_time:
            detail = f"{duration(our_time)} / {duration(their_time)}"
            self.at_least(what, against, detail, their_time / our_time, target)

    def at_most(self, what: str, key: str, limit: float, show: Callable[[float], str] = "{:g}".format) -> None:
        if (value := self.get(key)) is not None:
            self.rows.append([what, "", "", show(value)])
            if value > limit:
                self.missed.append(f"Missed: {what} should be at most {show(limit)}.\n")

    def add_kernels(self) -> None:
        if ratios := kernel_speedups(self.figures):
            worst = min(ratios, key=lambda name: ratios[name])
            self.at_least("kernels, geometric mean", "nvcc -O3", "", geometric_mean(ratios), 1.35)
            self.at_least("kernels, the worst", "nvcc -O3", worst, ratios[worst], 0.98)
        if ratios := tuning_speedups(self.figures):
            worst = min(ratios, key=lambda name: ratios[name])
            self.at_least("kernels while tuning, the worst", "nvcc -O3", worst, ratios[worst], 0.9)
        for form in ("vector", "span", "parallel_for"):
            self.faster(f"saxpy as {form}", "raw pointers", f"forms:{form}", "forms:pointer", 0.97)
        triad, copy = self.get("suite:triad"), self.get("suite:memcpy")
        if triad and copy:
            # Of the same length, the triad moves three arrays and the copy two.
            self.at_least("triad's bandwidth", "a device-to-device copy", "", (3 / triad) / (2 / copy), 0.95)

    def add_big_code(self) -> None:
        self.at_most("a first launch with 60 classes", "big_classes_60:first", 2, duration)
        for shape, size in GROWTH.items():
            for kind, what in (("compile", "compile time"), ("ptx", "PTX size")):
                if found := self.figures.get(f"{kind}_{shape}"):
                    growth = found["large"] / found["small"]
                    self.rows.append([f"{what}, {shape} {10 * size}", f"{shape} {size}", "", f"{growth:.1f} times"])
                    if growth > 12:
                        self.missed.append(f"Missed: {what} should grow at most 12 times with ten times the {shape}.\n")

    def add_math(self) -> None:
        if ratios := speedups(self.figures, "math_builtin", "math_libdevice"):
            worst = min(ratios, key=lambda name: ratios[name])
            self.at_least("built-in math, geometric mean", "libdevice", "", geometric_mean(ratios), 0.95)
            self.at_least("built-in math, median", "libdevice", "", statistics.median(ratios.values()), 0.95)
            self.at_least("built-in math, the worst", "libdevice", worst, ratios[worst], 0.85)

    def add_calls(self) -> None:
        for what, against, ours, theirs, target in (
            ("transform_reduce, 2^28 floats", "CUB", "reduce", "reduce", 0.97),
            ("replay of 100 kernels", "cuGraphLaunch", "graph", "graph", 1 / 1.05),
            ("launch, 1,024 host floats", "allocate, copy, launch, copy, free", "small", "small", 5),
            ("launch, 1,024 host floats", "the same, buffers kept", "small", "small.kept", 1),
            ("launch, 256 MB host vectors", "allocate, copy, launch, copy, free", "large", "large", 3.5),
            ("100,000 rows of 64 floats", "an allocation and a copy a row", "rows", "rows", 100),
        ):
            self.faster(what, against, f"calls:{ours}", f"calls_nvcc:{theirs}", target)
        for what, name in (("launch_async on buffers", "straight"), ("the same, for a kernel with a loop", "tuned")):
            self.faster(what, "cuLaunchKernel", f"launches:{name}", "launches:driver", 1 / 1.05)
        for what, name in (("a first launch", "first"), ("the first launches of four kernels", "all")):
            whole_file = "first_launches first_launches.ptx:file"
            self.faster(what, "compiling their file", f"first_launches:{name}", whole_file, 2)
        self.at_most("heap allocations a launch_async", "calls:enqueue.allocations", 0)
        self.at_most("staging for 256 MB vectors", "calls:large.staging", 128 * 2**20, lambda n: f"{n / 2**20:.0f} MB")
        self.at_most("transfers for 100,000 rows", "calls:rows.transfers", 16)

    def add_tracking(self) -> None:
        if ratios := speedups(self.figures, "whole", "whole_nvcc"):
            worst = min(ratios, key=lambda name: ratios[name])
            self.at_least("whole programs, geometric mean", "CUDA", "", geometric_mean(ratios), 1)
            self.at_least("whole programs, the worst", "CUDA", worst, ratios[worst], 0.7)
        self.at_most("a launch on ten tracked arrays", "tracking:steady", 6e-6, duration)
        self.at_most("its transfers", "tracking:steady.transfers", 0)
        self.at_most("its changes of protection", "tracking:steady.protections", 0)
        self.at_most("reading one stale element", "tracking:probe", 150e-6, duration)
        self.faster("scanning a stale 256 MB", "a current one", "tracking:scan.stale", "tracking:scan.current", 0.7)
        self.faster("a launch, 100,000 blocks", "100 blocks", "tracking:blocks.100000", "tracking:blocks.100", 1 / 1.2)
        for name in self.figures.get("allocation", {}):
            what = "small allocations, {} on {} threads".format(*name.split("."))
            self.faster(what, "without the option", f"allocation_tracked:{name}", f"allocation:{name}", 1 / 1.2)

    def add_algorithms(self) -> None:
        ratios = speedups(self.figures, "algorithms", "algorithms_nvcc")
        ratios.pop("job", None)
        for name in ratios:
            self.faster(name, "CUB", f"algorithms:{name}", f"algorithms_nvcc:{name}", 0.7)
        if ratios:
            self.at_least("algorithms, geometric mean", "CUB", "", geometric_mean(ratios), 0.9)
        self.faster("a data job from host vectors", "Thrust", "algorithms:job", "algorithms_nvcc:job", 2)

    def add_plans(self) -> None:
        for name, target in PLAN_TARGETS.items():
            self.faster(f"a plan's {name}", "PyTorch's best", f"plans:{name}", f"plans_torch.py:{name}", target)

    def add_tiles(self) -> None:
        for size in (4096, 8192):
            ours, theirs = f"tiles:matmul_{size}", f"tiles_torch.py:matmul_{size}"
            self.faster(f"bf16 product with bias and ReLU, {size}³", "cuBLAS's plain product", ours, theirs, 0.8)
        self.faster("attention", "PyTorch's flash attention", "tiles:attention", "tiles_torch.py:attention", 0.8)
        self.faster("attention", "cuDNN's", "tiles:attention", "tiles_torch.py:attention_cudnn", 0)

    def add_local(self) -> None:
        self.faster("compiling a file that sorts", "nvcc", "compile:sorting", "compile_nvcc:sorting", 2)
        for name in ("sort_32", "sort_structs", "scan"):
            for place in ("buffer", "vector"):
                ours, theirs = f"sequential:{name}.{place}", f"sequential:{name}.sequential"
                self.faster(f"CPU device, {name} on a {place}", "the sequential algorithm", ours, theirs, 1)
        self.faster("compiling a small file", "nvcc", "compile:small", "compile_nvcc:small", 2.5)
        self.faster("compiling the suite", "nvcc", "compile:suite", "compile_nvcc:suite", 1.5)
        self.faster("compiling a large host program", "nvcc", "compile:large_host", "compile_nvcc:large_host", 1.5)
        if many := self.figures.get("compile_many"):
            large, small = ((many[str(count)] - many["1"]) / (count - 1) for count in (1000, 100))
            detail = f"{duration(large)} / {duration(small)}"
            self.at_least("compiling one more kernel, of 1,000", "of 100", detail, small / large, 0.8)
        for loop in self.figures.get("host_loop", {}):
            self.faster(f"CPU device, {loop}", "OpenMP, g++ -O3", f"host_loop:{loop}", f"host_loop_openmp:{loop}", 0.8)


def render(figures: Figures) -> str:
    targets = Targets(figures)
    targets.add_kernels()
    targets.add_big_code()
    targets.add_math()
    targets.add_calls()
    targets.add_tracking()
    targets.add_algorithms()
    targets.add_plans()
    targets.add_tiles()
    targets.add_local()
    kernel_header = ["kernel", "kernelc", "nvcc", "speed-up", "over `__restrict__`", "over our pointers"]
    whole_header = ["program", "steps", "a step, tracked", "not tracked", "CUDA", "OpenMP"]
    tables = (
        table([*whole_header, "speed-up over CUDA", "first run", "slowest run"], whole_rows(figures)),
        table([*kernel_header, "while tuning", "first launch, ours / nvcc"], kernel_rows(figures)),
        table(["built-in math, speed-up over libdevice", *MATH_CASES], math_rows(figures)),
        table(["a kernel with", "first launch", "second launch"], big_code_rows(figures)),
        table(["there and back", "objects", "time", "time each", "host bytes each", "transfers"], scale_rows(figures)),
        table(["what", "against", "ours / theirs", "result"], targets.rows),
        "".join(targets.missed),
    )
    return "\n".join(filter(None, tables))
