"""The load loop: gather a batch with the ledger closed, then store and settle it in one transaction."""

import time
from collections.abc import Callable, Collection, Iterator
from functools import partial

from dbt_ledger.common.collector import collector_paused
from dbt_ledger.common.errors import LedgerBusyError, LedgerError, UnusableLedgerError
from dbt_ledger.history.opening import open_for_writing
from dbt_ledger.ingest.files import Folder, FolderOutcome
from dbt_ledger.ingest.folder_loader import FolderLoader
from dbt_ledger.ingest.load_report import LoadReport
from dbt_ledger.ingest.receipt import describe_load
from dbt_ledger.ingest.room import TooLargeError, lack_of_room, may_run_out
from dbt_ledger.ingest.source import Arrival, Source
from dbt_ledger.ingest.sources.pending.source import PendingSource
from dbt_ledger.ingest.sources.project_secrets import ProjectSecrets
from dbt_ledger.lineage.after_change import LineageAfterLoad
from dbt_ledger.store.attaching import is_damage
from dbt_ledger.store.connection import STORAGE_FAULTS
from dbt_ledger.store.ledger import Ledger

# They bound the memory that a batch takes, and the work that an interruption loses.
BATCH_BYTES = 512 * 2**20
BATCH_SECONDS = 60
# Bytes that are held in memory fill a batch this much sooner.
_IN_MEMORY_WEIGHT = 8

_Batch = list[tuple[Source, Arrival]]
_Hook = Callable[[], None] | None


def load_from(
    *sources: Source, db: str, keep: Collection[str] = (), wait: float, label: str | None = None, lineage: bool = False
) -> LoadReport:
    """Load the pending folder, then these sources. `label` is the one that the user asked for, if any."""
    loop = _Loop([PendingSource(db), *sources], ProjectSecrets(keep).around("."))
    tracing = LineageAfterLoad()

    def store(patience: float, *, is_last: bool) -> LoadReport:
        is_traced = is_last and lineage
        with collector_paused(), open_for_writing(db, patience, create=True) as ledger:
            try:
                loop.store(ledger, partial(tracing.begin, ledger) if is_traced else None)
                if is_traced:
                    tracing.save(ledger)
            finally:
                tracing.stop()
            return describe_load(ledger, loop.outcomes, label) if is_last else LoadReport()

    try:
        for is_last in loop.gather():
            try:
                report = store(0, is_last=is_last)
            except LedgerBusyError as error:
                if not wait or isinstance(error, UnusableLedgerError):
                    raise
                loop.protect()  # We may be stopped while we wait.
                report = store(wait, is_last=is_last)
        report.warnings += tracing.finish(db, wait)
    except LedgerBusyError as error:
        raise type(error)("\n".join([str(error), *loop.protect()])) from error
    report.warnings += loop.finish()
    return report


class _Loop:
    def __init__(self, sources: list[Source], secrets: Collection[str]) -> None:
        self._sources = sources
        self._secrets = secrets
        self._batch: _Batch = []
        self.outcomes: list[FolderOutcome] = []

    def gather(self) -> Iterator[bool]:
        """Pause whenever a batch is ready to store, yielding whether it is the last. The last may be empty."""
        size, started = 0, time.monotonic()
        for source in self._sources:
            if source.is_remote and self._batch:
                yield False
                size, started = 0, time.monotonic()
            for folder in source.folders():
                lack = lack_of_room(folder)
                if lack:
                    if self._batch:  # A source hears of its folders in their order.
                        yield False
                    self.outcomes.append(source.on_fault(folder, lack))
                    continue
                if may_run_out(folder):
                    source.protect()
                self._batch.append((source, folder))
                size += _weight(folder)
                if size >= BATCH_BYTES or time.monotonic() - started >= BATCH_SECONDS:
                    yield False
                    size, started = 0, time.monotonic()
        yield True

    def store(self, ledger: Ledger, before_judging: _Hook) -> None:
        """Commit the batch. After a fault of ours, commit its folders one by one, so that one holds up no other."""
        try:
            self._commit(ledger, len(self._batch), before_judging)
        except Exception as error:
            if not self._batch or _stops_every_folder(error):
                raise
            while self._batch:
                self._commit_first(ledger)

    def protect(self) -> list[str]:
        return [line for source in self._sources for line in source.protect()]

    def finish(self) -> list[str]:
        return [warning for source in self._sources for warning in source.on_finished()]

    def _commit_first(self, ledger: Ledger) -> None:
        try:
            self._commit(ledger, 1)
        except Exception as error:
            if _stops_every_folder(error):
                raise
            source, folder = self._batch[0]
            self.outcomes.append(source.on_fault(folder, error))
            del self._batch[0]

    def _commit(self, ledger: Ledger, count: int, before_judging: _Hook = None) -> None:
        batch = self._batch[:count]
        loader, outcomes, warnings = ledger.write(partial(self._store_and_settle, ledger, batch, before_judging))
        del self._batch[:count]
        self._secrets = loader.keeper.carried
        self.outcomes += [*outcomes, FolderOutcome(warnings=warnings)]
        for source in self._sources:
            stored = [
                (folder, outcome) for (owner, folder), outcome in zip(batch, outcomes, strict=True) if owner is source
            ]
            source.on_committed(ledger, stored)

    def _store_and_settle(
        self, ledger: Ledger, batch: _Batch, before_judging: _Hook
    ) -> tuple[FolderLoader, list[FolderOutcome], list[str]]:
        loader = FolderLoader(ledger, self._secrets)
        outcomes = [loader.store(source.on_storing(folder)) for source, folder in batch]
        return loader, outcomes, loader.finish(before_judging)


def _stops_every_folder(error: Exception) -> bool:
    if isinstance(error, TooLargeError):
        return False
    return isinstance(error, (LedgerError, *STORAGE_FAULTS)) or is_damage(error)


def _weight(folder: Arrival) -> int:
    files = (*folder.files, *folder.neighbours) if isinstance(folder, Folder) else ()
    return sum(file.size * (_IN_MEMORY_WEIGHT if file.is_in_memory else 1) for file in files)
