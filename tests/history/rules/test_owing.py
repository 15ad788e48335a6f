"""Which job owes some nodes a run, and when they were late. 2026-03-02 is a Monday."""

import pytest

from dbt_ledger.history.jobs.declared import Pause
from dbt_ledger.history.jobs.past_runs import PlaceRuns
from dbt_ledger.history.jobs.schedules import Group, ended_lateness
from support.owing import DIED, NODE, due, frequent, place, spells
from support.rules import day, nightly


def test_a_job_that_stops_stays_late_for_as_long_as_a_slower_one_goes_on():
    runs = place(frequent(2, 15), nightly(2, 120))

    assert due(runs) == {"frequent": day(16, 1), "dbt build": day(121)}
    assert spells(runs) == []


def test_a_job_is_replaced_by_one_that_runs_as_often():
    runs = place(nightly(2, 16), nightly(17, 19, 9, "later"))

    assert due(runs) == {"later": day(20, 9)}
    assert [ending for *_, ending in spells(runs)] == ["ran", "ran", "replaced"]


def test_a_command_that_changes_every_night_still_has_a_rhythm():
    runs = place(*(nightly(night, night, request=f"night {night}") for night in range(2, 18)))

    assert list(due(runs).values()) == [day(18)]


def test_a_run_by_hand_does_the_work_of_one_slot():
    runs = place(nightly(2, 16), nightly(17, 17, 10, "by hand"))

    assert due(runs) == {"dbt build": day(18)}
    assert spells(runs) == [("dbt build", day(17), 17, "ran")]


@pytest.mark.parametrize(
    ("selecting", "owed"), [(["dbt build"], {"dbt build": day(16)}), ([], {"frequent": day(16, 1)})]
)
def test_a_node_that_its_job_lets_go_is_owed_by_the_job_that_selects_it_or_is_late(selecting, owed):
    own = sorted(frequent(2, 15))
    without = [run._replace(dropped_node_ids=[NODE]) for run in frequent(16, 16)]

    assert due(place(own, without, nightly(2, 15)), own, selecting) == owed


def test_a_spell_names_the_failures_of_its_job_that_may_explain_it():
    died = nightly(17, 17, **DIED)
    own = nightly(2, 16) + nightly(18, 18)

    [spell] = ended_lateness(place(own, died), [Group([NODE], own)], 0)

    assert spell.failed_sequences == (died[0].sequence,)


def test_one_run_by_hand_does_not_revive_a_command_that_another_replaced():
    runs = place(frequent(2, 15), frequent(16, 30, "reworded"), nightly(27, 27, 12, "frequent"))

    assert due(runs) == {"reworded": day(31, 1)}


def test_a_node_that_joined_a_job_two_weeks_ago_rests_when_the_job_does():
    weekdays = [run for run in nightly(2, 34) if run.started_at.weekday() < 5]
    runs = place(weekdays, nightly(28, 28, 3))

    assert due(runs, [run for run in runs.runs if run.started_at >= day(23)]) == {"dbt build": day(37)}


@pytest.mark.parametrize(("follows_an_edit", "owed"), [(False, [5]), (True, [])])
def test_three_runs_about_a_day_apart_are_a_rhythm_unless_each_followed_an_edit(follows_an_edit, owed):
    hours = {2: 9, 3: 9.5, 4: 6}
    runs = place(*(nightly(night, night, hour, follows_an_edit=follows_an_edit) for night, hour in hours.items()))

    assert [due_at.day for due_at in due(runs).values()] == owed


@pytest.mark.parametrize(("last_night", "owed"), [(3, {}), (4, {"dbt run": day(4, 2.25)})])
def test_a_step_that_has_run_twice_is_due_once_its_job_has_gone_on_without_it(last_night, owed):
    builds = nightly(2, last_night, request="dbt run")
    steps = zip(nightly(2, 3, 2.25, "dbt test"), builds, strict=False)
    tests = [step._replace(job=build.job, job_run_id=build.job_run_id) for step, build in steps]

    assert due(place(builds, tests), own=tests) == owed


def test_three_runs_by_hand_on_three_days_are_no_rhythm_beside_an_older_job():
    by_hand = [run for night, hour in [(10, 10), (11, 14), (12, 11)] for run in nightly(night, night, hour, "by hand")]

    assert due(place(nightly(2, 20), by_hand), own=by_hand) == {}


def test_two_runs_by_hand_that_follow_a_frequent_job_are_no_step_of_it():
    runs = frequent(2, 8)
    followed = [run for run in runs if run.started_at in (day(3, 9), day(4, 13))]
    by_hand = [run._replace(request="by hand", sequence=run.sequence + 1) for run in followed]

    assert due(place(runs, by_hand), own=by_hand) == {}


def test_checks_are_paused_by_the_name_of_their_own_command():
    checks = nightly(2, 16, request="dbt source freshness", check_request="dbt source freshness --select raw")
    runs = PlaceRuns(checks, day(2), pauses=[Pause(day(17, 0), day(19, 0), "dbt source freshness --select raw")])

    assert list(due(runs).values()) == [day(19)]


def test_a_weekly_job_has_a_rhythm_although_its_third_run_was_hours_late():
    assert due(place(nightly(2, 2), nightly(9, 9), nightly(16, 16, 12))) == {"dbt build": day(23)}


def test_the_runs_that_died_show_a_weekly_rhythm_that_the_others_do_not():
    built = [*nightly(2, 2), *nightly(16, 16, 4), *nightly(25, 25, 15)]
    died = [run for night in (9, 23) for run in nightly(night, night, 3, **DIED)]

    assert [due_at.day for due_at in due(place(built, died), own=built).values()] == [30]


def test_a_node_that_is_new_to_a_weekly_job_is_owed_from_its_first_run():
    weekly = [run for night in (1, 8, 15, 22) for run in nightly(night, night)]

    assert due(place(weekly), weekly[-1:]) == {"dbt build": day(29)}
    assert due(place(weekly), weekly[-2:-1]) == {}


def test_four_nights_after_a_sensor_show_a_rhythm_also_in_an_older_ledger():
    own = [run for night, hour in ((16, 3), (17, 4), (18, 0), (19, 1)) for run in nightly(night, night, hour)]

    assert list(due(place(nightly(1, 1, request="monthly"), own), own)) == ["dbt build"]


def test_a_slower_command_in_one_slot_of_a_job_that_stopped_leaves_that_job_late():
    assert due(place(frequent(2, 15), nightly(16, 25, 5))) == {"frequent": day(16, 1), "dbt build": day(26, 5)}


def test_a_run_by_hand_on_the_day_before_does_not_put_a_weekly_job_off_for_a_week():
    weekly = [run for night in (1, 8, 15, 22) for run in nightly(night, night)]

    assert due(place(weekly, nightly(28, 28, 3, "by hand"))) == {"dbt build": day(29)}


def test_a_step_does_not_rest_on_the_weekday_on_which_its_job_kept_failing_before_it():
    wednesdays = (11, 18, 25)
    first_steps = [run._replace(has_failed=run.started_at.day in wednesdays) for run in nightly(2, 31)]
    steps = [run._replace(job="dbt build") for run in nightly(2, 31, 3, "step") if run.started_at.day not in wednesdays]

    assert due(place(first_steps, steps), own=steps) == {"dbt build": day(32, 3)}


@pytest.mark.parametrize(("last_night", "is_late"), [(11, False), (12, True)])
def test_the_next_night_does_the_work_of_a_frequent_run_that_died_but_no_later_one_does(last_night, is_late):
    office = sorted(run for hour in (9, 13, 17) for run in nightly(2, 10, hour, "office"))
    built = sorted([*office[:-1], *nightly(2, last_night)])

    assert (due(place(built, [office[-1]._replace(**DIED)]), built)["office"] < day(last_night)) == is_late


def test_a_try_that_dies_days_after_a_job_stopped_does_not_let_the_nightly_stand_in_for_it():
    office = [run for hour in (9, 13, 17) for run in nightly(2, 11, hour, "office")]
    built = sorted([*office, *nightly(2, 16)])

    assert due(place(built, nightly(15, 15, 17.5, "office", **DIED)), built)["office"] < day(13)
