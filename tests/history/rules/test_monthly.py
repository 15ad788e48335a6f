"""When a job that runs on some days of each month is due. 2026-03-02 is a Monday."""

from datetime import datetime

import pytest

from dbt_ledger.history.jobs.rhythm import learn_rhythm
from support.rhythms import NIGHTS, SCHEDULES, false_alarms, late_at


@pytest.mark.parametrize("day_count", [3, 5, 8, 10])
def test_a_close_of_several_days_is_due_once_a_month(day_count):
    starts = [night for night in NIGHTS[30:244] if night.day <= day_count]

    assert false_alarms(starts, first=3 * day_count) == []
    assert late_at(starts) == datetime(2026, 11, 3, 4)


def test_a_close_on_the_first_working_days_is_over_once_it_has_had_its_runs():
    months = [[night for night in NIGHTS if night.month == month and night.weekday() < 5] for month in range(4, 12)]

    assert false_alarms([night for month in months for night in month[:3]], first=9) == []


def test_a_run_by_hand_late_in_the_month_does_not_do_the_work_of_the_first():
    assert late_at([*SCHEDULES["monthly"][:5], datetime(2026, 8, 25, 14)]) == datetime(2026, 9, 3, 4)


def test_a_run_that_is_dated_at_the_end_of_the_calendar_is_none_of_a_monthly_jobs():
    rhythm = learn_rhythm(SCHEDULES["monthly"])

    assert rhythm.is_on_time(datetime(2027, 1, 1, 2))
    assert not rhythm.is_on_time(datetime(9999, 12, 31))


def test_the_1st_and_the_15th_are_no_fortnight_in_march():
    starts = [datetime(2026, month, number, 2) for month in range(1, 7) for number in (1, 15)]

    assert false_alarms(starts) == []
