"""Keep the past of some places in `_ledger.incident_pieces` and `_ledger.skip_spans`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from dbt_ledger.common.sql_text import among, json_array, unnested
from dbt_ledger.history.incremental.promised import PromiseState, promise_state
from dbt_ledger.history.incremental.rejudging import PlaceToJudge
from dbt_ledger.history.jobs.schedules import EndedLateness
from dbt_ledger.history.problems.incident import ALWAYS, NEVER
from dbt_ledger.history.problems.judge import PlaceState
from dbt_ledger.history.problems.lateness import DueWork, abandoned_spells, ended_spells, without_departed
from dbt_ledger.history.problems.pieces import Piece
from dbt_ledger.history.problems.promises import Promise
from dbt_ledger.history.tables.by_place import as_columns, delete_places, insert_by_place, read_by_place, run_for_places
from dbt_ledger.history.tables.promises import PromisesOfPlace
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger

_Spells = Mapping[int, list[EndedLateness]]


class Past:
    """Stores when things were wrong in some places. It also judges their promises, which need the same history."""

    def __init__(
        self,
        ledger: Ledger,
        chosen: Mapping[int, PlaceToJudge],
        states: Mapping[int, PlaceState],
        families: Mapping[str, set[int]],
        before: Mapping[int, PromiseState],
    ) -> None:
        self._ledger, self._chosen, self._states, self._with, self._before = ledger, chosen, states, families, before
        self._promises: dict[int, list[Promise]] = defaultdict(list)
        self._pieces: dict[int, list[Piece]] = defaultdict(list)
        # By place, the sequences from which its spells, and its waits beyond a max_age, are worked out again.
        self._spells_since = {place_id: one.since for place_id, one in chosen.items()}
        self._waits_since = dict(self._spells_since)

    def follow(self) -> None:
        """Call it once the states have their schedules, absences and failed commands."""
        self._promises = read_by_place(self._ledger, "promises", self._with["promises"], Promise)
        for place_id in self._with["promises"]:
            self._follow_promises(place_id)
        self._delete_pieces()
        named = as_columns(self._spells_since.items(), "place_ids", "sinces")
        spells = read_by_place(self._ledger, "late_spells", self._with["spells"], EndedLateness, **named)
        left_at = self._departure_times(spells)

        troubled = self._with["troubles"] | self._with["stale_sources"]
        departures = [(place_id, *pair) for place_id in troubled for pair in left_at[place_id].items()]
        named = as_columns(departures, "place_ids", "node_ids", "times")
        run_for_places(self._ledger, "store_standing_pieces", troubled, **named)
        run_for_places(self._ledger, "store_command_pieces", self._with["failed_commands"])
        run_for_places(self._ledger, "store_batch_pieces", self._with["gaps"])
        # These two read when the failures ended.
        self._follow_skips()
        self._follow_spells(spells, left_at)
        insert_by_place(self._ledger, "incident_pieces", Piece._fields, self._pieces)

    def promise_state(self, place_id: int, due: Iterable[DueWork]) -> PromiseState:
        first_too_old_at = min((work.late_at for work in due if work.promised_age), default=NEVER)
        return self._state_by(place_id, self._chosen[place_id].row.last_seen_at)._replace(
            first_too_old_at=first_too_old_at
        )

    def _state_by(self, place_id: int, moment: datetime) -> PromiseState:
        place = self._states[place_id].place
        return promise_state(self._promises[place_id], moment, (place.keeps_promises, place.is_only_place))

    def _follow_promises(self, place_id: int) -> None:
        state, chosen = self._states[place_id], self._chosen[place_id]
        before = self._before.get(place_id, PromiseState())
        now = self._state_by(place_id, before.seen_until)
        changed_at = min(chosen.changed_at, before.seen_until)
        if now.withdrawals != before.withdrawals:
            changed_at, self._waits_since[place_id] = ALWAYS, 0
            delete_places(self._ledger, ["deadline_days"], [place_id])
        if now != before._replace(first_too_old_at=NEVER):
            self._spells_since[place_id] = 0

        promises = PromisesOfPlace(self._ledger, state.place, self._promises[place_id], changed_at, state.absences)
        state.ages = promises.ages
        state.missed_deadlines = promises.settle_deadlines()
        newest_at = max(state.place.last_seen_at, state.place.last_ran_at or ALWAYS)
        is_in_order = self._spells_since[place_id] and chosen.changed_at >= before.seen_until
        if not (is_in_order and newest_at <= before.first_too_old_at):
            ended = [wait for wait in promises.long_waits() if (wait.sequence or 0) >= self._waits_since[place_id]]
            self._pieces[place_id] += state.ages.pieces(ended)
        # While a node waits, its promise may be withdrawn or its place superseded.
        nodes = [state.place.nodes[node_id] for node_id in state.ages.shortest_limits()]
        self._pieces[place_id] += state.ages.pieces(map(state.ages.present_wait, nodes))

    def _delete_pieces(self) -> None:
        """Delete all but the lateness that ended before the change."""
        columns = f"{unnested('BIGINT')} as place_id, {unnested('BIGINT')} as spells, {unnested('BIGINT')} as waits"
        self._ledger.execute(
            f"""
            delete from _ledger.incident_pieces using (select {columns}) as since
            where incident_pieces.place_id = since.place_id and coalesce(
                nullif(resolved_sequence, 0) >= case when kind = 'late' then since.spells else since.waits end, true
            )
            """,
            [json_array(self._chosen), json_array(self._spells_since.values()), json_array(self._waits_since.values())],
        )

    def _follow_spells(self, spells: _Spells, left_at: Mapping[int, Mapping[int, datetime]]) -> None:
        for place_id, state in self._states.items():
            abandoned = abandoned_spells(state.place, state.schedules, left_at[place_id])
            ended = [without_departed(spell, left_at[place_id]) for spell in spells[place_id]]
            self._pieces[place_id] += ended_spells(state.place, [*ended, *abandoned], state.ages)

    def _departure_times(self, spells: _Spells) -> dict[int, dict[int, datetime]]:
        """Return by place when those nodes left the project that had a problem then, or may have been late."""
        rows = []
        for place_id, state in self._states.items():
            late_ids = _late_at_some_time(state, spells[place_id])
            for absence in state.absences:
                node = state.place.nodes[absence.node_id]
                if absence.has_departed and (node.is_troubled or node.node_id in late_ids):
                    rows.append((place_id, node.node_id, node.last_sequence, absence.successor_node_id))
        named = as_columns(rows, "place_ids", "node_ids", "sequences", "successor_ids")
        found = read_by_place(self._ledger, "departure_times", {row[0] for row in rows}, lambda *pair: pair, **named)
        return defaultdict(dict, {place_id: dict(pairs) for place_id, pairs in found.items()})

    def _follow_skips(self) -> None:
        """Work out again the skips from the change on, and the earlier ones that had not been run by then."""
        changed = {place_id: self._chosen[place_id] for place_id in self._with["skip_spans"]}
        if not changed:
            return
        in_places = among("place_id", changed)
        changed_at = min(chosen.changed_at for chosen in changed.values())
        first_unrun = self._ledger.value(sql_files.narrowed("judging/first_open_skip", in_places), [changed_at])
        since = min(chosen.since for chosen in changed.values())
        wanted = f"{in_places} and sequence >= {min(since, first_unrun or since)}"
        self._ledger.execute(f"delete from _ledger.skip_spans where {wanted}")
        self._ledger.execute(sql_files.narrowed("judging/store_skip_spans", wanted))


def _late_at_some_time(state: PlaceState, spells: Iterable[EndedLateness]) -> Collection[int]:
    stopped = [schedule.node_ids or () for schedule in state.schedules if schedule.late_at < state.place.last_seen_at]
    retired = [spell.node_ids for spell in spells if spell.ending == "retired"]
    return {node_id for node_ids in (*stopped, *retired) for node_id in node_ids}
