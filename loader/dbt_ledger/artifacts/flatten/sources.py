"""Flatten sources.json, and dbt 2's freshness.json, into rows of `_ledger.freshness_results`."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

import msgspec
from msgspec import Raw, Struct

from dbt_ledger.artifacts.flatten.entry_fields import FreshnessRule
from dbt_ledger.artifacts.flatten.values import seconds, utc
from dbt_ledger.artifacts.reading.artifact import Artifact
from dbt_ledger.artifacts.reading.json_text import decode, encode, naming_faults
from dbt_ledger.artifacts.rows import Row
from dbt_ledger.artifacts.secrets.masking import Masker

KNOWN_SECTIONS = ("results", "args", "elapsed_time")


class _Check(Struct):
    unique_id: str
    status: str | None = None
    max_loaded_at: datetime | None = None
    snapshotted_at: datetime | None = None
    max_loaded_at_time_ago_in_s: float | str | None = None
    criteria: FreshnessRule | None = None
    execution_time: float | str | None = None
    error: str | None = None


def freshness_rows(artifact: Artifact, masker_for: Callable[[str, Callable[[], str]], Masker]) -> dict[str, Row]:
    """`masker_for` is given a source's id and the text of its result."""
    rows = {}
    for position, text in enumerate(artifact.required_section("results", list[Raw])):
        with naming_faults(f"results[{position}]"):
            given = msgspec.convert(decode(text), dict)
            masker = masker_for(str(given.get("unique_id")), partial(str, given.get("error"))).for_messages
            given = masker.definition(given) if masker.may_change(encode(given)) else given
            check = msgspec.convert(given, _Check)
        warn_after, error_after = (check.criteria or FreshnessRule()).seconds
        # For an empty table dbt writes the year 1, and an age to match.
        is_empty = check.max_loaded_at is not None and check.max_loaded_at.year == 1
        extra = {key: value for key, value in given.items() if key not in _Check.__struct_fields__ and value}
        rows[check.unique_id] = {
            "status": check.status.lower() if check.status else None,
            "max_loaded_at": None if is_empty else utc(check.max_loaded_at),
            "snapshotted_at": utc(check.snapshotted_at),
            "age_seconds": None if is_empty else seconds(check.max_loaded_at_time_ago_in_s),
            "warn_after_seconds": warn_after,
            "error_after_seconds": error_after,
            "execution_time": seconds(check.execution_time),
            "message": check.error,
            "criteria": encode(given.get("criteria")),
            "extra": encode(extra or None),
        }
    return rows
