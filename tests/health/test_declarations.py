"""A late job says what it owes, and how to overrule that. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.command import dbt_ledger
from support.declaring import NIGHTS, ORDERS, USERS, add_nights
from support.nodes import model
from support.verdict import check, every, green, problems

pytestmark = pytest.mark.slow


def test_a_late_job_says_how_to_overrule_that(history):
    add_nights(history)

    for command in ("status", "check"):
        said = " ".join(dbt_ledger(command, "--db", history.db, "--now", "2026-03-18T09:00").stdout.split())
        assert all(way in said for way in ("dbt-ledger pause", "dbt-ledger accept", "meta.ledger.max_age"))


def test_a_deadline_goes_with_a_rename_that_rewords_its_job(history):
    promise = {"sql": "select 1 as id", "config": {"meta": {"ledger": {"ready_by": "07:00 UTC"}}}}
    for name, nights in (("orders", NIGHTS[:10]), ("sales", NIGHTS[10:])):
        history.nodes = [model(name, **promise), USERS]
        for night in nights:
            history.add(night, results=green(history.nodes[0]), args={"select": [name]})
            history.add(night.replace("02:00", "05:00"), results=green(USERS), args={"select": ["users"]})

    assert check(history, "2026-03-17T09:00") == 0
    assert differences_from_a_rebuild(history.db) == {}


def test_a_job_owes_a_table_that_was_renamed_since_it_last_ran(history):
    history.nodes = [ORDERS, USERS]
    for monday in every("2026-02-16 05:00", 4, days=7):
        history.add(monday, results=green(ORDERS), args={"select": ["tag:weekly"]})
    for night in NIGHTS:
        if night > "2026-03-12":
            history.nodes = [model("sales", sql="select 'orders'"), USERS]
        history.add(night, results=green(USERS), args={"select": ["users"]})

    assert problems(history, "2026-03-17 09:00") == [("late", "dbt build --select tag:weekly")]


def test_a_late_table_that_its_job_has_left_out_says_so(history):
    add_nights(history, args={"select": ["tag:nightly"]})
    [(stopped,)] = problems(history, "2026-03-18 09:00", "summary")
    add_nights(history, ["2026-03-18 02:00"], results=green(ORDERS), args={"select": ["tag:nightly"]})
    [(left_out,)] = problems(history, "2026-03-18 09:00", "summary")

    assert stopped.endswith("2 tables due at 2026-03-18 02:00, last run at 2026-03-17 02:00")
    assert left_out.endswith("last run at 2026-03-17 02:00, and left out of its runs since")
