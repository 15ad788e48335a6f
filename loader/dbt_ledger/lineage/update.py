"""Bring the ledger's column lineage up to date. The ledger is held to read and to write, but not for long tracing."""

import math
from collections import defaultdict
from typing import NamedTuple

from dbt_ledger.common.options import WRITE_WAIT_SECONDS, Location
from dbt_ledger.common.sql_text import json_array, unnested
from dbt_ledger.history.opening import open_for_reading, open_for_writing
from dbt_ledger.lineage.project import Output, TooMuchToTraceError, TraceInput, TraceStep, trace_project, tracer_version
from dbt_ledger.lineage.records import Edge, Star, Trace
from dbt_ledger.store.ledger import Ledger

# Another writer waits about half a second for these.
_MOST_TRACED_WHILE_HELD = 200


class _Place(NamedTuple):
    project: str
    environment: str
    place: str
    place_id: int
    adapter_type: str | None
    evidence: str


Steps = dict[_Place, list[TraceStep]]


class Work(NamedTuple):
    nodes: dict[_Place, list[TraceInput]]
    edited_ids: dict[_Place, set[str]]
    known: dict[str, Output]


def update_lineage(db: Location, wait: float = WRITE_WAIT_SECONDS) -> None:
    """Trace the current models of each place that changed since it was last traced."""
    with open_for_reading(db, wait) as ledger:
        work = find_work(ledger)
    if work:
        trace_and_save(db, wait, work)


def find_work(ledger: Ledger) -> Work | None:
    """Read the nodes of the places whose lineage is out of date. Return None if there is nothing to do."""
    outdated = _outdated_places(ledger)
    if outdated or ledger.value("select count(*) from _ledger.orphaned_lineage"):
        return _read(ledger, outdated)
    return None


def quick_steps(work: Work) -> Steps | None:
    """Trace the work if few models need it, as on most nights."""
    try:
        return _steps(work, _MOST_TRACED_WHILE_HELD / max(len(work.nodes), 1))
    except TooMuchToTraceError:
        return None


def trace_and_save(db: Location, wait: float, work: Work) -> None:
    """Call it with the ledger closed."""
    steps = _steps(work, math.inf)
    with open_for_writing(db, wait) as ledger:
        save(ledger, steps, work)


def save(ledger: Ledger, steps: Steps, work: Work) -> None:
    ledger.write(lambda: _save(ledger, steps, work))


def _steps(work: Work, most_traced: float) -> Steps:
    return {
        place: list(trace_project(nodes, place.adapter_type, work.known, most_traced=most_traced))
        for place, nodes in work.nodes.items()
    }


def _outdated_places(ledger: Ledger) -> list[_Place]:
    rows = ledger.rows(
        """
        select project, environment, place, place_id, adapter_type, evidence::varchar from _ledger.lineage_places
        where not is_traced or tracer_version <> ? order by all
        """,
        [tracer_version()],
    )
    return [_Place(*row) for row in rows]


def _read(ledger: Ledger, places: list[_Place]) -> Work:
    known = ledger.rows(
        f"""
        select replace(key::varchar, '-', ''), columns, is_complete from _ledger.traces
        where trace_id in (select trace_id from _ledger.traced_nodes where project in (select {unnested("VARCHAR")}))
        """,
        [json_array(found.project for found in places)],
    )
    work = Work({place: [] for place in places}, defaultdict(set), {key: Output(*output) for key, *output in known})
    for found in places:
        query = f"select is_edited, {', '.join(TraceInput._fields)} from _ledger.lineage_inputs(?)"
        for is_edited, *fields in ledger.rows(query, [found.place_id]):
            work.nodes[found].append(node := TraceInput(*fields))
            if is_edited:
                work.edited_ids[found].add(node.unique_id)
    return work


def _save(ledger: Ledger, steps: Steps, work: Work) -> None:
    for found in _outdated_places(ledger):
        if found in steps:  # If not, a load came meanwhile, and traces its own, newer state.
            _write(ledger, found, steps[found], work.edited_ids[found])
    _remove_unused(ledger)


def _write(ledger: Ledger, found: _Place, steps: list[TraceStep], edited_ids: set[str]) -> None:
    traces = {step.key: step.trace for step in steps if step.trace}
    keys = json_array(step.key for step in steps if not step.trace)
    if ledger.value(
        f"select count(*) from (select {unnested('UUID')} as key) anti join _ledger.traces using (key)", [keys]
    ):
        return  # Another load removed a trace that we counted on. The place stays pending.
    ids, new_keys = ledger.intern("traces", (step.key for step in steps))
    _insert_traces(ledger, [(ids[key], key, traces[key]) for key in new_keys])

    scope = {"project": found.project, "environment": found.environment, "place": found.place}
    here = "where project = ? and environment = ? and place = ?"
    wanted = {(step.unique_id, ids[step.key], step.unique_id in edited_ids) for step in steps}
    stored = set(ledger.rows(f"select unique_id, trace_id, is_edited from _ledger.traced_nodes {here}", found[:3]))
    ledger.execute(
        f"delete from _ledger.traced_nodes {here} and unique_id in (select {unnested('VARCHAR')})",
        [*found[:3], json_array(unique_id for unique_id, *_ in stored - wanted)],
    )
    names = ("unique_id", "trace_id", "is_edited")
    ledger.insert("traced_nodes", [scope | dict(zip(names, row, strict=True)) for row in sorted(wanted - stored)])
    ledger.execute(f"delete from _ledger.traced_places {here}", found[:3])
    ledger.insert("traced_places", [scope | {"evidence": found.evidence, "tracer_version": tracer_version()}])


def _insert_traces(ledger: Ledger, traces: list[tuple[int, str, Trace]]) -> None:
    summaries = [
        {"trace_id": trace_id, "key": key, **{k: v for k, v in trace._asdict().items() if k not in ("edges", "stars")}}
        for trace_id, key, trace in traces
    ]
    ledger.insert("traces", summaries)
    for table, fields, rows in (
        ("trace_edges", Edge._fields, [(trace_id, *edge) for trace_id, _, trace in traces for edge in trace.edges]),
        ("trace_stars", Star._fields, [(trace_id, *star) for trace_id, _, trace in traces for star in trace.stars]),
    ):
        ledger.insert_tuples(table, ("trace_id", *fields), rows)


def _remove_unused(ledger: Ledger) -> None:
    for table in ("traced_nodes", "traced_places"):
        ledger.execute(
            f"delete from _ledger.{table} where (project, environment, place) in (from _ledger.orphaned_lineage)"
        )
    for table in ("trace_edges", "trace_stars", "traces"):
        ledger.execute(f"delete from _ledger.{table} where trace_id not in (select trace_id from _ledger.traced_nodes)")
