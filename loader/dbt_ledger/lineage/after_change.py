"""Trace lineage after a change to the ledger, without ever failing that change."""


def trace_lineage(db: str, wait: float) -> list[str]:
    """Return warnings. The load is committed, so no fault here may fail it."""
    try:
        from dbt_ledger.lineage.update import update_lineage

        update_lineage(db, wait)
    except Exception as error:
        return [f"Column lineage is not up to date, and the next load will try again: {error}"]
    return []
