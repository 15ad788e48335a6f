"""A job with no name goes back to an earlier commit. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.nodes import model
from support.verdict import check, every, green, is_missed

pytestmark = pytest.mark.slow

ORDERS, FORECAST = model("orders", sql="select 'orders'"), model("forecast", sql="select 'forecast'")
OLD, NEW = {"GIT_SHA": "aaaaaaaa11"}, {"GIT_SHA": "bbbbbbbb22"}


def run_old_commit(history, start):
    history.add(start, nodes=[ORDERS], results=green(ORDERS), env=OLD)


def add_a_failing_model(history):
    for night in every("2026-03-02 02:00", 4, days=1):
        run_old_commit(history, night)
    for night in every("2026-03-06 02:00", 4, days=1):
        history.add(night, nodes=[ORDERS, FORECAST], results=[(ORDERS, "success"), (FORECAST, "error")], env=NEW)


def test_a_run_by_hand_of_a_commit_that_lacks_the_failing_model_ends_nothing(history):
    add_a_failing_model(history)
    run_old_commit(history, "2026-03-09 10:00")

    assert check(history, "2026-03-09T11:00") == 1
    assert history.rows("select name, resolved_at from incidents where kind = 'failed'") == [("forecast", None)]
    assert differences_from_a_rebuild(history.db) == {}


@pytest.mark.parametrize("by_hand", [[], ["2026-03-09 10:00"]], ids=["at once", "after a try by hand"])
def test_a_rollback_ends_the_failure_at_the_jobs_next_run(history, by_hand):
    add_a_failing_model(history)
    for start in [*by_hand, "2026-03-10 02:00"]:
        run_old_commit(history, start)

    assert check(history, "2026-03-10T09:00") == 0


def test_a_run_by_hand_of_a_commit_that_lacks_a_deadline_withdraws_nothing(history):
    promised = model("orders", sql="select 'orders'", config={"meta": {"ledger": {"ready_by": "03:00 UTC"}}})
    run_old_commit(history, "2026-03-02 02:00")
    for night in every("2026-03-03 02:00", 3, days=1):
        history.add(night, nodes=[promised], results=green(promised), env=NEW)
    run_old_commit(history, "2026-03-05 10:00")

    assert is_missed(history, "2026-03-06 03:30")
