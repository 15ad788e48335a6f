"""Ask a history for its verdict."""

from datetime import datetime, timedelta

from support.command import dbt_ledger


def every(first, count, **step):
    return [str(datetime.fromisoformat(first) + number * timedelta(**step)) for number in range(count)]


def green(*nodes):
    return [(node, "pass" if node["resource_type"] == "test" else "success") for node in nodes]


def problems(history, now, columns="kind, name"):
    """The failures at that time."""
    return history.rows(f"select {columns} from problems_at('{now}') where severity = 'failure'")


def check(history, now, *options):
    return dbt_ledger("check", "--db", history.db, "--now", now, *options).returncode


def is_missed(history, now):
    return any("deadline" in summary for (summary,) in problems(history, now, "summary"))
