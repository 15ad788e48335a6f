"""Turn the runs of a place into its schedules, and into the spells of lateness that have ended."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from dbt_ledger.history.jobs.lapses import Lapse, ended_lapses
from dbt_ledger.history.jobs.owing import Debt, open_debts
from dbt_ledger.history.jobs.past_runs import PastRun, PlaceRuns
from dbt_ledger.history.jobs.rhythm import LEARNT_DAYS
from dbt_ledger.history.jobs.spells import LateSpell, late_spells
from dbt_ledger.history.thresholds import WEEK

# So many nightly runs span a weekend.
_A_WEEK_OF_RUNS = 8
# Return the nodes that a run's selection would pick now.
Selector = Callable[[PastRun], Collection[int]]


class Group(NamedTuple):
    """Some nodes, and the runs that report on them, oldest first."""

    node_ids: Sequence[int]
    runs: Sequence[PastRun]


class Schedule(NamedTuple):
    """When a job, or a set of nodes that run together, is due: a row of `_ledger.rhythms`, which explains it."""

    node_ids: Sequence[int] | None
    job: str
    has_given_job: bool
    request: str
    is_check: bool
    last_sequence: int
    last_invocation_id: str
    last_job_run_id: str
    last_started_at: datetime
    has_gone_on_without: bool
    sequences: Sequence[int]
    gap_seconds: float
    due_at: datetime
    late_at: datetime


class EndedLateness(NamedTuple):
    """A row of `_ledger.late_spells`, which explains it."""

    node_ids: Sequence[int]
    job: str
    has_given_job: bool
    request: str
    last_sequence: int
    last_started_at: datetime
    due_at: datetime
    late_at: datetime
    resolved_at: datetime
    resolved_sequence: int
    ending: str
    failed_sequences: Sequence[int] = ()
    has_rhythm: bool = True


def job_schedules(place: PlaceRuns) -> Iterator[Schedule]:
    """Yield the schedule of each job that has a rhythm."""
    by_job: dict[str, list[PastRun]] = defaultdict(list)
    for run in place.runs:
        if not run.is_check:
            by_job[run.job].append(
                run._replace(given_job=run.given_job or run.job, teaches_rhythm=True, is_whole=False)
            )
    for own in by_job.values():
        for debt in open_debts(place, own):
            yield _schedule(None, debt._replace(left_by=None))


def node_schedules(place: PlaceRuns, groups: Iterable[Group], selected_by: Selector) -> Iterator[Schedule]:
    """Yield a schedule for each group and routine that owes it a run."""
    for group in groups:
        for debt in open_debts(place, group.runs):
            node_ids = list(group.node_ids)
            if debt.left_by and _dropped(debt, node_ids):
                for heir in _still_to_run(place, debt.left_by):
                    selected = selected_by(heir.last)
                    moved = [node_id for node_id in node_ids if node_id in selected]
                    node_ids = [node_id for node_id in node_ids if node_id not in selected]
                    if moved:
                        yield _schedule(moved, heir._replace(last=debt.last))
            if node_ids:
                yield _schedule(node_ids, debt)


def ended_lateness(place: PlaceRuns, groups: Iterable[Group], since: int) -> Iterator[EndedLateness]:
    """Yield the spells that ended at or after a sequence. Groups that had the same spell share a row."""
    node_ids_of: dict[EndedLateness, list[int]] = defaultdict(list)
    for group in groups:
        if group.runs[-1].sequence < since and not place.schedule_ends:
            continue
        for spell in late_spells(place, group.runs, since):
            node_ids = _dropped(spell.debt, group.node_ids) if spell.debt.left_by else group.node_ids
            if node_ids and not _had_moved(place, spell):
                node_ids_of[_ended(place, spell)] += node_ids
        if group.runs[0].is_check:
            for lapse in ended_lapses(place, group.runs, since):
                node_ids_of[_lapsed(lapse)] += group.node_ids
    for ended, node_ids in node_ids_of.items():
        yield ended._replace(node_ids=sorted(node_ids))


def with_fresher_runs(place: PlaceRuns, groups: Iterable[Group]) -> list[Group]:
    """Add to each group the runs that select by fresh sources, and so found it up to date."""
    following = [run for run in place.runs if run.follows_sources and run.is_whole]
    if not following:
        return list(groups)
    extended = []
    for node_ids, runs in groups:
        first_of = {run.routine: run.sequence for run in reversed(runs) if run.follows_sources}
        others = [run for run in following if run.sequence > first_of.get(run.routine, run.sequence)]
        by_sequence = {run.sequence: run for run in (*others, *runs)}
        extended.append(Group(node_ids, sorted(by_sequence.values())))
    return extended


def _still_to_run(place: PlaceRuns, since: PastRun) -> list[Debt]:
    """Return the next run of each command that has a rhythm, and has neither run since some run nor stopped before it.

    The soonest is first.
    """
    by_command = defaultdict(list)
    for run in place.runs:
        if not run.is_check:
            by_command[run.routine, run.request].append(run)
    debts = [debt for own in by_command.values() for debt in open_debts(place, own)]
    waiting = [debt for debt in debts if debt.last.sequence < since.sequence and debt.due.late_at > since.started_at]
    return sorted(waiting, key=lambda debt: debt.due)


def _dropped(debt: Debt, node_ids: Iterable[int]) -> list[int]:
    """Return those of the nodes that their command let go although the project still had them."""
    dropped = set(debt.left_by.dropped_node_ids or ()) if debt.left_by else set()
    return [node_id for node_id in node_ids if node_id in dropped]


def _had_moved(place: PlaceRuns, spell: LateSpell) -> bool:
    """Tell whether the nodes had moved to another job, which built them at its next run."""
    debt = spell.debt
    if debt.left_by is None or spell.ending != "replaced":
        return False
    heir = next(run for run in place.runs if run.sequence == spell.resolved_sequence)
    return all(run.sequence < debt.left_by.sequence for run in place.of_routine(heir.routine, heir.sequence))


def _ended(place: PlaceRuns, spell: LateSpell) -> EndedLateness:
    schedule = _schedule(None, spell.debt)
    failures = place.failures_between([spell.debt.learnt.usual], schedule.last_started_at, schedule.late_at)
    return EndedLateness(
        node_ids=(),
        job=schedule.job,
        has_given_job=schedule.has_given_job,
        request=schedule.request,
        last_sequence=schedule.last_sequence,
        last_started_at=schedule.last_started_at,
        due_at=schedule.due_at,
        late_at=schedule.late_at,
        resolved_at=spell.resolved_at,
        resolved_sequence=spell.resolved_sequence,
        ending=spell.ending,
        failed_sequences=tuple(run.sequence for run in failures),
    )


def _lapsed(lapse: Lapse) -> EndedLateness:
    last, late_at, event, sequence = lapse
    return EndedLateness(
        node_ids=(),
        job=last.job,
        has_given_job=False,
        request=last.request,
        last_sequence=last.sequence,
        last_started_at=last.started_at,
        due_at=late_at,
        late_at=late_at,
        resolved_at=event.ended_at,
        resolved_sequence=sequence,
        ending="ran" if isinstance(event, PastRun) else "retired",
        has_rhythm=False,
    )


def _schedule(node_ids: Sequence[int] | None, debt: Debt) -> Schedule:
    usual, runs = debt.learnt.usual, debt.learnt.runs
    # Where runs are rarer than nightly, it takes more of them to show that a long pause recurs.
    are_frequent = runs[-1].started_at - runs[-_A_WEEK_OF_RUNS:][0].started_at < 2 * WEEK
    kept = runs[-_A_WEEK_OF_RUNS:] if are_frequent else runs[-LEARNT_DAYS:]
    return Schedule(
        node_ids=node_ids,
        job=usual.job,
        has_given_job=usual.given_job is not None,
        request=usual.request,
        is_check=usual.is_check,
        last_sequence=debt.last.sequence,
        last_invocation_id=debt.last.invocation_id,
        last_job_run_id=debt.last.job_run_id,
        last_started_at=debt.last.started_at,
        has_gone_on_without=debt.left_by is not None,
        sequences=[run.sequence for run in (*kept, debt.last, debt.left_by) if run],
        gap_seconds=debt.learnt.rhythm.gap.total_seconds(),
        due_at=debt.due.due_at,
        late_at=debt.due.late_at,
    )
