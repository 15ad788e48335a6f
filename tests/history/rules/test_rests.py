"""At which slots a job rests: at night, at weekends or on some weekdays. 2026-03-02 is a Monday."""

from datetime import date, datetime, timedelta

import pytest

from dbt_ledger.history.jobs.declared import Pause
from support.rhythms import HOUR, HOURS, NIGHTS, SCHEDULES, false_alarms, late_at


def test_a_run_by_hand_in_the_only_weekend_seen_does_not_make_the_next_one_late():
    assert late_at(sorted([*SCHEDULES["weekdays"][:10], datetime(2026, 3, 8, 13)])) == datetime(2026, 3, 17, 1)


@pytest.mark.parametrize("missed", [(5, 17), (19, 26), (12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26)])
def test_holidays_and_a_freeze_teach_no_rest(missed):
    starts = [start for start in NIGHTS[:31] if start.day not in missed]

    assert late_at(starts) == datetime(2026, 4, 2, 4)


def test_a_job_that_gives_up_its_weekends_is_late_on_three_of_them():
    starts = NIGHTS[:28] + [night for night in NIGHTS[28:70] if night.weekday() < 5]

    assert [alarm.day for alarm in false_alarms(starts)] == [6, 13, 20]


def test_a_monday_run_that_began_late_does_not_lengthen_the_weekend():
    starts = [start + timedelta(hours=4 * (start.day == 9)) for start in SCHEDULES["weekdays"][:10]]

    assert late_at(starts) == datetime(2026, 3, 17, 1)


def test_one_missed_monday_does_not_lengthen_the_weekend():
    assert late_at([start for start in SCHEDULES["weekdays"][:10] if start.day != 9]) == datetime(2026, 3, 17, 1)


@pytest.mark.parametrize(("hours_off", "late_day"), [(4, 21), (0, 20)])
def test_one_weekend_run_at_an_odd_hour_does_not_outweigh_a_rest(hours_off, late_day):
    weekdays = [night for night in NIGHTS[7:19] if night.weekday() < 5]
    first_sunday = NIGHTS[6] + hours_off * HOUR

    assert late_at([first_sunday, *weekdays]).date() == NIGHTS[late_day].date()


def test_a_punctual_weekend_run_outweighs_one_rest_also_after_a_pause():
    weekdays = [night for night in NIGHTS[7:19] if night.weekday() < 5]
    pause = Pause(NIGHTS[19] - HOUR, NIGHTS[26] - HOUR)

    assert late_at([NIGHTS[6], *weekdays], [pause]).date() == NIGHTS[27].date()


def test_the_weekend_of_a_new_job_lasts_only_two_days():
    tuesday_to_friday = [night + 7 * HOUR for night in NIGHTS[1:5]]

    assert late_at(tuesday_to_friday) == datetime(2026, 3, 9, 11)


def test_an_office_job_that_now_runs_all_day_is_due_at_night_and_at_weekends():
    office = [hour for hour in HOURS[: 24 * 15] if 8 <= hour.hour <= 17]

    assert late_at([*office, *HOURS[24 * 15 : 24 * 19]]) == datetime(2026, 3, 21, 2)


def test_a_job_that_shifts_its_four_runs_a_day_is_still_due_four_times():
    starts = [*HOURS[: 24 * 10 : 6], *HOURS[24 * 10 + 3 :: 6][:10]]

    assert late_at(starts) == starts[-1] + 8 * HOUR


def test_one_run_by_hand_in_the_evening_teaches_an_office_job_no_slot():
    days = [datetime(2026, 3, day, hour) for day in (13, 20, 23) for hour in (9, 13, 17)]

    assert late_at(sorted([*days, datetime(2026, 3, 19, 20)])) == datetime(2026, 3, 24, 11)


def test_one_run_by_hand_at_a_usual_hour_teaches_an_office_job_no_saturday():
    weekdays = [start for start in SCHEDULES["office hours"] if start < datetime(2026, 3, 21)]

    assert late_at(sorted([*weekdays, datetime(2026, 3, 14, 12)])) == datetime(2026, 3, 23, 10)


def test_a_nightly_run_of_an_office_job_is_expected_although_it_comes_alone():
    starts = sorted([*SCHEDULES["office hours"][:143], *NIGHTS[:17]])

    assert late_at(starts) == NIGHTS[17] + 2 * HOUR


@pytest.mark.parametrize("before", ["office hours", "weekdays"])
def test_a_job_that_worked_through_its_last_weekend_is_due_at_the_next(before):
    starts = [*(start for start in SCHEDULES[before] if start < NIGHTS[24]), *(n + 21 * HOUR for n in NIGHTS[24:33])]

    assert late_at(starts).date() == date(2026, 4, 5)


@pytest.mark.parametrize(("name", "hour"), [("office hours", 11), ("weekdays", 21.5)])
def test_a_run_by_hand_on_each_day_of_a_weekend_does_not_make_the_next_one_late(name, hour):
    by_hand = [datetime(2026, 3, day) + hour * HOUR for day in (21, 22)]
    weekdays = [start for start in SCHEDULES[name] if start < datetime(2026, 3, 28)]

    assert late_at(sorted([*weekdays, *by_hand])) > datetime(2026, 3, 30)


@pytest.mark.parametrize(("hours_off", "late_day"), [({7: 5, 8: -0.8}, 16), ({7: 1, 8: 1}, 14)])
def test_one_weekend_teaches_only_if_its_runs_were_near_their_times(hours_off, late_day):
    weekend = [datetime(2026, 3, day, 2) + hours * HOUR for day, hours in hours_off.items()]

    assert late_at(sorted([*NIGHTS[:5], *weekend, *NIGHTS[7:12]])).day == late_day


def test_the_only_monday_is_no_rest_if_its_run_was_ten_hours_behind():
    starts = [night + 10 * HOUR * (night == NIGHTS[7]) for night in NIGHTS[1:12] if night.weekday() < 5]

    assert late_at(starts) == NIGHTS[14] + 2 * HOUR


def test_the_weekends_of_office_hours_say_nothing_of_the_nights_that_follow_them():
    office = [start for start in SCHEDULES["office hours"] if start < NIGHTS[19]]

    assert NIGHTS[26] < late_at([*office, *NIGHTS[20:26]]) <= NIGHTS[27] + 2 * HOUR


def test_a_weekday_job_that_moves_across_midnight_is_not_due_on_its_old_first_night():
    before = [hour for hour in HOURS[24 * 35 : 24 * 56] if hour.hour == 3 and hour.weekday() < 5]
    since = [hour for hour in HOURS[24 * 56 : 24 * 63] if hour.hour == 23 and hour.weekday() < 5]

    assert late_at([*before, *since]) == datetime(2026, 5, 5, 1)


def test_a_weekday_job_that_moves_from_evening_to_morning_is_not_due_on_saturday():
    before = [hour for hour in HOURS[24 * 35 : 24 * 56] if hour.hour == 18 and hour.weekday() < 5]
    since = [hour for hour in HOURS[24 * 56 : 24 * 63] if hour.hour == 6 and hour.weekday() < 5]

    assert late_at([*before, *since]) == datetime(2026, 5, 4, 8)
