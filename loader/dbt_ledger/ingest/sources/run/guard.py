"""Set the target folder aside before and after a command. Nothing here opens the ledger, so a lock cannot delay dbt."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from dbt_ledger.artifacts.secrets.settings import secrets_in_argv
from dbt_ledger.common.errors import LedgerError
from dbt_ledger.ingest.files import STANDARD_NAMES, File, Folder, Labels
from dbt_ledger.ingest.sources.paths import local_file
from dbt_ledger.ingest.sources.pending.folder import set_aside
from dbt_ledger.ingest.sources.project_secrets import ProjectSecrets
from dbt_ledger.ingest.sources.run.process import Relay
from dbt_ledger.ingest.sources.run.record import Finished, command_records
from dbt_ledger.ingest.sources.run.watching import Watched, watched_folders

Warn = Callable[[str], None]
_NOT_FOUND, _NOT_EXECUTABLE = 127, 126


class Guarded(NamedTuple):
    exit_code: int
    was_interrupted: bool
    # What the command wrote, if it could not be set aside.
    unsaved: list[Folder]


@contextmanager
def never_fatal(warn: Warn) -> Iterator[None]:
    """Turn any error into a warning, so that no fault of ours stops dbt or hides its exit code."""
    try:
        yield
    except LedgerError as error:
        for problem in error.problems:
            warn(problem)
    except Exception as error:
        warn(f"dbt-ledger failed: {error!r}")


def run_guarded(argv: list[str], db: str, labels: Labels, keep: Collection[str], warn: Warn) -> Guarded:
    watched = [Watched(Path(), Path("target"))]
    with never_fatal(warn):
        watched = watched_folders(argv)

    def folder_of(place: Watched, files: list[File]) -> Folder:
        secrets = ProjectSecrets(keep).around(place.project) | secrets_in_argv(argv)
        return Folder(os.path.realpath(place.target), files, keep=keep, secrets=secrets)

    def save(folder: Folder) -> None:
        for path, cause in set_aside(db, folder)[1]:
            warn(f"{path}: {cause}")

    before = {place: _artifacts(place.target) for place in watched}
    for place in filter(before.__getitem__, watched):
        with never_fatal(warn):
            save(folder_of(place, list(before[place].values())))
    relay, unsaved = Relay(), []
    with relay.listening():
        command = _run(relay, argv, warn)
        with never_fatal(warn):
            written = {
                p: [f for version, f in _artifacts(p.target).items() if version not in before[p]] for p in watched
            }
            if not any(written.values()) and not command.exit_code:
                warn(f"The command wrote no artifact in {watched[0].target}. Give dbt --target-path.")
            # Even then it is recorded: its success is what ends an earlier failure of the same command.
            for place in [place for place in watched if written[place]] or watched[:1]:
                files = [*written[place], *command_records(command, place.project, written[place])]
                unsaved.append(replace(labels.put_on(folder_of(place, files)), is_one_command=True))
            while unsaved:
                save(unsaved[0])
                del unsaved[0]
    return Guarded(command.exit_code, bool(relay.received), unsaved)


def _run(relay: Relay, argv: list[str], warn: Warn) -> Finished:
    started_at = datetime.now(UTC)
    try:
        exit_code = relay.run(argv)
    except OSError as error:
        warn(f"{argv[0]} cannot be run: {error.strerror}")
        if argv[0] == "dbtf":
            warn("dbtf is a shell alias. Type the program that `type dbtf` names, usually ~/.local/bin/dbt.")
        exit_code = _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE
    return Finished(argv, started_at, datetime.now(UTC), exit_code)


def _artifacts(target: Path) -> dict[tuple[str, int, int, int], File]:
    """Return dbt's files, each under a key that changes when it is written."""
    found = {}
    for name in (*STANDARD_NAMES, "freshness.json"):
        try:
            stat = (target / name).stat()
        except OSError:
            continue
        found[name, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size] = local_file(target / name)
    return found
