"""Keep `_ledger.failed_commands` current, and read the failures that are open."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from dbt_ledger.common.sql_text import among
from dbt_ledger.history.jobs.command import CommandRow
from dbt_ledger.history.jobs.making_good import LaterCommands, Progress, first_progress, follow
from dbt_ledger.history.problems.commands import Explanation, OpenFailure, lapse_time
from dbt_ledger.history.problems.place import JudgedPlace
from dbt_ledger.history.tables.by_place import insert_by_place
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger

_COMMAND_COLUMNS = ", ".join(f"commands.{name}" for name in CommandRow._fields)
_PROGRESS_COLUMNS = ", ".join(f"failed.{name}" for name in Progress._fields)
# The rows that later evidence can change.
_UNSETTLED = """(
    failed.made_good_sequence is null or failed.made_good_sequence >= $since or failed.rests_on_removal
    or failed.running_until is not null
)"""


def settle_failed_commands(
    ledger: Ledger,
    place: JudgedPlace,
    since: int,
    undeparted_ids: Collection[int],
    *,
    is_current: bool,
    is_judged: bool,
) -> list[OpenFailure]:
    """Follow a place's failed commands through the commands from `since` on. Return the open ones, if it is judged."""
    here = {"place_id": place.place_id, "since": since}
    failures = _unsettled_failures(ledger, here)
    ledger.execute(f"delete from _ledger.failed_commands as failed where place_id = $place_id and {_UNSETTLED}", here)
    if not failures:
        return []
    sql = f"select {_COMMAND_COLUMNS} from _ledger.commands where place_id = $place_id and sequence >= $since"
    rows = ledger.rows(sql, here)
    later = LaterCommands(map(CommandRow._make, rows))
    aftermath = _StoredAftermath(ledger, place, is_current, undeparted_ids)
    followed = [(failure, follow(failure, before, later, since, aftermath)) for failure, before in failures]

    still_open = [(failure, progress) for failure, progress in followed if not progress.made_good_sequence]
    one_offs = _one_offs(ledger, place.place_id) if still_open else set()
    lapsed_at = {
        failure.sequence: lapse_time(failure, failure.sequence in one_offs, place) for failure, _ in still_open
    }
    progresses = [progress._replace(lapsed_at=lapsed_at.get(progress.sequence)) for _, progress in followed]
    insert_by_place(ledger, "failed_commands", Progress._fields, {place.place_id: progresses})

    shown = [(failure, progress) for failure, progress in still_open if is_judged and not lapsed_at[failure.sequence]]
    explanations = _explanations(ledger, [failure.sequence for failure, _ in shown])
    return [
        OpenFailure(failure, progress.unrun_node_ids or (), progress.running_until, explanations[failure.sequence])
        for failure, progress in shown
    ]


def _unsettled_failures(ledger: Ledger, here: dict[str, int]) -> list[tuple[CommandRow, Progress]]:
    """Return, oldest first, each failed command that may change, with how it stood before `since`."""
    rows = ledger.rows(
        f"""
        select {_COMMAND_COLUMNS}, {_PROGRESS_COLUMNS}
        from _ledger.commands left join _ledger.failed_commands as failed using (place_id, sequence)
        where place_id = $place_id and ending <> 'complete' and {_UNSETTLED}
        order by commands.sequence
        """,
        here,
    )
    failures = []
    for row in rows:
        failure = CommandRow._make(row[: len(CommandRow._fields)])
        if failure.sequence >= here["since"]:
            failures.append((failure, first_progress(failure, _usual_seconds(ledger, failure))))
        else:
            failures.append((failure, Progress._make(row[len(CommandRow._fields) :])))
    return failures


def _usual_seconds(ledger: Ledger, failure: CommandRow) -> float | None:
    """Return the longest of the last ten complete runs of a command whose log breaks off."""
    if not failure.is_unended:
        return None
    seconds: float | None = ledger.value(
        """
        select list_max(arg_max(epoch(ended_at - began_at), sequence, 10)) from _ledger.commands
        where place_id = ? and request = ? and ending = 'complete' and sequence < ?
        """,
        [failure.place_id, failure.request, failure.sequence],
    )
    return seconds


def _one_offs(ledger: Ledger, place_id: int) -> set[int]:
    """A job that ran in a place that this one has taken over from is no one-off."""
    rows = ledger.rows(f"""
        with here as (
            select * replace ({place_id} as place_id) from _ledger.commands
            where place_id in (select place_id from _ledger.places where {place_id} in (place_id, heir_id))
        )
        from _ledger.one_off_commands('here')
    """)
    return {sequence for (sequence,) in rows}


def _explanations(ledger: Ledger, sequences: Collection[int]) -> dict[int, Explanation]:
    if not sequences:
        return {}
    rows = ledger.rows(sql_files.narrowed("judging/explanations", among("sequence", sequences)))
    return {sequence: Explanation(*fields) for sequence, *fields in rows}


@dataclass
class _StoredAftermath:
    ledger: Ledger
    place: JudgedPlace
    # Otherwise its manifest was not read.
    is_current: bool
    # The nodes that only other code lacks.
    undeparted_ids: Collection[int]

    def last_result(self, node_id: int) -> int:
        node = self.place.nodes.get(node_id)
        return node.last_sequence or 0 if node else 0

    def has_left_the_project(self, node_id: int, after: int) -> bool:
        node = self.place.nodes.get(node_id)
        is_in_manifest = node is not None and node.is_enabled is not None
        may_be_kept = node_id in self.undeparted_ids
        return self.is_current and self.place.executed_sequence > after and not (is_in_manifest or may_be_kept)

    def first_results(self, failure: CommandRow, until: int, *, in_its_run: bool) -> Mapping[int, int]:
        parameters = {
            "place_id": failure.place_id,
            "after": failure.sequence,
            "until": until,
            "job_run_id": failure.job_run_id if in_its_run else None,
        }
        return dict(self.ledger.rows(sql_files.script("judging/first_results"), parameters))

    def first_manifest(self, after: int, *, executed: bool) -> int | None:
        sequence: int | None = self.ledger.value(
            """
            select min(sequence) from _ledger.invocations
            where place_id = ? and sequence > ? and manifest_file_id is not null and (is_execution or not ?)
            """,
            [self.place.place_id, after, executed],
        )
        return sequence
