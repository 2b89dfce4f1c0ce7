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
_has_name = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))

_MAX_VERSION = (1, 0)
_CUDA = 2
_LEGACY_STREAM = 1  # The protocol does not allow 0 for CUDA's null stream.
_READ_ONLY, _COPIED = 1, 2


class _Header(ctypes.Structure):
    """What comes before the DLTensor in a DLManagedTensorVersioned."""

    _fields_ = [
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
    ]


class Tensor(Protocol):
    def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None) -> object: ...

    def __dlpack_device__(self) -> tuple[int, int]: ...


def _export(tensor: Tensor, stream: int) -> object:
    """The tensor's capsule. Its producer makes `stream` wait for the work that fills the tensor."""
    consumer = stream if tensor.__dlpack_device__()[0] == _CUDA else None
    try:
        return tensor.__dlpack__(stream=consumer, max_version=_MAX_VERSION)
    except TypeError:  # A producer from before DLPack 1.0.
        return tensor.__dlpack__(stream=consumer)


def _tensor_address(capsule: object, is_written: bool) -> int:
    if not _has_name(capsule, b"dltensor_versioned"):
        return int(_unwrap(capsule, b"dltensor"))
    header = _Header.from_address(_unwrap(capsule, b"dltensor_versioned"))
    if header.major != _MAX_VERSION[0]:
        raise BufferError(f"a tensor has DLPack version {header.major}.{header.minor}")
    if is_written and header.flags & (_READ_ONLY | _COPIED):
        raise BufferError("the result's tensor is read-only, or was exported as a copy")
    return ctypes.addressof(header) + ctypes.sizeof(header)


def axpy(a: float, x: Tensor, y: Tensor, stream: int = 0) -> None:
    """y += a * x. For tensors on a GPU it is only enqueued, on the CUDA stream with that handle."""
    stream = stream or _LEGACY_STREAM
    # The capsules are borrowed, not consumed, so they release the tensors when they go.
    source, result = _export(x, stream), _export(y, stream)
    if message := _library.axpy(a, _tensor_address(source, False), _tensor_address(result, True), stream):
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
    with torch.cuda.stream(stream):  # The producer's stream is slow, and is not the consumer's.
        y = torch.zeros_like(x)
        torch.cuda._sleep(100_000_000)
        y += 1
        axpy(1.0, x, y)
    if not torch.equal(y, x + 1):
        raise SystemExit("the kernel did not wait for the tensor's producer")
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
