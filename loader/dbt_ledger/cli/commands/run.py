"""`dbt-ledger run`."""

from contextlib import suppress
from typing import Annotated

import typer

from dbt_ledger.cli.load_summary import conclude
from dbt_ledger.cli.options import (
    DEFAULT_DB,
    WRITE_WAIT_SECONDS,
    Db,
    Export,
    Job,
    Keep,
    LabelOption,
    Lineage,
    RunId,
    Wait,
)
from dbt_ledger.cli.output import tell, warn
from dbt_ledger.ingest.files import Labels
from dbt_ledger.ingest.sources.run.guard import never_fatal, run_guarded
from dbt_ledger.ingest.sources.run.loading import load_guarded

app = typer.Typer()


@app.command(rich_help_panel="Record", context_settings={"allow_interspersed_args": False})
def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="Such as: -- dbt build")],
    db: Db = DEFAULT_DB,
    env: LabelOption = None,
    job: Job = None,
    run_id: RunId = None,
    keep: Keep = None,
    wait: Wait = WRITE_WAIT_SECONDS,
    lineage: Lineage = True,
    export: Export = None,
) -> None:
    """Run a dbt command, load what it wrote, and exit with its code."""
    guarded = run_guarded(command, db, Labels(env, job, run_id), keep or (), warn)
    with suppress(KeyboardInterrupt), never_fatal(warn):
        report = load_guarded(guarded, db, keep or (), wait, lineage=lineage)
        conclude(report, db, None if guarded.was_interrupted else export, wait, write=tell)
    raise typer.Exit(guarded.exit_code)
