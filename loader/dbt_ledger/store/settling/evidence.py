"""The stored files that settling reads, and the invocations that it makes of them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

UNKNOWN = "unknown"


class StoredFile(NamedTuple):
    """Columns of `_ledger.files`, and the folders in which the file was found."""

    file_id: int
    kind: str
    dbt_invocation_id: str | None
    started_at: datetime
    generated_at: datetime
    signature: str
    entry_count: int
    compiled_count: int
    project_name: str | None
    packages: list[str]
    placement_id: int | None
    command: str | None
    target: str | None
    is_retry: bool
    is_full_refresh: bool
    is_rehearsal: bool
    exit_code: int | None
    platform_environment_id: str | None
    platform_environment: str | None
    folders: list[int]


class Label(NamedTuple):
    label_id: int
    file_id: int
    environment: str
    newest_file_id: int
    is_correction: bool


@dataclass(slots=True, eq=False)
class Invocation:
    invocation_id: str
    files: list[StoredFile]  # In order of whose facts count first; superseded ones too.
    started_at: datetime
    finished_at: datetime
    project: str = ""
    environment: str = ""
    environment_source: str = ""
    graph_from: "Invocation | None" = None
    folders: set[int] = field(init=False)

    def __post_init__(self) -> None:
        self.folders = {folder for file in self.files for folder in file.folders}

    def file(self, *kinds: str) -> StoredFile | None:
        return next((file for file in self.files if file.kind in kinds), None)

    def fact(self, name: str) -> Any:
        """Return the first value that any of its files gives."""
        return next((value for file in self.files if (value := getattr(file, name)) is not None), None)


def nearest_first(timeline: Sequence[Invocation], moment: datetime) -> Iterator[Invocation]:
    """Walk a timeline outward from a moment. The earlier one wins a tie."""
    later = bisect_right(timeline, moment, key=lambda invocation: invocation.started_at)
    earlier = later - 1
    while earlier >= 0 or later < len(timeline):
        if later == len(timeline) or (
            earlier >= 0 and moment - timeline[earlier].started_at <= timeline[later].started_at - moment
        ):
            yield timeline[earlier]
            earlier -= 1
        else:
            yield timeline[later]
            later += 1


def nearness(one: Invocation, other: Invocation) -> tuple[timedelta, datetime, str]:
    return abs(one.started_at - other.started_at), other.started_at, other.invocation_id


def nearest_in(invocation: Invocation, timelines: list[list[Invocation]]) -> Invocation | None:
    nearest = [next(nearest_first(timeline, invocation.started_at)) for timeline in timelines if timeline]
    return min(nearest, key=lambda other: nearness(invocation, other), default=None)
