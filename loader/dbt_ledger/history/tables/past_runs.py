"""Read the past runs of some places, and group their nodes by the runs that report on them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from dbt_ledger.common.sql_text import among, json_array
from dbt_ledger.history.jobs.past_runs import PastRun
from dbt_ledger.history.jobs.rhythm import LEARNT_DAYS, LEARNT_SPAN
from dbt_ledger.history.jobs.routines import FIRST_RUNS
from dbt_ledger.history.jobs.schedules import Group
from dbt_ledger.history.thresholds import DAY
from dbt_ledger.selection.request import as_typed
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger

# A command that ran only once or twice, this long before its place last did, is not read.
_LONGEST_SILENCE = timedelta(days=400)


class RunHistory(NamedTuple):
    """Enough of a place's runs to tell what was due at any time from some sequence on."""

    first_run_at: datetime
    runs: list[PastRun]
    groups: list[Group]
    # The runs that are enough for what is due now.
    recent_sequences: set[tuple[int, bool]]

    def only_recent(self) -> "RunHistory":
        """Return the part that is the same from whatever sequence it was read."""

        def recent(runs: Sequence[PastRun]) -> list[PastRun]:
            return [run for run in runs if (run.sequence, run.is_check) in self.recent_sequences]

        merged: dict[tuple[int, ...], Group] = {}
        for group in self.groups:
            runs = recent(group.runs)
            if runs:
                key = (runs[0].is_check, *(run.sequence for run in runs))
                others = merged[key].node_ids if key in merged else ()
                merged[key] = Group(sorted([*others, *group.node_ids]), runs)
        return self._replace(runs=recent(self.runs), groups=list(merged.values()))


def read_runs(ledger: Ledger, since: Mapping[int, int]) -> dict[int, RunHistory]:
    """Return the history of each place that has had a run. `since` has a sequence for each place."""
    settings = {
        "place_ids": json_array(since),
        "sinces": json_array(since.values()),
        "freshness": as_typed("freshness"),
        "longest_silence": _LONGEST_SILENCE,
        "learnt_span": LEARNT_SPAN + DAY,
        "first_runs": FIRST_RUNS,
        "learnt_days": LEARNT_DAYS,
    }
    histories: dict[int, RunHistory] = {}
    former = ledger.rows(f"select place_id from _ledger.places where {among('heir_id', since)}")
    sql = sql_files.narrowed("reading/recent_runs", among("place_id", {*since, *(place_id for (place_id,) in former)}))
    for place_id, first_run_at, is_recent, *fields in ledger.rows(sql, settings):
        if place_id not in histories:
            histories[place_id] = RunHistory(first_run_at, [], [], set())
        run = PastRun(*fields)
        histories[place_id].runs.append(run)
        if is_recent:
            histories[place_id].recent_sequences.add((run.sequence, run.is_check))
    _group_nodes(ledger, histories)
    return histories


def _group_nodes(ledger: Ledger, histories: Mapping[int, RunHistory]) -> None:
    # Most runs of a job have the same nodes, so only the file of the latest of them is read.
    by_file = _runs_with_the_same_nodes(ledger, histories)
    if not by_file:
        return
    parameters = {
        "place_ids": json_array(place_id for place_id, _ in by_file),
        "file_ids": json_array(file_id for _, file_id in by_file),
    }
    sql = sql_files.narrowed("reading/nodes_that_run_together", among("file_id", {file_id for _, file_id in by_file}))
    for place_id, node_ids, file_ids in ledger.rows(sql, parameters):
        own = [run for file_id in file_ids for run in by_file[place_id, file_id]]
        histories[place_id].groups.append(Group(node_ids, sorted(own, key=lambda run: run.sequence)))


def _runs_with_the_same_nodes(
    ledger: Ledger, histories: Mapping[int, RunHistory]
) -> dict[tuple[int, int], list[PastRun]]:
    """Return the runs that report on the same nodes, by their place and the file of the latest of them."""
    file_ids = [run.file_id for history in histories.values() for run in history.runs if run.file_id]
    sql = f"select file_id, node_set from _ledger.run_summaries where {among('file_id', file_ids)}"
    node_sets = dict(ledger.rows(sql))
    alike: dict[tuple[int, int], list[PastRun]] = defaultdict(list)
    for place_id, history in histories.items():
        for run in history.runs:
            if run.file_id:
                alike[place_id, node_sets.get(run.file_id) or run.file_id].append(run)
    return {(place_id, own[-1].file_id or 0): own for (place_id, _), own in alike.items()}
