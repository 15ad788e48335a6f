"""Which job owes some nodes a run, and when they were late. 2026-03-02 is a Monday."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from dbt_ledger.history.jobs.declared import Pause, ScheduleEnd
from dbt_ledger.history.jobs.past_runs import PlaceRuns
from dbt_ledger.history.jobs.schedules import Group, ended_lateness
from support.owing import NODE, due, place, spells
from support.rules import day, nightly

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def frequent(first, last, request="frequent"):
    return [run for hour in range(1, 24, 4) for run in nightly(first, last, hour, request)]


def test_a_job_that_stops_stays_late_for_as_long_as_a_slower_one_goes_on():
    runs = place(frequent(2, 15), nightly(2, 120))

    assert due(runs) == {"frequent": day(16, 1), "dbt build": day(121)}
    assert spells(runs) == []


def test_a_job_is_replaced_by_one_that_runs_as_often():
    runs = place(nightly(2, 16), nightly(17, 19, 9, "later"))

    assert due(runs) == {"later": day(20, 9)}
    assert [ending for *_, ending in spells(runs)] == ["ran", "ran", "replaced"]


def test_a_reworded_command_knows_the_weekends_of_the_old_one():
    runs = place(nightly(2, 16), nightly(17, 20, request="reworded"))

    assert (due(runs), spells(runs)) == ({"reworded": day(21)}, [])


def test_a_command_that_changes_every_night_still_has_a_rhythm():
    runs = place(*(nightly(night, night, request=f"night {night}") for night in range(2, 18)))

    assert list(due(runs).values()) == [day(18)]


def test_a_run_by_hand_does_the_work_of_one_slot():
    runs = place(nightly(2, 16), nightly(17, 17, 10, "by hand"))

    assert due(runs) == {"dbt build": day(18)}
    assert spells(runs) == [("dbt build", day(17), 17, "ran")]


@pytest.mark.parametrize(("first", "last", "is_late"), [(10, 14, False), (10, 18, True), (2, 5, True)])
def test_work_that_recurred_for_under_a_week_was_a_backfill_unless_it_is_as_old_as_the_ledger(first, last, is_late):
    assert ("frequent" in due(place(frequent(first, last), nightly(2, 25)))) == is_late


@pytest.mark.parametrize(
    ("selecting", "owed"), [(["dbt build"], {"dbt build": day(16)}), ([], {"frequent": day(16, 1)})]
)
def test_a_node_that_its_job_lets_go_is_owed_by_the_job_that_selects_it_or_is_late(selecting, owed):
    own = sorted(frequent(2, 15))
    without = [run._replace(dropped_node_ids=[NODE]) for run in frequent(16, 16)]

    assert due(place(own, without, nightly(2, 15)), own, selecting) == owed


@pytest.mark.parametrize(
    ("since", "owed"),
    [
        ([], []),
        (nightly(20, 20), []),
        (nightly(19, 20), [day(21)]),
        (nightly(23, 25, 14), [day(26, 14)]),
        ([*nightly(23, 23), *nightly(30, 30), *nightly(37, 37)], [day(44)]),
    ],
    ids=["retired", "one run", "as before", "another hour", "weekly"],
)
def test_an_ended_schedule_is_learnt_afresh_unless_it_resumes_as_before(since, owed):
    runs = place(nightly(2, 16), since, ends=[ScheduleEnd("dbt build", day(18, 9), DAY, True)])

    assert list(due(runs).values()) == owed
    assert spells(runs) == [("dbt build", day(17), 18, "retired")]


def test_a_job_that_gave_up_its_weekends_needs_one_acceptance():
    weekdays = [run for run in nightly(23, 48) if run.started_at.weekday() < 5]
    runs = place(nightly(2, 20), weekdays, ends=[ScheduleEnd("dbt build", day(21, 9), DAY, True)])

    assert spells(runs) == [("dbt build", day(21), 21, "retired")]


def test_the_end_of_one_jobs_schedule_leaves_a_more_frequent_job_late():
    runs = place(frequent(2, 12), nightly(2, 16), ends=[ScheduleEnd("dbt build", day(18, 9), DAY, True)])

    assert list(due(runs)) == ["frequent"]


def test_a_spell_names_the_failures_of_its_job_that_may_explain_it():
    died = nightly(17, 17, has_failed=True, is_whole=False)
    own = nightly(2, 16) + nightly(18, 18)

    [spell] = ended_lateness(place(own, died), [Group([NODE], own)], 0)

    assert spell.failed_sequences == (died[0].sequence,)


def test_one_run_by_hand_does_not_revive_a_command_that_another_replaced():
    runs = place(frequent(2, 15), frequent(16, 30, "reworded"), nightly(27, 27, 12, "frequent"))

    assert due(runs) == {"reworded": day(31, 1)}


def test_a_backfill_is_one_although_its_command_once_ran_long_before():
    runs = place(nightly(2, 40), nightly(8, 8, 12, "backfill"), nightly(25, 28, 12, "backfill"))

    assert due(runs) == {"dbt build": day(41)}


def test_a_daily_backfill_does_not_take_over_from_a_job_that_was_reworded_meanwhile():
    runs = place(nightly(2, 16), nightly(17, 18, request="reworded"), nightly(14, 17, 10, "backfill"))

    assert "backfill" not in due(runs)


def test_a_new_node_learns_no_weekend_from_the_schedule_that_its_job_has_ended():
    weekdays = [run for run in nightly(30, 41) if run.started_at.weekday() < 5]
    runs = place(nightly(2, 27), weekdays, ends=[ScheduleEnd("dbt build", day(28, 9), DAY, True)])

    assert due(runs, [run for run in weekdays if run.started_at >= day(34)]) == {"dbt build": day(44)}


def test_a_long_backfill_between_two_nights_is_no_reworded_nightly():
    after_a_sensor = [run for night in range(2, 18) for run in nightly(night, night, night * 7 % 11 / 4)]
    backfill = [run for hour in range(6, 18) for run in nightly(17, 17, hour, "backfill")]

    assert list(due(place(after_a_sensor, backfill))) == ["dbt build"]


def test_a_node_that_joined_a_job_two_weeks_ago_rests_when_the_job_does():
    weekdays = [run for run in nightly(2, 34) if run.started_at.weekday() < 5]
    runs = place(weekdays, nightly(28, 28, 3))

    assert due(runs, [run for run in runs.runs if run.started_at >= day(23)]) == {"dbt build": day(37)}


def test_a_backfill_does_not_go_on_with_an_hourly_job_that_became_nightly_long_ago():
    hourly = [run for hour in range(8, 17) for run in nightly(2, 13, hour, "hourly")]
    backfill = [run for hour in range(6, 18) for run in nightly(25, 25, hour, "backfill")]
    runs = place(hourly, nightly(14, 27), backfill)

    assert "backfill" not in due(runs)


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


def test_a_backfill_beside_a_weekly_job_of_two_runs_is_not_due_before_the_third():
    weeks, backfill = [*nightly(2, 2), *nightly(9, 9)], frequent(10, 11, "backfill")

    assert due(place(weeks, backfill)) == {"backfill": day(16)}
    assert due(place(weeks, backfill, nightly(16, 16))) == {"dbt build": day(23)}
    assert spells(place(weeks, backfill, nightly(16, 16))) == []


def test_the_end_of_another_jobs_schedule_does_not_make_a_reworded_command_forget_its_weekends():
    ends = [ScheduleEnd("other", day(18, 9), DAY, is_whole_job=True)]

    assert due(place(nightly(2, 16), nightly(17, 20, request="reworded"), ends=ends)) == {"reworded": day(21)}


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
    died = [run for night in (9, 23) for run in nightly(night, night, 3, has_failed=True, is_whole=False)]

    assert [due_at.day for due_at in due(place(built, died), own=built).values()] == [30]


@pytest.mark.parametrize(
    ("resumed_until", "ended_again", "owed"), [(20, False, []), (22, False, [day(20)]), (22, True, [])]
)
def test_a_job_that_resumes_after_its_schedule_ended_owes_what_it_leaves_out(resumed_until, ended_again, owed):
    own = nightly(2, 16)
    without = [run._replace(dropped_node_ids=[NODE]) for run in nightly(20, resumed_until)]
    ends = [ScheduleEnd("dbt build", day(18, 9), DAY, True), ScheduleEnd("dbt build", day(22, 9), DAY, False)]

    assert list(due(place(own, without, ends=ends[: 1 + ended_again]), own).values()) == owed


def test_a_reworded_weekly_job_that_then_misses_a_run_does_not_make_its_old_words_late():
    old = [run for night in (1, 8, 15, 22) for run in nightly(night, night, request="old")]
    new = [run for night in (29, 43, 57) for run in nightly(night, night, request="new")]

    assert due(place(old, new)) == {"new": day(64)}


def test_to_end_a_job_that_ran_beside_another_leaves_that_one_late():
    runs = place(frequent(2, 15), nightly(2, 15), ends=[ScheduleEnd("frequent", day(16, 20), 4 * HOUR, True)])

    # The last frequent run, at 21:00, did the work of one night.
    assert due(runs) == {"dbt build": day(17)}


def test_a_second_ending_for_other_nodes_leaves_the_new_schedule():
    weekly = [run for night in (18, 25, 32) for run in nightly(night, night)]
    ends = [ScheduleEnd("dbt build", day(17, 9), DAY, True), ScheduleEnd("dbt build", day(33, 9), 7 * DAY, False)]

    assert due(place(nightly(2, 15), weekly, ends=ends)) == {"dbt build": day(39)}


def test_a_new_job_that_follows_an_ended_one_is_no_backfill():
    runs = place(nightly(2, 15), nightly(17, 23, request="new"), ends=[ScheduleEnd("dbt build", day(16, 9), DAY, True)])

    assert due(runs) == {"new": day(24)}


def test_a_later_pause_does_not_undo_the_ending_for_a_node_that_was_left_out():
    own = nightly(2, 15)
    runs = [*own, *(run._replace(dropped_node_ids=[NODE]) for run in nightly(16, 16))]
    ends = [ScheduleEnd("dbt build", day(16, 9), DAY, False)]

    assert due(PlaceRuns(runs, day(2), [Pause(day(16, 0), day(20, 0))], ends), own) == {}


@pytest.mark.parametrize(("paused", "last_night"), [("new", 16), ("new", 17), ("old", 20)])
def test_a_pause_holds_across_a_rewording(paused, last_night):
    runs = [*nightly(2, 15, request="old"), *nightly(16, last_night, request="new")]
    pause = Pause(day(last_night + 1, 0), day(26, 0), paused)

    assert set(due(PlaceRuns(runs, day(2), [pause])).values()) == {day(26)}


def test_a_node_that_is_new_to_a_weekly_job_is_owed_from_its_first_run():
    weekly = [run for night in (1, 8, 15, 22) for run in nightly(night, night)]

    assert due(place(weekly), weekly[-1:]) == {"dbt build": day(29)}
    assert due(place(weekly), weekly[-2:-1]) == {}


def test_four_nights_after_a_sensor_show_a_rhythm_also_in_an_older_ledger():
    own = [run for night, hour in ((16, 3), (17, 4), (18, 0), (19, 1)) for run in nightly(night, night, hour)]

    assert list(due(place(nightly(1, 1, request="monthly"), own), own)) == ["dbt build"]


def test_a_backfill_stays_one_beside_a_job_whose_schedule_is_being_learnt_afresh():
    runs = place(nightly(2, 15), frequent(17, 18), ends=[ScheduleEnd("dbt build", day(16, 9), DAY, True)])

    assert due(runs) == {}


@pytest.mark.parametrize("last_night", [19, 22, 40])
@pytest.mark.parametrize("hour", [2, 11])
def test_a_reworded_job_that_stops_is_still_owed_after_its_old_words_are_run_by_hand(last_night, hour):
    by_hand = nightly(last_night + 2, last_night + 2, hour)
    runs = place(nightly(2, 16), nightly(17, last_night, request="reworded"), by_hand)

    assert due(runs) == {"reworded": day(last_night + 3)}


def test_a_job_that_goes_back_to_its_old_words_keeps_its_rhythm():
    runs = place(nightly(2, 16), nightly(17, 20, request="reworded"), nightly(21, 27))

    assert (due(runs), spells(runs)) == ({"dbt build": day(28)}, [])


def test_a_backfill_stays_one_after_the_job_beside_it_is_reworded():
    runs = place(nightly(2, 16), frequent(10, 11, "backfill"), nightly(17, 25, request="reworded"))

    assert (due(runs), spells(runs)) == ({"reworded": day(26)}, [])


def test_a_slower_command_in_one_slot_of_a_job_that_stopped_leaves_that_job_late():
    assert due(place(frequent(2, 15), nightly(16, 25, 5))) == {"frequent": day(16, 1), "dbt build": day(26, 5)}


def test_a_reworded_hourly_job_knows_the_weekends_of_the_old_one():
    old, new = (
        [run for hour in range(24) for run in nightly(first, last, hour, request)]
        for first, last, request in [(2, 17, "old"), (18, 20, "new")]
    )

    assert due(place(old, new)) == {"new": day(21, 0)}


def test_new_words_that_are_tried_by_hand_several_times_still_inherit_the_weekends():
    trials = [run for hour in (10, 11.3, 15) for run in nightly(17, 17, hour, "reworded")]

    assert due(place(nightly(2, 17), trials, nightly(18, 20, request="reworded"))) == {"reworded": day(21)}


def test_a_run_by_hand_on_the_day_before_does_not_put_a_weekly_job_off_for_a_week():
    weekly = [run for night in (1, 8, 15, 22) for run in nightly(night, night)]

    assert due(place(weekly, nightly(28, 28, 3, "by hand"))) == {"dbt build": day(29)}


def test_a_step_does_not_rest_on_the_weekday_on_which_its_job_kept_failing_before_it():
    wednesdays = (11, 18, 25)
    first_steps = [run._replace(has_failed=run.started_at.day in wednesdays) for run in nightly(2, 31)]
    steps = [run._replace(job="dbt build") for run in nightly(2, 31, 3, "step") if run.started_at.day not in wednesdays]

    assert due(place(first_steps, steps), own=steps) == {"dbt build": day(32, 3)}


def test_a_new_command_is_no_backfill_if_it_began_before_the_old_schedule_was_ended():
    ends = [ScheduleEnd("dbt build", day(19, 9), DAY, True)]
    runs = place(nightly(2, 16), nightly(18, 22, 14, "new"), ends=ends)

    assert due(runs) == {"new": day(23, 14)}


def test_new_hours_are_not_taken_for_the_old_ones_when_the_clocks_change():
    def in_sydney(first, last, hours):
        times = (day(number, hour) for number in range(first, last + 1) for hour in hours)
        starts = [time - ZoneInfo("Australia/Sydney").utcoffset(time) for time in times if time.weekday() < 5]
        return [run for start in starts for run in nightly(1, 1, (start - day(1, 0)) / HOUR)]

    ends = [ScheduleEnd("dbt build", day(32, 18), 4 * HOUR, True)]
    runs = place(in_sydney(2, 29, (9, 13, 17)), in_sydney(30, 38, (7, 11, 15)), ends=ends)

    assert due(runs) == {"dbt build": day(38, 21)}


def dead(runs):
    return [run._replace(has_failed=True, is_whole=False) for run in runs]


def test_a_backfill_beside_a_weekly_job_waits_for_that_jobs_next_run_although_its_second_died():
    built = [*nightly(2, 2), *nightly(16, 16), *frequent(18, 19)]

    assert due(place(built, dead(nightly(9, 9))), sorted(built)) == {"frequent": day(23)}


@pytest.mark.parametrize(("last_night", "is_late"), [(11, False), (12, True)])
def test_the_next_night_does_the_work_of_a_frequent_run_that_died_but_no_later_one_does(last_night, is_late):
    office = sorted(run for hour in (9, 13, 17) for run in nightly(2, 10, hour, "office"))
    built = sorted([*office[:-1], *nightly(2, last_night)])

    assert (due(place(built, dead(office[-1:])), built)["office"] < day(last_night)) == is_late


def test_a_try_that_dies_days_after_a_job_stopped_does_not_let_the_nightly_stand_in_for_it():
    office = [run for hour in (9, 13, 17) for run in nightly(2, 11, hour, "office")]
    built = sorted([*office, *nightly(2, 16)])

    assert due(place(built, dead(nightly(15, 15, 17.5, "office"))), built)["office"] < day(13)
