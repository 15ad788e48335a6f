"""Which runs that follow edits are merges, and which are scheduled. 2026-03-02 is a Monday."""

from datetime import timedelta
from random import Random

import pytest

from dbt_ledger.history.jobs.declared import ScheduleEnd
from support.owing import due, place, spells
from support.rules import day, nightly


def following_edits(runs, weekdays=range(7)):
    return [run._replace(follows_an_edit=run.started_at.weekday() in weekdays) for run in runs]


@pytest.mark.parametrize("hours", [(2,), range(0, 24, 2)])
def test_one_merge_a_day_does_not_hide_that_the_job_whose_command_it_runs_has_stopped(hours):
    scheduled = [run for hour in hours for run in nightly(2, 15, hour)]
    random = Random(1)
    merges = [run for number in range(16, 50) for run in nightly(number, number, random.uniform(8, 17))]

    [due_at] = due(place(scheduled, following_edits(merges))).values()

    assert due_at <= day(50)
    assert due_at.minute == 0


@pytest.mark.parametrize("days_since", [3, 9, 16])
def test_a_nightly_that_follows_each_working_days_edits_is_learnt_at_its_new_hour(days_since):
    runs = [*nightly(2, 43, 6), *nightly(44, 43 + days_since, 1)]

    assert due(place(following_edits(runs, range(1, 6)))) == {"dbt build": day(44 + days_since, 1)}


def test_a_quiet_job_that_moves_behind_a_sensor_and_then_follows_edits_is_not_taken_for_merges():
    random = Random(1)
    since = [run for number in range(23, 51) for run in nightly(number, number, random.uniform(8, 11))]

    assert len(spells(place(nightly(2, 22), following_edits(since)))) <= 4


def test_merges_that_come_evenly_by_chance_teach_no_rhythm():
    hours = {2: (9.2, 9.4, 15), 3: (10.7, 11, 16.9), 4: (9, 10.4, 11.8, 13.2)}
    merges = [run for number in hours for hour in hours[number] for run in nightly(number, number, hour)]

    assert due(place(following_edits(merges))) == {}


@pytest.mark.parametrize("hours", [(6, 18), (2, 10, 14)])
def test_a_job_at_fixed_times_has_a_rhythm_although_each_run_follows_an_edit(hours):
    runs = [run for hour in hours for run in nightly(2, 12, hour)]

    assert due(place(following_edits(runs))) == {"dbt build": day(13, hours[0])}


def test_merges_do_not_bring_back_a_schedule_that_was_ended():
    random = Random(3)
    working_days = [number for number in range(2, 25) if day(number).weekday() < 5]
    times = [
        (number, random.randint(9, 17) + random.randint(1, 59) / 60)
        for number in working_days
        for _ in range(random.randint(1, 3))
    ]
    ended = ScheduleEnd("dbt build", day(17, 7), timedelta(days=1), True)

    for today in range(18, 25):
        merges = [run for number, hour in times if number < today for run in nightly(number, number, hour)]
        assert due(place(nightly(2, 16), following_edits(merges), ends=[ended])) == {}


@pytest.mark.parametrize(("gap", "delay"), [(0.5, 0.1), (1, 0.4), (4, 0.4)])
def test_a_frequent_job_that_queues_has_a_rhythm_although_each_run_follows_an_edit(gap, delay):
    random = Random(1)
    hours = [number * gap + random.uniform(0, delay) for number in range(int(72 / gap))]

    assert list(due(place(following_edits(run for hour in hours for run in nightly(2, 2, hour))))) == ["dbt build"]
