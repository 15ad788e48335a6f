"""`dbt-ledger backup`."""

from pathlib import Path
from typing import Annotated

import typer

from dbt_ledger.cli.options import DEFAULT_DB, WRITE_WAIT_SECONDS, Db, Wait
from dbt_ledger.cli.output import say, warn
from dbt_ledger.ingest.sources.pending.folder import waiting
from dbt_ledger.upkeep.backup import back_up

app = typer.Typer()


@app.command(rich_help_panel="Upkeep")
def backup(
    destination: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, or an earlier backup to replace.")],
    db: Db = DEFAULT_DB,
    wait: Wait = WRITE_WAIT_SECONDS,
) -> None:
    """Write a consistent copy of the ledger, your own tables included."""
    back_up(db, destination, wait)
    say(f"Backed up {db} to {destination}.")
    if waiting(db):
        warn("The pending files are not in it. `dbt-ledger load` takes them in.")
