"""Load what a command left."""

from collections.abc import Collection

from dbt_ledger.ingest.load_report import LoadReport
from dbt_ledger.ingest.loop import load_from
from dbt_ledger.ingest.sources.local import LocalSource
from dbt_ledger.ingest.sources.run.guard import Guarded
from dbt_ledger.lineage.after_change import trace_lineage


def load_guarded(guarded: Guarded, db: str, keep: Collection[str], wait: float, *, lineage: bool) -> LoadReport:
    """Load the pending folder. After a signal, skip the wait and the lineage, to exit quickly."""
    wait = 0 if guarded.was_interrupted else wait
    report = load_from(LocalSource(guarded.unsaved, db, keep=keep), db=db, keep=keep, wait=wait)
    if lineage and not guarded.was_interrupted:
        report.warnings += trace_lineage(db, wait)
    report.already_loaded.clear()  # These are only what the command found in the target folder.
    return report
