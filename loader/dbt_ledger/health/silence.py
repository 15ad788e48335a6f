"""Reasons why the ledger may not know about last night at all."""

from datetime import datetime, timedelta

from dbt_ledger.common.options import Location
from dbt_ledger.common.words import duration, when
from dbt_ledger.health.concern import Concern, Quoted
from dbt_ledger.ingest.sources.pending.folder import pending_folder, waiting
from dbt_ledger.store.environments import Environment
from dbt_ledger.store.ledger import Ledger


def missing_run(ledger: Ledger, environment: Environment, now: datetime, max_age: timedelta | None) -> list[Concern]:
    """Go by the wall clock: when dbt stops running, the ledger's own present stands still too."""
    [(newest, has_run_a_node)] = ledger.rows(
        """
        select max(finished_at), bool_or(result_count > 0)
        from _ledger.timeline left join _ledger.run_summaries on run_summaries.file_id = timeline.results_file_id
        where is_execution and environment_id = ?
        """,
        [environment.environment_id],
    )
    if not has_run_a_node:
        advice = "`dbt docs generate` overwrites a build's results: load before it, or use `dbt-ledger run`"
        return [
            Concern("warning", "no_run", None, ["no model, seed, snapshot or test is known to have run"], [[advice]])
        ]
    if max_age is None or now - newest <= max_age:
        return []
    age = (now - newest).total_seconds()
    summary = f"the newest run is {duration(age)} old: it finished at {when(newest)}"
    return [Concern("warning", "old", None, [summary], facts={"finished_at": newest, "age_seconds": round(age)})]


def pending_files(db: Location) -> list[Concern]:
    if not (count := len(waiting(db))):
        return []
    folder = str(pending_folder(db))
    batches = "1 batch of files waits" if count == 1 else f"{count:,} batches of files wait"
    advice = "`dbt-ledger load` takes them in; until then their runs are missing here"
    facts = {"folder": folder, "batches": count}
    return [Concern("warning", "pending", None, [f"{batches} in ", Quoted(folder)], [[advice]], facts)]
