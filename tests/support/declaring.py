"""A small nightly project, and the commands by which its team declares things. 2026-03-02 is a Monday."""

from support.command import dbt_ledger
from support.nodes import model
from support.verdict import every, green

ORDERS, USERS = model("orders", sql="select 'orders'"), model("users")
BOTH = green(ORDERS, USERS)
NIGHTS = every("2026-03-02 02:00", 16, days=1)


def aged(max_age):
    return {"config": {"meta": {"ledger": {"max_age": max_age}}}}


def add_nights(history, nights=NIGHTS, **given):
    history.nodes = history.nodes or [ORDERS, USERS]
    runnable = [node for node in history.nodes if node["resource_type"] != "exposure"]
    for night in nights:
        history.add(night, **{"results": green(*runnable), "label": "prod"} | given)


def say(history, *words):
    done = dbt_ledger(*words, "--db", history.db)
    assert done.returncode == 0, done.stderr
    return done.stdout
