"""Attach a ledger's file, waiting for whoever holds it, and say in plain words why that fails."""

import os
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import duckdb

from dbt_ledger.common.errors import DamagedLedgerError, LedgerBusyError, UnusableLedgerError
from dbt_ledger.common.sql_text import quoted_text
from dbt_ledger.store.claims import claimed_folder, has_name
from dbt_ledger.store.ledger import Ledger
from dbt_ledger.store.read_locks import pin_read_locks
from dbt_ledger.store.swapping import swap_folder

T = TypeVar("T")

_HELD = re.compile(r"Could not set lock|Unique file handle conflict|used by another process|already open in")
_HOLDER = re.compile(r"(?:held in|already open in)\s+(.+?\(PID \d+\))")
_DAMAGE = re.compile(r"Corrupt|Failed to deserialize|Could not read enough bytes|Could not read all bytes")


def is_damage(error: BaseException) -> bool:
    return isinstance(error, duckdb.Error) and bool(_DAMAGE.search(str(error)))


def damaged(path: Path, error: Exception) -> DamagedLedgerError:
    return DamagedLedgerError(
        f"{path} is damaged ({str(error).splitlines()[0]}). Move it and any .wal file beside it away, put a backup in "
        "its place, and run `dbt-ledger load`. With no backup, that starts a new ledger. Keep the .pending folder."
    )


def when_free(attempt: Callable[[], T], deadline: float) -> T:
    """Repeat the attempt until the ledger is no longer busy, or the deadline has passed."""
    while True:
        try:
            return attempt()
        except LedgerBusyError as error:
            if isinstance(error, UnusableLedgerError) or time.monotonic() >= deadline:
                raise
        pause()


def pause() -> None:
    time.sleep(random.uniform(0.05, 0.25))


def attach_file(ledger: Ledger, path: Path, alias: str, mode: str) -> os.stat_result:
    """Attach the file that now has this name, and return its status. Raise LedgerBusyError if it is held."""
    while True:
        status = path.stat()
        # Another writer may replace the file between our opening it and our taking its lock. Then we begin again.
        try:
            # Unless it is told the type, DuckDB 2.0 reads the header before it takes the lock, and may lose a commit.
            ledger.execute(f"attach {quoted_text(str(path.resolve()))} as {alias} (type duckdb, {mode})")
        except duckdb.Error as error:
            if has_name(status, path):
                raise _explained(path, error) from error
            continue
        if has_name(status, path) and (mode == "read_write" or pin_read_locks(status)):
            return status
        ledger.execute(f"detach {alias}")


def attach_alone(ledger: Ledger, path: Path, alias: str, stack: ExitStack) -> None:
    """Attach the file read-only and claim its swap folder, so that no writer gets in until the stack is closed.

    Raise LedgerBusyError if a writer is at work, and OSError if the folder cannot be made.
    """
    with ExitStack() as held:
        status = held.enter_context(_attached(ledger, path, alias))
        try:
            held.enter_context(claimed_folder(swap_folder(path.resolve())))
        except BlockingIOError:
            raise _another_writer(path) from None
        if not has_name(status, path):  # A swap ended between the two steps.
            raise _another_writer(path)
        stack.push(held.pop_all())


@contextmanager
def _attached(ledger: Ledger, path: Path, alias: str) -> Iterator[os.stat_result]:
    status = attach_file(ledger, path, alias, "read_only")
    try:
        yield status
    finally:
        with suppress(duckdb.Error):  # After a failure, closing the connection does it.
            ledger.execute(f"detach {alias}")


def _another_writer(path: Path) -> LedgerBusyError:
    return LedgerBusyError(f"{path} is busy: another command of dbt-ledger has it open.")


def _explained(path: Path, error: duckdb.Error) -> LedgerBusyError:
    text = str(error)
    if is_damage(error):
        return damaged(path, error)
    if not _HELD.search(text):
        return UnusableLedgerError(
            f"{path} cannot be opened as a ledger, and was left untouched: {text.splitlines()[0]}"
        )
    holder = _HOLDER.search(text)
    return LedgerBusyError(f"{path} is busy: {holder[1] if holder else 'another connection'} has it open.")
