import duckdb
import pytest

from dbt_ledger.common.withheld_sql import without_sql
from dbt_ledger.publish.export import FileFormat, export

HEADING = "Database Error in model orders (models/orders.sql)"


def tables_with_sql(db, folder, **options):
    export(str(db), str(folder), file_format=FileFormat.CSV, **options)
    return {path.stem for path in folder.rglob("*.csv") if "canary" in path.read_text(encoding="utf-8")}


def cause(message):
    return duckdb.execute(f"select {without_sql('$1::text')}", [message]).fetchall()[0][0]


def test_sql_is_exported_only_on_request_and_goes_again_without_it(whole_nights, nights, tmp_path):
    assert tables_with_sql(nights[1], tmp_path, with_sql=True) == {
        "current_nodes",
        "fct_model_builds",
        "fct_test_results",
    }
    assert tables_with_sql(whole_nights[1], tmp_path) == set()
    assert "column nope does not exist" in (tmp_path / "failing_tests.csv").read_text()


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        (
            'relation "raw.rides" does not exist\n  LINE 3: from raw.rides where k = 1\n     ^',
            "relation raw.rides does not exist",
        ),
        ('invalid input syntax for type integer: "canary"', "invalid input syntax for type integer: …"),
        (
            "Conversion Error: Could not convert string 'it's canary' to INT32",
            "Conversion Error: Could not convert string … to INT32",
        ),
        (
            "000904 (42000): SQL compilation error:\n  invalid identifier 'NOPE'\n  compiled code at x",
            "000904 (42000): SQL compilation error: invalid identifier NOPE",
        ),
        ("100035 (22007): Timestamp 'canary' is not recognized", "100035 (22007): Timestamp … is not recognized"),
        (
            "Syntax error: Unexpected string literal 'canary' at [3:4]\n\n -----Query Job SQL Follows-----",
            "Syntax error: Unexpected string literal … at [3:4]",
        ),
        (
            "[PARSE_SYNTAX_ERROR] Syntax error at or near 'canary'.(line 1, pos 7) == SQL == canary",
            "[PARSE_SYNTAX_ERROR] Syntax error at or near ….(line 1, pos 7) …",
        ),
        (
            "Code: 47. DB::Exception: Unknown identifier `nope`. In scope SELECT canary",
            "Code: 47. DB::Exception: Unknown identifier nope. …",
        ),
        (
            "TrinoUserError(name=NOT_FOUND, message=\"line 1:8: Column 'nope' cannot be resolved\", query_id=1)",
            'TrinoUserError(name=NOT_FOUND, message=line 1:8: Column nope cannot be resolved", query_id=1)',
        ),
        ("could not run with t as (select canary) select 1", "could not run …"),
        ("failed: SELECT 1, canary FROM t", "failed: …"),
        ("failed: create or replace table t as canary", "failed: …"),
        ("unterminated quoted string at or near 'canary\n  more'", "unterminated quoted string at or near …"),
        ("unexpected end of template {{ canary", "unexpected end of template …"),
    ],
)
def test_an_error_keeps_its_cause_and_loses_its_sql_and_literals(said, kept):
    assert cause(f"{HEADING}\n  {said}") == f"{HEADING}: {kept}"


@pytest.mark.parametrize(
    "message",
    [
        "SELECT 599",
        "CREATE TABLE (1.0 rows, 0 processed)",
        "Got 80 results, configured to fail if != 0",
        "It didn't",
        None,
    ],
)
def test_a_message_without_sql_is_kept_whole(message):
    assert cause(message) == message
