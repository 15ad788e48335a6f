"""Turn last night's invocations into bars on threads."""

from collections.abc import Mapping

from dbt_ledger.publish.report.questions import Ask
from dbt_ledger.store.ledger import Record

NIGHT_HOURS = 12
MOST_RUNS = 8
# More than a screen can tell apart, and quick to draw.
MOST_BARS = 1_200


def last_night(executions: list[Record]) -> list[Record]:
    return [run for run in executions if executions[-1]["started_at"] - run["started_at"] < NIGHT_HOURS * 3_600_000]


def worth_drawing(night: list[Record]) -> list[Record]:
    """Return the newest and the longest, in order of time."""
    longest = sorted(night[:-1], key=lambda run: run["seconds"] or 0, reverse=True)[: MOST_RUNS - 1]
    return [run for run in night if run in longest or run is night[-1]]


def draw_run(ask: Ask, run: Record, names: Mapping[str, str]) -> Record:
    steps = ask("steps", invocation_id=run["invocation_id"])
    path = ask("critical_path", invocation_id=run["invocation_id"])
    for step in [*steps, *path]:
        step["name"] = names.get(step["unique_id"], step["name"])
    origin = min((step["start"] for step in steps), default=0)
    for step in steps:
        step["start"], step["end"] = round(step["start"] - origin, 3), round(step["end"] - origin, 3)
        step["node_count"] = 1
    return run | {"bars": _merged(steps) if len(steps) > MOST_BARS else steps, "critical_path": path}


def _merged(steps: list[Record]) -> list[Record]:
    """Join short neighbours that ended alike, but not the critical path, nor failures and warnings while few."""
    threads = {step["thread"] for step in steps}
    shortest = max(step["end"] for step in steps) * len(threads) / MOST_BARS
    trouble = ("failure", "warning")
    kept_apart = trouble if sum(step["outcome"] in trouble for step in steps) <= MOST_BARS else ()
    bars: list[Record] = []
    can_grow = False
    for step in steps:
        is_notable = step["is_critical"] or step["outcome"] in kept_apart
        is_small = not is_notable and step["end"] - step["start"] < shortest
        if can_grow and is_small and _follows(bars[-1], step, shortest):
            last = bars[-1]
            last |= {"end": max(last["end"], step["end"]), "node_count": last["node_count"] + 1}
            last |= {"unique_id": None, "name": None}
        else:
            bars.append(step)
        can_grow = is_small
    return bars


def _follows(bar: Record, step: Record, shortest: float) -> bool:
    """Tell whether a step can join the bar before it without hiding a wait that would show."""
    is_close = step["start"] - bar["end"] < shortest / 4
    is_alike = bar["thread"] == step["thread"] and bar["outcome"] == step["outcome"]
    return bool(is_alike and is_close and step["end"] - bar["start"] < 2 * shortest)
