"""Work out which routines owe some nodes another run, and when.

A routine with a rhythm owes its nodes a run at its next slot. When it stops, it stays late until:

- it runs again, or a run by hand does the work of that slot;
- another routine builds them as often, or builds them at all once its own selection has let them go;
- or someone says that its schedule has ended.

A backfill owes nothing.
"""

from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from dbt_ledger.history.jobs.backfills import third_runs_of_older, was_a_backfill
from dbt_ledger.history.jobs.past_runs import Learnt, PastRun, PlaceRuns, Routine, teaching
from dbt_ledger.history.jobs.patterns import FEWEST_RUNS
from dbt_ledger.history.jobs.rhythm import Due
from dbt_ledger.history.jobs.routines import RARE_COMMANDS, Routines, is_as_often

_THE_END = 2**63 - 1


class Debt(NamedTuple):
    """The next run that a routine owes."""

    learnt: Learnt
    # The last run that did the work, which may be another routine's.
    last: PastRun
    due: Due
    # The run of its command that first went on without the nodes.
    left_by: PastRun | None


def open_debts(place: PlaceRuns, runs: Iterable[PastRun]) -> list[Debt]:
    """Return what is owed after these runs, which come oldest first."""
    routines = Routines(place)
    for run in runs:
        routines.move_to(run.sequence)
        routines.add(run)
    routines.move_to(_THE_END)
    debts = (debt_of(routines, routine) for routine in routines.recurring)
    return [debt for debt in debts if debt]


def debt_of(routines: Routines, routine: Routine) -> Debt | None:
    learnt = routines.rhythm_of(routine) or _as_newcomers(routines) or _as_a_step(routines, routine)
    if learnt is None:
        return _debt_of_resumed_job(routines, routine)
    may_be_a_backfill = routines.place.is_young(learnt)
    if may_be_a_backfill and was_a_backfill(routines, routine, learnt):
        return None
    rhythm = learnt.rhythm
    own_last = last = routines.runs[routine][-1]
    own_due = rhythm.next_after(own_last.started_at)
    left_by = _left_by(routines, own_last.routine)

    for other in routines.last.values():
        if other.sequence <= own_last.sequence:
            continue
        if left_by and _is_scheduled(routines, other):
            return None
        if rhythm.next_after(other.started_at).due_at <= own_due.due_at:
            continue  # It came too soon to do the work of that slot.
        if _has_replaced(routines, other, learnt, own_due):
            return None
        theirs = routines.rhythm_of(other.routine) if other.teaches_rhythm else None
        is_by_hand = theirs is None or not theirs.rhythm.is_on_time(other.started_at)
        if is_by_hand or other.started_at <= _stopped_at(routines, learnt, own_last, other):
            last = max(last, other)
    if last is not own_last and rhythm.is_on_time(last.started_at):
        # The job may have been reworded, and be paused under its new name.
        rhythm = rhythm.also_paused(routines.place.pauses_of(last))
    due = rhythm.next_after(last.started_at)
    if may_be_a_backfill:
        due = max([due, *third_runs_of_older(routines, learnt)])
    return Debt(learnt, last, due, left_by)


def _stopped_at(routines: Routines, learnt: Learnt, last: PastRun, other: PastRun) -> datetime:
    """Return when a routine had missed a run since its last, as it stood at another run. A run that died is no miss."""
    late_at = learnt.rhythm.next_after(last.started_at).late_at
    for run in routines.place.failures_between([last], last.started_at, other.started_at):
        if run.routine == last.routine and not run.is_whole and run.started_at <= late_at:
            late_at = learnt.rhythm.next_after(run.started_at).late_at
    return late_at


def _left_by(routines: Routines, routine: Routine) -> PastRun | None:
    """Return the run with which a routine has gone on without the nodes, if it has so far."""
    following = routines.place.next_whole_run(routines.last[routine])
    return following if following and following.sequence < routines.now else None


def _debt_of_resumed_job(routines: Routines, routine: Routine) -> Debt | None:
    """A job whose schedule was ended, and that has resumed without the nodes, owes them that first run."""
    if not routines.ends or routine == RARE_COMMANDS:
        return None
    last = routines.last[routine]
    left_by = routines.place.next_whole_run(last)
    learnt = routines.learn(routines.place.of_routine(routine, routines.now)) if left_by else None
    if left_by is None or learnt is None:
        return None
    job = learnt.usual.job
    ended_at = max((end.ended_at for end in routines.ends if end.job == job), default=datetime.min)
    if not last.started_at < ended_at < left_by.started_at:
        return None
    since = [other for other in routines.last.values() if other.sequence > last.sequence]
    if any(_is_scheduled(routines, other) for other in since):
        return None
    done_at = max([left_by.started_at - learnt.rhythm.gap, *(other.started_at for other in since)])
    return Debt(learnt, max([last, *since]), learnt.rhythm.next_after(done_at), left_by)


def _as_newcomers(routines: Routines) -> Learnt | None:
    """Nodes that were added or renamed lately are owed by their routine from their first run in it."""
    if routines.recurring != [RARE_COMMANDS]:
        return None
    for last in routines.last.values():
        if (
            last.teaches_rhythm
            and not _left_by(routines, last.routine)
            and routines.has_joined(routines.runs[last.routine])
        ):
            return routines.learn(routines.place.of_routine(last.routine, last.sequence + 1))
    return None


def _as_a_step(routines: Routines, routine: Routine) -> Learnt | None:
    """Two runs are enough for a step that a scheduled job has gone on without, if nothing else builds its nodes."""
    runs = routines.runs[routine]
    guessed = routines.place.guess(teaching(runs)) if len(routines.recurring) == 1 else None
    if guessed is None or runs[0].job != runs[-1].job:
        return None
    last = runs[-1]
    whole = routines.place.learn(routines.place.of_job(last.job, routines.now))
    if whole is None or whole.runs[-1].sequence <= last.sequence:
        return None
    has_ended = any(end.job == last.job and end.ended_at > last.started_at for end in routines.ends)
    return guessed if not has_ended and is_as_often(guessed.rhythm.gap, whole.rhythm.gap) else None


def _has_replaced(routines: Routines, other: PastRun, old: Learnt, due: Due) -> bool:
    """Tell whether a run's routine has kept a slot since another was due, and runs as often or did when it began."""
    if not other.teaches_rhythm or other.started_at < due.due_at:
        return False
    their_runs = routines.runs[other.routine]
    # To end its schedule does not bring back the one that it replaced.
    theirs = routines.rhythm_of(other.routine) or routines.place.learn(teaching(their_runs))
    if theirs is None:
        return False
    since = (run.started_at for run in reversed(their_runs) if run.started_at >= due.due_at)
    if not any(map(theirs.rhythm.is_on_time, since)):
        return False
    if is_as_often(theirs.rhythm.gap, old.rhythm.gap):
        return True
    first = [run.started_at for run in their_runs[:FEWEST_RUNS]]
    began_in_step = all(later <= old.rhythm.next_after(earlier).late_at for earlier, later in pairwise(first))
    return began_in_step and their_runs[0].sequence > old.runs[-1].sequence


def _is_scheduled(routines: Routines, run: PastRun) -> bool:
    """Tell whether a run's routine has a rhythm, counting its runs of other nodes."""
    return routines.place.learn(routines.place.of_routine(run.routine, routines.now)) is not None
