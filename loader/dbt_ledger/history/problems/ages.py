"""Judge nodes by their `meta.ledger.max_age`, which replaces the rhythm that they have learnt.

A view or an exposure holds no data, so its max_age also binds the nearest tables above it that declare none.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from dbt_ledger.common.ages import NO_LIMIT
from dbt_ledger.common.clock import later_by
from dbt_ledger.history.jobs.declared import Pause, pauses_between
from dbt_ledger.history.jobs.owing import open_debts
from dbt_ledger.history.jobs.past_runs import PlaceRuns
from dbt_ledger.history.jobs.schedules import Group
from dbt_ledger.history.problems.incident import NEVER
from dbt_ledger.history.problems.pieces import Piece
from dbt_ledger.history.problems.place import JudgedPlace, Node
from dbt_ledger.history.problems.promises import GraphHistory, Promise, TableGraph, in_force
from dbt_ledger.history.thresholds import DAY


class Wait(NamedTuple):
    """The time between two refreshes of a node, or from its last until its place was superseded."""

    node_id: int
    # None before its first.
    refreshed_at: datetime | None
    ended_at: datetime = NEVER
    sequence: int | None = None
    # The job of that refresh.
    job: str | None = None


class Ages:
    """The ages that are promised in one place, now or earlier."""

    def __init__(
        self,
        place: JudgedPlace,
        promises: Sequence[Promise],
        graphs: GraphHistory,
        runs: PlaceRuns | None = None,
        groups: Collection[Group] = (),
    ) -> None:
        """`runs` and `groups` are needed only where there is a pause."""
        self._place, self._graphs = place, graphs
        # By sequence, the jobs of the last refreshes.
        self.jobs: Mapping[int | None, str] = {}
        # By node, its last refresh in the places that this one has taken over from.
        self.refreshed_before: Mapping[int, datetime] = {}
        self._runs = runs or PlaceRuns([])
        self._own: dict[int, list[Promise]] = defaultdict(list)
        self._of_readers = []
        for promise in promises:
            if promise.max_age and _holds_data(place.nodes[promise.node_id]):
                self._own[promise.node_id].append(promise)
            elif promise.max_age and promise.max_age_seconds != NO_LIMIT:
                self._of_readers.append(promise)
        self._last_inherited: tuple[TableGraph, dict[int, list[Promise]]] | None = None
        self._after_pauses: Callable[[int, datetime], tuple[datetime, timedelta] | None] = cache(self._resumption)
        self._group_numbers = {node_id: number for number, group in enumerate(groups) for node_id in group.node_ids}
        self._groups = list(groups)

    @property
    def are_declared(self) -> bool:
        return any(self.own_now(node_id) for node_id in self._own)

    def own_now(self, node_id: int) -> Promise | None:
        return self._own_at(node_id, NEVER)

    def present_wait(self, node: Node) -> Wait:
        ended_at = self._place.moved_at or NEVER
        return Wait(node.node_id, node.refreshed_at, ended_at, job=self.jobs.get(node.refresh_sequence))

    def limits_now(self) -> Iterator[tuple[Node, Promise, datetime]]:
        """Yield each node that must be refreshed, with its strictest promise and the time from which it is too old."""
        for node_id in sorted(self._own.keys() | self._inherited(NEVER).keys()):
            node = self._place.nodes[node_id]
            wait = self.present_wait(node)
            limits = [(late_at, one) for one, late_at in self._limits(wait) if self._binds(one, node_id, NEVER)]
            if limits:
                late_at, promise = min(limits, key=lambda pair: pair[0])
                yield node, promise, late_at

    def shortest_limits(self) -> dict[int, float]:
        """Return by node the fewest seconds that any promise has allowed it."""
        every = TableGraph(self._graphs.with_every_link(), self._graphs.at(NEVER).table_ids)
        limits: dict[int, float] = defaultdict(lambda: NO_LIMIT)
        for by_node in (self._own, _nearest_tables(self._of_readers, every)):
            for node_id, promises in by_node.items():
                limits[node_id] = min(limits[node_id], *(one.max_age_seconds or 0 for one in promises))
        return {node_id: seconds for node_id, seconds in limits.items() if seconds != NO_LIMIT}

    def pieces(self, waits: Iterable[Wait]) -> Iterator[Piece]:
        """Yield the times in which nodes were too old, within these waits. Nodes of one run share a piece."""
        alike: dict[tuple[str, int | None, str], list[tuple[datetime, datetime, int]]] = defaultdict(list)
        for wait in waits:
            for promise, late_at in self._limits(wait):
                resolved_at = min(wait.ended_at, promise.withdrawn_at or NEVER)
                if late_at < resolved_at < NEVER and self._binds(promise, wait.node_id, late_at):
                    key = identity_of(promise, wait), wait.sequence, _ending(wait, resolved_at)
                    alike[key].append((late_at, resolved_at, wait.node_id))
        for (identity, sequence, ending), spans in alike.items():
            opened_at, _, node_id = min(spans)
            yield Piece(
                kind="too_old",
                identity=identity,
                since=opened_at,
                opened_at=opened_at,
                resolved_at=max(resolved_at for _, resolved_at, _ in spans),
                ending=ending,
                node_id=node_id,
                node_ids=sorted(node_id for _, _, node_id in spans),
                resolved_sequence=sequence,
            )

    def excuses(self, node: Node, last_at: datetime, late_at: datetime, resolved_at: datetime) -> bool:
        """Tell whether a declared age overrules a time in which a node was late by its rhythm."""
        own = self._own.get(node.node_id, ())
        if any(promise.holds_at(late_at) for promise in own):
            return True
        # What is declared now holds for the past too.
        promise = self.own_now(node.node_id) or self.own_now(node.tested_id or 0)
        return promise is not None and resolved_at <= self.too_old_at(node.node_id, last_at, promise)

    def too_old_at(self, node_id: int, refreshed_at: datetime, promise: Promise) -> datetime:
        """Return when a node passes an age. After a pause it has as long as if its last paused run had happened."""
        seconds = promise.max_age_seconds or 0
        if seconds == NO_LIMIT:
            return NEVER
        late_at = later_by(refreshed_at, seconds)
        pauses = self._pauses_of(node_id)
        if not pauses_between(pauses, refreshed_at, late_at):
            return late_at
        resumption = self._after_pauses(self._group_numbers.get(node_id, -1), refreshed_at)
        if resumption:
            resumed_late_at, usual_age = resumption
            return max(late_at, later_by(resumed_late_at, max(seconds - usual_age.total_seconds(), 0)))
        for pause in sorted(pauses, key=lambda pause: pause.starts_at):
            if pause.starts_at < late_at and pause.ends_at > refreshed_at:
                length = pause.ends_at - pause.starts_at
                # With no rhythm to go by, only a pause of some length is taken to have cost a run.
                if length >= DAY or 2 * length.total_seconds() >= seconds:
                    late_at = max(late_at, later_by(pause.ends_at, seconds))
                else:
                    late_at = later_by(late_at, length)
        return late_at

    def _resumption(self, group_number: int, refreshed_at: datetime) -> tuple[datetime, timedelta] | None:
        """Return when a group is late by its rhythm, and how old it usually is by then. None if it has no rhythm."""
        if group_number < 0:
            return None
        runs = [run for run in self._groups[group_number].runs if run.started_at <= refreshed_at]
        debts = open_debts(self._runs, runs)
        if not debts:
            return None
        debt = min(debts, key=lambda debt: debt.due)
        rhythm = debt.learnt.rhythm
        if not rhythm.is_put_off_after(debt.last.started_at):
            # A rhythm that was broken before the pause began says nothing of what the pause cost.
            was_kept = bool(pauses_between(self._runs.usual_pauses(runs), refreshed_at, debt.due.late_at))
            return (datetime.min, timedelta.max) if was_kept else None
        return debt.due.late_at, rhythm.gap + (debt.due.late_at - debt.due.due_at)

    def _pauses_of(self, node_id: int) -> Sequence[Pause]:
        if node_id in self._group_numbers:
            return self._runs.usual_pauses(self._groups[self._group_numbers[node_id]].runs)
        return [pause for pause in self._runs.pauses if pause.job is None]

    def _limits(self, wait: Wait) -> Iterator[tuple[Promise, datetime]]:
        """Yield each promise that has ever bound a node, with the time at which a wait passes it."""
        refreshed_at = wait.refreshed_at or self.refreshed_before.get(wait.node_id)
        for promise in (*self._own.get(wait.node_id, ()), *self._inherited(wait.ended_at).get(wait.node_id, ())):
            if refreshed_at:
                yield promise, max(promise.declared_at, self.too_old_at(wait.node_id, refreshed_at, promise))
            # Each of several places may build only its own part of the project.
            elif self._place.is_only_place and promise.node_id == wait.node_id:
                yield promise, self.too_old_at(wait.node_id, promise.declared_at, promise)

    def _binds(self, promise: Promise, node_id: int, moment: datetime) -> bool:
        """A table's own age exempts it from a reader's, unless nothing would then keep the reader's promise."""
        own = self._own_at(node_id, moment)
        if promise.node_id == node_id:
            return own == promise
        if own is None or not promise.holds_at(moment):
            return promise.holds_at(moment)
        others = (self._own_at(table_id, moment) for table_id in _nearest_tables([promise], self._graphs.at(moment)))
        return all(other and (other.max_age_seconds or 0) > (promise.max_age_seconds or 0) for other in others)

    def _own_at(self, node_id: int, moment: datetime) -> Promise | None:
        return in_force(self._own.get(node_id, ()), moment).get(node_id)

    def _inherited(self, moment: datetime) -> dict[int, list[Promise]]:
        if not self._of_readers:
            return {}
        graph = self._graphs.at(moment)
        if self._last_inherited is None or self._last_inherited[0] is not graph:
            self._last_inherited = graph, _nearest_tables(self._of_readers, graph)
        return self._last_inherited[1]


def identity_of(promise: Promise, wait: Wait) -> str:
    """Nodes are one problem if they have one age, and one job last refreshed them."""
    return f"max_age {promise.max_age} {wait.job or ''}"


def _ending(wait: Wait, resolved_at: datetime) -> str:
    if resolved_at < wait.ended_at:
        return "withdrawn"
    return "replaced" if wait.sequence is None else "ran"


def _holds_data(node: Node) -> bool:
    return node.is_table or node.resource_type in ("seed", "test", "source")


def _nearest_tables(promises: Iterable[Promise], graph: TableGraph) -> dict[int, list[Promise]]:
    """Return by table the promises of the nodes that show it, directly or through views."""
    by_table = defaultdict(list)
    for promise in promises:
        seen: set[int] = set()
        unvisited = [promise.node_id]
        while unvisited:
            for parent_id in set(graph.parents.get(unvisited.pop(), ())) - seen:
                seen.add(parent_id)
                if parent_id in graph.table_ids:
                    by_table[parent_id].append(promise)
                else:
                    unvisited.append(parent_id)
    return by_table
