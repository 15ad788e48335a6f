"""Trace lineage after a change to the ledger, without ever failing that change."""

from dbt_ledger.common.errors import DamagedLedgerError


def trace_lineage(db: str, wait: float) -> list[str]:
    """Return warnings. The load is committed, so no fault here may fail it, unless the ledger is damaged."""
    try:
        from dbt_ledger.lineage.update import update_lineage

        update_lineage(db, wait)
    except DamagedLedgerError:
        raise
    except Exception as error:
        return [f"Column lineage is not up to date, and the next load will try again: {error}"]
    return []
