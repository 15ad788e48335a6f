"""Small conversions that every flattener needs."""

import hashlib
import math
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any


def signature(parts: Iterable[str]) -> str:
    """Sum up a file's entries, whatever their order and formatting."""
    return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()[:32]


def utc(moment: datetime | None) -> datetime | None:
    if moment is None or moment.tzinfo is UTC:
        return moment
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        return None


def text_or_none(text: str | None) -> str | None:
    return text if text and not text.isspace() else None


def count(value: Any) -> int | None:
    """Read a counter. Adapters write them as integers, floats or text, and -1 for "not counted"."""
    if value is None or isinstance(value, bool):
        return None
    try:
        number = value if isinstance(value, int) else float(value)
    except (TypeError, ValueError):
        return None
    return int(number) if 0 <= number < 2**63 else None


def seconds(value: float | str | None) -> float | None:
    """Read a duration. NaN and Infinity arrive as text, and dbt 2's empty sum as -0.0."""
    try:
        number = float(value) if value is not None else math.nan
    except ValueError:
        return None
    return number + 0.0 if math.isfinite(number) else None


def merged_tags(*given: list[Any] | str | None) -> list[str]:
    """Unite lists of tags. dbt fills the top-level copy, the config copy or both, and either may be a bare string."""
    return list(
        dict.fromkeys(str(tag) for tags in given if tags for tag in ([tags] if isinstance(tags, str) else tags))
    )
