"""Ages that a user types, such as 36h."""

import re
from datetime import timedelta

from dbt_ledger.common.errors import UsageError

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_age(text: str) -> timedelta:
    if not (given := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([mhdw])", text.strip().lower())):
        raise UsageError(f"--max-age takes a number and a unit (m, h, d or w), such as 36h, not '{text}'.")
    return timedelta(**{_UNITS[given[2]]: float(given[1])})
