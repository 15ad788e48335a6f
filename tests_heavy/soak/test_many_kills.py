from random import Random

import pytest

from support.crashes import COMMANDS, kill_many


@pytest.mark.parametrize("command", COMMANDS)
def test_200_kills_each_leave_a_whole_ledger_that_a_rerun_completes(tmp_path, command):
    moments = kill_many(tmp_path, command, 200, Random(command))

    print(f"Kills of {command}, by where they fell among its commits:", dict(moments))
    assert moments.total() - moments["too late"] >= 160
