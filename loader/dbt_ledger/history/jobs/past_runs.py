"""The past runs of a place, and the rhythms that some of them have."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import dropwhile, pairwise
from statistics import median
from typing import NamedTuple

from dbt_ledger.history.jobs.calendar import FRIDAY, may_be_weekend, split_at_gaps
from dbt_ledger.history.jobs.declared import Pause, ScheduleEnd
from dbt_ledger.history.jobs.patterns import FEWEST_RUNS, LONG_GAP
from dbt_ledger.history.jobs.rhythm import LEARNT_DAYS, LEARNT_SPAN, Rhythm, learn_rhythm
from dbt_ledger.history.jobs.usual_times import usual_times
from dbt_ledger.history.thresholds import DAY, WEEK

# What recurs: a named job, or else a command. Where dbt records no selection, its number of nodes tells commands apart.
Routine = tuple[str, int | None]
_MOST_RHYTHMS_KEPT = 2000
# So many runs show the usual duration and the usual name of a job.
_LATEST_RUNS = 16


class PastRun(NamedTuple):
    """An invocation that ran nodes or checked sources."""

    sequence: int
    started_at: datetime
    ended_at: datetime
    # Up to the end of its job run, since a load may come only then.
    duration: timedelta
    job: str
    job_run_id: str
    request: str
    invocation_id: str = ""
    file_id: int | None = None
    given_job: str | None = None
    size: int | None = None
    teaches_rhythm: bool = True
    is_whole: bool = True
    is_check: bool = False
    has_failed: bool = False
    # It selects the nodes whose sources have new data, so it leaves the others up to date.
    follows_sources: bool = False
    # The nodes that its command ran the time before, and that it leaves out although the project still has them.
    dropped_node_ids: Sequence[int] | None = None
    # It runs an earlier commit, and is no rollback.
    is_step_back: bool = False
    # The project had been edited since the job run before its own.
    follows_an_edit: bool = False
    # All checks share one `request`. This is the command of this one.
    check_request: str | None = None

    @property
    def routine(self) -> Routine:
        return (self.given_job, -self.is_check) if self.given_job else (self.request, self.size)

    def is_of(self, job: str | None) -> bool:
        return job in (self.job, self.request, self.given_job, self.check_request)


class Learnt(NamedTuple):
    rhythm: Rhythm
    runs: Sequence[PastRun]

    @property
    def usual(self) -> PastRun:
        """Return a usual run, in the words that the command has now."""
        return usual_run([run for run in self.runs if run.routine == self.runs[-1].routine])

    @property
    def stretches(self) -> list[list[datetime]]:
        """Return the starts of the runs, split wherever the routine was silent for long."""
        return split_at_gaps([run.started_at for run in self.runs], max(LONG_GAP, 2 * self.rhythm.gap))


class PlaceRuns:
    """The runs of a place, oldest first, and what has been declared of them."""

    def __init__(
        self,
        runs: Sequence[PastRun],
        first_run_at: datetime = datetime.min,
        pauses: Sequence[Pause] = (),
        schedule_ends: Sequence[ScheduleEnd] = (),
    ) -> None:
        self.runs = runs
        # `runs` may leave out older ones.
        self.first_run_at = first_run_at
        self.pauses = pauses
        self.schedule_ends = schedule_ends
        self._by_routine: dict[Routine, list[PastRun]] = defaultdict(list)
        self._whole_by_request: dict[tuple[Routine, str], list[PastRun]] = defaultdict(list)
        for run in runs:
            self._by_routine[run.routine].append(run)
            if run.is_whole and not run.is_step_back:
                self._whole_by_request[run.routine, run.request].append(run)
        self._failed = [run for run in runs if run.has_failed]
        self._rhythms: dict[tuple[int, ...], Rhythm | None] = {}

    def of_routine(self, routine: Routine, before: int) -> list[PastRun]:
        """Return the runs that a routine's rhythm is learnt from, as it stood before a sequence."""
        own = self._by_routine[routine]
        return teaching(own[: bisect_left(own, before, key=lambda run: run.sequence)])

    def next_whole_run(self, run: PastRun) -> PastRun | None:
        """Return the next run of the same command that ran all that it selects, and is no step back."""
        own = self._whole_by_request[run.routine, run.request]
        position = bisect_left(own, run.sequence + 1, key=lambda other: other.sequence)
        return own[position] if position < len(own) else None

    def failures_between(self, like: Sequence[PastRun], start: datetime, end: datetime) -> list[PastRun]:
        """Return the runs in which the job of some runs failed, after one time and before another."""
        first = bisect_left(self._failed, start + timedelta.resolution, key=lambda run: run.started_at)
        last = bisect_left(self._failed, end, key=lambda run: run.started_at)
        jobs, requests = {run.job for run in like}, {run.request for run in like}
        return [run for run in self._failed[first:last] if run.job in jobs or run.request in requests]

    def pauses_of(self, *runs: PastRun) -> list[Pause]:
        return [pause for pause in self.pauses if pause.job is None or any(run.is_of(pause.job) for run in runs)]

    def usual_pauses(self, runs: Sequence[PastRun]) -> list[Pause]:
        """Return the pauses of the job that usually makes these runs."""
        return self.pauses_of(usual_run(runs)) if self.pauses else []

    def learn(self, runs: Sequence[PastRun]) -> Learnt | None:
        """Return the rhythm of these runs, which many sets of nodes may share."""
        if len(runs) < FEWEST_RUNS:
            return None
        learnt = self._learn(runs, may_guess=self.looks_scheduled(runs))
        return None if learnt and _are_merges(learnt) else learnt

    def looks_scheduled(self, runs: Sequence[PastRun]) -> bool:
        """Tell whether some runs are likely to be neither merges nor runs by hand, if their times roughly agree."""
        first, *later = runs
        is_one_command = len({run.routine for run in runs[-FEWEST_RUNS:]}) == 1
        if not is_one_command or all(run.follows_an_edit for run in later):
            return False
        is_as_old_as_the_ledger = first.started_at - self.first_run_at <= later[0].started_at - first.started_at
        return is_as_old_as_the_ledger or first.given_job is not None or len(runs) > FEWEST_RUNS

    def is_young(self, learnt: Learnt) -> bool:
        """Tell whether a routine has never recurred for a week."""
        # What already ran when the ledger began may be of any age.
        if learnt.runs[0].started_at - self.first_run_at <= DAY:
            return False
        return all(stretch[-1] - stretch[0] < WEEK for stretch in learnt.stretches)

    def guess(self, runs: Sequence[PastRun]) -> Learnt | None:
        """Return the rhythm that two runs suggest. By itself it makes nothing late."""
        return self._learn(runs, may_guess=True) if len(runs) == 2 else None

    def of_job(self, job: str, before: int) -> list[PastRun]:
        """Return the runs that a whole job's rhythm is learnt from, as it stood before a sequence."""
        return teaching([run for run in self.runs if run.job == job and run.sequence < before])

    def _learn(self, runs: Sequence[PastRun], *, may_guess: bool) -> Learnt | None:
        key = (runs[-1].is_check, *(run.sequence for run in runs))
        if key not in self._rhythms:
            if len(self._rhythms) > _MOST_RHYTHMS_KEPT:
                self._rhythms.clear()
            duration = median(run.duration.total_seconds() for run in runs[-_LATEST_RUNS:])
            starts = [run.started_at for run in runs]
            # Its command may have been reworded since it was paused.
            pauses = self.pauses_of(runs[0], runs[-1])
            failures = [run.started_at for run in self.failures_between(runs, starts[0], starts[-1])]
            self._rhythms[key] = learn_rhythm(
                starts, timedelta(seconds=duration), pauses, failures=failures, may_guess=may_guess
            )
        rhythm = self._rhythms[key]
        return Learnt(rhythm, runs) if rhythm else None

    def learn_afresh(self, before: Learnt, since: Sequence[PastRun]) -> Learnt | None:
        """Return the rhythm of a job whose old schedule was ended: the old one if it resumes as before."""
        if not _resumes_as_before(before.rhythm, since):
            return self.learn(since)
        missed_at = before.rhythm.next_after(before.runs[-1].started_at).due_at
        old_runs = before.runs
        # It may have given up its weekends.
        if may_be_weekend(missed_at) and before.rhythm.gap <= DAY:
            last_days = (run for run in old_runs if missed_at - run.started_at < 4 * DAY)
            old_runs = [run for run in last_days if run.started_at.weekday() <= FRIDAY]
        joined = self.learn([*old_runs, *since])
        # New hours may seem to be the old ones, across a change of the clocks.
        is_kept = joined is not None and joined.rhythm.are_mostly_punctual([run.started_at for run in since])
        return joined if is_kept else self.learn(since)


def _are_merges(learnt: Learnt) -> bool:
    """Tell whether a frequent rhythm is chance: each run follows an edit, and they keep no gap or fixed times."""
    gap = learnt.rhythm.gap
    if gap >= DAY or not all(run.follows_an_edit for run in learnt.runs[1:]):
        return False
    starts = [run.started_at for run in learnt.runs]
    even_count = sum(abs(later - earlier - gap) <= gap / 2 for earlier, later in pairwise(starts))
    return 2 * even_count < len(starts) - 1 and not usual_times(starts)


def _resumes_as_before(rhythm: Rhythm, since: Sequence[PastRun]) -> bool:
    """Tell whether a job has kept its old slots for a whole day, and missed none of them in its first week."""
    # It may first have been started by hand, to catch up.
    since = list(dropwhile(lambda run: not rhythm.is_punctual(run.started_at), since))
    first_week = [run for run in since if run.started_at - since[0].started_at <= max(WEEK, 2 * rhythm.gap)]
    if not rhythm.are_mostly_punctual([run.started_at for run in first_week]):
        return False
    if len(since) < 2 or since[-1].started_at - since[0].started_at < DAY - rhythm.grace:
        return False
    for position, run in enumerate(since[1:]):
        previous = since[position].started_at
        if run.started_at > rhythm.next_after(previous).late_at:
            return False
        if run.started_at - since[0].started_at > WEEK:
            break
    return True


def teaching(runs: Sequence[PastRun]) -> list[PastRun]:
    """Return the latest of these runs that a rhythm is learnt from. A job run counts once, at its first command."""
    firsts: dict[str, PastRun] = {}
    days = set()
    newest_at = None
    for run in reversed(runs):
        if not run.teaches_rhythm:
            continue
        newest_at = newest_at or run.started_at
        days.add(run.started_at.date())
        if len(days) > LEARNT_DAYS and newest_at - run.started_at > LEARNT_SPAN:
            break
        firsts[run.job_run_id] = run
    return sorted(firsts.values())


def usual_run(runs: Iterable[PastRun]) -> PastRun:
    """Return a run of the job and command that have lately been the commonest. The latest wins a tie."""
    latest_first = list(runs)[::-1][:_LATEST_RUNS]
    [(commonest, _)] = Counter((run.job, run.request) for run in latest_first).most_common(1)
    return next(run for run in latest_first if (run.job, run.request) == commonest)
