"""Read what the user has said with `label`, `pause` and `accept`."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from dbt_ledger.common.sql_text import among
from dbt_ledger.history.identify.names import EnvironmentLabel, EnvironmentNames, Rename
from dbt_ledger.history.jobs.declared import Pause, ScheduleEnd
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger


class SaidOfPlace(NamedTuple):
    pauses: list[Pause]
    schedule_ends: list[ScheduleEnd]


def read_environment_names(ledger: Ledger) -> EnvironmentNames:
    rows = ledger.rows(sql_files.script("reading/environment_names"))
    return EnvironmentNames(
        renames=[Rename(*fields) for kind, *fields in rows if kind == "rename"],
        labels=[EnvironmentLabel(*fields) for kind, *fields in rows if kind == "label"],
        one_place={(project, environment) for kind, project, environment, _ in rows if kind == "one place"},
    )


def read_said_of_places(ledger: Ledger, place_ids: Collection[int]) -> dict[int, SaidOfPlace]:
    said: dict[int, SaidOfPlace] = defaultdict(lambda: SaidOfPlace([], []))
    sql = sql_files.narrowed("reading/said_of_places", among("place_id", place_ids))
    for place_id, kind, moment, ends_at, job, gap_seconds, *flags in ledger.rows(sql):
        if kind == "pause":
            said[place_id].pauses.append(Pause(moment, ends_at, job))
        else:
            said[place_id].schedule_ends.append(ScheduleEnd(job, moment, timedelta(seconds=gap_seconds), *flags))
    return said
