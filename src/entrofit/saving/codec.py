"""Trees of frozen dataclasses to JSON values and back, building only classes from a given list."""

import math
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

_DTYPES = ("bool", "float32", "float64", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)))
_NOT_FINITE = ("nan", "inf", "-inf")
# Short arrays stay readable. Long ones take half the space and a fraction of the time as bytes.
_MOST_LISTED = 1_000


def class_name(cls: type) -> str:
    """Such as "design.Column": the package and the class, so that files outlive a move between modules."""
    return f"{cls.__module__.removeprefix('entrofit.').partition('.')[0]}.{cls.__name__}"


def encode(value: Any, classes: Mapping[str, type]) -> Any:
    """Strict JSON values: tuples become lists, and anything else that JSON lacks an object with a tag."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"@float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [encode(item, classes) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.name in _DTYPES:
        # The order in memory decides how a product rounds.
        order: Literal["C", "F"] = "F" if value.flags.fnc else "C"
        flat = value.ravel(order)
        head = {"@array": value.dtype.name, "shape": list(value.shape), "order": order}
        if flat.size > _MOST_LISTED:
            return {**head, "base64": b64encode(flat.astype(flat.dtype.newbyteorder("<")).data).decode()}
        items = flat.tolist()
        for position in np.flatnonzero(~np.isfinite(flat)):
            items[position] = repr(items[position])
        return {**head, "values": items}
    cls: type = type(value)
    if classes.get(name := class_name(cls)) is cls:
        parts = {field: encode(getattr(value, field), classes) for field in _field_types(cls)}
        return {"@class": name, **parts}
    raise ValueError(f"a value of type {type(value).__name__} has no saved form")


def decode(item: Any, classes: Mapping[str, type]) -> Any:
    """The inverse of `encode`. Raises ValueError or TypeError on whatever it could not have written."""
    match item:
        case list():
            return tuple(decode(part, classes) for part in item)
        case {"@float": text} if text in _NOT_FINITE:
            return float(text)
        case {"@array": dtype, "shape": list(shape), "order": "C" | "F" as order, "values": list(values)} if (
            dtype in _DTYPES and set(map(type, values)) <= {float, int, bool, str}
        ):
            return np.array(values, dtype).reshape(shape, order=order)
        case {"@array": dtype, "shape": list(shape), "order": "C" | "F" as order, "base64": str(text)} if (
            dtype in _DTYPES
        ):
            flat = np.frombuffer(b64decode(text, validate=True), np.dtype(dtype).newbyteorder("<"))
            return flat.astype(dtype).reshape(shape, order=order)
        case {"@class": str(name), **parts} if name in classes:
            return _built(classes[name], {str(field): decode(part, classes) for field, part in parts.items()})
        case dict():
            raise ValueError(f"an entry is of no known kind: {repr(item)[:60]}")
    return item


@cache
def _field_types(cls: type) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {field.name: hints[field.name] for field in fields(cls) if field.init}


def _built(cls: type, parts: dict[str, Any]) -> Any:
    for field, hint in _field_types(cls).items():
        if field in parts and not _conforms(parts[field], hint):
            raise ValueError(f"{class_name(cls)}.{field} holds the wrong kind of value")
    return cls(**parts)


def _conforms(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return any(_conforms(value, choice) for choice in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is tuple and arguments and isinstance(value, tuple):
        wanted = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        return len(wanted) == len(value) and all(map(_conforms, value, wanted))
    if origin in (float, int, bool):
        return isinstance(value, float | int)
    if origin in (str, tuple, NoneType, np.ndarray) or is_dataclass(origin):
        return isinstance(value, origin)
    return True
