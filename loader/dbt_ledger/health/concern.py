"""One thing that needs attention, in words and as data."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from dbt_ledger.store.environments import Environment
from dbt_ledger.store.ledger import Ledger, Record

Severity = Literal["failure", "warning", "note"]


class Quoted(str):
    """Text that came from the user's project, which must stay text wherever it is shown."""

    __slots__ = ()


Phrase = Sequence[str]  # Our words and Quoted ones, to be joined as they are.


class Concern(NamedTuple):
    severity: Severity
    kind: str
    unique_id: str | None
    summary: Phrase
    details: Sequence[Phrase] = ()
    facts: Mapping[str, Any] = {}  # The row of the view that reported it.


def ask(ledger: Ledger, environment: Environment, relation: str, rest: str = "") -> list[Record]:
    """Return the environment's rows of a relation. `rest` continues the where clause."""
    return ledger.records(
        f"select * exclude (project, environment) from {relation} where project = ? and environment = ? {rest}",
        [environment.project, environment.environment],
    )


def short_name(unique_id: str) -> Quoted:
    """An id without its type and package, or a generic test's hash. A source keeps its source, a model its version."""
    resource_type, _, name = [*unique_id.split(".", 2), "", ""][:3]
    return Quoted((name.rsplit(".", 1)[0] if resource_type == "test" else name) or unique_id)


def listed(items: Sequence[Phrase], most: int = 3) -> list[str]:
    words = [word for item in items[:most] for word in (", ", *item)][1:]
    return [*words, f" and {len(items) - most:,} more"] if len(items) > most else words
