"""flaky_tests."""

from support.nodes import generic_test, macro, model, source

FLAKY = "select name, failure_episodes, unexplained_passes, failure_rate from flaky_tests order by name"
STATUSES = {"p": "pass", "F": "fail", "E": "error", "w": "warn", "-": "skipped"}


def test_only_separate_episodes_of_fail_are_flaky(history):
    table = model("t")
    nights = {
        "twice": "pFpFFp",
        "outage": "pFFFFp",
        "errors": "EpEpFp",
        "warnings": "wpwpFp",
        "interrupted": "F-FEFw",
        "softened": "FwFppp",
        "across_skip": "F-p-F-",
    }
    tests = {name: generic_test(name, table) for name in nights}
    history.nodes = [table, *tests.values()]
    for day in range(6):
        results = [(tests[name], STATUSES[statuses[day]]) for name, statuses in nights.items()]
        history.add(f"2026-03-0{day + 1} 02:00", results=results)
        history.add(f"2026-03-0{day + 1} 03:00", results=[(tests["outage"], "success")], command="generate")

    assert history.rows(FLAKY) == [("across_skip_t", 2, 0, 0.6667), ("twice_t", 2, 0, 0.5)]
    assert history.rows("select name from flaky_tests_with(min_episodes := 3)") == []


def test_episodes_count_only_within_30_days_of_the_latest_invocation(history):
    table = model("t")
    test = generic_test("unique", table)
    history.nodes = [table, test]
    for day, status in (("01-01", "fail"), ("01-20", "pass"), ("02-05", "fail")):
        history.add(f"2026-{day}", results=[(test, status)])

    assert history.rows(FLAKY) == []
    assert history.rows("select name from flaky_tests_with(window_days := 60)") == [("unique_t",)]


def test_an_edit_of_the_test_or_the_tested_code_parts_the_episodes(history):
    def project(version):
        inlined = model("inlined", materialized="ephemeral", sql=f"select {version}")
        tables = [
            model("edited", sql=f"select {version}"),
            model("via_ephemeral", parents=[inlined]),
            model("via_macro", macros=["macro.shop.helper"]),
            model("described", description=f"Version {version}"),
            model("below_edited_table", parents=["model.shop.edited"]),
        ]
        tests = [generic_test("unique", table) for table in tables]
        tests.append(generic_test("filtered", tables[-1], config={"where": f"id > {version}"}))
        return [inlined, macro("helper", str(version)), *tables, *tests], tests

    for day, (version, status) in enumerate([(1, "fail"), (2, "pass"), (2, "fail")], start=1):
        nodes, tests = project(version)
        history.add(f"2026-03-0{day}", nodes=nodes, results=[(test, status) for test in tests])

    assert history.rows("select name from flaky_tests order by name") == [
        ("unique_below_edited_table",),
        ("unique_described",),
    ]


def test_a_quick_pass_is_flaky_only_if_the_data_cannot_have_changed(history):
    raw = source("raw_rows")
    untouched, rebuilt, slow = model("untouched", parents=[raw]), model("rebuilt"), model("slow")
    tested = [
        raw,
        untouched,
        rebuilt,
        model("view_of_source", materialized="view", parents=[raw]),
        model("view_of_rebuilt", materialized="view", parents=[rebuilt]),
        model("view_of_untouched", materialized="view", parents=[untouched]),
    ]
    tests, slow_test = [generic_test("unique", node) for node in tested], generic_test("unique", slow)
    history.nodes = [*tested, slow, *tests, slow_test]
    history.add("2026-03-01 02:00", results=[(untouched, "success"), *((test, "fail") for test in [*tests, slow_test])])
    history.add("2026-03-01 03:00", results=[(rebuilt, "success")], command="run")
    history.add("2026-03-01 08:00", results=[(test, "pass") for test in tests], command="test")
    history.add("2026-03-01 08:01", results=[(slow_test, "pass")], command="test")

    assert history.rows(FLAKY) == [("unique_untouched", 1, 1, 0.5), ("unique_view_of_untouched", 1, 1, 0.5)]
    assert history.rows("select count(*) from flaky_tests_with(recovery_hours := 7)") == [(3,)]
