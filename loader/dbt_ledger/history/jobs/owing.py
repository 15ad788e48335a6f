"""Follow the runs of some nodes that always run together, and work out which routines owe them another.

A routine with a rhythm owes its nodes a run at its next slot. When it stops, it stays late until:

- it runs again, or a run by hand does the work of that slot;
- another routine builds them as often, or builds them at all once its own selection has let them go;
- or someone says that its schedule has ended.

A routine that recurred for under a week, beside another that goes on, was a backfill and owes nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from dbt_ledger.history.identify.timeline import first_sequence_at
from dbt_ledger.history.jobs.calendar import is_near_whole
from dbt_ledger.history.jobs.declared import ScheduleEnd
from dbt_ledger.history.jobs.past_runs import Learnt, PastRun, PlaceRuns, Routine, teaching, usual_run
from dbt_ledger.history.jobs.patterns import FEWEST_RUNS, LONG_GAP
from dbt_ledger.history.jobs.rhythm import LEAST_GRACE, Due, Rhythm
from dbt_ledger.history.thresholds import DAY, SAME_RUN, WEEK

# The commands that have run only once or twice. A job whose selection changes each night is among them.
_RARE_COMMANDS: Routine = ("", None)
_THE_END = 2**63 - 1
_LONGEST_BREAK = 3 * DAY


class Debt(NamedTuple):
    """The next run that a routine owes."""

    learnt: Learnt
    # The last run that did the work, which may be another routine's.
    last: PastRun
    due: Due
    # The run of its command that first went on without the nodes.
    left_by: PastRun | None

    @property
    def usual(self) -> PastRun:
        return usual_run([run for run in self.learnt.runs if run.routine == self.learnt.runs[-1].routine])


class LateSpell(NamedTuple):
    """A debt that was late, and has ended: as `ran`, `replaced` or `retired`."""

    debt: Debt
    ending: str
    resolved_at: datetime
    resolved_sequence: int


def open_debts(place: PlaceRuns, runs: Iterable[PastRun]) -> list[Debt]:
    """Return what is owed after these runs, which come oldest first."""
    owing = _Owing(place)
    for run in runs:
        owing.add(run)
    owing.move_to(_THE_END)
    return list(filter(None, map(owing.debt, owing.routines)))


def late_spells(place: PlaceRuns, runs: Iterable[PastRun], since: int) -> Iterator[LateSpell]:
    """Yield the spells of lateness that ended at or after a sequence."""
    events: list[tuple[int, PastRun | ScheduleEnd]] = [(run.sequence, run) for run in runs]
    events += [(first_sequence_at(end.ended_at), end) for end in place.schedule_ends if not end.is_copy]
    owing = _Owing(place)
    for sequence, event in sorted(events, key=lambda pair: pair[0]):
        owing.move_to(sequence)
        overdue = owing.overdue_at(event) if sequence >= since else {}
        if isinstance(event, PastRun):
            owing.add(event)
        owing.move_to(sequence + 1)
        for routine, debt in overdue.items():
            afterwards = owing.debt(routine)
            if afterwards is None or afterwards.due.due_at > debt.due.due_at:
                yield LateSpell(debt, _ending(event, routine, afterwards), event.ended_at, sequence)


def _ending(event: PastRun | ScheduleEnd, routine: Routine, afterwards: Debt | None) -> str:
    if isinstance(event, ScheduleEnd):
        return "retired"
    return "ran" if afterwards or routine in (event.routine, _RARE_COMMANDS) else "replaced"


class _Owing:
    """The runs of the nodes so far."""

    def __init__(self, place: PlaceRuns) -> None:
        self._place = place
        # Only what happened before this sequence is known.
        self._now = 0
        self._runs: dict[Routine, list[PastRun]] = defaultdict(list)
        # The last run of each routine, retries and others that teach nothing too.
        self._last: dict[Routine, PastRun] = {}
        self._learnt: dict[Routine, Learnt | None] = {}
        self._ends: list[ScheduleEnd] = []
        # Only an optimisation: the routines that may have a rhythm, and a time before which each cannot be late.
        self._quiet_until: dict[Routine, datetime] = {}

    @property
    def routines(self) -> list[Routine]:
        return list(self._quiet_until)

    def add(self, run: PastRun) -> None:
        self._last[run.routine] = run
        if not run.teaches_rhythm:
            return
        own = self._runs[run.routine]
        own.append(run)
        routine = run.routine
        if len(own) < FEWEST_RUNS:
            routine = _RARE_COMMANDS
            self._runs[routine].append(run)
        elif len(own) == FEWEST_RUNS:
            self._runs[_RARE_COMMANDS] = [other for other in self._runs[_RARE_COMMANDS] if other.routine != routine]
            self._learnt.pop(_RARE_COMMANDS, None)
        self._learnt.pop(routine, None)
        self._quiet_until[routine] = run.started_at

    def move_to(self, sequence: int) -> None:
        self._now = sequence
        if self._place.schedule_ends:
            ends = [end for end in self._place.schedule_ends if first_sequence_at(end.ended_at) < sequence]
            if ends != self._ends:
                self._ends = ends
                self._learnt.clear()

    def overdue_at(self, event: PastRun | ScheduleEnd) -> dict[Routine, Debt]:
        """Return the debts that are late by the time that an event has ended."""
        overdue = {}
        for routine, quiet_until in self._quiet_until.items():
            if event.ended_at <= quiet_until or self._is_surely_in_time(routine, event):
                continue
            debt = self.debt(routine)
            if len(self._runs[routine]) >= FEWEST_RUNS and (debt or not self._ends):
                self._quiet_until[routine] = debt.due.late_at if debt else datetime.max
            if debt and debt.due.late_at < event.ended_at:
                overdue[routine] = debt
        return overdue

    def _is_surely_in_time(self, routine: Routine, event: PastRun | ScheduleEnd) -> bool:
        """Only an optimisation: a short run after the same gap as the last three is not late."""
        runs = self._runs[routine]
        # Newcomers, which are in no other routine, can be late after one run.
        fewest_runs = 1 if len(self.routines) == 1 else 2
        if len(runs) < fewest_runs or event.ended_at - runs[-1].started_at <= LEAST_GRACE:
            return True
        if not isinstance(event, PastRun) or len(runs) < 4 or event.ended_at - event.started_at > LEAST_GRACE / 2:
            return False
        gaps = [later.started_at - earlier.started_at for earlier, later in pairwise([*runs[-4:], event])]
        return max(gaps) - min(gaps) <= SAME_RUN

    def debt(self, routine: Routine) -> Debt | None:
        learnt = self._rhythm_of(routine) or self._as_newcomers() or self._as_a_step(routine)
        if learnt is None:
            return self._debt_of_resumed_job(routine)
        is_young = self._is_young(learnt)
        if is_young and self._was_a_backfill(routine, learnt):
            return None
        rhythm = learnt.rhythm
        own_last = last = self._runs[routine][-1]
        own_due = rhythm.next_after(own_last.started_at)
        left_by = self._left_by(own_last.routine)

        for other in self._last.values():
            if other.sequence <= own_last.sequence:
                continue
            if left_by and self._is_scheduled(other):
                return None
            if rhythm.next_after(other.started_at).due_at <= own_due.due_at:
                continue  # It came too soon to do the work of that slot.
            if other.started_at >= own_due.due_at and self._has_replaced(other, rhythm, own_last):
                return None
            theirs = self._rhythm_of(other.routine) if other.teaches_rhythm else None
            if theirs is None or other.started_at <= own_due.late_at or _took_over(theirs, rhythm, own_last):
                last = max(last, other)
        if last is not own_last and rhythm.is_on_time(last.started_at):
            # The job may have been reworded, and be paused under its new name.
            rhythm = rhythm.also_paused(self._place.pauses_of(last))
        due = rhythm.next_after(last.started_at)
        if is_young:
            due = max([due, *self._third_runs_of_older(learnt)])
        return Debt(learnt, last, due, left_by)

    def _left_by(self, routine: Routine) -> PastRun | None:
        """Return the run with which a routine has gone on without the nodes, if it has so far."""
        following = self._place.next_whole_run(self._last[routine])
        return following if following and following.sequence < self._now else None

    def _debt_of_resumed_job(self, routine: Routine) -> Debt | None:
        """A job whose schedule was ended, and that has resumed without the nodes, owes them that first run."""
        if not self._ends or routine == _RARE_COMMANDS:
            return None
        last = self._last[routine]
        left_by = self._place.next_whole_run(last)
        learnt = self._learn(self._place.of_routine(routine, self._now)) if left_by else None
        if left_by is None or learnt is None:
            return None
        job = usual_run(learnt.runs).job
        ended_at = max((end.ended_at for end in self._ends if end.job == job), default=datetime.min)
        if not last.started_at < ended_at < left_by.started_at:
            return None
        since = [other for other in self._last.values() if other.sequence > last.sequence]
        if any(map(self._is_scheduled, since)):
            return None
        done_at = max([left_by.started_at - learnt.rhythm.gap, *(other.started_at for other in since)])
        return Debt(learnt, max([last, *since]), learnt.rhythm.next_after(done_at), left_by)

    def _as_newcomers(self) -> Learnt | None:
        """Nodes that were added or renamed lately are owed by their routine from their first run in it."""
        if self.routines != [_RARE_COMMANDS]:
            return None
        for last in self._last.values():
            if last.teaches_rhythm and not self._left_by(last.routine) and self._has_joined(self._runs[last.routine]):
                return self._learn(self._place.of_routine(last.routine, last.sequence + 1))
        return None

    def _as_a_step(self, routine: Routine) -> Learnt | None:
        """Two runs are enough for a step that a scheduled job has gone on without, if nothing else builds its nodes."""
        runs = self._runs[routine]
        guessed = self._place.guess(teaching(runs)) if len(self.routines) == 1 else None
        if guessed is None or runs[0].job != runs[-1].job:
            return None
        last = runs[-1]
        whole = self._place.learn(self._place.of_job(last.job, self._now))
        if whole is None or whole.runs[-1].sequence <= last.sequence:
            return None
        has_ended = any(end.job == last.job and end.ended_at > last.started_at for end in self._ends)
        return guessed if not has_ended and _is_as_often(guessed.rhythm.gap, whole.rhythm.gap) else None

    def _third_runs_of_older(self, learnt: Learnt) -> Iterator[Due]:
        """A young routine may be a backfill beside one that has run twice. The third run of that one will tell."""
        for routine, runs in self._runs.items():
            guessed = self._place.guess(runs) if routine != _RARE_COMMANDS else None
            if guessed and runs[0].sequence < learnt.runs[0].sequence and self._place.looks_scheduled(runs):
                yield guessed.rhythm.next_after(runs[-1].started_at)

    def _has_replaced(self, other: PastRun, rhythm: Rhythm, last: PastRun) -> bool:
        """Tell whether a run's routine runs as often, or did when it began after the last run of a rhythm."""
        if not other.teaches_rhythm:
            return False
        their_runs = self._runs[other.routine]
        # To end its schedule does not bring back the one that it replaced.
        theirs = self._rhythm_of(other.routine) or self._place.learn(teaching(their_runs))
        if theirs is None:
            return False
        if _is_as_often(theirs.rhythm.gap, rhythm.gap):
            return True
        # A run that died before it reached these nodes still shows when its job starts.
        with_deaths = self._place.of_routine(other.routine, self._now)
        return any(
            _began_in_step(runs, rhythm) and runs[0].sequence > last.sequence for runs in (their_runs, with_deaths)
        )

    def _since_replaced(self, runs: Sequence[PastRun]) -> Sequence[PastRun]:
        """Leave out the runs from before another routine took over. One run by hand does not revive a schedule."""
        for position in range(len(runs) - 1, FEWEST_RUNS - 1, -1):
            stopped, resumed = runs[position - 1], runs[position]
            if resumed.started_at - stopped.started_at <= LONG_GAP:
                continue
            for their_runs in self._runs.values():
                first = their_runs[:FEWEST_RUNS]
                if not first or first[0].sequence < stopped.sequence or first[-1].sequence > resumed.sequence:
                    continue
                old = self._place.learn(runs[:position])
                if (
                    old
                    and _began_in_step(first, old.rhythm)
                    and first[-1].started_at - first[0].started_at > old.rhythm.gap
                ):
                    return runs[position:]
        return runs

    def _is_scheduled(self, run: PastRun) -> bool:
        """Tell whether a run's routine has a rhythm, counting its runs of other nodes."""
        return self._place.learn(self._place.of_routine(run.routine, self._now)) is not None

    def _is_young(self, learnt: Learnt) -> bool:
        """Tell whether a routine has never recurred for a week."""
        # What already ran when the ledger began may be of any age.
        if learnt.runs[0].started_at - self._place.first_run_at <= DAY:
            return False
        return all(stretch[-1].started_at - stretch[0].started_at < WEEK for stretch in _stretches(learnt))

    def _was_a_backfill(self, routine: Routine, learnt: Learnt) -> bool:
        """Tell whether a young routine ran beside another that goes on."""
        first = _stretches(learnt)[-1][0]
        first_at, last_at = first.started_at, learnt.runs[-1].started_at
        going_on, stopped = [], []
        for other in self.routines:
            their_runs = self._runs[other]
            if other == routine or len(their_runs) < FEWEST_RUNS:
                continue
            theirs, their_last_at = self._rhythm_of(other), their_runs[-1].started_at
            is_older = bool(self._place.of_routine(their_runs[-1].routine, first.sequence))
            if theirs is None and self._has_given_way(their_runs[-1], first, learnt.rhythm):
                continue
            if theirs is None:
                # Events or merges start that one, so only its runs show that it goes on.
                if other != _RARE_COMMANDS and is_older and first_at - their_last_at <= LONG_GAP:
                    going_on.append(timedelta.max / 2)
                continue
            # Its command may have been reworded, and gone on at the same hours.
            others = (run.started_at for run in self._last.values() if run.routine != routine)
            their_last_at = max([their_last_at, *filter(theirs.rhythm.is_on_time, others)])
            late_at = theirs.rhythm.next_after(their_last_at).late_at
            if late_at >= last_at and (is_older or theirs.runs[0].started_at < first_at):
                going_on.append(theirs.rhythm.gap)
            elif first_at - WEEK < late_at < last_at:
                stopped.append(theirs.rhythm.gap)
        # It may have taken over from one that stopped, if no other has.
        orphaned = [gap for gap in stopped if not any(_is_as_often(other, gap) for other in going_on)]
        return bool(going_on) and not any(_is_as_often(learnt.rhythm.gap, gap) for gap in orphaned)

    def _has_given_way(self, last: PastRun, first: PastRun, new: Rhythm) -> bool:
        """Tell whether a job's schedule was ended between its last run and the first of a new one that is no faster."""
        ends = (end for end in self._ends if end.job == last.job and last.started_at < end.ended_at < first.started_at)
        return any(_is_as_often(end.gap, new.gap) for end in ends)

    def _rhythm_of(self, routine: Routine) -> Learnt | None:
        if routine not in self._learnt:
            self._learnt[routine] = self._learn(self._since_replaced(teaching(self._runs[routine])))
        return self._learnt[routine]

    def _learn(self, runs: Sequence[PastRun]) -> Learnt | None:
        ended: Learnt | None = None
        start = 0
        for end in self._ends:
            count = sum(run.started_at <= end.ended_at for run in runs)
            old = self._place.learn_afresh(ended, runs[start:count]) if ended else self._place.learn(runs[:count])
            if old and self._has_ended(old, end):
                ended, start = old, count
        if ended:
            return self._place.learn_afresh(ended, runs[start:])
        learnt = self._place.learn(runs) or self._with_deaths(runs)
        if learnt and (runs[-1].started_at - runs[0].started_at < WEEK + DAY / 2 or self._has_joined(runs)):
            return self._with_earlier_weeks(learnt)
        return learnt

    def _with_deaths(self, runs: Sequence[PastRun]) -> Learnt | None:
        """Learn also from the runs of the routine that died before these nodes, since they show when it starts."""
        if len(runs) < FEWEST_RUNS:
            return None
        between = self._place.of_routine(runs[-1].routine, runs[-1].sequence)
        deaths = [run for run in between if run.has_failed and not run.is_whole and run.sequence > runs[0].sequence]
        return self._place.learn(teaching(sorted({run.sequence: run for run in (*deaths, *runs)}.values())))

    def _has_joined(self, runs: Sequence[PastRun]) -> bool:
        """Tell whether the nodes are newer than their routine, and have been in all its whole runs since."""
        of_routine = self._place.of_routine(runs[-1].routine, runs[-1].sequence + 1)
        if len(of_routine) <= len(runs):
            return False
        own = {run.job_run_id for run in runs}
        return all(run.job_run_id in own for run in of_routine if run.is_whole and run.sequence > runs[0].sequence)

    def _has_ended(self, old: Learnt, end: ScheduleEnd) -> bool:
        """Tell whether an ending is of this schedule, or of the job that had taken it over."""
        last = old.runs[-1]
        due = old.rhythm.next_after(last.started_at)
        is_late = due.late_at < end.ended_at
        if usual_run(old.runs).job == end.job:
            # A pause that is declared afterwards may make it seem that the nodes were not late.
            left_by = self._place.next_whole_run(last)
            was_left_out = left_by is not None and left_by.dropped_node_ids and left_by.started_at < end.ended_at
            # A run that is loaded afterwards may show that the job had not stopped.
            has_stopped = end.is_whole_job and end.ended_at - last.started_at > end.gap
            return bool(is_late or was_left_out or has_stopped)
        # A job that merely ran beside this one has not done the work that it missed.
        was_followed = any(
            run.job == end.job and due.due_at <= run.started_at < end.ended_at
            for their_runs in self._runs.values()
            for run in their_runs
        )
        return is_late and was_followed and _is_as_often(end.gap, old.rhythm.gap)

    def _with_earlier_weeks(self, young: Learnt) -> Learnt:
        """New nodes, and a reworded command, have seen no weekend. Earlier runs at the same hours may have."""
        first, last = young.runs[0], young.runs[-1]
        earlier = self._place.of_routine(first.routine, first.sequence)
        is_same_routine = bool(earlier)
        if not earlier:
            earlier = self._before_rewording(young)
        jobs = {run.job for run in (*earlier, first)}
        for end in self._ends:
            if end.job in jobs:
                earlier = [run for run in earlier if run.started_at > end.ended_at]
        if not earlier:
            return young
        longer = self._place.learn(teaching([*earlier, *young.runs]))
        if longer is None or not _is_as_often(young.rhythm.gap, longer.rhythm.gap):
            return young
        if is_same_routine:
            return longer
        shift = abs(longer.rhythm.next_after(last.started_at).due_at - young.rhythm.next_after(last.started_at).due_at)
        keeps_its_hours = young.rhythm.gap < DAY or is_near_whole(shift + DAY, DAY, SAME_RUN)
        return longer if keeps_its_hours and _is_as_often(longer.rhythm.gap, young.rhythm.gap) else young

    def _before_rewording(self, young: Learnt) -> list[PastRun]:
        """Return the runs of the routines that kept the schedule of a new one, one after another, until it began."""
        earlier: list[PastRun] = []
        first = young.runs[0]
        for last in sorted(self._last.values(), reverse=True):
            theirs = self._place.learn(teaching(self._runs[last.routine])) if last.sequence < first.sequence else None
            if theirs and _goes_on_with(theirs, young, first):
                earlier = [*theirs.runs, *earlier]
                first = earlier[0]
        return earlier


def _goes_on_with(old: Learnt, young: Learnt, first: PastRun) -> bool:
    """Tell whether a new routine keeps the schedule of one that stopped before some run."""
    gap = young.rhythm.gap
    if not (_is_as_often(old.rhythm.gap, gap) and _is_as_often(gap, old.rhythm.gap)):
        return False
    if gap >= DAY:
        return any(old.rhythm.is_on_time(run.started_at) for run in young.runs)
    # Any hour may be one of a frequent job's, so only its having gone on soon tells.
    return first.started_at - old.rhythm.next_after(old.runs[-1].started_at).due_at <= _LONGEST_BREAK


def _took_over(new: Learnt, rhythm: Rhythm, last: PastRun) -> bool:
    """Tell whether a routine began at a slot of a rare job that had stopped. One missed run makes it look rarer."""
    first = new.runs[0]
    return rhythm.gap >= WEEK and first.sequence > last.sequence and rhythm.is_on_time(first.started_at)


def _stretches(learnt: Learnt) -> list[list[PastRun]]:
    """Split the runs of a rhythm wherever it was silent for long."""
    stretches = [[learnt.runs[0]]]
    for earlier, later in pairwise(learnt.runs):
        if later.started_at - earlier.started_at > max(LONG_GAP, 2 * learnt.rhythm.gap):
            stretches.append([])
        stretches[-1].append(later)
    return stretches


def _began_in_step(runs: Sequence[PastRun], rhythm: Rhythm) -> bool:
    """Tell whether the first few of some runs came as often as a rhythm asks."""
    first = runs[:FEWEST_RUNS]
    in_time = (later.started_at <= rhythm.next_after(earlier.started_at).late_at for earlier, later in pairwise(first))
    return len(first) == FEWEST_RUNS and all(in_time)


def _is_as_often(gap: timedelta, than: timedelta) -> bool:
    return gap <= 1.25 * than
