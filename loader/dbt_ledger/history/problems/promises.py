"""What nodes promise under `meta.ledger`, and the graph as it stood when a promise fell due."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, time
from typing import NamedTuple

from dbt_ledger.history.problems.graph import Links, running_parents
from dbt_ledger.history.problems.place import Node


class Promise(NamedTuple):
    """A node's deadline or its max_age. `_ledger.declarations` explains the fields."""

    node_id: int
    declared_at: datetime
    withdrawn_at: datetime | None = None
    ready_by: str | None = None
    ready_time: time | None = None
    time_zone: str | None = None
    weekdays: Sequence[int] | None = None
    max_age: str | None = None
    max_age_seconds: float | None = None

    def holds_at(self, moment: datetime) -> bool:
        return self.declared_at <= moment and (self.withdrawn_at is None or moment < self.withdrawn_at)


def in_force(promises: Iterable[Promise], moment: datetime) -> dict[int, Promise]:
    """Return by node the promise that holds at a time. Of two, the newer wins. They must come oldest first."""
    return {promise.node_id: promise for promise in promises if promise.holds_at(moment)}


class GraphChange(NamedTuple):
    """How a node was defined until an edit."""

    edited_at: datetime
    node_id: int
    parent_ids: Sequence[int] | None
    is_table: bool


class TableGraph(NamedTuple):
    parents: Links
    table_ids: frozenset[int]


class GraphHistory:
    """The graph at earlier times, which comes from undoing edits. `changes` come latest first."""

    def __init__(self, nodes: Mapping[int, Node], changes: Sequence[GraphChange] = ()) -> None:
        table_ids = frozenset(node.node_id for node in nodes.values() if node.is_defined and node.is_table)
        self._present = TableGraph(running_parents(nodes), table_ids)
        self._changes = changes
        self._last = 0, self._present

    def at(self, moment: datetime) -> TableGraph:
        """Return the graph at a time. It is the same object for as long as nothing was edited."""
        count = bisect_left(self._changes, True, key=lambda change: change.edited_at <= moment)
        if count == 0:
            return self._present
        if count != self._last[0]:
            former = {change.node_id: change for change in self._changes[:count]}
            parents = {**self._present.parents, **{key: change.parent_ids or () for key, change in former.items()}}
            table_ids = self._present.table_ids.difference(former)
            self._last = count, TableGraph(parents, table_ids.union(key for key, one in former.items() if one.is_table))
        return self._last[1]

    def edit_times(self, start: datetime, end: datetime) -> list[datetime]:
        """Return when the graph was edited after one time and up to another, oldest first."""
        return sorted({change.edited_at for change in self._changes if start < change.edited_at <= end})

    def with_every_link(self) -> Links:
        """Return each node's parents of any time."""
        parents = dict(self._present.parents)
        for change in self._changes:
            parents[change.node_id] = [*parents.get(change.node_id, ()), *(change.parent_ids or ())]
        return parents
