"""What works, but is getting worse: slowdowns, flaky tests, and tables that lost columns or rows."""

from collections import defaultdict

from dbt_ledger.common.words import counted, duration, when
from dbt_ledger.health.concern import Concern, Phrase, Quoted, ask, listed, short_name
from dbt_ledger.store.environments import Environment
from dbt_ledger.store.ledger import Ledger, Record

_ASPECTS = {"sql": "SQL", "config": "config", "macro": "macros"}


def regressions(ledger: Ledger, environment: Environment) -> list[Concern]:
    return [
        Concern("warning", "slower", step["unique_id"], _slowdown(step), [_blame(step)], step)
        for step in ask(ledger, environment, "main.regressions")
    ]


def unconfirmed_slowdowns(ledger: Ledger, environment: Environment) -> list[Concern]:
    return [
        Concern("note", "maybe_slower", step["unique_id"], [*_slowdown(step), "; too new to confirm"], facts=step)
        for step in ask(ledger, environment, "main.regressions_with(min_builds := 1)", "and slow_builds < 3")
    ]


def flaky_tests(ledger: Ledger, environment: Environment) -> list[Concern]:
    return [
        Concern("note" if test["is_edited_since"] else "warning", "flaky", test["unique_id"], _flakes(test), facts=test)
        for test in ask(ledger, environment, "main.flaky_tests")
    ]


def schema_changes(ledger: Ledger, environment: Environment) -> list[Concern]:
    """One concern per node that lost or retyped a column in the last week. A new column breaks nothing."""
    by_node: dict[str, dict[str, Record]] = defaultdict(dict)
    for change in ask(ledger, environment, "main.schema_changes", f"{_last_week(environment)} order by started_at"):
        columns = by_node[change["unique_id"]]
        if change["change"] in ("column_dropped", "column_retyped"):
            columns[change["column_name"]] = change
        else:  # It may have come back.
            columns.pop(change["column_name"], None)
    return [_reshaped(node, list(columns.values())) for node, columns in sorted(by_node.items()) if columns]


def row_count_drops(ledger: Ledger, environment: Environment) -> list[Concern]:
    return [
        Concern("warning", "shrank", drop["unique_id"], _shrinkage(drop), facts=drop)
        for drop in ask(ledger, environment, "main.row_count_drops", f"and is_standing {_last_week(environment)}")
    ]


def _last_week(environment: Environment) -> str:
    latest = f"select latest_at from _ledger.environments where environment_id = {environment.environment_id:d}"
    return f"and started_at > ({latest}) - interval 7 days"


def _slowdown(step: Record) -> Phrase:
    builds = counted(step["slow_builds"], "full build" if step["is_full_refresh"] else "build")
    times = f"{duration(step['before_seconds'])} to {duration(step['after_seconds'])}"
    return ["model ", short_name(step["unique_id"]), f": {times}, {builds} since {when(step['first_slow_at'])}"]


def _blame(step: Record) -> Phrase:
    if step["code_changed"] is None:
        return ["no manifest tells whether it was edited then"]
    if not step["code_changed"]:
        return ["its code did not change then"]
    return [f"began with an edit to its {' and '.join(_ASPECTS[change] for change in step['changes'])}"]


def _flakes(test: Record) -> Phrase:
    record = f"failed {test['failure_count']:,} of {counted(test['verdict_count'], 'run')}"
    edited = ", and has been edited since" if test["is_edited_since"] else ""
    return ["test ", short_name(test["unique_id"]), f": {record}, last at {when(test['last_failed_at'])}{edited}"]


def _reshaped(unique_id: str, changes: list[Record]) -> Concern:
    latest = changes[-1]
    columns = listed([_column_change(change) for change in changes])
    summary = [
        f"{latest['resource_type']} ",
        short_name(unique_id),
        ": ",
        *columns,
        f", at {when(latest['started_at'])}",
    ]
    return Concern("warning", "schema", unique_id, summary, facts={"changes": changes})


def _column_change(change: Record) -> Phrase:
    column = Quoted(change["column_name"])
    if change["change"] == "column_retyped":
        return [column, " went from ", Quoted(change["old_type"]), " to ", Quoted(change["new_type"])]
    return ["lost ", column, " (still in YAML)" if change["is_declared"] else ""]


def _shrinkage(drop: Record) -> Phrase:
    rows = f"{drop['previous_row_count']:,} to {counted(drop['row_count'], 'row')}"
    return [f"{drop['resource_type']} ", short_name(drop["unique_id"]), f": {rows}, at {when(drop['started_at'])}"]
