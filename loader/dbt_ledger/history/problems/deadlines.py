"""Work out whether each deadline was met on each day, and on which coming days it will be missed.

A node is ready for a day once it and the tables above it have been built for that day, each after those that it reads.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import pairwise
from typing import NamedTuple

from dbt_ledger.common.phrases import Phrase
from dbt_ledger.common.words import and_more
from dbt_ledger.history.jobs.declared import pause_at
from dbt_ledger.history.jobs.past_runs import PlaceRuns
from dbt_ledger.history.jobs.schedules import Group
from dbt_ledger.history.problems.deadline_times import last_due_day, local_time_of, next_change, next_due_time
from dbt_ledger.history.problems.graph import in_walking_order
from dbt_ledger.history.problems.habits import Tries, waited_for
from dbt_ledger.history.problems.incident import ALWAYS, NEVER, Incident
from dbt_ledger.history.problems.place import JudgedPlace
from dbt_ledger.history.problems.promises import GraphHistory, Promise, TableGraph, in_force
from dbt_ledger.history.thresholds import DAY


class Refresh(NamedTuple):
    ended_at: datetime
    started_at: datetime = ALWAYS
    sequence: int = 0


class Readiness(NamedTuple):
    # NEVER if it was not ready before the deadline next fell.
    ready_at: datetime
    # The table that was ready last, or one that it still waits for.
    last_node_id: int


class Day(NamedTuple):
    """One day of a deadline."""

    day: date
    due_at: datetime
    # NEVER on the last day that has been worked out.
    # If the deadline changed while it was missed, when that miss ends.
    next_due_at: datetime
    # By each node that has the deadline, and a table to wait for.
    nodes: Mapping[int, Readiness]
    # The tables that were not built for it, though those that they read were or need not be.
    waiting_ids: Sequence[int]
    # The nodes that have taken over the miss, by a rename or a change of the hour, and still wait.
    heir_ids: Sequence[int] = ()

    @property
    def unready_ids(self) -> list[int]:
        return [key for key, one in self.nodes.items() if one.ready_at == NEVER]


@dataclass
class Evidence:
    """What the deadlines of a place are judged by."""

    place: JudgedPlace
    promises: Sequence[Promise]
    graphs: GraphHistory
    runs: PlaceRuns
    groups: Collection[Group]
    # By a renamed node, the one that it replaced.
    predecessors: Mapping[int, int] = field(default_factory=dict)
    # By table, oldest first.
    refreshes: Mapping[int, Sequence[Refresh]] = field(default_factory=dict)


class DeadlineDays:
    """One time of day, and all the nodes that have promised it."""

    def __init__(self, promise: Promise, evidence: Evidence) -> None:
        self.ready_by = promise.ready_by or ""
        self._weekdays = promise.weekdays or ()
        self._local = local_time_of(promise)
        self._evidence = evidence
        self._deadlines = [one for one in evidence.promises if one.ready_by]
        self._ages = [one for one in evidence.promises if one.max_age]
        job_starts = {run.job_run_id: run.started_at for run in reversed(evidence.runs.runs)}
        self._by_node: dict[int, list[Promise]] = defaultdict(list)
        for one in self._deadlines:
            self._by_node[one.node_id].append(one)
        above = set(in_walking_order(self._watched_ids(), evidence.graphs.with_every_link()))
        above.update(former_id for node_id, former_id in evidence.predecessors.items() if node_id in above)
        self._tries: dict[int, Tries] = {}
        for node_ids, runs in evidence.groups:
            if not above.isdisjoint(node_ids) and not runs[0].is_check:
                tries = Tries(runs, job_starts, self._local, evidence.runs)
                self._tries.update(dict.fromkeys(above.intersection(node_ids), tries))
        self._last_order: tuple[TableGraph, list[int], list[int]] | None = None
        self._last_idle: tuple[tuple[list[int], set[int]], Day] | None = None

    def days(self, first_day: date, until: datetime) -> Iterator[Day]:
        """Yield each day from the first on which it falls by some time, and has a table to wait for."""
        calendar = (first_day + number * DAY for number in range((until.date() - first_day).days + 2))
        times = {day: self._local.due_on(day) for day in calendar if day.isoweekday() in self._weekdays}
        due = [(day, due_at) for day, due_at in times.items() if due_at <= until]
        for (day, due_at), (_, next_due_at) in zip(due, [*due[1:], (None, NEVER)], strict=False):
            judged = self._judge(day, due_at, next_due_at)
            if judged.nodes:
                yield judged

    def _watched_ids(self) -> list[int]:
        """Return the nodes that have had this deadline. If one has lost it, a miss may have passed to any other."""
        own = [one for one in self._deadlines if one.ready_by == self.ready_by]
        if any(next_change(self._by_node[one.node_id], one.declared_at) < NEVER for one in own):
            return list(self._by_node)
        return [one.node_id for one in own]

    def _judge(self, day: date, due_at: datetime, next_due_at: datetime) -> Day:
        """Judge a day by the graph as it stood. A miss is also made good by a build of the graph as edited since."""
        promised = {key: one for key, one in in_force(self._deadlines, due_at).items() if one.ready_by == self.ready_by}
        graphs = self._evidence.graphs
        graph = graphs.at(due_at)
        judged = self._judge_by(graph, promised, day, due_at, next_due_at, {})
        unready_ids = set(judged.unready_ids)
        edit_times = graphs.edit_times(due_at, next_due_at) if unready_ids else []
        # Jobs that run two versions of the code edit the graph back and forth.
        for edited_at, until in pairwise([*edit_times, next_due_at]):
            edited = graphs.at(edited_at)
            since = {
                key: edited_at for key, ids in edited.parents.items() if set(ids) != set(graph.parents.get(key, ()))
            }
            again = self._judge_by(edited, promised, day, due_at, until, since)
            made_good = {
                key: one for key, one in again.nodes.items() if key in unready_ids and due_at < one.ready_at < NEVER
            }
            unready_ids -= made_good.keys()
            judged = judged._replace(nodes={**judged.nodes, **made_good})
        return self._follow_miss(judged, unready_ids, due_at) if unready_ids else judged

    def _follow_miss(self, missed: Day, node_ids: Collection[int], since: datetime) -> Day:
        """End a miss once all the nodes that wait since some time have lost their deadline, or pass it on.

        It passes to the deadlines that are new by then, and whose time has passed that day too.
        """
        before = self._held_at(since)
        if any(node_id in node_ids for node_id, _ in before & self._held_at(missed.next_due_at)):
            return missed
        lost_at = max(next_change(self._by_node[node_id], since) for node_id in node_ids)
        heirs = {
            key: one._replace(declared_at=ALWAYS)
            for key, one in in_force(self._deadlines, lost_at).items()
            if (key, one.ready_by) not in before and last_due_day(one, lost_at) >= missed.day
        }
        until = max((next_due_time(one, lost_at) for one in heirs.values()), default=lost_at)
        again = self._judge_by(self._evidence.graphs.at(lost_at), heirs, missed.day, missed.due_at, until, {})
        if again.unready_ids:
            passed_on = missed._replace(next_due_at=until, waiting_ids=again.waiting_ids, heir_ids=again.unready_ids)
            return self._follow_miss(passed_on, again.unready_ids, lost_at)
        last = max(again.nodes.values(), default=None)
        if last is None or last.ready_at <= lost_at:
            return missed._replace(next_due_at=lost_at, heir_ids=())
        return missed._replace(nodes={**missed.nodes, **dict.fromkeys(missed.unready_ids, last)}, heir_ids=())

    def _held_at(self, moment: datetime) -> set[tuple[int, str | None]]:
        """Return each node that has a deadline at some time, with that deadline."""
        return {(key, one.ready_by) for key, one in in_force(self._deadlines, moment).items()}

    def _judge_by(
        self,
        graph: TableGraph,
        promised: Mapping[int, Promise],
        day: date,
        due_at: datetime,
        until: datetime,
        since: Mapping[int, datetime],
    ) -> Day:
        """Judge a day by the builds up to some time.

        `since` has the nodes that read other parents than at the deadline, and from when their builds do.
        """
        order = self._parents_first(graph, list(promised))
        needed_ids = self._needed(day, due_at, promised, graph.table_ids.intersection(order))
        # Only an optimisation: most of the coming days wait for the same tables as the day before.
        is_idle = due_at - self._evidence.place.last_seen_at > 3 * DAY
        if is_idle and self._last_idle and self._last_idle[0] == (order, needed_ids):
            return self._last_idle[1]._replace(day=day, due_at=due_at, next_due_at=until)

        walk = _Walk(graph)
        for node_id in order:
            if node_id in needed_ids:
                refreshes = self._refreshes_for(node_id, day, until)
                walk.build(node_id, (one for one in refreshes if one.ended_at >= since.get(node_id, ALWAYS)))
            else:
                walk.pass_over(node_id)
        by_name = sorted(promised.keys() & walk.latest, key=lambda key: self._evidence.place.nodes[key].unique_id)
        nodes = {node_id: walk.latest[node_id] for node_id in by_name}
        judged = Day(day, due_at, until, nodes, sorted(walk.waiting_ids))
        self._last_idle = ((order, needed_ids), judged) if is_idle else None
        return judged

    def _parents_first(self, graph: TableGraph, node_ids: list[int]) -> list[int]:
        if not (self._last_order and self._last_order[0] is graph and self._last_order[1] == node_ids):
            self._last_order = graph, node_ids, in_walking_order(node_ids, graph.parents)[::-1]
        return self._last_order[2]

    def _needed(
        self, day: date, due_at: datetime, promised: Mapping[int, Promise], table_ids: Collection[int]
    ) -> set[int]:
        """Return the tables that the deadline waits for on a day."""
        days_apart = 7 / len(self._weekdays)
        # The team has said that these may be older.
        ages = in_force(self._ages, due_at).values()
        lenient_ids = {age.node_id for age in ages if (age.max_age_seconds or 0) >= 2 * days_apart * 86400}
        all_habits = {tries: tries.habit_on(day, due_at) for tries in set(self._tries.values())}
        habits = {tries: habit for tries, habit in all_habits.items() if habit}
        tried = {node_id: tries for node_id, tries in self._tries.items() if tries in habits}
        # A renamed table has the habits of its old name, until it has been tried.
        tried = {
            key: tried[former_id] for key, former_id in self._evidence.predecessors.items() if former_id in tried
        } | tried
        tries_of = {key: tried[key] for key in table_ids if key in tried and key not in lenient_ids}
        chosen = waited_for({tries: habits[tries] for tries in tries_of.values()}, days_apart)
        needed_ids = {node_id for node_id, tries in tries_of.items() if tries in chosen}

        # A table that has the deadline itself is always waited for, unless it was added that day and not yet tried.
        opens_at = self._local.start_of(day)
        is_all_paused = pause_at([pause for pause in self._evidence.runs.pauses if pause.job is None], due_at)
        for node_id in promised.keys() & table_ids:
            habit = habits[tried[node_id]] if node_id in tried else None
            if (habit and not habit.are_paused) or (
                not habit and not is_all_paused and promised[node_id].declared_at < opens_at
            ):
                needed_ids.add(node_id)
        return needed_ids

    def _refreshes_for(self, node_id: int, day: date, until: datetime) -> Iterator[Refresh]:
        """Yield the builds of a table for a day or a later one, up to some time."""
        refreshes, tries = self._evidence.refreshes.get(node_id, ()), self._tries.get(node_id)
        position = bisect_left(refreshes, datetime.combine(day - 2 * DAY, time()), key=lambda one: one.ended_at)
        while tries and position < len(refreshes) and refreshes[position].ended_at < until:
            refresh = refreshes[position]
            if tries.day_of(refresh.sequence, refresh.ended_at) >= day:
                yield refresh
            position += 1


class _Walk:
    """Carries one day's times down the graph. Give it each node after its parents."""

    def __init__(self, graph: TableGraph) -> None:
        self._graph = graph
        # By node: the last of the needed tables at or above it to be ready.
        self.latest: dict[int, Readiness] = {}
        # By node: the build after which its readers get that day's data.
        self._built: dict[int, Refresh] = {}
        self.waiting_ids: list[int] = []

    def build(self, node_id: int, refreshes: Iterable[Refresh]) -> None:
        after = self._last_input(node_id)
        found = list(refreshes)
        in_order = (one for one in found if one.started_at >= after.ended_at or one.sequence == after.sequence)
        built = self._built[node_id] = next(in_order, Refresh(NEVER))
        is_waiting = built.ended_at == NEVER and (after.ended_at != NEVER or not found)
        if is_waiting:
            self.waiting_ids.append(node_id)
        own = [Readiness(built.ended_at, node_id)] if is_waiting or built.ended_at != NEVER else []
        self._carry_down(node_id, own)

    def pass_over(self, node_id: int) -> None:
        """A view shows the new data at once. A table that is not waited for keeps its old data."""
        if node_id not in self._graph.table_ids:
            self._built[node_id] = self._last_input(node_id)
        self._carry_down(node_id, [])

    def _last_input(self, node_id: int) -> Refresh:
        parent_ids = self._graph.parents.get(node_id, ())
        return max((self._built[key] for key in parent_ids if key in self._built), default=Refresh(ALWAYS))

    def _carry_down(self, node_id: int, own: list[Readiness]) -> None:
        above = [self.latest[key] for key in self._graph.parents.get(node_id, ()) if key in self.latest]
        if own or above:
            self.latest[node_id] = max(own + above, key=lambda one: one.ready_at)


def deadline_incidents(
    place: JudgedPlace, ready_by: str, days: Iterable[Day], missed_before: Sequence[Day], withdrawn_ids: Collection[int]
) -> Iterator[Incident]:
    """Yield an incident for each day that still waits, which shows until the deadline next falls.

    `missed_before` are the days just before these that were never made good, with no other between them.
    """
    missed = list(missed_before)
    for today in days:
        unready_ids = today.unready_ids
        if not unready_ids or (missed and missed[-1].next_due_at not in (today.due_at, NEVER)):
            missed = []
        if not unready_ids:
            continue
        missed.append(today)
        nodes = [place.nodes[key] for key in today.heir_ids or set(unready_ids).difference(withdrawn_ids)]
        if not nodes or today.next_due_at <= place.last_seen_at:
            continue
        nodes.sort(key=lambda node: (node.resource_type != "exposure", node.unique_id))
        subject: Phrase = [*nodes[0].title, and_more(len(nodes) - 1)]
        if today.next_due_at == NEVER:
            words = f" has missed the deadline of {ready_by} since {missed[0].day}"
        else:
            earlier = f", and the {len(missed) - 1} before" if len(missed) > 1 else ""
            words = f" missed the deadline of {ready_by} on {today.day}{earlier}"
        yield Incident(
            kind="deadline",
            severity=place.lateness_severity,
            identity=f"deadline {ready_by}",
            since=missed[0].due_at,
            phrase=[*subject, words],
            is_new=len(missed) == 1,
            shows_from=today.due_at,
            shows_until=today.next_due_at,
            node_id=nodes[0].node_id,
            blocked_ids=today.waiting_ids,
            spoiled_ids=[node.node_id for node in nodes],
        )
