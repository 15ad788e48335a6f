"""`dbt-ledger check`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer

from dbt_ledger.cli.ages import parse_age
from dbt_ledger.cli.options import DEFAULT_DB, READ_WAIT_SECONDS, Db, Env, Project, Wait
from dbt_ledger.cli.output import say, tell
from dbt_ledger.store.connection import open_for_reading
from dbt_ledger.store.environments import Environment, choose_environment
from dbt_ledger.store.ledger import Ledger

app = typer.Typer()

_MOST_REASONS = 10


def _condition(flag: str, fails_if: str, **settings: Any) -> Any:
    return typer.Option(flag, help=fails_if, rich_help_panel="Fail if", **settings)


def _percentage(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 100:  # NaN too, which typer's own range lets through.
        raise typer.BadParameter("give a percentage from 0 to 100")
    return value


def _floor(flag: str, what: str) -> Any:
    return _condition(flag, f"A smaller share of {what}.", metavar="PERCENT", callback=_percentage)


@app.command(rich_help_panel="Ask")
def check(
    failures: Annotated[bool, _condition("--failures", "Anything is failing, or was left unbuilt.")] = False,
    new_failures: Annotated[bool, _condition("--new-failures", "Something has just begun to fail.")] = False,
    regressions: Annotated[bool, _condition("--regressions", "A model has become slower.")] = False,
    stale_sources: Annotated[
        bool, _condition("--stale-sources", "A source is past warn_after or error_after.")
    ] = False,
    source_errors: Annotated[bool, _condition("--source-errors", "A source is past error_after.")] = False,
    min_described: Annotated[float | None, _floor("--min-described", "models has a description")] = None,
    min_tested: Annotated[float | None, _floor("--min-tested", "models has a data test")] = None,
    min_documented_columns: Annotated[float | None, _floor("--min-documented-columns", "columns is described")] = None,
    min_tested_columns: Annotated[float | None, _floor("--min-tested-columns", "columns is tested")] = None,
    coverage_drop: Annotated[bool, _condition("--coverage-drop", "One of those four is lower than before.")] = False,
    max_age: Annotated[
        str | None, _condition("--max-age", "The newest run is older, as in 26h.", metavar="AGE")
    ] = None,
    pending: Annotated[bool, _condition("--pending", "Files wait in the pending folder.")] = False,
    db: Db = DEFAULT_DB,
    env: Env = None,
    project: Project = None,
    wait: Wait = READ_WAIT_SECONDS,
) -> None:
    """Exit with 1 if any of the chosen conditions holds. With none chosen, check for failures."""
    from dbt_ledger.health import conditions

    switches: list[tuple[bool, str, Callable[[Ledger, Environment], list[str]]]] = [
        (failures, "no failures", conditions.failures),
        (new_failures, "no new failures", partial(conditions.failures, only_new=True)),
        (regressions, "no regressions", conditions.regressions),
        (stale_sources, "no stale sources", conditions.stale_sources),
        (source_errors, "no source errors", partial(conditions.stale_sources, only_errors=True)),
        (coverage_drop, "no drop in coverage", conditions.coverage_drop),
        (pending, "no pending files", lambda *_: conditions.pending_files(db)),
    ]
    chosen = {claim: condition for is_chosen, claim, condition in switches if is_chosen}
    for floor, measure in (
        (min_described, conditions.DESCRIBED),
        (min_tested, conditions.TESTED),
        (min_documented_columns, conditions.DOCUMENTED_COLUMNS),
        (min_tested_columns, conditions.TESTED_COLUMNS),
    ):
        if floor is not None:
            chosen[f"at least {floor:g}% {measure.noun}"] = partial(
                conditions.low_coverage, measure=measure, percent=floor
            )
    if max_age is not None:
        chosen[f"a run within {max_age}"] = partial(conditions.old_run, max_age=parse_age(max_age))

    with open_for_reading(db, wait) as ledger:
        environment = choose_environment(ledger, env, project, tell)
        chosen = chosen or {"no failures": conditions.failures}
        verdicts = {claim: condition(ledger, environment) for claim, condition in chosen.items()}

    for claim, reasons in verdicts.items():
        say(f"{'FAIL' if reasons else 'ok  '}  {claim}")
        for reason in reasons[:_MOST_REASONS]:
            say(f"      {reason}")
        if len(reasons) > _MOST_REASONS:
            say(f"      and {len(reasons) - _MOST_REASONS:,} more")
    if any(verdicts.values()):
        raise typer.Exit(1)
