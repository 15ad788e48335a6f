"""Find an environment's last good state: one that Slim CI can trust to describe what is in the warehouse."""

from collections import defaultdict
from typing import NamedTuple

from dbt_ledger.artifacts.selection import Graph
from dbt_ledger.artifacts.selection.graph import dig, reachable
from dbt_ledger.common.errors import LedgerError
from dbt_ledger.common.sql_text import json_array, unnested
from dbt_ledger.common.words import some
from dbt_ledger.compare.comparison import Comparison
from dbt_ledger.compare.states.masked import align
from dbt_ledger.compare.states.state import State, StoredEntry, StoredRun
from dbt_ledger.compare.states.stored import runs_where, stored_definitions, stored_state
from dbt_ledger.store.environments import Environment
from dbt_ledger.store.ledger import Ledger


class NoGoodStateError(LedgerError):
    """No run of the environment qualifies."""


class GoodState(NamedTuple):
    run: StoredRun
    # Why the environment's last green execution was passed over, if it was.
    passed_over: str | None
    # As old as the environment's history, and never run in it: prod leaves these out on purpose.
    never_run: list[str]


class Buildable(NamedTuple):
    """A row of `_ledger.last_builds`."""

    unique_id: str
    resource_type: str
    definition_id: int
    is_built: bool
    evidence_file_id: int | None
    evidence_sequence: int


class Unbuilt(NamedTuple):
    """A node that has not been built as the manifest defines it."""

    node: Buildable
    # The definitions that together make it so. Empty if a deleted macro does.
    causes: set[int]


def last_good_state(ledger: Ledger, environment: Environment) -> GoodState:
    condition = "environment_id = ? and invocation_id in (select invocation_id from _ledger.green_jobs)"
    green = runs_where(ledger, condition, [environment.environment_id])
    reasons: list[str] = []
    ruled_out: set[str] = set()
    for run in green:
        if run.invocation_id in ruled_out:
            continue
        if run.manifest_file_id is None:
            reasons.append(f"{run} has no manifest of its own (`dbt-ledger run` loads it before it is overwritten)")
            continue
        nodes = _last_builds(ledger, run)
        never_run = [node for node in nodes if not node.is_built]
        if unbuilt := _unbuilt(ledger, run, nodes):
            reasons.append(f"{run} has definitions that were never built: {some([u.node.unique_id for u in unbuilt])}")
            ruled_out |= _sharing_the_fault(ledger, run, unbuilt)
        elif never_run and 2 * _models(never_run) >= _models(nodes):
            reasons.append(f"by {run}, too little had been built: not {some([n.unique_id for n in never_run])}")
            break
        else:
            return GoodState(run, next(iter(reasons), None), [node.unique_id for node in never_run])
    reason = next(iter(reasons), "none of its executions ended without failure")
    raise NoGoodStateError(f"{environment.environment} ({environment.project}) has no good state: {reason}.")


def _models(nodes: list[Buildable]) -> int:
    return sum(node.resource_type == "model" for node in nodes)


def _last_builds(ledger: Ledger, run: StoredRun) -> list[Buildable]:
    rows = ledger.rows(
        f"select {', '.join(Buildable._fields)} from _ledger.last_builds(?, ?, ?)",
        [run.environment.environment_id, run.sequence, run.manifest_file_id],
    )
    return [Buildable._make(row) for row in rows]


def _unbuilt(ledger: Ledger, run: StoredRun, nodes: list[Buildable]) -> list[Unbuilt]:
    """Set each node against the manifest of its last build. Only the entries that differ are read."""
    if failed := [Unbuilt(node, {node.definition_id}) for node in nodes if node.evidence_file_id is None]:
        return failed
    earlier = [node for node in nodes if node.evidence_file_id != run.manifest_file_id]
    if not earlier or not (differences := _differences(ledger, run, earlier)):
        return []

    # Orchestrators build each model in an invocation of its own. Those that agree on what models share go together.
    groups: dict[frozenset[tuple[str, int | None]], list[Buildable]] = defaultdict(list)
    ids = {node.unique_id for node in nodes}
    shared = {
        file_id: frozenset((unique_id, then) for unique_id, (then, _) in found.items() if unique_id not in ids)
        for file_id, found in differences.items()
    }
    for node in earlier:
        groups[shared.get(node.evidence_file_id, frozenset())].append(node)

    state = stored_state(ledger, run)
    stored = stored_definitions(ledger, {then for found in differences.values() for then, _ in found.values() if then})
    now = {unique_id: current for found in differences.values() for unique_id, (_, current) in found.items()}
    unbuilt = []
    for overlay, group in groups.items():
        then = dict(overlay)
        for node in group:
            if own := differences.get(node.evidence_file_id, {}).get(node.unique_id):
                then[node.unique_id] = own[0]
        entries = {unique_id: stored[found] if found else None for unique_id, found in then.items()}
        for node, changed in _modified(state, entries, group):
            causes = {now.get(unique_id, node.definition_id) for unique_id in changed}
            unbuilt.append(Unbuilt(node, set() if None in causes else {node.definition_id, *filter(None, causes)}))
    return unbuilt


def _differences(
    ledger: Ledger, run: StoredRun, nodes: list[Buildable]
) -> dict[int | None, dict[str, tuple[int | None, int | None]]]:
    """By earlier manifest and unique id, the definition then and now of these nodes, macros and ephemeral models."""
    rows = ledger.rows(
        f"""
        with built as (select {unnested("INTEGER")} as file_id, {unnested("VARCHAR")} as unique_id)
        select file_id, unique_id, then_id, now_id from _ledger.edits_since('built', ?)
        """,
        [json_array(n.evidence_file_id for n in nodes), json_array(n.unique_id for n in nodes), run.manifest_file_id],
    )
    differences: dict[int | None, dict[str, tuple[int | None, int | None]]] = defaultdict(dict)
    for file_id, unique_id, then, now in rows:
        differences[file_id][unique_id] = then, now
    return differences


def _modified(
    state: State, then: dict[str, StoredEntry | None], nodes: list[Buildable]
) -> list[tuple[Buildable, set[str]]]:
    """Return the nodes that `then` defined otherwise, each with what changed: itself, macros or ephemeral parents."""
    previous = {section: dict(state.manifest[section]) for section in ("nodes", "macros")}
    current = {section: dict(entries) for section, entries in previous.items()}
    for unique_id, entry in then.items():
        section = "macros" if unique_id.startswith("macro.") else "nodes"
        if entry is None:
            previous[section].pop(unique_id, None)
            continue
        previous[section][unique_id] = old = entry.decoded()
        if (latest := state.entries.get(unique_id)) and (entry.is_masked or latest.is_masked):
            current[section][unique_id] = new = latest.decoded()
            align(entry, old, latest, new)

    graph = Graph(current)
    comparison = Comparison(graph, previous)
    is_inlined = {key for key, node in graph.nodes.items() if dig(node, "config", "materialized") == "ephemeral"}
    inlined = {key: [parent for parent in parents if parent in is_inlined] for key, parents in graph.parents.items()}
    found = []
    for node in nodes:
        parts = {node.unique_id} | reachable(inlined, [node.unique_id])
        changed = {part for part in parts if comparison.has_modified_content(part)}
        if changed := changed.union(*map(comparison.changed_macros_of, parts)):
            found.append((node, changed))
    return found


def _sharing_the_fault(ledger: Ledger, run: StoredRun, unbuilt: list[Unbuilt]) -> set[str]:
    """Earlier runs with the same unbuilt definitions, so that a fault of months is not examined night by night."""
    if not (oldest := min((u for u in unbuilt if u.causes), key=lambda u: max(u.causes), default=None)):
        return set()
    rows = ledger.rows(
        f"""
        select invocation_id from _ledger.invocations
        inner join _ledger.entries on entries.file_id = invocations.manifest_file_id
        where environment_id = ? and sequence >= ? and definition_id in (select {unnested("INTEGER")})
        group by invocation_id having count(*) = ?
        """,
        [run.environment.environment_id, oldest.node.evidence_sequence, json_array(oldest.causes), len(oldest.causes)],
    )
    return {invocation_id for (invocation_id,) in rows}
