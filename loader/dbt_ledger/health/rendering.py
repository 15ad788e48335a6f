"""Lay a summary out as entries, in Markdown or as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dbt_ledger.common.json_output import to_json
from dbt_ledger.common.markdown import code_span
from dbt_ledger.common.terminal import printable
from dbt_ledger.health.concern import Concern, Phrase, Quoted
from dbt_ledger.health.summary import Summary, describe_job

_MOST_OF_A_KIND = 5
_MOST_WITH_DETAILS = 6
_LABELS = {"failed_batches": "gap", "maybe_slower": "slower?", "no_run": "no run", "skipped": "unbuilt"}


class StatusEntry(NamedTuple):
    severity: str
    label: str
    lines: list[Phrase]


def entries(concerns: Sequence[Concern], *, show_all: bool = False) -> Iterator[StatusEntry]:
    """Keep a bad morning to one screen: details for the worst few, and the first of each kind."""
    totals = Counter((concern.severity, concern.kind) for concern in concerns)
    seen = Counter[tuple[str, str]]()
    for position, concern in enumerate(concerns):
        kind = (concern.severity, concern.kind)
        seen[kind] += 1
        label = _LABELS.get(concern.kind, concern.kind)
        if show_all or seen[kind] <= _MOST_OF_A_KIND or totals[kind] == _MOST_OF_A_KIND + 1:
            details = concern.details if show_all or position < _MOST_WITH_DETAILS else ()
            yield StatusEntry(concern.severity, label, [concern.summary, *details])
        elif seen[kind] == _MOST_OF_A_KIND + 1:
            more = f"and {totals[kind] - _MOST_OF_A_KIND:,} more; `dbt-ledger status --all` lists them"
            yield StatusEntry(concern.severity, label, [[more]])


def plain(phrase: Phrase) -> str:
    return printable(" ".join("".join(phrase).split()))


def as_markdown(summary: Summary, *, show_all: bool = False) -> str:
    blocks = [f"### {_marked([Quoted(summary.project), ', ', Quoted(summary.environment)])}: {summary.headline}"]
    if summary.last_job:
        blocks.append(_marked(describe_job(summary.last_job)))
    items = []
    for _, label, (first, *details) in entries(summary.concerns, show_all=show_all):
        items += [f"- **{label.capitalize()}** {_marked(first)}", *(f"  - {_marked(detail)}" for detail in details)]
    return "\n\n".join(filter(None, [*blocks, "\n".join(items)]))


def as_json(summary: Summary) -> str:
    concerns = [
        concern._asdict() | {"summary": plain(concern.summary), "details": [plain(line) for line in concern.details]}
        for concern in summary.concerns
    ]
    return to_json(summary._asdict() | {"concerns": concerns}, indent=True).decode()


def _marked(phrase: Phrase) -> str:
    return "".join(_code_span(word) if isinstance(word, Quoted) else word for word in phrase)


def _code_span(text: str) -> str:
    return code_span(plain([text]))
