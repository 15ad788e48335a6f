"""Accept known problems, and withdraw that. `_ledger.all_problems_at` decides how long an acceptance holds."""

from collections.abc import Sequence
from datetime import date
from difflib import get_close_matches
from typing import NamedTuple

from dbt_ledger.common.clock import now
from dbt_ledger.common.errors import LedgerError, UsageError
from dbt_ledger.common.phrases import plain
from dbt_ledger.common.words import counted, short_name, some
from dbt_ledger.health.concerns import Concern, read_concerns
from dbt_ledger.history.lookup import Place
from dbt_ledger.store.ledger import Ledger
from dbt_ledger.upkeep.schedule_ends import EndedSchedule, end_schedules, ended_schedules, withdraw_ends

_SHORTEST_ID = 6


class Terms(NamedTuple):
    reason: str
    until: date | None
    max_failures: int | None


class Accepted(NamedTuple):
    problems: list[Concern]
    # The late jobs that were accepted for good, which ends their schedules.
    ended: list[Concern]


def accept(ledger: Ledger, places: list[Place], name: str, kinds: Sequence[str], terms: Terms) -> Accepted:
    """Accept the open problem of that name, in each of the places that has it."""
    if terms.until and terms.until < now().date():
        raise UsageError(f"--until {terms.until} has passed.")
    concerns = _named(read_concerns(ledger, places, with_marks=True), name, kinds, "open")
    for concern in concerns:
        failures = concern.facts["failures"]
        if terms.max_failures is not None and failures is None:
            raise UsageError(f"--max-failures needs a problem that counts rows, unlike this: {plain(concern.summary)}")
        if terms.max_failures is not None and failures > terms.max_failures:
            raise UsageError(f"It already has {counted(failures, 'failing row')}, which is more than --max-failures.")
    _delete(ledger, concerns)
    ended = [] if terms.until else end_schedules(ledger, concerns, terms.reason)
    problems = [concern for concern in concerns if concern not in ended]
    ledger.insert("acceptances", [_key(concern) | {"mark": concern.mark, **terms._asdict()} for concern in problems])
    return Accepted(problems, ended)


def left_unbuilt(concern: Concern) -> list[str]:
    """Return the names of the models, seeds and snapshots that are not built for as long as a problem lasts."""
    if not concern.traits.leaves_unbuilt:
        return []
    unique_ids = list(concern.facts["blocked_unique_ids"])
    if concern.kind == "failed":
        unique_ids.append(concern.unique_id)
    return [short_name(unique_id) for unique_id in unique_ids if unique_id.startswith(("model.", "seed.", "snapshot."))]


def withdraw(
    ledger: Ledger, places: list[Place], name: str, kinds: Sequence[str]
) -> tuple[list[Concern], list[EndedSchedule]]:
    """Withdraw the acceptance of that name, or else the last ending of that job's schedule in each place."""
    standing = accepted(ledger, places)
    ends = [end for end in ended_schedules(ledger, places) if _is_named(name, {end.job, end.name}, end.problem_id)]
    if ends and (not kinds or "late" in kinds) and not _matching(standing, name, kinds):
        last_ended_at = {end.present_place_id: end.ended_at for end in ends}
        latest = [end for end in ends if end.ended_at == last_ended_at[end.present_place_id]]
        withdraw_ends(ledger, latest)
        return [], latest
    concerns = _named(standing, name, kinds, "accepted")
    _delete(ledger, concerns)
    return concerns, []


def accepted(ledger: Ledger, places: list[Place]) -> list[Concern]:
    """Return the open problems that were accepted, also those that have returned since."""
    return [concern for concern in read_concerns(ledger, places) if concern.facts["accepted_reason"] is not None]


def _is_named(given: str, names: set[str], problem_id: str) -> bool:
    return given.lower() in map(str.lower, names) or (len(given) >= _SHORTEST_ID and problem_id.startswith(given))


def _matching(concerns: list[Concern], name: str, kinds: Sequence[str]) -> list[Concern]:
    of_kind = [concern for concern in concerns if not kinds or concern.kind in kinds]
    return [concern for concern in of_kind if _is_named(name, _names(concern), concern.facts["problem_id"])]


def _named(concerns: list[Concern], name: str, kinds: Sequence[str], state: str) -> list[Concern]:
    found = _matching(concerns, name, kinds)
    if not found:
        known = {known for concern in concerns for known in _names(concern)}
        hint = f" Did you mean {close[0]}?" if (close := get_close_matches(name, known, n=1)) else ""
        raise LedgerError(f"No {state} problem is named '{name}'.{hint} `dbt-ledger query problems` lists them.")
    # Accepting that a model is slow must not accept its failure.
    if len(distinct := {(concern.facts["project"], concern.identity): concern for concern in found}) > 1:
        choices = [f"{c.facts['problem_id']} ({c.kind}: {plain(c.summary)})" for c in distinct.values()]
        raise UsageError(f"Several problems are named '{name}'. Add --kind, or give the id: {some(choices)}.")
    return found


def _names(concern: Concern) -> set[str]:
    """Return what a problem can be called: by its node, its job or its identity, or a misdated run by its id."""
    names = {concern.facts["name"], concern.identity}
    if concern.unique_id:
        names |= {concern.unique_id, short_name(concern.unique_id)}
    if concern.kind == "misdated":
        names.add(concern.facts["invocation_id"])
    return {name for name in names if name}


def _key(concern: Concern) -> dict[str, str]:
    place = {column: concern.facts[column] for column in ("project", "environment", "place")}
    return place | {"identity": concern.identity}


def _delete(ledger: Ledger, concerns: list[Concern]) -> None:
    for concern in concerns:
        ledger.execute(
            """
            delete from _ledger.acceptances
            where project = $project and environment = $environment and place = $place and identity = $identity
            """,
            _key(concern),
        )
