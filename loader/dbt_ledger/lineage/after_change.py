"""Trace lineage after a change to the ledger, without ever failing that change."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

import duckdb

from dbt_ledger.common.errors import DamagedLedgerError
from dbt_ledger.common.workers import meanwhile
from dbt_ledger.store.attaching import is_damage
from dbt_ledger.store.ledger import Ledger

if TYPE_CHECKING:
    from dbt_ledger.lineage.update import Steps, Work

_NODES_WORTH_A_WORKER = 300


class LineageAfterLoad:
    """Traces a night's few edits while the load is judged, and leaves longer work until the ledger is closed."""

    def __init__(self) -> None:
        self._work: Work | None = None
        self._quick_steps: Callable[[], Steps | None] | None = None
        self._worker = ExitStack()
        self._warnings: list[str] = []

    def begin(self, ledger: Ledger) -> None:
        """Call it once the load's places are settled. It only reads, so the transaction may still be open."""
        from dbt_ledger.lineage.update import find_work, quick_steps

        self.stop()
        try:
            work = self._work = find_work(ledger)
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error  # Not a fault of the store's, so the load is tried again without lineage.
        if work:
            is_large = sum(map(len, work.nodes.values())) >= _NODES_WORTH_A_WORKER
            self._quick_steps = self._worker.enter_context(
                meanwhile(partial(quick_steps, work), is_worthwhile=is_large)
            )

    def save(self, ledger: Ledger) -> None:
        """Call it once the load is committed."""
        with _never_fatal(self._warnings):
            from dbt_ledger.lineage.update import save

            if not self._quick_steps:
                self.begin(ledger)
            work, self._work = self._work, None
            if work and self._quick_steps:
                steps = self._quick_steps()
                if steps is None:
                    self._work = work
                else:
                    save(ledger, steps, work)

    def stop(self) -> None:
        """End the worker, if there is one."""
        self._quick_steps = None
        self._worker.close()

    def finish(self, db: str, wait: float) -> list[str]:
        """Call it with the ledger closed. Return warnings."""
        if self._work:
            with _never_fatal(self._warnings):
                from dbt_ledger.lineage.update import trace_and_save

                trace_and_save(db, wait, self._work)
        return self._warnings


def trace_lineage(db: str, wait: float) -> list[str]:
    """Bring lineage up to date, with the ledger closed. Return warnings."""
    warnings: list[str] = []
    with _never_fatal(warnings):
        from dbt_ledger.lineage.update import update_lineage

        update_lineage(db, wait)
    return warnings


@contextmanager
def _never_fatal(warnings: list[str]) -> Iterator[None]:
    """The change is committed, so no fault may fail it now, unless the ledger is damaged."""
    try:
        yield
    except Exception as error:
        if isinstance(error, DamagedLedgerError) or is_damage(error):
            raise
        cause = "it ran out of memory" if isinstance(error, MemoryError) else error
        warnings.append(f"Column lineage is not up to date, and the next load will try again: {cause}")
