"""Schedules for the rules of rhythm, and when those rules find a job late. 2026-03-02 is a Monday."""

from datetime import datetime, timedelta
from random import Random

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
