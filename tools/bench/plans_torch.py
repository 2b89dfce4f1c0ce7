#!/usr/bin/env python3
"""The rows of plans.cpp in PyTorch, as they are and under torch.compile. Neither may use tf32."""

import statistics
import sys
import time
from collections.abc import Callable

import torch

Work = Callable[..., torch.Tensor]


def chain(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return torch.relu(torch.tanh(x * y + 0.5) * 2 - x) / 3 + y


def softmax(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, -1)


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a @ b


def conv2d(images: torch.Tensor, filters: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.conv2d(images, filters, padding=1)


ROWS: dict[str, tuple[Work, torch.dtype, list[tuple[int, ...]]]] = {
    "chain": (chain, torch.float32, [(2**26,), (2**26,)]),
    "softmax": (softmax, torch.float32, [(16384, 4096)]),
    "matmul": (matmul, torch.float32, [(4096, 4096), (4096, 4096)]),
    "matmul_bf16": (matmul, torch.bfloat16, [(4096, 4096), (4096, 4096)]),
    "conv2d": (conv2d, torch.float32, [(32, 128, 56, 56), (128, 128, 3, 3)]),
    "conv2d_bf16": (conv2d, torch.bfloat16, [(32, 128, 56, 56), (128, 128, 3, 3)]),
}


def seconds_a_run(work: Work, operands: list[torch.Tensor]) -> float:
    """As in plans.cpp: the median of 9 batches of 5 runs, after a warm-up."""
    warm = time.monotonic() + 0.1
    while time.monotonic() < warm:
        work(*operands)
        torch.cuda.synchronize()
    batches: list[float] = []
    for _ in range(9):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        work(*operands)
        start.record()
        for _ in range(5):
            work(*operands)
        stop.record()
        stop.synchronize()
        batches.append(start.elapsed_time(stop) / 1e3 / 5)
    return statistics.median(batches)


def measure(name: str) -> None:
    work, dtype, shapes = ROWS[name]
    operands = [(torch.rand(shape, device="cuda") * 2 - 1).to(dtype) for shape in shapes]
    exact = work(*(operand.double() for operand in operands))
    times = {}
    for mode, variant in (("eager", work), ("compiled", torch.compile(work, dynamic=False))):
        error = float((variant(*operands) - exact).norm() / exact.norm())
        if not error < (1e-5 if dtype == torch.float32 else 3e-3):
            sys.exit(f"wrong result: {name}, {mode}, is off by {error}")
        times[mode] = seconds_a_run(variant, operands)
        print(f"{name}.{mode}\t{times[mode]:.6g}")
    print(f"{name}\t{min(times.values()):.6g}")


def main() -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    for name in sys.argv[1:] or ROWS:
        measure(name)


if __name__ == "__main__":
    main()
