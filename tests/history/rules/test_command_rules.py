"""When a failed command is made good, and how an open one is worded."""

from dataclasses import dataclass, field
from datetime import timedelta

import pytest

from dbt_ledger.history.jobs.making_good import LaterCommands, first_progress, follow
from dbt_ledger.history.problems.commands import Explanation, OpenFailure
from support.rules import ORDERS, RAW, command, day, shop, summaries


@dataclass
class Aftermath:
    # By sequence, the nodes that had a result.
    results: dict = field(default_factory=dict)
    removed: tuple = ()

    def last_result(self, node_id):
        return max((sequence for sequence, nodes in self.results.items() if node_id in nodes), default=0)

    def has_left_the_project(self, node_id, after):
        return node_id in self.removed

    def first_results(self, failure, until, *, in_its_run):
        wanted = sorted((sequence for sequence in self.results if failure.sequence < sequence <= until), reverse=True)
        return {node_id: sequence for sequence in wanted for node_id in self.results[sequence]}

    def first_manifest(self, after, *, executed):
        return after + 1


def died(**fields):
    return command(
        1, **{"ending": "died", "exit_code": 2, "owed_node_ids": [RAW, ORDERS], "has_left_nodes": True} | fields
    )


def progress(failure, *later, usual_seconds=None, **aftermath):
    before = first_progress(failure, usual_seconds)
    return follow(failure, before, LaterCommands([failure, *later]), 0, Aftermath(**aftermath))


TASK = {"given_job": "nightly", "run_id": "r1", "job_run_id": "r1"}
CHECK = {"command": "freshness", "command_to_rerun": "dbt source freshness", "owed_node_ids": None}


@pytest.mark.parametrize(
    ("failure", "later", "made_good"),
    [
        (died(), command(2), 2),
        (died(**CHECK), command(2, request="with a var", typed_request=None, **CHECK), 2),
        (died(**CHECK), command(2, request="of others", typed_request=None, **CHECK | {"command_to_rerun": "x"}), None),
        (died(), command(2, request="dbt run", typed_request="dbt run"), None),
        (died(), command(2, ending="died"), None),
        (died(), command(2, role="retry"), None),
        (died(role="retry", owed_node_ids=None), command(2, request="another"), 2),
        (died(has_left_nodes=False), command(2, role="retry"), 2),
        (died(has_left_nodes=False), command(2, role="retry", is_empty_retry=True), None),
        (died(given_job="eu"), command(2, given_job="us"), None),
        (died(given_job="eu"), command(2), 2),
        (died(task="eu", **TASK), command(2, task="us", **TASK), None),
        (died(task="eu", **TASK), command(2, task="eu", **TASK), 2),
        (died(states_selection=False), command(2), None),
        (died(states_selection=False), command(9), 9),
        (died(owed_node_ids=None, given_job="nightly"), command(2, request="x", typed_request="x", **TASK), 2),
        (died(owed_node_ids=None, command="parse", typed_request=None, request="dbt parse"), command(5), 2),
    ],
)
def test_which_later_command_makes_a_failure_good(failure, later, made_good):
    assert progress(failure, later).made_good_sequence == made_good


def test_a_failure_is_made_good_when_the_last_of_its_nodes_has_run():
    assert progress(died(), results={2: [RAW]}).unrun_node_ids == [ORDERS]
    assert progress(died(), results={2: [RAW], 3: [ORDERS], 4: [RAW, ORDERS]}).made_good_sequence == 3


def test_a_node_that_was_removed_is_not_owed_for_as_long_as_it_stays_away():
    removed = progress(died(), results={3: [RAW]}, removed=[ORDERS])
    assert (removed.made_good_sequence, removed.rests_on_removal) == (3, True)

    back = follow(died(), removed, LaterCommands([]), 9, Aftermath({3: [RAW]}))
    assert (back.made_good_sequence, back.unrun_node_ids) == (None, [ORDERS])


def test_only_its_own_run_redoes_a_failure_within_that_run():
    failure = died(task="eu", **TASK)

    assert progress(failure, command(2, task="eu", **TASK)).is_redone_in_its_run
    assert not progress(failure, command(2, task="us", **TASK)).is_redone_in_its_run
    assert not progress(failure, command(2)).is_redone_in_its_run


def test_a_command_whose_log_breaks_off_is_given_half_as_long_again():
    going = died(ending="cut_short", is_unended=True, exit_code=None)
    other_job = command(2, request="dbt run -s a", selection="-s a", began_at=day(1) + timedelta(minutes=30))

    assert progress(going, other_job, usual_seconds=3600).running_until == day(1) + timedelta(minutes=95)
    assert progress(going, other_job).running_until == day(1) + timedelta(hours=6, minutes=15)
    assert progress(going, other_job, usual_seconds=600).running_until is None


@pytest.mark.parametrize(
    ("failure", "summary"),
    [
        (OpenFailure(died()), "dbt build exited with 2 at 2026-03-01 02:00, and no node reports why"),
        (OpenFailure(died(), explanation=Explanation("failed", "Bad")), "dbt build exited with 2 at 2026-03-01 02:00"),
        (OpenFailure(died(exit_code=143)), "dbt build exited with 143 at 2026-03-01 02:00: it was stopped (SIGTERM)"),
        (
            OpenFailure(died(ending="failed"), explanation=Explanation(cause_unique_id="macro.shop.grant_all")),
            "operation grant_all failed in dbt build at 2026-03-01 02:00",
        ),
    ],
)
def test_an_open_failure_says_what_is_known_of_its_cause(failure, summary):
    assert [words for _, _, words in summaries(shop(), failed_commands=[failure])] == [summary]


def test_a_command_that_may_still_be_going_shows_only_once_it_cannot_be():
    going = [OpenFailure(died(ending="cut_short"), running_until=day(1, 8))]

    assert [len(summaries(shop(), day(1, hour), failed_commands=going)) for hour in (7, 8)] == [0, 1]
