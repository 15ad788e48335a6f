"""Choose the state that the `state` command writes."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dbt_ledger.common.errors import LedgerError
from dbt_ledger.common.words import duration, some
from dbt_ledger.compare.states.good import NoGoodStateError, last_good_state
from dbt_ledger.compare.states.state import State, StoredRun
from dbt_ledger.compare.states.stored import latest_manifest, run_by_id, stored_state
from dbt_ledger.store.connection import open_for_reading
from dbt_ledger.store.environments import Environment, choose_environment, find_invocation
from dbt_ledger.store.ledger import Ledger


class ChosenState(NamedTuple):
    state: State
    age: timedelta
    warnings: list[str]


def choose_state(
    db: str,
    wait: float,
    *,
    invocation: str | None,
    latest: bool,
    env: str | None,
    project: str | None,
    max_age: timedelta | None,
    tell: Callable[[str], None],
) -> ChosenState:
    """Take the invocation's manifest, else the environment's latest, else that of its last good run."""
    warnings: list[str] = []
    with open_for_reading(db, wait) as ledger:
        if invocation is not None:
            run = run_by_id(ledger, find_invocation(ledger, invocation))
            if env not in (None, run.environment.environment) or project not in (None, run.environment.project):
                raise LedgerError(f"{run} is not in the environment that --env and --project name.")
        else:
            environment = choose_environment(ledger, env, project, tell)
            run = latest_manifest(ledger, environment) if latest else _good_run(ledger, environment, tell, warnings)
        # By the wall clock: when prod has stopped running, the ledger's own present stands still too.
        age = max(datetime.now(UTC) - run.finished_at.replace(tzinfo=UTC), timedelta())
        if max_age is not None and age > max_age:
            limit = duration(max_age.total_seconds())
            raise LedgerError(f"The state is {duration(age.total_seconds())} old, past --max-age ({limit}): {run}.")
        return ChosenState(stored_state(ledger, run), age, warnings)


def _good_run(ledger: Ledger, environment: Environment, tell: Callable[[str], None], warnings: list[str]) -> StoredRun:
    try:
        good = last_good_state(ledger, environment)
    except NoGoodStateError as error:
        raise LedgerError(f"{error} To take one anyway, give --latest or --invocation.") from error
    if good.passed_over:
        tell(f"Passed over a later green run: {good.passed_over}.")
    if good.never_run:
        warnings.append(
            f"{environment.environment} has never run {some(good.never_run)}, so CI may have nothing to defer to"
        )
    return good.run
