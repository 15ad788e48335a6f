"""Keep users' text from being read as Markdown."""

import re


def code_span(line: str) -> str:
    """Wrap text in a code span, where it cannot become a link, a mention or HTML."""
    ticks = more_backticks_than(line, 1)
    return f"`{line}`" if line and ticks == "`" else f"{ticks} {line} {ticks}"


def more_backticks_than(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
