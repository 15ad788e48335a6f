"""What is owed after someone has ended a schedule. 2026-03-02 is a Monday."""

from zoneinfo import ZoneInfo

import pytest

from dbt_ledger.history.jobs.declared import Pause, ScheduleEnd
from dbt_ledger.history.jobs.past_runs import PlaceRuns
from dbt_ledger.history.thresholds import DAY, HOUR
from support.owing import NODE, due, frequent, place, spells
from support.rules import day, nightly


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


def test_a_new_node_learns_no_weekend_from_the_schedule_that_its_job_has_ended():
    weekdays = [run for run in nightly(30, 41) if run.started_at.weekday() < 5]
    runs = place(nightly(2, 27), weekdays, ends=[ScheduleEnd("dbt build", day(28, 9), DAY, True)])

    assert due(runs, [run for run in weekdays if run.started_at >= day(34)]) == {"dbt build": day(44)}


def test_the_end_of_another_jobs_schedule_does_not_make_a_reworded_command_forget_its_weekends():
    ends = [ScheduleEnd("other", day(18, 9), DAY, is_whole_job=True)]

    assert due(place(nightly(2, 16), nightly(17, 20, request="reworded"), ends=ends)) == {"reworded": day(21)}


@pytest.mark.parametrize(
    ("resumed_until", "ended_again", "owed"), [(20, False, []), (22, False, [day(20)]), (22, True, [])]
)
def test_a_job_that_resumes_after_its_schedule_ended_owes_what_it_leaves_out(resumed_until, ended_again, owed):
    own = nightly(2, 16)
    without = [run._replace(dropped_node_ids=[NODE]) for run in nightly(20, resumed_until)]
    ends = [ScheduleEnd("dbt build", day(18, 9), DAY, True), ScheduleEnd("dbt build", day(22, 9), DAY, False)]

    assert list(due(place(own, without, ends=ends[: 1 + ended_again]), own).values()) == owed


def test_to_end_a_job_that_ran_beside_another_leaves_that_one_late():
    runs = place(frequent(2, 15), nightly(2, 15), ends=[ScheduleEnd("frequent", day(16, 20), 4 * HOUR, True)])

    # The last frequent run, at 21:00, did the work of one night.
    assert due(runs) == {"dbt build": day(17)}


def test_a_second_ending_for_other_nodes_leaves_the_new_schedule():
    weekly = [run for night in (18, 25, 32) for run in nightly(night, night)]
    ends = [ScheduleEnd("dbt build", day(17, 9), DAY, True), ScheduleEnd("dbt build", day(33, 9), 7 * DAY, False)]

    assert due(place(nightly(2, 15), weekly, ends=ends)) == {"dbt build": day(39)}


def test_a_later_pause_does_not_undo_the_ending_for_a_node_that_was_left_out():
    own = nightly(2, 15)
    runs = [*own, *(run._replace(dropped_node_ids=[NODE]) for run in nightly(16, 16))]
    ends = [ScheduleEnd("dbt build", day(16, 9), DAY, False)]

    assert due(PlaceRuns(runs, day(2), [Pause(day(16, 0), day(20, 0))], ends), own) == {}


def test_new_hours_are_not_taken_for_the_old_ones_when_the_clocks_change():
    def in_sydney(first, last, hours):
        times = (day(number, hour) for number in range(first, last + 1) for hour in hours)
        starts = [time - ZoneInfo("Australia/Sydney").utcoffset(time) for time in times if time.weekday() < 5]
        return [run for start in starts for run in nightly(1, 1, (start - day(1, 0)) / HOUR)]

    ends = [ScheduleEnd("dbt build", day(32, 18), 4 * HOUR, True)]
    runs = place(in_sydney(2, 29, (9, 13, 17)), in_sydney(30, 38, (7, 11, 15)), ends=ends)

    assert due(runs) == {"dbt build": day(38, 21)}
