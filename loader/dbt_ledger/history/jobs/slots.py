"""Tell whether a run of other words, or in another schema, came when a job was due, and so may be that job."""

from datetime import datetime, timedelta
from typing import NamedTuple

from dbt_ledger.common.clock import later_by
from dbt_ledger.history.jobs.calendar import is_near_whole
from dbt_ledger.history.jobs.clock_changes import clock_changes
from dbt_ledger.history.jobs.rhythm import LEAST_GRACE
from dbt_ledger.history.thresholds import DAY, HOUR, SAME_RUN, WEEK


class Slot(NamedTuple):
    """The next run that a job owes."""

    due_at: datetime
    late_at: datetime
    gap_seconds: float


def came_when_due(start: datetime, slot: Slot, last_at: datetime) -> bool:
    """Tell whether a run came at a slot, or at a later one like it. `last_at` is when the job last ran."""
    earliest = earliest_start(slot, last_at)
    gap = timedelta(seconds=slot.gap_seconds)
    cycle = gap if gap > WEEK - DAY else DAY
    window = min(slot.late_at - earliest, cycle / 2)
    return start >= earliest and (start - earliest) % cycle <= window


def earliest_start(slot: Slot, last_at: datetime) -> datetime:
    """Only a job that has a spread, and so a longer grace, ever starts early, unless the clocks have gone forward."""
    due_at, late_at, _ = slot
    earliest = later_by(due_at, -min(late_at - due_at - LEAST_GRACE + SAME_RUN, LEAST_GRACE))
    # It takes some runs at the new hour to move a slot.
    has_run_sooner = is_near_whole(due_at - last_at - HOUR, DAY, SAME_RUN)
    changes = clock_changes(later_by(last_at, -(3 if has_run_sooner else 1) * DAY), due_at)
    if any(change.shift == -HOUR for change in changes):
        earliest = min(earliest, due_at - HOUR - SAME_RUN)
    return earliest
