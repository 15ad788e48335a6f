"""What a team has said of its schedules: with `pause`, and by accepting a late job."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple


class Pause(NamedTuple):
    """A time in which nothing is due, and which teaches nothing."""

    starts_at: datetime
    ends_at: datetime
    # None stands for every job.
    job: str | None = None


class ScheduleEnd(NamedTuple):
    """The end of the schedule that a job was late by."""

    job: str
    ended_at: datetime
    # The usual gap of that schedule.
    gap: timedelta
    # The job had stopped altogether, so its work that was not yet late ends too.
    is_whole_job: bool
    # It was said of a place that had taken over from this one, and is kept here in case that was a trial.
    is_copy: bool = False


def pause_at(pauses: Iterable[Pause], moment: datetime) -> Pause | None:
    for pause in pauses:
        if pause.starts_at <= moment < pause.ends_at:
            return pause
    return None


def pauses_between(pauses: Iterable[Pause], start: datetime, end: datetime) -> list[Pause]:
    return [pause for pause in pauses if pause.starts_at < end and start < pause.ends_at]
