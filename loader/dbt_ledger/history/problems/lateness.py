"""List the work that is due. The macro `_ledger.late_jobs` compares it with the reader's clock, and nothing more.

A job is LATE when all of these hold:

1. It owes some tables, tests or freshness checks a run, by the schedules of `jobs/schedules.py`.
2. They are still in the project, declare no max_age, and their place is live.
3. The clock has passed the schedule's `late_at`.
4. No failure explains why they have not run.

A node that declares a max_age is LATE once it is older, whatever the reason.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from dbt_ledger.history.jobs.schedules import EndedLateness, Schedule
from dbt_ledger.history.problems.ages import Ages, identity_of
from dbt_ledger.history.problems.departures import Absence
from dbt_ledger.history.problems.graph import Reach, children_of, current_parents
from dbt_ledger.history.problems.incident import NEVER, Incident, Severity
from dbt_ledger.history.problems.pieces import Piece
from dbt_ledger.history.problems.place import JudgedPlace, Node


class DueWork(NamedTuple):
    """Some nodes that are late together: a row of `_ledger.due_work`, which explains it."""

    kind: str
    identity: str
    node_ids: Sequence[int]
    table_count: int
    test_count: int
    check_count: int
    severity: Severity
    due_at: datetime
    late_at: datetime
    explained_from: datetime = NEVER
    exposure_ids: Sequence[int] = ()
    promised_age: str | None = None
    job: str | None = None
    name: str | None = None
    gap_seconds: float | None = None
    last_sequence: int | None = None
    last_invocation_id: str | None = None
    last_job_run_id: str | None = None
    last_started_at: datetime | None = None
    has_gone_on_without: bool = False


def due_work(
    place: JudgedPlace,
    schedules: Collection[Schedule],
    unwanted_ids: Collection[int],
    incidents: Sequence[Incident],
    ages: Ages | None = None,
) -> Iterator[DueWork]:
    """Yield the work of a live place.

    `unwanted_ids` are the nodes that have departed, and the sources that no longer have a freshness rule.
    """
    if not place.is_live:
        return
    excuses = _Excuses(place, incidents)
    for schedule in schedules:
        by_times = defaultdict(list)
        explained_from = excuses.for_schedule(schedule)
        for node_id in schedule.node_ids or ():
            node = place.nodes.get(node_id)
            if node and node_id not in unwanted_ids and _must_run_again(node, schedule):
                late_at = _late_by_rhythm(node, schedule, ages) if ages else schedule.late_at
                by_times[late_at, explained_from.get(node_id, NEVER)].append(node)
        for (late_at, moment), nodes in by_times.items():
            if late_at != NEVER:
                yield _work(place, "late", f"late {schedule.job}", nodes, schedule.due_at, late_at)._replace(
                    explained_from=moment,
                    job=schedule.job,
                    name=_name(schedule),
                    gap_seconds=schedule.gap_seconds,
                    last_sequence=schedule.last_sequence,
                    last_invocation_id=schedule.last_invocation_id,
                    last_job_run_id=schedule.last_job_run_id,
                    last_started_at=schedule.last_started_at,
                    has_gone_on_without=schedule.has_gone_on_without,
                )
    if ages and place.keeps_promises:
        yield from _by_age(place, schedules, unwanted_ids, ages)


def with_new_names(place: JudgedPlace, schedule: Schedule, absences: Iterable[Absence]) -> Schedule:
    """Add the nodes that were renamed since a job last ran. It owes them their first run."""
    if schedule.node_ids is None or schedule.has_gone_on_without:
        return schedule
    unrun = [one for one in absences if one.next_node_id and place.nodes[one.next_node_id].last_sequence is None]
    new_ids = {one.next_node_id or 0 for one in unrun if one.node_id in schedule.node_ids}
    return schedule._replace(node_ids=[*schedule.node_ids, *sorted(new_ids)])


def ended_spells(place: JudgedPlace, spells: Iterable[EndedLateness], ages: Ages | None) -> Iterator[Piece]:
    """Yield the spells in which something that must run again was late, and no declared age overrules that."""
    for spell in spells:
        nodes = [place.nodes[node_id] for node_id in spell.node_ids if node_id in place.nodes]
        nodes = [node for node in nodes if _needs_runs(node)]
        if ages:
            times = spell.last_started_at, spell.late_at, spell.resolved_at
            nodes = [node for node in nodes if not ages.excuses(node, *times)]
        if nodes:
            yield Piece(
                kind="late",
                identity=f"late {spell.job}",
                since=spell.due_at,
                opened_at=spell.late_at,
                resolved_at=spell.resolved_at,
                ending=spell.ending,
                job=_name(spell),
                node_ids=[node.node_id for node in nodes],
                resolved_sequence=spell.resolved_sequence,
                sequences=[spell.last_sequence],
            )


def abandoned_spells(
    place: JudgedPlace, schedules: Iterable[Schedule], left_at: Mapping[int, datetime]
) -> Iterator[EndedLateness]:
    """Yield the spells that no run ended, since their nodes left the project."""
    for schedule in schedules:
        by_end = defaultdict(list)
        for node_id in left_at.keys() & (schedule.node_ids or ()):
            # The runs that were read may lack those of a node that is long gone.
            has_run_since = (place.nodes[node_id].last_sequence or 0) > schedule.last_sequence
            if schedule.late_at < left_at[node_id] and not has_run_since:
                by_end[left_at[node_id]].append(node_id)
        for resolved_at, node_ids in by_end.items():
            shared = {name: getattr(schedule, name) for name in EndedLateness._fields if name in Schedule._fields}
            shared["node_ids"] = sorted(node_ids)
            yield EndedLateness(**shared, resolved_at=resolved_at, resolved_sequence=0, ending="removed")


def without_departed(spell: EndedLateness, left_at: Mapping[int, datetime]) -> EndedLateness:
    """Leave out of a retired schedule's spell the nodes that had left the project before they were late."""
    if spell.ending != "retired":
        return spell
    return spell._replace(node_ids=[one for one in spell.node_ids if left_at.get(one, NEVER) > spell.late_at])


def _name(schedule: Schedule | EndedLateness) -> str:
    """A job that was given no name is called after its first command, which need not be the one that stopped."""
    return schedule.job if schedule.has_given_job else schedule.request


def _work(
    place: JudgedPlace, kind: str, identity: str, nodes: Sequence[Node], due_at: datetime, late_at: datetime
) -> DueWork:
    counts = Counter(node.resource_type for node in nodes)
    return DueWork(
        kind=kind,
        identity=identity,
        node_ids=[node.node_id for node in nodes],
        table_count=counts["model"] + counts["snapshot"] + counts["seed"],
        test_count=counts["test"],
        check_count=counts["source"],
        severity=place.lateness_severity,
        due_at=due_at,
        late_at=late_at,
    )


def _late_by_rhythm(node: Node, schedule: Schedule, ages: Ages) -> datetime:
    """A node's own max_age replaces its rhythm. A test may also wait for as long as the node that it tests."""
    if ages.own_now(node.node_id):
        return NEVER
    promise = ages.own_now(node.tested_id or 0)
    if promise is None:
        return schedule.late_at
    return max(schedule.late_at, ages.too_old_at(node.node_id, schedule.last_started_at, promise))


def _by_age(
    place: JudgedPlace, schedules: Collection[Schedule], unwanted_ids: Collection[int], ages: Ages
) -> Iterator[DueWork]:
    job_of = {}
    for schedule in sorted(schedules, key=lambda schedule: (schedule.gap_seconds, schedule.job), reverse=True):
        job_of.update(dict.fromkeys(schedule.node_ids or (), _name(schedule)))
    alike = defaultdict(list)
    for node, promise, late_at in ages.limits_now():
        if late_at != NEVER and node.node_id not in unwanted_ids:
            # The nodes of one run pass their age within minutes of each other.
            together = node.refresh_sequence, late_at.replace(minute=0, second=0, microsecond=0)
            identity = identity_of(promise, ages.present_wait(node))
            alike[identity, promise.max_age, job_of.get(node.node_id), together].append((late_at, node.node_id))
    for (identity, max_age, job, (sequence, _)), limits in alike.items():
        nodes = [place.nodes[node_id] for _, node_id in sorted(limits)]
        late_at, _ = min(limits)
        work = _work(place, "too_old", identity, nodes, late_at, late_at)
        yield work._replace(
            promised_age=max_age, name=job, last_sequence=sequence, last_started_at=nodes[0].refreshed_at
        )


def _needs_runs(node: Node) -> bool:
    return node.is_table or node.resource_type in ("test", "source")


def _must_run_again(node: Node, schedule: Schedule) -> bool:
    # With no manifest to tell, a node that its own command has stopped running was removed.
    if not node.is_defined and schedule.has_gone_on_without:
        return False
    # A run of an old branch may have it as a view. Its own job will build it as one, if that is how it now is.
    return _needs_runs(node) or (node.ran_as_table and node.running_materialized != "ephemeral")


class _Excuses:
    """The failures that explain why nodes have not run. What a failure blocks is not also late."""

    def __init__(self, place: JudgedPlace, incidents: Sequence[Incident]) -> None:
        self._place = place
        # A model that lacks some batches still runs.
        self._failures = [one for one in incidents if one.severity == "failure" and one.kind != "failed_batches"]
        self._failed_jobs = {failure.job for failure in self._failures if failure.kind == "failed"}
        self._blocked_from: dict[int, datetime] = {}
        for failure in sorted(self._failures, key=lambda failure: failure.shows_from, reverse=True):
            self._blocked_from.update(dict.fromkeys([*failure.blocked_ids, failure.node_id or 0], failure.shows_from))
        self._below: dict[frozenset[int], Collection[int]] = {}

    def for_schedule(self, schedule: Schedule) -> Mapping[int, datetime]:
        """Return for each excused node the time from which it is excused.

        A scheduler that runs each node apart never starts those below a failure, so they have no skip to show for it.
        They are excused if their own job has a failure, and the one above them began between their last run and
        the time at which they are late.
        """
        if schedule.job not in self._failed_jobs:
            return self._blocked_from
        spoiled_from: dict[datetime, set[int]] = defaultdict(set)
        for failure in self._failures:
            if schedule.last_started_at < failure.since < schedule.late_at:
                spoiled_from[failure.shows_from].update(failure.spoiled_ids)
        held_up_from = {moment: self._at_or_below(spoiled) for moment, spoiled in spoiled_from.items()}
        excused = {}
        for node_id in schedule.node_ids or ():
            times = [moment for moment, held_up in held_up_from.items() if node_id in held_up]
            excused[node_id] = min([*times, self._blocked_from.get(node_id, NEVER)])
        return excused

    def _at_or_below(self, node_ids: set[int]) -> Collection[int]:
        key = frozenset(node_ids)
        if key not in self._below:
            self._below[key] = set(Reach(key, children_of(current_parents(self._place.nodes))).reached)
        return self._below[key]
