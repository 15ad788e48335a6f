"""Problems are stored with their beginning and their end, whatever the order of loading."""

from dbt_ledger import load, record
from support.answers import differences_from_a_rebuild
from support.command import dbt_ledger
from support.history import invocation, rows, write_folder
from support.nodes import generic_test, model, source
from support.verdict import green

A, B, FEED = model("a"), model("b"), source("feed", error_after_hours=24)
INCIDENTS = """
    select kind, severity, name, day(opened_at), day(resolved_at), ending
    from incidents where kind <> 'late'
    order by opened_at, kind
"""


def test_each_streak_is_one_incident_and_a_backfill_splits_or_joins_them(tmp_path, db):
    def night(number, status, check="pass", nodes=(A, B, FEED)):
        given = {"results": [(A, status), *([(B, "error")] if number == 6 else [])], "freshness": [(FEED, check)]}
        return write_folder(tmp_path / str(number), invocation(f"2026-03-0{number}", nodes=list(nodes), **given))

    load(night(1, "warn"), night(3, "error", "error"), night(4, "success"), night(6, "error"), db=db, lineage=False)
    load(night(7, "error", nodes=(A, FEED)), db=db, lineage=False)
    assert sorted(rows(db, INCIDENTS), key=repr) == [
        ("failed", "failure", "a", 1, 4, "passed"),
        ("failed", "failure", "a", 6, None, None),
        ("failed", "failure", "b", 6, 7, "removed"),
        ("stale", "failure", "feed", 3, 4, "passed"),
        # By today the data that the last check saw is too old.
        ("stale", "failure", "feed", 8, None, None),
    ]

    load(night(2, "success"), db=db, lineage=False)
    assert rows(db, INCIDENTS)[:2] == [
        ("warned", "warning", "a", 1, 2, "passed"),
        ("failed", "failure", "a", 3, 4, "passed"),
    ]
    assert differences_from_a_rebuild(db) == {}


def test_a_task_that_dies_fails_its_job_run_though_another_task_passes(history, tmp_path, monkeypatch):
    history.add("2026-03-01", nodes=[A], results=green(A), label="prod")
    (target := tmp_path / "empty").mkdir()

    def task(name, exit_code):
        monkeypatch.setenv("AIRFLOW_CTX_TASK_ID", name)
        command = ["dbt", "build", "--vars", f"{{region: {name}}}"]
        record(target, exit_code=exit_code, command=command, db=history.db, env="prod", lineage=False)

    monkeypatch.setenv("AIRFLOW_CTX_DAG_ID", "nightly")
    monkeypatch.setenv("AIRFLOW_CTX_DAG_RUN_ID", "r1")
    outcomes = """
        select final_outcome from job_runs where job = 'nightly'
        union all select last_outcome from jobs where job = 'nightly'
        union all select kind from problems where severity = 'failure'
    """
    task("eu", 2)
    task("us", 0)
    assert history.rows(outcomes) == [("failure",), ("failure",), ("died",)]

    task("eu", 0)
    assert history.rows(outcomes) == [("success",), ("success",)]
    assert history.rows("select kind, job, ending from incidents") == [("died", "nightly", "ran")]


def test_a_test_is_flaky_though_the_run_that_failed_it_ended_after_the_one_that_passed_it(history, clock):
    unique = generic_test("unique", A, "id")
    history.nodes = [A, unique]
    history.add("2026-03-01 02:00", results=[(A, ("success", 3000)), (unique, "fail")])
    history.add("2026-03-01 02:12", results=[(unique, "pass")], command="test")
    clock("2026-03-01 04:00")

    assert history.rows("select kind from problems order by rank") == [("failed",), ("flaky",)]


def test_with_no_time_failures_stand_and_nothing_is_late(history):
    for day in range(1, 10):
        history.add(f"2026-03-0{day} 02:00", nodes=[A, B], results=[(A, "success"), (B, "error")])

    assert history.rows("select kind from problems_at(timestamp '2026-04-01') order by rank") == [
        ("late",),
        ("failed",),
    ]
    assert history.rows("select kind from problems_at(null)") == [("failed",)]


def test_a_death_is_shown_in_a_ledger_that_has_never_seen_a_node(db, tmp_path):
    (target := tmp_path / "empty").mkdir()
    record(target, exit_code=2, command=["dbt", "build"], db=db, env="prod")

    died = "select blocked_unique_ids, exposure_unique_ids, edited_unique_ids from problems where kind = 'died'"
    assert rows(db, died) == [([], [], [])]
    assert "dbt build exited with 2" in dbt_ledger("status", "--db", db).stdout
    assert dbt_ledger("check", "--db", db).returncode == 1


def test_an_earlier_build_that_was_still_going_mends_nothing_that_failed_in_a_later_one(history):
    reader = model("reader", parents=[A])
    history.nodes = [A, reader]
    history.add("2026-03-01 02:00", results=[(A, "error"), (reader, "skipped")])
    history.add("2026-03-02 02:00", results=[(A, ("success", 7200)), (reader, "success")])
    history.add("2026-03-02 03:00", results=[(A, "error"), (reader, "skipped")])

    assert history.rows("select freed_at, done_at from _ledger.skip_spans where hour(since) = 3") == [(None, None)]
