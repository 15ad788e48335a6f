"""A diff for a pull request. All of the user's text stands in code spans and fences, where it can only be text."""

from collections.abc import Iterable, Iterator

from dbt_ledger.common.markdown import code_span, more_backticks_than
from dbt_ledger.common.words import counted, some
from dbt_ledger.compare.diff import wording
from dbt_ledger.compare.diff.changes import Change, shown
from dbt_ledger.compare.diff.report import Diff, Exposure

# GitHub refuses a comment of over 65,536 characters. These are each section's share.
_ROOM = {"reason": 3_000, "exposure": 8_000, "change": 16_000, "SQL diff": 24_000, "node": 8_000}
_LONGEST_SPAN = 200
_LONGEST_SQL = 6_000


def as_markdown(diff: Diff) -> str:
    blocks = [
        f"### dbt: {counted(len(diff.changes), 'change')}",
        f"From {_span(diff.before.description)} to {_span(diff.after.description)}.",
        " ".join([f"**{wording.rebuild_summary(diff)}**", *wording.time_summary(diff)]),
    ]
    if diff.full_build_reasons:
        blocks += [
            "**A full build is advised:**",
            _fitted((f"- {_span(r)}" for r in diff.full_build_reasons), "reason"),
        ]
    if diff.exposures:
        blocks += ["#### Exposures affected", _fitted(map(_exposure, diff.exposures), "exposure")]
    if diff.changes:
        blocks += ["#### Changes", _fitted(map(_change, diff.changes), "change")]
    if sql := [_sql(change.unique_id, change.sql_diff) for change in diff.changes if change.sql_diff]:
        blocks.append(_folded("SQL", _fitted(sql, "SQL diff")))
    if relations := wording.relations(diff):
        lines = (f"- {_span(node.unique_id)}: {wording.node_time(node)}" for node in relations)
        blocks.append(_folded("What is rebuilt, tests aside", _fitted(lines, "node")))
    return "\n\n".join(blocks)


def _change(change: Change) -> str:
    how = wording.how(change)
    lines = [f"- {change.change} {_span(change.unique_id)}" + (f" ({how})" if how else "")]
    lines += [f"  - {_span(s.name)}: {_span(shown(s.before))} → {_span(shown(s.after))}" for s in change.settings]
    lines += [f"  - calls {_span(some(change.macros))}"] if change.macros else []
    return "\n".join(lines)


def _exposure(exposure: Exposure) -> str:
    contact = ", ".join(filter(None, [exposure.owner, *exposure.owner_emails]))
    parts = [_span(exposure.label)]
    parts += [f"owned by {_span(contact)}"] if contact else []
    parts += [f"below {_span(some(exposure.causes, 3))}"] if exposure.causes else []
    return f"- {', '.join(parts)}"


def _sql(unique_id: str, sql_diff: str) -> str:
    text = sql_diff if len(sql_diff) <= _LONGEST_SQL else f"{sql_diff[:_LONGEST_SQL]}\n… (cut short)"
    fence = more_backticks_than(text, 3)
    return f"{_span(unique_id)}\n\n{fence}diff\n{text}\n{fence}\n"


def _span(text: str) -> str:
    text = " ".join(text.split())
    return code_span(text if len(text) <= _LONGEST_SPAN else f"{text[:_LONGEST_SPAN]}…")


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _fitted(items: Iterable[str], noun: str) -> str:
    return "\n".join(_within(items, noun))


def _within(items: Iterable[str], noun: str) -> Iterator[str]:
    room, left_out = _ROOM[noun], 0
    for item in items:
        if len(item) < room:
            room -= len(item) + 1
            yield item
        else:
            left_out += 1
    if left_out:
        yield f"\n…and {counted(left_out, f'more {noun}')}. `--format text` lists everything."
