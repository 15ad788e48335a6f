"""Open a ledger's file: wait for its lock, refuse what is not ours, and never leave it half made."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import duckdb

from dbt_ledger.common.atomic import draft_folder, place_if_missing, replacing
from dbt_ledger.common.duckdb_paths import check_path, check_writable_database_path
from dbt_ledger.common.errors import LedgerBusyError, LedgerError, UnusableLedgerError
from dbt_ledger.common.git_exclude import exclude_ledger
from dbt_ledger.common.options import Location
from dbt_ledger.common.sql_text import quoted_text
from dbt_ledger.store import schema
from dbt_ledger.store.attaching import attach_alone, attach_file, damaged, is_damage, pause, when_free
from dbt_ledger.store.copying import NEW_FILE_OPTIONS, copy_to_file
from dbt_ledger.store.erasures import has_text_to_erase, note_erasure
from dbt_ledger.store.ledger import SMALL_LEDGER_BYTES, Ledger, connect
from dbt_ledger.store.side_by_side import DraftLedger
from dbt_ledger.store.spill import remove_spill_folders, spill_folder_beside
from dbt_ledger.store.swapping import (
    CannotSwapError,
    Swap,
    copied,
    copy_prefix,
    is_being_swapped,
    remove_leftover_copies,
    wal_of,
)
from dbt_ledger.store.torn_blocks import mend_torn_block
from dbt_ledger.store.users_objects import recreate_users_views

STORAGE_FAULTS = (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException, duckdb.OutOfMemoryException)
# An attempt may copy the whole file before it fails.
_SECONDS_BETWEEN_FAILED_SWAPS = 5


@contextmanager
def read_file(db: Location, wait: float) -> Iterator[Ledger]:
    path = _existing(db)
    with _session(path) as ledger:
        _attach_after_loads(ledger, path, wait)
        yield ledger


def connect_to_read(db: Location, wait: float) -> Ledger:
    """Like `read_file`, but the caller closes it, if ever. So it spills to the temporary folder."""
    path = _existing(db)
    with ExitStack() as on_failure:
        ledger = on_failure.enter_context(closing(Ledger(connect(), str(path))))
        _attach_after_loads(ledger, path, wait)
        on_failure.pop_all()
    return ledger


def _attach_after_loads(ledger: Ledger, path: Path, wait: float) -> None:
    """Attach the file read-only, after any load that is at work. If a swap outlasts the wait, read the old file."""
    deadline = time.monotonic() + wait
    while is_being_swapped(path.resolve()) and time.monotonic() < deadline:
        pause()
    _attach_read_only(ledger, path, deadline)


@contextmanager
def write_file(db: Location, wait: float, installer: schema.Installer, *, create: bool) -> Iterator[Ledger]:
    """Open the file for writing or, if readers hold it, a copy that takes its place at the end."""
    deadline = time.monotonic() + wait
    check_writable_database_path(Path(db), UnusableLedgerError)
    if create:
        _create_if_missing(Path(db), installer)
    path = _existing(db)
    with _session(path) as ledger:
        # Merely opening a database for writing can change it, so look first.
        _attach_read_only(ledger, path, deadline)
        schema.check_format(ledger)
        exclude_ledger(path)
        ledger.execute("use memory; detach ledger")
        with _attached_to_write(ledger, path, deadline) as file:
            # In a small ledger DuckDB's threads just wake each other, and slow our workers.
            if file.stat().st_size < SMALL_LEDGER_BYTES:
                ledger.execute("set threads = 1")
            schema.check_format(ledger)  # A newer release may have written while we waited.
            remove_spill_folders(path)
            remove_leftover_copies(path.resolve())
            if not installer.is_current(ledger):
                ledger.write(lambda: installer.upgrade(ledger))
                recreate_users_views(ledger)
            yield ledger
            if has_text_to_erase(ledger):
                try:
                    _replace_with_fresh_copy(ledger, file)
                except OSError as error:
                    raise UnusableLedgerError(f"{path} cannot be rewritten: {error.strerror}") from error
            else:
                ledger.execute("checkpoint")  # Closing would do it too, but would hide a failure.


def apply_leftover_log(db: Location) -> None:
    """Move into the file what a killed writer left in its `.wal`, if we may. While that exists, nothing can swap."""
    path = Path(db)
    if wal_of(path).exists():
        with suppress(LedgerBusyError), _session(path) as ledger:
            attach_file(ledger, path, "ledger", "read_write")
            ledger.execute("checkpoint ledger")


def _existing(db: Location) -> Path:
    if not Path(db).is_file():
        raise LedgerError(f"There is no ledger at {db}. Make one with `dbt-ledger load`, or name it with --db.")
    return Path(db)


@contextmanager
def _session(path: Path, kind: type[Ledger] = Ledger) -> Iterator[Ledger]:
    check_path(path, UnusableLedgerError)
    try:
        with spill_folder_beside(path) as folder, closing(kind(connect(folder), str(path))) as ledger:
            yield ledger
    except duckdb.Error as error:
        if is_damage(error):
            raise damaged(path, error) from error
        if isinstance(error, STORAGE_FAULTS):
            raise UnusableLedgerError(f"{path}: {str(error).splitlines()[0]}") from error
        raise


def _attach_read_only(ledger: Ledger, path: Path, deadline: float) -> None:
    mend_torn_block(path.resolve())
    when_free(lambda: attach_file(ledger, path, "ledger", "read_only"), deadline)
    ledger.execute("use ledger")


@contextmanager
def _attached_to_write(ledger: Ledger, path: Path, deadline: float) -> Iterator[Path]:
    """Attach the file or else a copy of it, and yield the path of the one that is attached."""
    with ExitStack() as locks:
        swap = when_free(_WayIn(ledger, path, locks).attempt, deadline)
        ledger.execute("use ledger")
        if swap is None:
            yield path.resolve()
            return
        try:
            yield swap.copy
        except Exception:
            # What was committed before the failure stays, as it would in the file itself.
            with suppress(duckdb.Error, LedgerError):
                ledger.execute("checkpoint")
                _finish_swap(ledger, swap)
            raise
        _finish_swap(ledger, swap)


class _WayIn:
    """A writer's attempts to attach the file, or else a copy."""

    def __init__(self, ledger: Ledger, path: Path, locks: ExitStack) -> None:
        self._ledger, self._path, self._locks = ledger, path, locks
        self._obstacle = ""
        self._next_swap_at = 0.0

    def attempt(self) -> Swap | None:
        """Return the swap, if a copy was attached. Raise LedgerBusyError if neither could be."""
        try:
            attach_file(self._ledger, self._path, "ledger", "read_write")
            return None
        except UnusableLedgerError:
            raise
        except LedgerBusyError as error:
            busy = error
        if time.monotonic() >= self._next_swap_at:
            try:
                return self._attach_copy()
            except (CannotSwapError, OSError) as error:
                self._obstacle = _reason(error)
                self._next_swap_at = time.monotonic() + _SECONDS_BETWEEN_FAILED_SWAPS
        raise LedgerBusyError(f"{busy} A copy cannot take its place: {self._obstacle}.")

    @cached_property
    def _guard(self) -> Ledger:
        """The connection that holds the original. It is not the writer's, which must have only one ledger in it."""
        return self._locks.enter_context(closing(Ledger(connect(), str(self._path))))

    def _attach_copy(self) -> Swap:
        with ExitStack() as locks:
            attach_alone(self._guard, self._path, "original", locks)
            swap = locks.enter_context(copied(self._path.resolve()))
            attach_file(self._ledger, swap.copy, "ledger", "read_write")
            # The next swap has the same folder, so the copy must be closed before the folder is given up.
            locks.callback(self._ledger.close)
            self._locks.push(locks.pop_all())
            return swap


def _finish_swap(ledger: Ledger, swap: Swap) -> None:
    ledger.close()
    try:
        swap.finish()
    except (CannotSwapError, OSError) as error:
        # Not a plain LedgerBusyError, after which a load would go on as if what it committed were stored.
        raise UnusableLedgerError(f"{ledger.name} was left as it was: {_reason(error)}.") from error


def _reason(error: CannotSwapError | OSError) -> str:
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)


def _create_if_missing(path: Path, installer: schema.Installer) -> None:
    has_log = wal_of(path).exists()
    if path.exists():
        return
    if has_log:
        raise UnusableLedgerError(
            f"{wal_of(path)} is left from a ledger that is gone. Restore that ledger, or delete this file."
        )
    try:
        with draft_folder(path.resolve().parent) as folder:
            with _session(path, DraftLedger) as ledger:
                ledger.execute(f"attach {quoted_text(str(folder / 'new'))} as ledger ({NEW_FILE_OPTIONS}); use ledger")
                ledger.write(lambda: installer.create(ledger))
                ledger.execute("checkpoint")
            place_if_missing(folder / "new", path.resolve())
    except OSError as error:
        raise UnusableLedgerError(f"{path} cannot be created: {error.strerror}") from error


def _replace_with_fresh_copy(ledger: Ledger, path: Path) -> None:
    """Copy the database to a new file and swap that in, holding the lock. Deleted text stays in the old bytes."""
    note_erasure(ledger)
    with replacing(path, prefix=copy_prefix(path)) as fresh:
        ledger.execute("checkpoint")
        copy_to_file(ledger, fresh)
        if os.name == "nt":  # Windows cannot replace an open file.
            ledger.execute("use memory; detach ledger")
