"""Ordinary operations that must raise no alarm. 2026-03-02 is a Monday."""

import pytest

from support.nodes import model
from support.verdict import check, every, green, problems

ORDERS, USERS = model("orders", sql="select 'orders'"), model("users")
HEAVY = model("heavy", sql="select 'heavy'")
BOTH = green(ORDERS, USERS)


@pytest.fixture
def history(history):
    history.nodes = [ORDERS, USERS]
    return history


def test_a_pull_request_that_first_rehearses_is_still_a_pull_request(history):
    history.add("2026-03-02 02:00", results=BOTH, label="prod")
    history.add("2026-03-02 09:00", results=BOTH, label="prod", schema="pr_1", command="run", args={"empty": True})
    history.add("2026-03-02 09:05", results=[(ORDERS, "error")], label="prod", schema="pr_1", args={"defer": True})
    assert problems(history, "2026-03-02 12:00", "environment") == [("prod-ci",)]


def test_a_month_end_close_on_five_days_is_quiet_mid_month(history):
    for month in range(1, 6):
        for day in every(f"2026-0{month}-01 05:00", 5, days=1):
            history.add(day, results=BOTH)
    assert problems(history, "2026-05-15") == []


def test_a_one_off_backfill_in_hourly_chunks_stays_quiet(history):
    history.nodes = [ORDERS, USERS, HEAVY]
    for night in every("2026-03-02 02:00", 14, days=1):
        history.add(night, results=BOTH)
    for number, on in enumerate(every("2026-03-04 09:00", 4, minutes=62)):
        history.add(on, results=[(HEAVY, ("success", 3700))], command="run", args={"vars": {"year": 2022 + number}})
    assert problems(history, "2026-03-15 12:00") == []


def test_a_schema_that_moved_after_a_trial_build_stays_quiet(history):
    for night in every("2026-03-02 02:00", 10, days=1):
        history.add(night, results=BOTH, label="prod", schema="old")
    history.add("2026-03-10 15:00", results=BOTH, label="prod", schema="new")
    for night in every("2026-03-12 02:00", 30, days=1):
        history.add(night, results=BOTH, label="prod", schema="new")
    assert problems(history, "2026-04-10 12:00") == []


def test_a_renamed_project_stays_quiet(history):
    for night in every("2026-03-02 02:00", 10, days=1):
        history.add(night, results=BOTH, label="prod")
    nodes = [model("orders", sql="select 'orders'", package="store"), model("users", package="store")]
    for night in every("2026-03-12 02:00", 10, days=1):
        history.add(night, nodes=nodes, results=green(*nodes), label="prod", project="store")
    assert check(history, "2026-03-21T12:00") == 0


@pytest.mark.parametrize("odd", ["run by hand on a Saturday", "Monday holiday"])
def test_a_weekday_job_is_quiet_on_the_sunday_after_one_odd_weekend(history, odd):
    nights = [night for number, night in enumerate(every("2026-03-02 02:00", 40, days=1)) if number % 7 < 5]
    nights[-1] = "2026-04-10 02:00:30"  # The scheduler is half a minute behind.
    if odd == "Monday holiday":
        nights.remove("2026-04-06 02:00:00")
    else:
        nights.append("2026-04-04 14:00")
    for night in nights:
        history.add(night, results=BOTH)
    assert problems(history, "2026-04-12 12:00") == []
