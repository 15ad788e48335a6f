"""Learn from the times of past runs when the next one is due. Nothing here knows the ledger or the clock."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)
# A rhythm is learnt from the last three weeks of runs, or the last eight runs if those are fewer.
LEARNT_SPAN, LEARNT_RUNS = timedelta(days=21), 8
_SAME_RUN = timedelta(minutes=15)
# A change to daylight saving time, and a queue, move a run by this much.
_DRIFT = timedelta(minutes=90)
_LEAST_GRACE = 2 * HOUR
_BEFORE_A_WEEKEND_IS_SEEN = 3 * DAY + _LEAST_GRACE


class Rhythm(NamedTuple):
    gap: timedelta
    due_at: datetime
    late_at: datetime


class _Gap(NamedTuple):
    start: datetime
    length: timedelta


def learn_rhythm(starts: Sequence[datetime], last: datetime, duration: timedelta = timedelta()) -> Rhythm | None:
    """Return the rhythm of runs that began at `starts`, oldest first, or None if no gap between them recurs.

    `last` is the latest run, which may be one that teaches nothing. A run is seen only once its `duration` is over.
    """
    starts = _recent(starts)
    gaps = [_Gap(earlier, later - earlier) for earlier, later in pairwise(starts)]
    if not (usual := _commonest(gaps)) or _is_a_burst(starts, gaps, usual):
        return None
    try:
        due_at = max(last + usual, _next_usual_hour(starts, last, usual), *_ends_of_pauses(gaps, usual, last))
        late_at = due_at + duration + max(usual / 2, _LEAST_GRACE)
        if not _spans_a_weekend(starts[0], starts[-1]):
            late_at = max(late_at, last + duration + _BEFORE_A_WEEKEND_IS_SEEN)
    except OverflowError:
        return None
    return Rhythm(usual, due_at, late_at)


def _recent(starts: Sequence[datetime]) -> list[datetime]:
    distinct: list[datetime] = []
    for start in starts:
        if not distinct or start - distinct[-1] >= _SAME_RUN:
            distinct.append(start)
    return [
        start
        for position, start in enumerate(distinct)
        if distinct[-1] - start <= LEARNT_SPAN or position >= len(distinct) - LEARNT_RUNS
    ]


def _tolerance(length: timedelta) -> timedelta:
    """Return how far two gaps may differ and still be one: months differ by 11%, and a schedule drifts."""
    return max(length * 0.125, timedelta(minutes=10))


def _commonest(gaps: list[_Gap]) -> timedelta | None:
    """Return the length that most gaps share, the longer on a tie, if at least two do."""
    lengths = sorted(gap.length for gap in gaps)

    def alike(length: timedelta) -> list[timedelta]:
        return lengths[
            bisect_left(lengths, length - _tolerance(length)) : bisect_right(lengths, length + _tolerance(length))
        ]

    most = max(map(alike, reversed(lengths)), key=len, default=[])
    return most[len(most) // 2] if len(most) >= 2 else None


def _is_a_burst(starts: list[datetime], gaps: list[_Gap], usual: timedelta) -> bool:
    """Tell whether these are runs by hand, such as a backfill or a day's work, rather than a schedule."""
    steady = sum(abs(gap.length - usual) <= _tolerance(usual) for gap in gaps)
    if starts[-1] - starts[0] < DAY - _DRIFT:
        return usual < HOUR - _tolerance(HOUR) or steady < len(gaps)
    return 4 * steady < len(gaps)


def _next_usual_hour(starts: list[datetime], last: datetime, usual: timedelta) -> datetime:
    """Return the next time of day at which a job that runs several times a day has ever run."""
    if usual >= DAY - _DRIFT:
        return last
    after = last + usual / 2
    return after + min((start - after) % DAY for start in starts)


def _ends_of_pauses(gaps: list[_Gap], usual: timedelta, last: datetime) -> Iterator[datetime]:
    """Yield when each usual pause, such as a night, a weekend or the rest of a month, would end if it applies now."""
    pauses = [gap for gap in gaps if gap.length > usual + _tolerance(usual)]
    is_young = gaps[-1].start + gaps[-1].length - gaps[0].start < 2 * WEEK
    for pause in pauses:
        alike = [other for other in pauses if abs(other.length - pause.length) <= _tolerance(pause.length)]
        if len(alike) > 1:
            period = next((period for period in (WEEK, DAY) if _all_overlap(alike, period)), None)
        elif is_young and pause.length < WEEK:  # It has had no chance to recur.
            period = WEEK
        else:
            continue
        if period is None:
            yield last + pause.length
        elif (into := (last - pause.start + _DRIFT) % period - _DRIFT) < pause.length - _DRIFT:
            yield last + pause.length - into
        elif usual / 2 < (into := (last + usual - pause.start) % period) < pause.length - _DRIFT:
            yield last + usual + pause.length - into  # The pause began with a run by hand.


def _all_overlap(pauses: list[_Gap], period: timedelta) -> bool:
    """Tell whether the pauses fall at the same time of the day or week."""
    middle = pauses[0].start + pauses[0].length / 2
    return all(pause.length < period and (middle - pause.start) % period < pause.length for pause in pauses)


def _spans_a_weekend(first: datetime, last: datetime) -> bool:
    saturday = datetime.combine(first.date(), time()) + ((4 - first.weekday()) % 7 + 1) * DAY
    return last >= saturday + 2 * DAY
