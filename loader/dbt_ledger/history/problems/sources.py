"""Work out how each source stands by its freshness checks, and find those that are stale or unchecked."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from dbt_ledger.common.clock import later_by
from dbt_ledger.common.options import DEFAULT_MAX_AGE
from dbt_ledger.common.words import duration, when
from dbt_ledger.history.jobs.declared import Pause
from dbt_ledger.history.jobs.lapses import are_retired, vouches_until
from dbt_ledger.history.jobs.schedules import Schedule
from dbt_ledger.history.problems.incident import ALWAYS, NEVER, Incident, over_time
from dbt_ledger.history.problems.place import JudgedPlace, Node
from dbt_ledger.history.thresholds import AN_INSTANT, SAME_RUN

_IF_CHECKS_HAVE_STOPPED = "if the checks were stopped on purpose, use `dbt-ledger pause` or `dbt-ledger accept`"


class SourceDefinition(NamedTuple):
    definition_id: int
    is_enabled: bool
    warn_after_seconds: float | None
    error_after_seconds: float | None


# By node id, the sources of one manifest.
Sources = Mapping[int, SourceDefinition]


class Check(NamedTuple):
    """The last check of a source, and its streak."""

    node_id: int
    sequence: int
    checked_at: datetime
    status: str
    max_loaded_at: datetime | None = None
    age_seconds: float | None = None
    warn_after_seconds: float | None = None
    error_after_seconds: float | None = None
    message: str | None = None
    last_passed_at: datetime | None = None
    # Of the checks since it last passed: their number, the first, and the first since it last warned.
    failure_count: int | None = None
    stale_since: datetime | None = None
    failing_since: datetime | None = None
    # The days with a check since someone said that a schedule of its place's checks had ended, if anyone has.
    days_since_ending: int | None = None
    # The start and end of each pause that holds for checks.
    pauses: Sequence[Sequence[datetime]] | None = None


class CheckingCommand(NamedTuple):
    """The latest run of one command that checks freshness."""

    sequence: int
    started_at: datetime
    sources: Sources


@dataclass
class Freshness:
    """All that a place knows of its sources."""

    current: Sources = field(default_factory=dict)
    # Of the latest manifest that was executed or checked. A branch may be parsed or compiled against production.
    running: Sources = field(default_factory=dict)
    running_sequence: int = 0
    checks: Mapping[int, Check] = field(default_factory=dict)
    commands: Collection[CheckingCommand] = ()
    # The latest check of the place, which may be several invocations: the first of them, and the start of the last.
    latest_sequence: int = 0
    latest_at: datetime = ALWAYS


class SourceState(NamedTuple):
    node_id: int
    definition_id: int | None
    has_rule: bool
    # The latest check lacks it, although it was due. dbt leaves out a source whose query fails.
    is_left_out: bool
    warn_after_seconds: float | None
    error_after_seconds: float | None
    # From these times on, the data that its last check saw is too old, and too old by `error_after`.
    lapses_at: datetime
    fails_at: datetime
    check: Check | None
    # Its checks were stopped on purpose, so their lapse is no problem.
    is_retired: bool = False


_RECENT = timedelta(days=30)


def source_states(place: JudgedPlace, freshness: Freshness, schedules: Collection[Schedule]) -> list[SourceState]:
    """Return the state of each current source, and of each that the code which runs still has."""
    checks = sorted((found for found in schedules if found.is_check), key=lambda found: found.late_at, reverse=True)
    schedule_of = {node_id: found for found in checks for node_id in found.node_ids or ()}
    definitions: dict[int, SourceDefinition | None] = {
        node.node_id: freshness.current.get(node.node_id)
        for node in place.nodes.values()
        if node.resource_type == "source" and node.is_current
    }
    for node_id, definition in freshness.running.items():
        if definition.is_enabled or _is_still_checked(node_id, place, freshness):
            definitions[node_id] = definition
    for command in freshness.commands:
        for node_id in command.sources.keys() - definitions.keys() - freshness.running.keys():
            # Another job may run other code, so the source stays until its own check is overdue.
            schedule = schedule_of.get(node_id)
            overdue_at = schedule.late_at if schedule else later_by(command.started_at, DEFAULT_MAX_AGE)
            if command.sources[node_id].is_enabled and not place.clock.has_passed(overdue_at):
                definitions[node_id] = command.sources[node_id]
    return [
        _state(place, freshness, node_id, definition, schedule_of.get(node_id))
        for node_id, definition in sorted(definitions.items())
    ]


def _is_still_checked(node_id: int, place: JudgedPlace, freshness: Freshness) -> bool:
    """Another job's vars may disable a source, so it stays until the command that checked it goes on without it."""
    check = freshness.checks.get(node_id)
    for command in freshness.commands:
        has_checked_it = check is not None and check.sequence == command.sequence
        enables_it = node_id in command.sources and command.sources[node_id].is_enabled
        if (has_checked_it or enables_it) and not place.clock.has_passed(command.started_at, _RECENT - AN_INSTANT):
            return True
    return False


def _state(
    place: JudgedPlace,
    freshness: Freshness,
    node_id: int,
    definition: SourceDefinition | None,
    schedule: Schedule | None,
) -> SourceState:
    check = freshness.checks.get(node_id)
    limits = definition or check
    warn_after = limits.warn_after_seconds if limits else None
    error_after = limits.error_after_seconds if limits else None
    declares_a_rule = definition is not None and (warn_after is not None or error_after is not None)
    if check is None:
        definition_id = definition.definition_id if definition else None
        return SourceState(node_id, definition_id, declares_a_rule, True, warn_after, error_after, NEVER, NEVER, None)

    # A source that another job checks is missed only once it is due.
    was_due = schedule is None or later_by(freshness.latest_at, SAME_RUN) > schedule.due_at
    fails_at = lapses_at = NEVER
    if check.status in ("pass", "warn"):
        fails_at = lapses_at = _too_old_at(place, check, schedule, error_after)
    if check.status == "pass":
        lapses_at = min(fails_at, _too_old_at(place, check, schedule, warn_after))
    return SourceState(
        node_id=node_id,
        definition_id=definition.definition_id if definition else None,
        # A check shows that there was a rule, unless later code has none.
        has_rule=declares_a_rule or check.sequence >= freshness.running_sequence,
        is_left_out=check.sequence < freshness.latest_sequence and was_due,
        warn_after_seconds=warn_after,
        error_after_seconds=error_after,
        lapses_at=lapses_at,
        fails_at=fails_at,
        check=check,
        is_retired=schedule is None and are_retired(check.days_since_ending),
    )


def _too_old_at(place: JudgedPlace, check: Check, schedule: Schedule | None, limit_seconds: float | None) -> datetime:
    """Return from when the data that a check saw counts as past a limit.

    A check vouches for its data until the next is late or, with no rhythm, for 26 hours of the ledger's own time.
    """
    if not place.is_live or limit_seconds is None or check.max_loaded_at is None:
        return NEVER
    past_limit_at = later_by(check.max_loaded_at, limit_seconds)
    if schedule:
        return later_by(max(schedule.late_at, past_limit_at), AN_INSTANT)
    pauses = [Pause(starts_at, ends_at) for starts_at, ends_at in check.pauses or ()]
    lapses_at = max(vouches_until(check.checked_at, pauses), past_limit_at)
    return lapses_at if place.keeps_promises and place.clock.has_passed(lapses_at) else NEVER


def source_incidents(place: JudgedPlace, states: Collection[SourceState]) -> Iterator[Incident]:
    for state in states:
        if state.has_rule and state.check:
            changes = set() if state.is_retired else {state.lapses_at, state.fails_at} - {NEVER}
            yield from over_time(changes, partial(_incidents_at, place.nodes[state.node_id], state, state.check))


def _incidents_at(node: Node, state: SourceState, check: Check, moment: datetime) -> Iterator[Incident]:
    has_lapsed = moment >= state.lapses_at
    is_failure = check.status not in ("pass", "warn") or moment >= state.fails_at
    is_stale = has_lapsed or check.status != "pass"
    if not (is_stale or state.is_left_out):
        return
    limit = state.error_after_seconds if is_failure else state.warn_after_seconds
    since = check.stale_since or check.checked_at
    yield Incident(
        kind="stale" if is_stale else "unchecked",
        severity="failure" if is_failure else "warning",
        identity=node.unique_id,
        since=since,
        phrase=[*node.title, _words(state, check, has_lapsed, limit)],
        is_new=has_lapsed or check.checked_at - (check.failing_since or since) <= SAME_RUN,
        opened_at=state.lapses_at if has_lapsed and check.status == "pass" else None,
        node_id=node.node_id,
        sequence=check.sequence,
        status=check.status,
        consecutive_failures=check.failure_count,
        message=check.message,
        is_error=True,
        remark=_IF_CHECKS_HAVE_STOPPED if has_lapsed else None,
        spoiled_ids=[node.node_id] if is_stale else (),
    )


def _words(state: SourceState, check: Check, has_lapsed: bool, limit_seconds: float | None) -> str:
    limit = "" if limit_seconds is None else f" (limit {duration(limit_seconds)})"
    checked = when(check.checked_at)
    if has_lapsed:
        return f": not checked since {checked}, and the data seen then is now too old{limit}"
    if check.status == "pass":
        return f" is not in the latest freshness check; it last passed at {checked}"
    if check.status not in ("warn", "error"):
        finding = "its check could not run"
    elif check.age_seconds is None:
        finding = "it is empty"
    else:
        finding = f"{duration(check.age_seconds)} old{limit}"
    last_check = f", last checked at {checked}" if state.is_left_out else ""
    return f": {finding}, since {when(check.stale_since or check.checked_at)}{last_check}"
