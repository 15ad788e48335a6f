"""When a run is late, given the times of those before it. 2026-03-02 is a Monday."""

from datetime import date, datetime, timedelta
from random import Random

import pytest

from dbt_ledger.history.jobs.declared import Pause
from dbt_ledger.history.jobs.rhythm import LEARNT_DAYS, LEARNT_SPAN, learn_rhythm

MONDAY = datetime(2026, 3, 2)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
HOURS = [MONDAY + number * HOUR for number in range(24 * 7 * 40)]
NIGHTS = [hour for hour in HOURS if hour.hour == 2]
SCHEDULES = {
    "every quarter of an hour": [MONDAY + number * HOUR / 4 for number in range(96 * 4)],
    "hourly": HOURS[: 24 * 16],
    "every five hours": HOURS[: 24 * 28 : 5],
    "nightly": NIGHTS[:42],
    "every third day": NIGHTS[:90:3],
    "weekdays": [hour for hour in HOURS[: 24 * 42] if hour.hour == 23 and hour.weekday() < 5],
    "Tuesday to Saturday": [night for night in NIGHTS[:42] if 1 <= night.weekday() <= 5],
    "office hours": [hour for hour in HOURS[: 24 * 28] if 8 <= hour.hour <= 18 and hour.weekday() < 5],
    "twice a day": [hour for hour in HOURS[: 24 * 42] if hour.hour in (6, 14)],
    "Monday and Thursday": [night for night in NIGHTS[:84] if night.weekday() in (0, 3)],
    "Monday, Wednesday and Friday": [night for night in NIGHTS[:84] if night.weekday() in (0, 2, 4)],
    "weekly": NIGHTS[::7],
    "fortnightly": NIGHTS[::14],
    "monthly": [night for night in NIGHTS if night.day == 1],
    "the last of the month": [night for night in NIGHTS if (night + DAY).day == 1],
    "the first working day": [
        night
        for night in NIGHTS
        if night.weekday() < 5 and (night.day == 1 or (night.weekday(), night.day <= 3) == (0, True))
    ],
    "the 1st and the 15th": [night for night in NIGHTS if night.day in (1, 15)],
}


def late_at(starts, pauses=()):
    first_day = sorted({start.date() for start in starts})[-LEARNT_DAYS:][0]
    recent = [start for start in starts if starts[-1] - start <= LEARNT_SPAN or start.date() >= first_day]
    rhythm = learn_rhythm(recent, pauses=pauses)
    return rhythm and rhythm.next_after(starts[-1]).late_at


def false_alarms(starts, first=1):
    return [starts[n] for n in range(first, len(starts)) if (late_at(starts[:n]) or datetime.max) < starts[n]]


def drifting(starts, minutes, seed):
    random = Random(seed)
    return [start + timedelta(minutes=random.uniform(0, minutes)) for start in starts]


@pytest.mark.parametrize("name", SCHEDULES)
def test_a_job_that_keeps_its_schedule_is_never_late_though_its_starts_drift(name):
    assert false_alarms(drifting(SCHEDULES[name], 4, name)) == []


@pytest.mark.parametrize("name", SCHEDULES)
def test_a_job_that_stops_is_late_soon_after_the_run_that_it_missed(name):
    *starts, missed = drifting(SCHEDULES[name][:-2], 4, name)

    assert missed < late_at(starts) <= missed + max(2.3 * HOUR, min((missed - starts[-1]) / 4, 3.1 * DAY))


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


@pytest.mark.parametrize("shift", [-1, 1])
@pytest.mark.parametrize("name", ["nightly", "office hours", "twice a day", "weekdays"])
def test_a_change_of_the_clocks_makes_nothing_late(name, shift):
    starts = [start + shift * HOUR * (start > datetime(2026, 3, 15)) for start in SCHEDULES[name]]

    assert false_alarms(starts) == []


def test_a_job_of_two_times_a_day_keeps_its_rhythm_in_a_queue():
    starts = drifting(SCHEDULES["twice a day"], 70, 0)

    assert false_alarms(starts) == []
    assert late_at(starts) - starts[-1] < 20 * HOUR


@pytest.mark.parametrize("days", [3, 6, 10, 20])
def test_a_job_that_has_moved_to_another_hour_is_due_at_that_hour(days):
    starts = NIGHTS[:29] + [night + 7 * HOUR for night in NIGHTS[29 : 29 + days] if night.weekday() < 4]

    assert late_at(starts).time().hour == 11


def test_a_run_by_hand_in_the_only_weekend_seen_does_not_make_the_next_one_late():
    assert late_at(sorted([*SCHEDULES["weekdays"][:10], datetime(2026, 3, 8, 13)])) == datetime(2026, 3, 17, 1)


@pytest.mark.parametrize("missed", [(5, 17), (19, 26), (12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26)])
def test_holidays_and_a_freeze_teach_no_rest(missed):
    starts = [start for start in NIGHTS[:31] if start.day not in missed]

    assert late_at(starts) == datetime(2026, 4, 2, 4)


def test_a_slower_schedule_is_usual_once_its_gap_has_come_three_times():
    nights = [HOURS[24 * 14 - 1] + number * DAY for number in (1, 2, 3)]

    assert late_at(HOURS[: 24 * 14] + nights[:2]) < nights[2]
    assert late_at(HOURS[: 24 * 14] + nights) == nights[2] + DAY + 2 * HOUR


def test_a_job_that_gives_up_its_weekends_is_late_on_three_of_them():
    starts = NIGHTS[:28] + [night for night in NIGHTS[28:70] if night.weekday() < 5]

    assert [alarm.day for alarm in false_alarms(starts)] == [6, 13, 20]


def test_a_late_start_a_missed_week_and_a_change_of_the_clocks_leave_a_job_weekly():
    starts = [datetime(2026, 2, 11, 10), datetime(2026, 2, 18, 11), datetime(2026, 2, 25, 10), datetime(2026, 3, 11, 9)]

    assert late_at(starts).date() == date(2026, 3, 18)


def test_a_monday_run_that_began_late_does_not_lengthen_the_weekend():
    starts = [start + timedelta(hours=4 * (start.day == 9)) for start in SCHEDULES["weekdays"][:10]]

    assert late_at(starts) == datetime(2026, 3, 17, 1)


def test_three_runs_at_one_time_of_day_are_a_rhythm_though_a_day_was_missed():
    assert late_at([datetime(2026, 3, day, 5) for day in (2, 3, 5)]) == datetime(2026, 3, 6, 7)


def test_one_missed_monday_does_not_lengthen_the_weekend():
    assert late_at([start for start in SCHEDULES["weekdays"][:10] if start.day != 9]) == datetime(2026, 3, 17, 1)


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


def test_runs_by_hand_and_a_change_of_the_clocks_do_not_hide_a_weekly_job():
    mondays = [datetime(2026, 2, 23, 13), datetime(2026, 3, 2, 13), datetime(2026, 3, 9, 12)]
    by_hand = datetime(2026, 3, 20, 4)

    assert late_at([*mondays, by_hand]).date() == date(2026, 3, 24)
    assert late_at([*mondays, by_hand, datetime(2026, 3, 30, 12), datetime(2026, 4, 6, 12)]).date() == date(2026, 4, 14)


def test_a_job_that_waits_past_midnight_is_paused_with_the_evening_on_which_it_starts():
    random = Random(1)
    starts = [night - 3 * HOUR + random.random() * 4 * HOUR for night in NIGHTS[:21]]

    assert late_at(starts, [Pause(datetime(2026, 3, 22, 12), datetime(2026, 3, 25))]).day == 26


def test_frequent_runs_by_hand_do_not_lengthen_the_grace_of_a_punctual_job():
    by_hand = [night - hours * HOUR for night, hours in zip(NIGHTS[1:21:2], [3, 9, 6, 11, 4] * 2, strict=True)]

    assert late_at(sorted([*NIGHTS[:21], *by_hand])) == datetime(2026, 3, 23, 4)


def test_a_weekly_job_that_has_missed_half_its_weeks_is_still_weekly():
    starts = [NIGHTS[7 * week] for week in (0, 2, 3, 5, 8)]

    assert late_at(starts) == NIGHTS[7 * 9] + 12 * HOUR


def test_a_job_of_office_hours_that_queues_is_not_late_when_the_clocks_go_forward():
    slots = [hour for hour in HOURS[: 24 * 12] if hour.hour in (14, 18, 22) and hour.weekday() < 5]
    starts = [slot + timedelta(seconds=40 * (slot.hour - 14) / 4) for slot in slots]
    monday = MONDAY + 14 * DAY

    assert late_at([*starts, monday + 13 * HOUR]) > monday + 17 * HOUR


@pytest.mark.parametrize(("hours_off", "late_day"), [(4, 21), (0, 20)])
def test_one_weekend_run_at_an_odd_hour_does_not_outweigh_a_rest(hours_off, late_day):
    weekdays = [night for night in NIGHTS[7:19] if night.weekday() < 5]
    first_sunday = NIGHTS[6] + hours_off * HOUR

    assert late_at([first_sunday, *weekdays]).date() == NIGHTS[late_day].date()


def test_a_punctual_weekend_run_outweighs_one_rest_also_after_a_pause():
    weekdays = [night for night in NIGHTS[7:19] if night.weekday() < 5]
    pause = Pause(NIGHTS[19] - HOUR, NIGHTS[26] - HOUR)

    assert late_at([NIGHTS[6], *weekdays], [pause]).date() == NIGHTS[27].date()


def test_a_job_that_has_left_all_its_usual_hours_is_due_within_a_day():
    starts = [
        *SCHEDULES["office hours"][:154],
        *(datetime(2026, 3, *at) for at in [(20, 2), (21, 2), (22, 3), (23, 2)]),
    ]

    assert late_at(starts) == datetime(2026, 3, 24, 4)


def test_the_runs_of_an_earlier_schedule_lengthen_no_grace():
    old = [*NIGHTS[:26], NIGHTS[26] + 3 * HOUR, *NIGHTS[27:29]]
    starts = [*old, *(night - 4 * HOUR for night in NIGHTS[29:42])]

    assert late_at(starts) == starts[-1] + DAY + 2 * HOUR


def test_a_delay_and_two_holidays_do_not_make_a_weekly_job_fortnightly():
    weeks = SCHEDULES["weekly"]
    starts = [weeks[0], weeks[1], weeks[2] + 10 * HOUR, weeks[3], weeks[5], weeks[7]]

    assert weeks[8] < late_at(starts) <= weeks[8] + DAY


def test_a_run_by_hand_in_a_week_off_does_not_make_a_fortnightly_job_weekly():
    starts = sorted([*SCHEDULES["fortnightly"][:5], SCHEDULES["weekly"][7] + 8 * HOUR])

    assert late_at(starts) > SCHEDULES["fortnightly"][5]


def test_the_weekend_of_a_new_job_lasts_only_two_days():
    tuesday_to_friday = [night + 7 * HOUR for night in NIGHTS[1:5]]

    assert late_at(tuesday_to_friday) == datetime(2026, 3, 9, 11)


def test_an_office_job_that_now_runs_all_day_is_due_at_night_and_at_weekends():
    office = [hour for hour in HOURS[: 24 * 15] if 8 <= hour.hour <= 17]

    assert late_at([*office, *HOURS[24 * 15 : 24 * 19]]) == datetime(2026, 3, 21, 2)


def test_a_job_that_shifts_its_four_runs_a_day_is_still_due_four_times():
    starts = [*HOURS[: 24 * 10 : 6], *HOURS[24 * 10 + 3 :: 6][:10]]

    assert late_at(starts) == starts[-1] + 8 * HOUR


def test_runs_by_hand_on_the_morning_after_a_miss_lengthen_no_grace():
    starts = [night + 9 * HOUR * (night.day in (12, 17, 23)) for night in NIGHTS[:26]]

    assert late_at(starts) == NIGHTS[26] + 2 * HOUR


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


# Europe's clocks change on nights 27 and 237, and nobody's on night 20.
@pytest.mark.parametrize(("last", "shift", "nights_later"), [(27, -1, 4), (237, 1, 4), (20, -1, 3), (20, 1, 1)])
def test_a_pause_holds_at_a_jobs_new_hour_only_if_the_clocks_have_just_changed(last, shift, nights_later):
    starts = [*NIGHTS[:last], NIGHTS[last] + shift * HOUR]
    pause = Pause(NIGHTS[last + 1] + shift * HOUR, NIGHTS[last + 3] + shift * HOUR + HOUR / 2)

    assert late_at(starts, [pause]).date() == NIGHTS[last + nights_later].date()


@pytest.mark.parametrize(("name", "hour"), [("office hours", 11), ("weekdays", 21.5)])
def test_a_run_by_hand_on_each_day_of_a_weekend_does_not_make_the_next_one_late(name, hour):
    by_hand = [datetime(2026, 3, day) + hour * HOUR for day in (21, 22)]
    weekdays = [start for start in SCHEDULES[name] if start < datetime(2026, 3, 28)]

    assert late_at(sorted([*weekdays, *by_hand])) > datetime(2026, 3, 30)


@pytest.mark.parametrize("catch_ups", [[9], [9, 14]])
def test_to_catch_up_by_hand_does_not_undo_the_rhythm_of_a_young_job(catch_ups):
    starts = [*NIGHTS[:3], *(NIGHTS[3] + hours * HOUR for hours in catch_ups)]

    assert late_at(starts) == NIGHTS[4] + 2 * HOUR


@pytest.mark.parametrize(("hours_off", "late_day"), [({7: 5, 8: -0.8}, 16), ({7: 1, 8: 1}, 14)])
def test_one_weekend_teaches_only_if_its_runs_were_near_their_times(hours_off, late_day):
    weekend = [datetime(2026, 3, day, 2) + hours * HOUR for day, hours in hours_off.items()]

    assert late_at(sorted([*NIGHTS[:5], *weekend, *NIGHTS[7:12]])).day == late_day


def test_a_job_that_has_lately_waited_long_is_paused_by_its_earliest_starts():
    hours = [0, 1, 0.2, 0.6, 0, 1.2, 0.1, 0.9, 0.3, 1.5, 1.6, 1.5, 0.9, 1.6]
    starts = [night + hour * HOUR for night, hour in zip(NIGHTS, hours, strict=False)]
    pause = Pause(NIGHTS[13] + 3 * HOUR, NIGHTS[15] + HOUR / 12)

    assert late_at(starts, [pause]).date() == NIGHTS[16].date()


def test_a_weekly_job_that_has_changed_its_hour_keeps_its_rhythm_among_runs_by_hand():
    hours = {0: 8.3, 7: 8.3, 18: 5, 18.4: 5, 21: 7.3, 23: 13, 28: 7.3, 35: 10.3, 42: 11.3, 43: 14, 56: 10.3, 63: 10.3}
    starts = [MONDAY + days * DAY + hour * HOUR for days, hour in hours.items()]

    assert late_at([*starts, MONDAY + 64 * DAY]).date() == (MONDAY + 70 * DAY).date()


def test_one_run_by_hand_is_no_wait_of_a_job_that_lately_started_late():
    hours = [0, 0.2, 1.4, 0, 0.1, 10, 0.3, 0, 1.2, 0.4, 0, 1.3, 1.5, 1.4]
    starts = [night + hour * HOUR for night, hour in zip(NIGHTS, hours, strict=False)]

    assert late_at(starts) < NIGHTS[14] + 7 * HOUR


def test_a_job_that_resumed_early_in_a_long_pause_keeps_its_rhythm():
    pause = Pause(NIGHTS[14] - HOUR, NIGHTS[57] - HOUR)

    assert late_at([*NIGHTS[:14], *NIGHTS[20:57]], [pause]) == NIGHTS[57] + 2 * HOUR


@pytest.mark.parametrize("days_later", [0, 1, 9])
def test_a_job_that_is_an_hour_behind_is_not_late_after_the_clocks_go_back(days_later):
    changed_at = datetime(2026, 10, 25, 1)
    slots = [hour for hour in HOURS if hour.hour in (7, 11, 15) and -30 * DAY < hour - changed_at < 10 * DAY]
    starts = [slot + HOUR * (slot > changed_at) for slot in slots]
    due_at = datetime(2026, 10, 25, 8) + days_later * DAY

    assert late_at([start for start in starts if start < due_at]) == due_at + 2 * HOUR


def test_an_office_job_keeps_a_rhythm_on_each_day_after_it_has_changed_its_hours():
    old, new = (
        [hour for hour in HOURS[first * 24 : last * 24] if hour.hour in hours and hour.weekday() < 5]
        for first, last, hours in [(0, 21, (9, 13, 17)), (21, 33, (7, 11, 15))]
    )

    for count in range(9, len(new)):
        assert 2 * HOUR <= late_at([*old, *new[:count]]) - new[count] <= 3 * HOUR


def test_a_few_runs_after_a_sensor_leave_room_for_a_wait_that_they_have_not_shown():
    starts = [night + minutes * HOUR / 60 for night, minutes in zip(NIGHTS, (20, 59, 88, 147), strict=False)]

    assert NIGHTS[4] + 5 * HOUR < late_at(starts) < NIGHTS[4] + 8 * HOUR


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


def test_the_only_monday_is_no_rest_if_its_run_was_ten_hours_behind():
    starts = [night + 10 * HOUR * (night == NIGHTS[7]) for night in NIGHTS[1:12] if night.weekday() < 5]

    assert late_at(starts) == NIGHTS[14] + 2 * HOUR


def test_the_weekends_of_office_hours_say_nothing_of_the_nights_that_follow_them():
    office = [start for start in SCHEDULES["office hours"] if start < NIGHTS[19]]

    assert NIGHTS[26] < late_at([*office, *NIGHTS[20:26]]) <= NIGHTS[27] + 2 * HOUR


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
