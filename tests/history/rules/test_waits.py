"""How much grace a job gets for the waits that it has shown. 2026-03-02 is a Monday."""

from datetime import datetime, timedelta

import pytest

from support.rhythms import DAY, HOUR, NIGHTS, SCHEDULES, drifting, false_alarms, late_at


@pytest.mark.parametrize(
    ("name", "last", "late"),
    [
        ("hourly", "2026-03-12 10:00", "2026-03-12 13:00"),
        ("nightly", "2026-03-18 02:00", "2026-03-19 04:00"),
        ("nightly", "2026-03-20 02:00", "2026-03-21 04:00"),
        # It has seen no weekend.
        ("nightly", "2026-03-05 02:00", "2026-03-06 04:00"),
        ("nightly", "2026-03-06 02:00", "2026-03-09 04:00"),
        ("weekdays", "2026-03-24 23:00", "2026-03-26 01:00"),
        ("weekdays", "2026-03-27 23:00", "2026-03-31 01:00"),
        ("office hours", "2026-03-24 11:00", "2026-03-24 14:00"),
        ("office hours", "2026-03-24 18:00", "2026-03-25 10:00"),
        ("office hours", "2026-03-20 18:00", "2026-03-23 10:00"),
        ("weekly", "2026-03-23 02:00", "2026-03-30 14:00"),
        ("monthly", "2026-09-01 02:00", "2026-10-03 04:00"),
    ],
)
def test_a_punctual_job_has_two_hours_of_grace_and_a_monthly_one_two_days(name, last, late):
    starts = [start for start in SCHEDULES[name] if start <= datetime.fromisoformat(last)]

    assert late_at(starts) == datetime.fromisoformat(late)


@pytest.mark.parametrize("hours", [2, 4, 8])
def test_a_job_that_waits_for_a_sensor_gets_its_spread(hours):
    histories = [drifting(NIGHTS[:60], 60 * hours, seed) for seed in range(8)]

    assert [alarm for starts in histories for alarm in false_alarms(starts, first=14)] == []
    assert max(late_at(starts) for starts in histories) < NIGHTS[60] + (1.5 * hours + 2.5) * HOUR


def test_frequent_runs_by_hand_do_not_lengthen_the_grace_of_a_punctual_job():
    by_hand = [night - hours * HOUR for night, hours in zip(NIGHTS[1:21:2], [3, 9, 6, 11, 4] * 2, strict=True)]

    assert late_at(sorted([*NIGHTS[:21], *by_hand])) == datetime(2026, 3, 23, 4)


def test_the_runs_of_an_earlier_schedule_lengthen_no_grace():
    old = [*NIGHTS[:26], NIGHTS[26] + 3 * HOUR, *NIGHTS[27:29]]
    starts = [*old, *(night - 4 * HOUR for night in NIGHTS[29:42])]

    assert late_at(starts) == starts[-1] + DAY + 2 * HOUR


def test_runs_by_hand_on_the_morning_after_a_miss_lengthen_no_grace():
    starts = [night + 9 * HOUR * (night.day in (12, 17, 23)) for night in NIGHTS[:26]]

    assert late_at(starts) == NIGHTS[26] + 2 * HOUR


def test_one_run_by_hand_is_no_wait_of_a_job_that_lately_started_late():
    hours = [0, 0.2, 1.4, 0, 0.1, 10, 0.3, 0, 1.2, 0.4, 0, 1.3, 1.5, 1.4]
    starts = [night + hour * HOUR for night, hour in zip(NIGHTS, hours, strict=False)]

    assert late_at(starts) < NIGHTS[14] + 7 * HOUR


def test_a_few_runs_after_a_sensor_leave_room_for_a_wait_that_they_have_not_shown():
    starts = [night + minutes * HOUR / 60 for night, minutes in zip(NIGHTS, (20, 59, 88, 147), strict=False)]

    assert NIGHTS[4] + 5 * HOUR < late_at(starts) < NIGHTS[4] + 8 * HOUR


def test_three_waits_that_agree_by_chance_do_not_hide_the_longer_ones_before_them():
    minutes = [230, 20, 200, 150, 47, 46, 50, 100, 110, 20, 105, 95, 30, 115]
    starts = [night + timedelta(minutes=wait) for night, wait in zip(NIGHTS, minutes, strict=False)]

    assert late_at(starts) > NIGHTS[len(minutes)] + timedelta(minutes=230) + 2 * HOUR


def test_runs_by_hand_that_stand_in_for_a_job_do_not_lengthen_its_grace():
    hours = [8.2, 11.5, 9.4, 7.1, 10.3, 8.9]
    by_hand = [night + hour * HOUR for night, hour in zip(NIGHTS[21:], hours, strict=False)]

    assert late_at([*NIGHTS[:21], *by_hand]) == NIGHTS[27] + 2 * HOUR
