"""`dbt-ledger pull`."""

import os
import re
from contextlib import closing
from datetime import datetime
from typing import Annotated

import typer

from dbt_ledger.cli.load_summary import print_summary
from dbt_ledger.cli.options import DEFAULT_DB, WRITE_WAIT_SECONDS, Db, Keep, Lineage, Wait
from dbt_ledger.cli.output import progress_bar, say, tell
from dbt_ledger.common.errors import UsageError
from dbt_ledger.common.extras import needing_extra
from dbt_ledger.common.words import counted
from dbt_ledger.ingest.load_report import LoadError

app = typer.Typer()

_TOKEN_VARIABLE = "DBT_CLOUD_API_TOKEN"


@app.command(rich_help_panel="Record")
def pull(
    host: Annotated[
        str, typer.Option("--host", envvar="DBT_CLOUD_HOST", metavar="HOST", help="Such as ab123.us1.dbt.com.")
    ],
    account_id: Annotated[int, typer.Option(envvar="DBT_CLOUD_ACCOUNT_ID", metavar="ID", help="The account.")],
    project_id: Annotated[int | None, typer.Option(metavar="ID", help="Only this project's runs.")] = None,
    environment_id: Annotated[int | None, typer.Option(metavar="ID", help="Only this environment's runs.")] = None,
    job_id: Annotated[int | None, typer.Option(metavar="ID", help="Only this job's runs.")] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Only runs from this UTC day on.")
    ] = None,
    db: Db = DEFAULT_DB,
    env: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Your own name for the environment. It needs --environment-id or --job-id."),
    ] = None,
    keep: Keep = None,
    wait: Wait = WRITE_WAIT_SECONDS,
    lineage: Lineage = True,
) -> None:
    """Load finished runs from the dbt platform, with the token in DBT_CLOUD_API_TOKEN."""
    with needing_extra("platform", "Pulling from the dbt platform"):
        from dbt_ledger.ingest.sources.platform import api, pulling

    if env and environment_id is None and job_id is None:
        raise UsageError("--env would put all of the account's environments in one. Add --environment-id or --job-id.")
    filters = pulling.run_filters(project_id, environment_id, job_id, since)
    with closing(api.Api(host, account_id, _token(), tell)) as account, progress_bar("Pulling") as progress:
        pulled = pulling.pull(
            account, filters, db=db, env=env, keep=keep or (), wait=wait, lineage=lineage, progress=progress
        )
    say(f"Pulled {counted(pulled.run_count, 'new run')}.")
    print_summary(pulled.report)
    if pulled.unfinished_count:
        say(f"Left {counted(pulled.unfinished_count, 'unfinished run')} for the next pull.")
    if pulled.report.refused:
        raise LoadError(pulled.report)


def _token() -> str:
    """Read the token from the environment. An option would show in process lists and logs."""
    token = os.environ.get(_TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise UsageError(f"Set {_TOKEN_VARIABLE} to a service token or a personal access token, and nothing else.")
    return token
