"""The third stage: read the state of some places, judge each, and store what is wrong."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, TypeVar

from dbt_ledger.common.sql_text import among
from dbt_ledger.history.incremental.promised import PromiseState
from dbt_ledger.history.incremental.rejudging import PlaceToJudge
from dbt_ledger.history.jobs.schedules import Schedule
from dbt_ledger.history.problems.blame import Step, add_blame
from dbt_ledger.history.problems.declarations import Ignored, Mistake
from dbt_ledger.history.problems.departures import Absence, OwnJob, Succession, absent_nodes, find_absences
from dbt_ledger.history.problems.judge import Judgement, PlaceState, judge
from dbt_ledger.history.problems.nodes import Gap, Skip, SkipGroup, Streak
from dbt_ledger.history.problems.place import JudgedPlace, LedgerClock, Node
from dbt_ledger.history.problems.sources import source_states
from dbt_ledger.history.problems.trends import ColumnChange, Flakiness, Slowdown
from dbt_ledger.history.problems.volumes import Drop, OddLoad
from dbt_ledger.history.tables.by_place import (
    as_columns,
    delete_places,
    insert_by_place,
    read_by_place,
    run_for_places,
)
from dbt_ledger.history.tables.failed_commands import settle_failed_commands
from dbt_ledger.history.tables.incidents import store_judgements
from dbt_ledger.history.tables.pieces import Past
from dbt_ledger.history.tables.sources import read_freshness, store_source_states
from dbt_ledger.history.thresholds import A_MISSED_NIGHT, SCHEMA_CHANGES_STAND_FOR
from dbt_ledger.store.ledger import Ledger

T = TypeVar("T")

# These hold only the present of a place, so its rows are replaced whole.
_REPLACED_TABLES = (
    *("absent_nodes", "streaks", "unbuilt_batches", "source_states"),
    *("open_incidents", "incident_wordings", "due_work", "judgements"),
)
_TABLES_OF_THE_PAST = ("failed_commands", "skip_spans", "deadline_days", "incident_pieces")
_MOST_NODES_AT_ONCE = 200_000


def judge_places(ledger: Ledger, places: Collection[PlaceToJudge], gone_ids: Collection[int] = ()) -> None:
    """Judge these places, and forget those that are gone."""
    going_on = among("place_id", [chosen.row.place_id for chosen in places if chosen.since])
    rows = ledger.rows(f"select place_id, {', '.join(PromiseState._fields)} from _ledger.judgements where {going_on}")
    before = {place_id: PromiseState(*fields) for place_id, *fields in rows}
    delete_places(ledger, _REPLACED_TABLES, [*gone_ids, *(chosen.row.place_id for chosen in places)])
    from_the_start = [chosen.row.place_id for chosen in places if chosen.since == 0]
    delete_places(ledger, _TABLES_OF_THE_PAST, [*gone_ids, *from_the_start])
    for some in _in_parts(ledger, places):
        _Session(ledger, some, before).run()


def _in_parts(ledger: Ledger, places: Collection[PlaceToJudge]) -> Iterator[list[PlaceToJudge]]:
    """Split the places so that the nodes of one part fit in memory."""
    in_places = among("place_id", [chosen.row.place_id for chosen in places])
    sql = f"select place_id, count(*) from _ledger.owners where {in_places} group by place_id"
    node_counts = dict(ledger.rows(sql)) if len(places) > 1 else {}
    part: list[PlaceToJudge] = []
    total = 0
    for chosen in places:
        part.append(chosen)
        total += node_counts.get(chosen.row.place_id, 0)
        if total >= _MOST_NODES_AT_ONCE:
            yield part
            part, total = [], 0
    if part:
        yield part


class _Session:
    """Judges some places together, with one statement for all of them wherever it can."""

    def __init__(self, ledger: Ledger, places: list[PlaceToJudge], before: Mapping[int, PromiseState]) -> None:
        self._ledger = ledger
        self._chosen = {chosen.row.place_id: chosen for chosen in places}
        # A misdated place is judged too, to tell whether its runs failed.
        self._current = {i for i, chosen in self._chosen.items() if chosen.row.is_current or chosen.row.is_misdated}
        self._judged = {i for i, chosen in self._chosen.items() if chosen.row.is_judged or chosen.row.is_misdated}
        self._with = self._what_there_is()
        self._suspect_ids: dict[str, set[int]] = defaultdict(set)
        self._find_suspects()
        self._with_rhythm = {i for i, chosen in self._chosen.items() if chosen.row.has_rhythm}
        # Of any other place, only the past is worked out.
        with_a_past = [self._with[family] for family in ("failed_commands", "troubles", "promises", "spells")]
        self._known = self._current.union(self._with_rhythm, *with_a_past)
        nodes = self._read("nodes", self._known, Node)
        self._states = {i: PlaceState(_judged_place(chosen, nodes[i])) for i, chosen in self._chosen.items()}
        self._past = Past(ledger, self._chosen, self._states, self._with, before)

    def run(self) -> None:
        self._read_schedules()
        self._follow_absences()
        self._follow_nodes()
        self._follow_commands()
        self._follow_sources()
        self._past.follow()
        self._read_trends()
        judgements = {place_id: judge(self._states[place_id]) for place_id in sorted(self._judged)}
        self._blame(judgements)
        store_judgements(self._ledger, judgements)
        self._store_expiries(judgements)

    def _what_there_is(self) -> dict[str, set[int]]:
        """Return by family of problems the places that can have one."""
        changes = [(place_id, chosen.since, chosen.changed_at) for place_id, chosen in self._chosen.items()]
        named = as_columns(changes, "place_ids", "sinces", "times")
        found = self._read(
            "what_there_is", self._chosen, str, schema_changes_stand_for=SCHEMA_CHANGES_STAND_FOR, **named
        )
        place_ids = defaultdict(set)
        for place_id, families in found.items():
            for family in families:
                place_ids[family].add(place_id)
        return place_ids

    def _find_suspects(self) -> None:
        """Note by family of trends the places and the nodes that can have one."""
        for place_id, families in self._read("suspects", self._chosen, lambda *pair: pair).items():
            for family, node_ids in families:
                self._with[family].add(place_id)
                self._suspect_ids[family].update(node_ids)

    def _read(
        self, query: str, place_ids: Collection[int], make: Callable[..., T], /, **named: Any
    ) -> dict[int, list[T]]:
        return read_by_place(self._ledger, query, place_ids, make, **named)

    def _fill(self, field: str, family: str, make: Callable[..., object], **named: Any) -> None:
        """Set a field of the judged places that may have this family, from the query of the same name."""
        for place_id, rows in self._read(field, self._judged & self._with[family], make, **named).items():
            setattr(self._states[place_id], field, rows)

    def _fill_trend(self, family: str, make: Callable[..., object]) -> None:
        """Like `_fill`, for a query that searches the history of this family's suspects."""
        self._fill(family, family, make, of_nodes=self._suspect_ids[family])

    def _follow_absences(self) -> None:
        absent = {i: nodes for i in self._known for nodes in [absent_nodes(self._states[i].place)] if nodes}
        rows = [(place_id, node.node_id, node.last_sequence) for place_id, nodes in absent.items() for node in nodes]
        own_jobs = self._read("own_jobs", absent, OwnJob, **as_columns(rows, "place_ids", "node_ids", "sequences"))
        successions = self._read("successions", absent, Succession)
        absences = {
            i: find_absences(self._states[i].place, own_jobs[i], successions[i], self._states[i].schedules)
            for i in absent
        }
        insert_by_place(self._ledger, "absent_nodes", Absence._fields, absences)
        for place_id, own in absences.items():
            self._states[place_id].absences = own

    def _follow_nodes(self) -> None:
        run_for_places(self._ledger, "store_streaks", self._current & self._with["troubles"])
        run_for_places(self._ledger, "store_unbuilt_batches", self._current & self._with["gaps"])
        self._fill("streaks", "troubles", Streak)
        self._fill("skips", "troubles", Skip)
        self._with["skips"] = {place_id for place_id, state in self._states.items() if state.skips}
        self._fill("skip_groups", "skips", SkipGroup)
        self._fill("gaps", "gaps", Gap)

    def _follow_commands(self) -> None:
        for place_id in self._with["failed_commands"]:
            state, chosen = self._states[place_id], self._chosen[place_id]
            state.failed_commands = settle_failed_commands(
                self._ledger,
                state.place,
                chosen.since,
                {absence.node_id for absence in state.absences if not absence.has_departed},
                is_current=chosen.row.is_current,
                is_judged=place_id in self._judged,
            )

    def _read_schedules(self) -> None:
        for place_id, schedules in self._read("schedules", self._with_rhythm, Schedule).items():
            self._states[place_id].schedules = schedules

    def _follow_sources(self) -> None:
        with_sources = {place_id for place_id in self._current if _has_sources(self._states[place_id].place)}
        rows = [self._chosen[place_id].row for place_id in with_sources]
        for place_id, freshness in read_freshness(self._ledger, rows, with_sources & self._with["checks"]).items():
            state = self._states[place_id]
            state.sources = source_states(state.place, freshness, state.schedules)
        store_source_states(self._ledger, {place_id: self._states[place_id].sources for place_id in with_sources})

    def _read_trends(self) -> None:
        self._fill_trend("slowdowns", Slowdown)
        self._fill_trend("flaky_tests", Flakiness)
        self._fill("column_changes", "column_changes", ColumnChange, schema_changes_stand_for=SCHEMA_CHANGES_STAND_FOR)
        self._fill_trend("drops", Drop)
        self._fill("odd_loads", "odd_loads", OddLoad)
        self._fill("mistakes", "mistakes", Mistake)
        self._fill("ignored", "ignored", Ignored)

    def _blame(self, judgements: Mapping[int, Judgement]) -> None:
        windows = {
            (place_id, *incident.edit_window)
            for place_id, judgement in judgements.items()
            for incident in judgement.incidents
            if incident.edit_window
        }
        columns = as_columns(windows, "place_ids", "afters", "untils")
        for place_id, steps in self._read("steps", {window[0] for window in windows}, Step, **columns).items():
            add_blame(self._states[place_id].place, judgements[place_id].incidents, steps)

    def _store_expiries(self, judgements: Mapping[int, Judgement]) -> None:
        with_windows = self._judged & (self._with["slowdowns"] | self._with["flaky_tests"])
        edges: dict[int, list[datetime]] = self._read("next_window_edge", with_windows, lambda edge: edge)
        rows = {}
        for place_id, chosen in self._chosen.items():
            state = self._states[place_id]
            expects_runs = any(not one.is_check for one in state.schedules) or bool(
                state.ages and state.ages.are_declared
            )
            holds_until = min([state.place.clock.changes_at, *edges[place_id]])
            promises = self._past.promise_state(place_id, judgements[place_id].due if place_id in judgements else ())
            rows[place_id] = [(expects_runs, chosen.situation, holds_until, *promises)]
        columns = ("expects_runs", "situation", "holds_until", *PromiseState._fields)
        insert_by_place(self._ledger, "judgements", columns, rows)


def _judged_place(chosen: PlaceToJudge, nodes: Iterable[Node]) -> JudgedPlace:
    row = chosen.row
    has_lasted = row.last_seen_at - row.first_seen_at > A_MISSED_NIGHT
    return JudgedPlace(
        clock=LedgerClock(row.latest_at),
        nodes={node.node_id: node for node in nodes},
        place_id=row.place_id,
        is_live=row.state == "live",
        is_default_subject=row.is_default_subject,
        keeps_promises=row.keeps_promises,
        is_only_place=chosen.is_only_place,
        first_seen_at=row.first_seen_at,
        last_seen_at=row.last_seen_at,
        last_ran_at=row.last_ran_at,
        moved_at=row.superseded_at if has_lasted else None,
        has_idle_environment=chosen.has_idle_environment,
        executed_sequence=row.executed_sequence or 0,
    )


def _has_sources(place: JudgedPlace) -> bool:
    return any(node.resource_type == "source" for node in place.nodes.values())
