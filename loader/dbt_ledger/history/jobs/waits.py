"""Work out how far from its slot a job may start, from how far it has. It may queue, or wait for a sensor."""

from collections.abc import Sequence
from datetime import timedelta
from statistics import median_low
from typing import NamedTuple

# One or two pauses or delays are accidents. So many are a habit.
A_HABIT = 3
_A_DELAY = timedelta(minutes=30)
ON_THE_DOT = timedelta(minutes=5)
# A run that is further off than this was started by hand, unless that is a habit of a job whose start varies.
_LONGEST_RARE_WAIT = timedelta(minutes=270)
# A change of the clocks moves a run by an hour, and so may a queue.
SAME_HOUR = timedelta(minutes=150)
_LATELY = 7


class Waits(NamedTuple):
    """How long before and after its slot a job may start. The slot is about the middle of its starts."""

    before: timedelta = timedelta()
    after: timedelta = timedelta()


def usual_waits(delays: Sequence[timedelta]) -> Waits:
    """Return the waits of a job whose runs began so long after their slots, latest first."""
    # If the latest runs are mostly far off, the job has stopped, and merges or runs by hand stand in for it.
    if len(delays) > _LATELY and abs(median_low(delays[:_LATELY])) > _LONGEST_RARE_WAIT:
        delays = [delay for delay in delays if abs(delay) <= _LONGEST_RARE_WAIT]
    if not delays:
        return Waits()
    delays = _at_its_present_hour(delays)
    middle = median_low(delays[:_LATELY])
    offsets = [delay - middle for delay in delays]
    if _are_on_the_dot(offsets):
        return _of_a_punctual_job(offsets, middle)
    longest = _LONGEST_RARE_WAIT
    if len(offsets) > _LATELY:
        longest = max(longest, 4 * median_low(map(abs, offsets)))
    near = [offset for offset in offsets if abs(offset) <= longest]
    width = max(near) - min(near)
    if width <= _A_DELAY:
        return Waits()
    # The fewer runs there are, the more of the spread is still unseen.
    unseen = A_HABIT * width / len(near)
    habitual = sorted(offsets)[-A_HABIT:][0]
    after = max(min(max(near) + max(unseen, width / 2), longest), 1.25 * habitual)
    before = min(unseen - min(near), longest)
    return Waits(max(before - middle, timedelta()), max(after + middle, timedelta()))


def _are_on_the_dot(offsets: Sequence[timedelta]) -> bool:
    return 2 * sum(abs(offset) > ON_THE_DOT for offset in offsets) < len(offsets)


def _of_a_punctual_job(offsets: Sequence[timedelta], middle: timedelta) -> Waits:
    """A job that is mostly on the dot gets its longest wait, if it often waits."""
    waits = [offset for offset in offsets if _A_DELAY < offset <= _LONGEST_RARE_WAIT + _A_DELAY]
    if not waits or len(waits) < min(A_HABIT, len(offsets) / 3):
        return Waits()
    return Waits(after=max(middle + min(1.25 * max(waits), _LONGEST_RARE_WAIT + _A_DELAY), timedelta()))


def _at_its_present_hour(delays: Sequence[timedelta]) -> Sequence[timedelta]:
    """Leave out the runs of an earlier schedule: three in a row that were far off, or all off by the same time."""
    middle = median_low(delays[:_LATELY])
    offsets = [delay - middle for delay in delays]
    for first in range(offsets.index(timedelta()) + 1, len(offsets) - 2):
        three = offsets[first : first + 3]
        nearest = max(min(three), -max(three))
        # Among starts that vary, three may agree by chance.
        are_alike = max(three) - min(three) <= ON_THE_DOT and _are_on_the_dot(offsets[:first])
        if nearest > SAME_HOUR or (nearest > _A_DELAY and are_alike):
            return delays[:first]
    return delays
