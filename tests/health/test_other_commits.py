"""Production runs an earlier commit, by hand or as a rollback. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.declaring import aged
from support.nodes import model
from support.verdict import check, every, green, is_missed, problems

pytestmark = pytest.mark.slow

ORDERS, FORECAST = model("orders", sql="select 'orders'"), model("forecast", sql="select 'forecast'")
USERS = model("users", sql="select 'users'")
JOBS = pytest.mark.parametrize("job", [None, "1"], ids=["no name", "named"])


def by(hour):
    return model("orders", sql="select 'orders'", config={"meta": {"ledger": {"ready_by": f"0{hour}:00 UTC"}}})


def run(history, commit, nodes, starts, job=None, only=None):
    """Build the nodes, or only one. The forecast always fails."""
    env = {"GIT_SHA": commit * 10} | ({"DBT_CLOUD_JOB_ID": job} if job else {})
    results = [(node, "error" if node is FORECAST else status) for node, status in green(*([only] if only else nodes))]
    args = {"args": {"select": [only["name"]]}} if only else {}
    for start in starts:
        history.add(start, nodes=nodes, results=results, env=env, **args)


def add_a_failing_model(history, job=None):
    run(history, "a", [ORDERS], every("2026-03-02 02:00", 2, days=1), job)
    run(history, "b", [ORDERS], every("2026-03-04 02:00", 2, days=1), job)
    run(history, "c", [ORDERS, FORECAST], every("2026-03-06 02:00", 4, days=1), job)


@JOBS
@pytest.mark.parametrize("commits", ["a", "aa", "ab"])
def test_runs_by_hand_of_commits_that_lack_the_failing_model_end_nothing(history, job, commits):
    add_a_failing_model(history, job)
    for commit, start in zip(commits, every("2026-03-09 10:00", len(commits), minutes=40), strict=True):
        assert check(history, "2026-03-09T09:00") == 1
        run(history, commit, [ORDERS], [start], job)

    assert check(history, "2026-03-09T12:00") == 1
    assert history.rows("select name, resolved_at from incidents where kind = 'failed'") == [("forecast", None)]
    assert differences_from_a_rebuild(history.db) == {}


def test_nor_does_one_between_the_runs_of_an_hourly_job(history):
    run(history, "a", [ORDERS], every("2026-03-02 00:00", 54, hours=1))
    run(history, "b", [ORDERS, FORECAST], every("2026-03-04 06:00", 5, hours=1))
    run(history, "a", [ORDERS], ["2026-03-04 10:25"])

    assert problems(history, "2026-03-04 10:40") == [("failed", "forecast")]


@JOBS
@pytest.mark.parametrize("by_hand", [[], ["2026-03-09 10:00"]], ids=["at once", "after a try by hand"])
def test_a_rollback_ends_the_failure_at_the_jobs_next_run(history, job, by_hand):
    add_a_failing_model(history, job)
    run(history, "a", [ORDERS], [*by_hand, "2026-03-10 02:00"], job)

    assert check(history, "2026-03-10T09:00") == 0


def test_a_job_with_no_usual_time_is_rolled_back_once_it_has_kept_the_commit_for_half_a_day(history):
    run(history, "a", [ORDERS], ["2026-03-02 09:10", "2026-03-02 16:40"])
    run(history, "b", [ORDERS, FORECAST], ["2026-03-04 11:05", "2026-03-09 14:20"])
    run(history, "a", [ORDERS], ["2026-03-09 17:30"])
    assert problems(history, "2026-03-09 18:00") == [("failed", "forecast")]

    run(history, "a", [ORDERS], ["2026-03-10 08:15"])
    assert problems(history, "2026-03-10 09:00") == []
    assert differences_from_a_rebuild(history.db) == {}


@pytest.mark.parametrize("start", ["02:35", "03:00"], ids=["after a queue", "the clocks have changed"])
def test_a_rollback_may_start_late(history, start):
    add_a_failing_model(history)
    run(history, "a", [ORDERS], [f"2026-03-10 {start}"])

    assert problems(history, "2026-03-10 09:00") == []


@JOBS
def test_repeating_the_pipeline_of_an_earlier_merge_ends_nothing(history, job):
    run(history, "a", [ORDERS], every("2026-03-02 02:00", 4, days=1))
    run(history, "b", [ORDERS], ["2026-03-05 10:10"], job)
    run(history, "c", [ORDERS, FORECAST], ["2026-03-05 13:20"], job)
    run(history, "b", [ORDERS], ["2026-03-05 15:45"], job)

    assert problems(history, "2026-03-05 16:00") == [("failed", "forecast")]


def test_the_last_step_of_a_job_does_not_withdraw_a_deadline_that_was_merged_meanwhile(history):
    for night in range(2, 7):
        run(history, "a", [ORDERS, USERS], [f"2026-03-0{night} 02:00"], job="1", only=ORDERS)
        run(history, "a", [ORDERS, USERS], [f"2026-03-0{night} 02:08"], job="1", only=USERS)
    run(history, "b", [by(3), USERS], ["2026-03-06 02:04"], job="2", only=by(3))

    assert is_missed(history, "2026-03-07 03:30")


def test_the_next_night_ends_what_a_new_branch_brought(history):
    run(history, "a", [ORDERS], every("2026-03-02 02:00", 5, days=1))
    run(history, "b", [by(7), FORECAST], ["2026-03-06 15:00"])
    run(history, "a", [ORDERS], ["2026-03-07 02:00"])

    assert problems(history, "2026-03-07 02:30") == []
    assert history.rows("select * from declarations") == []


def test_runs_by_hand_of_a_commit_that_lacks_a_deadline_withdraw_nothing(history):
    run(history, "a", [ORDERS], ["2026-03-02 02:00"])
    run(history, "b", [by(3)], every("2026-03-03 02:00", 3, days=1))
    run(history, "a", [ORDERS], ["2026-03-05 10:00", "2026-03-05 10:40"])

    assert is_missed(history, "2026-03-06 03:30")


@JOBS
def test_a_rollback_withdraws_a_deadline(history, job):
    run(history, "a", [ORDERS], every("2026-03-02 04:00", 4, days=1), job)
    run(history, "b", [by(3)], every("2026-03-06 04:00", 3, days=1), job)
    run(history, "a", [ORDERS], ["2026-03-09 04:00"], job)

    assert problems(history, "2026-03-10 03:30") == []


def test_a_rollback_brings_back_an_earlier_hour(history):
    run(history, "a", [by(7)], every("2026-03-02 06:00", 4, days=1))
    run(history, "b", [by(9)], every("2026-03-06 06:00", 3, days=1))
    run(history, "a", [by(7)], ["2026-03-09 06:00"])

    assert is_missed(history, "2026-03-10 07:30")


@pytest.mark.parametrize("promised", [by(7), model("orders", sql="select 'orders'", **aged("20h"))], ids=["by", "age"])
@pytest.mark.parametrize(
    ("only", "job"), [(None, None), (USERS, None), (USERS, "9")], ids=["same", "typed", "backfill"]
)
def test_a_run_by_hand_brings_back_no_withdrawn_promise(history, promised, only, job):
    run(history, "a", [promised, USERS], ["2026-03-02 07:30"])
    run(history, "b", [ORDERS, USERS], every("2026-03-03 07:30", 5, days=1))
    assert history.rows("select * from declarations") == []
    run(history, "a", [promised, USERS], ["2026-03-07 09:00"], job, only)

    assert problems(history, "2026-03-08 07:15") == []
    assert history.rows("select * from declarations") == []
    assert differences_from_a_rebuild(history.db) == {}


@pytest.mark.parametrize("days_apart", [1, 2])
def test_a_pinned_job_does_not_overrule_the_hour_that_the_nightly_went_back_to(history, days_apart):
    for commit, hour, day in [("a", 7, "02"), ("b", 9, "05"), ("c", 7, "08")]:
        run(history, commit, [by(hour), USERS], every(f"2026-03-{day} 06:00", 3, days=1), job="1", only=by(hour))
    pinned = every("2026-03-06 12:00", 4 // days_apart + 1, days=days_apart)
    run(history, "b", [by(9), USERS], pinned, job="2", only=USERS)

    assert is_missed(history, "2026-03-11 07:30")
