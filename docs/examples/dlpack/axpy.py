"""Calls libaxpy.so on DLPack tensors. Run as a program, it checks that on PyTorch's."""

import ctypes
import importlib
from typing import Protocol

_library = ctypes.CDLL("libaxpy.so")
_library.axpy.argtypes = [ctypes.c_float, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p]
_library.axpy.restype = ctypes.c_char_p
_library.axpy_transfers.restype = ctypes.c_uint64
_unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Tensor(Protocol):
    def __dlpack__(self, *, stream: int | None = None) -> object: ...


def axpy(a: float, x: Tensor, y: Tensor, stream: int = 0) -> None:
    """y += a * x. For tensors on a GPU it is only enqueued, on the CUDA stream with that handle."""
    # The capsules are borrowed, not consumed, so they release the tensors when they go.
    capsules = [tensor.__dlpack__(stream=stream) if stream else tensor.__dlpack__() for tensor in (x, y)]
    if message := _library.axpy(a, *(_unwrap(capsule, b"dltensor") for capsule in capsules), stream):
        raise ValueError(message.decode())


def main() -> None:
    torch = importlib.import_module("torch")
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            x = torch.arange(1 << 20, dtype=torch.float32, device="cuda").reshape(1024, 1024)
            y = torch.ones_like(x)
            axpy(2.0, x[1:], y[:-1], stream.cuda_stream)
            if not torch.equal(y, torch.cat([1 + 2 * x[1:], torch.ones_like(x[:1])])):
                raise SystemExit("the result differs from PyTorch's")
    y = torch.zeros_like(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        axpy(1.0, x, y, torch.cuda.current_stream().cuda_stream)
        y *= 2
    graph.replay()
    graph.replay()
    if not torch.equal(y, 6 * x):
        raise SystemExit("the graph's result differs from PyTorch's")
    if transfers := _library.axpy_transfers():
        raise SystemExit(f"{transfers} transfers were made")
    print("the results match PyTorch's, with no transfer")


if __name__ == "__main__":
    main()
