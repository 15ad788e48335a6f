"""Keep text in a CSV file from becoming a formula."""


def inert(text_expression: str) -> str:
    """Return SQL that puts an apostrophe before text which a spreadsheet would evaluate."""
    return rf"regexp_replace({text_expression}, '^(\s*[=+\-@]|[\t\r])', '''\1')"
