"""Work out when a job that runs on some days of each month is next due, from when it ran in earlier months."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice

from dbt_ledger.history.jobs.calendar import is_near_whole, months_later, split_at_gaps
from dbt_ledger.history.jobs.declared import Pause, pause_at
from dbt_ledger.history.thresholds import DAY, HOUR, WEEK

_MONTHS_COMPARED = 6


def next_in_the_month(
    starts: Sequence[datetime], last: datetime, lead: timedelta, pauses: Sequence[Pause]
) -> tuple[datetime, datetime]:
    """Return when the next run would usually come, and when at the latest.

    The last run has done the work of any slot within `lead` of it, since "the first Monday" moves by days.
    """
    if not any(is_near_whole(last - start, DAY, 4 * HOUR) for start in starts):
        lead = min(lead, 2 * DAY)  # It was started by hand.
    counts = [len(close) for close in split_at_gaps(starts, WEEK)]
    # Working days move in the month, so a close of several days is over once it has run as often as the one before.
    if last == starts[-1] and len(counts) > 1 and counts[-1] >= counts[-2] > 1:
        lead = max(lead, WEEK)
    # Only the end of the oldest close may be known.
    if len(counts) > 2 and counts[0] < min(counts[1], counts[-2]) - 1:
        starts = starts[counts[0] :]
    after = last + lead
    while True:
        guesses = sorted(islice(_next_runs_in_earlier_months(starts, after), _MONTHS_COMPARED))
        usual = guesses[(len(guesses) - 1) // 2]
        latest = max(guess for guess in guesses if guess - usual <= WEEK)
        pause = pause_at(pauses, usual) or pause_at(pauses, latest)
        if pause is None:
            return usual, latest
        after = max(pause.ends_at, latest)


def _next_runs_in_earlier_months(starts: Sequence[datetime], after: datetime) -> Iterator[datetime]:
    months = 1
    while True:
        position = bisect_right(starts, months_later(after, -months))
        if position < len(starts):
            yield max(months_later(starts[position], months), after)
        if position == 0:
            return
        months += 1
