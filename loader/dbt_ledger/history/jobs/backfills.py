"""Tell a backfill from a new job. Work that recurred for under a week, beside a job that goes on, was a backfill."""

from collections.abc import Iterator
from datetime import timedelta

from dbt_ledger.history.jobs.past_runs import Learnt, PastRun, Routine
from dbt_ledger.history.jobs.patterns import FEWEST_RUNS, LONG_GAP
from dbt_ledger.history.jobs.rhythm import Due, Rhythm
from dbt_ledger.history.jobs.routines import RARE_COMMANDS, Routines, is_as_often
from dbt_ledger.history.thresholds import WEEK


def was_a_backfill(routines: Routines, routine: Routine, learnt: Learnt) -> bool:
    """Tell whether a young routine ran beside another that goes on."""
    first = learnt.runs[-len(learnt.stretches[-1])]
    first_at, last_at = first.started_at, learnt.runs[-1].started_at
    going_on, stopped = [], []
    for other in routines.recurring:
        their_runs = routines.runs[other]
        if other == routine or len(their_runs) < FEWEST_RUNS:
            continue
        theirs, their_last_at = routines.rhythm_of(other), their_runs[-1].started_at
        is_older = bool(routines.place.of_routine(their_runs[0].routine, first.sequence))
        if theirs is None and _has_given_way(routines, their_runs[-1], first, learnt.rhythm):
            continue
        if theirs is None:
            # Events or merges start that one, so only its runs show that it goes on.
            if other != RARE_COMMANDS and is_older and first_at - their_last_at <= LONG_GAP:
                going_on.append(timedelta.max / 2)
            continue
        # Its command may have been reworded, and gone on at the same hours.
        others = (run.started_at for run in routines.last.values() if run.routine != routine)
        their_last_at = max([their_last_at, *filter(theirs.rhythm.is_on_time, others)])
        late_at = theirs.rhythm.next_after(their_last_at).late_at
        if late_at >= last_at and (is_older or theirs.runs[0].started_at < first_at):
            going_on.append(theirs.rhythm.gap)
        elif first_at - WEEK < late_at < last_at:
            stopped.append(theirs.rhythm.gap)
    # It may have taken over from one that stopped, if no other has.
    orphaned = [gap for gap in stopped if not any(is_as_often(other, gap) for other in going_on)]
    return bool(going_on) and not any(is_as_often(learnt.rhythm.gap, gap) for gap in orphaned)


def third_runs_of_older(routines: Routines, learnt: Learnt) -> Iterator[Due]:
    """A young routine may be a backfill beside one that has run twice. The third run of that one will tell."""
    for routine, runs in routines.runs.items():
        if routine == RARE_COMMANDS or len(runs) != FEWEST_RUNS - 1:
            continue
        # A run that died between the two shows the schedule too.
        guessed = routines.place.guess(runs) or routines.place.learn(routines.place.of_routine(routine, routines.now))
        if guessed and runs[0].sequence < learnt.runs[0].sequence and routines.place.looks_scheduled(runs):
            yield guessed.rhythm.next_after(runs[-1].started_at)


def _has_given_way(routines: Routines, last: PastRun, first: PastRun, new: Rhythm) -> bool:
    """Tell whether a job stopped before the first run of a new one that is no faster, and its schedule was ended."""
    ends = (end for end in routines.ends if end.job == last.job and last.started_at < end.ended_at)
    return last < first and any(is_as_often(end.gap, new.gap) for end in ends)
