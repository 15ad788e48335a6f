"""Find the secrets that a definition names itself, such as `meta: {api_key: ...}`."""

from collections.abc import Iterator
from typing import Any

from dbt_ledger.artifacts.secrets.masking import is_secret_name, named_secrets

_SETTINGS = ("meta", "source_meta", "config", "unrendered_config", "external", "test_metadata")
# Their keys are column names or flags, so `password_hash: varchar(255)` is no secret.
_NOT_SETTINGS = frozenset({"column_types", "overrides", "partitions"})


def secrets_in_definition(definition: dict[str, Any]) -> set[str]:
    columns = definition.get("columns")
    holders = [definition, *(columns.values() if isinstance(columns, dict) else ())]
    settings = [holder[key] for holder in holders if isinstance(holder, dict) for key in _SETTINGS if holder.get(key)]
    return {secret for secret in _search(settings) if "{{" not in secret}


def _search(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for inner in value:
            yield from _search(inner)
    elif isinstance(value, dict):
        for name, inner in value.items():
            if not inner or name in _NOT_SETTINGS:
                continue
            if is_secret_name(name):
                yield from named_secrets(inner, is_secret=True)
            elif not isinstance(inner, str):
                yield from _search(inner)
