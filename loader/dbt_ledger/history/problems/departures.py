"""Decide which nodes have left the project since their last result, and which nodes took their place.

Only a later execution can say so, since a branch may be parsed or compiled against production. And it must be one of
the job that ran the node, since another may run an old branch, a pinned release or other vars.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from dbt_ledger.history.jobs.rhythm import LEAST_GRACE
from dbt_ledger.history.jobs.schedules import Schedule
from dbt_ledger.history.jobs.slots import Slot, earliest_start
from dbt_ledger.history.problems.place import JudgedPlace, Node
from dbt_ledger.history.thresholds import LAPSES_AFTER


class OwnJob(NamedTuple):
    """The job that last ran an absent node, and what other jobs have run since."""

    node_id: int
    finished_at: datetime
    is_one_off: bool
    # Whether that job's latest run enables the node. None if the job has not run since.
    still_enables: bool | None
    # Another job that recurs now runs without the node: one that had it, one that began since, and any.
    another_has_lost_it: bool = False
    another_has_begun_without: bool = False
    another_runs_without: bool = False
    # The first few starts of each command that lacks it. A new command may first have been run by hand.
    new_starts: Sequence[datetime] = ()


class Succession(NamedTuple):
    """At this invocation a new node took the place of a removed one."""

    sequence: int
    node_id: int
    successor_id: int
    # When the successor was itself first removed from the project, if ever.
    removed_sequence: int | None = None


class Absence(NamedTuple):
    """A node with results that a later execution did not enable."""

    node_id: int
    # Otherwise its problems stand, since its own job may still have it.
    has_departed: bool
    successor_node_id: int | None = None
    # Another job has shown that it was removed, so it will not be late.
    is_leaving: bool = False
    # The node that took its place in the project, whether or not its own job has shown that yet.
    next_node_id: int | None = None


def absent_nodes(place: JudgedPlace) -> list[Node]:
    """Return the nodes that a later execution no longer enables, also if an old branch has since shown them again."""
    gone = (node for node in place.nodes.values() if node.was_removed or not node.is_enabled)
    return [node for node in gone if node.last_sequence is not None and node.last_sequence < place.executed_sequence]


def find_absences(
    place: JudgedPlace, own_jobs: Iterable[OwnJob], successions: Iterable[Succession], schedules: Iterable[Schedule]
) -> list[Absence]:
    """Return how each absent node stands."""
    by_node = defaultdict(list)
    first_removals = {}
    for succession in successions:
        by_node[succession.node_id].append(succession)
        first_removals[succession.successor_id] = succession.removed_sequence
    own_job_of = {job.node_id: job for job in own_jobs}
    # An old branch may lack a successor that the latest run of its own job has.
    kept_ids = {job.node_id for job in own_job_of.values() if job.still_enables is not False}
    schedule_of = {}
    for one in sorted(schedules, key=lambda one: one.last_sequence):
        schedule_of.update(dict.fromkeys(own_job_of.keys() & (one.node_ids or ()), one))

    absences = []
    departed_ids = set()
    for node in sorted(absent_nodes(place), key=lambda node: node.is_test):
        job, schedule = own_job_of.get(node.node_id), schedule_of.get(node.node_id)
        if node.is_enabled and not (job and job.still_enables is False):
            continue
        successor_id = _successor(node, place.nodes, by_node, kept_ids)
        if job is None or job.still_enables is False or _was_renamed(node, successor_id, first_removals):
            absences.append(Absence(node.node_id, True, successor_id, next_node_id=successor_id))
        elif node.tested_id in departed_ids:
            # The job that ran the tested node has lost this test too.
            absences.append(_by_other_jobs(place, node, job._replace(another_has_lost_it=True), schedule, successor_id))
        elif job.still_enables:
            # A merge may have run it last. It is not late if the job that has its schedule has seen it removed.
            is_leaving = bool(schedule and schedule.has_gone_on_without) and not _is_disabled(node, place.nodes)
            absences.append(Absence(node.node_id, False, is_leaving=is_leaving))
        else:
            absences.append(_by_other_jobs(place, node, job, schedule, successor_id))
        if absences[-1].has_departed:
            departed_ids.add(node.node_id)
    # A successor that has itself departed inherits nothing.
    return [one._replace(successor_node_id=None) if one.successor_node_id in departed_ids else one for one in absences]


def _by_other_jobs(
    place: JudgedPlace, node: Node, job: OwnJob, schedule: Schedule | None, successor_id: int | None
) -> Absence:
    """Judge a node whose own job has not run since. Other jobs count only if that one is not coming back."""
    is_removed = not _is_disabled(node, place.nodes)
    # A merge may have run it last, so the job that has its schedule counts as its own too.
    if schedule and is_removed and (schedule.has_gone_on_without or _was_reworded(schedule, job.new_starts)):
        return Absence(node.node_id, True, successor_id)
    is_leaving = job.another_has_lost_it or (is_removed and job.another_has_begun_without)
    if is_leaving:
        has_departed = schedule is None or schedule.has_gone_on_without or place.clock.has_passed(schedule.late_at)
    else:
        is_a_trial = job.is_one_off and job.another_runs_without
        has_departed = is_a_trial and place.clock.has_passed(job.finished_at, LAPSES_AFTER)
    return Absence(node.node_id, has_departed, successor_id if has_departed else None, is_leaving, successor_id)


def _was_reworded(schedule: Schedule, new_starts: Iterable[datetime]) -> bool:
    """Tell whether a new command came when the node's own was due."""
    gap = timedelta(seconds=schedule.gap_seconds)
    tolerance = min(gap / 6, max(LEAST_GRACE, gap / 28))
    slot = Slot(schedule.due_at, schedule.late_at, schedule.gap_seconds)
    lead = min(tolerance, schedule.due_at - earliest_start(slot, schedule.last_started_at))
    # The job may first have missed some runs.
    delays = (start - schedule.due_at + lead for start in new_starts)
    return any(delay >= timedelta() and delay % gap <= lead + tolerance for delay in delays)


def _is_disabled(node: Node, nodes: Mapping[int, Node]) -> bool:
    """Tell whether the executed manifest disables this node, or the node that it tests."""
    tested = nodes.get(node.tested_id or 0)
    return node.is_enabled is False or (tested is not None and tested.is_enabled is False)


def _was_renamed(node: Node, successor_id: int | None, first_removals: Mapping[int, int | None]) -> bool:
    """Tell whether a node has a successor that is new. An old branch brings back the one that went before."""
    if successor_id is None:
        return False
    removed_sequence = first_removals[successor_id]
    return removed_sequence is None or removed_sequence > (node.last_sequence or 0)


def _successor(
    node: Node, nodes: Mapping[int, Node], by_node: Mapping[int, Collection[Succession]], kept_ids: Collection[int]
) -> int | None:
    """Follow a node through one succession after another, and return the latest successor that is enabled or kept."""
    found: set[tuple[int, int]] = set()
    unfollowed = [(node.last_sequence or 0, node.node_id)]
    while unfollowed:
        since, node_id = unfollowed.pop()
        for succession in by_node.get(node_id, ()):
            step = (succession.sequence, succession.successor_id)
            if succession.sequence > since and step not in found:
                found.add(step)
                unfollowed.append(step)
    others = [node_id for _, node_id in sorted(found, reverse=True) if node_id in nodes and node_id != node.node_id]
    enabled = [node_id for node_id in others if nodes[node_id].is_enabled]
    kept = [node_id for node_id in others if node_id in kept_ids]
    return next(iter(enabled or kept), None)
