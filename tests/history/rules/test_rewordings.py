"""When a new command is an old job in other words. 2026-03-02 is a Monday."""

import pytest

from dbt_ledger.history.jobs.declared import Pause, ScheduleEnd
from dbt_ledger.history.jobs.past_runs import PlaceRuns
from dbt_ledger.history.thresholds import DAY
from support.owing import due, place, spells
from support.rules import day, nightly


def test_a_reworded_command_knows_the_weekends_of_the_old_one():
    runs = place(nightly(2, 16), nightly(17, 20, request="reworded"))

    assert (due(runs), spells(runs)) == ({"reworded": day(21)}, [])


def test_a_command_that_is_reworded_after_a_week_off_knows_the_weekends_of_the_old_one():
    assert due(place(nightly(2, 23), nightly(31, 34, request="reworded"))) == {"reworded": day(35)}


def test_a_job_that_gave_up_its_weekends_is_not_due_on_saturday_under_new_words():
    weekdays = [*nightly(23, 27), *nightly(30, 34, request="reworded")]
    runs = place(nightly(2, 21), weekdays, ends=[ScheduleEnd("dbt build", day(22, 23), DAY, True)])

    assert due(runs) == {"reworded": day(37)}


def test_a_reworded_command_that_is_first_run_by_hand_knows_the_weekends_of_the_old_one():
    reworded = [*nightly(17, 17, 14, "reworded"), *nightly(18, 20, request="reworded")]

    assert due(place(nightly(2, 16), reworded)) == {"reworded": day(21)}


def test_a_reworded_command_takes_over_although_it_dies_on_some_nights():
    runs = place(nightly(2, 16), nightly(17, 21, request="reworded"))
    own = [run for run in runs.runs if run.started_at not in (day(18), day(20))]

    assert "dbt build" not in due(runs, own)


def test_a_reworded_weekly_job_that_then_misses_a_run_does_not_make_its_old_words_late():
    old = [run for night in (1, 8, 15, 22) for run in nightly(night, night, request="old")]
    new = [run for night in (29, 43, 57) for run in nightly(night, night, request="new")]

    assert due(place(old, new)) == {"new": day(64)}


@pytest.mark.parametrize(("paused", "last_night"), [("new", 16), ("new", 17), ("old", 20)])
def test_a_pause_holds_across_a_rewording(paused, last_night):
    runs = [*nightly(2, 15, request="old"), *nightly(16, last_night, request="new")]
    pause = Pause(day(last_night + 1, 0), day(26, 0), paused)

    assert set(due(PlaceRuns(runs, day(2), [pause])).values()) == {day(26)}


@pytest.mark.parametrize("last_night", [19, 22, 40])
@pytest.mark.parametrize("hour", [2, 11])
def test_a_reworded_job_that_stops_is_still_owed_after_its_old_words_are_run_by_hand(last_night, hour):
    by_hand = nightly(last_night + 2, last_night + 2, hour)
    runs = place(nightly(2, 16), nightly(17, last_night, request="reworded"), by_hand)

    assert due(runs) == {"reworded": day(last_night + 3)}


def test_a_job_that_goes_back_to_its_old_words_keeps_its_rhythm():
    runs = place(nightly(2, 16), nightly(17, 20, request="reworded"), nightly(21, 27))

    assert (due(runs), spells(runs)) == ({"dbt build": day(28)}, [])


def test_a_reworded_hourly_job_knows_the_weekends_of_the_old_one():
    old, new = (
        [run for hour in range(24) for run in nightly(first, last, hour, request)]
        for first, last, request in [(2, 17, "old"), (18, 20, "new")]
    )

    assert due(place(old, new)) == {"new": day(21, 0)}


def test_new_words_that_are_tried_by_hand_several_times_still_inherit_the_weekends():
    trials = [run for hour in (10, 11.3, 15) for run in nightly(17, 17, hour, "reworded")]

    assert due(place(nightly(2, 17), trials, nightly(18, 20, request="reworded"))) == {"reworded": day(21)}
