"""Which work was a backfill, and so is not owed. 2026-03-02 is a Monday."""

import pytest

from dbt_ledger.history.jobs.declared import ScheduleEnd
from dbt_ledger.history.thresholds import DAY
from support.owing import DIED, due, frequent, place, spells
from support.rules import day, nightly


@pytest.mark.parametrize(("first", "last", "is_late"), [(10, 14, False), (10, 18, True), (2, 5, True)])
def test_work_that_recurred_for_under_a_week_was_a_backfill_unless_it_is_as_old_as_the_ledger(first, last, is_late):
    assert ("frequent" in due(place(frequent(first, last), nightly(2, 25)))) == is_late


def test_a_backfill_is_one_although_its_command_once_ran_long_before():
    runs = place(nightly(2, 40), nightly(8, 8, 12, "backfill"), nightly(25, 28, 12, "backfill"))

    assert due(runs) == {"dbt build": day(41)}


def test_a_daily_backfill_does_not_take_over_from_a_job_that_was_reworded_meanwhile():
    runs = place(nightly(2, 16), nightly(17, 18, request="reworded"), nightly(14, 17, 10, "backfill"))

    assert "backfill" not in due(runs)


def test_a_long_backfill_between_two_nights_is_no_reworded_nightly():
    after_a_sensor = [run for night in range(2, 18) for run in nightly(night, night, night * 7 % 11 / 4)]
    backfill = [run for hour in range(6, 18) for run in nightly(17, 17, hour, "backfill")]

    assert list(due(place(after_a_sensor, backfill))) == ["dbt build"]


def test_a_backfill_does_not_go_on_with_an_hourly_job_that_became_nightly_long_ago():
    hourly = [run for hour in range(8, 17) for run in nightly(2, 13, hour, "hourly")]
    backfill = [run for hour in range(6, 18) for run in nightly(25, 25, hour, "backfill")]
    runs = place(hourly, nightly(14, 27), backfill)

    assert "backfill" not in due(runs)


def test_a_backfill_beside_a_weekly_job_of_two_runs_is_not_due_before_the_third():
    weeks, backfill = [*nightly(2, 2), *nightly(9, 9)], frequent(10, 11, "backfill")

    assert due(place(weeks, backfill)) == {"backfill": day(16)}
    assert due(place(weeks, backfill, nightly(16, 16))) == {"dbt build": day(23)}
    assert spells(place(weeks, backfill, nightly(16, 16))) == []


def test_a_new_job_that_follows_an_ended_one_is_no_backfill():
    runs = place(nightly(2, 15), nightly(17, 23, request="new"), ends=[ScheduleEnd("dbt build", day(16, 9), DAY, True)])

    assert due(runs) == {"new": day(24)}


def test_a_backfill_stays_one_beside_a_job_whose_schedule_is_being_learnt_afresh():
    runs = place(nightly(2, 15), frequent(17, 18), ends=[ScheduleEnd("dbt build", day(16, 9), DAY, True)])

    assert due(runs) == {}


def test_a_backfill_stays_one_after_the_job_beside_it_is_reworded():
    runs = place(nightly(2, 16), frequent(10, 11, "backfill"), nightly(17, 25, request="reworded"))

    assert (due(runs), spells(runs)) == ({"reworded": day(26)}, [])


def test_a_new_command_is_no_backfill_if_it_began_before_the_old_schedule_was_ended():
    ends = [ScheduleEnd("dbt build", day(19, 9), DAY, True)]
    runs = place(nightly(2, 16), nightly(18, 22, 14, "new"), ends=ends)

    assert due(runs) == {"new": day(23, 14)}


def test_a_backfill_beside_a_weekly_job_waits_for_that_jobs_next_run_although_its_second_died():
    built = [*nightly(2, 2), *nightly(16, 16), *frequent(18, 19)]

    assert due(place(built, nightly(9, 9, **DIED)), sorted(built)) == {"frequent": day(23)}
