"""Which schedule some runs show, among runs by hand, merges and backfills. 2026-03-02 is a Monday."""

from datetime import date, datetime, timedelta
from random import Random

import pytest

from dbt_ledger.history.jobs.rhythm import learn_rhythm
from support.rhythms import DAY, HOUR, HOURS, MONDAY, NIGHTS, SCHEDULES, drifting, false_alarms, late_at


@pytest.mark.parametrize("name", SCHEDULES)
def test_a_job_that_keeps_its_schedule_is_never_late_though_its_starts_drift(name):
    assert false_alarms(drifting(SCHEDULES[name], 4, name)) == []


@pytest.mark.parametrize("name", SCHEDULES)
def test_a_job_that_stops_is_late_soon_after_the_run_that_it_missed(name):
    *starts, missed = drifting(SCHEDULES[name][:-2], 4, name)

    assert missed < late_at(starts) <= missed + max(2.3 * HOUR, min((missed - starts[-1]) / 4, 3.1 * DAY))


@pytest.mark.parametrize("a_day", [0.5, 1, 3, 10])
def test_merges_seldom_seem_to_be_a_schedule(a_day):
    random = Random(a_day)
    workdays = [night - 2 * HOUR for night in NIGHTS if night.weekday() < 5]
    starts = sorted(random.choice(workdays) + random.uniform(9, 18) * HOUR for _ in range(int(a_day * len(workdays))))
    ends = range(3, len(starts), max(1, int(a_day)))

    assert sum(late_at(starts[:end]) is not None for end in ends) <= 0.02 * len(ends)


def test_a_nightly_keeps_its_rhythm_among_merges_and_runs_by_hand():
    random = Random(0)
    merges = [night + random.uniform(7, 14) * HOUR for night in NIGHTS[:30] for _ in range(3)]

    assert late_at(sorted(NIGHTS[:30] + merges)) == NIGHTS[30] + 2 * HOUR


@pytest.mark.parametrize("minutes", [[0, 1440], [0, 20, 40, 60, 80], [0, 100, 1700, 9000]])
def test_two_runs_a_backfill_and_runs_by_hand_have_no_rhythm(minutes):
    assert late_at([MONDAY + timedelta(minutes=minute) for minute in minutes]) is None


def test_a_job_of_two_times_a_day_keeps_its_rhythm_in_a_queue():
    starts = drifting(SCHEDULES["twice a day"], 70, 0)

    assert false_alarms(starts) == []
    assert late_at(starts) - starts[-1] < 20 * HOUR


@pytest.mark.parametrize("days", [3, 6, 10, 20])
def test_a_job_that_has_moved_to_another_hour_is_due_at_that_hour(days):
    starts = NIGHTS[:29] + [night + 7 * HOUR for night in NIGHTS[29 : 29 + days] if night.weekday() < 4]

    assert late_at(starts).time().hour == 11


def test_a_slower_schedule_is_usual_once_its_gap_has_come_three_times():
    nights = [HOURS[24 * 14 - 1] + number * DAY for number in (1, 2, 3)]

    assert late_at(HOURS[: 24 * 14] + nights[:2]) < nights[2]
    assert late_at(HOURS[: 24 * 14] + nights) == nights[2] + DAY + 2 * HOUR


def test_a_late_start_a_missed_week_and_a_change_of_the_clocks_leave_a_job_weekly():
    starts = [datetime(2026, 2, 11, 10), datetime(2026, 2, 18, 11), datetime(2026, 2, 25, 10), datetime(2026, 3, 11, 9)]

    assert late_at(starts).date() == date(2026, 3, 18)


def test_three_runs_at_one_time_of_day_are_a_rhythm_though_a_day_was_missed():
    assert late_at([datetime(2026, 3, day, 5) for day in (2, 3, 5)]) == datetime(2026, 3, 6, 7)


def test_runs_by_hand_and_a_change_of_the_clocks_do_not_hide_a_weekly_job():
    mondays = [datetime(2026, 2, 23, 13), datetime(2026, 3, 2, 13), datetime(2026, 3, 9, 12)]
    by_hand = datetime(2026, 3, 20, 4)

    assert late_at([*mondays, by_hand]).date() == date(2026, 3, 24)
    assert late_at([*mondays, by_hand, datetime(2026, 3, 30, 12), datetime(2026, 4, 6, 12)]).date() == date(2026, 4, 14)


def test_a_weekly_job_that_has_missed_half_its_weeks_is_still_weekly():
    starts = [NIGHTS[7 * week] for week in (0, 2, 3, 5, 8)]

    assert late_at(starts) == NIGHTS[7 * 9] + 12 * HOUR


def test_a_job_that_has_left_all_its_usual_hours_is_due_within_a_day():
    starts = [
        *SCHEDULES["office hours"][:154],
        *(datetime(2026, 3, *at) for at in [(20, 2), (21, 2), (22, 3), (23, 2)]),
    ]

    assert late_at(starts) == datetime(2026, 3, 24, 4)


def test_a_delay_and_two_holidays_do_not_make_a_weekly_job_fortnightly():
    weeks = SCHEDULES["weekly"]
    starts = [weeks[0], weeks[1], weeks[2] + 10 * HOUR, weeks[3], weeks[5], weeks[7]]

    assert weeks[8] < late_at(starts) <= weeks[8] + DAY


def test_a_run_by_hand_in_a_week_off_does_not_make_a_fortnightly_job_weekly():
    starts = sorted([*SCHEDULES["fortnightly"][:5], SCHEDULES["weekly"][7] + 8 * HOUR])

    assert late_at(starts) > SCHEDULES["fortnightly"][5]


@pytest.mark.parametrize("catch_ups", [[9], [9, 14]])
def test_to_catch_up_by_hand_does_not_undo_the_rhythm_of_a_young_job(catch_ups):
    starts = [*NIGHTS[:3], *(NIGHTS[3] + hours * HOUR for hours in catch_ups)]

    assert late_at(starts) == NIGHTS[4] + 2 * HOUR


def test_a_weekly_job_that_has_changed_its_hour_keeps_its_rhythm_among_runs_by_hand():
    hours = {0: 8.3, 7: 8.3, 18: 5, 18.4: 5, 21: 7.3, 23: 13, 28: 7.3, 35: 10.3, 42: 11.3, 43: 14, 56: 10.3, 63: 10.3}
    starts = [MONDAY + days * DAY + hour * HOUR for days, hour in hours.items()]

    assert late_at([*starts, MONDAY + 64 * DAY]).date() == (MONDAY + 70 * DAY).date()


def test_an_office_job_keeps_a_rhythm_on_each_day_after_it_has_changed_its_hours():
    old, new = (
        [hour for hour in HOURS[first * 24 : last * 24] if hour.hour in hours and hour.weekday() < 5]
        for first, last, hours in [(0, 21, (9, 13, 17)), (21, 33, (7, 11, 15))]
    )

    for count in range(9, len(new)):
        assert 2 * HOUR <= late_at([*old, *new[:count]]) - new[count] <= 3 * HOUR


def test_a_job_that_waits_is_daily_although_its_gaps_were_shorter_by_chance():
    starts = [night + hours * HOUR for night, hours in zip(NIGHTS, (6, 3.5, 2, 0.2), strict=False)]

    assert late_at(starts) > NIGHTS[4] + 4 * HOUR


def test_runs_by_hand_do_not_hide_a_job_that_waits_for_a_sensor():
    starts = [night + hours * HOUR for night, hours in zip(NIGHTS, (3.6, 0.4, 2, 3.9, 1.1), strict=False)]
    by_hand = [NIGHTS[1] + 14 * HOUR, NIGHTS[3] + 11 * HOUR]

    assert learn_rhythm(sorted([*starts, *by_hand]), may_guess=True).gap == DAY


def test_a_weekly_job_is_due_only_on_its_weekday_whatever_was_run_by_hand():
    weeks = [start + hours * HOUR for start, hours in zip(SCHEDULES["weekly"], (0, 0, 0, 3, 5, 0), strict=False)]
    by_hand = [weeks[0] + 33 * HOUR, weeks[1] + 3 * HOUR, weeks[5] + 17 * HOUR]

    assert late_at(sorted([*weeks, *by_hand])).date() in (NIGHTS[42].date(), NIGHTS[43].date())


@pytest.mark.parametrize("name", ["weekly", "monthly"])
def test_a_long_backfill_with_its_own_command_leaves_a_rare_job_its_rhythm(name):
    starts = SCHEDULES[name][:7]
    backfill = [starts[-1] + 2 * DAY + number * HOUR / 2 for number in range(30)]

    assert late_at([*starts, *backfill]) == late_at(starts)


def test_four_runs_a_day_that_are_five_hours_apart_keep_their_times_of_day():
    starts = [hour for hour in HOURS[: 24 * 42] if hour.hour in (6, 11, 16, 21) and hour.weekday() < 5]

    assert false_alarms(starts, first=16) == []
    assert late_at(starts) == MONDAY + 42 * DAY + 8 * HOUR


def test_an_office_job_that_has_become_nightly_is_learnt_so_although_it_missed_a_night():
    office = [start for start in SCHEDULES["office hours"] if start < NIGHTS[12]]
    nights = [night for night in NIGHTS[12:27] if night != NIGHTS[24]]

    assert late_at([*office, *nights]) == NIGHTS[27] + 2 * HOUR
