"""Find the schedule behind the times of some runs, if there is one. Runs by hand and merges follow none."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from dbt_ledger.history.jobs.calendar import FRIDAY, is_near_whole, months_later
from dbt_ledger.history.jobs.declared import Pause, pauses_between
from dbt_ledger.history.jobs.usual_times import chance_of, usual_times
from dbt_ledger.history.jobs.waits import SAME_HOUR
from dbt_ledger.history.thresholds import DAY, HOUR, SAME_RUN, WEEK

FEWEST_RUNS = 3
# A longer gap is no rest within the week.
LONG_GAP = WEEK + DAY
_PART_OF_A_MONTH = 12 * DAY
_MINUTE = timedelta(minutes=1)
# A job that waits for a sensor may start this much sooner or later than the time before.
_SAME_PART_OF_THE_DAY = 5 * HOUR
_RUNS_TRIED = 16


class Pattern(NamedTuple):
    """Runs come every `gap`, counted from `anchor`; or else at some times of day; or else on some days of the month."""

    gap: timedelta
    anchor: datetime | None = None
    times_of_day: Sequence[timedelta] = ()

    @property
    def is_monthly(self) -> bool:
        return self.anchor is None and not self.times_of_day


class _Gap(NamedTuple):
    length: timedelta
    ended_at: datetime


def find_pattern(starts: Sequence[datetime], duration: timedelta, pauses: Sequence[Pause]) -> Pattern | None:
    """Return the first of the patterns that explains these starts, which come oldest first."""
    gaps = _gaps(starts, pauses)
    if len(gaps) < FEWEST_RUNS - 1:
        return None
    if starts[-1] - starts[0] < DAY - 2 * HOUR:
        # The parts of a backfill follow each other with no rest.
        has_rests = gaps[-1].length >= max(50 * _MINUTE, 1.5 * duration)
        return _steady(gaps) if has_rests and _latest_alike(gaps) == gaps else None

    by_the_calendar = _weekly(starts, pauses) or _monthly(starts, gaps)
    if by_the_calendar:
        return by_the_calendar
    latest = _latest_alike(gaps)
    newest = _steady(latest) if len(latest) >= FEWEST_RUNS else None
    if newest and newest.gap > 1.5 * _median([gap.length for gap in gaps]):
        return newest
    if slower := _once_a_day_lately(starts, pauses):
        return slower
    steady = _steady(gaps)
    # Runs at 06:00, 11:00, 16:00 and 21:00 are not every five hours.
    if steady and steady.gap < DAY and DAY % steady.gap:
        return _fixed_times(starts, pauses) or steady
    return steady or _fixed_times(starts, pauses) or _roughly_steady(gaps) or newest


def guess_pattern(starts: Sequence[datetime], pauses: Sequence[Pause]) -> Pattern | None:
    """Return the pattern of starts that came about a day, or about a week, apart. It may be chance.

    All of a few starts must agree, and most of more.
    """
    for cycle, tolerance, fewest in ((DAY, _SAME_PART_OF_THE_DAY, FEWEST_RUNS + 1), (WEEK, DAY / 2, FEWEST_RUNS)):
        alike, share = _alike(_gaps(starts, pauses), cycle, tolerance)
        if share == 1:
            return _anchored(cycle, tolerance, alike)
        on_time = _most_at_one_time(starts, cycle, 0.9 * tolerance)
        alike, share = _alike(_gaps(on_time, pauses), cycle, tolerance)
        if len(alike) + 1 >= fewest and share >= 0.6 and len(on_time) >= 0.6 * len(starts):
            return _anchored(cycle, tolerance, alike)
    return None


def _most_at_one_time(starts: Sequence[datetime], cycle: timedelta, width: timedelta) -> list[datetime]:
    """Return the first start of each day in the busiest part of a day or a week, if that part stands out."""

    def within(opens_at: datetime, length: timedelta) -> list[datetime]:
        return [start for start in starts if (start - opens_at) % cycle <= length]

    opens_at = max(starts[-_RUNS_TRIED:], key=lambda start: len(within(start, width)))
    most = within(opens_at, width)
    # Runs by hand are spread over a working day.
    if len(most) < 0.8 * len(within(opens_at - _SAME_PART_OF_THE_DAY, width + 2 * _SAME_PART_OF_THE_DAY)):
        return []
    return [most[0], *(later for earlier, later in pairwise(most) if later - earlier > width)]


def _gaps(starts: Sequence[datetime], pauses: Sequence[Pause]) -> list[_Gap]:
    """Return the gaps between the starts, less those that were largely a declared pause."""
    gaps = []
    for earlier, later in pairwise(starts):
        if pauses:
            within = pauses_between(pauses, earlier, later)
            if any(pause.ends_at - pause.starts_at > (later - earlier) * 0.4 for pause in within):
                continue
        gaps.append(_Gap(later - earlier, later))
    return gaps


def _latest_alike(gaps: list[_Gap]) -> list[_Gap]:
    """Return the last gaps that are equal to within minutes."""
    last = gaps[-1].length
    tolerance = max(5 * _MINUTE, last / 96)
    count = 1
    while count < len(gaps) and abs(gaps[-count - 1].length - last) <= tolerance:
        count += 1
    return gaps[-count:]


def _steady(gaps: list[_Gap]) -> Pattern | None:
    """Three quarters of the gaps are alike. If there are only two, they are equal to within minutes."""
    if len(gaps) == 2 and _latest_alike(gaps) != gaps:
        return None
    usual = _median([gap.length for gap in gaps])
    tolerance = max(SAME_RUN + _MINUTE, min(usual / 12, 2 * HOUR), usual / 30)
    alike, share = _alike(gaps, usual, tolerance)
    if len(alike) < 2 or share < 0.75:
        return None
    # Monday, Wednesday and Friday are not every second day.
    if DAY + tolerance < usual < 3 * DAY - tolerance and any(gap not in alike and _is_a_weekend(gap) for gap in gaps):
        return None
    # The latest runs show a new time of day, or a change of the clocks.
    return _anchored(usual, tolerance, alike[-3:])


def _roughly_steady(gaps: list[_Gap]) -> Pattern | None:
    """Most gaps are within a third of each other, as when a job waits for a sensor. Fewer gaps must agree better."""
    usual = _median([gap.length for gap in gaps])
    alike, share = _alike(gaps, usual, usual / 3)
    if share < 0.6 + 1.5 / len(gaps):
        return None
    return _anchored(WEEK if abs(usual - WEEK) < 1.5 * DAY else usual, min(usual / 6, DAY / 2), alike)


def _alike(gaps: list[_Gap], usual: timedelta, tolerance: timedelta) -> tuple[list[_Gap], float]:
    """Return the gaps of about that length, and their share of all. A weekend does not count against them."""
    alike = [gap for gap in gaps if abs(gap.length - usual) <= tolerance]
    weekends = [gap for gap in gaps if gap.length - usual > tolerance and _is_a_weekend(gap)]
    if usual > DAY + tolerance:
        weekends = []
    # Nor do one or two outages, once there are enough gaps to tell.
    outage_count = min(sum(gap.length - usual > tolerance for gap in gaps) - len(weekends), 2, len(gaps) // 10)
    return alike, len(alike) / max(len(gaps) - len(weekends) - outage_count, 1)


def _is_a_weekend(gap: _Gap) -> bool:
    middle = gap.ended_at - gap.length / 2
    return 2 * DAY < gap.length < 3.5 * DAY and middle.weekday() > FRIDAY


def _anchored(usual: timedelta, tolerance: timedelta, gaps: list[_Gap]) -> Pattern:
    """Return a round gap, counted from the middling time at which these gaps ended."""
    last = gaps[-1].ended_at
    # Only runs that are on the dot can show a gap such as 22 hours.
    if _latest_alike(gaps) != gaps:
        tolerance = max(tolerance, _SAME_PART_OF_THE_DAY)
    if not is_near_whole(usual, DAY, tolerance):
        # A minute of queueing in each gap would add up over a weekend.
        step = 5 * _MINUTE if usual > HOUR / 2 else _MINUTE
        return Pattern(round(usual / step) * step, last)
    gap = round(usual / DAY) * DAY
    # The last run may be at an edge of the others, so their middle is found in two steps.
    anchor = last
    for _ in range(2):
        anchor += _median([(one.ended_at - anchor + gap / 2) % gap - gap / 2 for one in gaps])
    return Pattern(gap, anchor)


def _fixed_times(starts: Sequence[datetime], pauses: Sequence[Pause]) -> Pattern | None:
    """Runs start at the same times of day on many days, whatever else runs at other hours."""
    starts_at = usual_times(starts)
    times = sorted(starts_at)
    gaps = _gaps(sorted({start for time in times for start in starts_at[time]}), pauses)
    if len(gaps) < FEWEST_RUNS - 1:
        return None
    if len(times) > 1 and 3 * sum(gap.length < 0.75 * DAY for gap in gaps) < len(gaps):
        return None  # It runs once a day, and has waited or changed its hour.
    if len(times) > 1:
        return Pattern(min(later - earlier for earlier, later in pairwise([*times, times[0] + DAY])), None, times)
    steady = _steady(gaps)
    lengths = [gap.length for gap in gaps]
    if steady or _median(lengths) > LONG_GAP:
        return steady
    if all(is_near_whole(length, WEEK, SAME_HOUR) for length in lengths):
        return _anchored(WEEK, SAME_HOUR, gaps)
    return Pattern(max(round(min(lengths) / DAY), 1) * DAY, None, times)


def _once_a_day_lately(starts: Sequence[datetime], pauses: Sequence[Pause]) -> Pattern | None:
    """A job that ran several times on most days has since kept one time of day, though it may have missed a day."""
    counts = Counter(start.date() for start in starts)
    busy_days = [day for day, count in counts.items() if count >= FEWEST_RUNS]
    if len(busy_days) < FEWEST_RUNS:
        return None
    since = [start for start in starts if start.date() > busy_days[-1]]
    pattern = _fixed_times(since, pauses) if len(since) > FEWEST_RUNS else None
    return pattern if pattern and pattern.gap == DAY else None


def _weekly(starts: Sequence[datetime], pauses: Sequence[Pause]) -> Pattern | None:
    """Most runs come at one time of the week, and no other time recurs beside it. The rest were started by hand."""
    for latest in reversed(starts[-FEWEST_RUNS:]):
        on_time = _at_the_same_time_of_week(starts, latest)
        # It may have kept another hour before these.
        lately = on_time[-FEWEST_RUNS - 1 :]
        others = [start for start in starts if start > lately[0] and start not in on_time]
        if len(on_time) < FEWEST_RUNS or len(others) >= len(lately):
            continue
        if chance_of(on_time, len(starts) - len(on_time), WEEK) > 0.1:
            continue
        if any(len(_at_the_same_time_of_week(others, other)) > max(1, len(lately) / 2) for other in others):
            return None
        gaps = [gap for gap in _gaps(on_time, pauses) if gap.length > WEEK - DAY]
        if not gaps:
            continue
        week_count = _weeks_apart(gaps, _gaps(_at_the_same_time_of_week(starts, latest, 1.5 * DAY), pauses))
        # In February and March, the 1st and the 15th are a fortnight apart.
        on_two_dates = sum(count for _, count in Counter(start.day for start in starts).most_common(2))
        keeps_two_dates = on_two_dates > max(4, 0.7 * len(starts))
        if week_count == 1 or (week_count < 4 and 2 * len(on_time) > len(starts) and not keeps_two_dates):
            return _anchored(week_count * WEEK, SAME_HOUR, gaps[-3:])
    return None


def _weeks_apart(punctual: list[_Gap], with_delayed: list[_Gap]) -> int:
    """Holidays only lengthen gaps. So the shortest is the schedule, unless the last three agree on another."""
    shortest = min(round(gap.length / WEEK) for gap in punctual)
    counts = [round(gap.length / WEEK) for gap in with_delayed if gap.length > WEEK / 2] or [shortest]
    if len(set(counts[-3:])) == 1:
        return counts[-1]
    # A run near the usual time may be a delayed one, or one by hand in a week off. So most gaps must agree.
    return min(shortest, median_high(counts))


def _at_the_same_time_of_week(
    starts: Sequence[datetime], moment: datetime, reach: timedelta = SAME_HOUR
) -> list[datetime]:
    return [start for start in starts if start == moment or is_near_whole(abs(start - moment), WEEK, reach)]


def _monthly(starts: Sequence[datetime], gaps: list[_Gap]) -> Pattern | None:
    """Most of the time passes in long gaps, and runs come on about the same days of each month, at the same hours."""
    lengths = [gap.length for gap in gaps]
    long = [length for length in lengths if length > _PART_OF_A_MONTH]
    if len(long) < 2 or 2 * sum(long, timedelta()) < sum(lengths, timedelta()):
        return None
    are_weeks = all(is_near_whole(length, WEEK, 3 * HOUR) for length in lengths) and min(lengths) < 27 * DAY
    are_equal = max(lengths) - min(lengths) < 3 * HOUR and max(lengths) < 29 * DAY
    if are_weeks or are_equal:
        return None

    def has_counterpart(start: datetime) -> bool:
        month_before = months_later(start, -1)
        # "The first Monday" moves by up to six days.
        near = [other for other in starts if abs(other - month_before) <= WEEK]
        near = [other for other in near if abs(other - month_before) < 4 * DAY or other.weekday() == start.weekday()]
        return any(is_near_whole(start - other, DAY, 4 * HOUR) for other in near)

    later = [start for start in starts if start - starts[0] > 3 * WEEK]
    if len(later) < 2 or 3 * sum(map(has_counterpart, later)) < 2 * len(later):
        return None
    return Pattern(_median(lengths))


def _median(lengths: list[timedelta]) -> timedelta:
    return sorted(lengths)[(len(lengths) - 1) // 2]
