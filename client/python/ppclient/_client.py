"""Connections and programs."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t
from typing import Any

from numpy.typing import ArrayLike

from ._array import Array, array_from, new_array
from ._call import Entry
from ._errors import DisconnectedError
from ._native import Connection, Device, Handle, c_text, check, create, device_number, lib
from ._types import type_text


class _Entries:
    """Entries by attribute, as in `program.step`, or by text, as in `client["reduce<max>"]`."""

    def __getitem__(self, name: str) -> Entry:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Entry:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]


class Program(Handle, _Entries):
    """Checked source text. Its kernels and graphs are its attributes."""

    _free = lib.pp_program_free

    def __getitem__(self, name: str) -> Entry:
        return Entry(self._connection, self, name)


class Client(_Entries):
    """A connection to the daemon. The standard operations are its attributes."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __getitem__(self, name: str) -> Entry:
        return Entry(self._connection, None, name)

    def compile(self, source: str, name: str = "<source>") -> Program:
        """Checks a program. `name` is the file name in diagnostics."""
        text = source.encode()
        pointer = create(
            lib.pp_program_new, self._connection.pointer, c_text(name), text, c_size_t(len(text))
        )
        return Program(self._connection, pointer)

    def array(self, data: ArrayLike, type: Any = None) -> Array:
        """A shared copy of the data. `type` is one of ppd's, such as "f32" or "vec<f32,3>", or a dtype."""
        return array_from(self._connection, data, None if type is None else type_text(type))

    def zeros(self, shape: int | Sequence[int], type: Any = "f64") -> Array:
        return new_array(
            self._connection, type_text(type), shape if isinstance(shape, Sequence) else (shape,)
        )

    def open(self, name: str) -> Array:
        """A published array."""
        self._connection.check_lasting()
        return Array(self._connection, create(lib.pp_array_open, self._connection.pointer, c_text(name)))

    def unpublish(self, name: str) -> None:
        check(lib.pp_array_unpublish(self._connection.pointer, c_text(name)))

    def gpus(self) -> int:
        """How many working GPUs the daemon has."""
        count = c_int()
        check(lib.pp_client_gpus(self._connection.pointer, byref(count)))
        return count.value

    def close(self) -> None:
        """Cancels the jobs and frees the arrays, as soon as no NumPy view of one is left."""
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _find_daemon() -> str:
    """The ppd that came with this package, else the one on PATH."""
    from importlib import metadata  # slow to load, and seldom needed

    for distribution in metadata.distributions(name="ppclient"):
        for file in distribution.files or ():
            if file.name == "ppd" and (path := shutil.which(str(file.locate()))):
                return path
    return "ppd"


def connect(socket: str | os.PathLike[str] | None = None, device: Device = "auto") -> Client:
    """Connects to the daemon. If none is named and none answers, starts one that ends with this client."""
    number = device_number(device)
    try:
        connection = Connection(create(lib.pp_connect, None if socket is None else os.fsencode(socket)))
    except DisconnectedError:
        if socket is not None or os.environ.get("PPD_SOCKET"):
            raise
        command = (c_char_p * 3)(os.fsencode(_find_daemon()), b"--no-gpu" if device == "cpu" else None)
        connection = Connection(create(lib.pp_connect_private, command))
        connection.private = True
    lib.pp_client_set_device(connection.pointer, number)
    return Client(connection)
