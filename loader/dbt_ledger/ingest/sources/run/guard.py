"""Set the target folder aside before and after a command. Nothing here opens the ledger, so a lock cannot delay dbt."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from dbt_ledger.artifacts.reading.argv import dbt_words, option
from dbt_ledger.artifacts.secrets.settings import secrets_in_argv, secrets_in_environment
from dbt_ledger.common.errors import LedgerError
from dbt_ledger.ingest.files import STANDARD_NAMES, File, Folder, Labels
from dbt_ledger.ingest.sources.paths import local_file
from dbt_ledger.ingest.sources.pending.folder import set_aside
from dbt_ledger.ingest.sources.run.process import Relay
from dbt_ledger.ingest.sources.run.record import Finished, command_records
from dbt_ledger.ingest.sources.target_folder import project_folder, target_folder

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
    words, secrets = dbt_words(argv), secrets_in_environment(keep) | secrets_in_argv(argv)
    project_dir, target_path = option(words, "--project-dir"), option(words, "--target-path")
    project = project_folder(project_dir)
    target = project / "target"
    with never_fatal(warn):
        target = target_folder(project_dir, target_path)
    location = os.path.realpath(target)

    def save(folder: Folder) -> None:
        for path, cause in set_aside(db, folder):
            warn(f"{path}: {cause}")

    before = _artifacts(target)
    if before:
        with never_fatal(warn):
            save(Folder(location, list(before.values()), keep=keep, secrets=secrets))
    relay, unsaved = Relay(), []
    with relay.listening():
        command = _run(relay, argv, warn)
        with never_fatal(warn):
            files = [file for version, file in _artifacts(target).items() if version not in before]
            if not files and not command.exit_code:
                warn(f"The command wrote no artifact in {target}.")
            # Even then it is recorded: its success is what ends an earlier failure of the same command.
            files += command_records(command, project, files)
            unsaved.append(labels.put_on(Folder(location, files, is_one_command=True, keep=keep, secrets=secrets)))
            save(unsaved[0])
            unsaved.clear()
    return Guarded(command.exit_code, bool(relay.received), unsaved)


def _run(relay: Relay, argv: list[str], warn: Warn) -> Finished:
    started_at = datetime.now(UTC)
    try:
        exit_code = relay.run(argv)
    except OSError as error:
        warn(f"{argv[0]} cannot be run: {error.strerror}")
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
