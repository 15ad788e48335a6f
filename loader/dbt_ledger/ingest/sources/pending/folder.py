"""The pending folder: a batch for each folder set aside. Its files are unmasked, so only the owner may read."""

import hashlib
import os
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import msgspec

from dbt_ledger.artifacts.secrets.masking import may_occur_in
from dbt_ledger.common.address import is_shared, ledger_name
from dbt_ledger.common.atomic import remove_abandoned, replacing
from dbt_ledger.common.errors import BadArtifactError, LedgerError
from dbt_ledger.common.options import Location
from dbt_ledger.ingest.files import PENDING_SUFFIX, File, Folder, Refusal
from dbt_ledger.ingest.sources.paths import local_file

_NOTE = "batch.note"
_DRAFT = "draft-"
_FAILED = "failed-"
# With these, one connection string can mean several ledgers.
_CATALOG_VARIABLES = ("PGSERVICE", "PGHOST", "PGPORT", "PGDATABASE")


class _Note(msgspec.Struct):
    """The options and secrets of the load that set the batch aside."""

    location: str
    label: str | None
    is_one_command: bool
    keep: list[str]
    secrets: list[str]
    named_by_user: list[str] = []
    neighbours: list[str] = []
    job: str | None = None
    run_id: str | None = None


def pending_folder(db: Location) -> Path:
    """Return the pending folder: beside a ledger file, or in the user's state folder for a shared ledger."""
    if not is_shared(db):
        return Path(f"{db}{PENDING_SUFFIX}")
    catalog = [ledger_name(db), *(os.environ.get(name) for name in _CATALOG_VARIABLES)]
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return state / "dbt-ledger" / f"{hashlib.sha256(repr(catalog).encode()).hexdigest()[:16]}{PENDING_SUFFIX}"


def waiting(db: Location) -> list[Path]:
    """Return the batches, oldest first."""
    folder = pending_folder(db)
    try:
        return sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith(_DRAFT))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise LedgerError(f"{folder} cannot be read: {error.strerror}") from error


def set_aside(db: Location, folder: Folder) -> list[Refusal]:
    """Copy a folder's files into a new batch, which appears whole or not at all. Return the unreadable ones."""
    return _write_batch(pending_folder(db) / f"{time.time_ns()}-{uuid4().hex[:8]}", folder)


def read_batch(batch: Path) -> Folder:
    """Read a batch as a folder. Files that a user dropped in without a note load as they are."""
    try:
        note = msgspec.msgpack.decode((batch / _NOTE).read_bytes(), type=_Note)
    except FileNotFoundError:
        note = _Note(str(batch), None, is_one_command=False, keep=[], secrets=[])
    paths = [path for path in sorted(batch.iterdir()) if path.name != _NOTE]
    files = [local_file(path, is_named_by_user=path.name in note.named_by_user) for path in paths]
    return Folder(
        location=note.location,
        files=[file for file in files if file.name not in note.neighbours],
        neighbours=[file for file in files if file.name in note.neighbours],
        label=note.label,
        is_one_command=note.is_one_command,
        keep=note.keep,
        secrets=note.secrets,
        job=note.job,
        run_id=note.run_id,
    )


def discard(batch: Path) -> None:
    # Renamed first: a batch that had lost its note or its results would load with its secrets unmasked.
    with suppress(FileNotFoundError):
        shutil.rmtree(batch.rename(batch.with_name(f"{_DRAFT}{uuid4().hex}")))


def has_failed_before(batch: Path) -> bool:
    return batch.name.startswith(_FAILED)


def keep_failed(batch: Path, folder: Folder, file: File, secrets: Collection[str]) -> Path:
    """Move a refused file to its own batch, named by its hash so that repeats are kept once."""
    home = batch.with_name(_FAILED + hashlib.sha256(file.fetch()).hexdigest()[:16])
    if not home.exists():
        _write_batch(home, replace(folder, files=[file], neighbours=[], secrets=secrets))
    return home / file.name


def add_secret(db: Location, secret: str) -> None:
    """Have every waiting batch that holds this value masked when it loads."""
    for batch in waiting(db):
        folder = read_batch(batch)
        if any(may_occur_in(file.read(), secret) for file in folder.files):
            (batch / _NOTE).write_bytes(_note(folder, {*folder.secrets, secret}))


def remove_abandoned_drafts(db: Location) -> None:
    remove_abandoned(pending_folder(db), _DRAFT)


def _write_batch(batch: Path, folder: Folder) -> list[Refusal]:
    refusals, secrets = [], set[str]()
    try:
        batch.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        batch.parent.chmod(0o700)
        with replacing(batch, prefix=_DRAFT) as draft:
            draft.mkdir(mode=0o700)
            for file in (*folder.files, *folder.neighbours):
                try:
                    data = file.read()
                except BadArtifactError as error:
                    refusals.append(Refusal(file.path, str(error)))
                    continue
                _write_private(draft / file.name, data)
                # The next load may run without our environment. Note only the secrets that the files hold anyway.
                secrets |= {secret for secret in folder.secrets if may_occur_in(data, secret)}
            _write_private(draft / _NOTE, _note(folder, secrets))
    except OSError as error:
        raise LedgerError(f"{folder.location} could not be set aside in {batch.parent}: {error.strerror}") from error
    return refusals


def _write_private(path: Path, data: bytes) -> None:
    path.touch(mode=0o600)
    path.write_bytes(data)


def _note(folder: Folder, secrets: Collection[str]) -> bytes:
    return msgspec.msgpack.encode(
        _Note(
            location=folder.location.encode(errors="replace").decode(),
            label=folder.label,
            is_one_command=folder.is_one_command,
            keep=list(folder.keep),
            secrets=sorted(secrets),
            job=folder.job,
            run_id=folder.run_id,
            named_by_user=[file.name for file in folder.files if file.is_named_by_user],
            neighbours=[file.name for file in folder.neighbours],
        )
    )
