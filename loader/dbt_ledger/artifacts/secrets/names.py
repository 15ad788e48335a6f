"""A value that the project uses as a name is never masked, whatever variable it also stands in."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from dbt_ledger.artifacts.reading.artifact import Artifact
from dbt_ledger.artifacts.reading.json_text import decode
from dbt_ledger.artifacts.secrets.recognising import looks_random
from dbt_ledger.common.errors import BadArtifactError

_NAME_KEYS = ("database", "schema", "name", "alias", "identifier", "source_name", "package_name", "column_name", "tags")


def used_as_names(values: Collection[str], names: Iterable[str]) -> set[str]:
    """Return the values that are one of the names or, unless they look random, a part of one."""
    unseen = {value: value.lower() for value in values}
    for name in map(str.lower, names if unseen else ()):
        unseen = {v: lower for v, lower in unseen.items() if lower != name and (lower not in name or looks_random(v))}
        if not unseen:
            break
    return set(values) - unseen.keys()


def names_of(entry: Any) -> Iterator[str]:
    """Yield the databases, schemas, relations, columns and tags that a node, result or catalog entry names."""
    if not isinstance(entry, dict):
        return
    for value in map(entry.get, _NAME_KEYS):
        yield from (name for name in (value if isinstance(value, list) else [value]) if isinstance(name, str))
    if isinstance(relation := entry.get("relation_name"), str):
        yield from (part.strip('"`[]') for part in relation.split("."))
    columns = entry.get("columns")
    for inner in (entry.get("metadata"), entry.get("config"), *(columns.values() if isinstance(columns, dict) else ())):
        yield from names_of(inner)


def names_in(artifact: Artifact, values: Collection[str]) -> set[str]:
    """Return the values that an artifact uses as names. Only the entries that hold one are decoded."""
    needles = {form.encode(errors="replace") for value in values for form in (value, value.upper())}

    def names() -> Iterator[str]:
        with suppress(BadArtifactError, msgspec.DecodeError, UnicodeError, RecursionError):  # Storing it will say why.
            for text in map(bytes, _entries(artifact)):
                if any(needle in text for needle in needles):
                    yield from names_of(decode(text))

    return used_as_names(values, names())


def _entries(artifact: Artifact) -> Iterator[msgspec.Raw]:
    yield from artifact.section("results", list[msgspec.Raw]) or ()
    for section in ("nodes", "sources", "exposures", "functions"):
        yield from (artifact.section(section, dict[str, msgspec.Raw]) or {}).values()
