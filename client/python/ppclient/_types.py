"""Between ppd's element types, which are text, and NumPy's dtypes."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

import numpy as np

DType = np.dtype[Any]

# NumPy has no bf16. Two opaque bytes are what it makes of the bfloat16 of ml_dtypes.
_CODES = {
    "bool": "b1", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "u8": "u1", "u16": "u2", "u32": "u4",
    "u64": "u8", "f16": "f2", "bf16": "V2", "f32": "f4", "f64": "f8", "c64": "c8", "c128": "c16",
}  # fmt: skip
_NAMES = {code: name for name, code in _CODES.items()}


def _parse(tokens: list[str]) -> DType:
    """Takes a type off the end of the reversed tokens, which hold neither commas nor colons."""
    token = tokens.pop()
    lanes = []
    if token == "{":
        fields = []
        while (name := tokens.pop()) != "}":
            fields.append((name, _parse(tokens)))
        base = np.dtype(fields, align=True)
    elif token == "vec":
        base = np.dtype(_CODES[tokens.pop()])
        lanes.append(int(tokens.pop()))
    else:
        base = np.dtype(_CODES[token])
    lengths = []
    while tokens and tokens[-1].isdigit():
        lengths.append(int(tokens.pop()))
    return np.dtype((base, (*lengths, *lanes))) if lengths or lanes else base


@cache
def dtype_of(text: str) -> DType:
    """A vector is a dtype with a shape, which becomes an array's last dimension."""
    return _parse(re.findall(r"\w+|[{}]", text)[::-1])


def text_of(dtype: DType) -> str:
    if dtype.shape:
        return text_of(dtype.base) + "".join(f"[{length}]" for length in dtype.shape)
    if dtype.names:
        return "{" + ",".join(f"{name}:{text_of(dtype[name])}" for name in dtype.names) + "}"
    if dtype.str[1:] not in _NAMES:
        raise TypeError(f"ppd has no type for NumPy's {dtype}")
    return _NAMES[dtype.str[1:]]


def type_text(spelling: Any) -> str:
    """A text is ppd's, as in "f32" or "vec<f32,3>", and anything else NumPy's. "i8" is thus one byte."""
    if isinstance(spelling, str) and re.match(r"[{]|vec<|(" + "|".join(_CODES) + r")\b", spelling):
        return spelling
    dtype = np.dtype(spelling)
    if len(dtype.shape) == 1 and not dtype.base.names:
        return f"vec<{text_of(dtype.base)},{dtype.shape[0]}>"
    return text_of(dtype)


def as_elements(data: Any, text: str | None) -> tuple[np.ndarray[Any, Any], str]:
    """The data as an array, and its type: `text` if that is given. Only floats from Python may round."""
    if text is None:
        array = np.asarray(data)
        return array, text_of(array.dtype)
    dtype = dtype_of(text)
    base = dtype.base
    if base.names and not isinstance(data, np.ndarray | np.void):
        return np.array(data, base), text
    array = np.asarray(data)
    if array.shape[array.ndim - dtype.ndim :] != dtype.shape:
        raise ValueError(f"{text} needs a last dimension of {dtype.shape}, but the shape is {array.shape}")
    if array.dtype.names != base.names:
        raise TypeError(f"{array.dtype} does not have the fields of {text}")
    rounds = (
        base.kind in "fc" and isinstance(data, list | tuple) and np.can_cast(array.dtype, base, "same_kind")
    )
    if rounds or array.dtype.str[1:] == base.str[1:] == "V2" or np.can_cast(array.dtype, base, "equiv"):
        return array, text
    converted = array.astype(base)
    same = (converted == array) & (converted.astype(array.dtype) == array)
    if not np.all(same | (converted != converted)):
        raise ValueError(f"the {array.dtype} values do not convert to {text} without loss")
    return converted, text
