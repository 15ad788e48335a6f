"""`load`: find artifacts under paths and URLs, and load them."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from dbt_ledger.common.buckets import is_url
from dbt_ledger.common.options import WRITE_WAIT_SECONDS, Location, ledger_location
from dbt_ledger.ingest.files import Folder, Labels, Refusal
from dbt_ledger.ingest.load_report import LoadError, LoadReport
from dbt_ledger.ingest.loop import load_from
from dbt_ledger.ingest.source import Progress, Source
from dbt_ledger.ingest.sources import buckets
from dbt_ledger.ingest.sources import paths as local_paths
from dbt_ledger.ingest.sources.buckets import BucketSource
from dbt_ledger.ingest.sources.listing import Found, find
from dbt_ledger.ingest.sources.local import LocalSource
from dbt_ledger.ingest.sources.pending.folder import waiting
from dbt_ledger.ingest.sources.target_folder import (
    dbt_setting,
    log_folder,
    log_folder_of,
    project_around,
    project_folder,
    target_folder,
)
from dbt_ledger.ingest.sources.uploads.source import UploadSource


def load(
    *paths: Location,
    db: Location | None = None,
    env: str | None = None,
    job: str | None = None,
    run_id: str | None = None,
    keep: Collection[str] = (),
    wait: float = WRITE_WAIT_SECONDS,
    lineage: bool = True,
    progress: Progress | None = None,
) -> LoadReport:
    """Load the artifacts under each path or object store URL, or dbt's target folder and log.

    If any input is refused, the rest is loaded and `LoadError` is raised. Any other failure is a `LedgerError`.
    """
    db, labels = ledger_location(db), Labels(env, job, run_id)
    roots = [os.fspath(path) for path in paths] or _target_folders()
    near, near_uploads = find(
        [root for root in roots if not is_url(root) and (paths or Path(root).exists())], local_paths
    )
    near = near if paths else _with_log(near, roots[0])
    far, far_uploads = find(filter(is_url, roots), buckets)
    uploads = near_uploads + far_uploads
    refusals = [item for item in near + far if isinstance(item, Refusal)]
    report = LoadReport(refused=refusals)
    # A mistyped path should not leave an empty ledger behind.
    if len(refusals) < len(near + far) or uploads or waiting(db):
        sources: list[Source] = (
            [LocalSource(near, db, labels=labels, keep=keep, progress=progress)] if near or not far else []
        )
        if far:
            sources.append(BucketSource(far, db, wait, labels=labels, keep=keep, progress=progress))
        sources += [UploadSource(location, db, wait, labels=labels, keep=keep) for (location,) in uploads]
        report = load_from(*sources, db=db, keep=keep, wait=wait, label=env, lineage=lineage)
    # A night on which nothing was uploaded is for `notify` to judge.
    if not (uploads or report.added or report.already_loaded or report.forgotten or report.refused):
        report.refused += [Refusal(root, "no dbt artifact found") for root in roots]
    if report.refused:
        raise LoadError(report)
    return report


def load_with_log(target: str, db: str) -> None:
    """Load a target folder with its project's log. After a parse error, only the log records the run."""
    project = project_around(Path(target).absolute())
    logs = log_folder_of(Path(target), project) if project else Path(target)
    is_elsewhere = logs != Path(target) and (logs / "dbt.log").exists()
    load(target, *([logs] if is_elsewhere else []), db=db)


def _with_log(found: list[Found], target: str) -> list[Found]:
    """Add the project's log to its target folder, which a parse error may have left empty."""
    logs = local_paths.logs_in_folder(log_folder(project_folder()))
    location = os.path.realpath(target)
    beside = next(
        (item for item in found if isinstance(item, Folder) and item.location == location), Folder(location, [])
    )
    if not logs or any(file.is_log for file in beside.files):
        return found
    return [*(item for item in found if item is not beside), replace(beside, files=[*beside.files, *logs])]


def _target_folders() -> list[str]:
    """Return dbt's target folder. Only dbt 1.12 and 2 read `.env`, so there may be two."""
    here = os.path.relpath(project_around(Path.cwd()) or ".") if not dbt_setting("PROJECT_DIR", None) else None
    candidates = dict.fromkeys([target_folder(), target_folder(here, reads_dotenv=False)])
    return [str(folder) for folder in candidates if folder.exists()] or [str(target_folder())]
