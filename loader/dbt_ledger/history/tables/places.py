"""Keep `_ledger.places` current."""

from collections.abc import Collection
from datetime import datetime
from functools import partial

from dbt_ledger.common.sql_text import among, json_array, unnested
from dbt_ledger.history.jobs.place_states import Execution, PlaceRow, PlaceUse, place_rows
from dbt_ledger.history.tables.said import read_environment_names
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger, Record


def settle_places(ledger: Ledger, projects: Collection[str]) -> tuple[list[PlaceRow], list[PlaceRow]]:
    """Work out again the places of these projects, and of those that have a place of the same name.

    Return them all, and those that have begun or ceased to go on with the schedules of another.
    """
    related = ledger.value(sql_files.script("reading/related_projects"), [json_array(projects)])
    in_projects = f"project in (select {unnested('VARCHAR')})"
    spans = ledger.records(
        f"""
        select
            *,
            due_times is not null as has_rhythm,
            (project, environment) in (select (project, environment) from _ledger.schedule_ends) as has_ended_schedule,
            (project, environment, place) in (select (project, environment, place) from _ledger.schedule_ends)
                as has_own_ending
        from _ledger.place_spans
        left join (
            select place_id, list(distinct (due_at, late_at, gap_seconds)) as due_times
            from _ledger.rhythms where node_ids is not null group by place_id
        ) using (place_id)
        where {in_projects} order by first_seen_at, project, environment, place
        """,
        [json_array(related)],
    )
    rows = place_rows(list(map(_use, spans)), partial(_models, ledger), read_environment_names(ledger))
    columns = ", ".join(PlaceRow._fields)
    sql = f"select {columns} from _ledger.places where {in_projects}"
    stored = set(map(PlaceRow._make, ledger.rows(sql, [json_array(related)])))
    stale_ids = [row[0] for row in stored.difference(rows)]
    if stale_ids:
        ledger.execute(f"delete from _ledger.places where {among('place_id', stale_ids)}")
    ledger.insert_tuples("places", PlaceRow._fields, sorted(set(rows) - stored))
    successions = {(row.place_id, row.heir_id) for row in stored} ^ {(row.place_id, row.heir_id) for row in rows}
    heir_ids = {heir_id for _, heir_id in successions}
    return rows, [row for row in rows if row.place_id in heir_ids]


def all_places(ledger: Ledger) -> list[PlaceRow]:
    return list(map(PlaceRow._make, ledger.rows(f"select {', '.join(PlaceRow._fields)} from _ledger.places")))


def _use(span: Record) -> PlaceUse:
    use = PlaceUse(**{name: span[name] for name in PlaceUse._fields})
    executions = [Execution(**execution) for execution in span["first_executions"] or ()]
    return use._replace(
        due_times=span["due_times"] or (),
        first_executions=executions,
        last_executed_at=span["last_executed_at"] or datetime.min,
    )


def _models(ledger: Ledger, place_ids: list[int]) -> dict[int, frozenset[str]]:
    models = dict.fromkeys(place_ids, frozenset[str]())
    for alike_ids, names in ledger.rows(sql_files.script("reading/recent_models"), [json_array(place_ids)]):
        models.update(dict.fromkeys(alike_ids, frozenset(names)))
    return models
