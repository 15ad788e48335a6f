"""Resolve what a user names on the command line: an environment or an invocation."""

from collections.abc import Callable
from typing import NamedTuple

from dbt_ledger.common.errors import LedgerError
from dbt_ledger.common.sql_text import json_array, unnested
from dbt_ledger.store.ledger import Ledger

_PRODUCTION_NAMES = ("prod", "production", "prd")


class Environment(NamedTuple):
    project: str
    environment: str
    environment_id: int


def matching_environments(ledger: Ledger, environment: str | None, project: str | None) -> list[Environment]:
    """Return the matching environments, those with the most executions first. Matching none is an error."""
    known = [
        Environment(*row)
        for row in ledger.rows("""
            select project, environment, environment_id from _ledger.timeline
            group by all order by count(*) filter (is_execution) desc, max(sequence) desc
        """)
    ]
    if not known:
        raise LedgerError(f"{ledger.name} holds no invocation yet.")
    matching = [k for k in known if environment in (None, k.environment) and project in (None, k.project)]
    if not matching:
        asked = " in ".join(
            f"{what} '{name}'" for what, name in (("environment", environment), ("project", project)) if name
        )
        raise LedgerError(f"{ledger.name} has no {asked}. It has {_listed(known)}.")
    return matching


def choose_environment(
    ledger: Ledger, environment: str | None, project: str | None, tell: Callable[[str], None] | None = None
) -> Environment:
    """Return the one named, else prod, else the one with the most executions."""
    matching = matching_environments(ledger, environment, project)
    best = [k for k in matching if k.environment.lower() in _PRODUCTION_NAMES] or matching
    if len({k.project for k in best}) > 1:
        raise LedgerError(f"{ledger.name} holds several projects: {_listed(best)}. Choose one with --project.")
    if tell and (others := [k for k in matching if k != best[0]]):
        tell(f"Showing {_listed(best[:1])}; --env also takes {_listed(others)}.")
    return best[0]


def invocations_in(ledger: Ledger, environments: list[Environment]) -> list[str]:
    rows = ledger.rows(
        f"select invocation_id from _ledger.invocations where environment_id in (select {unnested('INTEGER')})",
        [json_array(found.environment_id for found in environments)],
    )
    return [invocation_id for (invocation_id,) in rows]


def find_invocation(ledger: Ledger, prefix: str) -> str:
    """Return the invocation with this id, or the only one whose id starts so."""
    ids = ledger.rows(
        "select invocation_id from _ledger.invocations where starts_with(invocation_id, ?) order by all limit 2",
        [prefix],
    )
    if not prefix or not ids:
        raise LedgerError(f"{ledger.name} has no invocation '{prefix}'.")
    if len(ids) > 1 and ids[0][0] != prefix:
        raise LedgerError(f"Several invocations start with '{prefix}'. Give more of the id.")
    return str(ids[0][0])


def _listed(environments: list[Environment]) -> str:
    return ", ".join(f"{found.environment} ({found.project})" for found in environments)
