import pytest

from simulator.driver import Group
from simulator.outcome import ALERTS
from support.soak import share_of

TEAMS = share_of(68, least=3)


def test_each_problem_of_many_teams_is_announced_once_and_resolved_only_when_it_is_mended(tmp_path):
    # The slow tests play the first nine teams.
    outcome = Group(range(9, 9 + TEAMS), tmp_path).play()

    print(outcome.summary())
    if faults := [fault for fault in outcome.faults if fault.reader == ALERTS]:
        pytest.fail(outcome.report(faults), pytrace=False)
    assert outcome.happenings["alerts that say new"] >= outcome.happenings["alerts that say resolved"] > TEAMS
