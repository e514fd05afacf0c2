"""Arrays in the daemon's shared memory."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from ctypes import c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import READ, READ_WRITE, WRITE, Connection, Handle, c_lengths, c_text, check, create, lib
from ._types import as_elements, dtype_of


class _Mapping:
    """What a NumPy view is based on. It has a handle of its own, as a handle is mapped once at a time."""

    def __init__(self, array: Array, access: int) -> None:
        self._connection = array._connection
        self._pointer = c_void_p()
        self._pointer = create(lib.pp_array_slice, array._pointer, c_int64(0), c_int64(len(array)))
        self._connection.borrow(self)
        address = create(lib.pp_array_map, self._pointer, access).value
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (array.nbytes,),
            "data": (address or ctypes.addressof(self._pointer), access == READ),  # NumPy takes no NULL
        }

    def __del__(self, free: Any = lib.pp_array_free) -> None:
        free(self._pointer)
        self._connection.give_back(self)


class Array(Handle):
    """Memory that this process shares with the daemon, and that stays on a GPU between jobs.

    `type` is the element's, as ppd writes it. `dtype` and `shape` are those of a NumPy view, in which the
    lanes of a vector are a last dimension.
    """

    _free = lib.pp_array_free

    def __init__(self, connection: Connection, pointer: c_void_p) -> None:
        super().__init__(connection, pointer)
        self.type: str = lib.pp_array_type(pointer).decode()
        self._lengths: tuple[int, ...] = tuple(lib.pp_array_shape(pointer)[: lib.pp_array_rank(pointer)])
        element = dtype_of(self.type)
        self.dtype = element.base
        self.shape = self._lengths + element.shape
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize

    def _view(self, access: int) -> NDArray[Any]:
        return np.ndarray(self.shape, self.dtype, np.asarray(_Mapping(self, access)))

    def view(self, write: bool = False) -> NDArray[Any]:
        """The elements, with no copy, once earlier jobs are done with them.

        Until the view and all that is made from it are collected, jobs that conflict with it are refused.
        """
        return self._view(READ_WRITE if write else READ)

    def numpy(self) -> NDArray[Any]:
        """A copy of the elements."""
        return self.view().copy()

    def publish(self, name: str, mode: int = 0o600) -> None:
        """Gives the array a name that other processes can open, and that outlives this one."""
        self._connection.check_lasting()
        check(lib.pp_array_publish(self._pointer, c_text(name), mode))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Array:
        """Some rows, which share this array's memory."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError("an Array takes only [lo:hi]; index its view() instead")
        lo, hi, _ = rows.indices(len(self))
        part = create(lib.pp_array_slice, self._pointer, c_int64(lo), c_int64(max(lo, hi)))
        return Array(self._connection, part)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.view().astype(dtype or self.dtype, copy=bool(copy))

    def __dlpack__(self, **options: Any) -> Any:
        return self.view(write=True).__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0  # the CPU

    def __repr__(self) -> str:
        return f"<ppclient.Array {self.type}{list(self._lengths)}>"


def new_array(connection: Connection, text: str, lengths: Sequence[int]) -> Array:
    shape = c_lengths(list(lengths))
    return Array(
        connection, create(lib.pp_array_new_shaped, connection.pointer, c_text(text), len(shape), shape)
    )


def array_from(connection: Connection, data: ArrayLike, text: str | None) -> Array:
    elements, text = as_elements(data, text)
    array = new_array(connection, text, elements.shape[: elements.ndim - dtype_of(text).ndim] or (1,))
    view = array._view(WRITE)
    view[...] = elements.view(view.dtype) if view.dtype.str == "|V2" and not view.dtype.names else elements
    return array
