"""`dbt-ledger demo`."""

import shlex
from typing import Annotated

import typer

from dbt_ledger.cli.answers import print_answer
from dbt_ledger.cli.load_summary import print_summary
from dbt_ledger.cli.output import progress_bar, say
from dbt_ledger.common.address import may_exist
from dbt_ledger.common.errors import LedgerError
from dbt_ledger.common.options import ledger_location
from dbt_ledger.ingest.demo import HISTORY, PROJECT
from dbt_ledger.ingest.loading import load
from dbt_ledger.store.connection import open_for_reading

app = typer.Typer()

_ANSWERS = {
    "How well is the project described and tested?": (
        "select resource_type, node_count, described_percent, tested_percent from coverage where environment = 'prod'"
    ),
    "Which models are slowest?": (
        "select rank, name, recent_seconds, build_count from slowest_models where environment = 'prod' limit 5"
    ),
    "Which tests have failed?": (
        "select started_at::date as day, name, status, failures from failed_tests where environment = 'prod'"
    ),
}


@app.command(rich_help_panel="Record")
def demo(
    # Never DBT_LEDGER_DB: made-up history does not belong in a real ledger.
    db: Annotated[
        str, typer.Option("--db", metavar="FILE", callback=ledger_location, help="The ledger to make.")
    ] = "demo.duckdb",
) -> None:
    """Make a ledger from two recorded weeks of the demo project, and show three answers."""
    if may_exist(db):
        with open_for_reading(db) as ledger:
            if other := ledger.value("select project from _ledger.invocations where project <> ?", [PROJECT]):
                raise LedgerError(
                    f"{ledger.name} holds the history of {other}. Name a new file for the demo with --db."
                )
    with progress_bar("Loading") as progress:
        print_summary(load(HISTORY, db=db, progress=progress))
    with open_for_reading(db) as ledger:
        for question, sql in _ANSWERS.items():
            say(f"\n{question}\n")
            print_answer(ledger, ledger.connection.sql(sql))
    option = f"--db {shlex.quote(ledger.name)}"
    say(f"\nNext, try `dbt-ledger status {option}` or `dbt-ledger query help {option}`.")
