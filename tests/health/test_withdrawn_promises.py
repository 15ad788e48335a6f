"""A deadline or an age is withdrawn, and may come back. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.declaring import aged
from support.nodes import model
from support.verdict import every, green, is_missed, problems

pytestmark = pytest.mark.slow

RATES, PLAIN = model("rates"), model("sales")
BY_SEVEN = model("sales", config={"meta": {"ledger": {"ready_by": "07:00 UTC"}}})


def build_sales(history, sales, *starts):
    for start in starts:
        history.add(start, nodes=[RATES, sales], results=green(sales), args={"select": ["sales"]})


def build_rates(history, sales, *starts):
    for start in starts:
        history.add(start, nodes=[RATES, sales], results=green(RATES), args={"select": ["rates"]})


def without_a_promise_for_a_while(promised):
    """The job runs later while nothing is promised."""
    return [
        *((promised, night) for night in every("2026-03-02 06:00", 3, days=1)),
        (PLAIN, "2026-03-05 06:00"),
        *((PLAIN, night) for night in every("2026-03-06 07:30", 3, days=1)),
        (PLAIN, "2026-03-09 06:00"),
        *((promised, night) for night in every("2026-03-10 06:00", 2, days=1)),
    ]


@pytest.mark.parametrize("promised", [BY_SEVEN, model("sales", **aged("25h"))], ids=["deadline", "age"])
@pytest.mark.parametrize("is_in_order", [True, False], ids=["in order", "the gap is loaded last"])
def test_a_promise_that_is_declared_again_did_not_hold_in_between(history, clock, promised, is_in_order):
    runs = without_a_promise_for_a_while(promised)
    for sales, start in runs if is_in_order else sorted(runs, key=lambda run: run[0] is PLAIN):
        build_sales(history, sales, start)
    clock("2026-03-11 09:00")

    assert history.rows("select opened_at from incidents") == []
    assert history.rows("select day(starts_at) from declarations") == [(10,)]
    assert problems(history, "2026-03-12 07:30") == [("late", "sales")]
    assert differences_from_a_rebuild(history.db) == {}


def test_an_old_branch_brings_back_no_misses_of_a_removed_deadline(history):
    for sales, start in without_a_promise_for_a_while(BY_SEVEN)[:-2]:
        build_sales(history, sales, start)
    build_rates(history, BY_SEVEN, "2026-03-09 15:00")
    build_sales(history, PLAIN, "2026-03-10 06:00")

    assert history.rows("select day(day) from deadlines where not is_met and day < '2026-03-11'") == []


def test_an_old_branch_does_not_put_a_deadline_back_to_its_old_hour(history):
    by_nine = model("sales", config={"meta": {"ledger": {"ready_by": "09:00 UTC"}}})
    build_sales(history, by_nine, *every("2026-03-02 06:00", 3, days=1))
    build_sales(history, BY_SEVEN, *every("2026-03-05 06:00", 3, days=1))
    build_rates(history, by_nine, "2026-03-07 15:00")

    assert is_missed(history, "2026-03-08 07:30")


def test_the_nightly_withdraws_a_deadline_that_a_weekly_job_had_last(history):
    build_sales(history, BY_SEVEN, *every("2026-03-02 06:00", 15, days=1))
    build_rates(history, BY_SEVEN, *every("2026-03-02 12:00", 3, weeks=1))
    build_sales(history, PLAIN, "2026-03-17 06:00")

    assert not is_missed(history, "2026-03-18 07:30")


def test_a_job_that_never_had_a_deadline_does_not_withdraw_it(history):
    build_rates(history, PLAIN, *every("2026-03-02 12:00", 8, days=1))
    build_sales(history, BY_SEVEN, *every("2026-03-03 06:00", 4, days=2))

    assert is_missed(history, "2026-03-10 07:30")
    assert history.rows("select day(starts_at) from declarations") == [(3,)]
    assert differences_from_a_rebuild(history.db) == {}
