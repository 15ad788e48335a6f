"""`record`: keep one invocation that a Python program has just run, as `dbt-ledger run` would have."""

import logging
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from dbt_ledger.artifacts.logs.log import Log
from dbt_ledger.common.options import (
    ENV_VARIABLE,
    JOB_VARIABLE,
    RUN_ID_VARIABLE,
    UPLOAD_VARIABLE,
    WRITE_WAIT_SECONDS,
    Location,
    given_or,
    ledger_location,
)
from dbt_ledger.ingest.files import File, Folder, Labels, generated_at, invocation_ids
from dbt_ledger.ingest.load_report import LoadReport
from dbt_ledger.ingest.log_files import logs_in, only_a_warning, read_files
from dbt_ledger.ingest.sources.paths import logs_in_folder
from dbt_ledger.ingest.sources.project_secrets import ProjectSecrets
from dbt_ledger.ingest.sources.run.guard import Guarded, artifacts_in, command_files, never_fatal, set_all_aside
from dbt_ledger.ingest.sources.run.loading import load_guarded
from dbt_ledger.ingest.sources.run.record import Finished
from dbt_ledger.ingest.sources.run.watching import Watched
from dbt_ledger.ingest.sources.schedulers import as_scheduled, with_scheduler
from dbt_ledger.ingest.sources.target_folder import log_folder_of, project_around, project_folder, target_folder
from dbt_ledger.ingest.sources.uploads.sending import Uploader
from dbt_ledger.ingest.sources.uploads.sent import is_sent

_JUST_WRITTEN_SECONDS = 600
_warn = logging.getLogger("dbt_ledger").warning


def record(
    target: Location | None = None,
    *,
    exit_code: int | None = None,
    command: Sequence[str] = (),
    started_at: datetime | None = None,
    db: Location | None = None,
    upload: Location | None = None,
    env: str | None = None,
    job: str | None = None,
    run_id: str | None = None,
    task: str | None = None,
    try_number: int | None = None,
    keep: Collection[str] = (),
    wait: float = WRITE_WAIT_SECONDS,
    lineage: bool = True,
) -> LoadReport | None:
    """Record the last invocation of a target folder, with its log and its exit code. It never raises.

    Faults go to the logger `dbt_ledger`. After one it returns None, and the files wait for the next load.
    With `upload` it sends the run there in place of loading it, and returns None.
    """
    with never_fatal(_warn):
        named = given_or(env, ENV_VARIABLE), given_or(job, JOB_VARIABLE), given_or(run_id, RUN_ID_VARIABLE)
        labels = with_scheduler(Labels(*named, task, try_number))
        folders = _folders_of(Path(target) if target else target_folder())
        files, older = _files(folders, list(map(str, command)), exit_code, started_at)
        secrets = ProjectSecrets(keep).around(folders.project)
        folder = Folder(os.path.realpath(folders.target), files, keep=keep, secrets=secrets, is_one_command=True)
        earlier, written = replace(folder, files=older, is_one_command=False), labels.put_on(as_scheduled(folder))
        if destination := given_or(os.fspath(upload or ""), UPLOAD_VARIABLE):
            _upload(destination, earlier, written)
            return None
        db = ledger_location(db)
        unsaved = [earlier, written] if older else [written]
        with never_fatal(_warn):
            set_all_aside(db, unsaved, _warn)
        report = load_guarded(Guarded(exit_code or 0, False, unsaved), db, keep, wait, lineage=lineage)
        for line in (*report.warnings, *(f"{path}: {cause}" for path, cause in report.refused)):
            _warn(line)
        return report
    return None


def _upload(destination: str, earlier: Folder, written: Folder) -> None:
    uploader = Uploader(destination, _warn)
    if is_sent(written):  # A second record of it would count as a second run.
        uploader.send_waiting()
        return
    with never_fatal(_warn):
        uploader.keep_earlier(earlier)
    uploader.keep_written([written])


def _folders_of(target: Path) -> Watched:
    project = project_around(target.absolute()) or project_folder()
    return Watched(project, target, log_folder_of(target, project))


def _files(
    folders: Watched, argv: list[str], exit_code: int | None, started_at: datetime | None
) -> tuple[list[File], list[File]]:
    """Return the files of the last invocation, and the folder's older ones. After a parse error it holds only those."""
    since = started_at.timestamp() if started_at else 0
    artifacts = list(artifacts_in(folders.target).values())
    written, log = [file for file in artifacts if (file.modified_at or 0) >= since], Log([], None)
    for files in logs_in([file for file in logs_in_folder(folders.logs) if (file.modified_at or 0) >= since]):
        with only_a_warning(files[0].path, _warn):
            log = read_files(files, None, lambda read: bool(read.outlines))
    last = _last_invocation(written, log, exit_code)
    log = log._replace(outlines=[outline for outline in log.outlines if outline.invocation_id == last])
    written = [file for file in written if invocation_ids([file]) in ([last], [])]
    now = datetime.now(UTC)
    exit_code = 128 - exit_code if exit_code and exit_code < 0 else exit_code  # As a shell tells of a signal.
    finished = Finished(argv, started_at.astimezone(UTC) if started_at else now, now, exit_code)
    return command_files(finished, folders, written, log, _warn), [file for file in artifacts if file not in written]


def _last_invocation(written: list[File], log: Log, exit_code: int | None) -> str | None:
    """Return the id of the invocation that just ended, or None if dbt left no trace of it."""
    newest = next(reversed(invocation_ids(written)), None)
    stories = {
        o.invocation_id: o.read(False) for o in log.outlines if o is log.outlines[-1] or o.invocation_id == newest
    }
    last = next(reversed(stories), None)
    has_stopped = exit_code not in (0, 1)
    # Other tasks may share the log, so a later invocation is ours only if it died before it could write.
    if last and (not newest or (has_stopped and stories[last].ending != "succeeded" and not stories[last].has_parsed)):
        newest = last
    if not newest or not exit_code:
        return newest
    if newest in stories:
        return None if stories[newest].ending == "succeeded" else newest
    ages = (datetime.now(UTC).timestamp() - generated_at(file) for file in written)
    return None if has_stopped and min(ages) > _JUST_WRITTEN_SECONDS else newest
