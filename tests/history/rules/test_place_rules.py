"""Which places are live, and which one stands for its environment."""

import pytest

from dbt_ledger.history.identify.names import EnvironmentNames
from dbt_ledger.history.jobs.place_states import Execution, PlaceUse, place_rows
from support.rules import day


def use(place_id, nights, *, has_rhythm=True, hour=2):
    executions = [Execution(night, day(night, hour)) for night in nights]
    first, last = executions[0].started_at, executions[-1].started_at
    given = PlaceUse(place_id, 0, "shop", "prod", f"wh.{place_id}", first, last, last, first, nights[-1], has_rhythm)
    given = given._replace(due_times=[(day(nights[-1] + 1), day(nights[-1] + 1, 4), 86400)] * has_rhythm)
    return given._replace(first_executions=executions[:3], last_executed_at=last, recent_builds=len(nights))


def states(*uses, models=None):
    def read_models(place_ids):
        return {place_id: frozenset((models or {}).get(place_id, "ab")) for place_id in place_ids}

    return [(row.state, row.is_judged) for row in sorted(place_rows(uses, read_models, EnvironmentNames()))]


LIVE = ("live", True)


@pytest.mark.parametrize(
    ("second", "first_state"),
    [
        (use(2, range(1, 30)), LIVE),
        (use(2, [10], has_rhythm=False, hour=15), LIVE),
        (use(2, [10], has_rhythm=False), ("superseded", True)),
        (use(2, range(10, 20)), ("superseded", False)),
    ],
    ids=["a tenant beside it", "a trial", "a move", "a move long ago"],
)
def test_a_place_is_superseded_by_one_that_began_after_its_last_build(second, first_state):
    assert states(use(1, range(1, 10)), second) == [first_state, LIVE]


def test_a_place_of_other_models_supersedes_nothing():
    assert states(use(1, range(1, 10)), use(2, range(10, 20)), models={2: "xy"}) == [LIVE, LIVE]


def test_places_that_are_each_built_once_do_not_take_over_a_schedule():
    once = [use(number, [8 + number], has_rhythm=False) for number in (2, 3)]

    assert states(use(1, range(1, 10)), *once)[0] == LIVE


def test_a_place_with_no_rhythm_lapses_after_a_week():
    assert states(use(1, range(1, 20)), use(2, [3], has_rhythm=False)) == [LIVE, ("lapsed", False)]


def test_a_place_that_production_has_used_for_over_a_week_does_not_lapse():
    assert states(use(1, range(1, 40)), use(2, [3, 8, 14], has_rhythm=False)) == [LIVE, LIVE]
