"""Which runs that follow edits are merges, and which are scheduled. 2026-03-02 is a Monday."""

from random import Random

import pytest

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
