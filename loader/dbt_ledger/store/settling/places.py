"""Tell apart the places that one environment builds in: tenants, regions, blue and green, developers."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from dbt_ledger.store.settling.environments import same_place_neighbour
from dbt_ledger.store.settling.evidence import PRODUCTION_NAMES, UNKNOWN, Invocation, nearness
from dbt_ledger.store.settling.placements import Placements

# Runs of one command in one place that are closer than this are one turn: a run and its repeats.
_ONE_TURN = timedelta(minutes=45)
# Until a place has missed a night, a newer one may be a pull request or another tenant.
A_MISSED_NIGHT = timedelta(hours=20)


class _Span(NamedTuple):
    first: datetime
    last: datetime


def assign_places(
    invocations: list[Invocation], placements: Placements, one_place: Collection[tuple[str, str]]
) -> None:
    """Name each invocation's place, move pull requests out of production, and lend manifests."""
    for (_, environment), timeline in _by_environment(invocations).items():
        if environment.lower() in PRODUCTION_NAMES:
            _name_places(timeline, placements)
            _move_pull_requests(timeline)
    for key, timeline in _by_environment(invocations).items():
        if not all(invocation.place for invocation in timeline):
            _name_places(timeline, placements)
        if key in one_place:
            for invocation in timeline:
                invocation.place = timeline[0].place
        _lend_manifests(timeline)


def _by_environment(invocations: list[Invocation]) -> dict[tuple[str, str], list[Invocation]]:
    timelines = defaultdict(list)
    for invocation in invocations:
        timelines[invocation.project, invocation.environment].append(invocation)
    return timelines


def _name_places(timeline: list[Invocation], placements: Placements) -> None:
    for invocation in timeline:
        invocation.place = ""
    _by_placement(timeline, placements)
    _by_history(timeline)


def _by_placement(timeline: list[Invocation], placements: Placements) -> None:
    """Join the place that puts over half of their shared models in the same schema, else found one."""
    placed = {invocation: placement for invocation in timeline if (placement := placements.of(invocation))}
    # By schema and place, the invocations that build there.
    building_in: dict[str, dict[str, list[Invocation]]] = defaultdict(lambda: defaultdict(list))
    founders: dict[str, Invocation] = {}
    by_placement: dict[Any, str] = {}
    # Assign invocations with a manifest first: only a manifest says where every model builds.
    for invocation in sorted(placed, key=lambda invocation: invocation.file("manifest") is None):
        placement, placement_id = placed[invocation], invocation.fact("placement_id")
        if placement_id not in by_placement:
            matches = [
                (nearness(invocation, match), place)
                for schema in placement.places
                for place, others in building_in[schema].items()
                if (match := same_place_neighbour(invocation, others, placements))
            ]
            name = min(matches)[-1] if matches else placement.home
            while not matches and name in founders and placements.are_same(invocation, founders[name]) is False:
                name += "+"
            founders.setdefault(name, invocation)
            by_placement[placement_id] = name
        invocation.place = by_placement[placement_id]
        for schema in placement.places:
            insort(building_in[schema][invocation.place], invocation, key=lambda other: other.started_at)


def _by_history(timeline: list[Invocation]) -> None:
    """Place an invocation that names no relation, such as a command that died, by what ran before it."""
    placed = [invocation for invocation in timeline if invocation.place]
    by_request: dict[str, list[Invocation]] = defaultdict(list)
    spans: dict[str, _Span] = {}
    for invocation in timeline:
        names = {invocation.request_name, *([invocation.typed_request.name] if invocation.typed_request else [])}
        if not invocation.place:
            left = {place for place, span in spans.items() if _is_left(span, spans.values())}
            if earlier := [other for other in by_request[invocation.request_name] if other.place not in left]:
                invocation.place, names = _whose_turn(invocation, earlier), {invocation.request_name}
            else:
                position = bisect_right(placed, invocation.started_at, key=lambda other: other.started_at)
                invocation.place, names = placed[max(position - 1, 0)].place if placed else UNKNOWN, set()
        for name in names:
            by_request[name].append(invocation)
        moment = invocation.started_at
        spans[invocation.place] = _Span(spans[invocation.place].first if invocation.place in spans else moment, moment)


def _is_left(span: _Span, spans: Iterable[_Span]) -> bool:
    """Tell whether a newer place has gone on for a night without this one."""
    return any(other.first > span.last and other.last - span.last > A_MISSED_NIGHT for other in spans)


def _whose_turn(invocation: Invocation, earlier: list[Invocation]) -> str:
    """Choose among the places that take turns at this command: by its vars, else the one that waited longest."""
    last_runs: dict[str, Invocation] = {}
    for other in reversed(earlier):
        if other.place == earlier[-1].place and last_runs and other.started_at < earlier[-1].started_at - _ONE_TURN:
            break
        last_runs.setdefault(other.place, other)
    marks = set(invocation.fact("var_marks") or ())
    best = min(
        last_runs.values(), key=lambda other: (-len(marks & set(other.fact("var_marks") or ())), other.started_at)
    )
    return best.place


def _move_pull_requests(timeline: list[Invocation]) -> None:
    """Move to NAME-ci all that happens in a place which is only ever built by deferring to another."""
    deferring = {invocation for invocation in timeline if invocation.request and invocation.request.defers}
    established = {
        invocation.place
        for invocation in timeline
        if invocation.command in ("build", "run") and invocation not in deferring and invocation.fact("placement_id")
    }
    if not established:
        return
    borrowed = {invocation.place for invocation in deferring if invocation.fact("placement_id")} - established
    usual = {other.request_name for other in deferring if other.place in established and other.fact("placement_id")}
    for invocation in timeline:
        if invocation.fact("placement_id"):
            is_pull_request = invocation.place in borrowed
        else:
            is_pull_request = invocation in deferring and invocation.request_name not in usual
        if is_pull_request and not invocation.is_corrected:
            invocation.environment, invocation.environment_source = f"{invocation.environment}-ci", "pull_request"
        if is_pull_request or invocation.place in borrowed:
            invocation.place = ""


def _lend_manifests(timeline: list[Invocation]) -> None:
    """Give an invocation without a manifest its place's last earlier one, else its first, else its environment's."""
    lenders = {invocation.place: invocation for invocation in reversed(timeline) if invocation.file("manifest")}
    anywhere = next((invocation for invocation in timeline if invocation.file("manifest")), None)
    for invocation in timeline:
        if invocation.file("manifest"):
            lenders[invocation.place] = anywhere = invocation
        invocation.graph_from = lenders.get(invocation.place, anywhere)
