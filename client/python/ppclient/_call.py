"""Entries, their arguments, and jobs."""

from __future__ import annotations

import math
import time
from collections import namedtuple
from collections.abc import Callable, Generator, Iterable, Mapping
from ctypes import (
    POINTER,
    byref,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
    create_string_buffer,
)
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ._array import Array, array_from, new_array
from ._errors import PENDING
from ._native import (
    FIRST_N,
    ONE_FEWER,
    SAME_SHAPE,
    Connection,
    Device,
    Handle,
    NativeParameter,
    Role,
    c_lengths,
    c_text,
    check,
    create,
    device_number,
    lib,
)
from ._types import as_elements, dtype_of, type_text

_SLICE_MS = 50  # of a wait; Python sees Ctrl-C between two


class _Parameter(NamedTuple):
    name: str
    type: str | None
    role: Role
    rank: int


class _Plan(NamedTuple):
    """What a job does when it has finished."""

    results: list[tuple[str, Callable[[Job], Any]]]
    updates: list[tuple[Array, Any]]  # the caller's NumPy arrays, and their copies that the job wrote
    counted: list[str]  # results of which the first `n` elements are filled


@cache
def _results_class(names: tuple[str, ...]) -> Any:
    return namedtuple("Results", names, rename=True)


def _scalar_reader(name: bytes, text: str) -> Callable[[Job], Any]:
    dtype = dtype_of(text)
    size = c_size_t(dtype.itemsize)
    buffer_type = type(create_string_buffer(dtype.itemsize))

    def read(job: Job) -> Any:
        buffer = buffer_type()
        check(lib.pp_job_result(job._native, name, buffer, size))
        return np.frombuffer(buffer.raw, dtype)[0]

    return read


def _array_reader(name: bytes, made: Array | None, shared: bool) -> Callable[[Job], Any]:
    def read(job: Job) -> Any:
        array = (
            Array(job._connection, create(lib.pp_job_result_array, job._native, name))
            if made is None
            else made
        )
        return array if shared else array.numpy()

    return read


class Job(Handle):
    """A launch that may not have finished. `await job` gives its result too."""

    _free = lib.pp_job_free
    _plan: _Plan
    _outcome: tuple[Any] | None = None

    def done(self) -> bool:
        return bool(lib.pp_job_wait(self._pointer, 0) != PENDING)

    def cancel(self) -> None:
        """Asks the job to stop, and does not wait."""
        check(lib.pp_job_cancel(self._pointer))

    def _wait(self, timeout: float | None) -> None:
        end = math.inf if timeout is None else time.monotonic() + timeout
        wait_ms = _SLICE_MS if timeout is None else 0
        self._connection.borrow(self)
        try:
            while (code := lib.pp_job_wait(self._pointer, wait_ms)) == PENDING:
                left = end - time.monotonic()
                if left <= 0:
                    raise TimeoutError("the job has not finished")
                wait_ms = math.ceil(min(left * 1000, _SLICE_MS))
            check(code)
        except KeyboardInterrupt:
            self.cancel()
            raise
        finally:
            self._connection.give_back(self)

    def _collect(self) -> Any:
        results, updates, counted = self._plan
        self._connection.check_open()
        for array, original in updates:
            original[...] = array.view()
        if len(results) < 2:
            return results[0][1](self) if results else None
        values = {name: read(self) for name, read in results}
        for name in counted:
            values[name] = values[name][: values["n"]]
        return _results_class(tuple(values))(*values.values())

    def result(self, timeout: float | None = None) -> Any:
        """Waits, and gives None, the one result, or a named tuple of them. Ctrl-C cancels the job."""
        if self._outcome is None:
            self._wait(timeout)
            self._outcome = (self._collect(),)
        return self._outcome[0]

    @property
    def printed(self) -> str:
        """What the job's kernels printed, once it has finished."""
        text = c_char_p()
        check(lib.pp_job_printed(self._pointer, byref(text)))
        return (text.value or b"").decode(errors="replace")

    async def _finish(self) -> Any:
        import asyncio  # slow to load, and loaded already by whoever awaits

        loop, finished, descriptor = asyncio.get_running_loop(), asyncio.Event(), c_int()
        check(lib.pp_job_descriptor(self._pointer, byref(descriptor)))
        loop.add_reader(descriptor.value, finished.set)
        try:
            await finished.wait()
        except asyncio.CancelledError:
            self.cancel()
            raise
        finally:
            loop.remove_reader(descriptor.value)
        return self.result()

    def __await__(self) -> Generator[Any, None, Any]:
        return self._finish().__await__()


def _binding_order(item: tuple[str, Any]) -> int:
    """Arguments that carry a type go first, so that lists and numbers can take theirs."""
    return 0 if hasattr(item[1], "dtype") else 1 if isinstance(item[1], list | tuple) else 2


class Call(Handle):
    """An entry with its arguments, to launch any number of times. One thread uses it at a time."""

    _free = lib.pp_call_free

    def __init__(self, connection: Connection, pointer: c_void_p, operation: str | None) -> None:
        super().__init__(connection, pointer)
        self._operation = operation  # None unless it is a standard one
        self._arrays: dict[str, Array] = {}
        self._originals: dict[str, Any] = {}  # of the arrays that are copies
        self._kinds: dict[str, object] = {}  # of the arguments, as far as they decide types
        self._described: dict[str, _Parameter] | None = None
        self._plan: _Plan | None = None

    def _describe(self) -> dict[str, _Parameter]:
        if self._described is None:
            native, count = POINTER(NativeParameter)(), c_int()
            check(lib.pp_call_describe(self._pointer, byref(native), byref(count)))
            parameters = (
                _Parameter(p.name.decode(), p.type and p.type.decode(), Role(p.role), p.rank)
                for p in native[: count.value]
            )
            self._described = {parameter.name: parameter for parameter in parameters}
        return self._described

    def _note_kind(self, name: str, kind: object) -> None:
        if self._kinds.get(name) != kind:
            self._kinds[name], self._described, self._plan = kind, None, None

    def _set_array(self, parameter: _Parameter, value: Any) -> None:
        name, text = parameter.name, parameter.type
        self._originals.pop(name, None)
        if not isinstance(value, Array):
            if parameter.role != Role.INPUT and not (isinstance(value, np.ndarray) and value.flags.writeable):
                raise TypeError(f"{name} is written, so it must be an Array or a writable NumPy array")
            self._originals[name] = value
            if hasattr(value, "dtype") and text and dtype_of(text).kind != "V":
                text = None  # it keeps its scalars; only vectors and structs are for the parameter to say
            value = array_from(self._connection, value, text)
        self._pass_array(name, value)
        self._arrays[name], self._plan = value, None

    def _pass_array(self, name: str, array: Array) -> None:
        check(lib.pp_call_set_array(self._pointer, c_text(name), array._pointer))
        self._note_kind(name, array.type)

    def _set_value(self, parameter: _Parameter, value: Any) -> None:
        name = c_text(parameter.name)
        if type(value) is float:
            check(lib.pp_call_set_float(self._pointer, name, c_double(value)))
        elif type(value) is int and -(2**63) <= value < 2**63:
            check(lib.pp_call_set_int(self._pointer, name, c_int64(value)))
        else:
            number = isinstance(value, np.number | int)
            elements, text = as_elements(value, None if number else parameter.type)
            if elements.shape != dtype_of(text).shape:
                text = type_text((elements.dtype, elements.shape))
            data = elements.astype(dtype_of(text).base).tobytes()
            check(lib.pp_call_set_value(self._pointer, name, c_text(text), data))
            self._note_kind(parameter.name, text)
            return
        self._note_kind(parameter.name, type(value))

    def _set(self, arguments: Iterable[tuple[str, Any]]) -> None:
        known = self._describe()
        for name, value in sorted(arguments, key=_binding_order):
            if name not in known:
                raise TypeError(f"no parameter is called {name!r}; there are {', '.join(known)}")
            parameter = (self._describe() if isinstance(value, list | tuple | complex) else known)[name]
            if parameter.role >= Role.RESULT:
                raise TypeError(f"{name} is a result, and takes no argument")
            (self._set_array if parameter.rank else self._set_value)(parameter, value)

    def _make_output(self, parameter: _Parameter) -> tuple[Array, int] | None:
        source, likeness = c_char_p(), c_int()
        names = (c_text(self._operation or ""), c_text(parameter.name))
        if lib.pp_output_like(*names, byref(source), byref(likeness)) < 0:
            return None
        like = self._arrays.get((source.value or b"").decode())
        if like is None:
            return None
        flat = (max(math.prod(like._lengths) - (likeness.value == ONE_FEWER), 0),)
        lengths = like._lengths if likeness.value == SAME_SHAPE else flat
        return new_array(self._connection, parameter.type or like.type, lengths), likeness.value

    def _make_plan(self) -> _Plan:
        plan = _Plan([], [], [])
        shared = len(self._arrays) > len(self._originals)
        reusable = True
        for parameter in self._describe().values():
            name, role = parameter.name, parameter.role
            if role == Role.RESULT:
                plan.results.append((name, _scalar_reader(c_text(name), parameter.type or "bool")))
            elif role == Role.RESULT_ARRAY:
                plan.results.append((name, _array_reader(c_text(name), None, shared)))
            elif role > Role.INPUT and name in self._originals:
                plan.updates.append((self._arrays[name], self._originals[name]))
            elif role > Role.INPUT and name not in self._arrays and (output := self._make_output(parameter)):
                self._pass_array(name, output[0])
                plan.results.append((name, _array_reader(c_text(name), output[0], shared)))
                plan.counted.extend([name] * (output[1] == FIRST_N))
                reusable = False  # each job has outputs of its own
        self._plan = plan if reusable else None
        return plan

    def submit(self, /, **changes: Any) -> Job:
        """Replaces some arguments and starts a job, without waiting for it or for earlier ones."""
        if changes:
            self._set(changes.items())
        plan = self._plan or self._make_plan()
        pointer = c_void_p()
        check(lib.pp_call_launch(self._pointer, byref(pointer)))
        job = Job(self._connection, pointer)
        job._plan = plan
        return job

    def __call__(self, /, **changes: Any) -> Any:
        """Runs a job, prints what its kernels printed, and gives the result."""
        job = self.submit(**changes)
        try:
            return job.result()
        finally:
            if self._operation is None and job.done() and (text := job.printed):
                print(text, end="")


@dataclass(frozen=True)
class Entry:
    """A kernel, a graph or a standard operation. Calling it runs a job and gives the result."""

    connection: Connection
    program: Handle | None
    name: str
    device: Device | None = None
    axes: tuple[range, ...] = ()
    priority: int = 0
    deadline: float = 0
    types: Mapping[str, Any] = field(default_factory=dict)

    def on(self, device: Device) -> Entry:
        return replace(self, device=device)

    def scheduled(self, priority: int = 0, deadline: float = 0) -> Entry:
        """Among one user's jobs the higher priority goes first. A deadline is in seconds; 0 is none."""
        if abs(priority) >= 2**31 or not 0 <= deadline < 2**31 // 1000:
            raise ValueError("a priority has 32 bits, and a deadline is up to 24 days")
        return replace(self, priority=priority, deadline=deadline)

    def over(self, *axes: int | range) -> Entry:
        """Gives a kernel's range: a length or a range for each index."""
        ranges = tuple(axis if isinstance(axis, range) else range(axis) for axis in axes)
        if any(axis.step != 1 for axis in ranges):
            raise ValueError("a kernel's range has a step of 1")
        return replace(self, axes=ranges)

    def typed(self, /, **types: Any) -> Entry:
        """Chooses the types of generic results, as in `sum.typed(result="f64")`."""
        return replace(self, types={**self.types, **types})

    def prepare(self, /, *arguments: Any, **keywords: Any) -> Call:
        """Binds the arguments. NumPy arrays are copied now, so later changes to them are not seen."""
        program = self.program and self.program._pointer
        pointer = create(lib.pp_call_new, self.connection.pointer, program, c_text(self.name))
        call = Call(self.connection, pointer, None if self.program else self.name)
        if self.device:
            lib.pp_call_set_device(pointer, device_number(self.device))
        lib.pp_call_set_priority(pointer, self.priority)
        lib.pp_call_set_deadline(pointer, math.ceil(self.deadline * 1000))
        if self.axes:
            lo, hi = (
                c_lengths([axis.start for axis in self.axes]),
                c_lengths([axis.stop for axis in self.axes]),
            )
            check(lib.pp_call_set_range(pointer, len(self.axes), lo, hi))
        for name, spelling in self.types.items():
            check(lib.pp_call_set_type(pointer, c_text(name), c_text(type_text(spelling))))

        names = [name for name, parameter in call._describe().items() if parameter.role < Role.RESULT]
        if len(arguments) > len(names) or keywords.keys() & names[: len(arguments)]:
            raise TypeError(f"{self.name} takes {', '.join(names) or 'no arguments'}, each at most once")
        call._set([*zip(names, arguments, strict=False), *keywords.items()])
        return call

    def submit(self, /, *arguments: Any, **keywords: Any) -> Job:
        return self.prepare(*arguments, **keywords).submit()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.prepare(*arguments, **keywords)()
