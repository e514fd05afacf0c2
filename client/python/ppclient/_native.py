"""libppclient through ctypes, which frees the GIL during each call.

No function declares its arguments, as converting them would take most of a small job's time. So each handle
is a c_void_p, and each integer wider than an int a c_int64 or a c_size_t.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal

from ._errors import CLASSES, DISCONNECTED, DisconnectedError, Error

_NAME = "libppclient.so.0"
_bundled = Path(__file__).with_name(_NAME)
lib = ctypes.CDLL(str(_bundled) if _bundled.exists() else _NAME)
lib.pp_error.restype = lib.pp_array_type.restype = c_char_p
lib.pp_array_shape.restype = POINTER(c_int64)

Device = Literal["auto", "cpu", "gpu"]
READ, WRITE, READ_WRITE = 1, 2, 3
SAME_SHAPE, ONE_FEWER, FIRST_N = range(3)


class Role(IntEnum):
    VALUE = 0
    INPUT = 1
    UPDATED = 2
    FILLED = 3
    RESULT = 4
    RESULT_ARRAY = 5


class NativeParameter(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("type", c_char_p), ("role", c_int), ("rank", c_int), ("optional", c_int))


def device_number(device: Device) -> int:
    devices = ("auto", "cpu", "gpu")
    if device not in devices:
        raise ValueError(f"the device is one of {devices}, not {device!r}")
    return devices.index(device)


def c_text(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} has a NUL character")
    return text.encode()


def c_lengths(lengths: list[int]) -> ctypes.Array[c_int64]:
    return (c_int64 * len(lengths))(*(min(max(length, -(2**63)), 2**63 - 1) for length in lengths))


def check(code: int) -> None:
    if code < 0:
        raise CLASSES.get(code, Error)(lib.pp_error().decode(errors="replace"), code)


def create(function: Callable[..., int], *arguments: Any) -> c_void_p:
    """Calls a function whose last parameter receives a pointer."""
    pointer = c_void_p()
    check(function(*arguments, byref(pointer)))
    return pointer


class Connection:
    """A pp_client. Disconnecting frees its handles and memory, so it waits until no one borrows them."""

    def __init__(self, pointer: c_void_p) -> None:
        self._pointer = [pointer]
        self.closed = False
        self.private = False  # the daemon ends with this connection
        self.borrowers: set[int] = set()

    @property
    def pointer(self) -> c_void_p:
        self.check_open()
        return self._pointer[0]

    def check_lasting(self) -> None:
        if self.private:
            raise DisconnectedError("named arrays need a lasting daemon: start ppd", DISCONNECTED)

    def check_open(self) -> None:
        if self.closed:
            raise DisconnectedError("the connection is closed", DISCONNECTED)

    def borrow(self, borrower: object) -> None:
        self.borrowers.add(id(borrower))

    def give_back(self, borrower: object) -> None:
        self.borrowers.discard(id(borrower))
        if self.closed:
            self.close()

    def close(self, disconnect: Callable[[c_void_p], None] = lib.pp_disconnect) -> None:
        self.closed = True
        if self._pointer and not self.borrowers:
            disconnect(self._pointer.pop())

    __del__ = close


class Handle:
    """An object of a connection, which is freed when it is collected."""

    _free: Callable[[c_void_p], None]

    def __init__(self, connection: Connection, pointer: c_void_p) -> None:
        self._connection, self._native = connection, pointer

    @property
    def _pointer(self) -> c_void_p:
        if self._connection.closed:
            self._connection.check_open()
        return self._native

    def __del__(self) -> None:
        if not self._connection.closed:
            self._free(self._native)

    def __reduce__(self) -> Any:
        raise TypeError(f"a ppclient {type(self).__name__} belongs to one connection: share arrays by name")
