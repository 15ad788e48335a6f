"""Load what a command left."""

from collections.abc import Collection

from dbt_ledger.ingest.load_report import LoadReport
from dbt_ledger.ingest.loop import load_from
from dbt_ledger.ingest.sources.local import LocalSource
from dbt_ledger.ingest.sources.run.guard import Guarded


def load_guarded(guarded: Guarded, db: str, keep: Collection[str], wait: float, *, lineage: bool) -> LoadReport:
    """Load the pending folder. After a signal, skip the wait and the lineage, to exit quickly."""
    wait = 0 if guarded.was_interrupted else wait
    source = LocalSource(guarded.unsaved, db, keep=keep)
    report = load_from(source, db=db, keep=keep, wait=wait, lineage=lineage and not guarded.was_interrupted)
    report.already_loaded.clear()  # These are only what the command found in the target folder.
    return report
