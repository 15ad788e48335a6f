"""Judge the deadlines and ages of one place, and keep its days in `_ledger.deadline_days`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from dbt_ledger.common.clock import later_by
from dbt_ledger.common.sql_text import among, json_array
from dbt_ledger.history.identify.timeline import first_sequence_at
from dbt_ledger.history.jobs.past_runs import PlaceRuns
from dbt_ledger.history.problems.ages import Ages, Wait
from dbt_ledger.history.problems.deadline_times import last_due_day, local_time_of
from dbt_ledger.history.problems.deadlines import Day, DeadlineDays, Evidence, Refresh, deadline_incidents
from dbt_ledger.history.problems.departures import Absence
from dbt_ledger.history.problems.graph import in_walking_order
from dbt_ledger.history.problems.incident import NEVER, Incident
from dbt_ledger.history.problems.place import JudgedPlace
from dbt_ledger.history.problems.promises import GraphChange, GraphHistory, Promise, in_force
from dbt_ledger.history.tables.by_place import insert_by_place, read_by_place
from dbt_ledger.history.tables.past_runs import read_runs
from dbt_ledger.history.tables.said import read_said_of_places
from dbt_ledger.history.thresholds import DAY, DEADLINE_DAYS, WEEK
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger

_DAY_COLUMNS = ("ready_by", "day", "due_at", "next_due_at", "ready_at", "node_ids", "ready_times", "last_node_ids")
# A damaged artifact may be dated at an end of the calendar.
_EARLIEST, _LATEST = datetime(1900, 1, 1), datetime(9000, 1, 1)


class PromisesOfPlace:
    """The promises of a place, judged again from the time of a change on."""

    def __init__(
        self,
        ledger: Ledger,
        place: JudgedPlace,
        promises: Sequence[Promise],
        changed_at: datetime,
        absences: Iterable[Absence],
    ) -> None:
        self._ledger, self._place, self._promises = ledger, place, promises
        first_declared_at = min(promise.declared_at for promise in promises)
        self._changed_at = min(max(changed_at, first_declared_at, _EARLIEST), _LATEST)
        self._deadlines = {promise.ready_by: promise for promise in reversed(promises) if promise.ready_by}
        self._days_from = self._first_open_miss() or self._changed_at
        # A deadline that falls once a week, and the evening before it.
        self._read_from = self._days_from - WEEK - 2 * DAY
        changes = read_by_place(ledger, "graph_changes", [place.place_id], GraphChange, since=self._read_from)
        graphs = GraphHistory(place.nodes, changes[place.place_id])

        pauses, schedule_ends = read_said_of_places(ledger, [place.place_id])[place.place_id]
        self._evidence = Evidence(place, promises, graphs, PlaceRuns([], pauses=pauses), [])
        self._evidence.predecessors = {one.successor_node_id: one.node_id for one in absences if one.successor_node_id}
        if self._deadlines or pauses:
            for history in read_runs(ledger, {place.place_id: first_sequence_at(self._read_from)}).values():
                self._evidence.runs = PlaceRuns(history.runs, history.first_run_at, pauses, schedule_ends)
                self._evidence.groups = history.groups
        self.ages = Ages(place, promises, graphs, self._evidence.runs, self._evidence.groups)
        sequences = {place.nodes[node_id].refresh_sequence or 0 for node_id in self.ages.shortest_limits()}
        if sequences:
            sql = f"select sequence, job from _ledger.commands where {among('sequence', sequences)}"
            self.ages.jobs = dict(ledger.rows(sql))
            self.ages.refreshed_before = dict(
                ledger.rows(sql_files.script("judging/before_the_move"), [place.place_id])
            )

    def long_waits(self) -> list[Wait]:
        """Return the waits that have ended since the change, and may have been too long."""
        limits = self.ages.shortest_limits()
        place_ids = [self._place.place_id] if limits else []
        node_ids, seconds = json_array(limits), json_array(limits.values())
        waits = read_by_place(
            self._ledger, "long_waits", place_ids, Wait, node_ids=node_ids, seconds=seconds, since=self._changed_at
        )
        return waits[self._place.place_id]

    def settle_deadlines(self) -> list[Incident]:
        """Store each deadline's days from the change on. Return the incidents of those that still wait."""
        if not self._deadlines:
            return []
        first_days = {ready_by: last_due_day(one, self._days_from) for ready_by, one in self._deadlines.items()}
        self._evidence.refreshes = self._read_refreshes(min(first_days.values()))
        current = in_force([promise for promise in self._promises if promise.ready_by], NEVER)
        incidents: list[Incident] = []
        for ready_by, promise in self._deadlines.items():
            days = list(DeadlineDays(promise, self._evidence).days(first_days[ready_by], self._horizon()))
            missed_before = self._replace_days(promise, first_days[ready_by], days)
            promised_ids = {one.node_id for one in self._promises if one.ready_by == ready_by}
            withdrawn_ids = {key for key in promised_ids if key not in current or current[key].ready_by != ready_by}
            if self._place.keeps_promises:
                incidents += deadline_incidents(self._place, ready_by, days, missed_before, withdrawn_ids)
        return incidents

    def _first_open_miss(self) -> datetime | None:
        """Return when the oldest miss began that stood at the change. It may have passed to another deadline."""
        if not self._deadlines:
            return None
        due_at: datetime | None = self._ledger.value(
            """
            select min(due_at) from _ledger.deadline_days
            where place_id = $place_id and due_at < $changed_at and coalesce(ready_at, next_due_at) >= $changed_at
            """,
            {"place_id": self._place.place_id, "changed_at": self._changed_at},
        )
        return due_at

    def _horizon(self) -> datetime:
        """Return up to when days are worked out: some weeks after the place was last used, or a pause then ends."""
        if not self._place.keeps_promises:
            return min(self._place.moved_at or self._place.last_ran_at or self._changed_at, _LATEST)
        horizon = later_by(self._place.last_seen_at, timedelta(days=DEADLINE_DAYS))
        for pause in sorted(self._evidence.runs.pauses, key=lambda pause: pause.starts_at):
            if pause.starts_at <= horizon + 2 * WEEK:
                horizon = max(horizon, pause.ends_at + 2 * WEEK)
        return min(horizon, _LATEST)

    def _read_refreshes(self, first_day: date) -> dict[int, list[Refresh]]:
        promised_ids = [promise.node_id for promise in self._promises if promise.ready_by]
        node_ids = in_walking_order(promised_ids, self._evidence.graphs.with_every_link())
        # A build for that day may have begun two days before it, by its zone and its length.
        since = first_sequence_at(datetime.combine(first_day - 2 * DAY, datetime.min.time()))
        sql = sql_files.narrowed("judging/refreshes", f"place_id = {self._place.place_id} and sequence >= {since}")
        refreshes = defaultdict(list)
        for node_id, *fields in self._ledger.rows(sql, {"node_ids": json_array(node_ids)}):
            refreshes[node_id].append(Refresh(*fields))
        return refreshes

    def _replace_days(self, promise: Promise, first_day: date, days: list[Day]) -> list[Day]:
        """Store the days from the first on. Return the unbroken run of days before it that were never made good."""
        here = {"place_id": self._place.place_id, "ready_by": promise.ready_by, "day": first_day}
        at = "place_id = $place_id and ready_by = $ready_by"
        self._ledger.execute(f"delete from _ledger.deadline_days where {at} and day >= $day", here)
        earlier = self._ledger.rows(
            f"""
            select day, due_at, next_due_at from _ledger.deadline_days
            where {at} and day < $day and ready_at is null order by day desc
            """,
            here,
        )
        missed: list[Day] = []
        followed_at = local_time_of(promise).due_on(first_day)
        for day, due_at, next_due_at in earlier:
            if next_due_at != followed_at:
                break
            missed.insert(0, Day(day, due_at, next_due_at, {}, ()))
            followed_at = due_at

        rows = []
        for previous, today in zip([None, *days], days, strict=False):
            is_a_copy = previous is not None and today.nodes is previous.nodes
            rows.append([promise.ready_by, *_row(today, is_a_copy=is_a_copy)])
        insert_by_place(self._ledger, "deadline_days", _DAY_COLUMNS, {self._place.place_id: rows})
        return missed


def _row(today: Day, *, is_a_copy: bool) -> list[Any]:
    times = [one.ready_at for one in today.nodes.values()]
    row = [today.day, today.due_at, _or_null(today.next_due_at), _or_null(max(times))]
    if is_a_copy:
        return [*row, None, None, None]
    return [*row, list(today.nodes), list(map(_or_null, times)), [one.last_node_id for one in today.nodes.values()]]


def _or_null(moment: datetime) -> datetime | None:
    return None if moment == NEVER else moment
