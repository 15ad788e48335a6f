"""Flatten run_results.json into rows of `_ledger.results`."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct

from dbt_ledger.artifacts.flatten.values import count, seconds, utc
from dbt_ledger.artifacts.reading.artifact import Artifact
from dbt_ledger.artifacts.reading.json_text import decode, encode, naming_faults
from dbt_ledger.artifacts.secrets.masking import Masker

KNOWN_SECTIONS = ("results", "args", "elapsed_time")
_NULL = Raw(b"null")
_NO_SPAN = (None, None)


class _Timing(Struct):
    name: str
    started_at: datetime | None = None
    completed_at: datetime | None = None


class Result(Struct):
    unique_id: str
    status: str | None = None
    timing: list[_Timing] | None = None
    thread_id: str | None = None
    execution_time: float | str | None = None
    message: str | float | None = None
    failures: Any = None
    relation_name: str | None = None
    compiled: Any = None
    compiled_code: Raw = _NULL
    adapter_response: Raw = _NULL
    batch_results: Raw = _NULL


class _FullyKnownResult(Result, forbid_unknown_fields=True):
    pass


class _Response(NamedTuple):
    rows_affected: int | None
    bytes_processed: int | None
    bytes_billed: int | None
    slot_ms: int | None
    query_id: str | None
    adapter_response: str | None


class _Times(NamedTuple):
    compile_started_at: datetime | None
    compile_completed_at: datetime | None
    execute_started_at: datetime | None
    execute_completed_at: datetime | None
    other_timings: str | None


RESULT_FIELDS = (
    *("status", "thread_id", "execution_time", "message", "failures", "relation_name", "batch_results", "extra"),
    *_Response._fields,
    *_Times._fields,
)


def read_results(artifact: Artifact) -> tuple[list[Result], dict[str, dict[str, Any]]]:
    """Decode each node's result, and by id the fields that have no column."""
    by_id: dict[str, Result] = {}
    extras = {}
    decode_fully_known = msgspec.json.Decoder(_FullyKnownResult).decode
    for position, text in enumerate(artifact.required_section("results", list[Raw])):
        try:
            result: Result = decode_fully_known(text)
        except msgspec.ValidationError:
            with naming_faults(f"results[{position}]"):
                result = msgspec.json.decode(text, type=Result)
                unknown = ((key, value) for key, value in decode(text).items() if key not in Result.__struct_fields__)
                extras[result.unique_id] = {key: value for key, value in unknown if value is not None}
        # dbt can list a node twice, and a skip must not hide what happened to it.
        if result.status != "skipped" or result.unique_id not in by_id:
            by_id[result.unique_id] = result
    return list(by_id.values()), extras


def compiled_code_of(result: Result) -> Raw | None:
    return None if result.compiled_code == _NULL else result.compiled_code


def text_of(result: Result) -> str:
    """Return all of a result's text that could repeat a secret."""
    code = None if result.compiled_code == _NULL else decode(result.compiled_code)
    return f"{result.message}\n{code}\n{bytes(result.adapter_response).decode(errors='replace')}"


def first_work_at(results: list[Result]) -> datetime | None:
    return min(filter(None, (utc(result.timing[0].started_at) for result in results if result.timing)), default=None)


def result_rows(
    results: list[Result], extras: dict[str, dict[str, Any]], maskers: list[Masker]
) -> Iterator[tuple[Any, ...]]:
    """Yield one row per result, in the order of RESULT_FIELDS."""
    # Most results repeat a few responses and messages.
    response_of = cache(lambda masker, text: _response(masker.for_messages.value(decode(text))))
    masked = cache(lambda masker, text: masker.for_messages.text(text))
    for result, masker in zip(results, maskers, strict=True):
        message, failures, extra = result.message, result.failures, extras.get(result.unique_id)
        if isinstance(message, float):  # dbt 0.19 puts a test's count of failing rows here.
            message, failures = None, message
        yield (
            result.status.lower() if result.status else None,
            result.thread_id,
            seconds(result.execution_time),
            masked(masker, message) if message else None,
            count(failures),
            masker.text(result.relation_name) if result.relation_name else None,
            None if result.batch_results == _NULL else encode(decode(result.batch_results)),
            encode(masker.for_messages.value(extra)) if extra else None,
            *response_of(masker, bytes(result.adapter_response)),
            *_times(result.timing or []),
        )


def _response(given: Any) -> _Response:
    response = given if isinstance(given, dict) else {}
    # Beside a query_id, Databricks' job_id names a workflow; on BigQuery it names the query.
    query_id = response.get("query_id", response.get("job_id"))
    return _Response(
        rows_affected=count(response.get("rows_affected")),
        bytes_processed=count(response.get("bytes_processed", response.get("data_scanned_in_bytes"))),
        bytes_billed=count(response.get("bytes_billed")),
        slot_ms=count(response.get("slot_ms")),
        query_id=str(query_id) if query_id and query_id != "N/A" else None,
        adapter_response=encode(given or None),
    )


def _times(timings: list[_Timing]) -> _Times:
    """Put the compile and execute phases in columns, and any other, or one that never started, in a list."""
    spans = {timing.name: (utc(timing.started_at), utc(timing.completed_at)) for timing in timings}
    compiled = spans.pop("compile") if spans.get("compile", _NO_SPAN)[0] else _NO_SPAN
    executed = spans.pop("execute") if spans.get("execute", _NO_SPAN)[0] else _NO_SPAN
    if not spans:
        return _Times(*compiled, *executed, None)
    others = [{"phase": name, "started_at": start, "completed_at": end} for name, (start, end) in spans.items()]
    return _Times(*compiled, *executed, encode(others))
