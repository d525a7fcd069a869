"""Compare results with their types, key by key."""

from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints, is_typeddict


def mismatches(value, expected, path="results"):
    """Where a value departs from a type. A key that the type lacks counts too."""
    origin, arguments = get_origin(expected), get_args(expected)
    if expected is Any:
        return []
    if origin in (Union, UnionType):
        return min((mismatches(value, each, path) for each in arguments), key=len)
    if is_typeddict(expected) and isinstance(value, dict):
        hints = get_type_hints(expected)
        odd = (expected.__required_keys__ - set(value)) | (set(value) - set(hints))
        parts = [(value[key], hints[key], f"{path}.{key}") for key in value if key in hints]
        return [f"{path}.{key} is missing or unknown" for key in odd] + _of_all(parts)
    if origin is dict and isinstance(value, dict):
        keys = [(key, arguments[0], f"a key of {path}") for key in value]
        return _of_all(keys + [(value[key], arguments[1], f"{path}.{key}") for key in value])
    if origin is list and isinstance(value, list):
        return _of_all((item, arguments[0], f"{path}[]") for item in value)
    allowed = {float: (float, int), None: (NoneType,)}.get(expected, (expected,))
    return [] if type(value) in allowed else [f"{path} is {value!r:.40}, not {expected}"] * 9


def _of_all(parts):
    return [found for part in parts for found in mismatches(*part)]
