"""skip_causes."""

from support.nodes import exposure, generic_test, model, source, unit_test

CAUSES = "select name, cause_name from skip_causes order by all"


def skipped(*nodes):
    return [(node, "skipped") for node in nodes]


def test_a_skip_is_traced_to_every_failure_above_it_through_ephemeral_and_unselected_models(history):
    left, right, unrelated = model("left"), model("right"), model("unrelated")
    inlined = model("inlined", materialized="ephemeral", parents=[left])
    unselected = model("unselected", parents=[right])
    joined = model("joined", parents=[inlined, unselected])
    left_test, dashboard = generic_test("unique", left, "id"), exposure("dashboard", joined)
    history.nodes = [left, right, unrelated, inlined, unselected, joined, left_test, dashboard]
    failures = [(left, "error"), (right, "partial success"), (unrelated, "error")]
    history.add("2026-03-01", results=failures + skipped(inlined, joined, left_test, dashboard))

    assert history.rows(CAUSES) == [
        ("dashboard", "left"),
        ("dashboard", "right"),
        ("joined", "left"),
        ("joined", "right"),
        ("unique_left_id", "left"),
    ]


def test_a_failed_test_blocks_what_is_below_its_node_and_a_warning_blocks_nothing(history):
    raw = source("orders")
    staged = model("staged", parents=[raw])
    mart = model("mart", parents=[staged])
    raw_test, soft_test = generic_test("unique", raw, "id"), generic_test("not_null", raw, "id", severity="warn")
    mart_test = generic_test("unique", mart, "id")
    history.nodes = [raw, staged, mart, raw_test, soft_test, mart_test]
    history.add("2026-03-01", results=[(raw_test, "fail"), (soft_test, "warn"), *skipped(staged, mart, mart_test)])

    assert history.rows(CAUSES) == [
        ("mart", "unique_orders_id"),
        ("staged", "unique_orders_id"),
        ("unique_mart_id", "unique_orders_id"),
    ]


def test_a_failed_unit_test_blocks_its_own_model(history):
    tested = model("tested")
    below, example = model("below", parents=[tested]), unit_test("example", tested)
    history.add("2026-03-01", nodes=[tested, below, example], results=[(example, "fail"), *skipped(tested, below)])

    assert history.rows(CAUSES) == [("below", "example"), ("tested", "example")]


def test_a_test_of_two_models_is_not_blamed_for_what_another_failure_blocked_below_only_one(history):
    orders, customers, broken = model("orders"), model("customers"), model("broken")
    related = generic_test("relationships", orders, "customer_id", parents=[customers, orders])
    ran = model("ran", parents=[orders])
    below_both, below_one = model("below_both", parents=[ran, customers]), model("below_one", parents=[orders, broken])
    history.nodes = [orders, customers, broken, related, ran, below_both, below_one]
    built = [(node, "success") for node in (orders, customers, ran)]
    history.add("2026-03-01", results=[*built, (related, "fail"), (broken, "error"), *skipped(below_both, below_one)])

    assert history.rows(CAUSES) == [("below_both", "relationships_orders_customer_id"), ("below_one", "broken")]


def test_a_skip_with_no_failure_above_it_has_a_null_cause(history):
    first, second = model("first"), model("second")
    history.nodes = [first, second]
    history.add("2026-03-01", results=[(first, "error"), *skipped(second)], args={"fail_fast": True})
    history.add(
        "2026-03-02", results=[("operation.shop.shop-on-run-start-0", "error"), *skipped(first, "model.shop.x")]
    )

    assert history.rows("select day(started_at), name, cause_unique_id from skip_causes order by all") == [
        (1, "second", None),
        (2, "first", None),
        (2, "x", None),
    ]


def test_each_invocation_is_traced_in_its_own_graph(history):
    old, new = model("old"), model("new")
    results = [(old, "error"), (new, "error"), ("model.shop.child", "skipped")]
    history.add("2026-03-01", nodes=[old, new, model("child", parents=[old])], results=results)
    history.add("2026-03-02", nodes=[old, new, model("child", parents=[new])], results=results)

    assert history.rows("select cause_name from skip_causes order by started_at") == [("old",), ("new",)]
