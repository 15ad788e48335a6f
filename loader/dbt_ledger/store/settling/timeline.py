"""Derive the rows of `_ledger.invocations` from the stored files."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from dbt_ledger.store.settling.environments import assign_environments
from dbt_ledger.store.settling.evidence import Invocation, Label, StoredFile
from dbt_ledger.store.settling.pairing import pair_files
from dbt_ledger.store.settling.places import Places
from dbt_ledger.store.settling.projects import assign_projects


class InvocationRow(NamedTuple):
    invocation_id: str
    sequence: int
    environment_id: int
    project: str
    environment: str
    environment_source: str
    started_at: datetime
    finished_at: datetime
    command: str | None
    is_retry: bool
    is_full_refresh: bool
    is_rehearsal: bool
    exit_code: int | None
    file_ids: list[int]
    manifest_file_id: int | None
    results_file_id: int | None
    catalog_file_id: int | None
    sources_file_id: int | None
    graph_file_id: int | None
    manifest_invocation_id: str | None


def derive_timeline(files: Iterable[StoredFile], labels: Iterable[Label], places: Places) -> list[InvocationRow]:
    invocations = pair_files(files)
    assign_projects(invocations)
    assign_environments(invocations, labels, places)
    environment_ids: dict[tuple[str, str], int] = {}
    return [
        _row(
            invocation,
            sequence,
            environment_ids.setdefault((invocation.project, invocation.environment), len(environment_ids) + 1),
        )
        for sequence, invocation in enumerate(invocations, start=1)
    ]


def _row(invocation: Invocation, sequence: int, environment_id: int) -> InvocationRow:
    files, lender = invocation.files, invocation.graph_from
    sources_file_id = _file_id(invocation, "sources", "freshness")
    return InvocationRow(
        invocation_id=invocation.invocation_id,
        sequence=sequence,
        environment_id=environment_id,
        project=invocation.project,
        environment=invocation.environment,
        environment_source=invocation.environment_source,
        started_at=invocation.started_at,
        finished_at=invocation.finished_at,
        command=invocation.fact("command") or ("freshness" if sources_file_id else None),
        is_retry=any(file.is_retry for file in files),
        is_full_refresh=any(file.is_full_refresh for file in files),
        is_rehearsal=any(file.is_rehearsal for file in files),
        exit_code=invocation.fact("exit_code"),
        file_ids=[file.file_id for file in files],
        manifest_file_id=_file_id(invocation, "manifest"),
        results_file_id=_file_id(invocation, "run_results"),
        catalog_file_id=_file_id(invocation, "catalog"),
        sources_file_id=sources_file_id,
        graph_file_id=_file_id(lender, "manifest") if lender else None,
        manifest_invocation_id=lender.invocation_id if lender else None,
    )


def _file_id(invocation: Invocation, *kinds: str) -> int | None:
    return file.file_id if (file := invocation.file(*kinds)) else None
