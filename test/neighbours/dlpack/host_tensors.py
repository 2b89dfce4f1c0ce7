"""Runs the DLPack example on tensors in host memory, which needs neither PyTorch nor a GPU."""

import ctypes
import importlib
import struct
import unittest

axpy = importlib.import_module("axpy").axpy
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
CAPSULE_NAME = b"dltensor"
HOST, FLOAT = 1, 2


class Vector:
    def __init__(self, values: list[float], bits: int = 32, stride: int = 1) -> None:
        self.values = (ctypes.c_float * len(values))(*values)
        self.axes = (ctypes.c_int64 * 2)(len(values) // stride, stride)
        data, shape = ctypes.addressof(self.values), ctypes.addressof(self.axes)
        # A DLManagedTensor.
        fields = struct.pack("PiiiBBHPPQPP", data, HOST, 0, 1, FLOAT, bits, 1, shape, shape + 8, 0, 0, 0)
        self.record = ctypes.create_string_buffer(fields)

    def __dlpack__(self, *, stream: int | None = None) -> object:
        return new_capsule(self.record, CAPSULE_NAME, None)


class HostTensors(unittest.TestCase):
    def test_updates_in_place(self) -> None:
        y = Vector([1, 1, 1])
        axpy(2, Vector([1, 2, 3]), y)
        self.assertEqual(list(y.values), [3, 5, 7])

    def test_refuses_what_it_cannot_read(self) -> None:
        for x, text in [(Vector([1]), "size"), (Vector([1, 2], 16), "float32"), (Vector([1] * 4, 32, 2), "contig")]:
            with self.assertRaisesRegex(ValueError, text):
                axpy(2, x, Vector([1, 1]))


unittest.main()
