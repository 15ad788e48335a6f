"""The conditions that `check` can fail on. Each returns its reasons to fail. Having no evidence is one."""

from datetime import timedelta
from fractions import Fraction
from typing import NamedTuple

from dbt_ledger.common.options import Location
from dbt_ledger.health import causes, silence, trends
from dbt_ledger.health.concern import Concern, ask
from dbt_ledger.health.rendering import plain
from dbt_ledger.health.summary import utc_now
from dbt_ledger.store.environments import Environment
from dbt_ledger.store.ledger import Ledger, Record


class Measure(NamedTuple):
    noun: str
    part: str
    whole: str

    def share(self, sums: Record) -> Fraction | None:
        return Fraction(sums[self.part], sums[self.whole]) if sums[self.whole] else None

    def told(self, sums: Record) -> str:
        return f"{sums[self.part]:,} of {sums[self.whole]:,} ({float(self.share(sums) or 0):.1%})"


DESCRIBED = Measure("described models", "described_nodes", "node_count")
TESTED = Measure("tested models", "tested_nodes", "node_count")
DOCUMENTED_COLUMNS = Measure("documented columns", "documented_columns", "column_count")
TESTED_COLUMNS = Measure("tested columns", "tested_columns", "column_count")
_NO_MODELS = "no manifest with models is recorded"


def failures(ledger: Ledger, environment: Environment, *, only_new: bool = False) -> list[str]:
    found = causes.root_causes(ledger, environment)
    if only_new:
        broken = [concern for concern in found if concern.kind == "failed" and concern.facts["is_new"]]
    else:
        broken = [concern for concern in found if concern.kind in ("failed", "failed_batches", "skipped")]
    return _told([*_no_run(ledger, environment), *causes.dead_jobs(ledger, environment), *broken])


def regressions(ledger: Ledger, environment: Environment) -> list[str]:
    return _told([*_no_run(ledger, environment), *trends.regressions(ledger, environment)])


def stale_sources(ledger: Ledger, environment: Environment, *, only_errors: bool = False) -> list[str]:
    if not ask(ledger, environment, "main.freshness", "limit 1"):
        return ["no freshness check is recorded"]
    stale = [
        concern
        for concern in causes.root_causes(ledger, environment)
        if concern.kind == "stale" and (concern.severity == "failure" or not only_errors)
    ]
    # dbt leaves out a source whose query fails, so a pass holds only until the data it saw is too old.
    limit = "error_after_seconds" if only_errors else "least(warn_after_seconds, error_after_seconds)"
    latest_check = "select max(started_at) from main.freshness where project = $1 and environment = $2"
    lapsed = ledger.rows(
        f"""select unique_id from main.source_status
        where project = $1 and environment = $2 and epoch(({latest_check}) - max_loaded_at) > {limit}""",
        [environment.project, environment.environment],
    )
    unchecked = [concern for concern in causes.unchecked_sources(ledger, environment) if (concern.unique_id,) in lapsed]
    return _told(stale + unchecked)


def low_coverage(ledger: Ledger, environment: Environment, measure: Measure, percent: float) -> list[str]:
    now, _ = _coverage(ledger, environment)
    if now is None:
        return [_NO_MODELS]
    is_low = 100 * (measure.share(now) or 0) < Fraction(str(percent))
    return [f"{measure.noun}: {measure.told(now)}"] if is_low else []


def coverage_drop(ledger: Ledger, environment: Environment) -> list[str]:
    now, earlier = _coverage(ledger, environment)
    if now is None:
        return [_NO_MODELS]
    drops = {
        measure: f"{measure.noun}: {measure.told(now)}, down from {measure.told(before)} on {before['day']}"
        for measure in (DESCRIBED, TESTED, DOCUMENTED_COLUMNS, TESTED_COLUMNS)
        for before in earlier
        # The first catalog reveals the undeclared columns, which is no step back.
        if measure.whole == "node_count" or before["has_catalog"] == now["has_catalog"]
        if (measure.share(now) or 0) < (measure.share(before) or 0)
    }
    return list(drops.values())


def old_run(ledger: Ledger, environment: Environment, max_age: timedelta) -> list[str]:
    return _told(silence.missing_run(ledger, environment, utc_now(), max_age))


def pending_files(db: Location) -> list[str]:
    return _told(silence.pending_files(db))


def _no_run(ledger: Ledger, environment: Environment) -> list[Concern]:
    return silence.missing_run(ledger, environment, utc_now(), max_age=None)


def _coverage(ledger: Ledger, environment: Environment) -> tuple[Record | None, list[Record]]:
    states = ledger.records(
        "select * from _ledger.coverage_trend where environment_id = ? order by day desc", [environment.environment_id]
    )
    return next((state for state in states if state["is_now"]), None), [s for s in states if not s["is_now"]]


def _told(concerns: list[Concern]) -> list[str]:
    return [plain(concern.summary) for concern in concerns]
