"""How a declared pause puts off a run, and teaches nothing. 2026-03-02 is a Monday."""

from datetime import datetime
from random import Random

import pytest

from dbt_ledger.history.jobs.declared import Pause
from support.rhythms import HOUR, NIGHTS, SCHEDULES, late_at


@pytest.mark.parametrize(
    ("name", "last", "days", "late"),
    [
        ("nightly", "2026-03-17 02:00", (18, 20), "2026-03-21 04:00"),
        ("weekdays", "2026-03-19 23:00", (20, 20), "2026-03-24 01:00"),
        ("office hours", "2026-03-17 18:00", (18, 18), "2026-03-19 10:00"),
        ("weekly", "2026-03-16 02:00", (23, 23), "2026-03-30 14:00"),
        ("weekly", "2026-03-16 02:00", (18, 20), "2026-03-23 14:00"),
    ],
)
def test_a_pause_puts_off_only_the_runs_that_fall_in_it(name, last, days, late):
    starts = [start for start in SCHEDULES[name] if start <= datetime.fromisoformat(last)]
    pause = Pause(datetime(2026, 3, days[0]), datetime(2026, 3, days[1] + 1))

    assert late_at(starts, [pause]) == datetime.fromisoformat(late)


def test_pauses_teach_no_rest_however_many():
    pauses = [Pause(datetime(2026, 3, day), datetime(2026, 3, day + 1)) for day in (12, 19, 26)]

    assert late_at([night for night in NIGHTS[:31] if night.day not in (12, 19, 26)], pauses) == datetime(2026, 4, 2, 4)


def test_a_job_that_waits_past_midnight_is_paused_with_the_evening_on_which_it_starts():
    random = Random(1)
    starts = [night - 3 * HOUR + random.random() * 4 * HOUR for night in NIGHTS[:21]]

    assert late_at(starts, [Pause(datetime(2026, 3, 22, 12), datetime(2026, 3, 25))]).day == 26


# Europe's clocks change on nights 27 and 237, and nobody's on night 20.
@pytest.mark.parametrize(("last", "shift", "nights_later"), [(27, -1, 4), (237, 1, 4), (20, -1, 3), (20, 1, 1)])
def test_a_pause_holds_at_a_jobs_new_hour_only_if_the_clocks_have_just_changed(last, shift, nights_later):
    starts = [*NIGHTS[:last], NIGHTS[last] + shift * HOUR]
    pause = Pause(NIGHTS[last + 1] + shift * HOUR, NIGHTS[last + 3] + shift * HOUR + HOUR / 2)

    assert late_at(starts, [pause]).date() == NIGHTS[last + nights_later].date()


def test_a_job_that_has_lately_waited_long_is_paused_by_its_earliest_starts():
    hours = [0, 1, 0.2, 0.6, 0, 1.2, 0.1, 0.9, 0.3, 1.5, 1.6, 1.5, 0.9, 1.6]
    starts = [night + hour * HOUR for night, hour in zip(NIGHTS, hours, strict=False)]
    pause = Pause(NIGHTS[13] + 3 * HOUR, NIGHTS[15] + HOUR / 12)

    assert late_at(starts, [pause]).date() == NIGHTS[16].date()


def test_a_job_that_resumed_early_in_a_long_pause_keeps_its_rhythm():
    pause = Pause(NIGHTS[14] - HOUR, NIGHTS[57] - HOUR)

    assert late_at([*NIGHTS[:14], *NIGHTS[20:57]], [pause]) == NIGHTS[57] + 2 * HOUR
