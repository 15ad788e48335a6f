"""A pause keeps a planned stop quiet, and nothing else. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.command import dbt_ledger
from support.declaring import NIGHTS, ORDERS, USERS, add_nights, aged, say
from support.nodes import model
from support.verdict import check, every, green, problems

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("meta", [{}, {"max_age": "26h"}, {"ready_by": "07:00 UTC"}], ids=str)
def test_a_pause_in_advance_keeps_a_holiday_quiet_and_no_longer(history, clock, meta):
    history.nodes = [model("orders", config={"meta": {"ledger": meta}})]
    add_nights(history, NIGHTS[:12])
    said = say(history, "pause", "--from", "2026-03-18", "--until", "2026-03-20", "--reason", "Spring break")
    add_nights(history, NIGHTS[12:])

    assert said == "Paused: all jobs from 2026-03-18 to 2026-03-20 UTC: Spring break\n"
    assert history.rows("from problems_at('2026-03-20 23:00')") == []
    assert [check(history, f"2026-03-21T{time}") for time in ("03:00", "09:00")] == [0, 1]

    add_nights(history, ["2026-03-21 02:00"])
    clock("2026-03-21 09:00")
    assert history.rows("from incidents") == []
    assert differences_from_a_rebuild(history.db) == {}

    assert say(history, "pause", "--list") == said.removeprefix("Paused: ")
    assert "every project, every environment" in say(history, "query", "declarations").splitlines()
    say(history, "pause", "--withdraw")
    assert history.rows("select distinct kind, day(resolved_at) from incidents") == [("late", 21)]


def test_a_pause_hides_no_failure_no_job_that_had_stopped_and_no_given_age(history):
    add_nights(history)
    say(history, "pause", "--from", "2026-03-19", "--until", "2026-03-25", "--reason", "freeze")
    assert problems(history, "2026-03-20 09:00") == [("late", "dbt build")]

    add_nights(history, ["2026-03-18 02:00"])
    assert [check(history, "2026-03-20T09:00", *age) for age in ([], ["--max-age", "26h"])] == [0, 1]

    add_nights(history, ["2026-03-20 12:00"], results=[(ORDERS, "error")])
    assert problems(history, "2026-03-21 09:00") == [("failed", "orders")]


def test_a_pause_of_one_job_begins_when_that_job_fell_silent(history):
    add_nights(history, results=green(ORDERS))
    add_nights(history, every("2026-03-02 05:00", 16, days=1), results=green(USERS))
    paused = ("pause", "dbt build --select users", "--until", "2026-03-25", "--reason", "vendor")

    assert "from 2026-03-18 to 2026-03-25" in say(history, *paused, "--now", "2026-03-20T09:00")
    assert problems(history, "2026-03-20 09:00") == [("late", "dbt build --select orders")]


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["dbt biuld", "--until", "2027-01-01", "--reason", "x"], "Did you mean 'dbt build'?"),
        (["--until", "24/12/2026", "--reason", "x"], "--until takes a day such as"),
        (["--from", "2026-04-02", "--until", "2026-04-01", "--reason", "x"], "would end before it begins"),
        (["--until", "9999-01-01", "--reason", "x"], "To retire a job"),
        (["--until", "2026-04-01"], "Give --until and --reason"),
        (["--withdraw"], "No such pause"),
    ],
)
def test_a_mistaken_pause_is_refused(history, words, error):
    add_nights(history, NIGHTS[:1])
    done = dbt_ledger("pause", *words, "--db", history.db)

    assert (done.returncode > 0, error in done.stderr, history.rows("from declarations")) == (True, True, [])


def test_a_pause_with_no_start_hides_no_region_that_died_earlier(history):
    add_nights(history)
    add_nights(history, every("2026-03-02 05:00", 8, days=1), label="prod_eu", schema="eu")
    say(history, "pause", "--until", "2026-03-22", "--reason", "Holiday", "--now", "2026-03-17T18:00")

    assert problems(history, "2026-03-17 19:00", "environment, kind") == [("prod_eu", "late")]


def test_a_short_pause_does_not_start_a_long_age_again(history):
    history.nodes = [model("orders", **aged("7d"))]
    add_nights(history, ["2026-03-02 11:00"])
    say(history, "pause", "--from", "2026-03-07T01:00", "--until", "2026-03-07T03:00", "--reason", "Maintenance")

    assert [check(history, f"2026-03-09T{hour}:00") for hour in (12, 14)] == [0, 1]


@pytest.mark.parametrize("promise", [{"max_age": "26h"}, {"ready_by": "07:00 UTC"}], ids=["age", "deadline"])
def test_the_pause_of_a_job_covers_its_promises_after_a_run_by_hand(history, promise):
    history.nodes = [model("orders", config={"meta": {"ledger": promise}}), USERS]
    add_nights(history)
    add_nights(history, ["2026-03-17 15:00"], results=green(ORDERS), args={"select": ["orders"]})
    say(history, "pause", "dbt build", "--from", "2026-03-18", "--until", "2026-03-30", "--reason", "Freeze")

    assert [check(history, now) for now in ("2026-03-22T12:00", "2026-03-31T12:00")] == [0, 1]


def test_a_pause_puts_off_an_age_also_if_the_rhythm_was_broken_before_it(history):
    history.nodes = [model("orders", **aged("5d"))]
    add_nights(history, NIGHTS[:8])
    say(history, "pause", "--from", "2026-03-12", "--until", "2026-03-15", "--reason", "Holiday")

    assert problems(history, "2026-03-15 09:00") == []
    assert problems(history, "2026-03-21 09:00", "name") == [("orders",)]
