"""Runs the DLPack example on tensors in host memory, which needs neither PyTorch nor a GPU."""

import ctypes
import importlib
import struct
import unittest

axpy = importlib.import_module("axpy").axpy
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
CAPSULE_NAME, VERSIONED_NAME = b"dltensor", b"dltensor_versioned"
HOST, CUDA, FLOAT = 1, 2, 2
READ_ONLY, COPIED = 1, 2


class Vector:
    """A producer from before DLPack 1.0."""

    def __init__(self, values: list[float], bits: int = 32, stride: int = 1) -> None:
        self.values = (ctypes.c_float * len(values))(*values)
        self.axes = (ctypes.c_int64 * 2)(len(values) // stride, stride)
        self.device = HOST
        data, shape = ctypes.addressof(self.values), ctypes.addressof(self.axes)
        # A DLManagedTensor.
        fields = struct.pack("PiiiBBHPPQPP", data, HOST, 0, 1, FLOAT, bits, 1, shape, shape + 8, 0, 0, 0)
        self.record = ctypes.create_string_buffer(fields)

    def __dlpack__(self, *, stream: int | None = None) -> object:
        self.stream = stream
        return new_capsule(self.record, CAPSULE_NAME, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device, 0


class Versioned(Vector):
    def __init__(self, values: list[float], major: int = 1, flags: int = 0) -> None:
        super().__init__(values)
        self.record = ctypes.create_string_buffer(struct.pack("IIPPQ", major, 3, 0, 0, flags) + self.record.raw)

    def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None) -> object:
        if max_version is None:
            raise BufferError("the consumer named no version")
        return new_capsule(self.record, VERSIONED_NAME, None)


class HostTensors(unittest.TestCase):
    def test_updates_in_place(self) -> None:
        y = Vector([1, 1, 1])
        axpy(2, Vector([1, 2, 3]), y)
        self.assertEqual(list(y.values), [3, 5, 7])

    def test_follows_the_version_and_its_flags(self) -> None:
        y = Versioned([1, 1])
        axpy(2, Versioned([1, 2], flags=READ_ONLY), y)
        self.assertEqual(list(y.values), [3, 5])
        for y in Versioned([1], flags=READ_ONLY), Versioned([1], flags=COPIED), Versioned([1], major=2):
            with self.assertRaisesRegex(BufferError, "read-only|version 2.3"):
                axpy(2, Vector([1]), y)

    def test_names_a_stream_only_to_a_gpu(self) -> None:
        for device, given, named in (HOST, 7, None), (CUDA, 7, 7), (CUDA, 0, 1):
            x = Vector([1])
            x.device = device  # Only what it says: its record stays in host memory.
            axpy(2, x, Vector([1]), given)
            self.assertEqual(x.stream, named)

    def test_refuses_what_it_cannot_read(self) -> None:
        for x, text in [(Vector([1]), "size"), (Vector([1, 2], 16), "float32"), (Vector([1] * 4, 32, 2), "contig")]:
            with self.assertRaisesRegex(ValueError, text):
                axpy(2, x, Vector([1, 1]))


unittest.main()
