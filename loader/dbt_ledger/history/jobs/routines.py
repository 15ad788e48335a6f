"""Sort the runs of some nodes that always run together by routine, and learn the rhythm of each.

A new command that keeps the slots of one that has stopped is that one reworded, and inherits its runs.
A schedule that someone has ended is learnt afresh.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from itertools import dropwhile, pairwise

from dbt_ledger.history.identify.timeline import first_sequence_at
from dbt_ledger.history.jobs.declared import ScheduleEnd
from dbt_ledger.history.jobs.past_runs import Learnt, PastRun, PlaceRuns, Routine, teaching
from dbt_ledger.history.jobs.patterns import FEWEST_RUNS, LONG_GAP
from dbt_ledger.history.jobs.usual_times import are_within_hours, count_at_times_of, usual_times
from dbt_ledger.history.thresholds import DAY, HOUR, WEEK

# The commands that have run only once or twice. A job whose selection changes each night is among them.
RARE_COMMANDS: Routine = ("", None)
# Within so many runs a command shows whether it is another one reworded.
FIRST_RUNS = 8
_LONGEST_BREAK = 3 * DAY


class Routines:
    """The runs of the nodes so far."""

    def __init__(self, place: PlaceRuns) -> None:
        self.place = place
        # Only what happened before this sequence is known.
        self.now = 0
        self.ends: list[ScheduleEnd] = []
        self.runs: dict[Routine, list[PastRun]] = defaultdict(list)
        # Those of them that followed no edit of the project.
        self._unedited: dict[Routine, list[PastRun]] = defaultdict(list)
        # The last run of each routine, retries and others that teach nothing too.
        self.last: dict[Routine, PastRun] = {}
        # The routines that may have a rhythm.
        self.recurring: list[Routine] = []
        self._learnt: dict[Routine, Learnt | None] = {}

    def add(self, run: PastRun) -> None:
        self.last[run.routine] = run
        if not run.teaches_rhythm:
            return
        if self._was_given_up(run):
            self._forget(run.routine)
        own = self.runs[run.routine]
        own.append(run)
        if not run.follows_an_edit:
            self._unedited[run.routine].append(run)
        if len(own) < FEWEST_RUNS:
            self._keep(RARE_COMMANDS, [*self.runs[RARE_COMMANDS], run])
            return
        if len(own) == FEWEST_RUNS:
            self._keep(RARE_COMMANDS, [other for other in self.runs[RARE_COMMANDS] if other.routine != run.routine])
        if len(own) <= FIRST_RUNS and (old := self._reworded_as(run)):
            own = sorted([*self.runs[old], *own])
            self._unedited[run.routine] = [other for other in own if not other.follows_an_edit]
            self._forget(old)
        self._keep(run.routine, own)

    def move_to(self, sequence: int) -> None:
        self.now = sequence
        ends = [end for end in self.place.schedule_ends if first_sequence_at(end.ended_at) < sequence]
        if ends != self.ends:
            self.ends = ends
            self._learnt.clear()

    def rhythm_of(self, routine: Routine) -> Learnt | None:
        if routine not in self._learnt:
            runs = teaching(self.runs[routine])
            self._learnt[routine] = self._without_merges(routine, runs) or self.learn(runs)
        return self._learnt[routine]

    def learn(self, runs: Sequence[PastRun]) -> Learnt | None:
        """Return the rhythm that some runs have had since their schedule was last ended."""
        ended: Learnt | None = None
        start = 0
        for end in self.ends:
            count = sum(run.ended_at <= end.ended_at for run in runs)
            old = self.place.learn_afresh(ended, runs[start:count]) if ended else self._among_merges(runs[:count])
            if old and self._has_ended(old, end):
                ended, start = old, count
        if ended:
            return self.place.learn_afresh(ended, runs[start:])
        learnt = self.place.learn(runs) or self._with_deaths(runs)
        if learnt and (runs[-1].started_at - runs[0].started_at < WEEK + DAY / 2 or self.has_joined(runs)):
            return self._with_earlier_weeks(learnt)
        return learnt

    def has_joined(self, runs: Sequence[PastRun]) -> bool:
        """Tell whether the nodes are newer than their routine, and have been in all its whole runs since."""
        of_routine = self.place.of_routine(runs[-1].routine, runs[-1].sequence + 1)
        if len(of_routine) <= len(runs):
            return False
        own = {run.job_run_id for run in runs}
        return all(run.job_run_id in own for run in of_routine if run.is_whole and run.sequence > runs[0].sequence)

    def _keep(self, routine: Routine, runs: list[PastRun]) -> None:
        self.runs[routine] = runs
        self._learnt.pop(routine, None)
        if routine not in self.recurring:
            self.recurring.append(routine)

    def _forget(self, routine: Routine) -> None:
        self.runs[routine] = []
        self._unedited[routine] = []
        self._learnt.pop(routine, None)
        self.recurring.remove(routine)

    def _reworded_as(self, run: PastRun) -> Routine | None:
        """Return the routine whose slots the routine of this run has taken, counting its runs that died early."""
        for routine in reversed(self.recurring):
            old = self.rhythm_of(routine) if routine not in (RARE_COMMANDS, run.routine) else None
            if old is None or self.place.is_young(old):
                continue
            if _takes_its_slots(self.place.of_routine(run.routine, run.sequence + 1), old):
                return routine
        return None

    def _was_given_up(self, run: PastRun) -> bool:
        """Tell whether a newer routine took over from this run's long ago. One run by hand does not revive that."""
        own = self.runs[run.routine]
        if len(own) < FEWEST_RUNS or run.started_at - own[-1].started_at <= LONG_GAP:
            return False
        newer = [routine for routine in self.recurring if routine != RARE_COMMANDS and self.runs[routine][0] > own[-1]]
        settled = [theirs for theirs in map(self.rhythm_of, newer) if theirs and not self.place.is_young(theirs)]
        old = self.place.learn(teaching(own)) if settled else None
        return old is not None and any(is_as_often(theirs.rhythm.gap, old.rhythm.gap) for theirs in settled)

    def _has_ended(self, old: Learnt, end: ScheduleEnd) -> bool:
        """Tell whether an ending is of this schedule, or of the job that had taken it over."""
        last = old.runs[-1]
        due = old.rhythm.next_after(last.started_at)
        is_late = due.late_at < end.ended_at
        if old.usual.job == end.job:
            # A pause that is declared afterwards may make it seem that the nodes were not late.
            left_by = self.place.next_whole_run(last)
            was_left_out = left_by is not None and left_by.dropped_node_ids and left_by.started_at < end.ended_at
            # A run that is loaded afterwards may show that the job had not stopped.
            has_stopped = end.is_whole_job and end.ended_at - last.started_at > end.gap
            return bool(is_late or was_left_out or has_stopped)
        # A job that merely ran beside this one has not done the work that it missed.
        was_followed = any(
            run.job == end.job and due.due_at <= run.started_at < end.ended_at
            for their_runs in self.runs.values()
            for run in their_runs
        )
        return is_late and was_followed and is_as_often(end.gap, old.rhythm.gap)

    def _without_merges(self, routine: Routine, runs: Sequence[PastRun]) -> Learnt | None:
        """Learn from the runs that followed no edit, if the others are merges that run the job's very command."""
        after_edits = [run.started_at for run in runs if run.follows_an_edit]
        unedited = teaching(self._unedited[routine]) if len(after_edits) >= FEWEST_RUNS else []
        # Where merges run nothing, it is the scheduled runs that follow edits.
        if len(unedited) < FIRST_RUNS or usual_times(after_edits) or are_within_hours(after_edits):
            return None
        learnt = self.learn(unedited)
        if learnt is None:
            return None
        reach = min(learnt.rhythm.gap / 24, HOUR)
        at_its_hours = count_at_times_of([run.started_at for run in unedited], after_edits, reach)
        return learnt if 3 * at_its_hours < len(after_edits) else None

    def _among_merges(self, runs: Sequence[PastRun]) -> Learnt | None:
        """Learn from these runs or, if merges hide their rhythm, from those that followed no edit."""
        return self.place.learn(runs) or self.place.learn([run for run in runs if not run.follows_an_edit])

    def _with_deaths(self, runs: Sequence[PastRun]) -> Learnt | None:
        """Learn also from the runs of the routine that died before these nodes, since they show when it starts."""
        if len(runs) < FEWEST_RUNS:
            return None
        between = self.place.of_routine(runs[-1].routine, runs[-1].sequence)
        deaths = [run for run in between if run.has_failed and not run.is_whole and run.sequence > runs[0].sequence]
        return self.place.learn(teaching(sorted({run.sequence: run for run in (*deaths, *runs)}.values())))

    def _with_earlier_weeks(self, young: Learnt) -> Learnt:
        """New nodes have seen no weekend. The earlier runs of their routine may have."""
        first = young.runs[0]
        earlier = self.place.of_routine(first.routine, first.sequence)
        jobs = {run.job for run in (*earlier, first)}
        for end in self.ends:
            if end.job in jobs:
                earlier = [run for run in earlier if run.started_at > end.ended_at]
        longer = self.place.learn(teaching([*earlier, *young.runs])) if earlier else None
        return longer if longer and is_as_often(young.rhythm.gap, longer.rhythm.gap) else young


def is_as_often(gap: timedelta, than: timedelta) -> bool:
    return gap <= 1.25 * than


def _takes_its_slots(runs: Sequence[PastRun], old: Learnt) -> bool:
    """Tell whether most of some runs, since a rhythm's own routine last kept a slot, have kept one after another."""
    rhythm = old.rhythm
    last = next((run for run in reversed(old.runs) if rhythm.is_punctual(run.started_at)), old.runs[-1])
    due_at = rhythm.next_after(last.started_at).due_at
    starts = (run.started_at for run in runs if run.sequence > last.sequence)
    # The new words may first have been tried by hand.
    since = list(dropwhile(lambda start: not rhythm.is_punctual(start), starts))
    # Any hour may be one of a frequent job's, so only its having gone on soon tells.
    if not since or (rhythm.gap < DAY and since[0] - due_at > _LONGEST_BREAK):
        return False
    # One run for each slot, by the slot that is due next.
    kept = {rhythm.next_after(start): start for start in since if rhythm.is_punctual(start)}
    # A rare job has too few runs to spare one that it missed.
    slack = rhythm.gap if rhythm.gap >= WEEK else timedelta()
    in_a_row = sum(start - slack <= due.late_at for (due, _), (_, start) in pairwise(kept.items()))
    return 2 * in_a_row >= len(kept) > 1 and rhythm.are_mostly_punctual(since)
