"""A job that keeps a local time moves in UTC when the clocks change. 2026-03-02 is a Monday."""

from datetime import datetime, timedelta

import pytest

from support.rhythms import DAY, HOUR, HOURS, MONDAY, SCHEDULES, false_alarms, late_at


@pytest.mark.parametrize("shift", [-1, 1])
@pytest.mark.parametrize("name", ["nightly", "office hours", "twice a day", "weekdays"])
def test_a_change_of_the_clocks_makes_nothing_late(name, shift):
    starts = [start + shift * HOUR * (start > datetime(2026, 3, 15)) for start in SCHEDULES[name]]

    assert false_alarms(starts) == []


def test_a_job_of_office_hours_that_queues_is_not_late_when_the_clocks_go_forward():
    slots = [hour for hour in HOURS[: 24 * 12] if hour.hour in (14, 18, 22) and hour.weekday() < 5]
    starts = [slot + timedelta(seconds=40 * (slot.hour - 14) / 4) for slot in slots]
    monday = MONDAY + 14 * DAY

    assert late_at([*starts, monday + 13 * HOUR]) > monday + 17 * HOUR


@pytest.mark.parametrize("days_later", [0, 1, 9])
def test_a_job_that_is_an_hour_behind_is_not_late_after_the_clocks_go_back(days_later):
    changed_at = datetime(2026, 10, 25, 1)
    slots = [hour for hour in HOURS if hour.hour in (7, 11, 15) and -30 * DAY < hour - changed_at < 10 * DAY]
    starts = [slot + HOUR * (slot > changed_at) for slot in slots]
    due_at = datetime(2026, 10, 25, 8) + days_later * DAY

    assert late_at([start for start in starts if start < due_at]) == due_at + 2 * HOUR
