"""Write JSON."""

from typing import Any

import orjson

_OPTIONS = orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z


def to_json(value: Any, *, indent: bool = False) -> bytes:
    """Encode a value as UTF-8 JSON. A time with no zone is in UTC."""
    options = _OPTIONS | (orjson.OPT_INDENT_2 if indent else 0)
    try:
        return orjson.dumps(value, option=options)
    except orjson.JSONEncodeError:
        return orjson.dumps(_encodable(value), option=options)


def _encodable(value: Any) -> Any:
    """Respell what orjson refuses: integers beyond 64 bits, named tuples, and bytes of a name that are not UTF-8."""
    if hasattr(value, "__dataclass_fields__"):
        value = vars(value)
    if isinstance(value, dict):
        return {_encodable(key): _encodable(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(inner) for inner in value]
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return orjson.Fragment(str(value)) if type(value) is int else value
