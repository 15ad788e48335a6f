"""Work out which places are live, and which one stands for its environment: the rows of `_ledger.places`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import NamedTuple

from dbt_ledger.common.clock import later_by
from dbt_ledger.history.identify.invocation import LOGGED, MISDATED, NAMED_BY, UNKNOWN
from dbt_ledger.history.identify.names import EnvironmentNames
from dbt_ledger.history.jobs.slots import Slot, came_when_due
from dbt_ledger.history.thresholds import (
    A_MISSED_NIGHT,
    LAPSES_AFTER,
    SUPERSEDED_FAILURES_STAND_FOR,
)

# Given some place ids, return the names of the models that each ran in the month before it last ran any.
ModelReader = Callable[[list[int]], Mapping[int, frozenset[str]]]


class Execution(NamedTuple):
    sequence: int
    started_at: datetime


class PlaceUse(NamedTuple):
    """When and how a place was used: a row of `_ledger.place_spans`, which explains the fields."""

    place_id: int
    environment_id: int
    project: str
    environment: str
    place: str
    first_seen_at: datetime
    last_seen_at: datetime
    latest_at: datetime
    recent_since: datetime
    last_sequence: int
    has_rhythm: bool = False
    # Someone has ended a schedule in its environment, and in this very place.
    has_ended_schedule: bool = False
    has_own_ending: bool = False
    # The fields of a Slot for each of its schedules.
    due_times: Sequence[tuple[datetime, datetime, float]] = ()
    is_misdated: bool = False
    environment_sources: Sequence[str] = ("label",)
    # What its runs were called before they joined its environment.
    own_environments: Sequence[str] = ()
    first_executions: Sequence[Execution] = ()
    last_executed_at: datetime = datetime.min
    last_ran_at: datetime | None = None
    recent_builds: int = 0
    manifest_sequence: int | None = None
    manifest_file_id: int | None = None
    manifest_invocation_id: str | None = None
    executed_sequence: int | None = None
    executed_file_id: int | None = None

    @property
    def has_had_rhythm(self) -> bool:
        return self.has_rhythm or self.has_own_ending


class PlaceRow(NamedTuple):
    place_id: int
    environment_id: int
    project: str
    environment: str
    place: str
    is_production: bool
    is_default_subject: bool
    state: str
    is_judged: bool
    rank: int
    is_current: bool
    has_rhythm: bool
    is_misdated: bool
    first_seen_at: datetime
    last_seen_at: datetime
    last_ran_at: datetime | None
    latest_at: datetime
    recent_since: datetime
    manifest_sequence: int | None
    manifest_file_id: int | None
    manifest_invocation_id: str | None
    executed_sequence: int | None
    executed_file_id: int | None
    judged_until: datetime | None
    superseded_at: datetime | None
    heir_id: int | None
    keeps_promises: bool


@dataclass(eq=False)
class _Standing:
    """A place while its state is worked out."""

    use: PlaceUse
    is_production: bool
    state: str = "live"
    is_judged: bool = True
    judged_until: datetime | None = None
    superseded_at: datetime | None = None
    heir_id: int | None = None
    # A place that supersedes it has gone on for more than a night.
    has_handed_over: bool = False

    @property
    def recurs(self) -> bool:
        first = self.use.first_executions
        return bool(first) and self.use.last_executed_at - first[0].started_at > A_MISSED_NIGHT

    @property
    def is_lasting(self) -> bool:
        return self.use.has_rhythm or self.recurs


def place_rows(uses: Sequence[PlaceUse], read_models: ModelReader, names: EnvironmentNames) -> list[PlaceRow]:
    """Return the state of each place. `uses` has all the places of some projects, first seen first."""
    environments: dict[tuple[str, str], list[_Standing]] = defaultdict(list)
    for use in uses:
        environments[use.project, use.environment].append(
            _Standing(use, names.is_production(use.project, use.environment))
        )
    peer_groups = _peer_groups(environments)
    # A project that is renamed goes on in a place of the same name.
    namesakes: dict[tuple[str, str], list[_Standing]] = defaultdict(list)
    for peers in peer_groups:
        _lapse(peers)
        for place in peers:
            namesakes[place.use.environment, place.use.place].append(place)
    for peers in (*peer_groups, *namesakes.values()):
        may_replace = [one for one in peers if not names.has_separate_places(one.use.project, one.use.environment)]
        if may_replace:
            _supersede(may_replace, read_models)

    production: dict[str, list[PlaceUse]] = defaultdict(list)
    for (project, _), places in environments.items():
        production[project] += [place.use for place in places if place.is_production]
    subjects = set()
    for (project, environment), places in environments.items():
        is_subject = places[0].is_production or not production[project]
        candidates = [place.use for place in places if _may_be_production(place.use, names)]
        if is_subject or any(_may_be_the_real_one(use, production[project]) for use in candidates):
            subjects.add((project, environment))
    with_lasting_subject = {
        key[0] for key in subjects if any(place.is_lasting and place.is_judged for place in environments[key])
    }

    rows: list[PlaceRow] = []
    for key, places in environments.items():
        rows += _ranked(places, is_default_subject=key in subjects, has_lasting_subject=key[0] in with_lasting_subject)
    return rows


def _may_be_production(use: PlaceUse, names: EnvironmentNames) -> bool:
    # `dbt init` calls the default target `dev`, and many schedulers keep that. So the schemas say more than a log does.
    telling_name = use.place if LOGGED in use.environment_sources else use.environment
    return names.may_be_production(use.project, use.environment, telling_name)


def _may_be_the_real_one(use: PlaceUse, production: list[PlaceUse]) -> bool:
    """Tell whether a scheduled place must be judged, although only others are production by their names.

    So it is where the scheduler's target is called `snowflake` and an engineer's is called `prod`, or where `prod_eu`
    is added beside it.
    """
    if not use.has_rhythm:
        return False
    namesakes = [other for other in production if other.place == use.place]
    if any(other.first_seen_at > use.last_executed_at and _ran_when_due(other, use) for other in namesakes):
        return False  # Its target was renamed.
    scheduled = [other for other in namesakes or production if other.has_rhythm or other.has_ended_schedule]
    if all(other.last_seen_at < use.first_seen_at for other in scheduled):
        return bool(namesakes) or not scheduled
    first_at = min(other.first_seen_at for other in production)
    return not namesakes and use.first_seen_at + LAPSES_AFTER < first_at < use.last_executed_at


def _peer_groups(environments: Mapping[tuple[str, str], list[_Standing]]) -> list[list[_Standing]]:
    """Return the groups of places that can outlast and supersede each other. A misdated place is in none."""
    groups: dict[tuple[str, str | None], list[_Standing]] = defaultdict(list)
    for (project, environment), places in environments.items():
        is_named = _is_named(places)
        # Environments that are named only by their location are each other's places. So are the names of production.
        key = (project, environment if is_named or environment == UNKNOWN else None)
        if is_named and places[0].is_production:
            key = (project, "")
        for place in places:
            if not place.use.is_misdated:
                groups[key].append(place)
            elif len(places) > 1:
                place.state, place.is_judged = MISDATED, False
    return list(groups.values())


def _lapse(peers: list[_Standing]) -> None:
    latest_at = max(place.use.last_seen_at for place in peers)
    for place in peers:
        use = place.use
        # Where production has built for more than a week, silence is no sign that it was a trial.
        is_kept = use.has_rhythm or (place.is_production and use.last_seen_at - use.first_seen_at > LAPSES_AFTER)
        if not is_kept and latest_at - use.last_seen_at > LAPSES_AFTER:
            place.state, place.is_judged = "lapsed", False
            place.judged_until = use.last_seen_at + LAPSES_AFTER


def _supersede(peers: list[_Standing], read_models: ModelReader) -> None:
    """Mark each place whose models a newer, live place has since built."""
    latest_at = max(place.use.last_seen_at for place in peers)
    built = [place for place in peers if place.use.first_executions and place.is_judged]
    # Newest first, since only a place that was first built later can supersede another.
    built.sort(key=lambda place: place.use.first_executions[0].sequence, reverse=True)
    newer = {}
    for position, place in enumerate(built):
        newer[place] = [other for other in built[:position] if _may_follow(other, place) and _began_after(other, place)]
    if not any(newer.values()):
        return

    models = read_models([place.use.place_id for place in built])
    has_most_of = cache(_has_most_of)  # Most places have run the same models.
    for place in built:
        own = models[place.use.place_id]
        successors = [other for other in newer[place] if has_most_of(models[other.use.place_id], own)]
        live = [other for other in successors if other.state == "live"]
        # Many places that are each built once are pull requests, and do not take over a schedule.
        are_pull_requests = place.use.has_had_rhythm and len(successors) > 1 and not any(one.recurs for one in live)
        if place.use.has_had_rhythm:
            live = [other for other in live if other.recurs or _ran_when_due(other.use, place.use)]
        if not live or are_pull_requests:
            continue
        last_at = place.use.last_executed_at
        starts = [execution.started_at for other in successors for execution in other.use.first_executions[:2]]
        place.has_handed_over = any(other.use.last_executed_at - last_at > A_MISSED_NIGHT for other in live)
        heir = max(live, key=lambda other: other.use.last_executed_at).use
        if place.use.has_had_rhythm and heir.project == place.use.project:
            place.heir_id = heir.place_id
        place.superseded_at = min(start for start in starts if start > last_at)
        judged_until = later_by(place.superseded_at, SUPERSEDED_FAILURES_STAND_FOR)
        place.state = "superseded"
        place.is_judged = latest_at <= judged_until
        place.judged_until = None if place.is_judged else judged_until


def _ran_when_due(newer: PlaceUse, older: PlaceUse) -> bool:
    """Tell whether a place has run at a time at which another was due, and had not. A trial has not."""
    starts = [newer.last_executed_at, *(execution.started_at for execution in newer.first_executions)]
    slots = [Slot(*times) for times in older.due_times]
    # A job may have stopped while its place went on.
    owed = [slot for slot in slots if slot.late_at >= older.last_executed_at]
    return any(came_when_due(start, slot, older.last_executed_at) for slot in owed for start in starts)


def _may_follow(newer: _Standing, older: _Standing) -> bool:
    """Under another name of production, other schemas are another region, which does not excuse one that stopped."""
    if newer.use.environment == older.use.environment or not _is_named([newer, older]):
        return True
    return not set(newer.use.own_environments).isdisjoint(older.use.own_environments)


def _is_named(places: Iterable[_Standing]) -> bool:
    return any(source in NAMED_BY for place in places for source in place.use.environment_sources)


def _has_most_of(others: frozenset[str], own: frozenset[str]) -> bool:
    return 2 * len(own & others) > len(own)


def _began_after(newer: _Standing, older: _Standing) -> bool:
    """Tell whether a place began after another's last build. Beside a settled schedule, one trial does not count."""
    first, *later = newer.use.first_executions
    was_settled = older.use.has_had_rhythm and first.sequence > older.use.first_executions[-1].sequence
    start = later[0] if was_settled and newer.recurs else first
    return start.started_at > older.use.last_executed_at


def _ranked(places: list[_Standing], *, is_default_subject: bool, has_lasting_subject: bool) -> Iterator[PlaceRow]:
    """Yield the rows of one environment's places, first the one that stands for it.

    A place that was built on one day only, beside one of production that lasts, is a trial and keeps no promise.
    """

    def preference(place: _Standing) -> tuple[bool, bool, int, int]:
        is_in_use = place.is_judged and not place.has_handed_over
        return not place.use.is_misdated, is_in_use, place.use.recent_builds, place.use.last_sequence

    for rank, place in enumerate(sorted(places, key=preference, reverse=True), start=1):
        copied = {name: value for name, value in place.use._asdict().items() if name in PlaceRow._fields}
        yield PlaceRow(
            **copied,
            is_production=place.is_production,
            is_default_subject=is_default_subject,
            state=place.state,
            is_judged=place.is_judged,
            rank=rank,
            is_current=place.is_judged or rank == 1,
            judged_until=place.judged_until,
            superseded_at=place.superseded_at,
            heir_id=place.heir_id,
            keeps_promises=place.state == "live" and (place.is_lasting or not has_lasting_subject),
        )
