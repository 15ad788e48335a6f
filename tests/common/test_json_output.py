from datetime import datetime

from dbt_ledger.common.json_output import to_json


def test_wide_integers_and_times_are_written_exactly():
    assert to_json({"n": [2**70], "at": datetime(2026, 3, 1)}) == b'{"n":[%d],"at":"2026-03-01T00:00:00Z"}' % 2**70
