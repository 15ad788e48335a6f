"""Read the ledger and write the report's file."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from dbt_ledger.common.atomic import replacing
from dbt_ledger.common.errors import LedgerError, UsageError
from dbt_ledger.health.rendering import as_markdown
from dbt_ledger.health.summary import summarise
from dbt_ledger.publish.report.document import render
from dbt_ledger.publish.report.gather import gather
from dbt_ledger.publish.report.questions import asker
from dbt_ledger.store.connection import open_for_reading
from dbt_ledger.store.environments import Environment, choose_environment


def write_report(
    db: str,
    out: Path,
    *,
    env: str | None,
    project: str | None,
    max_age: timedelta,
    wait: float,
    tell: Callable[[str], None],
) -> Environment:
    """Write the report, and return the environment that it is about."""
    target = out.resolve()
    # A slip such as `--out` for `--db` must not cost a ledger.
    if target.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{out} is not the name of an HTML file. Give --out one that ends in .html.")
    if target == Path(db).resolve():
        raise UsageError(f"{out} is the ledger itself. Choose another --out.")
    with open_for_reading(db, wait) as ledger:
        environment = choose_environment(ledger, env, project, tell)
        summary = summarise(ledger, environment, db, max_age)
        data = gather(asker(ledger, environment), summary)
    try:
        with replacing(target) as draft:
            draft.write_bytes(render(data, as_markdown(summary)).encode())
    except OSError as error:
        raise LedgerError(f"{out} cannot be written: {error.strerror}") from error
    return environment
