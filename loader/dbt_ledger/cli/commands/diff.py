"""`dbt-ledger diff`."""

from enum import StrEnum
from typing import Annotated

import typer

from dbt_ledger.cli.options import DEFAULT_DB, READ_WAIT_SECONDS, Db, PlaceOption, Project, Wait
from dbt_ledger.cli.output import say, warn
from dbt_ledger.common.collector import collector_paused
from dbt_ledger.common.json_output import to_json

app = typer.Typer()


class DiffFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


@app.command(rich_help_panel="Change")
@collector_paused()
def diff(
    before: Annotated[
        str, typer.Argument(metavar="A", help="An invocation, a target folder, or what an environment has built.")
    ],
    after: Annotated[
        str, typer.Argument(metavar="B", help="An invocation, a target folder, or an environment's latest manifest.")
    ],
    output_format: Annotated[
        DiffFormat, typer.Option("--format", help="markdown is for a pull request.")
    ] = DiffFormat.TEXT,
    db: Db = DEFAULT_DB,
    env: Annotated[
        str | None, typer.Option("--env", metavar="NAME", help="Whose history gives the times. By default, A's.")
    ] = None,
    project: Project = None,
    place: PlaceOption = None,
    wait: Wait = READ_WAIT_SECONDS,
) -> None:
    """Show what changed from A to B, what Slim CI would rebuild, and the exposures affected."""
    from dbt_ledger.compare.diff.markdown import as_markdown
    from dbt_ledger.compare.diff.named import diff_named
    from dbt_ledger.compare.diff.text import as_text

    report = diff_named(db, wait, before, after, env=env, project=project, place=place, warn=warn)
    if output_format is DiffFormat.JSON:
        say(to_json(report, indent=True).decode())
    else:
        say(as_markdown(report) if output_format is DiffFormat.MARKDOWN else as_text(report))
