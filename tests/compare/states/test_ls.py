from support.command import dbt_ledger
from support.nodes import generic_test, model

STAGED, USERS = model("staged"), model("users")
ORDERS = model("orders", parents=[STAGED])
EDITED = model("staged", sql="select typo")
UNIQUE = generic_test("unique", ORDERS, "id")


def test_ls_on_a_broken_night(history):
    built = [(node, "success") for node in (STAGED, ORDERS, USERS)]
    first = history.add("2026-03-01", nodes=[STAGED, ORDERS, USERS], results=built, label="prod")
    history.nodes = [EDITED, ORDERS, USERS, UNIQUE]
    history.add("2026-03-02", results=[(EDITED, "error"), (ORDERS, "skipped")], label="prod")
    history.add("2026-03-03", results=built, command="generate", label="prod")

    def run(line, *more):
        return dbt_ledger("ls", "--db", history.db, *line.split(), *more)

    def ls(line, *more):
        return run(line, *more).stdout.splitlines()

    below = ["model.shop.orders", "model.shop.staged", "test.shop.unique_orders_id"]
    assert ls("-s staged+") == ls("-s state:modified+ --state prod") == ls("-s result:error+") == below
    assert ls("-s staged+ --invocation 2026-03-01") == ls("-s staged+ --target-path", first) == below[:2]
    assert ls("-s users orders staged --exclude staged resource_type:test") == ["model.shop.orders", "model.shop.users"]
    assert ls("-s state:new --state", first) == ls("--resource-type test seed") == below[2:]
    assert "nothing in dbt docs generate of 2026-03-03" in run("-s nowhere").stderr

    assert "built and tested nothing" in run("-s result:success --state 2026-03-03").stderr
    assert "'staging' is not a folder, an invocation or an environment" in run("-s state:new --state staging").stderr
    unsupported = run("-s source_status:fresher+")
    assert (unsupported.returncode, unsupported.stdout, "source_status" in unsupported.stderr) == (2, "", True)
