"""A stage's version goes with what it stores, and each rule's names are in one list."""

import hashlib
import re

import pytest

from dbt_ledger.common.options import DEFAULT_MAX_AGE
from dbt_ledger.history.opening import open_for_reading
from dbt_ledger.history.problems.kinds import KINDS
from dbt_ledger.history.problems.trends import CONFIRMING_BUILDS
from dbt_ledger.history.thresholds import FLAKY_WINDOW
from dbt_ledger.history.versions import STAGES
from dbt_ledger.ingest.wrong_clocks import MOST_AHEAD
from dbt_ledger.store import sql_files
from support.answers import derived_rows
from support.history import rows

# For each stage: its version, and a digest of its tables' columns and of their rows for the demo.
PINNED = {
    "identify": (1, "534e4b104b65e36d"),
    "follow": (1, "5978faf6f4e68ce2"),
    "judge": (1, "a67b42c08923e4cd"),
}
# These are keyed for each ledger, or are hashes that DuckDB may change.
UNSTABLE_COLUMNS = ("folder_ids", "error_digest", "node_set", "evidence", "code_digest")


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.name)
def test_a_stage_that_stores_other_rows_has_a_new_version(demo_db, stage):
    with open_for_reading(demo_db) as ledger:
        stored = derived_rows(ledger, (stage,), UNSTABLE_COLUMNS)
        columns = {table: list(ledger.column_types(table.removeprefix("_ledger."))) for table in stored}
    digest = hashlib.sha256(repr([columns, stored]).encode()).hexdigest()[:16]

    assert (stage.version, digest) == PINNED[stage.name], "Raise the version in history/versions.py, and pin both."


def test_every_derived_table_belongs_to_a_stage():
    subjects = {found.subject for found in sql_files.disposable_objects() if found.kind == "table"}

    assert subjects - {subject for stage in STAGES for subject in stage.subjects} == {"help", "kinds"}


def test_every_condition_of_a_script_is_read_as_one():
    for subject in {subject for stage in STAGES for subject in stage.subjects}:
        if sql_files.scripts(f"derived/{subject}").get("refresh"):
            for _, statements in sql_files.steps(f"derived/{subject}/refresh"):
                assert "\nselect exists" not in statements, subject


def test_the_reference_explains_every_kind_under_its_label():
    reference = sql_files.script("views/health/problems")
    listed = re.search(r"comment on column main.problems.kind is '(.*)'", reference)[1]

    assert set(re.findall(r"\w+", listed)) - {"or"} == {kind.public_name for kind in KINDS.values()}
    for kind in KINDS.values():
        assert f"`{kind.shown_label.upper()}`" in reference
        assert f"`{kind.public_name}`" in reference


def test_problems_that_the_view_makes_have_no_column_that_a_stored_one_lacks(db):
    def columns(relation):
        return {name for name, *_ in rows(db, f"describe from {relation}")}

    stored = columns("_ledger.open_incidents") | columns("_ledger.incident_wordings")
    assert columns("_ledger.problems_found_at(now()::timestamp, interval 1 day)") - stored == {"is_past"}


def test_the_views_and_the_commands_have_the_same_default_age():
    hours = DEFAULT_MAX_AGE.total_seconds() / 3600

    assert f"interval {hours:.0f} hours" in sql_files.script("internal/problems/old_places")


def test_the_load_and_the_views_believe_a_clock_that_is_ahead_by_the_same_time():
    assert f"interval {MOST_AHEAD.days} day;" in sql_files.script("internal/problems/latest_believable_time")


def test_the_rules_of_trends_have_the_defaults_of_their_views():
    assert f"min_builds := {CONFIRMING_BUILDS}," in sql_files.public_script("regressions_with")
    assert f"window_days := {FLAKY_WINDOW.days}," in sql_files.public_script("flaky_tests_with")
    assert f"interval {FLAKY_WINDOW.days} days then 'flaky_tests'" in sql_files.script("internal/trends/suspects")


@pytest.mark.parametrize(
    ("query", "view"),
    [("slowdowns", "regressions"), ("flaky_tests", "flaky_tests"), ("drops", "row_count_drops")],
)
def test_a_load_judges_trends_by_the_defaults_of_their_views(query, view):
    signature = re.search(r"^create macro .*", sql_files.public_script(f"{view}_with"), re.MULTILINE)[0]
    defaults = ", ".join(re.findall(r":= (\d+)", signature))

    # A load also looks for the slowdowns that only one build has shown.
    assert f"', {defaults})" in re.sub(r"\[(\d+), 1\]", r"\1", sql_files.script(f"judging/{query}"))
