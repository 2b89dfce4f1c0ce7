#!/usr/bin/env python3
"""The peers of tiles.cpp: cuBLAS's plain product, which PyTorch calls, and PyTorch's flash attention."""

import torch
from plans_torch import seconds_a_run
from torch.nn.attention import SDPBackend, sdpa_kernel


def random(*shape: int) -> torch.Tensor:
    return (torch.rand(shape, device="cuda") * 2 - 1).bfloat16()


def main() -> None:
    for size in (4096, 8192):
        print(f"matmul_{size}\t{seconds_a_run(torch.mm, [random(size, size), random(size, size)]):.6g}")
    operands = [random(4, 16, 4096, 128) for _ in range(3)]
    for name, backend in (("attention", SDPBackend.FLASH_ATTENTION), ("attention_cudnn", SDPBackend.CUDNN_ATTENTION)):
        with sdpa_kernel(backend):
            print(f"{name}\t{seconds_a_run(torch.nn.functional.scaled_dot_product_attention, operands):.6g}")


if __name__ == "__main__":
    main()
