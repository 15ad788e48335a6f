"""`dbt-ledger redact`, `forget` and `prune`. None holds the ledger while it waits for an answer."""

import getpass
import os
import sys
from collections import Counter
from datetime import datetime
from typing import Annotated, TextIO

import typer

from dbt_ledger.artifacts.secrets.masking import MASK
from dbt_ledger.cli.options import DEFAULT_DB, WRITE_WAIT_SECONDS, Db, OnlyEnv, OnlyProject, Wait
from dbt_ledger.cli.output import say, tell, warn
from dbt_ledger.common.errors import LedgerError, UsageError
from dbt_ledger.common.words import counted
from dbt_ledger.lineage.after_change import trace_lineage
from dbt_ledger.store.stored_secrets import TextColumn
from dbt_ledger.upkeep import redact as redaction
from dbt_ledger.upkeep.removal import (
    Removal,
    finish_erasing,
    plan_forgetting,
    plan_forgetting_all,
    plan_pruning,
    remove,
)

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
_MOST_LINES = 10


@app.command(rich_help_panel="Upkeep")
def redact(db: Db = DEFAULT_DB, yes: Yes = False, wait: Wait = WRITE_WAIT_SECONDS) -> None:
    """Remove a leaked value, read from standard input, from all history and from the file's bytes."""
    value = (getpass.getpass("Value to remove: ") if sys.stdin.isatty() else sys.stdin.read()).strip()

    def confirm(counts: dict[TextColumn, int]) -> None:
        say(f"The value will become {MASK} in:")
        for column, count in counts.items():
            say(f"  {counted(count, 'value')} of {column.table}.{column.name}")
        if not yes:
            with _terminal() as terminal:
                _confirm(terminal)

    redaction.redact(db, wait, value, confirm)
    say("Redacted. Backups still hold the value, as does each export until it is made again. Change it at its source.")
    _retrace(db, wait)


@app.command(rich_help_panel="Upkeep")
def forget(
    invocations: Annotated[
        list[str] | None, typer.Argument(metavar="ID...", help="Invocation ids, or their first characters.")
    ] = None,
    env: Annotated[str | None, typer.Option("--env", metavar="NAME", help="All of this environment.")] = None,
    place: Annotated[str | None, typer.Option("--place", metavar="NAME", help="Only this place of it.")] = None,
    project: OnlyProject = None,
    db: Db = DEFAULT_DB,
    yes: Yes = False,
    wait: Wait = WRITE_WAIT_SECONDS,
) -> None:
    """Remove invocations, or a whole environment or place, for good."""
    if env and not invocations and place != "":
        plan = plan_forgetting_all(db, wait, env=env, project=project, place=place)
    elif invocations and (env, place, project) == (None, None, None):
        plan = plan_forgetting(db, wait, invocations)
    else:
        raise UsageError("Give either invocation ids, or --env and perhaps --place and --project.")
    _remove(plan, "Forgot", db, wait, yes=yes)


@app.command(rich_help_panel="Upkeep")
def prune(
    before: Annotated[datetime, typer.Option("--before", metavar="DATE", help="Drop what started earlier (UTC).")],
    finished: Annotated[
        bool, typer.Option("--finished", help="Drop whole the places that were finished by then, as pull requests are.")
    ] = False,
    env: OnlyEnv = None,
    project: OnlyProject = None,
    db: Db = DEFAULT_DB,
    yes: Yes = False,
    wait: Wait = WRITE_WAIT_SECONDS,
) -> None:
    """Drop old history and shrink the file, keeping what each environment's current state rests on."""
    if (plan := plan_pruning(db, wait, before, env=env, project=project, finished=finished)).invocations:
        _remove(plan, "Pruned", db, wait, yes=yes)
    else:
        finish_erasing(db, wait)
        say(f"Nothing before {before:%Y-%m-%d} can go.")


def _remove(plan: Removal, verb: str, db: str, wait: float, *, yes: bool) -> None:
    rows = plan.invocations
    say(f"This removes {counted(len(rows), 'invocation')}, from {rows[0][0]:%Y-%m-%d} to {rows[-1][0]:%Y-%m-%d}:")
    if len(rows) <= _MOST_LINES:
        for started_at, invocation_id, command, environment in rows:
            say(f"  {started_at:%Y-%m-%d %H:%M}  {invocation_id}  {command or '-':<9}  {environment}")
    else:
        for environment, count in Counter(row[-1] for row in rows).most_common():
            say(f"  {count:,} of {environment}")
    if not yes:
        _confirm(sys.stdin)
    remove(db, wait, plan)
    _retrace(db, wait)
    say(f"{verb} {counted(len(rows), 'invocation')}.")


def _retrace(db: str, wait: float) -> None:
    for warning in trace_lineage(db, wait):
        warn(warning)


def _confirm(answers: TextIO) -> None:
    tell("This cannot be undone. Go on? [y/N]")
    if answers.readline().strip().lower() not in ("y", "yes"):
        raise LedgerError("Nothing was changed. Answer y, or pass --yes.")


def _terminal() -> TextIO:
    """Open the terminal to ask a question, since standard input held the value."""
    try:
        return open("CON" if os.name == "nt" else "/dev/tty")  # noqa: PTH123
    except OSError as error:
        raise LedgerError("Nothing was changed: there is no terminal to ask at. Pass --yes.") from error
