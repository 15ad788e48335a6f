"""Everything that `status` says, as data."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dbt_ledger.common.options import Location
from dbt_ledger.common.words import counted, when
from dbt_ledger.health import causes, silence, trends
from dbt_ledger.health.concern import Concern, Phrase, Quoted, ask
from dbt_ledger.store.environments import Environment
from dbt_ledger.store.ledger import Ledger, Record

# A nightly job, and two hours for it to be late.
DEFAULT_MAX_AGE = timedelta(hours=26)
_SEVERITIES = ("failure", "warning", "note")


class Summary(NamedTuple):
    project: str
    environment: str
    outcome: str  # failure, warning or success: the worst of the concerns.
    headline: str
    last_job: Record | None
    concerns: list[Concern]


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def summarise(
    ledger: Ledger, environment: Environment, db: Location, max_age: timedelta | None = DEFAULT_MAX_AGE
) -> Summary:
    """Doubts about the evidence come first, then the concerns from the worst down."""
    doubts = [*silence.missing_run(ledger, environment, utc_now(), max_age), *silence.pending_files(db)]
    found = [
        concern
        for find in (
            causes.dead_jobs,
            causes.root_causes,
            causes.unchecked_sources,
            trends.row_count_drops,
            trends.regressions,
            trends.schema_changes,
            trends.flaky_tests,
            trends.unconfirmed_slowdowns,
        )
        for concern in find(ledger, environment)
    ]
    concerns = doubts + sorted(found, key=lambda concern: _SEVERITIES.index(concern.severity))
    counts = Counter[str](concern.severity for concern in concerns)
    outcome = "failure" if counts["failure"] else "warning" if counts["warning"] else "success"
    jobs = ask(ledger, environment, "main.job_runs", "order by finished_at desc, invocation_id limit 1")
    last_job = jobs[0] if jobs else None
    return Summary(environment.project, environment.environment, outcome, _headline(counts), last_job, concerns)


def describe_job(job: Record) -> Phrase:
    ending = {"success": "succeeded", "warning": "ended with warnings", "failure": "failed"}[job["final_outcome"]]
    if job["attempts"] > 1:
        ending += f" after {job['attempts']} attempts"
    counts = [
        f"{job[column]:,} {word}"
        for column, word in (
            ("succeeded_nodes", "ok"),
            ("warned_nodes", "warned"),
            ("failed_nodes", "failed"),
            ("skipped_nodes", "skipped"),
        )
        if job[column]
    ]
    command = Quoted(" ".join(filter(None, ["dbt", job["command"], job["selection"]])))
    scope = " (part of the project)" if job["is_partial"] and not job["selection"] else ""
    results = ", ".join(counts) or "no node ran"
    return ["Last job: ", command, f"{scope} at {when(job['started_at'])} UTC {ending} ({results})."]


def _headline(counts: Counter[str]) -> str:
    parts = [counted(counts[severity], severity) for severity in ("failure", "warning") if counts[severity]]
    return " and ".join(parts) or "all is well"
